"""Lengths of time. They are mined as numbers of seconds, and always said with their unit."""

import math
import re

import numpy as np
import polars as pl

from offbeat.text.wording import counted

PER_SECOND = {"ms": 10**3, "us": 10**6, "ns": 10**9}  # Polars' units of time
MINUTE, HOUR, DAY = 60, 3_600, 86_400
_UNITS = {"days": DAY, "h": HOUR, "min": MINUTE}
_NOUNS = {DAY: "day", HOUR: "hour", MINUTE: "minute", 1: "second"}
_NUMBER = r"\d+(?:\.\d+)?"
# As pandas and Python write them: `1 days 02:00:00` and `1 day, 2:00:00`.
WITH_DAYS = r"^-?\d+ days?,? \+?\d+:\d\d"
_CLOCK = rf"^(?:(?P<days>-?\d+) days?,? )?[+-]?(?P<h>\d+):(?P<min>[0-5]\d)(?::(?P<s>{_NUMBER}))?$"
# Hours that no clock shows: more than 24, or fewer than 0.
OFF_THE_CLOCK = r"^(-\d+|\d{3,}|[3-9]\d|2[5-9]):[0-5]\d(:|$)|^24:[0:]*[1-9]"
_WORDS = "^-?" + "".join(
    rf"(?:(?P<{unit}>{_NUMBER}) ?{spelling} ?)?"
    for unit, spelling in {"days": "d(?:ays?)?", "h": "h", "min": "min", "s": "s"}.items()
) + "$"  # fmt: skip


def looks_like_duration(text: str) -> bool:
    return re.match(f"{WITH_DAYS}|{OFF_THE_CLOCK}", text) is not None


def parse_durations(texts: pl.Series) -> pl.Series:
    """Give the seconds in `1 days 02:00:00`, `26:00`, `1 h 30 min` or a bare number, or null."""

    def seconds(pattern: str) -> pl.Expr:
        fields = pl.first().str.extract_groups(pattern).struct
        parts = [fields[unit].cast(pl.Float64) * size for unit, size in (_UNITS | {"s": 1}).items()]
        return pl.when(pl.coalesce(parts).is_not_null()).then(pl.sum_horizontal(parts))

    # Before a clock, days carry their own sign.
    is_negative = pl.first().str.starts_with("-") & ~pl.first().str.contains(WITH_DAYS)
    bare = pl.first().cast(pl.Float64, strict=False)
    sign = pl.when(is_negative).then(-1).otherwise(1)
    either = pl.coalesce(bare, sign * pl.coalesce(seconds(_CLOCK), seconds(_WORDS)))
    return texts.to_frame().select(either.alias(texts.name)).to_series()


def duration_text(nanoseconds: int) -> str:
    """Write a cell as pandas does. Only the days carry a sign."""
    seconds, fraction = divmod(nanoseconds, 10**9)
    days, seconds = divmod(seconds, DAY)
    clock = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    clock += f".{fraction:09}".rstrip("0").rstrip(".")
    return f"{days} days {'+' if days < 0 else ''}{clock}"


def write_duration(seconds: float) -> str:
    """Write a length for a sentence, with nothing rounded away.

    >>> write_duration(5400), write_duration(86_400.5), write_duration(0)
    ('1 h 30 min', '1 day 0.5 s', '0 s')
    """
    whole, _, fraction = np.format_float_positional(abs(float(seconds)), 9).partition(".")
    rest, parts = int(whole), []
    for unit, size in _UNITS.items():
        count, rest = divmod(rest, size)
        if count:
            parts.append("1 day" if (count, unit) == (1, "days") else f"{count} {unit}")
    last = f"{rest}.{fraction}".rstrip("0").rstrip(".")
    if last != "0" or not parts:
        parts.append(f"{last} s")
    return ("-" if seconds < 0 else "") + " ".join(parts)


def rough_duration(seconds: float, *, up: bool = False) -> str:
    """Write a length in one unit, rounded to the nearest or `up`.

    >>> rough_duration(5400), rough_duration(7300), rough_duration(7300, up=True)
    ('90 minutes', '2 hours', '3 hours')
    """
    unit = unit_of(seconds)
    return counted(math.ceil(seconds / unit) if up else round(seconds / unit), _NOUNS[unit])


def unit_of(seconds: float) -> int:
    """Give the seconds in the unit that a person would count this length in."""
    return next((size for size in _UNITS.values() if abs(seconds) >= 2 * size), 1)
