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
def copy_checked(
    source: Rows, available: Flags, states: int, out: Rows, first: int, last: int
) -> tuple[int, bool]:
    """Copy some rows to the same places, rescaled to total 1. ``out`` may be the source.

    Return the first faulty row or SOUND, and whether any edge is of no use and marked with a 0.
    """
    idle = False
    for row in range(max(first, 0), last):
        begin = np.uint64(out.start[row])
        end = np.uint64(out.start[row + 1])
        if not begin <= end <= len(out.successor):
            return row, idle
        total, least, furthest = 0.0, 1.0, np.uint32(0)
        for edge in range(begin, end):
            chance = source.probability[edge]
            successor = source.successor[edge]
            out.successor[edge], out.probability[edge] = successor, chance
            total = total + chance
            least = min(least, chance)
            furthest = max(furthest, successor)
        if not available[row]:
            out.probability[begin:end], idle = 0, idle or bool(end > begin)
        elif least < 0 or furthest >= states or not abs(total - 1) <= TOTAL_TOLERANCE:
            return row, idle
        elif abs(total - 1) > 1e-15:
            for edge in range(begin, end):
                out.probability[edge] /= total
        idle |= least == 0
    return SOUND, idle


@kernel
def count_nonzero(table: Floats, out: Indices) -> None:
    for row in range(len(table)):
        count = 0
        for column in range(table.shape[1]):
            count += table[row, column] != 0
        out[row] = count


@kernel
def gather_checked(table: Floats, available: Flags, out: Rows, first: int, last: int) -> int:
    """Copy some dense rows without their zeros, rescaled to total 1. Return the first faulty."""
    width = table.shape[1]
    for row in range(max(first, 0), last):
        if not available[row]:
            continue
        line = table[row]
        begin = out.start[row]
        end = out.start[row + 1]
        total, negative = _total(line), False
        for column in range(width):
            negative |= line[column] < 0
        if negative or not abs(total - 1) <= TOTAL_TOLERANCE:
            return row
        scale = 1 / total if abs(total - 1) > 1e-15 else 1.0
        successor = out.successor[begin:end]
        probability = out.probability[begin:end]
        kept = 0
        if len(successor) == width:  # with no branch, this runs in vector lanes
            for column in range(width):
                successor[column] = column
                probability[column] = scale * line[column]
            continue
        for column in range(width):
            if line[column] != 0:
                successor[kept] = column
                probability[kept] = scale * line[column]
                kept = kept + 1
    return SOUND


@kernel
def _total(line: Floats) -> float:
    """Four running sums, so that no addition waits for the one before it."""
    a = b = c = d = 0.0
    for at in range(len(line) // 4):
        a = a + line[4 * at]
        b = b + line[4 * at + 1]
        c = c + line[4 * at + 2]
        d = d + line[4 * at + 3]
    for at in range(len(line) // 4 * 4, len(line)):
        a += line[at]
    return a + b + c + d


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
                share = mixes[state, option, action]
                row = state * actions + action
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
