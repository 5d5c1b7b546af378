"""Find the combinations whose shift may be their own, from the counts of frequent itemsets."""

import numpy as np

from offbeat.data.arrays import Bools, Floats, Ints, Ragged
from offbeat.data.hashing import hash_lists
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.compare.statistics import Shift
from offbeat.kinds.shared.counting import count_each

_ACCOUNTED = 6.6  # χ², or p = 0.01. Below it, some part of a combination predicts its shift


class Lattice:
    """Frequent itemsets with their counts on each side. Every subset of one is there too."""

    def __init__(self, scope: Scope, itemsets: Ragged, counts: Ints, side: int) -> None:
        data, self.itemsets = scope.data, itemsets
        every = Ragged.stack([itemsets, Ragged.from_lists([[]])])
        new = Ragged.singles(np.full(len(every), side))
        [self.new] = count_each(data, scope.run, every & new)
        self.old = np.append(counts, data.n_rows) - self.new
        if data.item_counts[marker := data.items.unknown_item[side]] * (marker >= 0):
            self.old = data.count(every & data.items.lacking(new), scope.run)
        hashes = hash_lists(every)
        self._order = np.argsort(hashes)
        self._hashes = hashes[self._order]

    def _find(self, itemsets: Ragged) -> Ints:
        return np.asarray(self._order[self._hashes.searchsorted(hash_lists(itemsets))])

    def shifts(self, x: Ragged, y: Ragged) -> Shift:
        """Unknown cells count as lacking Y here, so what passes is counted again."""
        both, covered = self._find(x & y), self._find(x)
        return Shift(self.new[both], self.new[covered], self.old[both], self.old[covered])

    def best_views(self, places: Ints, is_outcome: Bools) -> tuple[Ragged, Ints, Floats]:
        """Read each itemset as the rule whose shift is clearest, and give χ² beyond its parts.

        That is 0 where any other way to read it shows that the parts account for it.
        """
        itemsets = self.itemsets.take(places)
        x, y = itemsets.less_one(), Ragged.singles(itemsets.values)
        own, each = self.shifts(x, y), x.owners
        others = self.shifts(x.less_one(), y.take(each)).without(own.take(each))
        chi_squared = own.chi_squared
        np.minimum.at(chi_squared, each, own.take(each).beyond(others).chi_squared)
        starts = itemsets.offsets[:-1]
        is_own = np.minimum.reduceat(chi_squared, starts) >= _ACCOUNTED
        best = np.lexsort((-chi_squared * (1 + is_outcome[itemsets.values]), itemsets.owners))[
            starts
        ]
        return x.take(best), itemsets.values[best], chi_squared[best] * is_own

    def may_have_moved(self, places: Ints) -> Ints:
        """Keep those that have shifted at all, given all but their first item. It is cheap."""
        itemsets = self.itemsets.take(places)
        is_first = np.diff(itemsets.owners, prepend=-1) > 0
        moved = self.shifts(itemsets.keep(~is_first), itemsets.keep(is_first)).chi_squared
        return np.asarray(places[moved >= _ACCOUNTED])
