"""Python objects as cells."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from offbeat.data.durations import duration_text
from offbeat.errors import InputError
from offbeat.reading.limits import check_filled
from offbeat.reading.records import as_lists, from_rows, null_where
from offbeat.reading.text import bytes_text
from offbeat.text.wording import quoted

_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)  # a cell of these types is a basket


def collection(row: Any) -> Iterable[Any]:
    if isinstance(row, str | bytes | Mapping) or not isinstance(row, Iterable):
        what = f"the string {quoted(row)}" if isinstance(row, str) else type(row).__name__
        raise InputError(
            f"Each basket must be a list of items, not {what}. Write [['milk', 'bread'], ['tea']], "
            "or split each line into its items."
        )
    return row


def texts_of(row: Any) -> list[str | None]:
    return [cell if type(cell) is str else text_of(cell) for cell in collection(row)]


def series_of(cells: Sequence[Any]) -> pl.Series:
    """Give objects as text, which is then typed like a file's. Collections and bytes stay so."""
    kinds = set(map(type, cells))
    if any(issubclass(kind, _COLLECTIONS) for kind in kinds):
        rows = [c if isinstance(c, _COLLECTIONS) else [c] for c in cells]
        return (
            _listed_objects(cells, rows)
            if _list_objects(rows)
            else from_rows([*map(texts_of, rows)])
        )
    if kinds - {type(None)} in ({bytes}, {np.bytes_}):
        return pl.Series(cells, dtype=pl.Binary)
    return pl.Series(texts_of(cells), dtype=pl.String)


def flat_fields(record: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from flat_fields(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _list_objects(rows: Sequence[Iterable[Any]]) -> bool:
    known = (one for row in rows for one in row if isinstance(one, dict) or text_of(one))
    first = next(known, None)
    return isinstance(first, dict) and all(isinstance(one, dict) for one in known)


def _listed_objects(cells: Sequence[Any], rows: Sequence[Any]) -> pl.Series:
    """Give lists of dicts as the lists of structs that Parquet would hold."""
    objects = [dict(flat_fields(o)) if isinstance(o, dict) else {} for row in rows for o in row]
    names = dict.fromkeys(name for one in objects for name in one) or {"": None}
    check_filled(len(objects), len(names))
    fields = pl.DataFrame({name: series_of([one.get(name) for one in objects]) for name in names})
    lists = as_lists(np.fromiter(map(len, rows), np.int64), fields.to_struct())
    return null_where(
        pl.Series(
            [c is not row and not isinstance(c, dict) for c, row in zip(cells, rows, strict=True)]
        ),
        lists,
    )


def text_of(cell: Any) -> str | None:
    if cell is None or type(cell).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(cell, float | np.floating):
        return None if np.isnan(cell) else str(cell).removesuffix(".0")
    if isinstance(cell, bytes | bytearray | memoryview):
        return bytes_text(bytes(cell))
    if isinstance(cell, np.timedelta64):
        return text_of(cell.astype("m8[us]").item())
    if isinstance(cell, timedelta):
        below = getattr(cell, "nanoseconds", 0)  # pandas has them
        return duration_text(cell // timedelta(microseconds=1) * 1000 + below)
    return f"{cell:f}" if isinstance(cell, Decimal) else str(cell)
