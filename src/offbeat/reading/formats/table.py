"""Take a table's columns out of a grid, leaving what people put around them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools
from offbeat.errors import InputError
from offbeat.reading.formats.footer import drop_footer
from offbeat.reading.formats.grid import Block, FrameGrid, Grid, above_note, blanks_note
from offbeat.reading.formats.top import Top, joined_names
from offbeat.reading.options import Settings
from offbeat.reading.records import Cells, Declared
from offbeat.reading.rows import Row, filled
from offbeat.reading.text import as_text
from offbeat.text.messages import Message, Text, joined
from offbeat.text.wording import CutShort, Line, WholeFileOnly, counted, examples, with_options

_FEW_ROWS = 10
_TICKS = ({"", "1"}, {"", "x"}, {"", "X"})  # the cells of a file of ticks and blanks


def take_table(grid: Grid, top: Top, body: Sequence[Row], settings: Settings) -> Cells:
    places, rows = grid.filled_head()
    header = [] if top.header is None else rows[top.header]
    first = next(one for one in (top.upper, top.header, top.start) if one is not None)
    start = places[top.start - 1] + 1 if header else places[first] * bool(first)
    notes = above_note(grid, places[first])
    if top.header is not None and (below := rows[top.header + 1 : top.start]):
        texts = [" ".join(filter(None, row)) for row in below]
        notes.append(f"Skipped {counted(len(below), 'line')} below the header{examples(texts)}.")
    pairs = joined_names(rows[first], header) if top.upper is not None else []
    names = [": ".join(filter(None, pair)) for pair in pairs] or list(header)
    while names and not names[-1]:
        names.pop()

    widths = Counter(map(len, body or [header]))
    width = max(len(names), max(widths, key=lambda one: (widths[one], one == len(header), one)))
    block = grid.block(start, width)
    keep = _rows_of_data(grid, block, body, rows[first] if header else [], notes)
    is_untouched = start == bool(header) == (grid.header is not None) and keep.all()
    if isinstance(grid, FrameGrid) and is_untouched:
        return grid.cells
    columns = block.columns if keep.all() else [cells.filter(keep) for cells in block.columns]
    if header and len(header) < width and _has_text(columns[-1]):
        if len(names) == width - 1 and 1 < len(columns[0]) == columns[0].n_unique():
            names.insert(0, "row")  # R writes no name over its row names
        else:
            width = len(header)
    notes += _check_widths(grid, block, keep, width, len(names) or width, settings)
    if len(names) > 1 and not names[0] and _has_text(columns[0]):
        names[0] = "row"  # and pandas leaves a blank over its index
    names += [""] * (len(columns) - len(names))
    declared = grid.declared or [Declared.NOTHING] * len(names)
    named = _with_choices_joined(list(zip(names, columns, declared, strict=True)), pairs)
    named = [one for one in named if one[0] or _has_text(one[1])]
    if not header and settings.header is None:
        notes.append(
            with_options("The first row is data, so columns are column_1, column_2, ...", "header")
        )
    cells = Cells.named([c[0] for c in named], [c[1] for c in named], [c[2] for c in named])
    decimal = "," if grid.separator == ";" else None
    origins = grid.origins(block.lines[keep])
    return replace(cells, notes=(*notes, *cells.notes), decimal=decimal, origins=origins)


def _rows_of_data(
    grid: Grid, block: Block, body: Sequence[Row], header: Row, notes: list[Text]
) -> Bools:
    """Unmark empty rows, repeats of the header and the footer, and add a note on each."""
    width = len(block.columns)
    is_filled = ~_matches(block, [""] * width)
    keep = is_filled.copy()
    below = drop_footer(block, keep, body)
    end = np.flatnonzero(keep).max(initial=-1) + 1
    if grid.keeps_blanks:
        keep[: end if below else None] = True
    elif width > 1 and {cell for row in body for cell in row} in _TICKS:
        keep[:end] |= block.widths[:end] == width  # among ticks, a row of blanks is an empty basket
    notes += blanks_note(np.flatnonzero(keep))
    # In a frame of a few rows, one that reads as its names does so by chance.
    may_repeat = filled(header) and (len(body) > _FEW_ROWS or not grid.keeps_blanks)
    if may_repeat and (again := is_filled & _matches(block, header)).any():
        lines = WholeFileOnly(f" ({counted(again.sum(), 'line')})")
        notes.append(Message("Skipped the header where it is repeated{lines}.", lines=lines))
        keep &= ~again
    notes += below
    return keep


Named = tuple[str, pl.Series, Declared]


def _with_choices_joined(named: list[Named], pairs: list[tuple[str, str]]) -> list[Named]:
    """Make one column of a question's tick boxes, each with its own name or nothing."""

    def question(place: int) -> str | int:
        if place >= len(pairs) or not pairs[place][1]:
            return place
        texts = as_text(named[place][1]).str.strip_chars().drop_nulls()
        return pairs[place][0] if texts.is_in(["", pairs[place][1]]).all() else place

    joined_up: list[Named] = []
    for name, places in groupby(range(len(named)), question):
        own = [named[place] for place in places]
        if isinstance(name, str):
            boxes = (
                pl.lit(as_text(cells).str.strip_chars()).replace("", None) for _, cells, _ in own
            )
            lists = pl.select(pl.concat_list(boxes).list.drop_nulls()).to_series()
            own = [(name, lists, Declared.CHOICES)]
        joined_up += own
    return joined_up


def _has_text(cells: pl.Series) -> bool:
    return bool(cells.str.contains(r"\S").any() if cells.dtype == pl.String else cells.count())


def _matches(block: Block, row: Row) -> Bools:
    """Mark the rows that hold just these cells."""
    places = np.flatnonzero(block.widths <= len(block.columns))
    for cells, text in zip(block.columns, row, strict=False):
        if len(places) == 0:
            break
        some_cells = cells if len(places) == len(cells) else cells.gather(places)
        if cells.dtype == pl.String:
            same = some_cells.str.strip_chars().fill_null("") == text
        else:
            same = some_cells.is_null() & (text == "")
        places = places[same.arg_true().to_numpy()]
    marked = np.zeros(len(block.widths), bool)
    marked[places] = True
    return marked


def _check_widths(
    grid: Grid, block: Block, keep: Bools, width: int, named: int, settings: Settings
) -> list[Text]:
    """Refuse a row with too many or too few cells. A short last line gets a note instead."""
    wrong = keep & ((block.widths > width) | (np.abs(block.widths) < named))
    # Spare separators are harmless, unless they may be an empty last cell that was pushed along.
    overrun = keep & (block.widths < 0)
    if overrun.any() and (block.columns[-1].filter(keep).str.strip_chars() == "").any():
        wrong |= overrun
    if not wrong.any():
        return []
    place, others = int(wrong.argmax()), int(wrong.sum()) - 1
    line, cells = Line(block.lines[place], grid.unit), abs(block.widths[place])
    cause = f"has {counted(cells, 'cell')} where the table has {width:,}"
    if cells < named and keep[:place].any() and not keep[place + 1 :].any():
        cause += ", so the file may be cut short. The rest are unknown."
        return [CutShort(joined([line, cause]))]
    more = f" ({counted(others, 'later line')} too)" if others else ""
    cause += f"{more}. Is a cell missing, or a separator not in quotes?"
    cure = "" if settings.layout else Message("If each line is a basket, give {--layout=baskets}.")
    raise InputError(joined([line, cause, cure]))
