"""Run a search's tasks on the executors."""

import heapq
import pickle
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from offbeat.data.arrays import Ragged, places_in
from offbeat.engine.local import run_search, tid_lists
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.engine.search import Records, Search
from offbeat.spark.partitions import Partitions, task_size
from offbeat.spark.splitting import Division, Found, Task, divide, joined, rows_for

T = TypeVar("T")


class Partitioned(Minable):
    """Data whose rows are on the executors."""

    @property
    @abstractmethod
    def blocks(self) -> Partitions[Ragged]: ...


def divided(data: Partitioned, search: Search, run: Run) -> Division:
    blocks = data.blocks
    return divide(data, search, run, size=task_size(blocks.context), slots=blocks.slots)


def collected(data: Partitioned, search: Search, run: Run) -> Records:
    division = divided(data, search, run)
    found, alone = division.found, replace(run, threads=1)
    n = sum(len(one.records.itemsets) for one in found)

    def work(tasks: Iterable[tuple[Task, Search, Ragged]]) -> Iterator[tuple[bytes, int]]:
        room = alone.max_results
        for task, own, rows in tasks:
            records, lengths = run_search(own, rows, alone)
            if (room := room - len(records.itemsets)) < 0:
                raise own.too_many(alone)
            # Results shrink tenfold, and all of them pass through the driver's Java heap.
            pickled = pickle.dumps(Found(records, task.roots(), lengths))
            yield pa.compress(pickled, "zstd", asbytes=True), len(pickled)

    if division.tasks:
        for packed, size in on_tasks(data, division, work).in_waves(f"Searching for {search.what}"):
            found.append(pickle.loads(pa.decompress(packed, size, "zstd")))
            if (n := n + len(found[-1].records.itemsets)) > run.max_results:
                raise search.too_many(run)
    return joined(search, found)


def on_tasks(
    data: Partitioned,
    division: Division,
    work: Callable[[Iterable[tuple[Task, Search, Ragged]]], Iterable[T]],
) -> Partitions[T]:
    """Send each task its rows, and let `work` take the tasks of each partition."""
    search = division.search
    tasks, n_items = division.tasks, len(data.items)
    partition_of = _scheduled(tasks, task_size(data.blocks.context), data.blocks.slots)
    lean = replace(search, goal=None)  # routing needs only the plan, and a goal can be large
    ranks = places_in(search.plan.order, n_items)

    def route(block: Ragged) -> Iterator[tuple[int, tuple[int, Any, Any]]]:
        block = block.keep(ranks[block.values] >= 0)
        tids = tid_lists(block, n_items)
        for i, task in enumerate(tasks):
            if len(rows := rows_for(task, lean, block, tids, ranks)):
                yield partition_of[i], (i, _narrow(rows.lengths), _narrow(rows.values))

    def receive(parts: Iterator[tuple[int, Any, Any]]) -> Iterator[tuple[Task, Search, Ragged]]:
        held = defaultdict(list)
        for i, *part in parts:
            held[i].append(part)
        for i in sorted(held):
            lengths, values = map(np.concatenate, zip(*held.pop(i), strict=True))
            yield tasks[i], tasks[i].search(search), Ragged.from_lengths(lengths, values)

    routed = data.blocks.shuffled(route, max(partition_of) + 1)
    return routed.by_partition(lambda parts: work(receive(parts)))


def _narrow(values: Any) -> Any:
    """Use the smallest type that fits, since these cross the network."""
    return values.astype(np.min_scalar_type(values.max(initial=0)))


def _scheduled(tasks: list[Task], size: int, slots: int) -> list[int]:
    """Give each task a partition: the largest first, each to the least loaded (LPT scheduling)."""
    n = min(len(tasks), max(slots, int(sum(task.size for task in tasks) // size) + 1))
    loads, partition_of = [(0.0, partition) for partition in range(n)], [0] * len(tasks)
    for i in sorted(range(len(tasks)), key=lambda i: -tasks[i].size):
        load, partition_of[i] = loads[0]
        heapq.heapreplace(loads, (load + tasks[i].size + 1, partition_of[i]))
    return partition_of
