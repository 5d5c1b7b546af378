"""The rows as a search wants them: only its items, by rank, with equal rows merged."""

from typing import NamedTuple

import numpy as np

from offbeat.arrays import Ints, Ragged
from offbeat.kernels.compiling import Array, kernel, wide
from offbeat.kernels.intrinsics import STRIDE


class Table(NamedTuple):
    offsets: Array
    ranks: Array  # of each row, rising
    weights: Array  # how many rows each stands for
    heaviest: int
    holder_offsets: Array
    holders: Array  # for each rank, the rows that hold it
    places: Array  # and where in each it stands


def make_table(rows: Ragged, order: Ints, weights: Ints | None = None) -> Table:
    """Keep the items of `order`, and number them by their places in it.

    With `weights`, every row must hold one of those items.
    """
    rank_of = np.full(max(rows.values.max(initial=0), order.max(initial=0)) + 1, -1, np.int32)
    rank_of[order] = np.arange(len(order))
    offsets = np.zeros(len(rows) + 1, np.int64)
    ranks = np.empty(len(rows.values) + STRIDE, np.int32)
    weights = np.ones(len(rows), np.int32) if weights is None else weights.astype(np.int32)
    n = _select(rows.offsets, rows.values, rank_of, offsets, ranks)
    if worth_merging(n, offsets[n], len(order)):
        n = merge_equal(offsets, ranks, weights, n, np.zeros(1 << (2 * n).bit_length(), np.int32))
    by_row = Ragged(offsets[: n + 1], ranks[: offsets[n]])
    holders = transposed(by_row, len(order))
    places = np.empty(len(holders.values), np.int32)
    _sort_rows(holders.offsets, holders.values, offsets, np.zeros(n, np.int32), ranks, places)
    heaviest = int(weights[:n].max(initial=1))
    return Table(by_row.offsets, ranks, weights, heaviest, holders.offsets, holders.values, places)


def transposed(lists: Ragged, n_values: int) -> Ragged:
    """For each value, the lists that hold it."""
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
def _sort_rows(
    holder_offsets: Array, holders: Array, offsets: Array, sizes: Array, ranks: Array, places: Array
) -> None:
    """Write the rows again from their holders, which puts each in the order of ranks."""
    for rank in range(len(holder_offsets) - 1):
        for i in range(holder_offsets[rank], holder_offsets[rank + 1]):
            row = np.uint32(holders[np.uint64(i)])
            places[np.uint64(i)] = place = sizes[row]
            ranks[np.uint64(offsets[row] + place)] = rank
            sizes[row] = place + 1


@kernel
def worth_merging(n_rows: int, n_values: int, n_items: int) -> bool:
    """Sparse rows over many items are seldom equal, and a word holds 64 rows anyway."""
    return n_rows > 128 and n_values * 12 > n_rows * n_items


@kernel
def merge_equal(offsets: Array, values: Array, weights: Array, n: int, slots: Array) -> int:
    """Merge equal rows in place, adding their weights, and say how many are left.

    `slots` is a zeroed hash table whose size is a power of two above `n`.
    """
    kept = start = 0
    for row in range(n):
        end = offsets[row + 1]
        size = end - start
        code = 0
        for i in range(start, end):
            value = wide(values[np.uint64(i)]) + 1
            mixed = value * 0x2545F4914F6CDD1D
            code += mixed ^ (mixed >> 29)
        slot = ((code * 0x2545F4914F6CDD1D) >> 31) & (len(slots) - 1)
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
