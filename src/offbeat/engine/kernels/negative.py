"""Negative pairs: each frequent itemset is tried, within its own rows, against every commoner one.

Most pairs never occur together, and there can be millions, so they may be counted and not built.
"""

import math
from typing import NamedTuple

import numpy as np

from offbeat.engine.goals import LIFT, NO_MEASURE, NegativeGoal, Plan
from offbeat.engine.kernels.catalogue import look_up
from offbeat.engine.kernels.compiling import Array, hot_step, kernel, step, wide
from offbeat.engine.kernels.fisher import LOG_SLACK, may_be_significant
from offbeat.engine.kernels.jobs import Job, halted, next_first, reserve
from offbeat.engine.kernels.projection import Projection, make_scratch, project
from offbeat.engine.kernels.rows import narrow, weigh
from offbeat.engine.kernels.table import RankedRows
from offbeat.engine.kernels.walk import Walk, advance, item_of, make_walk, path_length, sorted_path


class _Space(NamedTuple):
    ranks: Array  # of the left side
    item_at: Array  # by rank, the item of the projection, if the left side's rows have it, or -1
    together: Array  # by turn
    rows: Array  # by the length of a right side


@kernel
def find_negative(table: RankedRows, plan: Plan, goal: NegativeGoal, job: Job) -> None:
    scratch = make_scratch(plan)
    ranks, together = np.empty(plan.max_length, np.int32), np.empty(len(goal.counts), np.int32)
    item_at = np.full(len(plan.order), -1, np.int32)
    while True:
        first = next_first(job)
        if first < 0:
            return
        p = project(table, plan, first, wide(plan.minimum[first]), scratch)
        if p.n_rows >= p.minimum:
            rows = np.empty((goal.longest, len(p.shifts)), np.int64)
            _search(p, plan, make_walk(p, plan), goal, job, _Space(ranks, item_at, together, rows))


@step
def _search(
    p: Projection, plan: Plan, w: Walk, goal: NegativeGoal, job: Job, space: _Space
) -> None:
    depth = -1
    while not halted(job):
        depth = advance(p, w, depth, p.minimum)
        if depth < 0:
            return
        sorted_path(p, plan, w, depth, space.ranks)
        left = look_up(goal.offsets, goal.ranks, space.ranks[: path_length(plan, depth)])
        if goal.quota[left] >= 0:
            _count_together(p, w, depth, goal, space, goal.turn[left])
            _report(goal, job, left, space.together)


@step
def _count_together(
    p: Projection, w: Walk, depth: int, goal: NegativeGoal, space: _Space, turn: int
) -> None:
    """Count each side after `turn` in the node's rows."""
    entries = w.entries[depth, : w.size[depth]]
    for later in range(turn + 1, len(space.together)):
        space.together[later] = 0
    for entry in entries:
        space.item_at[p.ranks[item_of(entry)]] = item_of(entry)
    for entry in entries:
        side = goal.single[p.ranks[item_of(entry)]]
        space.together[goal.turn[side]] = entry >> 32
        end, side = goal.ends[side], side + 1
        if side < end:
            narrow(p, w.rows[depth], item_of(entry), True, space.rows[0])
        while side < end:
            last = goal.offsets[side + 1] - 1
            level, item, count = last - goal.offsets[side], space.item_at[goal.ranks[last]], 0
            if item >= 0:
                narrow(p, space.rows[level - 1], item, True, space.rows[level])
                count = weigh(p, space.rows[level], space.rows[level])
                space.together[goal.turn[side]] = count
            side = side + 1 if count else goal.ends[side]
    for entry in entries:
        space.item_at[p.ranks[item_of(entry)]] = -1


@step
def _report(goal: NegativeGoal, job: Job, left: int, together: Array) -> None:
    screens, n_low = len(goal.log_critical) > 0, 0
    log_rows = math.log(goal.n_rows + 1.0)
    for turn in range(goal.turn[left] + 1, len(together)):
        right, count = goal.by_count[turn], wide(together[turn])
        if not (goal.targeted[left] or goal.targeted[right]):
            continue
        if count == 0 and _share_a_column(goal, left, right):  # apart by construction
            continue
        low = _is_low(goal, goal.counts[left], goal.counts[right], count)
        n_low += low
        if (low and n_low <= goal.quota[left]) or (
            screens and _may_avoid(goal, left, right, count, log_rows)
        ):
            _write(job, left, right, count)
        if n_low >= goal.quota[left] and not (screens or goal.summarises):
            return
    if goal.summarises and n_low:
        _write(job, left, -1, n_low)


@step
def _write(job: Job, left: int, right: int, count: int) -> None:
    at = reserve(job, 3, 0, 0, 0)
    if at >= 0:
        job.out[at], job.out[at + 1], job.out[at + 2] = left, right, count


@hot_step
def _share_a_column(goal: NegativeGoal, left: int, right: int) -> bool:
    shared = False
    for i in range(goal.offsets[left], goal.offsets[left + 1]):
        for j in range(goal.offsets[right], goal.offsets[right + 1]):
            shared |= goal.variable[goal.ranks[i]] == goal.variable[goal.ranks[j]]
    return shared


@hot_step
def _is_low(goal: NegativeGoal, a: int, b: int, both: int) -> bool:
    if goal.measure == NO_MEASURE or both == 0:
        return goal.measure != NO_MEASURE
    if goal.measure == LIFT:
        return _at_most(both * goal.n_rows, a * b, goal.numerator, goal.denominator)
    return _at_most(both * (a + b), 2 * a * b, goal.numerator, goal.denominator)


@step
def _at_most(a: int, b: int, c: int, d: int) -> bool:
    """Is a/b ≤ c/d? Euclid's steps answer with no product that could overflow."""
    while a // b == c // d:
        a, c = a % b, c % d
        if a == 0 or c == 0:
            return a == 0
        a, b, c, d = d, c, b, a
    return a // b < c // d


@hot_step
def _may_avoid(goal: NegativeGoal, left: int, right: int, count: int, log_rows: float) -> bool:
    at, a, b = goal.offsets, goal.counts[left], goal.counts[right]
    critical = goal.log_critical[at[left + 1] - at[left], at[right + 1] - at[right]]
    u = goal.propensities
    if len(u) and u[left] * u[right] < -critical - LOG_SLACK:
        return False  # even never being together would be too likely
    return may_be_significant(a - count, a, goal.n_rows - b, goal.n_rows, critical, log_rows)
