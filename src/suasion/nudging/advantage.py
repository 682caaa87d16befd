"""The AI's MDP, in which the only decision is whether to nudge."""

import numpy as np

from suasion.core.arrays import Flags, Floats, Ints
from suasion.core.ties import magnitude, tie_tolerance
from suasion.engine.compiled import across_cores, kernel
from suasion.engine.exact import optimise
from suasion.engine.rows import Rows, blend
from suasion.engine.sweeps import expected
from suasion.nudging.task import Task

WAIT, NUDGE = 0, 1


class Adviser:
    """Solves the AI's problem on one task, for any pairs of usual and nudged choices."""

    def __init__(self, task: Task) -> None:
        self.task, self._rewards = task, task.on_entering(task.ai_rewards)
        self.scale = magnitude(task.ai_rewards)
        self.tie = tie_tolerance(self.scale, task.nudge_cost)

    def advantages(self, usual: Floats, nudged: Floats) -> Floats:
        """Return what nudging gains over waiting, (pairs, places), when later play is optimal.

        Choices are (pairs, places, actions). One ``usual`` may serve every pair.
        """
        task, out = self.task, np.empty(nudged.shape[:2])
        terms = task.dynamics, self._rewards, task.nudge_cost, task.ai_discount

        def fill(first: int, last: int) -> None:
            own = usual if len(usual) == 1 else usual[first:last]
            _advantages(*terms, own, nudged[first:last], out[first:last])

        across_cores(fill, len(nudged), work=10 * len(nudged) * len(task.dynamics.successor))
        return out

    def worthwhile(self, advantages: Floats) -> Flags:
        """The AI does not nudge on a tie."""
        return advantages > self.tie


@kernel
def nudge_advantage(
    rows: Rows,
    rewards: Floats,
    cost: float,
    discount: float,
    choices: Floats,
    policy: Ints,
    out: Floats,
) -> None:
    """Solve for ``choices[place, wait or nudge, action]``, improving ``policy`` on the way."""
    model, paid = blend(rows, rewards, choices)
    for place in range(len(out)):
        paid[place, NUDGE] -= cost
    values = np.empty(len(out))
    optimise(model, paid, discount, policy, values)
    for place in range(len(out)):
        ahead = expected(model, 2 * place + NUDGE, values) - expected(model, 2 * place, values)
        out[place] = paid[place, NUDGE] - paid[place, WAIT] + discount * ahead


@kernel
def _advantages(
    rows: Rows,
    rewards: Floats,
    cost: float,
    discount: float,
    usual: Floats,
    nudged: Floats,
    out: Floats,
) -> None:
    pairs, places, actions = nudged.shape
    choices, policy = np.empty((places, 2, actions)), np.zeros(places, np.int32)
    for pair in range(pairs):
        own = usual[pair % len(usual)]
        for place in range(places):
            for action in range(actions):
                choices[place, WAIT, action] = own[place, action]
                choices[place, NUDGE, action] = nudged[pair, place, action]
        if discount == 1:  # the last pair's policy might now nudge for ever
            policy.fill(WAIT)
        nudge_advantage(rows, rewards, cost, discount, choices, policy, out[pair])
