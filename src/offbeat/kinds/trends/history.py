"""The periods of a run, and which of them can be trusted."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from offbeat.data.arrays import Bools, Floats
from offbeat.data.durations import HOUR
from offbeat.data.groupings import moments_of
from offbeat.data.periods import LENGTHS
from offbeat.data.timeline import Timeline
from offbeat.data.variables import Variable, as_floats, numbers_of, whole_column
from offbeat.engine.minable import Part
from offbeat.engine.running import Run
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.trends.calendar import TURNS, Calendar, may_change_clocks
from offbeat.kinds.trends.measures import COUNT
from offbeat.kinds.trends.seasons import n_turns_needed
from offbeat.kinds.trends.series import Series
from offbeat.kinds.trends.tallies import Tallies
from offbeat.kinds.trends.timing import FEWEST, Times, periods_for
from offbeat.reading.records import column_of
from offbeat.reading.schema.times import timeline_of
from offbeat.text.messages import Detail, Message, Text
from offbeat.text.wording import counted, some

_FULL = 0.9  # of its length, or of its neighbours' rows, makes a first or last period whole
# Of the cases close within the stretch that is set aside. A share shows even a few that are open.
_CLOSED = (0.99, 0.999)


@dataclass(frozen=True, eq=False)
class History:
    scope: Scope
    timeline: Timeline
    calendar: Calendar
    first: float
    last: float
    finest: float  # the least time between two rows that differ in it
    counts: Floats  # of rows, in each period

    @classmethod
    def of(cls, scope: Scope, timeline: Timeline) -> Self | None:
        """None means that the rows have fewer than two times."""
        every = timeline.moments(scope.data.overview())
        times = Times(*np.unique(every[np.isfinite(every)], return_counts=True))
        if len(times.moments) < 2:
            return None
        low, high = times.bounds()

        def ends(part: Part, _: Run) -> Floats:
            moments = moments_of(part, timeline)
            kept = moments[(moments >= low) & (moments <= high)]
            return np.array([-kept.min(initial=np.inf), kept.max(initial=-np.inf)])

        both: Floats = scope.data.merged(ends, scope.run, merge=lambda a, b: np.maximum(a, b))
        first, last = -both[0], both[1]
        is_inner = (times.moments > first) & (times.moments < last)
        n_first, n_last = (times.counts[times.moments == one].sum() for one in (first, last))
        times = Times(
            np.concatenate([[first], times.moments[is_inner], [last]]),
            np.concatenate([[n_first], times.counts[is_inner], [n_last]]),
        )
        wanted = scope.options.get("period")
        calendar = Calendar(periods_for(times, wanted, has_calendar=timeline.has_calendar))
        [rows] = Tallies(timeline, calendar).series(scope.data, [(COUNT, ())], scope.run)
        finest = np.diff(times.moments).min() if timeline.has_calendar else np.inf
        return cls(scope, timeline, calendar, first, last, float(finest), rows.totals)

    @property
    def has_several(self) -> bool:
        """Whether most rows share their period."""
        return bool(2 * self.counts[self.counts > 1].sum() > self.counts.sum())

    @cached_property
    def is_whole(self) -> Bools:
        """An export seldom starts or ends with a period. One that is short of rows is set aside."""
        periods, counts = self.calendar.periods, self.counts
        marks, edges = np.ones(len(counts), bool), periods.edges
        covered = edges[1] - self.first, self.last + self.finest - edges[-2]
        for end, near, length in zip((0, -1), (counts[1:8], counts[-8:-1]), covered, strict=True):
            is_cut = 2 * self.finest < periods.length and length < _FULL * periods.length
            marks[end] = not (is_cut or counts[end] < _FULL * np.median(near if len(near) else 0))
        if periods.length <= HOUR:
            marks &= ~may_change_clocks(periods.dates)
        return marks

    @cached_property
    def unsettled(self) -> dict[str, Floats]:
        """Give the columns with cases still open, and from when that harms a mean and a share."""
        schema, table, found = self.scope.schema, self.scope.data.overview(), dict[str, Floats]()
        spans = {
            n: Variable(n, "duration") for n, kind in schema.types.items() if kind == "duration"
        }
        spans |= {b: Variable(b, "duration", "gap", since=a) for a, b in schema.gaps.values()}
        if not (spans and self.timeline.has_calendar):
            return {}
        moments = self.timeline.moments(table)
        for name, variable in spans.items():
            lengths = numbers_of(whole_column(variable), table)
            ends = as_floats(column_of(table, name)) if variable.since else moments + lengths
            early = lengths[(moments < (self.first + self.last) / 2) & (lengths >= 0)]
            if len(early) and (ends > moments).any():
                # No case can have closed after the export was made.
                export = max(np.nanquantile(ends, 0.999), self.last)
                found[name] = export - np.quantile(early, _CLOSED)
        found = {name: at for name, at in found.items() if at[1] < self.calendar.periods.edges[-2]}
        return {name: np.min([*found.values()], 0) for name in schema["status"] if found} | found

    def notes(self) -> list[Text]:
        """Say what the periods are, and what could not be judged."""
        periods, n_rows = self.calendar.periods, self.scope.data.n_rows
        template = "Followed {time} in {n:,} periods, each {period} ({--time}, {--period})."
        name = periods.name if " " in periods.name else f"one {periods.name}"
        time, notes = some(self.timeline.columns), list[Text]()
        notes.append(Detail(Message(template, time=time, n=len(periods), period=name)))
        if n_outside := n_rows - round(self.counts.sum()):
            rows = counted(n_outside, "row")
            notes.append(f"Set aside {rows} whose time is unknown, or far from all the others.")
        if ends := [name for name, at in (("first", 0), ("last", -1)) if not self.is_whole[at]]:
            notes.append(f"Set aside the {' and the '.join(ends)} period, as perhaps incomplete.")
        for name, both in self.unsettled.items():
            if (at := both[int(name in self.scope.schema["status"])]) < periods.edges[-2]:
                until = periods.write(at)
                notes.append(f"Followed {name!r} only to {until}, since later cases may be open.")
        for cycle in self.calendar.cycles:
            turn, needed = TURNS[cycle.name][1], n_turns_needed(cycle)
            if self.last - self.first < (needed - 0.2) * LENGTHS[turn]:
                note = f"To know a cycle by {cycle.name} takes {needed} {turn}s of data."
                notes.append(Detail(note))
        return notes

    def settled(self, series: Series, columns: Iterable[str]) -> Series:
        """Empty the periods that can't be trusted for a series about these columns."""
        each = (self.unsettled[name] for name in columns if name in self.unsettled)
        own = min((at[int(series.statistic != "mean")] for at in each), default=np.inf)
        is_kept = self.is_whole & (self.calendar.periods.edges[:-1] <= own)
        return replace(series, sums=series.sums * is_kept)


def history_of(scope: Scope) -> History | Text:
    """Give the periods to follow, or else the reason that there are none."""
    if not scope.data.sort.has_cells:
        template = "Trends need a column of times, and the data was read as {rows}s. "
        template += "If it has one, give {--layout=table}, and name it with {--time}."
        return Message(template, rows=scope.data.sort.noun)
    names = scope.schema["time"]
    if set(names) & set(scope.excluded) or not (timeline := timeline_of(scope.data, names)):
        return Message("No column looks like the time of a row. Name one with {--time}.")
    if timeline.is_cycle:
        template = "{time} has no year, so the rows have no order. Name a date with {--time}."
        return Message(template, time=some(names))
    history = History.of(scope, timeline)
    n = int(np.count_nonzero(history.counts)) if history else 1
    if history is None or n < FEWEST:
        template = "{time} fills only {n}, and trends need {fewest} ({--time}, {--period})."
        return Message(template, time=some(names), n=counted(n, "period"), fewest=FEWEST)
    return history
