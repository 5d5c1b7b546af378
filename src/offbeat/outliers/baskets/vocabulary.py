"""The items that a model of baskets knows, and what their counts say of a basket."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints, Ragged
from offbeat.engine.local import LocalDataset
from offbeat.outliers.fences import FEWEST


@dataclass(frozen=True, eq=False)
class FittedItems:
    """The items that a model was fitted on, commonest first."""

    names: pl.Series
    labels: pl.Series
    counts: Ints  # ends with one for an item never seen, which is in its own basket
    total: int  # baskets

    def ids(self, data: LocalDataset) -> Ints:
        """Give each of the data's items its place here."""
        ids = data.items.names.cast(pl.Enum(self.names), strict=False).to_physical()
        return ids.cast(pl.Int32).fill_null(len(self.names)).to_numpy()

    def baskets(self, data: LocalDataset) -> Ragged:
        return data.rows.with_values(self.ids(data)[data.rows.values])

    @property
    def n_universal(self) -> int:
        """How many items, which come first, every basket has."""
        return int((self.counts[:-1] == self.total).sum()) if self.total >= FEWEST else 0

    def information(self, baskets: Ragged) -> Floats:
        """Sum the log-odds against each basket's items: how unlikely it is, pairs aside."""
        odds = np.log((np.maximum(self.total - self.counts, 0) + 1) / (self.counts + 1))
        return np.asarray(np.bincount(baskets.owners, odds[baskets.values], len(baskets)), float)

    def measures(self, baskets: Ragged) -> Floats:
        """Give each basket's size, and the count of its median item (the rarer of two)."""
        sizes = baskets.lengths
        width = len(self.counts)
        ordered = np.sort(baskets.owners * width + baskets.values) % width
        middles = (baskets.offsets[:-1] + sizes // 2)[sizes > 0]
        popularity = np.full(len(baskets), np.nan)
        popularity[sizes > 0] = self.counts[ordered[middles]]
        return np.column_stack([sizes, popularity])

    def news(self, baskets: Ragged) -> Floats:
        """Give the strengths of having items never seen, and of lacking those that all had.

        A new item is the more news, the fewer were seen just once (the Good-Turing estimate).
        """
        unseen, held = (
            np.bincount(baskets.owners, marked, len(baskets))
            for marked in (baskets.values == len(self.names), baskets.values < self.n_universal)
        )
        counts = np.column_stack([unseen * (self.total >= FEWEST), self.n_universal - held])
        odds = self.total / np.array([(self.counts == 1).sum(), 1])
        return np.where(counts > 0, 1 + np.log1p(odds * counts) / 4, 0)
