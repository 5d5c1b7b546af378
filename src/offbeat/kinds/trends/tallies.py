"""Tally the rows by period. Tallies add up, so parts of the data can be counted apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from offbeat.data.arrays import Floats, Ints
from offbeat.data.groupings import ByVariable, moments_of
from offbeat.data.timeline import Timeline
from offbeat.engine.crosstabs import codes_of, places_of, sums_by, tables_in
from offbeat.engine.minable import Minable, Part, added
from offbeat.engine.running import Run
from offbeat.kinds.shared.attributes import Attribute
from offbeat.kinds.trends.calendar import Calendar
from offbeat.kinds.trends.measures import Measure
from offbeat.kinds.trends.series import Series, sums_of


class Value(NamedTuple):
    attribute: int
    group: int


Segment = tuple[Value, ...]  # the rows that have all of these. With none, it is all the rows


@dataclass(frozen=True, eq=False)
class Tallies:
    """What a part needs in order to count its rows."""

    timeline: Timeline
    calendar: Calendar
    attributes: Sequence[Attribute] = ()

    @cached_property
    def groupings(self) -> tuple[ByVariable, ...]:
        return tuple(one.grouping for one in self.attributes)

    def series(
        self, data: Minable, wanted: Sequence[tuple[Measure, Segment]], run: Run
    ) -> list[Series]:
        measures = list(dict.fromkeys(measure for measure, _ in wanted))

        def work(part: Part, run: Run) -> Floats:
            places, out = self._places(part), np.zeros((len(wanted), 4, len(self.calendar.periods)))
            codes = codes_of(part, self.groupings, run) if any(s for _, s in wanted) else places

            def tally(task: int) -> None:
                measure = measures[task]
                is_count = measure.statistic == "rows"
                values = None if is_count else measure.values(part.table)
                own = places if values is None else np.where(np.isnan(values), np.int16(0), places)
                for i in (i for i, one in enumerate(wanted) if one[0] == measure):
                    rows = _rows_of(wanted[i][1], codes)
                    some = None if values is None else values[rows]
                    is_mean = measure.statistic == "mean"
                    scores = measure.scores(some) if some is not None and is_mean else None
                    out[i] = sums_of(own[rows], some, scores, out.shape[2] + 1)[:, 1:]

            run.map(tally, len(measures), "Tallying")
            return out

        sums = data.merged(work, run)
        sums[[measure.statistic == "rows" for measure, _ in wanted], 0] = 1
        each = zip(wanted, sums, strict=True)
        return [Series(self.calendar, m.statistic, own, m.is_logged) for (m, _), own in each]

    def counts(self, data: Minable, run: Run) -> list[Ints]:
        """Give each attribute's rows, by period and value. The last is all the other known ones."""

        def work(part: Part, run: Run) -> list[Ints]:
            places, n = self._places(part).astype(np.int64), len(self.calendar.periods) + 1
            codes = codes_of(part, self.groupings, run)

            def count(i: int) -> Ints:
                size, cells = len(self.groupings[i]), self.groupings[i].variable.cells(part.table)
                own = places * cells.is_not_null().to_numpy() if cells.null_count() else places
                return np.bincount(own * size + codes[i], minlength=n * size).reshape(n, size)[1:]

            return run.map(count, len(self.groupings), "Tallying")

        return data.merged(work, run, merge=added)

    def by_block(
        self, data: Minable, measures: Sequence[Measure], blocks: Ints,
        tables: Sequence[tuple[int, ...]], run: Run,
    ) -> list[list[Ints]]:  # fmt: skip
        """Count rows and total their grades, by block of periods and by one or two attributes.

        `blocks` gives each period's, or -1. A table's axes are the two sums, blocks and groups.
        """
        n_blocks, sizes = int(blocks.max()) + 1, list(map(len, self.groupings))
        shapes = [(n_blocks * sizes[own[0]], *(sizes[i] for i in own[1:])) for own in tables]
        columns = [(own[0], *(len(sizes) + i for i in own[1:])) for own in tables]

        def work(part: Part, run: Run) -> list[Ints]:
            own = np.append(-1, blocks).astype(np.int16)[self._places(part)]
            codes, sums = codes_of(part, self.groupings, run), []
            n_plain = max((i + 1 for one in tables for i in one[1:]), default=0)
            both = np.vstack([codes, codes[:n_plain]])
            both[: len(sizes)] += own.astype(np.uint16) * np.array(sizes, np.uint16)[:, None]
            for measure in measures:
                grades = measure.grades(measure.values(part.table))
                rows = np.flatnonzero((own >= 0) & ~np.isnan(grades))
                scores = np.nan_to_num(grades).astype(np.int16)
                sums.append(sums_by(both, columns, shapes, rows, scores, run))
            return sums

        each = data.merged(work, run, merge=added)
        return [[one.reshape(2, n_blocks, -1) for one in tables_in(own, shapes)] for own in each]

    def _places(self, part: Part) -> Ints:
        """Give each row's period, from 1. 0 is none."""
        edges = self.calendar.periods.edges
        if (key := ("periods", self.timeline, edges.tobytes())) not in part.memo:
            places = places_of(moments_of(part, self.timeline), np.nextafter(edges, -np.inf))
            places[places == len(edges)] = 0
            part.memo[key] = places
        return np.asarray(part.memo[key])


def _rows_of(segment: Segment, codes: Ints) -> Ints | slice:
    if not segment:
        return slice(None)
    rows = np.flatnonzero(codes[segment[0].attribute] == segment[0].group)
    for attribute, group in segment[1:]:
        rows = rows[codes[attribute, rows] == group]
    return rows
