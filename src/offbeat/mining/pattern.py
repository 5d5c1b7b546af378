"""What the shared steps (folding, holdout, `check`) need to know about a kind of pattern."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints, Ragged, in_order, looked_up
from offbeat.data.items import Items
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.findings.kinds import kind_named

SIGNIFICANT, WEAK = "significant", "weak"


@dataclass(frozen=True)
class Pattern:
    kind: str
    identity: tuple[str, ...]  # the fields that say which pattern it is
    size: str  # the field that counts the rows behind it
    # From the identity alone, give the identity and every field that is counted.
    recount: Callable[[Minable, pl.DataFrame, Run], pl.DataFrame]
    # Give each counted pattern's log p-value, before any correction.
    test: Callable[[Minable, pl.DataFrame, Run], Floats] | None
    # Give when a saved pattern holds and when it fails, from the saved parameters and frame.
    # The expressions see the recounted fields, `p_value` and `rows`.
    judge: Callable[[Mapping[str, Any], pl.DataFrame], tuple[pl.Expr, pl.Expr]]

    def rows(self, frame: pl.DataFrame, items: Items) -> Ragged:
        return kind_named(self.kind).rows(frame, items)


def count_each(data: Minable, run: Run, *queries: Ragged) -> list[Ints]:
    """Count several lists of queries in one batch: on a cluster, each batch is a pass."""
    counts = data.count(Ragged.stack(queries), run)
    return list(np.split(counts, np.cumsum([len(part) for part in queries])[:-1]))


def with_support(frame: pl.DataFrame, n_rows: int) -> pl.DataFrame:
    # Polars divides by a constant through its reciprocal, which can miss a threshold by a hair.
    return frame.with_columns(support=frame["count"].to_numpy() / max(n_rows, 1))


def labelled(frame: pl.DataFrame, log_p: Floats, significant: Any) -> pl.DataFrame:
    evidence = pl.Series([WEAK, SIGNIFICANT]).gather(np.asarray(significant, np.int8))
    return frame.with_columns(evidence=evidence, p_value=np.exp(log_p))


def by_name(field: str, frame: pl.DataFrame, items: Items) -> pl.Expr:
    """A sort key that orders a field of items as their names are ordered."""
    if frame.schema[field] == pl.List:
        return looked_up(in_order(pl.col(field)), items.alphabetical)
    return pl.lit(items.alphabetical).gather(pl.col(field))
