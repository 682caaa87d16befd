"""Logs of trajectories. Gaps, drop-out and unavailable moments give no transition and no choice."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from suasion.core.arrays import Flags, Floats, Ints
from suasion.core.errors import InputError
from suasion.core.labels import Labels, suggestion
from suasion.core.numbers import number
from suasion.core.rules import Rules, every_cell
from suasion.files.columns import is_usual, spelling
from suasion.files.layout import Layout
from suasion.files.mappings import Mapped
from suasion.files.sheet import as_numpy, by_spelling, whole
from suasion.files.tables import read_table
from suasion.fitting.logs.tallies import NONE, Log
from suasion.influence.model import Frame

MAX_CELLS = 200_000  # states x mindsets x actions


def read_log(source: Any, layout: Layout, mapping: dict[str, Any], noop: Any, name: str) -> Log:
    named = {
        spelling(part["column"])
        for parts in mapping.values()
        if isinstance(parts, list)
        for part in parts
        if "column" in part
    }
    sheet = read_table(
        source, layout, lambda heading: is_usual(heading) or spelling(heading) in named
    )
    table = Mapped(sheet, mapping)
    person, ids = sheet.labels(table.required("person"), "person")
    order, opens, continues = _sequence(table, person)
    (state, states), (mindset, mindsets), (action, actions) = map(
        table.labels, ("state", "mindset", "action")
    )
    if (cells := len(states) * len(mindsets) * len(actions)) > MAX_CELLS:
        raise sheet.fault(
            f"it has {cells:,} combinations of state, mindset and action, and the limit is "
            f"{MAX_CELLS:,}. Bin or merge some."
        )
    pair = np.where((state == NONE) | (mindset == NONE), NONE, state * len(mindsets) + mindset)[
        order
    ]
    action, column = action[order], table.column("available")
    chose = (
        (pair != NONE)
        & (action != NONE)
        & (True if column is None else sheet.truths(column)[order])
    )
    next_pair = np.where(continues, np.roll(pair, -1), NONE)
    if not (chose & (next_pair != NONE)).any():
        raise sheet.fault(
            "no choice is followed by a next step. If steps aren't 1 apart, give `every` for step "
            "in a --mapping file."
        )

    episode = opens.cumsum()[pair != NONE]
    firsts = np.bincount(
        pair[pair != NONE][np.append(True, np.diff(episode) > 0)], minlength=cells // len(actions)
    )
    frame = Frame.of(
        {
            "states": states,
            "mindsets": mindsets,
            "actions": actions,
            "noop": _action_named(actions, noop, "The no-op"),
            "start": (firsts / firsts.sum()).reshape(len(states), -1),
            "name": mapping.get("name", name),
            "description": mapping.get("description", ""),
        }
    )
    forbidden = Rules("unavailable", mapping.get("unavailable", ()), frame.conditions)
    available = frame.allowing(~forbidden.covers(every_cell(**frame.conditions)))
    rows, cell = order[chose], (pair * len(actions) + action)[chose]
    if (closed := ~available.ravel()[cell]).any():
        raise sheet.fault(
            "the mapping says that this action is unavailable here. Correct one of them.",
            row=int(rows[closed.argmax()]),
        )
    notes = [
        f"{(~chose).sum():,} of {len(chose):,} rows were unavailable or incomplete, so are not "
        "choices."
    ] * (not chose.all())
    if gaps := int((chose & ~continues & ~np.roll(opens, -1)).sum()):
        notes.append(f"Choices that come before a gap, and so show no transition: {gaps:,}.")
    probability = _probabilities(table, rows, action[chose], frame, notes)
    return Log(
        frame,
        available,
        ids,
        person[rows].astype(np.int64),
        cell,
        next_pair[chose],
        _rewards(table, order, continues)[chose],
        probability,
        notes,
    )


def _action_named(actions: Any, given: Any, what: str) -> Any:
    known = by_spelling(Labels("action", actions))
    for text in (str(given), str(given).casefold(), whole(str(given))):
        if text in known:
            return actions[known[text]]
    raise InputError(f"{what}, {given!r}, is never taken in the log. {suggestion(given, actions)}")


def _sequence(table: Mapped, person: Ints) -> tuple[Ints, Flags, Flags]:
    """Return the rows' order, which of them open an episode, and which the next one follows on."""
    sheet, column, episode = table.sheet, table.required("step"), table.column("episode")
    every = number(table.option("step", "every", 1), "step: every", least=1e-9)
    dated = bool(
        pc.all(pc.match_substring_regex(sheet.columns[column][:100], r"^\d{4}-\d\d-\d\d")).as_py()
    )
    steps = _days(table, column) if dated else sheet.numbers(column)
    owners = [person] + ([] if episode is None else [sheet.distinct(episode)[0]])
    order = sheet.refuse_repeats(
        [*owners, steps], "person and step" if episode is None else "person, episode and step"
    )
    opens = np.append(True, np.any([np.diff(each[order]) != 0 for each in owners], axis=0))
    strides = np.diff(steps[order]) / every
    if (early := ~opens[1:] & (strides < 0.5)).any():
        problem = (
            f"steps come less than {every:g} apart. Number them, or give `every` for step in a "
            "--mapping file."
        )
        raise sheet.fault(problem, column, int(order[early.argmax() + 1]))
    return order, opens, np.append(~opens[1:] & (strides < 1.5), False)


def _days(table: Mapped, column: int) -> Floats:
    try:
        moments = pc.cast(
            pc.replace_substring_regex(table.sheet.columns[column], "Z$", ""), pa.timestamp("us")
        )
    except pa.ArrowInvalid as error:
        raise table.sheet.fault(
            f"write each time as 2025-03-10 07:30, with no zone. {error}", column
        ) from None
    return as_numpy(moments.cast(pa.int64()), np.float64) / 86_400e6


def _rewards(table: Mapped, order: Ints, continues: Flags) -> Floats:
    if table.mapping.get("reward") == [{"column": ""}]:
        return np.full(len(order), np.nan)
    rewards = table.sheet.numbers(table.required("reward"), least=-1e100, most=1e100, blanks=True)[
        order
    ]
    floor, cap = (table.option("reward", key) for key in ("floor", "cap"))
    rewards = rewards.clip(
        -np.inf if floor is None else number(floor, "floor"),
        np.inf if cap is None else number(cap, "cap"),
    )
    if table.option("reward", "belongs_to") == "previous":
        return np.where(continues, np.roll(rewards, -1), np.nan)
    return rewards


def _probabilities(
    table: Mapped, rows: Ints, action: Ints, frame: Frame, notes: list[str]
) -> Floats | None:
    """A trial may log the chance of its prompt whether or not it was sent. The rows tell which."""
    sheet, column, of = table.sheet, table.column("probability"), table.option("probability", "of")
    if column is None:
        return None
    logged = sheet.numbers(column, least=0, most=1, blanks=True)[rows]
    if np.isnan(logged).any():
        raise sheet.fault(
            "this choice has no probability. Fill it in, or mark the row unavailable.",
            column,
            int(rows[np.isnan(logged).argmax()]),
        )
    taken = logged
    if of not in (None, "taken"):
        if len(frame.actions) != 2:
            raise InputError(
                "With over two actions, log the probability of the action taken, and remove `of`."
            )
        taken = np.where(
            action == frame.actions.position(_action_named(frame.actions, of, "probability: of")),
            logged,
            1 - logged,
        )
    elif of is None and len(frame.actions) == 2 and not _calibrated(logged):
        taken = np.where(action == frame.noop, 1 - logged, logged)
        if not _calibrated(taken):
            raise sheet.fault(
                "these fit neither the action taken nor the prompt. If they are right, say which "
                "they "
                "are for in a --mapping file: probability: {column: NAME, of: ACTION or taken}.",
                column,
            )
        notes.append(
            f"The probabilities were read as those of {frame.actions[1 - frame.noop]}, which is "
            "what the choices bear out."
        )
    if (taken == 0).any():
        raise sheet.fault(
            "the action taken had no chance. Correct it, or mark the row unavailable.",
            column,
            int(rows[taken.argmin()]),
        )
    return taken


def _calibrated(taken: Floats) -> bool:
    """Of two actions, the likelier should be taken as often as its probability says."""
    excess = np.where(taken == 0.5, 0, (taken > 0.5) - np.maximum(taken, 1 - taken))
    spread = np.sqrt((taken * (1 - taken))[taken != 0.5].sum())
    return bool(taken.all() and abs(excess.sum()) <= 4.5 * spread + 0.01 * len(taken))
