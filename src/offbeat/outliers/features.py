"""Variables as columns of one matrix of numbers, and the way back to words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints
from offbeat.data.bins import FEW, Bins, Range
from offbeat.data.durations import DAY
from offbeat.data.items import DatePart
from offbeat.data.schema import Column, Schema
from offbeat.data.variables import Variable, as_floats
from offbeat.text.quoting import quotation
from offbeat.text.wording import having

SMALLEST_SUBGROUP = 25  # rows; in fewer, the tenths that a fence is fitted by are too unsteady
# A number is near constant only in a narrow range, so subgroups ask for finer bins than patterns
# do: one for each hundred rows, and no more than a column of few values has.
_ROWS_A_BIN, _MOST_BINS = 100, FEW
_MOST_CATEGORIES = 250  # that have a bin each, so that a bin's place fits in a byte
_PARTS: tuple[DatePart, ...] = ("weekday", "hour")
_HUGE = 1e50  # squares, sums and ratios of numbers between this and its inverse stay finite


@dataclass(frozen=True)
class Feature(Variable):
    """A variable as numbers. Dates become seconds, categories their codes, and unknowns NaN."""

    # Commonest first. A category that is not among them gets the next code.
    categories: tuple[str, ...] = ()
    continuous: bool = False  # it has too many values for a bin each, so its edges are arbitrary
    cuts: Bins | None = None  # the user's ranges, once `bins` holds those fitted to the data
    roles: tuple[str, ...] = ()  # its column's. Only one feature has that of money

    def with_categories(self, table: pl.DataFrame) -> Self:
        if not self.is_category:
            return self
        counts = self.cells(table).alias("value").drop_nulls().value_counts()
        ordered = counts.sort("count", "value", descending=[True, False])
        return replace(self, categories=tuple(ordered["value"]))

    def with_bins(self, values: Floats) -> Self:
        """Fit bins to encoded values: one for each of a few values, or else ranges."""
        if self.is_category:
            return self
        distinct, counts = np.unique(observed(values), return_counts=True)
        if len(distinct) <= FEW:
            return replace(self, bins=Bins.at(distinct[:-1].tolist()), cuts=self.bins)
        rows = int(counts.sum())
        wanted = min(max(rows // _ROWS_A_BIN, 2), _MOST_BINS)
        # The commonest value uses up as many bins as it would fill, or the rest would be slivers.
        wanted -= max(round(wanted * int(counts.max()) / rows) - 1, 0)
        bins = self.discretised(distinct, counts, wanted).bins
        assert bins is not None
        # Small data keeps its halves, by which it is ranked, though they are no subgroups.
        bins = bins.merged(distinct, counts, min(SMALLEST_SUBGROUP, rows // 4))
        return replace(self, bins=bins, continuous=True, cuts=self.bins)

    @property
    def grouping(self) -> Self:
        """The feature as it makes subgroups: by the user's cuts, where there are any.

        Its own values are still judged in the fitted bins, since one cut would hide their shape.
        """
        return self if self.cuts is None else replace(self, bins=self.cuts, continuous=False)

    @property
    def size(self) -> int:
        """The number of bins. One more, the last, takes unknowns and the rarest categories."""
        if self.bins is None:
            return min(len(self.categories), _MOST_CATEGORIES)
        return len(self.bins.edges) + 1

    def places(self, values: Floats) -> Ints:
        """Give the bin of each encoded value."""
        places = np.minimum(values, self.size) if self.bins is None else self.bins.place(values)
        return np.where(np.isnan(values), self.size, places).astype(np.intp)

    def cells(self, table: pl.DataFrame) -> pl.Series:
        return self.values(cells_of(table, self.column))

    def encode(self, table: pl.DataFrame) -> Floats:
        if table.get_column(self.column).null_count() == table.height:
            return np.full(table.height, np.nan)
        cells = self.cells(table)
        if self.is_category:
            codes = cells.cast(pl.Enum(self.categories), strict=False).to_physical()
            values = codes.cast(pl.Float64).fill_null(len(self.categories)).to_numpy()
            return np.where(cells.is_null().to_numpy(), np.nan, values)
        if self.is_temporal:
            return as_floats(cells)
        values = cells.cast(pl.Float64).clip(-_HUGE, _HUGE).to_numpy()
        return np.where(np.abs(values) < 1 / _HUGE, 0, values)

    def quote(self, value: float | str, *, exact: bool = False) -> str:
        """Quote an encoded value as the data would write it, or a category's own text."""
        if isinstance(value, str):
            text = value
        elif self.is_category:
            is_listed = value < len(self.categories)
            text = self.categories[int(value)] if is_listed else "a value that the sample lacks"
        elif abs(value) == _HUGE:  # larger numbers were cut to this
            text = f"{value:g} or {'more' if value > 0 else 'less'}"
        else:
            text = self.show(value, exact=exact)
        return quotation(text, self.column)

    def having(self, value: float) -> str:
        return having(self.column, self.quote(value), is_text=self.is_category)

    def condition(self, place: int, members: Floats) -> str:
        """Write `age 50` or `age over 30 and at most 40`, for a bin and the values in it."""
        if self.bins is None or (self.cuts is None and members.min() == members.max()):
            return self.having(members[0])
        span = self.bins.bounds(place)
        return f"{self.column} {self.within(span, members)}"

    def within(self, span: Range, values: Floats) -> str:
        """Write a range so that a filter finds the same ones among these values."""
        has_hours = self.scale == "date" and bool((values % DAY).any())

        def write(edge: float) -> str:
            # Among times, a bare date would read as the whole of that day.
            return self.quote(edge, exact=True) + (" 00:00" if has_hours and not edge % DAY else "")

        return self.phrase(span, write)


def features_of(table: pl.DataFrame, columns: Sequence[Column], schema: Schema) -> list[Feature]:
    numbers = {one.name for one in columns if one.type == "number"}
    money = [name for name in schema["money"] if name in numbers][:1]
    schema = schema.with_role("money", dict.fromkeys(money, ""))
    features = (Feature.of(one, cells_of(table, one.name)) for one in columns)
    return [
        replace(one.with_categories(table), roles=tuple(schema.roles_of(one.column)))
        for one in features
    ]


def money_among(features: Sequence[Feature]) -> int | None:
    return next((j for j, feature in enumerate(features) if "money" in feature.roles), None)


def date_parts(table: pl.DataFrame, features: Iterable[Feature]) -> list[Feature]:
    """Give the weekday and the hour of each date: a posting on a Sunday is odd."""
    dates = [one.column for one in features if one.scale == "date" and not one.is_monthly]
    return [Feature(name, part=part).with_categories(table) for name in dates for part in _PARTS]


def cells_of(table: pl.DataFrame, name: str) -> pl.Series:
    """Give a column under its name in quotes, since Polars takes a bare `^a$` for a pattern."""
    return table.get_column(name).alias(repr(name))


def encode(features: Sequence[Feature], table: pl.DataFrame) -> Floats:
    values = np.empty((table.height, len(features)), order="F")
    for place, feature in enumerate(features):
        values[:, place] = feature.encode(table)
    return values


def observed(values: Floats) -> Floats:
    """Leave out the unknowns."""
    return values[~np.isnan(values)]
