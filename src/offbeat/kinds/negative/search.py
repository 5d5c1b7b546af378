"""Search for negative pairs. A pair is the places of its two sides among the frequent itemsets."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints, Ragged
from offbeat.engine import goals
from offbeat.engine.search import Search, as_ranks, dictionary_order, make_plan
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.shared.chance import Chance, CountedItemsets
from offbeat.stats.significance import log_critical
from offbeat.text.messages import Message

_MEASURES = {None: goals.NO_MEASURE, "kulczynski": goals.KULCZYNSKI, "lift": goals.LIFT}
EVERY = 2**62  # as a quota: more than there can be
_ADVICE = Message("Raise {--min-support} or {--min-count}, or give a {--target}.")


@dataclass(frozen=True, eq=False)
class NegativeSearch:
    scope: Scope
    chance: Chance
    order: Ints  # the frequent items, rarest first
    catalogue: Ragged  # the sides, as ranks
    sides: CountedItemsets
    measure: str | None
    bound: Fraction

    @classmethod
    def of(
        cls,
        scope: Scope,
        frequent: pl.DataFrame,
        measure: str | None,
        bound: Fraction,
    ) -> "NegativeSearch":
        """Take the `items` and `count` of the frequent itemsets."""
        itemsets, counts = Ragged.from_series(frequent["items"]), frequent["count"].to_numpy()
        order = scope.frequent(int(counts.min(initial=scope.data.n_rows + 1)))
        ranks = as_ranks(itemsets, order)
        places, chance = dictionary_order(ranks), Chance(scope.data, scope.run)
        sides = chance.side(itemsets.take(places), counts[places])
        return cls(scope, chance, order, ranks.take(places), sides, measure, bound)

    @cached_property
    def _by_count(self) -> Ints:
        return np.argsort(self.sides.counts, kind="stable")

    @cached_property
    def _turn(self) -> Ints:
        return np.argsort(self._by_count)

    @cached_property
    def _propensities(self) -> Floats:
        return self.chance.propensities(self.sides) if self.chance.has_sizes else np.empty(0)

    @cached_property
    def _targeted(self) -> Bools:
        itemsets = self.sides.itemsets
        return itemsets.keep(self.scope.targets[itemsets.values]).lengths > 0

    @cached_property
    def log_tests(self) -> Floats:
        """Give each pair of lengths an equal part of α, shared among the pairs that are tried."""
        longest = int(self.catalogue.lengths.max(initial=1))
        layers, log_tests = math.comb(longest + 1, 2), np.zeros((longest + 1, longest + 1))
        for a, b in combinations_with_replacement(range(1, longest + 1), 2):
            n_tests = self._n_tests(a, b, self.scope.alpha / layers)
            log_tests[a, b] = log_tests[b, a] = math.log(layers * n_tests)
        return log_tests

    def _n_tests(self, a: int, b: int, alpha: float) -> int:
        """Tarone's correction: the least k such that at most k pairs could reach α/k.

        Two sides that are expected together e times can do no better than exp(−e).
        """
        lengths, sized = self.catalogue.lengths, self.chance.has_sizes
        propensities = self._propensities if sized else np.full(len(lengths), 1e9)

        def n_pairs(among: Bools, least: float) -> int:
            left, right = (
                np.sort(propensities[among & (lengths == n) & (propensities > 0)]) for n in (a, b)
            )
            needed = least / left
            n = int((len(right) - np.searchsorted(right, needed)).sum())
            return (n - int((left >= needed).sum())) // 2 if a == b else n

        def is_enough(k: int) -> bool:
            least = math.log(k / alpha)
            return n_pairs(lengths > 0, least) - n_pairs(~self._targeted, least) <= k

        return 1 + bisect_left(range(1, len(lengths) ** 2), True, key=is_enough)

    def pairs(self, quota: Ints | int, *, suspects: bool, summarises: bool) -> pl.DataFrame:
        """Run the kernel: see `NegativeGoal` and `NEGATIVE`."""
        scope, catalogue, data = self.scope, self.catalogue, self.scope.data
        lengths, quota = catalogue.lengths, np.full(len(catalogue), quota, np.int64)
        ends, longest = np.empty(len(lengths), np.int64), int(lengths.max(initial=1))
        for length in range(1, longest + 1):
            stops = np.append(np.flatnonzero(lengths <= length), len(lengths))
            ends[lengths == length] = stops[1:][lengths[stops[:-1]] == length]
        goal = goals.NegativeGoal(
            n_rows=data.n_rows,
            offsets=catalogue.offsets,
            ranks=catalogue.values,
            longest=longest,
            ends=ends,
            counts=self.sides.counts,
            targeted=self._targeted,
            propensities=self._propensities,
            turn=self._turn,
            quota=quota,
            by_count=self._by_count,
            single=np.flatnonzero(lengths == 1),
            variable=data.items.variable[self.order],
            measure=_MEASURES[self.measure],
            numerator=self.bound.numerator,
            denominator=self.bound.denominator,
            summarises=summarises,
            log_critical=log_critical(self.log_tests, scope.alpha)
            if suspects
            else np.empty((0, 0)),
        )
        least = int(self.sides.counts.min(initial=data.n_rows + 1))
        plan = make_plan(self.order, least, 1, data.items.unknown_item, longest)
        firsts = np.unique(catalogue.values[catalogue.offsets[:-1][quota >= 0]])
        search = Search(goals.NEGATIVE, plan, goal, firsts, "negative patterns", _ADVICE)
        run = scope.limited(scope.run.max_results + summarises * len(lengths)).run
        return pl.DataFrame(data.search(search, run).fields)

    def commonest(self, summary: pl.DataFrame, wanted: int) -> pl.DataFrame:
        """Give the first pairs that pass the measure, by `commonest_first`, building few more."""
        lefts, n_pairs = summary["left"].to_numpy(), summary["count"].to_numpy()
        counts = self.sides.counts[lefts]
        order = np.argsort(-counts)
        last = min(int(np.searchsorted(np.cumsum(n_pairs[order]), wanted)), len(order) - 1)
        quota = np.full(len(self.catalogue), -1)
        quota[lefts[counts >= counts[order[last]]]] = wanted
        pairs = self.pairs(quota, suspects=False, summarises=False)
        return self.commonest_first(pairs).head(wanted)

    def commonest_first(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """Sort by the rarer side's count, falling, and then put the more balanced pair first."""
        left, right, counts = pairs["left"].to_numpy(), pairs["right"].to_numpy(), self.sides.counts
        return pairs[
            np.lexsort((self._turn[right], self._turn[left], counts[right], -counts[left]))
        ]
