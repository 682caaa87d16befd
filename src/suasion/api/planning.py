"""`plan`."""

from collections.abc import Mapping
from functools import cached_property
from types import SimpleNamespace
from typing import Any, Unpack

import numpy as np

from suasion.api.models import given
from suasion.api.result import Result, cells, flag_lists, records
from suasion.api.tables import TableOptions, opened
from suasion.core.errors import InputError
from suasion.core.numbers import number, whole_number
from suasion.files.output import Columns
from suasion.nudging.cohort import MAX_K, Cohort
from suasion.nudging.person import Person
from suasion.nudging.planning import CohortPlans, plan_cohort
from suasion.nudging.task import Task
from suasion.report.document import Document
from suasion.report.plans import assumptions, plan_document

MAX_HORIZON = 100_000


class Plan(Result, CohortPlans):
    """Where to nudge each person, and what to expect. ``people`` holds them in the order given."""

    @cached_property
    def people(self) -> list[SimpleNamespace]:
        return [SimpleNamespace(**record) for record in self._records()]

    def document(self) -> Document:
        return plan_document(self)

    def columns(self) -> Columns:
        cohort, states = self.cohort, self.brief.person.task.states
        plans, which = np.unique(self.schedule.any(axis=1), axis=0, return_inverse=True)
        named = [states.marked(each[: len(states)]) for each in plans]
        group = np.select(list(self.groups.values()), list(self.groups), "")
        by_person = {
            "k_low": cells(self.brief.k_low),
            "k_high": cells(self.brief.k_high),
            "nudge_states": [list(named[each]) for each in which.ravel().tolist()],
            "goal_probability": cells(self.aided.goal_probability),
            "goal_probability_unaided": cells(self.unaided.goal_probability),
            "expected_nudges": cells(self.aided.expected_nudges),
            "gain_usual": cells(self.gains[:, 0]),
            "gain_nudged": cells(self.gains[:, 1]),
            "ai_reward": cells(self.aided.ai_reward),
            "goal_by_horizon": cells(self.aided.goal_by_horizon),
            "goal_by_horizon_unaided": cells(self.unaided.goal_by_horizon),
            "group": group.tolist(),
        }
        positions = np.where(self.planned, self.planned.cumsum() - 1, -1).tolist()
        return {
            "id": cohort.ids,
            "k": cells(cohort.k),
            **{
                name: [own[i] if i >= 0 else None for i in positions]
                for name, own in by_person.items()
            },
            "nudge_factor": [self.brief.nudge_factor] * len(positions),
            "flags": flag_lists(cohort.flagged, len(positions)),
        }

    def contents(self) -> dict[str, Any]:
        return {
            "kind": "plan",
            "task": self.brief.person.task.name,
            "method": self.method,
            "planner": self.brief.person.planner,
            "nudge_factor": self.brief.nudge_factor,
            "k_spread": self.k_spread,
            "horizon": self.brief.horizon,
            "notes": assumptions(self),
            "people": self._records(),
        }

    def _records(self) -> list[dict[str, Any]]:
        people = records(self.columns())
        for person in people:
            person["gains"] = {
                "usual": person.pop("gain_usual"),
                "nudged": person.pop("gain_nudged"),
            }
        return people


def plan(
    task: Any,
    *,
    k: float | None = None,
    people: Any = None,
    method: str = "cautious",
    nudge_factor: float | None = None,
    nudged_k: float | None = None,
    k_spread: float | None = None,
    horizon: int = 100,
    planner: str = "naive",
    temperature: float = 0.02,
    **options: Unpack[TableOptions],
) -> Plan:
    """Decide where to nudge one person with rate ``k`` per day, or each of some ``people``.

    ``people`` is a questionnaire or a table of rates (a file or a DataFrame), the result of
    `score` or a fit, or a mapping from ids to rates. A nudge multiplies k by ``nudge_factor``,
    0.5 by default. ``cautious`` covers each person's interval widened ``k_spread`` times each way:
    2 by default, and 1 with ``k``. ``temperature`` is a share of the goal's reward.

    >>> plan("physiotherapy", k=0.02).people[0].nudge_states
    ['week1', 'week2', 'week3', 'week4']
    """
    if (k is None) == (people is None):
        raise InputError("Give either one person's k or a cohort of people, and not both.")
    person = Person(given(task, Task), planner, temperature)
    horizon = whole_number(horizon, "The horizon", least=1, most=MAX_HORIZON)
    spread = (2 if k is None else 1) if k_spread is None else k_spread
    cohort = _cohort({"person": k} if people is None else people, options)
    factor = _nudge_factor(None if k is None else float(cohort.k[0]), nudge_factor, nudged_k)
    plans = plan_cohort(
        person, cohort, method, factor, number(spread, "The k spread", least=1), horizon
    )
    return Plan(**vars(plans)).reading(task, people)


def _cohort(people: Any, options: TableOptions) -> Cohort:
    if isinstance(people, Result):
        return Cohort(*(getattr(people, name) for name in Cohort.__annotations__))
    if isinstance(people, Mapping):
        rates = np.array(
            [number(k, f"The k of {id}", least=0, most=MAX_K) for id, k in people.items()]
        )
        return Cohort([str(each) for each in people], rates, rates, rates, {})
    from suasion.files.cohorts import read_cohort  # Arrow is slow to import, and often not needed

    return read_cohort(*opened(people, options))


def _nudge_factor(k: float | None, factor: float | None, nudged_k: float | None) -> float:
    if nudged_k is None:
        return number(0.5 if factor is None else factor, "The nudge factor", least=0, most=1)
    if k is None or factor is not None:
        raise InputError("The nudged k goes with one person's k, and in place of a nudge factor.")
    nudged = number(nudged_k, "The nudged k", least=0, most=k)
    return nudged / k if k else 1.0
