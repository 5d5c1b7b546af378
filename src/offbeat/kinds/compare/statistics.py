"""Whether a share differs between two sides, and whether by more than its parts predict."""

import math
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints
from offbeat.stats.significance import log_p_both_ways

SHIFT = ("count", "antecedent_count", "baseline_count", "baseline_antecedent_count")
SLIGHT = math.log(1.2)  # an odds ratio. Lower than for a link: from 25% to 30% is news
_MOVED = 4  # χ², from which the change in other rows is a prediction and not noise


class Shift(NamedTuple):
    """So many of so many rows have an outcome, on the new side and in the baseline."""

    count: Ints  # type: ignore[assignment]
    total: Ints
    old_count: Ints
    old_total: Ints

    def without(self, other: Self) -> Self:
        return type(self)(*(a - b for a, b in zip(self, other, strict=True)))

    def take(self, places: Ints) -> Self:
        return type(self)(*(one[places] for one in self))

    @property
    def shares(self) -> tuple[Floats, Floats]:
        return self.count / self.total.clip(1), self.old_count / self.old_total.clip(1)

    @property
    def chi_squared(self) -> Floats:
        a, m, b, n = (one.astype(float) for one in self)
        return np.asarray(
            (a * n - b * m) ** 2 * (m + n) / (m * n * (a + b) * (m + n - a - b)).clip(1)
        )

    @property
    def bits(self) -> Floats:
        """The log-likelihood ratio: what knowing the sides saves in telling who has the outcome."""
        from scipy.special import xlogy

        def cost(count: Ints, total: Ints) -> Floats:
            return np.asarray(
                xlogy(total, total) - xlogy(count, count) - xlogy(total - count, total - count)
            )

        apart = cost(self.count, self.total) + cost(self.old_count, self.old_total)
        together = cost(self.count + self.old_count, self.total + self.old_total)
        return np.asarray((together - apart).clip(0) / np.log(2))

    def log_p(self) -> Floats:
        a, m, b, n = self
        return log_p_both_ways(a, m, a + b, m + n, a * n >= b * m)

    def beyond(self, others: Self) -> Self:
        """Move the baseline as far towards the new side as the shift in other rows could take it.

        That shift may carry over as a ratio of the outcome's share, of the rest's, or of the odds,
        or as a difference. The prediction counts as a sample of the size that has its precision.
        """
        (new, old), n = self.shares, self.old_total
        p = (self.old_count + 0.5) / (n + 1)
        after, before = ((c + 0.5) / (t + 1) for c, t in (others[:2], others[2:]))
        odds = p / (1 - p) * after / (1 - after) * (1 - before) / before
        ways = [
            old,
            p * after / before,
            1 - (1 - p) * (1 - after) / (1 - before),
            odds / (1 + odds),
            p + after - before,
        ]
        nearest = new.clip(np.min(ways, axis=0), np.max(ways, axis=0)).clip(1e-9, 1 - 1e-9)
        variance = sum(
            1 / (c + 0.5) + 1 / (t - c + 0.5) for c, t in (self[2:], others[:2], others[2:])
        )
        size = np.minimum(n, np.ceil(1 / (nearest * (1 - nearest) * variance))).astype(np.int64)
        applies = (others.chi_squared >= _MOVED) & (abs(new - nearest) < abs(new - old))
        count = np.where(applies, np.round(nearest * size).astype(np.int64), self.old_count)
        return self._replace(old_count=count, old_total=np.where(applies, size, n))


def shift_of(frame: pl.DataFrame) -> Shift:
    return Shift(*(frame[name].to_numpy() for name in SHIFT))
