"""Take the records out of a grid, leaving what people put around them."""

from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools
from offbeat.errors import InputError
from offbeat.reading.formats.footer import drop_footer
from offbeat.reading.formats.grid import Block, Grid, Row, stray_quotes
from offbeat.reading.formats.header import holds_quantities, is_byline, is_placeholder, is_quantity
from offbeat.reading.formats.shape import Shape, find_shape
from offbeat.reading.options import Settings
from offbeat.reading.records import Baskets, Cells, Records
from offbeat.text.messages import Message, Text, joined
from offbeat.text.wording import (
    Line,
    WholeFileOnly,
    counted,
    empty_rows_note,
    examples,
    remark_note,
    some,
    with_options,
)

# The cells of a file of ticks and blanks.
_TICKS = ({"", "1"}, {"", "x"}, {"", "X"})


def read_grid(grid: Grid, settings: Settings) -> Records:
    shape = find_shape(grid, settings)
    records = _baskets(grid, shape) if shape.baskets else _cells(grid, shape, settings)
    notes: list[Text] = []
    if grid.separator not in (None, ",", settings.separator):
        name = {" ": "spaces", "\t": "tabs"}.get(grid.separator or "", repr(grid.separator))
        notes.append(with_options(f"Cells are separated by {name}", "separator"))
    if above := [" ".join(filter(None, row)) for row in grid.head[: shape.start] if any(row)]:
        start = f"which starts on {grid.unit.lower()} {grid.line_of(shape.start):,}"
        notes.append(
            f"Skipped {counted(len(above), 'line')} above the data, {start}{examples(above)}."
        )
    return replace(records, notes=(*notes, *records.notes))


def _baskets(grid: Grid, shape: Shape) -> Baskets:
    lists, lines = grid.lists(shape.start + shape.header)
    for place in np.flatnonzero(np.diff(lines) > 3)[:1]:  # no item is a paragraph
        raise stray_quotes(lines[place], lines[place + 1] - 1)
    blank = lists.list.first().str.strip_chars().fill_null("") == ""
    blank.scatter(blank.arg_true(), lists.filter(blank).list.join("").str.strip_chars() == "")
    lists, notes = lists.filter(~blank), _blanks_note(~blank.to_numpy())
    last = [cell for cell in lists[-1] if cell and cell.strip()] if len(lists) > 1 else []
    if len(last) == 1 and is_byline(last[0]) and not lists[:-1].list.contains(last[0]).any():
        lists = lists[:-1]
        notes.append(remark_note(lines[~blank.to_numpy()][-1], last[0]))
    if shape.header:
        names = examples([name for name in grid.head[shape.start] if name])
        notes.append(with_options(f"Skipped the first line as a heading{names}", "no_header"))
    if shape.skip or shape.slots:
        lists, heads = lists.list.slice(shape.skip, shape.slots), grid.head[shape.start]
        others = heads[: shape.skip] + (heads[shape.skip + shape.slots :] if shape.slots else [])
        notes.append(Message("Left out {names} ({--layout=table}).", names=some(others)))
    return Baskets(lists, tuple(notes))


def _cells(grid: Grid, shape: Shape, settings: Settings) -> Cells:
    start, notes = shape.start + shape.header, list[Text]()
    names = list(grid.head[shape.start]) if shape.header else []
    if shape.header and _holds_units(grid.head[start:]):
        notes.append(f"Skipped a row of units{examples(list(filter(None, grid.head[start])))}.")
        start += 1
    while names and not names[-1]:
        names.pop()
    width = max(shape.width, len(names))
    block = grid.block(start, width)
    keep = ~_matches(block, [""] * width)
    if width > 1 and {cell for row in grid.head[start:] for cell in row} in _TICKS:
        last = np.flatnonzero(keep)[-1]  # among ticks, a row of blanks is an empty basket
        keep[:last] |= block.widths[:last] == width
    notes += _blanks_note(keep)
    if names and (again := keep & _matches(block, names)).any():
        lines = WholeFileOnly(f" ({counted(again.sum(), 'line')})")
        notes.append(Message("Skipped the header where it is repeated{lines}.", lines=lines))
        keep &= ~again
    notes += drop_footer(block, keep)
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
        notes.append(
            with_options("The first row is data, so columns are column_1, column_2, ...", "header")
        )
    cells = Cells.named([names[place] for place in used], [columns[place] for place in used])
    decimal = "," if grid.separator == ";" else None
    return replace(cells, notes=(*notes, *cells.notes), decimal=decimal)


def _blanks_note(filled: Bools) -> list[Text]:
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
        cause = (
            f"has {counted(abs(block.widths[place]), 'cell')} where the table has {width:,}{more}. "
            "Is a cell missing, or a separator not in quotes?"
        )
        cure = (
            "" if settings.layout else Message("If each line is a basket, give {--layout=baskets}.")
        )
        raise InputError(joined([Line(block.lines[place], grid.unit), cause, cure]))
