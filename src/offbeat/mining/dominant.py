"""The dominant rule "if X then usually Y", which anomalies and exceptions both start from."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from typing import Any, Self

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Ints, Ragged
from offbeat.engine.goals import Plan
from offbeat.engine.search import make_plan
from offbeat.mining.itemsets import support_of
from offbeat.mining.narrowing import BUDGET, MAX_ANTECEDENT, affordable_length, default_min_count
from offbeat.mining.scope import Scope
from offbeat.mining.thresholds import Share, least_count, of_rows, optional_count, share

ADVICE = "Raise --min-support or --min-confidence, or lower --max-antecedent."


@dataclass(frozen=True)
class Dominant:
    """The thresholds of X → Y."""

    min_count: int
    confidence: Fraction
    max_antecedent: int | None
    notes: tuple[str, ...]

    @classmethod
    def of(
        cls,
        scope: Scope,
        min_support: Share | None,
        min_count: int | None,
        min_confidence: Share | None,
        max_antecedent: int | None,
        budget: float = BUDGET,
    ) -> Self:
        data, notes = scope.data, []
        confidence = share("--min-confidence", "80%" if min_confidence is None else min_confidence)
        length = optional_count("--max-antecedent", max_antecedent)
        least = least_count(data.n_rows, min_support, min_count)
        chosen = least is None and data.layout != "table"
        if least is None:
            least = default_min_count(scope, length or MAX_ANTECEDENT, budget)
        if length is None and not scope.all:
            length = affordable_length(scope, least) if chosen else MAX_ANTECEDENT
        if chosen:
            longest = f", with up to {length} in X (--max-antecedent)" if length else ""
            rows = of_rows(least, data.n_rows)
            notes.append(f"Searched rules X → Y that hold in {rows} (--min-count){longest}.")
        return cls(least, confidence, length, tuple(notes))

    def parameters(self, scope: Scope) -> dict[str, Any]:
        return {
            **support_of(self.min_count, scope.data),
            "min_confidence": float(self.confidence),
            "max_antecedent": self.max_antecedent,
        }

    def plan(self, scope: Scope, least_deviation: int) -> tuple[Plan, Ints]:
        """Plan a search that counts every item that reaches `least_deviation`, and give firsts."""
        items = scope.data.items
        keep = min(least_deviation, self.min_count)
        markers, counted = np.flatnonzero(items.is_unknown), scope.frequent(keep)
        order = np.concatenate([markers, counted])
        keeps = np.where(items.is_unknown[order], 0, min(keep, scope.data.n_rows + 1))
        plan = make_plan(order, self.min_count, keeps, items.unknown_item, self.max_antecedent)
        return plan, len(markers) + np.flatnonzero(
            scope.data.item_counts[counted] >= self.min_count
        )

    def describe(self, scope: Scope) -> str:
        aim = "has the --target as its usual outcome and " * ("target" in scope.parameters)
        return (
            f"{aim}holds in {of_rows(self.min_count, scope.data.n_rows)} "
            f"with {float(self.confidence * 100):g}% confidence"
        )


def is_minimal(frame: pl.DataFrame, field: str, core: list[str]) -> Bools:
    """Mark the patterns for which none with the same `core` has a subset of their `field`."""
    itemsets = Ragged.from_series(frame[field])
    lengths, cores = itemsets.lengths, frame.select(core)
    minimal = np.zeros(frame.height, bool)
    smaller: dict[int, pl.DataFrame] = {}
    for length in np.unique(lengths).tolist():
        places = np.flatnonzero(lengths == length)
        matrix = itemsets.take(places).to_matrix(length)
        names = [f"item {i}" for i in range(length)]
        left = cores[places].with_columns(place=places, **dict(zip(names, matrix.T, strict=True)))
        for size, found in smaller.items():
            for subset in combinations(names, size):
                if left.is_empty():
                    break
                on = [*core, *names[:size]]
                left = left.join(found, left_on=[*core, *subset], right_on=on, how="anti")
        if left.height:
            minimal[left["place"].to_numpy()] = True
            smaller[length] = left
    return minimal
