"""An odd row, in a sentence."""

import polars as pl

from offbeat.data.items import Items
from offbeat.text.quoting import MARKED


def describe(frame: pl.DataFrame, items: Items) -> pl.DataFrame:
    unit = "Row" if items.frame["column"].null_count() < len(items) or not len(items) else "Basket"
    why = pl.when("flagged").then(pl.col("reasons").list.join(". Also, "))
    name = pl.format("{} ({})", "row", "basket") if "basket" in frame.columns else pl.col("row")
    text = pl.format(unit + " {}: {}.", name, why.otherwise(pl.lit("not flagged")))
    return frame.with_columns(text=text).drop(pl.selectors.starts_with(MARKED))
