"""Notes and errors as data. They are worded at the edge, where it is known who is reading."""

from collections.abc import Iterable, Sequence
from enum import Enum
from string import Formatter
from typing import Any


class Interface(Enum):
    """How offbeat was called, which decides how an option is spelt."""

    COMMAND = "command"
    PYTHON = "python"


class Message:
    """A template for `str.format`, and its values. A field that starts with `--` is an option.

    The template is always our own text. Whatever comes from the user goes in as a value, so it is
    never taken for an option. A value may be another message.

    >>> advice = Message("{n:,} are hidden. Raise {--min-count}, or give {--all=True}.", n=1200)
    >>> advice.worded(Interface.COMMAND)
    '1,200 are hidden. Raise --min-count, or give --all.'
    >>> advice.worded(Interface.PYTHON)
    '1,200 are hidden. Raise `min_count`, or give `all=True`.'
    """

    def __init__(self, template: str, /, **values: Any) -> None:
        self.template, self.values = template, values

    def __repr__(self) -> str:
        return f"Message({self.template!r}, **{self.values!r})"

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(self.template)

    def __format__(self, spec: str) -> str:
        raise TypeError("An f-string would word a Message too early. Pass it to one as a value.")

    def worded(self, interface: Interface) -> str:
        return _Formatter(interface).vformat(self.template, (), self.values)


Text = str | Message  # a plain string names no option, and is said as it is


class Detail(Message):
    """A note that cannot change how a finding is read, so the terminal says it only if asked."""

    def __init__(self, note: Text) -> None:
        super().__init__("{note}", note=note)


class OnCases(Detail):
    """Says what a case is. That matters once a listed finding is said to be from few of them."""


class Tallied(Message):
    """A note that many columns may have. In brief, all with one `heading` make one list."""

    def __init__(self, note: Text, heading: Text, entry: str) -> None:
        super().__init__("{note}", note=note, heading=heading, entry=entry)


def essentials(notes: Sequence[Text]) -> list[Text]:
    """Give, in brief, the notes that could change how a finding is read.

    >>> lost = [Tallied("...", "Lost", entry) for entry in ("2 in a", "1 in b")]
    >>> [worded(one, Interface.COMMAND) for one in essentials(["Cut.", Detail("Tabs."), *lost])]
    ['Cut.', 'Lost: 2 in a; 1 in b.']
    """
    entries: dict[Text, list[str]] = {}
    for note in notes:
        if isinstance(note, Tallied):
            entries.setdefault(note.values["heading"], []).append(note.values["entry"])
    lists = (Message("{on}: {all}.", on=on, all="; ".join(own)) for on, own in entries.items())
    return [*(note for note in notes if not isinstance(note, Detail | Tallied)), *lists]


class _PerInterface(Message):
    def worded(self, interface: Interface) -> str:
        return worded(self.values[interface.value], interface)


def per_interface(*, command: Text, python: Text) -> Message:
    """For advice that differs by more than an option's spelling."""
    return _PerInterface("", command=command, python=python)


def flag(keyword: str, value: Any = None) -> Message:
    """Name an option, perhaps with a value, where either is known only at run time."""
    command = "--" + keyword.replace("_", "-")
    if value is None:
        return per_interface(command=command, python=f"`{keyword}`")
    python = f"`{keyword}={value!r}`"
    return per_interface(command=command if value is True else f"{command} {value}", python=python)


def joined(texts: Iterable[Text], separator: str = " ") -> Message:
    """Put texts one after another, leaving out the empty ones."""
    values = {f"part{i}": text for i, text in enumerate(texts) if text}
    return Message(separator.join(f"{{{name}}}" for name in values), **values)


def worded(text: Text, interface: Interface) -> str:
    return text if isinstance(text, str) else text.worded(interface)


class _Formatter(Formatter):
    def __init__(self, interface: Interface) -> None:
        self._interface = interface

    def get_field(self, field_name: str, args: Any, kwargs: Any) -> tuple[Any, str]:
        if field_name.startswith("--"):
            name, _, setting = field_name[2:].partition("=")
            value = flag(name.replace("-", "_"), _literal(setting))
        else:
            value = super().get_field(field_name, args, kwargs)[0]
        return value.worded(self._interface) if isinstance(value, Message) else value, field_name


def _literal(setting: str) -> Any:
    if setting.isdecimal():
        return int(setting)
    return True if setting == "True" else setting or None
