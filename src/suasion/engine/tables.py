"""Turning users' transition arrays into checked rows."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from suasion.core.arrays import Flags, Floats, Ints
from suasion.core.errors import ModelError
from suasion.core.numbers import float_array
from suasion.engine.compiled import across_cores
from suasion.engine.rows import SOUND, Indices, Rows, copy_checked, count_nonzero, gather_checked

MAX_EDGES = 2**31 - 1

# Names a row for a message: "after 'walk' in 'idle'".
Place = Callable[[int], str]


def from_matrix(transitions: Any, available: Flags, place: Place) -> Rows:
    """Check dense (S, A, S) or sparse (S*A, S) transitions. Sparse ones are never made dense."""
    states, actions = available.shape
    is_sparse = hasattr(transitions, "tocsr")
    table: Any = transitions if is_sparse else float_array(transitions, "The transitions")
    if table.shape not in ((states, actions, states), (states * actions, states)):
        raise ModelError(
            f"The transitions have shape {table.shape}. With {states} states and {actions} "
            f"actions they must be {(states, actions, states)}, or {(states * actions, states)} "
            "with row state * actions + action."
        )
    table = table.reshape(states * actions, states)
    if is_sparse:
        table = table.tocsr()
        _counted(table.nnz)
        start, successor = (
            i.astype(np.int32, copy=False).view(np.uint32) for i in (table.indptr, table.indices)
        )
        source = Rows(start, successor, float_array(table.data, "Data"))
        return _checked(source, _empty(start.copy()), available, place)
    counts = np.zeros(len(table) + 1, np.uint32)
    across_cores(
        lambda a, b: count_nonzero(table[a:b], counts[a + 1 :]), len(table), work=table.size / 4
    )
    counts[1:] *= available.ravel()
    _counted(counts.sum(dtype=np.int64))
    rows = _empty(counts.cumsum(dtype=np.uint32))
    gather = partial(gather_checked, table, available.ravel(), rows)
    for faulty in across_cores(gather, len(table), work=table.size):
        if faulty != SOUND:
            raise row_fault(table[faulty], place(faulty))
    return rows


def from_edges(row: Ints, successor: Ints, chance: Floats, available: Flags, place: Place) -> Rows:
    """Check edges given in any order."""
    _counted(len(row))
    order = np.argsort(row, kind="stable")
    start = np.zeros(available.size + 1, np.uint32)
    np.cumsum(np.bincount(row, minlength=available.size), out=start[1:])
    rows = Rows(
        start, successor[order].astype(np.uint32), chance[order].astype(np.float64, copy=False)
    )
    return _checked(rows, rows, available, place)


def row_fault(chances: Floats, place: str) -> ModelError:
    invalid = chances[~(np.isfinite(chances) & (chances >= 0))]
    if invalid.size:
        return ModelError(f"A probability {place} is {invalid[0]:g}. Each must be from 0 to 1.")
    if not chances.any():
        return ModelError(
            f"Nothing happens {place}. Add a transition, or mark the action as unavailable there."
        )
    remedy = "Add the missing outcome" if chances.sum() < 1 else "Remove a repeated outcome"
    return ModelError(
        f"The probabilities {place} total {chances.sum():.9g}. {remedy}, or rescale them to 1."
    )


def _empty(start: Indices) -> Rows:
    return Rows(start, np.empty(start[-1], np.uint32), np.empty(start[-1]))


def _checked(source: Rows, out: Rows, available: Flags, place: Place) -> Rows:
    if min(map(len, source[1:])) < len(out.successor):
        raise ModelError("The sparse matrix has fewer entries than it says. Build it again.")
    copy = partial(copy_checked, source, available.ravel(), len(available), out)
    parts = across_cores(copy, available.size, work=len(out.successor))
    for faulty, _ in parts:
        if faulty != SOUND:
            edges = slice(source.start[faulty], source.start[faulty + 1])
            if (source.successor[edges] >= len(available)).any():
                raise ModelError(f"A transition {place(faulty)} leads outside the states.")
            raise row_fault(source.probability[edges], place(faulty))
    if not any(idle for _, idle in parts):
        return out
    kept = out.probability > 0
    start = np.append(0, kept.cumsum(dtype=np.uint32)).astype(np.uint32)[out.start]
    return Rows(start, out.successor[kept], out.probability[kept])


def _counted(edges: Any) -> int:
    if edges > MAX_EDGES:
        raise ModelError(f"The model has {edges:,} transitions. The limit is {MAX_EDGES:,}.")
    return int(edges)
