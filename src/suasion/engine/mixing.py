"""Modified policy iteration, for models in which the process soon forgets where it began.

Two things make it quick. A policy's evaluation only corrects the values, so single precision is
enough for it. And a state's other actions are skipped until the values have moved far enough
for one of them to catch up.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from suasion.core.arrays import Floats, Ints
from suasion.engine.bounds import certify
from suasion.engine.compiled import across_cores, kernel
from suasion.engine.rows import Indices, Rows
from suasion.engine.sweeps import expected

_ROUNDS, _SWEEPS = 60, 28
_SLOW = 0.9  # sweeps that each leave more of the error than this are too slow for this method
_SINGLE = 5e-5  # the share of an error that single precision can leave
_STRIDE = 13  # progress is judged on every so many states


class Workspace(NamedTuple):
    """The current policy's rows, each in a slot long enough for any of its state's actions."""

    policy: Ints
    slot: Indices
    end: Indices
    successor: Indices
    probability: Floats
    chance: Any  # the same in single precision, as is the next
    scratch: Any  # (3, states)
    backed_up: Floats
    drift: Floats  # how far, in all, the values have moved against each other
    safe_until: Floats  # the drift up to which each state's action must stay best


def workspace(rows: Rows, rewards: Floats) -> Workspace:
    states, slot = len(rewards), _slots(rows.start, rewards.shape[1])
    edges, both = int(slot[-1]), np.zeros((2, states))
    chain = (
        np.empty(states, np.uint32),
        np.empty(edges, np.uint32),
        np.empty(edges),
        np.empty(edges, np.float32),
    )
    scratch = np.empty((3, states), np.float32)
    return Workspace(
        np.full(states, -1, np.int32), slot, *chain, scratch, both[0], np.zeros(1), both[1]
    )


@kernel
def _slots(start: Indices, actions: int) -> Indices:
    slot = np.zeros((len(start) - 1) // actions + 1, np.uint32)
    for state in range(len(slot) - 1):
        longest = np.uint32(0)
        for action in range(actions):
            row = np.uint64(state * actions + action)
            longest = max(longest, np.uint32(start[row + np.uint64(1)] - start[row]))
        slot[state + 1] = slot[state] + longest
    return slot


@kernel
def _revise(
    rows: Rows,
    rewards: Floats,
    discount: float,
    values: Floats,
    own: Workspace,
    first: int,
    last: int,
) -> tuple[float, float]:
    """Back up some states, and return the least and greatest change. A discount of 0 is quick."""
    actions, drift, least, greatest = rewards.shape[1], own.drift[0], np.inf, -np.inf
    policy, safe_until, backed_up = own.policy, own.safe_until, own.backed_up
    for state in range(max(first, 0), last):
        held = choice = int(np.int64(policy[state]))
        if safe_until[state] > drift:
            ahead, edge, end = 0.0, np.uint64(own.slot[state]), np.uint64(own.end[state])
            while edge < end:
                ahead += own.probability[edge] * values[own.successor[edge]]
                edge += np.uint64(1)
            top = rewards[state, held] + discount * ahead
        else:
            top = second = -np.inf
            for action in range(actions):
                value = rewards[state, action]
                if discount > 0:
                    value += discount * expected(rows, state * actions + action, values)
                second = max(second, min(top, value))
                choice = action if value > top else choice
                top = max(top, value)
            safe_until[state] = drift + (top - second) - 1e-13 * (abs(top) + drift)
        if choice != held:
            row, kept = np.uint64(state * actions + choice), np.uint64(own.slot[state])
            for new in range(rows.start[row], rows.start[row + np.uint64(1)]):
                own.successor[kept], own.chance[kept] = rows.successor[new], rows.probability[new]
                own.probability[kept], kept = rows.probability[new], kept + np.uint64(1)
            policy[state], own.end[state] = choice, kept
        backed_up[state], change = top, top - values[state]
        least, greatest = min(least, change), max(greatest, change)
    return least, greatest


def _revise_all(
    rows: Rows, rewards: Floats, discount: float, values: Floats, own: Workspace
) -> tuple[float, float]:
    parts = across_cores(
        lambda first, last: _revise(rows, rewards, discount, values, own, first, last),
        len(values),
        work=len(rows.successor),
    )
    return min(parts)[0], max(greatest for _, greatest in parts)


@overload(_revise_all)  # type: ignore[untyped-decorator]
def _on_one_core(rows: Any, rewards: Any, discount: Any, values: Any, own: Any) -> Any:
    def revise(rows: Any, rewards: Any, discount: Any, values: Any, own: Any) -> Any:
        return _revise(rows, rewards, discount, values, own, 0, len(values))

    return revise


@kernel
def _correct(
    own: Workspace, discount: float, values: Floats, centre: float, span: float, share: float
) -> bool:
    """Follow the policy until ``share`` of the backup's span is left. Say if that went quickly."""
    residual, change, spare = own.scratch[0], own.scratch[1], own.scratch[2]
    slot, end, successor, chance = own.slot, own.end, own.successor, own.chance
    for state in range(len(values)):
        residual[state] = change[state] = (own.backed_up[state] - values[state] - centre) * (
            1 / span
        )
    factor, left, quick = np.float32(discount), 1.0, True
    for sweeps in range(1, _SWEEPS + 1):
        for state in range(len(values)):
            total, edge, last = np.float32(0), np.uint64(slot[state]), np.uint64(end[state])
            while edge < last:
                total += chance[edge] * change[successor[edge]]
                edge += np.uint64(1)
            spare[state] = residual[state] + factor * total
        least, greatest = np.inf, -np.inf
        for state in range(0, len(values), _STRIDE):
            step = spare[state] - change[state]
            least, greatest = min(least, step), max(greatest, step)
        change, spare, left = spare, change, greatest - least
        quick = sweeps < 6 or left < _SLOW**sweeps
        if left <= share or not quick:
            break
    least, greatest = np.inf, -np.inf
    for state in range(len(values)):
        values[state] += span * change[state]
        least, greatest = min(least, change[state]), max(greatest, change[state])
    own.drift[0] += 1.000001 * discount * span * (greatest - least)
    return quick


@kernel
def iterate(
    rows: Rows,
    rewards: Floats,
    discount: float,
    tolerance: float,
    values: Floats,
    own: Workspace,
    out: Floats,
) -> tuple[float, float]:
    """Improve ``values``, and certify them into ``out``. Return the error and what it should be.

    Run uncompiled, this spreads each backup over the cores.
    """
    first_error, blank, stalls = 0.0, own.policy[0] < 0 and not values.any(), 0
    for turn in range(_ROUNDS):
        least, greatest = _revise_all(
            rows, rewards, 0.0 if blank and turn == 0 else discount, values, own
        )
        error, rounding = certify(own.backed_up, least, greatest, discount, out)
        goal, first_error = max(tolerance, 4 * rounding), max(first_error, error)
        if error <= goal or stalls == 2:
            break
        # Evaluate roughly while the policy is still changing, and fully once it settles.
        share = max(min(0.2, error / first_error) if blank else 0.0, 0.4 * goal / error, _SINGLE)
        quick = _correct(own, discount, values, (least + greatest) / 2, greatest - least, share)
        stalls += not quick
    return error, goal


@kernel
def iterate_each(
    rows: Rows,
    rewards: Floats,
    discounts: Floats,
    tolerance: float,
    own: Workspace,
    out: Floats,
    errors: Floats,
) -> None:
    """Solve rising discounts, each from a parabola through the last three, until one is slow."""
    states = len(rewards)
    values, ahead = np.zeros(states), np.zeros(states)
    for which, discount in enumerate(discounts):
        known = min(which, 1)
        if which >= 3:  # a parabola is trusted only a little way on
            gaps = (
                discounts[which - 1] - discounts[which - 2],
                discounts[which - 2] - discounts[which - 3],
            )
            known = 3 if discount - discounts[which - 1] <= 4 * min(gaps) else 1
        values.fill(0.0)
        for back in range(which - known, which):
            weight, base = 1.0, out[back, 0]
            for other in range(which - known, which):
                if other != back:
                    weight *= (discount - discounts[other]) / (discounts[back] - discounts[other])
            for state in range(states):
                values[state] += weight * (out[back, state] - base)
        least, greatest = np.inf, -np.inf
        for state in range(states):
            move = discount * values[state] - ahead[state]
            least, greatest = min(least, move), max(greatest, move)
        own.drift[0] += 1.000001 * (greatest - least)
        error, goal = iterate(rows, rewards, discount, tolerance, values, own, out[which])
        if error > goal:
            return
        errors[which] = error
        for state in range(states):
            ahead[state] = discount * values[state]
