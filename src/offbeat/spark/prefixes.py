"""What a kernel finds at a prefix itself, when the prefix's rows are too many to hold.

At one node a kernel asks little of the rows: how many hold each item, perhaps within a few classes
such as "Y" and "not Y". A few weighted rows can give the same answers, so the kernel runs on those.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from offbeat.data.arrays import Ints, Ragged
from offbeat.engine import goals
from offbeat.engine.local import run_search
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.engine.search import Records, Search

Path = tuple[int, ...]  # rising ranks
Query = list[int]  # item ids, as `Minable.count` takes them

_COUNTS = 1 << 20  # queries times items, in one batch


def under(search: Search, base: Path, firsts: Ints) -> Search:
    """Give the search for the patterns that start with `base` and then one of `firsts`."""
    plan = search.plan._replace(base=np.array(base, np.int32))
    if base:  # a pattern's minimum is its first item's
        plan = plan._replace(minimum=np.minimum(plan.minimum, plan.minimum[base[0]]))
    return replace(search, plan=plan, firsts=firsts)


def obstacle(search: Search) -> str | None:
    """Name the option that makes the kernel ask more of a prefix's rows than classes can tell."""
    if isinstance(search.goal, goals.ExceptionGoal) and search.goal.max_unless > 1:
        return "--max-unless"
    if isinstance(search.goal, goals.NegativeGoal) and search.goal.longest > 1:
        return "--max-length"
    return None


def next_items(search: Search, path: Path, counts: Ints) -> Ints:
    """Give the ranks by which the kernel's own walk would go on from a prefix."""
    plan, goal = search.plan, search.goal
    ranks = np.arange(path[-1] + 1, len(counts) if len(path) < plan.max_length else 0)
    wanted = counts[ranks] >= plan.minimum[path[0]]
    if isinstance(goal, goals.ItemsetGoal) and goal.max_spread >= 0:
        totals, held = goal.counts[ranks], goal.counts[list(path)]
        least, most = np.minimum(totals, held.min()), np.maximum(totals, held.max())
        wanted &= most - least <= goal.max_spread
        if goal.min_lift:
            wanted &= counts[ranks] * goal.n_rows // goal.min_lift >= least * most
    return np.asarray(ranks[wanted])


def stand_ins(size: int, counts: Ints) -> tuple[Ragged, Ints]:
    """Make rows of ranks whose weights add up to `size`, and to its count for each rank.

    The weights are 1, 2, 4, ... and a remainder, so that some of them add up to any count.
    """
    digits = (size + 1).bit_length() - 1
    rest = size - (2**digits - 1)
    takes_rest = counts >= 2**digits
    held = [(counts - rest * takes_rest) >> digit & 1 for digit in range(digits)]
    weights = [2**digit for digit in range(digits)]
    rows = [np.flatnonzero(row) for row in [*held, *[takes_rest] * (rest > 0)]]
    lengths = np.array([len(row) for row in rows], np.int64)
    values = np.concatenate([np.empty(0, np.int64), *rows])
    return Ragged.from_lengths(lengths, values), np.array(weights + [rest] * (rest > 0), np.int64)


class _Case(NamedTuple):
    """A dominant rule at a prefix, with the count of each rank in each class of its rows."""

    path: Path
    y: int
    usual: Ints
    unknown: Ints
    lacking: Ints


@dataclass(frozen=True, eq=False)
class Prefixes:
    data: Minable
    search: Search
    paths: Sequence[Path]
    run: Run

    @cached_property
    def counts(self) -> list[Ints]:
        """For each prefix, the count of each rank among its rows."""
        return list(self._extended([self._ids(path) for path in self.paths]))

    def findings(self) -> Iterator[tuple[Path, Records]]:
        if isinstance(self.search.goal, goals.AnomalyGoal):
            return ((case.path, self._with_usual(case)) for case in self._cases())
        if isinstance(self.search.goal, goals.ExceptionGoal):
            return self._exceptions()
        pairs = zip(self.paths, self.counts, strict=True)
        return ((path, self._run(path, [counts], self.search.goal)) for path, counts in pairs)

    def _exceptions(self) -> Iterator[tuple[Path, Records]]:
        """Y's classes find each I. What happens instead needs those that lack Y divided by I."""
        items, order = self.data.items, self.search.plan.order
        found, queries = [], []
        for case in self._cases():
            rules = self._with_usual(case).itemsets
            lacking = items.lacking(Ragged.singles(order[[case.y]])).values.tolist()
            for unless in rules.values[rules.offsets[1:] - 1].tolist():
                found.append((case, unless))
                queries.append([*self._ids(case.path), unless, *lacking])
        for (case, unless), both in zip(found, self._extended(queries), strict=True):
            goal = self._only(case.y)._replace(can_interact=order == unless)
            classes = [case.usual, case.unknown, both, case.lacking - both]
            yield case.path, self._run(case.path, classes, goal)

    def _cases(self) -> Iterator[_Case]:
        marker = self.search.plan.marker
        rules = [
            (path, y, counts)
            for path, counts in zip(self.paths, self.counts, strict=True)
            for y in self._dominant(path, counts)
        ]
        within = self._extended(
            [
                self._ids((*path, rank))
                for path, y, _ in rules
                for rank in (y, marker[y])
                if rank >= 0
            ]
        )
        for path, y, counts in rules:
            usual = next(within)
            unknown = next(within) if marker[y] >= 0 else np.zeros_like(counts)
            yield _Case(path, y, usual, unknown, counts - usual - unknown)

    def _dominant(self, path: Path, counts: Ints) -> list[int]:
        plan, goal = self.search.plan, self.search.goal
        known = counts[path[0]] - np.where(plan.marker >= 0, counts[plan.marker], 0)
        usual = goal.can_be_usual & (counts >= plan.minimum[path[0]]) & (counts < known)
        # The kernel has the last word, so a Y that rounding lets in does no harm.
        confident = counts + 1 >= known * (goal.numerator / goal.denominator)
        return list(map(int, np.flatnonzero(usual & confident)))

    def _with_usual(self, case: _Case) -> Records:
        return self._run(case.path, [case.usual, case.unknown, case.lacking], self._only(case.y))

    def _only(self, y: int) -> Any:
        return self.search.goal._replace(can_be_usual=np.arange(len(self.search.plan.order)) == y)

    def _ids(self, path: Path) -> Query:
        return [int(self.search.plan.order[rank]) for rank in path]

    def _extended(self, queries: Sequence[Query]) -> Iterator[Ints]:
        """Give, for each query, the count of each rank among its rows."""
        order = self.search.plan.order
        step = 1 + _COUNTS // max(len(order), 1)
        for start in range(0, len(queries), step):
            some = Ragged.from_lists(queries[start : start + step])
            each = some.take(np.repeat(np.arange(len(some)), len(order)))
            counts = self.data.count(each & Ragged.singles(np.tile(order, len(some))), self.run)
            yield from counts.reshape(len(some), len(order))

    def _run(self, path: Path, classes: Sequence[Ints], goal: Any) -> Records:
        search = under(self.search, path[:-1], np.array(path[-1:]))
        search = replace(search, plan=search.plan._replace(max_length=len(path)), goal=goal)
        # Every row holds the prefix, so the count of one of its ranks is the size of a class.
        parts = [stand_ins(int(counts[path[0]]), counts) for counts in classes]
        rows = Ragged.stack([rows for rows, _ in parts])
        weights = np.concatenate([weights for _, weights in parts])
        ids = rows.with_values(search.plan.order[rows.values])
        return run_search(search, ids, replace(self.run, threads=1), weights)[0]
