"""What a kernel finds at a prefix itself, when the prefix's rows are too many to hold.

At one node a kernel asks little of the rows: how many hold each item, perhaps within a few classes
such as "Y" and "not Y". A few weighted rows can give the same answers, so the kernel runs on those.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from offbeat.arrays import Ints, Ragged
from offbeat.dataset import Minable
from offbeat.kernels import anomalies
from offbeat.kernels.search import Records, Search
from offbeat.running import Run

Path = tuple[int, ...]  # rising ranks
Query = list[int]  # item ids, as `Minable.count` takes them

_COUNTS = 1 << 20  # prefixes times items, in one batch


def under(search: Search, base: Path, firsts: Ints) -> Search:
    """Give the search for the patterns that start with `base` and then one of `firsts`."""
    plan = search.plan._replace(base=np.array(base, np.int32))
    if base:  # a pattern's minimum is its first item's
        plan = plan._replace(minimum=np.minimum(plan.minimum, plan.minimum[base[0]]))
    return replace(search, plan=plan, firsts=firsts)


def can_split(search: Search) -> bool:
    return True


def next_items(search: Search, path: Path, counts: Ints) -> Ints:
    """Give the ranks by which the kernel's own walk would go on from a prefix."""
    ranks = np.arange(path[-1] + 1, len(counts) if len(path) < search.plan.max_length else 0)
    ranks = ranks[counts[ranks] >= search.plan.minimum[path[0]]]
    if getattr(search.goal, "max_spread", -1) >= 0:
        totals, held = search.goal.counts[ranks], search.goal.counts[list(path)]
        spread = np.maximum(totals, held.max()) - np.minimum(totals, held.min())
        ranks = ranks[spread <= search.goal.max_spread]
    return ranks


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


@dataclass(frozen=True, eq=False)
class Prefixes:
    data: Minable
    search: Search
    paths: Sequence[Path]
    run: Run

    @classmethod
    def in_batches(
        cls, data: Minable, search: Search, paths: Sequence[Path], run: Run
    ) -> Iterator[Self]:
        step = 1 + _COUNTS // max(len(search.plan.order), 1)
        for start in range(0, len(paths), step):
            yield cls(data, search, paths[start : start + step], run)

    @cached_property
    def counts(self) -> Ints:
        """For each prefix, the count of each rank among its rows."""
        return self._extended([self._ids(path) for path in self.paths])

    def findings(self) -> Iterator[tuple[Path, Records]]:
        if self.search.kernel is anomalies.find_anomalies:
            yield from self._by_usual()
            return
        for path, counts in zip(self.paths, self.counts, strict=True):
            yield path, self._run(path, counts[None], self.search.goal)

    def _by_usual(self) -> Iterator[tuple[Path, Records]]:
        """Try each dominant Y in turn, with the rows in classes: Y, not Y and unknown."""
        cases = [
            (path, y)
            for path, counts in zip(self.paths, self.counts, strict=True)
            for y in self._dominant(path, counts)
        ]
        for (path, y), classes in zip(cases, self._in_classes(cases), strict=True):
            yield path, self._run(path, classes, self._only(can_be_usual=y))

    def _dominant(self, path: Path, counts: Ints) -> list[int]:
        plan, goal = self.search.plan, self.search.goal
        known = counts[path[0]] - np.where(plan.marker >= 0, counts[plan.marker], 0)
        usual = goal.can_be_usual & (counts >= plan.minimum[path[0]]) & (counts < known)
        # The kernel has the last word, so a Y that rounding lets in does no harm.
        confident = counts + 1 >= known * (goal.numerator / goal.denominator)
        return list(map(int, np.flatnonzero(usual & confident)))

    def _in_classes(self, cases: Sequence[tuple[Path, int]], *more: Query) -> Iterator[Ints]:
        """Give the counts in each class of each case's rows."""
        plan = self.search.plan
        classes: list[list[Query]] = []
        for path, y in cases:
            usual, marker = int(plan.order[y]), int(plan.order[plan.marker[y]])
            ways = [[usual], [~usual]]
            if plan.marker[y] >= 0:
                ways = [[usual], [~usual, ~marker], [marker]]
            classes.append([self._ids(path) + way for way in ways])
        counts = self._extended([query for case in classes for query in case])
        yield from np.split(counts, np.cumsum([len(case) for case in classes]))[:-1]

    def _only(self, **ranks: int) -> Any:
        """Give the goal with some of its masks down to one rank."""
        every = np.arange(len(self.search.plan.order))
        return self.search.goal._replace(**{mask: every == rank for mask, rank in ranks.items()})

    def _ids(self, path: Path) -> Query:
        return [int(self.search.plan.order[rank]) for rank in path]

    def _extended(self, queries: Sequence[Query]) -> Ints:
        order = self.search.plan.order
        each = Ragged.from_lists(queries).take(np.repeat(np.arange(len(queries)), len(order)))
        counts = self.data.count(each & Ragged.singles(np.tile(order, len(queries))), self.run)
        return counts.reshape(len(queries), len(order))

    def _run(self, path: Path, classes: Ints, goal: Any) -> Records:
        search = under(self.search, path[:-1], np.array(path[-1:]))
        search = replace(search, plan=search.plan._replace(max_length=len(path)), goal=goal)
        # Every row holds the prefix, so the count of one of its ranks is the size of a class.
        parts = [stand_ins(int(counts[path[0]]), counts) for counts in classes]
        rows = Ragged.stack([rows for rows, _ in parts])
        weights = np.concatenate([weights for _, weights in parts])
        ids = rows.with_values(search.plan.order[rows.values])
        return search.by_first(ids, replace(self.run, threads=1), weights)[0]
