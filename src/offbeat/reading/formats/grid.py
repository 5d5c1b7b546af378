"""Rows of cells, from a delimited file, a worksheet or a frame, before any header is known."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import median_low

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints
from offbeat.data.origins import numbered
from offbeat.errors import InputError
from offbeat.reading.records import Cells, Declared, from_rows
from offbeat.reading.rows import Row, length
from offbeat.reading.text import as_text, tidy
from offbeat.text.messages import Text, joined
from offbeat.text.wording import Line, counted, empty_rows_note, examples

# The rows that decide a file's shape are examined in Python, so their number trades sureness
# against the time that every read takes.
HEAD = 500  # rows
_HEAD_CELLS = 8000  # or fewer rows, where they are wide
_LEAST_HEAD = 40  # but this many that are as long as the last rows, so as to pass a preamble
_LONGEST_HEAD = 25 * _HEAD_CELLS  # cells, after which that search is given up
TAIL = 8  # last rows that show what the body is like
# What pandas, Polars, Spark and offbeat call a column that had no name.
_UNNAMED = re.compile(r"Unnamed: \d+|_duplicated_\d+|__UNNAMED__\d+|_c\d+|column_\d+|nan(\.\d+)?")


@dataclass(frozen=True)
class Block:
    """Rows as columns, with null where a row has ended."""

    columns: list[pl.Series]
    widths: Ints  # the cells each row had; negative where it overruns, but with empty cells only
    lines: Ints  # where each row starts in the file, from 1


def line_error(number: int, predicate: Text) -> InputError:
    """Say what is wrong with a line, as in `Line 7 is not JSON.`"""
    return InputError(joined([Line(number), predicate]))


def stray_quotes(first: int, last: int) -> InputError:
    return InputError(
        f"The quotes on lines {first:,} and {last:,} make one cell of the rows between them. "
        'Where a quote is part of the text, put the cell in quotes and write it twice ("").'
    )


class Grid(ABC):
    head: list[Row]  # the first rows, tidied, with blank ones in their places
    unit = "Line"  # what messages call a row
    separator: str | None = None
    header: int | None = None  # the row that the source itself calls its header
    declared: Sequence[Declared] = ()
    keeps_blanks = False

    def filled_head(self) -> tuple[list[int], list[Row]]:
        """Give the first rows that are not blank, after their places."""
        places = [place for place, row in enumerate(self.head) if any(row)]
        return places, [self.head[place] for place in places]

    def spans(self, starts: Ints) -> list[tuple[int, int]]:
        """Of the rows that start on these lines, give the first and last lines of any long ones."""
        return []

    def notes(self) -> list[Text]:
        """Say what was doubtful in the rows that have been taken."""
        return []

    @abstractmethod
    def lists(self, start: int) -> tuple[pl.Series, Ints]:
        """Give the rows from `start` on as lists of cells, and their line numbers."""

    def origins(self, lines: Ints) -> pl.DataFrame | None:
        """Say where the rows are that `lists` or `block` gave these line numbers."""
        return numbered("line", lines)

    def line_of(self, row: int) -> int:
        """Say where a row of the head starts in the file, from 1."""
        return row + 1

    def block(self, start: int, width: int) -> Block:
        lists, lines = self.lists(start)
        columns = [lists.list.get(place, null_on_oob=True) for place in range(width)]
        widths = lists.list.len().to_numpy().astype(np.int64)
        long = np.flatnonzero(widths > width)
        spare = lists.gather(long).list.slice(width).list.join("").str.strip_chars() == ""
        widths[long[spare.to_numpy()]] *= -1
        return Block(columns, widths, lines)


class ListGrid(Grid):
    """Rows that are already split into cells."""

    unit = "Row"

    def __init__(self, rows: pl.Series) -> None:
        self._rows = rows

        def tidied(some: pl.Series) -> list[Row]:
            return [[tidy(cell or "") for cell in row] for row in some.to_list()]

        batches = (tidied(rows[at : at + _LEAST_HEAD]) for at in range(0, len(rows), _LEAST_HEAD))
        self.head = head_of(chain.from_iterable(batches), tidied(rows.tail(TAIL)))

    def lists(self, start: int) -> tuple[pl.Series, Ints]:
        return self._rows[start:], np.arange(start, len(self._rows)) + 1


class FrameGrid(Grid):
    """A frame's names, if it has any, and then its rows. Its columns keep their types."""

    unit = "Row"
    keeps_blanks = True  # so that the numbers of its rows stay the caller's

    def __init__(self, cells: Cells, *, has_names: bool) -> None:
        self.cells, frame = cells, cells.frame
        self.declared = [cells.declared.get(name, Declared.NOTHING) for name in frame.columns]
        names = ["" if _UNNAMED.fullmatch(name) else name for name in frame.columns]
        if has_names and any(names) and names != list(map(str, range(frame.width))):
            self.header = 0
        height = min(HEAD, max(_LEAST_HEAD, _HEAD_CELLS // frame.width + 1))

        def rows() -> Iterator[Row]:
            if self.header == 0:
                yield names
            for batch in frame.iter_slices(height):
                texts = (
                    [tidy(cell or "") for cell in as_text(one.alias("")).to_list()] for one in batch
                )
                yield from map(list, zip(*texts, strict=True))

        # Only a frame that was loaded from below a title lacks some of its names.
        is_titled = self.header == 0 and not names[-1]
        self.head = head_of(rows(), [frame.columns] if is_titled else [])

    def lists(self, start: int) -> tuple[pl.Series, Ints]:
        texts = (pl.lit(as_text(cells.alias(""))) for cells in self.cells.frame)
        names = from_rows(self.head[: self.header == 0])
        lists = pl.concat([names, pl.select(pl.concat_list(texts)).to_series()], rechunk=True)
        return lists[start:], np.arange(start, len(lists)) + 1

    def origins(self, lines: Ints) -> pl.DataFrame | None:
        own = self.cells.origins
        rows = pl.Series(lines - 1 - (self.header == 0))  # the names may have become a row
        return None if own is None else own.select(pl.all().gather(rows.replace(-1, None)))

    def block(self, start: int, width: int) -> Block:
        frame = self.cells.frame[start - (self.header == 0) :]
        columns = [cells.alias("") for cells in frame]
        return Block(columns, np.full(frame.height, width), np.arange(frame.height) + start + 1)


def above_note(grid: Grid, start: int) -> list[Text]:
    if not (above := [" ".join(filter(None, row)) for row in grid.head[:start] if any(row)]):
        return []
    where = f"which starts on {grid.unit.lower()} {grid.line_of(start):,}"
    return [f"Skipped {counted(len(above), 'line')} above the data, {where}{examples(above)}."]


def blanks_note(kept: Ints) -> list[Text]:
    """Count the empty rows among those kept. Any after them are only the end of the file."""
    return empty_rows_note(int(kept[-1]) + 1 - len(kept) if len(kept) else 0)


def head_of(rows: Iterable[Row], last: Sequence[Row]) -> list[Row]:
    """Take enough of the first rows to show the body, which the `last` rows are like."""
    width = median_low(map(length, last)) if last else 0
    head, cells, n_long = [], 0, 0.0
    for row in rows:
        head.append(row)
        cells += max(len(row), 1)
        # Short rows count against, since a preamble can have some long ones.
        n_long = n_long + 1 if length(row) >= width else max(n_long - 0.5, 0)
        is_enough = n_long >= _LEAST_HEAD and (len(head) >= HEAD or cells >= _HEAD_CELLS)
        if is_enough or (cells >= _LONGEST_HEAD and len(head) >= _LEAST_HEAD):
            break
    return head
