"""Times with a zone. A table has a column of their clock times, and one of offsets from UTC.

So hours, weekdays and printed values are local, and only what compares or subtracts two times needs
the offsets. A time with no zone has no instant, and is held against the other's clock.
"""

import polars as pl

from offbeat.data.durations import PER_SECOND


def offsets_name(column: str) -> str:
    return f"{column}\toffset"  # a source's names are tidied, so none has a tab


def source_names(table: pl.DataFrame) -> list[str]:
    """Name a typed table's columns, but for those of offsets."""
    return [name for name in table.columns if "\t" not in name]


def offsets_of(table: pl.DataFrame, column: str) -> pl.Series | None:
    """Give the seconds by which each cell's clock is ahead of UTC, if the column has a zone."""
    offsets = table.get_column(offsets_name(column), default=None)
    return None if offsets is None else offsets.alias("")


def instants(table: pl.DataFrame, column: str) -> pl.Series:
    """Give a column's times in UTC if it has a zone, and otherwise its cells as they are."""
    cells, offsets = table.get_column(column).alias(""), offsets_of(table, column)
    if offsets is None or not isinstance(cells.dtype, pl.Datetime):
        return cells
    unit = cells.dtype.time_unit
    return cells - (offsets.cast(pl.Int64) * PER_SECOND[unit]).cast(pl.Duration(unit))


def write_offset(seconds: float) -> str:
    """
    >>> write_offset(19_800), write_offset(-3_600)
    ('+05:30', '-01:00')
    """
    hours, minutes = divmod(abs(int(seconds)) // 60, 60)
    return f"{'-' if seconds < 0 else '+'}{hours:02}:{minutes:02}"
