"""A projected (or conditional) database: the rows that hold a prefix, as bitsets and as lists.

As in LCM's database reduction, items that no longer matter are dropped and equal rows are merged.
Unlike LCM and FP-growth, the search projects once for each first item, and not at every level.

A row of weight w takes one bit for each binary digit of w, in words that share that digit. A
count is then a sum of shifted popcounts, and merging equal rows shortens every bitset.
"""

from typing import NamedTuple

import numpy as np

from offbeat.engine.goals import FREQUENT, Plan
from offbeat.engine.kernels.compiling import Array, allocating, hot_step, step, wide
from offbeat.engine.kernels.intrinsics import STRIDE, copy_stride, lowest_bit
from offbeat.engine.kernels.table import RankedRows, merge_equal, shell_sort, worth_merging

# Rules of thumb, which affect only speed and memory.
_FREE_WORDS = 16384  # 128 KiB of bitsets, which any projection may have however few its rows
_ROW_COST = 12  # of reaching a row's list, in words of a bitset; each of its items adds two


class Projection(NamedTuple):
    """Items are numbered anew here, in the order of their ranks. The prefix is not among them."""

    first: int  # the rank of the prefix's last item
    n_rows: int
    minimum: int
    # By item:
    ranks: Array
    counts: Array
    keep: Array
    marker: Array
    n_earlier: int  # items before this one precede `first`
    # The merged rows, as lists:
    offsets: Array
    items: Array
    weights: Array
    n_values: int
    longest: int
    row_cost: int  # of counting one row from its list, in words of a bitset
    # The same rows, as bitsets:
    row_at: Array  # for each bit
    shifts: Array  # for each word, the binary digit of the weights that its bits stand for
    everything: Array  # the bitset of all rows
    bitset_of: Array  # for each item, its place in `bitsets`, or -1 if it is too sparse for one
    bitsets: Array


@allocating
def make_scratch(plan: Plan) -> Array:
    """Space that `project` uses and leaves zeroed."""
    return np.zeros(3 * (len(plan.order) + 1), np.int32).reshape((3, len(plan.order) + 1))


@allocating
def project(table: RankedRows, plan: Plan, first: int, minimum: int, scratch: Array) -> Projection:
    tally, local, chosen = scratch[0], scratch[1], scratch[2]
    start, end = table.tid_offsets[first], table.tid_offsets[first + 1]
    floor = -1 if plan.keeps_earlier else first
    # Of each row, only the part that can matter is copied, and the rest is done in place.
    n = end - start
    offsets, weights = np.empty(n + 1, np.int64), np.empty(n, np.int32)
    sources = np.empty(n, np.int64)
    count = _locate_rows(table, start, floor, sources, offsets, weights)
    items = np.empty(offsets[n] + STRIDE, np.int32)
    _copy_rows(table, sources, offsets, items)
    _tally(items, offsets, weights, table.heaviest, tally)
    k = _choose(plan, first, floor, minimum, items[: offsets[n]], scratch)

    columns = np.empty((5, k), np.int32)
    ranks, counts, keep, marker = columns[0], columns[1], columns[2], columns[3]
    n_earlier = 0
    for j in range(k):
        rank = chosen[j]
        ranks[j], counts[j], keep[j] = rank, tally[rank], _keep(plan, first, minimum, rank)
        local[rank] = j + 1
        n_earlier += rank < first

    # Single items are already counted, so a search of itemsets alone needs only longer rows.
    n, longest = _renumber(local, 1 if floor < 0 else 2, n if k else 0, offsets, items, weights)
    for j in range(k):
        marker[j] = local[plan.marker[ranks[j]]] - 1  # -1 reads the spare zero at the end
    for j in range(k):
        tally[ranks[j]] = local[ranks[j]] = 0
    if worth_merging(n, offsets[n], k):
        size = 256
        while size < 2 * n:
            size *= 2
        n = merge_equal(offsets, items, weights, n, np.zeros(size, np.int32))

    starts = np.zeros(32, np.int32)
    words = _lay_out_digits(weights, n, starts)
    bitset_of = columns[4]
    # Memory stays in proportion to the rows. If bitsets for all items would take more, the sparse
    # ones that no pattern grows by go without.
    roomy = k * words <= 2 * offsets[n] + _FREE_WORDS
    n_bitsets = 0
    for j in range(k):
        dense = roomy or counts[j] >= words or (j >= n_earlier and counts[j] >= minimum)
        bitset_of[j] = n_bitsets if dense else -1
        n_bitsets += dense
    bitsets = np.empty((n_bitsets + 2, words), np.int64)
    projection = Projection(
        first, count, minimum, ranks, counts, keep, marker, n_earlier, offsets, items, weights[:n],
        offsets[n], longest, _ROW_COST + 2 * offsets[n] // max(n, 1),
        np.empty(64 * words, np.int32), bitsets[n_bitsets], bitsets[n_bitsets + 1], bitset_of,
        bitsets,
    )  # fmt: skip
    _fill_bitsets(projection, starts)
    return projection


@step
def _locate_rows(
    table: RankedRows, start: int, floor: int, sources: Array, offsets: Array, weights: Array
) -> int:
    count = end = offsets[0] = 0
    for h in range(len(weights)):
        occurrence = table.tid_lists[np.uint64(start + h)]
        row = np.uint32(occurrence >> 32)
        source = table.offsets[row] + ((occurrence & 0xFFFFFFFF) + 1 if floor >= 0 else 0)
        end += table.offsets[row + 1] - source
        sources[h], offsets[h + 1], weights[h] = source, end, table.weights[row]
        count += table.weights[row]
    return count


@step
def _copy_rows(table: RankedRows, sources: Array, offsets: Array, items: Array) -> None:
    """Copy in whole strides, since a loop that ends with each row is mostly mispredicted."""
    for row in range(len(sources)):
        source, at = sources[row], offsets[row]
        while True:
            copy_stride(table.ranks, source, items, at)
            source, at = source + STRIDE, at + STRIDE
            if at >= offsets[row + 1]:
                break


@step
def _tally(ranks: Array, offsets: Array, weights: Array, heaviest: int, tally: Array) -> None:
    for i in range(offsets[len(weights)]):
        tally[np.uint32(ranks[i])] += 1
    for row in range(len(weights) if heaviest > 1 else 0):
        if weights[row] > 1:
            for i in range(offsets[row], offsets[row + 1]):
                tally[np.uint32(ranks[np.uint64(i)])] += weights[row] - 1


@hot_step
def _keep(plan: Plan, first: int, minimum: int, rank: int) -> int:
    keep: int = plan.keep[rank]
    if keep == FREQUENT:
        # The lowest minimum among an itemset's items is its first item's. A search may raise it.
        keep = plan.minimum[rank] if plan.minimum[rank] < plan.minimum[first] else minimum
    return keep


@step
def _choose(plan: Plan, first: int, floor: int, minimum: int, ranks: Array, scratch: Array) -> int:
    """Leave in `chosen` the ranks worth keeping, sorted, and clear the tallies of the rest."""
    tally, local, chosen = scratch[0], scratch[1], scratch[2]
    local[first] = -1  # marks a rank as dealt with
    for i in range(len(plan.base)):
        local[plan.base[i]] = -1
    # Go through all ranks or through those that occur, whichever is shorter.
    sweeps = len(plan.order) - floor <= len(ranks) + len(plan.absent)
    k = 0
    for i in range(len(plan.order) - floor - 1 if sweeps else len(ranks) + len(plan.absent)):
        if sweeps:
            rank = floor + 1 + i
        else:
            rank = wide(ranks[i] if i < len(ranks) else plan.absent[i - len(ranks)])
        count = tally[np.uint64(rank)]
        if count < plan.lowest or local[rank]:
            tally[np.uint64(rank)] = count if count >= plan.lowest else 0
        elif count >= _keep(plan, first, minimum, rank) or (rank > first and count >= minimum):
            chosen[k], local[rank] = rank, -1
            k += 1
        else:
            tally[rank] = 0
    tally[first] = local[first] = 0
    for i in range(len(plan.base)):
        tally[plan.base[i]] = local[plan.base[i]] = 0
    if not sweeps:
        shell_sort(chosen, 0, k)
    return k


@step
def _renumber(
    local: Array, shortest: int, n_rows: int, offsets: Array, items: Array, weights: Array
) -> tuple[int, int]:
    """Drop the ranks that are not kept, and the rows that this leaves too short."""
    n = end = start = longest = 0
    for row in range(n_rows):
        stop, at = offsets[row + 1], end
        for i in range(start, stop):
            item = local[np.uint32(items[np.uint64(i)])]
            items[np.uint64(end)] = item - 1
            end += item > 0
        longest, start = max(longest, end - at), stop
        weights[np.uint64(n)], offsets[np.uint64(n + 1)] = weights[row], end
        kept = end - at >= shortest
        n, end = n + kept, end if kept else at
    return n, longest


@step
def _lay_out_digits(weights: Array, n: int, starts: Array) -> int:
    """Find the first bit of each binary digit's words, and say how many words there are."""
    for row in range(n):
        weight = wide(weights[row])
        while weight:
            starts[lowest_bit(weight)] += 1
            weight &= weight - 1
    words = 0
    for digit in range(32):
        size, starts[digit] = starts[digit], words * 64
        words += (size + 63) >> 6
    return words


@step
def _fill_bitsets(p: Projection, cursors: Array) -> None:
    for j in range(len(p.bitsets)):
        for word in range(len(p.shifts)):
            p.bitsets[j, word] = 0
    for row in range(len(p.weights)):
        weight = wide(p.weights[row])
        while weight:
            digit = lowest_bit(weight)
            weight &= weight - 1
            bit = cursors[digit]
            cursors[digit] += 1
            at, mask = np.uint32(bit >> 6), 1 << (bit & 63)
            p.row_at[bit], p.shifts[at] = row, digit
            p.everything[at] |= mask
            for i in range(p.offsets[row], p.offsets[row + 1]):
                bitset = p.bitset_of[np.uint32(p.items[np.uint64(i)])]
                if bitset >= 0:
                    p.bitsets[np.uint32(bitset), at] |= mask
