"""How a column of each declared type is fetched, so that it keeps its values and its meaning."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import polars as pl

_MOST_PLACES = 15  # more come from a division, and would make codes of numbers that floats merge


@dataclass(frozen=True)
class Cast:
    sql: str = "{0}"  # what to select, where `{0}` is the column
    restore: Callable[[pl.Series], pl.Series] = lambda cells: cells


def _decimals(texts: pl.Series) -> pl.Series:
    """PostgreSQL's need have no fixed scale. Those that no decimal type holds stay as text."""
    texts = texts.replace(["NaN", "Infinity", "-Infinity"], None)
    places = texts.str.extract(r"\.(\d+)").str.len_bytes().fill_null(0).to_numpy().max(initial=0)
    if places <= _MOST_PLACES:
        with suppress(pl.exceptions.InvalidOperationError):
            return texts.cast(pl.Decimal(scale=int(places)))
    return texts


KEPT = Cast()
# The database's own text, as in an export. Arrow has no type for many, or none that reaches 24:00.
TEXT = Cast("CAST({0} AS text)")
TEXTS = Cast("CAST({0} AS text[])")
ENUM = Cast(TEXT.sql, lambda texts: texts.cast(pl.Enum(texts.drop_nulls().unique().sort())))
DECIMAL = Cast("CAST(CAST({0} AS numeric) AS text)", _decimals)
# An infinite date would arrive as some far day. It is unknown, as an infinite number is.
DATE = Cast("CASE WHEN isfinite({0}) THEN {0} END")
INTERVAL = Cast(
    "CASE WHEN abs(extract(epoch FROM {0})) < CAST('Infinity' AS float8) "
    "THEN CAST(extract(epoch FROM {0}) * 1000000 AS bigint) END",
    lambda microseconds: microseconds.cast(pl.Duration("us")),
)
