"""All, closed and maximal frequent itemsets.

A closed itemset is a node with its perfect extensions, kept if no earlier item is in all its rows:
LCM's prefix-preserving test. Maximal ones also use Max-Miner's look-ahead. Neither test needs the
itemsets found so far, so first items can be searched apart.
"""

import numpy as np

from offbeat.engine.goals import ALL, MAXIMAL, ItemsetGoal, Plan
from offbeat.engine.kernels.compiling import Array, hot_step, kernel, step, wide
from offbeat.engine.kernels.jobs import Job, halted, next_first, reserve
from offbeat.engine.kernels.projection import Projection, make_scratch, project
from offbeat.engine.kernels.rows import count_items, narrow, weigh
from offbeat.engine.kernels.table import RankedRows
from offbeat.engine.kernels.walk import (
    Walk,
    advance,
    item_of,
    make_walk,
    path_length,
    path_rank,
    prune,
    write_path,
)


@kernel
def find_itemsets(table: RankedRows, plan: Plan, goal: ItemsetGoal, job: Job) -> None:
    scratch = make_scratch(plan)
    while True:
        first = next_first(job)
        if first < 0:
            return
        p = project(table, plan, first, wide(plan.minimum[first]), scratch)
        if p.n_rows >= p.minimum:
            _search(p, plan, make_walk(p, plan), goal, job, np.empty(len(p.shifts), np.int64))


@step
def _search(p: Projection, plan: Plan, w: Walk, goal: ItemsetGoal, job: Job, spare: Array) -> None:
    # Under ALL a perfect extension is optional, so it must have no say in what is wanted.
    for j in range(len(p.ranks)):
        is_target = len(goal.targets) and goal.targets[p.ranks[j]]
        w.may_be_perfect[j] = goal.kind != ALL or (goal.max_spread < 0 and not is_target)
    depth = -1
    while not halted(job):
        depth = advance(p, w, depth, p.minimum)
        if depth < 0:
            return
        count, n_tail = w.n_rows[depth], 0
        if goal.max_spread >= 0 and not _limit_extremes(p, plan, w, depth, goal):
            prune(w, depth)
            continue
        if len(goal.targets) and not _has_target(p, plan, w, depth, goal, True):
            prune(w, depth)
            continue
        n_items, n_optional = path_length(plan, depth), w.n_perfect[depth]
        if goal.kind != ALL:
            n_items, n_optional = n_items + n_optional, 0
            if n_items > plan.max_length or _closed_elsewhere(w, depth):
                prune(w, depth)
                continue
        if goal.kind == MAXIMAL:
            n_tail = w.size[depth] - w.cursor[depth]
            count = _look_ahead(p, w, depth, spare)
            n_items += n_tail
        wanted = count > 0 and (goal.min_lift > 0) < n_items <= plan.max_length
        if wanted and len(goal.targets):
            wanted = _has_target(p, plan, w, depth, goal, n_tail > 0)
        at = reserve(job, 1, n_items, n_optional, plan.max_length) if wanted else -1
        if at >= 0:
            job.out[at] = count
            at = write_path(p, plan, w, depth, job.out, at + 1)
            for i in range(w.n_perfect[depth]):
                job.out[np.uint64(at + i)] = plan.order[p.ranks[w.perfect[i]]]
            for i in range(n_tail):
                item = item_of(w.entries[depth, w.cursor[depth] + i])
                job.out[at + w.n_perfect[depth] + i] = plan.order[p.ranks[item]]
        if goal.kind == MAXIMAL and count >= 0:
            prune(w, depth)


@hot_step
def _closed_elsewhere(w: Walk, depth: int) -> bool:
    """An item that the node cannot take is in all its rows, and so in all its descendants'."""
    found = False
    for i in range(w.cursor[depth]):
        found |= w.entries[depth, i] >> 32 == w.n_rows[depth]
    return found


@hot_step
def _look_ahead(p: Projection, w: Walk, depth: int, rows: Array) -> int:
    """Try the node with its whole tail. Give -1 if infrequent, 0 if not maximal, or its count."""
    entries, n_head = w.entries[depth], w.cursor[depth]
    count: int = w.n_rows[depth]
    if n_head == w.size[depth]:
        return 0 if n_head else count
    count = entries[w.size[depth] - 1] >> 32
    narrow(p, w.rows[depth], item_of(entries[w.size[depth] - 1]), True, rows)
    for i in range(w.size[depth] - 2, n_head - 1, -1):
        narrow(p, rows, item_of(entries[i]), True, rows)
        count = weigh(p, rows, rows)
        if count < p.minimum:
            w.end[depth] = i + 2  # the next child with its tail covers all that follow it
            return -1
    for i in range(n_head):
        w.pending[i] = item_of(entries[i])
    count_items(p, rows, count, w.pending[:n_head], w.latest)
    for i in range(n_head):
        if w.latest[w.pending[i]] >= p.keep[w.pending[i]]:
            return 0
    return count


@step
def _has_target(
    p: Projection, plan: Plan, w: Walk, depth: int, goal: ItemsetGoal, tail: bool
) -> bool:
    found = False
    for i in range(path_length(plan, depth)):
        found |= goal.targets[path_rank(p, plan, w, i)]
    for i in range(w.n_perfect[depth]):
        found |= goal.targets[p.ranks[w.perfect[i]]]
    for i in range(w.cursor[depth], w.size[depth] if tail else 0):
        found |= goal.targets[p.ranks[item_of(w.entries[depth, i])]]
    return found


@step
def _limit_extremes(p: Projection, plan: Plan, w: Walk, depth: int, goal: ItemsetGoal) -> bool:
    """Drop from the tail what would break a limit, and say whether the node itself is within."""
    least = most = goal.counts[p.first]
    for i in range(path_length(plan, depth)):
        count = goal.counts[path_rank(p, plan, w, i)]
        least, most = min(least, count), max(most, count)
    size = w.cursor[depth]
    for entry in w.entries[depth, w.cursor[depth] : w.size[depth]]:
        count = goal.counts[p.ranks[item_of(entry)]]
        w.entries[depth, size] = entry
        size += _is_within(goal, entry >> 32, min(least, count), max(most, count))
    w.size[depth] = size
    return _is_within(goal, w.n_rows[depth], least, most)


@hot_step
def _is_within(goal: ItemsetGoal, count: int, least: int, most: int) -> bool:
    lifted = goal.min_lift == 0 or count * goal.n_rows // goal.min_lift >= least * most
    return lifted and most - least <= goal.max_spread
