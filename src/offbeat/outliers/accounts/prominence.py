"""An account that stands out from the other accounts, by how many rows of some sort it has."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from offbeat.data.arrays import Bools, Floats, Ints
from offbeat.outliers.accounts.limits import Limit
from offbeat.outliers.accounts.purchases import Alarms, Batches, Purchases
from offbeat.outliers.features import observed
from offbeat.outliers.fences import ALPHA

# All are rules of thumb.
_FEWEST_ACCOUNTS, _FEWEST_ROWS = 10, 20
_FEW_VALUES = 12  # of a column whose values are counted, as an outcome's are
_TIMES_OTHERS = 10  # times as many rows as nine accounts in ten have at most
_SHARE, _SHARE_OF_ALL = 0.1, 0.25  # of the rows with a value, and of all rows
_TIMES_RATE = 2  # a busy account has many rows of every sort, so its share of these must be high
_TIMES_BUNCHED = 10  # times the population's share of rows just under a limit


@dataclass(frozen=True, eq=False)
class Prominence:
    """It counts the rows with one value of a column, those just under a limit, or all rows."""

    column: int | None
    value: float | None
    limit: Limit | None
    n_accounts: int  # this and the rest are of the population
    n_rows: int
    total: int  # rows that are counted
    most: int  # that nine accounts in ten have

    @classmethod
    def fit(
        cls, history: Purchases, are_statuses: Sequence[bool], limit: Limit | None
    ) -> list[Self]:
        """`are_statuses` goes by column."""
        sorts: list[tuple[int | None, float | None, Limit | None]] = [(None, None, None)]
        if limit is not None:
            sorts.append((None, None, limit))
        for j in range(len(are_statuses)):
            values = np.unique(observed(history.values[:, j])).tolist()
            sorts += [(j, value, None) for value in values if 1 < len(values) <= _FEW_VALUES]
        found = []
        for sort in sorts if history.n_accounts >= _FEWEST_ACCOUNTS else ():
            # Bunching is set against all rows, and the rest against the rows of accounts.
            is_listed = (history.accounts < history.n_accounts) | (sort[2] is not None)
            counted = cls(*sort, 0, 0, 0, 0).counted(history) & is_listed
            counts = np.bincount(history.accounts[counted], minlength=history.n_accounts)
            # A value that few accounts ever have just describes them, unless it is a status.
            is_event = sort[0] is None or are_statuses[sort[0]]
            if is_event or np.count_nonzero(counts) >= _FEWEST_ACCOUNTS / 2:
                most = int(np.quantile(counts, 0.9, method="inverted_cdf"))
                sizes = history.n_accounts, int(is_listed.sum()), int(counted.sum())
                found.append(cls(*sort, *sizes, most))
        return found

    def with_history(self, history: Purchases) -> Self:
        return self

    def counted(self, rows: Purchases) -> Bools:
        if self.limit:
            return self.limit.is_just_under(rows.amounts)
        if self.column is None:
            return np.ones(len(rows), bool)
        return np.asarray(rows.values[:, self.column] == self.value)

    def judge(self, rows: Purchases, own: bool) -> Alarms:
        counted, groups = self.counted(rows) & (rows.groups >= 0), rows.groups.clip(0)
        sizes = np.bincount(groups, rows.groups >= 0).astype(np.int64)
        counts = np.bincount(groups, counted).astype(np.int64)
        times = self._times_limit(counts, sizes, own)
        if not (times > 1).any():
            return Alarms(np.zeros(len(rows)))
        strengths = np.where(times > 1, 1 + np.log(times.clip(1)) / 2, 0)
        totals = np.bincount(groups, rows.amounts * counted).round(4)
        unknown = np.full(len(rows), np.nan)
        batches = Batches(
            counts[groups], totals[groups], unknown, unknown, np.where(counted, groups, -1)
        )
        return Alarms(strengths[groups] * counted, batches)

    def _times_limit(self, counts: Ints, sizes: Ints, own: bool) -> Floats:
        """Give, by account, how many times its limit it has."""
        from scipy.special import bdtrc

        # The share among other accounts' rows.
        rate = ((self.total - counts * own).clip(0) + 1) / ((self.n_rows - sizes * own).clip(0) + 1)
        if self.limit:
            is_sure = bdtrc(counts - 1, sizes, rate.clip(max=1)) < ALPHA / self.n_accounts / 100
            return np.asarray(counts / (_TIMES_BUNCHED * rate * sizes.clip(1)) * is_sure)
        share = _SHARE_OF_ALL if self.column is None else _SHARE
        times = counts / max(_FEWEST_ROWS, share * self.total, _TIMES_OTHERS * self.most)
        return np.asarray(times * (self.column is None or counts >= _TIMES_RATE * rate * sizes))
