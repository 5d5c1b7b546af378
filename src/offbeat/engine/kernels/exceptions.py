"""Exception rules: for each dominant X → Y, a small search for I among the rows that lack Y."""

from typing import NamedTuple

import numpy as np

from offbeat.engine.goals import ExceptionGoal, Plan
from offbeat.engine.kernels.catalogue import look_up
from offbeat.engine.kernels.compiling import Array, allocating, kernel, step, wide
from offbeat.engine.kernels.jobs import Job, halted, next_first, reserve
from offbeat.engine.kernels.projection import Projection, make_scratch, project
from offbeat.engine.kernels.rows import count_items, narrow, weigh
from offbeat.engine.kernels.table import RankedRows, shell_sort
from offbeat.engine.kernels.walk import (
    Walk,
    advance,
    item_of,
    known_count,
    make_walk,
    path_length,
    write_path,
)

# In baskets, what happens instead comes with Y in at most one row of so many. It is a convention
# for "in place of Y", and decides only what is named, never which exceptions are found.
_SELDOM = 10


class _Stack(NamedTuple):
    """The search for I, by its length so far."""

    known: Array  # the rows of X and I in which Y's column is known
    lacking: Array  # those of them that lack Y
    entries: Array  # the items that I may grow by, as `count among lacking << 32 | item`
    cursor: Array
    size: Array
    key: Array  # Y's rank and then I's
    counts: Array  # spare, by item
    rows: Array  # spare


@kernel
def find_exceptions(table: RankedRows, plan: Plan, goal: ExceptionGoal, job: Job) -> None:
    scratch = make_scratch(plan)
    while True:
        first = next_first(job)
        if first < 0:
            return
        p = project(table, plan, first, wide(plan.minimum[first]), scratch)
        if p.n_rows >= p.minimum:
            _search(p, plan, make_walk(p, plan), goal, job, _make_stack(p, goal))


@allocating
def _make_stack(p: Projection, goal: ExceptionGoal) -> _Stack:
    levels = min(goal.max_unless, max(p.longest, 1)) + 1
    rows = np.empty((2 * levels + 1, len(p.shifts)), np.int64)
    by_level = np.empty((2, levels), np.int64)
    return _Stack(
        rows[:levels], rows[levels : 2 * levels], np.empty((levels, len(p.ranks)), np.int64),
        by_level[0], by_level[1], np.empty(levels, np.int32), np.empty(len(p.ranks), np.int32),
        rows[2 * levels],
    )  # fmt: skip


@step
def _search(p: Projection, plan: Plan, w: Walk, goal: ExceptionGoal, job: Job, s: _Stack) -> None:
    depth = -1
    while not halted(job):
        depth = advance(p, w, depth, p.minimum)
        if depth < 0:
            return
        for entry in w.entries[depth, : w.size[depth]]:
            usual, n_usual = item_of(entry), entry >> 32
            if n_usual >= p.minimum and goal.can_be_usual[p.ranks[usual]]:
                n_known = known_count(p, w, depth, usual)
                if (
                    n_known - n_usual >= goal.min_exception_count
                    and n_usual * goal.denominator >= n_known * goal.numerator
                    and _start(p, w, depth, goal, s, usual, n_known)
                ):
                    _find_unless(p, plan, w, depth, goal, job, s, usual, n_known)


@step
def _start(
    p: Projection, w: Walk, depth: int, goal: ExceptionGoal, s: _Stack, usual: int, n_known: int
) -> bool:
    """List the items that I can start with, and say whether there are any."""
    n_other = n_known - w.latest[usual]
    # An I of one item that is commoner than this within X cannot mostly lack Y.
    most = n_other * goal.exception_denominator // goal.exception_numerator
    most = most + w.n_rows[depth] - n_known if goal.max_unless == 1 else w.n_rows[depth]
    n, variable = 0, goal.variable[p.ranks[usual]]
    for entry in w.entries[depth, : w.size[depth]]:
        if goal.min_exception_count <= entry >> 32 <= most:
            rank = p.ranks[item_of(entry)]
            w.pending[n] = item_of(entry)
            n += goal.can_interact[rank] and goal.variable[rank] != variable
    if n == 0:
        return False
    if n_known < w.n_rows[depth]:
        narrow(p, w.rows[depth], p.marker[usual], False, s.known[0])
    else:
        for word in range(len(s.rows)):
            s.known[0, word] = w.rows[depth, word]
    narrow(p, s.known[0], usual, False, s.lacking[0])
    _list_items(p, goal, s, 0, n_other, w.pending[:n])
    return bool(s.size[0] > 0)


@step
def _list_items(
    p: Projection, goal: ExceptionGoal, s: _Stack, level: int, n: int, items: Array
) -> None:
    """Keep those of `items` that are in enough of the level's `n` rows that lack Y."""
    count_items(p, s.lacking[level], n, items, s.counts)
    s.cursor[level] = size = 0
    for item in items:
        s.entries[level, size] = wide(s.counts[item]) << 32 | wide(item)
        size += s.counts[item] >= goal.min_exception_count
    s.size[level] = size


@step
def _find_unless(
    p: Projection, plan: Plan, w: Walk, depth: int, goal: ExceptionGoal, job: Job,
    s: _Stack, usual: int, n_known: int,
) -> None:  # fmt: skip
    level, length = 0, path_length(plan, depth)
    while level >= 0 and not halted(job):
        at = s.cursor[level]
        if at == s.size[level]:
            level -= 1
            continue
        s.cursor[level] = at + 1
        item, n_exceptions = item_of(s.entries[level, at]), s.entries[level, at] >> 32
        grows = level + 2 < len(s.size) and at + 1 < s.size[level]
        n_unless = wide(w.latest[item])
        if grows or level or n_known < w.n_rows[depth]:
            narrow(p, s.known[level], item, True, s.known[level + 1])
            n_unless = weigh(p, s.known[level + 1], s.known[level + 1])
        found = n_exceptions * goal.exception_denominator >= n_unless * goal.exception_numerator
        found = found and _is_harmless_alone(p, goal, s, level + 1, usual)
        if found or grows:
            narrow(p, s.lacking[level], item, True, s.lacking[level + 1])
        if found:
            start = reserve(job, 9, length + level + 1, 0, length + level + 1)
            if start < 0:
                return
            instead, n_instead = _instead(p, plan, w, depth, goal, s, level + 1, usual)
            out = job.out[start:]
            out[0], out[1], out[2] = plan.order[p.ranks[usual]], instead, level + 1
            out[3], out[4], out[5] = w.latest[usual], n_known, n_unless
            out[6], out[7], out[8] = n_exceptions, n_instead, w.n_rows[depth] - n_known
            end = write_path(p, plan, w, depth, out, 9)
            for i in range(level + 1):
                out[end + i] = plan.order[s.key[1 + i]]
        if grows and (goal.extends_exceptions or not found):
            rest = s.entries[level, at + 1 : s.size[level]]
            for i in range(len(rest)):
                w.pending[i] = item_of(rest[i])
            level += 1
            _list_items(p, goal, s, level, n_exceptions, w.pending[: len(rest)])


@step
def _is_harmless_alone(p: Projection, goal: ExceptionGoal, s: _Stack, n: int, usual: int) -> bool:
    """Also leave the ranks of Y and of I's `n` items in the key."""
    s.key[0] = p.ranks[usual]
    for level in range(n):
        s.key[1 + level] = p.ranks[item_of(s.entries[level, s.cursor[level] - 1])]
    shell_sort(s.key, 1, n + 1)
    if not goal.checks_reference:
        return True
    return look_up(goal.reference_offsets, goal.references, s.key[: n + 1]) >= 0


@step
def _instead(
    p: Projection,
    plan: Plan,
    w: Walk,
    depth: int,
    goal: ExceptionGoal,
    s: _Stack,
    n: int,
    usual: int,
) -> tuple[int, int]:
    """Give the id and count of what the exceptions most often have in place of Y.

    In a table that is an item of Y's variable, so a multivalued Y has none. In baskets, it is an
    item that most of them have, and that seldom comes with X and Y.
    """
    n_exceptions, n_items = s.entries[n - 1, s.cursor[n - 1] - 1] >> 32, 0
    for entry in w.entries[depth, : w.size[depth]]:
        rank = p.ranks[item_of(entry)]
        wanted = goal.variable[rank] == goal.variable[p.ranks[usual]]
        if not goal.is_table:
            wanted = 2 * (entry >> 32) > n_exceptions
            for i in range(n):
                wanted &= rank != s.key[1 + i]
        w.pending[n_items] = item_of(entry)
        n_items += wanted
    count_items(p, s.lacking[n], n_exceptions, w.pending[:n_items], s.counts)
    best, most = -1, 0 if goal.is_table else n_exceptions // 2
    for item in w.pending[:n_items]:
        count, name = wide(s.counts[item]), wide(plan.order[p.ranks[item]])
        if count > most or (count == most and name < best):
            if not goal.is_table:
                narrow(p, s.lacking[0], item, True, s.rows)
                if _SELDOM * (w.latest[item] - weigh(p, s.rows, s.rows)) > w.latest[usual]:
                    continue
            best, most = name, count
    return best, most
