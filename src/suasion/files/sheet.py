"""A user's table, as columns of text that know where each cell came from."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from suasion.core.arrays import Flags, Floats, Ints
from suasion.core.errors import InputError
from suasion.core.labels import listing, suggestion
from suasion.files.layout import Layout
from suasion.files.numerals import BLANKS, Unreadable, read_numbers


def spelling(name: str) -> str:
    """Reduce a column's name to what its usual spellings share.

    >>> spelling(" Later Amount ") == spelling("later_amount")
    True
    """
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


@dataclass(frozen=True, eq=False)
class Sheet:
    source: str
    names: list[str]
    columns: list[Any]
    rows: Ints  # as a spreadsheet numbers them
    layout: Layout
    captions: list[str]  # each column's full question, where the export gives it
    likely_decimal: str | None

    def __len__(self) -> int:
        return len(self.rows)

    def fault(self, problem: str, column: int | None = None, row: int | None = None) -> InputError:
        place = "" if row is None else f", row {self.rows[row]}"
        place += "" if column is None else f", column {self.names[column]!r}"
        return InputError(f"{self.source}{place}: {problem}")

    def find(self, role: str, spellings: Iterable[str]) -> int | None:
        """Return the column that the user named for a role, or the first usual one present."""
        chosen = self.layout.columns.get(role)
        if chosen is not None and self.names.count(chosen) == 1:
            return self.names.index(chosen)
        own = [spelling(name) for name in self.names]
        for wanted in [role, *spellings] if chosen is None else [chosen]:
            if own.count(spelling(wanted)) > 1:
                raise self.fault(f"several columns are named {wanted!r}. Rename all but one.")
            if spelling(wanted) in own:
                return own.index(spelling(wanted))
        if chosen is not None:
            raise self.fault(f"there is no column {chosen!r}. {suggestion(chosen, self.names)}")
        return None

    def require(self, role: str, spellings: Iterable[str]) -> int:
        if (column := self.find(role, spellings)) is None:
            raise self.fault(
                f"no column gives the {role}. Name it with --column {role}=NAME. "
                f"The columns are {listing(self.names, 12)}."
            )
        return column

    def distinct(self, column: int) -> tuple[Ints, list[str]]:
        """Return each cell's position among the column's distinct texts, in order of first use."""
        encoded = pc.dictionary_encode(self.columns[column]).combine_chunks()
        return as_numpy(encoded.indices, np.int32), encoded.dictionary.to_pylist()

    def labels(self, column: int, what: str) -> tuple[Ints, list[str]]:
        """The same, for a column in which no cell may be empty."""
        codes, texts = self.distinct(column)
        if "" in texts:
            row = int((codes == texts.index("")).argmax())
            raise self.fault(f"the {what} is empty. Fill it in or remove the row.", column, row)
        return codes, texts

    def texts(self, column: int) -> list[str]:
        return self.columns[column].to_pylist()

    def blank(self, column: int) -> Flags:
        codes, texts = self.distinct(column)
        return np.array([text.casefold() in BLANKS for text in texts])[codes]

    def numbers(
        self, column: int, *, least: float = -np.inf, most: float = np.inf, blanks: bool = False
    ) -> Floats:
        """Read a column of finite numbers, with NaN for a blank if ``blanks`` allows them."""
        try:
            values = read_numbers(self.columns[column], self.layout.decimal, self.likely_decimal)
        except Unreadable as error:
            row = pc.index(self.columns[column], error.text).as_py()
            raise self.fault(f"{error.text!r} {error.problem}", column, row) from None
        wrong = (
            (values < least) | (values > most) | (np.isinf(values) & (most != np.inf or not blanks))
        )
        if wrong.any():
            row = int(wrong.argmax())
            limits = f"from {least:g} to {most:g}" if np.isfinite(most) else f"at least {least:g}"
            allowed = limits if np.isfinite(least) else "finite"
            raise self.fault(f"{values[row]:g} is out of range. It must be {allowed}.", column, row)
        if not blanks and np.isnan(values).any():
            row = int(np.isnan(values).argmax())
            raise self.fault("a number is missing. Fill it in or remove the row.", column, row)
        return values

    def keep(self, rows: Flags) -> Self:
        if rows.all():
            return self
        mask = pa.array(rows)
        return replace(self, columns=[c.filter(mask) for c in self.columns], rows=self.rows[rows])


def as_numpy(array: Any, dtype: Any) -> Any:
    return np.asarray(array.to_numpy(zero_copy_only=False), dtype)
