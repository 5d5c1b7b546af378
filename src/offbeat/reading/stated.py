"""What the user says of the columns: in a schema, and in the options that override it."""

import json
import os
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, get_args

from offbeat.data.bins import FEW
from offbeat.data.schema import GROUPS, ROLES, TYPES, VERSION, Schema
from offbeat.data.sorts import Layout
from offbeat.errors import InputError, OptionError, suggest
from offbeat.reading.records import same_column
from offbeat.text.messages import Message
from offbeat.text.wording import quoted

_SINGLE = ("item", "label", "quantity", "order")  # roles that at most one column has
_NEEDS = {"money": ("number",), "gaps": ("date",)}  # the types that these go with


@dataclass(frozen=True)
class Stated:
    """A schema that was given, and the text that it came from, so that errors can name a line."""

    schema: Schema
    name: str = "The schema"
    lines: tuple[str, ...] = ()
    is_inherited: bool = False  # from another run, whose data may have had more columns

    @classmethod
    def of(cls, given: Any) -> Self:
        """Take a file's path, a `Schema`, or the mapping that saved findings keep."""
        if isinstance(given, Schema):
            return cls(Schema())._holding(given.as_json())
        if isinstance(given, Mapping):
            return cls(Schema(), is_inherited=True)._holding(given)
        if not isinstance(given, str | os.PathLike):
            raise OptionError(Message("{--schema} takes the path of a TOML file, or a Schema."))
        path = Path(given).expanduser()
        try:
            text = path.read_text("utf-8-sig")
            content = tomllib.loads(text)
        except OSError as error:
            raise InputError(f"Cannot open {path}: {error.strerror}.") from None
        except ValueError as error:
            raise InputError(f"{path} is not TOML in UTF-8: {error}.") from None
        return cls(Schema(), path.name, tuple(text.split("\n")))._holding(content)

    def _holding(self, content: Mapping[str, Any]) -> Self:
        version = content.get("version")
        if type(version) is not int or version < 1:
            raise self.error("version", f"it must start with `version = {VERSION}`.")
        if version > VERSION:
            raise self.error("version", f"version {version} needs a newer offbeat.")
        for key in content:
            self._one_of(key, key, ("version", "layout", "roles", "groups", "types"), "a key")
        if (layout := content.get("layout")) is not None:
            self._one_of("layout", layout, get_args(Layout), "a layout")
        types, roles, groups = {}, {}, {}
        for name, kind in self._table(content, "types"):
            types[name] = self._one_of(name, kind, TYPES, f"a type for {quoted(name)}", "types")
        for role, names in self._table(content, "roles"):
            roles[self._one_of(role, role, ROLES, "a role", "roles")] = self._names(role, names)
            if role in _SINGLE and len(roles[role]) > 1:
                raise self.error(role, f"only one column can be the {role}.", "roles")
        for sort, some in self._table(content, "groups"):
            self._one_of(sort, sort, GROUPS, "a sort of group", "groups")
            if not isinstance(some, list) or not all(
                isinstance(one, list) and (len(one) == 2 or sort != "gaps") for one in some
            ):
                raise self.error(sort, f'write it as {sort} = [["a", "b"]].', "groups")
            groups[sort] = tuple(self._names(sort, one) for one in some)
        return replace(self, schema=Schema(types, roles, groups, layout))

    def _table(self, content: Mapping[str, Any], key: str) -> Iterator[tuple[str, Any]]:
        if not isinstance(table := content.get(key, {}), Mapping):
            raise self.error(key, f"write it as the heading [{key}].")
        return iter(table.items())

    def _names(self, key: str, names: Any) -> tuple[str, ...]:
        names = [names] if isinstance(names, str) else names
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise self.error(key, f'{key} takes names of columns, as in ["a", "b"].', "roles")
        return tuple(dict.fromkeys(names))

    def _one_of(self, key: str, word: Any, choices: Any, what: str, table: str = "") -> str:
        if not isinstance(word, str) or word not in choices:
            raise self.error(key, f"{word!r} is not {what}. Use {', '.join(choices)}.", table)
        return word

    def error(self, key: str, problem: str, table: str = "") -> InputError:
        """Say what is wrong, at the line that sets this key."""
        spellings = "|".join(map(re.escape, (key, f"'{key}'", json.dumps(key, ensure_ascii=False))))
        heads = (i for i, line in enumerate(self.lines) if line.strip().startswith(f"[{table}]"))
        for number in range(next(heads, 0), len(self.lines)):
            if re.match(rf"\s*\[?({spellings})\s*[=\].]", self.lines[number]):
                return InputError(f"{self.name}, line {number + 1}: {problem}")
        return InputError(f"{self.name}: {problem}")

    def _mentions(self) -> Iterator[tuple[str, str, str]]:
        """Give each column that it names, with the table and the key that name it."""
        schema = self.schema
        yield from ((name, "types", name) for name in schema.types)
        for role, names in schema.roles.items():
            own = (name for name in names if role != "outcome" or name not in schema.gaps)
            yield from ((name, "roles", role) for name in own)
        for sort, groups in schema.groups.items():
            yield from ((name, "groups", sort) for one in groups for name in one)

    def fitted(self, columns: Sequence[str]) -> Self:
        """Match its names to a source's columns."""
        names, present = {}, set(columns)
        if gaps := self._gaps_among_outcomes(present):
            groups = {**self.schema.groups, "gaps": gaps}
            return replace(self, schema=replace(self.schema, groups=groups)).fitted(columns)
        for name, table, key in self._mentions():
            if (own := name if name in present else same_column(name, columns)) is not None:
                names[name] = own
            elif not self.is_inherited:
                problem = f"the data has no column {quoted(name)}. {suggest(name, columns)}"
                raise self.error(key, problem.strip(), table)
        return replace(self, schema=self.schema.renamed(names))

    def _gaps_among_outcomes(self, columns: set[str]) -> tuple[tuple[str, ...], ...]:
        """Give all the gaps, if an outcome names one that is not listed."""
        names = set(self.schema["outcome"]) - columns - self.schema.gaps.keys()
        cuts = (
            (n[at + 1 :], n[:at]) for n in sorted(names) for at, one in enumerate(n) if one == "-"
        )
        new = [pair for pair in cuts if columns.issuperset(pair)]
        kept = (pair for pair in self.schema.gaps.values() if all(pair[1] != b for _, b in new))
        return (*kept, *new) if new else ()

    def check_roles(self, types: Mapping[str, str]) -> None:
        """Refuse a role that a column of its type cannot have."""
        for name, table, key in self._mentions():
            kind = types.get(name) if table != "types" and not self.is_inherited else None
            is_overridden = self.schema.types.get(name, kind) != kind
            if (
                kind
                and not is_overridden
                and (kind not in _NEEDS.get(key, TYPES) or (key, kind) == ("unit", "list"))
            ):
                raise self.error(key, f"{quoted(name)} is a {kind}, so cannot be in {key}.", table)

    def type_of(self, name: str, n_values: int) -> str | None:
        """Give a column's stated type. Many codes are a category; a few are kept apart anyway."""
        kind = self.schema.types.get(name)
        if name not in self.schema["code"] or n_values <= FEW:
            return kind
        if kind == "number" and not self.is_inherited:
            problem = (
                f"{quoted(name)} is listed as a code, so make its type category, or unlist it."
            )
            raise self.error(name, problem, "types")
        return kind or "category"
