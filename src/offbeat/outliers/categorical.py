"""Rare categories, and categories that are rare in each other's company."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from offbeat.arrays import Floats, Ints
from offbeat.outliers.checks import Batch, Method, Training
from offbeat.outliers.contextual import odd_in_subgroups
from offbeat.outliers.features import known

_GAP = 50  # the next category up must be this many times as common as all the rare ones together
_RARE_ROWS = 0.001  # where more rows than this hold some rare category, holding one is ordinary
_MOST_COUPLED = 100  # columns


def fit(training: Training) -> Method:
    columns = training.categories or training.numbers
    checks = [*rare_values(training), *odd_in_subgroups(training, columns, columns, pairs=False)]
    return Method(checks, Coupling.fit(training.sample, columns))


@dataclass(frozen=True, eq=False)
class RareValue:
    column: int
    strengths: Floats  # by code; the last is for a category that was never seen
    context: tuple[int, ...] = ()

    def strength(self, batch: Batch) -> Floats:
        codes = batch.values[:, self.column]
        return np.where(np.isnan(codes), 0, self.strengths[np.nan_to_num(codes).astype(np.intp)])


def rare_values(training: Training) -> list[RareValue]:
    """Flag the categories below a wide gap in frequency. A long tail of rare ones has no gap."""
    counts = {
        j: np.bincount(known(training.values[:, j]).astype(np.intp)) for j in training.categories
    }
    gaps = {j: _gaps(counted) for j, counted in counts.items() if len(counted)}
    rare = np.sort(np.concatenate([[0], *(counts[j][gaps[j][:-1] > _GAP] for j in gaps)]))
    holding = rare.cumsum()[rare.searchsorted(rare, "right") - 1]
    most = rare[holding <= max(_RARE_ROWS * len(training.values), 2)].max()
    checks = []
    for column, gap in gaps.items():
        strengths = np.log1p(gap) / np.log1p(_GAP)
        counted = np.append(counts[column], 0)
        rarity = 1 - np.log1p(counted) / np.log1p(counted[0] + 1)
        flagged = (gap > _GAP) & (counted <= most)
        checks.append(RareValue(column, np.where(flagged, strengths, rarity)))
    return checks


def _gaps(counts: Ints) -> Floats:
    """For falling counts and an unseen category, give the widest gap above each."""
    below = np.maximum(counts.sum() - counts.cumsum(), 1)
    return np.concatenate([[0], np.maximum.accumulate(counts / below)])


@dataclass(frozen=True, eq=False)
class Coupling:
    """Ranks rows by rare values that keep company with other rare values.

    After Pang, Cao and Chen's coupled random walks: noise is rare on its own, while the marks of
    a true outlier come together.
    """

    columns: Sequence[int]
    weights: Sequence[Floats]  # for each column, by bin; the last is for unknowns
    unseen: Sequence[float]

    @classmethod
    def fit(cls, sample: Batch, columns: Sequence[int]) -> Self:
        columns = [j for j in columns if (sample.binned[j] < sample.bins[j].size).any()]
        sizes = {j: sample.bins[j].size for j in columns}
        counts = {j: np.bincount(sample.binned[j], minlength=sizes[j] + 1)[:-1] for j in columns}
        own = {j: (2 - c / c.max() - c.max() / c.sum()) / 2 for j, c in counts.items()}
        walked = {j: 1e-9 * own[j] for j in columns}
        for a, b in combinations(columns, 2):
            if a not in columns[:_MOST_COUPLED]:
                break
            both = np.bincount(sample.cells((a, b)), minlength=(sizes[a] + 1) * (sizes[b] + 1))
            both = both.reshape(sizes[a] + 1, -1)[:-1, :-1]
            lift = both / np.maximum(np.outer(counts[a], counts[b]), 1)
            edges = lift * np.outer(own[a], own[b])
            walked[a] += edges.sum(axis=1)
            walked[b] += edges.sum(axis=0)
        weights = [walked[j] * walked[j].sum() for j in columns]
        total = sum(w.max() for w in weights) or 1.0
        weights = [
            np.where(counts[j] > 0, w, w.max()) / total
            for j, w in zip(columns, weights, strict=True)
        ]
        usual = [w @ counts[j] / counts[j].sum() for j, w in zip(columns, weights, strict=True)]
        return cls(
            columns,
            [np.append(w, mean) for w, mean in zip(weights, usual, strict=True)],
            [float(w.max()) for w in weights],
        )

    def __call__(self, batch: Batch) -> Floats:
        total = np.zeros(len(batch))
        for column, weights, unseen in zip(self.columns, self.weights, self.unseen, strict=True):
            bins = batch.binned[column]
            new = (bins == len(weights) - 1) & ~np.isnan(batch.values[:, column])
            total += np.where(new, unseen, weights[bins])
        return np.minimum(total, 1)
