"""How an option is declared. Its check, its help and its Python keyword all come from that."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from offbeat.options import values
from offbeat.text.messages import Interface, Message, Text, flag

Options = Mapping[str, Any]  # checked values by keyword; None where there is no value


def _unchecked(_: Text, value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Form:
    """How a value is written in the command and in Python, and how it is checked."""

    placeholder: str | None  # None for a switch
    annotation: str = "str"
    check: Callable[[Text, Any], Any] = _unchecked
    type: Any = str  # what the command makes of the word
    repeatable: bool = False


SWITCH = Form(None, "bool", lambda _, value: bool(value), bool)
COUNT = Form("N", "int", values.count, int)
SHARE = Form("SHARE", "Share", values.share)
SHARE_FROM_ZERO = Form("SHARE", "Share", partial(values.share, zero=True))
COLUMN = Form("COL")
COLUMNS = Form("COL,...", "Names", repeatable=True)


def choice(noun: str, *choices: str) -> Form:
    return Form("NAME", check=partial(values.one_of, noun=noun, choices=choices))


def pairs(placeholder: str) -> Form:
    return Form(placeholder, "Pairs", values.pairs, repeatable=True)


@dataclass(frozen=True)
class Option:
    keyword: str
    form: Form
    help: str  # a template for `Message`
    default: Any = None  # None also where it depends on the data or on other options
    short: str | None = None

    @property
    def flag(self) -> str:
        return flag(self.keyword).worded(Interface.COMMAND)

    def explained(self, interface: Interface) -> str:
        text = Message(self.help).worded(interface)
        if self.form.repeatable and self.form != COLUMNS and interface is Interface.COMMAND:
            text += " Repeatable."
        if self.default is None or self.form == SWITCH:
            return text
        return f"{text} Default: {self.default:{',' if isinstance(self.default, int) else ''}}."

    def checked(self, value: Any) -> Any:
        value = self.default if value is None else value
        return None if value is None else self.form.check(flag(self.keyword), value)


def switch(keyword: str, help: str, short: str | None = None) -> Option:
    return Option(keyword, SWITCH, help, False, short)
