"""Find every itemset that reaches a threshold or, with none, the most frequent."""

from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

import polars as pl

from offbeat.engine import goals
from offbeat.engine.search import too_many
from offbeat.errors import OptionError
from offbeat.kinds.base.frequent import frequent_itemsets
from offbeat.kinds.base.listing import MORE, Candidates, Listing
from offbeat.kinds.base.miner import Miner
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.base.thresholds import DEFAULT_SUPPORT, both_ways, count_of, least_count, of_rows
from offbeat.kinds.itemsets.finding import Itemset
from offbeat.kinds.shared.counting import with_support
from offbeat.kinds.shared.own_thresholds import OwnThresholds
from offbeat.options.option import Options
from offbeat.text.messages import Detail, Message, Text, flag


class ItemsetMiner(Miner):
    finding = Itemset()
    kernels = (goals.ITEMSETS,)
    rankings: ClassVar = {"count": True, "support": True}

    @classmethod
    def check(cls, options: Options) -> None:
        if options["max_spread"] is not None and options["kind"] != "all":
            template = "{--max-spread} does not go with {kind}."
            raise OptionError(Message(template, kind=flag("kind", options["kind"])))

    def __init__(self, scope: Scope) -> None:
        options, n_rows = scope.options, scope.data.n_rows
        self.kind, self.max_length = options["kind"], options["max_length"]
        self.own, self.least = OwnThresholds.of(options), least_count(options, n_rows)
        # These have no best K without a threshold: what qualifies depends on it.
        needs_one = self.own or self.kind == "maximal" or scope.rank_by == "value"
        self.is_default = self.least is None and (needs_one or (scope.all and not scope.top))
        if self.is_default:
            self.least = count_of(DEFAULT_SUPPORT, n_rows)
        self.is_top_k = self.least is None or bool(scope.top and not needs_one)
        self.min_count = self.least or 1
        super().__init__(replace(scope, top=scope.length) if self.is_top_k else scope)

    def candidates(self) -> Iterator[Candidates]:
        scope, data = self.scope, self.data
        if not self.is_top_k:
            minimums, spread = self.own.minimums(data, self.min_count), self.own.spread(data.n_rows)
            yield self._found(
                frequent_itemsets(scope, minimums, self.kind, self.max_length, spread)
            )
            return
        k, search = scope.length, self._top_closed if self.kind == "closed" else self._top
        while True:
            frame = search(k)
            if min(scope.length, frame.height) > scope.run.max_results:
                raise too_many("itemsets", Message("Lower {--top}."), scope.run)
            yield self._found(frame.filter(pl.col("count") >= _kth_count(frame, k)))
            if frame.height < k:
                return
            k *= 2  # some of them were known

    def _found(self, frame: pl.DataFrame) -> Candidates:
        n_rows = self.data.n_rows
        note = f"With no threshold given, itemsets need {of_rows(self.min_count, n_rows)}."
        return Candidates(
            with_support(frame, n_rows),
            n_unbuilt=None if self.is_top_k else 0,
            parameters=both_ways(self.least, n_rows) | self.own.parameters,
            notes=[Detail(note)] if self.is_default else [],
            why_none=self._why_none(),
        )

    def _top(self, k: int) -> pl.DataFrame:
        """Give itemsets among which are the k most frequent. Each length bounds the next."""
        frame = self._search(self.min_count, 1)
        for length in range(2, (self.max_length or len(self.data.items)) + 1):
            # Ties go to the shorter, so a longer itemset must beat the bound. That keeps out the
            # 2^40 subsets of 40 items that are in every row.
            longer = self._search(_kth_count(frame, k) + 1, length)
            longer = longer.filter(pl.col("items").list.len() == length)
            if longer.is_empty():
                break
            frame = pl.concat([frame, longer])
        return frame

    def _top_closed(self, k: int) -> pl.DataFrame:
        """Lower the threshold in growing steps: a closed itemset may have no closed subset."""
        least, gap = int(self.data.item_counts[self.scope.targets].max(initial=0)), 1
        while (frame := self._search(least, self.max_length)).height < k and least > self.min_count:
            least, gap = least - min(gap, max(least // 4, 1)), gap * 4
        return frame

    def _search(self, least: int, max_length: int | None) -> pl.DataFrame:
        least = max(least, self.min_count)
        return frequent_itemsets(self.scope.roomy(), least, self.kind, max_length)

    def ranking(self) -> list[pl.Expr]:
        return [-pl.col("count")]

    def notes(self, listing: Listing) -> list[Text]:
        is_cut = self.is_top_k and listing.frame.height == self.scope.length
        cut = Message("These are the {k:,} most frequent. {more}", k=self.scope.length, more=MORE)
        return [*([cut] if is_cut else []), *listing.notes()]

    def _why_none(self) -> Text:
        most = int(self.data.item_counts[self.scope.targets].max(initial=0))
        if most >= self.min_count:
            return Message(
                "Every itemset of this kind is longer than {--max-length} allows. Raise it."
            )
        return Message(
            "No item reaches {rows}; the most frequent has {most:,}. "
            "Lower {--min-support} or {--min-count}.",
            rows=of_rows(self.min_count, self.data.n_rows),
            most=most,
        )


def _kth_count(itemsets: pl.DataFrame, k: int) -> int:
    """Give the count that k of the itemsets reach, or 0 if there are fewer."""
    return int(itemsets["count"].top_k(k).sort()[0]) if itemsets.height >= k else 0
