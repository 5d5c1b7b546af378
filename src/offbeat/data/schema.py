"""What each column of a source is: its type, and its roles. Reading decides it, once."""

import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

from offbeat import files
from offbeat.errors import OptionError
from offbeat.text.printable import printable

VERSION = 1  # of the TOML file. Raise it only when a key changes its meaning
TYPES = ("number", "duration", "date", "category", "list", "identifier", "text", "sequence")
ROLES = {
    "time": "when a row happened: one column, or its parts from the year down",
    "outcome": "what an analyst would want explained, the likeliest first",
    "money": "amounts of money; checks on accounts use the first",
    "unit": "rows that share its value count as one case in tests",
    "key": "meant to differ in every row",
    "code": "numbers that are labels, not amounts",
    "place": "where a row happened",
    "personal": "names people or accounts, so gets aliases in a file without rows",
    "private": "may name them, so gets aliases too",
    "date_part": "a part of the time, such as its month",
    "status": "says how a row ended",
    "total": "a sum of other things",
    "rate": "a price, an average or a ratio, whose total means nothing",
    "merchant": "whom an account pays",
    "batch": "names the load or file that a row came in",
    "basket": "lines that share its value make one basket or sequence",
    "item": "what a line adds to its basket",
    "label": "describes the item",
    "quantity": "of the item; 0 or less is a return",
    "order": "puts a sequence's events in order",
}
LINE_ROLES = ("basket", "item", "label", "quantity", "order")  # each is an option of reading too
GROUPS = {
    "restates": "columns that say one thing",
    "alike": "columns that measure related things, as their headings show",
    "gaps": "an earlier and a later date; the time between them is a measure",
}
ColumnKind = Literal["category", "list", "number", "date", "identifier", "text", "sequence"]
Precision = Literal["month", "day", "time"]


@dataclass(frozen=True)
class Column:
    name: str
    kind: ColumnKind
    chosen: bool = True  # False where --columns or --ignore left it out
    is_duration: bool = False  # its numbers are seconds
    cuts: tuple[float, ...] = ()  # the user's own edges; dates are in seconds since 1970
    ignores_case: bool = False  # its values that differ only in letter case are one
    is_hhmm: bool = False  # its times of day were written as numbers, such as 2359
    letters: str = ""  # the alphabet of a column of sequences
    is_float32: bool = False  # its numbers were stored with about seven digits
    precision: Precision = "time"  # the finest part that its dates have
    offsets: tuple[int, ...] = ()  # from UTC, that its times have, in seconds; see zones.py
    is_money: bool = False  # its numbers were written with the sign of a currency
    date_order: Literal["dmy", "mdy", "ymd"] = "dmy"  # of its dates, where the text leaves it open
    # The texts that the user declared unknown. That is an option, and no trait of the column.
    missing: tuple[str, ...] = field(default=(), compare=False)
    bounds: tuple[float, float] | None = None  # of the numbers that its heading allows

    @property
    def type(self) -> str:
        return "duration" if self.is_duration else self.kind


@dataclass(frozen=True, repr=False)
class Schema:
    """The types and roles of a source's columns. One that a user states may leave any out."""

    types: Mapping[str, str] = field(default_factory=dict)  # by column, in the source's order
    roles: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # columns, by role
    groups: Mapping[str, tuple[tuple[str, ...], ...]] = field(default_factory=dict)
    layout: str | None = None
    # Why, by column and then by role or "type".
    reasons: Mapping[str, Mapping[str, str]] = field(default_factory=dict, compare=False)

    def __getitem__(self, role: str) -> tuple[str, ...]:
        """Name the columns that have a role."""
        if role not in ROLES:
            raise KeyError(role)
        return self.roles.get(role, ())

    def roles_of(self, column: str) -> list[str]:
        return [role for role in ROLES if column in self[role]]

    @property
    def gaps(self) -> dict[str, tuple[str, ...]]:
        """Each gap's two dates, by its name as an outcome."""
        return {gap_name(*pair): pair for pair in self.groups.get("gaps", ())}

    def share(self, group: str, a: str, b: str) -> bool:
        """Whether two columns are in one group of this sort."""
        return a != b and any(a in one and b in one for one in self.groups.get(group, ()))

    def with_role(self, role: str, reasons: Mapping[str, str]) -> Self:
        """Give the role to these columns alone, each for its reason."""
        why = {name: {**self.reasons.get(name, {}), role: one} for name, one in reasons.items()}
        roles = {**self.roles, role: tuple(reasons)}
        return replace(self, roles=roles, reasons={**self.reasons, **why})

    def renamed(self, names: Mapping[str, str]) -> Self:
        """Give the schema of these columns alone, under their new names."""
        pairs = (pair for pair in self.gaps.values() if set(pair) <= names.keys())
        every = {gap_name(a, b): gap_name(names[a], names[b]) for a, b in pairs} | dict(names)

        def own(some: Iterable[str]) -> tuple[str, ...]:
            return tuple(every[name] for name in some if name in every)

        return type(self)(
            {names[name]: kind for name, kind in self.types.items() if name in names},
            {role: own(some) for role, some in self.roles.items()},
            {
                sort: tuple(one for one in map(own, groups) if len(one) > 1)
                for sort, groups in self.groups.items()
            },
            self.layout,
        )

    def as_json(self) -> dict[str, Any]:
        """Give what the TOML file holds."""
        roles = {role: list(names) for role, names in self.roles.items()}
        groups = {sort: list(map(list, some)) for sort, some in self.groups.items()}
        head = {"version": VERSION} | ({"layout": self.layout} if self.layout else {})
        return head | {"roles": roles, "groups": groups, "types": dict(self.types)}

    def to_toml(self) -> str:
        """Give the text that `save` writes."""

        def line(key: str, value: Any, remark: str = "") -> str:
            return f"{key} = {_toml(value)}" + (f"  # {printable(remark)}" if remark else "")

        lines = ["# What each column is. Edit it, and give it to any command as its schema."]
        lines += [line("version", VERSION), *([line("layout", self.layout)] if self.layout else [])]
        lines += ["", "[roles]"]
        lines += [line(role, self[role], ROLES[role]) for role in ROLES if role in self.roles]
        lines += ["", "[groups]"]
        lines += [line(sort, some, GROUPS[sort]) for sort, some in self.groups.items()]
        lines += ["", f"[types]  # {', '.join(TYPES)}"]
        lines += [line(_toml(name), kind, self.why(name)) for name, kind in self.types.items()]
        return "\n".join(lines) + "\n"

    def why(self, column: str) -> str:
        """Give the reasons for a column's type and roles."""
        reasons = self.reasons.get(column, {})
        roles = (f"{role}: {reasons[role]}" for role in self.roles_of(column) if role in reasons)
        return "; ".join(filter(None, [reasons.get("type"), *roles]))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .toml file, to edit and to give as `schema`."""
        check_suffix(path := Path(path).expanduser())
        files.write(path, lambda file: file.write(self.to_toml().encode()))

    def __repr__(self) -> str:
        lines = (f"{name}: {kind} ({self.why(name)})" for name, kind in self.types.items())
        return "\n".join(map(printable, [f"<Schema of {len(self.types):,} columns>", *lines]))


class Deferred:
    """A schema that is recognised when it is first asked for. A plain search never asks."""

    def __init__(self, schema: Schema | Callable[[], Schema] = Schema) -> None:
        self._schema = schema

    def get(self) -> Schema:
        if not isinstance(self._schema, Schema):
            self._schema = self._schema()
        return self._schema


def check_suffix(path: Path) -> None:
    if path.suffix.lower() != ".toml":
        raise OptionError(f"Cannot write {path}: the name of a schema must end in .toml.")


def gap_name(earlier: str, later: str) -> str:
    return f"{later}-{earlier}"


def _toml(value: int | str | Sequence[Any]) -> str:
    """TOML writes these as JSON does, and bans one more control code."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
