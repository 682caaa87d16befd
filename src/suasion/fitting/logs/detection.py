"""Whether a log shows, or rules out, that any action changes the mindset."""

from typing import Any

import numpy as np

from suasion.core.arrays import Flags, Floats
from suasion.fitting.logs.resampling import Interval, Resamples
from suasion.influence.evidence import Verdict
from suasion.influence.setting import Setting

# The chance of a false "yes" is shared among contrasts on the next mindset, pooled over all
# pairs, by mindset and by pair, and contrasts on later mindsets. It totals under 2.5%.
_POOLED, _BY_MINDSET, _BY_PAIR, _LATER = 0.01, 0.005, 0.004, 0.004
_LAGS = (1, 2, 3, 5, 8, 13, 21)


def influenceable(
    setting: Setting, resamples: Resamples, lost: Flags, negligible: float
) -> tuple[Verdict, Interval]:
    """Also return the most that any policy can shift a mindset's probability at any step.

    ``lost`` marks the pairs that stand for not knowing what happened.
    """
    shifts = _largest_shifts(setting, resamples)
    ceiling = float(np.quantile(resamples.stretched(shifts[0], shifts[1:]), 0.95))
    blind = any(reached[lost].any() for reached in setting.reachable)
    largest = Interval(float(shifts[0]), 0.0, 1.0 if blind else min(ceiling, 1.0))
    if resamples.tallies.randomised == "no" or resamples.tallies.groups < 2:
        return "undetermined", largest
    if largest.high < negligible:
        return "no", largest
    return "yes" if _has_evidence(setting, resamples, lost) else "undetermined", largest


def _by_pair(resamples: Resamples, by_cell: Any) -> Floats:
    return np.pad(by_cell, (0, resamples.cells - len(by_cell))).reshape(
        resamples.model.available.shape
    )


def _holding(resamples: Resamples, mindset: int) -> Floats:
    return 1.0 * (resamples.model.mindset_of == mindset)[:, None]


def _largest_shifts(setting: Setting, resamples: Resamples) -> Floats:
    model, mindsets = resamples.model, len(resamples.model.mindsets)
    largest, closed = (
        np.zeros(resamples.count + 1),
        np.where(model.available, 0, -np.inf)[..., None],
    )
    for mindset in range(mindsets if mindsets > 2 else 1):
        natural = most = _holding(resamples, mindset)
        least = -natural
        for _ in range(setting.horizon):
            natural = resamples.ahead(natural)[:, model.noop]
            most, least = ((resamples.ahead(each) + closed).max(axis=1) for each in (most, least))
            largest = np.max(
                [largest, model.start @ (most - natural), model.start @ (least + natural)], axis=0
            )
    return largest


def _has_evidence(setting: Setting, resamples: Resamples, lost: Flags) -> bool:
    """Test "this action, then no-op" against no-op. If all such are harmless, every policy is."""
    model, noop = resamples.model, resamples.model.noop
    sizes, mindsets = _by_pair(resamples, resamples.tallies.effective_moves), len(model.mindsets)
    precision = sizes * sizes[:, [noop]] / (sizes + sizes[:, [noop]]).clip(min=1e-300)
    precision[:, noop] = 0
    scores: dict[str, list[float]] = {"pooled": [], "mindset": [], "pair": [], "later": []}
    for mindset in range(mindsets if mindsets > 2 else 1):
        values, blind = _holding(resamples, mindset), 1.0 * lost[:, None]
        for lag in range(1, min(setting.horizon, _LAGS[-1]) + 1):
            after, blinded = resamples.ahead(values), resamples.ahead(blind)[..., 0]
            if lag in _LAGS:
                in_time = np.any(setting.reachable[: setting.horizon - lag + 1], axis=0)[:, None]
                weights = precision * in_time * (blinded + blinded[:, [noop]] == 0)
                # People's spread can't be less than their steps' own, however the resamples fell.
                squares, share = (
                    resamples.ahead(values[:, :1] ** 2)[..., 0],
                    precision / sizes[:, [noop]].clip(min=1e-300),
                )
                first, second = (
                    share * each + (1 - share) * each[:, [noop]]
                    for each in (after[..., 0], squares)
                )
                gaps = weights[..., None] * (after - after[:, [noop]])
                variances = weights * (second - first**2).clip(min=0)
                for name, axes in (("pooled", (0, 1)), ("mindset", (0,)), ("pair", ())):
                    gap, floor, used = (
                        each.reshape(*model.shape, *each.shape[2:]).sum(axis=axes)
                        for each in (gaps, variances, weights)
                    )
                    error = np.maximum(resamples.error(gap), np.sqrt(floor)) + 1e-12
                    scores[name if lag == 1 else "later"] += (np.abs(gap[..., 0]) / error)[
                        used > 0
                    ].tolist()
            values, blind = after[:, noop], blinded[:, [noop]]
    levels = zip(scores.values(), (_POOLED, _BY_MINDSET, _BY_PAIR, _LATER), strict=True)
    return any(max(own) > resamples.reach(level / len(own)) for own, level in levels if own)
