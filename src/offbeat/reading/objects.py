"""Data that is already in memory: frames, arrays, sparse matrices, records and baskets."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np
import polars as pl

from offbeat.errors import InputError, OptionError
from offbeat.reading.limits import check_columns, check_filled
from offbeat.reading.options import Settings
from offbeat.reading.records import Baskets, Cells, Records, as_lists, default_name, from_rows
from offbeat.reading.wording import counted, quoted

_BATCH = 50_000  # rows held as Python objects at a time
_NOTHING = object()


def read_object(source: Any, settings: Settings) -> Records:
    pandas = sys.modules.get("pandas")  # if it is not imported, the source is none of its types
    if pandas and isinstance(source, pandas.Series):
        source = source.to_frame(source.name or default_name(0)).reset_index(drop=True)
    if pandas and isinstance(source, pandas.DataFrame):
        return _from_pandas(source, settings)
    if hasattr(source, "tocsr"):
        return _from_sparse(source, None, settings)
    if isinstance(source, np.ndarray):
        return _from_array(source)
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if isinstance(source, pl.DataFrame):
        return read_frame(source)
    if hasattr(source, "__arrow_c_stream__") or hasattr(source, "__arrow_c_array__"):
        column = source if isinstance(source, pl.Series) else pl.Series(source)
        return read_frame(
            column.struct.unnest() if column.dtype == pl.Struct else column.to_frame()
        )
    if isinstance(source, Mapping):
        return _from_columns(source)
    if isinstance(source, Iterable) and not isinstance(source, bytes | bytearray):
        return read_rows(source, settings)
    raise InputError(
        f"Cannot read {type(source).__name__}. Give a path, a data frame, an array or baskets."
    )


def read_frame(frame: pl.DataFrame) -> Cells:
    columns = list(_flat_columns(frame))
    return Cells.named([cells.name for cells in columns], columns)


def read_rows(source: Iterable[Any], settings: Settings) -> Records:
    """Read mappings as records, and any other collections as baskets."""
    rows = iter(source)
    first = next(rows, _NOTHING)
    if first is _NOTHING:
        return Baskets(from_rows([]))
    rows = chain([first], rows)
    if isinstance(first, Mapping):
        return _from_mappings(rows)
    if hasattr(first, "_fields"):
        return _from_mappings(row._asdict() for row in rows)
    fractions = isinstance(first, list | tuple | np.ndarray) and any(
        isinstance(cell, float) and cell % 1 > 0 for cell in first
    )
    if settings.layout != "baskets" and (settings.layout or settings.basket or fractions):
        return _from_table_rows([list(_collection(row)) for row in rows], settings)
    batches = []
    while batch := [_texts(row) for row in islice(rows, _BATCH)]:
        batches.append(from_rows(batch))
    return Baskets(pl.concat(batches, rechunk=True))


def _collection(row: Any) -> Iterable[Any]:
    if isinstance(row, str | bytes | Mapping) or not isinstance(row, Iterable):
        what = f"the string {quoted(row)}" if isinstance(row, str) else type(row).__name__
        raise InputError(
            f"Each basket must be a list of items, not {what}. Write [['milk', 'bread'], ['tea']], "
            "or split each line into its items."
        )
    return row


def _texts(row: Any) -> list[str | None]:
    return [cell if type(cell) is str else _text(cell) for cell in _collection(row)]


def _text(cell: Any) -> str | None:
    if cell is None or type(cell).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(cell, float | np.floating):
        return None if np.isnan(cell) else str(cell).removesuffix(".0")
    return cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)


def _series(cells: Sequence[Any]) -> pl.Series:
    """Python objects as text, which is then typed like a file's. Collections stay lists."""
    collections = (list, tuple, set, frozenset, np.ndarray)
    if any(isinstance(cell, collections) for cell in cells):
        return from_rows([_texts(c if isinstance(c, collections) else [c]) for c in cells])
    return pl.Series(_texts(cells), dtype=pl.String)


def _flat_columns(frame: pl.DataFrame, prefix: str = "") -> Iterator[pl.Series]:
    for cells in frame:
        name, cells = prefix + cells.name, cells.alias("")
        if cells.dtype == pl.Struct:
            yield from _flat_columns(cells.struct.unnest(), f"{name}.")
        elif cells.dtype in (pl.Object, pl.Binary):
            yield _series(cells.to_list()).alias(name)
        else:
            yield (cells.arr.to_list() if cells.dtype == pl.Array else cells).alias(name)


def _flat_fields(record: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flat_fields(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _from_mappings(rows: Iterator[Any]) -> Cells:
    columns: dict[str, list[Any]] = {}
    height = 0
    for height, row in enumerate(rows, 1):
        if not isinstance(row, Mapping):
            raise InputError(f"Record {height:,} has no field names, though the first has.")
        for name, value in dict(_flat_fields(row)).items():
            cells = columns.setdefault(name, [])
            if len(cells) < height - 1:
                check_filled(height, len(columns))
                cells += [None] * (height - 1 - len(cells))
            cells.append(value)
    filled = (_series(cells + [None] * (height - len(cells))) for cells in columns.values())
    return Cells.named(list(columns), filled)


def _from_columns(source: Mapping[Any, Any]) -> Cells:
    sequences = all(
        hasattr(cells, "__len__") and not isinstance(cells, str | set | frozenset | Mapping)
        for cells in source.values()
    )
    if not sequences or len({len(cells) for cells in source.values()}) > 1:
        raise InputError(
            "A mapping is read as columns, which must be lists of one length. "
            "If its values are baskets, give `mapping.values()`."
        )
    return Cells.named(list(map(str, source)), map(_column, source.values()))


def _column(cells: Any) -> pl.Series:
    if isinstance(cells, np.ndarray) and cells.ndim == 1 and cells.dtype.kind in "biufU":
        return pl.Series(cells.astype(cells.dtype.newbyteorder("="), copy=False))
    if isinstance(cells, np.ndarray) and cells.ndim == 1 and cells.dtype.kind in "Mm":
        return pl.Series(cells.astype(f"{cells.dtype.kind}8[us]"))
    return _series(list(cells))


def _from_table_rows(rows: list[list[Any]], settings: Settings) -> Cells:
    width = len(rows[0])
    for number, row in enumerate(rows, 1):
        if len(row) != width:
            raise InputError(
                f"Row {number:,} has {counted(len(row), 'cell')} where the first has {width:,}. "
                "If each row is a basket, give --layout baskets."
            )
    names = [str(name) for name in rows.pop(0)] if settings.header else [""] * width
    return Cells.named(names, (_series([row[place] for row in rows]) for place in range(width)))


def _from_array(array: np.ndarray[Any, Any]) -> Cells:
    if array.dtype.names:
        return Cells.named(array.dtype.names, (_column(array[name]) for name in array.dtype.names))
    if array.ndim not in (1, 2):
        raise InputError(f"An array needs one or two dimensions, and this has {array.ndim}.")
    if isinstance(array, np.ma.MaskedArray):
        array = np.where(np.ma.getmaskarray(array), np.array(None), array.data)
    columns = np.atleast_2d(np.asarray(array).T)
    return Cells.named([""] * len(columns), map(_column, columns))


def _from_pandas(frame: Any, settings: Settings) -> Records:
    check_columns(frame.shape[1])
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    names = [".".join(map(str, n)) if isinstance(n, tuple) else str(n) for n in frame.columns]
    if names and all(getattr(dtype, "fill_value", None) == 0 for dtype in frame.dtypes):
        return _from_sparse(frame.sparse.to_coo(), names, settings)
    columns = []
    for _, cells in frame.items():
        plain = str(cells.dtype).startswith(("object", "Sparse", "period", "interval", "complex"))
        if plain or cells.dtype.name == "category":
            columns.append(_series(cells.tolist()))
        else:
            columns.append(pl.Series(pl.from_pandas(cells)))
    cells = Cells.named(names, columns)
    kinds = zip(cells.frame.columns, frame.dtypes, strict=True)
    return replace(cells, nominal=frozenset(name for name, k in kinds if k.name == "category"))


def _from_sparse(matrix: Any, names: list[str] | None, settings: Settings) -> Records:
    if len(matrix.shape) != 2:
        raise InputError("A sparse array needs two dimensions: rows by items.")
    if settings.layout in ("long", "baskets"):
        raise OptionError("A sparse matrix takes --layout onehot or --layout table.")
    matrix = matrix.tocsr(copy=True)
    matrix.sum_duplicates()
    counts = bool(np.all(matrix.data % 1 == 0) and np.all(matrix.data >= 0))
    if (
        settings.layout == "table"
        or settings.columns
        or settings.ignore
        or not (counts or settings.layout)
    ):
        check_filled(*matrix.shape)
        return Cells.named(names or [""] * matrix.shape[1], map(_column, matrix.toarray().T))
    matrix.data = matrix.data > 0
    matrix.eliminate_zeros()
    used, places = np.unique(matrix.indices, return_inverse=True)
    texts = pl.Series([names[i] if names else default_name(i) for i in used], dtype=pl.String)
    return Baskets(as_lists(np.diff(matrix.indptr), texts.gather(places)), onehot=True)
