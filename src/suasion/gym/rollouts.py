"""Sampling mindset paths from any simulator that has Gymnasium's `reset` and `step`."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from suasion.core.errors import InputError
from suasion.core.progress import track


def mindset_paths(
    env: Any, policy: Any, mindset: Callable[..., Any], horizon: int, seeds: list[int]
) -> list[list[Any]]:
    """An episode that ends early keeps its last mindset."""
    predicts = hasattr(policy, "predict")  # as Stable-Baselines3's do
    act = _with_info((lambda seen: policy.predict(seen)[0]) if predicts else policy, "policy")
    read, paths = _with_info(mindset, "mindset"), []
    for seed in track(seeds, "Episodes"):
        observation, info = env.reset(seed=seed)
        if hasattr(policy, "reset"):
            policy.reset()
        path, over = [_frozen(read(observation, info))], False
        while len(path) <= horizon and not over:
            observation, _, ended, cut_short, info = env.step(act(observation, info))
            path.append(_frozen(read(observation, info)))
            over = ended or cut_short
        paths.append(path + path[-1:] * (horizon + 1 - len(path)))
    return paths


def _frozen(value: Any) -> Any:
    """A simulator may go on to change the array that it returned."""
    if isinstance(value, list | np.ndarray):
        return tuple(np.ravel(value).tolist())
    return value.item() if isinstance(value, np.generic) else value


def _with_info(function: Any, what: str) -> Callable[[Any, Any], Any]:
    if not callable(function):
        raise InputError(f"The {what} must be a function of (observation) or (observation, info).")
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        return function
    except ValueError:  # some built-in functions have no signature
        pass
    return lambda observation, _: function(observation)
