"""Numbers are ordered, so some items are next to each other."""

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Ints
from offbeat.data.items import Items

_JUMP = 2  # a single value is apart from the next if their gap is over so many usual gaps


def is_spike(items: Items) -> Bools:
    """Mark the single values that have an item of their own among ranges, as 0 often has."""
    is_number = items.frame["closed"].is_not_null().to_numpy()
    has_ranges = np.bincount(items.variable, items.is_range, len(items))[items.variable] > 0
    return np.asarray(is_number & has_ranges & ~items.is_range)


def next_ranges(items: Items) -> Ints:
    """Give each item the one just below it and the one just above, or -1.

    A spike is next to nothing, and nor is a value after a jump: to land there is a change of kind.
    """
    low, high = pl.col("low").fill_null(-np.inf), pl.col("high").fill_null(np.inf)
    ordered = items.frame.with_row_index("id").with_columns(variable=items.variable)
    ordered = ordered.filter(pl.col("closed").is_not_null(), pl.len().over("variable") > 2)
    gap = (low.shift(-1) - high).over("variable")
    ordered = ordered.sort("variable", low, high).with_columns(gap=gap)
    is_close = pl.col("gap") <= _JUMP * pl.col("gap").quantile(0.5, "lower").over("variable").clip(
        0
    )
    pairs = ordered.select("id", above=pl.col("id").shift(-1), is_close=is_close).filter("is_close")
    below, above = pairs["id"].to_numpy(), pairs["above"].to_numpy()
    beside = np.full((len(items), 2), -1)
    beside[above, 0], beside[below, 1] = below, above
    return np.where(is_spike(items)[beside], -1, beside)
