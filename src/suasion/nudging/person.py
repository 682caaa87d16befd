"""A kind of person facing one task. Only the discount rate is left open."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from suasion.core.arrays import Floats
from suasion.core.errors import InputError
from suasion.core.labels import suggestion
from suasion.core.numbers import number
from suasion.nudging.task import Task
from suasion.people.choice import choose
from suasion.people.discounting import hyperbolic
from suasion.people.mixture import Mixture
from suasion.people.naive import Naive
from suasion.people.outlook import Outlook

PLANNERS = ("naive", "mixture")


class Person:
    """Gives the chance of each action in each place, for any discount rates per day."""

    def __init__(self, task: Task, planner: str = "naive", temperature: float = 0.02) -> None:
        if planner not in PLANNERS:
            raise InputError(f"Unknown planner {planner!r}. {suggestion(planner, PLANNERS)}")
        self.task, self.planner, self.discounting = task, planner, hyperbolic
        # Users give a share of the goal's reward, so that the rewards' units never matter.
        self.temperature = number(temperature, "The temperature", least=0) * task.goal_reward
        self.outlook = Outlook(task.mdp, task.step_days)

    @cached_property
    def action_values(self) -> Callable[[Floats], Floats]:
        if self.planner == "mixture":
            return Mixture(self.outlook)
        return Naive(self.outlook, self.discounting)

    def choose(self, action_values: Floats) -> Floats:
        return choose(action_values, self.temperature, self.task.mdp.reward_scale)

    def choices(self, rates: Floats) -> Floats:
        distinct, which = np.unique(rates, return_inverse=True)
        return self.choose(self.action_values(distinct))[which]
