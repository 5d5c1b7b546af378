"""Typed rows, in the shapes that the forms of constraints work on."""

import math
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints
from offbeat.data.notation import write_date, write_number
from offbeat.data.recoding import holds_numbers
from offbeat.data.schema import Column
from offbeat.data.variables import Variable, as_floats
from offbeat.data.zones import offsets_of, write_offset
from offbeat.engine.minable import Minable, Part
from offbeat.reading.records import column_of, same_column
from offbeat.text.quoting import quotation
from offbeat.text.wording import quoted

_LONGEST = 60  # characters of a quoted text, so that an example stays a line or two


class Coded(NamedTuple):
    """A column as the places of its cells among its distinct values, which rise."""

    codes: Ints  # -1 where unknown
    counts: Ints  # of each value
    first_row: Ints  # that has each value


class TypedCells:
    """Some or all of a table's rows. Each view of a column is made once, when it is asked for."""

    def __init__(
        self,
        table: pl.DataFrame,
        columns: Sequence[Column],
        numbers: Ints | None = None,
        source: pl.DataFrame | None = None,
    ) -> None:
        self.table, self.n_rows = table, table.height
        self.source = table if source is None else source
        self.columns = {column.name: column for column in columns}
        self.numbers = (
            np.arange(self.n_rows) if numbers is None else numbers
        )  # in the source, from 0
        self._coded: dict[str, Coded] = {}
        self._floats: dict[str, Floats] = {}

    @classmethod
    def of(cls, part: Part) -> "TypedCells":
        return TypedCells(part.table, part.columns, part.numbers, part.source)

    def __getitem__(self, name: str) -> pl.Series:
        """Give a column. Lists, which are sorted, count as the text of all their values."""
        cells = column_of(self.table, name)
        return cells.list.join("; ") if cells.dtype == pl.List else cells

    def raw(self, name: str) -> pl.Series:
        """Give a column as it came, before reading cleaned it."""
        own = same_column(name, self.source.columns)
        return self[name] if own is None else column_of(self.source, own)

    def is_written(self, name: str) -> bool:
        """Whether its cells came as text, as all of a CSV file's do."""
        return self.raw(name).dtype in (pl.String, pl.Categorical, pl.Enum)

    def is_text(self, name: str) -> bool:
        return column_of(self.table, name).dtype in (pl.String, pl.List)

    def is_date(self, name: str) -> bool:
        return self[name].dtype.is_temporal()

    def is_unknown(self, name: str) -> Bools:
        return self[name].is_null().to_numpy()

    def floats(self, name: str) -> Floats:
        """Give numbers, or dates in seconds. NaN is unknown."""
        if name not in self._floats:
            cells = self[name].cast(pl.Float64, strict=False) if self.is_text(name) else self[name]
            self._floats[name] = as_floats(cells)
        return self._floats[name]

    def offsets(self, name: str) -> Floats | None:
        """Give the seconds by which each time is ahead of UTC, if the column has a zone."""
        offsets = offsets_of(self.table, name)
        return None if offsets is None else as_floats(offsets)

    def shifts(self, names: Sequence[str]) -> Floats:
        """Give, by column and row, the seconds that put the times with a zone on one clock.

        Whole days cannot move, so theirs is the clock that the others are put on.
        """
        shifts = np.zeros((len(names), self.n_rows))
        zoned = {name: own for name in names if (own := self.offsets(name)) is not None}
        days = [name for name in zoned if self.columns[name].precision != "time"]
        for name in zoned.keys() - days:
            shifts[names.index(name)] = zoned[next(iter(days or zoned))] - zoned[name]
        return shifts

    def key(self, name: str) -> pl.Series:
        """Give cells that are equal only where the values are: a clock shows some hours twice."""
        cells = self[name].to_physical()
        if len(self.columns[name].offsets) < 2:
            return cells
        both = pl.DataFrame({"clock": cells, "offset": offsets_of(self.table, name)})
        return both.to_struct().rank("dense").set(cells.is_null(), None)

    def coded(self, name: str) -> Coded:
        if name not in self._coded:
            cells = self.key(name)
            distinct = cells.drop_nulls().unique().sort()
            places = pl.int_range(len(distinct), dtype=pl.Int32, eager=True)
            codes = np.full(self.n_rows, -1, np.int32)
            if len(distinct):
                codes = cells.replace_strict(distinct, places, default=-1).to_numpy()
            first_row = np.zeros(len(distinct) + 1, np.intp)
            first_row[codes[::-1]] = np.arange(self.n_rows)[::-1]
            counts = np.bincount(codes + 1, minlength=len(distinct) + 1)[1:]
            self._coded[name] = Coded(codes, counts, first_row[:-1])
        return self._coded[name]

    def distinct(self, name: str) -> Floats:
        """Give the distinct values of a column of numbers or dates, rising."""
        return self.floats(name)[self.coded(name).first_row]

    def row(self, place: int) -> str:
        """Give a row's number, from 1. It has no comma, since such numbers come in lists."""
        return str(self.numbers[place] + 1)

    def written(self, name: str, number: float) -> str:
        """Write a number as a value of this column. It may come from a cell, so it is marked."""
        variable = Variable.of(self.columns[name], self[name])
        is_whole = variable.scale == "number" and number % 1 == 0  # it may be a code: no commas
        return quotation(write_number(number) if is_whole else variable.show(number), name)

    def quoted(self, name: str, place: int) -> str:
        if not self.is_text(name):
            return self.written(name, float(self.floats(name)[place]))
        return quotation(quoted(self[name][int(place)], _LONGEST), name)

    def in_full(self, name: str, place: int, *, with_offset: bool) -> str:
        """As `quoted`, with every digit of a number, and any fraction of a second."""
        if self.is_text(name):
            return quotation(repr(self[name][int(place)]), name)
        number, offsets = float(self.floats(name)[place]), self.offsets(name)
        if not self.is_date(name):
            text = write_number(number)
            return quotation(text + (" s" if self.columns[name].is_duration else ""), name)
        text = f"{self[name][int(place)]:%Y-%m-%d %H:%M:%S.%f}".rstrip("0").removesuffix(".")
        text = text.removeprefix("1970-01-01 ").removesuffix(":00")
        zone = write_offset(offsets[place]) if with_offset and offsets is not None else ""
        return quotation(text + zone, name)


def written(cells: TypedCells, name: str, place: int) -> str:
    """Write a cell so that it can be saved, and matched in other rows."""
    if cells.is_text(name):
        return str(cells[name][int(place)])
    number = float(cells.floats(name)[place])
    if cells.columns[name].precision == "month":
        return write_date(number).removesuffix("-01")
    return (write_date if cells.is_date(name) else write_number)(number)


def without_numbers(data: Minable, names: Sequence[str]) -> list[str]:
    """Name those of the columns that hold something else. Codes and identifiers may be numbers."""
    return [name for name in names if not holds_numbers(column_of(data.overview(), name))]


def parsed(text: str) -> float:
    """Read a number or a date as `written` gives it. Other text is NaN, which nothing equals."""
    with suppress(ValueError):
        return float(text)
    with suppress(ValueError):
        full = text if "-" in text else f"1970-01-01T{text}"  # a time of day has no date
        full += "-01" if full.count("-") == 1 else ""  # and a month has no day
        return datetime.fromisoformat(full).replace(tzinfo=UTC).timestamp()
    return math.nan
