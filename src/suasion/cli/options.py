"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from suasion.core.errors import InputError

_OUTPUT, _TABLE = "Output", "Reading tables"

Json = Annotated[bool, Option("--json", help="Print one JSON document.", rich_help_panel=_OUTPUT)]
Out = Annotated[
    Path | None, Option(help="Write .csv, .xlsx, .parquet or .json.", rich_help_panel=_OUTPUT)
]
Report = Annotated[Path | None, Option(help="Write one HTML page.", rich_help_panel=_OUTPUT)]

Column = Annotated[
    list[str] | None,
    Option(metavar="ROLE=NAME", help="Name a column, such as id=email.", rich_help_panel=_TABLE),
]
Where = Annotated[
    list[str] | None,
    Option(metavar="NAME=VALUE", help="Keep only such rows. Repeatable.", rich_help_panel=_TABLE),
]
Sheet = Annotated[str | None, Option(help="The workbook's sheet.", rich_help_panel=_TABLE)]
Decimal = Annotated[str | None, Option(help="The decimal mark: . or ,", rich_help_panel=_TABLE)]
Later = Annotated[
    str | None, Option(metavar="CODE", help="The answer that means later.", rich_help_panel=_TABLE)
]

Items = Annotated[
    str | None,
    Option(metavar="FILE", help="Your own questionnaire's items.", rich_help_panel=_TABLE),
]
DelayUnit = Annotated[
    str | None,
    Option(
        help="hours, days, weeks, months or years, if the table doesn't say.",
        rich_help_panel=_TABLE,
    ),
]

Model = Annotated[str, Argument(help="A model file, or a bundled example's name.")]
StartState = Annotated[str | None, Option(help="Start in this state.")]
StartMindset = Annotated[str | None, Option(help="Start in this mindset.")]
Replan = Annotated[bool, Option("--replan", help="Read the horizon as a planning depth.")]
Effort = Annotated[float, Option(help="Scale what exact methods may spend before giving bounds.")]


def assignments(given: list[str] | None, option: str) -> dict[str, Any]:
    for each in given or ():
        if "=" not in each:
            raise InputError(f"{option} has {each!r}. Write it as NAME=VALUE.")
    return dict(each.split("=", 1) for each in given or ())


def table_options(
    column: Column, where: Where, sheet: Sheet, decimal: Decimal, **more: Any
) -> dict[str, Any]:
    kept: dict[str, list[str]] = {}
    for each in where or ():
        for name, value in assignments([each], "--where").items():
            kept.setdefault(name, []).append(value)
    columns = assignments(column, "--column")
    return {"columns": columns, "where": kept, "sheet": sheet, "decimal": decimal} | more
