"""Results as CSV, xlsx or JSON, with users' text kept as text."""

import csv
import io
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from suasion.core.errors import InputError

# A table, as each column's name and its cells: None, numbers, text or lists of text.
Columns = Mapping[str, Sequence[Any]]

_FORMULA = re.compile(r"'*[=+\-@]|[\t\r]")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")
_MAX_SHEET_ROWS, _MAX_CELL = 1_048_575, 32_767


def json_text(document: Any) -> str:
    return json.dumps(document, allow_nan=False, default=str)


def csv_bytes(table: Columns) -> bytes:
    """A spreadsheet would run text that starts like a formula, so it gets an apostrophe."""

    def guarded(cell: Any) -> Any:
        cell = _flat(cell)
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(guarded, table))
    columns = (
        cells if set(map(type, cells)) <= {float, int, type(None)} else map(guarded, cells)
        for cells in table.values()
    )
    writer.writerows(zip(*columns, strict=True))
    content = text.getvalue()
    # Excel needs the byte-order mark to see that accented text is UTF-8.
    return content.encode("utf-8" if content.isascii() else "utf-8-sig")


def xlsx_bytes(table: Columns) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    rows = [
        list(table),
        *([_flat(cell) for cell in row] for row in zip(*table.values(), strict=True)),
    ]
    texts = (cell for row in rows for cell in row if isinstance(cell, str))
    if len(rows) > _MAX_SHEET_ROWS or any(
        len(t) > _MAX_CELL or _NOT_IN_XML.search(t) for t in texts
    ):
        raise InputError("This result has rows or text that xlsx can't hold. Save it as CSV.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet("results")

    def as_cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(sheet, value)
        cell.data_type = "s"
        return cell

    for row in rows:
        sheet.append([as_cell(value) for value in row])
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def _flat(cell: Any) -> Any:
    return ";".join(map(str, cell)) if isinstance(cell, list | tuple) else cell
