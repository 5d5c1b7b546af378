"""Find the items, and then the combinations, whose share differs between the sides."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints, Ragged
from offbeat.engine import goals
from offbeat.engine.minable import Minable
from offbeat.errors import OptionError
from offbeat.kinds.base.features import is_outcome
from offbeat.kinds.base.frequent import frequent_if_few, frequent_itemsets
from offbeat.kinds.base.listing import Candidates, Filter, Folding, Listing
from offbeat.kinds.base.miner import Miner
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.compare.base import FEWEST, BaseDifferenceMiner
from offbeat.kinds.compare.breakdown import breakdown
from offbeat.kinds.compare.cuts import with_best_cuts
from offbeat.kinds.compare.finding import Difference, shifts
from offbeat.kinds.compare.folding import leaders_of
from offbeat.kinds.compare.runs.miner import RunDifferenceMiner
from offbeat.kinds.compare.search import Lattice
from offbeat.kinds.compare.sides import scope_with_sides, unmined_columns, with_sides
from offbeat.options.option import Options
from offbeat.text.messages import Message, Text
from offbeat.text.wording import some

_ITEMSETS = 1_000_000  # that are counted on each side. Past that the least count doubles
_BATCH, _JUDGED = 100_000, 3_000  # itemsets at a time; and the best, which are counted again
_CALENDAR = 1.75  # times as many of one weekday
_APART = 0.05  # a variable whose shares on the two sides have less in common tells them apart


class DifferenceMiner(BaseDifferenceMiner):
    finding: ClassVar[Difference] = Difference()
    kernels = (goals.ITEMSETS,)

    @classmethod
    def check(cls, options: Options) -> None:
        if (options["baseline"] is None) == (options["split"] is None):
            raise OptionError(Message("Give what to compare with: {--baseline} or {--split}."))

    @classmethod
    def scope_of(cls, data: Minable, options: Options, baseline: Minable | None = None) -> Scope:
        return scope_with_sides(data, options)

    @classmethod
    def of(cls, scope: Scope) -> Miner:
        return (RunDifferenceMiner if scope.data.sort.is_ordered else cls)(scope)

    def __init__(self, scope: Scope) -> None:
        scope, cuts, n_cuts = (scope, np.empty(0, int), 0) if scope.all else with_best_cuts(scope)
        super().__init__(scope)
        self.n_cuts = n_cuts
        self.side = scope.sides[0]
        items, self.is_split = self.data.items, self.options["split"] is not None
        every, is_cut = Ragged.singles(np.arange(len(items))), np.isin(np.arange(len(items)), cuts)
        nothing = every.keep(np.zeros(len(items), bool))
        self.singles = shifts(self.data, np.full(len(items), self.side), nothing, every, scope.run)
        overlap = (
            self._overlap(~is_cut)
            if self.data.sort.has_cells and not scope.all
            else np.ones(len(items))
        )
        self.is_apart = overlap < _APART
        is_spare = self._only_date_the_sides(overlap) | self._only_label_the_sides(overlap)
        is_spare &= ~(scope.targets & scope.is_aimed)
        names = items.words["variable"].filter(is_spare & scope.allowed).unique(maintain_order=True)
        note = f"Set aside, since they only tell the periods apart: {some(names.to_list(), 12)}."
        self.lone = scope.without(is_spare, [note] * len(names[:1]))
        self.scope = self.lone.without(self.is_apart | is_cut)  # these are in no combination
        strangers = items.frame["column"].filter((overlap == 0) & self.lone.allowed)
        self.strangers = [] if self.is_split else strangers.unique(maintain_order=True).to_list()

    def _overlap(self, counted: Bools) -> Floats:
        """Give for each item how much its variable's shares on the two sides have in common."""
        items, (new, old) = self.data.items, self.singles.shares
        shared = np.bincount(
            items.variable, np.minimum(new, old) * (counted & ~items.is_unknown), len(items)
        )
        is_held = (np.minimum(self.singles.total, self.singles.old_total) > 0) & ~items.is_unknown
        return np.where(np.bincount(items.variable, is_held, len(items)) > 0, shared, 1)[
            items.variable
        ]

    def _only_date_the_sides(self, overlap: Floats) -> Bools:
        """Mark months and ranges of dates where the sides are periods: those must differ."""
        frame = self.data.items.frame
        dates = [c.name for c in self.data.columns if c.kind == "date"]
        is_dated = pl.col("column").is_in(dates) & (pl.col("part").fill_null("month") == "month")
        are_periods = (overlap < 1 / 2) | (
            frame["column"][self.side] in dates and not self.scope.all
        )
        marks = frame.select((is_dated & ~pl.col("unknown")).fill_null(False)).to_series()
        return np.asarray(marks.to_numpy() & are_periods)

    def _only_label_the_sides(self, overlap: Floats) -> Bools:
        """Mark the labels of two sources, such as run3 and run4: those must differ too."""
        named = list(self.scope.schema["batch"]) if (overlap == 0).any() else []
        value = pl.col("value")
        number = value.str.extract(r"(\d+)\D*$").cast(pl.Int64, strict=False)
        is_serial = (
            value.str.contains(r"\p{L}.*\d").all()
            & (value.str.replace_all(r"\d+", "0").drop_nulls().n_unique() == 1)
            & (number.max() - number.min() < number.count())
        )
        is_label = (pl.col("column").is_in(named) | is_serial.over("column")) & value.is_not_null()
        marks = self.data.items.frame.select(is_label.fill_null(False)).to_series()
        return np.asarray(marks.to_numpy() & (overlap == 0) & (not self.is_split))

    def candidates(self) -> Iterator[Candidates]:
        items, scope = self.data.items, self.lone
        # That a column is unknown more often is a difference too.
        is_mined = np.bincount(items.variable, scope.targets, len(items))[items.variable] > 0
        is_mined |= items.of_columns(unmined_columns(self.data, self.options))
        # The parts of a blank date are all unknown, and one of them says it.
        markers = items.frame.select("column", "unknown", count=self.data.item_counts)
        is_marker = items.is_unknown & markers.to_struct().is_first_distinct().to_numpy()
        ids = np.flatnonzero((scope.targets | (is_marker & is_mined)) & (self.data.item_counts > 0))
        n_tests, notes, parameters = np.ones(self.longest + 1), list[Text](), {}
        if self.strangers:
            notes.append(f"No value is on both sides, as after a recoding: {some(self.strangers)}.")
        x = Ragged.from_lists([[]] * len(ids))
        y: Ints = ids
        if self.longest > 1:
            frequent, least = self._frequent()
            more_x, more_y, n_tests = self._combinations(frequent)
            parameters["min_count"] = least
            if least > FEWEST and not self.options["min_count"]:
                template = "The data is large, so combinations need {least:,} rows ({--min-count})."
                notes.append(Message(template, least=least))
            x, y = Ragged.stack([x, more_x]), np.concatenate([y, more_y])
        y = y if scope.all else self._rarer_values()[y]
        frame = pl.DataFrame([x.to_series("antecedent"), pl.Series("consequent", y, pl.Int32)])
        n_tests[1] = self.n_cuts + max(len(ids), 1)
        frame = with_sides(frame.unique(maintain_order=True), scope)
        yield self.found(frame, n_tests, self._is_news())._replace(
            parameters=parameters, notes=notes
        )

    def completed(self, frame: pl.DataFrame) -> pl.DataFrame:
        """End with the breakdown of the total, unless one item's finding is all of that."""
        scope, column = self.scope, self.scope.value
        if (
            scope.all
            or column is None
            or frame.height == scope.top
            or self.options["known"] is not None
        ):
            return frame
        is_all = (pl.col("items").list.len() == 1) & pl.col("share_of_change").is_between(
            0.99, 1.01
        )
        found = breakdown(scope, column, if_clear=frame.is_empty())
        if found is None or frame.filter(is_all, consequent=found.parts[0]).height:
            return frame
        first = {"antecedent": [[]], "consequent": found.parts[:1]}
        own = with_sides(pl.DataFrame(first, frame.select(self.finding.identity).schema), scope)
        own = self.finding.valued(
            self.finding.recount(self.data, own, scope.run), scope.whole, column, scope.run
        )
        own = own.hstack(pl.DataFrame([found._asdict()])).with_columns(form=pl.lit("total"))
        every = pl.concat([frame, own], how="diagonal_relaxed")
        return every.with_columns(pl.col("parts").cast(pl.List(pl.Int32)).fill_null([]))

    def _rarer_values(self) -> Ints:
        """A flag's two values shift alike, so the rarer stands for both. Others stay themselves."""
        items, counts = self.data.items, self.data.item_counts
        values = np.flatnonzero(~items.is_unknown & (counts > 0))
        values = values[np.bincount(items.variable[values])[items.variable[values]] == 2]
        rarer, commoner = (
            values[np.lexsort((counts[values], items.variable[values]))].reshape(-1, 2).T
        )
        is_free = self.scope.targets[rarer] & self.scope.targets[commoner]
        told = np.arange(len(items))
        told[commoner[is_free]] = rarer[is_free]
        return told

    def _combinations(self, found: pl.DataFrame) -> tuple[Ragged, Ints, Floats]:
        """Give those that may have moved, and how many were tried of each length."""
        scope = self.scope
        itemsets = Ragged.from_series(found["items"]).sorted()
        lengths = itemsets.lengths
        is_wanted = (lengths > 1) & (itemsets.keep(scope.targets[itemsets.values]).lengths > 0)
        sizes = np.bincount(lengths[is_wanted], minlength=self.longest + 1) * np.arange(
            self.longest + 1
        )
        n_tests = sizes.clip(1).astype(float)
        lattice = Lattice(scope, itemsets, found["count"].to_numpy(), self.side)
        places, preferred = np.flatnonzero(is_wanted), is_outcome(scope)
        parts = []
        for batch in np.split(places, range(_BATCH, len(places), _BATCH)):
            x, y, chi_squared = lattice.best_views(
                batch if scope.all else lattice.may_have_moved(batch), preferred
            )
            # For Fisher's test, χ² is never far below −log p.
            needed = np.log(n_tests[x.lengths + 1] / scope.alpha) * (not scope.all)
            kept = np.flatnonzero(chi_squared >= needed)
            parts.append((x.take(kept), y[kept], chi_squared[kept]))
        xs, ys, scores = zip(*parts, strict=True)
        best = np.argsort(-np.concatenate(scores), kind="stable")[: None if scope.all else _JUDGED]
        return Ragged.stack(xs).take(best), np.concatenate(ys)[best], n_tests

    def _frequent(self) -> tuple[pl.DataFrame, int]:
        scope, least = self.scope, self.options["min_count"] or FEWEST
        if self.options["min_count"] or scope.all:
            return frequent_itemsets(scope.over(scope.allowed), least, "all", self.longest), least
        while (few := frequent_if_few(scope.limited(_ITEMSETS), least, self.longest)) is None:
            least *= 2
        return few, least

    def _is_news(self) -> pl.Expr:
        """A new or gone category is told however rare, unless its column is full of such."""
        items, (count, total, old_count, old_total) = self.data.items, self.singles
        is_category = pl.col("column").is_not_null() & pl.all_horizontal(
            pl.col("part", "closed").is_null()
        )
        is_open = items.frame.select(is_category & ~pl.col("unknown")).to_series().to_numpy()
        is_news = np.zeros(len(items), bool)
        for own, other, scale in (
            (count, old_count, old_total / total.clip(1)),
            (old_count, count, total / old_total.clip(1)),
        ):
            is_settled = np.bincount(items.variable, (other > 0) & (other < 3), len(items)) == 0
            is_news |= (
                (other == 0) & (np.minimum(own, own * scale) > 1.5) & is_settled[items.variable]
            )
        is_news &= is_open & (not self.is_split)
        return pl.col("form").is_in(["new", "gone"]) & pl.lit(pl.Series(is_news)).gather(
            "consequent"
        )

    def filters(self) -> list[Filter]:
        calendar = Filter("that the calendar may account for", self._is_calendar, "ranked")
        return [*super().filters(), calendar]

    def _is_calendar(self, ranked: pl.DataFrame) -> Bools:
        """One period has three Saturdays where the next has two."""
        is_weekday = (
            self.data.items.frame["part"].eq_missing("weekday").gather(ranked["consequent"])
        )
        is_modest = (ranked["ratio"].log().abs() < math.log(_CALENDAR)) & (
            ranked["form"] == "share"
        )
        return (is_weekday & is_modest).to_numpy()

    def folding(self) -> Folding:
        return Folding("", self._fold_key, refined=self._refined, spare=150)

    def _fold_key(self, ranked: pl.DataFrame) -> pl.Series:
        """Tell a recoded column by one value that came and one that went."""
        y = ranked["consequent"].to_numpy()
        group = pl.when(pl.Series(self.is_apart[y])).then(pl.Series(self.data.items.variable[y]))
        key = pl.struct(
            group.alias("variable"),
            pl.when(group.is_null()).then("items"),
            pl.when(group.is_not_null()).then(pl.col("ratio") > 1),
        )
        return ranked.select(key).to_series()

    def _refined(self, listing: Listing, known: list[pl.DataFrame]) -> Listing:
        frame = listing.frame
        leader_of = leaders_of(self.data, frame, self.scope.length, self.scope.run)
        sizes = np.bincount(leader_of + 1, frame["stands_for"].to_numpy(), 1).astype(np.int64)
        leaders = np.flatnonzero(sizes[1:])
        kept = frame[leaders].with_columns(stands_for=sizes[1:][leaders])
        folded = {"that a listed difference accounts for": int(sizes[1:].sum()) - len(leaders)}
        return replace(listing, frame=kept, folded=folded, n_more=listing.n_more + int(sizes[0]))
