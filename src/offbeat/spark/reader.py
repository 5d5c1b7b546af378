"""From a Spark frame, or paths, to data that is ready to mine."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from offbeat.engine.minable import Minable
from offbeat.errors import InputError, OptionError
from offbeat.reading.baseline import for_accounts, read_baseline, refuse_late_options
from offbeat.reading.choosing import choose_recipe
from offbeat.reading.options import Settings
from offbeat.reading.reader import checked_settings, with_summary
from offbeat.spark.chunks import Source
from offbeat.spark.dataset import SparkDataset
from offbeat.spark.files import file_source, name_of
from offbeat.spark.frames import frame_source
from offbeat.spark.layouts import prepare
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


def _read(source: DataFrame | Paths, **options: Any) -> SparkDataset:
    settings = checked_settings(options)
    if not isinstance(source, Paths):
        return _dataset(frame_source(source), "data", settings)
    paths = [source.paths] if isinstance(source.paths, str | os.PathLike) else source.paths
    if not (given := [os.fspath(path) for path in paths]):
        raise OptionError("Give at least one path.")
    name = name_of(given[0]) if len(given) == 1 else counted(len(given), "file")
    return _dataset(file_source(session(source.master), given, settings), name or "data", settings)


def _dataset(source: Source, name: str, settings: Settings) -> SparkDataset:
    blank = source.head.frame.clear()
    settings = settings.for_columns(blank.columns)
    chunks, encode, notes = prepare(source, choose_recipe(SparkSurvey(source), settings))
    data = SparkDataset(chunks, encode, blank, source.n_records, name, options=settings.as_json())
    said = (*source.head.notes, *notes(int(data.item_counts.sum())))
    data.reading_notes = with_summary(said, data, source.n_records, settings)
    return data
