"""Find uncommon items that go together far more than chance, or minimal rare itemsets."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, in_order
from offbeat.engine import goals
from offbeat.errors import OptionError
from offbeat.kinds.base.features import Features, saturating
from offbeat.kinds.base.listing import Candidates, Filter, Folding, Listing, Test
from offbeat.kinds.base.miner import Miner
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.base.thresholds import DEFAULT_SUPPORT, both_ways, count_of, least_count, of_rows
from offbeat.kinds.rare.closure import grown_and_varied
from offbeat.kinds.rare.finding import (
    MIN_LIFT,
    RareItemset,
    extremes,
    item_count_range,
    with_expected,
)
from offbeat.kinds.rare.search import BETA, FLOOR, Associated, minimal_rare
from offbeat.kinds.shared.chance import Chance
from offbeat.kinds.shared.own_thresholds import OwnThresholds
from offbeat.options.option import Options
from offbeat.stats.significance import log_layered_tests
from offbeat.text.messages import Detail, Message, Text, flag, per_interface

_TELLING_SCORE = 1
_MINIMAL_LENGTH = 3  # in a short list: longer ones are many, and hard to read


class RareMiner(Miner):
    finding: ClassVar[RareItemset] = RareItemset()
    kernels = (goals.ITEMSETS,)
    rankings: ClassVar = dict.fromkeys(["score", "count", "support"], True)

    @classmethod
    def of(cls, scope: Scope) -> Miner:
        return (
            _MinimalMiner(scope) if scope.options["kind"] == "minimal" else _AssociatedMiner(scope)
        )

    @classmethod
    def check(cls, options: Options) -> None:
        if options["max_spread"] is not None and options["kind"] == "minimal":
            raise OptionError(Message("{--max-spread} does not go with {--kind=minimal}."))

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self.own, self.chance = OwnThresholds.of(self.options), Chance(self.data, scope.run)
        self.max_length: int | None = self.options["max_length"]
        self.default_count = count_of(DEFAULT_SUPPORT, self.data.n_rows)
        self.given_count = least_count(self.options, self.data.n_rows)
        self.floor = self.given_count or (self.default_count if self.own.beta is None else FLOOR)

    def _found(
        self, frame: pl.DataFrame, notes: list[Text], why_none: Text, **own: Any
    ) -> Candidates:
        parameters = both_ways(self.floor, self.data.n_rows) | self.own.parameters | own
        lists_weak = not self.scope.in_scan  # among so many pairs, a weak one is no lead
        frame = with_expected(self.chance, frame)
        return Candidates(frame, 0, parameters, notes, why_none=why_none, lists_weak=lists_weak)

    def features(self, frame: pl.DataFrame) -> Features:
        return super().features(frame)._replace(effect=saturating(frame["score"], _TELLING_SCORE))

    def ranking(self) -> list[pl.Expr]:
        """Single items have no score, and come last."""
        # In a short list the rarer goes first, and then the one with earlier columns, which in most
        # tables say what a row is about.
        ties = [] if self.scope.all else [pl.col("count"), in_order(pl.col("items"))]
        return [-pl.col("score"), *ties]


class _AssociatedMiner(RareMiner):
    """A short list tests and ranks pairs, and grows the best: 30 items have a billion subsets."""

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        # With `beta` the user's threshold is the floor, so it cannot also say what is rare.
        usual = self.floor if self.own.beta is None else self.default_count
        self.thresholds = Associated.of(scope, usual, self.floor, self.own)

    def candidates(self) -> Iterator[Candidates]:
        thresholds = self.thresholds
        if self.scope.all:
            frame = thresholds.search(self.max_length)
        else:
            frame = thresholds.search(min(self.max_length or 2, 2))
            frame = frame.filter(pl.col("items").list.len() == 2)
        note = f"Rare means in fewer than {of_rows(thresholds.usual, self.data.n_rows)}."
        if thresholds.automatic:
            note += (
                f" Itemsets need {FLOOR} rows, {BETA * 100}% of their rarest item's, "
                f"and {MIN_LIFT} times what chance gives."
            )
        own = {"rare_below": thresholds.usual, "automatic": thresholds.automatic}
        yield self._found(frame.with_columns(minimal=False), [note], self._why_none(), **own)

    def filters(self) -> list[Filter]:
        def are_apart(frame: pl.DataFrame) -> Bools:
            itemsets, counts = self.finding.items_of(frame), frame["count"].to_numpy()
            return ~self.thresholds.go_together(itemsets, counts)

        return [
            Filter("that do not go together far more than chance", are_apart),
            *super().filters(),
        ]

    def test(self, frame: pl.DataFrame) -> Test:
        log_p = self.chance.log_p_together(*extremes(self.chance, frame), frame["count"].to_numpy())
        return Test(log_p, np.full(frame.height, math.log(self.thresholds.n_pairs())))

    def folding(self) -> Folding:
        """Many pairs grow into the same itemset, so many are spare."""
        return Folding(reach=lambda _, last: last + 1, refined=self._grown, spare=200)

    def _grown(self, listing: Listing, known: list[pl.DataFrame]) -> Listing:
        listing = grown_and_varied(self.thresholds, listing, known, self.max_length)
        # An itemset keeps the score and the evidence of the pair that it grew from.
        frame = with_expected(self.chance, listing.frame).with_columns(listing.frame["score"])
        return replace(listing, frame=frame.drop("value", strict=False))

    def _why_none(self) -> Text:
        if self.max_length == 1:
            template = (
                "It takes two items to go together. Raise {--max-length}, or try {--kind=minimal}."
            )
        elif not self.thresholds.rare.any():
            template = (
                "No item is that rare. Raise {--min-support} or {--min-count}, "
                "or try {--kind=minimal}."
            )
        else:
            template = (
                "No rare item goes together with another that often. Set your own thresholds, "
                "such as {--beta=5%} or {own}, with {--all=True}, or try {--kind=minimal}."
            )
        own = per_interface(command="--item-count 'NAME=2'", python=flag("item_count", {"NAME": 2}))
        return Message(template, own=own)


class _MinimalMiner(RareMiner):
    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self.minimums = self.own.minimums(self.data, self.floor)
        self.longest = self.max_length or (None if scope.all else _MINIMAL_LENGTH)

    def candidates(self) -> Iterator[Candidates]:
        notes: list[Text] = []
        if self.longest != self.max_length:
            template = "Searched itemsets of up to {length} items ({--max-length})."
            notes.append(Detail(Message(template, length=self.longest)))
        if self.given_count is None:
            unless = ", or the lowest of its items' own minimums" if self.own else ""
            template = "Frequent means in {rows} ({--min-count}){unless}."
            notes.append(
                Message(template, rows=of_rows(self.floor, self.data.n_rows), unless=unless)
            )
        why_none = Message(
            "Every itemset that was searched and occurs is frequent, or has a rare part. "
            "Raise {--min-support}, {--min-count} or {--max-length}."
        )
        frame = minimal_rare(self.scope, self.minimums, self.longest).with_columns(minimal=True)
        found = self._found(frame, notes, why_none, max_length=self.longest)
        threshold, _ = item_count_range(self.minimums, self.finding.items_of(frame))
        yield found._replace(frame=found.frame.with_columns(threshold=threshold))

    def filters(self) -> list[Filter]:
        """Rows that break a tie are just what it looks for."""
        return []

    def test(self, frame: pl.DataFrame) -> Test:
        frequent = self.scope.allowed & (self.data.item_counts >= self.minimums)
        tests = log_layered_tests(self.data.items.variable[frequent], self.longest or 0, 1, 2)
        # Only a single item can be longer than the longest itemset of frequent ones.
        log_tests = tests.take(frame["items"].list.len().to_numpy(), mode="clip")
        return Test(self.finding.log_p(self.data, frame, self.scope.run), log_tests)
