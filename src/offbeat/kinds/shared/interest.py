"""Factors of `interest`, which ranks a scan's findings across kinds. Each is from 0 to 1.

They are judgements about what readers find obvious, and no statistic. docs/scan.md lists them.
"""

from functools import cache, lru_cache
from itertools import combinations

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Ragged
from offbeat.data.items import Subject
from offbeat.kinds.base.scope import Scope
from offbeat.reading.columns.names import names_an_outcome
from offbeat.reading.text import words

_FURTHER_CONDITION = 0.5
_ALL_NUMBERS, _TWO_NUMBERS = 0.25, 0.6  # amounts, sizes and times nearly always move together
_SIBLINGS = 0.4  # columns named alike, as `pickup_zone` and `dropoff_zone` are
_DERIVED = 0.6  # a column that a formula gives, whose links are those of its inputs
_FEW_OUTCOMES = 5  # values


def saturating(amount: pl.Expr, half: float) -> pl.Expr:
    """Rise from 0 towards 1, and reach a half at this amount."""
    return amount / (amount + half)


def unexplained() -> pl.Expr:
    """The share of a link that no simpler fact accounts for; 1 until that is known."""
    return pl.coalesce(pl.selectors.by_name("_unexplained", require_all=False), 1.0)


def fair_count(frame: pl.DataFrame) -> pl.Expr:
    return pl.col("expected_within") if "expected_within" in frame else pl.lit(None)


def brevity(field: str) -> pl.Expr:
    return _FURTHER_CONDITION ** (pl.col(field).list.len().clip(1) - 1)


def novelty(itemsets: Ragged, scope: Scope, *, tight: bool = False) -> pl.Series:
    """Say how little a reader expects each itemset's columns to go together.

    A finding about the rows that break a `tight` link loses nothing by the link's being close.
    """
    items = scope.data.items
    if not scope.data.sort.has_cells:
        return pl.Series(np.ones(len(itemsets)))
    # A code for each item's variable, and for whether it is a range.
    is_amount = (
        items.is_range
        | (items.frame["closed"].eq_missing("both") & items.frame["low"].is_null()).to_numpy()
    )
    codes = itemsets.with_values((2 * items.variable + is_amount)[itemsets.values]).sorted()

    numeric = set(
        items.frame.filter(pl.col("closed").is_not_null(), pl.len().over("column") > 2)["column"]
    )

    @cache
    def of_pair(a: Subject, b: Subject) -> float:
        apart = 1 if tight else 1 - scope.ties.closeness.get(frozenset((a, b)), 0)
        # A category seldom defines a number, however close they are.
        apart **= 1 if (a[0] in numeric) == (b[0] in numeric) else 0.25
        return apart * (_SIBLINGS if are_siblings(a[0], b[0]) else 1)

    def of(own: tuple[int, ...]) -> float:
        subjects = {items.subjects[code // 2] for code in own}
        n_amounts = len({code for code in own if code % 2})
        numbers = (
            _ALL_NUMBERS if n_amounts >= len(subjects) else _TWO_NUMBERS ** max(n_amounts - 1, 0)
        )
        numbers *= _DERIVED if any(name in scope.ties.derived for name, _ in subjects) else 1
        return numbers * min(
            (of_pair(*pair) for pair in combinations(sorted(subjects, key=str), 2)), default=1
        )

    keys = codes.to_series("codes").to_frame()
    distinct = keys.unique()
    values = pl.Series([of(tuple(own)) for own in distinct["codes"].to_list()], dtype=pl.Float64)
    return keys.join(distinct.with_columns(value=values), "codes", maintain_order="left")["value"]


@lru_cache(4096)
def are_siblings(a: str, b: str) -> bool:
    return a != b and bool({word for word in words(a) if len(word) > 2} & set(words(b)))


def is_outcome(scope: Scope) -> Bools:
    """Mark the items of the user's target or else, as a guess, of the column that is the result.

    That has few values and is named as results are, or else is a flag at either end of the table.
    """
    items = scope.data.items
    if scope.is_aimed or not scope.data.sort.has_cells:
        return scope.targets & scope.is_aimed
    cells = items.frame.filter(~pl.col("unknown"), pl.col("part").is_null(), ~items.is_range)
    n_values = dict(cells["column"].value_counts().rows())
    names = [column.name for column in scope.data.columns]
    named = [name for name in names if names_an_outcome(name)]
    few = [name for name in named if 2 <= n_values.get(name, 0) <= _FEW_OUTCOMES]
    ranged = set(items.frame["column"].filter(items.is_range))
    ends = [n for n in (*names[-1:], *names[:1]) if n_values.get(n) == 2 and n not in ranged]
    chosen = few or ends[:1] or named
    return items.frame["column"].is_in(chosen).fill_null(False).to_numpy()
