"""Users' text, made safe to show."""

import re

# Control codes, line breaks, overrides of the direction of text, and bytes that were not text.
UNPRINTABLE = "\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069"
_UNPRINTABLE = re.compile(f"[{UNPRINTABLE}\ud800-\udfff]")


def printable(text: str) -> str:
    r"""Spell out what a terminal would obey: an escape becomes `\x1b`, a line break `\n`."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)
