"""Backward steps that carry several quantities for each state at once, in vector lanes."""

import numpy as np

from suasion.core.arrays import Flags, Floats
from suasion.engine.compiled import across_cores, kernel
from suasion.engine.rows import Rows


@kernel
def _step(
    rows: Rows, weights: Floats, maximise: bool, values: Floats, out: Floats, first: int, last: int
) -> None:
    actions, lanes = weights.shape[1], values.shape[1]
    ahead = np.empty(lanes)
    for state in range(max(first, 0), last):
        for lane in range(lanes):
            out[state, lane] = -np.inf if maximise else 0.0
        for action in range(actions):
            weight, row = weights[state, action], state * actions + action
            if weight == 0:
                continue
            for lane in range(lanes):
                ahead[lane] = 0.0
            for edge in range(rows.start[row], rows.start[row + 1]):
                chance, successor = rows.probability[edge], rows.successor[edge]
                for lane in range(lanes):
                    ahead[lane] += chance * values[successor, lane]
            for lane in range(lanes):
                held = out[state, lane]
                out[state, lane] = (
                    max(held, ahead[lane]) if maximise else held + weight * ahead[lane]
                )


def _run(rows: Rows, weights: Floats | Flags, maximise: bool, values: Floats) -> Floats:
    out = np.empty((len(weights), values.shape[1]))
    arguments = (
        np.array(weights, np.float64, order="C"),
        maximise,
        np.ascontiguousarray(values),
        out,
    )
    across_cores(
        lambda first, last: _step(rows, *arguments, first, last), len(out), work=len(rows.successor)
    )
    return out


def mean_lanes(rows: Rows, chances: Floats, values: Floats) -> Floats:
    """Return each state's expected ``values[successor, lane]`` under a policy's chances."""
    return _run(rows, chances, False, values)


def best_lanes(rows: Rows, allowed: Flags, values: Floats) -> Floats:
    """Return the same under whichever allowed action is best for each lane."""
    return _run(rows, allowed, True, values)


@kernel
def induct_lanes(rows: Rows, rewards: Floats, factors: Floats, final: Floats, kept: int) -> Floats:
    """Run backward induction under many sequences of discount factors at once.

    ``factors`` is (steps, lanes) and ``final`` (states, lanes). Return the action values of the
    first ``kept`` steps, (kept, states, actions, lanes).
    """
    states, actions = rewards.shape
    steps, lanes = factors.shape
    values = final.copy()
    out = np.empty((kept, states, actions, lanes))
    for step in range(steps - 1, -1, -1):
        action_values = out[min(step, kept - 1)]
        for state in range(states):
            for lane in range(lanes):
                values[state, lane] *= factors[step, lane]
        for state in range(states):
            for action in range(actions):
                row, reward = state * actions + action, rewards[state, action]
                for lane in range(lanes):
                    action_values[state, action, lane] = reward
                for edge in range(rows.start[row], rows.start[row + 1]):
                    chance, successor = rows.probability[edge], rows.successor[edge]
                    for lane in range(lanes):
                        action_values[state, action, lane] += chance * values[successor, lane]
        for state in range(states):
            for lane in range(lanes):
                values[state, lane] = action_values[state, 0, lane]
            for action in range(1, actions):
                for lane in range(lanes):
                    value = action_values[state, action, lane]
                    top = values[state, lane]
                    values[state, lane] = value if value > top else top
    return out
