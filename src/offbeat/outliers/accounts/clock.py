"""The time of each row, from one column or from several."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats
from offbeat.data.durations import DAY, HOUR, MINUTE
from offbeat.data.variables import as_floats, is_time_of_day
from offbeat.data.zones import offsets_of
from offbeat.errors import InputError, OptionError
from offbeat.outliers.features import cells_of, observed
from offbeat.reading.columns.months import month_numbers
from offbeat.text.messages import Message, flag
from offbeat.text.wording import RecordNumber

_TIME_OF_DAY = r"(?i)^(\d{1,2}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?\s*(?:([ap])\.?m\.?)?$"
_FORMS = "a date, a number, or columns in this order: a date or year,month,day, then a time of day"
_USAGE = Message("{--time} takes {forms}.", forms=_FORMS)


def is_calendar(table: pl.DataFrame, names: Sequence[str]) -> bool:
    """Tell dates from a plain count, whose unit is not known."""
    return len(names) > 1 or table.get_column(names[0]).dtype.is_temporal()


def times_of(table: pl.DataFrame, names: Sequence[str]) -> Floats:
    """Give seconds since 1970, or a lone column's own numbers. NaN is unknown."""
    columns = [cells_of(table, name) for name in names]
    if columns[0].null_count() < table.height and is_time_of_day(columns[0]):
        template = "{--time}: {name!r} holds times of day alone. Name the date first: {example}."
        example = flag("time", f"DATE,{names[0]}")
        raise OptionError(Message(template, name=names[0], example=example))
    if columns[0].dtype.is_temporal():
        seconds, rest = as_floats(columns[0]), columns[1:]
        seconds = seconds // DAY * DAY if rest else seconds
    elif len(columns) == 1:
        return _numbers(columns[0]).to_numpy()
    elif len(columns) >= 3:
        seconds, rest = _days(columns[:3]) * DAY, columns[3:]
    else:
        raise OptionError(_USAGE)
    if len(rest) > 3:
        raise OptionError(_USAGE)
    for column, unit in zip(rest, (HOUR, MINUTE, 1), strict=False):
        seconds = seconds + _time_of_day(column, unit)
    return seconds


def offsets_in(table: pl.DataFrame, names: Sequence[str], times: Floats) -> Floats | None:
    """Give each time's offset from UTC, if it has one. Whole days need none: each counts as one."""
    known = [one for name in names if (one := offsets_of(table, name)) is not None]
    return as_floats(known[-1]) if known and (observed(times) % DAY).any() else None


def _numbers(column: pl.Series) -> pl.Series:
    return _all_read(column, column.cast(pl.Float64, strict=False))


def _all_read(column: pl.Series, read: pl.Series) -> pl.Series:
    unread = (read.is_null() & column.is_not_null()).arg_true()
    if len(unread):
        template = "{--time}: cannot read {cell!r} in column {name}, row {row}. It takes {forms}."
        cell, row = column[unread[0]], RecordNumber(unread[0] + 1)
        raise InputError(Message(template, cell=cell, name=column.name, row=row, forms=_FORMS))
    return read


def _days(columns: list[pl.Series]) -> Floats:
    year, month, day = columns
    if month.dtype == pl.String:
        numbers = month_numbers(month.drop_nulls().unique().to_list())
        month = month.replace({name: str(number) for name, number in numbers.items()})
    parts = [
        _numbers(part).cast(pl.Int64, strict=False).cast(pl.String) for part in (year, month, day)
    ]
    text = (parts[0] + "-" + parts[1] + "-" + parts[2]).alias(",".join(c.name for c in columns))
    dates = text.str.extract(r"^(\d{4}-.*)").str.to_date("%Y-%m-%d", strict=False)
    return _all_read(text, dates).to_physical().cast(pl.Float64).to_numpy()


def _time_of_day(column: pl.Series, unit: int) -> Floats:
    if column.dtype.is_temporal():
        return as_floats(column) % DAY
    if column.dtype == pl.String and column.str.contains(":").any():
        hour, minute, second, half = column.str.extract_groups(_TIME_OF_DAY).struct.unnest()
        hours = hour.cast(pl.Float64)
        halves = 12 * (half.str.to_lowercase() == "p").cast(pl.Float64)
        hours = (hours % 12 + halves).fill_null(hours)
        seconds = (
            HOUR * hours + MINUTE * minute.cast(pl.Float64) + second.cast(pl.Float64).fill_null(0)
        )
    else:
        seconds = _numbers(column) * unit
    possible = pl.select(pl.when(seconds.is_between(0, DAY)).then(seconds)).to_series()
    return np.asarray(_all_read(column, possible).to_numpy())
