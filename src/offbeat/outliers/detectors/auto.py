"""The default: the checks that suit the columns, and an ensemble that ranks the other rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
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
# The shares of rows taken as ordinary. That of the most concentrated must be under 2/3, for data of
# which a third is odd. The exact values are empirical.
_CONCENTRATED, _CROWDED = 0.6, 0.95
_WIDELY = 100  # neighbours, a tenth of the landmarks, so that a small clump is not crowded
_SPAN = 5  # of each column, which is about that of a normal one in standard deviations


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
    """The mean of standardised views: distances from the ordinary rows, and rare categories.

    Every column has the same span, as in Gower's distance, once its long tails are pulled in. In
    standard deviations, one rare value of a sparse column would outweigh a dozen unusual ones.
    """

    coupling: Coupling
    space: Space
    spans: Floats  # by number
    distances: Sequence["InRatio"] = ()
    centres: Floats = field(default_factory=lambda: np.empty(0))
    weights: Floats = field(default_factory=lambda: np.empty(0))

    @classmethod
    def fit(cls, training: Training) -> Self:
        batch, values = _calibration(training), training.sample.values
        space = Space.fit(training.features, values, training.columns, robust=True)
        spans = np.ptp(np.arcsinh(np.nan_to_num(space.scaled(values))), axis=0).clip(1)
        blank = cls(Coupling.fit(training, training.categories), space, spans)
        if space.numbers:
            distances = _distances(blank._points(batch), len(spans), training.run.seed)
            blank = replace(blank, distances=distances)
        # The distances heed categories too, so those have a say of their own only if they are many.
        share = (len(space.categories) / max(len(space.categories) + len(spans), 1)) ** 2
        shares = [share, *((1 - share) / len(blank.distances) for _ in blank.distances)]
        views = blank._views(batch)
        weights = shares / np.maximum(views.std(axis=1), 1e-9)
        return replace(blank, centres=views.mean(axis=1), weights=weights)

    def _points(self, batch: EncodedRows) -> Floats:
        numbers, categories = np.hsplit(self.space.points(batch.values), [len(self.spans)])
        return np.asarray(_SPAN * np.hstack([np.arcsinh(numbers) / self.spans, categories]))

    def _views(self, batch: EncodedRows) -> Floats:
        points = self._points(batch) if self.distances else np.empty(0)
        return np.array([self.coupling(batch), *(one(points) for one in self.distances)])

    def __call__(self, batch: EncodedRows) -> Floats:
        vote = np.zeros(len(batch))
        for view, centre, weight in zip(
            self._views(batch), self.centres, self.weights, strict=True
        ):
            vote += weight * (view - centre)
        return squashed(vote)


def _distances(points: Floats, n_numbers: int, seed: int) -> list["InRatio"]:
    """Fit three distances that fail in different ways.

    Outliers in a clump are each other's neighbours, so neighbours are sought only among ordinary
    rows. Those are chosen twice: a large clump can pass as crowded, and an ellipsoid can leave out
    an ordinary cluster.
    """

    def to_nearest(share: float, oddness: Floats) -> LandmarkDistance:
        rows = oddness.argsort(kind="stable")[: max(int(share * len(points)), 1)]
        return LandmarkDistance.fit(points[np.sort(rows)], NEIGHBOURS, seed)

    sparseness = LandmarkDistance.fit(points, _WIDELY, seed)(points)
    found: list[Callable[[Floats], Floats]] = [to_nearest(_CROWDED, sparseness)]
    if points.shape[1] <= _MOST_COVARIED:
        whole = Ellipsoid.fit(points, _CONCENTRATED)
        is_mixed = n_numbers < points.shape[1]
        numeric = Ellipsoid.fit(points[:, :n_numbers], _CONCENTRATED) if is_mixed else whole
        found += [to_nearest(_CONCENTRATED, whole.distances(points)), numeric.distances]
    return [InRatio.fit(one, points) for one in found]


@dataclass(frozen=True, eq=False)
class InRatio:
    """The logarithm of a distance, so that a few far rows cannot drown out the other views.

    It levels off below the usual distance, since a clump is very near in a view that it has fooled.
    """

    distance: Callable[[Floats], Floats]
    usual: float

    @classmethod
    def fit(cls, distance: Callable[[Floats], Floats], points: Floats) -> Self:
        some = distance(points[:: max(len(points) // 500, 1)])
        return cls(distance, float(np.median(some) or some.mean() or 1))

    def __call__(self, points: Floats) -> Floats:
        return np.log1p(np.square(np.square(self.distance(points) / self.usual)))
