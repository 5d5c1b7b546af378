"""Data that is already in memory: frames, arrays, sparse matrices, records and baskets."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np
import polars as pl

from offbeat.data.origins import numbered
from offbeat.errors import InputError, OptionError
from offbeat.reading.columns.strings import are_bases
from offbeat.reading.formats.frames import read_columns, read_frame, read_table
from offbeat.reading.formats.values import collection, flat_fields, series_of, texts_of
from offbeat.reading.limits import check_columns, check_filled
from offbeat.reading.options import Settings
from offbeat.reading.records import (
    BATCH,
    SEQUENCE,
    Cells,
    Declared,
    ItemLists,
    Records,
    as_lists,
    default_name,
    from_rows,
)
from offbeat.text.messages import Message, joined
from offbeat.text.wording import counted

_NOTHING = object()  # marks a source with no rows, since a row may be None


def read_object(source: Any, settings: Settings) -> Records:
    pandas = sys.modules.get("pandas")  # if it is not imported, the source is none of its types
    if pandas and isinstance(source, pandas.Series):
        frame = source.to_frame(source.name or default_name(0)).reset_index(drop=True)
        return replace(_from_pandas(frame, settings), origins=_labels(source.index))
    if pandas and isinstance(source, pandas.DataFrame):
        return replace(_from_pandas(source, settings), origins=_labels(source.index))
    if hasattr(source, "tocsr"):
        return _from_sparse(source, None, settings)
    if isinstance(source, np.ndarray):
        return _from_array(source)
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if isinstance(source, pl.DataFrame):
        return read_frame(source)
    if isinstance(source, pl.Series):
        return read_frame(
            source.struct.unnest() if source.dtype == pl.Struct else source.to_frame()
        )
    if hasattr(source, "__arrow_c_stream__") or hasattr(source, "__arrow_c_array__"):
        return _from_arrow(source)
    if isinstance(source, Mapping):
        return _from_columns(source)
    if isinstance(source, Iterable) and not isinstance(source, bytes | bytearray):
        return read_rows(source, settings)
    raise InputError(
        f"Cannot read {type(source).__name__}. Give a path, a data frame, an array or baskets."
    )


def read_rows(source: Iterable[Any], settings: Settings) -> Records:
    """Read mappings as records, and any other collections as baskets."""
    rows = iter(source)
    first = next(rows, _NOTHING)
    if first is _NOTHING:
        return ItemLists(from_rows([]))
    rows = chain([first], rows)
    if isinstance(first, Mapping):
        return _from_mappings(rows)
    if hasattr(first, "_fields"):
        return _from_mappings(row._asdict() for row in rows)
    fractions = isinstance(first, list | tuple | np.ndarray) and any(
        isinstance(cell, float) and cell % 1 > 0 for cell in first
    )
    if isinstance(first, str) and are_bases(pl.Series([first])):
        strings = pl.Series(SEQUENCE, texts_of(rows), pl.String)
        return Cells(strings.to_frame(), declared={SEQUENCE: Declared.LETTERS})
    if not settings.in_lines and (settings.layout or settings.basket or fractions):
        return _from_table_rows([list(collection(row)) for row in rows], settings)
    batches = []
    while batch := [texts_of(row) for row in islice(rows, BATCH)]:
        batches.append(from_rows(batch))
    return ItemLists(pl.concat(batches, rechunk=True))


def _from_arrow(source: Any) -> Cells:
    """Read a table, or an array, which is one column unless it holds records."""
    import pyarrow as pa

    if not isinstance(source, pa.Array | pa.ChunkedArray):
        with suppress(pa.ArrowInvalid):  # it has no columns of its own
            return read_table(pa.table(source))
    cells = pa.chunked_array([source]) if isinstance(source, pa.Array) else pa.chunked_array(source)
    if pa.types.is_struct(cells.type):
        return read_table(pa.table(cells.flatten(), schema=pa.schema(cells.type)))
    return read_table(pa.table({"": cells}))


def _from_mappings(rows: Iterator[Any]) -> Cells:
    columns: dict[str, list[Any]] = {}
    height = 0
    for height, row in enumerate(rows, 1):
        if not isinstance(row, Mapping):
            raise InputError(f"Record {height:,} has no field names, though the first has.")
        for name, value in dict(flat_fields(row)).items():
            cells = columns.setdefault(name, [])
            if len(cells) < height - 1:
                check_filled(height, len(columns))
                cells += [None] * (height - 1 - len(cells))
            cells.append(value)
    filled = (series_of(cells + [None] * (height - len(cells))) for cells in columns.values())
    return read_columns(list(columns), filled)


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
    return read_columns(list(map(str, source)), map(_column, source.values()))


def _column(cells: Any) -> Any:
    if isinstance(cells, np.ndarray) and cells.ndim == 1 and cells.dtype.kind in "biufU":
        return pl.Series(cells.astype(cells.dtype.newbyteorder("="), copy=False))
    if isinstance(cells, np.ndarray) and cells.ndim == 1 and cells.dtype.kind in "Mm":
        unit = "ns" if np.datetime_data(cells.dtype)[0] == "ns" else "us"
        return pl.Series(cells.astype(f"{cells.dtype.kind}8[{unit}]"))
    if isinstance(cells, pl.Series) or hasattr(cells, "iloc"):
        return cells
    return series_of(list(cells))


def _from_table_rows(rows: list[list[Any]], settings: Settings) -> Cells:
    width = len(rows[0])
    for number, row in enumerate(rows, 1):
        if len(row) != width:
            cause = f"Row {number:,} has {counted(len(row), 'cell')} where the first has {width:,}."
            cure = Message("If each row is a basket, give {--layout=baskets}.")
            raise InputError(joined([cause, cure]))
    names = [str(name) for name in rows.pop(0)] if settings.header else [""] * width
    return read_columns(names, (series_of([row[place] for row in rows]) for place in range(width)))


def _from_array(array: np.ndarray[Any, Any]) -> Cells:
    if array.dtype.names:
        return read_columns(array.dtype.names, (_column(array[name]) for name in array.dtype.names))
    if array.ndim not in (1, 2):
        raise InputError(f"An array needs one or two dimensions, and this has {array.ndim}.")
    if isinstance(array, np.ma.MaskedArray):
        array = np.where(np.ma.getmaskarray(array), np.array(None), array.data)
    columns = np.atleast_2d(np.asarray(array).T)
    check_columns(len(columns))
    return read_columns([""] * len(columns), map(_column, columns))


def _from_pandas(frame: Any, settings: Settings) -> Records:
    check_columns(frame.shape[1])
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    names = [".".join(map(str, n)) if isinstance(n, tuple) else str(n) for n in frame.columns]
    if names and all(getattr(dtype, "fill_value", None) == 0 for dtype in frame.dtypes):
        return _from_sparse(frame.sparse.to_coo(), names, settings)
    categories = (n for n, kind in zip(names, frame.dtypes, strict=True) if kind.name == "category")
    return read_columns(names, (cells for _, cells in frame.items()), categories)


def _labels(index: Any) -> pl.DataFrame | None:
    """Only an index of bare numbers stays numbers. Any other may name people, and is not saved."""
    if index.name is None and isinstance(index.dtype, np.dtype) and index.dtype.kind == "i":
        return numbered("index", index.to_numpy())
    labels = index.map(str) if index.nlevels > 1 else index
    with suppress(UnicodeError):  # a label that is no text is no reason to refuse the frame
        return pl.Series(
            "index", labels.astype(str).to_numpy(object, na_value=None).tolist(), pl.String
        ).to_frame()
    return None


def _from_sparse(matrix: Any, names: list[str] | None, settings: Settings) -> Records:
    if len(matrix.shape) != 2:
        raise InputError("A sparse array needs two dimensions: rows by items.")
    if settings.layout not in (None, "onehot", "table"):
        raise OptionError(Message("A sparse matrix takes {--layout=onehot} or {--layout=table}."))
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
        return read_columns(names or [""] * matrix.shape[1], map(_column, matrix.toarray().T))
    matrix.data = matrix.data > 0
    matrix.eliminate_zeros()
    used, places = np.unique(matrix.indices, return_inverse=True)
    texts = pl.Series([names[i] if names else default_name(i) for i in used], dtype=pl.String)
    return ItemLists(as_lists(np.diff(matrix.indptr), texts.gather(places)), onehot=True)
