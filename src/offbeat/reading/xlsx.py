"""Look inside an .xlsx file before calamine, the parser behind fastexcel, is given it.

Calamine allocates a sheet's whole rectangle, gives up at an error value newer than Excel 2007,
and takes `mm:ss` for a time of day.
"""

import io
import re
from pathlib import PurePosixPath
from xml.etree import ElementTree
from zipfile import ZipFile

import polars as pl

from offbeat.errors import InputError
from offbeat.reading.limits import check_memory
from offbeat.reading.wording import quoted

_STYLES = "xl/styles.xml"
_BYTES_A_CELL = 90  # measured, for each cell of a sheet's rectangle, empty or not
_SMALL = 1_000_000  # cells of a rectangle that is read in a moment, however empty
_SPARSEST = 500  # cells for each filled one; a matrix of ticks is denser than this
_CELL = r'<(?:\w+:)?c\b[^>]* r="[A-Z]+\d+"[^>]*>'
_NEW_ERROR = re.compile(
    rb'( t="e"[^>/]*>\s*(?:<(?:\w+:)?f\b[^>]*(?:/>|>[^<]*<[^>]*>))?\s*<(?:\w+:)?v>)'
    rb"(?!#(?:N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!)<)[^<]*"
)
_MINUTES = re.compile(rb'formatCode="m{1,2}\\?:ss[^"]*"')
_BUILT_IN_MINUTES = re.compile(rb'(<(?:\w+:)?xf\b[^>]*\bnumFmtId=")4[57]"')


def prepared(content: bytes, sheet: str) -> bytes:
    """Give a workbook in which the sheet can be read rightly, or refuse it."""
    if not content.startswith(b"PK"):
        return content
    with ZipFile(io.BytesIO(content)) as package:
        names = package.namelist()
        if "xl/workbook.xml" not in names or (path := _path_of(package, sheet)) not in names:
            return content
        cells, styles = package.read(path), package.read(_STYLES) if _STYLES in names else b""
        _check_extent(cells, sheet)
        elapsed = _MINUTES.sub(
            b'formatCode="[h]:mm:ss"', _BUILT_IN_MINUTES.sub(rb'\g<1>46"', styles)
        )
        mended = {path: _NEW_ERROR.sub(rb"\1#N/A", cells), _STYLES: elapsed}
        if mended == {path: cells, _STYLES: styles}:
            return content
        buffer = io.BytesIO()
        with ZipFile(buffer, "w") as copy:
            for name in names:
                copy.writestr(name, mended.get(name) or package.read(name))
        return buffer.getvalue()


def _path_of(package: ZipFile, sheet: str) -> str | None:
    book = ElementTree.fromstring(package.read("xl/workbook.xml"))
    links = ElementTree.fromstring(package.read("xl/_rels/workbook.xml.rels"))
    own = (one for one in book.iterfind(".//{*}sheet") if one.get("name") == sheet)
    ids = {value for one in own for key, value in one.items() if key.endswith("}id")}
    targets = (link.get("Target", "") for link in links if link.get("Id") in ids)
    return next((str(PurePosixPath("/xl", target))[1:] for target in targets), None)


def _check_extent(sheet_xml: bytes, sheet: str) -> None:
    tags = pl.Series([sheet_xml.decode(errors="replace")]).str.extract_all(_CELL)
    tags = tags.explode(empty_as_null=False)
    filled = tags.filter(~tags.str.ends_with("/>")).str.extract_groups(r'\br="([A-Z]+)(\d+)"')
    if filled.is_empty():
        return
    letters, digits = filled.struct.unnest()
    rows = digits.cast(pl.Float64)
    last = max(letters.unique(), key=lambda name: (len(name), name))
    width = sum((ord(letter) - ord("A") + 1) * 26**i for i, letter in enumerate(reversed(last)))
    height = int(rows.to_numpy().max())
    if width * height > max(_SMALL, _SPARSEST * len(filled)):
        raise InputError(
            f"Sheet {quoted(sheet)} reaches to column {last} and row {height}, but only "
            f"{len(filled):,} of its cells are filled. Delete the stray cells outside the table "
            "(Ctrl+End goes to the last), or save the table as CSV."
        )
    check_memory(width * height * _BYTES_A_CELL, f"Sheet {quoted(sheet)}")
