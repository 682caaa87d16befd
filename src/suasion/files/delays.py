"""Delays, whose unit is in their cells, in their column's name, or in an option."""

import re

import numpy as np

from suasion.core.arrays import Floats
from suasion.core.labels import one_of
from suasion.files.columns import SPELLINGS, spelling
from suasion.files.sheet import Sheet

DAYS_IN = {
    "seconds": 1 / 86400,
    "minutes": 1 / 1440,
    "hours": 1 / 24,
    "days": 1.0,
    "weeks": 7.0,
    "months": 365.25 / 12,
    "years": 365.25,
}
_SHORT = {
    "sec": "seconds",
    "min": "minutes",
    "hr": "hours",
    "wk": "weeks",
    "mo": "months",
    "yr": "years",
}
_UNITS = {name[:-1]: name for name in DAYS_IN} | _SHORT
_UNIT = rf"({'|'.join(_UNITS)})s?"
_PHRASE = re.compile(rf"(?:in |after )?(\d+(?:[.,]\d\d?)?|an?|one)[ _-]*(?:{_UNIT}|(d))")
_WORDS = {"now": 0.0, "today": 0.0, "immediately": 0.0, "tomorrow": 1.0}


def delay_column(sheet: Sheet, role: str) -> int | None:
    """Find a column such as ``delay``, ``delay_weeks`` or ``Delay (in months)``."""
    units = [f"{link}{unit}{s}" for link in ("", "in") for unit in _UNITS for s in ("s", "")]
    bare = list(DAYS_IN) if role == "later_delay" else []
    return sheet.find(
        role, [name + unit for unit in ["", *units] for name in SPELLINGS[role]] + bare
    )


def days_in_phrase(text: str) -> float | None:
    """Read a delay that names its unit.

    >>> days_in_phrase("2 weeks"), days_in_phrase("today"), days_in_phrase("2")
    (14.0, 0.0, None)
    """
    text = text.casefold().strip()
    if not (match := _PHRASE.fullmatch(text)):
        return _WORDS.get(text)
    amount = float(match[1].replace(",", ".")) if match[1][0].isdigit() else 1.0
    return amount * DAYS_IN[_UNITS[match[2] or "day"]]


def unit_of(sheet: Sheet, *columns: int | None) -> str:
    """Return the first unit that these columns name, or else the option's, or days."""
    chosen = sheet.layout.delay_unit and one_of(sheet.layout.delay_unit, DAYS_IN, "delay unit")
    for column in (each for each in columns if each is not None):
        if named := re.search(rf"{_UNIT}$", spelling(sheet.names[column])):
            if chosen and chosen != _UNITS[named[1]]:
                raise sheet.fault(
                    f"its name says {_UNITS[named[1]]}, and --delay-unit says {chosen}. Change "
                    "one.",
                    column,
                )
            return _UNITS[named[1]]
    return chosen or "days"


def read_days(sheet: Sheet, column: int, unit: str) -> Floats:
    codes, texts = sheet.distinct(column)
    if not any(map(str.isalpha, "".join(texts[:1000]))):
        return sheet.numbers(column, least=0, most=1e9) * DAYS_IN[unit]
    days = np.array([days_in_phrase(text) for text in texts], np.float64)[codes]
    if (bare := np.isnan(days)).any():
        days[bare] = sheet.keep(bare).numbers(column, least=0, most=1e9) * DAYS_IN[unit]
    return days
