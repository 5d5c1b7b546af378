"""Open the sources. A batch is read with the history's types, and never decides its own."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from offbeat.engine.local import LocalDataset
from offbeat.errors import EmptyError, InputError
from offbeat.kinds.gate import is_saved
from offbeat.kinds.gate.feed import Feed
from offbeat.reading.options import AS_TABLE, Settings, find_columns
from offbeat.reading.reader import read_records
from offbeat.reading.records import Cells, column_of
from offbeat.reading.sources import files_of, open_source, with_partition
from offbeat.text.messages import Message, flag

_NONE = Settings()
_NAMING = ("ignore", "columns", "personal", "show")


def settings_for(reading: Mapping[str, Any]) -> Settings:
    """A value in another letter case is another value to whatever loads the batch."""
    return Settings.of({**reading, **AS_TABLE, "keep_case": True})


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


def open_history(
    source: Any, batch: Cells, settings: Settings
) -> tuple[list[tuple[Cells, str]], bool]:
    """Open each file or frame. Also say whether each is a batch, and not a piece of one table."""
    if isinstance(source, Iterator) and not hasattr(source, "read"):
        source = list(source)
    files, own = files_of(source), {path.resolve() for path in batch.paths}
    are_frames = isinstance(source, list | tuple) and all(hasattr(x, "columns") for x in source)
    parts = [open_cells(x, settings) for x in (() if files else source if are_frames else [source])]
    for path, one, folders in sorted(files, key=lambda file: _in_natural_order(file[0])):
        if _holds_findings(path):
            template = "{name} has saved findings, which are no history. Give them as {--findings}."
            raise InputError(Message(template, name=path.name))
        if path.resolve() not in own and not is_saved(path):
            cells, name = open_cells(one, settings)
            parts.append((with_partition(cells, folders), name))
    if not (filled := [part for part in parts if part[0].frame.height]):
        raise InputError("The history has no earlier rows to judge the batch by.")
    is_split = any(folders or re.match(r"part[-.]\d", path.name) for path, _, folders in files)
    return filled, len(filled) > 1 and not is_split


def _holds_findings(path: Path) -> bool:
    if path.suffix.lower() != ".json" or not path.is_file():
        return False
    with path.open("rb") as file:
        return re.match(rb'{"format": \d+,\s"kind": ', file.read(64)) is not None


def _in_natural_order(path: Path) -> list[Any]:
    """day2.csv comes before day10.csv."""
    return [int(one) if i % 2 else one for i, one in enumerate(re.split(r"(\d+)", str(path)))]


def matched(settings: Settings, names: Sequence[str]) -> Settings:
    """Find the columns that options name. They may be the history's, or new in the batch."""
    own: dict[str, Any] = {
        key: tuple(find_columns(flag(key), getattr(settings, key), list(dict.fromkeys(names))))
        for key in _NAMING
    }
    return replace(settings, **own)


def among(settings: Settings, names: Sequence[str]) -> Settings:
    own: dict[str, Any] = {k: tuple(n for n in getattr(settings, k) if n in names) for k in _NAMING}
    return replace(settings, **own)


def retyped(data: LocalDataset, feed: Feed) -> LocalDataset:
    """Clean again the columns that the feed reads otherwise, as it will in every batch."""
    types = {n: one.type for n, one in feed.columns.items()}
    changed = (n for n, one in types.items() if one.kind == "text" or one.spellings)
    typed = [types[name].clean(column_of(data.source, name)).alias(name) for name in changed]
    return replace(data, table=data.table.with_columns(typed))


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
    given = among(matched(given, [*names, *feed.columns, *feed.ignored]), names)
    # The options that name columns have had their say in the feed, and the batch may lack those.
    plain = Settings(
        layout="table",
        keep_case=True,
        date_order=given.date_order or "dmy",  # for a new column, which is only named
        show=given.show,
        schema=feed.stated,
        personal=tuple(one for one in names if one in (*feed.personal, *given.personal)),
        ignore=tuple(one for one in names if feed.ignores(one)),
        types={name: one.type for name, one in feed.columns.items()},
    )
    data = read_records(replace(cells, declared={}), name, plain)
    return replace(data, reading_notes=cells.notes)  # the others are about mining
