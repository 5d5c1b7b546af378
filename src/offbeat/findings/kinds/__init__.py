"""What is particular to each kind of finding once it has been found: a module a kind."""

from importlib import import_module
from typing import Protocol, cast

import polars as pl

from offbeat.data.arrays import Ragged
from offbeat.data.items import Items

KINDS = ("itemsets", "rules", "anomalies", "exceptions", "rare", "negative", "outliers")


class Kind(Protocol):
    def describe(self, frame: pl.DataFrame, items: Items) -> pl.DataFrame:
        """Add `text`, and the other fields that follow from the counts."""

    def rows(self, frame: pl.DataFrame, items: Items) -> Ragged:
        """Give the query for the rows behind each pattern. Outliers name their row instead."""


def kind_named(name: str) -> Kind:
    assert name in KINDS
    return cast(Kind, import_module(f"{__name__}.{name}"))
