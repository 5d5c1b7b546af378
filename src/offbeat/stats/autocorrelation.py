"""How much less rows tell when those that are close in time are alike.

Everything comes from sums over short stretches of time, which add up over partitions. The last
axis of an array is those stretches, in order.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from offbeat.data.arrays import Bools, Floats, Ints

_LAGS = (1, 4, 16, 64)  # a stretch is compared with so many before it, for fast and slow drift
# This autocorrelation takes a run of three, and so many stretches do not give it by chance.
_RUNS, _LONG = 0.6, 30
_STEADY = 0.6  # of the changes that fresh rows would give. Above this, little of a row lasts
# The levels at which a spectrum is taken to fall: at all, and still, among its slower waves.
_STEEP, _STILL_STEEP = 0.01, 0.2
_BACK = 4  # half octaves below the last band that falls, since a gentle slope passes for level
_LIMIT = 0.01  # a variance is taken at its upper confidence limit of this level
_STEPS = (1, 4)  # changes are taken over so many stretches, since noise may hide the shortest
_MARGIN = 3  # times the correlation that the stretches' means could supply
_TINY = 1e-9


def serial_p_values(rows: Floats, sums: Floats, squares: Floats) -> tuple[Floats, Bools]:
    """Test whether close rows are more alike than any two, in each of some scores.

    Also mark the scores whose mean never moves, as a store's share of a panel does not. `rows` is
    series × stretches, and the others are scores × the same. Each series has its own mean.
    """
    from scipy.special import chdtr, ndtr

    mean, n = _total(sums) / _total(rows).clip(1), rows[rows > 0]
    inside = (squares - 2 * mean * sums + mean**2 * rows)[:, rows > 0]
    excess = (sums - mean * rows)[:, rows > 0]
    totals, end = np.pad(excess.cumsum(axis=-1), ((0, 0), (max(_LAGS) + 1, 0))), -len(n) - 1
    # Products with earlier rows have no mean by chance. Scaled by their own squares, they have
    # no heavier a tail than the normal, even where an item is rare.
    products = [excess * (totals[:, end:-1] - totals[:, end - lag : -1 - lag]) for lag in _LAGS]
    products.append(excess**2 - inside)
    z = np.max([one.sum(axis=-1) / np.sqrt(_squares(one) + _TINY) for one in products], axis=0)
    has_runs = (products[0].sum(axis=-1) > _RUNS * _squares(excess) + _TINY) & (len(n) >= _LONG)
    # A short panel shows in its totals, which change less than those of fresh rows would.
    changes, freedom = _changes(n, excess, inside.sum(axis=-1)), len(n) * 2 / 3
    of_panel = np.where(changes < _STEADY, chdtr(freedom, changes * freedom), 1)
    is_fixed = changes <= _TINY
    p_values = np.where(is_fixed, 1, np.minimum(ndtr(-z), of_panel) * ~has_runs)
    return p_values, is_fixed & (inside.sum(axis=-1) > _TINY)


def sums_by_stretch(stretches: Ints, width: int, x: Floats, y: Floats) -> Floats:
    """Sum the terms (1, x, y, xy, x², y²). NaN is unknown, and so is the stretch `width`."""
    from offbeat.engine.kernels.series import add_moments  # Numba is slow to import

    sums = np.zeros((width + 1, 6))
    # These types let one compiled form serve all.
    x, y = (np.require(one, float, ["C", "W"]) for one in (x, y))
    add_moments(np.require(stretches, np.int16, ["C", "W"]), x, y, sums)
    return np.ascontiguousarray(sums[:width].T)


def with_squares(counts: Floats) -> Floats:
    """Add the sums of x² and y² to those of (1, x, y, xy), where x and y are 0 or 1."""
    return counts[:, [0, 1, 2, 3, 1, 2]]


def correlations(sums: Floats) -> tuple[Floats, Floats]:
    """Give each link's correlation, and about what its log p is if every row is a case."""
    link = _Link.of(sums.sum(axis=-1, keepdims=True))
    r = link.correlation.round(9)
    return r, link.n[:, 0] / 2 * np.log((1 - r**2).clip(_TINY))


def serial_effects(
    sums: Floats, log_p: Floats, is_sure: Bools | bool = True, in_panel: Bools | bool = True, *,
    of_series: bool = False,
) -> Floats:  # fmt: skip
    """Give by how many times the rows overstate each link's evidence, which is `log_p`.

    `sums` is links × terms × stretches. A link keeps the most that it shows in the levels of x
    and y, in their changes, or within the stretches. Unless it `is_sure` that both are alike in
    time, it loses nothing until its own sums show that. `in_panel` says that both may differ
    between the rows of one moment. With `of_series`, y says which of two series a row is from.
    """
    effects, is_sure, in_panel = (
        np.ones(len(sums)),
        *(np.broadcast_to(one, len(sums)) for one in (is_sure, in_panel)),
    )
    for some, link in _without_gaps(sums):
        ways = [link.turned] if of_series else [link.turned, link]
        each = [_in_levels(one, is_sure[some], of_series) for one in ways]
        of_changes = np.min([_in_changes(link, step) for step in _STEPS], axis=0)
        of_changes += np.log(len(_STEPS) + 1)  # they share α with the levels
        each.append(np.where(of_changes < 0, log_p[some] / of_changes.clip(max=-_TINY), np.inf))
        each.append(_within(link, in_panel[some], of_series))
        effects[some] = np.min(each, axis=0).clip(1, 1 / _TINY)
    return effects.round(6)  # sums of floats differ in their last digits with the order of rows


def effects_on_series(sums: Floats) -> Floats:
    """Give the design effect in the difference of x between two series, which y tells apart."""
    effects = np.ones(len(sums))
    for some, link in _without_gaps(sums):
        effects[some] = _in_levels(link.turned, np.ones(len(some), bool), of_series=True)
    return effects.round(6)


class _Link(NamedTuple):
    """Sums by stretch, with x and y taken about their overall means."""

    n: Floats
    x: Floats
    y: Floats
    xy: Floats
    xx: Floats
    yy: Floats
    totals: Floats  # of the terms as they came

    @classmethod
    def of(cls, sums: Floats) -> Self:
        n, x, y, xy, xx, yy = sums.swapaxes(0, 1)
        a, b = (_total(one) / _total(n).clip(1) for one in (x, y))
        products = xy - a * y - b * x + a * b * n
        squares = xx - 2 * a * x + a * a * n, yy - 2 * b * y + b * b * n
        return cls(n, x - a * n, y - b * n, products, *squares, sums.sum(axis=-1))

    @property
    def turned(self) -> Self:
        n, x, y, xy, xx, yy, totals = self
        return type(self)(n, y, x, xy, yy, xx, totals[:, [0, 2, 1, 3, 5, 4]])

    @property
    def correlation(self) -> Floats:
        xx, yy = (one.sum(axis=-1).clip(_TINY) for one in (self.xx, self.yy))
        return np.asarray((self.xy.sum(axis=-1) / np.sqrt(xx * yy)).clip(-1, 1))


def _without_gaps(sums: Floats) -> Iterator[tuple[Ints, _Link]]:
    """Drop the stretches with none of a link's rows. Links left with about as many go together."""
    is_held = sums[:, 0] > 0
    order = np.argsort(~is_held, axis=-1, kind="stable")
    sizes = np.ceil(2 ** (np.ceil(4 * np.log2(is_held.sum(axis=-1).clip(2))) / 4)).astype(int)
    for size in np.unique(sizes).tolist():
        some = np.flatnonzero(sizes == size)
        yield some, _Link.of(np.take_along_axis(sums[some], order[some, None, :size], axis=-1))


def _in_levels(link: _Link, is_sure: Bools, of_series: bool) -> Floats:
    """Give the design effect in the regression of y on x: the largest of three estimates.

    They come from the residuals, since a real effect of a slow x makes y slow too.
    """
    n, xy, xx, yy = (one.sum(axis=-1).round(9) for one in (link.n, link.xy, link.xx, link.yy))
    n, xx, explained = n.clip(1), xx.clip(_TINY), link.correlation**2
    slope, left = xy / xx, (1 - explained).clip(_TINY)
    residuals, ee = link.y - slope[:, None] * link.x, (yy * left).clip(_TINY)
    n_held, plain = np.count_nonzero(link.n, axis=-1), xx * ee / n
    # Bartlett's formula multiplies the two spectra. What varies within stretches counts as noise.
    x, e = (_waves(one / np.sqrt(link.n.clip(1))) for one in (link.x, residuals))
    within = (xx - _squares(x)).clip(0) * (ee - _squares(e)).clip(0) / (n - n_held).clip(1)
    bartlett = (_squares(x * e) + within) / plain
    # Its form for AR(1) needs only the changes, so it sees what stays the same in a panel.
    rho = (1 - _changes(link.n, link.x, xx)).clip(0) * (1 - _changes(link.n, residuals, ee)).clip(0)
    first_order = np.minimum((1 + rho) / (1 - rho).clip(_TINY), n_held)
    # The sandwich estimate takes the variance of the scores' sum from their slowest waves.
    scores = _waves(link.xy - slope[:, None] * link.xx)
    freedom = _level_waves(scores)
    # Products are rough, which hides slow waves. If they drift at all, it is as slowly as x and e.
    lasting = np.maximum(_level_waves(e), 0 if of_series else _level_waves(x))
    freedom = np.where(freedom < scores.shape[-1] - 1, np.minimum(freedom, lasting), freedom)
    is_flag = link.totals[:, 1:3] == link.totals[:, 4:]
    of_rows = np.where(is_flag.all(axis=1), _flags_variance(link.totals, slope), plain)
    sandwich = _long_run_variance(scores, freedom) / of_rows.clip(_TINY)
    effect = np.max([bartlett, first_order, sandwich], axis=0).clip(1)
    is_shown = is_sure | (effect > _upper_limit((n_held - 1).clip(1)))
    # A flag that fits almost perfectly leaves too few residuals to show how long they last.
    effect *= (2 * is_flag.any(axis=1) * explained / left).clip(1)
    return np.where(is_shown, effect * _upper_limit(freedom), 1)


def _flags_variance(totals: Floats, slope: Floats) -> Floats:
    """Sum the squares of x times the residual over the rows, from a 2×2 table."""
    n, x, y, xy = totals.T[:4]
    a, b = x / n.clip(1), y / n.clip(1)
    cells = {(1, 1): xy, (1, 0): x - xy, (0, 1): y - xy, (0, 0): n - x - y + xy}
    return np.asarray(
        sum(rows * ((i - a) * (j - b - slope * (i - a))) ** 2 for (i, j), rows in cells.items())
    )


def _in_changes(link: _Link, step: int) -> Floats:
    """Give the log p that x and y change together, as two random walks do not."""
    from scipy.special import log_ndtr

    starts = np.arange(0, link.n.shape[-1], step)
    if len(starts) < 4:
        return np.zeros(len(link.n))
    n, x, y = (np.add.reduceat(one, starts, axis=-1) for one in (link.n, link.x, link.y))
    weights = _weights(n)

    def changes(sums: Floats) -> Floats:
        """Each counts by its root, so that no few decide. A steady drift in both is no link."""
        steps = np.diff(sums / n.clip(1)).round(9) * np.sqrt(weights)
        roots = np.sign(steps) * np.sqrt(abs(steps))
        return np.asarray(roots - (weights > 0) * _total(roots) / _total(weights > 0).clip(1))

    dx, dy = changes(x), changes(y)
    products = dx * dy
    scores = _waves(products - _total(products) / _total(dx**2).clip(_TINY) * dx**2)
    freedom = _level_waves(scores)
    variance = _long_run_variance(scores, freedom) * _upper_limit(freedom)
    variance = np.maximum(_squares(products), variance).clip(_TINY)
    z = np.sign(link.correlation) * products.sum(axis=-1) / np.sqrt(variance)
    return np.asarray(log_ndtr(-z))


def _within(link: _Link, in_panel: Bools, of_series: bool) -> Floats:
    """Give the design effect that leaves only the correlation which time cannot have supplied."""

    def lasting_share(sums: Floats, squares: Floats) -> Floats:
        """What lies between stretches lasts. In a panel, so does what never shows in changes."""
        whole = squares.sum(axis=-1).clip(_TINY)
        between = (sums**2 / link.n.clip(1)).sum(axis=-1) / whole
        by_chance = np.count_nonzero(link.n, axis=-1) / link.n.sum(axis=-1).clip(1)
        steady = in_panel * (1 - _changes(link.n, sums, whole))
        return np.asarray(np.max([between, by_chance, steady], axis=0))

    x, y = lasting_share(link.x, link.xx), 1 if of_series else lasting_share(link.y, link.yy)
    kept = 1 - _MARGIN * np.sqrt(x * y) / abs(link.correlation).clip(_TINY)
    return np.asarray(kept.clip(_TINY) ** -2)


def _changes(n: Floats, sums: Floats, squares: Floats) -> Floats:
    """Give the squared changes in the stretches' means, over what shuffled rows would give."""
    weights = _weights(n)
    by_chance = squares / n.sum(axis=-1).clip(1) * np.count_nonzero(weights, axis=-1).clip(1)
    seen = (weights * np.diff(sums / n.clip(1)) ** 2).sum(axis=-1)
    return np.asarray(seen / by_chance.clip(_TINY))


def _weights(n: Floats) -> Floats:
    """Give the precision of the change from each stretch's mean to the next."""
    return np.asarray(n[..., 1:] * n[..., :-1] / (n[..., 1:] + n[..., :-1]).clip(1))


def _level_waves(waves: Floats) -> Ints:
    """Count the slowest waves that have about equal power: a variance's degrees of freedom."""
    counts, limits = _bands(waves.shape[-1] - 1)
    sums = (waves[:, 1:] ** 2).cumsum(axis=-1)[:, counts - 1]
    used, steep = np.full(len(waves), counts[-1]), np.arange(len(waves))
    for last in range(len(counts) - 1, 0, -1):
        slow = sums[steep, :last]
        steep = steep[(slow > limits[last] * (sums[steep, last, None] - slow) + _TINY).any(axis=-1)]
        used[steep] = counts[max(last - _BACK, 0)]
    return used


@cache
def _bands(n: int) -> tuple[Ints, list[Floats]]:
    """Give bands of the slowest waves, half an octave apart, and the limits of F tests.

    A band is steep if any narrower one has more than its limit times the power of the rest.
    """
    from scipy.special import fdtri

    counts = np.unique(np.ceil(n / 2 ** np.arange(0, np.log2(n) + 0.5, 0.5)).astype(int))
    limits = []
    for last, count in enumerate(counts):
        slow, fast = counts[:last], count - counts[:last]
        level = (_STEEP if count == n else _STILL_STEEP) / max(last, 1)
        limits.append(fdtri(slow, fast, 1 - level) * slow / fast)
    return counts, limits


def _long_run_variance(waves: Floats, counts: Ints) -> Floats:
    """Estimate the variance of a series' sum from so many of its slowest waves."""
    sums = (waves[:, 1:] ** 2).cumsum(axis=-1)[np.arange(len(waves)), counts - 1]
    return np.asarray(waves.shape[-1] * sums / counts)


def _upper_limit(counts: Ints) -> Floats:
    """A variance from few waves may be so many times too low. This serves as Student's t does."""
    from scipy.special import chdtri

    distinct, places = np.unique(counts, return_inverse=True)
    return np.asarray((distinct / chdtri(distinct, 1 - _LIMIT))[places])


def _waves(series: Floats) -> Floats:
    """Give the cosine transform: the mean first, and then ever faster waves."""
    from scipy.fft import dct

    return np.asarray(dct(series, norm="ortho"))


def _total(series: Floats | Bools) -> Floats:
    return np.asarray(series.sum(axis=-1, keepdims=True))


def _squares(series: Floats) -> Floats:
    return np.asarray(np.einsum("lk,lk->l", series, series))
