"""Numbers and dates as text. `write_` is for an item's name, and `show_` for a sentence."""

import math
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats
from offbeat.data.durations import DAY, unit_of

_EPOCH = datetime(1970, 1, 1)
_UNITS = {86_400: "days", 3_600: "hours", 60: "minutes", 1: "seconds"}
_LARGE = {12: "trillion", 9: "billion", 6: "million"}
YEARS = (1800, 2100)  # numbers that all lie between these are written as years, with no comma


def write_number(number: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(number) + 0.0).removesuffix(".0")


def write_date(seconds: float) -> str:
    instant = pl.Series([round(seconds * 1e6)]).cast(pl.Datetime("us"))
    text = str(instant.dt.strftime("%Y-%m-%dT%H:%M:%S")[0])
    return text.removesuffix("T00:00:00").removeprefix("1970-01-01T")


def are_years(*numbers: float) -> bool:
    return all(YEARS[0] <= number <= YEARS[1] for number in numbers)


def show_number(value: float, *, exact: bool = False, is_year: bool | None = None) -> str:
    """Keep six digits, and every digit of a sum of money. If `exact`, round nothing away.

    >>> show_number(12345.678), show_number(12345.678, exact=True), show_number(1999)
    ('12,345.68', '12,345.678', '1999')
    """
    if is_year is None:
        is_year = are_years(value) and value % 1 == 0
    comma = "" if is_year else ","
    if abs(value) >= 1e15 or 0 < abs(value) < 1e-4:
        text = f"{value:.6g}"
    else:
        places = max(2, 5 - math.floor(math.log10(abs(value)))) if value else 1
        text = f"{value + 0.0:{comma}.{places}f}".rstrip("0").rstrip(".")
    if exact and float(text.replace(",", "")) != value:
        return f"{float(value):{comma}}".removesuffix(".0")
    return text


def show_amount(value: float) -> str:
    return show_number(value, is_year=False)


def show_figure(
    figure: float, pair: tuple[float, float] = (0, 0), *, is_duration: bool = False
) -> str:
    """Give three digits of a computed figure, or as many as tell a pair of them apart.

    >>> show_figure(207_488), show_figure(16_950_402), show_figure(11_022, (11_022, 11_810))
    ('207,000', '17 million', '11,020')
    """
    a, b = pair[0] / 2, pair[1] / 2  # halved, as their difference can overflow
    unit = unit_of(2 * max(abs(a), abs(b))) if is_duration else 1
    figure, apart = figure / unit, abs(a - b) / unit
    sizes = [math.floor(math.log10(x)) for x in (abs(figure), 20 * apart) if 0 < x < math.inf]
    places, comma, word = 2 - min(sizes, default=0), ",", ""
    if not is_duration and are_years(figure, *pair):
        places, comma = max(places, 0), ""
    if abs(figure) >= 1e15 or places > 9:
        text = f"{figure:.{min(places + sizes[0] + 1, 6)}g}"
    else:
        figure = round(figure, places) + 0
        power = next((one for one in _LARGE if abs(figure) >= 10**one), 0)
        if power and places + power <= 3:  # more decimals are harder to read than the digits
            figure, places, word = figure / 10**power, places + power, f" {_LARGE[power]}"
        text = f"{figure:{comma}.{max(places, 1)}f}".rstrip("0").rstrip(".") + word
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
