"""Rows as points, so that distances between them mean something."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from offbeat.data.arrays import Bools, Floats
from offbeat.outliers.chunks import sample_of
from offbeat.outliers.features import Feature, observed

# The first three bound the cost of a row. That of predicting its unknowns is cubic in its numbers.
_MOST_AXES = 30  # for one column's categories; the rarer ones share an axis
_DONORS = 500  # complete rows that unknowns are filled from
_MOST_PREDICTED = 100  # with more numbers than this, the donor's value is left as it is
_FARTHEST = 1e9  # in standard deviations, so that squares stay finite in single precision
_NINTH_DECILE = 1.28  # of the standard normal law


@dataclass(frozen=True, eq=False)
class Space:
    """Numbers in standard deviations, and an axis for each category.

    An unknown is never odd: it is filled from the nearest complete row (hot-deck imputation), and
    a number is then moved as the row's other numbers predict.
    """

    numbers: Sequence[int]
    categories: Sequence[tuple[int, int]]  # a column, and how many axes it has
    floors: Floats  # the least value of a column taken in logarithms; NaN for the others
    centres: Floats
    scales: Floats
    skews: Floats
    precision: Floats
    donors: Floats  # complete and ordinary points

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
        axes = [_axis(observed(values[:, j]), robust, deskew) for j in numbers]
        floors, centres, scales, skews = np.array(axes).reshape(-1, 4).T
        categories = [
            (j, min(len(features[j].categories), _MOST_AXES) + 1)
            for j in columns
            if features[j].is_category
        ]
        blank = cls(numbers, categories, floors, centres, scales, skews, np.empty(0), np.empty(0))
        points = blank._with_unknowns(values[sample_of(len(values), 5_000, 0)])
        donors = points[(np.abs(points) < 3).all(axis=1)]
        donors = donors[sample_of(len(donors), _DONORS, 0)]
        if not len(donors):
            donors = np.nan_to_num(points).mean(axis=0, keepdims=True)
        precision = _precision(points[:, : len(numbers) * (len(numbers) <= _MOST_PREDICTED)])
        return replace(blank, precision=precision, donors=on_grid(donors))

    def scaled(self, values: Floats) -> Floats:
        """Give the numbers alone, unknowns kept."""
        points = np.ascontiguousarray(values[:, self.numbers])
        for j in np.flatnonzero(~np.isnan(self.floors)):
            points[:, j] = np.log(np.maximum(points[:, j], self.floors[j]))
        points = np.clip((points - self.centres) / self.scales, -_FARTHEST, _FARTHEST)
        for j in np.flatnonzero(self.skews):
            long = self.skews[j] * points[:, j] > 0
            points[long, j] = np.log1p(self.skews[j] * points[long, j]) / self.skews[j]
        return points

    def misses(self, values: Floats) -> Floats:
        """Give how far each number is from what the row's other numbers predict."""
        points = np.nan_to_num(self.scaled(values))
        if not len(self.precision):
            return points
        return np.asarray(points @ self.precision / np.sqrt(self.precision.diagonal()))

    def has_numbers(self, values: Floats) -> Bools:
        """Mark the rows that have numbers to set against each other."""
        return np.asarray((~np.isnan(values[:, self.numbers])).sum(axis=1) > 1)

    def _with_unknowns(self, values: Floats) -> Floats:
        parts = [self.scaled(values)]
        for column, axes in self.categories:
            codes = np.minimum(values[:, [column]], axes - 1)
            parts.append(np.where(np.isnan(codes), np.nan, codes == np.arange(axes)))
        return np.hstack(parts) if self.categories else parts[0]

    def points(self, values: Floats) -> Floats:
        points = self._with_unknowns(values)
        rows = np.flatnonzero(np.isnan(points).any(axis=1))
        size = max(1_000_000 // max(self.precision.size, _DONORS), 1)
        for start in range(0, len(rows), size):
            some = rows[start : start + size]
            points[some] = self._filled(points[some])
        return points

    def _filled(self, points: Floats) -> Floats:
        unknown = np.isnan(points)
        given = on_grid(np.nan_to_num(points))
        squares = ~unknown @ np.square(self.donors).T - 2 * given @ self.donors.T
        filled = self.donors[squares.argmin(axis=1)]
        if n := len(self.precision):
            # At the conditional mean, an unknown's row of the precision matrix gives zero.
            system = np.where(unknown[:, :n, None], self.precision, np.eye(n))
            apart = np.nan_to_num(points - filled)[:, :n, None]
            filled[:, :n] += np.linalg.solve(system, apart)[:, :, 0]
        return np.where(unknown, filled, points)


def _axis(values: Floats, robust: bool, deskew: bool) -> tuple[float, float, float, float]:
    """Give a number's floor, centre, scale and skew, as `Space` keeps them."""
    floor, skew = np.nan, 0.0
    if deskew:
        skew = _skew(values)
        least = np.quantile(values, 0.005, method="higher")
        if skew > 0 and least > 0 and abs(_skew(np.log(values[values > 0]))) < skew:
            floor = values[values > 0].min() / 2
            values = np.log(np.maximum(values, floor))
            skew = _skew(values)
        skew = skew if abs(skew) > 0.2 else 0.0
    if robust and len(values) >= 10:
        skipped = len(values) // 200 + 1
        low, high = np.sort(values)[[skipped, -1 - skipped]]
        if low < high:
            values = np.clip(values, 2 * low - high, 2 * high - low)
    scale = float(values.std()) if values.min() < values.max() else 0.0
    return floor, float(values.mean()), scale or 1.0, skew


def _skew(values: Floats) -> float:
    """Estimate the g of Tukey's g-distribution from the outer deciles."""
    low, middle, high = np.quantile(values, [0.1, 0.5, 0.9])
    if low == middle or middle == high:
        return float(np.sign(high + low - 2 * middle))
    return float(np.clip(np.log((high - middle) / (middle - low)) / _NINTH_DECILE, -3, 3))


def _precision(points: Floats) -> Floats:
    """Invert the covariance, each entry from the rows where both of its columns are known."""
    present = (~np.isnan(points)).astype(np.float64)
    filled = np.clip(np.nan_to_num(points), -4, 4)
    spread, axes = np.linalg.eigh(filled.T @ filled / np.maximum(present.T @ present, 1))
    return np.asarray((axes / np.maximum(spread, 0.01)) @ axes.T)


def on_grid(values: Floats) -> Floats:
    """Round so that sums of products are exact, and so the same in a batch of any size."""
    return np.asarray(np.clip(np.rint(values * 4096), -(2**21), 2**21) / 4096)
