"""Find the table that the user means."""

from collections.abc import Sequence
from difflib import get_close_matches
from itertools import product
from typing import NamedTuple

from offbeat.errors import InputError
from offbeat.reading.databases.driver import identifier
from offbeat.text.messages import Message

_MOST_LISTED = 100


class Table(NamedTuple):
    schema: str
    name: str
    is_visible: bool  # without its schema
    is_main: bool  # no view, and no part of another table

    @property
    def label(self) -> str:
        return self.name if self.is_visible else f"{self.schema}.{self.name}"

    @property
    def sql(self) -> str:
        return f"{identifier(self.schema)}.{identifier(self.name)}"

    @property
    def spellings(self) -> list[str]:
        schemas, names = ((one, identifier(one)) for one in (self.schema, self.name))
        return [*names, *map(".".join, product(schemas, names))]


def find_table(tables: Sequence[Table], wanted: str | None) -> Table:
    """The name is only looked up, so nothing that the user typed is run."""
    if not tables:
        raise InputError("It has no tables.")
    if wanted is None:
        found = [one for one in tables if one.is_main] or list(tables)
        cause = Message("Choose what to read, with {--table} or {--query}.")
    else:
        found = _named(tables, wanted)
        near = get_close_matches(wanted, [one.label for one in tables], n=1)
        cause = Message(
            "It has {how_many} table called {wanted!r} ({--table}).{hint}",
            how_many="more than one" if found else "no",
            wanted=wanted,
            hint=f" Did you mean {near[0]!r}?" if near and not found else "",
        )
    if len(found) == 1:
        return found[0]
    labels = sorted(repr(one.label) for one in tables)
    more = f" and {len(labels) - _MOST_LISTED:,} more" if len(labels) > _MOST_LISTED else ""
    listed = ", ".join(labels[:_MOST_LISTED]) + more
    raise InputError(Message("{cause} Its tables and views: {listed}.", cause=cause, listed=listed))


def _named(tables: Sequence[Table], wanted: str) -> list[Table]:
    """Letter case and the schema matter only where they tell tables apart."""
    found = [one for one in tables if wanted in one.spellings] or [
        one for one in tables if wanted.casefold() in map(str.casefold, one.spellings)
    ]
    return [one for one in found if one.is_visible] or found
