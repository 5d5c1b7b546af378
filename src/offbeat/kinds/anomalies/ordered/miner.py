"""Grow the frequent runs an event at a time, and look at what follows each."""

import math
from collections.abc import Iterator
from itertools import count
from typing import ClassVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Ints, Ragged
from offbeat.engine.runs import Level, followers
from offbeat.engine.search import too_many
from offbeat.kinds.anomalies.definition import COUNTS, TELLING_SCORE, is_anomalous
from offbeat.kinds.anomalies.ordered.finding import OrderedAnomaly, scored
from offbeat.kinds.base.features import Features, Footprint, Topic, saturating
from offbeat.kinds.base.listing import Candidates, Filter, Test
from offbeat.kinds.base.narrowing import MAX_ANTECEDENT, lowest_min_count
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.base.thresholds import RULE_ADVICE, both_ways, least_count
from offbeat.kinds.shared.runs import RunMiner
from offbeat.text.messages import Message, Text
from offbeat.text.wording import counted


class OrderedAnomalyMiner(RunMiner):
    finding: ClassVar[OrderedAnomaly] = OrderedAnomaly()
    rankings: ClassVar = dict.fromkeys(["score", *COUNTS], True)

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        n_rows, options = self.data.n_rows, self.options
        self.min_count = least_count(options, n_rows) or lowest_min_count(scope)
        self.least, self.confidence = options["min_anomaly_count"], options["min_confidence"]
        self.longest = options["max_antecedent"] or (None if scope.all else MAX_ANTECEDENT)

    def candidates(self) -> Iterator[Candidates]:
        run, frames = self.scope.run, []
        stems: Ints = np.zeros((1, 0), np.int32)
        for length in count():
            [level] = followers(self.data, Ragged.from_matrix(stems), 1, run)
            n_tests = max(len(stems) * len(np.unique(level.last)), 1)
            log_tests = math.log(n_tests * (self.longest or 1))
            frames.append(self._rules(stems, level).with_columns(log_tests=log_tests))
            goes_on = (level.count >= self.min_count + self.least) & ~self.is_excluded[level.last]
            goes_on &= level.last != self.alphabet.end
            if length == self.longest or not goes_on.any():
                break
            stems = np.column_stack([stems[level.prefix[goes_on]], level.last[goes_on]])
            if sum(map(len, frames)) > run.max_results or stems.size > 10 * run.max_results:
                break
        found = pl.concat(frames)
        if found.height > run.max_results or (length != self.longest and goes_on.any()):
            raise too_many("anomalous rules", RULE_ADVICE, run)
        yield Candidates(
            scored(found[frames[0].height * self.scope.all :]),  # there X is never empty
            parameters=both_ways(self.min_count, self.data.n_rows)
            | {"max_antecedent": self.longest},
            why_none=self._why_none(),
        )

    def _rules(self, stems: Ints, level: Level) -> pl.DataFrame:
        totals = np.bincount(level.prefix, level.count, len(stems)).astype(np.int64)
        above, below = self.confidence.as_integer_ratio()
        counts, is_allowed = level.count.astype(np.int64), ~self.is_excluded[level.last]
        is_usual = (counts >= self.min_count) & (counts * below >= totals[level.prefix] * above)

        def steps(chosen: Bools, name: str) -> pl.DataFrame:
            own = {name: self.item_of[level.last[chosen]], f"{name}_count": counts[chosen]}
            return pl.DataFrame({"stem": level.prefix[chosen], **own})

        is_odd = is_allowed & (counts >= self.least)
        odd = steps(is_odd, "anomaly").with_columns(sequence_count=level.cases[is_odd].astype(int))
        pairs = steps(is_allowed & is_usual & self.is_target[level.last], "usual").join(odd, "stem")
        stem = pairs["stem"].to_numpy()
        pairs = pairs.with_columns(
            antecedent=self.as_items(stems[stem]),
            other_count=totals[stem] - pairs["usual_count"].to_numpy(),
            overlap_count=0 * totals[stem],
        )
        is_found = is_anomalous(self.confidence, self.least) & (
            pl.col("usual") != pl.col("anomaly")
        )
        return pairs.filter(is_found).select(*self.finding.identity, *COUNTS, "sequence_count")

    def filters(self) -> list[Filter]:
        has_enough = self.data.n_rows >= self.least
        return [
            Filter("that a shorter rule already says", self._has_shorter),
            Filter(
                "that rest on a single sequence",
                lambda frame: (frame["sequence_count"] == 1).to_numpy() & has_enough,
            ),
        ]

    def _has_shorter(self, frame: pl.DataFrame) -> Bools:
        rules = [(y, a, *x) for x, y, a in frame.select(self.finding.identity).iter_rows()]
        every = set(rules)
        has_shorter = [
            any(rule[:2] + rule[start:] in every for start in range(3, len(rule) + 1))
            for rule in rules
        ]
        return np.array(has_shorter, bool)

    def test(self, frame: pl.DataFrame) -> Test:
        return Test(
            self.finding.log_p(self.data, frame, self.scope.run, self.scope.unit),
            frame["log_tests"].to_numpy(),
            lambda passed: passed["sequence_count"].to_numpy() >= np.int64(self.least),
        )

    def ranking(self) -> list[pl.Expr]:
        x = pl.col("antecedent")
        return [-pl.col("score"), x.list.len(), x, pl.col("usual"), pl.col("anomaly")]

    def features(self, frame: pl.DataFrame) -> Features:
        return Features(Topic.DEVIATION, saturating(frame["score"], TELLING_SCORE), closeness=1)

    def footprints(self, frame: pl.DataFrame) -> list[Footprint]:
        """The step to the anomaly is one fact, and so is any plain link between the events."""
        found, names = [], self.data.items.names
        for x, y, a in frame.select(self.finding.identity).iter_rows():
            step = frozenset([("step", *(names[i] for i in (*x[-1:], a)))])
            links = {frozenset([names[a], names[i]]) for i in (*x, y)}
            found.append(Footprint(frozenset([*x, y, a]), step | links, step))
        return found

    def _why_none(self) -> Text:
        return Message(
            "No run is followed by one event {confidence:g}% of the time, and {times} or "
            "more, while the other times have {least:,} or more of another in common. "
            "Try a lower {--min-count} or {--min-confidence}.",
            confidence=float(self.confidence * 100),
            times=counted(self.min_count, "time"),
            least=self.least,
        )
