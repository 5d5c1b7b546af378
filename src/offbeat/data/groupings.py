"""Ways to sort rows into groups that are finer than items: the strata of a test, or cuts to try."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints
from offbeat.data.bins import narrow_bins
from offbeat.data.hashing import scrambled
from offbeat.data.items import Subject
from offbeat.data.timeline import Timeline
from offbeat.data.variables import Variable, as_floats, tallied

_MOST_VALUES = 250  # of a category. Rarer ones share a group, as each would have few rows
_HELD_OUT = 5  # spans of time. A single one could miss a season, or a side of a comparison


class Cells(Protocol):
    @property
    def table(self) -> pl.DataFrame: ...
    @property
    def memo(self) -> dict[Hashable, Any]: ...


class Rows(Cells, Protocol):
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


def moments_of(rows: Cells, timeline: Timeline) -> Floats:
    """Give each row's moment, worked out once for all who ask."""
    if (key := ("moments", timeline)) not in rows.memo:
        rows.memo[key] = timeline.moments(rows.table)
    return np.asarray(rows.memo[key])


@dataclass(frozen=True)
class ByStretch:
    """Short stretches of time in order, and a last group for the rows whose time is unknown."""

    timeline: Timeline
    starts: tuple[float, ...]
    name, subject = "time", ("", None)

    def __len__(self) -> int:
        return len(self.starts) + 1

    def codes(self, rows: Cells) -> Ints:
        if (key := ("codes", self)) not in rows.memo:
            moments = moments_of(rows, self.timeline)
            places = np.searchsorted(self.starts[1:], moments, "right")
            rows.memo[key] = np.where(np.isnan(moments), len(self.starts), places).astype(np.int16)
        return np.asarray(rows.memo[key])

    def drawn(self, rows: Cells, share: float, seed: int) -> Bools:
        """Mark the rows of a few long, evenly spaced spans, which are this share of the whole."""
        n = len(self.starts)
        offset = scrambled(np.zeros(1, np.int64), seed)[0] / 2.0**64
        phases = (np.arange(n) * _HELD_OUT / n + offset) % 1
        is_drawn = np.zeros(len(self), bool)
        is_drawn[np.argsort(phases, kind="stable")[: min(max(round(share * n), 1), n - 1)]] = True
        return np.asarray(is_drawn[self.codes(rows)])


Grouping = ByVariable | BySize | ByItem | ByLength | ByStretch


def starts_of(groupings: Sequence[Grouping]) -> Ints:
    """Give the place of each one's first group among all, and last the number of groups."""
    return np.cumsum([0, *map(len, groupings)])
