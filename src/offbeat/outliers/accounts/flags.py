"""From the signals' alarms to each row's score, its reasons, and the episode that it is part of."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints
from offbeat.outliers.accounts.batch_reasons import BatchExplainer
from offbeat.outliers.accounts.bursts import Burst
from offbeat.outliers.accounts.limits import Split
from offbeat.outliers.accounts.prominence import Prominence
from offbeat.outliers.accounts.purchases import Alarms, Purchases, Signal
from offbeat.outliers.accounts.repeats import Repeat
from offbeat.outliers.accounts.sprees import Spree
from offbeat.outliers.accounts.timeline import Timeline
from offbeat.outliers.explaining.peers import MOST_REASONS, Reason
from offbeat.outliers.traces import Trace, frame_of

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

    @property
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
            return found[:MOST_REASONS]
        told = gravest = next(iter(batches))
        if isinstance(self.signals[gravest], Spree):  # a sign that says more gives the money too
            size, total = batches[gravest].sizes[row], batches[gravest].totals[row]
            for j, own in batches.items():
                is_burst = isinstance(self.signals[j], Burst) and 2 * own.sizes[row] >= size
                is_exact = isinstance(self.signals[j], Split | Repeat)
                if is_burst or (is_exact and own.totals[row] >= _NEARLY_ALL * total):
                    told = j
                    break
        kept = (j for j in found if j == gravest or j not in batches)
        return [told if j == gravest else j for j in kept][:MOST_REASONS]

    def explain(self, some: Ints, pictures: bool) -> list[list[Reason]]:
        return [
            [
                self.explainer.reason(self.signals[j], self.alarms[j], row, pictures and not place)
                for place, j in enumerate(self._raised(row))
            ]
            for row in some.tolist()
        ]

    def trace(self, some: Ints) -> pl.DataFrame:
        rows, by = self._rows, " and ".join(self.explainer.by)
        firsts = [self._raised(row)[0] for row in some.tolist()]
        times = [  # the rows of a batch stay together, however far apart they are
            batches.firsts[row] if (batches := self.alarms[j].batches) else rows.times[row]
            for row, j in zip(some, firsts, strict=True)
        ]
        starts = _episode_starts(rows.groups[some], np.array(times), self.day)
        keys = (self.explainer.table.get_column(name)[some] for name in self.explainer.by)

        def trace(row: int, j: int, start: float, *account: object) -> Trace:
            signal, batches = self.signals[j], self.alarms[j].batches
            episode: object = start
            if isinstance(signal, Prominence):  # it lasts for the account's whole history
                episode = j
            elif np.isnan(start):  # with no time to join them, rows are alike by their value
                episode = j, rows.values[row, getattr(signal, "column", None) or 0]
            n_told = int(batches.sizes[row]) if batches else 1
            sign = type(signal).__name__
            return Trace(f"{account} {episode}", f"that {by}", sign=sign, n_told=n_told)

        money = None
        if rows.money is not None:
            money = self.explainer.features[rows.money].column, rows.values[some, rows.money]
        traces = [trace(*one) for one in zip(some, firsts, starts, *keys, strict=True)]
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
