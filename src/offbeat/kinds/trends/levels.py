"""Turn the pieces of a series into shifts and trends, with the periods that give their figures."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from offbeat.data.arrays import Floats, Ints
from offbeat.data.periods import LENGTHS, STEP, ordinals, starts
from offbeat.kinds.trends.pieces import Fit, fitted
from offbeat.kinds.trends.series import Adjusted, Change, Series

_JUMP = 2.5  # times the noise. A smaller one beside a slope is only where the slope turns
_BRIEF = 0.1  # of the series. A level that lasts less, and then goes back, is one event
_PARTS = 4  # a slope's figures are of about its first and last quarter, or less
_SIDE, _KEPT = 3, 0.97
_ROWS = 30  # that come by chance make an average worth quoting


def levels_in(series: Series, adjusted: Adjusted) -> list[Change]:
    known = adjusted.known
    if len(known) < 6:
        return []
    # Periods differ for other reasons than their few rows, so a very full one counts no more.
    weights = adjusted.weights[known]
    weights = np.minimum(weights, 2 * np.median(weights))
    if not (fit := fitted(known.astype(float), _winsorised(adjusted.values[known]), weights)):
        return []
    each = _Levels(series, adjusted, fit, [known[a:b] for a, b, _ in fit.pieces]).changes()
    return [replace(one, has_moved=fit.has_moved) for one in each]


def _winsorised(values: Floats) -> Floats:
    """Pull in the few that are farthest from the running median, which keeps to a step."""
    around = sliding_window_view(np.pad(values, _SIDE, "edge"), 2 * _SIDE + 1)
    medians = np.sort(around)[:, _SIDE]
    reach = np.quantile(np.abs(values - medians), _KEPT, method="higher")
    return np.asarray(values.clip(medians - reach, medians + reach))


class _Levels(NamedTuple):
    series: Series
    adjusted: Adjusted
    fit: Fit
    periods: list[Ints]  # of each piece

    def changes(self) -> Iterator[Change]:
        log_p, was_brief = -self.fit.log_odds, False
        for i, own in enumerate(self.periods):
            span, is_jump = (own[0], own[-1] + 1), i > 0 and not was_brief and self._is_jump(i)
            if was_brief := is_jump and self._goes_back(i):
                yield Change("spike", *span, log_p, self.adjusted.like(*span), own)
                continue
            if is_jump:
                then, now = self._near(i - 1, -1), self._near(i, 1)
                yield Change(
                    "shift",
                    *span,
                    log_p,
                    then,
                    now,
                    is_lasting=own is self.periods[-1],
                    is_sharp=any(one.is_sloped for one in self.fit.pieces[i - 1 : i + 1]),
                )
            if self.fit.pieces[i].is_sloped:
                first, last, unit = self._windows(own)
                origin = self._origin(i, unit)
                yield Change("trend", *span, log_p, first, last, origin=origin, window=unit)

    def _is_jump(self, i: int) -> bool:
        (a, b), (c, d) = self.fit.ends[i - 1 : i + 1]
        before, after = map(len, self.periods[i - 1 : i + 1])
        # Between two periods, the slopes themselves move it so far.
        low, high = sorted([(b - a) / (before - 1), (d - c) / (after - 1)])
        least = max(_JUMP * self.fit.noise, abs(b - a) / _PARTS, abs(d - c) / _PARTS)
        return (a == b and c == d) or max(c - b - high, low - (c - b)) > least

    def _goes_back(self, i: int) -> bool:
        if i + 1 == len(self.periods) or len(self.periods[i]) > _BRIEF * len(self.adjusted.known):
            return False
        (_, before), own, (after, _) = self.fit.ends[i - 1 : i + 2]
        return bool(3 * abs(after - before) < abs(np.mean(own) - before))

    def _near(self, i: int, way: int) -> Ints:
        """Give all of a level, or one end of a slope, in whole turns of its shortest cycle."""
        own, cycles = self.periods[i], self.adjusted.cycles
        if not self.fit.pieces[i].is_sloped:
            return own
        turn = len(cycles[0].names) if cycles and len(cycles[0].names) <= len(own) else 1
        return self._end(own, way, turn * max(len(own) // (2 * _PARTS * turn), 1))

    def _end(self, own: Ints, way: int, shortest: int) -> Ints:
        """Give the first periods or the last, and enough to have an average worth quoting."""
        rising = self.series.n[own[::way]].cumsum()
        return own[::way][: max(rising.searchsorted(self._least(own)) + 1, shortest)][::way]

    def _least(self, own: Ints) -> float:
        is_sure = self.series.is_regular or self.series.statistic == "rows"
        return 0 if is_sure else min(_ROWS, self.series.n_rows(own) / _PARTS)

    def _windows(self, own: Ints) -> tuple[Ints, Ints, str | None]:
        """Give a slope's first and last whole year, or a shorter unit, or else its two ends."""
        series, periods = self.series, self.series.calendar.periods
        moments, end = periods.edges[own], periods.edges[own[-1] + 1]
        is_seasonal = any(one.name == "month" for one in self.adjusted.cycles)
        for unit in ("year", "month", "week", "day", "hour") if periods.unit != STEP else ():
            numbers, slack = ordinals(moments, unit), LENGTHS[unit] / 12
            each = np.unique(numbers)
            each = each[starts(each, unit) >= moments[0] - slack]
            each = each[starts(each + 1, unit) <= end + slack]
            n_needed = 2 if is_seasonal and unit == "year" else _PARTS
            is_fit = LENGTHS[unit] > periods.length or self.fit.is_plain
            if LENGTHS[unit] * periods.step >= periods.length and len(each) >= n_needed and is_fit:
                first, last = own[numbers == each[0]], own[numbers == each[-1]]
                if min(map(series.n_rows, (first, last))) >= self._least(own):
                    return first, last, unit
        shortest = 1 if self.fit.is_plain else max(len(own) // _PARTS, 1)
        return self._end(own, 1, shortest), self._end(own, -1, shortest), None

    def _origin(self, i: int, unit: str | None) -> Ints:
        """Where a slope carries on earlier moves the same way, give the periods they began in."""
        ends = self.fit.ends
        moves = np.diff(np.ravel(ends[: i + 1])) * np.sign(ends[i][1] - ends[i][0])
        if unit and moves[:-1].sum() > 2 * self.fit.noise and moves.min() > -moves.sum() / _PARTS:
            first, _, own_unit = self._windows(np.concatenate(self.periods[: i + 1]))
            if own_unit == unit:
                return first
        return self.periods[i][:0]
