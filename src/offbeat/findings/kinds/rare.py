"""Rare itemsets: uncommon items that go together, or common ones that seldom do."""

import polars as pl

from offbeat.data.items import Items
from offbeat.findings.kinds.itemsets import rows
from offbeat.findings.phrases import listed, percent, rounded, whole

__all__ = ["describe", "rows"]


def describe(frame: pl.DataFrame, items: Items) -> pl.DataFrame:
    names, count, expected = listed(pl.col("items"), items), pl.col("count"), pl.col("expected")
    n_rows = pl.format(
        "{} {}", whole(count), pl.when(count == 1).then(pl.lit("row")).otherwise(pl.lit("rows"))
    )
    chance = pl.when(expected < 0.01).then(pl.lit("under 0.01")).otherwise(rounded(expected))
    least, most = pl.col("min_item_count"), pl.col("max_item_count")
    each = (
        pl.when(least == most)
        .then("Each occurs in " + whole(least))
        .when(pl.col("items").list.len() == 2)
        .then(pl.format("One occurs in {}, the other in {}", whole(least), whole(most)))
        .otherwise(
            pl.format("The rarest occurs in {}, the commonest in {}", whole(least), whole(most))
        )
    )
    together = pl.format(
        "{} occur together in {}{}, against {} expected. {}.",
        names,
        pl.when(pl.col("minimal") & (count < expected)).then(pl.lit("only ")).otherwise(pl.lit("")),
        n_rows,
        chance,
        each,
    )
    alone = pl.format("{} occurs in {} ({}).", names, n_rows, percent(pl.col("support")))
    text = pl.when(pl.col("items").list.len() > 1).then(together).otherwise(alone)
    return frame.with_columns(text=text)
