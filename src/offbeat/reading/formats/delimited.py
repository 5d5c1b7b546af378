"""Delimited text: which separator it uses, and its rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from statistics import median

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints
from offbeat.reading.formats.grid import TAIL, Block, Grid, head_of, stray_quotes
from offbeat.reading.formats.header import PLAIN, header_evidence, is_quantity
from offbeat.reading.formats.quotes import StrayQuotes, mended, span_note, whole_row
from offbeat.reading.limits import cell_too_long, check_columns
from offbeat.reading.records import BATCH, from_rows
from offbeat.reading.rows import Row, shares_of_places
from offbeat.reading.text import in_parallel, tidy
from offbeat.text.messages import Text
from offbeat.text.wording import Line

_SEPARATORS = "\t;|,"  # where two fit equally, the later is likelier to be part of the cells
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)  # Excel's hint, on the first line
_FENCED = re.compile(r"```\w*\n")  # around text that was copied from Markdown
_WRAPPED = re.compile(r'^"((?:[^"\n]|"")*)"$', re.MULTILINE)  # a line that is quoted whole
_DECIMAL_COMMA = re.compile(r"-?[\d.]+(,\d+)?\s*")
_SAMPLE = 200  # rows that decide the separator: enough to outweigh titles, and quick to try each on
_NEARLY_ALL = 0.9  # of those rows, which leaves room for titles and remarks
_LAST_CHARACTERS = 100_000  # in which the last lines are looked for
_LINE = re.compile(r".*\n|.+")


class TextGrid(Grid):
    """Text whose lines end in a line feed."""

    separator: str

    def __init__(self, text: str, separator: str | None, suffix: str = "") -> None:
        self._skipped = 0
        if fence := _FENCED.match(text):
            text, self._skipped = text[fence.end() :].rstrip().removesuffix("```"), 1
        if declared := _SEP_LINE.match(text):
            text, self._skipped = text[declared.end() :], self._skipped + 1
            separator = separator or declared[1]
        if _is_wrapped(list(islice(_lines(text), _SAMPLE))):
            text = _WRAPPED.sub(lambda line: line[1].replace('""', '"'), text)
        self._text = text
        self._strays: set[int] = set()  # the lines whose quotes were mended
        self._doubts: list[Text] = []
        last = _last_lines(text)
        self.separator = separator or _body_separator(
            list(islice(_lines(text), _SAMPLE)), last, suffix
        )
        self._starts = [0]

        def rows() -> Iterator[Row]:
            for row, end in self._parse(text, self._skipped):
                self._starts.append(end)
                yield [tidy(cell) for cell in row]

        self.head = head_of(rows(), [line.split(self.separator) for line in last])

    def notes(self) -> list[Text]:
        return [StrayQuotes(sorted(self._strays)), *self._doubts] if self._strays else self._doubts

    def lists(self, start: int) -> tuple[pl.Series, Ints]:
        text, before = self._body(start)
        if '"' not in text:
            lines, line = _as_series(text), pl.first()
            if self.separator == " ":
                uneven = in_parallel(lines, line.str.contains("\t|  ").any())[0]
                line = (line.str.replace_all(r"[\t ]+", " ") if uneven else line).str.strip_chars()
            cells = in_parallel(lines, line.str.split(self.separator))
            return cells, np.arange(len(lines)) + before + 1
        parsed, batches, ends = self._parse(text, before), [from_rows([])], [0]
        while batch := list(islice(parsed, BATCH)):
            batches.append(from_rows([row for row, _ in batch]))
            ends += [end for _, end in batch]
        return pl.concat(batches, rechunk=True), np.array(ends[:-1], np.int64) + before + 1

    def spans(self, starts: Ints) -> list[tuple[int, int]]:
        if '"' not in self._text:
            return []
        edges = np.append(starts, self._skipped + self._text.rstrip("\n").count("\n") + 2)
        return [(edges[i], edges[i + 1] - 1) for i in np.flatnonzero(np.diff(edges) > 1)]

    def line_of(self, row: int) -> int:
        return self._skipped + self._starts[row] + 1

    def block(self, start: int, width: int) -> Block:
        check_columns(width)
        text, before = self._body(start)
        columns = self._even_columns(text, width)
        if columns is None:
            block = super().block(start, width)
        else:
            height = len(columns[0])
            block = Block(columns, np.full(height, width), np.arange(height) + before + 1)
        if columns is None or self._starts[start] > start:  # a cell may span lines
            above = np.array(self._starts[:start], np.int64) + self._skipped + 1
            self._check_quotes(np.append(above, block.lines), width)
        return block

    def _check_quotes(self, starts: Ints, width: int) -> None:
        """Refuse ditto marks and the like, which make one cell of lines that are plainly rows.

        An address can have as many commas in each line, so where it is not plain a note is left.
        """
        spans = self.spans(starts)
        lines = [""] * (self._skipped + 1) + self._text.split("\n") if spans else []

        def is_rows(span: tuple[int, int]) -> bool:
            own = [line for line in lines[span[0] : span[1] + 1] if line]
            return 2 * sum(line.count(self.separator) == width - 1 for line in own) > len(own)

        like_rows = list(filter(is_rows, spans))
        self._doubts = [span_note(*span) for span in like_rows[:1]]
        # Among many cells that span lines, some look like rows by chance.
        if width < 2 or 2 * len(like_rows) <= len(spans):
            return
        first, last = like_rows[0]
        opening, swallowed = (
            [tidy(cell) for cell in line.split(self.separator)]
            for line in (lines[first], lines[first + 1].partition('"')[0])
        )
        is_data = len(swallowed) > 1 and header_evidence(swallowed, self.head[1:]) < 0
        is_even = all(line.count(self.separator) == width - 1 for line in lines[first : last + 1])
        if is_even and (is_data or ('"' in opening and last > first + 1)):
            raise stray_quotes(first, last)

    def _even_columns(self, text: str, width: int) -> list[pl.Series] | None:
        """The quick way, for text in which every line is one whole row."""
        import pyarrow as pa
        from pyarrow import csv as arrow_csv

        if self.separator == " ":
            return None
        # Arrow lets an open quote swallow the lines after it, and drops stray ones unsaid.
        is_whole = pl.first().str.contains(whole_row(self.separator)).all()
        if '"' in text and not in_parallel(_as_series(text), is_whole)[0]:
            return None
        names = [str(place) for place in range(width)]
        try:
            table = arrow_csv.read_csv(
                pa.py_buffer(text.encode()),
                arrow_csv.ReadOptions(column_names=names),
                arrow_csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()), check_utf8=False
                ),
            )
        except pa.ArrowInvalid:
            return None
        return pl.DataFrame(table).get_columns()

    def _body(self, start: int) -> tuple[str, int]:
        """The text from a row of the head on, and the number of lines before it."""
        lines = self._starts[start]
        offset = sum(map(len, islice(_lines(self._text), lines)))
        return self._text[offset:], lines + self._skipped

    def _parse(self, text: str, before: int) -> Iterator[tuple[Row, int]]:
        """Give each row, and the number of lines read by its end.

        Where a row cannot be parsed, its first line is mended and the parser starts again there.
        """
        offset = done = 0
        ways: list[str] = []  # to mend that line
        while True:
            lines = self._spaced(chain(ways[:1], _lines(text, offset)))
            reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)
            end = 0
            try:
                for row in reader:
                    end = reader.line_num
                    yield row, done + end
                return
            except csv.Error:
                if ways and not end:
                    if not (ways := ways[1:]):  # with its quotes mended, only its length is left
                        raise cell_too_long(Line(before + done + 1)) from None
                    continue
            line = next(islice(_LINE.finditer(text, offset), end - bool(ways), None))
            offset, done = line.end(), done + end
            self._strays.add(before + done + 1)
            [bad] = self._spaced(iter([line[0]]))
            ways = [mended(bad, self.separator, may_span=may) for may in (True, False)]

    def _spaced(self, lines: Iterator[str]) -> Iterator[str]:
        """Strict parsing would refuse the space in `"a" ,b`."""
        if self.separator == " ":
            return (line.replace("\t", " ").strip() + "\n" for line in lines)
        mark = re.escape(self.separator)
        padding = re.compile(rf'(?<=[^"{mark}]") +(?={mark}|$)')
        return (padding.sub("", line) if '" ' in line else line for line in lines)


def _lines(text: str, offset: int = 0) -> Iterator[str]:
    return (line[0] for line in _LINE.finditer(text, offset))


def _last_lines(text: str) -> list[str]:
    return [line for line in text[-_LAST_CHARACTERS:].split("\n") if line.strip()][-TAIL:]


def _as_series(text: str) -> pl.Series:
    # Without a line before it, Polars takes text that starts with x^ for compressed.
    return pl.read_lines(b"\n" + text.encode()).to_series()[1:]


def _is_wrapped(lines: list[str]) -> bool:
    """Whether lines are quoted whole, as by a spreadsheet that opened them as one column.

    By RFC 4180 each is one cell, such as "Smith,John", so the rows inside must prove otherwise.
    """
    lines = [line.strip() for line in lines if line.strip()]
    several = [line for line in lines if "," in line]
    wrapped = all(_WRAPPED.fullmatch(line) and not is_quantity(line[1:-1]) for line in several)
    if not wrapped or 2 * len(several) <= len(lines):
        return False
    inner = (line[1:-1].replace('""', '"') if "," in line else line for line in lines)
    rows = [[tidy(cell) for cell in next(csv.reader([line]))] for line in inner]
    above = lines.index(several[0])
    first, body = rows[above], rows[above + 1 :]
    if header_evidence(first, body) >= PLAIN:
        return True
    if above and not any(rows[0][0] in row for row in rows[1:]):
        return False  # that is the one column's name
    return max(map(len, rows)) > 2 or shares_of_places(rows)[0] > 0.5


def _body_separator(first: list[str], last: list[str], suffix: str) -> str:
    """The first lines decide, unless they are a preamble to lines that split into more cells."""
    early, late = (_find_separator(lines, suffix) for lines in (first, last))
    if early == late or not _fit(last, late)[0] or late == " ":
        return early
    most = 0 if early == " " else median(line.count(early) for line in first)
    return late if median(line.count(late) for line in last) > most else early


def _find_separator(lines: list[str], suffix: str) -> str:
    lines = [line for line in lines if line.strip()]
    if not lines:
        return ","
    fits = {separator: _fit(lines, separator) for separator in _SEPARATORS}
    if fits[";"][1] and not fits[","][0] and not re.search(r"\D,|,\D", "".join(lines)):
        del fits[","]  # every comma is a decimal mark
    best = max(fits, key=fits.__getitem__)
    tokens = [line.split() for line in lines]
    whole = sum(all(map(str.isdigit, row)) for row in tokens) >= _NEARLY_ALL * len(lines)
    if whole and any(re.search(r"\d +\d", line) for line in lines):
        return " "
    if not any(mark in lines[0] for mark in ",0123456789") and _are_decimals(lines[1:]):
        return ";"  # one column of numbers with decimal commas
    is_one_column = sum(is_quantity(line.strip()) for line in lines) >= _NEARLY_ALL * len(lines) - 1
    if (
        fits[best][1] < 0.1
        and not (is_one_column and ":" in lines[-1])
        and _spaces_separate(tokens, suffix)
    ):
        return " "
    return best if fits[best][1] else ","


def _are_decimals(lines: list[str]) -> bool:
    commas = sum("," in line for line in lines)
    return 2 * commas > len(lines) and all(map(_DECIMAL_COMMA.fullmatch, lines))


def _spaces_separate(rows: list[list[str]], suffix: str) -> bool:
    """Whether words are items or cells, and not the parts of names such as New York."""
    several = [row for row in rows if len(row) > 1]
    parts = [word for row in several for word in row]
    alone = {row[0] for row in rows if len(row) == 1}
    if 2 * sum(word in alone for word in parts) > len(parts):
        return True
    # In a file called .csv, a space is far likelier to be part of a name.
    if len(several) < (0.95 if suffix in (".csv", ".tsv") else 0.5) * len(rows):
        return False
    # Items occur in many different lines, where the words of a name keep to that name.
    n_lines = Counter(word for row in set(map(tuple, rows)) for word in set(row))
    mixing = sum(n_lines[word] > 1 for word in parts) > 0.4 * len(parts)
    return mixing or len(several) == len(rows) or len(parts) >= 3 * len(several)


def _fit(lines: list[str], separator: str) -> tuple[float, float]:
    """The share of rows that split evenly, if nearly all do, and the share that split at all."""
    if not any(separator in line for line in lines):
        return 0, 0
    try:
        widths = [len(row) for row in csv.reader(lines, delimiter=separator, skipinitialspace=True)]
    except csv.Error:
        return 0, 0
    split = [width for width in widths if width > 1]
    even = max(Counter(split).values(), default=0) / len(widths)
    return even if even >= _NEARLY_ALL else 0, len(split) / len(widths)
