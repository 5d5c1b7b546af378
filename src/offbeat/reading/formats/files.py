"""One file's bytes, to records."""

import bz2
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import PurePath
from typing import IO, Any

import numpy as np
import polars as pl
from isal import igzip, isal_zlib

from offbeat.data.origins import numbered
from offbeat.errors import InputError, LimitError, OptionError
from offbeat.reading.formats import fasta, spmf
from offbeat.reading.formats.arff import read_arff
from offbeat.reading.formats.body import read_framed, read_grid
from offbeat.reading.formats.decoding import decode, decode_log
from offbeat.reading.formats.delimited import TextGrid
from offbeat.reading.formats.foreign import refuse_documents, refuse_markup, refuse_other_formats
from offbeat.reading.formats.frames import read_table
from offbeat.reading.formats.json_lines import read_json
from offbeat.reading.formats.logs.entries import read_log
from offbeat.reading.formats.logs.recognising import is_log
from offbeat.reading.formats.workbook import read_workbook
from offbeat.reading.limits import ALWAYS_FITS, PER_TYPED_CELL, available_memory, check_memory
from offbeat.reading.options import Settings
from offbeat.reading.records import Records, taken
from offbeat.text.messages import Message, Text
from offbeat.text.wording import counted, empty_rows_note, some

_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
SUFFIXES = (
    *(".csv", ".tsv", ".tab", ".dat", ".data", ".basket", ".txt", ".arff", ".parquet"),
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", *_JSON_SUFFIXES, *fasta.SUFFIXES, ".log"),
)
# Rotation adds a number or a date to a log's name, which need not end in .log.
_LOG_NAME = re.compile(
    r"(.*[._]log|syslog|maillog|messages|secure)([._-]\d[\d_.-]*|\.old)?(\.bz2|\.xz)?"
)
_README = re.compile("(?i)read.?me|licen[cs]e")
_SAMPLE = 100_000  # bytes that show how many cells a text has; the estimate need only be rough
_STEP = 1 << 20  # bytes that are unpacked at a time, to be counted and thrown away
# What reading takes at its peak, in bytes. These are a little under what tables, long data and
# basket lines were measured to take, so that nothing is refused that would have fitted.
_PER_BYTE, _PER_CELL, _PER_LINE = 4, 40, 80
_ENCRYPTED = 1  # among the flags of a zip file's member
# How each format starts, for files whose names do not say.
_PACKERS: dict[bytes, tuple[str, Callable[[IO[bytes]], Any]]] = {
    rb"\x1f\x8b": ("gzip", igzip.open),
    rb"BZh\d(1AY|\x17rE)": ("bzip2", bz2.open),
    rb"\xfd7zXZ\0": ("xz", lzma.open),
}
_ARCHIVES = (b"PK\x03\x04", b"PK\x05\x06", b"\xd0\xcf\x11\xe0")  # zip, empty zip, and .xls
_ARFF = re.compile(r"(?i)(\s*%.*\n)*\s*@relation\b")
_JSON = re.compile(r'\s*(\[\s*)?\{\s*"|\s*\[.*\]\s*\n\s*\[')


def suffix_of(name: str) -> str:
    path = PurePath(name.lower().removesuffix(".gz"))
    return ".log" if _LOG_NAME.fullmatch(path.name) else path.suffix


def data_files(names: Iterable[str]) -> list[str]:
    """Pick a folder's data by suffix. Beside other data, a .txt file is taken for a read-me.

    Logs are taken only where there is nothing else but a read-me, since they may be an export's.
    """
    suffixes = {name: suffix_of(name) for name in names}
    others = {own for name, own in suffixes.items() if not _README.match(PurePath(name).name)}
    if ".log" in others and others.isdisjoint({"", *SUFFIXES} - {".log"}):
        return [name for name, own in suffixes.items() if own == ".log"]
    data = [name for name, own in suffixes.items() if own in SUFFIXES and own != ".log"]
    return [name for name in data if suffixes[name] != ".txt"] or data


def read_content(content: bytes | str, name: str, settings: Settings) -> Records:
    """Go by what the file starts with, since standard input has no name and names can be wrong."""
    for start, (method, opener) in _PACKERS.items():
        if isinstance(content, bytes) and re.match(start, content):
            try:
                content = _unpacked(content, opener)
            except (OSError, EOFError, lzma.LZMAError, isal_zlib.error) as error:  # type: ignore[misc]  # a faulty stub
                raise InputError(f"It is a damaged {method} file: {error}.") from None
    if isinstance(content, bytes) and content.startswith(_ARCHIVES):
        if member := content.startswith(b"PK") and _zipped(content):
            return read_content(*member, settings)
        return read_workbook(content, settings)
    if settings.sheet is not None:
        raise OptionError(Message("{--sheet} is for workbooks, and {name} is not one.", name=name))
    if isinstance(content, bytes) and re.match(rb"PAR1[\x15\0]", content):
        return read_framed(_read_parquet(content), settings)
    notes: tuple[Text, ...] = ()
    if isinstance(content, bytes):
        refuse_other_formats(content)
        check_memory(len(content) * _memory_per_byte(content))
        is_named_log = settings.is_log or suffix_of(name) == ".log"
        content, notes = (decode_log if is_named_log else decode)(content, settings.encoding)
    records = _read_text(content, suffix_of(name), settings)
    return replace(records, notes=(*notes, *records.notes))


def _unpacked(packed: bytes, opener: Callable[[IO[bytes]], Any]) -> bytes:
    """A few megabytes can unpack to more than any memory, so a large file is measured first."""
    source = io.BytesIO(packed)
    with opener(source) as file:
        content: bytes = file.read(ALWAYS_FITS)
        if len(content) < ALWAYS_FITS:
            return content
        cost, room = _memory_per_byte(content), available_memory()
        while file.read(_STEP):
            # Once a tenth is unpacked, the rest is taken to expand as much.
            seen = source.tell() / len(packed)
            if (needed := file.tell() * cost / (seen if seen >= 0.1 else 1)) > room:
                check_memory(needed)
    with opener(io.BytesIO(packed)) as file:
        return bytes(file.read())


def _zipped(content: bytes) -> tuple[bytes, str] | None:
    """Give the one data file of an archive, and its name. A workbook is an archive too."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            names = archive.namelist()
            refuse_documents(names)
            if any(name.startswith(("xl/", "content.xml")) for name in names):
                return None
            # macOS adds a hidden copy of each file.
            names = [name for name in names if name[-1] != "/" and PurePath(name).name[0] != "."]
            data = data_files(names) or [name for name in names if "." not in name] or names
            if len(data) != 1:
                raise InputError(
                    f"It is an archive of {counted(len(data), 'data file')}"
                    f" ({some(data)}). Unpack it, and give the files or arrays in it."
                    if data
                    else "It is an empty zip file."
                )
            if archive.getinfo(data[0]).flag_bits & _ENCRYPTED:
                raise InputError("It is a zip file with a password. Unpack it first.")
            with archive.open(data[0]) as file:
                cost = _memory_per_byte(file.read(_SAMPLE))
            check_memory(archive.getinfo(data[0]).file_size * cost)
            return archive.read(data[0]), data[0]
    except (InputError, LimitError, MemoryError):
        raise
    except NotImplementedError as error:
        raise InputError(f"It is a zip file that must be unpacked first: {error}.") from None
    except Exception as error:  # each method of compression has errors of its own
        cause = str(error) if zipfile.is_zipfile(io.BytesIO(content)) else ""
        raise InputError(
            f"It is a damaged zip file or workbook: {cause or 'its end is missing'}. "
            "Download or save it again."
        ) from None


def _memory_per_byte(text: bytes) -> float:
    """Estimate what text takes to read, by how many cells its start has."""
    start = text[:_SAMPLE]
    separators = max(map(start.count, b",;|\t")) or start.count(b" ")
    return _PER_BYTE + (_PER_CELL * separators + _PER_LINE * start.count(b"\n")) / max(
        len(start), 1
    )


def _read_parquet(content: bytes) -> Records:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    try:
        # Spark's oldest form of timestamp would overflow as nanoseconds.
        file = ParquetFile(pa.BufferReader(content), coerce_int96_timestamp_unit="us")
        groups = [file.metadata.row_group(i) for i in range(file.num_row_groups)]
        cells = sum(g.column(i).num_values for g in groups for i in range(g.num_columns))
        check_memory(PER_TYPED_CELL * cells + sum(group.total_byte_size for group in groups))
        table = file.read()
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"It is a damaged Parquet file: {str(error).splitlines()[0]}") from None
    return without_empty_rows(read_table(table))


def without_empty_rows(records: Records) -> Records:
    """A converted file inherits its empty rows, and they are no more data here than there."""
    height = records.frame.height
    if records.origins is None:
        records = replace(records, origins=numbered("record", np.arange(height) + 1))
    if records.frame.width < 2:
        return records
    rows = records.frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series().arg_true()
    if len(rows) == height:
        return records
    notes = (*records.notes, *empty_rows_note(height - len(rows)))
    return replace(taken(records, rows.to_numpy()), notes=notes)


def _read_text(text: str, suffix: str, settings: Settings) -> Records:
    start = text[:1000]
    # Text has hardly any control characters, so over one in 20 means something else.
    if 20 * len(re.findall("[\0-\x08\x0e-\x19]", start)) > max(len(start), 40):
        template = "It does not look like text. If it is, give {--encoding}, such as utf-16-le."
        raise InputError(Message(template))
    text = text.removeprefix("\ufeff").removesuffix("\x1a")
    if "\r" in text:
        text = text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")
    if is_log(text[:_SAMPLE], suffix, settings):  # in which a lone return only redraws a line
        return read_log(text, settings)
    text = text.replace("\r", "\n")
    if not settings.separator:
        refuse_markup(text[:_SAMPLE])
    if settings.layout != "baskets" and fasta.is_fasta(text, suffix):
        return fasta.read_fasta(text)
    if suffix == ".arff" or _ARFF.match(start):
        return read_arff(text, settings)
    # A table's first cell can hold JSON, but then its last line does not end as JSON does.
    may_be_json = suffix not in (".csv", ".tsv") or (
        "{" in start and text[-100:].rstrip().endswith(("}", "]"))
    )
    if suffix in _JSON_SUFFIXES or (may_be_json and _JSON.match(start)):
        lines = suffix in (".jsonl", ".ndjson")
        return read_framed(
            without_empty_rows(read_json(text, settings, one_a_line=lines)), settings
        )
    if not settings.separator and spmf.is_spmf(start):
        return spmf.read_spmf(text)
    return read_grid(TextGrid(text, settings.separator, suffix), settings)
