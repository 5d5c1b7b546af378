"""Negative patterns: two frequent itemsets that are seldom together."""

import polars as pl

from offbeat.data.arrays import Ragged
from offbeat.data.items import Items
from offbeat.findings.phrases import listed, rounded, whole


def describe(frame: pl.DataFrame, items: Items) -> pl.DataFrame:
    count, method = pl.col("count"), pl.col("method")
    # A pair that was saved is described by its new counts, which may not bear it out.
    avoids = (method == "avoidance") & (count < pl.col("expected"))
    verdict = pl.when(avoids).then(pl.lit("avoid each other: ")).otherwise(pl.lit("are "))
    never = pl.when(count == 0).then(pl.lit("never together"))
    together = never.otherwise("together in " + whole(count))
    sizes = pl.format(", or {} given basket sizes", _about(pl.col("expected_given_sizes")))
    measure = pl.coalesce(
        pl.when(method == "kulczynski").then(pl.format(" (Kulczynski {})", _small("kulczynski"))),
        pl.when(method == "lift").then(pl.format(" (lift {})", _small("lift"))),
        pl.lit(""),
    )
    text = pl.format(
        "{} ({} {}) and {} ({}) {}{}{}, against {} expected{}.",
        listed(pl.col("left"), items, "with"),
        whole(pl.col("left_count")),
        pl.when(pl.col("left_count") == 1).then(pl.lit("row")).otherwise(pl.lit("rows")),
        listed(pl.col("right"), items, "with"),
        whole(pl.col("right_count")),
        verdict,
        together,
        measure,
        _about(pl.col("expected")),
        sizes.fill_null(""),
    )
    return frame.with_columns(text=text)


def _about(expected: pl.Expr) -> pl.Expr:
    return pl.when(expected < 0.01).then(pl.lit("under 0.01")).otherwise(rounded(expected))


def _small(name: str) -> pl.Expr:
    measure = pl.col(name)
    tiny = (measure > 0) & (measure < 0.001)
    return pl.when(tiny).then(pl.lit("under 0.001")).otherwise(rounded(measure))


def rows(frame: pl.DataFrame, items: Items) -> Ragged:
    """The few rows that hold both sides after all."""
    return Ragged.from_series(frame["left"]) & Ragged.from_series(frame["right"])
