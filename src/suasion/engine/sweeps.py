"""One pass over a model: backwards for values, forwards for probabilities."""

from functools import partial, reduce

import numpy as np

from suasion.core.arrays import Floats, Ints
from suasion.engine.compiled import across_cores, kernel
from suasion.engine.rows import Rows


@kernel
def expected(rows: Rows, row: int, values: Floats) -> float:
    edge = np.uint64(rows.start[np.uint64(row)])
    last = np.uint64(rows.start[np.uint64(row + 1)])
    total = 0.0
    while edge < last:
        total += rows.probability[edge] * values[rows.successor[edge]]
        edge += np.uint64(1)
    return total


@kernel
def backup(
    rows: Rows,
    rewards: Floats,
    discount: float,
    values: Floats,
    out: Floats,
    policy: Ints,
    first: int,
    last: int,
) -> tuple[float, float]:
    """Apply the Bellman operator to some states, and return the least and greatest change.

    With ``out`` the same array as ``values`` this is a Gauss-Seidel sweep.
    """
    actions = rewards.shape[1]
    least, greatest = np.inf, -np.inf
    for state in range(max(first, 0), last):
        top, choice = -np.inf, 0
        for action in range(actions):
            ahead = expected(rows, state * actions + action, values)
            value = rewards[state, action] + discount * ahead
            choice = action if value > top else choice
            top = value if value > top else top
        change = top - values[state]
        least = change if change < least else least
        greatest = change if change > greatest else greatest
        out[state], policy[state] = top, choice
    return least, greatest


def sweep(
    rows: Rows, rewards: Floats, discount: float, values: Floats, out: Floats, policy: Ints
) -> tuple[float, float]:
    """Back up every state, on all cores."""
    changes = across_cores(
        lambda first, last: backup(rows, rewards, discount, values, out, policy, first, last),
        len(values),
        work=len(rows.successor),
    )
    return overall(changes)


def overall(ranges: list[tuple[float, float]]) -> tuple[float, float]:
    return min(ranges)[0], max(greatest for _, greatest in ranges)


@kernel
def _look_ahead(
    rows: Rows, rewards: Floats, discount: float, values: Floats, out: Floats, first: int, last: int
) -> None:
    actions = rewards.shape[1]
    for state in range(max(first, 0), last):
        for action in range(actions):
            ahead = expected(rows, state * actions + action, values)
            out[state, action] = rewards[state, action] + discount * ahead


def look_ahead(rows: Rows, rewards: Floats, discount: float, values: Floats) -> Floats:
    """Return each action's value, shaped (states, actions), given the next step's values."""
    out = np.empty(rewards.shape)
    across_cores(
        lambda first, last: _look_ahead(rows, rewards, discount, values, out, first, last),
        len(rewards),
        work=len(rows.successor),
    )
    return out


@kernel
def advance_some(rows: Rows, flow: Floats, successors: int, first: int, last: int) -> Floats:
    actions = flow.shape[1]
    arrived = np.zeros(successors)
    for state in range(max(first, 0), last):
        for action in range(actions):
            mass, row = flow[state, action], state * actions + action
            if mass != 0:
                for edge in range(np.uint64(rows.start[row]), np.uint64(rows.start[row + 1])):
                    arrived[rows.successor[edge]] += mass * rows.probability[edge]
    return arrived


def advance(rows: Rows, flow: Floats, successors: int) -> Floats:
    """Return the probability of each successor, given this step's ``flow[state, action]``."""
    task = partial(advance_some, rows, flow, successors)
    return reduce(np.add, across_cores(task, len(flow), work=len(rows.successor) / 2))
