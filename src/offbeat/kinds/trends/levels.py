"""Turn the pieces of a series into shifts and trends, with the periods that give their figures."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from offbeat.data.arrays import Floats, Ints
from offbeat.data.periods import LENGTHS, STEP, ordinals, starts
from offbeat.kinds.trends.calendar import TURNS
from offbeat.kinds.trends.pieces import Fit, fitted
from offbeat.kinds.trends.screening import even_blocks
from offbeat.kinds.trends.series import Adjusted, Change, Series

_JUMP = 2.5  # times the noise. A smaller one beside a slope is only where the slope turns
_BRIEF = 0.1  # of the series. A level that lasts less, and then goes back, is one event
_PARTS = 4  # a slope's figures are of about its first and last quarter, or less
_SIDE, _KEPT = 3, 0.97  # periods on each side of a running median, and the values left as they are
_MANY_TURNS = 6  # of a cycle, beside which a part of one hardly matters
_ROWS = 30  # that come by chance make an average worth quoting


def levels_in(series: Series, adjusted: Adjusted) -> list[Change]:
    known = adjusted.known
    if len(known) < 6:
        return []
    # Periods differ for other reasons than their few rows, so a very full one counts no more.
    weights = adjusted.weights[known]
    weights = np.minimum(weights, 2 * np.median(weights))
    values = adjusted.values[known]
    if adjusted.rest is not None:
        values = _apart_from(adjusted.rest[known], values, weights)
    is_segment = adjusted.rest is not None
    fit = fitted(known.astype(float), _winsorised(values), weights, is_segment=is_segment)
    if fit is None:
        return []
    each = _Levels(series, adjusted, fit, [known[a:b] for a, b, _ in fit.pieces]).changes()
    return [replace(one, log_p_steady=-fit.log_odds_steady, is_plain=fit.is_plain) for one in each]


def _apart_from(rest: Floats, values: Floats, weights: Floats) -> Floats:
    """Take out the ups and downs that a segment shares with the other rows, such as the weather.

    The share is by regression on the changes between stretches, of which a shift is only one.
    """
    if min(values.min(), rest.min()) > 0:  # what they share is then a proportion
        logs = _apart_from(np.log(rest / rest.max()), np.log(values / values.max()), weights)
        return np.asarray(np.exp(logs) * values.max())
    blocks = even_blocks(len(values))
    x, y = (
        np.diff(np.bincount(blocks, one * weights) / np.bincount(blocks, weights))
        for one in (rest, values)
    )
    is_kept = np.abs(y) < np.sort(np.abs(y))[-2]
    x, y = x[is_kept], y[is_kept]
    slope = max(x @ y / (x @ x), 0) if x.any() else 0
    return np.asarray(values - slope * (rest - rest.mean()))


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
            if is_jump and (shift := self._shift(i)):
                yield self._in_its_leg(2 * i - 1, shift)
            if self.fit.pieces[i].is_sloped:
                first, last, unit = self._windows(i, i)
                trend = Change("trend", *span, log_p, first, last, window=unit)
                yield self._in_its_leg(2 * i, trend)

    def _shift(self, i: int) -> Change | None:
        own, then, now = self.periods[i], self._near(i - 1, -1), self._near(i, 1)
        shift = Change("shift", own[0], own[-1] + 1, -self.fit.log_odds, then, now)
        is_sharp = any(one.is_sloped for one in self.fit.pieces[i - 1 : i + 1])
        shift = replace(shift, is_sharp=is_sharp, is_lasting=i + 1 == len(self.periods))
        shift = self._like_with_like(shift, self.periods[i - 1][0])
        # Where that could not be done, its figures may be mostly of the cycle.
        jump = self.fit.ends[i][0] - self.fit.ends[i - 1][1]
        is_cycles = self.adjusted.cycles and abs(self.series.move(shift)) > 1.5 * abs(jump)
        return None if is_cycles and not shift.is_matched else shift

    def _like_with_like(self, shift: Change, earliest: int) -> Change:
        """Where a side has few turns of a cycle, compare the same places in it."""
        if not self.adjusted.cycles:
            return shift
        length = self.series.calendar.periods.length
        turn = round(max(LENGTHS[TURNS[one.name][1]] for one in self.adjusted.cycles) / length)
        n_then, n_now = (one[-1] + 1 - one[0] for one in (shift.then, shift.now))
        if all(n >= _MANY_TURNS * turn or not n % turn for n in (n_then, n_now)):
            return shift
        back = turn * min(-(-n_now // turn), (shift.start - earliest) // turn)
        now = np.arange(shift.start, shift.start + min(n_now, back))
        if not back:  # too little came before, so that is what the later turn is matched to
            back, now = turn, np.arange(earliest + turn, min(shift.start + turn, shift.stop))
        if not (len(now) and self.series.n[now].any() and self.series.n[now - back].any()):
            return shift
        is_sharp = shift.is_sharp or len(now) < n_now
        return replace(shift, then=now - back, now=now, is_sharp=is_sharp, is_matched=True)

    def _in_its_leg(self, place: int, change: Change) -> Change:
        """Where a move carries on earlier ones the same way, add the periods that they began in.

        Moves are numbered along the series: a piece's slope, the jump after it, and so on.
        """
        levels = np.ravel(self.fit.ends)
        way = levels[: place + 2] * np.sign(levels[place + 1] - levels[place])
        # The leg goes back to the last turn: a low point with a clear fall before it.
        first = place
        for earlier in range(place - 1, -1, -1):
            if way[earlier] - way[first] > (way[-1] - way[first]) / 2:
                break
            first = earlier if way[earlier] <= way[first] else first
        change = replace(change, prominence=float((way[-1] - way[first]) / np.ptp(levels)))
        origin, _, unit = self._windows((first + 1) // 2, (place + 1) // 2)
        a, b, c = map(self.series.figure, (origin, change.then, change.now))
        is_earlier = first < place and origin[0] < change.then[0]
        is_far = (b - a) * np.sign(c - b) > abs(c - b) / _PARTS
        if is_earlier and is_far and unit and (change.form == "shift" or unit == change.window):
            return replace(change, origin=origin, window=unit)
        return change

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
        """Give all of a level, or one end of a slope."""
        own = self.periods[i]
        is_sloped = self.fit.pieces[i].is_sloped
        return self._end(own, way, max(len(own) // (2 * _PARTS), 1)) if is_sloped else own

    def _end(self, own: Ints, way: int, shortest: int) -> Ints:
        """Give the first periods or the last, and enough to have an average worth quoting."""
        rising = self.series.n[own[::way]].cumsum()
        return own[::way][: max(rising.searchsorted(self._least(own)) + 1, shortest)][::way]

    def _least(self, own: Ints) -> float:
        is_sure = self.series.is_regular or self.series.statistic == "rows"
        return 0 if is_sure else min(_ROWS, self.series.n_rows(own) / _PARTS)

    def _windows(self, first: int, last: int) -> tuple[Ints, Ints, str | None]:
        """Give the whole years at the ends of some pieces, or a shorter unit, or else the ends.

        At a turn it is the year of the turn. A seasonal series is compared by years if it can be.
        """
        periods, known = self.series.calendar.periods, self.adjusted.known
        own = np.concatenate(self.periods[first : last + 1])
        low, high = (
            known if 0 < i < len(self.periods) and not self._is_jump(i) else own
            for i in (first, last + 1)
        )
        moments, start, end = periods.edges[own], periods.edges[low[0]], periods.edges[high[-1] + 1]
        is_seasonal = any(one.name == "month" for one in self.adjusted.cycles)
        for unit in ("year", "month", "week", "day", "hour") if periods.unit != STEP else ():
            length, each = LENGTHS[unit], np.unique(ordinals(moments, unit))
            slack = length / 12
            is_whole = starts(each, unit) >= start - slack
            is_whole &= starts(each + 1, unit) <= end + slack
            is_fit = length > periods.length or (self.fit.is_plain and unit == periods.unit)
            if is_fit and is_whole.sum() >= (2 if is_seasonal else _PARTS):
                numbers = ordinals(periods.edges[known], unit)
                a, b = (known[numbers == one] for one in each[is_whole][[0, -1]])
                if min(self.series.n_rows(a), self.series.n_rows(b)) >= self._least(own):
                    return a, b, unit
            if is_seasonal and unit == "year" and np.ptp(moments) > 1.5 * length:
                n = round(length / periods.length)
                return own[own < own[0] + n], own[own > own[-1] - n], None
        shortest = 1 if self.fit.is_plain else max(len(own) // _PARTS, 1)
        return self._end(own, 1, shortest), self._end(own, -1, shortest), None
