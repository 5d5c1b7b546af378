"""Factors of `interest`, which ranks a scan's findings across kinds. Each is from 0 to 1.

They are judgements about what readers find obvious, and no statistic. docs/scan.md lists them.
"""

from functools import cache, partial
from itertools import combinations

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Ints, Ragged
from offbeat.data.items import Subject
from offbeat.kinds.base.scope import Scope

_FURTHER_CONDITION = 0.5
_ALL_NUMBERS, _TWO_NUMBERS = 0.25, 0.6  # amounts, sizes and times nearly always move together
_SIBLINGS = 0.4  # columns named alike, as `pickup_zone` and `dropoff_zone` are
_SECOND_HAND = 0.6  # a total, whose links are those of its parts, or a single customer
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


def novelty(
    itemsets: Ragged, scope: Scope, *, outcome: Ints | None = None, tight: bool = False
) -> pl.Series:
    """Say how little a reader expects each itemset's columns to go together, or with its outcome.

    A finding about the rows that break a `tight` link loses nothing by the link's being close.
    """
    items, ties = scope.data.items, scope.ties
    if not scope.data.sort.has_cells:
        return pl.Series(np.ones(len(itemsets)))
    is_number = pl.col("closed").is_not_null()
    is_amount = (
        items.is_range
        | items.frame.select(is_number & pl.col("low").is_null()).to_series().to_numpy()
    )
    numeric = set(items.frame.filter(is_number, pl.len().over("column") > 2)["column"])
    are_siblings = partial(scope.schema.share, "alike")

    @cache
    def of_pair(a: Subject, b: Subject) -> float:
        apart = 1 if tight else 1 - ties.closeness.get(frozenset((a, b)), 0)
        # A category seldom defines a number, however close they are.
        apart **= 1 if (a[0] in numeric) == (b[0] in numeric) else 0.25
        return float(apart * (_SIBLINGS if are_siblings(a[0], b[0]) else 1))

    def of(variables: list[int], amounts: list[int], y: int) -> float:
        subjects, n_amounts = (
            [items.subjects[one] for one in sorted(set(variables))],
            len(set(amounts)),
        )
        factor = (
            _ALL_NUMBERS if n_amounts == len(subjects) else _TWO_NUMBERS ** max(n_amounts - 1, 0)
        )
        if any(name in ties.derived or name in scope.unit for name, _ in subjects):
            factor *= _SECOND_HAND
        pairs = (pair for pair in combinations(subjects, 2) if y < 0 or items.subjects[y] in pair)
        return factor * min((of_pair(*pair) for pair in pairs), default=1)

    variables = itemsets.with_values(items.variable[itemsets.values])
    keys = pl.DataFrame(
        {
            "variables": variables.sorted().to_series(),
            "amounts": variables.keep(is_amount[itemsets.values]).sorted().to_series(),
            "y": np.full(len(itemsets), -1) if outcome is None else items.variable[outcome],
        }
    )
    distinct = keys.unique()
    values = pl.Series([of(*row) for row in distinct.iter_rows()], dtype=pl.Float64)
    return keys.join(distinct.with_columns(value=values), keys.columns, maintain_order="left")[
        "value"
    ]


def is_outcome(scope: Scope) -> Bools:
    """Mark the items of the user's target, or else of the likeliest outcome."""
    if scope.is_aimed or not scope.data.sort.has_cells:
        return scope.targets & scope.is_aimed
    return scope.data.items.of_columns(scope.schema["outcome"][:1])
