"""A number that is far from its account's own, in ratio and against that account's own spread.

The score is a robust z-score, by the median and the MAD of the account's other rows. Both are
shrunk towards the population's (empirical Bayes), since most accounts have few rows.
"""

from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Self

import numpy as np

from offbeat.data.arrays import Floats, Ints
from offbeat.outliers.accounts.medians import Medians
from offbeat.outliers.accounts.purchases import Alarms, KeyCounts, Purchases
from offbeat.outliers.features import observed
from offbeat.outliers.fences import fit_fence

# The first six are rules of thumb.
_HIGH, _LOW = 3e-4, 3e-6  # chances of a false alarm; a small amount seldom matters
_HABIT = 0.002  # refunds or zeros that are commoner than this are part of the business
_REGULAR = 3  # other occasions with the very same number, as a rent has, that make it ordinary
_OFTEN = 20  # rows at some height that make that height a habit of the account
_SETTLED = 5  # rows that an account needs to inform the population
_LEAST_SPREAD = 1 / 3  # of the common one, or any change in a fixed payment would be flagged
_POWERS = (0.0, 0.25, -0.25, 0.5, -0.5, 0.75, 1.0)  # for Box and Cox; a tie goes to the mildest
_NORMAL_MAD = 0.6745  # the median absolute deviation (MAD) of the standard normal law
_LOG_MAD_VARIANCE = 1.36  # the variance of the logarithm of a normal sample's MAD, times its size


@dataclass(frozen=True)
class Population:
    """How a number varies inside accounts and between them."""

    unit: float  # numbers well above this are compared by ratio
    refunds: bool  # a negative number is judged by its size
    zeros: bool  # a zero is not judged
    centre: float = 0.0  # this and the next two are in logarithms
    within: float = 1.0
    between: float = 0.0
    power: float = 0.0  # makes the departures from an account's median symmetric
    spread: float = 1.0  # their median size
    variety: float = 0.1  # the variance among accounts of the logarithm of that size
    low: float = -np.inf  # the limits of a departure, in standard deviations
    high: float = np.inf

    @classmethod
    def fit(cls, values: Floats, history: Purchases) -> Self:
        present = observed(values)
        sizes, negative = np.abs(present[present != 0]), float((present < 0).mean())
        signed = negative >= 0.3  # as a balance or a longitude is, for which ratios mean nothing
        unit = float(100 * np.median(sizes) if signed else np.quantile(sizes, 0.02))
        zeros = not signed and float((present == 0).mean()) > _HABIT
        self = cls(unit, not signed and negative > _HABIT, zeros)
        logs = self.logs(values)
        centre = float(np.median(observed(logs)))
        middles, counts = Medians.of(logs, history).of_others(history.accounts, True, centre)
        apart = observed((logs - middles)[counts >= min(_SETTLED, counts[~np.isnan(logs)].max())])
        # Where most rows repeat their account's number exactly, a tenth of it is the spread.
        within = float(np.median(np.abs(apart))) / _NORMAL_MAD
        within = within or 0.1 * min(float(np.mean(np.abs(observed(logs)))), 1)
        between = float(np.sqrt(max(observed(logs).var() - within**2, 0)))
        below, above = np.quantile(apart, [0.1, 0.9])
        power = min(_POWERS, key=lambda p: abs(_box_cox(above, p) + _box_cox(below, p)))
        spread = _NORMAL_MAD * within
        return replace(
            self, centre=centre, within=within, between=between, power=power, spread=spread
        )

    def logs(self, values: Floats) -> Floats:
        values = np.where(values == 0, np.nan, values) if self.zeros else values
        return np.arcsinh((np.abs(values) if self.refunds else values) / self.unit)

    def departures(self, values: Floats, accounts: Ints, medians: Medians, own: bool) -> Floats:
        """Set each value against its account's median, allowing for how little may be known."""
        middles, counts = medians.of_others(accounts, own, self.centre)
        # The population's say fades fast, or an account that always spends a lot would be flagged.
        say = min(self.within**2 / max(self.between**2, 1e-18), 0.5)
        borrowed = say / (say + np.square(counts))
        doubt = np.pi / 2 * np.square(1 - borrowed) / np.maximum(counts, 1)
        doubt += np.square(borrowed * self.between / self.within)
        apart = self.logs(values) - middles - borrowed * (self.centre - middles)
        return _box_cox(apart / np.sqrt(1 + doubt), self.power)

    def with_variety(self, sizes: Medians) -> Self:
        """Learn how far accounts' spreads differ, beyond what chance would make them."""
        settled = np.flatnonzero(sizes.counts >= _SETTLED)
        spreads, counts = sizes.of_others(settled, False, self.spread)
        if len(settled) < _SETTLED:
            return self
        logs = np.log(np.maximum(spreads / self.spread, _LEAST_SPREAD))
        seen = (np.median(np.abs(logs - np.median(logs))) / _NORMAL_MAD) ** 2
        return replace(
            self, variety=max(float(seen - np.median(_LOG_MAD_VARIANCE / counts)), 0.005)
        )

    def spreads(self, accounts: Ints, sizes: Medians, own: bool) -> Floats:
        """Shrink each account's spread to the common one, by two standard errors at most."""
        spreads, counts = sizes.of_others(accounts, own, self.spread)
        logs = np.log(np.maximum(spreads / self.spread, _LEAST_SPREAD))
        error = _LOG_MAD_VARIANCE / np.maximum(counts, 1)
        most = 2 * np.sqrt(error)
        shrunk = logs - np.clip(logs * error / (error + self.variety), -most, most)
        return np.asarray(self.spread / _NORMAL_MAD * np.exp(shrunk))

    def with_limits(self, scores: Floats, tests: int) -> Self:
        """Where tails are longer than normal ones, the limits are farther out in step."""
        from scipy.special import stdtrit

        ordered, normal = np.sort(observed(scores)), NormalDist().inv_cdf
        longer = np.quantile(ordered, 0.95) / normal(0.95) if len(ordered) >= 100 else 1
        # A small amount seldom matters, so it must also stand clear of the others.
        low = min(fit_fence(ordered, _LOW / tests).low, normal(_LOW / tests))
        # Student's law allows for a spread that was learnt from a handful of rows.
        high = -stdtrit(max(len(ordered) / 2, 1), _HIGH / tests) * max(longer, 1)
        return replace(self, low=min(low, -float(high)), high=float(high))


@dataclass(frozen=True, eq=False)
class Amount:
    column: int
    population: Population
    medians: Medians
    sizes: Medians  # of departures from those
    peaks: Floats  # by account: a score that it reaches by habit
    regulars: KeyCounts  # the occasions on which an account has had each value
    values: Floats  # the distinct values, whose places key that tally

    @classmethod
    def fit(cls, history: Purchases, column: int, tests: int) -> Self:
        population = Population.fit(history.values[:, column], history)
        self = cls._learn(column, population, history)
        self = replace(self, population=population.with_variety(self.sizes))
        population = self.population.with_limits(self._scores(history, own=True), tests)
        return replace(self, population=population)._with_peaks(history)

    def with_history(self, history: Purchases) -> Self:
        return self._learn(self.column, self.population, history)._with_peaks(history)

    @classmethod
    def _learn(cls, column: int, population: Population, history: Purchases) -> Self:
        values = history.values[:, column]
        medians = Medians.of(population.logs(values), history)
        sizes = np.abs(population.departures(values, history.accounts, medians, own=True))
        used = np.flatnonzero(~np.isnan(values) & (history.accounts < history.n_accounts))
        distinct, places = np.unique(values[used], return_inverse=True)
        once = np.unique(history.occasions[used] * len(distinct) + places, return_index=True)[1]
        regulars = KeyCounts.of(history.accounts[used[once]] * len(distinct) + places[once])
        sized = Medians.of(sizes, history)
        return cls(column, population, medians, sized, np.empty(0), regulars, distinct)

    def _with_peaks(self, history: Purchases) -> Self:
        scores = Medians.of(self._scores(history, own=True), history)
        places = np.maximum(scores.starts + scores.counts - _OFTEN, 0)
        return replace(self, peaks=np.where(scores.counts >= _OFTEN, scores.ordered[places], 0))

    def judge(self, rows: Purchases, own: bool) -> Alarms:
        scores = np.nan_to_num(self._scores(rows, own))
        high = scores / np.maximum(self.population.high, 1.25 * self.peaks[rows.accounts])
        low = scores / self.population.low
        strength = np.maximum(high, np.where(low > 1, low, low / 2))
        values, distinct = rows.values[:, self.column], np.append(self.values, np.nan)
        places = self.values.searchsorted(values)
        repeats = self.regulars(rows.accounts * len(self.values) + places) - own
        regular = (distinct[places] == values) & (repeats >= _REGULAR)
        return Alarms(np.where(regular, np.minimum(strength, 1) / 2, strength))

    def _scores(self, rows: Purchases, own: bool) -> Floats:
        values, accounts = rows.values[:, self.column], rows.accounts
        departures = self.population.departures(values, accounts, self.medians, own)
        return departures / self.population.spreads(accounts, self.sizes, own)


def _box_cox(logs: Floats, power: float) -> Floats:
    """Apply Box and Cox's transformation to ratios. Past a ratio of e² it goes on in a line."""
    if not power:
        return logs
    near = np.clip(logs, -2, 2)
    return np.expm1(power * near) / power + (logs - near) * max(np.exp(2 * power), 1.0) ** (
        logs > 0
    )
