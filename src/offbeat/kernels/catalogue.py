"""A catalogue: itemsets as rising ranks, in dictionary order, for a kernel to look up."""

import numpy as np

from offbeat.arrays import Ints, Ragged
from offbeat.kernels.compiling import Array, step


def as_ranks(itemsets: Ragged, order: Ints) -> Ragged:
    """Number the items, which must all be in `order`, by their places in it."""
    rank_of = np.zeros(order.max(initial=0) + 1, np.int32)
    rank_of[order] = np.arange(len(order))
    return itemsets.with_values(rank_of[itemsets.values]).sorted()


def dictionary_order(lists: Ragged) -> Ints:
    """Give the indices that sort the lists. A list comes just before those that it begins."""
    lengths, starts = lists.lengths, lists.offsets[:-1]
    keys = [
        np.where(place < lengths, lists.values.take(starts + place, mode="clip"), -1)
        for place in range(lengths.max(initial=0))
    ]
    return np.lexsort(keys[::-1]) if keys else np.arange(len(lists))


@step
def look_up(offsets: Array, ranks: Array, key: Array) -> int:
    """Give the place of `key` in a catalogue, or -1."""
    low, high = 0, len(offsets) - 1
    while low < high:
        middle = (low + high) >> 1
        start, length = offsets[middle], offsets[middle + 1] - offsets[middle]
        difference = 0
        for i in range(min(length, len(key))):
            difference = ranks[start + i] - key[i]
            if difference:
                break
        if difference == 0:
            difference = length - len(key)
        if difference == 0:
            return middle
        low, high = (middle + 1, high) if difference < 0 else (low, middle)
    return -1
