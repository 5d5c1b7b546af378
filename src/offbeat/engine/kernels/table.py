"""The rows as a search wants them: only its items, by rank, with equal rows merged.

It has both layouts: each row's items (horizontal), and each item's *tid-list*, the numbers of the
rows that hold it (vertical). Here and in other kernels, an index is cast to an unsigned type so
that Numba leaves out its test for negative indices.
"""

from typing import NamedTuple

import numpy as np

from offbeat.data.arrays import Ints, Ragged, places_in
from offbeat.engine.goals import Int32s, Int64s
from offbeat.engine.kernels.compiling import Array, kernel, step, wide
from offbeat.engine.kernels.intrinsics import STRIDE, copy_stride, count_lower

# Up to this many items, a row is sorted by counting lower ranks. That has no branches but is
# quadratic, so longer rows take a Shell sort. Either gives the same result.
_SHORT_ROW = 512
# Rules of thumb for `worth_merging`, which affect only speed.
_FEW_ROWS = 128  # two words of a bitset, so merging could save at most one
_SPARSE = 12  # rows that hold under one in so many of the items are seldom equal
_MIXER = 0x2545F4914F6CDD1D  # the multiplier of xorshift64*, which spreads bits well


class RankedRows(NamedTuple):
    offsets: Int64s
    ranks: Int32s  # of each row, rising
    weights: Int32s  # how many rows each stands for
    heaviest: int  # the largest weight
    tid_offsets: Int64s
    tid_lists: Int64s  # for each rank, `row << 32 | place in it` for the rows that hold it


def make_table(rows: Ragged, order: Ints, weights: Ints | None = None) -> RankedRows:
    """Keep the items of `order`, and number them by their places in it.

    With `weights`, every row must hold one of those items.
    """
    rank_of = places_in(order, max(rows.values.max(initial=0), order.max(initial=0)) + 1)
    offsets = np.zeros(len(rows) + 1, np.int64)
    ranks = np.empty(len(rows.values) + STRIDE, np.int32)
    weights = np.ones(len(rows), np.int32) if weights is None else weights.astype(np.int32)
    n = _select(rows.offsets, rows.values, rank_of, offsets, ranks)
    if worth_merging(n, offsets[n], len(order)):
        n = merge_equal(offsets, ranks, weights, n, np.zeros(1 << (2 * n).bit_length(), np.int32))
    offsets, cursors = offsets[: n + 1], np.zeros(len(order) + 1, np.int64)
    _histogram(ranks[: offsets[n]], cursors[1:])
    tid_offsets, tid_lists = np.cumsum(cursors), np.empty(offsets[n], np.int64)
    spare = np.empty(np.diff(offsets).max(initial=0) + STRIDE, np.int32)
    _sort_and_index(offsets, ranks, spare, tid_offsets.copy(), tid_lists)
    return RankedRows(
        offsets, ranks, weights, int(weights[:n].max(initial=1)), tid_offsets, tid_lists
    )


def transposed(lists: Ragged, n_values: int) -> Ragged:
    """For each value, the lists that hold it. For rows of items, these are the tid-lists."""
    lengths = np.zeros(n_values, np.int64)
    _histogram(lists.values, lengths)
    result = Ragged.from_lengths(lengths, np.empty(len(lists.values), np.int32))
    _scatter(lists.offsets, lists.values, result.offsets[:-1].copy(), result.values)
    return result


@kernel
def _select(offsets: Array, items: Array, rank_of: Array, new_offsets: Array, ranks: Array) -> int:
    n = end = 0
    for row in range(len(offsets) - 1):
        for i in range(offsets[row], offsets[row + 1]):
            rank = rank_of[np.uint32(items[np.uint64(i)])]
            ranks[np.uint64(end)] = rank
            end += rank >= 0
        if end > new_offsets[n]:
            n += 1
            new_offsets[n] = end
    return n


@kernel
def _histogram(values: Array, counts: Array) -> None:
    for i in range(len(values)):
        counts[np.uint32(values[i])] += 1


@kernel
def _scatter(offsets: Array, values: Array, cursors: Array, out: Array) -> None:
    for owner in range(len(offsets) - 1):
        for i in range(offsets[owner], offsets[owner + 1]):
            value = np.uint32(values[np.uint64(i)])
            out[np.uint64(cursors[value])] = owner
            cursors[value] += 1


@kernel
def _sort_and_index(offsets: Array, ranks: Array, spare: Array, cursors: Array, out: Array) -> None:
    for row in range(len(offsets) - 1):
        start, n = offsets[row], offsets[row + 1] - offsets[row]
        if n > _SHORT_ROW:
            shell_sort(ranks, start, start + n)
        for at in range(0, n, STRIDE):
            copy_stride(ranks, start + at, spare, at)
        for i in range(n):
            # A rank's place is the number of lower ones, and counting them takes no branch.
            rank, place = spare[np.uint64(i)], i
            if n <= _SHORT_ROW:
                place = count_lower(spare, 0, n, rank)
                for at in range(STRIDE, n, STRIDE):
                    place += count_lower(spare, at, n, rank)
                ranks[np.uint64(start + place)] = rank
            out[np.uint64(cursors[np.uint32(rank)])] = row << 32 | place
            cursors[np.uint32(rank)] += 1


@step
def shell_sort(values: Array, start: int, end: int) -> None:
    """Sort in place with Knuth's gaps 1, 4, 13, ..., which needs no memory and no recursion."""
    gap = 1
    while gap * 9 < end - start:
        gap = gap * 3 + 1
    while gap:
        for i in range(start + gap, end):
            value, at = values[np.uint64(i)], i
            while at - gap >= start and values[np.uint64(at - gap)] > value:
                values[np.uint64(at)] = values[np.uint64(at - gap)]
                at -= gap
            values[np.uint64(at)] = value
        gap //= 3


@kernel
def worth_merging(n_rows: int, n_values: int, n_items: int) -> bool:
    """Guess whether merging equal rows would save more time than it takes."""
    return n_rows > _FEW_ROWS and n_values * _SPARSE > n_rows * n_items


@kernel
def merge_equal(offsets: Array, values: Array, weights: Array, n: int, slots: Array) -> int:
    """Merge equal rows in place, adding their weights, and say how many are left.

    `slots` is a zeroed hash table, probed linearly, whose size is a power of two above `n`.
    """
    kept = start = 0
    for row in range(n):
        end = offsets[row + 1]
        size = end - start
        code = 0
        for i in range(start, end):
            value = wide(values[np.uint64(i)]) + 1
            mixed = value * _MIXER
            code += mixed ^ (mixed >> 29)
        slot = ((code * _MIXER) >> 31) & (len(slots) - 1)
        while slots[slot]:
            other = slots[slot] - 1
            at = offsets[other]
            if offsets[other + 1] - at == size:
                differences = 0
                for i in range(size):
                    differences |= values[np.uint64(at + i)] ^ values[np.uint64(start + i)]
                if differences == 0:
                    weights[other] += weights[row]
                    break
            slot = (slot + 1) & (len(slots) - 1)
        if not slots[slot]:
            at = offsets[kept]
            for i in range(size):
                values[np.uint64(at + i)] = values[np.uint64(start + i)]
            weights[kept] = weights[row]
            kept += 1
            offsets[kept] = at + size
            slots[slot] = kept
        start = end
    return kept
