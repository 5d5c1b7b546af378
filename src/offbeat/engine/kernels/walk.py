"""Eclat (Zaki): a depth-first walk of a projection's frequent itemsets, by intersecting bitsets.

A node is an itemset, and has a list of other items with their counts in its rows. The list's *tail*
holds the items that the node grows by. Its *head* holds those that are only counted: earlier
siblings, rare items, markers. Counts come from bitsets, from the rows' lists or from a table of
pairs, whichever is cheapest.

A *perfect extension* is a tail item that every row of the node holds. Adding it changes no count,
so a kernel may have it set aside and not branched on. Only the search for itemsets does.

The stack is explicit, since Numba's cache cannot hold a recursive function.
"""

from typing import NamedTuple

import numpy as np

from offbeat.engine.goals import Plan
from offbeat.engine.kernels.compiling import Array, allocating, hot_step, wide
from offbeat.engine.kernels.projection import Projection
from offbeat.engine.kernels.rows import BITSET_COST, count_items, count_pairs, narrow
from offbeat.engine.kernels.table import shell_sort

_MOST_PAIRS = 1 << 22  # keeps a thread's table of pairs under 16 MiB


class Walk(NamedTuple):
    max_depth: int
    keeps_head: bool
    # By depth:
    path: Array  # the item that was added; nothing at depth 0, which is the prefix
    n_rows: Array
    rows: Array  # as a bitset
    entries: Array  # the list, as count << 32 | item, so that sorting is by count
    cursor: Array  # where the rest of the tail starts
    size: Array
    end: Array  # where the part of the tail that is worth visiting ends
    n_perfect: Array
    # By item:
    may_be_perfect: Array  # whether to set it aside where it is a perfect extension
    perfect: Array  # a stack of the perfect extensions of the node and its ancestors
    latest: Array  # the counts of the current node's list
    pending: Array  # the items that are about to be counted
    pairs: Array  # `count_pairs` of the projection, where that is cheaper than by the node


@allocating
def make_walk(p: Projection, plan: Plan) -> Walk:
    max_depth = min(plan.max_length - len(plan.base) - 1, max(p.longest, 1))
    k, levels = len(p.ranks), max_depth + 1
    by_depth = np.empty((6, levels), np.int64)
    by_item = np.empty((4, k), np.int32)
    for j in range(k):
        by_item[0, j] = 0
    # Rough costs of counting the second level, in words of a bitset.
    n_later = k - p.n_earlier
    by_bitsets = n_later * (p.n_earlier + k) // 2 * (len(p.shifts) + BITSET_COST)
    by_pairs = p.n_values * p.row_cost // 4 + n_later * k
    has_pairs = max_depth > 0 and by_pairs < by_bitsets and n_later * k < _MOST_PAIRS
    pairs = np.empty((n_later if has_pairs else 0, k), np.int32)
    if has_pairs:
        count_pairs(p, pairs)
    return Walk(
        max_depth, plan.keeps_earlier, by_depth[0], by_depth[1],
        np.empty((levels, len(p.shifts)), np.int64), np.empty((levels, k), np.int64),
        by_depth[2], by_depth[3], by_depth[4], by_depth[5],
        by_item[0], by_item[1], by_item[2], by_item[3], pairs,
    )  # fmt: skip


@hot_step
def item_of(entry: int) -> int:
    return entry & 0xFFFFFFFF


@hot_step
def advance(p: Projection, w: Walk, depth: int, minimum: int) -> int:
    """Go from the node at `depth` (-1 to begin) to the next. Give its depth, or -1 at the end."""
    if depth < 0:
        n, n_head = len(p.ranks), p.n_earlier
        for j in range(n):
            w.pending[j], w.latest[j] = j, p.counts[j]
        for word in range(len(p.everything)):
            w.rows[0, word] = p.everything[word]
        w.n_rows[0], w.n_perfect[0] = p.n_rows, 0
    else:
        while depth >= 0 and w.cursor[depth] >= min(w.size[depth], w.end[depth]):
            depth -= 1
        if depth < 0:
            return -1
        entries, at = w.entries[depth], w.cursor[depth]
        w.cursor[depth] = at + 1
        item, count = item_of(entries[at]), entries[at] >> 32
        w.path[depth + 1], w.n_rows[depth + 1] = item, count
        w.n_perfect[depth + 1] = w.n_perfect[depth]
        head = entries[: at if w.keeps_head else 0]
        tail = entries[at + 1 : w.size[depth] if w.keeps_head or depth + 1 < w.max_depth else 0]
        has_pairs = depth == 0 and len(w.pairs) > 0
        n = n_head = 0
        for part in range(2):
            n_head, others = n, tail if part else head
            for i in range(len(others)):
                other = item_of(others[i])
                w.pending[np.uint64(n)] = other
                if has_pairs:
                    later, earlier = max(item, other) - p.n_earlier, min(item, other)
                    together = w.pairs[np.uint64(later), np.uint64(earlier)]
                    w.latest[other] = together
                    n += together >= min(p.keep[other], minimum)
                else:
                    n += 1
        if n or w.keeps_head:
            narrow(p, w.rows[depth], item, True, w.rows[depth + 1])
        if n and not has_pairs:
            count_items(p, w.rows[depth + 1], count, w.pending[:n], w.latest)
    _arrange(p, w, depth + 1, n_head, n, minimum)
    return depth + 1


@hot_step
def _arrange(p: Projection, w: Walk, depth: int, n_head: int, n: int, minimum: int) -> None:
    """Sort the counted items into head, tail and perfect extensions, and drop the rest."""
    entries = w.entries[depth]
    grows = depth < w.max_depth
    size = n_tail = 0
    for i in range(n):
        item = np.uint32(w.pending[i])
        count = wide(w.latest[item])
        if i >= n_head and count == w.n_rows[depth] and w.may_be_perfect[item]:
            w.perfect[w.n_perfect[depth]] = item
            w.n_perfect[depth] += 1
        elif i >= n_head and grows and count >= minimum:
            w.pending[np.uint64(n_tail)] = item
            n_tail += 1
        else:
            entries[np.uint64(size)] = count << 32 | wide(item)
            size += count >= p.keep[item]
    w.cursor[depth], w.size[depth], w.end[depth] = size, size + n_tail, size + n_tail
    for i in range(n_tail):
        item = np.uint32(w.pending[i])
        entries[np.uint64(size + i)] = wide(w.latest[item]) << 32 | wide(item)
    if n_tail > 1:  # rarest first: the widest subtrees then have the fewest rows
        shell_sort(entries, size, size + n_tail)


@hot_step
def prune(w: Walk, depth: int) -> None:
    """Skip the node's descendants."""
    w.end[depth] = 0


@hot_step
def known_count(p: Projection, w: Walk, depth: int, item: int) -> int:
    """Count the current node's rows in which the item's column is known."""
    count: int = w.n_rows[depth] - (w.latest[p.marker[item]] if p.marker[item] >= 0 else 0)
    return count


@hot_step
def path_length(plan: Plan, depth: int) -> int:
    return len(plan.base) + 1 + depth


@hot_step
def path_rank(p: Projection, plan: Plan, w: Walk, i: int) -> int:
    """Give the rank of the current node's i-th item."""
    depth = i - len(plan.base)
    rank: int = plan.base[i] if depth < 0 else p.ranks[w.path[depth]] if depth else p.first
    return rank


@hot_step
def sorted_path(p: Projection, plan: Plan, w: Walk, depth: int, out: Array) -> None:
    """Write the current node's ranks, rising."""
    for i in range(path_length(plan, depth)):
        out[i] = path_rank(p, plan, w, i)
    shell_sort(out, 0, path_length(plan, depth))


@hot_step
def write_path(p: Projection, plan: Plan, w: Walk, depth: int, out: Array, at: int) -> int:
    """Write the current node's item ids from `out[at]`, and say where they end."""
    for i in range(len(plan.base)):
        out[at + i] = plan.order[plan.base[i]]
    at += len(plan.base)
    out[at] = plan.order[p.first]
    for i in range(1, depth + 1):
        out[np.uint64(at + i)] = plan.order[np.uint32(p.ranks[np.uint64(w.path[i])])]
    return at + depth + 1
