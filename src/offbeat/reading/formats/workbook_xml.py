"""Look inside an .xlsx or .ods file before calamine, the parser behind fastexcel, is given it.

Calamine allocates a sheet's whole rectangle, gives up at an error value newer than Excel 2007,
takes `mm:ss` for a time of day, and loses OpenDocument's times.
"""

import io
import re
from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath
from xml.etree import ElementTree
from zipfile import ZipFile

import polars as pl

from offbeat.data.durations import duration_text
from offbeat.errors import InputError
from offbeat.reading.limits import check_memory
from offbeat.text.wording import quoted

_STYLES = "xl/styles.xml"
_COPIES = 4  # of the unpacked parts, that are in memory at once
_BYTES_PER_CELL = 90  # measured, for each cell of a sheet's rectangle, empty or not
_SMALL = 1_000_000  # cells of a rectangle that is read in a moment, however empty
_SPARSEST = 500  # cells for each filled one; a matrix of ticks is denser than this
# The tag that opens a cell, and then the forms that calamine misreads.
_CELL = r'<(?:\w+:)?c\b[^>]* r="[A-Z]+\d+"[^>]*>'
_NEW_ERROR = re.compile(
    rb'( t="e"[^>/]*>\s*(?:<(?:\w+:)?f\b[^>]*(?:/>|>[^<]*<[^>]*>))?\s*<(?:\w+:)?v>)'
    rb"(?!#(?:N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!)<)[^<]*"
)
_MINUTES = re.compile(rb'formatCode="m{1,2}\\?:ss[^"]*"')
# Excel's own formats 45 and 47 are mm:ss and mm:ss.0. They become 46, which is [h]:mm:ss.
_BUILT_IN_MINUTES = re.compile(rb'(<(?:\w+:)?xf\b[^>]*\bnumFmtId=")4[57]"')
_EMPTY_ROWS = re.compile(rb'number-rows-repeated="(\d{6,})"[^>]*>(?:<[^>]*/>)*</table:table-row>')
_TIME = re.compile(rb'office:value-type="time" office:time-value="(-?)PT(\d+)H(\d+)M([\d.]+)S"')
_STRAY = "Delete the stray cells outside the table (Ctrl+End goes to the last), or save it as CSV."


def prepared(content: bytes, sheet: str | None = None) -> bytes:
    """Make a workbook fit to open, or one `sheet` of such a workbook fit to read, or refuse it."""
    if not content.startswith(b"PK"):
        return content
    with ZipFile(io.BytesIO(content)) as package:
        check_memory(_COPIES * sum(part.file_size for part in package.infolist()))
        names = package.namelist()
        menders: dict[str, Callable[[bytes], bytes]] = {}
        if sheet is None:
            menders = {"content.xml": _mended_document}
        elif "xl/workbook.xml" in names:
            menders = {
                path_of(package, sheet): partial(_mended_sheet, sheet),
                _STYLES: _mended_styles,
            }
        parts = {name: package.read(name) for name in names if name in menders}
        mended = {name: menders[name](part) for name, part in parts.items()}
        if mended == parts:
            return content
        buffer = io.BytesIO()
        with ZipFile(buffer, "w") as copy:
            for name in names:
                copy.writestr(name, mended.get(name) or package.read(name))
        return buffer.getvalue()


def _mended_sheet(sheet: str, xml: bytes) -> bytes:
    _check_extent(xml, sheet)
    return _NEW_ERROR.sub(rb"\1#N/A", xml)


def _mended_styles(xml: bytes) -> bytes:
    return _MINUTES.sub(b'formatCode="[h]:mm:ss"', _BUILT_IN_MINUTES.sub(rb'\g<1>46"', xml))


def _mended_document(xml: bytes) -> bytes:
    """Write OpenDocument's times as text. One of a day or more makes its column durations."""
    for gap in _EMPTY_ROWS.finditer(xml):
        if xml.find(b"office:value-type", gap.end(), xml.find(b"</table:table>", gap.end())) > 0:
            raise InputError(f"A sheet has a cell below {int(gap[1]):,} empty rows. {_STRAY}")

    def written(time: re.Match[bytes]) -> bytes:
        seconds = (3600 * int(time[2]) + 60 * int(time[3]) + float(time[4])) * (
            -1 if time[1] else 1
        )
        text = duration_text(round(seconds * 1e6) * 1000).removeprefix("0 days ")
        return f'office:value-type="string" office:string-value="{text}"'.encode()

    return _TIME.sub(written, xml)


def path_of(package: ZipFile, sheet: str) -> str:
    book = ElementTree.fromstring(package.read("xl/workbook.xml"))
    links = ElementTree.fromstring(package.read("xl/_rels/workbook.xml.rels"))
    own = (one for one in book.iterfind(".//{*}sheet") if one.get("name") == sheet)
    ids = {value for one in own for key, value in one.items() if key.endswith("}id")}
    targets = (link.get("Target", "") for link in links if link.get("Id") in ids)
    return next((str(PurePosixPath("/xl", target))[1:] for target in targets), "")


def column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**i for i, letter in enumerate(reversed(letters)))


def _check_extent(sheet_xml: bytes, sheet: str) -> None:
    tags = pl.Series([sheet_xml.decode(errors="replace")]).str.extract_all(_CELL)
    tags = tags.explode(empty_as_null=False)
    filled = tags.filter(~tags.str.ends_with("/>")).str.extract_groups(r'\br="([A-Z]+)(\d+)"')
    if filled.is_empty():
        return
    letters, digits = filled.struct.unnest()
    rows = digits.cast(pl.Float64)
    last = max(letters.unique(), key=lambda name: (len(name), name))
    width = column_number(last)
    height = int(rows.to_numpy().max())
    if width * height > max(_SMALL, _SPARSEST * len(filled)):
        raise InputError(
            f"Sheet {quoted(sheet)} reaches to column {last} and row {height}, but only "
            f"{len(filled):,} of its cells are filled. {_STRAY}"
        )
    check_memory(width * height * _BYTES_PER_CELL, f"Sheet {quoted(sheet)}")
