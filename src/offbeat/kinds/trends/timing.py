"""Choose the periods from the rows' times."""

from typing import NamedTuple

import numpy as np

from offbeat.data.arrays import Floats, Ints
from offbeat.data.durations import DAY, MINUTE
from offbeat.data.periods import LENGTHS, STEP, Periods, ordinals, starts
from offbeat.errors import OptionError
from offbeat.kinds.trends.series import is_steady
from offbeat.text.messages import Message

FEWEST, MOST = 6, 32_000  # periods. Each row's is kept in 16 bits
_OWN = 1_500  # a regular series of no more keeps its own step
_ENOUGH = {
    "second": 28 * MINUTE,
    "minute": 2 * DAY,
    "hour": 28 * DAY,
}  # a longer span has enough of the next unit
_FILLED, _ROWS = 0.6, 2.5  # of the periods have rows, and so many each. Weekdays alone are 0.71
_STRAY = 2  # interquartile ranges beyond a quartile, as a placeholder of 1900 is


class Times(NamedTuple):
    """The distinct moments, rising, and their rows."""

    moments: Floats
    counts: Ints

    def bounds(self) -> tuple[float, float]:
        """Give the limits beyond which a time lies far from all the others."""
        days = self.moments[np.diff(self.moments // DAY, prepend=-np.inf) > 0]
        low, high = np.quantile(days if len(days) > 10 else self.moments, [0.25, 0.75])
        return low - _STRAY * (high - low), high + _STRAY * (high - low)

    def fills(self, periods: Periods) -> bool:
        """Whether most periods but the sparse ends have rows: several, or always as many."""
        rising = np.concatenate([[0], self.counts.cumsum()])
        rising = rising[self.moments.searchsorted(periods.edges)]
        first, last = rising.searchsorted(np.array([0.05, 0.95]) * rising[-1])
        counts = np.diff(rising)[max(first - 1, 0) : last]
        is_filled = np.count_nonzero(counts) >= _FILLED * len(counts)
        return bool(is_filled and (counts.mean() >= _ROWS or is_steady(counts)))


def periods_for(times: Times, wanted: str | None, *, has_calendar: bool) -> Periods:
    """Take the shortest that are mostly filled. `times` has at least two moments."""
    first, last = times.moments[[0, -1]]
    if not has_calendar:
        if wanted:
            raise OptionError(Message("{--period} needs dates, and the time is a mere number."))
        each = [_steps(times.moments, most) for most in (MOST, 1000, 200, 50, 12)]
    else:
        own = _own(times.moments)
        finest = own.length if own else 0
        if wanted:
            return own if own and own.name == wanted else _wanted(first, last, wanted, finest)
        each = [own] if own and (len(own) <= _OWN or finest >= DAY) else []
        each += (
            Periods.spanning(first, last, unit)
            for unit, length in LENGTHS.items()
            if max(finest, (last - first) / MOST * 1.01) < length
            and last - first < _ENOUGH.get(unit, np.inf)
        )
        each = each or [Periods.spanning(first, last, "year", 10)]
    enough = [one for one in each if len(one) >= FEWEST] or each[:1]
    return next(filter(times.fills, enough), enough[-1])


def _wanted(first: float, last: float, unit: str, finest: float) -> Periods:
    if LENGTHS[unit] < finest:
        template = "{--period} {unit} is shorter than the steps between the data's times."
        raise OptionError(Message(template, unit=unit))
    if (n := int(last - first) // LENGTHS[unit]) >= MOST:
        template = "{--period} {unit} gives {n:,} periods. The most is {most:,}."
        raise OptionError(Message(template, unit=unit, n=n, most=MOST))
    return Periods.spanning(first, last, unit)


def _own(moments: Floats) -> Periods | None:
    """Give the grid that the times lie on, such as every day or every fifth year."""
    first, last, least = moments[0], moments[-1], np.diff(moments).min()
    for unit in ("year", "quarter", "month"):
        numbers = ordinals(moments, unit) if least >= 0.9 * LENGTHS[unit] else None
        if numbers is not None and np.diff(numbers).all():
            step = int(np.gcd.reduce(np.diff(numbers)))
            edges = Periods.spanning(first, last, unit, step).edges
            return Periods(unit, edges, step, np.array_equal(starts(numbers, unit), moments))
    if least < 1 or (last - first) / least >= MOST or (moments % 1).any():
        return None
    seconds = int(np.gcd.reduce(np.diff(moments).astype(np.int64)))
    unit = next(
        one for one in ("week", "day", "hour", "minute", "second") if not seconds % LENGTHS[one]
    )
    if (last - first) / seconds >= MOST:
        return None
    return Periods(
        unit, np.arange(first, last + seconds + 1, seconds), seconds // LENGTHS[unit], True
    )


def _steps(moments: Floats, most: int) -> Periods:
    """Cut a mere number into its own steps, or into a whole number of them."""
    first, span, least = moments[0], moments[-1] - moments[0], float(np.median(np.diff(moments)))
    step = least * np.ceil(span / least / (most - 2))
    n, places = int(span / step + 1e-6) + 1, (moments - first) / step
    are_points = bool(np.abs(places - places.round()).max() < 1e-6)
    # Rounding must not put a row just before its own step.
    edges = np.array([float(f"{one:.12g}") for one in first + step * np.arange(n + 1)])
    edges[0] = min(edges[0], first)
    return Periods(STEP, edges, step, are_points)
