"""Anomalous rules, found during the search for frequent itemsets, as in ATBAR.

Each frequent X has the counts of all its one-item extensions, frequent or not. They give the
dominant rules X → Y, and bound n(X ¬Y A) well enough that few A need a count of their own.
"""

import numpy as np

from offbeat.engine.goals import AnomalyGoal, Plan
from offbeat.engine.kernels.compiling import Array, kernel, step, wide
from offbeat.engine.kernels.jobs import Job, halted, next_first, reserve
from offbeat.engine.kernels.projection import Projection, make_scratch, project
from offbeat.engine.kernels.rows import count_items, narrow
from offbeat.engine.kernels.table import RankedRows
from offbeat.engine.kernels.walk import (
    Walk,
    advance,
    item_of,
    known_count,
    make_walk,
    path_length,
    write_path,
)


@kernel
def find_anomalies(table: RankedRows, plan: Plan, goal: AnomalyGoal, job: Job) -> None:
    scratch = make_scratch(plan)
    while True:
        first = next_first(job)
        if first < 0:
            return
        p = project(table, plan, first, wide(plan.minimum[first]), scratch)
        if p.n_rows >= p.minimum:
            rows, counts = np.empty(len(p.shifts), np.int64), np.empty((2, len(p.ranks)), np.int32)
            _search(p, plan, make_walk(p, plan), goal, job, rows, counts[0], counts[1])


@step
def _search(
    p: Projection, plan: Plan, w: Walk, goal: AnomalyGoal, job: Job, rows: Array, deviating: Array,
    overlapping: Array,
) -> None:  # fmt: skip
    depth = -1
    while not halted(job):
        depth = advance(p, w, depth, p.minimum)
        if depth < 0:
            return
        entries, length = w.entries[depth, : w.size[depth]], path_length(plan, depth)
        for y in range(len(entries)):
            usual, n_usual = item_of(entries[y]), entries[y] >> 32
            if n_usual < p.minimum or not goal.can_be_usual[p.ranks[usual]]:
                continue
            n_known = known_count(p, w, depth, usual)
            n_other, n_unknown = n_known - n_usual, w.n_rows[depth] - n_known
            if n_other < goal.min_anomaly_count or n_usual < _share_of(n_known, goal):
                continue
            least = max(goal.min_anomaly_count, _share_of(n_other, goal))
            max_overlap = n_usual - _share_of(n_usual, goal)
            most, n = n_other + n_unknown + max_overlap, 0
            obvious = goal.obvious[p.ranks[usual]]
            for a in range(len(entries)):
                w.pending[np.uint64(n)] = item_of(entries[a])
                wanted = (entries[a] >> 32 >= least) & (entries[a] >> 32 <= most)
                n += wanted & (obvious < 0 or p.ranks[item_of(entries[a])] != obvious)
            if n == 0:
                continue
            narrow(p, w.rows[depth], usual, False, rows)
            if n_unknown:
                narrow(p, rows, p.marker[usual], False, rows)
            count_items(p, rows, n_other, w.pending[:n], deviating)
            kept = 0
            for a in range(n):
                item = w.pending[a]
                if deviating[item] >= least and goal.can_be_anomaly[p.ranks[item]]:
                    w.pending[kept] = item
                    kept += 1
            if n_unknown and kept:  # n(XA) then counts rows that are neither Y nor not Y
                narrow(p, w.rows[depth], usual, True, rows)
                count_items(p, rows, n_usual, w.pending[:kept], overlapping)
            for a in range(kept):
                item = w.pending[a]
                overlap = overlapping[item] if n_unknown else w.latest[item] - deviating[item]
                if overlap > max_overlap:
                    continue
                at = reserve(job, 7, length, 0, length)
                if at < 0:
                    return
                out = job.out
                out[at], out[at + 1] = plan.order[p.ranks[usual]], plan.order[p.ranks[item]]
                out[at + 2], out[at + 3] = n_usual, n_other
                out[at + 4], out[at + 5], out[at + 6] = deviating[item], overlap, n_unknown
                write_path(p, plan, w, depth, out, at + 7)


@step
def _share_of(count: int, goal: AnomalyGoal) -> int:
    """The least number of `count` rows that is confident."""
    return (count * goal.numerator + goal.denominator - 1) // goal.denominator
