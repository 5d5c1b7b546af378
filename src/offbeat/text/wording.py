"""Pieces of the notes and messages about reading."""

import math
from collections.abc import Callable, Sequence
from copy import copy
from typing import TypeVar

import numpy as np

from offbeat.text.messages import Message, Text, flag, joined
from offbeat.text.quoting import quotation

M = TypeVar("M", bound=Message)

_LONGEST = 40  # characters of a quoted text: enough to find it by, and several fit on a line


# Spark reads a source in parts, and each part counts from its own start. These three types mark
# the pieces of a message that it must correct.
class RecordNumber(Message):
    """A record's number, from 1, in the frame at hand."""

    def __init__(self, number: int) -> None:
        super().__init__("{number:,}", number=int(number))


class Line(Message):
    """A line of the text at hand, by its number from 1, as the subject of a sentence."""

    def __init__(self, number: int, unit: str = "Line") -> None:
        super().__init__("{unit} {number:,}", unit=unit, number=int(number))


class WholeFileOnly(Message):
    """Words that can be left out, and hold only if the file was read in one piece."""

    def __init__(self, words: str) -> None:
        super().__init__("{words}", words=words)


class CutShort(Message):
    """The note that a file's last line has too few cells."""

    def __init__(self, note: Text) -> None:
        super().__init__("{note}", note=note)


def substituted(text: Text, kind: type[M], change: Callable[[M], Text]) -> Text:
    """Replace each piece of this type in a message, however deep it lies.

    >>> error = Message("Record {n} is blank.", n=RecordNumber(2))
    >>> substituted(error, RecordNumber, lambda n: RecordNumber(1000 + n.values["number"]))
    Message('Record {n} is blank.', **{'n': Message('{number:,}', **{'number': 1002})})
    """
    if isinstance(text, kind):
        return change(text)
    if isinstance(text, str):
        return text
    changed = copy(text)
    changed.values = {
        name: substituted(value, kind, change) if isinstance(value, Message) else value
        for name, value in text.values.items()
    }
    return changed


def with_options(decision: str, *keywords: str) -> Message:
    """End a note on a guess with the options that override it."""
    options = joined(map(flag, keywords), ", ")
    return Message("{decision} ({options}).", decision=decision, options=options)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def empty_rows_note(count: int) -> list[Text]:
    return [f"Skipped {counted(count, 'empty row')}."] if count else []


def remark_note(line: int, rows: Sequence[Sequence[str]]) -> Message:
    what = "a remark" if len(rows) == 1 else f"{len(rows):,} lines of remarks"
    where = WholeFileOnly(f", {'on' if len(rows) == 1 else 'from'} line {line:,}")
    texts = examples([" ".join(filter(None, row)) for row in rows])
    return Message(
        "Skipped {what} below the data{where}{texts}.", what=what, where=where, texts=texts
    )


def quoted(text: str, longest: int = _LONGEST) -> str:
    """Show a user's text briefly, with control characters escaped."""
    return repr(text if len(text) <= longest else text[:longest] + "...")


def having(column: str, value: str, *, is_text: bool) -> str:
    """Write `ward 'general'` or `age 50`, to follow "rows with". A report's filters look for it."""
    return f"{column} '{value}'" if is_text else f"{column} {value}"


def some(texts: Sequence[str], most: int = 4) -> str:
    """List the first few texts, and count the rest."""
    shown = ", ".join(map(quoted, texts[:most]))
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most:,} more"


def listed(names: Sequence[str], word: str = "and") -> str:
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} {word} {names[-1]}"


def examples(cells: Sequence[str]) -> str:
    """End a note with some of the source's cells. A saved file gets the note without them."""
    return quotation(f": {some(cells)}")


def number(value: float) -> str:
    """Write a count whole, an amount to the cent, and a small number to three digits."""
    if math.isinf(value):
        return "infinite"
    if value % 1 == 0 and abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value:,.2f}" if 1 <= abs(value) < 1e15 else f"{value:.3g}"


def three_digits(value: float) -> str:
    """Write an estimate, with no zeros that would pass for further digits."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:g}" if abs(rounded) < 1000 else number(rounded)


def roughly(count: float) -> str:
    """Write a count that is only expected: whole, or to two digits."""
    return f"{count:,.0f}" if count >= 10 else f"{count:.2g}"


def percent(share: float) -> str:
    """Write a share, never rounded to 0% or 100%."""
    if 0.99 < share < 1:
        return f"{int(share * 1000) / 10:g}%"
    if share >= 0.1:
        return f"{share:.0%}"
    return np.format_float_positional(share * 100, 2, fractional=False, trim="-") + "%"
