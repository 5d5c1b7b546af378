"""A catalogue: itemsets as rising ranks, in dictionary order, for a kernel to look up."""

import numpy as np

from offbeat.data.arrays import Ints, Ragged, places_in


def as_ranks(itemsets: Ragged, order: Ints) -> Ragged:
    """Number the items, which must all be in `order`, by their places in it."""
    return itemsets.with_values(places_in(order)[itemsets.values]).sorted()


def dictionary_order(lists: Ragged) -> Ints:
    """Give the indices that sort the lists. A list comes just before those that it begins."""
    lengths, starts = lists.lengths, lists.offsets[:-1]
    keys = [
        np.where(place < lengths, lists.values.take(starts + place, mode="clip"), -1)
        for place in range(lengths.max(initial=0))
    ]
    return np.lexsort(keys[::-1]) if keys else np.arange(len(lists))
