"""Open a batch, and read it with the history's types, so that it never decides its own."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from offbeat.engine.local import LocalDataset
from offbeat.errors import EmptyError, InputError
from offbeat.kinds.gate.feed import Feed
from offbeat.reading.options import Settings
from offbeat.reading.reader import read_records
from offbeat.reading.records import Cells
from offbeat.reading.sources import open_source, with_partition

_NONE = Settings()


def settings_for(reading: Mapping[str, Any]) -> Settings:
    """A value in another letter case is another value to whatever loads the batch."""
    return Settings.of({**reading, "layout": "table", "keep_case": True})


def open_cells(source: Any, settings: Settings) -> tuple[Cells, str]:
    """Give the cells and their name. An empty file is a batch too."""
    if isinstance(source, LocalDataset) and source.records_read is not None:
        records, name = source.records_read, source.name
    else:
        try:
            records, name = open_source(source, settings)
        except EmptyError as empty:
            return Cells(pl.DataFrame()), empty.name
    if isinstance(records, Cells):
        return records, name
    if records.frame.height:
        raise InputError(f"The gate is for tables, and {name} holds baskets.")
    return Cells(pl.DataFrame(), paths=records.paths), name


def with_blanks(cells: Cells, dtypes: Mapping[str, Any]) -> Cells:
    """Add those of these columns that it lacks."""
    frame = cells.frame
    absent = [pl.lit(None, dtype).alias(n) for n, dtype in dtypes.items() if n not in frame.columns]
    return cells.with_frame(frame.with_columns(absent)) if absent else cells


def read_batch(cells: Cells, name: str, feed: Feed, given: Settings = _NONE) -> LocalDataset:
    if not cells.frame.height:
        cells = with_blanks(cells, dict.fromkeys(feed.columns, pl.String))
    # A batch may be one partition of a Hive table, which keeps a column in its folder's name.
    folders = (folder for path in cells.paths[:1] for folder in path.parent.parts)
    cells = with_partition(cells, [one for one in folders if one.split("=")[0] in feed.columns])
    optional = (name for name, one in feed.columns.items() if one.is_optional)
    cells = with_blanks(cells, dict.fromkeys(optional, pl.String))
    names = cells.frame.columns
    # The options that name columns have had their say in the feed, and the batch may lack those.
    plain = Settings(
        layout="table",
        keep_case=True,
        date_order=given.date_order or "dmy",  # for a new column, which is only named
        show=given.show,
        schema=feed.stated,
        personal=tuple(one for one in names if one in feed.personal),
        ignore=tuple(one for one in names if feed.ignores(one)),
        types={name: one.type for name, one in feed.columns.items()},
    )
    return read_records(replace(cells, declared={}), name, plain)
