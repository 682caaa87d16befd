"""The sparse transition table that all kernels read, and the kernels that build one."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from suasion.core.arrays import Flags, Floats, Ints
from suasion.core.numbers import TOTAL_TOLERANCE
from suasion.engine.compiled import kernel

# Unsigned, so that Numba emits no check for negative indices.
Indices = NDArray[np.uint32]
SOUND = -1


class Rows(NamedTuple):
    """Compressed rows. Row ``state * actions + action`` owns edges ``start[row]:start[row + 1]``.

    An unavailable action has no edges and a reward of minus infinity. A successor may repeat.
    """

    start: Indices
    successor: Indices
    probability: Floats


@kernel
def allocate(rows: int, edges: int) -> Rows:
    start = np.empty(rows + 1, np.uint32)
    start[0] = 0
    return Rows(start, np.empty(edges, np.uint32), np.empty(edges))


@kernel
def _normalise(probability: Floats, first: int, last: int, total: float) -> bool:
    """Rescale one row to total 1, or report that it is too far off."""
    if abs(total - 1) > 1e-15:
        for edge in range(first, last):
            probability[edge] /= total
    return abs(total - 1) <= TOTAL_TOLERANCE


@kernel
def copy_sparse(source: Rows, available: Flags, states: int, out: Rows) -> int:
    """Copy the positive entries of available rows. Return the first faulty row, or SOUND."""
    kept = np.uint64(0)
    for row in range(len(available)):
        if available[row]:
            first, total, faulty = kept, 0.0, False
            for edge in range(source.start[row], source.start[row + 1]):
                chance, successor = source.probability[edge], source.successor[edge]
                out.successor[kept], out.probability[kept] = successor, chance
                kept += np.uint64(chance > 0)
                total += chance
                faulty |= (chance < 0) | (successor >= states)
            if faulty or not _normalise(out.probability, int(first), int(kept), total):
                return row
        out.start[row + 1] = kept
    return SOUND


@kernel
def copy_dense(source: Floats, available: Flags, out: Rows) -> int:
    """Do the same for a dense table. ``out`` needs one spare edge."""
    kept = np.uint64(0)
    for row in range(len(available)):
        if available[row]:
            first, total, faulty = kept, 0.0, False
            for successor in range(source.shape[1]):
                chance = source[row, successor]
                out.successor[kept], out.probability[kept] = successor, chance
                kept += np.uint64(chance > 0)
                total += chance
                faulty |= chance < 0
            if faulty or not _normalise(out.probability, int(first), int(kept), total):
                return row
        out.start[row + 1] = kept
    return SOUND


@kernel
def select(rows: Rows, rewards: Floats, policy: Ints) -> tuple[Rows, Floats]:
    """Return the one-action model that a deterministic policy leaves."""
    states, actions = rewards.shape
    edges = 0
    for state in range(states):
        row = np.uint64(state * actions + policy[state])
        edges += int(rows.start[row + np.uint64(1)] - rows.start[row])
    chain, paid = allocate(states, edges), np.empty((states, 1))
    kept = np.uint64(0)
    for state in range(states):
        row = np.uint64(state * actions + policy[state])
        for edge in range(rows.start[row], rows.start[row + np.uint64(1)]):
            chain.successor[kept] = rows.successor[edge]
            chain.probability[kept] = rows.probability[edge]
            kept += np.uint64(1)
        chain.start[state + 1] = kept
        paid[state, 0] = rewards[state, policy[state]]
    return chain, paid


@kernel
def blend(rows: Rows, rewards: Floats, mixes: Floats) -> tuple[Rows, Floats]:
    """Return the model whose actions are mixtures of these: ``mixes[state, new, old]``."""
    states, options, actions = mixes.shape
    out = allocate(states * options, options * len(rows.successor))
    paid = np.zeros((states, options))
    kept = np.uint64(0)
    for state in range(states):
        for option in range(options):
            for action in range(actions):
                share, row = mixes[state, option, action], state * actions + action
                if share > 0:
                    paid[state, option] += share * rewards[state, action]
                    for edge in range(rows.start[row], rows.start[row + 1]):
                        out.successor[kept] = rows.successor[edge]
                        out.probability[kept] = share * rows.probability[edge]
                        kept += np.uint64(1)
            out.start[state * options + option + 1] = kept
    return Rows(out.start, out.successor[:kept], out.probability[:kept]), paid


def row_of_edge(rows: Rows) -> Ints:
    return np.repeat(np.arange(len(rows.start) - 1), np.diff(rows.start))
