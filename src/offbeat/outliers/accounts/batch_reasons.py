"""Why several rows of an account were flagged together."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from offbeat.data.arrays import Ints
from offbeat.data.durations import DAY, MINUTE, rough_duration
from offbeat.data.notation import show_date, show_number
from offbeat.outliers.accounts.bursts import Burst
from offbeat.outliers.accounts.limits import Split
from offbeat.outliers.accounts.pictures import Json, Points, timeline
from offbeat.outliers.accounts.prominence import Prominence
from offbeat.outliers.accounts.purchases import Alarms, Signal
from offbeat.outliers.accounts.reasons import ENOUGH, Explainer
from offbeat.outliers.accounts.sprees import Spree
from offbeat.outliers.accounts.timeline import Timeline, is_daily
from offbeat.outliers.explaining.peers import Reason, bars
from offbeat.outliers.features import observed
from offbeat.text.wording import counted

_WHOLE = {"form": "accounts"}  # bars that compare whole accounts, and not one column's values


class _Batch(NamedTuple):
    size: int
    total: float
    first: float
    last: float


@dataclass(frozen=True, eq=False)
class BatchExplainer(Explainer):
    merchant: str | None = None

    def reason(self, signal: Signal, alarms: Alarms, row: int, picture: bool) -> Reason:
        if not alarms.batches:
            return self.of_one_row(signal, row, picture)
        batch = _Batch(*(one[row].item() for one in alarms.batches))
        if isinstance(signal, Prominence):
            return self._prominence(signal, batch, row)
        if isinstance(signal, Burst):
            column, text = self.time[-1], self._burst(signal, batch, row)
        elif isinstance(signal, Spree):
            column, text = self._money, self._spree(batch, row)
        else:
            column, text = self._money, self._at_one_merchant(signal, batch, row)
        draw = self._by_stretch if isinstance(signal, Burst | Spree) else self._payments
        return Reason(column, text, draw(signal, batch, row) if picture else None)

    def _by_stretch(self, signal: Signal, batch: _Batch, row: int) -> Json | None:
        """Set a burst's number of rows, or a spree's total, among those of other times as long."""
        least = DAY if self._is_daily else MINUTE if self.rows.calendar else 1
        length = max(batch.last - batch.first + DAY * self._is_daily, least)
        others, sign = self._elsewhen(batch, row), self.rows.sign
        what, value, weights = "Rows", float(batch.size), np.ones(len(others))
        if isinstance(signal, Spree):
            what, value = f"Total {self._money}", sign * batch.total
            weights = sign * self.history.amounts[others]
        return timeline(
            f"{what} within {self._span(length, up=True)}, with {self.account(row)}",
            Points(self.history.times[others], weights).summed(batch.first, length),
            Points(np.array([batch.first]), np.array([value])),
            calendar=self.rows.calendar,
            name=f"these {batch.size:,} rows"
            + f": {show_number(value)}" * isinstance(signal, Spree),
            scale="number" if isinstance(signal, Spree) else "count",
            usual="at other times" if self.own else "in the baseline",
        )

    def _payments(self, signal: Signal, batch: _Batch, row: int) -> Json | None:
        """Mark the parts of a split purchase, or the copies of a payment, among the amounts."""
        rows, some, limit = self.rows, self._at_that_time(batch, row), None
        is_known = rows.merchants is not None and rows.merchants[row] >= 0
        if rows.merchants is not None:
            some = some[rows.merchants[some] == rows.merchants[row]]
        low = high = rows.amounts[row]
        if isinstance(signal, Split):
            low, high = signal.least(bool(is_known)), signal.limit.amount
            limit = rows.sign * high
        some = some[(rows.amounts[some] >= low) & (rows.amounts[some] <= high)]
        some = np.append(row, some[some != row])
        others = np.setdiff1d(self.history_of(row), some if self.own else [])
        return timeline(
            f"{self._money}, in the rows with {self.account(row)}",
            Points(self.history.times[others], self.history.values[others, rows.money]),
            Points(rows.times[some], rows.values[some, rows.money]),
            calendar=rows.calendar,
            name=f"these {batch.size:,} rows, in all {self._signed(batch.total)}",
            scale="number",
            usual=f"the account's {'other row' if self.own else self.noun}s",
            limit=limit,
        )

    @property
    def _money(self) -> str:
        assert self.rows.money is not None
        return self.features[self.rows.money].column

    def _signed(self, amount: float) -> str:
        return show_number(self.rows.sign * amount)

    def _one_of(self, batch: _Batch, row: int) -> str:
        return f"it is one of {batch.size:,} rows with {self.account(row)}"

    def _total(self, batch: _Batch, row: int) -> str:
        if self.rows.money is None:
            return ""
        own = self.rows.values[self._at_that_time(batch, row), self.rows.money]
        refunds = " before refunds" * bool((self.rows.sign * own < 0).any())
        return f", whose {self._money} comes to {self._signed(batch.total)}{refunds}"

    def _when(self, batch: _Batch) -> str:
        first, last = batch.first, batch.last
        if self._is_daily:
            start = show_date(first)
            return f"from {start} to {show_date(last)}" if last > first else f"on {start}"
        start = show_date(first) if self.rows.calendar else f"{self.time[0]} {show_number(first)}"
        if last == first:
            return f"at {start}"
        return f"within {self._span(last - first, up=True)} from {start}"

    def _span(self, length: float, up: bool = False) -> str:
        return rough_duration(length, up=up) if self.rows.calendar else show_number(length)

    @cached_property
    def _is_daily(self) -> bool:
        return is_daily(self.rows)

    @cached_property
    def _by_group(self) -> tuple[Ints, Ints]:
        order = np.argsort(self.rows.groups, kind="stable")
        return order, self.rows.groups[order]

    def _beside(self, row: int) -> Ints:
        """Give the scored rows of a row's account."""
        (order, groups), group = self._by_group, self.rows.groups[row]
        return order[groups.searchsorted(group) : groups.searchsorted(group, "right")]

    def _at_that_time(self, batch: _Batch, row: int) -> Ints:
        mine = self._beside(row)
        return mine[(self.rows.times[mine] >= batch.first) & (self.rows.times[mine] <= batch.last)]

    def _elsewhen(self, batch: _Batch, row: int) -> Ints:
        """Give the account's history, outside a batch's time."""
        mine = self.history_of(row)
        times = self.history.times[mine]
        return mine[(times < batch.first) | (times > batch.last)]

    def _burst(self, signal: Burst, batch: _Batch, row: int) -> str:
        text = f"{self._one_of(batch, row)} {self._when(batch)}{self._total(batch, row)}"
        if n_routine := len(signal.batching) and len(self._at_that_time(batch, row)) - batch.size:
            routine = f"a {self.merchant} whose rows routinely come in batches"
            text += f", besides {n_routine:,} with {routine}"
        others = self._elsewhen(batch, row)
        if self._is_daily and len(others):
            counts = np.unique(self.history.times[others] // DAY, return_counts=True)[1]
            days = counted(len(counts), "other day" if self.own else "baseline day")
            usual = show_number(float(np.median(counts)))
            return f"{text}; on the account's {days} with rows, the median number is {usual}"
        if self._is_daily:
            return f"{text}; the account has no {self.noun} on another day"
        if len(others) < ENOUGH:
            return f"{text}; {self._common_gap} (its account has little history)"
        mine = np.sort(observed(self.history.times[self.history_of(row)]))
        rows, gap = counted(len(mine), self.noun), self._span(float(np.median(np.diff(mine))))
        return f"{text}; among the account's {rows} the median gap is {gap}"

    @cached_property
    def _common_gap(self) -> str:
        timeline = Timeline.of(self.history)
        rows = f"among all {counted(len(timeline.times), self.noun)}"
        if not len(gaps := timeline.gaps):
            return f"{rows} no account has two"
        return f"{rows} the median gap in an account is {self._span(float(np.median(gaps)))}"

    def _spree(self, batch: _Batch, row: int) -> str:
        text = f"{self._one_of(batch, row)} {self._when(batch)}{self._total(batch, row)}"
        if not len(others := self._elsewhen(batch, row)):
            return f"{text}; the account has no {self.noun} at another time"
        rows = counted(len(others), "other row" if self.own else self.noun)
        span = float(np.ptp(self.history.times[others]))
        during = f", over {self._span(span + DAY * self._is_daily, up=True)}," if span else ""
        total = show_number(
            round(float(np.nansum(self.history.values[others, self.rows.money])), 2)
        )
        return f"{text}; the account's {rows}{during} come{'s' * (len(others) == 1)} to {total}"

    def _at_one_merchant(self, signal: Signal, batch: _Batch, row: int) -> str:
        """Word a split purchase, or a repeated payment."""
        is_known = self.rows.merchants is not None and self.rows.merchants[row] >= 0
        text = self._one_of(batch, row) + f" and the same {self.merchant}" * bool(is_known)
        if not isinstance(signal, Split):
            paid = f"{self._money} is {self._signed(self.rows.amounts[row])}"
            return f"{text} {self._when(batch)} whose {paid}; it may be a repeated payment"
        limit, least = signal.limit.amount, signal.least(bool(is_known))
        sizes = f"whose {self._money} is {self._signed(least)} to {self._signed(limit)}"
        total = f"they come to {self._signed(batch.total)}"
        return f"{text} {self._when(batch)} {sizes}; {total}, as if split to stay under that limit"

    def _prominence(self, signal: Prominence, batch: _Batch, row: int) -> Reason:
        text, column, sort = self._one_of(batch, row), self.by[0], ""
        if signal.limit:
            own = f"that is {batch.size:,} of the account's {len(self._beside(row)):,} rows"
            everyone = f"{signal.total:,} of all {counted(signal.n_rows, self.noun)}"
            text += f" and {self._money} {signal.limit.band(self.rows.sign)}"
            text += ", just under what looks like a limit"
            shares = {
                "this account": round(100 * batch.size / len(self._beside(row)), 1),
                "all accounts": round(100 * signal.total / signal.n_rows, 1),
            }
            drawn = bars("the percentage of rows just under the limit", shares, "this account")
            return Reason(self._money, f"{text}; {own}, against {everyone}", drawn | _WHOLE)
        if signal.column is not None and signal.value is not None:
            feature = self.features[signal.column]
            column, sort = feature.column, f" and {feature.having(signal.value)}"
        such = f"{signal.total:,} {'such ' * bool(sort)}{self.noun}s"
        most = f"at most {signal.most:,}" if signal.most else "none"
        others = f"the {signal.n_accounts:,} accounts have {such} between them"
        counts = {"this account": batch.size, "nine in ten accounts, at most": signal.most}
        drawn = bars(f"the number of {'such ' * bool(sort)}rows", counts, "this account") | _WHOLE
        return Reason(column, f"{text}{sort}; {others}, and nine in ten have {most}", drawn)
