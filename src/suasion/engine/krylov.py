"""Rough evaluations by BiCGSTAB, for chains that mix quickly in all but a few ways.

Groups of states that seldom meet are the usual case. Each slow way costs plain sweeps hundreds of
steps, and a Krylov method only a few.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, bicgstab

from suasion.core.arrays import Floats
from suasion.engine.rows import Rows
from suasion.engine.sweeps import look_ahead

_STEPS = 300


def corrected(
    chain: Rows, paid: Floats, discount: float, values: Floats, share: float
) -> Floats | None:
    """Return the chain's values, less a constant, with only ``share`` of the residual left.

    Return None if that takes too long.
    """
    values = values - values.mean()
    residual = look_ahead(chain, paid, discount, values)[:, 0] - values
    residual -= residual.mean()
    size, shape = np.abs(residual).max() or 1.0, (len(values), len(values))
    layout = chain.successor.view(np.int32), chain.start.view(np.int32)
    moves = sparse.csr_array((discount * chain.probability, *layout), shape)
    # Adding the mean removes the slowest way of all, a constant, which the bound ignores.
    system = LinearOperator(shape, lambda x: x - moves @ x + x.mean(), dtype=np.float64)
    with np.errstate(all="ignore"):
        step, failed = bicgstab(system, residual / size, rtol=max(share, 1e-8), maxiter=_STEPS)
    return None if failed else values + size * step
