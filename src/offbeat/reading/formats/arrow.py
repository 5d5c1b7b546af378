"""Arrow's columns as Polars series. Polars panics on some of Arrow's types, and misreads others."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import TYPE_CHECKING
from uuid import UUID

import numpy as np
import polars as pl

from offbeat.reading.formats.values import series_of, text_of
from offbeat.reading.records import as_lists
from offbeat.reading.text import per_distinct

if TYPE_CHECKING:
    import pyarrow as pa

# Types that Polars takes as they are, by the names of Arrow's tests for them.
_NATIVE = (
    *("null", "boolean", "integer", "floating", "date", "time", "string", "large_string"),
    *("string_view", "binary", "large_binary", "binary_view", "fixed_size_binary"),
)
_LISTS = ("list", "large_list", "fixed_size_list", "list_view", "large_list_view")
_DIGITS = 38  # the most that Polars' decimals hold
_OFFSET = re.compile(r"([+-])(\d\d):?(\d\d)")  # a time zone such as +05:30


def from_arrow(field: pa.Field, cells: pa.Array | pa.ChunkedArray) -> pl.Series:
    import pyarrow as pa

    kind, said = field.type, field.metadata or {}
    if isinstance(cells, pa.Array):
        cells = pa.chunked_array([cells])
    if isinstance(kind, pa.BaseExtensionType):
        storage = pa.chunked_array([one.storage for one in cells.chunks], kind.storage_type)
        details = getattr(kind, "__arrow_ext_serialize__", bytes)()
        return from_extension(kind.extension_name, details, _of(storage))
    if name := said.get(b"ARROW:extension:name"):  # a type that nothing here has registered
        return from_extension(name.decode(), said.get(b"ARROW:extension:metadata"), _of(cells))
    return _of(cells)


def from_extension(name: str, details: str | bytes | None, storage: pl.Series) -> pl.Series:
    """Give the values that an extension type stands for. Any other's storage keeps them apart."""
    if name == "arrow.uuid":
        return per_distinct(storage, lambda ids: series_of([UUID(bytes=one) for one in ids]))
    if name == "pandas.period":
        from pandas import Period

        freq = json.loads(details or "")["freq"]
        return per_distinct(storage, lambda n: series_of([Period(ordinal=i, freq=freq) for i in n]))
    if name == "pandas.interval":
        closed = json.loads(details or "")["closed"]
        left, right = "(["[closed in ("left", "both")], ")]"[closed in ("right", "both")]
        return series_of([i and f"{left}{i['left']}, {i['right']}{right}" for i in storage])
    return storage


def _is(kind: pa.DataType, *names: str) -> bool:
    import pyarrow as pa

    return any(getattr(pa.types, f"is_{name}")(kind) for name in names)


def _of(cells: pa.ChunkedArray) -> pl.Series:
    import pyarrow as pa

    kind = cells.type
    if _is(kind, *_NATIVE):
        return pl.Series("", cells)
    if _is(kind, "timestamp", "duration"):
        unit = "ms" if kind.unit == "s" else kind.unit  # Arrow's cast refuses what would overflow
        if _is(kind, "duration"):
            return pl.Series("", cells.cast(pa.duration(unit)))
        return _in_zone(pl.Series("", cells.cast(pa.timestamp(unit))), kind.tz)
    if _is(kind, "decimal") and kind.scale <= _DIGITS:
        with suppress(pa.ArrowInvalid):  # a value has more digits
            return pl.Series("", cells.cast(pa.decimal128(_DIGITS, max(kind.scale, 0))))
    if _is(kind, "dictionary", "run_end_encoded", "struct", *_LISTS):
        parts = cells.chunks or [pa.nulls(0, kind)]
        return pl.concat([_nested(one) for one in parts], rechunk=True)
    # As bytes, so that the text is taken as it stands and never rounded to a float.
    texts = (text_of(cell) for cell in cells.to_pylist())
    return pl.Series([text and text.encode() for text in texts], dtype=pl.Binary)


def _nested(cells: pa.Array) -> pl.Series:
    import pyarrow as pa
    import pyarrow.compute as pc

    def inner(values: pa.Array) -> pl.Series:
        return from_arrow(pa.field("", values.type), values)

    kind = cells.type
    if _is(kind, "dictionary"):
        values = inner(cells.dictionary).gather(inner(cells.indices))
        return values.cast(pl.Categorical) if values.dtype == pl.String else values
    if _is(kind, "run_end_encoded"):
        rows = np.arange(cells.offset, cells.offset + len(cells))
        return inner(cells.values).gather(np.searchsorted(inner(cells.run_ends), rows, "right"))
    if _is(kind, "struct"):
        fields = zip(cells.type, cells.flatten(), strict=True)
        whole = pl.DataFrame([from_arrow(*one).alias(one[0].name) for one in fields]).to_struct()
    else:
        lengths = inner(pc.list_value_length(cells)).fill_null(0).to_numpy()
        whole = as_lists(lengths, from_arrow(cells.type.value_field, pc.list_flatten(cells)))
    if cells.null_count:
        whole = pl.select(pl.when(inner(cells.is_valid())).then(whole)).to_series()
    return whole.alias("")


def _in_zone(instants: pl.Series, zone: str | None) -> pl.Series:
    """Polars knows zones only by name, and only whole hours have one. So +05:30 gives text."""
    if not zone:
        return instants
    if offset := _OFFSET.fullmatch(zone):
        sign, hours, minutes = offset.groups()
        if minutes != "00":
            clocks = instants.dt.offset_by(f"{sign.strip('+')}{hours}h{minutes}m")
            return clocks.cast(pl.String) + f"{sign}{hours}:{minutes}"
        zone = f"Etc/GMT{-int(sign + hours):+}"  # these names count westwards
    return instants.dt.replace_time_zone("UTC").dt.convert_time_zone(zone)
