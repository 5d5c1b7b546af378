"""Ways to sort rows into groups that are finer than items: the strata of a test, or cuts to try."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints
from offbeat.data.bins import narrow_bins
from offbeat.data.items import Subject
from offbeat.data.variables import Variable, as_floats, tallied

_MOST_VALUES = 250  # of a category. Rarer ones share a group, as each would have few rows


class Rows(Protocol):
    @property
    def table(self) -> pl.DataFrame: ...
    @property
    def sizes(self) -> Ints: ...
    def holding(self, name: str) -> Ints: ...


@dataclass(frozen=True)
class ByVariable:
    """A group for each value or narrow range, and a last one for unknown and rare values."""

    variable: Variable
    values: tuple[str, ...] = ()
    in_ranges: bool = False  # a group may hold several numbers, so they are only about equal

    @classmethod
    def of(cls, variable: Variable, table: pl.DataFrame, n_ranges: int) -> Self:
        cells = variable.values(variable.cells(table))
        if variable.is_category:
            tally = cells.drop_nulls().alias("value").value_counts()
            commonest = tally.sort("count", "value", descending=True).head(_MOST_VALUES)
            return cls(variable, tuple(commonest["value"]))
        values, counts = tallied(cells)
        unit = variable.unit(values, n_ranges)
        bins = narrow_bins(values, counts, n_ranges, unit)
        return cls(replace(variable, bins=bins), in_ranges=len(values) > len(bins.edges) + 1)

    @property
    def name(self) -> str:
        return self.variable.subject

    @property
    def subject(self) -> Subject:
        return self.variable.column, self.variable.part

    @property
    def edges(self) -> Floats:
        """The upper edge of each range but the last."""
        return np.array(
            [edge for edge, _ in self.variable.bins.edges] if self.variable.bins else []
        )

    def __len__(self) -> int:
        return 1 + (len(self.edges) + 1 if self.variable.bins else len(self.values))

    def codes(self, rows: Rows) -> Ints:
        return self.codes_in(rows.table)

    def codes_in(self, table: pl.DataFrame) -> Ints:
        cells, last = self.variable.values(self.variable.cells(table)), len(self) - 1
        if self.variable.bins is None:
            places = cells.cast(pl.Enum(self.values), strict=False).to_physical()
            return places.cast(pl.Int32).fill_null(last).to_numpy()
        numbers = as_floats(cells)
        return np.where(np.isnan(numbers), last, self.variable.bins.place(numbers))


@dataclass(frozen=True)
class BySize:
    """Baskets of one size, or where they are large, of sizes within a tenth of each other."""

    name, subject = "basket size", ("", None)
    tops = np.array(
        sorted({*np.floor(1.1 ** np.arange(100))})
    )  # the last group has any that are larger

    def __len__(self) -> int:
        return len(self.tops)

    def codes(self, rows: Rows) -> Ints:
        return self.tops[:-1].searchsorted(rows.sizes)


@dataclass(frozen=True)
class ByItem:
    """The rows without and with the mark in one column of a matrix."""

    name: str

    @property
    def subject(self) -> Subject:
        return self.name, None

    def __len__(self) -> int:
        return 2

    def codes(self, rows: Rows) -> Ints:
        return np.bincount(rows.holding(self.name), minlength=len(rows.sizes))


@dataclass(frozen=True)
class ByLength:
    """Rows that list equally many values in a column. Who ticks many boxes ticks more of each."""

    column: str

    @property
    def name(self) -> str:
        return f"the number of values in {self.column}"

    @property
    def subject(self) -> Subject:
        return self.name, None

    def __len__(self) -> int:
        return len(BySize.tops) + 1

    def codes(self, rows: Rows) -> Ints:
        lengths = rows.table.get_column(self.column).alias("").list.len()
        places = BySize.tops[:-1].searchsorted(lengths.fill_null(0).to_numpy())
        return np.where(lengths.is_null().to_numpy(), len(BySize.tops), places)


Grouping = ByVariable | BySize | ByItem | ByLength


def starts_of(groupings: Sequence[Grouping]) -> Ints:
    """Give the place of each one's first group among all, and last the number of groups."""
    return np.cumsum([0, *map(len, groupings)])
