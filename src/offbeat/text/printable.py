"""Users' text, made safe to show."""

import re

# Control codes, line breaks, overrides of the direction of text, and bytes that were not text.
UNPRINTABLE = "\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069"
_UNPRINTABLE = re.compile(f"[{UNPRINTABLE}\ud800-\udfff]")
# Hebrew, Arabic and the other scripts that run from right to left, and the marks that say so.
_LEFTWARD = (
    "\u0590-\u08ff\u200f\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff"
)
_LEFTWARD_WORDS = re.compile(f"[{_LEFTWARD}](?:[{_LEFTWARD} \u200c\u200d'\"-]*[{_LEFTWARD}])?")


def printable(text: str) -> str:
    r"""Spell out what a terminal would obey: an escape becomes `\x1b`, a line break `\n`."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def for_page(text: str) -> str:
    """Also isolate right-to-left words, or a browser would reorder the sentence round them."""
    if text.isascii() and text.isprintable():
        return text
    return _LEFTWARD_WORDS.sub("\u2068\\g<0>\u2069", printable(text))
