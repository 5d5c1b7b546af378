"""Search for associated rare itemsets, and for minimal rare ones."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Self

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Ints, Ragged
from offbeat.engine import goals
from offbeat.engine.goals import NEVER, Kernel, Plan
from offbeat.engine.search import Search, as_ranks, dictionary_order, make_plan, too_many
from offbeat.errors import LimitError
from offbeat.kinds.base.frequent import frequent_itemsets
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.rare.finding import MIN_LIFT, item_count_range
from offbeat.kinds.shared.own_thresholds import OwnThresholds
from offbeat.text.messages import Message

# The automatic thresholds of an associated itemset:
FLOOR = 3  # rows: two may be one order that was placed twice
BETA = Fraction(1, 10)  # of the rows of its rarest item, so that they are no mere stragglers

_ADVICE = Message("Set {--max-length}, or give a {--target}.")


@dataclass(frozen=True, eq=False)
class Associated:
    """The thresholds of itemsets with a rare item."""

    scope: Scope
    usual: int  # an item is rare below this count
    minimums: Ints  # by item
    max_spread: int  # or -1
    automatic: bool

    @classmethod
    def of(cls, scope: Scope, usual: int, floor: int, own: OwnThresholds) -> Self:
        data = scope.data
        spread, automatic = own.spread(data.n_rows), not replace(own, max_spread=None)
        minimums = OwnThresholds(beta=BETA).minimums(data, FLOOR)
        minimums = minimums if automatic else own.minimums(data, floor)
        return cls(scope, min(usual, data.n_rows + 1), minimums, spread, automatic)

    @property
    def rare(self) -> Bools:
        counts = self.scope.data.item_counts
        return self.scope.allowed & (counts > 0) & (counts < self.usual)

    def n_pairs(self) -> int:
        """Count the pairs that could be found: each has a rare item and a target."""
        scope, common = self.scope, ~self.rare
        lowest = self.minimums[scope.allowed].min(initial=NEVER)
        among, other = scope.allowed & (scope.data.item_counts >= lowest), ~scope.targets
        every, no_rare, no_target, neither = (
            math.comb(int((among & items).sum()), 2)
            for items in (among, common, other, common & other)
        )
        return max(every - no_rare - no_target + neither, 1)

    def search(self, max_length: int | None) -> pl.DataFrame:
        """Give the `items` and `count` of every itemset that meets the thresholds."""
        scope, counts = self.scope, self.scope.data.item_counts
        if not self.automatic:
            return self._search_by_own(max_length)
        order = scope.frequent(FLOOR)
        plan = make_plan(
            order, self.minimums[order], NEVER, scope.data.items.unknown_item, max_length
        )
        spread, targets = (
            int(NEVER if self.max_spread < 0 else self.max_spread),
            scope.targets[order],
        )
        goal = goals.ItemsetGoal(
            goals.ALL, targets, counts[order], spread, MIN_LIFT, scope.data.n_rows
        )
        firsts = np.flatnonzero(counts[order] < self.usual)
        return _search(scope, goals.ITEMSETS, plan, goal, firsts)

    def _search_by_own(self, max_length: int | None) -> pl.DataFrame:
        scope, rare = self.scope, self.rare
        # The search can ask for one of a set of items; the other set is checked afterwards.
        needed = rare if (scope.targets == scope.allowed).all() else scope.targets
        narrowed = replace(scope, targets=needed)
        frame = frequent_itemsets(narrowed, self.minimums, "all", max_length, self.max_spread)
        itemsets = Ragged.from_series(frame["items"])
        return frame.filter(itemsets.keep(rare[itemsets.values]).lengths > 0)

    def go_together(self, itemsets: Ragged, counts: Ints) -> Bools:
        """Mark the itemsets that meet the thresholds, and are far above chance."""
        data = self.scope.data
        least, most = item_count_range(data.item_counts, itemsets)
        return np.asarray(
            (itemsets.lengths > 1)
            & (counts >= item_count_range(self.minimums, itemsets)[0])
            & (counts * data.n_rows // MIN_LIFT >= least * most)
            & ((most - least <= self.max_spread) | (self.max_spread < 0))
        )


def minimal_rare(scope: Scope, minimums: Ints, max_length: int | None) -> pl.DataFrame:
    """Give the `items` and `count` of the itemsets that occur, are rare, and have no rare part."""
    counts = scope.data.item_counts
    items = np.flatnonzero(scope.targets & (counts > 0) & (counts < minimums))
    frame = pl.DataFrame({"items": Ragged.singles(items).to_series(), "count": counts[items]})
    if max_length != 1:
        order = scope.frequent(1)
        order = order[counts[order] >= minimums[order]]
        order = order[np.argsort(minimums[order], kind="stable")]
        length = max_length and max_length - 1
        plan = make_plan(order, minimums[order], 1, scope.data.items.unknown_item, length)
        frequent = _frequent(scope, minimums, order, length)
        goal = goals.MinimalRareGoal(scope.targets[order], frequent.offsets, frequent.values)
        frame = pl.concat(
            [frame, _search(scope, goals.MINIMAL_RARE, plan, goal, np.arange(len(order)))]
        )
    if frame.height > scope.run.max_results:
        raise too_many("rare itemsets", _ADVICE, scope.run)
    return frame


def _frequent(scope: Scope, minimums: Ints, order: Ints, max_length: int | None) -> Ragged:
    """Catalogue the frequent itemsets of the items in `order`."""
    allowed = np.zeros(len(minimums), bool)
    allowed[order] = True
    every = scope.roomy().over(allowed)
    try:
        frame = frequent_itemsets(every, minimums, max_length=max_length)
    except LimitError:
        advice = Message("Raise {--min-support} or {--min-count}, or set {--max-length}.")
        raise too_many("frequent itemsets below the rare ones", advice, every.run) from None
    ranks = as_ranks(Ragged.from_series(frame["items"]), order)
    return ranks.take(dictionary_order(ranks))


def _search(scope: Scope, kernel: Kernel, plan: Plan, goal: Any, firsts: Ints) -> pl.DataFrame:
    search = Search(kernel, plan, goal, firsts, "rare itemsets", _ADVICE)
    return scope.data.search(search, scope.run).to_frame("items")
