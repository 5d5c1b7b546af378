"""Put findings in order, best first."""

import numpy as np
import polars as pl

from offbeat.data.arrays import in_order, looked_up
from offbeat.kinds.base.miner import SIGNIFICANT, Miner
from offbeat.kinds.base.pattern import Pattern, Recountable
from offbeat.kinds.base.scope import Scope

_ALIKE = 3  # candidates about the same columns, of which a scan tells one
_UNORDERED = 0.5  # of its interest. Which events share a sequence is mostly the process itself
_CROWDED = 0.3  # the power of a finding's share in the interest of all about its outcome


def ranked(miner: Miner, frame: pl.DataFrame) -> pl.DataFrame:
    """Sort by the kind's tiers, the user's `rank_by`, and then the kind's own ranking.

    What a third column explains comes last. A scan ranks by its own scale, which spans the kinds.
    """
    scope, kind = miner.scope, miner.finding
    keys = [pl.col("explained_by").is_not_null()] if "explained_by" in frame else []
    keys += miner.tiers()
    if scope.in_scan and isinstance(kind, Pattern):
        keys.append(-worth(miner, frame))
    if scope.rank_by is not None:
        measure = pl.col(scope.rank_by)
        keys.append(-measure if miner.rankings.get(scope.rank_by, True) else measure)
    keys += miner.ranking()
    if isinstance(kind, Recountable) and scope.rank_by == "value":
        frame = with_value(kind, scope, frame)
    if isinstance(kind, Pattern):
        keys += _shorter_then_by_name(kind, miner.data.items.alphabetical)
    return frame.sort(keys, nulls_last=True)


def worth(miner: Miner, frame: pl.DataFrame) -> pl.Expr:
    """Give the kind's `interest`, with what `varied` made of it."""
    interest = miner.interest(frame).cast(pl.Float64)
    if miner.data.sort.is_ordered and isinstance(miner.finding, Pattern):
        interest *= _UNORDERED
    return interest * pl.col("_fresh") if "_fresh" in frame else interest


def varied(miner: Miner, kind: Pattern, frame: pl.DataFrame) -> pl.DataFrame:
    """For a scan, keep the best few of the ranked candidates about each set of columns.

    Some tables have hundreds of anomalies and exceptions. One then stands out by being about a
    column that few others are about, and the best is worth as much as the best was before.
    """
    items = kind.items_of(frame)
    variables = items.with_values(miner.data.items.variable[items.values]).sorted()
    turn = (
        variables.to_series("key").to_frame().select(pl.int_range(pl.len()).over("key")).to_series()
    )
    is_sure = (frame["evidence"] == SIGNIFICANT).to_numpy()
    if kind.lacked and is_sure.any():
        own = frame.select(miner.interest(frame)).to_series().to_numpy().clip(1e-9) * is_sure
        columns = miner.data.items.variable[frame[kind.lacked].to_numpy()]
        least = np.bincount(columns, own * (turn == 0).to_numpy())[columns]
        fresh = np.where(is_sure, (own / least.clip(1e-9)).clip(max=1) ** _CROWDED, 1)
        fresh[is_sure] *= own.max() / (own * fresh).max()
        frame = frame.with_columns(_fresh=fresh.round(9))
    return ranked(miner, frame.filter(turn < _ALIKE))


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
    return kind.valued(frame, scope.whole, scope.value, scope.run)
