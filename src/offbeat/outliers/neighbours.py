"""Exact nearest neighbours among a fixed set of points, equal points kept once."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from offbeat.arrays import Floats, Ints
from offbeat.outliers.checks import Training
from offbeat.outliers.features import sample_of
from offbeat.outliers.fences import chance, fit_fence
from offbeat.outliers.space import Space
from offbeat.running import Run

NEIGHBOURS = 20
MOST_POINTS = 20_000
_CHUNK = 128


@dataclass(frozen=True, eq=False)
class Neighbours:
    points: Floats
    copies: Ints
    tree: Any

    @classmethod
    def among(cls, points: Floats) -> Self:
        from scipy.spatial import KDTree

        distinct, copies = np.unique(points, axis=0, return_counts=True)
        return cls(distinct, copies, KDTree(distinct, leafsize=32))

    def nearest(self, points: Floats, k: int) -> tuple[Floats, Ints]:
        """Give the k + 1 nearest, since the first may be the point itself."""
        return self.tree.query(points, range(1, min(k + 1, len(self.points)) + 1))  # type: ignore[no-any-return]

    def of_own(self, k: int, run: Run) -> tuple[Floats, Ints]:
        parts = run.map(
            lambda task: self.nearest(self.points[task * _CHUNK : (task + 1) * _CHUNK], k),
            -(-len(self.points) // _CHUNK),
            "Finding neighbours",
        )
        return np.vstack([part[0] for part in parts]), np.vstack([part[1] for part in parts])


def reference(training: Training) -> tuple[Space, Floats]:
    """Standardise every column, and give the points that neighbours are sought among."""
    values = training.values[sample_of(len(training.values), MOST_POINTS, training.run.seed)]
    space = Space.fit(training.features, values, training.columns)
    return space, space.points(values)


def neighbours_for(points: int) -> int:
    return max(min(NEIGHBOURS, points // 3), 1)


def limit_of(scores: Floats, rows: int) -> float:
    """Fence positive scores by their ratios, as distances in skewed data have a long tail."""
    positive = np.sort(scores[scores > 0])
    if not len(positive):
        return 1.0
    fence = fit_fence(np.log(positive).round(9), chance(rows))
    return float(np.exp(np.clip(fence.high, fence.centre + np.log(2), 200)))
