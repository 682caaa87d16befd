"""The naive planner, who resets the clock at every step."""

import numpy as np

from suasion.core.arrays import Floats
from suasion.core.errors import ConvergenceError
from suasion.engine.compiled import across_cores
from suasion.engine.sweeps import induct_lanes
from suasion.people.discounting import Discounting
from suasion.people.outlook import Outlook

_FIRST_DEPTH, _DEEP, _MAX_DEPTH = 32, 256, 2**18
_LANES = 32
_ACCURACY = 1e-12


class Naive:
    """Values each action by the best plan from there, and expects to keep to that plan.

    The plan has no last step. Induction runs from a depth at which the rest of the future is
    replaced by a lower and by an upper bound, and the depth doubles until the two agree.
    """

    def __init__(self, outlook: Outlook, discounting: Discounting) -> None:
        self.outlook, self.discounting = outlook, discounting

    def __call__(self, rates: Floats) -> Floats:
        """Return action values, (rates, states, actions), for rates per day."""
        mdp = self.outlook.mdp
        out, pending = np.empty((len(rates), *mdp.payoffs.shape)), np.arange(len(rates))
        depth = _FIRST_DEPTH
        while len(pending):
            if depth > _MAX_DEPTH:
                raise ConvergenceError(
                    f"A person with k = {rates[pending[0]]:g} would plan more than "
                    f"{_MAX_DEPTH:,} steps ahead. Use longer steps, or a heavier burden."
                )
            out[pending], gap = self._bracket(rates[pending], depth)
            pending, depth = pending[gap > _ACCURACY * mdp.reward_scale], 2 * depth
        return out

    def _bracket(self, rates: Floats, depth: int) -> tuple[Floats, Floats]:
        """Return lower bounds on the action values, and how far above them the upper bounds are."""
        mdp, (floor, ceiling) = self.outlook.mdp, self.outlook.tail_bounds
        days = self.outlook.step_days * np.arange(depth + 2.0)[:, None]
        if depth >= _DEEP:
            before, after = self._weights(rates, days[-2:])
            ceiling = self.outlook.tail_ceiling(float((1 - after / before).max()))
        lower, gap = np.empty((len(rates), *mdp.payoffs.shape)), np.empty(len(rates))

        def fill(first: int, last: int) -> None:
            for begin in range(first, last, _LANES):
                part = slice(begin, min(begin + _LANES, last))
                weights = self._weights(rates[part], days)
                final = np.hstack([np.outer(bound, weights[depth]) for bound in (floor, ceiling)])
                both = induct_lanes(mdp.rows, mdp.payoffs, np.tile(weights[:depth], 2), final)
                low, high = np.split(both, 2, axis=2)
                lower[part] = np.moveaxis(low, 2, 0)
                gap[part] = (high[mdp.available] - low[mdp.available]).max(axis=0)

        across_cores(fill, len(rates), work=len(rates) * depth * len(mdp.rows.successor) / 4)
        return lower, gap

    def _weights(self, rates: Floats, days: Floats) -> Floats:
        # Never exactly 0, which would turn an unavailable action's minus infinity into NaN.
        return np.maximum(self.discounting(rates[None, :], days), 1e-200)
