"""A limit that purchases bunch under, and purchases that were split to stay under it."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from offbeat.data.arrays import Bools, Floats, Ints
from offbeat.data.notation import show_amount
from offbeat.outliers.accounts.purchases import Alarms, Purchases
from offbeat.outliers.accounts.timeline import Timeline, regrouped

# All are rules of thumb.
_ROUND = (1, 1.5, 2, 2.5, 3, 3.5, 4, 5, 7.5)  # times a power of ten
_BAND = 0.04  # of a limit: what counts as just under it, or just over
_FEWEST = 20  # rows just under it
_CLIFF = 4  # times as many rows under it as over, both near it and farther off
_BUNCHING = 1.5  # times as many rows just under it as in the band before
_PART = 0.4  # of the limit: the least that is a part of a split purchase
_LONE_PART = 0.8  # the same, where nothing says that the merchant is one
_ORDINARY = 0.02  # where more of all rows look split, that is how people buy


class Limit(NamedTuple):
    amount: float
    n_under: int  # rows just under it, or at it
    n_over: int

    @property
    def width(self) -> float:
        return round(_BAND * self.amount, 6)

    def band(self, sign: int) -> str:
        near, far = (show_amount(sign * one) for one in (self.amount - self.width, self.amount))
        return f"over {near} and at most {far}" if sign > 0 else f"at least {far} and under {near}"

    def note(self, column: str, sign: int) -> str:
        return (
            f"{column} bunches under {show_amount(self.amount)}, which looks like a limit: "
            f"{self.n_under:,} rows are {self.band(sign)}, against {self.n_over:,} in the next "
            f"{show_amount(self.width)}."
        )

    def is_just_under(self, amounts: Floats) -> Bools:
        return (amounts > self.amount - self.width) & (amounts <= self.amount)


def limit_in(amounts: Floats) -> Limit | None:
    """Find the round amount with the most bunching under it, and a cliff after it."""
    ordered = np.sort(amounts[amounts > 0])
    if not len(ordered):
        return None
    powers = np.arange(np.floor(np.log10(np.median(ordered))), np.log10(ordered[-1]) + 1)
    limits = np.outer(10.0**powers, _ROUND).ravel()

    def between(low: float, high: float) -> Ints:
        ends = (ordered.searchsorted((limits * one).round(6), "right") for one in (high, low))
        return np.asarray(np.subtract(*ends))

    before, under = between(1 - 2 * _BAND, 1 - _BAND), between(1 - _BAND, 1)
    over = between(1, 1 + _BAND)
    # One popular price makes a heap too, so the rows under a limit must differ.
    distinct = np.unique(ordered).searchsorted([limits * (1 - _BAND), limits], "right")
    is_limit = (under >= _FEWEST) & (under >= _CLIFF * over) & (distinct[1] - distinct[0] >= 5)
    is_limit &= between(2 / 3, 1) >= _CLIFF * between(1, 1.5)
    is_limit &= (under >= _BUNCHING * before) & (under - before > 4 * np.sqrt(under + before))
    best = int(np.argmax((under - before) * is_limit))
    return Limit(float(limits[best]), int(under[best]), int(over[best])) if is_limit[best] else None


@dataclass(frozen=True)
class SplitPurchase:
    """Large rows under the limit, on one day and at one merchant, that together pass it."""

    limit: Limit
    day: float

    def with_history(self, history: Purchases) -> Self:
        return self

    def least(self, is_merchant_known: bool) -> float:
        return round(self.limit.amount * (_PART if is_merchant_known else _LONE_PART), 6)

    def is_rare_in(self, history: Purchases) -> bool:
        return bool((self.judge(history, own=True).strengths > 1).mean() <= _ORDINARY)

    def judge(self, rows: Purchases, own: bool) -> Alarms:
        merchants = np.full(len(rows), -1) if rows.merchants is None else rows.merchants
        least = np.where(merchants < 0, self.least(False), self.least(True))
        is_part = (rows.amounts >= least) & (rows.amounts <= self.limit.amount)
        groups = regrouped(rows, is_part, merchants, rows.times // self.day)
        batches = Timeline.of(rows, groups).windows(rows, self.day)
        times = batches.totals / self.limit.amount
        return Alarms(np.where(times > 1, 1 + np.log(times.clip(1)) / 4, 0), batches)
