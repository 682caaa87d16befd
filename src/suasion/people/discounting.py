"""Discount functions: the weight of a reward, given the rate k and the delay."""

from collections.abc import Callable

import numpy as np

from suasion.core.arrays import Floats

# Takes arrays of k per day and of delays in days, which broadcast together.
Discounting = Callable[[Floats, Floats], Floats]


def hyperbolic(k: Floats, days: Floats) -> Floats:
    """Return ``1 / (1 + k * days)`` (Mazur 1987).

    >>> hyperbolic(0.25, 4)
    0.5
    """
    return 1 / (1 + k * days)


def safe_discount(k: Floats) -> Floats:
    """Return gamma_safe, ``1 / (1 + k)``, for k per step (Moore et al. 2025, Eq. 8)."""
    return 1 / (1 + k)


def mean_hazard_discount(k: Floats) -> Floats:
    """Return ``exp(-k)``, the factor whose hazard is the hyperbolic person's mean hazard."""
    return np.exp(-k)
