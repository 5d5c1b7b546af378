"""Whether a row belongs to the data below it, or is a header, a title or a remark."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice, pairwise, zip_longest

from offbeat.data.durations import looks_like_duration
from offbeat.reading.columns.dates import looks_like_date
from offbeat.reading.columns.numbers import NOT_AVAILABLE, looks_like_number
from offbeat.reading.columns.strings import looks_like_bases
from offbeat.reading.rows import Row

# Evidence is the log of how much likelier a row is as a header than as data. The weights are
# judgements: one name over numbers is enough alone, and outweighs any one sign against.
PLAIN = 3.0  # odds of 20 to 1, which leave no doubt
_NAME_OVER_NUMBERS = 4.0  # also the most that any one cell can give
_NUMBER_OVER_NUMBERS = -3.5  # columns are seldom named by numbers
_CODE_OVER_CODES = -2.0  # the cell has the form of those below it, such as AB-1234
_VALUE_RECURS = -2.5  # a column seldom holds its own name
_BLANK = -0.5  # weak, since headers have blanks too
_SAMPLE = 50  # of a column's values: enough to show its kind, and quick on wide files
_WIDEST = 100  # columns that are asked; more would only cost time
_MOSTLY = 0.8  # of a column's cells, which leaves room for slips and totals
_REMARK = re.compile(
    r"(?i)^(exported|generated|printed|prepared|created|downloaded|requested|export|report)"
    r"( (by|for|from|of|on|at) |:)|^(source|confidential|notes?)\b.*[:-]|^\w+.* <?\S+@\S+\.\w"
    r"|^\(?\d+ (rows?|records?)\b|^# "
)
_PLACEHOLDER = re.compile(NOT_AVAILABLE)


def header_evidence(first: Row, body: Sequence[Row], most_novelty: float = math.inf) -> float:
    """Add up, over the columns, how unlike its column the first cell is.

    A row of data can have new words too, so the caller may bound what those alone can show.
    """
    others = [row for row in body if row != first]
    # Joined files repeat their header, but a single cell may well be a value that recurs.
    if len(first) > 1 and len(body) > len(others) >= max(4, 0.9 * len(body) - 1):
        body = body if any(any(map(_same, first, row)) for row in others) else others
    columns = map(Counter, islice(zip_longest(*body, fillvalue=""), _WIDEST))
    counts, evidence, novelty = counts_up(first), 0.0, 0.0
    for cell, column in zip(first, columns, strict=False):
        if (own := _cell_evidence(cell, column, counts)) is None:
            novelty += surprise(column)
        else:
            evidence += own
    return evidence + min(novelty, most_novelty)


def surprise(seen: Counter[str]) -> float:
    """How unlikely a new value is. The share that were seen once estimates it (Good-Turing)."""
    once = sum(n == 1 for n in seen.values())
    return min(_NAME_OVER_NUMBERS, -math.log((once + 1) / (seen.total() + 1)))


@lru_cache(10_000)
def is_quantity(text: str) -> bool:
    return looks_like_number(text) or looks_like_date(text) or looks_like_duration(text)


def is_remark(text: str) -> bool:
    """Whether a lone cell is about the export: who made it, from what, or how long it is."""
    return _REMARK.search(text) is not None


def is_placeholder(text: str) -> bool:
    return text in ("", "?") or _PLACEHOLDER.match(text) is not None


def has_new_form(text: str, values: Counter[str]) -> bool:
    """Whether a text is written as none of the values is, though these keep to a few forms."""
    forms: Counter[str] = Counter()
    for value, n in values.items():
        forms[_form(value)] += n * bool(value)
    return _form(text) not in forms and surprise(forms) >= PLAIN - 1


def counts_up(row: Row) -> bool:
    """Whether the row's numbers could be names: years, or 0, 1, 2 and so on."""
    numbers = [int(cell) for cell in row if cell.isdecimal() and len(cell) < 6]
    if len(numbers) < 2 or len(numbers) < sum(map(is_quantity, row)):
        return False
    steps = {b - a for a, b in pairwise(numbers)}
    if all(1900 <= number <= 2100 for number in numbers):
        return min(steps) > 0 or max(steps) < 0
    return steps == {1} and numbers[0] in (0, 1) and len(numbers) > 2


def _same(a: str, b: str) -> bool:
    return a == b != ""


def _holds_quantities(column: Counter[str]) -> bool:
    known = [(text, n) for text, n in column.most_common(_SAMPLE) if not is_placeholder(text)]
    return sum(n for text, n in known if is_quantity(text)) > _MOSTLY * sum(n for _, n in known)


def _cell_evidence(cell: str, column: Counter[str], counts: bool) -> float | None:
    """Give None for a cell that is merely new."""
    if cell in ("", "?"):
        return _BLANK if cell or "" in column else 0
    if column.keys() == {cell, ""}:  # a survey ticks a choice by repeating its name
        return 0
    if _holds_quantities(column):
        if not (is_quantity(cell) or is_placeholder(cell)):
            return _NAME_OVER_NUMBERS if column[cell] < 2 else 0
        if not counts:
            return _NUMBER_OVER_NUMBERS
        return 0 if cell in column or is_placeholder(cell) else None
    if cell in column or looks_like_bases(cell):
        return _VALUE_RECURS
    if "9" in (form := _form(cell)):
        forms = [_form(text) for text in islice(filter(None, column), _SAMPLE)]
        if 2 * forms.count(form) > len(forms):
            return _CODE_OVER_CODES
    return None


@lru_cache(10_000)
def _form(text: str) -> str:
    """`AB-1234` and `X-77` both give `A-9`, and `New York` gives `Aa Aa`."""
    marks = (
        "9" if one.isdigit() else "A" if one.isupper() else "a" if one.isalpha() else one
        for one in text[:_SAMPLE]
    )
    return re.sub(r"(.)\1+", r"\1", "".join(marks))
