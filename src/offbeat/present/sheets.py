"""Write columns of numbers, dates and text as the sheets of a workbook."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from tempfile import TemporaryDirectory
from typing import IO, Any

import polars as pl
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from offbeat.data.durations import DAY
from offbeat.errors import LimitError
from offbeat.findings.cleared import FORMAT, FORMAT_NAME

MOST_LINES, _MOST_COLUMNS = 1_048_575, 16_384  # of a sheet, below its header
_LONGEST = 16_000  # characters. A cell takes 32,767, and some characters count twice
_EXACT = 1e15  # a spreadsheet keeps 15 digits
_EPOCH, _DAYS = 25_569, (61, 2_958_465)  # its numbers for 1970, March 1900 and the end of 9999
_BATCH = 10_000  # lines that are Python objects at a time
_DIGITS, _WIDEST, _WRAPPED = 12, 40, 90  # characters
_HEADER = {"bold": True, "bg_color": "#E8ECF1", "bottom": 1}
_FAULT = {"bg_color": "#FFD9A8", "bold": True}


@dataclass(frozen=True)
class Column:
    """A cell shows its `number` or its `date`, and where it has neither, its `text`."""

    name: str
    text: pl.Series
    number: pl.Series | None = None  # or a truth
    date: pl.Series | None = None
    is_marked: pl.Series | None = None
    wraps: bool = False


def check_size(name: str, n_lines: int, n_columns: int = 0) -> None:
    if n_lines > MOST_LINES or n_columns > _MOST_COLUMNS:
        size = f"{n_lines:,} lines" if n_lines > MOST_LINES else f"{n_columns:,} columns"
        raise LimitError(
            f"The sheet {name} would have {size}, and a sheet holds {MOST_LINES:,} lines of "
            f"{_MOST_COLUMNS:,} columns. Ask for fewer findings, or save them as .parquet."
        )


def write(sheets: Mapping[str, Sequence[Column]], file: IO[bytes], n_frozen: int) -> None:
    """Each sheet gets filters, and its header and first columns stay in view."""
    for name, columns in sheets.items():
        check_size(name, len(columns[0].text), len(columns))
    with TemporaryDirectory() as folder:
        book = Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        book.define_name(FORMAT_NAME, f"={FORMAT}")
        for name, columns in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.freeze_panes(1, n_frozen)
            sheet.autofilter(0, 0, len(columns[0].text), len(columns) - 1)
            _fill(book, sheet, columns)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None


def _fill(book: Workbook, sheet: Any, columns: Sequence[Column]) -> None:
    @cache
    def style(pattern: str, wraps: bool, is_marked: bool) -> Any:
        own = {"num_format": pattern, "text_wrap": wraps, "valign": "top"}
        return book.add_format(own | (_FAULT if is_marked else {}))

    header, frames = book.add_format(_HEADER), list(map(_cells, columns))
    for place, (column, cells) in enumerate(zip(columns, frames, strict=True)):
        sheet.set_column(place, place, _width(column, cells))
        sheet.write_string(0, place, column.name[:_LONGEST], header)
    # Never `write`, which would take a text for a formula or a link.
    writers = {str: sheet.write_string, float: sheet.write_number, bool: sheet.write_boolean}
    writers[type(None)] = sheet.write_blank
    for start in range(0, frames[0].height, _BATCH):
        each = (cells.slice(start, _BATCH).rows() for cells in frames)
        for line, cells in enumerate(zip(*each, strict=True), start + 1):
            for place, (value, text, pattern, is_marked) in enumerate(cells):
                cell = text if value is None else value
                if cell is not None or is_marked:
                    own = style(pattern, columns[place].wraps, is_marked)
                    writers[type(cell)](line, place, cell, own)


def _cells(column: Column) -> pl.DataFrame:
    """Give each cell's value, if a spreadsheet holds it exactly, its text, pattern and mark."""
    text, value, pattern = pl.lit(column.text), pl.lit(column.number), pl.lit("General")
    if column.number is not None and column.number.dtype != pl.Boolean:
        value = pl.when(value.cast(float).abs() < _EXACT).then(value.cast(float))
    if column.date is not None:
        days, form = _days(column.date)
        value = pl.coalesce(days, value)
        pattern = pl.when(days.is_not_null()).then(pl.lit(form)).otherwise(pattern)
    is_long = text.str.len_chars() > _LONGEST
    return pl.select(
        value=value,
        text=pl.when(is_long).then(text.str.head(_LONGEST) + "...").otherwise(text),
        pattern=pattern,
        is_marked=pl.lit(column.is_marked, pl.Boolean).fill_null(False),
    )


def _days(dates: pl.Series) -> tuple[pl.Series, str]:
    days = dates.dt.epoch("ms") / (1000 * DAY)
    if days.is_between(0, 1, "left").all() and (days > 0).any():  # times of day
        return days, "hh:mm:ss"
    form = "yyyy-mm-dd" if (days % 1 == 0).all() else "yyyy-mm-dd hh:mm:ss"
    days += _EPOCH
    return days.set(~days.is_between(*_DAYS).fill_null(False), None), form


def _width(column: Column, cells: pl.DataFrame) -> int:
    """The heading leaves room for its filter's button."""
    length = pl.col("text").str.len_chars()
    shown = pl.max_horizontal(pl.col("pattern").str.len_chars(), length.clip(0, _DIGITS))
    longest = pl.when(pl.col("value").is_null()).then(length).otherwise(shown).max().fill_null(0)
    width: int = max(len(column.name) + 4, cells.select(longest).item() + 2)
    return _WRAPPED if column.wraps else min(width, _WIDEST)
