"""Rows as points, so that distances between them mean something."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from offbeat.arrays import Bools, Floats
from offbeat.outliers.features import Feature, known

_MOST_AXES = 30  # for one column's categories; the rarer ones share an axis
_FARTHEST = 1e9  # in standard deviations


@dataclass(frozen=True, eq=False)
class Space:
    """Numbers in standard deviations, and an axis for each category.

    An unknown number takes the value that the row's other numbers predict, so it is never odd.
    """

    numbers: Sequence[int]
    categories: Sequence[tuple[int, Floats]]  # a column, and the shares of its axes
    floors: Floats  # the least value of a column taken in logarithms; NaN for the others
    centres: Floats
    scales: Floats
    skews: Floats
    precision: Floats

    @classmethod
    def fit(
        cls,
        features: Sequence[Feature],
        values: Floats,
        columns: Sequence[int],
        *,
        robust: bool = False,
        deskew: bool = False,
    ) -> Self:
        """With `robust`, a few wild values don't set the scale; `deskew` pulls long tails in."""
        columns = [j for j in columns if not np.isnan(values[:, j]).all()]
        numbers = [j for j in columns if not features[j].is_category]
        axes = [_axis(known(values[:, j]), robust, deskew) for j in numbers]
        floors, centres, scales, skews = np.array(axes).reshape(-1, 4).T
        categories = []
        for j in columns:
            if features[j].is_category:
                last = min(len(features[j].categories), _MOST_AXES)
                codes = np.minimum(known(values[:, j]), last).astype(np.intp)
                categories.append((j, np.bincount(codes, minlength=last + 1) / len(codes)))
        blank = cls(numbers, categories, floors, centres, scales, skews, np.eye(len(numbers)))
        precision = _precision(blank.standardised(values[:5_000]))
        return cls(numbers, categories, floors, centres, scales, skews, precision)

    def standardised(self, values: Floats) -> Floats:
        """Give the numbers alone, with NaN for unknowns."""
        points = np.ascontiguousarray(values[:, self.numbers])
        for j in np.flatnonzero(~np.isnan(self.floors)):
            points[:, j] = np.log(np.maximum(points[:, j], self.floors[j]))
        points = np.clip((points - self.centres) / self.scales, -_FARTHEST, _FARTHEST)
        for j in np.flatnonzero(self.skews):
            long = self.skews[j] * points[:, j] > 0
            points[long, j] = np.log1p(self.skews[j] * points[long, j]) / self.skews[j]
        return points

    def points(self, values: Floats) -> Floats:
        points = self.standardised(values)
        unknown = np.isnan(points)
        points[unknown] = 0
        rows = np.flatnonzero(unknown.any(axis=1))
        size = max(2_000_000 // max(self.precision.size, 1), 1)
        for start in range(0, len(rows), size):
            some = rows[start : start + size]
            points[some] = self._predicted(points[some], unknown[some])
        parts = [points]
        for column, shares in self.categories:
            codes = np.minimum(values[:, [column]], len(shares) - 1)
            parts.append(np.where(np.isnan(codes), shares, codes == np.arange(len(shares))))
        return np.hstack(parts) if self.categories else points

    def _predicted(self, points: Floats, unknown: Bools) -> Floats:
        # At the conditional mean, an unknown's row of the precision matrix gives zero.
        system = np.where(unknown[:, :, None], self.precision, np.eye(points.shape[1]))
        solved: Floats = np.linalg.solve(system, points[:, :, None])[:, :, 0].astype(np.float64)
        return np.where(unknown, solved, points)


def _axis(values: Floats, robust: bool, deskew: bool) -> tuple[float, float, float, float]:
    floor, skew = np.nan, 0.0
    if deskew:
        skew = _skew(values)
        least = np.quantile(values, 0.005, method="higher")
        if skew > 0 and least > 0 and abs(_skew(np.log(values[values > 0]))) < skew:
            floor = values[values > 0].min() / 2
            values = np.log(np.maximum(values, floor))
            skew = _skew(values)
        skew = skew if abs(skew) > 0.2 else 0.0
    if robust:
        ends = (
            np.sort(values)[[len(values) // 200 + 1, -2 - len(values) // 200]]
            if len(values) > 9
            else None
        )
        if ends is not None and ends[0] < ends[1]:
            width = ends[1] - ends[0]
            values = np.clip(values, ends[0] - width, ends[1] + width)
    varies = values.min() < values.max()
    return floor, float(values.mean()), float(values.std()) if varies else 1.0, skew


def _skew(values: Floats) -> float:
    low, middle, high = np.quantile(values, [0.1, 0.5, 0.9])
    if low == middle or middle == high:
        return float(np.sign(high + low - 2 * middle))
    return float(np.clip(np.log((high - middle) / (middle - low)) / 1.28, -3, 3))


def _precision(points: Floats) -> Floats:
    """Invert the covariance, each entry from the rows where both of its columns are known."""
    present = (~np.isnan(points)).astype(np.float64)
    filled = np.clip(np.nan_to_num(points), -4, 4)
    spread, axes = np.linalg.eigh(filled.T @ filled / np.maximum(present.T @ present, 1))
    return np.asarray((axes / np.maximum(spread, 0.01)) @ axes.T)


def on_grid(values: Floats) -> Floats:
    """Round so that sums of products are exact, and so the same in a batch of any size."""
    return np.clip(np.rint(values * 4096), -(2**21), 2**21) / 4096
