"""Score a grid's first rows as a table and as baskets, and take the reading that fits."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from offbeat.errors import InputError
from offbeat.reading.formats.header import PLAIN, is_quantity
from offbeat.reading.options import Settings
from offbeat.reading.rows import Row, filled, length, padding_of, share_repeating, shares_of_places
from offbeat.reading.words import is_named
from offbeat.text.messages import Message
from offbeat.text.wording import counted

_CLEAR = 0.4  # by which one reading must fit better; a judgement, like the weights below
_TELLING = 5  # repeats in a fifth of the rows, or amounts in a fifth of the cells, leave no doubt
_FEWEST_KEYS = 20  # rows; in fewer, the first items of baskets can all differ by chance
_MOST_REMARKS = 10  # lines with no key, among those that have one
_NUMBERED = re.compile(r"(\D*?)[ _#.-]*(\d+)")  # `Item 3`, `V3` or just `3`
_BY_TOOLS = ("", "V", "X", "Column", "col", "Field", "F")  # before the number of an unnamed column
POINT_ZERO = r"^(\d+)\.0$"  # how pandas writes the whole numbers of a column that has blanks


@dataclass(frozen=True)
class Span:
    """The cells of a row that would be its items."""

    start: int = 0
    stop: int | None = None
    stem: str | None = None  # where the header only numbers them, what it puts before the number

    def of(self, rows: Sequence[Row]) -> list[Row]:
        return [row[self.start : self.stop] for row in rows]


def find_span(header: Row, rows: Sequence[Row]) -> Span:
    """Leave out the leading cells that number or date a basket, and any beside `Item 1, Item 2`."""
    start = 0
    while _holds_keys(header[start : start + 1], [row[start:] for row in rows]):
        start += 1
    found = [
        (place, one) for place, name in enumerate(header) if (one := _NUMBERED.fullmatch(name))
    ]
    steps = {(b - a, y[1] == x[1], int(y[2]) - int(x[2])) for (a, x), (b, y) in pairwise(found)}
    if steps != {(1, True, 1)} or int(found[0][1][2]) > 1:
        return Span(start)
    first, stop, stem = found[0][0], found[-1][0] + 1, found[0][1][1]
    is_whole = first <= start and not any(header[stop:])
    # `Week 1` and `Choice 1` say what a column means.
    if is_named(stem, "item") or (is_whole and stem in _BY_TOOLS):
        return Span(first, stop if any(header[stop:]) else None, stem)
    return Span(start)


def holds_baskets(
    header: Row, evidence: float, rows: Sequence[Row], spaced: bool, settings: Settings
) -> bool:
    """Take the reading that leaves less unexplained. `rows` are the body, below any `header`."""
    span = find_span(header, rows)
    items = _bare(span.of(rows))
    cells = {cell for row in items for cell in row if cell}
    width = max(map(length, rows))
    if not cells or max(width, length(header)) < 2:
        return False
    is_new = evidence >= 0 and 2 * len(cells.intersection(header)) < filled(header)
    is_headed = length(header) >= width - 1 and filled(header) > 1
    is_headed = is_headed and (is_new or span.stem is not None)
    widths = Counter(map(len, ([header] if is_headed else []) + list(rows)))
    ragged = 1 - max(widths.values()) / widths.total()
    as_table, as_baskets = _misfits(items, span, is_headed, spaced)
    # The plainer a header is, the likelier that lines of the wrong width are faults in a table.
    as_table += ragged * (10 if not is_headed or span.stem is not None else 1 + (evidence < PLAIN))
    if abs(as_table - as_baskets) >= _CLEAR or ragged > 0.1:
        return as_baskets <= as_table
    is_told = is_headed and span.stem != ""  # 0, 1, 2 is what pandas writes over anything
    is_table = is_told or settings.header is not None or settings.prefers == "table"
    if is_table or not (spaced or shares_of_places(items)[0]):
        return False
    template = (
        "Its lines could be baskets, with {items} so far, or the rows of a table with {columns} "
        "and no names. Give {--layout=baskets} or {--layout=table}."
    )
    sizes = {"items": counted(len(cells), "item"), "columns": counted(width, "column")}
    raise InputError(Message(template, **sizes))


def _misfits(
    items: Sequence[Row], span: Span, is_headed: bool, spaced: bool
) -> tuple[float, float]:
    """Give the shares of the cells that a table does not explain, and that baskets don't.

    A table does not explain texts that move between columns, or padding that has no header.
    Baskets do not explain texts that keep to one column, gaps, or rows that are regular.
    """
    cells = [cell for row in items for cell in row if cell]
    is_named_so = is_headed and span.stem is None
    numbers = sum(map(is_quantity, cells)) / len(cells)
    measures = sum(is_quantity(cell) and not cell.isdigit() for cell in cells) / len(cells)
    moving, staying = shares_of_places(items)
    repeating = share_repeating(items)
    signs = [is_named_so, _TELLING * repeating, numbers, span.start > 0 and span.stem is None]
    if spaced and not (is_named_so or measures):  # FIMI files can be as even as tables
        moving, staying, signs = 1, 0, signs[:2]
    elif is_named(span.stem or "", "item"):
        moving, staying = 1, 0
    elif staying and _has_own_column(items):
        signs.append(True)
    # Rows of one length are regular if any of the signs says so too. With amounts in them, or with
    # repeats or numbers under names, they are regular at any length.
    even = max(Counter(map(length, items)).values()) / len(items)
    regular = max(
        min(1, max(signs)) * even ** (1 if is_named_so else 2),
        min(1, _TELLING * measures),
        repeating * (is_headed and span.stem != ""),
        numbers * is_named_so,
    )
    gapped = sum(filled(row) < length(row) for row in items) / len(items)
    padding = (1 - even) / 2 * (not is_headed)
    return padding + moving * (1 - regular), staying + regular + gapped


def _bare(rows: Sequence[Row]) -> list[Row]:
    """Undo what a frame does to short baskets: `nan` after them, and `7.0` for `7`."""
    padding = padding_of(rows)
    return [["" if cell == padding else cell.removesuffix(".0") for cell in row] for row in rows]


def _has_own_column(rows: Sequence[Row]) -> bool:
    """Whether some column is always filled, with texts that no other column has."""
    texts = Counter(cell for row in rows for cell in row)
    columns = (Counter(column) for column in zip(*rows, strict=False))
    return any(
        "" not in own and all(texts[text] == n for text, n in own.items()) for own in columns
    )


def _holds_keys(name: Row, rows: Sequence[Row]) -> bool:
    """Whether the first cells tell the rows apart, or are numbers or dates before words."""
    # A title or a remark has no key.
    firsts = [row[0] for row in rows if filled(row) > 1 or (row and is_quantity(row[0]))]
    rest = Counter(cell for row in rows for cell in row[1:] if cell)
    if len(firsts) < max(2, len(rows) - _MOST_REMARKS, 0.8 * len(rows)) or not rest:
        return False
    if all(map(is_quantity, firsts)) and 2 * sum(map(is_quantity, rest)) < len(rest):
        return True
    if len(set(firsts)) < len(firsts):
        return False
    if any(not one or is_named(one, "basket") or is_named(one, "counter") for one in name):
        return True
    is_whole = all(map(str.isdecimal, firsts))
    counts = is_whole and all(int(b) - int(a) == 1 for a, b in pairwise(firsts))
    is_apart = rest.keys().isdisjoint(firsts) and 2 * len(rest) < rest.total()
    return len(firsts) >= _FEWEST_KEYS and (counts or is_apart)
