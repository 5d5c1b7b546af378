"""Read a table or a query whole, or not at all."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import polars as pl

from offbeat.errors import InputError
from offbeat.reading import limits
from offbeat.reading.databases.casts import Cast
from offbeat.reading.databases.driver import Driver
from offbeat.reading.databases.locating import Part
from offbeat.reading.databases.tables import Table, find_table
from offbeat.reading.formats.arrow import from_arrow
from offbeat.reading.formats.frames import read_columns
from offbeat.reading.records import Cells
from offbeat.reading.text import as_text
from offbeat.text.messages import Message
from offbeat.text.wording import some

if TYPE_CHECKING:
    import pyarrow as pa

_END = re.compile(r";(\s|;|--[^\n']*$)*\Z", re.MULTILINE)  # which a subquery may not have
_CURE = Message("Choose fewer rows or columns, with {--query}.")


def read_database(database: Driver, part: Part) -> tuple[Cells, str]:
    """Give the cells, and the name to call them by. A query's text is in neither."""
    import pyarrow as pa

    try:
        with ExitStack() as stack:
            database.connect(stack)
            if part.query is None:
                table = find_table(
                    [Table(*one) for one in database.rows(database.TABLES)], part.table
                )
                what, query = table.label, f"SELECT * FROM {table.sql}"
            else:
                what, query = "a query", _END.sub("", part.query) + "\n"  # ends a last comment
            return _read(database, query), f"{what} of {database.name}"
    except MemoryError:
        raise
    except (*database.errors, pa.ArrowException, OSError) as error:  # the last two in mid-stream
        complaint = database.complaint(error)
    raise InputError(complaint)  # out here, so that it keeps no hold on the library's own words


def _read(database: Driver, query: str) -> Cells:
    if not (columns := database.columns(query)):
        raise InputError("There is no data in it.")
    names, casts = zip(*columns, strict=True)
    batches = _fetched(database, query, casts)
    cells = read_columns(
        names,
        (cast.restore(_joined([one[i] for one in batches])) for i, cast in enumerate(casts)),
    )
    if zoned := [name for name, of in cells.frame.schema.items() if getattr(of, "time_zone", None)]:
        template = "Times are in UTC in {names}. For local ones, use AT TIME ZONE in a {--query}."
        return replace(cells, notes=(*cells.notes, Message(template, names=some(zoned))))
    return cells


def _fetched(database: Driver, query: str, casts: Sequence[Cast]) -> list[pa.RecordBatch]:
    per_row = limits.PER_TYPED_CELL * len(casts)
    # Counting stops where the answer is known, since a query need have no end.
    most = max(limits.available_memory(), limits.ALWAYS_FITS) // per_row * 2
    [[count]] = database.rows(f"SELECT count(*) FROM (SELECT 1 FROM ({query}) q LIMIT {most}) q")
    limits.check_memory(count * per_row, "It", _CURE)
    batches, needed = [], 0
    with closing(database.batches(query, casts)) as stream:
        for batch in stream:  # the count knew nothing of long cells
            needed += batch.num_rows * per_row + batch.nbytes
            limits.check_memory(needed, "It", _CURE)
            batches.append(batch)
    return batches


def _joined(pieces: Sequence[pa.Array]) -> pl.Series:
    """SQLite's pieces may differ in type. They become text, unless floats hold them exactly."""
    import pyarrow as pa

    def series(cells: pa.Array | pa.ChunkedArray) -> pl.Series:
        return from_arrow(pa.field("", cells.type), cells)

    kinds = {one.type for one in pieces} - {pa.null()} or {pa.string()}
    if len(kinds) == 1 or kinds == {pa.int64(), pa.float64()}:
        kind = kinds.pop() if len(kinds) == 1 else pa.float64()
        with suppress(pa.ArrowInvalid):
            alike = [one if one.type == kind else one.cast(kind) for one in pieces]
            return series(pa.chunked_array(alike, kind))
    return pl.concat([as_text(series(one)) for one in pieces], rechunk=True)
