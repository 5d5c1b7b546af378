"""Quotes in delimited text that do not pair up, or that pair up across rows."""

import re

from offbeat.text.messages import Message
from offbeat.text.wording import Line, WholeFileOnly, counted

_QUOTED = r'"(?:[^"]|"")*'  # a quoted cell, up to its closing quote


class StrayQuotes(Message):
    """The note on lines whose quotes were taken for text."""

    def __init__(self, lines: list[int]) -> None:
        super().__init__(
            "{line} has a stray quote, which was read as part of the text{more}.",
            line=Line(lines[0]),
            more=WholeFileOnly(
                f" ({counted(len(lines) - 1, 'later line')} too)" if len(lines) > 1 else ""
            ),
        )
        self.last = lines[-1]


def span_note(first: int, last: int) -> Message:
    template = "{line} opens a quoted cell that takes in {lines} after it. Is that quote meant?"
    return Message(template, line=Line(first), lines=counted(last - first, "line"))


def whole_row(separator: str) -> str:
    """Give a pattern for a line in which each quoted cell starts and ends properly."""
    mark = f"\\x{{{ord(separator):x}}}"
    cell = f'(?:{_QUOTED}" *| *(?:[^" {mark}][^{mark}]*)?)'
    return f"^{cell}(?:{mark}{cell})*$"


def mended(line: str, separator: str, *, may_span: bool) -> str:
    """Escape the quotes that close no cell. If it `may_span` lines, the last cell can stay open.

    >>> mended('"a "b" c","d,e', ",", may_span=True)
    '"a ""b"" c","d,e'
    """

    def escaped(cell: re.Match[str]) -> str:
        text = cell["bare"] or (cell["closed"] or "").replace('""', '"')
        return cell[0].rstrip(" ") if cell["sound"] else '"' + text.replace('"', '""') + '"'

    mark = re.escape(separator)
    close = f'" *(?={mark}|$)'
    sound = f"{_QUOTED}(?:{close}{'|$' if may_span else ''})"
    cells = f'(?P<sound>{sound})|"(?P<closed>(?:(?!{mark}").)*?){close}|(?P<bare>"[^{mark}\\n]*)'
    return re.sub(f"(?<![^{mark}]) *(?:{cells})", escaped, line)
