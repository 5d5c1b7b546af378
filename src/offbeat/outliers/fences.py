"""Where the ordinary values of one sample end.

Each side gets the tail of a shifted log-normal (Tukey's g-distribution), fitted by quantiles so
that outliers cannot stretch it. Real tails are often longer still, so where the values run on past
the fitted limit, the fence moves out to the first gap.
"""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from offbeat.data.arrays import Floats
from offbeat.data.durations import DAY

ALPHA = 0.05  # false alarms to expect of one family of tests in a whole data set, by convention
_ROW_RATE = ALPHA / 250  # the most for one row: small data is held to the level of 250 rows
FEWEST = 8  # values needed to tell what is usual: with fewer, a quartile rests on one of them
_SKEW_ERROR = 1.62  # over the root of n: the standard error of a normal sample's skew, by deciles
# The rest are rules of thumb.
NEAR = 0.6  # of the way to a fence, from where a value is a near miss
_BAND = math.sqrt(NEAR)  # near misses are counted in two bands of this ratio
_HEAP = 0.01  # of the rows, at most
_SLOWEST_DECAY = 0.7  # from one such band to the next
_FAR_OUT, _LARGE = 3, 20_000  # times the last thousandth's distance, where there are so many values
_CROWD = 3  # times the square root of the number of rows
_MOST_BEND = 2.0  # in any tail, ten times as far out as the fence is a strength of over 2
_GAP = 1.25  # a gap is a step this many times as far from the centre, skew aside
_PLAIN = 4  # the normal score past which a value is left out of the second fit (1 in 30,000)
_SPIKE = 0.3  # a value that holds this share is set aside, as the zeros of a payments column are
_FAR_IN_RATIO = 20  # times less than the centre, where the skew could be chance
_BORROWED = 100  # how many rows the whole column's skew counts for in a subgroup's
_MOST_LEVELS, _EQUALLY = 25, 0.15  # values, and the share by which their counts may differ
# Between dates, a gap is so many times the fifth widest step, or half a year.
_DATE_GAP, _RANK, _HALF_A_YEAR = 4, 5, 182 * DAY

_normal = NormalDist().inv_cdf


@dataclass(frozen=True)
class Fence:
    centre: float = 0.0
    low: float = -math.inf
    high: float = math.inf
    skew: float = 0.0

    def strength(self, values: Floats) -> Floats:
        return strength(values, self.centre, self.low, self.high, self.skew)


def strength(
    values: Floats, centre: Floats | float, low: Floats | float, high: Floats | float, skew: float
) -> Floats:
    """Give 0 at the centre and for unknowns, 1 on the fence, and more beyond it.

    It is about the value's normal score over the fence's, so it grows slowly in a long tail.
    """
    away = values - centre
    room = np.where(away > 0, high - centre, centre - low)
    # Where all values agree there is no scale, and any other value is just past the fence.
    ratio = np.divide(np.abs(away), room, out=1.5 * (np.abs(away) > 0), where=room > 0)
    ratio = np.where(ratio > 0, ratio, 0.0)
    if (bend := min(_PLAIN * abs(skew), _MOST_BEND)) > 0.1:
        long = np.flatnonzero(away * skew > 0)
        ratio[long] = np.log1p(ratio[long] * math.expm1(bend)) / math.log1p(math.expm1(bend))
    return ratio


def alarm_level(rows: int, tests: int = 1) -> float:
    """Share the false alarms out among the rows and each row's tests (Bonferroni's correction)."""
    return min(ALPHA / max(rows, 1), _ROW_RATE) / max(tests, 1)


def upper_quantile(ordered: Floats, share: float) -> float:
    """Give the value that a share of sorted values exceed, and two at least if there are many."""
    return float(ordered[-1 - min(max(int(share * len(ordered)), 2), len(ordered) // 4)])


def fit_fence(ordered: Floats, level: float, skew: float | None = None) -> Fence:
    """Fence sorted values so that an ordinary one falls outside with a chance of about `level`.

    A small sample leans on `skew`, that of the column it is from.
    """
    from scipy.special import stdtrit

    if len(ordered) < FEWEST:
        return Fence()
    spike, body = _without_spike(ordered)
    if spike is not None and len(body) < FEWEST:
        constant = len(body) <= len(ordered) / 500 and len(ordered) >= 100
        return Fence(spike, spike, spike) if constant else Fence(spike)
    steps = np.diff(ordered)
    step = float(steps[steps > 0].min())  # rounded values hide up to half of this
    centre, below, above = _fit_sides(body, step, skew)
    # Outliers shift even quantiles a little, so the fit is redone without the plain ones.
    first, last = body.searchsorted([centre - below.at(_PLAIN), centre + above.at(_PLAIN)])
    if FEWEST <= last - first < len(body):
        centre, below, above = _fit_sides(body[first:last], step, skew)
    # Student's law, with half the degrees of freedom, allows for the error of a fit by quantiles.
    limit = min(-float(stdtrit(len(body) / 2, level / 2)), 30.0)
    middle = int(ordered.searchsorted(centre))
    low = centre - _reach(centre - ordered[: middle + 1][::-1], below, limit, step)
    high = centre + _reach(ordered[middle:] - centre, above, limit, step)
    if spike is not None:
        low, high = min(low, spike - step / 2), max(high, spike + step / 2)
    return Fence(centre, low, high, above.skew - below.skew)


def past_the_tail(strengths: Floats, scale: float) -> float:
    """Find what to divide strengths by, so that ordinary rows are not expected to pass 1.

    Where many rows come near a fence, some will pass it by chance. So a power law is fitted to the
    near misses, and carried on. Each of these rows stands for `scale` in the whole data.
    """
    far, near = np.histogram(strengths[strengths > NEAR], [NEAR, _BAND, 1])[0]
    decay = min(max(near - 1, 0) / (far + 10), _SLOWEST_DECAY)  # a few show nothing
    passing = scale * near * decay / (1 - decay)
    return float(_BAND ** (math.log(passing / ALPHA) / math.log(decay))) if passing > ALPHA else 1.0


def past_any_crowd(ordered: Floats, limit: float, rows: int) -> float:
    """Move a limit out if it would flag a crowd, given the sorted scores of a sample of `rows`.

    So many rows are a second kind of row, and an outlier must stand out from them too.
    """
    crowd = ordered[ordered > limit]
    if len(crowd) * rows <= _CROWD * math.sqrt(rows) * len(ordered):
        return limit
    return max(limit, fit_fence(crowd, alarm_level(rows)).high)


def within_sight(fence: Fence, ordered: Floats) -> Fence:
    """Draw in a fence that a fitted tail has put far beyond what a large column itself shows."""
    spike, body = _without_spike(ordered) if len(ordered) >= _LARGE else (None, ordered)
    if len(body) < _LARGE:
        return fence
    ends = np.append(np.quantile(body, [0.001, 0.999]), [] if spike is None else spike)
    low, high = fence.centre + _FAR_OUT * (np.array([ends.min(), ends.max()]) - fence.centre)
    if fence.skew > 0:
        return replace(fence, high=min(fence.high, high))
    return replace(fence, low=max(fence.low, low)) if fence.skew < 0 else fence


def inside_heaps(fence: Fence, ordered: Floats) -> Fence:
    """Draw a fence in past a value that ends the column, is nearly past it, and is a small heap.

    A tail thins out, so such rows have a cause of their own, as zeros that mean "none given" do.
    """
    values, counts = np.unique(ordered, return_counts=True)
    for side, (last, inner) in {"low": (0, 1), "high": (-1, -2)}.items() if len(values) > 2 else ():
        is_heap = counts[last] > counts[inner] + 3 * math.sqrt(counts[last] + counts[inner])
        is_near = _BAND < fence.strength(values[[last]])[0] <= 1
        if is_heap and is_near and counts[last] <= _HEAP * len(ordered):
            fence = replace(fence, **{side: float(values[last] + values[inner]) / 2})
    return fence


def levels_among(values: Floats) -> Floats:
    """Give the few, equally common values that fill most of a column, if it has such.

    Somebody chose them, as the doses of a trial are, so none is odd however far apart they lie.
    """
    distinct, counts = np.unique(values, return_counts=True)
    usual = np.median(np.repeat(counts, counts)) if len(values) else 0
    is_equal = np.abs(counts - usual) <= _EQUALLY * usual
    is_designed = usual >= max(len(values) / _MOST_LEVELS, FEWEST / 2) and is_equal.sum() > 2
    is_designed &= counts[is_equal].sum() >= 0.75 * len(values)
    return np.asarray(distinct[(counts >= (1 - _EQUALLY) * usual) & is_designed])


def near_the_dates(fence: Fence, ordered: Floats) -> Fence:
    """Draw in a fence that busy days, by looking like skew, have put centuries away."""
    if len(ordered) < 200:  # too few to tell where the last hundredth begins
        return fence
    first, last = np.quantile(ordered, [0.01, 0.99], method="nearest")
    # The wrong year shows in one year's dates, and decades may have a long tail.
    room = max(2 * (last - first - 2 * _HALF_A_YEAR), _HALF_A_YEAR)
    return replace(fence, low=max(fence.low, first - room), high=min(fence.high, last + room))


def round_the_ordinary(fence: Fence, ordered: Floats, *, are_dates: bool) -> Fence:
    """Move a fence out past equally common values, and past dates that run on with no gap.

    Dates follow the calendar and not a tail, so a few busy days say nothing of the others.
    """
    if not len(ordered) or fence.low <= ordered[0] <= ordered[-1] <= fence.high:
        return fence
    ends = [fence.low, fence.high, *(fence.centre + _GAP * (levels_among(ordered) - fence.centre))]
    if are_dates and len(steps := np.diff(dates := np.unique(ordered))):
        gap = min(_DATE_GAP * np.sort(steps)[-min(_RANK, len(steps))], _HALF_A_YEAR)
        runs = np.append(0, (steps > gap).cumsum())
        inside = runs[(dates >= fence.low) & (dates <= fence.high)]
        run = dates[np.isin(runs, inside)]
        ends += [*(run[:1] - gap), *(run[-1:] + gap)]
    return replace(fence, low=float(min(ends)), high=float(max(ends)))


def fit_fence_in_ratio(ordered: Floats, level: float, skew: float | None = None) -> Fence:
    """As `fit_fence`, but a positive, skewed number is also low where it is low in ratio.

    A salary in thousands among salaries is close in plain terms, and far in ratio.
    """
    fence = fit_fence(ordered, level, skew)
    if fence.skew <= 0 or ordered[0] <= 0:
        return fence
    low = math.exp(fit_fence(np.log(ordered), level).low)
    # Among many symmetric columns some look skewed, and their low values are ordinary.
    chance = NormalDist().cdf(-fence.skew * math.sqrt(len(ordered)) / _SKEW_ERROR)
    if chance > level * len(ordered):
        low = min(low, fence.centre / _FAR_IN_RATIO)
    return replace(fence, low=max(fence.low, low)) if low else fence


@dataclass(frozen=True)
class _Side:
    scale: float
    skew: float  # never negative: a short side is taken as normal

    def at(self, z: float) -> float:
        """Give the distance from the centre at a normal score."""
        return self.scale * _stretch(z, self.skew)


def _fit_sides(ordered: Floats, step: float, borrowed: float | None) -> tuple[float, _Side, _Side]:
    n = len(ordered)
    centre = float(ordered[(n - 1) // 2] + ordered[n // 2]) / 2
    skipped = min(max(n // 10, 3), n // 4)
    z = -_normal((skipped + 0.7) / (n + 0.4))  # Benard's approximation of the median rank
    above = float(ordered[-1 - skipped]) - centre + step / 2
    below = centre - float(ordered[skipped]) + step / 2
    skew = max(-3.0, min(3.0, (math.log(above) - math.log(below)) / z))
    if borrowed is not None:
        skew = (n * skew + _BORROWED * borrowed) / (n + _BORROWED)
    # Ties can leave one side with no width at all.
    above, below = max(above, below / 4 * (above < step)), max(below, above / 4 * (below < step))
    left, right = max(-skew, 0), max(skew, 0)
    return centre, _Side(below / _stretch(z, left), left), _Side(above / _stretch(z, right), right)


def _without_spike(ordered: Floats) -> tuple[float | None, Floats]:
    for quarter in (2, 1, 3):
        value = ordered[len(ordered) * quarter // 4]
        first, last = ordered.searchsorted(value), ordered.searchsorted(value, "right")
        if last - first >= max(_SPIKE * len(ordered), FEWEST):
            return float(value), np.concatenate([ordered[:first], ordered[last:]])
    return None, ordered


def _stretch(z: float, skew: float) -> float:
    """Turn a normal score into that of the g-distribution."""
    return math.expm1(skew * z) / skew if skew > 1e-6 else z


def _reach(away: Floats, side: _Side, limit: float, step: float) -> float:
    """Find how far one side's fence is, given its rising distances from the centre."""
    scale, skew, fitted = side.scale, side.skew, side.at(limit)
    tail = np.maximum(away[max(int(away.searchsorted(fitted)) - 1, 0) :], 0) / scale
    if skew > 1e-6:
        clear = np.expm1(np.minimum(_GAP * np.log1p(skew * tail), 300)) / skew
    else:
        clear = _GAP * tail
    clear = np.maximum(clear, tail + 1.5 * step / scale)  # the next whole number is no gap
    gaps = np.flatnonzero(tail[1:] > clear[:-1])
    gap = scale * float(clear[gaps[0] if len(gaps) else -1])
    return max(fitted, min(gap, _past_any_tail(away, limit, step)))


def _past_any_tail(away: Floats, limit: float, step: float) -> float:
    """Give a distance that needs no gap: twice what the tail's own growth would reach."""
    if len(away) < 200:
        return math.inf
    # The two quantiles stand at normal scores 1 and 2, which makes the fit a closed form.
    inner, outer = (float(away[int(len(away) * share)]) for share in (0.6827, 0.9545))
    if inner <= 2 * step:
        return math.inf
    growth = min(math.log(max(outer / inner - 1, 1)), 3.0)
    reach = 2 * outer * _stretch(limit, growth) / _stretch(2, growth)
    return reach if away[int(len(away) * 0.97)] < reach else math.inf
