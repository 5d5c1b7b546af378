"""Tell each change once: fold the differences that are gone without a better one's rows."""

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Ints, Ragged
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.kinds.compare.finding import Difference, shifts
from offbeat.kinds.compare.statistics import shift_of

_BLOCK = 48  # findings that are compared with each other in one batch of counts
_LEFT = 0.25  # of its bits. They go with the square of a shift, so that is half of the shift
_MOST_ROWS = 0.8


def leaders_of(data: Minable, frame: pl.DataFrame, room: int, run: Run) -> Ints:
    """Give each ranked finding its leader, or -1 once there are `room` of them."""
    leader_of, leaders = np.full(frame.height, -1), list[int]()
    for start in range(0, frame.height, _BLOCK):
        block = range(start, min(start + _BLOCK, frame.height))
        pairs = np.array(
            [(i, j) for i in block for j in [*leaders, *range(start, i)]], int
        ).reshape(-1, 2)
        echoes = set(
            map(tuple, pairs[_echoes(data, frame, pairs[:, 0], pairs[:, 1], run)].tolist())
        )
        for i in block:
            leader_of[i] = next(
                (j for j in leaders if (i, j) in echoes), i if len(leaders) < room else -1
            )
            if leader_of[i] == i:
                leaders.append(i)
        if len(leaders) == room:
            break
    return leader_of


def _echoes(data: Minable, frame: pl.DataFrame, own: Ints, other: Ints, run: Run) -> Bools:
    """Mark the pairs in which the other finding accounts for the first."""
    (x, y), variable = Difference().parts(frame), data.items.variable
    side, whole = frame["side"].to_numpy()[own], shift_of(frame).take(own)
    is_single, has_x = x.lengths[own] == 0, x.lengths[other] > 0
    is_mirror = variable[y.values[own]] == variable[y.values[other]]
    # One item's shift through another column's is told, as a change in the mix.
    is_open = ~is_single | has_x | is_mirror
    sizes = (frame["count"] + frame["baseline_count"]).to_numpy()
    is_as_large = sizes[own] >= _MOST_ROWS * sizes[other]

    def without(rows: Ragged) -> tuple[Bools, Bools, Bools]:
        """Say whether the shift is then gone, enough rows are left, and these held most of it."""
        inside = shifts(data, side, x.take(own) & rows, y.take(own), run)
        rest = whole.without(inside)
        is_left = (rest.total >= (1 - _MOST_ROWS) * whole.total) & (
            rest.old_total >= (1 - _MOST_ROWS) * whole.old_total
        )
        is_within = inside.count + inside.old_count >= _MOST_ROWS * (whole.count + whole.old_count)
        return rest.bits < _LEFT * whole.bits, is_left, is_within

    is_gone, is_left, is_within = without((x & y).take(other))
    by_its_rows = is_open & is_gone & (is_left | is_mirror | (is_within & is_as_large))
    # A subgroup may have changed in several ways, and each is a finding.
    is_gone, is_left, is_within = without(x.take(other))
    by_its_subgroup = has_x & ~is_single & is_gone & is_left & ~is_within
    return np.asarray(by_its_rows | by_its_subgroup)
