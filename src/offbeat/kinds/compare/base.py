"""What differences in items and in runs have in common: their counts, and how they are tested."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ragged
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.findings.description import ITEM, Field
from offbeat.kinds.base.listing import Candidates, Listing
from offbeat.kinds.base.miner import Miner
from offbeat.kinds.base.pattern import Recountable
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.compare.statistics import SHIFT, Shift
from offbeat.kinds.compare.wording import on_value
from offbeat.text.messages import Text

FEWEST = 20  # rows of a combination. With fewer, no split between two even sides is significant
FIELDS = {
    "side": ITEM,
    "baseline_side": Field("item", may_be="null"),
    "is_split": Field("boolean"),
    "count": Field("integer", "have it"),
    "antecedent_count": Field("integer", "could have"),
    "baseline_count": Field("integer", "have it in the baseline"),
    "baseline_antecedent_count": Field("integer", "could have there"),
    "support": Field("number"),
    "baseline_support": Field("number"),
}
_count, _total, _old, _old_total = map(pl.col, SHIFT)
_is_rule = pl.col("antecedent").list.len() > 0


class BaseDifference(Recountable):
    name, title, tells = "compare", "Differences", "what is commoner on one side"
    carried = ("side", "baseline_side", "is_split")
    conditions = ("items",)
    holdout_wording = (
        "{count} of {antecedent_count}, against {baseline_count} of {baseline_antecedent_count}"
    )
    outcomes = ("consequent",)

    def fact(self, frame: pl.DataFrame) -> pl.DataFrame:
        is_up = pl.col("confidence") > pl.col("baseline_confidence")
        is_total = pl.col("form") == "total"
        return frame.select(*self.identity, pl.when("is_split").then("side"), is_total, is_up=is_up)

    @abstractmethod
    def beyond_parts(
        self, data: Minable, frame: pl.DataFrame, run: Run, unit: Sequence[str] = ()
    ) -> tuple[Floats, Floats]:
        """Give the log p and the bits of what is left of each shift, beside those of its parts."""

    def log_p(self, data: Minable, frame: pl.DataFrame, run: Run) -> Floats:
        return self.beyond_parts(data, frame, run)[0]

    def conditions_in(self, frame: pl.DataFrame) -> Ragged:
        """A rule's conditions are its antecedent, and a single item is its own."""
        conditions = pl.when(_is_rule).then("antecedent").otherwise("items")
        return Ragged.from_series(frame.select(conditions).to_series())

    def remarks(self, finding: Mapping[str, Any]) -> list[str]:
        return on_value(finding)


class BaseDifferenceMiner(Miner):
    finding: ClassVar[BaseDifference]
    rankings: ClassVar = dict.fromkeys(
        ["score", "ratio", "count", "baseline_count", "support"], True
    )

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self.longest = self.options["max_length"]

    def found(self, frame: pl.DataFrame, n_tests: Floats, lists_weak: pl.Expr) -> Candidates:
        """Count and test the candidates. `n_tests` goes by their number of items."""
        scope, frame = self.scope, self.finding.recount(self.data, frame, self.scope.run)
        log_p, bits = self.finding.beyond_parts(self.data, frame, scope.run, scope.unit)
        log_tests = np.log(n_tests[frame["items"].list.len().to_numpy()] * self.longest)
        return Candidates(
            frame.with_columns(score=bits, log_p=log_p, log_tests=log_tests),
            why_none="Nothing worth telling differs by more than chance explains.",
            lists_weak=lists_weak,
        )

    def ranking(self) -> list[pl.Expr]:
        has_fallen = pl.col("confidence") < pl.col("baseline_confidence")
        return [-pl.col("score").round(6), has_fallen]

    def notes(self, listing: Listing) -> list[Text]:
        """Two sides that are alike are an answer, whatever was hidden."""
        notes = listing.notes()
        return [*notes[:-1], listing.found.why_none] if listing.found_none else notes


def with_shift(frame: pl.DataFrame, shift: Shift, sizes: tuple[int, int]) -> pl.DataFrame:
    """Add the counts, and all that follows from them. `sizes` are those of the two sides."""
    frame = frame.with_columns(
        **dict(zip(SHIFT, shift, strict=True)),
        support=shift.count / max(sizes[0], 1),
        baseline_support=shift.old_count / max(sizes[1], 1),
    )
    form = pl.when(_is_rule).then(pl.lit("rule")).when(_old == 0).then(pl.lit("new"))
    return frame.with_columns(
        ratio=pl.col("support") / pl.col("baseline_support"),
        confidence=_count / _total,
        baseline_confidence=_old / _old_total,
        form=form.when(_count == 0).then(pl.lit("gone")).otherwise(pl.lit("share")),
    )


def with_changes(frame: pl.DataFrame, new: Any, old: Any, whole_change: float) -> pl.DataFrame:
    """Add a column's totals on each side, and their share in the change of its whole total."""
    change = pl.Series(new - old)
    share = change / whole_change if abs(whole_change) > 1e-9 else pl.lit(None, pl.Float64)
    return frame.with_columns(
        value=new, baseline_value=old, value_change=change, share_of_change=share
    )
