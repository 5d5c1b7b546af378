"""A place, a type or an hour that is new to an account which seldom does anything new.

An account's chance of a new value comes from the share of its values that it had only once (the
Good-Turing estimate), with a prior learnt from all accounts (empirical Bayes).
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from offbeat.data.arrays import Floats, Ints
from offbeat.data.durations import DAY, HOUR
from offbeat.outliers.accounts.purchases import Alarms, KeyCounts, Purchases, sums

# The first four are rules of thumb.
NEAR_HOURS = 2  # times of day this close count as the same
_OWN_CHANCE = 1 / 80  # of something new, for the account, below which it is news
_COMMON_CHANCE = 0.001  # of a value so rare, for anyone
_ALIKE = 1.1  # accounts that repeat their values with less lift than this have no habits
# Grids, spaced by ratio: the rates of new values that accounts may have, and lengths of history.
_RATES = np.append(np.geomspace(1e-4, 0.5, 30), [0.75, 0.97])
_LENGTHS = np.array([0, 1, 2, 4, 8, 16, 32, 64])


@dataclass(frozen=True, eq=False)
class Visits:
    """What each account has done. A visit is one value on one occasion."""

    tally: KeyCounts  # by account and value
    others: Ints  # for each row, the visits to its value on the account's other occasions
    counts: Floats  # by account
    singletons: Floats  # by account: visits to a value that it had on no other occasion
    rows: Ints  # one for each visit


@dataclass(frozen=True, eq=False)
class Novelty:
    column: int | None  # None for the hour of the day
    width: int  # the number of values, one never seen included
    # Of the population.
    prior: Floats  # the share of accounts at each of _RATES
    young: Floats  # the chance of a new value after each of _LENGTHS visits
    rarity: Floats  # by value: the share of visits that go to values about as rare
    floors: Floats  # by value: the least chance that it can be given
    visits: Visits | None = None

    @classmethod
    def fit(cls, history: Purchases, column: int | None, width: int) -> Self:
        blank = np.empty(0)
        self = cls(column, width, blank, blank, blank, blank).with_history(history)
        visits = self.visits
        assert visits is not None
        codes = self._codes(history)
        held = np.bincount(codes[codes >= 0], minlength=width)
        near = np.sum([np.roll(held, shift) for shift in self._shifts], axis=0)
        order = np.argsort(near, kind="stable")
        rarer = np.append(0, held[order].cumsum())[near[order].searchsorted(2 * near + 2, "right")]
        rarity = np.maximum(rarer, 1) / max(held.sum(), 1)
        shares = near / max(held.sum(), 1)
        # Where accounts don't differ, a gap in one's history is luck unless the value is rare too.
        alike = _repeat_lift(visits, history, shares[codes[visits.rows]]) < _ALIKE
        prior, young = _prior(visits), _young(visits, history)
        return replace(self, prior=prior, young=young, rarity=rarity, floors=alike * shares / 2)

    @property
    def _shifts(self) -> range:
        return range(-NEAR_HOURS, NEAR_HOURS + 1) if self.column is None else range(1)

    def _codes(self, rows: Purchases) -> Ints:
        if self.column is None:  # midnight to the second is a date with no time
            codes = np.where(rows.times % DAY == 0, np.nan, rows.times % DAY // HOUR)
        else:
            codes = rows.values[:, self.column]
        return np.nan_to_num(codes, nan=-1).astype(np.int64)

    def _near(self, tally: KeyCounts, owners: Ints, codes: Ints) -> Ints:
        near = [tally(owners * self.width + (codes + shift) % self.width) for shift in self._shifts]
        return np.asarray(np.sum(near, axis=0))

    def with_history(self, history: Purchases) -> Self:
        codes, accounts = self._codes(history), history.accounts
        used = np.flatnonzero((codes >= 0) & (accounts < history.n_accounts))
        keys, first = np.unique(
            history.occasions[used] * self.width + codes[used], return_index=True
        )
        rows = used[first]
        tally = KeyCounts.of(accounts[rows] * self.width + codes[rows])
        others = self._near(tally, accounts, codes)
        others -= self._near(KeyCounts.of(keys), history.occasions, codes)
        counts = sums(accounts[rows], None, history.n_accounts)
        singletons = sums(accounts[rows], 1.0 * (others[rows] == 0), history.n_accounts)
        return replace(self, visits=Visits(tally, others, counts, singletons, rows))

    def judge(self, rows: Purchases, own: bool) -> Alarms:
        visits = self.visits
        assert visits is not None
        codes, accounts = self._codes(rows), rows.accounts
        others = visits.others if own else self._near(visits.tally, accounts, codes)
        counts = np.maximum(visits.counts - own, 0)
        singletons = np.maximum(visits.singletons - own, 0)
        rates = (_posterior(singletons, counts, self.prior) * _RATES).sum(axis=1)
        # An account with many one-off values makes a habit of them, however long its history.
        chances = np.maximum(
            rates * np.sqrt(1 + singletons), np.interp(counts, _LENGTHS, self.young)
        )
        chances = np.maximum(chances[accounts], self.floors[codes])
        new = np.log(np.clip(chances, 1e-9, 1)) / np.log(_OWN_CHANCE)
        roams = (singletons >= 3) & (singletons > counts / 1_000)
        rare = np.log(self.rarity[codes]) / np.log(_COMMON_CHANCE) * ~roams[accounts]
        strength = np.maximum(new, rare)
        # Short of a flag, a first or a seldom is weak news, and ranks below an odd amount.
        seldom = np.log((others + 1) / (counts[accounts] + 2)) / np.log(_OWN_CHANCE)
        weak = np.square(np.clip(np.where(others > 0, np.minimum(seldom, new) / 2, strength), 0, 1))
        return Alarms(np.where((others == 0) & (strength > 1), strength, weak) * (codes >= 0))


def _repeat_lift(visits: Visits, history: Purchases, shares: Floats) -> float:
    """Find how many times likelier an account is to repeat a value than anyone is to have it."""
    accounts = history.accounts[visits.rows]
    counts = visits.counts[accounts] - 1
    lifts = visits.others[visits.rows] / np.maximum(counts, 1) / shares * (counts > 0)
    totals = sums(accounts, lifts, history.n_accounts)
    sizes = sums(accounts[counts > 0], None, history.n_accounts)
    # One account that is unlike the rest gives the rest no habits.
    order = np.argsort(totals - sizes, kind="stable")[: len(totals) - len(totals) // 20]
    return float(totals[order].sum() / sizes[order].sum()) if sizes[order].any() else 1.0


def _posterior(singletons: Floats, counts: Floats, prior: Floats) -> Floats:
    logs = np.outer(singletons, np.log(_RATES)) + np.outer(counts - singletons, np.log1p(-_RATES))
    weights = np.exp(logs - logs.max(axis=1, keepdims=True)) * prior
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _prior(visits: Visits) -> Floats:
    """Find how rates of new values are spread among accounts, by expectation-maximisation."""
    settled = visits.counts >= 5
    cases, repeats = np.unique(
        np.column_stack([visits.singletons, visits.counts])[settled], axis=0, return_counts=True
    )
    spare: Floats = _RATES / _RATES.sum()  # one account's worth, which expects the new
    prior = spare
    for _ in range(50):
        prior = (repeats @ _posterior(cases[:, 0], cases[:, 1], prior) + spare) / (
            repeats.sum() + 1
        )
    return prior


def _young(visits: Visits, history: Purchases) -> Floats:
    """Find how often a short history lacks one of an account's regular values."""
    accounts, others = history.accounts[visits.rows], visits.others[visits.rows]
    missed = np.maximum(1 - others / np.maximum(visits.counts[accounts] - 1, 1), 0)
    chances = [1.0]
    for length in _LENGTHS[1:]:
        longer = visits.counts >= max(2 * length, 5)
        totals = sums(accounts, missed**length * (others > 0), history.n_accounts)[longer]
        each = totals / visits.counts[longer]
        chances.append(float(np.median(each)) if len(each) else chances[-1] / 4)
    return np.array([*chances[:-1], 0.0])
