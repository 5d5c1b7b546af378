"""The default: the checks that suit the columns, and an ensemble that ranks the other rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from offbeat.data.arrays import Floats
from offbeat.outliers.chunks import sample_of
from offbeat.outliers.detectors.categorical import rare_values
from offbeat.outliers.detectors.checks import (
    Check,
    EncodedRows,
    Method,
    Training,
    WholeRowCheck,
    squashed,
)
from offbeat.outliers.detectors.contextual import odd_in_subgroups
from offbeat.outliers.detectors.coupling import Coupling
from offbeat.outliers.detectors.isolation import Isolation
from offbeat.outliers.detectors.statistical import (
    Ellipsoid,
    continuous_columns,
    extreme_values,
    joint_checks,
)
from offbeat.outliers.fences import alarm_level, fit_fence, past_any_crowd
from offbeat.outliers.geometry.landmarks import LandmarkDistance
from offbeat.outliers.geometry.neighbours import NEIGHBOURS
from offbeat.outliers.geometry.space import Space

_CALIBRATION = 5_000  # rows, which fix the mean and the spread of a score to about 1% of the latter
_MOST_COVARIED = 500  # columns; that sample has ten rows for each, as a covariance needs
_FIRST_LANDMARKS = 256  # a quarter of them, for a cheap first pass
# Against the time a series traces a curve. At its ends, neighbours lie on one side only, and so
# are twice as far as usual. An empty place must be well past that.
_ON_A_CURVE = 4
_FEWEST_ROWS = 50  # with fewer, a row's neighbours are much of the data and no place is empty
# The share of rows that the ensemble takes as ordinary. It must be under 2/3, for data of which a
# third is odd. The exact value is empirical: the usual 0.75 breaks down there, and the most robust
# choice, 0.5, ranks the public numeric sets worse.
_ORDINARY = 0.6


def fit(training: Training) -> Method:
    checks: list[Check] = [
        *extreme_values(training),
        *rare_values(training),
        *odd_in_subgroups(training, training.columns),
        *joint_checks(training),
        *_empty_places(training),
    ]
    return Method(checks, Ensemble.fit(training) if training.ranked else None)


def _calibration(training: Training) -> EncodedRows:
    sample = training.sample
    rows = sample_of(len(sample), _CALIBRATION, training.run.seed)
    return EncodedRows(sample.values[rows], sample.features)


@dataclass(frozen=True, eq=False)
class InEmptyPlace(WholeRowCheck):
    """Flags a row in an empty place: between clusters, or off a curve."""

    distance: LandmarkDistance
    limit: float

    def strength(self, batch: EncodedRows) -> Floats:
        points = self.space.points(batch.values)
        # Fewer landmarks can only be farther, so a few of them clear most rows cheaply.
        distances = replace(self.distance, landmarks=self.distance.landmarks[:_FIRST_LANDMARKS])(
            points
        )
        doubtful = distances > self.limit
        distances[doubtful] = self.distance(points[doubtful])
        return distances / self.limit * self.space.has_numbers(batch.values)


def _empty_places(training: Training) -> list[InEmptyPlace]:
    columns, values = continuous_columns(training), _calibration(training).values
    if len(columns) < 2 or len(values) < _FEWEST_ROWS:
        return []
    space = Space.fit(training.features, values, columns, robust=True, deskew=True)
    points = space.points(values)
    distance = LandmarkDistance.fit(points, NEIGHBOURS, training.run.seed)
    distances, rows = np.sort(distance(points)), len(training.values)
    limit = past_any_crowd(distances, fit_fence(distances, alarm_level(rows)).high, rows)
    if any("time" in training.features[j].roles for j in columns):
        limit = max(limit, _ON_A_CURVE * float(np.median(distances)))
    return [InEmptyPlace(space, distance, limit)] if limit > 0 else []


@dataclass(frozen=True, eq=False)
class Ensemble:
    """The mean of standardised scores, numbers and categories weighted by their columns."""

    space: Space
    of_points: Sequence[Callable[[Floats], Floats]]
    coupling: Coupling
    centres: Floats
    weights: Floats

    @classmethod
    def fit(cls, training: Training) -> Self:
        batch, seed = _calibration(training), training.run.seed
        space = Space.fit(training.features, training.sample.values, training.numbers, robust=True)
        coupling = Coupling.fit(training, training.categories)
        of_points = _fit_numeric(space.points(batch.values), seed) if space.numbers else []
        # Columns of one type repeat each other, so the weight of a type grows as their root.
        numbers, categories = np.sqrt([len(space.numbers), len(coupling.columns)])
        shares = [categories, *(numbers / len(of_points) for _ in of_points)]
        scores = cls(space, of_points, coupling, np.empty(0), np.empty(0))._scores(batch)
        weights = np.array(shares) / max(sum(shares), 1) / np.maximum(scores.std(axis=1), 1e-9)
        return cls(space, of_points, coupling, scores.mean(axis=1), weights)

    def _scores(self, batch: EncodedRows) -> Floats:
        points = self.space.points(batch.values)
        return np.array([self.coupling(batch), *(score(points) for score in self.of_points)])

    def __call__(self, batch: EncodedRows) -> Floats:
        vote = np.zeros(len(batch))
        for score, centre, weight in zip(
            self._scores(batch), self.centres, self.weights, strict=True
        ):
            vote += weight * (score - centre)
        return squashed(vote)


def _fit_numeric(points: Floats, seed: int) -> list[Callable[[Floats], Floats]]:
    """Fit three views of oddness that fail in different ways.

    Outliers in a clump are each other's neighbours, so neighbours are sought only among the rows
    that the other views find ordinary.
    """
    views: list[Callable[[Floats], Floats]] = [Isolation.fit(points, seed)]
    if points.shape[1] <= _MOST_COVARIED:
        views.append(InRatio.fit(Ellipsoid.fit(points, _ORDINARY).distances, points))
    ranks = np.sum([view(points).argsort(kind="stable").argsort() for view in views], axis=0)
    ordinary = np.sort(ranks.argsort(kind="stable")[: max(int(_ORDINARY * len(points)), 1)])
    return [*views, InRatio.fit(LandmarkDistance.fit(points[ordinary], NEIGHBOURS, seed), points)]


@dataclass(frozen=True, eq=False)
class InRatio:
    """The logarithm of a distance, so that a few far rows cannot drown out the other views."""

    distance: Callable[[Floats], Floats]
    floor: float

    @classmethod
    def fit(cls, distance: Callable[[Floats], Floats], points: Floats) -> Self:
        some = distance(points[:: max(len(points) // 500, 1)])
        return cls(distance, float(np.median(some) or some.mean() or 1) / 10)

    def __call__(self, points: Floats) -> Floats:
        return np.log(self.distance(points) + self.floor)
