"""The totals and remarks that people put below a table."""

import re

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools
from offbeat.reading.columns.numbers import NumberStyle
from offbeat.reading.formats.grid import Block, Row
from offbeat.reading.formats.header import is_byline, is_placeholder, is_quantity
from offbeat.reading.text import tidy
from offbeat.text.messages import Message, Text
from offbeat.text.wording import WholeFileOnly, remark_note

# What spreadsheets and reports call these rows, in English and a few other languages.
_TOTAL = re.compile(
    r"(?i)((grand|overall|sub) ?)?(totals?|totale|totaal|sum|summe|gesamt(summe|ergebnis)?)"
    r"( général| general)? ?:?"
)
_REMARK = re.compile(r"(?i)\(?\d+ (rows?|records?)\b.*|(source|notes?|generated|exported)\b.*|#.*")
_MOST_BELOW = 10  # rows of totals and remarks; the bound limits what a wrong guess can drop
_FEWEST_SUMMED = 5  # rows above a total with no label, since fewer can add up by chance
_STATISTIC = re.compile(r"(?i)(average|avg|mean|median|count|min(imum)?|max(imum)?|mittelwert):?")


def drop_footer(block: Block, keep: Bools) -> list[Text]:
    """Unmark the totals and remarks that end a table, and say what they were."""
    notes: list[Text] = []
    statistics: list[int] = []  # "Average" can be a value, so it needs a total above it
    for place in np.flatnonzero(keep)[:0:-1][:_MOST_BELOW].tolist():
        row = [tidy(cells[place] or "") for cells in block.columns]
        filled = [cell for cell in row if cell]
        if len(row) < 2 or not filled or block.widths[place] > len(row):
            break
        alone = filled == row[:1] and not is_quantity(row[0])
        if alone and (not keep[place - 1] or _REMARK.fullmatch(row[0]) or is_byline(row[0])):
            notes.append(remark_note(block.lines[place], row[0]))
            keep[place] = False
        elif _STATISTIC.fullmatch(filled[0]) and all(map(is_quantity, filled[1:])):
            statistics.append(place)
        elif _is_total(block, place, row):
            totals, statistics = [place, *statistics[::-1]], []
            lines = (WholeFileOnly(f" on line {block.lines[i]:,}") for i in totals)
            notes += [Message("Skipped a row of totals{line}.", line=line) for line in lines]
            keep[totals] = False
        else:
            break
    return notes


def _is_total(block: Block, place: int, row: Row) -> bool:
    labels = [i for i, cell in enumerate(row) if not is_placeholder(cell) and not is_quantity(cell)]
    if len(labels) == 1 and _TOTAL.fullmatch(row[labels[0]]):
        cells = block.columns[labels[0]]
        return bool((cells == cells[place]).sum() == 1)
    # With a looser label or none, it takes the sums themselves to prove it.
    sums = (_is_sum(block.columns[i], place) for i, text in enumerate(row) if is_quantity(text))
    if labels:
        return bool(_TOTAL.match(row[labels[0]])) and any(sums)
    return not row[0] and place >= _FEWEST_SUMMED and any(map(is_quantity, row)) and all(sums)


def _is_sum(cells: pl.Series, place: int) -> bool:
    for mark in ".,":
        numbers = NumberStyle(mark).parse(cells[: place + 1].str.strip_chars())
        above, total = numbers[:place], numbers[place]
        if total and (above != 0).sum() > 2 and abs(float(above.sum()) - total) < 1e-6 * abs(total):
            return True
    return False
