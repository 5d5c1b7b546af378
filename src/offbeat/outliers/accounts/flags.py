"""From the signals' alarms to each row's score, its reasons, and the episode that it is part of."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints
from offbeat.outliers.accounts.batch_reasons import BatchExplainer
from offbeat.outliers.accounts.batches import Batch, Window, joined
from offbeat.outliers.accounts.bursts import Burst
from offbeat.outliers.accounts.limits import SplitPurchase
from offbeat.outliers.accounts.prominence import Prominence
from offbeat.outliers.accounts.purchases import Alarms, Purchases, Signal
from offbeat.outliers.accounts.repeats import Repeat
from offbeat.outliers.accounts.sprees import Spree
from offbeat.outliers.accounts.timeline import Timeline
from offbeat.outliers.explaining.peers import MOST_REASONS, Reason
from offbeat.outliers.traces import Trace, frame_of
from offbeat.reading.records import column_of

_DAYS = 3  # from one flagged row of an episode to the next, at most
_NEARLY_ALL = 0.9  # of a spree's money
_LASTING = 0.25  # what money counts for that is spread over an account's whole history


@dataclass(frozen=True, eq=False)
class Flags:
    signals: Sequence[Signal]
    alarms: Sequence[Alarms]  # by signal
    explainer: BatchExplainer
    day: float
    typical: float  # the median amount

    @property
    def _rows(self) -> Purchases:
        return self.explainer.rows

    @cached_property
    def _by_signal(self) -> list[Floats]:
        """Where there are amounts, the money at stake counts for more than how sure an alarm is."""
        if self._rows.money is None:
            return [one.strengths for one in self.alarms]
        own, scores = np.abs(np.nan_to_num(self._rows.values[:, self._rows.money])), []
        for signal, (strengths, batches) in zip(self.signals, self.alarms, strict=True):
            share = _LASTING if isinstance(signal, Prominence) else 1
            stakes = np.maximum(own, share * batches.totals) if batches else own
            grave = 1 + np.log(strengths.clip(1)) / 2 + np.log1p(stakes / self.typical)
            scores.append(np.where(strengths > 1, grave, strengths))
        return scores

    @cached_property
    def scores(self) -> Floats:
        scores = np.max([np.zeros(len(self._rows)), *self._by_signal], axis=0)
        # Short of a flag, a doubt is graver within days of a flagged row of the same account.
        timeline = Timeline.of(self._rows)
        is_near = timeline.is_near(scores > 1, _DAYS * self.day) & (scores < 1)
        return np.asarray(np.where(is_near, np.sqrt(scores), scores))

    def _raised(self, row: int) -> list[int]:
        """List the signals to tell of, the gravest first. One batch of rows is enough to tell."""
        found = [j for j, scores in enumerate(self._by_signal) if scores[row] > 1]
        # What is odd in the row itself comes before the money around it.
        is_odd = any(not self.alarms[j].batches for j in found)
        found.sort(key=lambda j: -(self.alarms[j].strengths if is_odd else self._by_signal[j])[row])
        batches = {j: batches for j in found if (batches := self.alarms[j].batches)}
        if not batches:
            return found
        told = gravest = next(iter(batches))
        if isinstance(self.signals[gravest], Spree):  # a sign that says more gives the money too
            size, total = batches[gravest].sizes[row], batches[gravest].totals[row]
            for j, own in batches.items():
                is_burst = isinstance(self.signals[j], Burst) and 2 * own.sizes[row] >= size
                is_exact = isinstance(self.signals[j], SplitPurchase | Repeat)
                if is_burst or (is_exact and own.totals[row] >= _NEARLY_ALL * total):
                    told = j
                    break
        kept = (j for j in found if j == gravest or j not in batches)
        return [told if j == gravest else j for j in kept]

    @cached_property
    def _batches(self) -> dict[int, tuple[int, Batch]]:
        """Give each flagged row that is one of several its batch, and the signal that words it."""
        rows, told, found = self._rows, {}, dict[int, tuple[int, Batch]]()
        # Bursts and sprees are alike: all of an account's rows in a stretch of time.
        stretches, windows = list[Window](), [list[Window]() for _ in self.signals]
        for row in np.flatnonzero(self.scores > 1).tolist():
            for j in self._raised(row):
                if own := self.alarms[j].batches:
                    told[row] = j
                    some = stretches if isinstance(self.signals[j], Burst | Spree) else windows[j]
                    some.append(Window(own.groups[row], own.firsts[row], own.lasts[row], row))
        for j, (_, own) in enumerate(self.alarms):
            for flagged, batch in joined(windows[j], own.groups, rows.instants, 0) if own else ():
                found |= dict.fromkeys(flagged, (j, batch))
        for flagged, batch in joined(stretches, rows.groups, rows.instants, self.day):
            # Any flagged row in a stretch is told with it, but for one that marks a whole account.
            worded = {row: told[row] for row in flagged}
            for row in batch.rows[self.scores[batch.rows] > 1].tolist():
                if row not in told or not isinstance(self.signals[told[row]], Prominence):
                    found[row] = worded.get(row, told[flagged[0]]), batch
        return found

    def _told(self, row: int) -> list[int]:
        """List the signals that give a row's reasons. That of its batch is never cut."""
        raised = self._raised(row)
        if row not in self._batches:
            return raised[:MOST_REASONS]
        alone = [j for j in raised if not self.alarms[j].batches][: MOST_REASONS - 1]
        place = next((at for at, j in enumerate(raised) if self.alarms[j].batches), len(alone))
        return [*alone[:place], self._batches[row][0], *alone[place:]]

    def explain(self, some: Ints, pictures: bool) -> list[list[Reason]]:
        def reason(row: int, j: int, picture: bool) -> Reason:
            if self.alarms[j].batches:
                return self.explainer.of_batch(self.signals[j], self._batches[row][1], row, picture)
            return self.explainer.of_one_row(self.signals[j], row, picture)

        return [[reason(row, j, pictures) for j in self._told(row)] for row in some.tolist()]

    def trace(self, some: Ints) -> pl.DataFrame:
        rows, by = self._rows, " and ".join(self.explainer.by)
        firsts = [self._told(row)[0] for row in some.tolist()]
        is_alone = [row not in self._batches for row in some.tolist()]
        groups = np.where(is_alone, rows.groups[some], -1)
        starts = _episode_starts(groups, rows.instants[some], self.day)
        keys = (column_of(self.explainer.table, name)[some] for name in self.explainer.by)

        def trace(row: int, j: int, start: float, *account: object) -> Trace:
            signal = self.signals[j]
            episode: object = start
            if row in self._batches:
                episode = "batch", id(self._batches[row][1])
            elif np.isnan(start):  # with no time to join them, rows are alike by their value
                episode = j, rows.values[row, getattr(signal, "column", None) or 0]
            return Trace(f"{account} {episode}", f"that {by}", sign=type(signal).__name__)

        traces = [trace(*one) for one in zip(some, firsts, starts, *keys, strict=True)]
        return self._with_cells(traces, some)

    def members(self, some: Ints) -> pl.DataFrame:
        """List the rows of these rows' batches, each with the `lead` whose batch it is in."""
        leads, members = list[int](), list[int]()
        for row in filter(self._batches.__contains__, some.tolist()):
            own = self._batches[row][1].rows
            members += own[np.lexsort((-self.scores[own], own != row))].tolist()
            leads += [row] * len(own)
        lead, member = np.array([leads, members], np.int64)
        frame = self._with_cells([Trace("", "")] * len(member), member)
        return frame.select("time", "amount", lead=lead + 1, row=member + 1)

    def _with_cells(self, traces: Sequence[Trace], some: Ints) -> pl.DataFrame:
        rows, money = self._rows, None
        if rows.money is not None:
            money = self.explainer.features[rows.money].column, rows.values[some, rows.money]
        return frame_of(traces, rows.times[some] if rows.calendar else None, money)


def _episode_starts(groups: Ints, times: Floats, day: float) -> Floats:
    """Chain an account's rows that are close in time, and give each the time of its first."""
    times = np.where(groups < 0, np.nan, times)
    order = np.lexsort((times, groups))
    is_start = np.ones(len(order), bool)
    is_start[1:] = (np.diff(groups[order]) != 0) | ~(np.diff(times[order]) <= _DAYS * day)
    starts = np.empty(len(order))
    starts[order] = times[order][is_start][is_start.cumsum() - 1]
    return starts
