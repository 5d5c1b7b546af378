"""What an item is, and the numbered list of a data set's items."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields
from functools import cached_property
from typing import Literal, Self

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Ints, Ragged

DatePart = Literal["month", "weekday", "hour"]


@dataclass(frozen=True)
class Item:
    """An item, defined fully enough to be counted again on other data.

    A basket item has only a name. A table item has a `column` and either a `value` or a range.
    """

    name: str
    column: str | None = None
    part: DatePart | None = None  # of a date column; `value` is then as `date_part` writes it
    value: str | None = None
    low: float | None = None  # None is no edge; dates are in seconds since 1970
    high: float | None = None
    closed: Literal["right", "left", "both", "none"] | None = None  # set on ranges alone
    unknown: bool = False  # marks the rows where the column is unknown; never part of a finding
    label: str | None = None  # what sentences say in place of the name
    negated: bool = False  # a user's "not ..."; in baskets, `value` then names what is lacking


def date_part(dates: pl.Expr, part: DatePart) -> pl.Expr:
    """Give the text that items use for a part of a date: `March`, `Monday` or `09`."""
    return dates.dt.strftime({"month": "%B", "weekday": "%A", "hour": "%H"}[part])


_TYPES = {"low": pl.Float64, "high": pl.Float64, "unknown": pl.Boolean, "negated": pl.Boolean}
_SCHEMA = pl.Schema({field.name: _TYPES.get(field.name, pl.String) for field in fields(Item)})


@dataclass(frozen=True, eq=False)
class Items:
    """Items by id, a frame row each. Names are unique, and ids don't depend on the order of rows.

    Findings list their items in the order of ids: by column for tables, by name for baskets.
    """

    frame: pl.DataFrame

    @classmethod
    def of(cls, items: Iterable[Item]) -> Self:
        return cls(pl.DataFrame([astuple(item) for item in items], _SCHEMA, orient="row"))

    @classmethod
    def from_frame(cls, frame: pl.DataFrame) -> Self:
        """Take a frame with some of `Item`'s fields; the rest get their defaults."""
        blanks = [pl.lit(None).alias(name) for name in _SCHEMA if name not in frame.columns]
        frame = frame.with_columns(blanks).select(_SCHEMA.names()).cast(_SCHEMA)
        return cls(frame.with_columns(pl.col("unknown", "negated").fill_null(False)))

    def __len__(self) -> int:
        return self.frame.height

    def __getitem__(self, item: int) -> Item:
        return Item(*self.frame.row(int(item)))

    @property
    def names(self) -> pl.Series:
        return self.frame["name"]

    @cached_property
    def labels(self) -> pl.Series:
        return self.frame["label"].fill_null(self.names)

    @cached_property
    def alphabetical(self) -> pl.Series:
        """Each item's place in the order of labels."""
        return self.labels.rank("ordinal")

    @cached_property
    def is_unknown(self) -> Bools:
        return self.frame["unknown"].to_numpy()

    @cached_property
    def variable(self) -> Ints:
        """A number shared by the items of one column or date part. Basket items have their own."""
        own = pl.int_range(pl.len(), dtype=pl.Int32)
        shared = pl.when(pl.col("column").is_null()).then(own)
        variable = shared.otherwise(pl.col("id").min().over("column", "part"))
        return self.frame.with_columns(id=own).select(variable).to_series().to_numpy(writable=True)

    @cached_property
    def unknown_item(self) -> Ints:
        """For each item, the id that marks its column as unknown, or -1."""
        by_variable = np.full(len(self), -1, np.int32)
        markers = np.flatnonzero(self.is_unknown)
        by_variable[self.variable[markers]] = markers
        return by_variable[self.variable]

    def known(self, itemsets: Ragged) -> Ragged:
        """Queries for the rows where the columns of each itemset (or its negation) are known."""
        items = np.where(itemsets.values < 0, ~itemsets.values, itemsets.values)
        markers = self.unknown_item[items]
        return ~itemsets.with_values(markers).keep(markers >= 0)

    def lacking(self, items: Ragged) -> Ragged:
        """Queries for "not Y": the column is known, and holds something else."""
        return ~items & self.known(items)
