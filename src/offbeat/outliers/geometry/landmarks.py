"""Distance from the ordinary rows, at a fixed cost a row."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from offbeat.data.arrays import Floats
from offbeat.outliers.chunks import sample_of
from offbeat.outliers.geometry.space import on_grid

_LANDMARKS = 1024  # each row is measured against all of them, so this sets the cost
_BLOCK = 128  # rows at a time, so that their distances stay in the cache


@dataclass(frozen=True, eq=False)
class LandmarkDistance:
    """The mean distance to the k nearest of a sample of landmarks."""

    landmarks: Floats
    k: int

    @classmethod
    def fit(cls, points: Floats, k: int, seed: int) -> Self:
        landmarks = points[sample_of(len(points), _LANDMARKS, seed)]
        return cls(landmarks, max(min(k, len(landmarks) // 3), 1))

    def __call__(self, points: Floats) -> Floats:
        across, padded = as_landmarks(self.landmarks), as_queries(points)
        last = min(self.k, len(self.landmarks) - 1)
        nearest = np.empty((len(points), last + 1))
        for start in range(0, len(points), _BLOCK):
            squares = padded[start : start + _BLOCK] @ across
            squares.partition(last, axis=1)
            nearest[start : start + _BLOCK] = squares[:, : last + 1]
        nearest.sort(axis=1)
        distances = np.sqrt(np.maximum(nearest + np.square(padded[:, :-1]).sum(axis=1)[:, None], 0))
        # A landmark is not its own neighbour.
        spare = np.where(distances[:, 0] == 0, 0, distances[:, -1])
        return np.asarray((distances.sum(axis=1) - spare) / self.k)


def as_queries(points: Floats) -> Floats:
    """With `as_landmarks`, a product gives squared distances less the query's squared length."""
    return np.column_stack([on_grid(points), np.ones(len(points))])


def as_landmarks(points: Floats) -> Floats:
    rounded = on_grid(points)
    return np.vstack([-2 * rounded.T, np.square(rounded).sum(axis=1)])
