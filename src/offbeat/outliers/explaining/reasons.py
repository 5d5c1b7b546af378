"""Why a row of a table was flagged. Every figure is counted in the rows it was judged against."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import polars as pl

from offbeat.outliers.detectors.blame import weighed
from offbeat.outliers.detectors.checks import Batch, Check, WholeRowCheck
from offbeat.outliers.explaining.attribution import Attribution, Case
from offbeat.outliers.explaining.peers import MOST_REASONS, Peers, Reason
from offbeat.outliers.geometry.space import Space

_NEARLY = 0.7  # a value this share as odd among all rows needs no subgroup, which is longer to read


@dataclass(frozen=True, eq=False)
class Explainer:
    reference: Batch
    noun: str  # what a reference row is called: "row", "baseline row"
    _subgroups: dict[tuple[int, ...], Peers] = field(default_factory=dict)
    _attributions: dict[Space, Attribution] = field(default_factory=dict)

    def explain(
        self, checks: Sequence[Check], batch: Batch, table: pl.DataFrame, pictures: bool
    ) -> list[list[Reason]]:
        """Give the reasons of flagged rows, the blamed cell first. `table` holds the same rows."""
        blame, strengths = weighed(checks, batch)
        alarms = [
            [(own[i], checks[i]) for i in np.flatnonzero(own > 1).tolist()] for own in strengths.T
        ]
        cells = cache(lambda column: self.reference.features[column].cells(table))
        explained = []
        for row, raised in enumerate(alarms):
            reasons: list[Reason] = []
            blamed = int(blame.columns[row])
            cases = _plainest(raised, blamed) or self._attribution(raised).cases(batch, row, blamed)
            for case in cases:
                peers = self._peers(case, batch, row)
                shown = cells(case.column)[row] if peers.feature.is_category else None
                value = float(batch.values[row, case.column])
                reasons.append(peers.reason(value, pictures and not reasons, shown=shown))
            explained.append(reasons)
        return explained

    def _peers(self, case: Case, batch: Batch, row: int) -> Peers:
        """Give a case's subgroup, or all rows where a number is nearly as odd among those."""
        peers = self._subgroup(case, batch, row)
        if case.context and not peers.feature.is_category:
            everyone = self._subgroup(Case(case.column, ()), batch, row)
            value = float(batch.values[row, case.column])
            # Where most rows agree, any other value is infinitely far out, however common it is.
            if math.inf > everyone.excess(value) >= _NEARLY * peers.excess(value) > 0:
                return everyone
        return peers

    def _subgroup(self, case: Case, batch: Batch, row: int) -> Peers:
        parts = [int(batch.grouped[j][row]) for j in case.context]
        key = (case.column, *case.context, *parts)
        if key not in self._subgroups:
            inside = np.ones(len(self.reference), bool)
            for j, part in zip(case.context, parts, strict=True):
                inside &= self.reference.grouped[j] == part
            conditions = [
                self.reference.groupings[j].condition(part, self.reference.values[inside, j])
                for j, part in zip(case.context, parts, strict=True)
            ]
            feature, values = (
                self.reference.features[case.column],
                self.reference.values[:, case.column],
            )
            self._subgroups[key] = Peers.among(feature, values[inside], self.noun, conditions)
        return self._subgroups[key]

    def _attribution(self, alarms: list[tuple[float, Check]]) -> Attribution:
        check = max(alarms, key=lambda alarm: alarm[0])[1]
        assert isinstance(check, WholeRowCheck)
        if check.space not in self._attributions:
            self._attributions[check.space] = Attribution.fit(check.space, self.reference)
        return self._attributions[check.space]


def _plainest(alarms: list[tuple[float, Check]], blamed: int) -> list[Case]:
    """Keep the plainest alarm about each column, and one for each clash between columns."""
    kept: list[Case] = []
    in_order = sorted(alarms, key=lambda a: (a[1].column != blamed, len(a[1].context), -a[0]))
    for _, check in in_order:
        told = any(case.column in (check.column, *check.context) for case in kept)
        if check.column is not None and not told:
            kept.append(Case(check.column, check.context))
    return kept[:MOST_REASONS]
