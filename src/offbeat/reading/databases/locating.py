"""Which sources are databases, and which part of them to read."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from offbeat.errors import InputError, OptionError
from offbeat.options.values import whole_text
from offbeat.reading.databases.driver import Driver
from offbeat.reading.databases.duck import DuckDB
from offbeat.reading.databases.postgresql import PostgreSQL
from offbeat.reading.databases.sqlite import SQLite
from offbeat.text.messages import Message, flag

_KEYWORDS = ("table", "query")
# A scheme, which keeps only one slash in a Path; or a login, in any of the usual forms.
_ADDRESS = re.compile(r"(?i)\W*[a-z][\w+:.-]+:/")
_LOGIN = re.compile(r"(?is)(password|pwd)\s*=|^(?![a-z]:[\\/]).*:(?!\d+/).*@")
_POSTGRESQL = re.compile(r"(?i)postgres(ql)?://")


@dataclass(frozen=True)
class Part:
    """With neither field, it is a database's only table."""

    table: str | None = None
    query: str | None = None


@dataclass(frozen=True)
class Selected:
    """A source, with the part to read of each database in it."""

    source: Any = field(repr=False)  # an address may hold a password
    part: Part


def selected(
    sources: Sequence[Any], reading: Mapping[str, Any]
) -> tuple[list[Any], Mapping[str, Any]]:
    """Move `table` and `query` from the reading options to the sources that are databases.

    So they never reach another source, or a saved file. If no source is a database they stay among
    the options, where they are refused.
    """
    given = {key: reading[key] for key in _KEYWORDS if reading.get(key) is not None}
    for key, text in given.items():
        if not isinstance(text, str) or not whole_text(flag(key), text).strip() or "\0" in text:
            template = "{option} takes text, not {text!r}."
            raise OptionError(Message(template, option=flag(key), text=text))
    if len(given) > 1:
        raise OptionError(Message("Give {--table} or {--query}, not both."))
    takes = [bool(given) and any(map(_may_be_database, _places(one))) for one in sources]
    if not any(takes):
        return list(sources), reading
    part = Part(**given)
    bound = [Selected(one, part) if own else one for one, own in zip(sources, takes, strict=True)]
    return bound, {key: value for key, value in reading.items() if key not in given}


def driver_of(source: Any) -> type[Driver] | None:
    """Give the driver, if a source is one database. Refuse an address that none of them takes."""
    if isinstance(source, str) and _POSTGRESQL.match(source):
        return PostgreSQL
    if any(map(_is_address, _places(source))):
        raise InputError(  # which quotes nothing, as there is no telling where its password is
            "This address cannot be read. Give a file's path, or one address by itself in the "
            "form postgresql://USER@HOST:PORT/DATABASE. From any other, export a table as CSV."
        )
    if not isinstance(source, str | os.PathLike):
        return None
    with suppress(OSError, ValueError, RuntimeError):  # reading it as a file will say what is wrong
        path = Path(source).expanduser()
        if path.is_file():  # a pipe can be read only once
            with path.open("rb") as file:
                start = file.read(16)
            # The name tells a database whose start is damaged.
            if start == b"SQLite format 3\0":
                return SQLite
            if start[8:12] == b"DUCK" and b"\0" in start[12:]:
                return DuckDB
            if start:
                return {".sqlite": SQLite, ".sqlite3": SQLite, ".duckdb": DuckDB}.get(path.suffix)
    return None


def refuse_on_spark(paths: Any) -> None:
    """Spark takes addresses of its own, and would print a database's in its log."""
    for place in _places(paths):
        if _is_address(place) and (_POSTGRESQL.match(place) or _has_login(place)):
            raise InputError(
                "Spark reads no database, and no address with a password. "
                "Read it without Spark, or export the table as Parquet."
            )


def _places(source: Any) -> list[str]:
    several = source if isinstance(source, list | tuple) else [source]
    if not all(isinstance(one, str | os.PathLike) for one in several):
        return []
    return [os.fsdecode(one) for one in several]


def _exists(place: str) -> bool:
    return os.path.lexists(os.path.expanduser(place))  # noqa: PTH111 - these never raise


def _has_login(place: str) -> bool:
    return bool(_LOGIN.search(re.sub(r"^[\w+.-]+://", "", place)))


def _is_address(place: str) -> bool:
    if ":" not in place and "=" not in place:  # quick, for a text that is a whole genome
        return False
    return bool(_ADDRESS.match(place) or _has_login(place)) and not _exists(place)


def _may_be_database(place: str) -> bool:
    """A file that is missing should be told as that."""
    return driver_of(place) is not None or not (place == "-" or _exists(place))
