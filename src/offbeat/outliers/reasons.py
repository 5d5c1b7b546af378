"""Why a row of a table was flagged. Every figure is counted in the rows it was judged against."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np
import polars as pl

from offbeat.arrays import Floats, Ints
from offbeat.outliers.checks import Batch, Check
from offbeat.outliers.features import Feature, known, sample_of
from offbeat.outliers.peers import MOST_REASONS, Peers, Reason
from offbeat.outliers.space import Space

_ALIKE = 20  # peers of a row that is odd as a whole
_SEARCHED = 5_000  # rows that those are sought among


@dataclass(frozen=True, eq=False)
class Explainer:
    features: Sequence[Feature]
    reference: Batch
    noun: str  # what the reference rows are called: "rows", "baseline rows"
    _subgroups: dict[tuple[int, ...], Peers] = field(default_factory=dict)

    def explain(
        self, checks: Sequence[Check], batch: Batch, table: pl.DataFrame, pictures: bool
    ) -> list[list[Reason]]:
        """Give the reasons of flagged rows, strongest first. `table` holds the same rows."""
        alarms: list[list[tuple[float, Check]]] = [[] for _ in range(len(batch))]
        for check in checks:
            # Scoring has shown that a method's only check flags these rows.
            strengths = check.strength(batch) if len(checks) > 1 else np.full(len(batch), 2.0)
            for row in np.flatnonzero(strengths > 1).tolist():
                alarms[row].append((strengths[row], check))
        cells = cache(lambda column: self.features[column].cells(table))
        explained = []
        for row, raised in enumerate(alarms):
            cases = [(c.column, self._subgroup(c, batch, row)) for c in _telling(raised)]
            reasons: list[Reason] = []
            for column, peers in cases or self._unlike_neighbours(batch.values[row]):
                assert column is not None
                shown = cells(column)[row] if peers.feature.is_category else None
                value = float(batch.values[row, column])
                reasons.append(peers.reason(value, pictures and not reasons, shown=shown))
            explained.append(reasons)
        return explained

    def _condition(self, column: int, part: int, members: Floats) -> str:
        """Write `pregnant=True`, or `age over 30 and up to 40`."""
        feature, edges = self.features[column], self.reference.bins[column].edges
        if edges is None or members.min() == members.max():
            return f"{feature.name}={feature.show(members[0])}"
        words = ("over" if feature.kind == "number" else "after", "up to")
        ends = [f"{words[0]} {feature.show(edges[part - 1])}"] if part else []
        ends += [f"{words[1]} {feature.show(edges[part])}"] if part < len(edges) else []
        return f"{feature.name} {' and '.join(ends)}"

    def _subgroup(self, check: Check, batch: Batch, row: int) -> Peers:
        assert check.column is not None
        parts = [int(batch.binned[j][row]) for j in check.context]
        key = (check.column, *check.context, *parts)
        if key not in self._subgroups:
            inside = np.ones(len(self.reference), bool)
            for j, part in zip(check.context, parts, strict=True):
                inside &= self.reference.binned[j] == part
            conditions = [
                self._condition(j, part, self.reference.values[inside, j])
                for j, part in zip(check.context, parts, strict=True)
            ]
            feature, values = self.features[check.column], self.reference.values[:, check.column]
            self._subgroups[key] = Peers.among(feature, values[inside], self.noun, conditions)
        return self._subgroups[key]

    @cached_property
    def _searched(self) -> tuple[Space, Floats, Floats]:
        values = self.reference.values[sample_of(len(self.reference), _SEARCHED, 0)]
        columns = [j for j, feature in enumerate(self.features) if feature.part is None]
        space = Space.fit(self.features, values, columns, robust=True)
        return space, values, space.points(values)

    def _unlike_neighbours(self, row: Floats) -> Iterator[tuple[int, Peers]]:
        """Name the columns in which a row differs most from the rows nearest to it."""
        space, values, points = self._searched
        point = space.points(row[None])[0]
        distances = np.square(points - point).sum(axis=1)
        others = np.flatnonzero(distances > 0)
        nearest: Ints = others[np.argsort(distances[others], kind="stable")[:_ALIKE]]
        found = []
        for column in np.flatnonzero(~np.isnan(row)).tolist():
            theirs = known(values[nearest, column])
            if len(theirs) and self.features[column].part is None:
                peers = Peers(self.features[column], theirs, f"{len(theirs)} similar {self.noun}")
                found.append((-self._apart(space, int(column), peers, row[column]), column, peers))
        found.sort(key=lambda case: case[:2])
        for place, (apart, column, peers) in enumerate(found[:2]):
            if place == 0 or apart < found[0][0] / 2:
                yield int(column), peers

    @staticmethod
    def _apart(space: Space, column: int, peers: Peers, value: float) -> float:
        if peers.is_usual(value):
            return 0.0
        if peers.feature.is_category:
            return 1.0
        scale = space.scales[space.numbers.index(column)]
        return float(max(peers.ends[0] - value, value - peers.ends[1]) / scale)


def _telling(alarms: list[tuple[float, Check]]) -> list[Check]:
    """Keep the plainest alarm about each column, and one for each clash between columns."""
    single = [(s, check) for s, check in alarms if check.column is not None]
    single.sort(key=lambda alarm: (len(alarm[1].context), -alarm[0]))
    kept: list[Check] = []
    for _, check in single:
        if not any(other.column == check.column or other.column in check.context for other in kept):
            kept.append(check)
    return kept[:MOST_REASONS]
