"""Counts that several kinds ask their data for."""

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints, Ragged
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run


def count_each(data: Minable, run: Run, *queries: Ragged) -> list[Ints]:
    """Count several lists of queries in one batch: on a cluster, each batch is a pass."""
    counts = data.count(Ragged.stack(queries), run)
    return list(np.split(counts, np.cumsum([len(part) for part in queries])[:-1]))


def with_counts(frame: pl.DataFrame, data: Minable, run: Run, **queries: Ragged) -> pl.DataFrame:
    """Add a column of counts under each name."""
    counts = count_each(data, run, *queries.values())
    return frame.with_columns(**dict(zip(queries, counts, strict=True)))


def columns(frame: pl.DataFrame, *names: str) -> list[Ints]:
    return [frame[name].to_numpy() for name in names]


def known_counts(data: Minable) -> Ints:
    """For each item, count the rows in which its column is known."""
    markers = data.items.unknown_item
    return np.asarray(data.n_rows - np.where(markers >= 0, data.item_counts[markers], 0))


def with_support(frame: pl.DataFrame, n_rows: int) -> pl.DataFrame:
    # Polars divides by a constant through its reciprocal, which can miss a threshold by a hair.
    return frame.with_columns(support=frame["count"].to_numpy() / max(n_rows, 1))
