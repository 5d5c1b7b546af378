"""The totals and remarks that people put below a table."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import median

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools
from offbeat.reading.columns.numbers import NumberStyle
from offbeat.reading.formats.grid import Block
from offbeat.reading.formats.header import (
    has_new_form,
    is_placeholder,
    is_prose,
    is_quantity,
    is_remark,
)
from offbeat.reading.rows import Row, filled
from offbeat.reading.text import as_text, tidy
from offbeat.text.messages import Message, Text
from offbeat.text.wording import WholeFileOnly, remark_note

# What spreadsheets and reports call these rows, in English and a few other languages.
_TOTAL = re.compile(
    r"(?i)((grand|overall|sub) ?)?(totals?|totale|totaal|sum|summe|gesamt(summe|ergebnis)?)"
    r"( général| general)? ?:?"
)
MOST_BELOW = 100  # rows of totals and remarks; the bound limits what a wrong guess can drop
_FEWEST_SUMMED = 5  # rows above a total with no label, since fewer can add up by chance
_STATISTIC = re.compile(r"(?i)(average|avg|mean|median|count|min(imum)?|max(imum)?|mittelwert):?")


def n_remarks(rows: Sequence[Row], gaps: Sequence[bool], body: Sequence[Row] = ()) -> int:
    """Count the last rows that hold a few words and no data, if one of them is plainly a remark.

    `gaps` marks the rows that follow a blank one. The `body` shows what data is like.
    """
    full = [row for row in body or rows if filled(row) > 1]
    usual = median(map(filled, full)) if full else 0
    firsts = Counter(row[0] for row in full[1:] or full if filled(row) >= usual)
    remarks = 0
    for back, row in enumerate(rows[:0:-1], 1):
        text, is_lone = next(filter(None, row), ""), filled(row) == 1
        if filled(row) >= usual or text in firsts or (is_lone and is_quantity(text)):
            break
        is_plain = gaps[-back] or is_remark(text) or (is_lone and is_prose(row[0], firsts))
        if is_plain or (is_lone and remarks == back - 1 > 0 and has_new_form(text, firsts)):
            remarks = back
    return remarks


def drop_footer(block: Block, keep: Bools, body: Sequence[Row]) -> list[Text]:
    """Unmark the totals and remarks that end a table, and say what they were."""
    places = np.flatnonzero(keep)[-MOST_BELOW:]
    if len(block.columns) < 2 or len(places) < 2:
        return []

    def row_at(place: int) -> Row:
        return [tidy(as_text(cells[place : place + 1])[0] or "") for cells in block.columns]

    # Most tables end on a full row, and are spared the rest.
    n_rows = 2 if all(row_at(places[-1])) else len(places)
    texts = (as_text(cells[places[-n_rows:]]).to_list() for cells in block.columns)
    last = [[tidy(cell or "") for cell in row] for row in zip(*texts, strict=True)]
    gaps = [False, *(np.diff(places[-n_rows:]) > 1)]
    end = len(places) - n_remarks(last, gaps, body)
    notes: list[Text] = []
    if end < len(places):
        notes.append(remark_note(block.lines[places[end]], last[end - len(places) :]))
        keep[places[end:]] = False
    summaries: list[int] = []  # "Average" can be a value, so it needs a total above it
    for place in places[:end][:0:-1].tolist():
        row = row_at(place)
        cells = [cell for cell in row if cell]
        if not cells or block.widths[place] > len(row):
            break
        if _STATISTIC.fullmatch(cells[0]) and all(map(is_quantity, cells[1:])):
            summaries.append(place)
        elif _is_total(block, place, row):
            totals, summaries = [place, *summaries[::-1]], []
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
        numbers = NumberStyle(mark).parse(as_text(cells[: place + 1]).str.strip_chars())
        above, total = numbers[:place], numbers[place]
        if total and (above != 0).sum() > 2 and abs(float(above.sum()) - total) < 1e-6 * abs(total):
            return True
    return False
