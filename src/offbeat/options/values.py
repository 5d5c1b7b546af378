"""Checks of an option's value. `option` is what the message calls it, usually `flag(keyword)`."""

import re
from numbers import Integral
from typing import Any

from offbeat.errors import OptionError
from offbeat.text.messages import Message, Text


def whole_number(option: Text, value: Any, least: int = 1) -> int:
    """Check an option that counts something."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        template = "{option} must be a whole number of at least {least}, not {value!r}."
        raise OptionError(Message(template, option=option, least=least, value=value))
    return int(value)


def whole_text(option: Text, text: str) -> str:
    """Check an option's text. Bytes that were in another encoding come as lone surrogates."""
    if re.search("[\ud800-\udfff]", text):
        template = "{option}: {text!r} is not text in this terminal's encoding."
        raise OptionError(Message(template, option=option, text=text))
    return text
