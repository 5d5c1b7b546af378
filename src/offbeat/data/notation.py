"""Numbers and dates as text. `write_` is for an item's name, and `show_` for a sentence."""

import math
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats
from offbeat.data.durations import DAY, unit_of

_EPOCH = datetime(1970, 1, 1)
_UNITS = {86_400: "days", 3_600: "hours", 60: "minutes", 1: "seconds"}


def write_number(number: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(number) + 0.0).removesuffix(".0")


def write_date(seconds: float) -> str:
    instant = pl.Series([round(seconds * 1e6)]).cast(pl.Datetime("us"))
    text = str(instant.dt.strftime("%Y-%m-%dT%H:%M:%S")[0])
    return text.removesuffix("T00:00:00").removeprefix("1970-01-01T")


def show_number(value: float, *, exact: bool = False) -> str:
    """Keep six digits, and every digit of a sum of money. If `exact`, round nothing away.

    >>> show_number(12345.678), show_number(12345.678, exact=True)
    ('12,345.68', '12345.678')
    """
    if abs(value) >= 1e15 or 0 < abs(value) < 1e-4:
        text = f"{value:.6g}"
    else:
        places = max(2, 5 - math.floor(math.log10(abs(value)))) if value else 1
        comma = "," if abs(value) >= 10_000 else ""  # a year takes none
        text = f"{value + 0.0:{comma}.{places}f}".rstrip("0").rstrip(".")
    return write_number(value) if exact and float(text.replace(",", "")) != value else text


def show_figure(figure: float, pair: tuple[float, float], *, is_duration: bool = False) -> str:
    """Give three digits of an average, or as many as tell a pair of them apart."""
    a, b = pair[0] / 2, pair[1] / 2  # halved, as their difference can overflow
    unit = unit_of(2 * max(abs(a), abs(b))) if is_duration else 1
    figure, apart = figure / unit, abs(a - b) / unit
    places = 2 - min((math.floor(math.log10(x)) for x in (abs(figure), 20 * apart) if x), default=0)
    comma = "," if abs(figure) >= 10_000 else ""  # a year takes none
    text = f"{round(figure, max(places, 0)) + 0:{comma}.{max(places, 0)}f}"
    if abs(figure) >= 1e15 or places > 9:
        text = f"{figure:.3g}"
    elif places > 0:
        text = text.rstrip("0").rstrip(".")
    return f"{text} {_UNITS[unit]}" if is_duration else text


def print_alike(a: Floats, b: Floats) -> Bools:
    """Mark the pairs that differ in no digit that `show_number` keeps, or only by its rounding."""
    size = np.maximum(np.abs(a), np.abs(b)).clip(1e-290)
    unit = 10.0 ** (np.floor(np.log10(size)) - 5)
    unit = np.where(size < 1e15, unit.clip(max=0.01), unit)
    return np.asarray((np.abs(a - b) < unit / 2) | (np.round(a / unit) == np.round(b / unit)))


def show_date(seconds: float) -> str:
    text = (_EPOCH + timedelta(seconds=math.floor(seconds))).isoformat(" ")
    return text.removesuffix(":00").removesuffix(" 00:00")


def show_time(seconds: float, *, exact: bool = False) -> str:
    """Give the hour and the minute. If `exact`, give any seconds too."""
    text = f"{_EPOCH + timedelta(seconds=math.floor(seconds % DAY)):%H:%M:%S}"
    return text.removesuffix(":00") if exact else text[:-3]
