"""The same large amount, paid again soon after."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats
from offbeat.outliers.accounts.purchases import Alarms, Purchases
from offbeat.outliers.accounts.timeline import Timeline, length_of_day, regrouped

# All are rules of thumb.
_LARGE = 0.9  # the share of rows that are smaller than one worth telling
_DAYS = 7  # between two payments to one merchant. With no merchant named, it is one day
_REGULAR = 4  # days on which an account pays an amount, or accounts that do, that make it a price


@dataclass(frozen=True, eq=False)
class Repeat:
    day: float
    least: float
    prices: Floats  # amounts that many accounts pay
    regulars: pl.DataFrame  # each account's own

    @classmethod
    def fit(cls, history: Purchases) -> Self:
        least = float(np.quantile(history.amounts, _LARGE))
        self = cls(length_of_day(history), least, np.empty(0), pl.DataFrame())
        payers = self._large(history).group_by("amount").agg(pl.col("account").n_unique())
        prices = payers.filter(pl.col("account") >= _REGULAR)["amount"].sort().to_numpy()
        return replace(self, prices=prices).with_history(history)

    def _large(self, rows: Purchases) -> pl.DataFrame:
        cells = {"account": rows.accounts, "amount": rows.amounts, "day": rows.times // self.day}
        return pl.DataFrame(cells).with_row_index("row").filter(pl.col("amount") > self.least)

    def with_history(self, history: Purchases) -> Self:
        days = self._large(history).group_by("account", "amount").agg(pl.col("day").n_unique())
        is_regular = (pl.col("day") >= _REGULAR) & (pl.col("account") < history.n_accounts)
        return replace(self, regulars=days.filter(is_regular))

    def judge(self, rows: Purchases, own: bool) -> Alarms:
        kept = np.zeros(len(rows), bool)
        kept[self._large(rows).join(self.regulars, ["account", "amount"], "anti")["row"]] = True
        kept &= ~np.isin(rows.amounts, self.prices)
        if rows.merchants is None:
            groups, window = regrouped(rows, kept, rows.amounts), self.day
        else:
            groups = regrouped(rows, kept & (rows.merchants >= 0), rows.amounts, rows.merchants)
            window = _DAYS * self.day
        batches = Timeline.of(rows, groups).windows(rows, window)
        sizes = batches.sizes
        return Alarms(np.where(sizes > 1, 1 + np.log(sizes.clip(1)) / 8, 0), batches)
