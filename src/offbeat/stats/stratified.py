"""2×2 tables within strata (Mantel and Haenszel, 1959)."""

from typing import NamedTuple, Self

import numpy as np

from offbeat.data.arrays import Floats, Ints
from offbeat.stats.basket_sizes import log_poisson_tail


class Stratified(NamedTuple):
    """For each link, and each way to stratify it."""

    expected: Floats  # rows with both sides, if they are unrelated within each stratum
    variance: Floats
    # Each side's sum of squares within the strata: 0 where they decide it.
    given_spread: Floats
    outcome_spread: Floats

    @classmethod
    def of(cls, margins: Floats, starts: Ints) -> Self:
        """Take three margins by link and stratum. Each way's strata begin at one of `starts`."""
        rows, given, outcome = margins
        n, freedom = rows.clip(1), (rows - 1).clip(1)
        a, b = given * (rows - given) / freedom, outcome * (rows - outcome) / freedom
        terms = given * outcome / n, a * b * freedom / n**2, a, b
        return cls(*(np.add.reduceat(term, starts, axis=1) for term in terms))

    def effect(self, excess: Floats) -> Floats:
        """Give Peto's log odds ratio, which stays finite where a cell is empty."""
        return np.asarray(excess / self.variance.clip(1e-9))

    def log_p(self, excess: Floats) -> Floats:
        """Test by a Poisson count with the same variance, as a normal one flatters few rows."""
        mean = self.variance.clip(1e-9)
        return log_poisson_tail((mean + excess).clip(0).astype(np.int64), mean, upper=True)
