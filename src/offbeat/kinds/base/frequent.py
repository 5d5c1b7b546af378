"""Frequent itemsets, which most kinds start from."""

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints
from offbeat.engine import goals
from offbeat.engine.goals import FREQUENT, NEVER
from offbeat.engine.search import Search, make_plan
from offbeat.errors import LimitError
from offbeat.kinds.base.scope import Scope
from offbeat.text.messages import Message

_KINDS = {"all": goals.ALL, "closed": goals.CLOSED, "maximal": goals.MAXIMAL}


def frequent_itemsets(
    scope: Scope,
    minimums: Ints | int,
    kind: str = "all",
    max_length: int | None = None,
    max_spread: int = -1,
) -> pl.DataFrame:
    """Give `items` and `count` for the itemsets that hold a target. `minimums` go by item."""
    data = scope.data
    minimums = np.full(len(data.items), np.minimum(minimums, NEVER, dtype=object), np.int64)
    order = scope.frequent(minimums[scope.allowed].min(initial=NEVER))
    order = order[np.argsort(minimums[order], kind="stable")]
    counts, minimums = data.item_counts[order], minimums[order]
    keep = NEVER if kind == "all" else FREQUENT
    targets = scope.targets[order]
    wanted = targets[: 0 if targets.all() else None]
    search = Search(
        goals.ITEMSETS,
        make_plan(order, minimums, keep, data.items.unknown_item, max_length),
        goals.ItemsetGoal(_KINDS[kind], wanted, counts, max_spread, 0, data.n_rows),
        np.flatnonzero((counts >= minimums) & (np.cumsum(targets[::-1])[::-1] > 0)),
        "itemsets",
        Message(
            "Raise {--min-support} or {--min-count}, or set {--max-length}."
            + (" {--kind=closed} is often far shorter." if kind == "all" else "")
        ),
    )
    return data.search(search, scope.run).to_frame("items")


def frequent_if_few(scope: Scope, min_count: int, max_length: int) -> pl.DataFrame | None:
    """Give the frequent itemsets, target or not, unless they pass the scope's limit on results."""
    try:
        return frequent_itemsets(scope.over(scope.allowed), min_count, max_length=max_length)
    except LimitError:
        return None
