"""Take the records out of a grid, leaving what people put around them."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl

from offbeat.arrays import Bools
from offbeat.errors import InputError
from offbeat.reading.grid import Block, Grid, Row
from offbeat.reading.header import holds_quantities, is_placeholder, is_quantity
from offbeat.reading.options import Settings
from offbeat.reading.records import Baskets, Cells, Records
from offbeat.reading.shape import Shape, find_shape
from offbeat.reading.text import tidy
from offbeat.reading.wording import counted, empty_rows_note, quoted, some

_TOTAL = re.compile(
    r"(?i)((grand|overall|sub) ?)?(totals?|totale|totaal|sum|summe|gesamt(summe|ergebnis)?)"
    r"( général| general)? ?:?"
)
_REMARK = re.compile(r"(?i)\(?\d+ (rows?|records?)\b.*|(source|notes?|generated|exported)\b.*|#.*")
_MOST_BELOW = 10  # rows of totals and remarks


def read_grid(grid: Grid, settings: Settings) -> Records:
    shape = find_shape(grid, settings)
    records = _baskets(grid, shape) if shape.baskets else _cells(grid, shape, settings)
    notes = []
    if grid.separator not in (None, ",", settings.separator):
        name = {" ": "spaces", "\t": "tabs"}.get(grid.separator or "", repr(grid.separator))
        notes.append(f"Cells are separated by {name} (--separator).")
    if above := [" ".join(filter(None, row)) for row in grid.head[: shape.start] if any(row)]:
        notes.append(f"Skipped {counted(len(above), 'line')} above the data: {some(above)}.")
    return replace(records, notes=(*notes, *records.notes))


def _baskets(grid: Grid, shape: Shape) -> Baskets:
    lists, _ = grid.lists(shape.start + shape.header)
    blank = lists.list.first().str.strip_chars().fill_null("") == ""
    blank.scatter(blank.arg_true(), lists.filter(blank).list.join("").str.strip_chars() == "")
    lists, notes = lists.filter(~blank), _blanks_note(~blank.to_numpy())
    if shape.header:
        names = some([name for name in grid.head[shape.start] if name])
        notes.append(f"Skipped the first line as a heading: {names} (--no-header).")
    if shape.skip:
        lists = lists.list.slice(shape.skip)
        notes.append(f"Left out {some(grid.head[shape.start][: shape.skip])} (--layout table).")
    return Baskets(lists, tuple(notes))


def _cells(grid: Grid, shape: Shape, settings: Settings) -> Cells:
    start, notes = shape.start + shape.header, []
    names = list(grid.head[shape.start]) if shape.header else []
    if shape.header and _holds_units(grid.head[start:]):
        notes.append(f"Skipped a row of units: {some(list(filter(None, grid.head[start])))}.")
        start += 1
    while names and not names[-1]:
        names.pop()
    width = max(shape.width, len(names))
    block = grid.block(start, width)
    keep = ~_matches(block, [""] * width)
    notes += _blanks_note(keep)
    if names and (again := keep & _matches(block, names)).any():
        notes.append(f"Skipped the header where it is repeated ({counted(again.sum(), 'line')}).")
        keep &= ~again
    notes += _drop_footer(block, keep)
    columns = block.columns if keep.all() else [cells.filter(keep) for cells in block.columns]
    if shape.header and len(grid.head[shape.start]) < width and _has_text(columns[-1]):
        if len(names) == width - 1 and 1 < len(columns[0]) == columns[0].n_unique():
            names.insert(0, "row")  # R writes no name over its row names
        else:
            width = len(grid.head[shape.start])
    _check_widths(grid, block, keep, width, len(names) or width, settings)
    if len(names) > 1 and not names[0] and _has_text(columns[0]):
        names[0] = "row"  # and pandas leaves a blank over its index
    names += [""] * (len(columns) - len(names))
    used = [place for place, name in enumerate(names) if name or _has_text(columns[place])]
    if not shape.header and settings.header is None:
        notes.append("The first row is data, so columns are column_1, column_2, ... (--header).")
    cells = Cells.named([names[place] for place in used], [columns[place] for place in used])
    decimal = "," if grid.separator == ";" else None
    return replace(cells, notes=(*notes, *cells.notes), decimal=decimal)


def _blanks_note(filled: Bools) -> list[str]:
    """Count the empty rows among the data. Those after it are only the end of the file."""
    places = np.flatnonzero(filled)
    return empty_rows_note(int(places[-1]) + 1 - len(places) if len(places) else 0)


def _has_text(cells: pl.Series) -> bool:
    return bool(cells.str.contains(r"\S").any())


def _matches(block: Block, row: Row) -> Bools:
    """Mark the rows that hold just these cells."""
    places = np.flatnonzero(block.widths <= len(block.columns))
    for cells, text in zip(block.columns, row, strict=False):
        if len(places) == 0:
            break
        some_cells = cells if len(places) == len(cells) else cells.gather(places)
        same = some_cells.str.strip_chars().fill_null("") == text
        places = places[same.arg_true().to_numpy()]
    marked = np.zeros(len(block.widths), bool)
    marked[places] = True
    return marked


def _holds_units(rows: list[Row]) -> bool:
    """Whether the first row has words over columns of numbers, and nothing over the others."""
    if len(rows) < 4 or any(map(is_quantity, rows[0])) or all(map(is_placeholder, rows[0])):
        return False
    body = [row for row in rows[1:] if len(row) == len(rows[0])]
    return bool(body) and all(
        holds_quantities(Counter(row[place] for row in body))
        for place, cell in enumerate(rows[0])
        if not is_placeholder(cell)
    )


def _drop_footer(block: Block, keep: Bools) -> list[str]:
    """Unmark the totals and remarks that end a table, and say what they were."""
    notes = []
    for place in np.flatnonzero(keep)[:0:-1][:_MOST_BELOW].tolist():
        row = [tidy(cells[place] or "") for cells in block.columns]
        filled = [cell for cell in row if cell]
        if len(row) < 2 or not filled or block.widths[place] > len(row):
            break
        alone = filled == row[:1] and not is_quantity(row[0])
        set_off = block.widths[place] == 1 and not keep[place - 1]
        if alone and (set_off or _REMARK.fullmatch(row[0])):
            notes.append(f"Skipped a remark below the data: {quoted(row[0])}.")
        elif _is_total(block, place, row):
            notes.append(f"Skipped a row of totals on line {block.lines[place]:,}.")
        else:
            break
        keep[place] = False
    return notes


def _is_total(block: Block, place: int, row: Row) -> bool:
    labels = [i for i, cell in enumerate(row) if not is_placeholder(cell) and not is_quantity(cell)]
    if len(labels) == 1 and _TOTAL.fullmatch(row[labels[0]]):
        cells = block.columns[labels[0]]
        return bool((cells == cells[place]).sum() == 1)
    if labels or row[0] or place < 5:
        return False
    # With no label, it takes the sums themselves to prove it.
    for cells, text in zip(block.columns, row, strict=True):
        numbers = cells.str.strip_chars().cast(pl.Float64, strict=False)
        above, total = numbers[:place], numbers[place]
        if text and not (
            total and (above != 0).sum() > 2 and abs(float(above.sum()) - total) < 1e-6 * abs(total)
        ):
            return False
    return True


def _check_widths(
    grid: Grid, block: Block, keep: Bools, width: int, named: int, settings: Settings
) -> None:
    wrong = keep & ((block.widths > width) | (np.abs(block.widths) < named))
    # Spare separators are harmless, unless they may be an empty last cell that was pushed along.
    overrun = keep & (block.widths < 0)
    if overrun.any() and (block.columns[-1].filter(keep).str.strip_chars() == "").any():
        wrong |= overrun
    if wrong.any():
        place, others = int(wrong.argmax()), int(wrong.sum()) - 1
        more = f" ({counted(others, 'later line')} too)" if others else ""
        cure = "" if settings.layout else " If each line is a basket, give --layout baskets."
        raise InputError(
            f"{grid.unit} {block.lines[place]:,} has {counted(abs(block.widths[place]), 'cell')} "
            f"where the table has {width:,}{more}. Is a cell missing, or a separator not in "
            f"quotes?{cure}"
        )
