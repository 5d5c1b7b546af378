"""What a condition is about: a column, or a part of its cells. Patterns and outliers share it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints
from offbeat.data.bins import DEFAULT_BINS, Bins, Range, Unit, choose_bins
from offbeat.data.durations import DAY, unit_of, write_duration
from offbeat.data.items import Item, date_part, gap
from offbeat.data.letters import letters_at, position_in
from offbeat.data.notation import show_date, show_number, show_time, write_date, write_number
from offbeat.data.schema import Column

# A duration is in seconds. So are a date and a time of day, counted from 1970.
Scale = Literal["category", "number", "duration", "date", "time"]
# A time that has no date is kept on the first day of 1970, or by spreadsheets on the last of 1899.
_NO_DATE = (0, -25568, -25569)


@dataclass(frozen=True)
class Variable:
    """A condition on it names a value or, where it has bins, one of their ranges."""

    column: str
    scale: Scale = "category"
    part: str | None = None  # of a date or of a string of letters, taken as a category
    bins: Bins | None = None
    since: str | None = None  # where the part is a gap, which is a duration
    is_monthly: bool = False  # its dates are years and months, kept as their first days

    @classmethod
    def of(cls, column: Column, cells: pl.Series) -> Self:
        """Describe a column from its clean cells. It has bins only if the user gave cuts."""
        scale: Scale = "duration" if column.is_duration else "number"
        if cells.dtype == pl.String:
            scale = "category"
        elif cells.dtype.is_temporal():
            scale = "time" if is_time_of_day(cells) and column.precision != "month" else "date"
        bins = Bins.at(column.cuts) if column.cuts else None
        return cls(column.name, scale, bins=bins, is_monthly=column.precision == "month")

    @property
    def is_category(self) -> bool:
        return self.scale == "category"

    @property
    def is_temporal(self) -> bool:
        return self.scale in ("date", "time")

    @property
    def subject(self) -> str:
        if self.since:
            return f"the time from {self.since} to {self.column}"
        article = "" if position_in(self.part) else "the "
        return f"{article}{self.part} of {self.column}" if self.part else self.column

    @property
    def stem(self) -> str:
        """What its items' names start with."""
        if position := position_in(self.part):
            return f"{self.column}[{position}]"
        return f"{self.column}.{self.part}" if self.part else self.column

    def discretised(self, values: Floats, counts: Ints, wanted: int | None) -> Self:
        """Choose about so many ranges for rising, distinct values, unless these are few."""
        unit = self.unit(values, wanted or DEFAULT_BINS)
        return replace(self, bins=choose_bins(values, counts, wanted, unit))

    def unit(self, values: Floats, n_ranges: int) -> Unit:
        if self.is_temporal:  # an instant is round in the unit of a range's width
            finest = 1 if (values % DAY).any() else DAY
            return lambda _: max(unit_of((values[-1] - values[0]) / n_ranges), finest)
        return unit_of if self.scale == "duration" else None

    def cells(self, table: pl.DataFrame) -> pl.Series:
        if self.since:
            return gap(table, self.column, self.since)
        return table.get_column(self.column).alias("")

    def values(self, cells: pl.Series) -> pl.Series:
        """Give the clean cells of its column, or its part of each."""
        if self.part is None or self.since:
            return cells
        if position := position_in(self.part):
            return pl.select(letters_at(pl.lit(cells), position)).to_series()
        # A part is the same throughout an hour, and hours are far fewer than cells.
        hours = cells.dt.truncate("1h")
        distinct = hours.drop_nulls().unique()
        texts = pl.select(date_part(pl.lit(distinct), self.part)).to_series()
        return hours.replace_strict(distinct, texts, default=None, return_dtype=pl.String)

    def states(self, cells: pl.Series) -> pl.Series:
        """Give each clean cell's state: a text, a number or a range's place. Null is unknown."""
        if self.bins is None:
            return self.values(cells)
        return pl.Series(self.bins.place(as_floats(cells))).set(cells.is_null(), None)

    def show(self, number: float, *, exact: bool = False) -> str:
        """Write a value for a sentence. An edge must be `exact`, or a filter finds other rows."""
        if self.scale == "duration":
            return write_duration(number)
        if self.scale == "date":
            return show_date(number)[: len("2024-03") if self.is_monthly else None]
        return (show_time if self.scale == "time" else show_number)(number, exact=exact)

    def phrase(self, span: Range, write: Callable[[float], str]) -> str:
        """Say `over 30 and at most 40`, or of dates `after 2024-03-01 and up to 2024-06-01`."""
        above, below = "over", "at most" if span.has_high else "under"
        if self.is_temporal:
            above, below = "after", "up to" if span.has_high else "before"
        ends = ((above, span.low), (below, span.high))
        return " and ".join(f"{word} {write(edge)}" for word, edge in ends if edge is not None)

    def item(self, span: Range) -> Item:
        """Make the condition that a cell is in a range, which may be a single number."""
        column = f"{self.column}-{self.since}" if self.since else self.column
        low, high = span.low, span.high
        of = Item(column, self.column, self.part, low=low, high=high, since=self.since)
        write: Callable[[float], str] = write_date if self.is_temporal else write_number
        if self.scale == "duration" or self.is_monthly:
            write = self.show
        if low is not None and low == high:
            return replace(of, name=f"{column}={write(low)}", value=write(low), closed="both")
        name = column
        if low is not None:
            name = f"{column}>{write(low)}" if high is None else f"{write(low)}<{column}"
        if high is not None:
            name += f"{'<=' if span.has_high else '<'}{write(high)}"
        # Edges alone lack a unit.
        value = None if self.scale == "number" else self.phrase(span, write)
        return replace(of, name=name, value=value, closed=span.closed)


def tallied(cells: pl.Series) -> tuple[Floats, Ints]:
    """Give the distinct known numbers or dates, rising, and their counts."""
    return np.unique(as_floats(cells.drop_nulls()), return_counts=True)


def is_time_of_day(cells: pl.Series) -> bool:
    return cells.dtype.is_temporal() and bool(cells.dt.epoch("d").is_in(_NO_DATE).all())


def as_floats(cells: pl.Series) -> Floats:
    """Give numbers, or dates as seconds since 1970. NaN is unknown."""
    numbers = cells.dt.epoch("us") / 1e6 if cells.dtype.is_temporal() else cells
    return np.asarray(numbers.to_numpy(), np.float64)


def whole_column(variable: Variable) -> Item:
    """Make the item that stands for a column of numbers: it holds wherever that is known."""
    name = f"{variable.column}-{variable.since}" if variable.since else variable.column
    return Item(name, variable.column, variable.part, closed="both", since=variable.since)


def is_whole_column(item: Item) -> bool:
    return item.closed is not None and item.low is None and item.high is None


def numbers_of(item: Item, table: pl.DataFrame) -> Floats:
    """Give the numbers that an item is a condition on. NaN is unknown."""
    cells = Variable(str(item.column), "number", item.part, since=item.since).cells(table)
    return as_floats(cells if cells.dtype.is_temporal() else cells.cast(pl.Float64, strict=False))
