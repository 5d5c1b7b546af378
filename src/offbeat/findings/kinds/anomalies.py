"""Anomalous rules: "if X then usually Y; when not Y, then A"."""

import polars as pl

from offbeat.data.arrays import Ragged
from offbeat.data.items import Items
from offbeat.findings.phrases import dominant_rule, label, out_of, state, variable


def describe(frame: pl.DataFrame, items: Items) -> pl.DataFrame:
    usual, anomaly = pl.col("usual"), pl.col("anomaly")
    deviation = pl.coalesce(
        pl.when(variable(anomaly, items) == variable(usual, items)).then(
            "When it is not, it is " + state(anomaly, items)
        ),
        pl.format("When it is not, {} is {}", variable(anomaly, items), state(anomaly, items)),
        "When not, " + label(anomaly, items),
    )
    text = pl.format(
        "{}. {} ({}).",
        dominant_rule(items),
        deviation,
        out_of(pl.col("anomaly_count"), pl.col("other_count")),
    )
    return frame.with_columns(text=text)


def rows(frame: pl.DataFrame, items: Items) -> Ragged:
    """The deviating rows: X, not Y, and A."""
    antecedent, usual, anomaly = (
        Ragged.from_series(frame[name]) for name in ("antecedent", "usual", "anomaly")
    )
    return antecedent & anomaly & items.lacking(usual)
