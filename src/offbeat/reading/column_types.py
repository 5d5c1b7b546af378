"""Decide what a column holds, from its distinct values and their counts alone."""

from dataclasses import dataclass, field, replace
from typing import Self

import polars as pl

from offbeat.dataset import ColumnKind
from offbeat.reading.bins import FEW
from offbeat.reading.dates import (
    HAS_OFFSET,
    Counting,
    DateOrder,
    as_datetimes,
    find_counting,
    from_numbers,
    may_be_dates,
    parse_dates,
    parse_iso,
)
from offbeat.reading.names import is_named, may_name_a_code, names_a_code, names_a_date, names_an_id
from offbeat.reading.numbers import NOT_AVAILABLE, NumberStyle, find_unit, finite
from offbeat.reading.options import Settings
from offbeat.reading.records import column_of
from offbeat.reading.text import as_text, blank_out, merge_case, per_distinct, tidy_cells
from offbeat.reading.wording import counted, quoted, some

UNKNOWN = ("", "?")
_STRAY_SHARE = 0.02  # of cells that may be text in a column of numbers or dates
_MANY = 20  # distinct values, below which a column is never taken for an identifier by its values
_DIGIT_CODE = r"^0\d+$|^\d{16,}$"  # a float would lose the zeros, or the last digits


@dataclass(frozen=True)
class Tally:
    """A column's distinct values and how often each occurs. Null may be one of them."""

    name: str
    values: pl.Series
    counts: pl.Series

    @classmethod
    def of(cls, frame: pl.DataFrame, name: str) -> Self:
        cells = column_of(frame, name)
        if cells.dtype.is_nested() or cells.dtype == pl.Object:
            cells = as_text(cells)
        values, counts = cells.value_counts()
        return cls(name, values, counts.cast(pl.Int64))

    @property
    def total(self) -> int:
        return int(self.counts.sum())

    def where(self, mask: pl.Series) -> Self:
        return type(self)(self.name, self.values.filter(mask), self.counts.filter(mask))

    def known_as(self, values: pl.Series) -> Self:
        """Recount with each value replaced, leaving out those that became null."""
        frame = pl.DataFrame({"value": values, "count": self.counts}).drop_nulls()
        if not values.equals(self.values, check_dtypes=True):
            frame = frame.group_by("value").sum()
        return type(self)(self.name, frame["value"], frame["count"])


@dataclass(frozen=True)
class ColumnType:
    """How to clean a column's cells. A cell's result never depends on the other cells."""

    kind: ColumnKind
    missing: tuple[str, ...] = ()
    style: NumberStyle = field(default_factory=NumberStyle)
    order: DateOrder = "dmy"
    counting: Counting | None = None  # of dates that are written as numbers
    spellings: dict[str, str] = field(default_factory=dict)
    whole: bool = False  # codes that a spreadsheet may have saved as 17850.0
    # Whether the cells showed their decimal mark or date order, or allowed two readings.
    proven: bool = False
    doubt: str | None = None  # a cell that can be read in two ways
    notes: tuple[str, ...] = ()

    def clean(self, cells: pl.Series) -> pl.Series:
        """Give String, Float64 or Datetime cells, null where unknown."""
        if self.kind == "date" and _is_dated(cells) and not self.missing:
            return as_datetimes(cells)
        if self.kind == "date":
            cells = blank_out(as_text(cells), (*UNKNOWN, *self.missing))
            dates = parse_iso(cells)
            return per_distinct(cells, self._clean_texts) if dates is None else dates
        if self.kind != "number":
            return self._clean_texts(as_text(cells))
        numbers = _as_numbers(cells)
        if numbers is None:
            numbers = self.style.parse_plain(cells := as_text(cells))
        if numbers is None:
            numbers = per_distinct(cells, self._clean_texts)
        if not self.missing:
            return numbers
        placeholders = self.style.parse(pl.Series(self.missing)).drop_nulls().to_list()
        return numbers.set(numbers.is_in(placeholders).fill_null(False), None)

    def _clean_texts(self, texts: pl.Series) -> pl.Series:
        texts = known_texts(texts, self.missing)
        if self.kind == "number":
            return self.style.parse(texts)
        if self.kind == "date":
            dates = parse_dates(texts, self.order)
            if self.counting:
                return dates.fill_null(from_numbers(self.style.parse(texts), self.counting))
            return dates
        if self.whole:
            texts = blank_out(per_distinct(texts, _without_point_zero), self.missing)
        return texts.replace(self.spellings) if self.spellings else texts


def _without_point_zero(texts: pl.Series) -> pl.Series:
    return texts.str.replace(r"^(-?\d+)\.0+$", "${1}")


def _has_point_zero(cells: pl.Series) -> bool:
    return cells.dtype == pl.String and cells.str.contains(r"^\s*-?\d+\.0+\s*$").any()


def known_texts(cells: pl.Series, missing: tuple[str, ...]) -> pl.Series:
    return blank_out(tidy_cells(as_text(cells)), (*UNKNOWN, *missing))


def decide_type(
    tally: Tally, settings: Settings, *, categorical: bool = False, first: bool = False
) -> ColumnType:
    """Type one column. `first` marks the leftmost of several, where row numbers usually stand."""
    if _is_dated(tally.values) and not categorical:
        return ColumnType("date", settings.missing)
    if categorical:
        return _category(tally, settings, forced=True)
    cut = tally.name in settings.cuts
    found: ColumnType | None = ColumnType("number", settings.missing)
    if _as_numbers(tally.values) is None:
        texts = tally.known_as(known_texts(tally.values, settings.missing))
        found = _numbers(texts, settings, cut) or _dates(texts, settings)
    elif tally.values.dtype.is_integer() and (tally.values.cast(pl.Float64).abs() >= 1e15).any():
        found = found if cut else None
    if found is None:
        return _category(tally, settings)
    if found.kind == "date":
        return found
    numbers = tally.known_as(found.clean(tally.values))
    if not len(numbers.values):
        return found
    if names_a_date(tally.name) and (counting := find_counting(numbers.values)):
        notes = (*found.notes, f"{quoted(tally.name)}: took the numbers for dates, as {counting}.")
        return ColumnType("date", settings.missing, found.style, counting=counting, notes=notes)
    if cut or not (numbers.values == numbers.values.floor()).all():
        return found
    if _numbers_rows(numbers, first):
        return ColumnType("identifier", settings.missing, whole=_has_point_zero(tally.values))
    long = len(numbers.values) > FEW and (numbers.values.abs() >= 100).any()
    if names_a_code(tally.name) or (long and may_name_a_code(tally.name)):
        return _category(tally, settings, coded=True)
    return found


def _is_dated(cells: pl.Series) -> bool:
    return cells.dtype in (pl.Date, pl.Datetime, pl.Time)


def _as_numbers(cells: pl.Series) -> pl.Series | None:
    if cells.dtype == pl.Duration:
        return cells.dt.total_microseconds() / 1e6
    if cells.dtype in (pl.Float32, pl.Float16):  # by way of text, so that 0.1 stays 0.1
        return finite(cells.cast(pl.String).cast(pl.Float64))
    return finite(cells.cast(pl.Float64)) if cells.dtype.is_numeric() else None


def _numbers_rows(numbers: Tally, first: bool) -> bool:
    """Whether whole numbers just count the rows."""
    size, values = len(numbers.values), numbers.values.to_numpy()
    if size < 3 or numbers.total > size:
        return False
    if is_named(numbers.name, "counter"):
        return True
    if values.max() - values.min() != size - 1:
        return False
    return first and size >= (_MANY if values.min() in (0, 1) else 10 * _MANY)


def _category(
    tally: Tally, settings: Settings, *, forced: bool = False, coded: bool = False
) -> ColumnType:
    texts = known_texts(tally.values, settings.missing)
    whole = _has_point_zero(texts) and (coded or texts.str.contains(r"^-?\d+(\.0+)?$").all())
    found = ColumnType("category", settings.missing, whole=bool(whole))
    known = tally.known_as(found.clean(texts) if whole else texts)
    size, total = len(known.values), known.total
    if not forced and size > 2:
        # A few rows of anything can all differ, so there the name must say it.
        named = size == total and names_an_id(tally.name)
        spaces = known.values.str.count_matches(" ", literal=True).sum()
        if size > _MANY and spaces >= 3 * size and 4 * size > total:
            return replace(found, kind="text")
        if named or (size > _MANY and 2 * size > total):
            return replace(found, kind="identifier")
    if coded or settings.keep_case:
        return replace(found, proven=coded)
    spellings, notes = merge_case(known.values, known.counts, quoted(tally.name))
    return replace(found, spellings=spellings, notes=tuple(notes))


def _numbers(texts: Tally, settings: Settings, cut: bool) -> ColumnType | None:
    values = texts.values
    if not _mostly(texts, values.str.contains(r"^.{0,5}\d[^:]*$"), cut):
        return None
    if not cut and values.str.contains(_DIGIT_CODE).any():
        return None
    # 12E3 among plain digits is a part number. Programs write 1.2e4 or 1e+04.
    if not cut and values.str.contains(r"^\d+E\d+$").any() and values.str.contains(r"^\w+$").all():
        return None
    unit = None
    if values.str.contains(r"[^\d.,eE+-]").any():
        unit = find_unit(values, texts.counts, words=cut or len(values) > FEW)
    marks = settings.decimal or (".," if values.str.contains("[.,]").any() else ".")
    readings = {mark: NumberStyle(mark, unit).parse(values) for mark in marks}
    totals = {mark: texts.where(readings[mark].is_not_null()).total for mark in marks}
    mark = max(marks, key=totals.__getitem__)
    tied = len(marks) == 2 and totals["."] == totals[","]
    notes = _strays(texts, readings[mark], "a number", cut)
    if notes is None:
        return None
    return ColumnType(
        "number",
        settings.missing,
        NumberStyle(mark, unit),
        proven=len(marks) == 2 and not tied,
        doubt=_first_difference(values, readings["."], readings[","]) if tied else None,
        notes=notes,
    )


def _dates(texts: Tally, settings: Settings) -> ColumnType | None:
    values = texts.values
    if not _mostly(texts, may_be_dates(values), False):
        return None
    orders: list[DateOrder] = [settings.date_order or "dmy"]
    # Nobody writes the month first with points.
    if not settings.date_order and values.str.contains(r"^\d\d?[-/ ]\d\d?[-/ ]\d").any():
        orders.append("mdy")
    elif values.str.contains(r"^\d\.\d\d?\.\d\d$").any() and not settings.date_order:
        return None  # version numbers
    readings = {order: parse_dates(values, order) for order in orders}
    totals = {order: texts.where(readings[order].is_not_null()).total for order in orders}
    order = max(orders, key=totals.__getitem__)
    tied = len(orders) == 2 and totals["dmy"] == totals["mdy"]
    notes = _strays(texts, readings[order], "a date", False)
    if notes is None:
        return None
    if values.str.contains(HAS_OFFSET).any():
        notes += (f"{quoted(texts.name)}: times with an offset are given in UTC.",)
    return ColumnType(
        "date",
        settings.missing,
        order=order,
        proven=len(orders) == 2 and not tied,
        doubt=_first_difference(values, readings["dmy"], readings["mdy"]) if tied else None,
        notes=notes,
    )


def _first_difference(texts: pl.Series, one: pl.Series, other: pl.Series) -> str | None:
    differing = texts.filter(one.ne_missing(other))
    return str(differing.min()) if len(differing) else None


def _mostly(texts: Tally, fits: pl.Series, lenient: bool) -> bool:
    """Whether the texts that don't fit are placeholders, or few enough to be slips."""
    good = texts.where(fits)
    rest = texts.where(~fits)
    strays = rest.where(~rest.values.str.contains(NOT_AVAILABLE))
    if not good.total or not strays.total:
        return good.total > 0
    if lenient:
        return good.total > strays.total
    # Beside a few numbers, a word such as "more" is one more category.
    if len(good.values) <= FEW:
        return False
    slips = strays.where(strays.values.str.to_lowercase() != "none").total
    return slips <= max(1, _STRAY_SHARE * good.total)


def _strays(texts: Tally, parsed: pl.Series, noun: str, lenient: bool) -> tuple[str, ...] | None:
    """Say which cells become unknown, or give None where there are too many."""
    if not _mostly(texts, parsed.is_not_null(), lenient):
        return None
    lost = texts.where(parsed.is_null())
    return (strays_note(lost, noun) + " (--categorical keeps text).",) if lost.total else ()


def strays_note(lost: Tally, noun: str) -> str:
    return (
        f"{quoted(lost.name)}: took {counted(lost.total, 'cell')} without {noun} as unknown: "
        f"{some(lost.values.sort().to_list())}"
    )
