"""Frequent itemsets."""

import polars as pl

from offbeat.data.arrays import Ragged
from offbeat.data.items import Items
from offbeat.findings.phrases import listed, percent, whole


def describe(frame: pl.DataFrame, items: Items) -> pl.DataFrame:
    text = pl.format(
        "{} {} in {} {} ({}).",
        listed(pl.col("items"), items),
        pl.when(pl.col("items").list.len() > 1)
        .then(pl.lit("occur together"))
        .otherwise(pl.lit("occurs")),
        whole(pl.col("count")),
        pl.when(pl.col("count") == 1).then(pl.lit("row")).otherwise(pl.lit("rows")),
        percent(pl.col("support")),
    )
    return frame.with_columns(text=text)


def rows(frame: pl.DataFrame, items: Items) -> Ragged:
    return Ragged.from_series(frame["items"])
