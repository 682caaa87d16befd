"""The best mixture of policies under floors on several totals, by column generation."""

from collections.abc import Callable, Iterable
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from suasion.core.arrays import Floats
from suasion.engine.simplex import PRECISION, Simplex, Unsolved

Plan = TypeVar("Plan")
_SMOOTHING = 0.35


class Floors(NamedTuple):
    """Requires ``sums @ totals >= least``."""

    sums: Floats
    least: Floats

    @classmethod
    def each(cls, least: Floats) -> "Floors":
        return cls(np.eye(len(least)), least)


class Mixture(NamedTuple):
    value: float
    upper: float
    shares: Floats
    totals: Floats
    prices: Floats  # on the totals; every optimum is optimal for this weighting

    @property
    def exact(self) -> bool:
        return self.upper - self.value <= PRECISION


class Mixer(Generic[Plan]):
    """Holds the policies found so far, and their totals, which should be of order 1.

    A small linear programme mixes them, and ``best_reply(prices)`` finds the next, at most
    ``passes`` times in all. The search stops when its bounds are within ``gap``.
    """

    def __init__(
        self,
        best_reply: Callable[[Floats], tuple[Plan, Floats]],
        known: Iterable[tuple[Plan, Floats]],
        passes: int,
        gap: float = PRECISION / 10,
    ) -> None:
        self._best_reply, self.passes, self._gap = best_reply, passes, gap
        self.policies, self.totals = (list(each) for each in zip(*known, strict=True))

    def maximise(
        self, weights: Floats, floors: Floors, evenly: Floats | None = None, enough: float = np.inf
    ) -> Mixture:
        """Maximise ``weights @ totals + z``, with the floors raised by ``z * evenly``, or z = 0.

        Some mixture of the policies held must meet the floors. Stop early at ``enough``.
        """
        least = np.append(floors.least, 1.0)  # the last row makes the shares total 1
        master = Simplex(least, np.append(np.full(len(floors.least), np.inf), 1), presolve="off")
        lift, limit = (0 * floors.least, 0.0) if evenly is None else (evenly, np.inf)
        master.add(1.0, -np.append(lift, 0)[:, None], -limit, limit)
        upper, centre, added = np.inf, None, 0
        while True:
            new, added = np.array(self.totals[added:]), len(self.totals)
            master.add(new @ weights, np.vstack([floors.sums @ new.T, np.ones(len(new))]))
            if (best := master.solve()) is None:
                raise Unsolved("No mixture of the policies held meets the floors.")
            value, duals = best.value, best.prices[:-1].clip(min=0)
            # Prices near the best so far damp the swings that make column generation slow.
            damped: list[Floats] = (
                [] if centre is None else [_SMOOTHING * centre + (1 - _SMOOTHING) * duals]
            )
            for trial in (*damped, duals):
                spent = self.passes <= 0 and centre is not None
                if spent or upper - value <= self._gap or value >= enough:
                    break
                self.passes -= 1
                policy, totals = self._best_reply(weights + trial @ floors.sums)
                spare = floors.sums @ totals - floors.least
                if (bound := float(weights @ totals + trial @ spare)) < upper:
                    upper, centre = bound, trial
                if weights @ totals + duals @ spare > value + PRECISION / 10:
                    self.policies.append(policy)
                    self.totals.append(totals)
                    break
            if added == len(self.totals):
                shares = best.amounts[1:].clip(min=0)
                shares /= shares.sum()
                prices = weights + (duals if centre is None else centre) @ floors.sums
                return Mixture(value, max(upper, value), shares, shares @ self.totals, prices)

    def padded(self, shares: Floats) -> Floats:
        """Extend a mixture's shares over the policies found since."""
        return np.pad(shares, (0, len(self.totals) - len(shares)))

    def parts(self, shares: Floats) -> list[tuple[float, Plan]]:
        return [(share, self.policies[i]) for i, share in enumerate(shares) if share > 1e-12]
