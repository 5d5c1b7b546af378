"""Sentences that quote the source mark each quotation, so that a saved file can leave it out.

The marks are ASCII's separators, which reading removes from every cell and column name.
"""

import re
from collections.abc import Callable
from typing import Any

_OPEN, _TEXT, _CLOSE = "\x1c", "\x1d", "\x1e"
_QUOTATION = re.compile(f"{_OPEN}([^{_TEXT}]*){_TEXT}([^{_CLOSE}]*){_CLOSE}")
ACCOUNT = ""  # in place of a column, where a quotation names an account of --by
# Before a column's name, where a quotation is a remark that was typed among its numbers or dates.
REMARK = "\x1f"
# Before a field's name, for its copy in which quotations are marked. Only saving reads those.
MARKED = "marked_"


def quotation(text: str, column: str = "") -> str:
    """Mark a text as taken from the source's cells."""
    return f"{_OPEN}{column}{_TEXT}{text}{_CLOSE}"


def reworded(value: Any, word: Callable[[str, str], str] = lambda _, text: text) -> Any:
    """Replace each quotation in a text, or in lists and dicts of them, by `word(column, text)`."""
    if isinstance(value, str):
        return _QUOTATION.sub(lambda found: word(found[1], found[2]), value)
    if isinstance(value, dict):
        return {key: reworded(inner, word) for key, inner in value.items()}
    return [reworded(inner, word) for inner in value] if isinstance(value, list) else value
