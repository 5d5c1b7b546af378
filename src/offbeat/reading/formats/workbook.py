"""Excel and OpenDocument workbooks."""

import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import polars as pl

from offbeat.errors import EmptyError, InputError, OptionError, suggest
from offbeat.reading.formats.body import read_grid
from offbeat.reading.formats.grid import HEAD, ListGrid
from offbeat.reading.formats.merged import Merge, tall_merges, unmerged
from offbeat.reading.formats.top import find_top, gaps_before
from offbeat.reading.formats.workbook_xml import prepared
from offbeat.reading.options import Settings
from offbeat.reading.records import Records
from offbeat.reading.text import as_text
from offbeat.text.messages import Message
from offbeat.text.quoting import quotation
from offbeat.text.wording import quoted, some, with_options

Loader = Callable[..., Any]  # gives a sheet, with fastexcel's options

_COVER_ROWS = 5  # a sheet this short, and two columns wide at most, is likelier a cover than data
_DAY_ZERO = r"^(1899-12|190\d)-"  # as text, a duration is a date just after a workbook's first day
_TIME_ALONE = r"^(1899-12-31|1904-01-01) "  # a time of day is on that day, in either date system
_DATE = r"^\d{4}-\d\d-"


def read_workbook(content: bytes, settings: Settings) -> Records:
    import fastexcel

    @lru_cache(1)
    def loader(name: str) -> Loader:
        mended = prepared(content, name)
        own = book if mended is content else fastexcel.read_excel(mended)
        return partial(own.load_sheet, name, header_row=None)

    try:
        content = prepared(content)
        book = fastexcel.read_excel(content)
        names = book.sheet_names
        name = _choose_sheet(names, loader, settings.sheet)
        columns, first_column = _columns(loader(name))
        merges = tall_merges(content, name) if columns.width else []
    except (fastexcel.FastExcelError, BadZipFile, ParseError, KeyError, zlib.error) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"It cannot be opened as a workbook: {reason}") from None
    if columns.is_empty():
        raise EmptyError(f"Sheet {quoted(name)} is empty.")
    if merges := _in_body(merges, columns):
        columns = unmerged(columns, merges, first_column)
    records = read_grid(_grid(columns), settings)
    others = [other for other in names if other != name]
    if settings.sheet is not None or not others:
        return records
    which = quotation(f": {quoted(name)}, not {some(others)}")
    note = with_options(f"Read sheet {names.index(name) + 1} of {len(names)}{which}", "sheet")
    return replace(records, notes=(note, *records.notes))


def _grid(columns: pl.DataFrame) -> ListGrid:
    return ListGrid(columns.select(pl.concat_list(pl.all())).to_series())


def _in_body(merges: list[Merge], columns: pl.DataFrame) -> list[Merge]:
    """Leave out the merges of titles and headers, which are read from their corners."""
    places, rows = _grid(columns.head(HEAD)).filled_head() if merges else ([], [])
    if not rows:
        return merges
    start = find_top(rows, gaps_before(places)).start
    return [one for one in merges if not start or one.top > places[start - 1]]


def _columns(load: Loader) -> tuple[pl.DataFrame, int]:
    """Give every cell as text, and the place in the sheet of the first column that is used."""

    def cells(kind: str) -> pl.DataFrame:
        return pl.DataFrame(load(skip_rows=0, dtypes=kind))

    def is_duration(row: int, place: int) -> bool:
        """Only the type that fastexcel infers for a cell alone tells that from a time of day."""
        alone = load(skip_rows=row, n_rows=1, use_columns=lambda one: one.index == place)
        return pl.DataFrame(alone).dtypes == [pl.Duration]

    sheet = load(skip_rows=0, dtypes="string")
    texts = pl.DataFrame(sheet)
    columns = [_in_full(*pair) for pair in zip(texts, cells("float"), strict=True)]
    lengths = lru_cache(lambda: cells("duration"))
    for place, column in enumerate(columns):
        if (early := column.str.contains(_DAY_ZERO).arg_true()).is_empty():
            continue
        dated = column.str.contains(_DATE).fill_null(False)
        if is_duration(early[0], place):
            written = as_text(lengths().to_series(place)).zip_with(dated, column)
            columns[place] = written.alias(column.name)
        elif 2 * column.str.contains(_TIME_ALONE).sum() > dated.sum():
            columns[place] = column.str.replace(r"^190[04]-01-0[12] ", "1899-12-31 ")  # 24:00 too
    return pl.DataFrame(columns), min((c.absolute_index for c in sheet.selected_columns), default=0)


def _choose_sheet(names: list[str], loader: Callable[[str], Loader], wanted: str | None) -> str:
    if wanted is None:
        return names[0] if len(names) == 1 else _first_with_data(names, loader)
    if wanted in names:
        return wanted
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    template = "{--sheet}: there is no sheet {wanted!r}. {hint}"
    raise OptionError(Message(template, wanted=wanted, hint=suggest(wanted, names)))


def _first_with_data(names: list[str], loader: Callable[[str], Loader]) -> str:
    """Pass over hidden and empty sheets, and a cover sheet before a real table."""
    small = []
    for name in names:
        sheet = loader(name)(n_rows=_COVER_ROWS + 1)
        if sheet.visible == "visible" and sheet.width:
            if sheet.width > 2 or sheet.height > _COVER_ROWS:
                return name
            small.append(name)
    if not small:
        raise InputError("No visible sheet has data.")
    return small[0]


def _in_full(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """Restore the digits that a number loses as text, where it is cut to nine decimals."""
    shown = texts.cast(pl.Float64, strict=False)
    rounded = (shown != numbers).fill_null(False)
    return as_text(numbers).zip_with(rounded, texts).alias(texts.name)
