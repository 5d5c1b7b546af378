"""Find the short stretches that stand out from both their sides."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from offbeat.data.arrays import Floats
from offbeat.kinds.trends.series import Adjusted, Change, Series

_LENGTHS = np.array([1, 2, 3, 5, 7, 10, 14])  # of the stretches that are tried, in periods
_SHORT = 12  # a spike is at most one part in so many of a series
_SIDE = 7  # periods on each side give the usual level
_LIKELY = np.log(0.02)
_MOST = 20
_MAD = 0.6745  # the median of a normal deviate's size


def spikes_in(series: Series, adjusted: Adjusted) -> tuple[Adjusted, list[Change]]:
    """Give the spikes and dips, and the series without them."""
    known = adjusted.known
    values, weights, n = adjusted.values[known], adjusted.weights[known], len(known)
    if n < 8:
        return adjusted, []
    lengths = _LENGTHS[max(n // _SHORT, 1) >= _LENGTHS]
    log_p = np.array([_log_p(values, weights, lengths)])
    if adjusted.is_ratio and log_p.min() < _LIKELY:
        # What varies in proportion to its level has a long upper tail, which is no news.
        logs = np.log(values.clip(0) + np.abs(values).mean() / 10)
        log_p = np.vstack([log_p, [_log_p(logs, weights, lengths)]])
    worst, found = log_p.max(0), list[tuple[int, int, float]]()
    while len(found) < _MOST and worst.min() < _LIKELY:
        line, first = np.unravel_index(worst.argmin(), worst.shape)
        start, stop = _extent(values, int(first), int(lengths[line]))
        if not any(start <= b and a <= stop for a, b, _ in found):
            found.append((start, stop, float(worst.min())))
        for place, length in enumerate(lengths):
            worst[place, max(min(start, first) - length, 0) : max(stop, first) + 1] = 0
    changes, left = [], adjusted
    for start, stop, _ in found:
        left = left.without(known[start:stop])
    for start, stop, own in found:
        first, last = known[start], known[stop - 1] + 1
        change = Change("spike", first, last, own, left.like(first, last), known[start:stop])
        if len(change.then) and not _is_of_a_row_or_two(series, change):
            changes.append(change)
    return left, changes


def deviations(values: Floats, weights: Floats) -> Floats:
    """Say how far each value is from the level around it, in standard deviations."""
    [apart], _ = _excursions(values, weights, _LENGTHS[:1])
    sizes = np.abs(apart)
    return np.asarray(apart / max(np.median(sizes) / _MAD, sizes.mean(), _rounding(values)))


def _log_p(values: Floats, weights: Floats, lengths: Floats) -> Floats:
    """Compare each stretch with all the others of its length, which allows for slow noise."""
    from scipy.special import ndtri

    n, (apart, clear) = len(values), _excursions(values, weights, lengths)
    # If many stretches stand out, that is usual. So the scale also fits the tail.
    n_top = np.minimum(3 * lengths + n // 100, n // 4).astype(int)
    tails = np.sort(clear)[np.arange(len(lengths)), -n_top - 1] / -ndtri((n_top + 0.5) / n / 2)
    scales = np.maximum(np.median(np.abs(apart), 1) / _MAD, tails).clip(_rounding(values))
    free = (n / 2 / lengths)[:, None]
    # Student's tail, by Wallace's normal deviate.
    squares = (free - 0.5) * np.log1p((clear / scales[:, None]) ** 2 / free)
    return np.asarray(-squares / 2 - np.log1p(np.sqrt(squares)) + np.log(2 * n))


def _excursions(values: Floats, weights: Floats, lengths: Floats) -> tuple[Floats, Floats]:
    """Give each stretch's distance from the mean of its sides, and from the nearer side."""
    n, side = len(values), min(_SIDE, len(values) // 8 * 2 + 1)
    level = values - np.arange(n) * np.median(values[side:] - values[:-side]) / side
    first, last = np.median([level[:side], level[-side:]], 1)
    padded = np.concatenate([np.full(side, first), level, np.full(side + int(lengths[-1]), last)])
    medians = np.sort(sliding_window_view(padded, side))[:, side // 2]
    places = np.arange(n) + lengths.astype(int)[:, None]
    left, right = medians[:n], medians[places + side]
    # A period with few rows varies more. One with many may not vary less.
    sums = np.zeros((2, n + 1))
    np.cumsum([level, np.maximum(np.median(weights) / weights, 1)], 1, out=sums[:, 1:])
    means, variances = (sums[:, places.clip(max=n)] - sums[:, None, :n]) / lengths[:, None]
    apart = np.where(places <= n, means - (left + right) / 2, 0)
    clear = np.abs(apart) - np.abs(left - right) / 2
    clear[2 * clear < np.abs(apart)] = 0  # it is the start of a step
    return apart / np.sqrt(variances), clear / np.sqrt(variances)


def _rounding(values: Floats) -> float:
    return float(1e-6 * np.ptp(values) + 1e-12 * np.abs(values).max() + 1e-300)


def _extent(values: Floats, first: int, length: int) -> tuple[int, int]:
    """Find just which periods around a stretch are the odd ones."""
    reach = max(length, 3)
    low, high = max(first - reach, 0), min(first + length + reach, len(values))
    before, after = values[max(low - _SIDE, 0) : first], values[first + length : high + _SIDE]
    usual = np.mean([np.median(one) for one in (before, after) if len(one)])
    sums = np.concatenate([[0], np.cumsum(values[low:high] - usual)])
    sums *= np.sign(values[first : first + length].mean() - usual)
    starts, stops = np.triu_indices(len(sums), 1)
    heights = (sums[stops] - sums[starts]) / np.sqrt(stops - starts)
    best = np.where((low + starts < first + length) & (low + stops > first), heights, -1).argmax()
    return low + int(starts[best]), low + int(stops[best])


def _is_of_a_row_or_two(series: Series, change: Change) -> bool:
    """Where a period has many rows, one giant among them is an outlier, and no event."""
    if series.statistic != "mean" or np.median(series.n[change.then]) <= 2:
        return False
    (n, _, total, square), usual = (series.sums[:, one].sum(1) for one in (change.now, change.then))
    excess = square / n - (total / n) ** 2 - (usual[3] / usual[0] - (usual[2] / usual[0]) ** 2)
    return bool(n <= 2 or series.move(change) ** 2 < 3 * excess / n)
