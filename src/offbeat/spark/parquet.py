"""Parquet through Spark, with the types that one machine would read.

Spark drops a column's time zone, takes durations for plain numbers, and refuses nanoseconds. So it
is asked for what is stored, and the executors give that the types in the files' footers.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from offbeat.errors import InputError
from offbeat.text.wording import quoted

if TYPE_CHECKING:
    from pyspark.sql import SparkSession
    from pyspark.sql.types import StructType

_END = 8  # bytes after the footer: its length, and the letters PAR1
_DIGITS = 38  # the most that Spark's decimals hold
_WIDER = {  # Spark has no unsigned numbers, and no views of strings
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20, 0),
    pa.string_view(): pa.string(),
}


def saved_schema(spark: SparkSession, files: Sequence[str]) -> pa.Schema:
    """Give the first file's schema. A unit or zone that Spark cannot see must hold in all files."""
    schema = _footer(spark, files[0])
    zoned = {field.name for field in schema if getattr(field.type, "tz", None) not in (None, "UTC")}
    unseen = [field for field in schema if _stored(field.type) != field.type or field.name in zoned]
    for file in files[1:] if unseen else ():
        types = {field.name: field.type for field in _footer(spark, file)}
        for field in (one for one in unseen if types.get(one.name) != one.type):
            raise InputError(f"Column {quoted(field.name)} is not of one type in all the files.")
    if saved := schema.pandas_metadata:  # an index that only counts rows is in no column
        saved["index_columns"] = [one for one in saved["index_columns"] if isinstance(one, str)]
        schema = schema.with_metadata({"pandas": json.dumps(saved)})
    return schema


def schema_for_spark(saved: pa.Schema) -> StructType | None:
    """Give the types to ask for, or None where Spark can work them out."""
    from pyspark.errors import PySparkException
    from pyspark.sql.pandas.types import from_arrow_type
    from pyspark.sql.types import StructType

    for field in saved:
        if getattr(field.type, "precision", 0) > _DIGITS or field.type == pa.float16():
            raise _refused(field)
    if all(_stored(field.type) == field.type for field in saved):
        return None
    asked = StructType()
    for field in saved:
        try:
            kind = _stored(field.type)
            kind = _WIDER.get(kind, kind)
            asked.add(field.name, from_arrow_type(kind, prefer_timestamp_ntz=True))
        except PySparkException:
            raise _refused(field) from None
    return asked


def restored(table: pa.Table, saved: pa.Schema) -> pa.Table:
    """Give the columns that Spark has read their saved types."""
    for field in (one for one in saved if one.name in table.column_names):
        place = table.column_names.index(field.name)
        cells, kind = table.column(place), field.type
        if pa.types.is_dictionary(kind):
            cells = cells.dictionary_encode()
        elif _stored(kind) != kind:
            cells = cells.cast(_stored(kind)).cast(kind)
        elif _has_timestamps(kind):
            cells = cells.cast(kind)
        table = table.set_column(place, field.with_type(cells.type), cells)
    return table.replace_schema_metadata(saved.metadata)


def _stored(kind: pa.DataType) -> pa.DataType:
    """Give the plain type that holds what Spark would refuse or misread."""
    if isinstance(kind, pa.BaseExtensionType):
        return _stored(kind.storage_type)
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_stored(field.type)) for field in kind])
    if (pa.types.is_list(kind) or pa.types.is_large_list(kind)) and (
        inner := _stored(kind.value_type)
    ) != kind.value_type:
        return pa.list_(inner)
    if pa.types.is_time32(kind):
        return pa.int32()
    counted = pa.types.is_duration(kind) or pa.types.is_time64(kind)
    return pa.int64() if counted or getattr(kind, "unit", None) == "ns" else kind


def _has_timestamps(kind: pa.DataType) -> bool:
    inner = (kind.field(i).type for i in range(kind.num_fields))
    return bool(pa.types.is_timestamp(kind)) or any(map(_has_timestamps, inner))


def _refused(field: pa.Field) -> InputError:
    return InputError(
        f"Spark cannot read column {quoted(field.name)}, of type {field.type}. "
        "Save it as text, or read the file without Spark."
    )


def is_parquet(spark: SparkSession, file: str) -> bool:
    return _last_bytes(spark, file, _END).endswith(b"PAR1")


def _footer(spark: SparkSession, file: str) -> pa.Schema:
    tail = _last_bytes(spark, file, _END)
    if tail.endswith(b"PAR1"):
        tail = _last_bytes(spark, file, _END + int.from_bytes(tail[:4], "little"))
    try:
        return ParquetFile(pa.BufferReader(tail), coerce_int96_timestamp_unit="us").schema_arrow
    except (pa.ArrowException, OSError):
        name = unquote(file).rpartition("/")[2]
        raise InputError(f"{name}: It is a damaged Parquet file.") from None


def _last_bytes(spark: SparkSession, file: str, count: int) -> bytes:
    """Fetch them through Hadoop, which can reach whatever Spark can."""
    context: Any = spark.sparkContext
    path = context._jvm.org.apache.hadoop.fs.Path(unquote(file))
    system = path.getFileSystem(context._jsc.hadoopConfiguration())
    size, stream = system.getFileStatus(path).getLen(), system.open(path)
    try:
        stream.seek(max(size - count, 0))
        return bytes(stream.readAllBytes())
    finally:
        stream.close()
