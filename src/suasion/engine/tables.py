"""Turning users' transition arrays into checked rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from suasion.core.arrays import Flags, Floats, Ints
from suasion.core.errors import ModelError
from suasion.core.numbers import float_array
from suasion.engine.rows import SOUND, Rows, allocate, copy_dense, copy_sparse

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
    if not is_sparse:
        out = allocate(available.size, _counted(np.count_nonzero(table)) + 1)
        if (faulty := copy_dense(table, available.ravel(), out)) != SOUND:
            raise row_fault(table[faulty], place(faulty))
        return _trimmed(out)
    table = table.tocsr()
    _counted(table.nnz)
    start, successor = (
        indices.astype(np.int32, copy=False).view(np.uint32)
        for indices in (table.indptr, table.indices)
    )
    return _checked(Rows(start, successor, float_array(table.data, "Data")), available, place)


def from_edges(row: Ints, successor: Ints, chance: Floats, available: Flags, place: Place) -> Rows:
    """Check edges given in any order."""
    _counted(len(row))
    order = np.argsort(row, kind="stable")
    start = np.zeros(available.size + 1, np.uint32)
    np.cumsum(np.bincount(row, minlength=available.size), out=start[1:])
    return _checked(
        Rows(start, successor[order].astype(np.uint32), chance[order]), available, place
    )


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


def _checked(source: Rows, available: Flags, place: Place) -> Rows:
    out = allocate(available.size, len(source.successor))
    if (faulty := copy_sparse(source, available.ravel(), len(available), out)) != SOUND:
        edges = slice(source.start[faulty], source.start[faulty + 1])
        if (source.successor[edges] >= len(available)).any():
            raise ModelError(f"A transition {place(faulty)} leads outside the states.")
        raise row_fault(source.probability[edges], place(faulty))
    return _trimmed(out)


def _trimmed(rows: Rows) -> Rows:
    return Rows(rows.start, rows.successor[: rows.start[-1]], rows.probability[: rows.start[-1]])


def _counted(edges: Any) -> int:
    if edges > MAX_EDGES:
        raise ModelError(f"The model has {edges:,} transitions. The limit is {MAX_EDGES:,}.")
    return int(edges)
