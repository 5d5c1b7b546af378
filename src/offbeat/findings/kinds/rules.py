"""Association rules: "if X, then Y"."""

import polars as pl

from offbeat.data.arrays import Ints, Ragged
from offbeat.data.items import Items
from offbeat.findings.phrases import listed, out_of, percent
from offbeat.stats.measures import MEASURES, with_measures


def describe(frame: pl.DataFrame, items: Items) -> pl.DataFrame:
    frame = with_measures(frame, MEASURES)
    rule = pl.format(
        "If {}, then {}{}",
        listed(pl.col("antecedent"), items),
        pl.when("negated").then(pl.lit("not ")).otherwise(pl.lit("")),
        listed(pl.col("consequent"), items),
    )
    counted = pl.format(
        "{}: {} of the time ({}), against {} overall.",
        rule,
        percent(pl.col("confidence")),
        out_of(pl.col("count"), pl.col("antecedent_count")),
        percent(pl.col("consequent_count") / pl.col("known_count")),
    )
    return frame.with_columns(text=pl.coalesce(counted, rule + ": no row can test this."))


def outcomes(frame: pl.DataFrame) -> Ragged:
    """Give each consequent's literals."""
    consequents = Ragged.from_series(frame["consequent"])
    return ~consequents if frame["negated"].any() else consequents


def rows(frame: pl.DataFrame, items: Items) -> Ragged:
    return _covered(frame, items) & outcomes(frame)


def _covered(frame: pl.DataFrame, items: Items) -> Ragged:
    return Ragged.from_series(frame["antecedent"]) & items.known(outcomes(frame))


def breaking(frame: pl.DataFrame, items: Items) -> tuple[Ints, Ints]:
    """The rows that break a rule meet the first query and not the second."""
    return _covered(frame, items).values, outcomes(frame).values
