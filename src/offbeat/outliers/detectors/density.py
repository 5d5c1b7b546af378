"""Rows in a sparser place than their neighbours are: the local outlier factor (Breunig 2000).

Equal rows count as one point. Otherwise their density is infinite, and so is the factor of any
ordinary row beside them.
"""

from dataclasses import dataclass

import numpy as np

from offbeat.data.arrays import Floats, Ints
from offbeat.outliers.detectors.checks import EncodedRows, Method, Training, WholeRowCheck
from offbeat.outliers.fences import upper_quantile
from offbeat.outliers.geometry.neighbours import Neighbours, limit_of, neighbours_for

# Factors that bound the limit: the first is common at the edge of a cluster, the second is not.
_LEAST, _PLAIN = 4, 6


@dataclass(frozen=True, eq=False)
class Density(WholeRowCheck):
    neighbours: Neighbours
    k: int
    radii: Floats  # each point's distance to its k-th neighbour
    densities: Floats
    limit: float

    def strength(self, batch: EncodedRows) -> Floats:
        found = self.neighbours.nearest(self.space.points(batch.values), self.k)
        distances, nearest = _others(*found)
        reach = _reach(distances, nearest, self.radii)
        return np.asarray(self.densities[nearest].mean(axis=1) * reach / self.limit)


def fit(training: Training) -> Method:
    space, points = training.points()
    neighbours = Neighbours.among(points)
    if len(neighbours.points) < 2:
        return Method([])
    k = neighbours_for(len(neighbours.points))
    distances, nearest = _others(*neighbours.of_own(k, training.run))
    radii = distances[:, -1]
    densities = 1 / _reach(distances, nearest, radii)
    factors = np.sort(densities[nearest].mean(axis=1) / densities)
    limit = limit_of(
        factors, len(training.values), _LEAST, max(_PLAIN, 3 * upper_quantile(factors, 0.02))
    )
    return Method([Density(space, neighbours, k, radii, densities, limit)], threshold=limit)


def _others(distances: Floats, nearest: Ints) -> tuple[Floats, Ints]:
    """Drop the point itself or, for a new point, the spare neighbour."""
    own = distances[:, :1] == 0
    return (
        np.where(own, distances[:, 1:], distances[:, :-1]),
        np.where(own, nearest[:, 1:], nearest[:, :-1]),
    )


def _reach(distances: Floats, nearest: Ints, radii: Floats) -> Floats:
    return np.asarray(np.maximum(np.maximum(distances, radii[nearest]).mean(axis=1), 1e-12))
