"""The axis of a plot, with its ticks written as the data would write them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from offbeat.data.durations import DAY, HOUR, MINUTE, write_duration
from offbeat.data.notation import are_years, show_date, show_figure, show_number, show_time

_TICKS = 4  # at most, which is what fits across a phone
_DAYS = 3  # an axis that spans more has no times of day
_MARGIN = 0.04  # of the span, so that no point lies on the edge
_MILLION = 10**6
_CLOCK_STEPS = (
    *(1, 5, 15, 30, MINUTE, 5 * MINUTE, 15 * MINUTE, 30 * MINUTE),
    *(HOUR, 2 * HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR),
)
_FIRST_DATE, _LAST_DATE = -62135596800, 253402300799  # of the years 1 to 9999, in seconds


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]

    @classmethod
    def of(cls, values: Sequence[float], scale: str | None = None, title: str = "") -> Self:
        """Span some numbers. A "date", a "time" or a "duration" is in seconds, a "count" whole."""
        low, high = min(values), max(values)
        margin = high * _MARGIN - low * _MARGIN or abs(high) * 1e-9 + 1
        low, high = low - margin * (scale != "count"), high + margin
        if scale == "date":  # months are not all as long, so the ticks are the first and the last
            ends = dict.fromkeys([min(values), max(values)])
            unit = DAY if high - low > _DAYS * DAY else 1
            return cls(
                title, low, high, [(end, written(end // unit * unit, scale)) for end in ends]
            )
        step = _step(max(high / _TICKS - low / _TICKS, scale in ("count", "time")), scale)
        places = range(math.ceil(low / step), math.floor(high / step) + 1)
        ticks = [float(f"{place * step:.15g}") for place in places] or [min(values)]
        # Rows of zeros are hard to count, and leave no room between the ticks.
        if scale != "duration" and step >= _MILLION and max(-low, high) < 1000 * step:
            return cls(title, low, high, [(tick, show_figure(tick)) for tick in ticks])
        is_year = are_years(*ticks)
        return cls(title, low, high, [(tick, written(tick, scale, is_year)) for tick in ticks])

    @classmethod
    def of_names(cls, names: Sequence[str]) -> Self:
        """Give each name a lane, at 0, 1 and so on."""
        return cls("", -0.5, len(names) - 0.2, list(enumerate(names)))


def written(value: float, scale: str | None, is_year: bool | None = None) -> str:
    if scale == "date" and _FIRST_DATE <= value <= _LAST_DATE:
        return show_date(value)
    if scale == "time":
        return "24:00" if value == DAY else show_time(value, exact=True)
    if scale == "count":
        return f"{value:,.0f}"
    if scale == "duration" and value:
        return write_duration(value)
    return show_number(value, exact=True, is_year=is_year)


def _step(least: float, scale: str | None) -> float:
    """Give the smallest round step that is not less."""
    unit = 1
    if scale in ("time", "duration") and least >= 1:
        if least <= _CLOCK_STEPS[-1]:
            return next(step for step in _CLOCK_STEPS if step >= least)
        unit, least = DAY, max(least / DAY, 1)
    power = 10.0 ** math.floor(math.log10(max(least, 1e-300)))
    return unit * next(times * power for times in (1, 2, 5, 10) if times * power >= least)
