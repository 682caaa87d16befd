"""Backward induction on a graph, keeping every optimal action."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from suasion.core.arrays import Flags, Floats, Ints, greatest
from suasion.core.ties import tie_tolerance
from suasion.engine.compiled import kernel
from suasion.engine.sweeps import look_ahead
from suasion.influence.graph import Graph
from suasion.influence.policy import Policy, Strand, compact


@dataclass(frozen=True, eq=False)
class Problem:
    """Maximise the sum of ``rewards(step)[node, action]`` and, on arrival, ``bonus(step)``."""

    graph: Graph
    rewards: Callable[[int], Floats]
    reward_scale: float
    bonus: Callable[[int], Floats] | None = None

    def on(self, graph: Graph) -> "Problem":
        return replace(self, graph=graph)


class Solved(NamedTuple):
    value: float
    optimal: Graph  # allows exactly the optimal actions
    strand: Strand  # one optimal policy, which takes the no-op wherever it can
    tolerance: float
    first_values: Floats


def optimise(problem: Problem, *, leniency: float = 1.0) -> Solved:
    graph, model = problem.graph, problem.graph.model
    values = np.zeros(len(graph.pairs[-1]))
    scale = 0.0
    masks = []
    choices = []
    for step in reversed(range(graph.horizon)):
        if problem.bonus is not None:
            values = values + problem.bonus(step + 1)
        action_values = look_ahead(graph.rows[step], problem.rewards(step), 1.0, values)
        values = np.empty(len(action_values))
        scale = max(scale, _best_allowed(action_values, graph.allowed[step], values))
        tolerance = leniency * tie_tolerance(scale, problem.reward_scale)
        mask = np.empty(action_values.shape, np.bool_)
        choice = np.empty(len(values), np.int64)
        _mark(action_values, values, tolerance, model.noop, mask, choice)
        masks.append(mask)
        choices.append(compact(choice, model))
    optimal = replace(graph, allowed=masks[::-1])
    return Solved(
        float(graph.mean_at_start(values)),
        optimal,
        Strand.on(graph, choices[::-1]),
        tolerance,
        values,
    )


def any_policy(*graphs: Graph) -> Policy:
    """Return one allowed policy, which takes the no-op wherever it can."""

    def choose(allowed: Flags, graph: Graph) -> Ints:
        idle = allowed[:, graph.model.noop] | ~greatest(allowed)
        return compact(np.where(idle, graph.model.noop, allowed.argmax(axis=1)), graph.model)

    return Policy([Strand.on(g, [choose(allowed, g) for allowed in g.allowed]) for g in graphs])


@kernel
def _best_allowed(action_values: Floats, allowed: Flags, values: Floats) -> float:
    """Close off what isn't allowed, fill in the values, and return the largest finite size."""
    scale = 0.0
    for node in range(len(values)):
        top = -np.inf
        for action in range(allowed.shape[1]):
            value = action_values[node, action] if allowed[node, action] else -np.inf
            action_values[node, action], top = value, max(top, value)
        values[node] = top
        scale = max(scale, abs(top)) if top > -np.inf else scale
    return scale


@kernel
def _mark(
    action_values: Floats, values: Floats, tolerance: float, noop: int, mask: Flags, choice: Ints
) -> None:
    for node in range(len(values)):
        top, chosen = values[node], noop
        for action in range(mask.shape[1]):
            value = action_values[node, action]
            mask[node, action] = (value >= top - tolerance) & (top > -np.inf)
            chosen = action if value > action_values[node, chosen] else chosen
        choice[node] = noop if mask[node, noop] else chosen
