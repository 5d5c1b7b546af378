"""Put findings in order, best first."""

import polars as pl

from offbeat.data.arrays import in_order, looked_up
from offbeat.kinds.base.miner import Miner
from offbeat.kinds.base.pattern import Pattern, Recountable
from offbeat.kinds.base.scope import Scope


def ranked(miner: Miner, frame: pl.DataFrame) -> pl.DataFrame:
    """Sort by the kind's tiers, the user's `rank_by`, and then the kind's own ranking.

    What a third column explains comes last. A scan ranks by its own scale, which spans the kinds.
    """
    scope, kind = miner.scope, miner.finding
    keys = [pl.col("explained_by").is_not_null()] if "explained_by" in frame else []
    keys += miner.tiers()
    if scope.in_scan and isinstance(kind, Pattern):
        keys.append(-miner.interest(frame))
    if scope.rank_by is not None:
        measure = pl.col(scope.rank_by)
        keys.append(-measure if miner.rankings.get(scope.rank_by, True) else measure)
    keys += miner.ranking()
    if isinstance(kind, Pattern):
        frame = with_value(kind, scope, frame) if scope.rank_by == "value" else frame
        keys += _shorter_then_by_name(kind, miner.data.items.alphabetical)
    return frame.sort(keys, nulls_last=True)


def _shorter_then_by_name(kind: Pattern, alphabetical: pl.Series) -> list[pl.Expr]:
    """Break ties, so that the order never depends on the search's."""
    lengths, names = [], []
    for name in kind.identity:
        if kind.fields[name].type == ["item"]:
            lengths.append(pl.col(name).list.len())
            names.append(looked_up(in_order(pl.col(name)), alphabetical))
        elif kind.fields[name].type == "item":
            names.append(pl.lit(alphabetical).gather(pl.col(name)))
    return [*lengths, *names]


def with_value(kind: Recountable, scope: Scope, frame: pl.DataFrame) -> pl.DataFrame:
    """Total the `value` column over the rows behind each finding."""
    if scope.value is None or "value" in frame.columns:
        return frame
    totals = kind.totals(frame, scope.whole, scope.value, scope.run)
    return frame.with_columns(value=pl.Series(totals, nan_to_null=True))
