"""Follow every measure through all the rows, then through the segments that go their own way."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from offbeat.data.arrays import Ints
from offbeat.data.periods import LENGTHS, Periods
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.shared.outcomes import Outcome
from offbeat.kinds.trends import screening
from offbeat.kinds.trends.calendar import TURNS, Calendar
from offbeat.kinds.trends.changes import changes_in, seasons_in
from offbeat.kinds.trends.events import Event
from offbeat.kinds.trends.folding import folded
from offbeat.kinds.trends.history import History
from offbeat.kinds.trends.measures import COUNT, SHARES, Measure, measures_of, segmenting
from offbeat.kinds.trends.placing import placed
from offbeat.kinds.trends.series import Change, Series
from offbeat.kinds.trends.tallies import Segment, Tallies, Value
from offbeat.kinds.trends.timing import MOST
from offbeat.kinds.trends.values import changes_of_value, moves_on, notable_values

# The shares of α: among the forms, and among the series. Each column's values have equal parts.
_LEVELS, _OTHER_FORM = 0.4, 0.15
_MAIN, _OTHER, _VALUES, _SINGLE, _PAIR = 0.3, 0.15, 0.1, 0.35, 0.1
_WORK = 1e9  # additions to the tables of segments, which take about a second
_FEWEST_SEARCHED, _MOST_SEARCHED = 4, 16  # measures that are followed in segments
_MOST_EDGES = 60  # of the blocks, that are put where the whole changes
_MIX, _MOST_MIXES = 0.25, 6  # of a change may be within groups, if it is only of their mix


class Search:
    def __init__(self, scope: Scope, history: History) -> None:
        self.scope, self.data, self.run, self.history = scope, scope.data, scope.run, history
        every = segmenting(scope) if history.has_several else []
        counts = Tallies(history.timeline, history.calendar, every).counts(self.data, self.run)
        kept = {i: own for i, own in enumerate(counts) if not moves_on(own[:, :-1])}
        self.attributes, self.counts = [every[i] for i in kept], list(kept.values())
        self.tallies = Tallies(history.timeline, history.calendar, self.attributes)
        labels = {one.variable.column for one in every if one not in self.attributes}
        self.measures = [
            one
            for one in measures_of(scope, has_several=history.has_several)
            if one.is_main or one.outcome.is_blank or one.outcome.name not in labels
        ]
        self.sizes = [len(one.grouping) for one in self.attributes]

    @cached_property
    def events(self) -> list[Event]:
        series = {m: dict[Segment, Series]() for m in self.measures}
        events, gaps = list[Event](), list[Event]()
        for measure, own in zip(series, self._series([(m, ()) for m in series]), strict=True):
            series[measure][()] = own
            changes = changes_in(own, can_be_absent=measure == COUNT)
            events += self._events(measure, (), own, self._n_like(measure), changes)
        for event, value in self._of_values():
            if event.change.form == "gap":
                gaps.append(_as_gap(event, value))
            else:
                events.append(event)
                series.setdefault(event.measure, {(): event.series})
        events += self._in_segments(events, series)
        each = (placed([e for e in events if e.measure == m], own) for m, own in series.items())
        events = [one for own in each for one in own if one.change.cycle not in self._finer_cycles]
        events += gaps + self._finer_seasons()
        if form := self.scope.options.get("form"):
            events = [one for one in events if one.change.form == form]
        for one in events:
            one.columns = list(map(self._column, one.segment))
        told = events if self.scope.all else folded(events, self.scope.schema)
        self._mark_mixes(told)
        return told

    def _n_like(self, measure: Measure) -> float:
        """Count the series that α is shared among. What a table lacks takes no share."""
        is_constant = not np.ptp(self.history.counts)
        tested = [one.is_main for one in self.measures if not (is_constant and one == COUNT)]
        shares = _MAIN * any(tested) + _OTHER * (not all(tested))
        shares += (_VALUES + _SINGLE + _PAIR) * bool(self.attributes)
        return max(
            tested.count(measure.is_main) * shares / (_MAIN if measure.is_main else _OTHER), 1
        )

    def _series(self, wanted: Sequence[tuple[Measure, Segment]]) -> list[Series]:
        each = zip(wanted, self.tallies.series(self.data, wanted, self.run), strict=True)
        return [
            self.history.settled(one, [measure.outcome.subject[0], *map(self._column, segment)])
            for (measure, segment), one in each
        ]

    def _column(self, value: Value) -> str:
        return self.attributes[value.attribute].variable.column

    def _events(
        self, measure: Measure, segment: Segment, series: Series, n_alike: float,
        changes: Iterable[Change],
    ) -> Iterator[Event]:  # fmt: skip
        """`n_alike` is the number of series that α is shared among, if all had its part."""
        for one in changes:
            if measure == COUNT and one.form == "onset":  # it is the values that begin and end
                one = replace(one, form="shift")
            log_tests = np.log(
                n_alike / (_LEVELS if one.form in ("shift", "trend") else _OTHER_FORM)
            )
            log_alpha = np.log(self.scope.alpha)
            critical = log_alpha - log_tests
            # A level that has clearly moved is told, even if a random walk could have moved it.
            has_moved = one.log_p_steady <= critical or (
                one.is_plain and one.log_p_steady < log_alpha and not segment
            )
            if one.log_p <= critical or (has_moved and measure.statistic != "share"):
                yield Event(measure, segment, series, one, log_tests, bool(one.log_p <= critical))

    def _n_segments(self, attributes: Sequence[int]) -> float:
        """Count the segments of so many conditions, as if all columns had these ones' values."""
        n_tables = math.comb(len(self.sizes), len(attributes))
        return n_tables * math.prod(self.sizes[i] - 1 for i in attributes)

    def _of_values(self) -> Iterator[tuple[Event, Value]]:
        """Follow the shares of the values whose rows come and go."""
        calendar, followed = self.history.calendar, {one.outcome.item: one for one in self.measures}
        names = {one.outcome.name for one in self.measures if not one.outcome.is_blank}
        for place, (attribute, counts) in enumerate(zip(self.attributes, self.counts, strict=True)):
            name, counts = attribute.variable.column, counts * self.history.is_whole[:, None]
            if self.scope.is_aimed and name not in names:
                continue
            n, n_alike = counts.sum(1), self._n_segments([place]) / _VALUES
            for group in notable_values(counts[:, :-1], n, calendar):
                item = attribute.item(group, group + 1)
                measure = followed.get(item, Measure(Outcome(name, item), SHARES))
                series = Series(calendar, "share", np.array([n, *[counts[:, group]] * 3], float))
                series = self.history.settled(series, [name])
                changes = changes_of_value(series, attribute.size, is_followed=name in names)
                for event in self._events(measure, (), series, n_alike, changes):
                    yield event, Value(place, group)

    def _in_segments(
        self, events: Sequence[Event], series: dict[Measure, dict[Segment, Series]]
    ) -> list[Event]:
        """Give the events of the shortlisted segments, and add their series to `series`."""
        if not self.attributes:
            return []
        best = {e.measure: e.score for e in sorted(events, key=lambda e: e.score)}
        measures = [m for m in series if m.is_main or m in best or m.outcome.is_number]
        measures.sort(key=lambda m: (not m.is_main, -m.weight - best.get(m, 0) / 10))
        n_tables = int(_WORK / self.data.n_rows / _FEWEST_SEARCHED)
        tables = screening.tables_for(self.sizes, max(n_tables - len(self.sizes), 3))
        most = int(_WORK / self.data.n_rows / len(tables))
        measures = measures[: min(max(most, _FEWEST_SEARCHED), _MOST_SEARCHED)]
        sums = self.tallies.by_block(self.data, measures, self._blocks(events), tables, self.run)
        wanted = [
            (measure, segment)
            for measure, own in zip(measures, sums, strict=True)
            for segment in screening.shortlist(tables, own, self.sizes, measure)
            if not any(self._restates(measure, value) for value in segment)
        ]
        n_main, found = sum(one.is_main for one in measures), list[Event]()
        for (measure, segment), own in zip(wanted, self._series(wanted), strict=True):
            series[measure][segment] = own
            n_measures = 2 * (n_main if measure.is_main else len(measures) - n_main)
            n_alike = n_measures * self._n_segments([one.attribute for one in segment])
            n_alike /= _PAIR if len(segment) == 2 else _SINGLE
            changes = changes_in(own, series[measure][()] - own, can_be_absent=measure == COUNT)
            found += self._events(measure, segment, own, n_alike, changes)
        return found

    def _restates(self, measure: Measure, value: Value) -> bool:
        name, own = self._column(value), measure.outcome.columns
        return name in own or any(self.scope.schema.share("restates", name, one) for one in own)

    def _blocks(self, events: Sequence[Event]) -> Ints:
        """Give each period's block. A brief change of the whole gets a block of its own."""
        n = len(self.history.is_whole)
        brief = sorted((e for e in events if e.family == "brief"), key=lambda e: -e.score)
        edges = [edge for e in brief for edge in (e.change.start, e.change.stop)][:_MOST_EDGES]
        even = screening.block_starts(n)
        blocks = np.unique([*even, *edges]).searchsorted(np.arange(n), "right") - 1
        return np.where(self.history.is_whole, blocks, -1)

    def _finer_seasons(self) -> list[Event]:
        """Look for the cycles that the periods are too long to show, such as the hours of a day."""
        history, found = self.history, list[Event]()
        main = [one for one in self.measures if one.is_main]
        first, end = history.calendar.periods.edges[[0, -1]]
        for cycle in self._finer_cycles if main else ():
            unit = TURNS[cycle][0]
            periods = Periods.spanning(max(first, end - (MOST - 2) * LENGTHS[unit]), end - 1, unit)
            tallies = Tallies(history.timeline, Calendar(periods))
            each = tallies.series(self.data, [(one, ()) for one in main], self.run)
            for measure, own in zip(main, each, strict=True):
                found += self._events(
                    measure, (), own, self._n_like(measure), seasons_in(own, [cycle])
                )
        return found

    @cached_property
    def _finer_cycles(self) -> list[str]:
        finest, length = self.history.finest, self.history.calendar.periods.length
        return [name for name, (unit, _) in TURNS.items() if finest <= LENGTHS[unit] < length]

    def _mark_mixes(self, events: Sequence[Event]) -> None:
        """Split a change into that within groups and that of their mix (Kitagawa, 1955)."""
        lasting = (e for e in events if e.change.form in ("shift", "trend") and not e.segment)
        each = sorted((e for e in lasting if e.measure != COUNT), key=lambda e: -e.score)
        for event in each[:_MOST_MIXES] if self.attributes else ():
            blocks = np.full(len(self.history.is_whole), -1)
            blocks[event.change.then], blocks[event.change.now] = 0, 1
            own = [
                i for i in range(len(self.sizes)) if not self._restates(event.measure, Value(i, 0))
            ]
            tables = [(i,) for i in own]
            [sums] = self.tallies.by_block(self.data, [event.measure], blocks, tables, self.run)
            left = {i: _within(*one) for i, one in zip(own, sums, strict=True)}
            if mixed := [i for i in own if left[i] < _MIX]:
                best = min(mixed, key=lambda i: (round(left[i], 1), self.sizes[i]))
                event.mix = self.attributes[best].variable.column


def _as_gap(event: Event, value: Value) -> Event:
    """That a value has no share for a while is better said of its rows."""
    sums = event.series.sums.copy()
    reach, sums[0] = sums[1].sum() / sums[0].sum(), sums[0] > 0
    series = Series(event.series.calendar, "rows", sums)
    return replace(event, measure=COUNT, segment=(value,), series=series, reach=reach)


def _within(counts: Ints, totals: Ints) -> float:
    """Give the share of a change that is within the groups which are on both its sides."""
    is_shared = counts.min(0) > 0
    if (3 * counts[:, is_shared].sum(1) < 2 * counts.sum(1)).any():
        return 1
    moves = np.diff(totals[:, is_shared] / counts[:, is_shared], axis=0)[0]
    within = np.average(moves, weights=1 / (1 / counts[:, is_shared]).sum(0))
    whole = np.diff(totals.sum(1) / counts.sum(1))[0]
    return float(abs(within / whole)) if whole else 1
