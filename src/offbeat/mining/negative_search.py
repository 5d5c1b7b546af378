"""Search for negative pairs. A pair is the places of its two sides among the frequent itemsets."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import combinations, combinations_with_replacement, product

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints, Ragged
from offbeat.engine import goals
from offbeat.engine.catalogue import as_ranks, dictionary_order
from offbeat.engine.search import Search, make_plan
from offbeat.mining.chance import Chance, Side
from offbeat.mining.scope import Scope

MEASURES = {None: goals.NO_MEASURE, "kulczynski": goals.KULCZYNSKI, "lift": goals.LIFT}
EVERY = 2**62  # as a quota
_ADVICE = "Raise --min-support or --min-count, or give a --target."


def is_low(measure: str | None, bound: Fraction, n_rows: pl.Expr) -> pl.Expr:
    """Say, with no rounding, whether a counted pair's measure is at most `bound`."""
    both, a, b = (pl.col(name).cast(pl.Int128) for name in ("count", "left_count", "right_count"))
    if measure is None:
        return both < 0
    above, below = (both * n_rows, a * b) if measure == "lift" else (both * (a + b), a * b * 2)
    return above * bound.denominator <= below * bound.numerator


@dataclass(frozen=True, eq=False)
class NegativeSearch:
    scope: Scope
    chance: Chance
    order: Ints  # the frequent items, rarest first
    catalogue: Ragged  # the sides, as ranks
    sides: Side
    measure: str | None
    bound: Fraction
    avoidance: bool  # whether significant avoidance passes a pair

    @classmethod
    def of(
        cls, scope: Scope, frequent: pl.DataFrame, measure: str | None, bound: Fraction,
        avoidance: bool,
    ) -> "NegativeSearch":  # fmt: skip
        """Take the `items` and `count` of the frequent itemsets."""
        itemsets, counts = Ragged.from_series(frequent["items"]), frequent["count"].to_numpy()
        order = scope.frequent(int(counts.min(initial=scope.data.n_rows + 1)))
        ranks = as_ranks(itemsets, order)
        places, chance = dictionary_order(ranks), Chance(scope.data, scope.run)
        sides = chance.side(itemsets.take(places), counts[places])
        return cls(scope, chance, order, ranks.take(places), sides, measure, bound, avoidance)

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
    def _log_critical(self) -> Floats:
        """Give each pair of lengths an equal part of α, shared among the pairs that are tried."""
        lengths = self.catalogue.lengths
        longest = int(lengths.max(initial=1))
        alpha = self.scope.alpha / math.comb(longest + 1, 2)
        critical = np.zeros((longest + 1, longest + 1))
        for a, b in combinations_with_replacement(range(1, longest + 1), 2):
            critical[a, b] = critical[b, a] = math.log(alpha / self._n_tests(a, b, alpha))
        return critical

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
        """Run the kernel: see its `Goal` and `FIELDS`."""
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
            measure=MEASURES[self.measure],
            numerator=self.bound.numerator,
            denominator=self.bound.denominator,
            summarises=summarises,
            log_critical=self._log_critical if suspects else np.empty((0, 0)),
        )
        least = int(self.sides.counts.min(initial=data.n_rows + 1))
        plan = make_plan(self.order, least, 1, data.items.unknown_item, longest)
        firsts = np.unique(catalogue.values[catalogue.offsets[:-1][quota >= 0]])
        search = Search(goals.NEGATIVE, plan, goal, firsts, "negative patterns", _ADVICE)
        run = replace(scope.run, max_results=scope.run.max_results + summarises * len(lengths))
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

    def tested(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """Add the sides' counts, `log_p`, and whether it is `significant` and the measure `low`."""
        left, right = (self.sides.take(pairs[name].to_numpy()) for name in ("left", "right"))
        log_p = self.chance.log_p_apart(left, right, pairs["count"].to_numpy())
        pairs = pairs.with_columns(
            left_count=left.counts,
            right_count=right.counts,
            log_p=log_p,
            significant=log_p <= self._log_critical[left.itemsets.lengths, right.itemsets.lengths],
        )
        rows = pl.lit(self.scope.data.n_rows)
        return pairs.with_columns(low=is_low(self.measure, self.bound, rows))

    def minimal(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """Drop each `tested` pair when part of each side makes a pair that passes as well."""
        longest, itemsets = int(self.catalogue.lengths.max(initial=1)), self.sides.itemsets
        if longest == 1:
            return pairs
        parts = dict(self._parts(longest))
        avoids = pl.col("significant") & self.avoidance
        for a, b in sorted(product(parts, parts), key=sum)[:-1]:
            wholes = pairs.select(of_left="left", of_right="right", avoids=avoids)
            wholes = wholes.join(parts[a].select(of_left="side", left="part"), on="of_left")
            wholes = wholes.join(parts[b].select(of_right="side", right="part"), on="of_right")
            wholes = wholes.filter(
                (pl.col("left") != pl.col("of_left")) | (pl.col("right") != pl.col("of_right"))
            )
            smaller = wholes.select("left", "right").unique()
            left, right = (itemsets.take(column.to_numpy()) for column in smaller)
            counts = self.scope.data.count(left & right, self.scope.run)
            smaller = self.tested(smaller.with_columns(count=counts))
            said = wholes.join(smaller, on=["left", "right"])
            said = said.filter(avoids | (pl.col("low") & ~pl.col("avoids")))
            pairs = pairs.join(
                said, left_on=["left", "right"], right_on=["of_left", "of_right"], how="anti",
                maintain_order="left",
            )  # fmt: skip
        return pairs

    def _parts(self, longest: int) -> Iterator[tuple[int, pl.DataFrame]]:
        """Give, for each length, every `side` with each `part` of it that is so long."""
        lengths = self.catalogue.lengths
        places = {n: np.flatnonzero(lengths == n) for n in range(1, longest + 1)}
        matrices = {n: self.catalogue.take(sides).to_matrix(n) for n, sides in places.items()}
        for size in places:
            subsets = pl.concat(
                pl.DataFrame(matrices[n][:, chosen], orient="row").with_columns(side=places[n])
                for n in range(size, longest + 1)
                for chosen in combinations(range(n), size)
            )
            parts = pl.DataFrame(matrices[size], orient="row").with_columns(part=places[size])
            yield size, subsets.join(parts, on=parts.columns[:-1]).select("side", "part")
