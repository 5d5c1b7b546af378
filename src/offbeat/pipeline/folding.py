"""Let the best of several findings that say the same stand for them all."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Ints, Ragged
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.kinds.base.listing import Listing
from offbeat.kinds.base.miner import Miner
from offbeat.kinds.base.pattern import Pattern
from offbeat.pipeline.known import Known

_NO_PLACE, _KNOWN = -1, -2  # in place of a leader
# Once a list is full, only this many of the best are folded into it, which bounds the time.
_FOLDED_AMONG = 100_000
# Batches of counts, large enough to be quick on a cluster and small enough to hold:
_HEADS = 96  # findings compared with each other
_PAIRS = 1 << 21  # findings times leaders


def folded(miner: Miner, kind: Pattern, ranked: Listing, known: Known | None, room: int) -> Listing:
    """Keep the first `room` leaders. What is known leads too, so its variants go."""
    frame, (reason, key, *_) = ranked.frame, miner.folding()
    if key:
        leader_of = _by_key(kind, frame, key(frame), known, room)
    else:
        leader_of = _by_rows(miner, kind, frame, known, room)
    # A finding that was folded before brings those that it stands for.
    weights = frame["stands_for"].to_numpy() if "stands_for" in frame else np.ones(frame.height)
    totals = np.bincount(leader_of - _KNOWN, weights, 2).astype(np.int64)
    (n_known, n_more), leaders = totals[:2].tolist(), np.flatnonzero(totals[2:])
    stands_for = totals[2:][leaders]
    return replace(
        ranked,
        frame=frame[leaders].with_columns(stands_for=stands_for),
        folded={reason: int(stands_for.sum()) - len(leaders)},
        n_known=ranked.n_known + n_known,
        n_more=ranked.n_more + n_more,
    )


def _by_key(
    kind: Pattern, frame: pl.DataFrame, key: pl.Series, known: Known | None, room: int
) -> Ints:
    """Give each finding's leader: the first with its key."""
    is_known = known.has(kind, frame) if known else False
    groups = key.to_frame("key").with_columns(place=pl.int_range(pl.len()), known=is_known)
    groups = groups.select(pl.col("place").min().over("key"), pl.col("known").any().over("key"))
    leader_of = np.where(groups["known"].to_numpy(), _KNOWN, groups["place"].to_numpy())
    without_room = np.unique(leader_of[leader_of >= 0])[room:]
    return np.where(np.isin(leader_of, without_room), _NO_PLACE, leader_of)


def _by_rows(
    miner: Miner, kind: Pattern, frame: pl.DataFrame, known: Known | None, room: int
) -> Ints:
    """Give each finding's leader: the first that is about nearly the same rows."""
    data, run = known.data if known else miner.data, miner.scope.run
    saved = [kind.rows(one, data.items) for one in known.frames(kind)] if known else []
    fixed = Ragged.stack([Ragged.from_lists([]), *saved])
    rows = Ragged.stack([fixed, kind.rows(frame, miner.data.items)])
    sizes = np.concatenate([data.count(fixed, run), frame[kind.size].to_numpy()])
    n = len(fixed)

    def reach(last: int) -> int:
        own = miner.folding().reach
        return n + own(frame, last - n) if own else max(last + 1, n + _FOLDED_AMONG)

    leader_of = _leaders(data, rows, sizes, run, fixed=n, room=room, reach=reach)[n:]
    return np.select([leader_of < 0, leader_of < n], [_NO_PLACE, _KNOWN], leader_of - n)


def _leaders(
    data: Minable, rows: Ragged, sizes: Ints, run: Run, *, fixed: int, room: int,
    reach: Callable[[int], int],
) -> Ints:  # fmt: skip
    """Cluster by the leader algorithm: in rank order, each follows the first leader that is alike.

    Two are alike when their rows have a Jaccard index of at least 4/5. The first `fixed` lead
    whatever their rows, and `room` more may. When there is no more room, `reach(last leader)` says
    how many are still worth assigning. The rest get -1.
    """
    leader_of = np.full(len(rows), -1)
    leader_of[:fixed] = leaders = np.arange(fixed)

    def alike(left: Ints, right: Ints, wanted: Bools | bool = True) -> Bools:
        a, b = sizes[left, None], sizes[None, right]
        i, j = np.nonzero((5 * np.minimum(a, b) >= 4 * np.maximum(a, b)) & wanted)
        result = np.zeros((len(left), len(right)), bool)
        if len(i):
            shared = data.count(rows.take(left[i]) & rows.take(right[j]), run)
            result[i, j] = 5 * shared >= 4 * (a[i, 0] + b[0, j] - shared)
        return result

    def follow(waiting: Ints, leaders: Ints) -> Ints:
        if not len(leaders):
            return waiting
        similar = alike(waiting, leaders)
        follows = similar.any(axis=1)
        leader_of[waiting[follows]] = leaders[similar.argmax(axis=1)[follows]]
        return waiting[~follows]

    start, end = fixed, len(rows)
    while start < end:
        size = max(_HEADS, min(4 * start + 1024, _PAIRS // (len(leaders) + _HEADS)))
        waiting = follow(np.arange(start, min(start + size, end)), leaders)
        start += size
        while room and len(waiting):
            heads = waiting[:_HEADS]
            similar = alike(heads, heads, np.tri(len(heads), k=-1, dtype=bool))
            leads = np.zeros(len(heads), bool)
            for i in range(len(heads)):
                leads[i] = not (similar[i] & leads).any()
            new = heads[leads][:room]
            leader_of[new] = new
            leaders, room = np.concatenate([leaders, new]), room - len(new)
            if not room:
                end = min(end, reach(int(new[-1])))
            waiting = follow(np.setdiff1d(waiting, new), new)
    leader_of[end:] = -1
    return leader_of
