"""Exception rules: "if X then usually Y, unless I"."""

import polars as pl

from offbeat.data.arrays import Ragged
from offbeat.data.items import Items
from offbeat.findings.phrases import (
    dominant_rule,
    label,
    listed,
    out_of,
    percent,
    state,
    variable,
    whole,
)


def describe(frame: pl.DataFrame, items: Items) -> pl.DataFrame:
    usual, instead = pl.col("usual"), pl.col("instead")
    unless, n_instead = listed(pl.col("unless"), items), pl.col("instead_count")
    exceptions = out_of(pl.col("exception_count"), pl.col("unless_count"))
    stand_in = pl.format("{} have {}", whole(n_instead), label(instead, items))
    column = variable(usual, items)
    outcome = (
        pl.when(column.is_null())
        .then(exceptions + " lack it" + pl.format(", and {} instead", stand_in).fill_null(""))
        .when((n_instead == pl.col("exception_count")) & (variable(instead, items) == column))
        .then(pl.format("it is {} ({})", state(instead, items), exceptions))
        .otherwise(pl.format("it is not ({}{})", exceptions, ("; " + stand_in).fill_null("")))
    )
    harmless = pl.col("reference_count") - pl.col("reference_exception_count")
    reference = pl.format(
        "Of all rows with {}, {} have {}.",
        unless,
        percent(harmless / pl.col("reference_count")),
        label(usual, items),
    )
    tested = pl.col("unless_count") > 0
    text = pl.concat_str(
        pl.format(
            "{}, unless {}: {}.",
            dominant_rule(items),
            unless,
            pl.when(tested).then("then " + outcome).otherwise(pl.lit("no row can test this")),
        ),
        pl.when(tested & (pl.col("antecedent").list.len() > 0)).then(reference),
        separator=" ",
        ignore_nulls=True,
    )
    return frame.with_columns(text=text)


def rows(frame: pl.DataFrame, items: Items) -> Ragged:
    """The exceptions: X, I, and not Y."""
    antecedent, usual, unless = (
        Ragged.from_series(frame[name]) for name in ("antecedent", "usual", "unless")
    )
    return antecedent & unless & items.lacking(usual)
