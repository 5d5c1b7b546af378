"""The source rows that a page holds. Each is stored once, and findings refer to it by number."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints
from offbeat.present.cells import Cells, Source
from offbeat.present.charts import Json
from offbeat.present.samples import Sample

# A page has to open at once and fit in an email.
ROWS = 5_000  # of one finding
ROOM = 3_000_000  # bytes, for all the rows
COLUMNS = 200
FIRST = 5  # rows that every finding gets, before any gets more
_SHOWN = 40  # columns on the page; the others are only for downloads
_POSITIONS = 100  # in one sequence
_REFERENCE = 10  # bytes
_KEY = ("row", "record", "position")


def stored(samples: Sequence[Sample]) -> tuple[list[Json], list[Json]]:
    """Give a store for each source, and what each finding has in it."""
    of_source: dict[Source, list[Sample]] = {}
    for one in samples:
        of_source.setdefault(one.source, []).append(one)
    # What the smaller leaves of its share goes to the larger.
    in_turn = sorted(of_source.items(), key=lambda pair: sum(one.rows.height for one in pair[1]))
    stores, held, room = [], dict[Sample, Json](), ROOM
    for i, (source, own) in enumerate(in_turn):
        columns = _columns(source, own)
        queue = _fitting(source, columns, _queue(own), room // (len(in_turn) - i))
        room -= int(queue["size"].sum())
        stores.append(_store(source, columns, queue.filter("is_new")))
        lines = dict(queue.group_by("sample").agg("line").rows())
        for j, one in enumerate(own):
            held[one] = {"store": i, **_held(one, set(columns), lines.get(j, []))}
    return stores, [held[one] for one in samples]


def _columns(source: Source, samples: Sequence[Sample]) -> list[str]:
    """Where there are too many, those that findings are about are kept."""
    names = set(source.columns)
    own = (name for one in samples for name in sorted(one.own & names))
    kept = set(list(dict.fromkeys([*own, *source.columns]))[:COLUMNS])
    return [name for name in source.columns if name in kept]


def _queue(samples: Sequence[Sample]) -> pl.DataFrame:
    """Line the rows up for the room: each finding's first few, then those to review, then others.

    Short lists go first, so that most are whole. A `line` is a row's place in the store.
    """
    turns = {one: turn for turn, one in enumerate(sorted(samples, key=_urgency), 1)}
    parts = (
        one.rows.select(*_KEY, sample=pl.lit(i), turn=turns[one], size=_size(one))
        for i, one in enumerate(samples)
    )
    is_further = pl.int_range(pl.len()).over("sample") >= FIRST
    queue = pl.concat(parts).sort(is_further * pl.col("turn"), maintain_order=True)
    queue = queue.with_columns(is_new=pl.struct(_KEY).is_first_distinct())
    return queue.with_columns(line=pl.col("is_new").cum_sum() - 1).with_columns(
        pl.col("line").first().over(_KEY)
    )


def _urgency(sample: Sample) -> tuple[bool, int]:
    return not sample.is_to_review, sample.total


def _added(sample: Sample) -> dict[str, pl.Expr]:
    """Give the columns that are a finding's own, as text."""
    positions = pl.col("positions")
    listed = positions.list.head(_POSITIONS).cast(pl.List(pl.String)).list.join(", ")
    n_more = positions.list.len().cast(int) - _POSITIONS
    added = {
        "likely_value": pl.col("likely_value"),
        "positions": listed
        + pl.format(" and {} more", pl.when(n_more > 0).then(n_more)).fill_null(""),
    }
    return {name: text for name, text in added.items() if name in sample.rows}


def _size(sample: Sample) -> pl.Expr:
    sizes = (text.str.len_bytes() for text in _added(sample).values())
    return pl.sum_horizontal(_REFERENCE, *sizes).cast(pl.Int64)


def _fitting(source: Source, columns: list[str], queue: pl.DataFrame, room: int) -> pl.DataFrame:
    """Measure ever more rows, until the room is full."""
    new, sizes, n_done = np.flatnonzero(queue["is_new"]), queue["size"].to_numpy().copy(), 0
    while n_done < len(new) and sizes[: new[n_done]].sum() < room:
        some = new[n_done : 2 * n_done + 1_000]
        sizes[some] += sum(map(_bytes, source.cells(queue[some], columns))) + 2 * _REFERENCE
        n_done += len(some)
    return queue.with_columns(size=sizes).filter(sizes.cumsum() <= room)


def _bytes(cells: Cells) -> Ints:
    texts = cells.texts.list.join('","') if cells.texts.dtype == pl.List else cells.texts
    for_numbers = _REFERENCE * cells.numbers.is_not_null().any()
    return texts.str.len_bytes().fill_null(0).to_numpy().astype(np.int64) + 3 + for_numbers


def _store(source: Source, columns: list[str], rows: pl.DataFrame) -> Json:
    places, events = source.places(rows["record"]).cast({pl.Categorical: pl.String}), source.events
    files = places["file"].unique(maintain_order=True).to_list() if "file" in places else []
    if files:
        places = places.with_columns(pl.col("file").replace_strict(files, range(len(files))))
    return {
        "noun": source.dataset.sort.noun,
        "numbers": (rows["row"] + 1).to_list(),
        "positions": rows["position"].to_list() if rows["position"].sum() else [],
        "columns": [_column(one, one.name in events) for one in source.cells(rows, columns)],
        "width": len(source.columns),
        "files": files,
        "places": {one.name: _plain(one) for one in places},
    }


def _plain(places: pl.Series) -> list[Any]:
    """A script would round a long number."""
    is_exact = places.dtype.is_integer() and (places.cast(pl.Float64).abs() < 2**53).all()
    return (places if is_exact else places.cast(pl.String)).to_list()


def _column(cells: Cells, is_ordered: bool) -> Json:
    cut = np.flatnonzero(cells.skipped + cells.lacking)
    ends = zip(cells.skipped[cut], cells.lacking[cut], strict=True)
    texts = cells.texts if cells.texts.dtype == pl.List else cells.texts.fill_null("")
    return {
        "name": cells.name,
        "isOrdered": is_ordered,
        "cells": texts.to_list(),
        "numbers": cells.numbers.to_list() if cells.numbers.is_not_null().any() else [],
        "cut": dict(zip(cut.tolist(), ends, strict=True)),
    }


def _held(sample: Sample, columns: set[str], lines: list[int]) -> Json:
    shown = [name for name in sample.columns if name in columns][:_SHOWN]
    added = sample.rows.head(len(lines)).select(**_added(sample))
    return {
        "total": sample.total,
        "lines": lines,
        "header": [sample.source.dataset.sort.noun, *shown],
        "own": [] if sample.source.dataset.sort.has_cells else sorted(sample.own - columns),
        "nOwn": len(sample.own.intersection(shown)),
        "miswritten": sample.miswritten,
        "added": added.to_dict(as_series=False),
    }
