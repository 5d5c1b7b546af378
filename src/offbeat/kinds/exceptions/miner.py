"""Find what overturns a rule, though it is harmless alone."""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import ClassVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints, Ragged
from offbeat.engine import goals
from offbeat.engine.goals import NEVER
from offbeat.engine.search import Search, as_ranks, dictionary_order, too_many
from offbeat.errors import LimitError
from offbeat.kinds.base.features import Features, is_outcome, saturating
from offbeat.kinds.base.listing import SIGNIFICANT, Candidates, Filter, Test
from offbeat.kinds.base.narrowing import BUDGET, MAX_ANTECEDENT, Affordable, default_min_count
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.base.simpler import worst_against_simpler
from offbeat.kinds.base.thresholds import count_of, least_count
from offbeat.kinds.exceptions.finding import COUNTS, ExceptionRule, Thresholds, scored
from offbeat.kinds.rules.search import RuleSearch
from offbeat.kinds.shared.counting import columns, with_counts
from offbeat.kinds.shared.dominant import DominantRuleMiner
from offbeat.kinds.shared.own_thresholds import OwnThresholds
from offbeat.kinds.shared.unknowns import UNKNOWN
from offbeat.options.option import Options
from offbeat.stats.significance import ALPHA, log_layered_tests, log_p_values
from offbeat.text.messages import Message, Text, flag

# Lower than for anomalies: X and I can each be uncommon, as two medicines are.
_TABLE_SUPPORT = Fraction(1, 100)
_TELLING_SCORE = 60  # bits
_ADVICE = Message(
    "Raise {--min-support} or {--min-exception-count}, "
    "or lower {--max-antecedent} or {--max-unless}."
)


class ExceptionMiner(DominantRuleMiner):
    finding: ClassVar[ExceptionRule] = ExceptionRule()
    kernels = (goals.ITEMSETS, goals.EXCEPTIONS)
    rankings: ClassVar = dict.fromkeys(["score", *COUNTS], True)
    budget = BUDGET / 3  # each dominant rule has a search of its own

    @classmethod
    def scan_attempts(cls, affordable: Affordable) -> Iterator[Options]:
        for options in super().scan_attempts(affordable):
            # On a table its own least count is lower.
            yield (
                {**options, "min_count": None} if affordable.scope.data.sort.has_cells else options
            )

    def __init__(self, scope: Scope) -> None:
        data, options, lower = scope.data, scope.options, None
        if data.sort.has_cells and least_count(options, data.n_rows) is None:
            length = options["max_antecedent"] or MAX_ANTECEDENT
            lower = default_min_count(scope, length, lowest=count_of(_TABLE_SUPPORT, data.n_rows))
        super().__init__(scope, lower)
        confidence = options["min_exception_confidence"] or self.confidence
        self.least = Thresholds.of({**options, "min_exception_confidence": confidence})
        self.max_unless: int = options["max_unless"]
        # Only a lax reference rule lets I overturn Y with no X at all.
        self.needs_x = self.least.max_reference_confidence < confidence

    def candidates(self) -> Iterator[Candidates]:
        frame = self._search()
        if not (self.scope.all or self.needs_x):
            frame = pl.concat([self._unconditional(frame), frame])
        found = self.found(self._measured(frame), self.least.are_met(), self._why_none())
        own = {"min_exception_confidence": self.least.min_exception_confidence}
        yield found._replace(parameters={**found.parameters, **own})

    def _search(self) -> pl.DataFrame:
        scope, data, is_table = self.scope, self.data, self.data.sort.has_cells
        least = min(self.least.min_exception_count, data.n_rows + 1)
        # What happens instead may be rarer than the exceptions are.
        plan, firsts = self.plan(1 if is_table else least // 2 + 1)
        references = self._references(plan.order)
        goal = goals.ExceptionGoal(
            *self.confidence.as_integer_ratio(),
            *self.least.min_exception_confidence.as_integer_ratio(),
            min_exception_count=least,
            max_unless=min(self.max_unless, max(len(plan.order), 1)),
            extends_exceptions=scope.all,
            is_table=is_table,
            can_be_usual=scope.targets[plan.order],
            can_interact=scope.allowed[plan.order],
            variable=data.items.variable[plan.order],
            checks_reference=self.least.max_reference_confidence < 1,
            reference_offsets=references.offsets,
            references=references.values,
        )
        search = Search(goals.EXCEPTIONS, plan, goal, firsts, "exception rules", _ADVICE)
        itemsets, fields = data.search(search, scope.run)
        starts = itemsets.offsets[1:] - fields["n_unless"]
        in_unless = np.arange(len(itemsets.values)) >= np.repeat(starts, itemsets.lengths)
        # A range that overlaps Y is not what happens instead of it.
        outcomes = Ragged.singles(fields["usual"]) & Ragged.singles(fields["instead"].clip(0))
        named = pl.lit(pl.Series((fields["instead"] >= 0) & ~data.items.overlapping(outcomes)))
        return pl.DataFrame(fields).select(
            itemsets.keep(~in_unless).to_series("antecedent"),
            pl.col("usual").cast(pl.Int32),
            itemsets.keep(in_unless).to_series("unless"),
            pl.when(named).then(pl.col("instead").cast(pl.Int32)),
            *COUNTS[:4],
            pl.when(named).then("instead_count"),
            UNKNOWN,
        )

    def _references(self, order: Ints) -> Ragged:
        """Catalogue each Y with each I that is harmless alone, which is the rule I → Y."""
        *_, harm, n_exceptions = self.least
        if harm == 1:
            return Ragged.from_lists([])
        least = min(math.ceil(n_exceptions * (1 - harm) / harm), NEVER)
        usual = self.scope.targets & (self.data.item_counts >= self.min_count)
        wide = replace(self.scope.roomy(), targets=usual)
        search = RuleSearch(wide, least, 1 - harm, self.max_unless, 1, False, OwnThresholds())
        try:
            rules = search.everything()
        except LimitError:
            advice = "Raise {--min-exception-count}, lower {--max-unless}, or give a {--target}."
            raise too_many("candidates for I", Message(advice), wide.run) from None
        rules = rules.filter(pl.col("antecedent_count") - pl.col("count") >= n_exceptions)
        y, i = (as_ranks(Ragged.from_series(rules[n]), order) for n in ("consequent", "antecedent"))
        keys = y & i
        return keys.take(dictionary_order(keys))

    def _unconditional(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Give those of the exceptions that hold with an empty X too."""
        cores = frame.sort("instead_count", descending=True, nulls_last=True, maintain_order=True)
        cores = cores.unique(["usual", "unless"], keep="first", maintain_order=True)
        cores = cores.with_columns(antecedent=pl.lit([], pl.List(pl.Int32)))
        counted = self.finding.recount(self.data, cores, self.scope.run)
        return counted.filter(self.least.are_met()).select(frame.columns)

    def _measured(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Add the reference rule's counts, which many rules share."""
        cores = frame.select(self.finding.identity).unique(["usual", "unless"])
        cores = self._counted(cores, COUNTS[4:]).drop("antecedent")
        return scored(frame.join(cores, on=["usual", "unless"], maintain_order="left"))

    def _counted(self, rules: pl.DataFrame, names: tuple[str, ...]) -> pl.DataFrame:
        queries = self.finding.queries(rules, self.data.items)
        return with_counts(rules, self.data, self.scope.run, **{n: queries[n] for n in names})

    def test(self, frame: pl.DataFrame) -> Test:
        interacting = self.data.items.variable[self.scope.frequent(self.least.min_exception_count)]
        x, _, i = self.finding.parts(frame)
        log_tests = self.log_dominant_rules(shortest=int(self.needs_x))[x.lengths]
        log_tests += log_layered_tests(interacting, self.max_unless, 1)[i.lengths]
        return Test(self.finding.log_p(self.data, frame, self.scope.run), log_tests, self._confirms)

    def _confirms(self, significant: pl.DataFrame) -> Bools:
        """Each item of X must clearly move one of the two shares.

        Among many items, some will nudge a near miss over a threshold by luck.
        """
        counts = columns(significant, *COUNTS[:4])

        def against(places: Ints, simpler: pl.DataFrame) -> Floats:
            usual, x, both, exceptions = (count[places] for count in counts)
            other = columns(self._counted(simpler, COUNTS[:4]), *COUNTS[:4])
            return np.minimum(
                log_p_values(usual, x, other[0], other[1]),
                log_p_values(exceptions, both, other[3], other[2]),
            )

        log_p = worst_against_simpler(self.finding, significant, against, only="antecedent")
        n_items = max(len(self.scope.frequent(self.min_count)), 1)
        return np.asarray(log_p <= math.log(ALPHA / n_items))

    def features(self, frame: pl.DataFrame) -> Features:
        """The effect is how far the share turns from X's or I's own, and in how many rows."""
        usual, x, both, exceptions, i, i_lacking = map(pl.col, COUNTS)
        alone = pl.max_horizontal(
            (x - usual - exceptions) / (x - both), (i_lacking - exceptions) / (i - both)
        )
        turn = (exceptions / both - alone.fill_nan(0.5)).clip(0)
        effect = frame.select(turn).to_series().to_numpy() * saturating(
            frame["score"], _TELLING_SCORE
        )
        return super().features(frame)._replace(effect=effect)

    def filters(self) -> list[Filter]:
        return [
            *super().filters(),
            Filter("that tell another backwards, from its outcome", self._is_backwards, "ranked"),
            Filter("that differ from a better one only in part of X", self._varies_x, "ranked"),
        ]

    def _varies_x(self, ranked: pl.DataFrame) -> Bools:
        """Mark a rule when a better one has the same Y and I, and some of its X."""
        x = Ragged.from_series(ranked["antecedent"])
        uses = ranked.select("usual", "unless")[x.owners].with_columns(item=x.values)
        repeated = ~uses.select(pl.struct(pl.all()).is_first_distinct()).to_series().to_numpy()
        return x.keep(repeated).lengths > 0

    def _is_backwards(self, frame: pl.DataFrame) -> Bools:
        """Mark a rule that has the outcome as a condition, where another has it as its result.

        The same three items can be told in any order, and the scores of those differ by luck.
        """
        x, _, i = self.finding.parts(frame)
        is_forwards = pl.Series(is_outcome(self.scope)[frame["usual"].to_numpy()])
        rules = frame.select(
            items=(x & i & self.finding.instead(frame)).sorted().to_series(),
            is_forwards=is_forwards,
            is_sure=pl.col("evidence") == SIGNIFICANT,
        )
        as_sure = pl.col("is_sure") | ~pl.col("is_sure").any()
        has_forwards = (pl.col("is_forwards") & as_sure).any().over("items")
        return rules.select(has_forwards & ~pl.col("is_forwards")).to_series().to_numpy()

    def _why_none(self) -> Text:
        return Message(
            "No rule that {demands} is overturned in {least:,} or more rows by something that is "
            "harmless alone. Try a lower {--min-confidence} or {--min-exception-count}, "
            "or {longer}.",
            demands=self.demands(),
            least=self.least.min_exception_count,
            longer=flag("max_unless", self.max_unless + 1),
        )
