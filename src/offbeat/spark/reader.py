"""From a Spark frame, or paths, to data that is ready to mine."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from offbeat.engine.minable import Minable
from offbeat.errors import InputError, OptionError
from offbeat.reading import sides
from offbeat.reading.baseline import for_accounts, read_baseline, refuse_late_options
from offbeat.reading.choosing import choose_recipe
from offbeat.reading.databases.locating import refuse_on_spark
from offbeat.reading.options import Settings
from offbeat.reading.reader import checked_settings, options_of, schema_of, with_summary
from offbeat.reading.records import Records
from offbeat.reading.sources import settled_by
from offbeat.spark.chunks import NO_LOGS, Place, Source
from offbeat.spark.dataset import SparkDataset
from offbeat.spark.files import file_source, name_of
from offbeat.spark.frames import frame_source
from offbeat.spark.layouts import prepare, prepare_sides
from offbeat.spark.partitions import Partitions
from offbeat.spark.reshaping import reshaped, weighted
from offbeat.spark.session import session
from offbeat.spark.tallies import SparkSurvey
from offbeat.text.wording import counted

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

Path = str | os.PathLike[str]


@dataclass(frozen=True)
class Paths:
    """Files or folders to read on Spark, as a source for any call. Every executor must see them.

    `master` is for a session that has yet to start; the default is this machine's cores.
    """

    paths: Path | Sequence[Path]
    master: str | None = None

    def __post_init__(self) -> None:
        refuse_on_spark(self.paths)


def is_on_spark(source: object) -> bool:
    """Whether a source is a Spark frame, paths for Spark to read, or data that it has read."""
    frame = getattr(sys.modules.get("pyspark.sql"), "DataFrame", ())
    return isinstance(source, (frame, Paths, SparkDataset))


def read_sources(
    source: Any, baseline: Any, reading: Mapping[str, Any], *, as_table: bool
) -> tuple[SparkDataset, Minable | None]:
    """Read a source onto the executors. Its baseline may be there too, or in memory."""
    if not is_on_spark(source):
        raise InputError(
            "The baseline is on Spark, so the rows to judge must be there too."
            if is_on_spark(baseline)
            else "The data is not on Spark. Give a Spark frame, or offbeat.spark.Paths."
        )
    if isinstance(source, SparkDataset):
        refuse_late_options(reading)
        data = source
    else:
        data = _read(source, **for_accounts(reading, as_table=as_table))
    if baseline is None or isinstance(baseline, SparkDataset):
        return data, baseline
    if is_on_spark(baseline):
        alike: dict[str, Any] = {**data.options, "layout": data.layout, "show": None}
        return data, _read(baseline, **alike)
    return data, read_baseline(baseline, data, {}, as_table=as_table)


def read_sides(source: Any, baseline: Any, reading: Mapping[str, Any]) -> SparkDataset:
    """Read two sources as one, with a column that tells which."""
    if not (is_on_spark(source) and is_on_spark(baseline)):
        raise InputError("To compare on Spark, give both sides as Spark frames or as Paths.")
    settings = checked_settings(reading)
    old, old_name = _opened(baseline, settings)
    new, new_name = _opened(
        source, settled_by(old.head, settings) if isinstance(source, Paths) else settings
    )
    shared, notes, settings = sides.pairing(old.head, new.head, settings)

    def parts(one: Source, side: int) -> Partitions[tuple[Place, Records]]:
        blank = replace(
            one.head.with_frame(one.head.frame.clear()), notes=(*one.head.notes, *notes)
        )
        names = shared[side]
        return one.chunks.map(
            lambda chunk: (
                (side, *chunk.numbers[:1].tolist()),
                blank.with_frame(sides.renamed(chunk.frame, names)),
            )
        )

    both = Source.of(Partitions(parts(old, 0).rdd.union(parts(new, 1).rdd)))
    return _dataset(both, sides.both_names(new_name, old_name), settings, old.n_records)


def read_again(data: SparkDataset, reading: Mapping[str, Any]) -> SparkDataset:
    if data.source is None:
        return data
    other = _dataset(data.source, data.name, checked_settings(reading))
    other.decided = data.decided
    return other


def _read(source: DataFrame | Paths, **options: Any) -> SparkDataset:
    settings = checked_settings(options)
    return _dataset(*_opened(source, settings), settings)


def _opened(source: DataFrame | Paths | SparkDataset, settings: Settings) -> tuple[Source, str]:
    if isinstance(source, SparkDataset):
        assert source.source is not None
        return source.source, source.name
    if settings.is_log:
        raise InputError(NO_LOGS)
    if not isinstance(source, Paths):
        return weighted(reshaped(frame_source(source), settings), settings), "data"
    paths = [source.paths] if isinstance(source.paths, str | os.PathLike) else source.paths
    if not (given := [os.fspath(path) for path in paths]):
        raise OptionError("Give at least one path.")
    name = name_of(given[0]) if len(given) == 1 else counted(len(given), "file")
    return weighted(file_source(session(source.master), given, settings), settings), name or "data"


def _dataset(
    source: Source, name: str, settings: Settings, n_old: int | None = None
) -> SparkDataset:
    """With `n_old`, so many of the first records are a baseline's."""
    blank = source.head.frame.clear()
    settings = settings.for_columns(blank.columns)
    recipe = choose_recipe(SparkSurvey(source, settings), settings)
    if n_old is None:
        chunks, encode, notes = prepare(source, recipe)
    else:
        chunks, encode, notes = prepare_sides(source, recipe, n_old)
        blank = sides.sided(blank, sides.side_name(blank.columns), np.empty(0, bool))
    options = options_of(recipe, settings)
    data = SparkDataset(
        chunks, encode, blank, source.n_records, name, options=options, source=source
    )
    said = (*source.head.notes, *notes(int(data.item_counts.sum())))
    data.reading_notes = with_summary(said, data, source.n_records, settings)
    data.decided = schema_of(data, recipe, source.head.frame, settings)
    return data
