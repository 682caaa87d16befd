"""Backward induction over a fixed number of steps."""

from collections.abc import Callable, Iterator

import numpy as np

from suasion.core.arrays import Floats, greatest
from suasion.core.ties import magnitude
from suasion.engine.bounds import ROUNDING, Optimum
from suasion.engine.rows import Rows
from suasion.engine.sweeps import look_ahead, sweep


def solve_finite(rows: Rows, rewards: Floats, discount: float, horizon: int) -> Optimum:
    """Return the first step's optimum, in memory that doesn't grow with the horizon."""
    values, spare = np.zeros(len(rewards)), np.empty(len(rewards))
    policy = np.empty(len(rewards), np.int32)
    for _ in range(horizon):
        sweep(rows, rewards, discount, values, spare, policy)
        values, spare = spare, values
    return Optimum(values, policy, ROUNDING * horizon * magnitude(values))


def induct(
    rows: Rows,
    rewards_at: Callable[[int], Floats],
    horizon: int,
    *,
    discount: float = 1.0,
    final: Floats | None = None,
) -> Iterator[tuple[int, Floats, Floats]]:
    """Yield each step, last first, with its action values and state values."""
    values = final
    for step in reversed(range(horizon)):
        rewards = rewards_at(step)
        ahead = np.zeros(len(rewards)) if values is None else values
        action_values = look_ahead(rows, rewards, discount, ahead)
        values = np.ascontiguousarray(greatest(action_values))
        yield step, action_values, values
