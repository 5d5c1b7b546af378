"""Learn a series' cycles and special days, so that like is compared with like."""

from collections.abc import Iterator

import numpy as np

from offbeat.data.arrays import Bools, Floats, Ints
from offbeat.kinds.trends.calendar import MONTHLY, MOST_NAMED, YEARLY, Calendar, Cycle, Days
from offbeat.kinds.trends.series import CLOSED, Adjusted, Change
from offbeat.kinds.trends.spikes import deviations

_LIKELY = np.log(0.01)  # a cycle is taken out on less evidence than it is told on
_NEAR = 0.12  # of a cycle's range. Places so near its top or bottom are named with it
_APART, _THIN = 0.5, 0.12  # of its range, and of the rows of a typical row's place
_MOSTLY = 0.7  # of the times that a special day comes, it must be special
_LEAST_Z = 2  # and by so many standard deviations


def n_turns_needed(cycle: Cycle) -> int:
    return 2 if cycle.name == "month" else 3


def without_cycle(series: Adjusted, cycle: Cycle) -> tuple[Adjusted, Change | None]:
    """Take a cycle out, if the series has it, and say where it is highest and lowest."""
    values, weights = _table(series, cycle)
    seen = np.count_nonzero(weights, axis=0)
    if np.count_nonzero(seen >= n_turns_needed(cycle)) < max(0.7 * np.count_nonzero(seen), 3):
        return series, None
    is_ratio = series.is_ratio and not (cycle.name == "month" and _adds(values, weights > 0))
    effects, detrended = _decomposed(values, weights > 0, is_ratio)
    # Two turns can hardly prove a cycle, and to leave one in would mislead all that follows.
    if not (log_p := _log_p(detrended, effects)) < _LIKELY / (1 + (seen.max() == 2)):
        return series, None
    own = np.nan_to_num(effects, nan=is_ratio)[cycle.positions]
    left = series.without_effects(own, is_ratio=is_ratio)
    # A place with few rows has a wild average. A count has the weight 1 in each.
    is_filled = (seen > 1) & (weights.sum(0) >= _THIN * (weights.sum(0) ** 2).sum() / weights.sum())
    ends, known = _extremes(np.where(is_filled, effects, np.nan)), series.known
    then, now = (known[np.isin(cycle.positions[known], one)] for one in ends)
    left = left._replace(cycles=(*series.cycles, cycle))
    if not (len(then) and len(now)):
        return left, None
    # If one side is only of some years, as Saturday trading is, just those years are compared.
    turns = cycle.turns[then], cycle.turns[now]
    first, last = max(one[0] for one in turns) - 1, min(one[-1] for one in turns) + 1
    known, then, now = (
        one[(cycle.turns[one] >= first) & (cycle.turns[one] <= last)] for one in (known, then, now)
    )
    names = [cycle.names[i] for i in ends[0]], [cycle.names[i] for i in ends[1]]
    change = None
    # What is left between the two sides is the trend's doing, and must be the lesser part.
    if len(then) and len(now) and 2 * abs(_move(left, then, now)) < abs(_move(series, then, now)):
        change = Change("season", known[0], known[-1] + 1, log_p, then, now, cycle.name, names)
    return left, change


def _move(series: Adjusted, then: Ints, now: Ints) -> float:
    """A place that is closed has the level of the others."""
    usual = np.average(series.values, weights=series.weights)
    a, b = (
        np.average(series.values[one], weights=series.weights[one])
        if series.weights[one].any()
        else usual
        for one in (then, now)
    )
    return float(b - a)


def _table(series: Adjusted, cycle: Cycle) -> tuple[Floats, Floats]:
    """Give the averages and their weights, with a line for each turn."""
    shape = cycle.turns[-1] + 1, len(cycle.names)
    cells, size = cycle.turns * shape[1] + cycle.positions, shape[0] * shape[1]
    weights = np.bincount(cells, series.weights, size)
    totals = np.bincount(cells, series.weights * series.values, size)
    values = np.divide(totals, weights, out=np.zeros(size), where=weights > 0)
    return values.reshape(shape), weights.reshape(shape)


def _decomposed(values: Floats, is_known: Bools, is_ratio: bool) -> tuple[Floats, Floats]:
    """Fit a trend through the turns and an effect for each place, each in view of the other."""
    times = np.arange(values.size).reshape(values.shape)
    is_used = 2 * is_known.sum(1) >= is_known.sum(1).max()
    marks, own = is_known[is_used], values[is_used]
    middles = (times[is_used] * marks).sum(1) / marks.sum(1)
    effects = np.full(values.shape[1], float(is_ratio))
    with np.errstate(invalid="ignore", divide="ignore"):
        for _ in range(2):
            expected = (np.nan_to_num(effects) * marks).sum(1)
            levels = own.sum(1) / expected if is_ratio else (own.sum(1) - expected) / marks.sum(1)
            levels = np.nan_to_num(levels, posinf=0)
            if is_ratio and levels.min() > 0:  # growth is then by a proportion
                trend = np.exp(_through(middles, np.log(levels), times))
            else:
                trend = _through(middles, levels, times)
            # A turn with next to nothing in it, as before a shop opens, has no shape.
            is_fit = is_known & (trend > CLOSED * trend.mean() if is_ratio else True)
            detrended = np.where(is_fit, values / trend if is_ratio else values - trend, np.nan)
            effects = _trimmed_means(detrended)
            centre = np.nansum(effects) / np.isfinite(effects).sum()
            effects = effects / centre if is_ratio else effects - centre
    return effects, detrended


def _adds(values: Floats, is_known: Bools) -> bool:
    """Whether a cycle keeps its size as the level changes, and so adds to it and is no ratio."""
    table = values[is_known.all(1)]
    if len(table) < 2 or not table.min() > 0:
        return False
    levels, shape = table.mean(1, keepdims=True), table.mean(0) - table.mean()
    added, multiplied = levels + shape, levels * (1 + shape / table.mean())
    return bool(np.abs(table - added).sum() < np.abs(table - multiplied).sum())


def _through(times: Floats, levels: Floats, at: Ints) -> Floats:
    """Join the levels by lines, and carry the first and the last line on."""
    if len(times) < 2:
        return np.full(at.shape, levels[0])
    place = np.clip(times.searchsorted(at) - 1, 0, len(times) - 2)
    return np.asarray(
        levels[place] + (at - times[place]) * (np.diff(levels) / np.diff(times))[place]
    )


def _trimmed_means(table: Floats) -> Floats:
    """Average each column but for its extremes, so that one odd turn makes no cycle."""
    n, ranks = np.isfinite(table).sum(0), np.arange(len(table))[:, None]
    cut = np.maximum(n // 20, n > 2)
    is_kept = (ranks >= cut) & (ranks < n - cut)
    return np.asarray(np.where(is_kept, np.sort(table, 0), 0).sum(0) / is_kept.sum(0))


def _log_p(detrended: Floats, effects: Floats) -> float:
    """Test by analysis of variance, once the likeness of neighbours is filtered out."""
    from scipy.special import fdtrc

    places = np.flatnonzero(np.isfinite(detrended))
    positions, values = places % len(effects), detrended.ravel()[places]
    rest = values - effects[positions]
    n_places, n_turns = len(np.unique(positions)), len(np.unique(places // len(effects)))
    if (n_free := len(places) - 1 - n_places - n_turns) < 1:
        return 0.0
    # The estimate is too low in a short series, so a cautious one is used.
    phi = min(max(rest[1:] @ rest[:-1] / (rest @ rest + 1e-300), 0) + 2 / np.sqrt(n_free), 1)
    phi = 1 if n_turns <= 2 else phi
    values, positions = values[1:] - phi * values[:-1], positions[1:]
    counts = np.bincount(positions)
    means = np.bincount(positions, values) / counts.clip(1)
    # A place that is seen once shows no repeating.
    is_repeated = counts[positions] > 1
    values, means = values[is_repeated], means[positions[is_repeated]]
    if not len(values):
        return 0.0
    between, within = np.var(means) / max(n_places - 1, 1), np.var(values - means) / n_free
    if not between > 1e-18 * np.mean(values**2):
        return 0.0
    share = 1 / (1 + phi**2)  # of the degrees of freedom, in case the filter was too strong
    ratio = between / max(within, 1e-12 * between)
    return float(np.log(fdtrc(share * (n_places - 1), share * n_free, ratio) + 1e-300))


def _extremes(effects: Floats) -> tuple[Ints, Ints]:
    """Give the lowest places and the highest. Where one or two stand apart, the rest and those."""
    order = np.argsort(effects, kind="stable")[: np.isfinite(effects).sum()]
    if len(order) < 2:
        return order[:0], order[:0]
    heights = (effects[order] - effects[order[0]]) / np.ptp(effects[order]).clip(1e-300)
    cut = int(np.diff(heights, append=1).argmax()) + 1
    if (
        cut < len(order)
        and heights[cut] - heights[cut - 1] >= _APART
        and min(cut, len(order) - cut) <= 2
    ):
        rest, apart = sorted((order[:cut], order[cut:]), key=len, reverse=True)
        return np.sort(rest), np.sort(apart)
    low, high = order[heights <= _NEAR], order[heights >= 1 - _NEAR]
    return np.sort(low[:MOST_NAMED]), np.sort(high[-MOST_NAMED:])


def without_special_days(series: Adjusted, calendar: Calendar) -> tuple[Adjusted, list[Change]]:
    """Set aside the days that stand out every month or every year. Each way has one finding."""
    changes = []
    for cycle in (MONTHLY, YEARLY) if calendar.days else ():
        known = series.known
        if len(known) < 28:
            break
        z = deviations(series.values[known], series.weights[known])
        ways = [one for one in calendar.days if one.cycle == cycle]
        n_names = sum(len(one.names) for one in ways)
        is_taken, found = np.zeros(len(series.values), bool), []
        for sign in (1, -1):
            each = (one for way in ways for one in _special(way, known, sign * z))
            named: list[tuple[float, str, Ints]] = []
            for log_p, name, periods in sorted(each, key=lambda one: one[0]):
                log_p += np.log(2 * n_names)
                if log_p < _LIKELY and 2 * is_taken[periods].sum() < len(periods):
                    is_taken[periods] = True
                    named.append((log_p, name, periods))
            # The most extreme gives the figure.
            named.sort(key=lambda one: -sign * np.median(series.values[one[2]]))
            found += [named] if named else []
        series = series.without(is_taken)
        for named in found if len(series.known) else ():
            names, log_p = [name for _, name, _ in named], min(one[0] for one in named)
            span, now = (known[0], known[-1] + 1), named[0][2]
            then = np.unique(np.concatenate([series.like(one, one + 1, 2) for one in now]))
            changes.append(Change("season", *span, log_p, then, now, cycle, ([], names)))
    return series, changes


def _special(way: Days, known: Ints, z: Floats) -> Iterator[tuple[float, str, Ints]]:
    """Give the days that are mostly high, each with the chance of that."""
    from scipy.special import gammaln, log_ndtr

    codes = way.codes[known] + 1
    n = np.bincount(codes, minlength=len(way.names) + 1)
    needed = np.ceil(_MOSTLY * n).astype(int).clip(2)
    n_high = np.bincount(codes[z >= _LEAST_Z], minlength=len(n))
    for code in np.flatnonzero(n_high[1:] >= needed[1:]) + 1:
        is_own, k = codes == code, needed[code]
        least = np.sort(z[is_own])[-k]
        # Real tails are longer than the normal's, so the other days have their say too.
        log_tail = max(log_ndtr(-least / 1.2), np.log(np.mean(z[~is_own] >= least) + 1e-12))
        choices = gammaln(n[code] + 1) - gammaln(k + 1) - gammaln(n[code] - k + 1)
        yield float(choices + k * log_tail), way.names[code - 1], known[is_own]
