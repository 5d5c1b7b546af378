"""What a sample of rows shows: whether its texts behave as items of baskets, or as values."""

import re
from collections import Counter
from collections.abc import Sequence

Row = list[str]

# What programs write for the cells that fill a short basket up to the longest.
_PADDING = re.compile(r"(?i)nan|<na>|n/?a|none|null")


def filled(row: Row) -> int:
    return len(row) - row.count("")


def length(row: Row) -> int:
    """Count the cells up to the last that is filled."""
    return next((len(row) - back for back, cell in enumerate(reversed(row)) if cell), 0)


def share_repeating(rows: Sequence[Row]) -> float:
    """The share of rows that hold some text twice, as tables do and baskets seldom."""
    return sum(len(set(row) - {""}) < filled(row) for row in rows) / max(1, len(rows))


def shares_of_places(rows: Sequence[Row]) -> tuple[float, float]:
    """Of the cells whose text recurs: the shares that move between columns, and that keep to one.

    Items move, and a table's values don't. Both shares are 0 where nothing recurs.

    >>> shares_of_places([["tea", "jam"], ["jam", "oil"], ["tea", "ham"]])
    (0.5, 0.5)
    """
    pairs = Counter((cell, place) for row in rows for place, cell in enumerate(row) if cell)
    places = Counter(cell for cell, _ in pairs)
    moving = sum(n for (cell, _), n in pairs.items() if places[cell] > 1)
    staying = sum(n for (cell, _), n in pairs.items() if places[cell] == 1 and n > 1)
    return moving / max(1, moving + staying), staying / max(1, moving + staying)


def padding_of(rows: Sequence[Row]) -> str | None:
    """Find a text such as `nan` that only fills rows up to one length.

    >>> padding_of([["tea", "nan", "nan"], ["jam", "tea", "nan"]])
    'nan'
    """
    rows = [row for row in rows if filled(row) > 1]
    ends = [row[-1] for row in rows if _PADDING.fullmatch(row[-1])]
    if len(set(ends)) != 1 or 10 * len(ends) < len(rows) or len(ends) < 2:
        return None
    text, width = ends[0], max(map(len, rows))
    tails = (row[row.index(text) :] for row in rows if text in row)
    is_even = all(len(row) == width for row in rows if text in row)
    return text if is_even and all(set(tail) == {text} for tail in tails) else None
