"""Excel and OpenDocument workbooks."""

from dataclasses import replace
from typing import Any

import polars as pl

from offbeat.errors import InputError, OptionError, suggest
from offbeat.reading.body import read_grid
from offbeat.reading.grid import ListGrid
from offbeat.reading.options import Settings
from offbeat.reading.records import Records
from offbeat.reading.text import as_text
from offbeat.reading.wording import quoted, some

_COVER_ROWS = 5


def read_workbook(content: bytes, settings: Settings) -> Records:
    import fastexcel

    try:
        book = fastexcel.read_excel(content)
        name = _choose_sheet(book, settings.sheet)
        texts, numbers = (
            pl.DataFrame(book.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind))
            for kind in ("string", "float")
        )
    except fastexcel.FastExcelError as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"It cannot be opened as a workbook: {reason}") from None
    if texts.is_empty():
        raise InputError(f"Sheet {quoted(name)} is empty.")
    columns = pl.DataFrame([_in_full(*pair) for pair in zip(texts, numbers, strict=True)])
    records = read_grid(ListGrid(columns.select(pl.concat_list(pl.all())).to_series()), settings)
    others = [other for other in book.sheet_names if other != name]
    if settings.sheet is not None or not others:
        return records
    note = f"Read sheet {quoted(name)}, not {some(others)} (--sheet)."
    return replace(records, notes=(note, *records.notes))


def _choose_sheet(book: Any, wanted: str | None) -> str:
    names: list[str] = book.sheet_names
    if wanted is None:
        return names[0] if len(names) == 1 else _first_with_data(book)
    if wanted in names:
        return wanted
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise OptionError(f"--sheet: there is no sheet {wanted!r}. {suggest(wanted, names)}")


def _first_with_data(book: Any) -> str:
    """Pass over hidden and empty sheets, and a cover sheet before a real table."""
    small = []
    for name in book.sheet_names:
        sheet = book.load_sheet(name, header_row=None, n_rows=_COVER_ROWS + 1)
        if sheet.visible == "visible" and sheet.width:
            if sheet.width > 2 or sheet.height > _COVER_ROWS:
                return str(name)
            small.append(name)
    if not small:
        raise InputError("No visible sheet has data.")
    return str(small[0])


def _in_full(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """Restore the digits that a number loses as text, where it is cut to nine decimals."""
    shown = texts.cast(pl.Float64, strict=False)
    rounded = (shown != numbers).fill_null(False)
    return as_text(numbers).zip_with(rounded, texts).alias(texts.name)
