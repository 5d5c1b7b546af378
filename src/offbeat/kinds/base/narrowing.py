"""Choose thresholds that the data can afford, by a rule that depends on the data alone."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ragged
from offbeat.kinds.base.frequent import frequent_if_few
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.base.thresholds import DEFAULT_SUPPORT, count_of

MAX_ANTECEDENT = 3  # a rule with more conditions is hard to read
BUDGET = 4e9  # words of bitsets, or items of rows, that a search may read: a few seconds
_MAX_ANTECEDENTS = 400_000  # where a probe gives up, so that it costs less than the search
# Few itemsets of baskets reach the usual support, so the search may go down to the larger of:
FEWEST_BASKETS, _BASKET_SUPPORT = 20, Fraction(1, 1000)


@dataclass(frozen=True, eq=False)
class Affordable:
    """The widest search for rules X → Y that fits a budget. Each figure is worked out once."""

    scope: Scope
    budget: float

    @cached_property
    def min_count(self) -> int:
        return default_min_count(self.scope, budget=self.budget)

    @cached_property
    def length(self) -> int:
        return affordable_length(self.scope, self.min_count, self.budget)


def _is_affordable(scope: Scope, min_count: int, length: int, budget: float) -> bool:
    """Can every frequent antecedent up to this length have all its extensions counted?"""
    data = scope.data
    frequent = frequent_if_few(scope.limited(_MAX_ANTECEDENTS), min_count, length)
    if frequent is None:
        return False
    # The kernels count from the rows' lists or from bitsets, whichever is cheaper.
    by_lists = 4 * _row_sizes(scope, frequent["items"]) * frequent["count"].to_numpy()
    by_bitsets = len(data.items) * (data.n_rows / 64 + 8)
    return bool(np.minimum(by_lists, by_bitsets).sum() <= budget)


def _row_sizes(scope: Scope, antecedents: pl.Series) -> Floats:
    """Estimate the items in a row with each antecedent. Large baskets hold most antecedents."""
    data = scope.data
    if not data.sort.sizes_vary:
        return np.full(len(antecedents), data.item_counts.sum() / max(data.n_rows, 1))
    itemsets, singles = Ragged.from_series(antecedents), Ragged.singles(np.arange(len(data.items)))
    by_item = data.count(singles, scope.run, by_size=True) / data.item_counts.clip(1)
    return np.asarray(np.maximum.reduceat(by_item[itemsets.values], itemsets.offsets[:-1]))


def affordable_length(scope: Scope, min_count: int, budget: float = BUDGET) -> int:
    lengths = range(MAX_ANTECEDENT, 1, -1)
    return next((n for n in lengths if _is_affordable(scope, min_count, n, budget)), 1)


def lowest_min_count(scope: Scope) -> int:
    n_rows = scope.data.n_rows
    usual = count_of(DEFAULT_SUPPORT, n_rows)
    sparse = max(FEWEST_BASKETS, count_of(_BASKET_SUPPORT, n_rows))
    return min(sparse, usual) if scope.data.sort.sizes_vary else usual


def default_min_count(
    scope: Scope, length: int = MAX_ANTECEDENT, budget: float = BUDGET, lowest: int | None = None
) -> int:
    """Give the least affordable count of `lowest`, twice that, and so on, up to 5% of the rows."""
    chosen = count_of(DEFAULT_SUPPORT, scope.data.n_rows)
    lowest = lowest or lowest_min_count(scope)
    # From the top, since a probe that fails costs the most.
    for count in reversed([lowest << n for n in range(((chosen - 1) // lowest).bit_length())]):
        if not _is_affordable(scope, count, length, budget):
            break
        chosen = count
    return chosen
