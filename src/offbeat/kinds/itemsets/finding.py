"""An itemset, and how often it occurs."""

from collections.abc import Mapping
from typing import Any, ClassVar

import polars as pl

from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.findings.description import ITEMS, Context, Field
from offbeat.findings.pictures import Bar, Bars, Picture
from offbeat.kinds.base.changes import Change
from offbeat.kinds.base.figures import percent
from offbeat.kinds.base.pattern import Frames, Pattern
from offbeat.kinds.shared import phrases
from offbeat.kinds.shared.counting import with_counts, with_support


class Itemset(Pattern):
    name, title, tells = "itemsets", "Itemsets", "what often occurs together"
    fields: ClassVar = {
        "items": ITEMS,
        "count": Field("integer", "have all the items"),
        "support": Field("number"),
    }
    identity: ClassVar[tuple[str, ...]] = ("items",)
    conditions = ("items",)

    def recount(self, data: Minable, frame: pl.DataFrame, run: Run) -> pl.DataFrame:
        return with_support(with_counts(frame, data, run, count=self.items_of(frame)), data.n_rows)

    def changes(self, frames: Frames, parameters: Mapping[str, Any]) -> list[Change]:
        return [Change.of_share("its share of all rows", frames, pl.col("count"), pl.col("rows"))]

    def claim(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        return phrases.listed(pl.col("items"), context.items)

    def sentence(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        text = phrases.occurring(pl.col("items"), phrases.rows(pl.col("count"), context), context)
        return pl.format("{} ({}).", text, percent(pl.col("support")))

    def picture(self, finding: Mapping[str, Any], context: Context) -> Picture:
        count, n_rows = finding["count"], context.n_counted
        caption = f"Share of {context.rows} {context.having(finding['items'])}"
        bars = [Bar.share("overall", count, n_rows, odd=True)]
        return Bars(caption + context.which(), bars, shares=True)
