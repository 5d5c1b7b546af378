"""Rows of cells, from a delimited file, a worksheet or a frame, before any header is known."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints
from offbeat.data.origins import numbered
from offbeat.errors import InputError
from offbeat.reading.records import Cells, Declared, from_rows
from offbeat.reading.rows import Row
from offbeat.reading.text import as_text, tidy
from offbeat.text.messages import Text, joined
from offbeat.text.wording import Line, counted, empty_rows_note, examples

# The rows that decide a file's shape are examined in Python, so their number trades sureness
# against the time that every read takes.
HEAD = 500  # rows
HEAD_CELLS = 8000  # or fewer rows, where they are wide
LEAST_HEAD = 40  # but enough to reach past the most titles that are looked for
# What pandas, Polars, Spark and offbeat call a column that had no name.
_UNNAMED = re.compile(r"Unnamed: \d+|_duplicated_\d+|__UNNAMED__\d+|_c\d+|column_\d+|nan(\.\d+)?")


@dataclass(frozen=True)
class Block:
    """Rows as columns, with null where a row has ended."""

    columns: list[pl.Series]
    widths: Ints  # the cells each row had; negative where it overruns, but with empty cells only
    lines: Ints  # where each row starts in the file, from 1


def line_error(number: int, predicate: Text, kind: type[InputError] = InputError) -> InputError:
    """Say what is wrong with a line, as in `Line 7 is not JSON.`"""
    return kind(joined([Line(number), predicate]))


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
        width = max(1, int(rows.head(HEAD).list.len().to_numpy().max(initial=1)))
        first = rows.head(_head_height(width)).to_list()
        self.head = [[tidy(cell or "") for cell in row] for row in first]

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
        columns = (as_text(one.alias("")) for one in frame.head(_head_height(frame.width)))
        rows = zip(*([tidy(cell or "") for cell in one.to_list()] for one in columns), strict=True)
        self.head = [names] * (self.header == 0) + [list(row) for row in rows]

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


def _head_height(width: int) -> int:
    return min(HEAD, max(LEAST_HEAD, HEAD_CELLS // width))
