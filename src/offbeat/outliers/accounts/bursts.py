"""Many purchases close together, for an account that spreads them out.

This is a scan statistic: the fullest window round each row, against the account's own pace.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from offbeat.data.arrays import Floats, Ints
from offbeat.data.durations import DAY, HOUR, MINUTE
from offbeat.outliers.accounts.purchases import Purchases, sums

_WINDOWS = np.array([10 * MINUTE, 30 * MINUTE, HOUR, 3 * HOUR, DAY])  # from one shop to one day
_CHANCE = 5e-5  # of a false alarm in a window: over the five, about 1 row in 4,000
_FEWEST = 3  # rows in a burst; two are often one purchase tried again
_TRUST = 5  # how many rows the population's pace counts for in an account's own; a rule of thumb


@dataclass(frozen=True, eq=False)
class Timeline:
    """Rows in order of account and time."""

    order: Ints  # the rows that have both
    times: Floats
    distinct: Floats  # the distinct times, rising
    bases: Ints  # the first key of each row's account
    keys: Ints  # that base plus the rank of the row's time, so one search finds account and time

    @classmethod
    def of(cls, rows: Purchases) -> Self:
        used = np.flatnonzero(~np.isnan(rows.times) & (rows.groups >= 0))
        distinct, ranks = np.unique(rows.times[used], return_inverse=True)
        bases = rows.groups[used] * (len(distinct) + 1)
        order = np.argsort(bases + ranks, kind="stable")
        return cls(
            used[order], distinct[ranks[order]], distinct, bases[order], (bases + ranks)[order]
        )

    def ahead(self, window: float) -> Ints:
        """Count the account's rows that follow each row within the window."""
        ends = self.bases + self.distinct.searchsorted(self.times + window, "right")
        return self.keys.searchsorted(ends) - np.arange(len(self.keys)) - 1

    def crowds(self, window: float) -> tuple[Ints, Ints]:
        """Give the size and the start of the fullest window that each row is in."""
        ahead = self.ahead(window)
        size = len(ahead)
        places = np.arange(size)
        # Windows that reach a row start in a run just before it; its maximum is found by doubling.
        firsts = (places + ahead).searchsorted(places)
        levels = np.log2(places - firsts + 1).astype(np.intp)
        best, table = np.zeros(size, np.int64), (ahead + 1) * size + places
        for level in range(levels.max(initial=0) + 1):
            at = np.flatnonzero(levels == level)
            best[at] = np.maximum(table[firsts[at]], table[at - (1 << level) + 1])
            table = np.maximum(table[: -(1 << level)], table[1 << level :])
        return best // max(size, 1), best % max(size, 1)


@dataclass(frozen=True, eq=False)
class Burst:
    windows: Floats
    common: Floats  # by window: the mean number of rows that follow one, in the population
    paces: Floats  # the same, by window and account

    @classmethod
    def fit(cls, history: Purchases) -> Self:
        timeline = Timeline.of(history)
        windows = _WINDOWS.astype(np.float64)
        if not history.calendar:
            gaps = np.diff(timeline.times)[np.diff(timeline.bases) == 0]
            windows *= (np.median(gaps[gaps > 0]) if (gaps > 0).any() else 1) / DAY
        followers, counts = _without_busiest_days(history, timeline, windows)
        common = (followers.sum(axis=1) + 1) / (counts.sum() + 1)
        return cls(windows, common, np.empty(0))._with_paces(followers, counts)

    def with_history(self, history: Purchases) -> Self:
        return self._with_paces(*_without_busiest_days(history, Timeline.of(history), self.windows))

    def _with_paces(self, followers: Floats, counts: Floats) -> Self:
        paces = (followers + _TRUST * self.common[:, None]) / (counts + _TRUST)
        return replace(self, paces=np.maximum(paces, self._steady(paces)))

    def _steady(self, paces: Floats) -> Floats:
        """Give the paces of a day's rows spread evenly. Shopping fills half of a day at most."""
        return np.asarray(paces[-1] * np.minimum(2 * self.windows / self.windows[-1], 1)[:, None])

    def _clumps(self) -> Floats:
        """Give, by window and account, how many rows come together by habit.

        Three trips of four purchases each are as likely as three purchases, not as twelve.
        """
        clumps = np.ones_like(self.paces)
        clumps[1:] += self.paces[0] - self._steady(self.paces)[0]
        return clumps

    def strength(self, rows: Purchases, own: bool) -> Floats:
        return self.judge(rows, Timeline.of(rows))[0]

    def judge(self, rows: Purchases, timeline: Timeline) -> tuple[Floats, Ints, Ints]:
        """Give each row's strength, and the size and start in the timeline of its burst."""
        from scipy.special import betainc

        strength = np.zeros(len(rows))
        sizes, starts = np.zeros(len(rows), np.intp), np.zeros(len(rows), np.intp)
        for window, paces, clumps in zip(self.windows, self.paces, self._clumps(), strict=True):
            size, start = timeline.crowds(window)
            unexplained = size
            if window == self.windows[-1]:  # a burst does not taint the rest of its day
                flags = np.append(0, (strength[timeline.order] > 1).cumsum())
                unexplained = size - (flags[start + size] - flags[start])
            many = unexplained >= _FEWEST
            at, size, start = timeline.order[many], size[many], start[many]
            # A negative binomial tail: purchases bunch more than Poisson's law allows.
            clump = clumps[rows.accounts[at]]
            pace = paces[rows.accounts[at]] / clump
            shape = 2 + np.sqrt(pace)
            chance = betainc((unexplained[many] - 1) / clump, shape, pace / (shape + pace))
            found = np.log(np.maximum(chance, 1e-300)) / np.log(_CHANCE)
            found = np.where(found > 1, np.sqrt(np.abs(found)), np.square(found))
            better = found > strength[at]
            at = at[better]
            strength[at], sizes[at], starts[at] = found[better], size[better], start[better]
        return strength, sizes, starts


def _without_busiest_days(
    history: Purchases, timeline: Timeline, windows: Floats
) -> tuple[Floats, Floats]:
    """Sum each account's followers by window, and count its rows, without its busiest days.

    Bursts would otherwise excuse themselves. A habit of bursts fills more days than are left out.
    """
    accounts = history.accounts[timeline.order]
    ahead = np.array([timeline.ahead(window) for window in windows], np.float64)
    starts = np.ones(len(accounts), bool)
    starts[1:] = (np.diff(accounts) != 0) | (np.diff(timeline.times // windows[-1]) != 0)
    days, owners = starts.cumsum() - 1, accounts[starts]
    order = np.lexsort((-np.bincount(days, ahead.sum(axis=0)), owners))
    counts = np.bincount(owners, minlength=history.n_accounts + 1)
    ranks = np.empty(len(owners), np.intp)
    ranks[order] = np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
    left_out = np.where(counts > 1, 1 + counts // 30, 0)
    calm = (ranks >= left_out[owners])[days]
    followers = [sums(accounts[calm], some[calm], history.n_accounts) for some in ahead]
    return np.array(followers), sums(accounts[calm], None, history.n_accounts)
