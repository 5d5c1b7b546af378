"""The rows that hold a prefix, as bitsets and as lists, and counting within them.

A row of weight w takes one bit for each binary digit of w, in words that share that digit. A
count is then a sum of shifted popcounts, and merging equal rows shortens every bitset.
"""

from typing import NamedTuple

import numpy as np

from offbeat.kernels.compiling import Array, allocating, hot_step, step
from offbeat.kernels.intrinsics import lowest_bit, popcount
from offbeat.kernels.table import Table, merge_equal, worth_merging

# Values of `Plan.keep`
NEVER = np.iinfo(np.int32).max
FREQUENT = -1


class Plan(NamedTuple):
    """What a search wants of each rank. A pattern grows only by ranks after its first."""

    order: Array  # the item id
    minimum: Array  # the least count of a pattern that starts with it
    keep: Array  # the least count at which it is still counted where the pattern cannot take it
    marker: Array  # the rank that marks its column as unknown, or -1
    absent: Array  # ranks to count even where no row holds them
    base: Array  # ranks that every row holds, and that start every pattern
    keeps_earlier: bool  # False where every `keep` is NEVER
    max_length: int


class Projection(NamedTuple):
    """Items are numbered anew here, in the order of their ranks. The prefix is not among them."""

    first: int
    count: int
    minimum: int
    ranks: Array
    counts: Array
    keep: Array
    marker: Array
    n_earlier: int  # items before this one precede `first`
    offsets: Array
    items: Array
    longest: int
    row_cost: int  # of counting one row from its list, in words of a bitset
    row_at: Array  # for each bit
    shifts: Array  # for each word
    everything: Array  # the bitset of all rows
    bitset_of: Array  # for each item, its place in `bitsets`, or -1 if it is too sparse for one
    bitsets: Array


@allocating
def make_scratch(plan: Plan) -> Array:
    """Space that `project` uses and leaves zeroed."""
    return np.zeros(3 * (len(plan.order) + 1), np.int32).reshape((3, len(plan.order) + 1))


@allocating
def project(table: Table, plan: Plan, first: int, minimum: int, scratch: Array) -> Projection:
    tally, local, touched = scratch[0], scratch[1], scratch[2]
    holders = table.holders[table.holder_offsets[first] : table.holder_offsets[first + 1]]
    floor = -1 if plan.keeps_earlier else first
    count, n_touched, n_values = _tally_companions(table, holders, floor, tally, touched)
    k = _choose(plan, first, minimum, tally, touched, n_touched)

    columns = np.empty((5, k), np.int32)
    ranks, counts, keep, marker = columns[0], columns[1], columns[2], columns[3]
    n_earlier = 0
    for j in range(k):
        rank = touched[j]
        ranks[j], counts[j], keep[j] = rank, tally[rank], _keep(plan, first, minimum, rank)
        local[rank] = j + 1
        n_earlier += rank < first

    n = len(holders) if k else 0
    offsets = np.empty(n + 1, np.int64)
    items = np.empty(n_values + 1, np.int32)
    weights = np.empty(n, np.int32)
    n, longest = _copy_rows(table, holders[:n], floor, local, offsets, items, weights)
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
    # Memory follows the rows: where bitsets for all would not, sparse bystanders go without.
    roomy = k * words <= 2 * offsets[n] + 16384
    n_bitsets = 0
    for j in range(k):
        dense = roomy or counts[j] >= words or (j >= n_earlier and counts[j] >= minimum)
        bitset_of[j] = n_bitsets if dense else -1
        n_bitsets += dense
    bitsets = np.empty((n_bitsets + 2, words), np.int64)
    projection = Projection(
        first, count, minimum, ranks, counts, keep, marker, n_earlier, offsets, items, longest,
        12 + 2 * offsets[n] // max(n, 1), np.empty(64 * words, np.int32),
        bitsets[n_bitsets], bitsets[n_bitsets + 1], bitset_of, bitsets,
    )  # fmt: skip
    _fill_bitsets(projection, weights, n, starts)
    return projection


@step
def _tally_companions(
    table: Table, holders: Array, floor: int, tally: Array, touched: Array
) -> tuple[int, int, int]:
    count = n_touched = n_values = 0
    for h in range(len(holders)):
        row = np.uint32(holders[h])
        weight = table.weights[row]
        count += weight
        start, i = table.offsets[row], table.offsets[row + 1] - 1
        while i >= start and table.ranks[np.uint64(i)] > floor:
            rank = np.uint32(table.ranks[np.uint64(i)])
            touched[np.uint64(n_touched)] = rank
            n_touched += tally[rank] == 0
            tally[rank] += weight
            i -= 1
        n_values += table.offsets[row + 1] - 1 - i
    return count, n_touched, n_values


@hot_step
def _keep(plan: Plan, first: int, minimum: int, rank: int) -> int:
    keep: int = plan.keep[rank]
    if keep == FREQUENT:
        # The lowest minimum among an itemset's items is its first item's. A search may raise it.
        keep = plan.minimum[rank] if plan.minimum[rank] < plan.minimum[first] else minimum
    return keep


@step
def _choose(plan: Plan, first: int, minimum: int, tally: Array, touched: Array, n: int) -> int:
    """Leave in `touched` the ranks worth keeping, sorted, and clear the tallies of the rest."""
    for i in range(len(plan.absent)):
        if tally[plan.absent[i]] == 0:
            touched[n] = plan.absent[i]
            n += 1
    k = 0
    for i in range(n):
        rank = touched[i]
        wanted = tally[rank] >= _keep(plan, first, minimum, rank)
        wanted |= rank > first and tally[rank] >= minimum
        for b in range(len(plan.base)):
            wanted &= rank != plan.base[b]
        if wanted and rank != first:
            touched[k] = rank
            k += 1
        else:
            tally[rank] = 0
    shell_sort(touched, 0, k)
    return k


@step
def shell_sort(values: Array, start: int, end: int) -> None:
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


@step
def _copy_rows(
    table: Table, holders: Array, floor: int, local: Array, offsets: Array, items: Array,
    weights: Array,
) -> tuple[int, int]:  # fmt: skip
    # Single items are already counted, so a search of itemsets alone needs only longer rows.
    shortest = 1 if floor < 0 else 2
    n = end = longest = offsets[0] = 0
    for h in range(len(holders)):
        row = np.uint32(holders[h])
        start, i = table.offsets[row], table.offsets[row + 1] - 1
        while i >= start and table.ranks[np.uint64(i)] > floor:
            item = local[np.uint32(table.ranks[np.uint64(i)])]
            items[np.uint64(end)] = item - 1
            end += item > 0
            i -= 1
        size = end - offsets[n]
        longest = max(longest, size)
        weights[n] = table.weights[row]
        offsets[n + 1] = end
        n += size >= shortest
        end = offsets[n]
    return n, longest


@step
def _lay_out_digits(weights: Array, n: int, starts: Array) -> int:
    """Find the first bit of each binary digit's words, and say how many words there are."""
    for row in range(n):
        weight = np.int64(weights[row])
        while weight:
            starts[lowest_bit(weight)] += 1
            weight &= weight - 1
    words = 0
    for digit in range(32):
        size, starts[digit] = starts[digit], words * 64
        words += (size + 63) >> 6
    return words


@step
def _fill_bitsets(p: Projection, weights: Array, n: int, cursors: Array) -> None:
    for j in range(len(p.bitsets)):
        for word in range(len(p.shifts)):
            p.bitsets[j, word] = 0
    for row in range(n):
        weight = np.int64(weights[row])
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


@hot_step
def weigh(p: Projection, a: Array, b: Array) -> int:
    """Count the rows in both bitsets."""
    total = 0
    for word in range(len(a)):
        total += popcount(a[word] & b[word]) << p.shifts[word]
    return total


@hot_step
def count_items(p: Projection, rows: Array, n_rows: int, items: Array, counts: Array) -> None:
    """Set `counts[item]` for each of `items` among `rows`, which are about `n_rows` in number.

    Other entries of `counts` may be spoilt.
    """
    if n_rows * p.row_cost > len(items) * (len(rows) + 8):
        done = 0
        while done < len(items) and p.bitset_of[np.uint32(items[done])] >= 0:
            item = np.uint32(items[done])
            counts[item] = weigh(p, rows, p.bitsets[np.uint32(p.bitset_of[item])])
            done += 1
        if done == len(items):
            return
    for i in range(len(items)):
        counts[np.uint32(items[i])] = 0
    for word in range(len(rows)):
        bits, weight = rows[word], 1 << p.shifts[word]
        while bits:
            row = np.uint32(p.row_at[np.uint64(word * 64 + lowest_bit(bits))])
            bits &= bits - 1
            for i in range(p.offsets[row], p.offsets[row + 1]):
                counts[np.uint32(p.items[np.uint64(i)])] += weight


@hot_step
def narrow(p: Projection, rows: Array, item: int, held: bool, out: Array) -> None:
    """Put in `out` those of `rows` that hold the item, or those that don't."""
    flip = 0 if held else -1
    if p.bitset_of[item] >= 0:
        bitset = p.bitsets[p.bitset_of[item]]
        for word in range(len(rows)):
            out[word] = rows[word] & (bitset[word] ^ flip)
        return
    for word in range(len(rows)):
        bits, holding = rows[word], 0
        while bits:
            row = p.row_at[word * 64 + lowest_bit(bits)]
            for i in range(p.offsets[row], p.offsets[row + 1]):
                if p.items[i] == item:
                    holding |= bits & -bits
            bits &= bits - 1
        out[word] = rows[word] & (holding ^ flip)
