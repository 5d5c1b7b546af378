"""Rows of text cells, from a delimited file or a worksheet, before any header is known."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints
from offbeat.errors import InputError
from offbeat.reading.text import tidy
from offbeat.text.messages import Text, joined
from offbeat.text.wording import Line

# The rows that decide a file's shape are examined in Python, so their number trades sureness
# against the time that every read takes.
HEAD = 500  # rows
HEAD_CELLS = 8000  # or fewer rows, where they are wide
LEAST_HEAD = 40  # but enough to reach past the most titles that are looked for

Row = list[str]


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

    @abstractmethod
    def lists(self, start: int) -> tuple[pl.Series, Ints]:
        """Give the rows from `start` on as lists of cells, and their line numbers."""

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
        first = rows.head(min(HEAD, max(LEAST_HEAD, HEAD_CELLS // width))).to_list()
        self.head = [[tidy(cell or "") for cell in row] for row in first]

    def lists(self, start: int) -> tuple[pl.Series, Ints]:
        return self._rows[start:], np.arange(start, len(self._rows)) + 1
