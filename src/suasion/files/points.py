"""Tables of indifference points: a row for each, or a column for each delay."""

import re
from collections import defaultdict
from typing import Any

import numpy as np

from suasion.core.labels import listing
from suasion.files.choices import answered_rows
from suasion.files.columns import SPELLINGS, is_usual, spelling
from suasion.files.delays import DAYS_IN, days_in_phrase, delay_column, later_days, unit_of
from suasion.files.layout import Layout
from suasion.files.people import arm_column, people_by_id, people_by_row
from suasion.files.sheet import Sheet
from suasion.files.tables import read_table
from suasion.fitting.rates.observations import Points

# "30", "2 weeks", "week2" or "indiff_30": a prefix, a number, and perhaps a unit.
_DELAY_HEADING = re.compile(r"((?:[^\W\d_]+[ _.-]*){0,3})(\d+(?:\.\d+)?)[ _-]*([a-zA-Z]*)")


def open_points(source: Any, layout: Layout) -> Sheet:
    return read_table(source, layout, lambda name: is_usual(name) or bool(_heading(name)))


def read_points(sheet: Sheet, amount: float | None) -> tuple[Points, str]:
    """Also return the unit of the delays."""
    wide = {} if delay_column(sheet, "later_delay") is not None else _delay_columns(sheet)
    if wide:
        columns, unit = list(wide), unit_of(sheet)
        days = np.tile([*wide.values()], (len(sheet), 1))
    else:
        columns = [sheet.require("indifference", SPELLINGS["indifference"])]
        days, unit = later_days(sheet)
    values = _shares(sheet, columns, amount)
    answered, arm = ~np.isnan(values).all(axis=1), arm_column(sheet)
    if wide and sheet.find("id", SPELLINGS["id"]) is None:
        people, _ = people_by_row(sheet, arm, answered, {*columns})
    else:
        people = people_by_id(sheet, arm, answered)
    person, days, values = np.repeat(people.of_row, len(columns)), days.ravel(), values.ravel()
    rows = answered_rows(sheet, ~np.isnan(values), person, days)
    return Points(people.ids, people.arms, person[rows], days[rows], values[rows]), unit


def _shares(sheet: Sheet, columns: list[int], amount: float | None) -> Any:
    values = np.column_stack([sheet.numbers(c, least=0, most=1e15, blanks=True) for c in columns])
    offered = sheet.find("later_amount", [*SPELLINGS["later_amount"], "amount"])
    if amount is not None:
        values /= amount
    elif offered is not None and np.nanmax(values, initial=0) > 1:
        values /= sheet.numbers(offered, least=1e-9)[:, None]
    if (large := values > 1.5).any():
        row, which = np.argwhere(large)[0].tolist()
        raise sheet.fault(
            "this is far above the later amount. Give that amount with --amount, such as 100 for "
            "percentages.",
            columns[which],
            row,
        )
    return values


def _heading(name: str) -> tuple[str, str] | None:
    """Split a heading into its family's prefix and its delay.

    >>> _heading("indiff_30"), _heading("ip_week2"), _heading("6 months")
    (('indiff', '30'), ('ip', '2 week'), ('', '6 months'))
    """
    if len(name) > 60 or not (match := _DELAY_HEADING.fullmatch(name)):
        return None
    *others, word = re.findall(r"[^\W_]+", match[1]) or [""]
    if word and not match[3] and days_in_phrase(f"1 {word}") is not None:
        return spelling("".join(others)), f"{match[2]} {word}"
    return spelling(match[1]), f"{match[2]} {match[3]}".strip()


def _delay_columns(sheet: Sheet) -> dict[int, float]:
    """Return the days of each column in one family, so that "phq9" is not taken for a delay."""
    families: dict[str, dict[int, str]] = defaultdict(dict)
    for column, name in enumerate(sheet.names):
        if heading := _heading(name):
            families[f"{heading[0]}#"][column] = heading[1]
    names = [name for name, family in families.items() if len(family) > 1]
    if not names:
        return {}
    if (wanted := sheet.layout.columns.get("items")) is not None:
        chosen = [name for name in names if spelling(name) == spelling(wanted)]
    else:
        with_units = [n for n in names if all(map(days_in_phrase, families[n].values()))]
        chosen = with_units or names
    if len(chosen) != 1:
        raise sheet.fault(
            f"the points could be the columns {listing(names)}, where # is the delay. Choose "
            "with --column items=PATTERN."
        )
    family = families[chosen[0]]
    counting = len(family) > 2 and {*family.values()} == {str(i + 1) for i in range(len(family))}
    days = {}
    for column, text in family.items():
        if (stated := days_in_phrase(text)) is None and (counting or text[-1].isalpha()):
            raise sheet.fault("this doesn't say its delay. Name it as in '2 weeks'.", column)
        days[column] = float(text) * DAYS_IN[unit_of(sheet)] if stated is None else stated
    sheet.remarks.append(f"The points are the columns {listing(sheet.names[c] for c in days)}.")
    return days
