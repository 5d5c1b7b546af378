"""DuckDB, through its own package."""

from __future__ import annotations

import re
from collections.abc import Generator, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from offbeat.errors import InputError
from offbeat.reading.databases.casts import DATE, ENUM, INTERVAL, KEPT, TEXT, TEXTS, Cast
from offbeat.reading.databases.driver import (
    ONE_SELECT,
    ROWS,
    FileDriver,
    first_line,
    library,
    selecting,
)
from offbeat.reading.limits import ALWAYS_FITS, available_memory
from offbeat.text.messages import Text, joined

if TYPE_CHECKING:
    import pyarrow as pa

_ALIAS = "offbeat_source"  # its file's name could be a schema's too, or a reserved one
_CONFINED = {
    "temp_directory": "",  # or a large query would spill into a folder beside the file
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,  # or a query could name one of our variables
}
# By the first pattern that fits a type's name. Any other is fetched as text.
_CASTS = {
    r"(u?(tiny|small|big)int|u?integer|float|double|decimal.*|boolean|blob)(\[\d*\])*": KEPT,
    r"(?s)struct.*": KEPT,
    r"(?s).*\]": TEXTS,
    r"date|timestamp.*": DATE,
    r"interval": INTERVAL,
    r"(?s)enum.*": ENUM,
}
_DAMAGE = re.compile(r"(?i)corrupt|not a valid DuckDB|could not read (enough|all) bytes|serializ")


class DuckDB(FileDriver):
    TABLES = (
        "SELECT table_schema, table_name, table_schema = 'main', table_type = 'BASE TABLE' "
        "FROM system.information_schema.tables WHERE table_catalog = current_database()"
    )

    def __init__(self, place: str) -> None:
        super().__init__(place)
        self._library = library("duckdb", "DuckDB", "duckdb")
        self.errors = (self._library.Error,)

    def connect(self, stack: ExitStack) -> None:
        room = max(available_memory(), ALWAYS_FITS)
        config = {**_CONFINED, "memory_limit": f"{room}B"}
        self._connection = stack.enter_context(self._library.connect(config=config))
        # Attached, it shares no settings with another connection that this process has to the file.
        path = str(self.path).replace("'", "''")
        self._connection.execute(f"ATTACH '{path}' AS {_ALIAS} (TYPE duckdb, READ_ONLY)")
        self._connection.execute(f"USE {_ALIAS}")
        self._connection.execute(
            "SET TimeZone = 'UTC'; SET enable_progress_bar = false; "
            "SET enable_external_access = false; SET lock_configuration = true"
        )

    def rows(self, sql: str) -> list[Any]:
        return list(self._connection.execute(sql).fetchall())

    def columns(self, query: str) -> list[tuple[str, Cast]]:
        kinds = [one.type for one in self._connection.extract_statements(query)]
        if kinds != [self._library.StatementType.SELECT]:
            raise InputError(ONE_SELECT)
        result = self._connection.sql(query)
        casts = (_cast(str(kind).lower()) for kind in result.types)
        return list(zip(result.columns, casts, strict=True))

    def batches(self, query: str, casts: Sequence[Cast]) -> Generator[pa.RecordBatch]:
        result = self._connection.sql(selecting([one.sql for one in casts], query))
        with result.to_arrow_reader(ROWS) as reader:
            yield from reader

    def complaint(self, error: Exception) -> Text:
        cause = first_line(error)
        if _DAMAGE.search(cause) and not cause.startswith(("Binder", "Catalog", "Parser", "Conv")):
            return f"It is a damaged DuckDB database: {cause}. Copy or restore it again."
        is_refusal = cause.startswith("Parser") or "read-only mode" in cause
        return joined([f"DuckDB says: {cause}.", ONE_SELECT if is_refusal else ""])


def _cast(kind: str) -> Cast:
    return next((cast for names, cast in _CASTS.items() if re.fullmatch(names, kind)), TEXT)
