"""Write findings as JSON. Format 1 is a promise: fields may be added, and none may change."""

import json
import math
from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import IO, Any

import numpy as np
import polars as pl

from offbeat.findings import tables
from offbeat.findings.description import TYPES
from offbeat.findings.free_text import usual_forms
from offbeat.findings.identifying import identifying_in
from offbeat.findings.result import BATCH, Result
from offbeat.findings.section import Section
from offbeat.text.messages import Interface

FORMAT = 1  # raise it only when a key changes its meaning, and then add a migration to loading.py
# JSON allows these control codes as they are, but a terminal would obey them.
_CONTROLS = {chr(code): f"\\u{code:04x}" for code in range(0x7F, 0xA0)}


def write(found: Result, file: IO[bytes]) -> None:
    """Write one JSON object, with a line for each item and each finding."""
    head = {
        "format": FORMAT,
        "kind": found.kind,
        "data": {**found.data, **_identifying(found)},
        "parameters": found.parameters,
        "sections": [_section(found, section) for section in found.sections],
    }
    fields = (f'"{name}": {json.dumps(strict(value))},\n' for name, value in head.items())
    file.write(("{" + "".join(fields) + '"items": ').encode())
    said = pl.coalesce("value", pl.when("unknown").then(pl.lit("unknown")))
    items = found.items.frame[found.used_items()].with_columns(said).drop("unknown")
    _write_array(items.iter_slices(BATCH), file)
    file.write(b',\n"findings": ')
    each = (_as_saved(b, found, one) for one in found.sections for b in tables.batches(found, one))
    _write_array(each, file)
    file.write(b"}\n")


def _as_saved(batch: pl.DataFrame, found: Result, section: Section) -> pl.DataFrame:
    """A file of release 0.1 stays without ids, which shows that it never had its rows' own."""
    return batch.drop("id") if found.described and "id" not in section.frame else batch


def _identifying(found: Result) -> dict[str, Any]:
    """Record what only the data can tell, so that loaded findings can be saved without rows."""
    if found.dataset is None:
        return {}
    return {"identifying": identifying_in(found), "free_text": list(usual_forms(found.dataset))}


def strict(value: Any) -> Any:
    """Make a Python value fit for JSON: infinity becomes "inf", and NaN null."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): strict(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [strict(inner) for inner in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value if isinstance(value, str | int | float | None) else str(value)


def _section(found: Result, section: Section) -> dict[str, Any]:
    first = _as_saved(tables.exported(found, section, 0, 1), found, section)
    schema = first.drop("kind", "checked", strict=False).schema
    notes, in_python = map(section.worded_notes, (Interface.COMMAND, Interface.PYTHON))
    of_items = section.description.item_fields
    return {
        "kind": section.kind,
        "count": section.frame.height,
        "parameters": section.parameters,
        "notes": notes,
        **({} if in_python == notes else {"python_notes": in_python}),
        "fields": {name: type_name(dtype, name in of_items) for name, dtype in schema.items()},
    }


def type_name(dtype: Any, item: bool = False) -> Any:
    """Write a field's type as the format does: a word, `[word]` for a list, or an object."""
    if isinstance(dtype, pl.List):
        return [type_name(dtype.inner, item)]
    if isinstance(dtype, pl.Struct):
        return {name: type_name(inner) for name, inner in dtype}
    return "item" if item else next(name for name, plain in TYPES.items() if plain == dtype)


def _write_array(frames: Iterable[pl.DataFrame], file: IO[bytes]) -> None:
    file.write(b"[")
    before = b"\n"
    for frame in frames:
        lines = _objects(frame).str.replace_many(_CONTROLS).str.join(",\n")
        file.write(before)
        file.write(frame.select(lines.cast(pl.Binary)).item())
        before = b",\n"
    file.write(b"\n]")


def _objects(frame: pl.DataFrame) -> pl.Expr:
    """Write each row as an object. Polars would turn an infinite number into null."""

    def has_infinity(name: str) -> bool:
        return frame.schema[name].is_float() and frame[name].is_infinite().any()

    parts = []
    for infinite, names in groupby(frame.columns, has_infinity):
        if not infinite:
            encoded = pl.struct(*names).struct.json_encode()
            parts.append(encoded.str.strip_prefix("{").str.strip_suffix("}"))
            continue
        for name in names:
            digits = pl.col(name).cast(pl.String)
            value = pl.when(pl.col(name).is_infinite()).then('"' + digits + '"').otherwise(digits)
            parts.append(f'"{name}":' + value.fill_null("null"))
    return "{" + pl.concat_str(parts, separator=",") + "}"
