"""The errors a user can cause. Each message names the cause and the cure."""

from collections.abc import Iterable
from difflib import get_close_matches

from offbeat.text.messages import Interface, Text, worded
from offbeat.text.passwords import without_password


class OffbeatError(Exception):
    """Base of every error that offbeat raises on purpose."""

    def __init__(self, message: Text) -> None:
        # An address may have been given in place of any file.
        super().__init__(without_password(worded(message, Interface.PYTHON)))
        self.message = message  # the command words it afresh, with its own spelling of options


class InputError(OffbeatError, ValueError):
    """The data cannot be read, or can be read in more than one way."""


class EmptyError(InputError):
    """The source has nothing in it, not even a header."""

    def __init__(self, message: Text, name: str = "data") -> None:
        super().__init__(message)
        self.name = name


class OptionError(OffbeatError, ValueError):
    """An option is unknown, out of range, or at odds with another."""


class LimitError(OffbeatError):
    """The data or the result is past a stated limit."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """End a message about an unknown word with the nearest choice, or the first few."""
    choices = list(choices)
    if near := get_close_matches(word, choices, n=1):
        return f"Did you mean {near[0]!r}?"
    return f"Choose from: {', '.join(choices[:20])}{', ...' if len(choices) > 20 else '.'}"
