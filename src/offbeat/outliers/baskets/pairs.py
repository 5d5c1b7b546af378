"""Near-perfect rules of two items: they all but never meet, or one all but always has the other."""

from dataclasses import dataclass
from threading import Lock
from typing import Any, Self

import numpy as np

from offbeat.data.arrays import Floats, Ints, Ragged
from offbeat.engine.running import Run
from offbeat.outliers.chunks import in_chunks
from offbeat.outliers.rules import breach, is_scarce

MOST_ITEMS = 500  # the commonest, whose ids must come first; their pairs are held in full matrices
CHUNK = 4_096  # baskets, which take 16 MB as a dense matrix over those items


@dataclass(frozen=True, eq=False)
class PairRules:
    together: Ints  # baskets that hold both items; the diagonal has each item's own count
    clashes: Floats  # the strength of holding both
    lacks: Floats  # ... and of holding the first without the second
    surprises: Floats  # minus the logarithm of the lift (the pointwise mutual information)

    @classmethod
    def fit(cls, baskets: Ragged, items: int, run: Run) -> Self:
        size = min(items, MOST_ITEMS)
        together = np.zeros((size, size), np.int64)
        adding = Lock()

        def count(rows: slice) -> None:
            held = incidence(baskets.take(np.arange(*rows.indices(len(baskets)))), size)
            pairs = (held.T @ held).toarray().astype(np.int64)
            with adding:
                together[:] += pairs

        in_chunks(count, len(baskets), CHUNK, run, "Counting pairs")
        counts = np.broadcast_to(together.diagonal()[:, None], together.shape)
        expected = counts.astype(np.float64) * counts.T / max(len(baskets), 1)

        def strengths(count: Ints, expected: Floats) -> Floats:
            strength = np.zeros(together.shape)
            short = is_scarce(count, expected) & ~np.eye(size, dtype=bool)
            found = breach(count[short], expected[short], count[short], counts[short], size**2 + 1)
            strength[short] = np.where(found > 1, found, 0)
            return strength

        surprises = np.log((expected + 1) / (together + 1))
        np.fill_diagonal(surprises, 0)
        lacks = strengths(counts - together, counts - expected)
        return cls(together, strengths(together, expected), lacks, surprises)

    def judge(self, baskets: Ragged) -> tuple[Floats, Floats]:
        """Give each basket's strongest broken rule, and the mean surprise of its pairs."""
        sparse = incidence(baskets, len(self.together))
        held = sparse.toarray() > 0
        broken = np.zeros(len(baskets))
        if self.clashes.any() or self.lacks.any():
            hits = np.where(held, sparse @ self.clashes, sparse @ self.lacks)
            for row in np.flatnonzero(hits.any(axis=1)):
                broken[row] = self.worst(baskets[int(row)])[0]
        sizes = held.sum(axis=1)
        surprise = ((sparse @ self.surprises) * held).sum(axis=1)
        return broken, surprise / np.maximum(sizes * (sizes - 1), 1)

    def worst(self, basket: Ints) -> tuple[float, int, int]:
        """Give the strength of a basket's plainest breach, the item that sets the rule, and the
        item that should or should not be there."""
        items = np.sort(basket[basket < len(self.together)])
        if not len(items):
            return 0.0, 0, 0
        strengths = self.lacks[items]
        strengths[:, items] = self.clashes[np.ix_(items, items)]
        first, second = np.unravel_index(strengths.argmax(), strengths.shape)
        return float(strengths[first, second]), int(items[first]), int(second)


def incidence(baskets: Ragged, items: int) -> Any:
    """Give a sparse matrix of baskets by the first `items` items."""
    from scipy.sparse import csr_array

    kept = baskets.keep(baskets.values < items)
    held = csr_array((np.ones(len(kept.values)), kept.values, kept.offsets), (len(kept), items))
    held.sort_indices()
    return held
