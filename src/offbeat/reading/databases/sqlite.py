"""SQLite, through Python's own module. ADBC's driver guesses types from the first rows."""

from __future__ import annotations

import sqlite3
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from offbeat.errors import InputError
from offbeat.reading.columns.dates import find_counting, from_numbers
from offbeat.reading.databases.casts import KEPT, Cast
from offbeat.reading.databases.driver import ONE_SELECT, ROWS, FileDriver, first_line
from offbeat.reading.formats.values import texts_of
from offbeat.reading.text import as_text
from offbeat.text.messages import Text, joined

if TYPE_CHECKING:
    import pyarrow as pa

_VIEW = '"offbeat query"'
_WAL_AT, _WAL = 18, b"\x02"  # where the header gives the mode of the journal
_JULIAN_DAYS = (2_305_447, 2_816_787)  # the years 1600 to 3000
_JULIAN_EPOCH = 2_440_587.5  # the number of 1970-01-01


class SQLite(FileDriver):
    TABLES = (
        "SELECT 'main', name, 1, type = 'table' FROM sqlite_master "
        "WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
    )
    errors = (sqlite3.Error,)

    def connect(self, stack: ExitStack) -> None:
        with self.path.open("rb") as file:
            has_log = file.read(_WAL_AT + 1)[_WAL_AT:] == _WAL
        address = f"{self.path.as_uri()}?mode=ro"
        # Even a reader would leave two files beside such a database, if no program has it open.
        if has_log and not Path(f"{self.path}-wal").exists():
            address += "&immutable=1"
            stack.callback(self._refuse_change, self.path.stat().st_mtime_ns)
        self._connection = stack.enter_context(closing(sqlite3.connect(address, uri=True)))

    def _refuse_change(self, before: int) -> None:
        if self.path.stat().st_mtime_ns != before:
            raise InputError("It was changed while it was read. Try again.")

    def rows(self, sql: str) -> list[Any]:
        return self._connection.execute(sql).fetchall()

    def columns(self, query: str) -> list[tuple[str, Cast]]:
        # Only a SELECT can be a view, and a view keeps the declared types.
        self.rows(f"CREATE TEMP VIEW {_VIEW} AS {query}")
        declared = self.rows(f"PRAGMA temp.table_info({_VIEW})")
        return [(name, _cast(kind.upper())) for _, name, kind, *_ in declared]

    def batches(self, query: str, casts: Sequence[Cast]) -> Generator[pa.RecordBatch]:
        import pyarrow as pa

        cursor = self._connection.execute(f"SELECT * FROM temp.{_VIEW}")
        while rows := cursor.fetchmany(ROWS):
            columns = [_array(cells) for cells in zip(*rows, strict=True)]
            yield pa.record_batch(columns, names=[""] * len(columns))

    def complaint(self, error: Exception) -> Text:
        cause = first_line(error)
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            return f"It is a damaged SQLite database: {cause}. Copy or restore it again."
        is_refusal = "syntax error" in cause or "one statement" in cause
        return joined([f"SQLite says: {cause}.", ONE_SELECT if is_refusal else ""])


def _array(cells: Sequence[Any]) -> pa.Array:
    """Any cell may have any type, whatever its column declares."""
    import pyarrow as pa

    try:
        return pa.array(cells)
    except (pa.ArrowInvalid, pa.ArrowTypeError):
        return pa.array(texts_of(cells), pa.string())


def _cast(declared: str) -> Cast:
    if declared.startswith("BOOL"):
        return Cast(restore=_booleans)
    return Cast(restore=_dates) if declared.startswith(("DATE", "TIMESTAMP")) else KEPT


def _booleans(cells: pl.Series) -> pl.Series:
    are_bits = cells.dtype == pl.Int64 and cells.is_between(0, 1).all()
    return cells.cast(pl.Boolean) if are_bits else cells


def _dates(cells: pl.Series) -> pl.Series:
    """Dates may be kept as Julian days or Unix times. Those in text are read as any text is."""
    if cells.dtype == pl.Binary:
        return cells
    numbers = cells.cast(pl.Float64, strict=False)
    if (known := numbers.drop_nulls()).is_empty():
        return cells
    if known.is_between(*_JULIAN_DAYS).all():
        milliseconds = ((numbers - _JULIAN_EPOCH) * 86_400_000).round()  # as SQLite keeps them
        dates = milliseconds.cast(pl.Int64).cast(pl.Datetime("ms"))
    elif (counting := find_counting(known, None)) and counting not in ("days", "HHMM"):
        dates = from_numbers(numbers, counting)
    else:  # days may count from 1900 or from 1970, so they are left to the guess that has a note
        return cells
    is_whole = dates.null_count() == cells.null_count()
    return dates if is_whole else as_text(dates).fill_null(as_text(cells))
