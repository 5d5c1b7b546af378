"""A motif as a 2×2 table: the occurrences of its middle, by the events on either side of it."""

from typing import NamedTuple, Self

import numpy as np

from offbeat.data.arrays import Floats
from offbeat.stats.significance import log_p_both_ways


class Tables(NamedTuple):
    """The counts of some runs, and of their first, their last and their middle events."""

    count: Floats  # type: ignore[assignment]
    prefix: Floats
    suffix: Floats
    middle: Floats

    @property
    def expected(self) -> Floats:
        return np.asarray(self.prefix * self.suffix / self.middle.clip(1))

    @property
    def variance(self) -> Floats:
        """Schbath's, given the counts of all the runs that are one event shorter."""
        rest = (self.middle - self.prefix) * (self.middle - self.suffix) / self.middle.clip(1) ** 2
        return np.asarray(self.expected * rest)

    @property
    def z(self) -> Floats:
        return np.asarray((self.count - self.expected) / np.sqrt(self.variance.clip(1e-9)))

    @property
    def cells(self) -> Floats:
        """With both its ends, with the first alone, with the last alone, and with neither."""
        a, b, c = self.count, self.prefix - self.count, self.suffix - self.count
        return np.array([a, b, c, self.middle - a - b - c]).clip(0)

    def pooled(self, other: Self) -> Self:
        """Make one table whose count and expectation are the sums of the two tables'."""
        count, prefix, _, middle = np.array(self) + np.array(other)
        suffix = (self.expected + other.expected) * middle / prefix.clip(1)
        return type(self)(count, prefix, suffix, middle)

    def log_p(self) -> Floats:
        a, b, c, d = self.cells.round().astype(np.int64)
        return log_p_both_ways(a, a + b, a + c, a + b + c + d, self.count > self.expected)


def log_odds_ratio(cells: Floats) -> Floats:
    """With Haldane's correction, unless a margin is empty: such a table says nothing."""
    a, b, c, d = cells
    is_telling = np.minimum(np.minimum(a + b, c + d), np.minimum(a + c, b + d)) > 0.5
    return np.asarray(np.log((a + 0.5) * (d + 0.5) / (b + 0.5) / (c + 0.5)) * is_telling)
