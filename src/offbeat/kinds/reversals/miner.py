"""Try every two sides within every third column."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any, ClassVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints
from offbeat.data.items import Item, Subject
from offbeat.data.letters import position_in
from offbeat.data.variables import is_whole_column, whole_column
from offbeat.engine.search import too_many
from offbeat.kinds.base.features import (
    Features,
    Footprint,
    Topic,
    is_outcome,
    of_outcomes,
    saturating,
    tangles_of,
)
from offbeat.kinds.base.listing import Candidates, Filter, Folding, Test
from offbeat.kinds.base.miner import Miner
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.reversals.finding import Reversal
from offbeat.kinds.reversals.moments import scatter_matrices
from offbeat.kinds.reversals.sides import Side
from offbeat.kinds.shared.counting import known_counts
from offbeat.kinds.shared.strata import strata_of, subjects_of, variable_of
from offbeat.stats.significance import Z
from offbeat.text.messages import Message, Text

_FEWEST, _LEAST_SHARE = 20, 0.02  # of the rows must have an item, and as many lack it
_MOST_COLUMNS = 60  # the work grows with the cube of their number
_SLIGHT = 0.05  # a correlation
_RESTATED = 0.05  # a third column that leaves less of a side's variance only restates that side
_AGREEMENT = 0.85  # of the groups' covariances must point one way, or "within" would mislead
_RECOUNTED = 4  # times the list's length, of the best candidates
_TELLING_SCORE = 0.15
_UNDECIDED = 0.6  # of an item's variance. A third column that leaves less is suspect


class ReversalMiner(Miner):
    finding: ClassVar[Reversal] = Reversal()
    rankings: ClassVar = {"score": True, "count": True}

    def __init__(self, scope: Scope) -> None:
        self.subjects = _subjects(scope)
        sides = [side for one in self.subjects for side in _sides(scope, one)]
        extended, self.sides = scope.extended(sides)
        super().__init__(extended)

    def candidates(self) -> Iterator[Candidates]:
        scope, (frame, n_tests) = self.scope, self._screened()
        if frame.height > scope.run.max_results:
            raise too_many("reversals", Message("Give a {--target}."), scope.run)
        frame = frame if scope.all else self._likeliest(frame)
        # To recount one takes a pass over the rows, so only a few are.
        length = min(scope.length, 15) if scope.in_scan else scope.length
        best = frame if scope.all else frame.head(_RECOUNTED * length)
        counted = self.finding.recount(self.data, best.drop("score"), scope.run)
        note = f"The data is wide, so only its {_MOST_COLUMNS} most related columns were tried."
        notes = [note] if len(self.subjects) < len(_every_subject(scope)) else []
        yield Candidates(
            counted.with_columns(log_tests=math.log(n_tests)),
            frame.height - best.height,
            notes=notes,
            scan_notes=notes,
            why_none=self._why_none(),
            lists_weak=False,
        )

    def _likeliest(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Put the best first. A list has one for a pair of columns, so two of each will do."""
        scope, keys = self.scope, [pl.col("score")]
        if scope.in_scan:
            keys = [pl.lit(np.asarray(self.features(frame).outcome)), pl.col("effect")]
        frame = frame.sort(keys, descending=True, maintain_order=True)
        turn = pl.int_range(pl.len()).over(
            pl.lit(self.finding.variables_of(frame, self.data.items))
        )
        return frame.filter(turn < 2)

    def _screened(self) -> tuple[pl.DataFrame, int]:
        """Give the triples whose links differ in sign at the 5% level, and how many were tried."""
        scope, items = self.scope, self.data.items
        thirds = [one for one in self.subjects if one[1] is None and one[0] not in scope.unit]
        schema = {"left": pl.Int32, "right": pl.Int32, "within": pl.String, "score": pl.Float64}
        schema |= {"effect": pl.Float64, "serial": pl.Int64}
        thirds = [one for one in thirds if one[0] not in scope.ties.derived]
        if len(self.sides) < 2 or not thirds:
            return pl.DataFrame(schema=schema), 1
        sides = [Side.of(self.data, items[i]) for i in self.sides]
        groupings = [strata_of(self.data, one) for one in thirds]
        products, squares, freedom = scatter_matrices(self.data, sides, groupings, scope.run)
        squares = np.where(squares > 1e-9 * (freedom + 1), squares, np.inf)
        r = products / np.sqrt(squares * squares.swapaxes(1, 2))
        is_number = np.array([is_whole_column(side.item) for side in sides])
        is_clear = np.abs(r) * np.sqrt(freedom) >= Z

        own = [items.subjects[variable] for variable in items.variable[self.sides].tolist()]
        is_tied = np.array(
            [
                [scope.ties.are_tied(a, b) or scope.ties.share_an_item(a, b) for b in own]
                for a in thirds
            ]
        )
        names, targets = np.array([name for name, _ in own]), self._is_target()
        is_pair = np.triu(names[:, None] != names, 1) & (targets[:, None] | targets)
        is_tried = is_pair & ~is_tied[:, :, None] & ~is_tied[:, None, :]
        is_found = is_tried & (r[0] * r[1:] < 0) & is_clear[0] & is_clear[1:]
        left = np.where(np.isinf(squares[1:]), 0, squares[1:]) / squares[0]
        if not scope.all:
            is_found &= np.minimum(left, left.swapaxes(1, 2)) >= _RESTATED
            is_found &= np.minimum(np.abs(r[0]), np.abs(r[1:])) >= _SLIGHT
            totals = _made_of_items(r[0], is_number, names)
            is_found[[name in totals for name, _ in thirds]] = False
        third, a, b = np.nonzero(is_found)
        # An item stands left of a number, and the outcome on the right.
        is_result = np.isin(items.variable[self.sides], items.variable[is_outcome(scope)])
        weight = 2 * is_number + is_result
        first, second = np.where(weight[a] <= weight[b], [a, b], [b, a])
        score = np.sqrt(-r[0, a, b] * r[third + 1, a, b]).round(9)
        of_items = (np.where(is_number[i], 1, left[third, i, j]) for i, j in ((a, b), (b, a)))
        # To hold an effect fixed makes a link of its own, and a column that all but decides an
        # item is most likely its effect.
        is_cause = (np.minimum(*of_items) / _UNDECIDED).clip(max=1) ** 2
        effect = (saturating(score, _TELLING_SCORE) * is_cause).round(9)
        found = [self.sides[first], self.sides[second], [thirds[i][0] for i in third], score]
        return pl.DataFrame([*found, effect, third], schema, orient="col"), max(is_tried.sum(), 1)

    def _is_target(self) -> Bools:
        """A column of numbers is a target if any of its ranges is, and so is a flag."""
        variable = self.data.items.variable
        is_alone = np.bincount(variable[self.sides])[variable[self.sides]] == 1
        of_target = np.isin(variable[self.sides], variable[self.scope.targets])
        return np.asarray(self.scope.targets[self.sides] | (is_alone & of_target))

    def test(self, frame: pl.DataFrame) -> Test:
        log_p = self.finding.log_p(self.data, frame, self.scope.run)
        return Test(log_p, frame["log_tests"].to_numpy())

    def filters(self) -> list[Filter]:
        def is_mixed(frame: pl.DataFrame) -> Bools:
            return frame["agreement"].to_numpy() < _AGREEMENT

        return [
            *super().filters(),
            Filter("whose groups disagree with each other", is_mixed, "ranked"),
        ]

    def ranking(self) -> list[pl.Expr]:
        return [-pl.col("score"), pl.col("serial")]

    def features(self, frame: pl.DataFrame) -> Features:
        """It deviates from what a reader believes only where it is about the outcome.

        Numbers within a number count as conditions, since those reverse by mere arithmetic.
        """
        items, sides = self.data.items, self.finding.items_of(frame)
        of_variables = np.zeros(len(items))
        np.maximum.at(of_variables, items.variable, of_outcomes(self.scope, most=3))
        numbers = {items[i].column for i in self.sides if is_whole_column(items[i])}
        n_numbers = sides.keep(items.of_columns(map(str, numbers))[sides.values]).lengths
        outcomes = of_variables[items.variable[sides.to_matrix(2)]]
        outcome = outcomes.max(axis=1, initial=0)
        is_by_number = frame["within"].is_in(list(numbers)).to_numpy()
        ids = sides.to_matrix(2)[np.arange(frame.height), outcomes.argmax(axis=1)]
        pairs = zip(items.variable[ids].tolist(), frame["within"], strict=True)
        closeness = self.scope.ties.closeness
        least = [closeness.get(frozenset([items.subjects[v], (z, None)]), 0) for v, z in pairs]
        return Features(
            np.where(outcome == 1, Topic.REVERSAL, Topic.LINK),
            frame["effect"].to_numpy(),
            outcome,
            conditions=1 + n_numbers * is_by_number,
            edges=2 * is_by_number,
            tangle=tangles_of(self.scope, ids, np.array(least, float)) * (outcome == 1),
        )

    def footprints(self, frame: pl.DataFrame) -> list[Footprint]:
        thirds = ((name, None) for name in frame["within"])
        own = zip(super().footprints(frame), thirds, strict=True)
        # It tells a subgroup of its two sides only where a third column accounts for that.
        return [
            Footprint(sides | {third}, covers & pairs | {("reversed", sides)}, covers & pairs)
            for (sides, covers, pairs, *_), third in own
        ]

    def folding(self) -> Folding:
        key = partial(self.finding.variables_of, items=self.data.items)
        return Folding("about the same two columns as one listed", key)

    def _why_none(self) -> Text:
        if not self.data.sort.has_cells:
            return Message(
                "Reversals are between columns, and the data was read as {rows}s. "
                "If it has columns, give {--layout=table}.",
                rows=self.data.sort.noun,
            )
        aimed = "to the {--target} " if self.scope.is_aimed else ""
        return Message(
            f"No link {aimed}turns round significantly within the groups of a third column."
        )


def _made_of_items(correlations: Floats, is_number: Bools, names: Any) -> set[str]:
    """Name the numbers that add up from categories, as a bill does from its services."""
    among, with_numbers = (correlations[~is_number][:, side] for side in (~is_number, is_number))
    weights = np.linalg.lstsq(among, with_numbers, rcond=1e-3)[0]
    return set(names[is_number][(weights * with_numbers).sum(axis=0) > 1 - _RESTATED])


def _every_subject(scope: Scope) -> list[Subject]:
    subjects = subjects_of(scope) if scope.data.sort.has_cells else []
    return [one for one in subjects if not position_in(one[1])]


def _subjects(scope: Scope) -> list[Subject]:
    """Give the variables to try. Those of a wide table are the most related to others."""
    subjects = _every_subject(scope)
    if len(subjects) <= _MOST_COLUMNS or scope.all:
        return subjects
    items, related = scope.data.items, dict.fromkeys(subjects, 0.0)
    for pair, closeness in scope.ties.closeness.items():
        for one in pair & related.keys() if pair not in scope.ties.pairs else ():
            related[one] = max(related[one], closeness)
    for variable in np.unique(items.variable[scope.targets & scope.is_aimed]).tolist():
        related[items.subjects[variable]] = math.inf
    kept = set(sorted(subjects, key=lambda one: -related[one])[:_MOST_COLUMNS])
    return [one for one in subjects if one in kept]


def _sides(scope: Scope, subject: Subject) -> list[Item]:
    """A number is one side. So is a flag, by its last value, and each common category."""
    data, variable = scope.data, variable_of(scope.data, subject)
    items, counts = data.items, data.item_counts
    if variable.is_temporal or (variable.part and not variable.since):
        return []
    first = next(i for i, one in items.subjects.items() if one == subject)
    ids: Ints = np.flatnonzero((items.variable == first) & scope.allowed)
    if not variable.is_category and (len(ids) > 2 or items.is_range[ids].any()):
        return [whole_column(variable)]
    least = max(_FEWEST, _LEAST_SHARE * data.n_rows)
    if np.count_nonzero((items.variable == first) & ~items.is_unknown) == 2:
        ids = ids[-1:]
    is_common = (counts[ids] >= least) & (known_counts(data)[ids] - counts[ids] >= least)
    return [items[i] for i in ids[is_common]]
