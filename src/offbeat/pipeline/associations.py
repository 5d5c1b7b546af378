"""How closely each two variables of a table go together, from 0 to 1."""

import numpy as np
import polars as pl

from offbeat.data.arrays import Ragged
from offbeat.data.items import Subject
from offbeat.kinds.base.frequent import frequent_if_few
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.shared.counting import known_counts
from offbeat.kinds.shared.strata import variable_of
from offbeat.stats.correlation import rank_correlations

_MIN_COUNT = 5  # a rarer pair of values tells of luck
_NOTABLE = 0.02  # lower figures are left out, since a wide table has millions

Table = list[tuple[Subject, Subject, float]]


def uncertainty_coefficients(scope: Scope) -> Table:
    """Give Theil's U: the share of the second's entropy that knowing the first removes."""
    data, items = scope.data, scope.data.items
    pairs = frequent_if_few(scope.roomy().over(scope.allowed), _MIN_COUNT, 2)
    if pairs is None:
        return []
    pairs = pairs.filter(pl.col("items").list.len() == 2)
    x, y = Ragged.from_series(pairs["items"]).to_matrix(2).T
    known = known_counts(data)
    cells = pl.DataFrame(
        {"a": items.variable[x], "b": items.variable[y], "x": x, "y": y, "count": pairs["count"]}
    )
    count, cells = pl.col("count"), cells.filter(pl.col("a") < pl.col("b"))

    def entropy(counts: pl.DataFrame, name: str) -> pl.DataFrame:
        return counts.group_by("a", "b").agg(count.entropy().alias(name), rows=count.sum())

    table = entropy(cells, "joint")
    for name in "xy":
        margin = entropy(cells.group_by("a", "b", name).agg(count.sum()), name)
        table = table.join(margin.drop("rows"), on=["a", "b"])
    # Rows in the cells that were too rare to count are taken to tell nothing.
    most = np.minimum(known[table["a"].to_numpy()], known[table["b"].to_numpy()])
    shared = (pl.col("x") + pl.col("y") - pl.col("joint")) * pl.col("rows") / most
    both_ways = pl.concat(
        table.select(first=a, second=b, u=(shared / pl.col(side)).round(9)).filter(table[side] > 0)
        for a, b, side in ("aby", "bax")
    )
    found = both_ways.filter(pl.col("u") >= _NOTABLE).sort("first", "second").iter_rows()
    return [(items.subjects[a], items.subjects[b], u) for a, b, u in found]


def correlations_of(scope: Scope, subjects: list[Subject]) -> Table:
    """Give the notable rank correlations of each two numbers or dates."""
    variables = {one: variable_of(scope.data, one) for one in subjects}
    table = scope.data.overview()
    numbers = {one: own.cells(table) for one, own in variables.items() if not own.is_category}
    return rank_correlations(numbers, _NOTABLE**0.5)
