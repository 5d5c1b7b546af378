"""Thresholds, turned once into whole numbers so that no comparison is rounded."""

import math
from fractions import Fraction
from typing import Any

import polars as pl

from offbeat.options.option import Options
from offbeat.text.messages import Message

DEFAULT_SUPPORT = Fraction(1, 20)  # as in the papers on anomalous rules
RULE_ADVICE = Message("Raise {--min-support} or {--min-confidence}, or lower {--max-antecedent}.")


def least_count(options: Options, n_rows: int) -> int | None:
    """Give the minimum count that the user asked for, either way."""
    support = options["min_support"]
    least: int | None = options["min_count"] if support is None else count_of(support, n_rows)
    return least


def count_of(support: Fraction, n_rows: int) -> int:
    return max(1, math.ceil(support * n_rows))


def both_ways(min_count: int | None, n_rows: int) -> dict[str, Any]:
    """Give a threshold as a count and as a share, for the parameters."""
    return {"min_count": min_count, "min_support": min_count and min_count / max(n_rows, 1)}


def reaches(count: pl.Expr, total: pl.Expr, least: Fraction) -> pl.Expr:
    return count * least.denominator >= total * least.numerator


def of_rows(count: int, n_rows: int) -> str:
    """Write a minimum count for a message."""
    return f"{count:,} of the {n_rows:,} rows" if n_rows else f"{count:,} rows"
