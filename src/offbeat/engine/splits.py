"""How each kernel's search can be split, where the rows that hold a prefix are too many for a task.

The patterns that extend such a prefix are divided by their next item. That leaves the findings at
the prefix itself, and there a kernel asks little of the rows: how many hold each item, perhaps
within a few classes such as "Y" and "not Y". A `Split` says which classes, so that an engine can
count them and run the kernel on a few weighted rows that have the same counts.

A `goal` here is the kernel's own named tuple from goals.py, which imports this module.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from offbeat.data.arrays import Bools, Ints, Ragged, places_in

Prefix = tuple[int, ...]  # rising ranks
Query = list[int]  # the ranks that a row must hold, and `~rank` for those that it must lack


class Summary(NamedTuple):
    """All that one run of a kernel needs to know of a prefix's rows."""

    prefix: Prefix
    classes: Sequence[Ints]  # they partition the rows; for each, its count of every rank
    goal: Any


class PrefixRows(Protocol):
    """What an engine can tell of the prefixes that it splits. Arrays go by rank, as in `Plan`."""

    @property
    def order(self) -> Ints: ...
    @property
    def minimum(self) -> Ints: ...
    @property
    def marker(self) -> Ints: ...
    @property
    def counts(self) -> Mapping[Prefix, Ints]:
        """For each prefix, the count of each rank among its rows."""

    def counts_within(self, queries: Sequence[Query]) -> Iterator[Ints]:
        """Give, for each query, the count of each rank among its rows."""

    def itemsets(self, summary: Summary) -> Ragged:
        """Run the kernel at one prefix, and give its records' item ids."""


@dataclass(frozen=True)
class Split(ABC):
    """A kernel's declaration. Only `summaries` is needed; the rest default to no limit."""

    @abstractmethod
    def summaries(self, goal: Any, rows: PrefixRows) -> Iterator[Summary]:
        """Give the runs of the kernel that together find everything at the prefixes."""

    def obstacle(self, goal: Any) -> str | None:
        """Name an option that is above 1, and so asks more of the rows than classes can tell."""
        return None

    def descends(self, goal: Any, prefix: Prefix, ranks: Ints, counts: Ints) -> Bools:
        """Mark the frequent extensions of a prefix, with these counts, that the walk visits."""
        return np.ones(len(ranks), bool)

    def tightened(self, goal: Any, order: Ints, found: Sequence[Mapping[str, Ints]]) -> Any:
        """Give the goal with any bound raised by the fields of the records found so far."""
        return goal


class CountSplit(Split):
    """For a kernel that asks only how many of a prefix's rows hold each item."""

    def summaries(self, goal: Any, rows: PrefixRows) -> Iterator[Summary]:
        return (Summary(prefix, [counts], goal) for prefix, counts in rows.counts.items())


class ItemsetSplit(CountSplit):
    def descends(self, goal: Any, prefix: Prefix, ranks: Ints, counts: Ints) -> Bools:
        """Apply the limits on spread and lift, as `_is_within` does in the kernel."""
        if goal.max_spread < 0:
            return super().descends(goal, prefix, ranks, counts)
        totals, held = goal.counts[ranks], goal.counts[list(prefix)]
        least, most = np.minimum(totals, held.min()), np.maximum(totals, held.max())
        within: Bools = most - least <= goal.max_spread
        if goal.min_lift:
            within &= counts * goal.n_rows // goal.min_lift >= least * most
        return within


@dataclass(frozen=True)
class RuleSplit(CountSplit):
    """A search for the top K is branch and bound, and the split prefixes raise its bound."""

    slack: float  # the kernel's own factor on the bound

    def descends(self, goal: Any, prefix: Prefix, ranks: Ints, counts: Ints) -> Bools:
        return counts >= int(goal.bound[0] * self.slack * goal.rows_per_leverage)

    def tightened(self, goal: Any, order: Ints, found: Sequence[Mapping[str, Ints]]) -> Any:
        if not goal.top or sum(len(fields["count"]) for fields in found) < goal.top:
            return goal
        consequent, count, covered = (
            np.concatenate([fields[name] for fields in found])
            for name in ("consequent", "count", "antecedent_count")
        )
        ranks = places_in(order)[consequent]
        total, known = goal.totals[ranks], goal.known[ranks]
        leverage = np.sort((count * known - covered * total) / (known * known))[-goal.top]
        return goal._replace(bound=np.maximum(goal.bound, leverage))


class NegativeSplit(CountSplit):
    def obstacle(self, goal: Any) -> str | None:
        return "max_length" if goal.longest > 1 else None


class AnomalySplit(Split):
    """For each dominant rule X → Y, the rows that hold Y, don't say, and lack it."""

    def summaries(self, goal: Any, rows: PrefixRows) -> Iterator[Summary]:
        return (summary for _, summary in _by_consequent(goal, rows))


class ExceptionSplit(Split):
    """Y's classes find each I. What happens instead needs those that lack Y divided by I."""

    def summaries(self, goal: Any, rows: PrefixRows) -> Iterator[Summary]:
        rank_of = places_in(rows.order)
        found, queries = [], []
        for y, summary in _by_consequent(goal, rows):
            rules = rows.itemsets(summary)
            lacking_y = [~rank for rank in _with_marker(y, rows)]
            for unless in rank_of[rules.values[rules.offsets[1:] - 1]].tolist():  # I comes last
                found.append((summary, unless))
                queries.append([*summary.prefix, unless, *lacking_y])
        for (summary, unless), both in zip(found, rows.counts_within(queries), strict=True):
            usual, unknown, lacking = summary.classes
            only_i = summary.goal._replace(can_interact=np.arange(len(both)) == unless)
            yield Summary(summary.prefix, [usual, unknown, both, lacking - both], only_i)

    def obstacle(self, goal: Any) -> str | None:
        return "max_unless" if goal.max_unless > 1 else None


def _by_consequent(goal: Any, rows: PrefixRows) -> Iterator[tuple[int, Summary]]:
    """Give each dominant Y, with the classes in which it holds, is unknown, and is lacking."""
    rules = [(prefix, y) for prefix in rows.counts for y in _dominant(goal, rows, prefix)]
    within = rows.counts_within([[*x, rank] for x, y in rules for rank in _with_marker(y, rows)])
    for prefix, y in rules:
        counts, usual = rows.counts[prefix], next(within)
        unknown = next(within) if rows.marker[y] >= 0 else np.zeros_like(counts)
        only_y = goal._replace(can_be_usual=np.arange(len(counts)) == y)
        yield y, Summary(prefix, [usual, unknown, counts - usual - unknown], only_y)


def _dominant(goal: Any, rows: PrefixRows, prefix: Prefix) -> list[int]:
    counts = rows.counts[prefix]
    known = counts[prefix[0]] - np.where(rows.marker >= 0, counts[rows.marker], 0)
    usual = goal.can_be_usual & (counts >= rows.minimum[prefix[0]]) & (counts < known)
    # The kernel has the last word, so a Y that rounding lets in does no harm.
    confident = counts + 1 >= known * (goal.numerator / goal.denominator)
    return list(map(int, np.flatnonzero(usual & confident)))


def _with_marker(rank: int, rows: PrefixRows) -> list[int]:
    return [rank, int(rows.marker[rank])] if rows.marker[rank] >= 0 else [rank]
