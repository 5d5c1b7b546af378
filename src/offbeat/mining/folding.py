"""Fold findings that are about nearly the same rows (Jaccard ≥ 0.8), greedily in rank order."""

from collections.abc import Callable

import numpy as np

from offbeat.data.arrays import Bools, Ints, Ragged
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run

_HEADS = 96  # findings compared with each other in one batch
_PAIRS = 1 << 21  # findings times leaders in one batch


def fold(
    data: Minable, rows: Ragged, sizes: Ints, run: Run, *, fixed: int, room: int,
    reach: Callable[[int], int],
) -> Ints:  # fmt: skip
    """Give each finding's leader: itself, an earlier one, or -1 if it has no place in the list.

    The first `fixed` findings lead whatever their rows, and `room` more may. When there is no
    more room, `reach(last leader)` says how many findings are still worth assigning.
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
