"""A number that is far from its account's own, in ratio and against that account's own spread."""

from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Self

import numpy as np

from offbeat.arrays import Floats, Ints
from offbeat.outliers.accounts.purchases import Purchases, sums
from offbeat.outliers.features import known

_HIGH, _LOW = 3e-4, 3e-6  # chances of a false alarm; a small amount seldom matters
_HABIT = 0.002  # refunds or zeros that are commoner than this are part of the business


@dataclass(frozen=True, eq=False)
class Medians:
    """Each account's values in order, so that its median can leave any one of them out."""

    ordered: Floats
    starts: Ints
    counts: Ints
    ranks: Ints  # of each row that it was made from; past the end where the row is not counted

    @classmethod
    def of(cls, values: Floats, rows: Purchases) -> Self:
        used = np.flatnonzero(~np.isnan(values) & (rows.accounts < rows.known))
        order = used[np.argsort(values[used])]
        order = order[np.argsort(rows.accounts[order], kind="stable")]
        counts = np.bincount(rows.accounts[used], minlength=rows.known + 1)
        starts = counts.cumsum() - counts
        ranks = np.full(len(values), len(values))
        ranks[order] = np.arange(len(order)) - starts[rows.accounts[order]]
        return cls(np.append(values[order], 0.0), starts, counts, ranks)

    def of_others(self, accounts: Ints, own: bool, near: float) -> tuple[Floats, Ints]:
        """Give each row the median of its account's other rows, and how many those are.

        Of the points between two middle values, the median is the one closest to `near`.
        """
        counts = self.counts[accounts]
        ranks = self.ranks if own else counts
        counts = counts - (ranks < counts)
        low, high = (
            self.ordered[
                np.minimum(self.starts[accounts] + at + (at >= ranks), len(self.ordered) - 1)
            ]
            for at in (np.maximum(counts - 1, 0) // 2, counts // 2)
        )
        return np.where(counts > 0, np.clip(near, low, high), near), counts


@dataclass(frozen=True, eq=False)
class Amount:
    column: int
    # Of the population.
    unit: float  # numbers well above this are compared by ratio
    refunds: bool  # a negative number is judged by its size
    zeros: bool  # a zero is not judged
    centre: float = 0.0
    within: float = 1.0  # spreads inside accounts and between them, in logarithms
    between: float = 0.0
    power: float = 0.0  # makes the departures from an account's median symmetric
    spread: float = 1.0  # their mean size
    trust: float = 10.0  # how many rows that spread counts for in an account's own
    low: float = -np.inf
    high: float = np.inf
    # Of the accounts.
    medians: Medians | None = None
    sizes: Floats | None = None  # of each row's departure, capped
    totals: Floats | None = None

    @classmethod
    def fit(cls, history: Purchases, column: int, tests: int) -> Self:
        values = known(history.values[:, column])
        sizes = np.abs(values[values != 0])
        negative = float((values < 0).mean())
        unit = float(np.quantile(sizes, 0.02) if negative < 0.3 else 100 * np.median(sizes))
        zeros = float((values == 0).mean()) > _HABIT and negative < 0.3
        self = cls(column, unit, _HABIT < negative < 0.3, zeros)
        logs = self._logs(history)
        centre = float(np.median(known(logs)))
        medians = Medians.of(logs, history)
        middles, counts = medians.of_others(history.accounts, True, centre)
        settled = ~np.isnan(logs) & (counts >= min(5, counts[~np.isnan(logs)].max()))
        apart = (logs - middles)[settled]
        overall = max(float(known(logs).std()), 1e-9)
        within = 1.48 * float(np.median(np.abs(apart))) or overall / 10
        between = float(np.sqrt(max(overall**2 - within**2, 0)))
        below, above = np.quantile(apart, [0.1, 0.9])
        powers = np.linspace(-0.5, 1, 7)
        lopsided = [abs(_bend(above, p) + _bend(below, p)) + 1e-9 * abs(p) for p in powers]
        power = float(powers[np.argmin(lopsided)])
        self = replace(self, centre=centre, within=within, between=between, power=power)
        self = replace(self, spread=0.8 * within).with_history(history)._with_spread(history)
        scores = known(self._scores(history, own=True))
        # Where tails are longer than normal ones, the limits are farther out in step.
        ends = np.quantile(scores, [0.05, 0.95]) / 1.645 if len(scores) >= 100 else (0, 0)
        normal = NormalDist().inv_cdf
        low, high = normal(_LOW / tests) * max(-ends[0], 1), normal(_HIGH / tests) * max(ends[1], 1)
        return replace(self, low=float(low), high=float(-high))

    def _with_spread(self, history: Purchases) -> Self:
        """Trust the common spread as far as accounts differ no more than chance makes them."""
        assert self.medians is not None
        assert self.totals is not None
        counts = self.medians.counts
        spreads = (self.totals / np.maximum(counts, 1))[counts >= 5]
        if not len(spreads) or np.median(spreads) < self.spread / 10:
            return self
        spread = float(np.median(spreads))
        chance = 0.57  # the squared relative error of the size of one normal value
        real = np.mean(np.square(spreads / spread - 1) - chance / counts[counts >= 5])
        return replace(self, spread=spread, trust=float(np.clip(chance / max(real, 1e-9), 4, 20)))

    def with_history(self, history: Purchases) -> Self:
        self = replace(self, medians=Medians.of(self._logs(history), history))
        sizes = np.abs(self._departures(history, own=True)[0])
        typical = Medians.of(sizes, history).of_others(history.accounts, False, 0)[0]
        sizes = np.nan_to_num(np.minimum(sizes, 3 * np.maximum(typical, self.spread)))
        sizes[history.accounts == history.known] = 0
        return replace(self, sizes=sizes, totals=sums(history.accounts, sizes, history.known))

    def strength(self, rows: Purchases, own: bool) -> Floats:
        scores = np.nan_to_num(self._scores(rows, own))
        return np.maximum(scores / self.high, scores / self.low)

    def _logs(self, rows: Purchases) -> Floats:
        values = rows.values[:, self.column]
        values = np.where(values == 0, np.nan, values) if self.zeros else values
        return np.arcsinh((np.abs(values) if self.refunds else values) / self.unit)

    def _departures(self, rows: Purchases, own: bool) -> tuple[Floats, Ints]:
        assert self.medians is not None
        middles, counts = self.medians.of_others(rows.accounts, own, self.centre)
        # The population's say fades fast, or an account that always spends a lot would be flagged.
        say = min(self.within**2 / max(self.between**2, 1e-18), 0.5)
        borrowed = say / (say + np.square(counts))
        doubt = 1.57 * np.square(1 - borrowed) / np.maximum(counts, 1)
        doubt += np.square(borrowed * self.between / self.within)
        apart = self._logs(rows) - middles - borrowed * (self.centre - middles)
        return _bend(apart / np.sqrt(1 + doubt), self.power), counts

    def _scores(self, rows: Purchases, own: bool) -> Floats:
        assert self.totals is not None
        departures, counts = self._departures(rows, own)
        totals = self.totals[rows.accounts] - (self.sizes if own and self.sizes is not None else 0)
        spreads = (totals + self.trust * self.spread) / (counts + self.trust)
        return np.asarray(departures / (1.2533 * np.maximum(spreads, self.spread / 3)))


def _bend(logs: Floats, power: float) -> Floats:
    """Apply Box and Cox's transformation to ratios. Past a ratio of e² it goes on in a line."""
    if not power:
        return logs
    near = np.clip(logs, -2, 2)
    return np.expm1(power * near) / power + (logs - near) * max(np.exp(2 * power), 1.0) ** (
        logs > 0
    )
