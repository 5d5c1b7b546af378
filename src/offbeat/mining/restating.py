"""Columns that only restate another, as a code does its name, or a state its city."""

from dataclasses import replace

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Ragged
from offbeat.errors import LimitError
from offbeat.mining.itemsets import frequent_itemsets
from offbeat.mining.scope import Scope

REASON = "between columns of which one restates the other"
_MIN_COUNT = 5  # a rarer value determines any column by luck
_MIN_VALUES = 3  # two flags that agree are a finding
_ERRORS = 100  # knowing one column must leave under one in so many errors about the other


def restating_columns(scope: Scope) -> pl.DataFrame:
    """Give the variables `a` and `b` of which one determines the other, both ways round."""
    data = scope.data
    none = pl.DataFrame(schema={"a": pl.Int32, "b": pl.Int32})
    if data.layout != "table":
        return none
    counted = scope.allowed | data.items.is_unknown
    wide = replace(scope.roomy(), allowed=counted, targets=counted)
    try:
        pairs = frequent_itemsets(wide, _MIN_COUNT, max_length=2)
    except LimitError:
        return none
    pairs = pairs.filter(pl.col("items").list.len() == 2)
    matrix = Ragged.from_series(pairs["items"]).to_matrix(2)
    value, other = np.concatenate([matrix, matrix[:, ::-1]]).T
    cells = pl.DataFrame(
        {
            "a": data.items.variable[value],
            "b": data.items.variable[other],
            "value": value,
            "other": other,
            "total": data.item_counts[value],
            "count": np.tile(pairs["count"].to_numpy(), 2),
            "known": ~data.items.is_unknown[other],
        }
    ).filter(~data.items.is_unknown[value])
    count, known = pl.col("count"), pl.col("known")
    by_value = cells.group_by("a", "b", "value").agg(
        rows=pl.col("total").first() - (count * ~known).sum(), right=(count * known).max()
    )
    columns = by_value.group_by("a", "b").agg(pl.col("rows", "right").sum(), n_values=pl.len())
    guesses = cells.filter(known).group_by("a", "b", "other").agg(count.sum())
    columns = columns.join(guesses.group_by("a", "b").agg(guessed=count.max()), on=["a", "b"])
    errors, blind_errors = pl.col("rows") - pl.col("right"), pl.col("rows") - pl.col("guessed")
    found = columns.filter(pl.col("n_values") >= _MIN_VALUES, errors * _ERRORS < blind_errors)
    return pl.concat([none, found.select("a", "b"), found.select(a="b", b="a")]).unique()


def is_restated(scope: Scope, columns: pl.DataFrame, itemsets: Ragged) -> Bools:
    """Mark the itemsets that take items from both of two `restating_columns`."""
    marked = np.zeros(len(itemsets), bool)
    if columns.height:
        held = pl.DataFrame(
            {"of": itemsets.owners, "a": scope.data.items.variable[itemsets.values]}
        )
        both = held.join(columns, on="a").join(held.rename({"a": "b"}), on=["of", "b"])
        marked[both["of"].to_numpy()] = True
    return marked
