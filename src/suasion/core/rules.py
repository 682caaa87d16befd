"""Rows of rules, in which an omitted condition matches anything."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from suasion.core.arrays import Flags, Floats, Ints
from suasion.core.errors import ModelError
from suasion.core.labels import Labels, listing, suggestion
from suasion.core.numbers import number

OMITTED = -1
MAX_CELLS = 20_000_000

Row = Mapping[str, Any]
# Cases to match, as parallel arrays of label positions under each condition's name.
Cells = Mapping[str, Ints]


def within_limit(count: int, what: str) -> int:
    if count > MAX_CELLS:
        raise ModelError(
            f"The model has {count:,} {what}, and rules can describe at most {MAX_CELLS:,}. "
            "Merge some labels, or build the model from sparse arrays."
        )
    return count


def check_keys(given: Mapping[str, Any], expected: Any) -> None:
    """Check keyword arguments against the TypedDict that describes them."""
    for key in sorted(given.keys() - expected.__annotations__.keys()):
        raise ModelError(f"Unknown key {key!r}. {suggestion(key, expected.__annotations__)}")
    for key in sorted(expected.__required_keys__ - given.keys()):
        raise ModelError(f"The key {key!r} is missing. Add it.")


def every_cell(**axes: Labels) -> dict[str, Ints]:
    """List each combination of labels, the last axis varying fastest."""
    shape = [len(labels) for labels in axes.values()]
    within_limit(math.prod(shape), "combinations of " + ", ".join(axes))
    return dict(zip(axes, np.indices(shape, np.int32).reshape(len(axes), -1), strict=True))


class Rules:
    """One section of a model, read into columns of label positions and of amounts."""

    def __init__(
        self,
        section: str,
        rows: Iterable[Row],
        labels: Mapping[str, Labels],
        amount: str | None = None,
    ) -> None:
        self.section, self.labels = section, labels
        if isinstance(rows, str | Mapping) or not isinstance(rows, Iterable):
            raise ModelError(f"{section} must be a list of rows.")
        rows = list(rows)
        columns = {key: [OMITTED] * len(rows) for key in labels}
        amounts = [1.0] * len(rows)
        for index, row in enumerate(rows):
            where = f"{section} row {index + 1}"
            if not isinstance(row, Mapping):
                raise ModelError(f"{where} is {row!r}. Give keys among {listing(labels)}.")
            for key, value in row.items():
                if key in columns:
                    columns[key][index] = labels[key].position(value, where)
                elif key == amount:
                    least = 0 if key == "p" else -math.inf
                    amounts[index] = number(value, f"{where}: {key}", least=least)
                else:
                    known = [*labels, *filter(None, [amount])]
                    raise ModelError(f"{where}: unknown key {key!r}. {suggestion(key, known)}")
            if amount not in (None, "p") and amount not in row:
                raise ModelError(f"{where} has no {amount!r}. Add one.")
        self.columns = {key: np.array(column, np.int64) for key, column in columns.items()}
        self.amounts: Floats = np.array(amounts)

    def match(self, cells: Cells) -> tuple[Ints, Ints]:
        """Return each (rule, cell) that matches, at a cost in proportion to cells plus matches."""
        keys, count = list(cells), len(next(iter(cells.values())))
        patterns = sum((self.columns[key] != OMITTED) << bit for bit, key in enumerate(keys))
        found_rules = [np.empty(0, int)]
        found_cells = [np.empty(0, int)]
        total = 0
        for pattern in np.unique(patterns).tolist():
            rules = np.flatnonzero(patterns == pattern)
            rule_code = np.zeros(len(rules), np.int64)
            cell_code = np.zeros(count, np.int64)
            for bit, key in enumerate(keys):
                if pattern >> bit & 1:
                    rule_code = rule_code * len(self.labels[key]) + self.columns[key][rules]
                    cell_code = cell_code * len(self.labels[key]) + cells[key]
            order = np.argsort(rule_code, kind="stable")
            first = np.searchsorted(rule_code[order], cell_code, "left")
            matches = np.searchsorted(rule_code[order], cell_code, "right") - first
            total = within_limit(total + int(matches.sum()), f"or more expanded {self.section}")
            cell = np.repeat(np.arange(count), matches)
            offset = np.arange(len(cell)) - (matches.cumsum() - matches)[cell]
            found_rules.append(rules[order[first[cell] + offset]])
            found_cells.append(cell)
        return np.concatenate(found_rules), np.concatenate(found_cells)

    def covers(self, cells: Cells) -> Flags:
        covered = np.zeros(len(next(iter(cells.values()))), np.bool_)
        covered[self.match(cells)[1]] = True
        return covered

    def given_or(self, key: str, rule: Ints, otherwise: Ints) -> Ints:
        column = self.columns[key][rule]
        return np.where(column == OMITTED, otherwise, column)

    def one_each(self, cells: Cells, default: float | None) -> Floats:
        """Return the amount for each cell, from the one rule that matches it."""
        rule, cell = self.match(cells)
        counts = np.bincount(cell, minlength=len(next(iter(cells.values()))))
        if counts.max(initial=0) > 1:
            clash = int((counts > 1).argmax())
            raise ModelError(
                f"{self.name_rows(rule[cell == clash])} overlap on {self.describe(cells, clash)}. "
                "Add a condition so that only one of them applies."
            )
        if default is None and not counts.all():
            raise ModelError(
                f"No row of {self.section} covers {self.describe(cells, int(counts.argmin()))}. "
                "Add one, or give default_reward."
            )
        values = np.full(len(counts), default or 0.0)
        values[cell] = self.amounts[rule]
        return values

    def place(self, cells: Cells, cell: int) -> str:
        """Name a cell, and the rows that speak of it, for a message."""
        rules, _ = self.match({key: column[cell : cell + 1] for key, column in cells.items()})
        rows = self.name_rows(rules) if len(rules) else f"no row of {self.section} matches"
        return f"for {self.describe(cells, cell)} ({rows})"

    def describe(self, cells: Cells, cell: int) -> str:
        return ", ".join(f"{key} {self.labels[key][int(cells[key][cell])]!r}" for key in cells)

    def name_rows(self, rules: Ints) -> str:
        numbers = sorted(set((rules + 1).tolist()))
        return f"{self.section} row{'s' if len(numbers) > 1 else ''} {listing(numbers)}"


def start_chances(start: Row | Sequence[Row], **axes: Labels) -> Floats:
    """Read one starting row, or several with ``p``. An axis with one label may be omitted."""
    rules = Rules("start", [start] if isinstance(start, Mapping) else start, axes, "p")
    for key, column in rules.columns.items():
        if len(axes[key]) > 1 and (column == OMITTED).any():
            raise ModelError(f"start row {column.argmin() + 1} has no {key!r}. Add one.")
    chances = np.zeros([len(labels) for labels in axes.values()])
    np.add.at(chances, tuple(rules.columns.values()), rules.amounts)
    return chances
