"""`read_frame` and `read_paths`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

from offbeat.errors import OptionError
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


def read_frame(frame: DataFrame, **options: Unpack[ReadOptions]) -> SparkDataset:
    """Read a Spark frame as `offbeat.read` would a local one. The rows stay on the executors."""
    settings = _checked(options)
    return _dataset(frame_source(frame), "data", settings)


def read_paths(
    paths: Path | Sequence[Path], master: str | None = None, **options: Unpack[ReadOptions]
) -> SparkDataset:
    """Read files or folders on Spark. Every executor must be able to open them.

    `master` is for a session that has yet to start; the default is this machine's cores.
    """
    settings = _checked(options)
    given = [os.fspath(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not given:
        raise OptionError("Give at least one path.")
    name = name_of(given[0]) if len(given) == 1 else counted(len(given), "file")
    return _dataset(file_source(session(master), given, settings), name or "data", settings)


def _checked(options: ReadOptions) -> Settings:
    settings = Settings.of(options)
    if settings.layout:
        check_options(settings.layout, settings)
    return settings


def _dataset(source: Source, name: str, settings: Settings) -> SparkDataset:
    chunks, encode, notes = choose_reading(source, settings)
    blank = frame_of(source.head).clear()
    data = SparkDataset(chunks, encode, blank, source.n_records, name, options=settings.as_json())
    sizes = [counted(data.n_rows, "row" if data.layout == "table" else "basket")]
    if data.layout == "long":
        sizes[0] += f" from {counted(source.n_records, 'line')}"
    if data.layout == "table":
        sizes.append(counted(blank.width, "column"))
    markers = data.items.is_unknown
    sizes.append(counted(int((~markers).sum()), "item"))
    layout = _LAYOUTS.get(data.layout, data.layout) + ("" if settings.layout else " (--layout)")
    data.notes = (f"Read {name} as {layout}: {', '.join(sizes)}.", *source.head.notes, *notes)
    if markers.any():
        columns = data.items.frame["column"].filter(markers)
        cells = dict(zip(columns, data.item_counts[markers].tolist(), strict=True))
        data.notes += (f"Unknown: {counted(sum(cells.values()), 'cell')} in {some(list(cells))}.",)
    return data
