"""Text for one stream: safe, wrapped, and styled only on a terminal."""

import codecs
import errno
import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from typing import Any, TextIO

import click

from offbeat.text.printable import printable

WIDTH = 80  # longer lines are hard to read, and wrap when pasted
_NARROWEST = 40  # below this, wrapping leaves a word or two a line
_IN_ASCII = str.maketrans({"≤": "<=", "≥": ">=", "×": "x", "−": "-", "–": "-", "→": "->"})
_OPEN_COUNT = re.compile(r" \([\d,]+( of)?$")  # "(855 of" wants its "864)" on the same line
_LEVELS, _ASCII_LEVELS = "▁▂▃▄▅▆▇█", "_.-=*#"


class Screen:
    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self.is_terminal = stream.isatty() and os.environ.get("TERM") != "dumb"
        self.width = WIDTH
        if self.is_terminal:
            self.width = min(WIDTH, max(_NARROWEST, shutil.get_terminal_size().columns))
        self._styled = self.is_terminal and not os.environ.get("NO_COLOR")
        self._encoding = codecs.lookup(stream.encoding or "utf-8").name

    def safe(self, text: str) -> str:
        """Spell out control codes, and what the stream's encoding lacks."""
        text = printable(text)
        if text.isascii() or self._encoding == "utf-8":
            return text
        encoded = text.translate(_IN_ASCII).encode(self._encoding, "backslashreplace")
        return encoded.decode(self._encoding)

    def style(self, text: str, **style: Any) -> str:
        return click.style(text, **style) if self._styled and style else text

    def paragraph(
        self, text: str, lead: str = "", *, whole_words: bool = False, **style: Any
    ) -> str:
        """Wrap text after `lead`. `whole_words` spares long paths, which are there to be copied."""
        lines = _wrap(self.safe(text), self.width - len(lead), whole_words)
        if self._styled:
            lines = [self.style(line, **style) for line in lines]
        return lead + f"\n{' ' * len(lead)}".join(lines) + "\n"

    def sparkline(self, heights: Sequence[float], marks: Sequence[bool], lead: str) -> str:
        """Draw a series in one line, with what is marked in brackets."""
        if not heights:
            return ""
        levels = _LEVELS if self._encoding == "utf-8" else _ASCII_LEVELS
        low, span = min(heights) / 2, max(heights) / 2 - min(heights) / 2 or 1
        signs = (levels[round((one / 2 - low) / span * (len(levels) - 1))] for one in heights)
        runs = groupby(zip(marks, signs, strict=True), key=itemgetter(0))
        texts = ((is_marked, "".join(sign for _, sign in run)) for is_marked, run in runs)
        each = (self.style(f"[{text}]", fg="yellow") if mark else text for mark, text in texts)
        return lead + "".join(each) + "\n"

    def tell(self, text: str) -> None:
        """Write a note. Failing to is no reason to stop."""
        with suppress(OSError):
            self.stream.write(text)
            self.stream.flush()


def is_closed_pipe(error: OSError) -> bool:
    """Whether the reader has gone, as `head` does. Windows reports that as EINVAL."""
    return isinstance(error, BrokenPipeError) or error.errno == errno.EINVAL


def columns_of(text: str) -> int:
    """Count the columns that a text fills; a Chinese character fills two."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def fitting(text: str, width: int) -> int:
    """Count how many of a text's first characters fit."""
    size = min(len(text), width)
    while (excess := columns_of(text[:size]) - width) > 0:
        size -= (excess + 1) // 2
    return size


def _wrap(text: str, width: int, whole_words: bool) -> list[str]:
    lines = []
    while (size := fitting(text, width)) < len(text):
        cut = text.rfind(" ", 1, size + 1)
        if cut < 0:
            cut = (text + " ").index(" ", 1) if whole_words else size
        elif count := _OPEN_COUNT.search(text, max(1, cut - 20), cut):
            cut = count.start()
        lines.append(text[:cut].rstrip())
        text = text[cut:].lstrip()
    return [*lines, text] if text or not lines else lines
