"""Put findings in order, best first."""

import polars as pl

from offbeat.data.arrays import in_order, looked_up
from offbeat.kinds.base.listing import WEAK
from offbeat.kinds.base.miner import Miner
from offbeat.kinds.base.pattern import Pattern, Recognisable
from offbeat.kinds.base.scope import Scope
from offbeat.pipeline.scoring import scores

_ALIKE = 3  # candidates about the same columns, of which a scan tells one


def ranked(miner: Miner, frame: pl.DataFrame) -> pl.DataFrame:
    """Sort by evidence, the user's `rank_by`, and then the kind's own ranking.

    What a third column explains comes last. A scan ranks by its score, which spans the kinds.
    """
    scope, kind = miner.scope, miner.finding
    keys = [pl.col("explained_by").is_not_null()] if "explained_by" in frame else []
    if "evidence" in frame:
        keys.append(pl.col("evidence").eq_missing(WEAK))
    if scope.in_scan and isinstance(kind, Pattern):
        keys.append(pl.lit(pl.Series(-scores(miner.features(frame), frame))))
    if scope.rank_by is not None:
        measure = pl.col(scope.rank_by)
        keys.append(-measure if miner.rankings.get(scope.rank_by, True) else measure)
    keys += miner.ranking()
    if isinstance(kind, Recognisable) and scope.rank_by == "value":
        frame = with_value(kind, scope, frame)
    if isinstance(kind, Pattern):
        keys += _shorter_then_by_name(kind, miner.data.items.in_order)
    return frame.sort(keys, nulls_last=True)


def varied(miner: Miner, kind: Pattern, frame: pl.DataFrame) -> pl.DataFrame:
    """For a scan, keep the best few of the ranked candidates about each set of columns."""
    columns = pl.lit(kind.variables_of(frame, miner.data.items))
    return frame.filter(pl.int_range(pl.len()).over(columns) < _ALIKE)


def _shorter_then_by_name(kind: Pattern, places: pl.Series) -> list[pl.Expr]:
    """Break ties, so that the order never depends on the search's."""
    lengths, names = [], []
    for name in kind.identity:
        if kind.fields[name].type == ["item"]:
            lengths.append(pl.col(name).list.len())
            names.append(looked_up(in_order(pl.col(name)), places))
        elif kind.fields[name].type == "item":
            names.append(pl.lit(places).gather(pl.col(name)))
    return [*lengths, *names]


def with_value(kind: Recognisable, scope: Scope, frame: pl.DataFrame) -> pl.DataFrame:
    """Total the `value` column over the rows behind each finding."""
    if scope.value is None or "value" in frame.columns:
        return frame
    return kind.valued(frame, scope.whole, scope.value, scope.run)
