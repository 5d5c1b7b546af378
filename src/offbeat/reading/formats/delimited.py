"""Delimited text: which separator it uses, and its rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints
from offbeat.errors import InputError
from offbeat.reading.formats.grid import (
    HEAD,
    HEAD_CELLS,
    LEAST_HEAD,
    Block,
    Grid,
    line_error,
    stray_quotes,
)
from offbeat.reading.formats.header import PLAIN, header_evidence, is_quantity
from offbeat.reading.limits import cell_too_long, check_columns
from offbeat.reading.records import BATCH, from_rows
from offbeat.reading.rows import Row, shares_of_places
from offbeat.reading.text import in_parallel, tidy
from offbeat.text.wording import Line

_SEPARATORS = "\t;|,"  # where two fit equally, the later is likelier to be part of the cells
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)  # Excel's hint, on the first line
_FENCED = re.compile(r"```\w*\n")  # around text that was copied from Markdown
_WRAPPED = re.compile(r'^"((?:[^"\n]|"")*)"$', re.MULTILINE)  # a line that is quoted whole
_DECIMAL_COMMA = re.compile(r"-?[\d.]+(,\d+)?\s*")
_SAMPLE = 200  # rows that decide the separator: enough to outweigh titles, and quick to try each on
_NEARLY_ALL = 0.9  # of those rows, which leaves room for titles and remarks


class OpenQuoteError(InputError):
    """A quote is never closed, as also happens where text is cut inside a quoted cell."""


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
        self.separator = separator or _find_separator(list(islice(_lines(text), _SAMPLE)), suffix)
        self.head, self._starts, cells = [], [0], 0
        for row, end in self._parse(_lines(text), self._skipped):
            self.head.append([tidy(cell) for cell in row])
            self._starts.append(end)
            cells += len(row)
            if len(self.head) >= (HEAD if cells < HEAD_CELLS else LEAST_HEAD):
                break

    def lists(self, start: int) -> tuple[pl.Series, Ints]:
        text, before = self._body(start)
        if '"' not in text:
            # Without a line before it, Polars takes text that starts with x^ for compressed.
            lines = pl.read_lines(b"\n" + text.encode()).to_series()[1:]
            line = pl.first()
            if self.separator == " ":
                uneven = in_parallel(lines, line.str.contains("\t|  ").any())[0]
                line = (line.str.replace_all(r"[\t ]+", " ") if uneven else line).str.strip_chars()
            cells = in_parallel(lines, line.str.split(self.separator))
            return cells, np.arange(len(lines)) + before + 1
        parsed, batches, ends = self._parse(_lines(text), before), [from_rows([])], [0]
        while batch := list(islice(parsed, BATCH)):
            batches.append(from_rows([row for row, _ in batch]))
            ends += [end for _, end in batch]
        return pl.concat(batches, rechunk=True), np.array(ends[:-1], np.int64) + before + 1

    def line_of(self, row: int) -> int:
        return self._skipped + self._starts[row] + 1

    def block(self, start: int, width: int) -> Block:
        check_columns(width)
        text, before = self._body(start)
        columns = self._even_columns(text, width)
        if columns is None:
            block = super().block(start, width)
            self._check_quotes(block.lines, width)
            return block
        height = len(columns[0])
        return Block(columns, np.full(height, width), np.arange(height) + before + 1)

    def _check_quotes(self, starts: Ints, width: int) -> None:
        """Refuse ditto marks and the like, which make one cell of lines that are plainly rows.

        An address can have as many commas in each line, but its lines are unlike the table's.
        """
        edges = np.append(starts, self._skipped + self._text.rstrip("\n").count("\n") + 2)
        spans = [(edges[i], edges[i + 1] - 1) for i in np.flatnonzero(np.diff(edges) > 1)]
        if width < 2 or not any(last - first > 1 for first, last in spans):
            return
        lines = [""] * (self._skipped + 1) + self._text.split("\n")
        inside = (line for first, last in spans for line in lines[first : last + 1])
        if not all(line.count(self.separator) == width - 1 for line in inside):
            return
        first, last = next(span for span in spans if span[1] - span[0] > 1)
        opening, swallowed = (
            [tidy(cell) for cell in line.split(self.separator)] for line in lines[first : first + 2]
        )
        if '"' in opening or header_evidence(swallowed, self.head[1:]) < 0:
            raise stray_quotes(first, last)

    def _even_columns(self, text: str, width: int) -> list[pl.Series] | None:
        """The quick way, for text in which every line is one whole row."""
        import pyarrow as pa
        from pyarrow import csv as arrow_csv

        if self.separator == " ":
            return None
        names = [str(place) for place in range(width)]
        try:
            table = arrow_csv.read_csv(
                pa.py_buffer(content := text.encode()),
                arrow_csv.ReadOptions(column_names=names),
                arrow_csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()), check_utf8=False
                ),
            )
        except pa.ArrowInvalid:
            return None
        # Arrow lets an open quote swallow the lines after it.
        if table.num_rows != np.count_nonzero(np.frombuffer(content, np.uint8) == ord("\n")) + (
            not text.endswith("\n")
        ):
            return None
        if text[text.rfind("\n", 0, -1) + 1 :].count('"') % 2:
            return None
        columns = pl.DataFrame(table).get_columns()
        # Nor does it see a quote that follows a space.
        spaced = (cells.filter(cells.str.starts_with(" ")) for cells in columns)
        if '"' in text and any(cells.str.contains('^ +"').any() for cells in spaced):
            return None
        return columns

    def _body(self, start: int) -> tuple[str, int]:
        """The text from a row of the head on, and the number of lines before it."""
        lines = self._starts[start]
        offset = sum(map(len, islice(_lines(self._text), lines)))
        return self._text[offset:], lines + self._skipped

    def _parse(self, lines: Iterator[str], before: int) -> Iterator[tuple[Row, int]]:
        """Give each row, and the number of lines read by its end."""
        if self.separator == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        else:  # strict parsing would refuse the space in `"a" ,b`
            mark = re.escape(self.separator)
            padding = re.compile(rf'(?<=[^"{mark}]") +(?={mark}|$)')
            lines = (padding.sub("", line) if '" ' in line else line for line in lines)
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)
        end = 0
        try:
            for row in reader:
                end = reader.line_num
                yield row, end
        except csv.Error as error:
            line = before + end + 1
            if "field limit" in str(error):  # the csv module has one type for all its errors
                raise cell_too_long(Line(line)) from None
            problem = (
                "has a quote that is left open or stands inside a quoted cell. "
                'Close it, or write it twice ("") where it is part of the text.'
            )
            raise line_error(line, problem, OpenQuoteError) from None


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in re.finditer(r".*\n|.+", text))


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
