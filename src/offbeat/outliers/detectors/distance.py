"""Rows far from their neighbours, or in a small clump remote from every cluster.

The score is the distance to the k-th nearest neighbour (Ramaswamy, Rastogi and Shim 2000).
"""

import math
from dataclasses import dataclass

import numpy as np

from offbeat.data.arrays import Bools, Floats, Ints
from offbeat.outliers.detectors.checks import EncodedRows, Method, Training, WholeRowCheck
from offbeat.outliers.detectors.statistical import extreme_values
from offbeat.outliers.features import observed
from offbeat.outliers.fences import upper_quantile
from offbeat.outliers.geometry.neighbours import Neighbours, limit_of, neighbours_for
from offbeat.outliers.geometry.space import Space

# Rules of thumb for a clump, whose rows would otherwise hide each other.
_CLUSTER = 0.05  # the least share of the rows that makes a cluster
_REMOTE = 3  # a remote clump is this many times farther from the clusters than their own rows are


@dataclass(frozen=True, eq=False)
class Distance(WholeRowCheck):
    neighbours: Neighbours
    k: int
    limit: float

    def strength(self, batch: EncodedRows) -> Floats:
        found = self.neighbours.nearest(self.space.points(batch.values), self.k)
        return _kth(self.neighbours, *found, self.k) / self.limit


def fit(training: Training) -> Method:
    space, points = training.points()
    k = neighbours_for(len(points))
    neighbours = Neighbours.among(points)
    distances, nearest = neighbours.of_own(k, training.run)
    reach = _kth(neighbours, distances, nearest, k)
    remote = _remote_clumps(neighbours, reach, distances, nearest)
    scores = np.repeat(reach[~remote], neighbours.copies[~remote])
    if remote.any():
        points = np.repeat(neighbours.points[~remote], neighbours.copies[~remote], axis=0)
        neighbours = Neighbours.among(points)
    plain = math.hypot(upper_quantile(np.sort(scores), 0.02), _tail_length(training, space))
    limit = limit_of(scores, len(training.values), 2, plain)
    return Method([Distance(space, neighbours, k, limit)], threshold=limit)


def _tail_length(training: Training, space: Space) -> float:
    """Find how far from the bulk an ordinary value can lie, in the column with the longest tail."""
    lengths = [1.5]  # a category of its own puts a row √2 away
    for check in extreme_values(training):
        values = observed(training.sample.values[:, check.column])
        if check.column not in space.numbers or not len(values):
            continue
        scale = space.scales[space.numbers.index(check.column)]
        for sign, fence in ((1, check.fence.high), (-1, -check.fence.low)):
            ordered = np.sort(sign * values)
            bulk = upper_quantile(ordered, 0.01)
            # A fence far past every value says little, so the tail that is seen bounds it.
            lengths.append(min((fence - bulk) / scale, 3 + 2 * (ordered[-1] - bulk) / scale))
    return max(lengths)


def _kth(neighbours: Neighbours, distances: Floats, nearest: Ints, k: int) -> Floats:
    """Give the distance to the k-th nearest other row. One equal point is the row itself."""
    passed = neighbours.copies[nearest].cumsum(axis=1) - (distances[:, :1] == 0)
    place = np.minimum((passed < k).sum(axis=1), distances.shape[1] - 1)
    return np.take_along_axis(distances, place[:, None], axis=1)[:, 0]


def _remote_clumps(
    neighbours: Neighbours, reach: Floats, distances: Floats, nearest: Ints
) -> Bools:
    """Mark the small groups of rows that are each other's neighbours and far from the rest."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = len(reach)
    starts, ends = np.repeat(np.arange(size), nearest.shape[1]), nearest.ravel()
    usual = np.quantile(reach, 0.9)
    near = distances.ravel() <= _REMOTE * usual
    links = coo_array((np.ones(near.sum()), (starts[near], ends[near])), shape=(size, size))
    groups = connected_components(links, directed=False)[1]
    sizes = np.bincount(groups, neighbours.copies)[groups]
    clustered = sizes >= _CLUSTER * neighbours.copies.sum()
    # Smaller groups cannot hide: their k-th neighbour is outside them already.
    clumped: Bools = ~clustered & (sizes >= nearest.shape[1])
    if not clumped.any() or neighbours.copies[clustered].sum() < 0.8 * neighbours.copies.sum():
        return np.zeros(size, bool)
    clusters, points = Neighbours.among(neighbours.points[clustered]), neighbours.points[clumped]
    away = [clusters.nearest(some, 0)[0] for some in np.array_split(points, 32) if len(some)]
    clumped[clumped] = np.concatenate(away)[:, 0] > _REMOTE * usual
    return clumped
