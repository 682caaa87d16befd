"""A cohort's log of nudges and choices."""

from typing import Any

import numpy as np

from suasion.core.arrays import Ints
from suasion.core.labels import Labels
from suasion.files.columns import SPELLINGS, is_usual
from suasion.files.layout import Layout
from suasion.files.tables import read_table
from suasion.learning.history import MISSING, History
from suasion.nudging.task import Task


def read_history(source: Any, layout: Layout, task: Task) -> History:
    """A row with no action is drop-out. One with no next state shows a choice and no transition."""
    sheet = read_table(source, layout, is_usual, may_be_empty=True)
    roles = ("person", "episode", "step", "state", "nudged", "action", "next_state")
    at = {role: sheet.require(role, SPELLINGS[role]) for role in roles}
    person, ids = sheet.labels(at["person"], "person")
    sheet.refuse_repeats(
        [person, sheet.distinct(at["episode"])[0], sheet.numbers(at["step"])],
        "person, episode and step",
    )

    def read(role: str, labels: Labels) -> Ints:
        return sheet.positions(at[role], labels, MISSING)

    state, action = read("state", task.places), read("action", task.actions)
    chose = (action != MISSING) & (state != MISSING) & (state < len(task.states))
    if (available := sheet.find("available", SPELLINGS["available"])) is not None:
        chose &= sheet.truths(available)
    if (closed := chose & ~task.available[state, action]).any():
        problem = "the task says that this action is unavailable here. Correct one of them."
        raise sheet.fault(problem, at["action"], int(closed.argmax()))
    nudged = sheet.keep(chose).truths(at["nudged"]).astype(np.int64)
    successor = read("next_state", task.places)
    return History(ids, person[chose], state[chose], nudged, action[chose], successor[chose])
