"""Typed columns from any source, brought to the few types that reading goes on with.

Those are text, booleans, numbers, dates, times, durations and lists. Distinct values stay
distinct: any other type is written as text, or else refused with the column's name.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from datetime import date
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from offbeat.data.durations import PER_SECOND
from offbeat.errors import InputError, OffbeatError
from offbeat.reading.formats.arrow import from_arrow, from_extension
from offbeat.reading.formats.values import series_of
from offbeat.reading.limits import check_columns
from offbeat.reading.records import Cells, Declared, as_lists, flatten, null_where
from offbeat.reading.text import as_text
from offbeat.text.wording import quoted

if TYPE_CHECKING:
    import pyarrow as pa

Named = tuple[str, pl.Series, Declared]

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")  # how pandas saves the labels of its rows
_OF_OBJECTS = ("object", "category", "Sparse", "period", "interval", "complex")  # pandas' types
# The dates that Python can hold, in days since 1970.
_FIRST_DAY, _LAST_DAY = ((day - date(1970, 1, 1)).days for day in (date.min, date.max))


def read_columns(
    names: Iterable[str], columns: Iterable[Any], categories: Iterable[str] = ()
) -> Cells:
    """Read Polars or pandas series, or pairs of an Arrow field and its chunks."""
    flat: list[Named] = []
    categories = set(categories)
    for name, cells in zip(names, columns, strict=True):
        if _UNNAMED_INDEX.fullmatch(name):
            continue
        declared = Declared.CATEGORY if name in categories else Declared.NOTHING
        try:
            flat += _plain(name, _in_polars(cells), declared)
        except (OffbeatError, MemoryError):
            raise
        except (Exception, pl.exceptions.PanicException) as error:  # of three libraries
            reason = str(error).partition("\n")[0].rstrip(".")
            raise InputError(
                f"Column {quoted(name)} cannot be read: {reason}. Convert it to text, or drop it."
            ) from None
    return Cells.named([c[0] for c in flat], [c[1] for c in flat], [c[2] for c in flat])


def read_frame(frame: pl.DataFrame) -> Cells:
    return read_columns(frame.columns, frame)


def read_table(table: pa.Table) -> Cells:
    """Read an Arrow table. One that pandas saved is read as its frame was."""
    check_columns(table.num_columns)
    saved = table.schema.pandas_metadata or {}
    index = saved.get("index_columns", [])
    fields = sorted(enumerate(table.schema), key=lambda one: one[1].name not in index)
    names = [field.name for _, field in fields]
    columns: list[Any] = [(field, table.column(place)) for place, field in fields]
    for counter in (one for one in index if isinstance(one, dict) and one["name"] is not None):
        labels = np.arange(counter["start"], counter["stop"], counter["step"])
        if len(labels) == table.num_rows:
            names, columns = [str(counter["name"]), *names], [pl.Series(labels), *columns]
    kinds = {str(one.get("field_name")): one.get("pandas_type") for one in saved.get("columns", ())}
    return read_columns(names, columns, (n for n, kind in kinds.items() if kind == "categorical"))


def _in_polars(cells: Any) -> pl.Series:
    if isinstance(cells, pl.Series):
        return cells.alias("")
    if isinstance(cells, tuple):
        return from_arrow(*cells)
    if str(cells.dtype).startswith(_OF_OBJECTS):
        return series_of(cells.tolist())
    import pyarrow as pa

    chunks = pa.array(cells)
    return from_arrow(pa.field("", chunks.type), chunks)


def _plain(name: str, cells: pl.Series, declared: Declared) -> Iterator[Named]:
    dtype = cells.dtype
    if isinstance(dtype, pl.BaseExtension):
        meant = from_extension(dtype.ext_name(), dtype.ext_metadata(), cells.ext.storage())
        yield from _plain(name, meant, declared)
    elif dtype == pl.Struct:
        for field in cells.struct.unnest():
            yield from _plain(f"{name}.{field.name}", field.alias(""), declared)
    elif dtype == pl.Object:
        yield from _plain(name, series_of(cells.to_list()), declared)
    elif dtype == pl.Array:
        yield from _plain(name, cells.arr.to_list(), declared)
    elif isinstance(dtype, pl.List) and isinstance(dtype.inner, pl.Struct):
        yield from _by_field(name, cells)
    elif dtype == pl.List:
        yield name, cells, Declared.VERBATIM
    elif dtype == pl.Categorical:
        yield name, as_text(cells), declared | Declared.CATEGORY
    elif dtype == pl.Enum:
        yield name, as_text(cells), Declared.CATEGORY | Declared.VERBATIM
    elif dtype == pl.Binary or dtype.is_nested():
        yield name, as_text(cells), declared | Declared.VERBATIM
    elif dtype in (pl.Date, pl.Datetime) and not _in_calendar(cells):
        raise InputError(f"Column {quoted(name)} has a date outside the years 1 to 9999.")
    else:
        yield name, cells, declared


def _by_field(name: str, lists: pl.Series) -> Iterator[Named]:
    """Make a column of lists for each field of the listed objects, however deep it is."""
    lengths, objects = flatten(lists)
    for field, values, declared in _plain(name, objects.rechunk(), Declared.NOTHING):
        own = as_lists(lengths, values)
        if values.dtype == pl.List:
            own = own.list.eval(pl.element().explode(empty_as_null=False, keep_nulls=False))
        yield field, null_where(lists.is_null(), own), declared | Declared.FIELD


def _in_calendar(dates: pl.Series) -> bool:
    per_second = PER_SECOND.get(getattr(dates.dtype, "time_unit", ""))
    days = dates.to_physical() // (86_400 * per_second if per_second else 1)
    return days.is_between(_FIRST_DAY, _LAST_DAY).all()
