"""Turn a column's cells into clean values of its type."""

from dataclasses import dataclass, field

import polars as pl

from offbeat.data.durations import PER_SECOND
from offbeat.data.schema import ColumnKind, Precision
from offbeat.reading.columns.dates import (
    Counting,
    as_datetimes,
    from_numbers,
    offsets_in,
    parse_dates,
    parse_iso,
    parse_months,
)
from offbeat.reading.columns.lists import split_cells
from offbeat.reading.columns.numbers import DurationStyle, NumberStyle, finite
from offbeat.reading.columns.strings import clean_strings
from offbeat.reading.options import DateOrder
from offbeat.reading.records import as_lists, flatten
from offbeat.reading.text import UNTIDY, as_text, blank_out, per_distinct, tidy_cells
from offbeat.text.messages import Text

UNKNOWN = ("", "?")  # in any column; the question mark is how UCI and Weka write it
_UNCLEAN = rf"{UNTIDY}|^\??$"
_FEW = 10_000  # cells


@dataclass(frozen=True)
class ColumnType:
    """How to clean a column's cells. A cell's result never depends on the other cells."""

    kind: ColumnKind
    missing: tuple[str, ...] = ()
    style: NumberStyle = field(default_factory=NumberStyle)
    order: DateOrder = "dmy"
    language: str = "en"  # of the names of months
    counting: Counting | None = None  # of dates that are written as numbers
    precision: Precision = "time"
    offsets: tuple[int, ...] = ()  # from UTC, that its times have; the commonest is first
    has_nanoseconds: bool = False  # in its times that are text
    spellings: dict[str, str] = field(default_factory=dict)
    verbatim: bool = False  # each spelling is a value of its own
    is_tidy: bool = False  # the reader made its cells, so they need no cleaning
    separator: str = ","  # between the values of a list
    letters: str = ""  # the alphabet of a column of sequences
    whole: bool = False  # codes that a spreadsheet may have saved as 17850.0
    # Whether the cells showed their decimal mark or date order, or allowed two readings.
    proven: bool = False
    doubt: str | None = None  # a cell that can be read in two ways
    doubtful: tuple[str, ...] = ()  # all such cells, if they are few enough to be slips
    notes: tuple[Text, ...] = ()

    @property
    def is_duration(self) -> bool:
        return isinstance(self.style, DurationStyle)

    def clean(self, cells: pl.Series) -> pl.Series:
        """Give String, Float64, Datetime or List(String) cells, null where unknown."""
        if self.is_tidy and cells.dtype == pl.String:
            return blank_out(cells, self.missing) if self.missing else cells
        if self.kind == "list":
            return self._clean_lists(cells)
        if self.kind == "date" and is_dated(cells):
            if self.missing:
                cells = cells.clone().scatter(_as_local(cells).is_in(self.missing).arg_true(), None)
            return as_datetimes(cells)
        if self.kind == "date":
            cells = blank_out(as_text(cells), (*UNKNOWN, *self.missing))
            dates = parse_iso(cells)
            return per_distinct(cells, self._clean_texts) if dates is None else dates
        if self.kind != "number":
            return self._clean_texts(_as_local(cells))
        numbers = as_numbers(cells)
        if numbers is None:
            numbers = self.style.parse_plain(cells := as_text(cells))
        if numbers is None:
            numbers = per_distinct(cells, self._clean_texts)
        if not self.missing:
            return numbers
        placeholders = self.style.parse(pl.Series(self.missing)).drop_nulls().to_list()
        return numbers.set(numbers.is_in(placeholders).fill_null(False), None)

    def offsets_of(self, cells: pl.Series) -> pl.Series:
        """Give each cell's offset from UTC. One that has none takes the commonest."""
        return offsets_in(cells).fill_null(self.offsets[0]).cast(pl.Int32)

    def _clean_lists(self, cells: pl.Series) -> pl.Series:
        if cells.dtype != pl.List:
            cells = split_cells(known_texts(cells, self.missing), self.separator)
        lengths, values = flatten(cells)
        lists = (
            as_lists(lengths, self._clean_texts(as_text(values)))
            .list.drop_nulls()
            .list.unique()
            .list.sort()
        )
        return pl.select(pl.when(cells.is_not_null()).then(lists).alias(cells.name)).to_series()

    def _clean_texts(self, texts: pl.Series) -> pl.Series:
        texts = known_texts(texts, self.missing)
        if self.kind == "number":
            return self.style.parse(texts)
        if self.kind == "sequence":
            return clean_strings(texts, self.letters)
        if self.kind == "date":
            if self.precision == "month":
                return parse_months(texts, self.language)
            if self.has_nanoseconds:
                rest = texts.str.extract(r"\.\d{6}(\d{3})").cast(pl.Int64).fill_null(0)
                coarse = parse_dates(texts.str.replace(r"(\.\d{6})\d+", "${1}"), self.order)
                return coarse.cast(pl.Datetime("ns")) + rest.cast(pl.Duration("ns"))
            dates = parse_dates(texts, self.order, self.language)
            if self.counting:
                return dates.fill_null(from_numbers(self.style.parse(texts), self.counting))
            return dates
        if self.whole:
            texts = blank_out(per_distinct(texts, _without_point_zero), self.missing)
        return texts.replace(self.spellings) if self.spellings else texts


def _without_point_zero(texts: pl.Series) -> pl.Series:
    return texts.str.replace(r"^(-?\d+)\.0+$", "${1}")


def _as_local(cells: pl.Series) -> pl.Series:
    """Give cells as text, and typed times without their zone, as a user would name them."""
    return as_text(cells.dt.replace_time_zone(None) if cells.dtype == pl.Datetime else cells)


def known_texts(cells: pl.Series, missing: tuple[str, ...]) -> pl.Series:
    """Give cells as tidy text, null where they are unknown."""
    texts = _as_local(cells)
    # Each of Polars' calls has a fixed cost, which a wide table pays for every column.
    if len(texts) <= _FEW and not missing and not texts.str.contains(_UNCLEAN).any():
        return texts
    return blank_out(tidy_cells(texts), (*UNKNOWN, *missing))


def is_dated(cells: pl.Series) -> bool:
    return cells.dtype in (pl.Date, pl.Datetime, pl.Time)


def as_numbers(cells: pl.Series) -> pl.Series | None:
    if isinstance(cells.dtype, pl.Duration):
        # NumPy divides exactly, where Polars multiplies by the reciprocal.
        seconds = cells.to_physical().to_numpy() / PER_SECOND[cells.dtype.time_unit]
        return pl.Series(cells.name, seconds, pl.Float64, nan_to_null=True)
    if cells.dtype in (pl.Float32, pl.Float16):  # by way of text, so that 0.1 stays 0.1
        return finite(cells.cast(pl.String).cast(pl.Float64))
    return finite(cells.cast(pl.Float64)) if cells.dtype.is_numeric() else None
