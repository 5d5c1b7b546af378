"""The dominant rule "if X then usually Y", which anomalies and exceptions both start from."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from offbeat.data.arrays import Floats, Ints
from offbeat.engine.goals import Plan
from offbeat.engine.search import make_plan
from offbeat.findings.description import ITEM, Field
from offbeat.kinds.base import narrowing
from offbeat.kinds.base.miner import Miner
from offbeat.kinds.base.narrowing import BUDGET, MAX_ANTECEDENT, Affordable
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.base.thresholds import both_ways, least_count, of_rows
from offbeat.options.option import Options
from offbeat.stats.significance import log_layered_tests
from offbeat.text.messages import Message

FIELDS = {
    "antecedent": Field(["item"], may_be="empty"),
    "usual": ITEM,
    "antecedent_count": Field("integer", "meet the condition"),
    "usual_count": Field("integer", "of them have the usual"),
}
_FLOOD = 1_000_000  # in a scan, past this many candidates a shorter search says more


class DominantRuleMiner(Miner):
    """Settles the thresholds of X → Y, where the user gave none."""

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
        self.settled |= both_ways(least, n_rows) | {"max_antecedent": length}
        if is_chosen or min_count:
            longest = ", with up to {length} in X ({--max-antecedent})" * bool(is_chosen and length)
            template = "Searched rules X → Y that hold in {rows} ({--min-count})" + longest + "."
            self.notes.append(Message(template, rows=of_rows(least, n_rows), length=length))
        if length != MAX_ANTECEDENT or given not in (None, narrowing.lowest_min_count(scope)):
            self.scan_notes.append(
                f"The data is wide or dense, so only rules in {least:,} or more rows "
                f"with at most {length} condition{'s' * (length != 1)} were tried."
            )

    @classmethod
    def scan_attempts(cls, affordable: Affordable) -> Iterator[Options]:
        """Shorten X until the candidates are no flood."""
        most = affordable.scope.run.max_results
        for length in range(affordable.length, 0, -1):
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
        markers, counted = np.flatnonzero(items.is_unknown), self.scope.frequent(keep)
        order = np.concatenate([markers, counted])
        keeps = np.where(items.is_unknown[order], 0, min(keep, data.n_rows + 1))
        plan = make_plan(order, self.min_count, keeps, items.unknown_item, self.max_antecedent)
        return plan, len(markers) + np.flatnonzero(data.item_counts[counted] >= self.min_count)

    def log_dominant_rules(self, shortest: int) -> Floats:
        """Count the rules X → Y that α is shared among, by the length of X."""
        frequent = self.scope.frequent(self.min_count)
        variables, outcomes = self.data.items.variable[frequent], self.scope.targets[frequent].sum()
        return log_layered_tests(variables, self.max_antecedent or 0, int(outcomes), shortest)

    def demands(self) -> Message:
        """Say what was asked of X → Y, after "No rule that"."""
        return Message(
            "has the {--target} as its usual outcome and " * self.scope.is_aimed
            + "holds in {rows} with {confidence:g}% confidence",
            rows=of_rows(self.min_count, self.data.n_rows),
            confidence=float(self.confidence * 100),
        )
