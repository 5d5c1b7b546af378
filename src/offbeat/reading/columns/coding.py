"""The items of one variable, and which of them each cell holds."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints, Ragged
from offbeat.data.bins import Range
from offbeat.data.items import Item, Items
from offbeat.data.letters import position_in
from offbeat.data.variables import Variable
from offbeat.reading.columns.dates import calendar_place
from offbeat.reading.records import flatten
from offbeat.reading.text import places

_FEW = 200  # values


@dataclass(frozen=True)
class Coding:
    """A variable's items: one for each state that occurs, then the marker of unknowns if needed."""

    variable: Variable
    states: pl.Series
    has_unknowns: bool

    @classmethod
    def of(cls, variable: Variable, values: pl.Series) -> "Coding":
        """Code a column whose clean values, with or without repeats, are `values`."""
        every = variable.states(values)
        states = every.drop_nulls().unique().sort()
        if variable.part and not position_in(variable.part):
            states = pl.Series(sorted(states, key=calendar_place), dtype=pl.String)
        return cls(variable, states, every.has_nulls())

    def __len__(self) -> int:
        return len(self.states) + self.has_unknowns

    def codes(self, cells: pl.Series) -> Ints:
        """Give each clean cell's place among the items. Its state must be one of theirs."""
        states = self.variable.states(cells)
        if states.dtype == pl.String:
            found = places(states, self.states).cast(pl.Int32)
            return found.fill_null(len(self.states)).to_numpy()
        return np.searchsorted(self.states.to_numpy(), states.to_numpy())  # NaN sorts last

    def items(self) -> list[Item] | pl.DataFrame:
        """Give a frame only where they are too many to be made one by one."""
        column, part, stem = self.variable.column, self.variable.part, self.variable.stem
        is_listed = isinstance(self, ListCoding)
        item = partial(Item, column=column, part=part, multivalued=is_listed)
        marker = [item(f"{stem}=?", unknown=True)] if self.has_unknowns else []
        if (bins := self.variable.bins) is not None:
            return [self.variable.item(bins.bounds(place)) for place in self.states] + marker
        if self.states.dtype != pl.String:
            return [self.variable.item(Range(x, True, x, True)) for x in self.states] + marker
        if len(self.states) <= _FEW:
            return [item(f"{stem}={text}", value=text) for text in self.states] + marker
        values = pl.DataFrame({"name": f"{stem}=" + self.states, "value": self.states})
        values = values.with_columns(
            column=pl.lit(column), part=pl.lit(part), multivalued=is_listed
        )
        return pl.concat([Items.from_frame(values).frame, Items.of(marker).frame])


class ListCoding(Coding):
    """The items of a column of lists: one for each value that any cell lists."""

    @classmethod
    def of(cls, variable: Variable, values: pl.Series) -> "ListCoding":
        return cls(variable, flatten(values)[1].unique().sort(), values.has_nulls())

    def lists(self, cells: pl.Series) -> Ragged:
        """Give the places of each clean cell's values, or of the marker where it is unknown."""
        lengths, values = flatten(cells.fill_null([None]))
        return Ragged.from_lengths(lengths, self.codes(values))
