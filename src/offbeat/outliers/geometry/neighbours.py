"""Exact nearest neighbours among a fixed set of points, equal points kept once."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from offbeat.data.arrays import Floats, Ints
from offbeat.engine.running import Run
from offbeat.outliers.fences import alarm_level, fit_fence
from offbeat.outliers.geometry.landmarks import as_landmarks, as_queries

NEIGHBOURS = 20  # as in scikit-learn's local outlier factor; a smaller clump cannot hide itself
_CHUNK = 128  # points a task, whose distances to all the others are held at once
_TREE_DIMENSIONS = 8  # in more, a k-d tree visits most points, and a matrix product is faster


@dataclass(frozen=True, eq=False)
class Neighbours:
    points: Floats
    copies: Ints
    tree: Any  # None where there are too many dimensions for a tree to help
    across: Floats | None

    @classmethod
    def among(cls, points: Floats) -> Self:
        from scipy.spatial import KDTree

        distinct, copies = np.unique(points, axis=0, return_counts=True)
        if distinct.shape[1] <= _TREE_DIMENSIONS:
            return cls(distinct, copies, KDTree(distinct, leafsize=32), None)
        return cls(distinct, copies, None, as_landmarks(distinct))

    def nearest(self, points: Floats, k: int) -> tuple[Floats, Ints]:
        """Give the k + 1 nearest, since the first may be the point itself."""
        wanted = min(k + 1, len(self.points))
        if self.across is None:
            distances, nearest = self.tree.query(points, range(1, wanted + 1))
            return distances, nearest
        # Rounded distances pick the candidates, with some to spare, and exact ones order them.
        last = min(wanted + 10, len(self.points)) - 1
        rough = as_queries(points) @ self.across
        nearest = np.sort(rough.argpartition(last, axis=1)[:, : last + 1], axis=1)
        distances = np.linalg.norm(self.points[nearest] - points[:, None], axis=2)
        order = distances.argsort(axis=1, kind="stable")[:, :wanted]
        return np.take_along_axis(distances, order, 1), np.take_along_axis(nearest, order, 1)

    def of_own(self, k: int, run: Run) -> tuple[Floats, Ints]:
        parts = run.map(
            lambda task: self.nearest(self.points[task * _CHUNK : (task + 1) * _CHUNK], k),
            -(-len(self.points) // _CHUNK),
            "Finding neighbours",
        )
        return np.vstack([part[0] for part in parts]), np.vstack([part[1] for part in parts])


def neighbours_for(points: int) -> int:
    return max(min(NEIGHBOURS, points // 3), 1)


def limit_of(scores: Floats, rows: int, least: float, plain: float) -> float:
    """Fence scores by their ratios, as skewed data gives them a long tail.

    The limit is never under `least` times the median, and otherwise never over `plain`.
    """
    positive = np.sort(scores[scores > 0])
    if not len(positive):
        return min(plain, 1.0)
    fence = fit_fence(np.log(positive).round(9), alarm_level(rows))
    return max(min(math.exp(min(fence.high, 200)), plain), least * float(np.median(positive)))
