"""Counting within the rows of a projection, from bitsets or from lists, whichever is cheaper."""

import numpy as np

from offbeat.engine.kernels.compiling import Array, hot_step, step
from offbeat.engine.kernels.intrinsics import lowest_bit, popcount
from offbeat.engine.kernels.projection import Projection

BITSET_COST = 8  # of starting on a bitset, in words; a rule of thumb that affects only speed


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
    if n_rows * p.row_cost > len(items) * (len(rows) + BITSET_COST):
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


@step
def count_pairs(p: Projection, pairs: Array) -> None:
    """Set `pairs[a - n_earlier, b]` for each later item a and each b < a, in one pass."""
    for a in range(len(pairs)):
        for b in range(p.n_earlier + a):
            pairs[a, b] = 0
    for row in range(len(p.weights)):
        start, weight = p.offsets[row], p.weights[row]
        for i in range(p.offsets[row + 1] - 1, start, -1):
            later = p.items[np.uint64(i)] - p.n_earlier
            if later < 0:
                break
            counts = pairs[np.uint64(later)]
            for j in range(start, i):
                counts[np.uint32(p.items[np.uint64(j)])] += weight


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
