"""The test of a group's scores against those of the rows around it."""

import math
from typing import Any, NamedTuple

import numpy as np

from offbeat.data.arrays import Floats, Ints

_FAR = 35  # standard errors. Beyond this a tail is too small for a float


class Spread(NamedTuple):
    """How the scores of some rows are distributed. Each is one value, or one for each test."""

    count: Any
    mean: Any
    variance: Any
    low: Any
    high: Any

    @classmethod
    def of(cls, histogram: Ints) -> "Spread":
        scores, n = np.arange(len(histogram)), max(histogram.sum(), 1)
        mean, held = histogram @ scores / n, np.flatnonzero(histogram)
        variance = histogram @ (scores - mean) ** 2 / n
        return cls(histogram.sum(), mean, variance, *(held[[0, -1]] if len(held) else (0, 0)))


@np.errstate(all="ignore")  # a group may be empty, or be all the rows
def deviates(count: Any, total: Any, among: Spread) -> Floats:
    """Say how far each group's scores are from what chance gives, in normal standard errors.

    The usual z overrates a small group with a rare outcome. This is the signed root of Hoeffding's
    (1963) bound for scores with this variance and range, which for a share is the binomial's.
    """
    excess, n = total - count * among.mean, np.minimum(count, among.count - count)
    # The smaller side is tested, less half a row's worth for continuity.
    is_high = (excess > 0) == (n == count)
    room = np.where(is_high, among.high - among.mean, among.mean - among.low)
    shift = np.maximum(abs(excess) - (among.high - among.low) / 2, 0) / n
    usual = among.variance / (among.variance + room**2)
    seen = np.minimum(usual + (1 - usual) * shift / room, 1 - 1e-15)
    divergence = seen * np.log(seen / usual) + (1 - seen) * np.log((1 - seen) / (1 - usual))
    squared = 2 * n * divergence / (1 - n / among.count)
    return np.asarray(np.sign(excess) * np.sqrt(np.nan_to_num(squared, posinf=0).clip(0)))


def log_p_of(z: float) -> float:
    """Give the log of both tails of the normal. SciPy's takes longer to import than a search."""
    return math.log(math.erfc(abs(z) / math.sqrt(2))) if abs(z) < _FAR else -(z**2) / 2


def intraclass_correlation(spread: Spread, n_units: float, sizes: float, between: float) -> float:
    """Say how alike one unit's scores are, by analysis of variance, erring high by one error.

    `sizes` is the sum of the units' squared rows, and `between` that of their total² / rows.
    """
    n = spread.count
    if not (1 < n_units < n and spread.variance):
        return float(n_units == 1)
    between -= n * spread.mean**2
    within = max(n * spread.variance - between, 0) / (n - n_units)
    across = between / (n_units - 1) * (1 + math.sqrt(2 / (n_units - 1)))
    size = (n - sizes / n) / (n_units - 1)
    return float(np.clip((across - within) / (across + (size - 1) * within), 0, 1))


def explained_share(table: Ints, spread: Spread) -> float:
    """Give the share of the scores' variance that groups with these counts and totals explain.

    It is adjusted for their number, and is of the rows that are in one.
    """
    counts, totals = table[:, table[0] > 0].astype(float)
    if (n := counts.sum()) <= len(counts) or not spread.variance:
        return 0.0
    between = (totals**2 / counts).sum() - totals.sum() ** 2 / n
    return float((between / spread.variance - len(counts) + 1) / (n - len(counts) + 1))
