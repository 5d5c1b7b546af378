"""Each account's rows in order of time, and the windows that hold them."""

from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np

from offbeat.data.arrays import Bools, Floats, Ints
from offbeat.data.durations import DAY
from offbeat.outliers.accounts.purchases import Batches, Purchases
from offbeat.outliers.features import observed

A = TypeVar("A", Ints, Floats)


@dataclass(frozen=True, eq=False)
class Timeline:
    """Rows in order of group and time."""

    order: Ints  # the rows that have both
    times: Floats
    distinct: Floats  # the distinct times, rising
    bases: Ints  # the first key of each row's group
    keys: Ints  # that base plus the rank of the row's time, so one search finds group and time

    @classmethod
    def of(cls, rows: Purchases, groups: Ints | None = None) -> Self:
        """The groups are the accounts unless given. A row of group -1 is left out."""
        groups = rows.groups if groups is None else groups
        used = np.flatnonzero(~np.isnan(rows.times) & (groups >= 0))
        distinct, ranks = np.unique(rows.instants[used], return_inverse=True)
        bases = groups[used] * (len(distinct) + 1)
        order = np.argsort(bases + ranks, kind="stable")
        return cls(
            used[order], distinct[ranks[order]], distinct, bases[order], (bases + ranks)[order]
        )

    @property
    def gaps(self) -> Floats:
        """The times between one row and its group's next."""
        return np.asarray(np.diff(self.times)[np.diff(self.bases) == 0])

    def ahead(self, window: float) -> Ints:
        """Count the group's rows that follow each row within the window."""
        ends = self.bases + self.distinct.searchsorted(self.times + window, "right")
        return self.keys.searchsorted(ends) - np.arange(len(self.keys)) - 1

    def crowds(self, window: float, weights: Floats | None = None) -> tuple[Ints, Ints]:
        """Give the size and the start of the fullest, or heaviest, window that each row is in."""
        ahead = self.ahead(window)
        size = len(ahead)
        places = np.arange(size)
        ranks = ahead
        if weights is not None:
            totals = np.unique(self.totals(weights, places, ahead + 1), return_inverse=True)[1]
            ranks = np.unique(totals * size + ahead, return_inverse=True)[1]
        # Windows that reach a row start in a run just before it.
        firsts = (places + ahead).searchsorted(places)
        starts = _range_maxima(ranks * size + places, firsts, places) % max(size, 1)
        return ahead[starts] + 1, starts

    def greatest(self, window: float, weights: Floats) -> Floats:
        """Give the greatest weight in the heaviest window that each row is in."""
        sizes, starts = self.crowds(window, weights)
        return _range_maxima(weights[self.order], starts, starts + sizes - 1)

    def is_near(self, marked: Bools, window: float) -> Bools:
        """Mark the rows that are within the window of a marked row of their group."""
        keys = self.keys[marked[self.order]]
        first = self.bases + self.distinct.searchsorted(self.times - window)
        past = self.bases + self.distinct.searchsorted(self.times + window, "right")
        is_near = np.zeros(len(marked), bool)
        is_near[self.order] = keys.searchsorted(past) > keys.searchsorted(first)
        return is_near

    def totals(self, weights: Floats, starts: Ints, sizes: Ints) -> Floats:
        """Sum the rows' weights over runs of the timeline, to a ten-thousandth.

        Whole numbers make a sum the same whichever other accounts are beside it. They may wrap
        round, and their differences are still right.
        """
        whole = np.rint(weights[self.order].clip(0, 1e12) * 1e4).astype(np.int64)
        running = np.append(0, whole.cumsum())
        return np.asarray((running[starts + sizes] - running[starts]) / 1e4)

    def batches(self, rows: Purchases, starts: Ints, sizes: Ints) -> Batches:
        """Describe a run of the timeline for each of the rows."""
        times = np.append(self.times, np.nan)
        totals = self.totals(rows.amounts, starts, sizes)
        groups = np.full(len(rows), -1)
        groups[self.order] = self.bases // (len(self.distinct) + 1)
        return Batches(sizes, totals, times[starts], times[starts + sizes - 1], groups)

    def windows(self, rows: Purchases, window: float, weights: Floats | None = None) -> Batches:
        """Give each row its fullest window. That of a row which is left out is empty."""
        sizes, starts = np.zeros(len(rows), np.intp), np.zeros(len(rows), np.intp)
        sizes[self.order], starts[self.order] = self.crowds(window, weights)
        return self.batches(rows, starts, sizes)


def _range_maxima(values: A, firsts: Ints, lasts: Ints) -> A:
    """Give the greatest of the values from each first to its last, by doubling (a sparse table)."""
    levels = np.log2(lasts - firsts + 1).astype(np.intp)
    best, table = np.zeros_like(values), values
    for level in range(levels.max(initial=0) + 1):
        at = np.flatnonzero(levels == level)
        best[at] = np.maximum(table[firsts[at]], table[lasts[at] - (1 << level) + 1])
        table = np.maximum(table[: -(1 << level)], table[1 << level :])
    return best


def has_hours(rows: Purchases) -> bool:
    return rows.calendar and bool((observed(rows.times) % DAY).any())


def is_daily(rows: Purchases) -> bool:
    """Whether the times are dates with no time of day."""
    return rows.calendar and not has_hours(rows)


def length_of_day(history: Purchases) -> float:
    """Where times are plain numbers, the usual gap between an account's rows stands for a day."""
    if history.calendar:
        return DAY
    gaps = Timeline.of(history).gaps
    return float(np.median(gaps[gaps > 0])) if (gaps > 0).any() else 1.0


def regrouped(rows: Purchases, kept: Bools, *keys: Floats | Ints) -> Ints:
    """Number the kept rows by their account and these keys, and give the others -1."""
    groups, used = np.full(len(rows), -1), np.flatnonzero(kept & (rows.groups >= 0))
    codes = rows.groups[used]
    for key in keys:
        places = np.unique(key[used], return_inverse=True)[1]
        codes = np.unique(codes * len(used) + places, return_inverse=True)[1]
    groups[used] = codes
    return groups
