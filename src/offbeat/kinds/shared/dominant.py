"""The dominant rule "if X then usually Y", which anomalies and exceptions both start from."""

from collections.abc import Iterator
from fractions import Fraction
from typing import ClassVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints, Ragged
from offbeat.engine.goals import Plan
from offbeat.engine.search import make_plan
from offbeat.findings.description import ITEM, Field
from offbeat.kinds.base import narrowing
from offbeat.kinds.base.listing import Candidates, Filter
from offbeat.kinds.base.miner import Miner
from offbeat.kinds.base.narrowing import BUDGET, MAX_ANTECEDENT, Affordable
from offbeat.kinds.base.pattern import Pattern
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.base.thresholds import both_ways, least_count, of_rows
from offbeat.kinds.shared import unknowns
from offbeat.kinds.shared.order import is_spike, next_ranges
from offbeat.options.option import Options
from offbeat.stats.significance import log_layered_tests
from offbeat.text.messages import Detail, Message, Text
from offbeat.text.wording import counted

FIELDS = {
    "antecedent": Field(["item"], may_be="empty"),
    "usual": ITEM,
    "antecedent_count": Field("integer", "meet the condition"),
    "usual_count": Field("integer", "of them have the usual"),
    **unknowns.FIELDS,
}
NEXT_RANGE = "whose rows are just in the next range"
_IN_SCAN = 2  # conditions: with what follows them, a sentence has room for no more
_FLOOD = 1_000_000  # in a scan, past this many candidates a shorter search says more


class DominantRuleMiner(Miner):
    """Settles the thresholds of X → Y, where the user gave none."""

    finding: ClassVar[Pattern]
    budget = BUDGET

    def __init__(self, scope: Scope, min_count: int | None = None) -> None:
        super().__init__(scope)
        n_rows, length = self.data.n_rows, self.options["max_antecedent"]
        given = least_count(self.options, n_rows)
        least = min_count or given
        is_chosen = least is None and self.data.sort.sizes_vary
        least = least or narrowing.default_min_count(scope, length or MAX_ANTECEDENT, self.budget)
        if length is None and not scope.all:
            length = narrowing.affordable_length(scope, least) if is_chosen else MAX_ANTECEDENT
        self.min_count: int = least
        self.max_antecedent: int | None = length
        self.confidence: Fraction = self.options["min_confidence"]
        self.is_chosen, self.is_lowered = is_chosen, bool(min_count)
        self.is_raised = given not in (None, narrowing.lowest_min_count(scope))

    def found(self, frame: pl.DataFrame, qualifies: pl.Expr, why_none: Text) -> Candidates:
        """Say which thresholds the candidates were sought with."""
        least, length, n_rows = self.min_count, self.max_antecedent, self.data.n_rows
        notes, scan_notes = list[Text](), []
        if self.is_chosen or self.is_lowered:
            template = "Searched rules X → Y that hold in {rows} ({--min-count})"
            if self.is_chosen and length:
                template += ", with up to {length} in X ({--max-antecedent})"
            notes.append(
                Detail(Message(template + ".", rows=of_rows(least, n_rows), length=length))
            )
        if length not in (MAX_ANTECEDENT, _IN_SCAN) or self.is_raised:
            scan_notes.append(
                f"The data is large, so {self.finding.name} were sought in rules of {least:,} or "
                f"more rows with at most {counted(length or 0, 'condition')}."
            )
        parameters = both_ways(least, n_rows) | {"max_antecedent": length}
        qualifies &= pl.col("usual_count") >= least
        return Candidates(frame, 0, parameters, notes, scan_notes, why_none, qualifies)

    @classmethod
    def scan_attempts(cls, affordable: Affordable) -> Iterator[Options]:
        """Shorten X until the candidates are no flood."""
        most = affordable.scope.run.max_results
        for length in range(min(affordable.length, _IN_SCAN), 0, -1):
            limit = min(most, _FLOOD) if length > 1 else most
            yield {
                "min_count": affordable.min_count,
                "max_antecedent": length,
                "max_results": limit,
            }

    def plan(self, least_deviation: int) -> tuple[Plan, Ints]:
        """Plan a search that counts every item that reaches `least_deviation`, and give firsts."""
        data, items = self.data, self.data.items
        keep = min(least_deviation, self.min_count)
        markers, kept = np.flatnonzero(items.is_unknown), self.scope.frequent(keep)
        order = np.concatenate([markers, kept])
        keeps = np.where(items.is_unknown[order], 0, min(keep, data.n_rows + 1))
        plan = make_plan(order, self.min_count, keeps, items.unknown_item, self.max_antecedent)
        return plan, len(markers) + np.flatnonzero(data.item_counts[kept] >= self.min_count)

    def filters(self) -> list[Filter]:
        return [*super().filters(), Filter(NEXT_RANGE, self._in_next_range, "best")]

    def _in_next_range(self, frame: pl.DataFrame) -> Bools:
        """Mark the rules whose rows lack a range of numbers only by being in the next one."""
        items, usual = self.data.items, frame["usual"].to_numpy()
        beside = next_ranges(items)[usual]
        places, sides = np.nonzero((beside >= 0) & ~is_spike(items)[usual, None])
        rows = self.finding.rows(frame, items).take(places) & Ragged.singles(beside[places, sides])
        near = np.bincount(places, self.data.count(rows, self.scope.run), frame.height)
        return 2 * near > frame[self.finding.size].to_numpy()

    def log_dominant_rules(self, shortest: int) -> Floats:
        """Count the rules X → Y that α is shared among, by the length of X."""
        frequent = self.scope.frequent(self.min_count)
        variables, outcomes = self.data.items.variable[frequent], self.scope.targets[frequent].sum()
        return log_layered_tests(variables, self.max_antecedent or 0, int(outcomes), shortest)

    def demands(self) -> Message:
        """Say what was asked of X → Y, after "No rule that"."""
        return Message(
            ("has the {--target} as its usual outcome and " if self.scope.is_aimed else "")
            + "holds in {rows} with {confidence:g}% confidence",
            rows=of_rows(self.min_count, self.data.n_rows),
            confidence=float(self.confidence * 100),
        )
