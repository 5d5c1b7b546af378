"""From a Spark frame, or paths, to data that is ready to mine."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack

from offbeat.errors import OptionError
from offbeat.quoting import both_wordings
from offbeat.reading.options import ReadOptions, Settings
from offbeat.reading.reader import check_options
from offbeat.reading.wording import counted, some
from offbeat.spark.chunks import Source, frame_of
from offbeat.spark.dataset import SparkDataset
from offbeat.spark.files import file_source, name_of
from offbeat.spark.frames import frame_source
from offbeat.spark.layouts import choose_reading
from offbeat.spark.session import session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

Path = str | os.PathLike[str]

_LAYOUTS = {"table": "a table", "long": "long data", "onehot": "a one-hot matrix"}


@dataclass(frozen=True)
class Paths:
    """Files or folders to read on Spark, as a source for any call. Every executor must see them.

    `master` is for a session that has yet to start; the default is this machine's cores.
    """

    paths: Path | Sequence[Path]
    master: str | None = None


def read(source: DataFrame | Paths, **options: Unpack[ReadOptions]) -> SparkDataset:
    """The part of `offbeat.read` that leaves the rows on the executors."""
    settings = Settings.of(options)
    if settings.layout:
        check_options(settings.layout, settings)
    if not isinstance(source, Paths):
        return _dataset(frame_source(source), "data", settings)
    paths = [source.paths] if isinstance(source.paths, str | os.PathLike) else source.paths
    if not (given := [os.fspath(path) for path in paths]):
        raise OptionError("Give at least one path.")
    name = name_of(given[0]) if len(given) == 1 else counted(len(given), "file")
    return _dataset(file_source(session(source.master), given, settings), name or "data", settings)


def _dataset(source: Source, name: str, settings: Settings) -> SparkDataset:
    blank = frame_of(source.head).clear()
    settings = settings.for_columns(blank.columns)
    chunks, encode, notes = choose_reading(source, settings)
    data = SparkDataset(chunks, encode, blank, source.n_records, name, options=settings.as_json())
    sizes = [counted(data.n_rows, "row" if data.layout == "table" else "basket")]
    if data.layout == "long":
        sizes[0] += f" from {counted(source.n_records, 'line')}"
    if data.layout == "table":
        sizes.append(counted(blank.width, "column"))
    markers = data.items.is_unknown
    sizes.append(counted(int((~markers).sum()), "item"))
    layout = _LAYOUTS.get(data.layout, data.layout) + ("" if settings.layout else " (--layout)")
    said = [f"Read {name} as {layout}: {', '.join(sizes)}.", *source.head.notes, *notes]
    if markers.any():
        columns = data.items.frame["column"].filter(markers)
        cells = dict(zip(columns, data.item_counts[markers].tolist(), strict=True))
        said.append(f"Unknown: {counted(sum(cells.values()), 'cell')} in {some(list(cells))}.")
    data.notes, data.unquoted_notes = both_wordings(said)
    return data
