"""What a kernel finds at a prefix itself, when the prefix's rows are too many to hold.

The kernel's `Split` says which counts it needs of them. A few weighted rows, the stand-ins, can
have the same counts, so the kernel runs on those.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from offbeat.data.arrays import Ints, Ragged
from offbeat.engine.local import run_search
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.engine.search import Records, Search
from offbeat.engine.splits import Prefix, Query, Summary

_COUNTS = 1 << 20  # queries times items in one batch, which keeps its arrays to tens of MB


def under(search: Search, base: Prefix, firsts: Ints) -> Search:
    """Give the search for the patterns that start with `base` and then one of `firsts`."""
    plan = search.plan._replace(base=np.array(base, np.int32))
    if base:  # a pattern's minimum is its first item's
        plan = plan._replace(minimum=np.minimum(plan.minimum, plan.minimum[base[0]]))
    return replace(search, plan=plan, firsts=firsts)


def stand_ins(size: int, counts: Ints) -> tuple[Ragged, Ints]:
    """Make rows of ranks whose weights add up to `size`, and to its count for each rank.

    The weights are 1, 2, 4, ... and a remainder, so that some of them add up to any count.
    """
    digits = (size + 1).bit_length() - 1
    rest = size - (2**digits - 1)
    takes_rest = counts >= 2**digits
    held = [(counts - rest * takes_rest) >> digit & 1 for digit in range(digits)]
    weights = [2**digit for digit in range(digits)]
    rows = [np.flatnonzero(row) for row in [*held, *([takes_rest] if rest > 0 else [])]]
    lengths = np.array([len(row) for row in rows], np.int64)
    values = np.concatenate([np.empty(0, np.int64), *rows])
    weights = [*weights, rest] if rest > 0 else weights
    return Ragged.from_lengths(lengths, values), np.array(weights, np.int64)


@dataclass(frozen=True, eq=False)
class Prefixes:
    """The prefixes that one round splits. It answers a `Split` as its `PrefixRows`."""

    data: Minable
    search: Search
    prefixes: Sequence[Prefix]
    run: Run

    @property
    def order(self) -> Ints:
        return np.asarray(self.search.plan.order)

    @property
    def minimum(self) -> Ints:
        return np.asarray(self.search.plan.minimum)

    @property
    def marker(self) -> Ints:
        return np.asarray(self.search.plan.marker)

    @cached_property
    def counts(self) -> dict[Prefix, Ints]:
        counts = self.counts_within([list(prefix) for prefix in self.prefixes])
        return dict(zip(self.prefixes, counts, strict=True))

    def counts_within(self, queries: Sequence[Query]) -> Iterator[Ints]:
        order = self.order
        literals = np.concatenate([order, ~order[::-1]])  # `~rank` counts from the end
        step = 1 + _COUNTS // max(len(order), 1)
        for start in range(0, len(queries), step):
            some = Ragged.from_lists(queries[start : start + step])
            some = some.with_values(literals[some.values])
            each = some.take(np.repeat(np.arange(len(some)), len(order)))
            counts = self.data.count(each & Ragged.singles(np.tile(order, len(some))), self.run)
            yield from counts.reshape(len(some), len(order))

    def itemsets(self, summary: Summary) -> Ragged:
        return self.records(summary).itemsets

    def records(self, summary: Summary) -> Records:
        """Run the kernel at the prefix alone, on stand-ins for each class of its rows."""
        prefix, classes, goal = summary
        search = under(self.search, prefix[:-1], np.array(prefix[-1:]))
        search = replace(search, plan=search.plan._replace(max_length=len(prefix)), goal=goal)
        # Every row holds the prefix, so the count of one of its ranks is the size of a class.
        parts = [stand_ins(int(counts[prefix[0]]), counts) for counts in classes]
        rows = Ragged.stack([rows for rows, _ in parts])
        weights = np.concatenate([weights for _, weights in parts])
        ids = rows.with_values(self.order[rows.values])
        return run_search(search, ids, replace(self.run, threads=1), weights)[0]
