"""Tables of choices between two rewards, and of indifference points."""

import re
from typing import Any

import numpy as np

from suasion.core.arrays import Flags, Ints
from suasion.files.answers import read_answers, reversed_coding
from suasion.files.columns import SPELLINGS, is_usual
from suasion.files.delays import DAYS_IN, days_in_phrase, delay_column, read_days, unit_of
from suasion.files.layout import Layout
from suasion.files.sheet import Sheet
from suasion.files.surveys import (
    answer_column,
    holds_a_questionnaire,
    open_survey,
    person_ids,
    read_survey,
)
from suasion.files.tables import read_table
from suasion.fitting.rates.observations import Choices, Points
from suasion.fitting.surveys.questionnaire import BLANK, LATER, Questionnaire

# "30", "2 weeks" or "indiff_30", as the heading of one delay's column.
_DELAY_HEADING = re.compile(r"(?:[^\W\d]+[ _.-]*)?(\d+(?:\.\d+)?[ _-]*[a-z]*)", re.IGNORECASE)


def read_choices(source: Any, layout: Layout, items: Questionnaire) -> tuple[Choices, str]:
    """Read one row for each choice, or a questionnaire. Also return the unit of the delays."""
    sheet = open_survey(source, layout)
    if holds_a_questionnaire(sheet, items):
        return _from_questionnaire(sheet, items), "days"
    sooner, later = (
        sheet.numbers(sheet.require(role, SPELLINGS[role]), least=0, most=1e15)
        for role in ("sooner_amount", "later_amount")
    )
    (days, unit), wait = _later_days(sheet), delay_column(sheet, "sooner_delay")
    sooner_days = 0 * days
    if wait is not None:
        stated = ~sheet.blank(wait)  # an immediate option's delay is often left blank
        own_unit = unit_of(sheet, wait, delay_column(sheet, "later_delay"))
        sooner_days[stated] = read_days(sheet.keep(stated), wait, own_unit)
    if (swapped := sooner_days > days).any():
        raise sheet.fault(
            "the sooner option comes after the later one. Swap them.", wait, int(swapped.argmax())
        )
    if np.median(later - sooner) < 0 or not np.median(later) > 0:
        raise sheet.fault(
            "most later amounts are below the sooner ones, or 0. Name the right columns with "
            "--column."
        )
    column, true_is_sooner = answer_column(sheet)
    answers = read_answers(
        sheet, [column], lambda _: (sooner, later), true_is_sooner=true_is_sooner
    )
    ids, arms, person = _people(sheet)
    rows = _answered(sheet, answers.chosen[:, 0] != BLANK, person)
    amounts = sooner[rows] / np.median(later), later[rows] / np.median(later)
    choices = Choices(
        ids,
        arms,
        person[rows],
        days[rows],
        *amounts,
        sooner_days[rows],
        answers.chosen[rows, 0] == LATER,
    )
    if answers.assumed and choices.looks_reversed():
        raise reversed_coding(sheet, answers.assumed)
    return choices, unit


def _from_questionnaire(sheet: Sheet, items: Questionnaire) -> Choices:
    survey = read_survey(sheet, items)
    person, item = np.nonzero(survey.answers != BLANK)
    _answered(sheet, survey.answers.ravel() != BLANK, np.zeros(survey.answers.size, int))
    arms = None
    if (column := _arm_column(sheet)) is not None and len(survey.ids) == len(sheet):
        codes, names = sheet.labels(column, "arm")
        arms = [names[code] for code in codes]
    amounts = items.now[item] / np.median(items.later), items.later[item] / np.median(items.later)
    waited = survey.answers[person, item] == LATER
    return Choices(
        survey.ids, arms, person, items.delay_days[item], *amounts, np.zeros(len(item)), waited
    )


def read_points(source: Any, layout: Layout, amount: float | None) -> tuple[Points, str]:
    """Read one row for each point, or one for each person with a column for each delay."""
    sheet = read_table(
        source, layout, lambda name: is_usual(name) or bool(_DELAY_HEADING.fullmatch(name))
    )
    headings = {
        i: m[1] for i, name in enumerate(sheet.names) if (m := _DELAY_HEADING.fullmatch(name))
    }
    if len(headings) > 1 and delay_column(sheet, "later_delay") is None:
        unit = unit_of(sheet)
        delays = [_heading_days(sheet, column, text, unit) for column, text in headings.items()]
        columns, days = list(headings), np.tile(delays, (len(sheet), 1))
    else:
        columns, (days, unit) = (
            [sheet.require("indifference", SPELLINGS["indifference"])],
            _later_days(sheet),
        )
    ids, arms, person = _people(sheet, columns if len(columns) > 1 else None)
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
    person, days, values = np.repeat(person, len(columns)), days.ravel(), values.ravel()
    rows = _answered(sheet, ~np.isnan(values), person, days)
    return Points(ids, arms, person[rows], days[rows], values[rows]), unit


def _heading_days(sheet: Sheet, column: int, text: str, unit: str) -> float:
    if (days := days_in_phrase(text)) is not None:
        return days
    # In "indiff_1, indiff_2, indiff_3" the numbers may only count the delays.
    counting = [name for name in sheet.names if re.search(r"\D[123]$", name)]
    if not re.fullmatch(r"[\d.]+", text) or (len(counting) >= 3 and not sheet.layout.delay_unit):
        raise sheet.fault(
            "this doesn't say its delay. Name it as in '2 weeks', or give --delay-unit.", column
        )
    return float(text) * DAYS_IN[unit]


def _later_days(sheet: Sheet) -> tuple[Any, str]:
    column = delay_column(sheet, "later_delay")
    column = sheet.require("later_delay", []) if column is None else column
    days = read_days(sheet, column, unit := unit_of(sheet, column))
    if not days.any():
        raise sheet.fault("every delay is 0, so k can't be told.", column)
    return days, unit


def _arm_column(sheet: Sheet) -> int | None:
    return sheet.find("arm", SPELLINGS["arm"])


def _people(
    sheet: Sheet, wide: list[int] | None = None
) -> tuple[list[str], list[str] | None, Ints]:
    """Number each (id, arm), in order of first appearance."""
    arm = _arm_column(sheet)
    owner: Ints
    if wide and sheet.find("id", SPELLINGS["id"]) is None:
        owner, ids = np.arange(len(sheet)), person_ids(sheet, {*wide, arm})
    else:
        owner, ids = sheet.labels(sheet.require("id", SPELLINGS["id"]), "id")
    if arm is None:
        return ids, None, owner
    codes, names = sheet.labels(arm, "arm", folded=True)
    if len(names) > 50:
        raise sheet.fault(
            f"it has {len(names)} arms, and the limit is 50. Ignore it with --column arm=", arm
        )
    _, first, person = np.unique(
        owner.astype(np.int64) * len(names) + codes, return_index=True, return_inverse=True
    )
    ranks, first = first.argsort().argsort(), np.sort(first)
    return [ids[i] for i in owner[first]], [names[i] for i in codes[first]], ranks[person]


def _answered(sheet: Sheet, given: Flags, person: Ints, *within: Any) -> Ints:
    if not given.any():
        raise sheet.fault("every answer is blank. Export it again.")
    order = np.lexsort((*within, person))
    return order[given[order]]
