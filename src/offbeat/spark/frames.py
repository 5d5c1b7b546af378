"""From Spark's data frames to records, and back. Both ways go through Arrow, in large batches."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl
import pyarrow as pa

from offbeat.errors import InputError
from offbeat.reading.formats.frames import read_table
from offbeat.reading.records import Records
from offbeat.spark.chunks import Place, Source
from offbeat.spark.partitions import Partitions, task_size
from offbeat.spark.session import session, supervised

if TYPE_CHECKING:
    from pyspark.sql import Column, DataFrame
    from pyspark.sql.types import DataType

_SLICE = 10_000  # rows sent to Spark in one value: its own default for a batch of Arrow


class Origin(NamedTuple):
    """Where rows come from. Spark packs splits by size, so partitions are not in a file's order."""

    column: Column  # a code for the row's file, and where its split of that file starts
    file_of_code: Mapping[int, int]


def frame_source(frame: DataFrame) -> Source:
    if type(frame).__module__.startswith("pyspark.sql.connect"):
        raise InputError("offbeat needs a classic Spark session, and this is Spark Connect.")
    if frame.isStreaming:
        raise InputError("This Spark frame is a stream. Give a batch of it, as in foreachBatch.")
    if not (names := frame.columns):
        raise InputError("The data has no columns.")

    def records(table: pa.Table) -> Records:
        table = table.rename_columns(names)  # Spark allows names that are empty or repeated
        return read_table(table.cast(pa.schema(_zoned(one, zone) for one in table.schema)))

    with supervised(frame.sparkSession.sparkContext):
        zone = _session_zone(frame)
        frame = frame.toDF(*(f"c{i}" for i in range(len(names))))
        frame = frame.select(*(frame[f.name].cast(_sendable(f.dataType)) for f in frame.schema))
        blank = records(frame.limit(0).toArrow())
        parts = batches(frame, None).map(lambda part: (part[0], records(part[1])))
    return Source.of(parts, blank)


def _session_zone(frame: DataFrame) -> str:
    """Give it as a name or an offset. Java also takes spellings such as PST and GMT+8."""
    java: Any = frame.sparkSession.sparkContext._jvm
    given = frame.sparkSession.conf.get("spark.sql.session.timeZone")
    zone = java.org.apache.spark.sql.catalyst.util.DateTimeUtils.getZoneId(given).normalized()
    return "UTC" if zone.getId() == "Z" else str(zone.getId())


def _zoned(field: pa.Field, zone: str) -> pa.Field:
    """Spark's timestamps are instants, which it shows in the session's zone."""
    kind = field.type
    if pa.types.is_struct(kind):
        return field.with_type(pa.struct([_zoned(inner, zone) for inner in kind]))
    if pa.types.is_list(kind):
        return field.with_type(pa.list_(_zoned(kind.value_field, zone)))
    return field.with_type(pa.timestamp(kind.unit, zone)) if getattr(kind, "tz", None) else field


def _sendable(kind: DataType) -> DataType:
    """Ask for what Arrow lacks as text."""
    from pyspark.sql import types

    if isinstance(kind, types.StructType):
        return types.StructType([types.StructField(f.name, _sendable(f.dataType)) for f in kind])
    if isinstance(kind, types.ArrayType):
        return types.ArrayType(_sendable(kind.elementType))
    as_text = (types.YearMonthIntervalType, types.CalendarIntervalType, types.VariantType)
    return types.StringType() if isinstance(kind, as_text) else kind


def batches(
    frame: DataFrame, origin: Origin | None, *columns: Column
) -> Partitions[tuple[Place, pa.Table]]:
    """Cut a frame, or `columns` of it, into tables. A place is a file, a split and a batch."""
    from pyspark.sql import functions as sql

    where, file_of_code = origin or (sql.array(sql.lit(0), sql.spark_partition_id()), {0: 0})
    chosen = frame.select(*(columns or [sql.col("*")]), where.cast("array<long>"))
    chosen = chosen.toDF(*(f"c{i}" for i in range(len(chosen.columns) - 1)), "origin")
    pack = _packer(task_size(frame.sparkSession.sparkContext))
    return Partitions[Any](chosen.mapInArrow(pack, "place array<long>, table binary").rdd).map(
        lambda row: ((file_of_code[row[0][0]], *row[0][1:]), pa.ipc.open_stream(row[1]).read_all())
    )


def _packer(size: int) -> Callable[[Iterable[pa.RecordBatch]], Iterator[pa.RecordBatch]]:
    """Make a function that joins Arrow's batches into tables of about `size` bytes."""

    # These functions travel by value, so the workers that run them need not import Polars.
    def runs(batch: pa.RecordBatch) -> Iterator[tuple[list[int], pa.RecordBatch]]:
        origins = batch.column("origin").flatten().to_numpy().reshape(-1, 2)
        changes = (origins[1:] != origins[:-1]).any(axis=1).nonzero()[0] + 1
        for start, end in zip([0, *changes], [*changes, len(origins)], strict=True):
            yield origins[start].tolist(), batch.slice(start, end - start).drop_columns("origin")

    def packed(place: list[int], held: list[pa.RecordBatch]) -> pa.RecordBatch:
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, held[0].schema) as writer:
            writer.write_table(pa.Table.from_batches(held).combine_chunks())
        return pa.record_batch({"place": [place], "table": [sink.getvalue().to_pybytes()]})

    def pack(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        held: list[pa.RecordBatch] = []
        place, filled = [-1, -1, -1], 0
        for origin, run in (one for batch in batches if batch.num_rows for one in runs(batch)):
            if held and (origin != place[:2] or filled >= size):
                yield packed(place, held)
                held, filled = [], 0
            if not held:
                place = [*origin, place[2] + 1 if origin == place[:2] else 0]
            held.append(run)
            filled += run.nbytes
        if held:
            yield packed(place, held)

    return pack


def to_spark(frames: Partitions[pl.DataFrame], blank: pl.DataFrame) -> DataFrame:
    """Make one Spark frame of Polars frames, which have the columns of `blank`."""
    from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

    with supervised(frames.context):
        schema = from_arrow_schema(_portable(blank).schema, prefer_timestamp_ntz=True)
        wanted = to_arrow_schema(schema)

        def packed(frame: pl.DataFrame) -> tuple[bytes]:
            sink = pa.BufferOutputStream()
            with pa.ipc.new_stream(sink, wanted) as writer:
                writer.write_table(_portable(frame).cast(wanted))
            return (sink.getvalue().to_pybytes(),)

        def unpack(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for batch in batches:
                for table in batch.column(0):
                    yield from pa.ipc.open_stream(table.as_buffer())

        tables = frames.by_partition(
            lambda each: (packed(part) for frame in each for part in frame.iter_slices(_SLICE))
        )
        spark = session(frames.context.master)
        return spark.createDataFrame(tables.raising(), "table binary").mapInArrow(unpack, schema)


def _portable(frame: pl.DataFrame) -> pa.Table:
    """Spark has no unsigned numbers, nanoseconds or zones, and no time of day before 4.1."""
    unsigned = (pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64)
    wider: dict[Any, Any] = dict.fromkeys(unsigned, pl.Int64) | {pl.Time: pl.String}
    wider |= {pl.Duration: pl.Duration("us")}
    clocks = pl.selectors.datetime().dt.replace_time_zone(None).dt.cast_time_unit("us")
    frame = frame.with_columns(clocks)
    return frame.cast(wider).to_arrow(compat_level=pl.CompatLevel.oldest())
