"""Spearman's rank correlation, for every two of many columns at once."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np
import polars as pl

K = TypeVar("K")

_FEWEST_VALUES = 10  # a column of numbers with fewer is more of a category
_FEWEST_ROWS = 30  # in which both are known, for a correlation to mean much


def rank_correlations(columns: Mapping[K, pl.Series], least: float) -> list[tuple[K, K, float]]:
    """Give, in order and without its sign, each correlation that reaches `least`."""
    ranks = {
        name: (cells.rank() / cells.count() - 0.5).cast(pl.Float64).to_numpy()
        for name, cells in columns.items()
        if cells.n_unique() >= _FEWEST_VALUES
    }
    if len(ranks) < 2:
        return []
    names, matrix = list(ranks), np.array(list(ranks.values()))
    known, x = (~np.isnan(matrix)).astype(float), np.nan_to_num(matrix)
    n, sums = (known @ known.T).clip(1), x @ known.T
    squares = (x * x) @ known.T - sums**2 / n
    r = np.abs(x @ x.T - sums * sums.T / n) / np.sqrt((squares * squares.T).clip(1e-12))
    pairs = np.nonzero(np.triu((r >= least) & (n >= _FEWEST_ROWS), 1))
    return [(names[a], names[b], round(float(r[a, b]), 9)) for a, b in zip(*pairs, strict=True)]
