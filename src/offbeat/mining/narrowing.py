"""Choose thresholds that the data can afford, by a rule that depends on the data alone."""

from dataclasses import replace

import numpy as np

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
        counts = frequent_itemsets(probe, min_count, max_length=length)["count"].to_numpy()
    except LimitError:
        return False
    row_size = data.item_counts.sum() / max(data.n_rows, 1)
    by_bitsets = len(data.items) * (data.n_rows / 64 + 8)
    return bool(np.minimum(4 * row_size * counts, by_bitsets).sum() <= budget)


def affordable_length(scope: Scope, min_count: int, budget: float = BUDGET) -> int:
    lengths = range(MAX_ANTECEDENT, 1, -1)
    return next((n for n in lengths if affordable(scope, min_count, n, budget)), 1)


def default_min_count(scope: Scope, length: int = MAX_ANTECEDENT, budget: float = BUDGET) -> int:
    """Give 5% of a table's rows. Few sets reach that in baskets, so go as low as is affordable."""
    data = scope.data
    usual = count_of(DEFAULT_SUPPORT, data.n_rows)
    least = usual if data.layout == "table" else max(20, count_of(share("", "0.1%"), data.n_rows))
    while least < usual and not affordable(scope, least, length, budget):
        least *= 2
    return min(least, usual)
