"""Typed columns as one matrix of numbers, and the way back to words."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, Self

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints
from offbeat.data.durations import write_duration
from offbeat.data.hashing import Hashes
from offbeat.data.items import DatePart, date_part
from offbeat.text.quoting import quotation

DAY = 86_400
_PARTS: tuple[DatePart, ...] = ("weekday", "hour")
_EPOCH = datetime(1970, 1, 1)
_HUGE = 1e50  # squares, sums and ratios of numbers between this and its inverse stay finite


@dataclass(frozen=True, eq=False)
class Feature:
    """A column. Dates become seconds since 1970, categories their codes, and unknowns NaN."""

    name: str
    kind: Literal["number", "date", "time", "category"]
    # Commonest first. A category that is not among them gets the next code.
    categories: tuple[str, ...] = ()
    part: DatePart | None = None  # of a date column, taken as a category
    is_duration: bool = False  # a number of seconds

    @classmethod
    def of(
        cls,
        table: pl.DataFrame,
        name: str,
        part: DatePart | None = None,
        *,
        is_duration: bool = False,
    ) -> Self:
        cells = cells_of(table, name, part)
        if cells.dtype.is_temporal():
            return cls(name, "time" if is_time_of_day(cells) else "date")
        if cells.dtype != pl.String:
            return cls(name, "number", is_duration=is_duration)
        counts = cells.alias("value").drop_nulls().value_counts()
        ordered = counts.sort("count", "value", descending=[True, False])
        return cls(name, "category", tuple(ordered["value"]), part)

    @property
    def subject(self) -> str:
        return f"the {self.part} of {self.name}" if self.part else self.name

    @property
    def axis(self) -> str:
        """What a picture calls its numbers."""
        return self.name + " (seconds)" * self.is_duration

    def cells(self, table: pl.DataFrame) -> pl.Series:
        return cells_of(table, self.name, self.part)

    @property
    def is_category(self) -> bool:
        return self.kind == "category"

    def encode(self, table: pl.DataFrame) -> Floats:
        column = self.cells(table)
        if column.null_count() == len(column):
            return np.full(len(column), np.nan)
        if self.is_category:
            codes = column.cast(pl.Enum(self.categories), strict=False).to_physical()
            values = codes.cast(pl.Float64).fill_null(len(self.categories)).to_numpy()
            return np.where(column.is_null().to_numpy(), np.nan, values)
        if self.kind != "number":
            return seconds_of(column)
        values = column.cast(pl.Float64).clip(-_HUGE, _HUGE).to_numpy()
        return np.where(np.abs(values) < 1 / _HUGE, 0, values)

    def show(self, value: float | str) -> str:
        """Quote an encoded value as the data would write it, or a category's own text."""
        return quotation(value if isinstance(value, str) else self._written(value), self.name)

    def _written(self, value: float) -> str:
        if self.is_category:
            return self.categories[int(value)]
        if self.kind == "number":
            return write_duration(value) if self.is_duration else show_number(value)
        return show_date(value) if self.kind == "date" else show_time(value)


def features_of(table: pl.DataFrame, durations: Collection[str] = ()) -> list[Feature]:
    """Take every column, then the weekday and hour of each date: a posting on a Sunday is odd."""
    features = [Feature.of(table, name, is_duration=name in durations) for name in table.columns]
    dates = [feature.name for feature in features if feature.kind == "date"]
    return features + [Feature.of(table, name, part) for name in dates for part in _PARTS]


def is_time_of_day(column: pl.Series) -> bool:
    """Tell times that have no date: they are kept on the first day of 1970 or the last of 1899."""
    if not column.dtype.is_temporal():
        return False
    return bool(column.dt.epoch("d").is_in([0, -25568, -25569]).all())


def cells_of(table: pl.DataFrame, name: str, part: DatePart | None = None) -> pl.Series:
    """Give a column under its name in quotes, since Polars takes a bare `^a$` for a pattern."""
    cells = table.get_column(name).alias(repr(name))
    return cells if part is None else pl.select(date_part(pl.lit(cells), part)).to_series()


def seconds_of(dates: pl.Series) -> Floats:
    return np.asarray(dates.dt.epoch("us").cast(pl.Float64).to_numpy() / 1e6)


def show_number(value: float) -> str:
    """Keep six digits, and every digit of a sum of money."""
    if abs(value) == _HUGE:  # larger numbers were cut to this
        return f"{value:g} or {'more' if value > 0 else 'less'}"
    if abs(value) >= 1e15 or 0 < abs(value) < 1e-4:
        return f"{value:.6g}"
    places = max(2, 5 - math.floor(math.log10(abs(value)))) if value else 1
    comma = "," if abs(value) >= 10_000 else ""  # a year takes none
    return f"{value + 0.0:{comma}.{places}f}".rstrip("0").rstrip(".")


def show_date(seconds: float) -> str:
    text = (_EPOCH + timedelta(seconds=math.floor(seconds))).isoformat(" ")
    return text.removesuffix(":00").removesuffix(" 00:00")


def show_time(seconds: float) -> str:
    return f"{_EPOCH + timedelta(seconds=math.floor(seconds % DAY)):%H:%M}"


def encode(features: Sequence[Feature], table: pl.DataFrame) -> Floats:
    values = np.empty((table.height, len(features)), order="F")
    for place, feature in enumerate(features):
        values[:, place] = feature.encode(table)
    return values


def known(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def sample_of(rows: int, most: int, seed: int) -> Ints:
    """Choose at most `most` of the rows at random, in their own order."""
    if rows <= most:
        return np.arange(rows)
    return np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))


def drawn(hashes: Hashes, most: int, seed: int) -> Ints:
    """Choose rows by a hash of their contents, so that their order in the source has no say."""
    return np.argsort(hashes)[sample_of(len(hashes), most, seed)]
