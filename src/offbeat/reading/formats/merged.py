"""A sheet's merged cells. A workbook keeps the value of each in its top left corner alone."""

import io
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np
import polars as pl

from offbeat.errors import InputError
from offbeat.reading.formats.workbook_xml import column_number, path_of

_RANGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+)(\d+):([A-Z]+)(\d+)""")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class Merge(NamedTuple):
    """The first and last rows and columns, counted from 0."""

    top: int
    left: int
    bottom: int
    right: int


def tall_merges(content: bytes, sheet: str) -> list[Merge]:
    """Give the cells that span several rows. One within a row is a heading or a label."""
    return [one for one in _merges(content, sheet) if one.bottom > one.top]


def unmerged(cells: pl.DataFrame, merges: Sequence[Merge], first_column: int) -> pl.DataFrame:
    """Copy each merged value to the cells that it covers. `cells` start at `first_column`.

    A row or column with nothing of its own stays so: it only makes a remark taller or wider.
    """
    is_filled = cells.select(pl.all().is_not_null()).to_numpy(writable=True)
    columns = np.asarray(is_filled.any(axis=0))
    places = np.arange(is_filled.size).reshape(cells.shape, order="F")
    for top, left, bottom, right in merges:
        if top < cells.height and 0 <= left - first_column < cells.width:
            span = np.s_[top : bottom + 1, left - first_column : right - first_column + 1]
            places[span], is_filled[span] = places[top, left - first_column], False
    rows = is_filled.any(axis=1)
    texts = pl.concat(cells.get_columns(), rechunk=True)
    return pl.DataFrame(
        texts.gather(places[:, i]).zip_with(pl.Series(rows & columns[i]), own).alias(own.name)
        for i, own in enumerate(cells)
    )


def _merges(content: bytes, sheet: str) -> Iterator[Merge]:
    if content.startswith(b"PK"):
        with ZipFile(io.BytesIO(content)) as package:
            if "content.xml" in package.namelist():
                return _in_document(package.read("content.xml"), sheet)
            if "xl/workbook.xml" in package.namelist():
                return _in_sheet(package.read(path_of(package, sheet)))
    from python_calamine import CalamineError, load_workbook  # fastexcel tells of no merges

    try:
        own = load_workbook(io.BytesIO(content)).get_sheet_by_name(sheet, load_merged_cells=True)
    except CalamineError as error:
        raise InputError(f"Its merged cells cannot be read: {error}. Save it as .xlsx.") from None
    return (Merge(*first, *last) for first, last in own.merged_cell_ranges)


def _in_sheet(xml: bytes) -> Iterator[Merge]:
    for left, top, right, bottom in _RANGE.findall(xml):
        first, last = (column_number(one.decode()) - 1 for one in (left, right))
        yield Merge(int(top) - 1, first, int(bottom) - 1, last)


def _in_document(xml: bytes, sheet: str) -> Iterator[Merge]:
    """OpenDocument gives no cell an address, so they are counted."""

    def number(element: ElementTree.Element, what: str) -> int:
        return int(element.get(f"{_TABLE}number-{what}", 1))

    if b"number-rows-spanned" not in xml:
        return
    name, top = None, 0
    for event, element in ElementTree.iterparse(io.BytesIO(xml), ("start", "end")):
        if (event, element.tag) == ("start", f"{_TABLE}table"):
            name = element.get(f"{_TABLE}name")
        elif (event, element.tag) == ("end", f"{_TABLE}table-row"):
            left = 0
            for cell in element if name == sheet else ():
                height, width = number(cell, "rows-spanned"), number(cell, "columns-spanned")
                yield Merge(top, left, top + height - 1, left + width - 1)
                left += number(cell, "columns-repeated")
            top += number(element, "rows-repeated") if name == sheet else 0
            element.clear()
