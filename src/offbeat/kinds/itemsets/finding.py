"""An itemset, and how often it occurs."""

from collections.abc import Mapping
from typing import Any, ClassVar

import polars as pl

from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.findings.description import ITEMS, Context, Field
from offbeat.findings.pictures import Bar, Bars, Picture
from offbeat.kinds.base.frequent import still_frequent
from offbeat.kinds.base.pattern import Pattern, Verdict
from offbeat.kinds.shared import phrases
from offbeat.kinds.shared.counting import with_counts, with_support
from offbeat.kinds.shared.phrases import percent


class Itemset(Pattern):
    name, title, tells = "itemsets", "Itemsets", "what often occurs together"
    fields: ClassVar = {
        "items": ITEMS,
        "count": Field("integer", "have all the items"),
        "support": Field("number"),
    }
    identity: ClassVar[tuple[str, ...]] = ("items",)

    def recount(self, data: Minable, frame: pl.DataFrame, run: Run) -> pl.DataFrame:
        return with_support(with_counts(frame, data, run, count=self.items_of(frame)), data.n_rows)

    def verdict(self, parameters: Mapping[str, Any], saved: pl.DataFrame) -> Verdict:
        return still_frequent(parameters, saved)

    def sentence(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        text = phrases.occurring(pl.col("items"), phrases.rows(pl.col("count"), context), context)
        return pl.format("{} ({}).", text, percent(pl.col("support")))

    def picture(self, finding: Mapping[str, Any], context: Context) -> Picture:
        count, n_rows = finding["count"], context.n_rows
        bars = [
            Bar.share(f"of all {context.rows}", count, n_rows, odd=True),
            Bar.share("lack at least one", n_rows - count, n_rows),
        ]
        return Bars(
            f"Share of {context.rows} {context.having(finding['items'])}", bars, shares=True
        )
