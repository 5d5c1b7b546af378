"""Rules with one item in the consequent: all that meet thresholds, or the top by leverage.

Each node of the walk is an antecedent, and each item of its list a consequent. The top K are found
by branch and bound: a node is pruned where no longer antecedent could beat the K-th best so far.
"""

import numpy as np

from offbeat.engine.goals import BOUND_SLACK, NEVER, Plan, RuleGoal
from offbeat.engine.kernels.compiling import Array, hot_step, kernel, step, wide
from offbeat.engine.kernels.fisher import LOG_SLACK, log_choose, may_be_significant
from offbeat.engine.kernels.jobs import Job, halted, next_first, reserve
from offbeat.engine.kernels.projection import Projection, make_scratch, project
from offbeat.engine.kernels.table import RankedRows
from offbeat.engine.kernels.walk import (
    Walk,
    advance,
    item_of,
    known_count,
    make_walk,
    path_length,
    path_rank,
    prune,
    write_path,
)


@kernel
def find_rules(table: RankedRows, plan: Plan, goal: RuleGoal, job: Job) -> None:
    scratch = make_scratch(plan)
    best = np.zeros(goal.top + 1, np.float64)
    while True:
        first = next_first(job)
        if first < 0:
            return
        minimum = max(wide(plan.minimum[first]), int(_slack(goal) * goal.rows_per_leverage))
        n_tids = table.tid_offsets[first + 1] - table.tid_offsets[first]
        if n_tids * table.heaviest < minimum:
            continue
        p = project(table, plan, first, minimum, scratch)
        if p.n_rows >= minimum:
            w = make_walk(p, plan)
            levels = w.max_depth + 1 if len(goal.log_critical) else 0
            _search(p, plan, w, goal, job, best, np.empty((levels, len(p.ranks)), np.int64))


@hot_step
def _slack(goal: RuleGoal) -> float:
    """The bound, a hair lower, so that rounding never costs a tie."""
    bound: float = goal.bound[0] * BOUND_SLACK
    return bound


@step
def _search(
    p: Projection, plan: Plan, w: Walk, goal: RuleGoal, job: Job, best: Array, parents: Array
) -> None:
    depth, minimum = -1, p.minimum
    while not halted(job):
        depth = advance(p, w, depth, minimum)
        if depth < 0:
            return
        length, bound = path_length(plan, depth), _slack(goal)
        screened, hopeful = len(goal.log_critical) > 0, False
        for i in range(w.size[depth]):
            item = item_of(w.entries[depth, i])
            rank = p.ranks[item]
            if goal.least[rank] == NEVER:
                continue
            covered = known_count(p, w, depth, item)
            count = covered - w.latest[item] if goal.negated else wide(w.latest[item])
            total, known = goal.totals[rank], goal.known[rank]
            if screened:
                parents[depth, item] = count << 32 | covered
            # No longer antecedent does better than to keep just the rows where the rule holds.
            if count < goal.least[rank] or count * (known - total) < bound * known * known:
                continue
            if goal.negated and _shares_column(p, plan, w, length, goal, rank):
                continue
            if not hopeful and w.cursor[depth] < w.size[depth]:
                hopeful = not screened or _can_be_beaten(goal, length, count, covered)
            if count * goal.denominator < covered * goal.numerator:
                continue
            leverage = (count * known - covered * total) / (known * known)
            if bound > 0 and leverage < bound:
                continue
            if screened:
                parent = parents[depth - 1, item] if depth else total << 32 | known
                simpler, among = parent >> 32, item_of(parent)
                bar = goal.log_critical[length]
                if not (
                    may_be_significant(count, covered, simpler, among, bar, goal.log_rows)
                    and may_be_significant(count, covered, total, known, bar, goal.log_rows)
                ):
                    continue
            at = reserve(job, 4, length, 0, length)
            if at < 0:
                return
            job.out[at], job.out[at + 1], job.out[at + 2] = plan.order[rank], count, covered
            job.out[at + 3] = w.n_rows[depth] - covered
            write_path(p, plan, w, depth, job.out, at + 4)
            if goal.top and leverage > best[1]:
                _replace_least(best, leverage)
                goal.bound[0] = max(goal.bound[0], best[1])
        if not hopeful:
            prune(w, depth)
        minimum = max(minimum, int(bound * goal.rows_per_leverage))


@step
def _shares_column(
    p: Projection, plan: Plan, w: Walk, length: int, goal: RuleGoal, rank: int
) -> bool:
    """Within one variable, X → not Y holds or fails by construction."""
    shared = False
    for i in range(length):
        shared |= goal.variable[path_rank(p, plan, w, i)] == goal.variable[rank]
    return shared


@hot_step
def _can_be_beaten(goal: RuleGoal, length: int, count: int, covered: int) -> bool:
    """Could a longer antecedent be significant, if it kept just the rows where the rule holds?"""
    best_case = LOG_SLACK + log_choose(covered, count)
    hopeful = False
    for longer in range(length + 1, len(goal.log_critical)):
        hopeful |= -best_case <= goal.log_critical[longer]
    return hopeful


@step
def _replace_least(heap: Array, value: float) -> None:
    """Put `value` in place of the root of a binary min-heap that starts at index 1."""
    at = 1
    while 2 * at < len(heap):
        child = 2 * at
        child += child + 1 < len(heap) and heap[child + 1] < heap[child]
        if heap[child] >= value:
            break
        heap[at] = heap[child]
        at = child
    heap[at] = value
