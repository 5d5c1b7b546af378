"""Find items, or itemsets, that are each common but seldom or never together."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import ClassVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints
from offbeat.engine import goals
from offbeat.errors import LimitError, OptionError
from offbeat.kinds.base.features import Features
from offbeat.kinds.base.frequent import frequent_if_few
from offbeat.kinds.base.listing import Candidates, Filter, Folding, Listing
from offbeat.kinds.base.miner import Miner
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.base.simpler import worst_against_simpler
from offbeat.kinds.base.thresholds import both_ways, least_count, of_rows
from offbeat.kinds.negative.finding import NegativePair, is_low, with_expected
from offbeat.kinds.negative.search import EVERY, NegativeSearch
from offbeat.kinds.shared.chance import CountedItemsets
from offbeat.kinds.shared.counting import columns
from offbeat.options.option import Options
from offbeat.stats.significance import log_critical
from offbeat.text.messages import Detail, Message, Text, flag

_MIN_COUNT = 20  # a count, so that unrelated rows cannot make a finding vanish
_EPSILON, _MAX_LIFT = Fraction(1, 100), Fraction(1, 2)  # the first is the textbook's
# Every side is tried against every other, so these bound the sides of two or more items:
_MAX_SIDES = 100_000
_AFFORDABLE_SIDES = 3_000  # with no threshold given
_MOST_EFFECT = 0.7  # since it is mostly the other side of a rule
_MOST_BUILT = 100_000  # in search of weak pairs to fill a short list, which bounds memory


class NegativeMiner(Miner):
    finding: ClassVar[NegativePair] = NegativePair()
    kernels = (goals.ITEMSETS, goals.NEGATIVE)
    rankings: ClassVar = dict.fromkeys(["p_value", "kulczynski", "lift", "count"], False) | {
        "expected": True
    }

    @classmethod
    def check(cls, options: Options) -> None:
        method = _method(options)
        for option, owner in {"epsilon": "kulczynski", "max_lift": "lift"}.items():
            if options[option] is not None and method not in (None, owner):
                template = "{option} belongs to {owner}, not to {method}."
                names = {"option": flag(option), "owner": flag("method", owner)}
                raise OptionError(Message(template, method=method, **names))

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        method = _method(self.options)
        self.by_avoidance = method in (None, "avoidance")
        self.measure = None if method == "avoidance" else method or "kulczynski"
        option, default = ("max_lift", _MAX_LIFT) if method == "lift" else ("epsilon", _EPSILON)
        self.bound: Fraction = default if self.options[option] is None else self.options[option]
        self.given_count = least_count(self.options, self.data.n_rows)
        self.min_count = self.given_count or self._default_min_count()
        self.search = NegativeSearch.of(scope, self._frequent_sides(), self.measure, self.bound)
        self.parameters = {"method": method, option: self.measure and self.bound}

    def _default_min_count(self) -> int:
        least, length = _MIN_COUNT, self.options["max_length"]
        probe = self.scope.limited(_AFFORDABLE_SIDES)
        while length > 1 and frequent_if_few(probe, least, length) is None:
            least += least // 2
        return least

    def _frequent_sides(self) -> pl.DataFrame:
        length = self.options["max_length"]
        scope = self.scope.limited(_MAX_SIDES * (length > 1) + len(self.data.items))
        if (frequent := frequent_if_few(scope, self.min_count, length)) is None:
            template = (
                "Over {most:,} itemsets are frequent, which is too many to try in pairs. "
                "Raise {--min-support} or {--min-count}, or lower {--max-length}."
            )
            raise LimitError(Message(template, most=_MAX_SIDES))
        return frequent

    def candidates(self) -> Iterator[Candidates]:
        """Give significant avoidance, and then build only as many weak pairs as it takes."""
        scope, search = self.scope, self.search
        if scope.all:
            pairs = self._tested(search.pairs(EVERY, suspects=self.by_avoidance, summarises=False))
            yield self._found(pairs.filter(pl.col("low") | pl.col("avoids")), 0)
            return
        found = search.pairs(0, suspects=self.by_avoidance, summarises=True)
        summary = found.filter(pl.col("right") < 0)
        pairs = avoiding = self._tested(found.filter(pl.col("right") >= 0)).filter("avoids")
        n_low, n_both, wanted = int(summary["count"].sum()), int(avoiding["low"].sum()), 0
        while True:
            yield self._found(pairs, n_low - int(pairs["low"].sum()))
            if wanted >= min(n_low, _MOST_BUILT) or scope.in_scan:
                return
            wanted = n_low if scope.rank_by else max(8 * wanted, scope.length + n_both)
            weak = self._tested(search.commonest(summary, wanted))
            pairs = pl.concat([avoiding, weak.join(avoiding, on=["left", "right"], how="anti")])

    def _found(self, pairs: pl.DataFrame, n_unbuilt: int) -> Candidates:
        n_rows, template = (
            self.data.n_rows,
            "Searched {sides} that occur in {rows} ({--min-count}).",
        )
        sides = "items" if self.options["max_length"] == 1 else "itemsets"
        note = Message(template, sides=sides, rows=of_rows(self.min_count, n_rows))
        return Candidates(
            self._as_findings(pairs),
            n_unbuilt,
            self.parameters | both_ways(self.min_count, n_rows),
            notes=[] if self.given_count else [Detail(note)],
            why_none=self._why_none(),
            lists_weak=not self.scope.in_scan,  # among so many pairs, a weak one is no lead
        )

    def _tested(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """Take pairs as the kernel gives them: by the places of their sides."""
        left, right = map(self.search.sides.take, columns(pairs, "left", "right"))
        return pairs.hstack(self._methods_passed(left, right, pairs["count"].to_numpy()))

    def _methods_passed(
        self, left: CountedItemsets, right: CountedItemsets, count: Ints
    ) -> pl.DataFrame:
        """Give `log_p`, whether each pair `avoids` significantly, and if its measure is `low`."""
        log_p = self.search.chance.log_p_apart(left, right, count)
        log_tests = self.search.log_tests[left.itemsets.lengths, right.itemsets.lengths]
        counts = {"count": count, "left_count": left.counts, "right_count": right.counts}
        return pl.DataFrame(counts).select(
            log_p=log_p,
            avoids=(log_p <= log_critical(log_tests, self.scope.alpha)) & self.by_avoidance,
            low=is_low(self.measure, self.bound, pl.lit(self.data.n_rows)),
        )

    def _as_findings(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """Put avoidance first, by p, and then the commonest. The item listed first goes left."""
        search = self.search
        pairs = search.commonest_first(pairs)
        pairs = pairs.sort(pl.when("avoids").then("log_p"), nulls_last=True, maintain_order=True)
        lowest = search.sides.itemsets.to_series().list.min().to_numpy()
        a, b, count = columns(pairs, "left", "right", "count")
        left, right = map(search.sides.take, np.where(lowest[a] < lowest[b], [a, b], [b, a]))
        method = (
            pl.when("avoids").then(pl.lit("avoidance")).otherwise(pl.lit(self.measure, pl.String))
        )
        frame = pairs.select(
            left=left.itemsets.to_series(),
            right=right.itemsets.to_series(),
            method=method,
            serial=pl.int_range(pl.len()),
            log_p="log_p",
            log_tests=self.search.log_tests[left.itemsets.lengths, right.itemsets.lengths],
        )
        frame = with_expected(search.chance, frame, left, right, count)
        return (
            frame.with_columns(p_value=np.exp(frame["log_p"].to_numpy()))
            if self.scope.all
            else frame
        )

    def filters(self) -> list[Filter]:
        tied, _ = super().filters()
        filters = [tied, Filter("that a shorter pair already says", self._has_shorter)]
        slight = Filter("that fall only slightly short", _is_slight, "ranked")
        return [*filters, slight] if self.scope.in_scan else filters

    def _has_shorter(self, frame: pl.DataFrame) -> Bools:
        """Mark a pair when parts of its sides pass as well. Those may not have been built."""
        is_weak = (frame["method"] != "avoidance").to_numpy()

        def against(places: Ints, simpler: pl.DataFrame) -> Floats:
            count = self.data.count(self.finding.items_of(simpler), self.scope.run)
            passed = self._methods_passed(*self.finding.sides(self.search.chance, simpler), count)
            avoids, low = columns(passed, "avoids", "low")
            return np.where(avoids | (low & is_weak[places]), 0.0, -np.inf)  # a p of 1, or of 0

        return np.asarray(worst_against_simpler(self.finding, frame, against) == 0)

    def features(self, frame: pl.DataFrame) -> Features:
        """The effect is how far the pair falls short. A few rows could be missing by luck."""
        names = ("expected", "expected_given_sizes", "expected_within")
        expected = pl.min_horizontal(pl.selectors.by_name(names, require_all=False))
        shortfall = frame.select(1 - (pl.col("count") + 3) / expected).to_series().to_numpy()
        return super().features(frame)._replace(effect=shortfall.clip(0) * _MOST_EFFECT)

    def ranking(self) -> list[pl.Expr]:
        return [pl.col("serial")]

    def folding(self) -> Folding:
        """The best pair stands for its columns."""
        alike = "columns" if self.data.sort.has_cells else "items"
        key = partial(self.finding.variables_of, items=self.data.items)
        return Folding(f"about the same {alike} as one listed", key)

    def notes(self, listing: Listing) -> list[Text]:
        notes, has_avoidance = listing.notes(), "avoidance" in listing.found.frame["method"]
        has_weak = (listing.frame["method"] == "kulczynski").any()
        if self.by_avoidance and has_weak and not self.scope.all:
            notes.append(
                ("" if has_avoidance else "No avoidance is significant. ")
                + "The weak pairs pass only the Kulczynski measure, as uncommon items do by chance."
            )
        return notes

    def _why_none(self) -> Text:
        order, rows = self.search.order, of_rows(self.min_count, self.data.n_rows)
        if len(order) < 2 or not self.scope.targets[order].any():
            which = "No target is" if len(order) > 1 else "Fewer than two items are"
            template = "{which} in {rows}. Lower {--min-support} or {--min-count}."
            return Message(template, which=which, rows=rows)
        tests = ["avoid each other significantly"] if self.by_avoidance else []
        advice = Message("{--method=kulczynski} or lift")
        if self.measure is not None:
            name = "lift" if self.measure == "lift" else "Kulczynski measure"
            tests.append(f"have a {name} of at most {float(self.bound):g}")
            advice = Message("a higher {--max-lift}" if name == "lift" else "a higher {--epsilon}")
        return Message(
            "No two items or itemsets that each occur in {rows} {tests}. "
            "Try {advice}, or a higher {--max-length}.",
            rows=rows,
            tests=" or ".join(tests),
            advice=advice,
        )


def _is_slight(frame: pl.DataFrame) -> Bools:
    """In a large table, a slight shortfall is significant."""
    is_slight = 2 * pl.col("count") > pl.max_horizontal("expected", "expected_given_sizes")
    return frame.select(is_slight).to_series().to_numpy()


def _method(options: Options) -> str | None:
    """None is avoidance, and then Kulczynski."""
    return options["method"] or (None if options["max_lift"] is None else "lift")
