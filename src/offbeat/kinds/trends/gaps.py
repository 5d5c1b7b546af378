"""Find the stretches with no rows: gaps, and the time before a value begins or after it ends."""

import numpy as np

from offbeat.data.arrays import Bools, Floats, Ints
from offbeat.kinds.trends.series import Adjusted, Change, Series

_LIKELY = np.log(0.02)
_NEAR = 14  # periods, at least, on each side give the usual rate
_MISSED = 1e-6  # the chance that a row which comes by timetable is missing for no reason


def runs_of(marks: Bools) -> tuple[Ints, Ints]:
    """Give the start and the stop of each run of marks."""
    edges = np.flatnonzero(np.diff(marks, prepend=False, append=False))
    return edges[::2], edges[1::2]


def gaps_in(series: Series, adjusted: Adjusted) -> tuple[Adjusted, list[Change]]:
    """Give the gaps and onsets, and the series without their empty periods."""
    known = adjusted.known
    counts, weights, n = series.totals[known], adjusted.weights[known], len(known)
    starts, stops = runs_of(counts == 0)
    if not len(starts) or np.count_nonzero(counts) < 3:
        return adjusted, []
    sums = np.zeros((2, n + 1))
    np.cumsum([counts, weights], 1, out=sums[:, 1:])
    lengths = stops - starts
    reach = np.maximum(lengths, _NEAR)
    sides = [((starts - reach).clip(0), starts), (stops, (stops + reach).clip(max=n))]
    with np.errstate(invalid="ignore"):
        rates = np.fmin(*(np.divide(*(sums[:, b] - sums[:, a])) for a, b in sides))
    expected = rates * (sums[1, stops] - sums[1, starts])
    log_p = np.maximum(-expected * _surprise(series, counts, weights), _by_history(lengths, n))
    changes, left = [], adjusted
    for i in np.flatnonzero(log_p + np.log(n) < _LIKELY):
        start, stop, own = starts[i], stops[i], log_p[i] + np.log(n)
        before, empty, after = known[:start], known[start:stop], known[stop:]
        left = left.without(empty)
        if not len(before):
            changes.append(Change("onset", after[0], after[-1] + 1, own, empty, after))
        elif not len(after):
            changes.append(Change("onset", empty[0], empty[-1] + 1, own, before, empty))
        else:
            span = empty[0], empty[-1] + 1
            changes.append(Change("gap", *span, own, adjusted.like(*span, _NEAR // 2), empty))
    return left, changes


def _surprise(series: Series, counts: Floats, weights: Floats) -> float:
    """Give minus the log chance of no rows, for each that is expected. Poisson's is 1.

    Rows that come in clumps are absent as often as the clumps are.
    """
    if series.is_regular:
        return float(-np.log(_MISSED))
    rates, both = counts / weights, counts[1:] + counts[:-1]
    squares = np.diff(rates) ** 2 * weights[1:] * weights[:-1] / both.clip(1)
    # The two largest may be the edges of the gap itself.
    dispersion = np.sort(squares[both > 0])[:-2].sum() / max(np.count_nonzero(both) - 2, 1)
    return float(1 / max(dispersion, np.gcd.reduce(counts.astype(np.int64)), 1))


def _by_history(lengths: Ints, n: int) -> Floats:
    """Give each run's log chance, if empty periods start and go on as the other runs do."""
    n_runs, n_empty = len(lengths) - 1, lengths.sum() - lengths
    starting = max(n_runs, _MISSED) / (n - lengths.sum() + 1)
    going_on = (n_empty - n_runs + 0.1) / (n_empty + 1)
    return np.asarray(np.log(starting) + (lengths - 1) * np.log(going_on))
