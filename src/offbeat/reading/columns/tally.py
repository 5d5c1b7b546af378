"""A column, reduced to all that planning needs to know of it."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from offbeat.reading.records import column_of
from offbeat.reading.text import as_text


@dataclass(frozen=True)
class Tally:
    """A column's distinct values and how often each occurs. Null may be one of them."""

    name: str
    values: pl.Series
    counts: pl.Series

    @classmethod
    def of(cls, frame: pl.DataFrame, name: str) -> Self:
        cells = column_of(frame, name)
        is_list = isinstance(cells.dtype, pl.List) and not cells.dtype.inner.is_nested()
        if (cells.dtype.is_nested() and not is_list) or cells.dtype == pl.Object:
            cells = as_text(cells)
        values, counts = cells.value_counts()
        return cls(name, values, counts.cast(pl.Int64))

    @property
    def total(self) -> int:
        return int(self.counts.sum())

    def where(self, mask: pl.Series) -> Self:
        return type(self)(self.name, self.values.filter(mask), self.counts.filter(mask))

    def commonest(self, most: int = 2_000) -> Self:
        """Keep enough values to show how they are written. Ties are broken evenly."""
        frame = pl.DataFrame({"value": self.values, "count": self.counts})
        if frame.height > most:
            frame = frame.top_k(most, by=["count", pl.col("value").hash()])
        return type(self)(self.name, frame["value"], frame["count"])

    def known_as(self, values: pl.Series) -> Self:
        """Recount with each value replaced, leaving out those that became null."""
        frame = pl.DataFrame({"value": values, "count": self.counts})
        frame = frame.drop_nulls() if values.has_nulls() else frame
        if values is not self.values and frame["value"].n_unique() < frame.height:
            frame = frame.group_by("value").sum()
        return type(self)(self.name, frame["value"], frame["count"])
