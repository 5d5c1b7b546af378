"""Pieces of the notes and messages about reading."""

from collections.abc import Sequence

from offbeat.text.quoting import quotation

_LONGEST = 40


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def empty_rows_note(count: int) -> list[str]:
    return [f"Skipped {counted(count, 'empty row')}."] if count else []


def remark_note(line: int, remark: str) -> str:
    return f"Skipped a remark below the data, on line {line:,}{examples([remark])}."


def quoted(text: str) -> str:
    """Show a user's text briefly, with control characters escaped."""
    return repr(text if len(text) <= _LONGEST else text[:_LONGEST] + "...")


def some(texts: Sequence[str], most: int = 4) -> str:
    """List the first few texts, and count the rest."""
    shown = ", ".join(map(quoted, texts[:most]))
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most:,} more"


def examples(cells: Sequence[str]) -> str:
    """End a note with some of the source's cells. A saved file gets the note without them."""
    return quotation(f": {some(cells)}")
