"""Take baskets out of a grid, a line each, leaving the titles and remarks around them."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from offbeat.reading.columns.names import names_baskets
from offbeat.reading.formats.grid import Grid, above_note, blanks_note, stray_quotes
from offbeat.reading.formats.header import PLAIN, has_new_form, header_evidence, is_remark
from offbeat.reading.formats.readings import POINT_ZERO, Span, find_span
from offbeat.reading.formats.top import MOST_ABOVE
from offbeat.reading.options import Settings
from offbeat.reading.records import Baskets
from offbeat.reading.rows import Row, filled, length
from offbeat.reading.text import tidy
from offbeat.text.messages import Message, Text
from offbeat.text.wording import examples, remark_note, some, with_options

_SENTENCE = 3  # words. A last line with fewer is likelier to be a rare item than a remark


def take_baskets(grid: Grid, settings: Settings) -> Baskets:
    places, rows = grid.filled_head()
    first = _first_basket(rows, places, grid, settings)
    header = rows[first - 1] if first else []
    start = places[first - 1] + 1 if first else 0
    notes = above_note(grid, places[first - 1]) if first else []
    if header:
        names = examples([name for name in header if name])
        notes.append(with_options(f"Skipped the first line as a heading{names}", "no_header"))

    lists, lines = grid.lists(start)
    for place in np.flatnonzero(np.diff(lines) > 3)[:1]:  # no item is a paragraph
        raise stray_quotes(lines[place], lines[place + 1] - 1)
    blank = lists.list.first().str.strip_chars().fill_null("") == ""
    blank.scatter(blank.arg_true(), lists.filter(blank).list.join("").str.strip_chars() == "")
    kept = np.flatnonzero(~blank.to_numpy())
    last = [[tidy(cell or "") for cell in row] for row in lists[kept[-MOST_ABOVE:]].to_list()]
    body = rows[first : first + max(len(kept) - len(last), (len(kept) + 1) // 2)]
    end = len(kept) - _n_remarks(last, kept.tolist(), body)
    notes += blanks_note(kept[:end]) * (not grid.keeps_blanks)
    if end < len(kept):
        notes.append(remark_note(lines[kept[end]], " ".join(filter(None, last[end - len(kept)]))))
    if grid.keeps_blanks:
        lists = lists[: kept[end - 1] + 1] if end < len(kept) else lists
    elif end < len(lists):
        lists = lists[kept[:end]]

    body = rows[first : first + end]
    # A sequence keeps the name that it starts with.
    is_ordered = (settings.layout or settings.prefers) == "sequences"
    span = Span() if is_ordered and not header else find_span(header, body)
    if span.start or span.stop:
        lists = lists.list.slice(span.start, span.stop and span.stop - span.start)
        notes.append(_left_out(header, span))
    written = [cell for row in span.of(body) for cell in row if "." in cell]
    if written and all(re.match(POINT_ZERO, cell) for cell in written):
        lists = lists.list.eval(pl.element().str.replace(POINT_ZERO, "${1}"))
    return Baskets(lists, tuple(notes))


def _first_basket(
    rows: Sequence[Row], places: Sequence[int], grid: Grid, settings: Settings
) -> int:
    """Count the lines above the baskets. None of their cells is an item, and the last shows why."""
    found = 0
    for place, row in enumerate(rows[: min(MOST_ABOVE, len(rows) - 1)]):
        body, cells = rows[place + 1 :], [cell for cell in row if cell]
        span = find_span(row, body)
        items = Counter(cell for one in span.of(body) for cell in one if cell)
        is_new, is_comment = items.keys().isdisjoint(cells), cells[0].startswith("# ")
        # A file of numbered items can start with the basket 0 1 2, but it is not padded.
        is_padded = {len(one) for one in body if filled(one) > 1} == {len(row)}
        if span.stem == "" and (is_new or is_padded) and length(row) >= max(map(length, body)):
            return place + (settings.header is not False) if grid.separator != " " else 0
        if not (is_new or is_comment):
            break
        # A title is set off by the only blank line.
        is_set_off = places[place + 1] > places[place] + 1 and len(body) > 10 * filled(row) / 2
        if (
            is_comment
            or span.stem
            or (is_set_off and places[-1] - places[place + 1] == len(body) - 1)
            or (len(cells) <= 2 and (all(map(names_baskets, cells)) or is_remark(cells[0])))
            or 2 * sum(has_new_form(cell, items) for cell in cells) >= len(cells)
            or (length(row) >= max(map(length, body)) and _is_header(row, body, grid, place))
        ):
            found = place + 1
    if settings.header is None:
        return found
    return max(found, 1) if settings.header else 0


def _is_header(row: Row, body: Sequence[Row], grid: Grid, place: int) -> bool:
    is_given = grid.header == 0 == place
    return filled(row) > 1 and (is_given or header_evidence(row, body) >= PLAIN * filled(row) / 2)


def _n_remarks(last: Sequence[Row], places: Sequence[int], body: Sequence[Row]) -> int:
    """Count the last lines that hold no item, if one of them is plainly a remark."""
    items = Counter(cell for row in body for cell in row if cell)
    remarks = 0
    for back, row in enumerate(reversed(last), 1):
        cells = [cell for cell in row if cell]
        if not cells or any(cell in items for cell in cells):
            break
        text = " ".join(cells)
        is_set_off = places[-back] > places[-back - 1] + 1 == places[0] + len(places) - back
        is_prose = text.count(" ") >= _SENTENCE - 1 and has_new_form(text, items)
        is_foreign = all(has_new_form(cell, items) for cell in cells)
        if is_remark(text) or (is_foreign and (remarks or is_prose or is_set_off)):
            remarks = back
    return remarks


def _left_out(header: Row, span: Span) -> Text:
    names = header[: span.start] + (header[span.stop :] if span.stop else [])
    if len(header) > span.start and all(names):
        return Message("Left out {names} ({--layout=table}).", names=some(names))
    which = "cell" if span.start == 1 else f"{span.start} cells"
    return f"Left out the first {which} of each line, as a number or name for the basket."
