"""PostgreSQL, through ADBC's driver, which connects with libpq."""

from __future__ import annotations

import os
import re
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from offbeat.errors import InputError
from offbeat.reading.databases.casts import DATE, DECIMAL, ENUM, INTERVAL, KEPT, TEXT, TEXTS, Cast
from offbeat.reading.databases.driver import ONE_SELECT, Driver, first_line, library, selecting
from offbeat.text.messages import Text, joined

if TYPE_CHECKING:
    import pyarrow as pa

# libpq quotes what it cannot parse, and takes the rest of a password with @ or / in it for a host.
# So it gets only addresses that can be read in one way.
_LETTER = r"(?:[^\s\0@/?%\ud800-\udfff]|%(?!00)[0-9A-Fa-f]{2})"
_HOST = r"(?:\[[\w:.%]+\]|(?:[\w.-]|%[0-9A-Fa-f]{2})*)(?::\d*)?"
_PARAMETER = rf"\w+=(?:(?![&=]){_LETTER}|/)*"
_ADDRESS = re.compile(
    rf"(?:{_LETTER}*@)?{_HOST}(?:,{_HOST})*(?:/(?P<database>(?:(?![&=]){_LETTER})*))?"
    rf"(?P<parameters>\?{_PARAMETER}(?:&{_PARAMETER})*)?"
)
_MALFORMED = (
    "The address is not in the form postgresql://USER:PASSWORD@HOST:PORT/DATABASE?NAME=VALUE, with "
    "names that libpq knows. Write any of @ / ? & = % or a space in a password by its code, such "
    "as %40 for @, or put the password in PGPASSWORD."
)
_PATIENCE = 20  # seconds to wait for a server's answer; libpq would wait for ever
_SESSION = (
    "SET TRANSACTION READ ONLY",  # and it is never committed
    "SET LOCAL client_encoding = 'UTF8'",
    "SET LOCAL synchronize_seqscans = off",  # or a large table may start at any row
)
_PLAIN = ("bool", "int2", "int4", "int8", "float4", "float8", "text", "varchar", "bytea")
# By the types' names, where an array's starts with _, or else by their categories.
_CASTS = {
    **dict.fromkeys((*_PLAIN, *(f"_{name}" for name in _PLAIN)), KEPT),
    **dict.fromkeys(("date", "timestamp", "timestamptz"), DATE),
    **dict.fromkeys(("numeric", "money"), DECIMAL),
    "interval": INTERVAL,
}
_BY_CATEGORY = {"E": ENUM, "A": TEXTS}
_REFUSALS = ("syntax error", "read-only", "multiple commands", "data-modifying", "INTO is not")


class PostgreSQL(Driver):
    TABLES = (
        "SELECT CAST(nspname AS text), CAST(relname AS text), pg_table_is_visible(c.oid), "
        "relkind IN ('r', 'p', 'f') AND NOT relispartition "
        "FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace "
        "WHERE relkind IN ('r', 'p', 'f', 'v', 'm') AND nspname !~ '^(pg_|information_schema$)'"
    )

    def __init__(self, place: str) -> None:
        rest = place.partition("://")[2]
        if not (parts := _ADDRESS.fullmatch(rest)):
            raise InputError(_MALFORMED)
        self.name = unquote(parts["database"] or "PostgreSQL")
        self._address = f"postgresql://{rest}"
        if "connect_timeout=" not in rest and "PGCONNECT_TIMEOUT" not in os.environ:
            self._address += f"{'&' if parts['parameters'] else '?'}connect_timeout={_PATIENCE}"
        package = "adbc-driver-postgresql"
        self._library = library("adbc_driver_postgresql.dbapi", "PostgreSQL", package)
        self.errors = (self._library.Error,)

    def connect(self, stack: ExitStack) -> None:
        connection = stack.enter_context(closing(self._library.connect(self._address)))
        self._cursor = stack.enter_context(connection.cursor())
        for setting in _SESSION:
            self._cursor.execute(setting)

    def rows(self, sql: str) -> list[Any]:
        self._cursor.execute(sql)  # which prepares it, and so refuses several statements
        return list(self._cursor.fetchall())

    def columns(self, query: str) -> list[tuple[str, Cast]]:
        empty = f"SELECT * FROM ({query}) q LIMIT 0"
        if not (names := self._cursor.adbc_execute_schema(empty).names):
            return []
        # The driver knows few types, so the server is asked. COALESCE gives a domain's base type.
        types = ", ".join(f"pg_typeof(COALESCE(c{i}, NULL))" for i in range(len(names)))
        found = self.rows(
            "SELECT CAST(typname AS text), CAST(typcategory AS text) "
            f"FROM (SELECT) one LEFT JOIN ({selecting(['{0}'] * len(names), empty)}) q ON true, "
            f"unnest(ARRAY[{types}]) WITH ORDINALITY own(id, place) "
            "JOIN pg_type ON pg_type.oid = own.id ORDER BY place"
        )
        casts = (_CASTS.get(kind) or _BY_CATEGORY.get(category, TEXT) for kind, category in found)
        return list(zip(names, casts, strict=True))

    def batches(self, query: str, casts: Sequence[Cast]) -> Generator[pa.RecordBatch]:
        self._cursor.execute(selecting([one.sql for one in casts], query))
        with self._cursor.fetch_record_batch() as reader:
            yield from reader

    def complaint(self, error: Exception) -> Text:
        cause = re.sub(r"^.*?ERROR: +|^[A-Z_]+: (\[libpq\] )?|^\[libpq\] ", "", first_line(error))
        if " URI " in cause:  # its words would quote what follows an & in a password
            return _MALFORMED
        is_refusal = any(words in cause for words in _REFUSALS)
        return joined([f"PostgreSQL says: {cause}.", ONE_SELECT if is_refusal else ""])
