"""Why a row of a table was flagged. Every figure is counted in the rows it was judged against."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
import polars as pl

from offbeat.outliers.detectors.blame import weighed
from offbeat.outliers.detectors.checks import Check, EncodedRows, WholeRowCheck
from offbeat.outliers.explaining.attribution import Attribution, Case
from offbeat.outliers.explaining.peers import MOST_REASONS, Peers, Reason
from offbeat.outliers.geometry.space import Space

_NEARLY = 0.7  # a value this share as odd among all rows needs no subgroup, which is longer to read
_AS_A_WHOLE = "it is odd as a whole, with this most to blame: "


@dataclass(frozen=True, eq=False)
class TableExplainer:
    reference: EncodedRows
    noun: str  # what a reference row is called: "row", "baseline row"
    _subgroups: dict[tuple[int, ...], Peers] = field(default_factory=dict)
    _attributions: dict[Space, Attribution] = field(default_factory=dict)

    def explain(
        self, checks: Sequence[Check], batch: EncodedRows, table: pl.DataFrame, pictures: bool
    ) -> list[list[Reason]]:
        """Give the reasons of flagged rows, the blamed cell first. `table` holds the same rows."""
        cells = cache(lambda column: self.reference.features[column].cells(table))
        explained = []
        for row, cases in enumerate(self._cases(checks, batch)):
            reasons: list[Reason] = []
            for column, peers in cases:
                shown = cells(column)[row] if peers.feature.is_category else None
                value = float(batch.values[row, column])
                reason = peers.reason(value, pictures, shown=shown)
                if len(cases) == 1 and not peers.sets_apart(value):
                    reason = replace(reason, text=_AS_A_WHOLE + reason.text)
                reasons.append(reason)
            explained.append(reasons)
        return explained

    def blamed(self, checks: Sequence[Check], batch: EncodedRows) -> list[tuple[int, int]]:
        """Give the column of each row's first reason, and on which side of its peers it lies."""
        firsts = (cases[0] for cases in self._cases(checks, batch))
        return [(j, peers.side(batch.values[row, j])) for row, (j, peers) in enumerate(firsts)]

    def _cases(
        self, checks: Sequence[Check], batch: EncodedRows
    ) -> Iterator[list[tuple[int, Peers]]]:
        blame, strengths = weighed(checks, batch)
        for row, (own, values) in enumerate(zip(strengths.T, batch.values, strict=True)):
            raised = [(own[i], checks[i]) for i in np.flatnonzero(own > 1).tolist()]
            blamed = int(blame.columns[row])
            plainest = _plainest(raised, blamed)
            cases = plainest or self._attribution(raised).cases(batch, row, blamed)
            found = [(case.column, self._peers(case, batch, row)) for case in cases]
            if not plainest:
                found = [one for one in found if one[1].sets_apart(values[one[0]])] or found[:1]
            yield found

    def _peers(self, case: Case, batch: EncodedRows, row: int) -> Peers:
        """Give a case's subgroup, or all rows where a number is nearly as odd among those."""
        peers = self._subgroup(case, batch, row)
        if case.context and not peers.feature.is_category:
            everyone = self._subgroup(Case(case.column, ()), batch, row)
            value = float(batch.values[row, case.column])
            # Where most rows agree, any other value is infinitely far out, however common it is.
            if math.inf > everyone.excess(value) >= _NEARLY * peers.excess(value) > 0:
                return everyone
        return peers

    def _subgroup(self, case: Case, batch: EncodedRows, row: int) -> Peers:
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
            peers = Peers.among(feature, values[inside], self.noun, conditions)
            self._subgroups[key] = replace(peers, go_unsaid=self.noun == "row" and not conditions)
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
