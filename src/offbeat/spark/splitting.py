"""Divide a search into tasks that each fit in memory. All it asks of the data is counts.

A task takes some first items, and the rows that hold any of them, as in parallel FP-growth (PFP).
Where one item's rows are too many, its patterns are divided by their next item, and so on, in the
way that the kernel declares: see engine/splits.py.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from offbeat.data.arrays import Ints, Ragged, places_in
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.engine.search import Records, Search
from offbeat.engine.splits import Prefix, Split
from offbeat.errors import LimitError, OptionError
from offbeat.spark.prefixes import Prefixes, under
from offbeat.text.messages import Message, flag, per_interface


class Task(NamedTuple):
    """The patterns that start with `base` and then one of `firsts`."""

    base: Prefix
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

    base: Prefix
    firsts: Ints
    counts: Ints  # by rank, among the rows that hold the base


def divide(data: Minable, search: Search, run: Run, *, size: int, slots: int) -> Division:
    """Give tasks of at most `size` items, and `slots` or more where there are firsts enough."""
    split = _declared_split(search)
    division, room, order = Division(search), run.max_results, search.plan.order
    level = [_Family((), np.sort(search.firsts), data.item_counts[order])]
    while level:
        oversized: list[Prefix] = []
        for family, sizes in zip(level, _sizes(data, search, level, size, run), strict=True):
            # A lone row cannot be divided.
            fits = (sizes <= size) | (family.counts[family.firsts] <= 1)
            oversized += [(*family.base, int(first)) for first in family.firsts[~fits]]
            fitting = family._replace(firsts=family.firsts[fits])
            division.tasks += _packed(search, fitting, sizes[fits], size)
        if oversized and (option := split.obstacle(search.goal)):
            raise _indivisible(data.items.labels[int(order[oversized[0][0]])], option)
        prefixes = Prefixes(data, division.search, oversized, run)
        for summary in split.summaries(division.search.goal, prefixes):
            records = prefixes.records(summary)
            n = len(records.itemsets)
            division.found.append(Found(records, np.array(summary.prefix[:1]), np.array([n])))
            if (room := room - n) < 0:
                raise search.too_many(run)
        fields = [one.records.fields for one in division.found]
        division.search = replace(search, goal=split.tightened(division.search.goal, order, fields))
        level = [_family(division.search, split, *each) for each in prefixes.counts.items()]
        level = [family for family in level if len(family.firsts)]
    division.tasks = _round_robin(division.tasks, search, slots)
    return division


def _declared_split(search: Search) -> Split:
    """Refuse even where no prefix is too large, so that a search never fails as its data grows."""
    if search.kernel.split is None:
        cure = per_interface(
            command=Message("Drop {--engine=spark}."),
            python="Give the data as a file or as a frame in memory.",
        )
        template = "Spark cannot search for {what}: that search declares no way to be split. {cure}"
        raise OptionError(Message(template, what=search.what, cure=cure))
    return search.kernel.split


def _indivisible(label: str, option: str) -> LimitError:
    template = (
        "The rows with {label} are too many for one task, and with {option} above 1 they cannot "
        "be divided. Drop {option}, or raise spark.offbeat.taskSize."
    )
    return LimitError(Message(template, label=label, option=flag(option)))


def _family(search: Search, split: Split, prefix: Prefix, counts: Ints) -> _Family:
    """Find the ranks by which the kernel's own walk would go on from a prefix."""
    plan = search.plan
    ranks = np.arange(prefix[-1] + 1, len(counts) if len(prefix) < plan.max_length else 0)
    ranks = ranks[counts[ranks] >= plan.minimum[prefix[0]]]
    visited = split.descends(search.goal, prefix, ranks, counts[ranks])
    return _Family(prefix, ranks[visited], counts)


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
    totals = data.count(queries, run, by_size=True)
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


def _round_robin(tasks: list[Task], search: Search, slots: int) -> list[Task]:
    """Share each task's firsts in turn where cores would be idle: neighbours take about as long."""
    ways = -(-slots // max(len(tasks), 1))
    turn = places_in(search.firsts, len(search.plan.order))
    shared = []
    for task in tasks:
        # A search for the top K names first the items that raise its bound soonest.
        firsts = task.firsts[np.argsort(turn[task.firsts], kind="stable")]
        shared += [task._replace(firsts=firsts[i::ways]) for i in range(min(ways, len(firsts)))]
    return shared


def rows_for(task: Task, search: Search, rows: Ragged, tid_lists: Ragged, ranks: Ints) -> Ragged:
    """Pick a task's rows from a block. `tid_lists` and `ranks` go by item."""
    plan = search.plan
    wanted = np.zeros(len(rows), bool)
    wanted[tid_lists.take(plan.order[task.firsts]).values] = True
    for rank in task.base:
        holds = np.zeros(len(rows), bool)
        holds[tid_lists[plan.order[rank]]] = True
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
    turn = places_in(search.firsts, len(search.plan.order))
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
