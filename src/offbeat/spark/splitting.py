"""Divide a search into tasks that each fit in memory. All it asks of the data is counts.

A task takes some first items, and the rows that hold any of them. Where one item's rows are too
many, its patterns are divided by their next item, and so on.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from offbeat.data.arrays import Ints, Ragged
from offbeat.engine.goals import RULES
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.engine.search import Records, Search
from offbeat.errors import LimitError
from offbeat.spark.prefixes import Path, Prefixes, next_items, obstacle, under


class Task(NamedTuple):
    base: Path
    firsts: Ints
    size: float  # no fewer than the items in its rows

    def search(self, whole: Search) -> Search:
        return under(whole, self.base, self.firsts)

    def roots(self) -> Ints:
        """Give, for each of its firsts, the first in the whole search that it descends from."""
        return np.full(len(self.firsts), self.base[0]) if self.base else self.firsts


class Found(NamedTuple):
    """Records, in runs that each descend from one first of the whole search."""

    records: Records
    roots: Ints
    lengths: Ints


@dataclass(eq=False)
class Division:
    search: Search  # with any bound that the findings so far have raised
    tasks: list[Task] = field(default_factory=list)
    found: list[Found] = field(default_factory=list)  # at the prefixes that were split


class _Family(NamedTuple):
    """The ways in which a prefix goes on."""

    base: Path
    firsts: Ints
    counts: Ints  # by rank, among the rows that hold the base


def divide(data: Minable, search: Search, run: Run, *, size: int, slots: int) -> Division:
    """Give tasks of at most `size` items, and `slots` or more where there are firsts enough."""
    division, room = Division(search), run.max_results
    level = [_Family((), np.sort(search.firsts), data.item_counts[search.plan.order])]
    while level:
        split: list[Path] = []
        for family, sizes in zip(level, _sizes(data, search, level, size, run), strict=True):
            # A lone row cannot be divided.
            fits = (sizes <= size) | (family.counts[family.firsts] <= 1)
            split += [(*family.base, int(first)) for first in family.firsts[~fits]]
            fitting = family._replace(firsts=family.firsts[fits])
            division.tasks += _packed(search, fitting, sizes[fits], size)
        if split and (option := obstacle(search)):
            raise LimitError(
                f"The rows with {data.items.labels[int(search.plan.order[split[0][0]])]} are too "
                f"many for one task, and with {option} above 1 they cannot be divided. "
                f"Drop {option}, or raise spark.offbeat.taskSize."
            )
        prefixes = Prefixes(data, division.search, split, run)
        for path, records in prefixes.findings():
            n = len(records.itemsets)
            division.found.append(Found(records, np.array(path[:1]), np.array([n])))
            if (room := room - n) < 0:
                raise search.too_many(run)
        division.search = _with_bound(division)
        level = [
            _Family(path, next_items(search, path, counts), counts)
            for path, counts in zip(split, prefixes.counts, strict=True)
        ]
        least = _least_count(division.search)
        level = [one._replace(firsts=one.firsts[one.counts[one.firsts] >= least]) for one in level]
        level = [one for one in level if len(one.firsts)]
    division.tasks = _dealt(division.tasks, search, slots)
    return division


def _from_rank(search: Search, family: _Family) -> Ints:
    """Count, for each rank, the items that matter to it in all the family's rows."""
    counts = family.counts
    return (
        np.full(len(counts), counts.sum())
        if search.plan.keeps_earlier
        else counts[::-1].cumsum()[::-1]
    )


def _sizes(data: Minable, search: Search, level: list[_Family], size: int, run: Run) -> list[Ints]:
    """Bound the items in the rows of each first. That takes a count only where in doubt."""
    order, bounds = search.plan.order, []
    for family in level:
        width = len(order) - family.firsts * (not search.plan.keeps_earlier)
        most = _from_rank(search, family)[family.firsts]
        bounds.append(np.minimum(family.counts[family.firsts] * width, most))
    doubtful = [
        i
        for i, family in enumerate(level)
        if _from_rank(search, family)[family.firsts].max(initial=0) > size
    ]
    queries = Ragged.from_lists(
        order[[*level[i].base, first]].tolist() for i in doubtful for first in level[i].firsts
    )
    totals = data.total(queries, None, run).astype(np.int64)
    for i in doubtful:
        own, totals = np.split(totals, [len(bounds[i])])
        bounds[i] = np.minimum(bounds[i], own)
    return bounds


def _packed(search: Search, family: _Family, sizes: Ints, size: int) -> Iterator[Task]:
    """Group neighbouring firsts. A row goes once to a group, so few large groups are cheapest."""
    rest, ends, start = _from_rank(search, family)[family.firsts], sizes.cumsum(), 0
    while start < len(sizes):
        before = ends[start] - sizes[start]
        end = max(start + 1, int(np.searchsorted(ends, before + size, "right")))
        end = len(sizes) if rest[start] <= size else end
        yield Task(family.base, family.firsts[start:end], min(rest[start], ends[end - 1] - before))
        start = end


def _dealt(tasks: list[Task], search: Search, slots: int) -> list[Task]:
    """Deal firsts out like cards where cores would be idle: neighbours take about as long."""
    hands = -(-slots // max(len(tasks), 1))
    turn = np.full(len(search.plan.order), -1)
    turn[search.firsts] = np.arange(len(search.firsts))
    dealt = []
    for task in tasks:
        # A search for the top K names first the items that raise its bound soonest.
        firsts = task.firsts[np.argsort(turn[task.firsts], kind="stable")]
        dealt += [task._replace(firsts=firsts[i::hands]) for i in range(min(hands, len(firsts)))]
    return dealt


def _with_bound(division: Division) -> Search:
    """Raise the bound of a search for the top K rules to what the split prefixes have shown."""
    search = division.search
    if search.kernel != RULES or not search.goal.top or not division.found:
        return search
    consequent, count, covered = (
        np.concatenate([one.records.fields[name] for one in division.found])
        for name in RULES.fields
    )
    if len(count) < search.goal.top:
        return search
    order = search.plan.order
    ranks = np.argsort(order)[np.searchsorted(np.sort(order), consequent)]
    total, known = search.goal.totals[ranks], search.goal.known[ranks]
    leverage = np.sort((count * known - covered * total) / (known * known))[-search.goal.top]
    return replace(search, goal=search.goal._replace(bound=np.maximum(search.goal.bound, leverage)))


def _least_count(search: Search) -> int:
    if search.kernel != RULES:
        return 0
    return int(search.goal.bound[0] * (1 - 1e-9) * search.goal.rows_per_leverage)


def rows_for(task: Task, search: Search, rows: Ragged, holders: Ragged, ranks: Ints) -> Ragged:
    """Pick a task's rows from a block. `holders` and `ranks` go by item."""
    plan = search.plan
    wanted = np.zeros(len(rows), bool)
    wanted[holders.take(plan.order[task.firsts]).values] = True
    for rank in task.base:
        holds = np.zeros(len(rows), bool)
        holds[holders[plan.order[rank]]] = True
        wanted &= holds
    chosen = rows.take(np.flatnonzero(wanted))
    if plan.keeps_earlier:
        return chosen.keep(ranks[chosen.values] >= 0)
    # Of each row, only the part from the earliest of these firsts can matter.
    as_first = np.full(len(ranks), len(ranks), np.int32)
    as_first[plan.order[task.firsts]] = task.firsts
    earliest = np.minimum.reduceat(as_first[chosen.values], chosen.offsets[:-1])
    return chosen.keep(ranks[chosen.values] >= np.repeat(earliest, chosen.lengths))


def joined(search: Search, found: list[Found]) -> Records:
    """Put records in the order of the search's firsts."""
    none = np.empty(0, np.int64)
    turn = np.full(len(search.plan.order), -1)
    turn[search.firsts] = np.arange(len(search.firsts))
    turns = np.concatenate([none, *(turn[one.roots] for one in found)])
    lengths = np.concatenate([none, *(one.lengths for one in found)])
    runs = np.argsort(turns, kind="stable")
    itemsets = Ragged.stack([Ragged.from_lists([]), *(one.records.itemsets for one in found)])
    starts = np.concatenate([[0], lengths.cumsum()])

    def in_order(values: Ints, edges: Ints) -> Ints:
        return np.concatenate([values[:0], *(values[edges[i] : edges[i + 1]] for i in runs)])

    fields = {
        name: in_order(np.concatenate([none, *(f.records.fields[name] for f in found)]), starts)
        for name in search.kernel.fields
    }
    values = in_order(itemsets.values, itemsets.offsets[starts])
    return Records(Ragged.from_lengths(in_order(itemsets.lengths, starts), values), fields)
