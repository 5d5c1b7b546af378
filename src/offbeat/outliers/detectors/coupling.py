"""Ranks rows by rare categories that occur with other rare ones.

This is Pang, Cao and Chen's SDRW (subgraph density-augmented random walks). Noise is rare on its
own, while the marks of a true outlier come together, and so lie in the dense part of a graph that
links rare values by their lift.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from offbeat.data.arrays import Floats, Ints
from offbeat.data.hashing import hash_rows
from offbeat.outliers.detectors.checks import EncodedRows, Training

# These bound the memory and the time, which grow as the square of the number of values.
_MOST_VALUES = 3_000  # in the graph; columns past them are not ranked
_WORK = 2e10  # rows times pairs of values
_MOST_ROWS = 50_000  # distinct ones; past twice as many, pairs are counted in a sample


@dataclass(frozen=True, eq=False)
class Coupling:
    columns: Sequence[int]
    weights: Sequence[Floats]  # for each column, by bin; the last is for unknowns

    @classmethod
    def fit(cls, training: Training, columns: Sequence[int]) -> Self:
        sample = training.sample
        columns = [j for j in columns if sample.features[j].size > 1]
        columns = [j for j in columns if (sample.binned[j] < sample.features[j].size).any()]
        ends = np.cumsum([sample.features[j].size for j in columns], dtype=np.intp)
        ends = ends[ends <= _MOST_VALUES]
        columns = columns[: len(ends)]
        if not columns:
            return cls([], [])
        # A value that occurs once or twice can decide the ranking, so every row is counted.
        sizes = [sample.features[j].size for j in columns]
        parts = np.array(
            [sample.features[j].places(training.values[:, j]) for j in columns], np.uint8
        )
        counts = [
            np.bincount(own, minlength=n + 1)[:n] for own, n in zip(parts, sizes, strict=True)
        ]
        rarity = np.concatenate([1 - (c / c.max() + c.max() / c.sum()) / 2 for c in counts])
        lifts = _lifts(parts, sizes)
        density = _densities(lifts * np.outer(rarity, rarity))
        oddness = density * (lifts @ density) if density.any() else rarity
        weights = [part * part.sum() for part in np.split(oddness, ends[:-1])]
        total = sum(part.max() for part in weights) or 1.0
        filled = [
            np.append(np.where(c > 0, w, w.max()), w @ c / c.sum()) / total
            for w, c in zip(weights, counts, strict=True)
        ]
        return cls(columns, filled)

    def __call__(self, batch: EncodedRows) -> Floats:
        total = np.zeros(len(batch))
        for column, weights in zip(self.columns, self.weights, strict=True):
            bins = batch.binned[column]
            unseen = (bins == len(weights) - 1) & ~np.isnan(batch.values[:, column])
            total += np.where(unseen, weights.max(), weights[bins])
        return np.minimum(total, 1)


def _lifts(parts: Ints, sizes: Sequence[int]) -> Floats:
    """Count pairs of values, given each column's bins. Equal rows are taken once, with a weight."""
    size = sum(sizes)
    _, rows, copies = np.unique(hash_rows(parts.T), return_index=True, return_counts=True)
    step = max(int(len(rows) * size**2 / _WORK), len(rows) // _MOST_ROWS, 1)
    rows, copies = rows[::step], copies[::step]
    held = np.zeros((len(rows), size + 1), np.float32)
    for bins, width, end in zip(parts[:, rows], sizes, np.cumsum(sizes), strict=True):
        held[np.arange(len(rows)), np.where(bins < width, end - width + bins, size)] = 1
    together = ((held.T * copies.astype(np.float32)) @ held)[:-1, :-1].astype(np.float64)
    counts = np.maximum(together.diagonal(), 1)
    np.fill_diagonal(together, 0)
    return np.asarray(together / np.outer(counts, counts))


def _densities(edges: Floats) -> Floats:
    """Peel off the least linked value in turn; sum the densities of the graphs each one is in."""
    degrees = edges.sum(axis=1)
    left = np.ones(len(edges), bool)
    total = np.zeros(len(edges))
    for size in range(len(edges), 1, -1):
        total[left] += max(degrees[left].sum(), 0) / size
        weakest = np.flatnonzero(left)[degrees[left].argmin()]
        left[weakest] = False
        degrees -= edges[weakest]
    return total
