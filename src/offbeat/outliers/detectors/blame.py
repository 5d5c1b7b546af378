"""Weigh the alarms that a row raises: which stand, how grave they are, and which cell is wrong.

A clash between two cells raises an alarm about each. So each cell in turn is replaced by its usual
value, and the one whose replacement leaves the least alarm is blamed.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from offbeat.data.arrays import Bools, Floats, Ints
from offbeat.outliers.detectors.checks import CellCheck, Check, EncodedRows, WholeRowCheck
from offbeat.outliers.detectors.contextual import OddNumber
from offbeat.outliers.fences import NEAR

_IN_CONTEXT = 0.5  # the weight of an alarm in a subgroup, since a narrow one makes any miss huge


class Blame(NamedTuple):
    """By row."""

    scores: Floats  # over 1 where an alarm stands
    columns: Ints  # the cell to blame
    sides: Floats  # 1 where it is too high, and -1 where it is too low
    is_plain: Bools  # it is odd among all rows, and needs no subgroup
    beside: Ints  # the first column of the subgroup, or -1

    @property
    def is_whole(self) -> Bools:
        """Mark the rows with no alarm about a cell, for which the blame is only a first guess."""
        return np.asarray(~self.is_plain & (self.beside < 0))

    def take(self, rows: Ints) -> "Blame":
        return Blame._make(field[rows] for field in self)


NO_BLAME = Blame(*(np.empty(0, dtype) for dtype in (float, int, float, bool, int)))


def weighed(checks: Sequence[Check], batch: EncodedRows) -> tuple[Blame, Floats]:
    """Weigh rows that some check has flagged. Also give the alarms that stand, by check and row."""
    if len(checks) == 1 and isinstance(checks[0], WholeRowCheck):
        strengths = np.full((1, len(batch)), np.inf)  # known to flag, and slow to ask again
    else:
        strengths = np.array([check.strength(batch) for check in checks])
    plain = np.zeros(batch.values.shape)
    for check, own in zip(checks, strengths, strict=True):
        if check.column is not None and not check.context:
            is_told = (own > 1) | (not batch.features[check.column].is_category)
            plain[:, check.column] = own * is_told
    rows, columns, usual, asked = _replacements(checks, strengths, batch)
    trials = batch.take(rows)
    trials.values[np.arange(len(rows)), columns] = usual
    of_cells = [i for i, check in enumerate(checks) if check.column is not None]
    before, after = _misfit(checks, batch)[rows], _misfit(checks, trials)
    # Where the usual value would fit the row no better, its other cells vouch for the one it has.
    is_plain = plain[rows, columns] > 1
    stands = is_plain | (after < before)
    for i in of_cells:
        strengths[i, rows[~stands & (columns == checks[i].column)]] = 0

    blame = _of_whole_rows(checks, strengths, batch)
    order = np.lexsort((-strengths[asked, rows], after.round(9), ~is_plain, rows))
    order = order[stands[order]]
    best = order[np.unique(rows[order], return_index=True)[1]]
    at = rows[best]
    blame.columns[at], blame.is_plain[at] = columns[best], is_plain[best]
    blame.sides[at] = np.sign(batch.values[at, columns[best]] - usual[best])
    blame.beside[at] = [(*checks[i].context, -1)[0] for i in asked[best]]
    if np.isinf(strengths).any():
        return blame, strengths
    return blame._replace(scores=_scores(checks, strengths, plain, blame)), strengths


def _misfit(checks: Sequence[Check], batch: EncodedRows) -> Floats:
    """Sum how far each row's cells are past their fences, whether or not that would flag them."""
    total = np.zeros(len(batch))
    for check in checks:
        if check.column is not None:
            fenced = replace(check, limits=(1, 1)) if isinstance(check, OddNumber) else check
            total += np.log(fenced.strength(batch).clip(1))
    return total


def _scores(checks: Sequence[Check], strengths: Floats, plain: Floats, blame: Blame) -> Floats:
    """Add the gravest alarm, in logarithms, to how many other values are odd in their columns."""
    raised = np.flatnonzero((strengths > 1).any(axis=1)).tolist()
    gravest, plainest = np.zeros(len(plain)), np.full(len(plain), np.inf)
    for i in sorted(raised, key=lambda i: len(checks[i].context)):
        own, (column, context) = np.log(strengths[i].clip(1)), (checks[i].column, checks[i].context)
        if context:  # only the subgroups that a reason would name count
            is_told = (own > 0) & (blame.columns == column) & (len(context) <= plainest)
            own, plainest[is_told] = own * _IN_CONTEXT * is_told, len(context)
        gravest = np.maximum(gravest, own)
    is_other = np.arange(plain.shape[1]) != blame.columns[:, None]
    breadth = ((plain - NEAR).clip(0, 1) * is_other).sum(axis=1)
    return np.where(gravest > 0, 1 + gravest + breadth, 0)


def _replacements(
    checks: Sequence[Check], strengths: Floats, batch: EncodedRows
) -> tuple[Ints, Ints, Floats, Ints]:
    """List the cells with an alarm: row, column, usual value, and the check that gives that."""
    usual, asked = np.zeros(batch.values.shape), np.full(batch.values.shape, -1)
    best = np.zeros(batch.values.shape)
    for i in np.flatnonzero((strengths > 1).any(axis=1)).tolist():
        if isinstance(check := checks[i], CellCheck):
            # A subgroup knows better than the whole column what would suit the row.
            own = strengths[i] if check.context else np.ones(len(batch))
            rows = np.flatnonzero((strengths[i] > 1) & (own > best[:, check.column]))
            cells = rows, check.column
            best[cells], usual[cells], asked[cells] = own[rows], check.usual(batch)[rows], i
    rows, columns = np.nonzero(asked >= 0)
    return rows, columns, usual[rows, columns], asked[rows, columns]


def _of_whole_rows(checks: Sequence[Check], strengths: Floats, batch: EncodedRows) -> Blame:
    """Blame the number that the row's other numbers predict worst."""
    n, strongest = len(batch), strengths.argmax(axis=0)
    blame = Blame(
        strengths.max(axis=0), np.full(n, -1), np.zeros(n), np.zeros(n, bool), np.full(n, -1)
    )
    for i in np.unique(strongest).tolist():
        if isinstance(check := checks[i], WholeRowCheck) and not check.space.categories:
            rows = np.flatnonzero(strongest == i)
            misses = check.space.misses(batch.values[rows])
            blame.columns[rows] = np.array(check.space.numbers)[np.abs(misses).argmax(axis=1)]
    return blame
