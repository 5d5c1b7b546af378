"""Find the strongest rules that beat every simpler rule or, with `all`, every rule."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from typing import ClassVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints
from offbeat.engine import goals
from offbeat.engine.search import too_many
from offbeat.errors import LimitError, OptionError
from offbeat.kinds.base.features import Features, saturating
from offbeat.kinds.base.listing import MORE, SIGNIFICANT, Candidates, Filter, Folding, Listing, Test
from offbeat.kinds.base.miner import Miner
from offbeat.kinds.base.narrowing import (
    BUDGET,
    FEWEST_BASKETS,
    MAX_ANTECEDENT,
    affordable_length,
    default_min_count,
)
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.base.thresholds import both_ways, least_count, of_rows, reaches
from offbeat.kinds.rules.finding import COUNTS, Rule
from offbeat.kinds.rules.search import RuleSearch, kth_leverage
from offbeat.kinds.shared.counting import columns, with_support
from offbeat.kinds.shared.own_thresholds import OwnThresholds
from offbeat.options.option import Options
from offbeat.options.values import fraction, measure_name, one_of
from offbeat.stats.measures import MEASURES, with_measures
from offbeat.stats.significance import log_critical, log_itemsets, log_layered_tests
from offbeat.text.messages import Detail, Message, Text, flag

# How many of the strongest rules a search keeps. Most are then hidden or folded.
_POOL = 1000  # at first
_RERANKED = 20_000  # with no threshold, for another measure to rank
_LARGEST_POOL = 500_000  # after which a list that is still short stays so
_TALLIED = 1_000_000  # hidden rules are counted up to here, since they only go into a note
# The share of entropy that is a middling effect. Baskets are sparse.
_TELLING_IN_TABLES, _TELLING_IN_BASKETS = 0.05, 0.02
_MEASURES = [*MEASURES, "count"]


class RuleMiner(Miner):
    finding: ClassVar[Rule] = Rule()
    kernels = (goals.ITEMSETS, goals.RULES)
    rankings: ClassVar = {name: name != "fisher_p" for name in _MEASURES}

    @classmethod
    def check(cls, options: Options) -> None:
        _floors(options)
        if options["negated"] and (OwnThresholds.of(options) or options["max_consequent"] > 1):
            template = "{--negated=True} takes one item in the consequent, and one threshold."
            raise OptionError(Message(template))

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        options, n_rows = self.options, self.data.n_rows
        self.floors, own = _floors(options), OwnThresholds.of(options)
        self.by_leverage = scope.rank_by in (None, "leverage")
        least, length = least_count(options, n_rows), options["max_antecedent"]
        needs_one = own or (scope.all and not (scope.top and self.by_leverage))
        self.is_default = least is None and bool(needs_one)
        if self.is_default:
            least = default_min_count(scope)
            length = length or affordable_length(scope, least)
        self.has_min_count = least is not None
        self.may_narrow = length is None and not (scope.all and least)
        length = MAX_ANTECEDENT if self.may_narrow else length
        confidence = options["min_confidence"] or Fraction(0)
        self.search = RuleSearch(
            scope,
            least or 1,
            confidence,
            length,
            options["max_consequent"],
            options["negated"],
            own,
        )

    def candidates(self) -> Iterator[Candidates]:
        scope, (search, bound) = self.scope, self._planned
        if scope.all and scope.top and self.by_leverage:
            rounds = search.strongest(scope.top)
        elif scope.all or (self.has_min_count and not self.by_leverage):
            rounds = iter([(search.everything(), True)])
        else:
            rounds = search.strongest(self._pool, bound)
        for frame, is_all in rounds:
            found = self._found(self._passing(frame), search)
            is_counted = scope.all and not (scope.top and self.by_leverage)
            yield found._replace(
                n_unbuilt=0 if is_counted else None, n_best=0 if is_all else frame.height
            )
            if frame.height > _LARGEST_POOL and not scope.all:
                return

    def _found(self, frame: pl.DataFrame, search: RuleSearch) -> Candidates:
        n_rows, length, notes, narrowed = self.data.n_rows, search.max_antecedent, list[Text](), []
        if self.is_default:
            template = (
                "With no threshold given, rules need {rows} ({--min-count}) "
                "and have up to {length} items in X ({--max-antecedent})."
            )
            rows = of_rows(search.min_count, n_rows)
            notes.append(Detail(Message(template, rows=rows, length=self.search.max_antecedent)))
        if not self.scope.all and (length or 0) < len(self._log_tests) - 1:
            template = "The data is wide, so X has at most {length} ({--max-antecedent})."
            narrowed.append(Message(template, length=length))
        parameters = both_ways(search.min_count if self.has_min_count else None, n_rows)
        parameters |= search.own.parameters | {"min": self.floors, "max_antecedent": length}
        parameters["min_confidence"] = float(search.confidence) or None
        count, floors = pl.col("count"), (pl.col(name) >= at for name, at in self.floors.items())
        is_confident = reaches(count, pl.col("antecedent_count"), search.confidence)
        qualifies = pl.all_horizontal(count >= search.min_count, is_confident, *floors)
        notes += narrowed
        return Candidates(frame, 0, parameters, notes, narrowed, self._why_none(), qualifies, False)

    @property
    def _pool(self) -> int:
        return max(_POOL if self.by_leverage else _RERANKED, 4 * self.scope.length)

    @cached_property
    def _planned(self) -> tuple[RuleSearch, float]:
        """For a short list, search for what may be significant. Also give a bound on leverage."""
        scope = self.scope
        if scope.all:
            return self.search, 0
        if scope.length > scope.run.max_results:
            raise too_many("rules", Message("Lower {--top}."), scope.run)
        # The kernel looks one length ahead, and no rule is that long.
        critical = np.append(log_critical(self._log_tests, scope.alpha), -np.inf)
        longest = len(self._log_tests) - 1
        search = replace(self.search, max_antecedent=longest, log_critical=critical)
        if self.has_min_count or search.max_consequent > 1:
            return search, 0
        # Rules with one item in X are cheap, and give the longer ones a bound to start from.
        pairs, _ = next(replace(search, max_antecedent=1).strongest(self._pool))
        if self.may_narrow:
            search = replace(search, max_antecedent=min(self._affordable_length(pairs), longest))
        return search, kth_leverage(pairs, self._pool)

    def _affordable_length(self, pairs: pl.DataFrame) -> int:
        """Judge the search by the bound that the pairs suggest. Dense data sets a high one."""
        count = int(kth_leverage(pairs, _POOL) * self.data.n_rows * 2)
        # The bound rises as the search goes, so it does far less work than the estimate says.
        return affordable_length(self.scope, max(FEWEST_BASKETS, count), 8 * BUDGET)

    @cached_property
    def _log_tests(self) -> Floats:
        """By the length of X, up to the longest that there can be."""
        scope, search = self.scope, self.search
        least = search.own.minimums(self.data, search.min_count).min(initial=search.min_count)
        items = scope.frequent(int(least))
        variables = self.data.items.variable[items]
        longest = max(1, min(search.max_antecedent or 0, len(np.unique(variables)) - 1))
        if scope.held_out is not None:  # the correction is made on the held-out rows
            return np.zeros(longest + 1)
        if not len(items):
            return np.full(longest + 1, np.inf)
        log_others = log_itemsets(variables, search.max_consequent - 1)
        others = np.exp(log_others.clip(max=600)).sum()  # a float holds up to e^709
        return log_layered_tests(variables, longest, int(scope.targets[items].sum()) * int(others))

    def _passing(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Keep the rules that reach the user's floors. Other measures wait until they are shown."""
        shown = () if self.scope.all else ("confidence", "lift", "leverage")
        names = dict.fromkeys([*shown, self.scope.rank_by, *self.floors])
        frame = with_support(frame, self.data.n_rows)
        frame = with_measures(frame, (name for name in names if name in MEASURES))
        floors = [pl.col(name) >= floor for name, floor in self.floors.items()]
        return frame.filter(floors) if floors else frame

    def filters(self) -> list[Filter]:
        tied, _ = super().filters()  # a longer rule may well be better, and the test says if it is
        return [Filter("that only add up the trends of related numbers", self._adds_trends), tied]

    def _adds_trends(self, frame: pl.DataFrame) -> Bools:
        """Where numbers all rise together, any two foretell a third better than one does."""
        items, every = self.data.items, self.finding.items_of(frame)
        marked = (every.lengths > 2) & (every.keep(~items.is_range[every.values]).lengths == 0)
        marked &= not self.scope.is_aimed
        columns, places = (
            every.with_values(items.variable[every.values]).take(np.flatnonzero(marked)).distinct()
        )
        closeness = self.scope.ties.closeness
        are_related = [
            all(
                frozenset(pair) in closeness
                for pair in combinations(map(items.subjects.get, own), 2)
            )
            for own in columns.to_series().to_list()
        ]
        marked[marked] = np.array(are_related, bool)[places]
        return np.asarray(marked)

    def test(self, frame: pl.DataFrame) -> Test:
        log_tests = self._log_tests[frame["antecedent"].list.len().to_numpy()]
        return Test(self.finding.log_p(self.data, frame, self.scope.run), log_tests)

    def ranking(self) -> list[pl.Expr]:
        leverage, confidence = (
            MEASURES[name].fill_nan(None) for name in ("leverage", "confidence")
        )
        if self.data.sort.sizes_vary:  # only what the baskets' sizes leave of it
            leverage = leverage * pl.coalesce(
                pl.selectors.by_name("unexplained", require_all=False), 1
            )
        return [-leverage.round_sig_figs(12), -confidence]

    def features(self, frame: pl.DataFrame) -> Features:
        """The effect is the share of Y's entropy that X removes: Smyth and Goodman's J-measure."""
        count, covered, total, known = columns(frame, *COUNTS)
        before, after = (
            _cross_entropy(count, covered, p) for p in (total / known, count / covered)
        )
        entropy, half = _cross_entropy(total, known, total / known), _TELLING_IN_TABLES
        if self.data.sort.sizes_vary:  # either item may be the rare one
            entropy = np.minimum(entropy, _cross_entropy(covered, known, covered / known))
            entropy, half = (
                entropy / (count / covered) ** 0.1,
                _TELLING_IN_BASKETS,
            )  # the surer wins
        effect = saturating(covered / known * (before - after) / entropy.clip(1e-12), half)
        return super().features(frame)._replace(effect=effect)

    def folding(self) -> Folding:
        def reach(ranked: pl.DataFrame, last: int) -> int:
            """Only rules as strong as the last listed are folded, so the search can stop there."""
            return max(int((ranked["leverage"] >= ranked["leverage"][last]).sum()), last + 1)

        return Folding(reach=reach if self.by_leverage else None)

    def notes(self, listing: Listing) -> list[Text]:
        if self.scope.all:
            return listing.notes()
        notes: list[Text] = []
        is_full = listing.frame.height == self.scope.length
        if listing.found.n_best and not (is_full and self.by_leverage):
            template = (
                "Only the {n:,} rules with the most leverage were considered. "
                "Give {--min-support} to consider all that reach it."
            )
            notes.append(Message(template, n=listing.found.n_best))
        hidden = {**self._unproductive(listing), **listing.hidden}
        notes += replace(listing, hidden=hidden).notes()
        cut = Message("These are the best {k:,}. {more}", k=self.scope.length, more=MORE)
        return [*notes, *([cut] if is_full else [])]

    def _unproductive(self, listing: Listing) -> dict[str, int]:
        """Count the rules that failed the test, and would have ranked among those listed."""
        if listing.frame.is_empty():
            return {}
        search, weakest = self._planned[0], listing.frame["leverage"].to_numpy().min()
        reason = "as strong, but not significantly better than a simpler rule"
        least = search.min_count
        if search.max_consequent > 1 and not search.own:
            least = max(least, int(weakest * listing.frame["known_count"].to_numpy().min()))
        passed = listing.among.filter(pl.col("leverage") >= weakest, evidence=SIGNIFICANT).height
        scope = self.scope.limited(_TALLIED)
        try:
            found = replace(search, scope=scope, min_count=least, log_critical=None).everything(
                weakest
            )
        except LimitError:
            return {} if self.floors else {f"or more {reason}": max(_TALLIED - passed, 0)}
        return {reason: self._passing(found).height - passed}

    def _why_none(self) -> Text:
        aimed = self.scope.is_aimed
        none = "No rule" + (" with the {--target} as its outcome" if aimed else "")
        if self.scope.all:
            advice = "Try a lower {--min-support} or {--min-confidence}."
            return Message(f"{none} meets the thresholds. {advice}")
        has_thresholds = bool(self.has_min_count or self.search.confidence or self.floors)
        return Message(
            none
            + (" that meets the thresholds" if has_thresholds else "")
            + " is significantly better than chance in these {n:,} rows, given how many were "
            + "tried. Try "
            + ("lower thresholds, or " if has_thresholds else "")
            + ("" if aimed else "{--target}, or ")
            + "{--all=True} for untested rules.",
            n=self.data.n_rows,
        )


def _cross_entropy(count: Ints, total: Ints, share: Floats) -> Floats:
    logs = np.log(np.array([share, 1 - share]).clip(1e-300))
    return np.asarray(-(count * logs[0] + (total - count) * logs[1]) / total)


def _floors(options: Options) -> dict[str, float]:
    floors, option = {}, flag("min")
    for name, value in options["min"] or ():
        name = one_of(option, measure_name(option, name), "measure", _MEASURES)
        if (floor := fraction(str(value))) is None:
            template = "{--min} {name} takes a number, not {text!r}."
            raise OptionError(Message(template, name=name, text=str(value)))
        floors[name] = float(floor)
    return floors
