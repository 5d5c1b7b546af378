"""Paths to a source: Parquet through Spark, and other files through the local reader."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from offbeat.errors import InputError, OptionError
from offbeat.reading.formats.files import read_content, suffix_of
from offbeat.reading.formats.frames import read_table
from offbeat.reading.formats.grid import HEAD
from offbeat.reading.options import Settings
from offbeat.reading.records import Records
from offbeat.reading.sources import naming_file, parts_of, settled_by, with_partition
from offbeat.spark.chunks import LONGEST, Place, Source
from offbeat.spark.frames import Origin, batches
from offbeat.spark.large_text import FirstLines
from offbeat.spark.parquet import is_parquet, restored, saved_schema, schema_for_spark
from offbeat.spark.partitions import Partitions, task_size
from offbeat.spark.reshaping import reshaped
from offbeat.spark.session import supervised
from offbeat.text.messages import flag, joined, per_interface

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark.sql import Column, DataFrame, SparkSession

# Files that can be cut between any two lines.
_IN_LINES = ("", ".csv", ".tsv", ".tab", ".dat", ".data", ".basket", ".txt")
_GZIP_RATIO = 5  # a rough guess at how much text expands; it only decides if a file is read whole
_FILE_SCHEME = "^file:/+"  # which Spark writes with one slash or with three


def file_source(spark: SparkSession, paths: Sequence[str], settings: Settings) -> Source:
    from pyspark.sql import functions as sql

    with supervised(spark.sparkContext):
        files = [file for path in paths for file in _listed(spark, path)]
        names = [name_of(file) for file in files]
        literal = [_escaped(unquote(file)) for file in files]
        contents = spark.read.format("binaryFile").load(literal)
        origin, sizes = _origin(contents, files)
        folders = [_partition_of(file, paths) for file in files]

        def partitioned(part: tuple[Place, Records]) -> tuple[Place, Records]:
            return part[0], with_partition(part[1], folders[part[0][0]])

        largest = max(sizes, key=sizes.__getitem__)
        suffixes = set(map(suffix_of, names))
        if suffixes == {".parquet"} or (
            suffixes <= {"", ".parquet"} and is_parquet(spark, files[largest])
        ):
            # Given files, Spark adds no columns for folders. It would take 02134 for a number.
            tables, blank = _parquet(spark, [files[file] for file in sizes], origin)
            return reshaped(Source.of(tables.map(partitioned), blank), settings)
        in_lines = suffixes.issubset(_IN_LINES)
        if sizes[largest] <= task_size(spark.sparkContext) or not in_lines:
            rows = Partitions[Any](contents.select(origin.column, "content").rdd)
            return Source.of(_whole(rows, origin, names, settings).map(partitioned))

        # As bytes, since Spark takes all text for UTF-8.
        line = sql.concat(sql.col("value").cast("binary"), sql.lit(b"\n"))
        # Half of these are dropped, and the rest must hold HEAD rows even with blank lines between.
        text = spark.read.text(literal[largest])
        first = [bytes(row[0]) for row in text.select(_shortened(line)).head(4 * HEAD)]
        accented = []
        if not settings.encoding:  # the first accent may come late
            late = text.where(sql.col("value").rlike(r"[^\x00-\x7f]")).select(_shortened(line))
            accented = [bytes(row[0]) for row in late.head(HEAD)]
        first_lines = FirstLines.of(first, names, largest, settings, accented)
        meta = sql.col("_metadata")
        is_last = meta["file_block_start"] + meta["file_block_length"] >= meta["file_size"]
        parts = batches(spark.read.text(literal), origin, line, is_last)
    return Source.of(parts.by_partition(first_lines.read).map(partitioned))


def _parquet(
    spark: SparkSession, files: Sequence[str], origin: Origin
) -> tuple[Partitions[tuple[Place, Records]], Records]:
    """Give the files' records in parts, and their columns with no record."""
    saved = saved_schema(spark, files)
    asked = schema_for_spark(saved)
    reader = spark.read.schema(asked) if asked else spark.read.option("mergeSchema", "true")
    frame = reader.parquet(*(_escaped(unquote(file)) for file in files))
    names = frame.columns

    def records(table: pa.Table) -> Records:
        return read_table(restored(table.rename_columns(names), saved))

    parts = batches(frame, origin).map(lambda part: (part[0], records(part[1])))
    return parts, records(frame.limit(0).toArrow())


def _shortened(line: Column) -> Column:
    """Cut each long run of letters, as a genome is. In Latin-1, any other byte stays as it is."""
    from pyspark.sql import functions as sql

    run = f"([A-Za-z-]{{{LONGEST}}})[A-Za-z-]+"
    return sql.encode(sql.regexp_replace(sql.decode(line, "ISO-8859-1"), run, "$1"), "ISO-8859-1")


def _whole(
    rows: Partitions[Any], origin: Origin, names: Sequence[str], settings: Settings
) -> Partitions[tuple[Place, Records]]:
    """Read each file in one piece, on an executor."""
    file_of_code = origin.file_of_code

    def read(file: int, content: bytes, settings: Settings) -> Records:
        with naming_file(names[file]):
            return read_content(bytes(content), names[file], settings)

    files = rows.map(lambda row: (file_of_code[row[0][0]], row[1]))
    later = settings
    if len(names) > 1:
        firsts = files.by_partition(
            lambda each: (settled_by(read(*one, settings), settings) for one in each if not one[0])
        )
        [later] = firsts.collect("Reading") or [settings]
    return files.map(lambda one: ((one[0],), read(*one, later if one[0] else settings)))


def _partition_of(file: str, given: Sequence[str]) -> list[str]:
    """Name the folders such as `year=2024` between a file and the path that the user gave."""
    ends = {name_of(path) for path in given}
    inner = reversed(PurePosixPath(unquote(file)).parts)
    return list(takewhile(lambda name: name not in ends, inner))[:0:-1]


def name_of(path: str) -> str:
    return PurePosixPath(unquote(path)).name


def _address(path: str) -> str:
    """A path that is not on this machine is left to Spark: a URL, a pattern, or one in HDFS."""
    if path == "-":
        engine = per_interface(command=flag("engine", "spark"), python="Spark")
        raise OptionError(joined([engine, "cannot read standard input. Give a file."]))
    own = os.path.expanduser(path)  # noqa: PTH111 - this and the next never raise
    if os.path.exists(own):  # noqa: PTH110
        return f"file:{_escaped(str(Path(own).absolute()))}"
    return path


def _escaped(path: str) -> str:
    """Spark reads every path as a pattern."""
    return re.sub(r"([*?\[\]{}\\])", r"\\\1", path)


def _listed(spark: SparkSession, path: str) -> list[str]:
    from pyspark.errors import AnalysisException

    try:
        files = sorted(spark.read.format("binaryFile").load(_address(path)).inputFiles())
    except AnalysisException as error:
        if error.getCondition() != "PATH_NOT_FOUND":
            raise
        raise InputError(f"There is no file at {path}.") from None
    if not files:
        raise InputError(
            f"There is no data at {path}. Spark passes over names that start with _ or a point."
        )
    return parts_of(files) or files


def _origin(contents: DataFrame, files: Sequence[str]) -> tuple[Origin, dict[int, int]]:
    """Also give about how many bytes of data each file has, unless it has none."""
    from pyspark.sql import functions as sql

    place = {re.sub(_FILE_SCHEME, "/", file): i for i, file in enumerate(files)}
    if len(place) < len(files):
        raise OptionError("A file is named twice.")
    # A hash stands for the path, which would be costly to send with every row.
    code = sql.xxhash64("_metadata.file_path")
    file_of_code, sizes = {}, {}
    for hashed, path, length in contents.select(code, "_metadata.file_path", "length").collect():
        file_of_code[hashed] = file = place[re.sub(_FILE_SCHEME, "/", path)]
        sizes[file] = length * (_GZIP_RATIO if path.lower().endswith(".gz") else 1)
    if not sizes:
        raise InputError("There is no data in it.")
    column = sql.array(code, sql.col("_metadata.file_block_start"))
    return Origin(column, file_of_code), dict(sorted(sizes.items()))
