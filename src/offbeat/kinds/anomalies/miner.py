"""Find what takes the place of the usual outcome in the few rows that lack it."""

import math
from collections.abc import Iterator, Mapping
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
from offbeat.kinds.anomalies.finding import COUNTS, Anomaly, is_anomalous, scored
from offbeat.kinds.base.miner import Candidates, Listing, Test
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.base.thresholds import RULE_ADVICE
from offbeat.kinds.shared.counting import columns, known_counts
from offbeat.kinds.shared.dominant import DominantRuleMiner
from offbeat.text.messages import Message, Text

_TALLIED = 1_000_000  # hidden rules are counted up to here, since they only go into a note


class AnomalyMiner(DominantRuleMiner):
    finding: ClassVar[Anomaly] = Anomaly()
    rankings: ClassVar = dict.fromkeys(["score", *COUNTS], True)
    is_one_search = True
    scan_turn = 2

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self.least: int = self.options["min_anomaly_count"]
        self.n_flooding = 0  # the least number of rules, if there were too many to count

    def candidates(self) -> Iterator[Candidates]:
        run = self.scope.run
        if self.scope.all:
            yield Candidates(self._search(run))
            return
        plain, tally = self._unconditional(), self.scope.limited(min(run.max_results, _TALLIED)).run
        try:
            frame = pl.concat([plain, self._search(tally)])
        except LimitError:
            # Lopsided columns repeat their own second value under every X. Stop counting those.
            variable, obvious = self.data.items.variable, self._other_values.copy()
            y, a = columns(plain, "usual", "anomaly")
            obvious[y[variable[y] == variable[a]]] = a[variable[y] == variable[a]]
            frame = pl.concat([plain, self._search(run, obvious)])
            self.n_flooding = max(tally.max_results, frame.height)
        yield Candidates(frame)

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
            *pairs.columns, *COUNTS
        )

    @cached_property
    def _other_values(self) -> Ints:
        """For each item, give the one other that its column has whenever it lacks it, or -1."""
        items, counts = self.data.items, self.data.item_counts
        values = np.flatnonzero(~items.is_unknown & (counts > 0))
        values = values[np.bincount(items.variable[values])[items.variable[values]] == 2]
        pairs = values[np.argsort(items.variable[values], kind="stable")].reshape(-1, 2)
        pairs = pairs[counts[pairs].sum(axis=1) == known_counts(self.data)[pairs[:, 0]]]
        other = np.full(len(items), -1)
        other[pairs] = pairs[:, ::-1]
        return other

    def trivial(self, frame: pl.DataFrame) -> Mapping[str, Bools]:
        y, a = columns(frame, "usual", "anomaly")
        return {"where A is just the column's other value": self._other_values[y] == a}

    def measured(self, frame: pl.DataFrame) -> pl.DataFrame:
        return scored(frame)

    def test(self, frame: pl.DataFrame) -> Test:
        anomalies = math.log(max(len(self.scope.frequent(self.least)), 1))
        rules = self.log_dominant_rules(shortest=0)[frame["antecedent"].list.len().to_numpy()]
        return Test(self.finding.log_p(self.data, frame, self.scope.run), rules + anomalies)

    def closing_notes(self, listing: Listing) -> list[Text]:
        if self.n_flooding:
            reason = "or more that are tautologies, or that a shorter rule says"
            listing = replace(listing, hidden={reason: self.n_flooding - listing.among.height})
        return super().closing_notes(listing)

    def why_none(self) -> Text:
        return Message(
            "No rule that {demands} has {least:,} or more deviating rows with something of their "
            "own in common. Try a lower {--min-support} or {--min-confidence}.",
            demands=self.demands(),
            least=self.least,
        )
