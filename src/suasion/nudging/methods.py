"""The ways to decide where to nudge. Each returns chances shaped (people, steps, places)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from suasion.core.arrays import Floats
from suasion.nudging.advantage import Adviser
from suasion.nudging.cautious import cautious_plans
from suasion.nudging.person import Person
from suasion.people.discounting import mean_hazard_discount, safe_discount

_CHUNK = 4096


@dataclass(frozen=True, eq=False)
class Brief:
    """What a method is told. Rates are per day, with one entry for each person."""

    person: Person
    k: Floats
    k_low: Floats
    k_high: Floats
    nudge_factor: float
    horizon: int


Method = Callable[[Brief], Floats]


def cautious(brief: Brief) -> Floats:
    """Nudge wherever the oracle would, for any strength and any k in the person's range."""
    return cautious_plans(brief.person, brief.k_low, brief.k_high)[:, None]


def oracle(brief: Brief) -> Floats:
    """The best plan if k and the nudge's strength are exactly as given."""
    choices = brief.person.choices
    return _best_replies(brief, choices, lambda k: choices(brief.nudge_factor * k))


def exponential(factor: Callable[[Floats], Floats]) -> Method:
    """Plan for a stand-in who discounts by ``factor(k per step)``, and not at all when nudged."""

    def method(brief: Brief) -> Floats:
        person = brief.person

        def choices(k: Floats) -> Floats:
            return person.choose(person.outlook.exponential(factor(k * person.task.step_days)))

        return _best_replies(brief, choices, lambda k: choices(np.zeros_like(k)))

    return method


def _best_replies(
    brief: Brief, usual: Callable[[Floats], Floats], nudged: Callable[[Floats], Floats]
) -> Floats:
    adviser = Adviser(brief.person.task)
    distinct, which = np.unique(brief.k, return_inverse=True)
    plans = [
        adviser.worthwhile(adviser.advantages(usual(k), nudged(k)))
        for k in np.split(distinct, range(_CHUNK, len(distinct), _CHUNK))
    ]
    return np.concatenate(plans)[which, None]


METHODS: dict[str, Method] = {
    "cautious": cautious,
    "safe": exponential(safe_discount),
    "mean-hazard": exponential(mean_hazard_discount),
    "oracle": oracle,
}
