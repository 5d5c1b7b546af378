"""FASTA and FASTQ: named strings of letters."""

import html
import io
import re

import polars as pl

from offbeat.errors import EmptyError, InputError
from offbeat.reading.records import NAME, SEQUENCE, Cells, Declared

SUFFIXES = (".fa", ".fasta", ".fna", ".fas", ".faa", ".ffn", ".afa", ".fq", ".fastq")
# A header and then a line of letters. A table may start with ">50K", but does not go on so.
_START = re.compile(r"\s*(>.*\n\s*[A-Za-z*.?-]{8,}[ \t]*(\n|$)|@.*\n[A-Za-z.-]+\n\+)")
_SAMPLE = 10_000  # characters, which reach past any header


def is_fasta(text: str, suffix: str) -> bool:
    return suffix in SUFFIXES or _START.match(text, 0, _SAMPLE) is not None


def read_fasta(text: str) -> Cells:
    import dnaio

    text = text.strip()
    if is_fastq := text.startswith("@"):  # any mark but a space may be among its qualities
        text = re.sub(r"[ \t]+\n", "\n", text) if " \n" in text or "\t\n" in text else text
        text += "\n" * (3 - text.count("\n") % 4)  # the last read may be empty
    elif text.startswith(";") or "\n;" in text:  # the oldest form of comment
        text = re.sub(r"(?m)^;.*", "", text).strip()
    # The parser takes only ASCII, so any other letter in a header travels as a reference.
    content = text.encode("ascii", "xmlcharrefreplace")
    reader = dnaio.FastqReader if is_fastq else dnaio.FastaReader
    try:
        with reader(io.BytesIO(content + b"\n")) as file:
            records = [(_unescaped(one.name), one.sequence) for one in file]
    except dnaio.FileFormatError as error:
        raise InputError(f"It is not sound FASTA or FASTQ. {error}") from None
    if not records:
        raise EmptyError("There is no data in it.")
    header = pl.col("header").str.replace_all(r"[\s\x00-\x1f]+", " ").str.strip_chars()
    frame = pl.DataFrame(records, ["header", SEQUENCE], orient="row").select(
        header.str.extract(r"^(\S*)").alias(NAME),
        header.str.extract(r" (.*)").alias("description"),
        SEQUENCE,
    )
    return Cells(frame, declared={SEQUENCE: Declared.LETTERS})


def _unescaped(header: str) -> str:
    return re.sub(r"&#\d+;", lambda one: html.unescape(one[0]), header) if "&" in header else header
