"""The items of one column or date part, and which of them each cell holds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints
from offbeat.data.bins import Bins
from offbeat.data.durations import write_duration
from offbeat.data.items import DatePart, Item, Items, date_part
from offbeat.reading.columns.dates import calendar_place, write_date
from offbeat.reading.columns.numbers import write_number
from offbeat.reading.text import places

_CLOSED: dict[tuple[bool, bool], Literal["right", "left", "both", "none"]] = {
    (False, True): "right",
    (True, False): "left",
    (True, True): "both",
    (False, False): "none",
}


@dataclass(frozen=True)
class Variable:
    """What items say about a column: its value, the range that holds it, or a part of its date."""

    column: str
    part: DatePart | None = None
    bins: Bins | None = None
    is_duration: bool = False

    def states(self, cells: pl.Series) -> pl.Series:
        """Give each clean cell's state: a text, a number or a range's place. Null is unknown."""
        if self.part:
            # A part is the same throughout an hour, and hours are far fewer than cells.
            hours = cells.dt.truncate("1h")
            distinct = hours.drop_nulls().unique()
            texts = pl.select(date_part(pl.lit(distinct), self.part)).to_series()
            return hours.replace_strict(distinct, texts, default=None, return_dtype=pl.String)
        if self.bins is None:
            return cells
        return pl.Series(self.bins.place(_as_floats(cells))).set(cells.is_null(), None)


@dataclass(frozen=True)
class Coding:
    """A variable's items: one for each state that occurs, then the marker of unknowns if needed."""

    variable: Variable
    states: pl.Series
    has_unknowns: bool
    dated: bool

    @classmethod
    def of(cls, variable: Variable, values: pl.Series) -> "Coding":
        """Code a column whose clean values, with or without repeats, are `values`."""
        states = variable.states(values).drop_nulls().unique().sort()
        if variable.part:
            states = pl.Series(sorted(states, key=calendar_place), dtype=pl.String)
        return cls(variable, states, values.has_nulls(), values.dtype.is_temporal())

    def __len__(self) -> int:
        return len(self.states) + self.has_unknowns

    def codes(self, cells: pl.Series) -> Ints:
        """Give each clean cell's place among the items. Its state must be one of theirs."""
        states = self.variable.states(cells)
        if states.dtype == pl.String:
            found = places(states, self.states).cast(pl.Int32)
            return found.fill_null(len(self.states)).to_numpy()
        return np.searchsorted(self.states.to_numpy(), states.to_numpy())  # NaN sorts last

    def items(self) -> pl.DataFrame:
        column, part = self.variable.column, self.variable.part
        stem = f"{column}.{part}" if part else column
        listed = []
        if self.variable.bins is not None:
            listed = [self._range(*self.variable.bins.bounds(place)) for place in self.states]
        elif self.states.dtype != pl.String:
            listed = [self._range(number, True, number, True) for number in self.states]
        if self.has_unknowns:
            listed.append(Item(f"{stem}=?", column, part, unknown=True))
        frame = Items.of(listed).frame
        if self.states.dtype != pl.String:
            return frame
        values = pl.DataFrame({"name": f"{stem}=" + self.states, "value": self.states})
        values = values.with_columns(column=pl.lit(column), part=pl.lit(part))
        return pl.concat([Items.from_frame(values).frame, frame])

    def _range(self, low: float | None, from_low: bool, high: float | None, to_high: bool) -> Item:
        column = self.variable.column
        write: Callable[[float], str] = (
            write_duration if self.variable.is_duration else write_number
        )
        above, below = "over", "at most" if to_high else "under"
        if self.dated:
            write, above, below = write_date, "after", "up to"
        if low is not None and low == high:
            return Item(f"{column}={write(low)}", column, None, write(low), low, high, "both")
        name, phrases = column, []
        if low is not None:
            name = f"{column}>{write(low)}" if high is None else f"{write(low)}<{column}"
            phrases.append(f"{above} {write(low)}")
        if high is not None:
            name += f"{'<=' if to_high else '<'}{write(high)}"
            phrases.append(f"{below} {write(high)}")
        value = None if write is write_number else " and ".join(phrases)  # edges alone lack a unit
        return Item(name, column, None, value, low, high, _CLOSED[from_low, to_high])


def _as_floats(cells: pl.Series) -> Floats:
    return (cells.dt.epoch("us") / 1e6 if cells.dtype.is_temporal() else cells).to_numpy()
