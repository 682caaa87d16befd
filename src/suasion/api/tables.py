"""The options that every call which reads a table shares."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict

from suasion.core.errors import InputError
from suasion.core.labels import one_of
from suasion.core.rules import check_keys
from suasion.files.columns import SPELLINGS
from suasion.files.layout import Layout
from suasion.fitting.surveys.questionnaire import Questionnaire
from suasion.worlds.catalogue import bundled


class TableOptions(TypedDict, total=False):
    columns: Mapping[str, str] | None  # from a role, such as "id", to its column's name
    sheet: str | None  # of a workbook
    decimal: str | None  # "." or ","
    later: Any  # the answer that means the later reward
    delay_unit: str | None  # such as "weeks", where the table doesn't say
    items: Any  # a table of your own questionnaire's items


def opened(source: Any, options: TableOptions) -> tuple[Any, Layout]:
    """Return the table's source, which may be a bundled example's name, and how to read it."""
    check_keys(options, TableOptions)
    if (
        isinstance(source, str)
        and not Path(source).is_file()
        and callable(example := bundled().get(source))
    ):
        source = io.StringIO(text) if isinstance(text := example(), str) else source
    if not isinstance(columns := options.get("columns") or {}, Mapping):
        raise InputError(f"The columns are {columns!r}. Give a mapping from roles to names.")
    named = {
        one_of(role, ["items", *SPELLINGS], "role"): str(name) for role, name in columns.items()
    }
    later = None if options.get("later") is None else str(options["later"])
    return source, Layout(
        named, options.get("sheet"), options.get("decimal"), options.get("delay_unit"), later
    )


def questionnaire(options: TableOptions) -> Questionnaire:
    from suasion.files.items import read_items  # Arrow is slow to import, and often not needed

    return read_items(*opened(options.get("items"), options))
