"""Solving many small models of one shape."""

import numpy as np
from numpy.typing import ArrayLike

from suasion.core.arrays import Floats, read_only
from suasion.core.errors import ModelError, SuasionError
from suasion.core.numbers import float_array
from suasion.engine.bounds import TOLERANCE, certify
from suasion.engine.compiled import across_cores, kernel
from suasion.engine.exact import SMALL, optimise
from suasion.engine.mdp import MDP
from suasion.engine.rows import SOUND, allocate, copy_dense
from suasion.engine.solution import Solution, Solutions
from suasion.engine.solve import checked_question, solve
from suasion.engine.sweeps import backup


def solve_many(
    transitions: ArrayLike,
    rewards: ArrayLike,
    *,
    discount: float | None = None,
    horizon: int | None = None,
) -> Solutions:
    """Solve a batch: dense (B, S, A, S) transitions and (B, S, A) rewards give (B, S) values."""
    tables = float_array(transitions, "The transitions")
    paid = float_array(rewards, "The rewards")
    if paid.ndim != 3 or 0 in paid.shape[1:] or tables.shape != (*paid.shape, paid.shape[1]):
        raise ModelError(
            f"The transitions have shape {tables.shape} and the rewards {paid.shape}. They must "
            "be (models, states, actions, states) and (models, states, actions)."
        )
    factor, steps = checked_question(discount, horizon)
    models, states, _ = paid.shape
    values, errors = np.empty((models, states)), np.full(models, np.inf)

    def solve_one(which: int) -> Solution:
        try:
            mdp = MDP.from_arrays(tables[which], paid[which])
            return solve(mdp, discount=factor, horizon=steps)
        except SuasionError as error:
            raise type(error)(f"Model {which}: {error}") from None

    def solve_some(first: int, last: int) -> None:
        part = slice(first, last)
        _solve_small(tables[part], paid[part], factor, steps or 0, values[part], errors[part])

    if steps or (states <= SMALL and factor < 1):
        across_cores(solve_some, models, work=tables.size)
    # What is left is large, undiscounted or faulty, and `solve` has the method or the message.
    for which in np.flatnonzero(~(errors <= TOLERANCE)).tolist():
        solution = solve_one(which)
        values[which], errors[which] = solution.values, solution.error_bound
    return Solutions(read_only(values), float(errors.max(initial=0.0)), solve_one)


@kernel
def _solve_small(
    transitions: Floats, rewards: Floats, discount: float, horizon: int, out: Floats, errors: Floats
) -> None:
    models, states, actions = rewards.shape
    rows = allocate(states * actions, states * actions * states + 1)
    available, policy = np.ones(states * actions, np.bool_), np.empty(states, np.int32)
    values, spare, first = np.empty(states), np.empty(states), int(np.int64(0))
    for model in range(models):
        paid, table = rewards[model], transitions[model].reshape(states * actions, states)
        total = 0.0
        for reward in paid.flat:
            total += reward
        if not np.isfinite(total) or copy_dense(table, available, rows) != SOUND:
            continue
        values.fill(0.0)
        for _ in range(horizon or 1):
            backup(rows, paid, discount, values, spare, policy, first, states)
            values, spare = spare, values
        if horizon:
            errors[model] = horizon * certify(values, 0.0, 0.0, 0.0, out[model])[0]
        else:
            optimise(rows, paid, discount, policy, values)
            least, greatest = backup(rows, paid, discount, values, spare, policy, first, states)
            errors[model] = certify(spare, least, greatest, discount, out[model])[0]
