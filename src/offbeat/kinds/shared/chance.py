"""How often chance would bring two itemsets together, and tests of what was seen against that.

Small baskets keep any two items apart and large ones bring any two together, so on baskets a
result must pass both Fisher's test and a test that allows for their sizes.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from offbeat.data.arrays import Bools, Floats, Ints, Ragged
from offbeat.data.groupings import ByLength, BySize
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.kinds.shared.counting import count_each
from offbeat.stats.basket_sizes import fit_propensities, log_poisson_tail
from offbeat.stats.significance import log_p_values


class CountedItemsets(NamedTuple):
    """Itemsets, with their counts and, for baskets, the summed sizes of the baskets with them."""

    itemsets: Ragged
    counts: Ints
    totals: Floats

    def take(self, indices: Ints) -> Self:
        return type(self)(self.itemsets.take(indices), self.counts[indices], self.totals[indices])


@dataclass(frozen=True, eq=False)
class Chance:
    data: Minable
    run: Run

    @property
    def has_sizes(self) -> bool:
        return self.data.sort.sizes_vary

    @cached_property
    def _item_totals(self) -> Floats:
        items = Ragged.singles(np.arange(len(self.data.items)))
        if not self.has_sizes:
            return np.zeros(len(items))
        return self.data.count(items, self.run, by_size=True).astype(float)

    @cached_property
    def _item_propensities(self) -> Floats:
        return fit_propensities(self._item_totals - self.data.item_counts)

    def side(self, itemsets: Ragged, counts: Ints | None = None) -> CountedItemsets:
        """Count itemsets that are not empty. Single items cost nothing."""
        firsts, longer = itemsets.values[itemsets.offsets[:-1]], itemsets.lengths > 1
        totals, queries = self._item_totals[firsts], itemsets.take(np.flatnonzero(longer))
        if counts is None:
            counts = self.data.item_counts[firsts]
            if len(queries):
                counts[longer] = self.data.count(queries, self.run)
        if len(queries) and self.has_sizes:
            totals[longer] = self.data.count(queries, self.run, by_size=True)
        return CountedItemsets(itemsets, counts, totals)

    def propensities(self, side: CountedItemsets) -> Floats:
        """Give u, for which a side and a single item b are expected together u·u(b) times."""
        itemsets = side.itemsets.sorted()  # so that the sum is rounded alike after any search
        own = np.bincount(itemsets.owners, self._item_propensities[itemsets.values], len(itemsets))
        companions = side.totals - side.counts * itemsets.lengths
        return np.asarray(companions / (self._item_propensities.sum() - own).clip(1e-300))

    def given_sizes(self, left: CountedItemsets, right: CountedItemsets) -> Floats:
        """Give the expected number of baskets with both sides, or NaN for a table."""
        if not self.has_sizes:
            return np.full(len(left.counts), np.nan)
        expected = self.propensities(left) * self.propensities(right)
        # Two sides of several items each compete for a basket's places more than that allows for.
        a, b = left.itemsets.lengths, right.itemsets.lengths
        size = np.minimum(left.totals / left.counts.clip(1), right.totals / right.counts.clip(1))
        shorter, longer = np.minimum(a, b), np.maximum(a, b)
        for j in range(1, shorter.max(initial=1)):
            room = (size - longer - j).clip(0) / (size - 1 - j).clip(1e-9)
            expected *= np.where(j < shorter, room, 1)
        return expected

    def log_p_apart(self, left: CountedItemsets, right: CountedItemsets, count: Ints) -> Floats:
        """Are the sides together less often than by chance?"""
        rows = np.array(self.data.n_rows)
        log_p = log_p_values(left.counts - count, left.counts, rows - right.counts, rows)
        if self.has_sizes:
            sized = log_poisson_tail(count, self.given_sizes(left, right), upper=False)
            return np.maximum(log_p, sized)
        places, a, b, known = self._where_known(left, right)
        log_p[places] = log_p_values(a - count[places], a, known - b, known).clip(log_p[places])
        expected = left.counts * (right.counts / max(self.data.n_rows, 1))
        expected[places] = a * (b / known.clip(1))
        if len(crowded := np.flatnonzero((room := self._room(left, right)) < 1)):
            tail = log_poisson_tail(count[crowded], (expected * room)[crowded], upper=False)
            log_p[crowded] = tail.clip(log_p[crowded])
        return log_p

    def _room(self, left: CountedItemsets, right: CountedItemsets) -> Floats:
        """Give the factor by which the lengths of lists alone keep their values apart.

        Where people may pick two answers, any two are together less often than chance has it.
        """
        room = np.ones(len(left.counts))
        for is_listed, log_factors, longest in self._lists:
            (k, a), (m, b) = (
                [
                    np.bincount(one.owners, own[one.values], len(one))
                    for own in (is_listed, log_factors)
                ]
                for one in (left.itemsets, right.itemsets)
            )
            room *= np.where(k * m * (k + m > longest), 0, np.exp(m * a + k * b))
        return room

    @cached_property
    def _lists(self) -> list[tuple[Bools, Floats, float]]:
        """For each column of lists: its items, their logs of that factor, and its longest list."""
        items, found = self.data.items, []
        for name in items.frame.filter("multivalued")["column"].unique().sort():
            is_listed = items.of_columns([name]) & ~items.is_unknown & (self.data.item_counts > 0)
            queries = Ragged.from_lists(
                [[], *([one] for one in np.flatnonzero(is_listed).tolist())]
            )
            by_length = self.data.tally(queries, [ByLength(name)], self.run)[:, :-1]
            n_known, counts = by_length[0].sum(), by_length[1:].sum(axis=1)
            propensities = fit_propensities(by_length[1:] @ (BySize.tops - 1))
            log_factors = np.zeros(len(items))
            log_factors[is_listed] = np.log((propensities * n_known**0.5 / counts).clip(1e-9))
            found.append((is_listed, log_factors, BySize.tops[by_length[0] > 0].max(initial=0)))
        return found

    def by_size(self, left: CountedItemsets, right: CountedItemsets) -> Floats:
        """Give the expected count if each side chose its baskets in proportion to their sizes."""
        if not self.has_sizes:
            return np.zeros(len(left.counts))
        return np.asarray(left.totals * right.totals / max(self._item_totals.sum(), 1))

    def log_p_together(self, left: CountedItemsets, right: CountedItemsets, count: Ints) -> Floats:
        """Are the sides together more often than by chance?"""
        log_p = log_p_values(count, left.counts, right.counts, np.array(self.data.n_rows))
        if self.has_sizes:
            return np.maximum(log_p, log_poisson_tail(count, self.by_size(left, right), upper=True))
        places, a, b, known = self._where_known(left, right)
        log_p[places] = log_p_values(count[places], a, b, known).clip(log_p[places])
        return log_p

    def _where_known(
        self, left: CountedItemsets, right: CountedItemsets
    ) -> tuple[Ints, Ints, Ints, Ints]:
        """Recount, over the rows where their columns are known, the pairs for which that matters.

        Columns that are unknown in the same rows, or in different ones, prove nothing.
        """
        known = self.data.items.known(left.itemsets & right.itemsets)
        places = np.flatnonzero(known.lengths)
        if not len(places):
            return places, places, places, places
        a, b, known = left.itemsets.take(places), right.itemsets.take(places), known.take(places)
        n_a, n_b, n_known = count_each(self.data, self.run, a & known, b & known, known)
        return places, n_a, n_b, n_known
