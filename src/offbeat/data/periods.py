"""Periods of the calendar. Moments are seconds since 1970, as a timeline gives them."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints
from offbeat.data.durations import DAY, HOUR, MINUTE
from offbeat.data.notation import write_number

STEP = "step"  # the unit of a time that is a mere number
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
# Months differ, so theirs are averages.
LENGTHS = {"second": 1, "minute": MINUTE, "hour": HOUR, "day": DAY, "week": 7 * DAY} | {
    unit: round(n * 365.25 / 12 * DAY) for unit, n in _MONTHS.items()
}
_MONDAY = 4 * DAY  # the first of 1970


def ordinals(moments: Floats, unit: str) -> Ints:
    """Count the whole units from 1970 to each moment. A week starts on Monday."""
    if unit in _MONTHS:
        days = (moments // DAY).astype(np.int64).astype("datetime64[D]")
        return days.astype("datetime64[M]").astype(np.int64) // _MONTHS[unit]
    return np.asarray((moments - _MONDAY * (unit == "week")) // LENGTHS[unit], np.int64)


def starts(numbers: Ints, unit: str) -> Floats:
    """Give the first moment of the units that have these ordinals."""
    if unit in _MONTHS:
        months = (numbers * _MONTHS[unit]).astype("datetime64[M]")
        return months.astype("datetime64[s]").astype(np.float64)
    return np.asarray(numbers * LENGTHS[unit] + _MONDAY * (unit == "week"), np.float64)


def dates(moments: Floats) -> pl.Series:
    return pl.Series((moments * 1000).astype(np.int64)).cast(pl.Datetime("ms"))


@dataclass(frozen=True, eq=False)
class Periods:
    """Consecutive periods, whether or not any row is in them."""

    unit: str
    edges: Floats  # each one's start, and last the end of all
    step: float = 1  # units in each
    are_points: bool = False  # rows lie only at their starts, as a daily reading does

    @classmethod
    def spanning(cls, first: float, last: float, unit: str, step: int = 1) -> Self:
        low, high = ordinals(np.array([first, last]), unit)
        return cls(unit, starts(np.arange(low, high + step + 1, step), unit), step)

    def __len__(self) -> int:
        return len(self.edges) - 1

    @property
    def length(self) -> float:
        """Of one, in seconds. Steps have none."""
        return LENGTHS.get(self.unit, np.nan) * self.step

    @property
    def name(self) -> str:
        is_one = self.step == 1 or self.unit == STEP
        return self.unit if is_one else f"{self.step:g} {self.unit}s"

    @cached_property
    def dates(self) -> pl.Series:
        return dates(self.edges[:-1])

    def write(self, moment: float) -> str:
        """Give ISO text, with a time of day only if periods are shorter than a day."""
        if self.unit == STEP:
            return write_number(float(f"{moment:.12g}"))
        return str(
            np.datetime64(int(moment // 1), "s").astype("M8[D]" if self.length >= DAY else "M8[s]")
        )

    def first_of(self, period: int) -> str:
        return self.write(self.edges[period])

    def last_of(self, period: int) -> str:
        """Give the last day or second that a row in it can have."""
        if self.are_points:
            return self.first_of(period)
        return self.write(np.nextafter(self.edges[period + 1], -np.inf) - (self.unit != STEP) * 0.5)


def read_moment(text: str, unit: str, *, to_end: bool = False) -> float:
    """Read what `Periods.write` wrote, or give NaN. A day or a second may be taken to its end."""
    try:
        if unit == STEP:
            return float(text)
        seconds = (datetime.fromisoformat(text) - datetime(1970, 1, 1)).total_seconds()
    except (ValueError, TypeError):
        return np.nan
    return seconds + ((1 if "T" in text else DAY) - 1e-6) * to_end
