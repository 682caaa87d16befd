"""Planning for a cohort, and forecasting what the plans will do."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from suasion.core.arrays import Flags, Floats
from suasion.core.errors import InputError
from suasion.core.labels import suggestion
from suasion.nudging.cohort import Cohort
from suasion.nudging.forecast import Forecast, forecast
from suasion.nudging.methods import METHODS, Brief
from suasion.nudging.person import Person

_CHUNK_CELLS = 1_000_000
# Plans that move the chance of the goal by less than this make no practical difference.
MATERIAL = 0.05
STRENGTHS = np.linspace(0, 1, 11)


@dataclass(frozen=True, eq=False)
class CohortPlans:
    """Plans for a cohort. Arrays cover the people marked ``planned``: those who have a k."""

    cohort: Cohort
    planned: Flags
    method: str
    k_spread: float
    brief: Brief
    schedule: Floats  # (people, steps, places), with one step if the plan doesn't depend on it

    @cached_property
    def aided(self) -> Forecast:
        return self.forecast(self.schedule, self.brief.nudge_factor)

    @cached_property
    def unaided(self) -> Forecast:
        return self.forecast(np.zeros_like(self.schedule[:, :1]), self.brief.nudge_factor)

    @property
    def gains(self) -> Floats:
        """What the usual and the nudged self gain over no nudges, (people, 2)."""
        return self.aided.utilities - self.unaided.utilities

    @cached_property
    def groups(self) -> dict[str, Flags]:
        """Sort people by what the plan does for them."""
        aided, unaided = self.aided.goal_probability, self.unaided.goal_probability
        helped = aided - unaided >= MATERIAL
        likelier_than_not = unaided >= 0.5
        return {
            "fine unaided": ~helped & likelier_than_not,
            "helped": helped,
            "not helped": ~helped & ~likelier_than_not,
        }

    @cached_property
    def goal_by_strength(self) -> Floats:
        """The same plans' goal probabilities, (factors, people), for each of ``STRENGTHS``."""
        return np.array([self.forecast(self.schedule, each).goal_probability for each in STRENGTHS])

    def forecast(self, schedule: Floats, nudge_factor: float) -> Forecast:
        person, horizon = self.brief.person, self.brief.horizon
        days = person.task.step_days * np.arange(horizon)
        size = max(1, _CHUNK_CELLS // (horizon + schedule[0].size * len(person.task.actions)))
        parts = []
        for first in range(0, len(schedule), size):
            k, plans = self.brief.k[first : first + size], schedule[first : first + size]
            usual = person.choices(k)[:, None]
            nudged = person.choices(nudge_factor * k)[:, None] if plans.any() else usual
            weights = person.discounting(np.outer(k, [1, nudge_factor])[..., None], days)
            parts.append(forecast(person.task, usual, nudged, plans.astype(np.float64), weights))
        return Forecast.joined(parts)


def plan_cohort(
    person: Person, cohort: Cohort, method: str, nudge_factor: float, k_spread: float, horizon: int
) -> CohortPlans:
    if method not in METHODS:
        raise InputError(f"Unknown method {method!r}. {suggestion(method, METHODS)}")
    planned = ~np.isnan(cohort.k)
    if not planned.any():
        raise InputError("Nobody in the cohort has a k, so there is nothing to plan.")
    low, high = cohort.k_low[planned] / k_spread, cohort.k_high[planned] * k_spread
    brief = Brief(person, cohort.k[planned], low, high, nudge_factor, horizon)
    return CohortPlans(cohort, planned, method, k_spread, brief, METHODS[method](brief))
