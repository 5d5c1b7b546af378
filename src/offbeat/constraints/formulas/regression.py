"""Regression that a few wrong rows cannot sway, to find the columns that a formula may join."""

import math
from typing import NamedTuple

import numpy as np

from offbeat.data.arrays import Bools, Floats

TRUSTED = 0.9  # of the rows: twice as many are set aside as may break a constraint
FEWEST_ROWS = 20  # fewer can be fitted by luck
_CONCENTRATIONS = 4  # rounds of trimming; an exact fit is reached in two or three
_MOST_CHOSEN = 6  # a formula's four operands, and two proxies that may come first
_CLIPPED = 0.025  # at each end of a column, in screening
_DEVIATIONS = 4.5  # of a correlation by chance, which one in 100,000 unrelated columns reaches


class Fit(NamedTuple):
    weights: Floats
    offset: float
    residuals: Floats  # NaN where a value is unknown
    spread: float


def spread_of(residuals: Floats) -> float:
    """Give the size that the trusted share of them stays within."""
    sizes = np.abs(residuals[~np.isnan(residuals)])
    if not len(sizes):
        return math.inf
    place = int(TRUSTED * (len(sizes) - 1))
    return float(np.partition(sizes, place)[place])


def scatter_of(values: Floats) -> float:
    known = values[np.isfinite(values)]
    return spread_of(known - np.median(known)) if len(known) else 0.0


def robust_fit(y: Floats, x: Floats) -> Fit | None:
    """Least trimmed squares, by Rousseeuw and Van Driessen's concentration steps."""
    every = np.column_stack([x, y])
    is_known = np.isfinite(every).all(axis=1)
    known = every[is_known]
    if len(known) < FEWEST_ROWS:
        return None
    ordered, edge = np.sort(known, axis=0), int(_CLIPPED * len(known))
    centre, scale = ordered[len(known) // 2], ordered[-1 - edge] - ordered[edge]
    scale = np.where(scale > 0, scale, np.maximum(ordered[-1] - ordered[0], 1e-300))
    # It starts from the rows that are extreme in no column.
    kept = ((known >= ordered[edge]) & (known <= ordered[-1 - edge])).all(axis=1)
    known = (known - centre) / scale
    design, target = np.column_stack([known[:, :-1], np.ones(len(known))]), known[:, -1]
    for _ in range(_CONCENTRATIONS):
        solution = np.linalg.lstsq(design[kept], target[kept], rcond=1e-10)[0]
        errors = target - design @ solution
        spread = spread_of(errors)
        kept = np.abs(errors) <= max(spread, 1e-12)
    weights = solution[:-1] * scale[-1] / scale[:-1]
    residuals = np.full(len(y), np.nan)
    residuals[is_known] = errors * scale[-1]
    offset = centre[-1] + solution[-1] * scale[-1] - weights @ centre[:-1]
    return Fit(weights, float(offset), residuals, spread * scale[-1])


class Stepwise:
    """Forward selection of the columns that best predict another."""

    def __init__(self, values: Floats) -> None:
        self.values = values
        self.tamed = np.column_stack([_tamed(column) for column in values.T])
        self.squares = self.tamed**2

    def chosen_for(self, target: int) -> tuple[list[int], Fit | None]:
        y, chosen, fit = self.values[:, target], list[int](), None
        residuals, kept = self.tamed[:, target], np.isfinite(y)
        while len(chosen) < _MOST_CHOSEN and kept.sum() >= FEWEST_ROWS:
            correlations = self._partial_correlations(residuals, kept, chosen)
            correlations[[target, *chosen]] = 0
            best = int(correlations.argmax())
            if correlations[best] < min(_DEVIATIONS / math.sqrt(kept.sum()), 0.5):
                break
            if (better := robust_fit(y, self.values[:, [*chosen, best]])) is None:
                break
            chosen, fit = [*chosen, best], better
            if fit.spread <= 1e-10 * scatter_of(y):
                break
            kept, residuals = np.abs(fit.residuals) <= fit.spread, fit.residuals
        return chosen, fit

    def _partial_correlations(self, residuals: Floats, kept: Bools, chosen: list[int]) -> Floats:
        """Correlate each column with the residuals, leaving out what the chosen ones say of it."""
        basis = np.linalg.qr(np.column_stack([kept, self.tamed[:, chosen] * kept[:, None]]))[0]
        residuals = np.where(kept, residuals, 0)
        residuals -= basis @ (basis.T @ residuals)
        sizes = kept @ self.squares
        left = sizes - ((basis.T @ self.tamed) ** 2).sum(axis=0)
        norms = np.sqrt(
            np.where(left > 1e-9 * sizes, left, np.inf) * max(residuals @ residuals, 1e-300)
        )
        return np.asarray(np.abs(residuals @ self.tamed) / norms)


def _tamed(values: Floats) -> Floats:
    """Pull in a column's extremes, put its unknowns in the middle, and scale it."""
    known = np.sort(values[np.isfinite(values)])
    if len(known) < FEWEST_ROWS or known[0] == known[-1]:
        return np.zeros(len(values))
    edge = int(_CLIPPED * len(known))
    low, high = (
        (known[edge], known[-1 - edge]) if known[edge] < known[-1 - edge] else known[[0, -1]]
    )
    tamed = (values.clip(low, high) - known[len(known) // 2]) / (high - low)
    return np.where(np.isfinite(values), tamed, 0)
