"""Much money spent in three days, for an account that usually spends less."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats
from offbeat.outliers.accounts.purchases import Alarms, Purchases
from offbeat.outliers.accounts.timeline import Timeline, is_daily, length_of_day

# All are rules of thumb.
_DAYS = 3
_LEAST_RATIO = 8  # to the account's usual
_PAST_THE_BULK = 3  # times the ratio that nine days in ten are under
_PAST_ITS_OWN = 2  # times a busy day of the account's own: the third busiest
_NEAR = 0.75  # of the way to the limit, from where spending ranks a row that is not flagged
_FEWEST = 3  # rows
_SLIGHT = 0.25  # of the mean amount in a spree. A smaller row is no part of it


@dataclass(frozen=True, eq=False)
class Spree:
    day: float
    window: float
    typical: float = 0.0  # what an account of the population spends on a day that it is used
    limit: float = _LEAST_RATIO
    usual: Floats | None = None  # by account: what it spends a day, its two busiest days aside
    busy: Floats | None = None  # by account

    @classmethod
    def fit(cls, history: Purchases) -> Self:
        day = length_of_day(history)
        self = cls(day, (_DAYS - is_daily(history)) * day)
        spent = self._days(history).filter(pl.col("spent") > 0)["spent"].to_numpy()
        self = replace(self, typical=float(np.median(spent)) if len(spent) else 1.0)
        self = self.with_history(history)
        ratios = np.zeros(history.occasions.max() + 1)  # by day, since a spree has many rows
        totals = Timeline.of(history).windows(history, self.window, history.amounts).totals
        np.maximum.at(ratios, history.occasions, self._ratios(history, totals))
        return replace(self, limit=max(_PAST_THE_BULK * np.quantile(ratios, 0.9), _LEAST_RATIO))

    def _days(self, history: Purchases) -> pl.DataFrame:
        rows = {"account": history.accounts, "day": history.times // self.day}
        frame = pl.DataFrame(rows | {"spent": history.amounts.round(4)}, nan_to_null=True)
        frame = frame.drop_nulls().filter(pl.col("account") < history.n_accounts)
        return frame.group_by("account", "day").agg(pl.col("spent").sum().round(4))

    def with_history(self, history: Purchases) -> Self:
        calm = pl.col("spent").sort(descending=True).slice(2)
        span = pl.col("day").max() - pl.col("day").min() + 1
        found = self._days(history).group_by("account")
        account, *own = found.agg(usual=(calm.sum() / span).round(4), busy=calm.first())
        usual, busy = np.zeros((2, history.n_accounts + 1))
        usual[account.to_numpy()], busy[account.to_numpy()] = (one.fill_null(0) for one in own)
        return replace(self, usual=usual, busy=busy)

    def _ratios(self, rows: Purchases, totals: Floats) -> Floats:
        """One ordinary purchase is no spree, even on an account that is seldom used."""
        assert self.usual is not None
        return totals / (_DAYS * self.usual[rows.accounts] + self.typical)

    def judge(self, rows: Purchases, own: bool) -> Alarms:
        assert self.busy is not None
        timeline = Timeline.of(rows)
        batches = timeline.windows(rows, self.window, rows.amounts)
        totals, amounts = batches.totals, rows.amounts
        strength = np.log1p(self._ratios(rows, totals)) / np.log1p(self.limit)
        weight = (amounts * batches.sizes / np.maximum(_SLIGHT * totals, 1e-9)).clip(max=1)
        # One large row is judged as an amount, so the others must make a spree without it.
        largest = np.zeros(len(rows))
        largest[timeline.order] = timeline.greatest(self.window, amounts)
        rest = np.minimum(2 * (totals - largest), totals)
        stands = (self._ratios(rows, rest) > self.limit) & (batches.sizes >= _FEWEST)
        stands &= (weight == 1) & (totals > _PAST_ITS_OWN * self.busy[rows.accounts])
        near = ((strength - _NEAR) / (1 - _NEAR)).clip(0)
        near = near / np.maximum(near + 0.02, 1) * np.where(rest > totals / 2, weight**0.1, weight)
        return Alarms(np.where(stands, strength, near), batches)
