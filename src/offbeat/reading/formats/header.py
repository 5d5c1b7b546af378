"""Whether a row belongs to the data below it, or is a header, a title or a remark."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, pairwise, zip_longest

from offbeat.data.durations import looks_like_duration
from offbeat.errors import InputError
from offbeat.reading.columns.dates import looks_like_date
from offbeat.reading.columns.numbers import NOT_AVAILABLE, looks_like_number
from offbeat.reading.columns.strings import looks_like_bases
from offbeat.reading.rows import Row
from offbeat.text.messages import Message
from offbeat.text.wording import some

# Evidence is the log of how much likelier a row is as a header than as data. The weights are
# judgements: one name over numbers is enough alone, and outweighs any one sign against.
PLAIN = 3.0  # odds of 20 to 1, which leave no doubt
_NAME_OVER_NUMBERS = 4.0  # also the most that any one cell can give
_NUMBER_OVER_NUMBERS = -3.5  # columns are seldom named by numbers
_CODE_OVER_CODES = -2.0  # the cell has the form of those below it, such as AB-1234
_VALUE_RECURS = -2.5  # a column seldom holds its own name
_BLANK = -0.5  # weak, since headers have blanks too
_SAMPLE = 50  # of a column's values: enough to show its kind, and quick on wide files
_SENTENCE = 3  # words; a cell with fewer is likelier to be a rare value than a remark
_WIDEST = 100  # columns that are asked; more would only cost time
_MOSTLY = 0.8  # of a column's cells, which leaves room for slips and totals
_REMARK = re.compile(
    r"(?i)^(exported|generated|printed|prepared|created|downloaded|requested|export|report)"
    r"( (by|for|from|of|on|at) |:)|^(source|confidential)\b.*[:-]|^\w+.* <?\S+@\S+\.\w"
    r"|^notes?( \d+)?:|^\(?\d+ (rows?|records?)\b|^# "
)
# What Orange, databases and loggers put below a column's name.
_TYPE = re.compile(
    r"[cds]|(?i:discrete|continuous|nominal|ordinal|categor(y|ical)|numeric|number|class|meta|ignore"
    r"|units?|str(ing)?|text|(var)?char|int(eger)?|float|double|real|bool(ean)?|date|(date)?time)\d*"
)
_RANGE = re.compile(r"\d+[-/]\d+")  # of a scale, such as 0/1 or 1-5
_PLACEHOLDER = re.compile(NOT_AVAILABLE)


def header_evidence(first: Row, body: Sequence[Row], *, blanks: bool = True) -> float:
    """Add up, over the columns, how unlike its column the first cell is."""
    others = [row for row in body if row != first]
    # Joined files repeat their header, but a single cell may well be a value that recurs.
    if len(first) > 1 and len(body) > len(others) >= max(4, 0.9 * len(body) - 1):
        body = body if any(any(map(_same, first, row)) for row in others) else others
    counts = counts_up(first)
    cells = ((cell, column) for cell, column in _over(first, body) if cell or blanks)
    return sum(_cell_evidence(cell, column, counts) for cell, column in cells)


def has_word_over_numbers(row: Row, body: Sequence[Row]) -> bool:
    words = ((cell, column) for cell, column in _over(row, body) if not is_placeholder(cell))
    return any(_holds_quantities(column) and not is_quantity(cell) for cell, column in words)


def is_foreign(row: Row, others: Sequence[Row]) -> bool:
    """Whether a row holds only words that the other rows lack."""
    return not any(
        cell in column or is_quantity(cell) for cell, column in _over(row, others) if cell
    )


def header_doubt(row: Row) -> InputError:
    template = (
        "The first row ({cells}) could be column names or data. "
        "Give {--header=True} or {--no-header=True}."
    )
    return InputError(Message(template, cells=some(row)))


def is_subheader(row: Row, above: Row, body: Sequence[Row]) -> bool:
    """Whether a row below the header has units, questions or a section's name, and no data.

    An odd first record is what users look for, so words that are merely new show nothing.
    """
    types = [_TYPE.fullmatch(cell) for cell in row if cell]
    if all(types) and is_foreign(row, body[1:]):
        return True
    names, plain, counts = set(), 0, counts_up(row) and "" in above[1:]  # years, below their groups
    for cell, column in _over(row, body):
        if not is_placeholder(cell):
            evidence = _cell_evidence(cell, column, counts)
            is_range = _RANGE.fullmatch(cell) and has_new_form(cell, column)
            if evidence < 0 and not is_range:
                return False
            if _holds_quantities(column):
                # `m2` is a unit, but `<0.5` may be a value.
                names |= {cell} if counts or cell[0].isalpha() or not cell[-1].isdigit() else set()
            elif cell not in column:
                plain += not (
                    cell.endswith("?") or _TYPE.fullmatch(cell) or has_new_form(cell, column)
                )
    return bool(names) and (not plain or len(names) > max(plain, 1))


def is_prose(text: str, values: Counter[str]) -> bool:
    """Whether a lone cell is a sentence or a ruled line, where these values are none."""
    if len(text) > 2 and not any(map(str.isalnum, text)):
        return text not in values
    n_spaces = text.count(" ")
    is_long = n_spaces >= _SENTENCE - 1 - text.endswith((".", ":"))
    is_longest = n_spaces > 1 + max((one.count(" ") for one in values), default=0)
    return is_long and (is_longest or has_new_form(text, values))


def surprise(seen: Counter[str]) -> float:
    """How unlikely a new value is. The share that were seen once estimates it (Good-Turing)."""
    once = sum(n == 1 for text, n in seen.items() if text)
    return min(_NAME_OVER_NUMBERS, -math.log((once + 1) / (seen.total() - seen[""] + 1)))


@lru_cache(10_000)
def is_quantity(text: str) -> bool:
    return looks_like_number(text) or looks_like_date(text) or looks_like_duration(text)


def is_remark(text: str) -> bool:
    """Whether a lone cell is about the export: who made it, from what, or how long it is."""
    return _REMARK.search(text) is not None


def is_placeholder(text: str) -> bool:
    return text in ("", "?") or _PLACEHOLDER.match(text) is not None


def has_new_form(text: str, values: Counter[str], *, strictly: bool = False) -> bool:
    """Whether a text is written as none of the values is, though these keep to a few forms.

    `strictly`, no value may have a form of its own.
    """
    forms: Counter[str] = Counter()
    for value, n in values.items():
        forms[_form(value)] += n
    is_closed = surprise(forms) >= PLAIN - 1 and not (strictly and 1 in forms.values())
    return is_closed and _form(text) not in forms


def counts_up(row: Row) -> bool:
    """Whether the row's numbers could be names: years, or 0, 1, 2 and so on."""
    numbers = [int(cell) for cell in row if cell.isdecimal() and len(cell) < 6]
    if len(numbers) < 2 or len(numbers) < sum(map(is_quantity, row)):
        return False
    if all(1900 <= number <= 2100 for number in numbers):
        years = list(dict.fromkeys(numbers))  # each group of columns may have them again
        is_sorted = len(years) > 1 and years in (sorted(years), sorted(years)[::-1])
        return is_sorted and numbers == years * (len(numbers) // len(years))
    return (
        {b - a for a, b in pairwise(numbers)} == {1} and numbers[0] in (0, 1) and len(numbers) > 2
    )


def _over(row: Row, body: Sequence[Row]) -> Iterator[tuple[str, Counter[str]]]:
    columns = map(Counter, islice(zip_longest(*body, fillvalue=""), _WIDEST))
    return zip(row, columns, strict=False)


def _same(a: str, b: str) -> bool:
    return a == b != ""


def _holds_quantities(column: Counter[str]) -> bool:
    known = [(text, n) for text, n in column.most_common(_SAMPLE) if not is_placeholder(text)]
    return sum(n for text, n in known if is_quantity(text)) > _MOSTLY * sum(n for _, n in known)


def _cell_evidence(cell: str, column: Counter[str], counts: bool) -> float:
    if cell in ("", "?"):
        return _BLANK if cell or "" in column else 0
    if column.keys() == {cell, ""}:  # a survey ticks a choice by repeating its name
        return 0
    if _holds_quantities(column):
        if not (is_quantity(cell) or is_placeholder(cell)):
            return _NAME_OVER_NUMBERS if column[cell] < 2 else 0
        if not counts:
            return _NUMBER_OVER_NUMBERS
        return 0 if cell in column or is_placeholder(cell) else surprise(column)
    if cell in column or looks_like_bases(cell):
        return _VALUE_RECURS
    if "9" in (form := _form(cell)):
        forms = [_form(text) for text in islice(filter(None, column), _SAMPLE)]
        if 2 * forms.count(form) > len(forms):
            return _CODE_OVER_CODES
    return surprise(column)


@lru_cache(10_000)
def _form(text: str) -> str:
    """`AB-1234` and `X-77` both give `A-9`, and `New York` gives `Aa Aa`."""
    marks = (
        "9" if one.isdigit() else "A" if one.isupper() else "a" if one.isalpha() else one
        for one in text[:_SAMPLE]
    )
    return re.sub(r"(.)\1+", r"\1", "".join(marks))
