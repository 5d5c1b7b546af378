"""Rows by account, and what a signal about them must offer."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol, Self

import numpy as np

from offbeat.data.arrays import Floats, Ints
from offbeat.data.durations import DAY


@dataclass(frozen=True, eq=False)
class Purchases:
    """The rows of a table of transactions, each with its account and its time."""

    values: Floats  # encoded columns
    times: Floats  # as the clock shows them; NaN where unknown
    calendar: bool  # times are seconds since 1970
    accounts: Ints  # places in the model's list of accounts; `n_accounts` for any other
    n_accounts: int
    groups: Ints  # the same for rows of one account, listed or not; -1 where it is blank
    money: int | None = None  # the column of the amounts paid
    merchants: Ints | None = None  # who is on the other side of each row; -1 where not known
    sign: int = 1  # -1 where spending is written as negative numbers, as banks do
    offsets: Floats | None = None  # of the times, from UTC

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def instants(self) -> Floats:
        """The times to order and to subtract. Days and hours are those of `times`."""
        return self.times if self.offsets is None else self.times - self.offsets

    @cached_property
    def amounts(self) -> Floats:
        """What each row pays. A refund or an unknown pays nothing."""
        if self.money is None:
            return np.zeros(len(self))
        return (self.sign * np.nan_to_num(self.values[:, self.money])).clip(0)

    @cached_property
    def occasions(self) -> Ints:
        """Number each account's days, or its rows where there are no dates.

        A stolen card is used several times in a day, and those uses must not vouch for each other.
        """
        dated = ~np.isnan(self.times) & self.calendar
        days = np.where(dated, self.times // DAY, -1e9 - np.arange(len(self)))
        days = np.unique(days, return_inverse=True)[1]
        return np.unique(self.accounts * len(self) + days, return_inverse=True)[1]


class Batches(NamedTuple):
    """For each row, the rows of its account that it is odd together with."""

    sizes: Ints
    totals: Floats  # of their amounts
    firsts: Floats  # instants
    lasts: Floats
    groups: Ints  # the same for rows that may be together, and -1 for any other


class Alarms(NamedTuple):
    strengths: Floats  # each row's oddness, where over 1 flags it
    batches: Batches | None = None  # None where a row is odd on its own


class Signal(Protocol):
    def judge(self, rows: Purchases, own: bool) -> Alarms:
        """With `own`, the rows are the history."""

    def with_history(self, history: Purchases) -> Self:
        """Keep what was learnt of the population, and learn these accounts."""


@dataclass(frozen=True, eq=False)
class KeyCounts:
    """How often each whole number occurs, looked up for many at once."""

    keys: Ints
    counts: Ints

    @classmethod
    def of(cls, keys: Ints) -> Self:
        distinct, counts = np.unique(keys, return_counts=True)
        return cls(np.append(distinct, np.iinfo(np.int64).max), np.append(counts, 0))

    def __call__(self, keys: Ints) -> Ints:
        places = self.keys.searchsorted(keys)
        return np.where(self.keys[places] == keys, self.counts[places], 0)


def sums(accounts: Ints, weights: Floats | None, n_accounts: int) -> Floats:
    """Sum by account. The last place, for rows of no listed account, stays zero."""
    total = np.bincount(accounts, weights, n_accounts + 1).astype(np.float64)
    total[n_accounts] = 0
    return total
