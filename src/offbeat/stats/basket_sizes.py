"""What to expect of two items once the sizes of baskets are allowed for."""

import math

import numpy as np

from offbeat.data.arrays import Floats, Ints


def fit_propensities(companions: Floats) -> Floats:
    """Fit expected(a, b) = u(a)·u(b) to the off-diagonal pair counts (quasi-independence); give u.

    `companions` are those counts summed by item, and the fit matches each: u·(U − u), where U is
    the sum of u. Given U that is a quadratic, so a bisection over one number solves them all.
    """
    if not companions.any():
        return np.zeros(len(companions))
    hub = int(companions.argmax())  # only this item can take its quadratic's larger root

    def propensities_given(rest: float) -> Floats:
        whole = rest + companions[hub] / rest
        propensities: Floats = (
            2 * companions / (whole + np.sqrt((whole**2 - 4 * companions).clip(0)))
        )
        propensities[hub] = 0
        return propensities

    # Where every pair holds the hub, the fit is only approached as `rest` goes to 0.
    low, high = 1e-5 * math.sqrt(companions[hub]), 2 * math.sqrt(companions.sum())
    for _ in range(56):  # halvings enough for a float's precision
        rest = math.sqrt(low * high)
        low, high = (rest, high) if propensities_given(rest).sum() > rest else (low, rest)
    propensities = propensities_given(rest)
    propensities[hub] = companions[hub] / rest
    return propensities


def log_poisson_tail(count: Ints, mean: Floats, *, upper: bool) -> Floats:
    """Give the chance of at most `count`, or with `upper` of at least that many."""
    from offbeat.engine.kernels import fisher  # Numba is slow to import

    counts, means = (np.array(one, np.float64) for one in np.broadcast_arrays(count, mean))
    out = np.empty(counts.size)
    fisher.log_poisson_tails(counts.ravel(), means.ravel(), upper, out)
    return out.reshape(counts.shape)
