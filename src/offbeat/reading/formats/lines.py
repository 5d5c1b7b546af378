"""Take baskets out of a grid, a line each, leaving the titles and remarks around them."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints
from offbeat.reading.formats.grid import Grid, above_note, blanks_note, stray_quotes
from offbeat.reading.formats.header import (
    PLAIN,
    has_new_form,
    header_doubt,
    header_evidence,
    is_prose,
    is_quantity,
    is_remark,
)
from offbeat.reading.formats.quotes import span_note
from offbeat.reading.formats.readings import POINT_ZERO, Span, find_span
from offbeat.reading.formats.top import MOST_ABOVE
from offbeat.reading.options import Settings
from offbeat.reading.records import ItemLists
from offbeat.reading.rows import Row, filled, length
from offbeat.reading.text import tidy
from offbeat.reading.words import is_named
from offbeat.text.messages import Message, Text
from offbeat.text.wording import examples, remark_note, some, with_options

_FEWEST_TITLED = 10  # baskets; among fewer, a blank line can be anywhere


def take_baskets(grid: Grid, settings: Settings) -> ItemLists:
    places, rows = grid.filled_head()
    first = _first_basket(rows, places, grid, settings)
    header = rows[first - 1] if first else []
    start = places[first - 1] + 1 if first else 0
    notes = above_note(grid, places[first - 1]) if first else []
    if header:
        names = examples([name for name in header if name])
        notes.append(with_options(f"Skipped the first line as a heading{names}", "no_header"))

    lists, lines = grid.lists(start)
    spans = grid.spans(lines)
    for one in spans:
        if one[1] - one[0] > 2:  # no item is a paragraph
            raise stray_quotes(*one)
    notes += [span_note(*one) for one in spans[:1]]
    blank = lists.list.first().str.strip_chars().fill_null("") == ""
    blank.scatter(blank.arg_true(), lists.filter(blank).list.join("").str.strip_chars() == "")
    kept = np.flatnonzero(~blank.to_numpy())
    # One by one, since picking several rows would first copy all the lists into one piece.
    last = [[tidy(cell or "") for cell in lists[i]] for i in kept[-MOST_ABOVE:].tolist()]
    body = rows[first : first + max(len(kept) - len(last), (len(kept) + 1) // 2)]
    end = len(kept) - _n_remarks(last, kept, body)
    if not grid.keeps_blanks:
        notes += blanks_note(kept[:end])
    if end < len(kept):
        notes.append(remark_note(lines[kept[end]], last[end - len(kept) :]))
    if grid.keeps_blanks:
        lists = lists[: kept[end - 1] + 1] if end < len(kept) else lists
        lines = lines[: len(lists)]
    elif end < len(lists):
        lists, lines = lists[kept[:end]], lines[kept[:end]]

    body = rows[first : first + end]
    # A sequence keeps the name that it starts with.
    is_ordered = (settings.layout or settings.prefers) == "sequences"
    span = Span() if is_ordered and not header else find_span(header, body)
    if span.start or span.stop:
        lists = lists.list.slice(span.start, span.stop and span.stop - span.start)
        notes.append(_left_out(header, span))
    written = [cell for row in span.of(body) for cell in row if "." in cell]
    is_padded = len(set(map(len, body))) == 1
    if is_padded and written and all(re.match(POINT_ZERO, cell) for cell in written):
        lists = lists.list.eval(pl.element().str.replace(POINT_ZERO, "${1}"))
    return ItemLists(lists, tuple(notes), origins=grid.origins(lines))


def _first_basket(
    rows: Sequence[Row], places: Sequence[int], grid: Grid, settings: Settings
) -> int:
    """Count the lines above the baskets. None of their cells is an item, and the last shows why."""
    found = 0
    for place, row in enumerate(rows[: min(MOST_ABOVE, len(rows) - 1)]):
        body, cells = rows[place + 1 :], [cell for cell in row if cell]
        span = find_span(row, body)
        items = {cell.lower() for one in span.of(body) for cell in one}
        is_new = items.isdisjoint(map(str.lower, cells))
        covers = filled(row) > 1 and length(row) >= max(map(length, body))
        # A file of numbered items can start with the basket 0 1 2, but it is not padded.
        is_padded = "0" in row and {len(one) for one in body if filled(one) > 1} == {len(row)}
        if span.stem == "" and covers and (is_new or is_padded) and grid.separator != " ":
            found = place + 1
            break
        if not (is_new or row[0].startswith("# ")):
            break
        # A title is set off by the only blank line.
        is_set_off = places[place] + 1 < places[place + 1] == places[-1] - len(body) + 1
        if (
            span.stem
            or (is_set_off and len(body) >= _FEWEST_TITLED)
            or _is_title(cells, span.of(body))
        ):
            found = place + 1
        elif covers and (
            grid.header == place or header_evidence(row, body) >= (PLAIN - 1) * filled(row)
        ):
            # These could be names, or the oddest basket of all.
            if not (settings.layout or settings.header is not None or grid.header == place):
                raise header_doubt(cells)
            found = place + 1
    if settings.header is None:
        return found
    return max(found, 1) if settings.header else 0


def _is_title(cells: Row, body: Sequence[Row]) -> bool:
    items = Counter(cell for row in body if filled(row) > 1 for cell in row if cell)
    is_heading = len(cells) <= 2 and all(is_named(one, "list", "basket", "item") for one in cells)
    is_foreign = 2 * sum(has_new_form(cell, items, strictly=True) for cell in cells) >= len(cells)
    # Several new words are a rare basket, unless they stand over numbers or have a date.
    is_plain = len(cells) == 1 or all(map(is_quantity, items)) or any(map(is_quantity, cells))
    return (
        is_heading
        or is_remark(cells[0])
        or (is_foreign and (is_plain or is_prose(cells[0], items)))
    )


def _n_remarks(last: Sequence[Row], places: Ints, body: Sequence[Row]) -> int:
    """Count the last lines that hold no item, if one of them is plainly a remark."""
    items = Counter(cell for row in body for cell in row if cell)
    remarks = 0
    for back, row in enumerate(reversed(last), 1):
        cells = [cell for cell in row if cell]
        if not cells or any(cell in items for cell in cells):
            break
        text = " ".join(cells)
        is_set_off = places[-back] > places[-back - 1] + 1 == places[0] + len(places) - back
        is_foreign = all(has_new_form(cell, items, strictly=True) for cell in cells)
        if is_remark(cells[0]) or (is_foreign and (remarks or is_prose(text, items) or is_set_off)):
            remarks = back
    return remarks


def _left_out(header: Row, span: Span) -> Text:
    names = header[: span.start] + (header[span.stop :] if span.stop else [])
    if len(header) > span.start and all(names):
        return Message("Left out {names} ({--layout=table}).", names=some(names))
    which = "cell" if span.start == 1 else f"{span.start} cells"
    return f"Left out the first {which} of each line, as a number or name for the basket."
