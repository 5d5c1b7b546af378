"""Each account's median, with any one of its rows left out."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from offbeat.data.arrays import Floats, Ints
from offbeat.outliers.accounts.purchases import Purchases


@dataclass(frozen=True, eq=False)
class Medians:
    """Values in order of account, then of size."""

    ordered: Floats
    starts: Ints
    counts: Ints
    ranks: Ints  # of each row that it was made from; past the end where the row is not counted

    @classmethod
    def of(cls, values: Floats, rows: Purchases) -> Self:
        used = np.flatnonzero(~np.isnan(values) & (rows.accounts < rows.n_accounts))
        order = used[np.argsort(values[used])]
        order = order[np.argsort(rows.accounts[order], kind="stable")]
        counts = np.bincount(rows.accounts[used], minlength=rows.n_accounts + 1)
        starts = counts.cumsum() - counts
        ranks = np.full(len(values), len(values))
        ranks[order] = np.arange(len(order)) - starts[rows.accounts[order]]
        return cls(np.append(values[order], 0.0), starts, counts, ranks)

    def of_others(self, accounts: Ints, own: bool, near: float) -> tuple[Floats, Ints]:
        """Give each row the median of its account's other rows, and how many those are.

        Of the points between two middle values, the median is the one closest to `near`.
        """
        counts = self.counts[accounts]
        ranks = self.ranks if own else counts
        counts = counts - (ranks < counts)
        low, high = (
            self.ordered[
                np.minimum(self.starts[accounts] + at + (at >= ranks), len(self.ordered) - 1)
            ]
            for at in (np.maximum(counts - 1, 0) // 2, counts // 2)
        )
        return np.where(counts > 0, np.clip(near, low, high), near), counts
