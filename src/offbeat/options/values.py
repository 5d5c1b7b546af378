"""Checks of an option's value. `option` is what the message calls it, usually `flag(keyword)`."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from numbers import Integral
from typing import Any

from offbeat.errors import OptionError, suggest
from offbeat.text.messages import Message, Text, flag

Share = float | str | Fraction
Names = str | Sequence[str]
Pairs = Mapping[str, Any] | Iterable[str]
FilePath = str | os.PathLike[str]

MAX_RESULTS = 10_000_000  # far more than anyone reads, yet few enough for a laptop's memory
_MOST = 2**31 - 1  # kernels count in 32 bits, and no data has more rows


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


def count(option: Text, value: Any) -> int:
    """Check a number of rows or items."""
    return min(whole_number(option, value), _MOST)


def share(option: Text, value: Share, *, zero: bool = False) -> Fraction:
    """Read `0.05`, `5%` or `1/20` as the fraction that the user meant."""
    text = str(value).strip()
    exact = fraction(text)
    if exact is None:
        template = "{option} takes a share such as 0.05 or 5%, not {value!r}."
        raise OptionError(Message(template, option=option, value=value))
    if not 0 <= exact <= 1 or (exact == 0 and not zero):
        template = "{option} is a share, {least} up to 1, not {text}."
        if 1 < exact <= 100 and "%" not in text:
            may_count = option == flag("min_support") and exact.denominator == 1
            template += " Did you mean {text}%" + (", or {counted}" if may_count else "") + "?"
        least, counted = "from 0" if zero else "above 0 and", flag("min_count", int(exact))
        raise OptionError(Message(template, option=option, least=least, text=text, counted=counted))
    # The float 21/303 is a hair above that fraction; the simplest fraction that it stands for is
    # the one meant. The last limit keeps products with counts within 64 bits.
    for limit in (10**3, 10**6, 2**31):
        simple = exact.limit_denominator(limit)
        if float(simple) == float(exact):
            break
    return simple or Fraction(exact > 0, 2**31)  # any count above 0 is at least that share


def fraction(text: str) -> Fraction | None:
    """Read a number or a percentage, or give None."""
    try:
        return Fraction(text.removesuffix("%").strip()) / (100 if text.endswith("%") else 1)
    except (ValueError, ZeroDivisionError):
        return None


def one_of(option: Text, value: Any, noun: str, choices: Iterable[str]) -> str:
    choices = list(choices)
    if value not in choices:
        template, hint = (
            "{option}: there is no {noun} {value!r}. {hint}",
            suggest(str(value), choices),
        )
        raise OptionError(Message(template, option=option, noun=noun, value=value, hint=hint))
    return str(value)


def measure_name(_: Text, value: Any) -> str:
    return str(value).lower().replace("-", "_")


def texts(option: Text, value: Any) -> list[str]:
    """Take an option that may be given once or several times."""
    several = isinstance(value, Iterable) and not isinstance(value, str)
    return [whole_text(option, str(one)) for one in (value if several else [value])]


def pairs(option: Text, value: Pairs) -> list[tuple[str, Any]]:
    """Read a mapping, or one or more texts of the form NAME=VALUE."""
    if isinstance(value, Mapping):
        return [(str(name), setting) for name, setting in value.items()]
    found = []
    for text in texts(option, value):
        name, equals, setting = text.rpartition("=")
        if not (name and equals):
            template = "{option} takes NAME=VALUE, not {text!r}."
            raise OptionError(Message(template, option=option, text=text))
        found.append((name.strip(), setting.strip()))
    return found
