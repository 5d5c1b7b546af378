"""Values that are improbable in their column, and rows at a large robust Mahalanobis distance."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from offbeat.data.arrays import Floats
from offbeat.data.durations import DAY
from offbeat.outliers.chunks import sample_of
from offbeat.outliers.detectors.categorical import rare_values
from offbeat.outliers.detectors.checks import Check, EncodedRows, Method, Training, WholeRowCheck
from offbeat.outliers.features import Feature, observed
from offbeat.outliers.fences import (
    Fence,
    alarm_level,
    fit_fence,
    fit_fence_in_ratio,
    inside_heaps,
    levels_among,
    near_the_dates,
    past_any_crowd,
    past_the_tail,
    round_the_ordinary,
    upper_quantile,
    within_sight,
)
from offbeat.outliers.geometry.landmarks import LandmarkDistance
from offbeat.outliers.geometry.neighbours import NEIGHBOURS
from offbeat.outliers.geometry.space import Space, on_grid

_SURE_OF_SKEW = 500  # rows, which leave 50 beyond each of the quantiles that measure it
_STEPS = 8  # of concentration; the first few do nearly all of the moving
_ROWS_A_COLUMN = 10  # fewer cannot show how the columns vary together


def fit(training: Training) -> Method:
    return Method([*extreme_values(training), *rare_values(training), *joint_checks(training)])


@dataclass(frozen=True)
class ExtremeValue:
    column: int
    fence: Fence
    context: tuple[int, ...] = ()

    def strength(self, batch: EncodedRows) -> Floats:
        return self.fence.strength(batch.values[:, self.column])

    def usual(self, batch: EncodedRows) -> Floats:
        return np.full(len(batch), self.fence.centre)


def extreme_values(training: Training) -> list[ExtremeValue]:
    columns = training.numbers
    level = alarm_level(len(training.values), len(columns))

    def fit_one(task: int) -> ExtremeValue:
        ordered = np.sort(observed(training.values[:, columns[task]]))
        fence = within_sight(fit_fence_in_ratio(ordered, level), ordered)
        if fence.skew > 0 and ordered[0] > 0 and len(ordered) < _SURE_OF_SKEW:
            # A few rows can understate their skew, so they must be odd in ratio as well.
            high = math.exp(min(fit_fence(np.log(ordered), level).high, 700))
            fence = replace(fence, high=max(fence.high, high))
        are_dates = training.features[columns[task]].scale == "date"
        if are_dates:
            fence = near_the_dates(fence, ordered)
        fence = round_the_ordinary(inside_heaps(fence, ordered), ordered, are_dates=are_dates)
        return ExtremeValue(columns[task], fence)

    return training.run.map(fit_one, len(columns), "Fitting columns")


@dataclass(frozen=True, eq=False)
class Ellipsoid:
    """The mean and covariance of the most concentrated rows: the minimum covariance determinant.

    It is found by the concentration steps of FAST-MCD (Rousseeuw and Van Driessen 1999), from one
    start at the median.
    """

    centre: Floats
    whitening: Floats

    @classmethod
    def fit(cls, points: Floats, share: float = 0.75) -> Self:
        kept = max(int(share * len(points)), 1)
        distances = np.square(points - np.median(points, axis=0)).sum(axis=1)
        for _ in range(_STEPS):
            fitted = cls.around(points[np.argsort(distances, kind="stable")[:kept]])
            distances = fitted.distances(points)
        return fitted

    @classmethod
    def around(cls, points: Floats) -> Self:
        centre = points.mean(axis=0)
        spread, axes = np.linalg.eigh((points - centre).T @ (points - centre) / len(points))
        # The floor keeps a column that is constant among these rows from deciding everything.
        return cls(centre, on_grid(axes / np.sqrt(np.maximum(spread, 0.002))))

    def whitened(self, points: Floats) -> Floats:
        """Any columns after those that it was fitted on are ignored."""
        return on_grid(points[:, : len(self.centre)] - self.centre) @ self.whitening

    def distances(self, points: Floats) -> Floats:
        return np.asarray(np.sqrt(np.square(self.whitened(points)).sum(axis=1)))


@dataclass(frozen=True, eq=False)
class Mahalanobis(WholeRowCheck):
    ellipsoid: Ellipsoid
    limit: float
    company: LandmarkDistance | None  # to the other far rows, if there are enough for a cluster

    def strength(self, batch: EncodedRows) -> Floats:
        points = self.ellipsoid.whitened(self.space.points(batch.values))
        strength = np.linalg.norm(points, axis=1) / self.limit
        unknown = np.isnan(batch.values[:, self.space.numbers])
        for row in np.flatnonzero((strength > 1) & unknown.any(axis=1)):
            # An unknown is never odd, so it takes the value that brings its row nearest.
            axes = self.ellipsoid.whitening[unknown[row]].T
            rest = points[row] - axes @ np.linalg.lstsq(axes, points[row], rcond=None)[0]
            strength[row] = np.linalg.norm(rest) / self.limit
        if self.company and (far := strength > 1).any():
            # A row in a cluster of its own is a second kind of row.
            strength[far] = np.minimum(strength[far], self.company(points[far]) / self.limit * 2)
        return np.asarray(strength * self.space.has_numbers(batch.values))


def continuous_columns(training: Training) -> list[int]:
    """List the numeric columns that vary smoothly."""
    values, features = training.sample.values, training.features
    return [j for j in training.numbers if _is_smooth(observed(values[:, j]), features[j])]


def _is_smooth(values: Floats, feature: Feature) -> bool:
    """Flags, levels and mostly zeros are not, nor are dates that are mostly a few busy days."""
    if feature.scale == "date":
        days = np.sort(np.unique(values // DAY, return_counts=True)[1])[::-1]
        if days[: len(days) // 4].sum() > 0.75 * len(values):
            return False
    counts = np.unique(values, return_counts=True)[1]
    return len(counts) > 5 and counts.max() < len(values) / 2 and not len(levels_among(values))


def joint_checks(training: Training) -> list[Check]:
    from scipy.special import chdtri

    columns, values = continuous_columns(training), training.sample.values
    if len(columns) < 2 or len(values) < _ROWS_A_COLUMN * len(columns):
        return []
    space = Space.fit(training.features, values, columns, robust=True, deskew=True)
    points = space.points(values)
    some = points[sample_of(len(points), max(5_000, 20 * len(columns)), training.run.seed)]
    # The concentrated rows understate the spread, so the fit is redone without the far ones only.
    distances = Ellipsoid.fit(some).distances(some)
    ellipsoid = Ellipsoid.around(some[distances <= 2.5 * np.median(distances)])
    distances, level = np.sort(ellipsoid.distances(points)), alarm_level(len(training.values))
    # Far enough past both the normal law's limit and the data's own bulk, no gap is needed.
    plain = max(1.5 * math.sqrt(chdtri(len(columns), level)), 3 * upper_quantile(distances, 0.1))
    limit = min(fit_fence(distances, level).high, plain)
    if limit <= 0:
        return []
    limit *= past_the_tail(distances / limit, len(training.values) / len(values))
    limit = past_any_crowd(distances, limit, len(training.values))
    far = ellipsoid.whitened(points[ellipsoid.distances(points) > limit])
    company = LandmarkDistance.fit(far, NEIGHBOURS, training.run.seed)
    return [Mahalanobis(space, ellipsoid, limit, company if len(far) > NEIGHBOURS else None)]
