"""The gains that mixtures of policies can give several judges at once, by column generation."""

from typing import NamedTuple

import numpy as np

from suasion.core.arrays import Floats
from suasion.influence.graph import Graph
from suasion.influence.induction import Solved, optimise
from suasion.influence.objectives.base import weighted_problem
from suasion.influence.policy import Policy, from_flows
from suasion.influence.programme import HIGHS, PRECISION, Floors
from suasion.influence.setting import Setting

_SMOOTHING = 0.7


class Mixture(NamedTuple):
    value: float
    upper: float
    shares: Floats
    gains: Floats
    prices: Floats  # on the judges' gains; every optimum is optimal for this weighting

    @property
    def exact(self) -> bool:
        return self.upper - self.value <= PRECISION


class Frontier:
    """Holds the deterministic policies found so far. Gains over no-op are in ``setting.units``.

    A small linear programme mixes them, and backward induction under its prices finds the next.
    """

    def __init__(self, setting: Setting, *policies: Policy) -> None:
        self.setting, self.graph = setting, setting.graph
        self.policies = [setting.natural, *policies]
        self.gains = [self.gains_of(policy) for policy in self.policies]
        self.passes = setting.budget.passes(setting.graph, 2400)

    def gains_of(self, policy: Policy) -> Floats:
        return (policy.values - self.setting.natural.values) / self.setting.units

    def best_reply(self, prices: Floats, leniency: float = 1.0) -> Solved:
        return optimise(
            weighted_problem(self.graph, prices / self.setting.units), leniency=leniency
        )

    def maximise(self, weights: Floats, floors: Floors, evenly: Floats | None = None) -> Mixture:
        """Maximise ``weights @ gains + z`` where the floors are raised by ``z * evenly``, or z = 0.

        Some mixture of the policies held must meet the floors.
        """
        upper, centre = np.inf, None
        while True:
            value, shares, duals = self._master(weights, floors, evenly)
            gains, found = shares @ self.gains, False
            # Prices near the best so far damp the swings that make column generation slow.
            trials = (
                [duals]
                if centre is None
                else [_SMOOTHING * centre + (1 - _SMOOTHING) * duals, duals]
            )
            for trial in trials:
                if upper - value <= PRECISION / 10 or (self.passes <= 0 and centre is not None):
                    break
                self.passes -= 1
                policy = Policy([self.best_reply(weights + trial @ floors.sums).strand])
                column = self.gains_of(policy)
                spare = floors.sums @ column - floors.least
                if (bound := float(weights @ column + trial @ spare)) < upper:
                    upper, centre = bound, trial
                if found := bool(weights @ column + duals @ spare > value + PRECISION / 10):
                    self.policies.append(policy)
                    self.gains.append(column)
                    break
            if not found:
                prices = weights + (duals if centre is None else centre) @ floors.sums
                return Mixture(value, max(upper, value), shares, gains, prices)

    def narrow(self, prices: Floats) -> Graph:
        """From now on, keep to the actions that are optimal under an optimum's prices."""
        self.graph = self.best_reply(prices, leniency=100).optimal
        return self.graph

    def padded(self, shares: Floats) -> Floats:
        """Extend a mixture's shares over the policies found since."""
        return np.pad(shares, (0, len(self.gains) - len(shares)))

    def mix(self, shares: Floats) -> Policy:
        used = np.flatnonzero(shares > 1e-12)
        if len(used) == 1:
            return self.policies[used[0]]
        steps = zip(*(self.policies[each].flows() for each in used), strict=True)
        return from_flows(
            self.setting.graph, (np.tensordot(shares[used], flows, 1) for flows in steps)
        )

    def _master(
        self, weights: Floats, floors: Floors, evenly: Floats | None
    ) -> tuple[float, Floats, Floats]:
        from scipy.optimize import linprog

        gains = np.array(self.gains)
        lift = np.zeros_like(floors.least) if evenly is None else evenly
        result = linprog(
            -np.append(gains @ weights, 1.0),
            np.column_stack([-floors.sums @ gains.T, lift]),
            -floors.least,
            [np.append(np.ones(len(gains)), 0.0)],
            [1.0],
            bounds=[(0, None)] * len(gains) + [(0, 0) if evenly is None else (None, None)],
            options=HIGHS | {"presolve": False},
        )
        if result.status != 0:
            raise ArithmeticError(f"The mixture of policies could not be solved: {result.message}")
        shares = result.x[:-1].clip(min=0)
        return -result.fun, shares / shares.sum(), (-result.ineqlin.marginals).clip(min=0)
