"""The discounted optimum. Three methods take turns, and one bound decides when to stop."""

import numpy as np

from suasion.core.arrays import Floats
from suasion.engine.bounds import Optimum, certify
from suasion.engine.exact import SMALL, optimise
from suasion.engine.graph import best_first, reorder
from suasion.engine.improvement import iterate_policy
from suasion.engine.rows import Rows, select
from suasion.engine.sweeps import backup, sweep

_MAX_POLICY_SWEEPS = 20
_MAX_ORDERED_SWEEPS = 1000


class _Search:
    """Holds the latest certified values while the methods improve on them."""

    def __init__(self, rows: Rows, rewards: Floats, discount: float, tolerance: float) -> None:
        self.rows, self.rewards, self.discount = rows, rewards, discount
        self.tolerance = tolerance
        self.values, self.backed_up = np.empty(len(rewards)), np.empty(len(rewards))
        self.policy = np.empty(len(rewards), np.int32)

    def check(self, guess: Floats) -> bool:
        """Back up a guess, and say whether the result is proved close enough."""
        least, greatest = sweep(
            self.rows, self.rewards, self.discount, guess, self.backed_up, self.policy
        )
        self.error, rounding = certify(self.backed_up, least, greatest, self.discount, self.values)
        self.goal = max(self.tolerance, 4 * rounding)
        return self.error <= self.goal

    def span_for(self, error: float) -> float:
        return 2 * error * (1 - self.discount) / self.discount

    def modified_policy_iteration(self) -> bool:
        """Fastest where the process forgets its start quickly. Gives up where it doesn't."""
        first_error, allowance = self.error, 8.0
        spare, no_choice = np.empty_like(self.values), np.empty_like(self.policy)
        while self.error <= allowance * first_error:
            chain, paid = select(self.rows, self.rewards, self.policy)
            # Evaluate roughly while the policy is still changing, and fully once it settles.
            share = min(0.1, self.error / first_error)
            enough = self.span_for(max(share * self.error, self.goal / 2))
            guess = self.backed_up.copy()
            for _ in range(_MAX_POLICY_SWEEPS):
                least, greatest = sweep(chain, paid, self.discount, guess, spare, no_choice)
                guess, spare = spare, guess
                if greatest - least <= enough:
                    break
            if self.check(guess):
                return True
            allowance /= 3
        return False

    def ordered_sweeps(self) -> bool:
        """Gauss-Seidel outwards from the best reward: fastest where there is a goal."""
        order = best_first(self.rows, self.rewards)
        rows, rewards = reorder(self.rows, self.rewards, self.discount, order)
        values = self.values[order] - self.error  # from below, so that no unswept state tempts
        enough = self.span_for(self.goal) / 4
        for _ in range(_MAX_ORDERED_SWEEPS):
            least, greatest = backup(rows, rewards, 1.0, values, values, self.policy, 0, len(order))
            if max(-least, greatest) <= enough:
                break
        guess = np.empty_like(values)
        guess[order] = values
        return self.check(guess)

    def policy_iteration(self) -> bool:
        """Exact, and indifferent to the discount, but each round solves a linear system."""
        if len(self.policy) > SMALL:
            return self.check(iterate_policy(self.rows, self.rewards, self.discount, self.policy))
        guess = np.empty_like(self.values)
        optimise(self.rows, self.rewards, self.discount, self.policy, guess)
        # The bound ignores a constant, and centred values lose fewer digits.
        return self.check(guess) or self.check(guess - guess.mean())


def solve_discounted(
    rows: Rows, rewards: Floats, discount: float, tolerance: float, guess: Floats | None = None
) -> Optimum:
    """Return values within ``tolerance``, or as near as rounding allows, with their true error."""
    search = _Search(rows, rewards, discount, tolerance)
    solved = search.check(np.zeros(len(rewards)) if guess is None else guess)
    if not solved and len(rewards) > SMALL:
        solved = search.modified_policy_iteration() or search.ordered_sweeps()
    if not solved:
        search.policy_iteration()
    return Optimum(search.values, search.policy, search.error)
