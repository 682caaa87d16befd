"""From the values of actions to the chances that a person takes them."""

import numpy as np

from suasion.core.arrays import Floats, greatest
from suasion.core.ties import tie_tolerance


def choose(action_values: Floats, temperature: float, reward_scale: float) -> Floats:
    """Boltzmann choice over the last axis. At temperature 0 it is greedy, and splits ties evenly.

    >>> choose(np.array([[1.0, 1.0, 0.0]]), 0, reward_scale=1)
    array([[0.5, 0.5, 0. ]])
    """
    top = greatest(action_values)[..., None]
    if temperature > 0:
        with np.errstate(over="ignore"):
            weights = np.exp((action_values - top) / temperature)
    else:
        # A steep discounter's values are all tiny, so each state's own value sets its scale.
        weights = (top - action_values <= tie_tolerance(np.abs(top), reward_scale)).astype(float)
    return weights / np.einsum("...a->...", weights)[..., None]
