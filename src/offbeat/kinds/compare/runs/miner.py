"""Try every event, and every frequent run, for a difference between the sides."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Ints, Ragged
from offbeat.engine.runs import followers
from offbeat.engine.search import too_many
from offbeat.kinds.base.listing import Candidates, Filter
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.compare.base import FEWEST, BaseDifferenceMiner
from offbeat.kinds.compare.runs.finding import RunDifference
from offbeat.kinds.compare.sides import with_sides
from offbeat.kinds.compare.statistics import SLIGHT, shift_of
from offbeat.kinds.shared.runs import RunMiner
from offbeat.text.messages import Message

_COMPARED = 200  # of the best events, each with each


class RunDifferenceMiner(BaseDifferenceMiner, RunMiner):
    finding: ClassVar[RunDifference] = RunDifference()

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self.least = self.options["min_count"] or FEWEST

    def candidates(self) -> Iterator[Candidates]:
        run, end, found = self.scope.run, self.alphabet.end, []
        stems: Ints = np.zeros((1, 0), np.int32)
        n_tests = np.ones(self.longest + 1)
        for length in range(1, self.longest + 1):
            [level] = followers(self.data, Ragged.from_matrix(stems), 1, run)
            is_kept = ~self.is_excluded[level.last] & ((level.count >= self.least) | (length == 1))
            is_kept &= (level.last != end) | (length > 1 and not self.alphabet.column)
            runs = np.column_stack([stems[level.prefix[is_kept]], level.last[is_kept]])
            found.append(self.as_items(runs[self.is_target[runs].any(axis=1)]))
            n_tests[length] = max(len(found[-1]), 1)
            if sum(map(len, found)) > run.max_results:
                raise too_many("runs", Message("Raise {--min-count}."), run)
            if not len(stems := runs[runs[:, -1] != end]):
                break
        frame = with_sides(pl.concat(found).to_frame("items"), self.scope)
        parameters = {"min_count": self.least, "layout": "sequences"}
        yield self.found(frame, n_tests, self._is_news())._replace(parameters=parameters)

    def _is_news(self) -> pl.Expr:
        """An event that is new or gone is told however rare, unless many events are that rare."""
        counts, is_event = (
            self.data.item_counts,
            self.data.items.frame["column"].is_null().to_numpy(),
        )
        is_settled = bool(np.count_nonzero(is_event & (counts == 1)) <= 1)
        return pl.col("form").is_in(["new", "gone"]) & is_settled

    def ranking(self) -> list[pl.Expr]:
        return [*super().ranking(), pl.col("items").list.len(), pl.col("items")]

    def filters(self) -> list[Filter]:
        return [
            Filter("too slight to matter", _is_slight, "ranked"),
            Filter("that a listed difference accounts for", self._is_echo, "ranked"),
        ]

    def _is_echo(self, ranked: pl.DataFrame) -> Bools:
        """What follows a run is one fact. So is a step, whatever comes before or after it."""
        told, is_echo = set[tuple[int | None, ...]](), self._move_with_a_better_event(ranked)
        for i in np.flatnonzero(~is_echo).tolist():
            run = tuple(ranked["items"][i])
            parts = {
                run[start : start + size] for size in (2, 3) for start in range(len(run) - size + 1)
            }
            following = {(*run[:-1], None)} if len(run) > 1 else set()
            # A step to an event whose own share has moved is how that event comes.
            leads = {run[-1:]} | ({run[-2:-1]} if len(run) > 2 else set())
            is_echo[i] = not told.isdisjoint(parts | following | leads)
            told |= set() if is_echo[i] else {run, run[-2:], *following}
        return is_echo

    def _move_with_a_better_event(self, ranked: pl.DataFrame) -> Bools:
        """Mark the events that are in nearly the same sequences, or missing from the same."""
        places = np.flatnonzero((ranked["items"].list.len() == 1) & ~ranked["by_place"])[:_COMPARED]
        events, counts = ranked["consequent"].to_numpy()[places], self.data.item_counts
        rarer = np.where(2 * counts[events] > self.data.n_rows, ~events, events)
        sizes = np.minimum(counts[events], self.data.n_rows - counts[events])
        later, better = np.tril_indices(len(places), -1)
        both = self.data.count(
            Ragged.singles(rarer[later]) & Ragged.singles(rarer[better]), self.scope.run
        )
        marked = np.zeros(ranked.height, bool)
        marked[places[later[5 * both >= 4 * (sizes[later] + sizes[better] - both)]]] = True
        return marked


def _is_slight(frame: pl.DataFrame) -> Bools:
    a, m, b, n = (one + 0.5 for one in shift_of(frame))
    return np.asarray(abs(np.log(a * (n - b + 0.5) / (b * (m - a + 0.5)))) < SLIGHT)
