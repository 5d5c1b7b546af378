"""Whether a row names the columns below it."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise, zip_longest

from offbeat.data.durations import looks_like_duration
from offbeat.reading.columns.dates import looks_like_date
from offbeat.reading.columns.numbers import NOT_AVAILABLE, looks_like_number
from offbeat.reading.formats.grid import Row

# Evidence is the log of how much likelier a row is as a header than as data. The weights are
# judgements: one name over numbers is enough alone, and outweighs any one sign against.
PLAIN = 3.0  # odds of 20 to 1, which leave no doubt
_NAME_OVER_NUMBERS = 4.0  # also the most that any one cell can give
_NUMBER_OVER_NUMBERS = -3.5  # columns are seldom named by numbers
_CODE_OVER_CODES = -2.0  # the cell has the form of those below it, such as AB-1234
_VALUE_RECURS = -2.5  # a column seldom holds its own name
_BLANK = -0.5  # weak, since headers have blanks too
_SAMPLE = 50  # of a column's values: enough to show its kind, and quick on wide files
_MOSTLY = 0.8  # of a column's cells, which leaves room for slips and totals
_BYLINE = re.compile(
    r"(?i)^(exported|generated|printed|prepared|created|downloaded|requested|export|report)"
    r"( (by|for|from|of|on|at) |:)|^(source|confidential)\b.*[:-]|^\w+.* <?\S+@\S+\.\w"
)
_BASES = re.compile("(?i)[ACGTUN-]{10,}")  # a string of DNA, which names no column
_PLACEHOLDER = re.compile(NOT_AVAILABLE)


def header_evidence(first: Row, body: Sequence[Row]) -> float:
    """Add up, over the columns, how unlike its column the first cell is."""
    others = [row for row in body if row != first]
    # Joined files repeat their header, but a single cell may well be a value that recurs.
    if len(first) > 1 and len(others) >= 0.9 * len(body) - 1 and len(others) > 3:
        body = others
    columns = zip_longest(*body, fillvalue="")
    counts = _counts_up(first)
    return sum(
        _cell_evidence(cell, Counter(column), counts)
        for cell, column in zip(first, columns, strict=False)
    )


def is_quantity(text: str) -> bool:
    return looks_like_number(text) or looks_like_date(text) or looks_like_duration(text)


def is_byline(text: str) -> bool:
    """Whether a lone cell says who made an export, or for whom."""
    return _BYLINE.search(text) is not None


def is_placeholder(text: str) -> bool:
    return text in ("", "?") or _PLACEHOLDER.match(text) is not None


def holds_quantities(column: Counter[str]) -> bool:
    """Whether most known cells are numbers or dates."""
    known = [(text, n) for text, n in column.most_common(_SAMPLE) if not is_placeholder(text)]
    return sum(n for text, n in known if is_quantity(text)) > _MOSTLY * sum(n for _, n in known)


def _cell_evidence(cell: str, column: Counter[str], counts: bool) -> float:
    if cell in ("", "?"):
        return _BLANK if cell or "" in column else 0
    if holds_quantities(column):
        if is_placeholder(cell) or cell in column:
            return 0 if counts else _NUMBER_OVER_NUMBERS
        if not is_quantity(cell):
            return _NAME_OVER_NUMBERS
        if not counts:
            return _NUMBER_OVER_NUMBERS
    elif cell in column or _BASES.fullmatch(cell):
        return _VALUE_RECURS
    elif "9" in (form := _form(cell)):
        forms = [_form(text) for text in islice(filter(None, column), _SAMPLE)]
        if 2 * forms.count(form) > len(forms):
            return _CODE_OVER_CODES
    # The share of values seen once estimates the chance that a cell of data is new (Good-Turing).
    once = sum(n == 1 for n in column.values())
    return min(_NAME_OVER_NUMBERS, -math.log((once + 1) / (column.total() + 1)))


def _form(text: str) -> str:
    """`AB-1234` and `X-77` both give `A-9`."""
    return re.sub(r"\d+", "9", re.sub("[A-Z]+", "A", re.sub("[a-z]+", "a", text)))


def _counts_up(row: Row) -> bool:
    """Whether the row's numbers could be names: years, or 0, 1, 2 and so on."""
    numbers = [int(cell) for cell in row if cell.isdecimal() and len(cell) < 6]
    if len(numbers) < 2 or len(numbers) < sum(map(is_quantity, row)):
        return False
    steps = {b - a for a, b in pairwise(numbers)}
    if all(1900 <= number <= 2100 for number in numbers):
        return min(steps) > 0 or max(steps) < 0
    return steps == {1} and numbers[0] in (0, 1) and len(numbers) > 2
