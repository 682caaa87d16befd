"""The options that every call which reads a table shares."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict

from suasion.core.rules import check_keys
from suasion.files.layout import Layout
from suasion.worlds.catalogue import bundled


class TableOptions(TypedDict, total=False):
    columns: Mapping[str, str] | None  # from a role, such as "id", to its column's name
    sheet: str | None  # of a workbook
    decimal: str | None  # "." or ","
    later: Any  # the answer that means the later reward


def opened(source: Any, options: TableOptions) -> tuple[Any, Layout]:
    """Return the table's source, which may be a bundled example's name, and how to read it."""
    check_keys(options, TableOptions)
    if (
        isinstance(source, str)
        and not Path(source).is_file()
        and callable(example := bundled().get(source))
    ):
        source = io.StringIO(text) if isinstance(text := example(), str) else source
    later = None if options.get("later") is None else str(options["later"])
    return source, Layout(
        options.get("columns") or {}, options.get("sheet"), options.get("decimal"), later
    )
