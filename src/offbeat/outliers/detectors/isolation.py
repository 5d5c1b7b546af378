"""Isolation Forest (Liu, Ting and Zhou 2008), grown by scikit-learn and walked here.

Its own scoring swaps the process's warning filters, which is unsafe on several threads.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from offbeat.data.arrays import Floats


@dataclass(frozen=True, eq=False)
class Isolation:
    trees: Sequence[Any]
    depths: Sequence[Floats]  # by node: the cuts made, and those expected of the rows left
    usual: float  # the mean depth in a tree of random rows, which the paper calls c(n)

    @classmethod
    def fit(cls, points: Floats, seed: int) -> Self:
        from sklearn.ensemble import IsolationForest

        forest = IsolationForest(random_state=seed % 2**32).fit(points.astype(np.float32))
        trees = [estimator.tree_ for estimator in forest.estimators_]
        depths = [tree.compute_node_depths() - 1 + _cuts(tree.n_node_samples) for tree in trees]
        return cls(trees, depths, max(float(_cuts(np.array(forest.max_samples_))), 1.0))

    def __call__(self, points: Floats) -> Floats:
        single = np.ascontiguousarray(points, np.float32)
        total = np.zeros(len(points))
        for tree, depths in zip(self.trees, self.depths, strict=True):
            total += depths[tree.apply(single)]
        return np.exp2(-total / (len(self.trees) * self.usual))


def _cuts(rows: Floats) -> Floats:
    """Give the mean number of random cuts that isolate one of so many rows."""
    many = 2 * (np.log(np.maximum(rows - 1, 1)) + np.euler_gamma) - 2 * (rows - 1) / rows
    return np.where(rows > 2, many, rows - 1)
