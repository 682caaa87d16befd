"""The cautious plan: nudge wherever the oracle would, for any strength and any k in a range.

With the strength unknown, every plan that never misses a needed nudge contains this one.
"""

import numpy as np

from suasion.core.arrays import Flags, Floats, anywhere
from suasion.core.progress import track
from suasion.core.refinement import excursions, midpoints, refine
from suasion.nudging.advantage import Adviser
from suasion.nudging.choice_path import choice_path, steepest_rate
from suasion.nudging.person import Person

# The search stops where a nudge could gain at most this share of the AI's largest reward.
_NEGLIGIBLE = 1e-6


def cautious_plans(person: Person, low: Floats, high: Floats) -> Flags:
    """Return where to nudge, (people, places), given each person's range of k per day.

    Where a nudge pays depends on k and not on who has it, so one search serves a whole cohort.
    """
    low, high = (np.minimum(end, steepest_rate(person)) for end in (low, high))
    ends = np.union1d(low, high)
    search = _Search(person, float(ends[-1]))
    rates = np.union1d(
        ends[[0, -1]], search.rates[(search.rates > ends[0]) & (search.rates < ends[-1])]
    )

    def unresolved(rates: Floats, gains: Floats) -> Floats:
        pays = search.adviser.worthwhile(gains)
        # Where the plan changes within a cell, settle which side each person's end is on.
        first, last = np.searchsorted(ends, rates[:-1], "right"), np.searchsorted(ends, rates[1:])
        straddled = (pays[:-1] != pays[1:]).any(axis=1) & (first < last)
        hidden = search.may_cross(rates, gains) & (pays[:-1] == pays[1:])
        halves = midpoints(rates, hidden.any(axis=1))
        return np.concatenate([ends[(first + last)[straddled] // 2], halves])

    rates, gains = refine(rates, search.best_gains(rates), search.best_gains, unresolved)
    paying = np.cumsum(search.adviser.worthwhile(gains), axis=0, dtype=np.int32)
    paying = np.pad(paying, ((1, 0), (0, 0)))
    first, last = (np.searchsorted(rates, end, "right") for end in (low, high))
    return paying[last] > paying[first - 1]


class _Search:
    """Finds, for any k, the most that a nudge of any strength gains in each place."""

    def __init__(self, person: Person, top: float) -> None:
        self.person, self.adviser = person, Adviser(person.task)
        self.rates, self.choices = choice_path(person, top)

    def best_gains(self, rates: Floats) -> Floats:
        usual = self.person.choices(rates)
        return np.array(
            [
                self._best_gain(rate, usual[i : i + 1])
                for i, rate in enumerate(track(rates, "Rates"))
            ]
        )

    def may_cross(self, rates: Floats, gains: Floats) -> Flags:
        """Mark each (cell, place) in which the gain could reach the other side of zero."""
        if self.person.temperature == 0:  # the path already holds every choice that there is
            return np.zeros(gains[1:].shape, np.bool_)
        nearest = np.minimum(abs(gains[:-1]), abs(gains[1:]))
        return excursions(rates, gains) - nearest > _NEGLIGIBLE * self.adviser.scale

    def _best_gain(self, rate: float, usual: Floats) -> Floats:
        lower = int(np.searchsorted(self.rates, rate))
        nudged = np.concatenate([self.choices[:lower], usual])

        def unresolved(rates: Floats, gains: Floats) -> Floats:
            unpaid = ~self.adviser.worthwhile(gains.max(axis=0))
            return midpoints(rates, anywhere(self.may_cross(rates, gains[:, unpaid]), 1))

        _, gains = refine(
            np.append(self.rates[:lower], rate),
            self.adviser.advantages(usual, nudged),
            lambda rates: self.adviser.advantages(usual, self.person.choices(rates)),
            unresolved,
        )
        return gains.max(axis=0)
