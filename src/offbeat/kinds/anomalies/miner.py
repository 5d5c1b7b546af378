"""Find what takes the place of the usual outcome in the few rows that lack it."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Ints, Ragged
from offbeat.engine import goals
from offbeat.engine.running import Run
from offbeat.engine.search import Search
from offbeat.errors import LimitError
from offbeat.kinds.anomalies.definition import COUNTS, TELLING_SCORE, is_anomalous, scored
from offbeat.kinds.anomalies.finding import Anomaly
from offbeat.kinds.anomalies.ordered.miner import OrderedAnomalyMiner
from offbeat.kinds.base.features import Features, saturating
from offbeat.kinds.base.listing import Candidates, Filter, Listing, Test
from offbeat.kinds.base.miner import Miner
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.base.thresholds import RULE_ADVICE
from offbeat.kinds.shared.counting import columns, known_counts
from offbeat.kinds.shared.dominant import NEXT_RANGE, DominantRuleMiner
from offbeat.kinds.shared.order import next_ranges
from offbeat.kinds.shared.strata import strata_of
from offbeat.kinds.shared.unknowns import UNKNOWN
from offbeat.text.messages import Message, Text

_TALLIED = 1_000_000  # hidden rules are counted up to here, since they only go into a note
_EDGE = 0.25  # the mean rank of rows that all lie in the outer half of a range


class AnomalyMiner(DominantRuleMiner):
    finding: ClassVar[Anomaly] = Anomaly()
    kernels = (goals.ITEMSETS, goals.ANOMALIES)
    rankings: ClassVar = dict.fromkeys(["score", *COUNTS], True)

    @classmethod
    def of(cls, scope: Scope) -> Miner:
        return (OrderedAnomalyMiner if scope.data.sort.is_ordered else cls)(scope)

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self.least: int = self.options["min_anomaly_count"]

    def candidates(self) -> Iterator[Candidates]:
        frame = self._search(self.scope.run) if self.scope.all else self._with_plain[0]
        why_none = Message(
            "No rule that {demands} has {least:,} or more deviating rows with something of their "
            "own in common. Try a lower {--min-support} or {--min-confidence}.",
            demands=self.demands(),
            least=self.least,
        )
        yield self.found(scored(frame), is_anomalous(self.confidence, self.least), why_none)

    @cached_property
    def _with_plain(self) -> tuple[pl.DataFrame, int]:
        """Add the rules with no X. Where rules flood, also give the least number that there are."""
        run = self.scope.run
        plain, tally = self._unconditional(), self.scope.limited(min(run.max_results, _TALLIED)).run
        try:
            return pl.concat([plain, self._search(tally)]), 0
        except LimitError:
            # Lopsided columns repeat their own second value under every X. Stop counting those.
            variable, obvious = self.data.items.variable, self._other_values.copy()
            y, a = columns(plain, "usual", "anomaly")
            obvious[y[variable[y] == variable[a]]] = a[variable[y] == variable[a]]
            frame = pl.concat([plain, self._search(run, obvious)])
            return frame, max(tally.max_results, frame.height)

    def _search(self, run: Run, obvious: Ints | None = None) -> pl.DataFrame:
        """`obvious` gives, for each Y, an A that is not wanted with it, or -1."""
        plan, firsts = self.plan(self.least)
        rank_of = np.full(len(self.data.items) + 1, -1)
        rank_of[plan.order] = np.arange(len(plan.order))
        goal = goals.AnomalyGoal(
            *self.confidence.as_integer_ratio(),
            min(self.least, self.data.n_rows + 1),
            self.scope.targets[plan.order],
            self.scope.allowed[plan.order],
            np.full(len(plan.order), -1) if obvious is None else rank_of[obvious[plan.order]],
        )
        search = Search(goals.ANOMALIES, plan, goal, firsts, "anomalous rules", RULE_ADVICE)
        frame = self.data.search(search, run).to_frame("antecedent")
        return frame.with_columns(pl.col("usual", "anomaly").cast(pl.Int32))

    def _unconditional(self) -> pl.DataFrame:
        """Give the anomalous rules with an empty X, which no projection holds."""
        scope, counts, known = self.scope, self.data.item_counts, known_counts(self.data)
        above, below = self.confidence.as_integer_ratio()
        usual = np.flatnonzero(
            scope.targets
            & (counts >= self.min_count)
            & (counts * below >= known * above)
            & (known - counts >= self.least)
        )
        # A must be in most of the rows that lack Y.
        odd, others = scope.frequent(self.least), (known - counts)[usual, None]
        y, a = np.nonzero(counts[odd] * below >= others * above)
        pairs = pl.DataFrame(
            {
                "antecedent": Ragged.from_lengths(np.zeros(len(y), int), y[:0]).to_series(),
                "usual": usual[y].astype(np.int32),
                "anomaly": odd[a].astype(np.int32),
            }
        )
        frame = self.finding.recount(self.data, pairs, scope.run)
        return frame.filter(is_anomalous(self.confidence, self.least)).select(
            *pairs.columns, *COUNTS, UNKNOWN
        )

    @cached_property
    def _other_values(self) -> Ints:
        """For each item, give the one other that its column has whenever it lacks it, or -1."""
        items, counts = self.data.items, self.data.item_counts
        # An item that several columns share says that they don't apply, and is no alternative.
        shared = items.names.is_in(
            [item.name for same in self.scope.ties.same_rows for item in same]
        )
        is_shared = shared.to_numpy()
        values = np.flatnonzero(~items.is_unknown & (counts > 0) & ~is_shared)
        applies = (
            known_counts(self.data)
            - np.bincount(items.variable, counts * is_shared, len(items))[items.variable]
        )
        values = values[np.bincount(items.variable[values])[items.variable[values]] == 2]
        pairs = values[np.argsort(items.variable[values], kind="stable")].reshape(-1, 2)
        pairs = pairs[counts[pairs].sum(axis=1) == applies[pairs[:, 0]]]
        other = np.full(len(items), -1)
        other[pairs] = pairs[:, ::-1]
        return other

    def filters(self) -> list[Filter]:
        return [
            Filter("where A is just the column's other value", self._is_other_value),
            Filter(NEXT_RANGE, self._is_next_range),
            *super().filters(),
            Filter("whose rows are at the edge of X", self._at_edge, "best"),
        ]

    def _is_other_value(self, frame: pl.DataFrame) -> Bools:
        y, a = columns(frame, "usual", "anomaly")
        return np.asarray(self._other_values[y] == a)

    def _is_next_range(self, frame: pl.DataFrame) -> Bools:
        y, a = columns(frame, "usual", "anomaly")
        return np.asarray((next_ranges(self.data.items)[y] == a[:, None]).any(axis=1))

    def _at_edge(self, frame: pl.DataFrame) -> Bools:
        """Mark the rules whose deviating rows crowd at one end of a range in X: a smooth trend."""
        items, marked = self.data.items, np.zeros(frame.height, bool)
        x, y, _ = self.finding.parts(frame)
        covered, odd = x & items.known(y), self.finding.rows(frame, items)
        ranges = x.keep(items.is_range[x.values])
        variables = items.variable[ranges.values]
        for variable in np.unique(variables).tolist():
            owners, own = (one[variables == variable] for one in (ranges.owners, ranges.values))
            queries = Ragged.stack([covered.take(owners), odd.take(owners)])
            strata = strata_of(self.data, items.subjects[variable])
            rows, hits = self.data.tally(queries, [strata], self.scope.run).reshape(2, len(own), -1)
            # The mean rank of the deviating rows among X's, from 0 to 1.
            ranks = (rows.cumsum(axis=1) - rows / 2) / rows.sum(axis=1, keepdims=True)
            mean = (ranks * hits).sum(axis=1) / hits.sum(axis=1)
            has_low, has_high = (
                items.frame[end].is_not_null().to_numpy()[own] for end in ("low", "high")
            )
            marked[owners[(has_low & (mean < _EDGE)) | (has_high & (mean > 1 - _EDGE))]] = True
        return marked

    def features(self, frame: pl.DataFrame) -> Features:
        """The effect is how rare and even the deviation is, and how little A could be guessed."""
        counts, variable = self.data.item_counts, self.data.items.variable
        y, a, odd = columns(frame, "usual", "anomaly", "anomaly_count")
        runner_up = counts[a] / (known_counts(self.data) - counts)[y].clip(1)
        # An A from another column is telling only as far as it is peculiar to these rows.
        unguessed = np.where(variable[y] == variable[a], 1 - runner_up**2, np.sqrt(odd / counts[a]))
        effect = saturating(frame["score"], TELLING_SCORE) * unguessed
        return super().features(frame)._replace(effect=effect)

    def test(self, frame: pl.DataFrame) -> Test:
        anomalies = math.log(max(len(self.scope.frequent(self.least)), 1))
        rules = self.log_dominant_rules(shortest=0)[frame["antecedent"].list.len().to_numpy()]
        return Test(self.finding.log_p(self.data, frame, self.scope.run), rules + anomalies)

    def notes(self, listing: Listing) -> list[Text]:
        if not self.scope.all and (n_flooding := self._with_plain[1]):
            reason = "or more that are tautologies, or that a shorter rule says"
            listing = replace(listing, hidden={reason: n_flooding - listing.among.height})
        return listing.notes()
