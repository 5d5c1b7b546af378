"""Choose thresholds that the data can afford, by a rule that depends on the data alone."""

from dataclasses import replace

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ragged
from offbeat.errors import LimitError
from offbeat.mining.itemsets import DEFAULT_SUPPORT, frequent_itemsets
from offbeat.mining.scope import Scope
from offbeat.mining.thresholds import count_of, share

MAX_ANTECEDENT = 3
BUDGET = 4e9  # words of bitsets, or items of rows, that a search may read
_MAX_ANTECEDENTS = 400_000


def affordable(scope: Scope, min_count: int, length: int, budget: float = BUDGET) -> bool:
    """Can every frequent antecedent up to this length have all its extensions counted?"""
    data = scope.data
    probe = replace(
        scope, targets=scope.allowed, run=replace(scope.run, max_results=_MAX_ANTECEDENTS)
    )
    try:
        frequent = frequent_itemsets(probe, min_count, max_length=length)
    except LimitError:
        return False
    by_lists = 4 * _row_sizes(scope, frequent["items"]) * frequent["count"].to_numpy()
    by_bitsets = len(data.items) * (data.n_rows / 64 + 8)
    return bool(np.minimum(by_lists, by_bitsets).sum() <= budget)


def _row_sizes(scope: Scope, antecedents: pl.Series) -> Floats:
    """Estimate the items in a row with each antecedent. Large baskets hold most antecedents."""
    data = scope.data
    if data.layout == "table":
        return np.full(len(antecedents), data.item_counts.sum() / max(data.n_rows, 1))
    itemsets, singles = Ragged.from_series(antecedents), Ragged.singles(np.arange(len(data.items)))
    by_item = data.total(singles, None, scope.run) / data.item_counts.clip(1)
    return np.asarray(np.maximum.reduceat(by_item[itemsets.values], itemsets.offsets[:-1]))


def affordable_length(scope: Scope, min_count: int, budget: float = BUDGET) -> int:
    lengths = range(MAX_ANTECEDENT, 1, -1)
    return next((n for n in lengths if affordable(scope, min_count, n, budget)), 1)


def lowest_min_count(scope: Scope) -> int:
    """Give 5% of a table's rows. Few sets reach that in baskets, so there give 0.1% or 20."""
    n_rows = scope.data.n_rows
    usual = count_of(DEFAULT_SUPPORT, n_rows)
    sparse = max(20, count_of(share("", "0.1%"), n_rows))
    return usual if scope.data.layout == "table" else min(sparse, usual)


def default_min_count(
    scope: Scope, length: int = MAX_ANTECEDENT, budget: float = BUDGET, lowest: int | None = None
) -> int:
    """Give the least affordable count of `lowest`, twice that, and so on, up to 5% of the rows."""
    chosen = count_of(DEFAULT_SUPPORT, scope.data.n_rows)
    lowest = lowest or lowest_min_count(scope)
    # From the top, since a probe that fails costs the most.
    for count in reversed([lowest << n for n in range(((chosen - 1) // lowest).bit_length())]):
        if not affordable(scope, count, length, budget):
            break
        chosen = count
    return chosen
