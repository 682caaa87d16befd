"""Commands that estimate discount rates."""

from typing import Annotated

from typer import Argument

import suasion
from suasion.cli.options import Column, Decimal, Json, Later, Out, Report, Sheet, table_options
from suasion.cli.output import deliver


def score(
    survey: Annotated[
        str, Argument(help="The answers, with a row for each person or each answer.")
    ],
    later: Later = None,
    column: Column = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
    json: Json = False,
    out: Out = None,
    report: Report = None,
) -> None:
    """Score the 27-item Monetary Choice Questionnaire: each k per day, with an interval."""
    options = table_options(column, sheet, decimal, later)
    deliver(lambda: suasion.score(survey, **options), json, out, report)
