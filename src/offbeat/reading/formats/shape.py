"""Tell from a file's first rows whether it holds columns or baskets, and where they start."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from offbeat.errors import InputError
from offbeat.reading.columns.names import is_named
from offbeat.reading.formats.grid import Grid, Row
from offbeat.reading.formats.header import PLAIN, header_evidence, is_byline, is_quantity
from offbeat.reading.options import Settings
from offbeat.text.messages import Message
from offbeat.text.wording import some

# These, and the shares in the functions below, are judgements and not measurements. They weigh
# three signs of baskets: lines of uneven length, texts that move between columns
# (`share_wandering`), and no text twice in a line (`_share_repeating`).
_MOST_ABOVE = 30  # rows of titles and export details; looking further risks skipping data
_MOST_DETAILS = 10  # of them, where they are as wide as the table, and so more like data
# Most files have a header, so it takes evidence to deny one. From here up to 0, the user is asked.
_DOUBT = -1.5
_SLOT = re.compile(r"(?i)(item|product|article)[ _#.-]*\d+")  # names a basket's nth item


@dataclass(frozen=True)
class Shape:
    baskets: bool
    start: int  # the row of the header, or else the first row of data
    header: bool
    width: int = 0  # the cells in a usual row
    skip: int = 0  # of baskets: the leading cells that are not items
    slots: int | None = None  # and how many cells after those are, if not all


def find_shape(grid: Grid, settings: Settings) -> Shape:
    places = [place for place, row in enumerate(grid.head) if any(row)]
    rows = [grid.head[place] for place in places]
    if not rows:
        if settings.in_lines or len(grid.head) > _MOST_ABOVE:
            return Shape(True, 0, False)
        raise InputError("There is no data in it.")
    comments = next((i for i, row in enumerate(rows) if not row[0].startswith("# ")), 0)
    # A header can start so too ("# of visits"), but it is as wide as the row after it.
    if comments and _filled(rows[comments - 1]) == len(rows[comments]) > 1:
        comments -= 1
    places, rows = places[comments:], rows[comments:]
    widths = Counter(map(len, rows[1:] or rows))
    width = max(widths, key=lambda w: (widths[w], w == len(rows[0]), w))
    above = _rows_above(rows, places, width)
    first, body = rows[above], rows[above + 1 :]
    evidence = header_evidence(first, body)
    if (settings.in_lines or not settings.layout) and not (
        settings.basket or settings.item or settings.order
    ):
        slots = [place for place, name in enumerate(first) if _SLOT.fullmatch(name)]
        if len(slots) > 1 and settings.header is not False:
            end = slots[-1] + 1 if any(first[slots[-1] + 1 :]) else None
            if _padded([row[:end] for row in body], slots[0]):
                return Shape(True, places[above], True, skip=slots[0], slots=end and end - slots[0])
        keyed = _filled(first) == 2 and is_named(first[0], "basket") and is_named(first[1], "item")
        if keyed and 5 * sum(_filled(row) > 2 for row in body) > len(body):
            return Shape(True, places[above], True, skip=1)
        if settings.layout or _holds_baskets(grid, rows[above:], evidence, settings):
            return _basket_shape(rows, places, settings)
    header = settings.header
    if header is None:
        header = evidence >= 0 if body else not any(map(is_quantity, first))
        if _DOUBT < evidence < 0 and not all(map(is_quantity, first)):
            template = (
                "The first row ({cells}) could be column names or data. "
                "Give {--header=True} or {--no-header=True}."
            )
            raise InputError(Message(template, cells=some(first)))
    return Shape(False, places[above], header, width)


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _rows_above(rows: Sequence[Row], places: Sequence[int], width: int) -> int:
    """Count the titles, export details and group names above the table."""
    limit = min(_MOST_ABOVE, len(rows) - 1)
    used = len({place for row in rows[len(rows) // 2 :] for place, cell in enumerate(row) if cell})
    for above in range(1, limit):
        row, before = rows[above], rows[:above]
        if len(row) < width - 1 or _filled(row) < max(2, used - 1):
            continue
        if _filled(row) < used and _is_plain_header(rows, above + 1, used):
            continue
        after_gap = places[above] > places[above - 1] + 1 and above <= _MOST_DETAILS
        if after_gap and _is_plain_header(rows, above, used):
            return above
        fullest = max(map(_filled, before))
        set_off = places[above] > places[above - 1] + 1 and fullest <= 2
        if fullest >= _filled(row) and not set_off:
            continue
        evidence = header_evidence(row, rows[above + 1 :])
        # One cell over even rows is a title. Over a wide table, that holds without a header too.
        if fullest == 1 and all(len(other) == width for other in rows[above:]):
            bare = len(before[0]) < width
            headed = evidence >= 0 and (used > 2 or (bare and not share_wandering(rows)))
            if headed or (bare and used > 2 and share_wandering(rows) < 0.5):
                return above
        if evidence >= (0 if fullest <= used / 2 and set_off else PLAIN):
            return above
    return 0


def _is_plain_header(rows: Sequence[Row], place: int, used: int) -> bool:
    """Whether a row names every column, and no row above it is more like a header."""
    row, body = rows[place], rows[place + 1 :]
    if _filled(row) < used or row in rows[:place] or len(body) <= 2 * place:
        return False
    rivals = (header_evidence(other, body) for other in rows[:place])
    return header_evidence(row, body) >= max(PLAIN, *rivals)


def _holds_baskets(grid: Grid, rows: Sequence[Row], evidence: float, settings: Settings) -> bool:
    first, body = rows[0], rows[1:]
    widths = Counter(map(len, rows))
    even = max(widths.values()) / len(rows)
    if len(widths) == 1 and len(first) == 1:
        return False
    if grid.separator == " " and all(cell.isdigit() for row in rows for cell in row):
        # FIMI files can be as even as tables, but they never repeat an item in a line.
        return even < 1 or not (settings.header or _share_repeating(rows))
    seen = {cell for row in body for cell in row if cell}
    fresh = seen.isdisjoint(first) and _filled(first) > 1
    ragged = even < 0.9 or max(widths, key=widths.__getitem__) == 1
    wandering = share_wandering(body if fresh else rows)
    if fresh and len(first) >= max(widths) - 1 and (evidence >= PLAIN or settings.header):
        return False
    if ragged:
        usual = widths[len(first)] / len(rows)
        return not (fresh and usual >= 0.6 and wandering < 0.1)
    repeating = _share_repeating(rows)
    if settings.header or repeating > 0.2:
        return False
    if any(is_quantity(cell) and not cell.isdigit() for row in rows[:20] for cell in row):
        return False
    if _padded(rows, 0) and wandering > (0.5 if fresh and evidence >= 0 else 0.2):
        return True
    if fresh and evidence >= 0:
        return False
    if grid.separator == " ":
        return True
    if any(all(map(str.isdigit, column)) for column in zip(*rows, strict=False)):
        return False
    if wandering > 0.5 and repeating < 0.05:
        return True
    if wandering > 0.1 and not repeating and settings.header is None:
        template = (
            "Its lines could be baskets, or the rows of a table without a header. "
            "Give {--layout=baskets} or {--layout=table}."
        )
        raise InputError(Message(template))
    return False


def _basket_shape(rows: Sequence[Row], places: Sequence[int], settings: Settings) -> Shape:
    lone = _filled(rows[0]) == 1 and not any(rows[0][0] in row for row in rows[1:])
    named = lone and (is_named(rows[0][0], "item") or is_named(rows[0][0], "basket"))
    # A title is set off by the only blank line.
    titled = (
        lone
        and len(rows) > 10
        and places[1] > places[0] + 1
        and places[-1] - places[1] == len(rows) - 2
    )
    byline = lone and is_byline(rows[0][0])
    header = (named or titled or byline) if settings.header is None else settings.header
    return Shape(True, places[0], header)


def _padded(rows: Sequence[Row], skip: int) -> bool:
    """Whether rows hold different numbers of texts, each packed to the left."""
    parts = [row[skip:] for row in rows]
    packed = sum(all(part[: _filled(part)]) for part in parts) >= 0.98 * len(parts)
    return packed and len(set(map(_filled, parts))) > 1 and _share_repeating(parts) <= 0.2


def _share_repeating(rows: Sequence[Row]) -> float:
    """The share of rows that hold some text twice, as tables do and baskets seldom."""
    return sum(len(set(row) - {""}) < _filled(row) for row in rows) / max(1, len(rows))


def share_wandering(rows: Sequence[Row]) -> float:
    """The share of cells whose text also stands in another column, as items do and values don't."""
    pairs = Counter((cell, place) for row in rows for place, cell in enumerate(row) if cell)
    homes = Counter(cell for cell, _ in pairs)
    return sum(n for (cell, _), n in pairs.items() if homes[cell] > 1) / max(1, pairs.total())
