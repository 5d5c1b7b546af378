"""Recognise the time of a row, and the columns that are parts of it."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from offbeat.data.recoding import holds_numbers
from offbeat.data.timeline import Gives, Timeline
from offbeat.data.variables import is_time_of_day
from offbeat.engine.minable import Minable
from offbeat.reading import words
from offbeat.reading.columns.months import month_numbers
from offbeat.reading.records import column_of
from offbeat.reading.schema.cells import Evidence, Reasons, grouping_of

_DATE = ("year", "month", "day")
_PARTS: tuple[Gives, ...] = ("year", "month", "day", "hour", "minute")
_SPANS = {"month": (0, 12), "day": (1, 31), "hour": (0, 24), "minute": (0, 59)}
_YEARS, _RECENT_YEARS = (1500, 2200), (1900, 2050)  # under a year's heading, and under any other
_CALENDAR = ("%Y", "%m", "%d", "%u", "%j", "%V", "%H", "%M", "%Y%m", "%q", "%Y%q")
NO_TIME = "{name!r} holds no dates, numbers or months, so it cannot be the time."
_FEWEST_ROWS = 30  # in fewer, two columns can group the rows alike by chance


def may_be_time(data: Minable, name: str) -> bool:
    kinds = {one.name: one.kind for one in data.columns}
    if kinds.get(name) in (None, "date", "number"):
        return name in kinds
    cells = column_of(data.overview(), name)
    return holds_numbers(cells) or (
        cells.dtype == pl.String and _are_months(cells.drop_nulls().unique())
    )


def timeline_of(data: Minable, names: Sequence[str]) -> Timeline | None:
    """Work out what each of a time's columns gives. The largest part comes first."""
    if not names or data.overview().height == 0:
        return None
    first, *others = (column_of(data.overview(), name).drop_nulls() for name in names)
    start = _PARTS.index("hour")
    if first.dtype.is_temporal():
        gives: list[Gives] = ["clock" if is_time_of_day(first) else "date"]
    else:
        gives = [_gives(names[0], first)]
        start = _PARTS.index(gives[0]) + 1 if gives[0] in _PARTS else len(_PARTS)
    for cells, part in zip(others, _PARTS[start:], strict=False):
        gives.append("clock" if cells.dtype.is_temporal() else part)
    texts = [c for c, part in zip((first, *others), gives, strict=False) if part == "month"]
    months = [name for cells in texts if cells.dtype == pl.String for name in cells.unique().sort()]
    return Timeline(tuple(names[: len(gives)]), tuple(gives), tuple(month_numbers(months).items()))


def _gives(name: str, cells: pl.Series) -> Gives:
    """Tell a year, a month or an hour from a mere number, which may count days or trials."""
    numbers = cells.cast(pl.Float64, strict=False).drop_nulls().to_numpy()
    if not len(numbers):
        return "month"
    low, high = numbers.min(), numbers.max()
    is_short = words.is_about(name, "short year") and low >= 50 and high <= 99
    least, most = _YEARS if words.mentions(name, "year", "date", "time") else _RECENT_YEARS
    if is_short or least <= low <= high <= most:
        return "year"
    for part in ("month", "hour"):
        if words.mentions(name, part) and _SPANS[part][0] <= low <= high <= _SPANS[part][1]:
            return part
    return "number"


def largest_first(names: Sequence[str]) -> list[str]:
    """Put a time's columns in order, where their headings show `day,month,year` or the like."""
    date = [n for part in _DATE for n in names[:3] if words.is_about(n, part)]
    return [*date, *names[3:]] if len(date) == len(set(date)) == len(_DATE) else list(names)


def time_in(seen: Evidence) -> Reasons:
    if dates := [name for name in seen.named("date") if not is_time_of_day(seen.values[name])]:
        name = min(dates, key=lambda n: (words.mentions(n, "planned"), seen.known_share(n) < 0.9))
        clocks = [other for other in seen.named("date") if other not in dates]
        found = {name: "the only date" if len(dates) == 1 else "the first full column of dates"}
        if seen.columns[name].precision == "day" and len(clocks) == 1:
            found[clocks[0]] = "the time of day beside that date"
        return found
    if decimal := next((n for n in seen.named("number") if _is_decimal_year(seen, n)), None):
        return {decimal: "years with fractions"}
    return _calendar(seen)


def date_parts_in(seen: Evidence, time: Sequence[str]) -> Reasons:
    """Find the columns that a calendar gives, once the time is known."""
    parts = _parts(seen)
    found = {name: f"{part}s" for part, name in parts.items()}
    dates = _dates(seen, time)
    if dates is not None and "year" in parts and parts["year"] not in time:
        is_same = column_of(seen.sample, parts["year"]) == dates.dt.year()
        found = found if 2 * is_same.sum() > len(dates) else {}  # else they are of another date
    if dates is not None and len(dates) >= _FEWEST_ROWS:
        distinct = dates.drop_nulls().unique()
        each = (
            dates.replace_strict(distinct, distinct.dt.strftime(one), default=None)
            for one in _CALENDAR
        )
        calendar = {grouping_of(part) for part in each}
        for name in seen.named("number", "category"):
            is_open = name not in time and len(seen.values[name]) < len(distinct)
            if is_open and grouping_of(column_of(seen.sample, name)) in calendar:
                found[name] = f"it follows the calendar of {time[0]}"
    return found


def _calendar(seen: Evidence) -> Reasons:
    """Give a year, month and day that stand in columns of their own, as far as they go on."""
    parts, found = _parts(seen), Reasons()
    for part in ("year", *_SPANS):
        if part in parts:
            found[parts[part]] = f"{part}s"
        elif found or part != "year":
            break
    return found


def _parts(seen: Evidence) -> dict[str, str]:
    """A part is known by its range, and by its heading or its place after the larger one."""
    names = [name for name, one in seen.columns.items() if one.chosen and len(seen.values[name])]
    named = [n for n in names if words.mentions(n, "year") and _spans(seen, n, *_YEARS)]
    named += [
        n
        for n in seen.named("number")
        if words.is_about(n, "short year") and _spans(seen, n, 50, 99)
    ]
    years = named or [
        name
        for name in seen.named("number")
        if _spans(seen, name, *_RECENT_YEARS) and _are_even(seen.values[name].to_numpy())
    ]
    parts = {"year": years[0]} if years else {}
    last = parts.get("year")
    for part, (low, high) in _SPANS.items():
        fitting = [n for n in names if n not in parts.values() and _spans(seen, n, low, high, part)]
        named = [n for n in fitting if words.mentions(n, part) and "week" not in n.lower()]
        after = names[names.index(last) + 1 :][:1] if last and part in ("month", "day") else []
        whole = [n for n in after if n in fitting and len(seen.values[n]) == high]
        if last := next(iter(named + whole), None):
            parts[part] = last
    if len(parts) == 1 and len(seen.values[next(iter(parts.values()))]) == 1:
        return {}
    return parts


def _spans(seen: Evidence, name: str, low: int, high: int, part: str = "") -> bool:
    values = seen.values[name]
    if values.dtype == pl.String and part == "month":
        return _are_months(values)
    return seen.is_whole(name) and values[0] >= low and values[-1] <= high


def _are_months(values: pl.Series) -> bool:
    is_few = len(values) <= 24  # with two spellings of each
    return is_few and len(month_numbers(values.to_list())) > 0.9 * len(values)


def _are_even(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return bool(np.mean(steps == steps.min()) > 0.8)


def _is_decimal_year(seen: Evidence, name: str) -> bool:
    values = seen.values[name].to_numpy()
    is_named = words.mentions(name, "year", "date", "time")
    low, high = _YEARS if is_named else _RECENT_YEARS
    if values[0] < low or values[-1] > high or seen.is_whole(name):
        return False
    return is_named or bool(np.abs(values * 12 - np.round(values * 12)).max() < 0.1)  # months


def _dates(seen: Evidence, time: Sequence[str]) -> pl.Series | None:
    """Give the sample's dates, if the time has whole days."""
    cells = [column_of(seen.sample, name) for name in time]
    if cells and cells[0].dtype.is_temporal():
        return cells[0]
    if len(cells) < 3 or not all(map(seen.is_whole, time[:3])):
        return None
    year, month, day = (one.cast(pl.Int64, strict=False).cast(pl.String) for one in cells[:3])
    return (year + "-" + month + "-" + day).str.to_datetime("%Y-%m-%d", strict=False)
