"""Minimal rare itemsets. Each is found once: as a frequent itemset, plus its own last item."""

import numpy as np

from offbeat.engine.goals import MinimalRareGoal, Plan
from offbeat.engine.kernels.catalogue import look_up
from offbeat.engine.kernels.compiling import Array, kernel, step, wide
from offbeat.engine.kernels.jobs import Job, halted, next_first, reserve
from offbeat.engine.kernels.projection import Projection, make_scratch, project
from offbeat.engine.kernels.table import RankedRows
from offbeat.engine.kernels.walk import Walk, advance, item_of, make_walk, path_length, sorted_path


@kernel
def find_minimal(table: RankedRows, plan: Plan, goal: MinimalRareGoal, job: Job) -> None:
    scratch = make_scratch(plan)
    ranks = np.empty((2, plan.max_length + 1), np.int32)
    while True:
        first = next_first(job)
        if first < 0:
            return
        p = project(table, plan, first, wide(plan.minimum[first]), scratch)
        if p.n_rows >= p.minimum:
            _search(p, plan, make_walk(p, plan), goal, job, ranks[0], ranks[1])


@step
def _search(
    p: Projection, plan: Plan, w: Walk, goal: MinimalRareGoal, job: Job, ranks: Array, spare: Array
) -> None:
    depth = -1
    while not halted(job):
        depth = advance(p, w, depth, p.minimum)
        if depth < 0:
            return
        n, has_target = path_length(plan, depth), False
        sorted_path(p, plan, w, depth, ranks)
        for i in range(n):
            has_target |= goal.targets[ranks[i]]
        for entry in w.entries[depth, : w.cursor[depth]]:
            item, count = item_of(entry), entry >> 32
            ranks[n] = last = p.ranks[item]
            if count >= p.minimum or last < ranks[n - 1] or (depth and p.counts[item] < p.minimum):
                continue
            if (has_target or goal.targets[last]) and _is_minimal(goal, ranks[: n + 1], spare):
                at = reserve(job, 1, n + 1, 0, n + 1)
                if at < 0:
                    return
                job.out[at] = count
                for i in range(n + 1):
                    job.out[at + 1 + i] = plan.order[ranks[i]]


@step
def _is_minimal(goal: MinimalRareGoal, ranks: Array, spare: Array) -> bool:
    """A part's minimum is its first item's, so try the largest parts that each item can start."""
    n = len(ranks)
    for i in range(1, n - 1):
        for j in range(n - 1):
            spare[j] = ranks[j + (j >= i)]
        if look_up(goal.frequent_offsets, goal.frequent, spare[: n - 1]) < 0:
            return False
        if look_up(goal.frequent_offsets, goal.frequent, ranks[i:]) < 0:
            return False
    return True
