"""Why several rows of an account were flagged together."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from offbeat.data.arrays import Floats, Ints
from offbeat.data.durations import DAY, MINUTE, rough_duration
from offbeat.data.notation import show_amount, show_date, show_number
from offbeat.data.zones import write_offset
from offbeat.outliers.accounts.batches import Batch
from offbeat.outliers.accounts.bursts import Burst
from offbeat.outliers.accounts.limits import SplitPurchase
from offbeat.outliers.accounts.pictures import Json, Points, timeline
from offbeat.outliers.accounts.prominence import Prominence
from offbeat.outliers.accounts.purchases import Signal
from offbeat.outliers.accounts.reasons import ENOUGH, AccountExplainer
from offbeat.outliers.accounts.sprees import Spree
from offbeat.outliers.accounts.timeline import Timeline, is_daily
from offbeat.outliers.explaining.peers import Reason, bars
from offbeat.outliers.features import observed
from offbeat.text.wording import counted

_WHOLE = {"form": "accounts"}  # bars that compare whole accounts, and not one column's values


@dataclass(frozen=True, eq=False)
class BatchExplainer(AccountExplainer):
    merchant: str | None = None

    def of_batch(self, signal: Signal, batch: Batch, row: int, picture: bool) -> Reason:
        if isinstance(signal, Prominence):
            return self._prominence(signal, batch, row)
        if not isinstance(signal, Burst | Spree):
            drawn = self._payments(signal, batch, row) if picture else None
            return Reason(self._money, self._at_one_merchant(signal, batch, row), drawn)
        is_burst = isinstance(signal, Burst)
        key = is_burst, batch.rows[0]
        if key not in self._kept:  # it is the same for all the rows of a batch
            usual = self._usual_pace(batch, row) if is_burst else self._usual_spending(batch, row)
            text = f"{self._one_of(batch, row)} {self._when(batch)}{self._whose_total(batch)}"
            self._kept[key] = f"{text}; {usual}"
        drawn = self._by_stretch(signal, batch, row) if picture else None
        return Reason(self.time[-1] if is_burst else self._money, self._kept[key], drawn)

    def _by_stretch(self, signal: Signal, batch: Batch, row: int) -> Json | None:
        """Set a burst's number of rows, or a spree's total, among those of other times as long."""
        least = DAY if self._is_daily else MINUTE if self.rows.calendar else 1
        length = max(batch.last - batch.first + DAY * self._is_daily, least)
        others, sign = self._elsewhen(batch, row), self.rows.sign
        start = self.rows.times[self._ends(batch)[0]]
        what, value, weights = "Rows", float(batch.size), np.ones(len(others))
        if isinstance(signal, Spree):
            what, value = f"Total {self._money}", sign * float(self.rows.amounts[batch.rows].sum())
            weights = sign * self.history.amounts[others]
        return timeline(
            f"{what} within {self._span(length, up=True)}, with {self.account(row)}",
            Points(self.history.times[others], weights).summed(start, length),
            Points(np.array([start]), np.array([value])),
            calendar=self.rows.calendar,
            name=f"these {batch.size:,} rows"
            + (f": {show_amount(value)}" if isinstance(signal, Spree) else ""),
            scale="number" if isinstance(signal, Spree) else "count",
            usual="at other times" if self.own else "in the baseline",
        )

    def _payments(self, signal: Signal, batch: Batch, row: int) -> Json | None:
        """Mark the parts of a split purchase, or the copies of a payment, among the amounts."""
        rows, some = self.rows, np.append(row, batch.rows[batch.rows != row])
        others = np.setdiff1d(self.history_of(row), some if self.own else [])
        return timeline(
            f"{self._money}, in the rows with {self.account(row)}",
            Points(self.history.times[others], self.history.values[others, rows.money]),
            Points(rows.times[some], rows.values[some, rows.money]),
            calendar=rows.calendar,
            name=f"these {batch.size:,} rows, in all {self._total(batch)}",
            scale="number",
            usual=f"the account's {'other row' if self.own else self.noun}s",
            limit=rows.sign * signal.limit.amount if isinstance(signal, SplitPurchase) else None,
        )

    @property
    def _money(self) -> str:
        assert self.rows.money is not None
        return self.features[self.rows.money].column

    def _signed(self, amount: float) -> str:
        return show_amount(self.rows.sign * amount)

    def _one_of(self, batch: Batch, row: int) -> str:
        return f"it is one of {batch.size:,} rows with {self.account(row)}"

    def _total(self, batch: Batch) -> str:
        return _sum(self.rows.values[batch.rows, self.rows.money])

    def _whose_total(self, batch: Batch) -> str:
        if self.rows.money is None:
            return ""
        total, spent = self._total(batch), _sum(self.rows.sign * self.rows.amounts[batch.rows])
        gross = f" ({spent} before refunds)" if spent != total else ""
        return f", whose {self._money} comes to {total}{gross}"

    def _ends(self, batch: Batch) -> Ints:
        """Give a batch's first row and its last."""
        return batch.rows[np.argsort(self.rows.instants[batch.rows])[[0, -1]]]

    def _when(self, batch: Batch) -> str:
        """Give both ends, since a rounded length would take in other rows."""
        write = show_date if self.rows.calendar else partial(show_number, exact=True)
        ends, offsets = self._ends(batch), self.rows.offsets
        first, last = map(write, self.rows.times[ends].tolist())
        if self._is_daily:
            return f"on {first}" if first == last else f"from {first} to {last}"
        if not self.rows.calendar:
            first = f"{self.time[0]} {first}"
        elif not self.rows.times[ends[1]] % DAY:
            last += " 00:00"
        if offsets is not None and np.ptp(offsets[ends]):  # the clocks alone would deny the length
            first += (" 00:00" if ":" not in first else "") + write_offset(offsets[ends[0]])
            last += write_offset(offsets[ends[1]])
        if batch.first == batch.last:
            return f"at {last if self.rows.calendar else first}"
        return f"within {self._span(batch.last - batch.first, up=True)}, from {first} to {last}"

    def _span(self, length: float, up: bool = False) -> str:
        return rough_duration(length, up=up) if self.rows.calendar else show_number(length)

    @cached_property
    def _is_daily(self) -> bool:
        return is_daily(self.rows)

    @cached_property
    def _sizes(self) -> Ints:
        """Count the scored rows of each account."""
        return np.bincount(self.rows.groups[self.rows.groups >= 0])

    def _elsewhen(self, batch: Batch, row: int) -> Ints:
        """Give the account's history, outside a batch."""
        return np.setdiff1d(self.history_of(row), batch.rows if self.own else [])

    def _usual_pace(self, batch: Batch, row: int) -> str:
        others = observed(self.history.times[self._elsewhen(batch, row)])
        if self._is_daily and len(others):
            counts = np.unique(others // DAY, return_counts=True)[1]
            days = counted(len(counts), "other day" if self.own else "baseline day")
            usual = show_number(float(np.median(counts)))
            return f"on the account's {days} with rows, the median number is {usual}"
        if self._is_daily:
            return f"the account has no {self.noun} on another day"
        if len(others) < ENOUGH:
            return f"{self._common_gap} (its account has little history)"
        mine = self.history.instants[self.history_of(row)]
        timed = np.sort(observed(mine))
        rows = counted(len(timed), self.noun)
        rows += " with a known time" if len(timed) < len(mine) else ""
        return f"among the account's {rows} the median gap is {self._median(np.diff(timed))}"

    def _median(self, gaps: Floats) -> str:
        return ("about " if self.rows.calendar else "") + self._span(float(np.median(gaps)))

    @cached_property
    def _common_gap(self) -> str:
        timeline = Timeline.of(self.history)
        rows = f"among all {counted(len(timeline.times), self.any_noun)}"
        rows += " with a known account and time" if len(timeline.times) < len(self.history) else ""
        if not len(gaps := timeline.gaps):
            return f"{rows} no account has two"
        return f"{rows} the median gap in an account is {self._median(gaps)}"

    def _usual_spending(self, batch: Batch, row: int) -> str:
        if not len(others := self._elsewhen(batch, row)):
            return f"the account has no {self.noun} at another time"
        rows = counted(len(others), "other row" if self.own else self.noun)
        times = observed(self.history.instants[others])
        span = float(np.ptp(times)) if len(times) else 0
        during = f", over {self._span(span + DAY * self._is_daily, up=True)}," if span else ""
        total = _sum(self.history.values[others, self.rows.money])
        return f"the account's {rows}{during} {'comes' if len(others) == 1 else 'come'} to {total}"

    def _at_one_merchant(self, signal: Signal, batch: Batch, row: int) -> str:
        """Word a split purchase, or a repeated payment."""
        text, merchants = self._one_of(batch, row), self.rows.merchants
        is_known = merchants is not None and bool(merchants[row] >= 0)
        if merchants is not None:
            text += f" and {'the same' if is_known else 'no known'} {self.merchant}"
        text += f" {self._when(batch)}, whose {self._money} is "
        if not isinstance(signal, SplitPurchase):
            return f"{text}{self._signed(self.rows.amounts[row])}; it may be a repeated payment"
        text += f"{self._signed(signal.least(is_known))} to {self._signed(signal.limit.amount)}"
        return f"{text}; they come to {self._total(batch)}, as if split to stay under that limit"

    def _prominence(self, signal: Prominence, batch: Batch, row: int) -> Reason:
        text, column, sort = self._one_of(batch, row), self.by[0], ""
        if signal.limit:
            n_rows = int(self._sizes[self.rows.groups[row]])
            own = f"that is {batch.size:,} of the account's {n_rows:,} rows"
            everyone = f"{signal.total:,} of all {counted(signal.n_rows, self.any_noun)}"
            text += f" and {self._money} {signal.limit.band(self.rows.sign)}"
            text += ", just under what looks like a limit"
            shares = {
                "this account": round(100 * batch.size / n_rows, 1),
                "all accounts": round(100 * signal.total / signal.n_rows, 1),
            }
            drawn = bars("the percentage of rows just under the limit", shares, "this account")
            return Reason(self._money, f"{text}; {own}, against {everyone}", drawn | _WHOLE)
        if signal.column is not None and signal.value is not None:
            feature = self.features[signal.column]
            column, sort = feature.column, f" and {feature.having(signal.value)}"
        such = counted(signal.total, ("such " if sort else "") + self.any_noun)
        most = f"at most {signal.most:,}" if signal.most else "none"
        others = f"the {signal.n_accounts:,} accounts have {such} between them"
        counts = {"this account": batch.size, "nine in ten accounts, at most": signal.most}
        rows = "such rows" if sort else "rows"
        drawn = bars(f"the number of {rows}", counts, "this account") | _WHOLE
        return Reason(column, f"{text}{sort}; {others}, and nine in ten have {most}", drawn)


def _sum(amounts: Floats) -> str:
    return show_amount(round(float(np.nansum(amounts)), 6))
