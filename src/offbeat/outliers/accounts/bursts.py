"""Many purchases close together, for an account that spreads them out.

This is a scan statistic: the fullest window round each row, against the account's own pace.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints
from offbeat.data.durations import DAY, HOUR, MINUTE
from offbeat.outliers.accounts.purchases import Alarms, Purchases, sums
from offbeat.outliers.accounts.timeline import Timeline, is_daily, length_of_day

_WINDOWS = np.array([10 * MINUTE, 30 * MINUTE, HOUR, 3 * HOUR, DAY])  # from one shop to one day
_DAILY_WINDOWS = np.array([DAY / 2, 2 * DAY])  # for dates with no time: one date, or three
_IN_BATCHES = 0.25  # the share of a merchant's rows that makes batches its routine
_CHANCE = 5e-5  # of a false alarm in a window: over the five, about 1 row in 4,000
_FEWEST = 3  # rows in a burst; two are often one purchase tried again
_TRUST = 5  # how many rows the population's pace counts for in an account's own; a rule of thumb


@dataclass(frozen=True, eq=False)
class Burst:
    windows: Floats
    batching: Ints  # the merchants that bill in batches as a matter of routine
    common: Floats  # by window: the mean number of rows that follow one, in the population
    paces: Floats  # the same, by window and account

    @classmethod
    def fit(cls, history: Purchases) -> Self:
        windows = _DAILY_WINDOWS if is_daily(history) else _WINDOWS
        blank = np.empty(0)
        self = cls(windows / DAY * length_of_day(history), _batching(history), blank, blank)
        followers, counts = self._calm(history)
        common = (followers.sum(axis=1) + 1) / (counts.sum() + 1)
        return replace(self, common=common)._with_paces(followers, counts)

    def _timeline(self, rows: Purchases) -> Timeline:
        is_routine = rows.merchants is not None and np.isin(rows.merchants, self.batching)
        return Timeline.of(rows, np.where(is_routine, -1, rows.groups))

    def _calm(self, history: Purchases) -> tuple[Floats, Floats]:
        return _without_busiest_days(history, self._timeline(history), self.windows)

    def with_history(self, history: Purchases) -> Self:
        return self._with_paces(*self._calm(history))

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

    def judge(self, rows: Purchases, own: bool) -> Alarms:
        from scipy.special import betainc

        timeline, strength = self._timeline(rows), np.zeros(len(rows))
        sizes, starts = np.zeros(len(rows), np.intp), np.zeros(len(rows), np.intp)
        lacks_hours = is_daily(rows)  # whatever its baseline has
        for window, paces, clumps in zip(self.windows, self.paces, self._clumps(), strict=True):
            if lacks_hours and window < _DAILY_WINDOWS[0]:
                continue
            size, start = timeline.crowds(window)
            unexplained = size
            if window >= self.windows[-2]:  # a burst does not taint the hours around it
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
        return Alarms(strength, timeline.batches(rows, starts, sizes))


def _batching(history: Purchases) -> Ints:
    """List the merchants at which many accounts, on many days, have several rows at once."""
    if history.merchants is None:
        return np.empty(0, np.intp)
    visits = pl.DataFrame({"merchant": history.merchants, "day": history.occasions})
    visits = visits.with_columns(account=history.accounts, date=history.times // DAY)
    batches = visits.group_by(pl.all()).len().filter(pl.col("len") >= _FEWEST)
    habits = batches.group_by("merchant").agg(
        pl.col("account", "date").n_unique(), rows=pl.col("len").sum()
    )
    habits = habits.join(visits.group_by("merchant").len(), "merchant").filter(
        pl.col("merchant") >= 0,
        pl.min_horizontal("account", "date") >= _FEWEST,
        pl.col("rows") >= _IN_BATCHES * pl.col("len"),
    )
    return habits["merchant"].sort().to_numpy()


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
