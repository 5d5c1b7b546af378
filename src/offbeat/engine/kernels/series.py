"""Sum rows by their time, cut a series into pieces, and weigh those under drifting noise."""

import numpy as np

from offbeat.engine.kernels.compiling import Array, kernel, step


@kernel
def add_moments(groups: Array, x: Array, y: Array, out: Array) -> None:
    """Add (1, x, y, xy, x², y²) to each row's line of `out`, where neither is NaN."""
    for row in range(len(groups)):
        a, b, line = x[row], y[row], out[groups[row]]
        if not np.isnan(a + b):
            for place, term in enumerate((1.0, a, b, a * b, a * a, b * b)):
                line[place] += term


@step
def _misfit(sums: Array, start: int, stop: int, is_sloped: bool) -> float:
    """Give a piece's residual sum of squares. `sums` accumulates w, wt, wtt, wy, wty and wyy."""
    w, t = sums[0, stop] - sums[0, start], sums[1, stop] - sums[1, start]
    y = sums[3, stop] - sums[3, start]
    left = sums[5, stop] - sums[5, start] - y * y / w
    spread = sums[2, stop] - sums[2, start] - t * t / w
    if is_sloped and spread > 1e-12:
        left -= (sums[4, stop] - sums[4, start] - t * y / w) ** 2 / spread
    return float(left)


@kernel
def partition(sums: Array, bounds: Array, shortest: int, is_sloped: bool, out: Array) -> None:
    """Give line k of `out` the ends of the k + 1 pieces that fit best, if so many fit at all.

    Dynamic programming finds them among the `bounds` (Auger and Lawrence, 1989). Each cut then
    moves to the best place between the bounds beside it. A piece spans `shortest` bounds or more.
    """
    n, most = len(bounds), len(out)
    least, previous = np.full((most, n), np.inf), np.zeros((most, n), np.int64)
    for stop in range(shortest, n):
        least[0, stop] = _misfit(sums, bounds[0], bounds[stop], is_sloped)
        for start in range(shortest, stop - shortest + 1):
            own = _misfit(sums, bounds[start], bounds[stop], is_sloped)
            for k in range(1, most):
                if least[k - 1, start] + own < least[k, stop]:
                    least[k, stop], previous[k, stop] = least[k - 1, start] + own, start
    for k in range(most):
        if least[k, n - 1] == np.inf:
            return
        out[k, k + 1], place = bounds[n - 1], n - 1
        for cut in range(k, 0, -1):
            place = previous[cut, place]
            low, best = bounds[previous[cut - 1, place]], np.inf
            high = out[k, cut + 1]
            for at in range(bounds[place - 1] + 1, min(bounds[place + 1], high - shortest + 1)):
                both = _misfit(sums, low, at, is_sloped) + _misfit(sums, at, high, is_sloped)
                if both < best:
                    best, out[k, cut] = both, at


@kernel
def weigh(
    columns: Array, phis: Array, lower: Array, pivots: Array, ridges: Array, out: Array
) -> None:
    """Regress the last column on the others, under each of some models of the noise.

    Filtering by `phis` leaves noise of tridiagonal covariance, whose LDLᵀ factors are given.
    `out` gets the log determinant of the ridged normal equations, and the residual sum of squares.
    """
    n, p = columns.shape
    white, gram = np.zeros(p), np.zeros((p, p))
    for noise in range(len(phis)):
        gram[:] = 0.0
        for t in range(n):
            for i in range(p):
                past = phis[noise] * columns[t - 1, i] + lower[noise, t] * white[i] if t else 0.0
                white[i] = columns[t, i] - past
                own = white[i] / pivots[noise, t]
                for j in range(i + 1):
                    gram[i, j] += own * white[j]
        out[0, noise] = 0.0
        for k in range(p - 1):
            pivot = max(gram[k, k], 0.0) + ridges[noise, k]
            out[0, noise] += np.log(pivot)
            for i in range(k + 1, p):
                for j in range(k + 1, i + 1):
                    gram[i, j] -= gram[i, k] * gram[j, k] / pivot
        out[1, noise] = gram[p - 1, p - 1]
