"""Functional dependencies: a column that decides another, as a city does its state."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Ragged
from offbeat.kinds.base.frequent import frequent_if_few
from offbeat.kinds.base.scope import Scope

_MIN_COUNT = 5  # a rarer value determines any column by luck
_MIN_VALUES = 3  # two flags that agree are a finding
_ERRORS = 100  # knowing one column must leave under one in so many errors about the other


@dataclass(frozen=True, eq=False)
class Dependencies:
    scope: Scope

    @cached_property
    def pairs(self) -> pl.DataFrame:
        """The variables `a` and `b` of which one determines the other, both ways round."""
        return _dependent_pairs(self.scope)

    def join(self, itemsets: Ragged) -> Bools:
        """Mark the itemsets that take items from both columns of a pair."""
        marked = np.zeros(len(itemsets), bool)
        if self.pairs.height:
            variables = self.scope.data.items.variable[itemsets.values]
            held = pl.DataFrame({"of": itemsets.owners, "a": variables})
            both = held.join(self.pairs, on="a").join(held.rename({"a": "b"}), on=["of", "b"])
            marked[both["of"].to_numpy()] = True
        return marked


def _dependent_pairs(scope: Scope) -> pl.DataFrame:
    """Measure each by Goodman and Kruskal's λ: the share of wrong guesses that it saves."""
    data = scope.data
    none = pl.DataFrame(schema={"a": pl.Int32, "b": pl.Int32})
    if not data.sort.has_cells:
        return none
    wide = scope.roomy().over(scope.allowed | data.items.is_unknown)
    if (pairs := frequent_if_few(wide, _MIN_COUNT, 2)) is None:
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
