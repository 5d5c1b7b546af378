"""Where a table's body starts, and which of the rows above it name its columns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from offbeat.reading.formats.header import (
    PLAIN,
    counts_up,
    has_new_form,
    header_evidence,
    is_quantity,
)
from offbeat.reading.rows import Row, filled

MOST_ABOVE = 30  # rows of titles and headers; looking further risks skipping data
_HOPELESS = 5 * PLAIN  # once rows have looked this much like data, no later one is a header
_BY_MACHINE = re.compile(r"Q\d+(_\w+)?|\{.*\}")  # what survey tools put above and below a question


@dataclass(frozen=True)
class Top:
    """The rows above a table's body, by their places among the rows that are not blank."""

    start: int  # the body's first row
    header: int | None
    evidence: float  # that the header is one; with no header, that the body's first row is
    upper: int | None = None  # where two rows share the naming, the first of them


def find_top(rows: Sequence[Row], gaps: Sequence[bool], header: int | None = None) -> Top:
    """Find the point where rows stop being unlike the rows below them.

    `gaps` marks the rows that follow a blank one. A frame has a `header` that is beyond doubt.
    """
    later = rows[len(rows) // 2 :]
    used = len({place for row in later for place, cell in enumerate(row) if cell})
    always = [place for place, cells in enumerate(zip(*later, strict=False)) if all(cells)]
    narrowest = min(map(len, later))
    start, best, total, fullest = 0, 0.0, 0.0, 0
    for place, row in enumerate(rows[: min(MOST_ABOVE, len(rows) - 1)]):
        body = rows[place + 1 :]
        is_short = len(row) < narrowest or not all(row[own] for own in always)
        # Nearly every table has a header, and few have a row between that and the data.
        if 2 * fullest <= used and not (header == 0 and place):
            own = header_evidence(row, body) + PLAIN * (is_short and 2 * filled(row) <= used)
        elif (filled(row) > fullest or gaps[place]) and not is_short:
            own = header_evidence(row, body) - PLAIN * (2 * fullest > used)
        else:
            own = header_evidence(row, body, PLAIN + 1) + PLAIN * is_short - 2 * PLAIN
        if filled(row) == 1 < used and row[0] and has_new_form(row[0], _firsts(body)):
            own = max(own, 0)  # such as the heading of a section
        total += max(own, 0) if place == header else own
        fullest = max(fullest, filled(row))
        if total >= best:
            start, best = place + 1, total
        if total < best - _HOPELESS:
            break
    if len(rows) == 1 and (header == 0 or not any(map(is_quantity, rows[0]))):
        start = 1
    able = [place for place in range(start) if filled(rows[place]) >= min(2, used - 1)]
    if not able:
        return Top(start, None, header_evidence(rows[start], rows[start + 1 :]))
    able = [place for place in able if not any(gaps[place + 1 : able[-1] + 1])]
    named = max(able, key=lambda place: (*_fitness(rows[place]), -place))
    evidence = header_evidence(rows[named], rows[start:])
    if len(set(rows[named]) - {""}) < used:  # it cannot name every column alone
        for upper in (named - 1, named):
            if upper in able and upper + 1 in able and _holds_names(rows[upper]):
                return Top(start, upper + 1, evidence, upper)
    return Top(start, named, evidence)


def joined_names(upper: Row, lower: Row) -> list[tuple[str, str]]:
    """Give each column's heading, and its own name where several columns share the heading.

    >>> joined_names(["id", "Age?", "Which?", ""], ["", "Response", "tea", "jam"])
    [('id', ''), ('Age?', ''), ('Which?', 'tea'), ('Which?', 'jam')]
    """
    pairs: list[tuple[str, str]] = []
    for heading, name in zip_longest(upper, lower, fillvalue=""):
        spans = bool(pairs and name and pairs[-1][1])
        pairs.append((heading or (pairs[-1][0] if spans else name), name))
    shared = Counter(heading for heading, _ in pairs)
    return [(heading, name if shared[heading] > 1 else "") for heading, name in pairs]


def _firsts(rows: Sequence[Row]) -> Counter[str]:
    return Counter(row[0] for row in rows if filled(row) > 1)


def _holds_names(row: Row) -> bool:
    """`Period,2024` is a detail of the export, but `Region,2023,2024` names columns."""
    return counts_up(row) or not any(map(is_quantity, row))


def _fitness(row: Row) -> tuple[int, ...]:
    """Rank rival headers: the fullest, then a person's words and questions over a tool's codes."""
    by_machine = sum(bool(_BY_MACHINE.fullmatch(cell)) for cell in row)
    return filled(row), _holds_names(row), -by_machine, sum("?" in cell for cell in row)
