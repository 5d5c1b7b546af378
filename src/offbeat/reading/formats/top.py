"""Where a table's body starts, and which of the rows above it name its columns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from statistics import median_high

from offbeat.reading.formats.header import (
    PLAIN,
    counts_up,
    has_word_over_numbers,
    header_evidence,
    is_foreign,
    is_prose,
    is_quantity,
    is_subheader,
)
from offbeat.reading.rows import Row, filled, length

MOST_ABOVE = 30  # rows of titles and headers that are weighed one by one
_MOST_HEADERS = 5  # rows of names, units and types
_HOPELESS = 3 * PLAIN  # once rows have looked this much like data, no later one is a header
# What survey tools put below a question, and above it.
_BY_SURVEY = re.compile(r'(Open-Ended )?Response|\{"ImportId".*')
_NUMBERED = re.compile(r"Q\d+(_\w+)?")


@dataclass(frozen=True)
class Top:
    """The rows above a table's body, by their places among the rows that are not blank."""

    start: int  # the body's first row
    header: int | None
    evidence: float  # that the header is one; with no header, that the body's first row is
    upper: int | None = None  # where two rows share the naming, the first of them


def find_top(rows: Sequence[Row], gaps: Sequence[bool], header: int | None = None) -> Top:
    """Find the body, and choose the header among the rows above it.

    `gaps` marks the rows that follow a blank one. A frame has a `header` that is beyond doubt.
    """
    if skipped := _preamble(rows):
        top = _top(rows[skipped:], gaps[skipped:], None)
        named, upper = (None if at is None else at + skipped for at in (top.header, top.upper))
        return Top(top.start + skipped, named, top.evidence, upper)
    return _top(rows, gaps, header)


def gaps_before(places: Sequence[int]) -> list[bool]:
    """Given where the filled rows are, mark those that follow a blank one."""
    return [False, *(b > a + 1 for a, b in pairwise(places))]


def _preamble(rows: Sequence[Row]) -> int:
    """Count the titles and settings above the header, however many they are.

    A row is judged against the last rows only, since those just below may be more of its kind.
    """
    width, usual = (median_high(map(size, rows[-_MOST_HEADERS:])) for size in (length, filled))
    full = [at for at, row in enumerate(rows) if length(row) >= width and 2 * filled(row) > usual]
    body = [rows[at] for at in full[len(full) // 2 :][-MOST_ABOVE:]]
    body = [row for row in body if not has_word_over_numbers(row, body[-_MOST_HEADERS:])]
    if width < 2 or len(body) < 2:
        return 0

    def evidence(at: int) -> float:
        return header_evidence(rows[at], body, blanks=False)

    headers, data = [], []
    for at in full:
        if evidence(at) >= PLAIN:
            headers.append(at)
        elif not has_word_over_numbers(rows[at], body):
            data.append(at)
        if len(data) > max(_MOST_HEADERS, len(headers)):
            break
    first = headers[0] if headers else full[0]
    if 4 * sum(at < first for at in data) > first or not headers:
        first = full[0]  # no header is plain, so only the rows above can show that they are no data
        if any(evidence(at) < 0 for at in range(first)):
            return 0
    elif (last := headers[-1]) - first >= _MOST_HEADERS:  # settings as long as the header?
        odd = sum(evidence(at) > 0 for at in range(first, last))
        if 2 * odd > last - first and is_foreign(rows[last], [*rows[:last], *body]):
            block = (at for at in range(last, last - _MOST_HEADERS, -1) if at - 1 not in headers)
            first = next(block, last)
    is_even = 2 * sum(at >= first for at in full) > len(rows) - first
    if not is_even or _is_table(rows[:first], rows[first]):
        return 0
    for _ in range(2):  # the names may be shared out between two rows, neither of them full
        first -= first > 0 and first - 1 not in headers and _heads_groups(rows[first - 1])
    return first


def _is_table(above: Sequence[Row], header: Row) -> bool:
    """Whether these rows have a header of their own, as where a later export added a column."""
    if len(above) <= _MOST_HEADERS:
        return False
    width = median_high(map(length, above))
    at, names = next((at, row) for at, row in enumerate(above) if length(row) >= width)
    is_wide = width > 2 or set(names) <= {*header, ""}  # `Setting,Value` heads no table
    return is_wide and header_evidence(names, above[at + 1 :]) >= PLAIN


def _top(rows: Sequence[Row], gaps: Sequence[bool], header: int | None) -> Top:
    later = rows[len(rows) // 2 :]
    used = len({place for row in later for place, cell in enumerate(row) if cell})
    start = _body_start(rows, gaps, header, used)
    able = [place for place in range(start) if filled(rows[place]) >= min(2, used - 1)]
    if not able:
        return Top(start, None, header_evidence(rows[start], rows[start + 1 :]))
    able = [place for place in able if not any(gaps[place + 1 : able[-1] + 1])]
    named = max(able, key=lambda place: (*_fitness(rows[place], used), -place))
    evidence = header_evidence(rows[named], rows[start:])
    if len(set(rows[named]) - {""}) < used:  # it cannot name every column alone
        for upper in (named - 1, named):
            if upper in able and upper + 1 in able and _heads_groups(rows[upper]):
                return Top(start, upper + 1, evidence, upper)
    return Top(start, named, evidence)


def _body_start(rows: Sequence[Row], gaps: Sequence[bool], header: int | None, used: int) -> int:
    """Find the point up to which the summed evidence that rows are no data is highest."""
    if len(rows) == 1:
        return int(header == 0 or not any(map(is_quantity, rows[0])))
    later = rows[len(rows) // 2 :]
    width, fewest = max(map(length, later)), min(map(filled, later))
    start, best, total, strongest = 0, 0.0, 0.0, 0.0
    reach = 0  # of the rows so far that could be a header, the columns that the last one spans
    for place, row in enumerate(rows[: min(MOST_ABOVE, len(rows) - 1)]):
        body = rows[place + 1 :]
        own = header_evidence(row, body)
        is_sparse = 2 * filled(row) <= used and filled(row) < fewest
        may_replace = (gaps[place] or reach != width) and length(row) == width
        is_section = filled(row) == 1 < used and is_prose(row[0], _firsts(body))
        # Nearly every table has a header, but it takes more to skip a row below that.
        if not reach:
            strongest, own = own, own + PLAIN * is_sparse
        elif any(map(_BY_SURVEY.fullmatch, row)) and own > 0:
            own = 2 * PLAIN
        elif may_replace and own >= max(PLAIN, strongest):
            strongest = own
        else:
            own = 0 if is_section or is_subheader(row, rows[place - 1], body) else -PLAIN
        total += max(own, 0) if place == header else own
        reach = length(row) if not is_sparse or (filled(row) > 1 and place == header) else reach
        if total >= best:
            start, best = place + 1, total
        if total < best - _HOPELESS:
            break
    return start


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
    return [
        (heading, name * (shared[heading] > 1 and not _BY_SURVEY.match(name)))
        for heading, name in pairs
    ]


def _firsts(rows: Sequence[Row]) -> Counter[str]:
    return Counter(row[0] for row in rows if filled(row) > 1)


def _holds_names(row: Row) -> bool:
    """`Period,2024` is a detail of the export, but `Region,2023,2024` names columns."""
    return counts_up(row) or not any(map(is_quantity, row))


def _heads_groups(row: Row) -> bool:
    """`Customer,ACME` is such a detail too, but `id,Which do you buy?` is not."""
    return _holds_names(row) and (length(row) > 2 or row[length(row) - 1].endswith("?"))


def _fitness(row: Row, used: int) -> tuple[int, ...]:
    """Rank rival headers: a name for each column, then a person's words over a tool's codes."""
    by_machine = sum(bool(_BY_SURVEY.fullmatch(cell) or _NUMBERED.fullmatch(cell)) for cell in row)
    return (
        -abs(filled(row) - used),
        _holds_names(row),
        -by_machine,
        sum("?" in cell for cell in row),
    )
