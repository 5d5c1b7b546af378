"""Python objects spread over a cluster, and the few things that are done with them.

No task has a side effect, so Spark may run any of them twice. A user's mistake travels as a value
and is raised on the driver: as an exception it would be retried, logged, and buried in a trace.
Pickling keeps its class and its `message`.
"""

from __future__ import annotations

import functools
import gc
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from offbeat.engine.running import log
from offbeat.errors import OffbeatError
from offbeat.spark.session import for_trace, setting, supervised

if TYPE_CHECKING:
    from pyspark import RDD, SparkContext

T = TypeVar("T")
U = TypeVar("U")

TASK_SIZE = 16_000_000  # 64 MB of item ids; a search needs several times that, on each core
# Rules of thumb, which affect only speed and memory.
_FAN_IN = 16  # partial results that one task, or the driver, holds and merges
_WAVE = 4  # tasks for each core in one job: with fewer, cores would idle behind the slowest
_MODULES = 50  # imported between one freeze and the next; so few are quick to go through


def task_size(context: SparkContext) -> int:
    """The most items, over all its rows, that one task searches. Other sizes follow from it."""
    return setting(context, "spark.offbeat.taskSize", TASK_SIZE)


@dataclass(frozen=True, eq=False)
class Partitions(Generic[T]):
    rdd: RDD[Any]

    @property
    def context(self) -> SparkContext:
        return self.rdd.context

    @property
    def slots(self) -> int:
        """The number of tasks that can run at once."""
        return self.context.defaultParallelism

    def map(self, work: Callable[[T], U]) -> Partitions[U]:
        return self.by_partition(lambda pieces: map(work, pieces))

    def by_partition(self, work: Callable[[Iterator[T]], Iterable[U]]) -> Partitions[U]:
        def guarded(pieces: Iterable[Any]) -> Iterator[U | OffbeatError]:
            _freeze_imports(len(sys.modules) // _MODULES)
            try:
                yield from work(map(_unless_error, pieces))
            except OffbeatError as error:
                yield error

        return Partitions(self.rdd.mapPartitions(guarded))

    def shuffled(self, route: Callable[[T], Iterable[tuple[int, U]]], n: int) -> Partitions[U]:
        """Send parts of each piece to partitions 0 to n - 1. They arrive in any order."""
        routed = self.by_partition(lambda pieces: (part for one in pieces for part in route(one)))
        pairs = routed.rdd.map(lambda part: (0, part) if isinstance(part, OffbeatError) else part)
        return Partitions(pairs.partitionBy(n, int).values())

    def beside(self, other: Partitions[U]) -> Partitions[tuple[T, U]]:
        """Pair two sets of pieces that have one in each of the same number of partitions."""
        pairs = Partitions[Any](self.rdd.zip(other.rdd))
        return pairs.map(lambda pair: (_unless_error(pair[0]), _unless_error(pair[1])))

    def kept(self, *, in_memory: bool = False) -> Partitions[T]:
        from pyspark import StorageLevel

        self.rdd.persist(StorageLevel.MEMORY_AND_DISK if in_memory else StorageLevel.DISK_ONLY)
        return self

    def in_at_most(self, partitions: int) -> Partitions[T]:
        """Join partitions, since each task has a fixed cost, but leave no core idle."""
        n = max(partitions, self.slots)
        return Partitions(self.rdd.coalesce(n)) if self.rdd.getNumPartitions() > n else self

    def raising(self) -> RDD[T]:
        """Give the pieces to other code, with errors raised in their tasks."""

        def checked(piece: T) -> T:
            if isinstance(piece, OffbeatError):
                raise for_trace(piece)
            return piece

        return self.rdd.map(checked)

    def collect(self, label: str, partitions: Sequence[int] | None = None) -> list[T]:
        with supervised(self.context):
            progress = {
                "done": partitions[0] if partitions else 0,
                "total": self.rdd.getNumPartitions(),
            }
            log.info(label, extra=progress)
            if partitions is None:
                pieces = self.rdd.collect()
            else:
                pieces = self.context.runJob(self.rdd, iter, partitions)
        return list(map(_unless_error, pieces))

    def in_waves(self, label: str) -> Iterator[T]:
        """Run a few tasks for each core at a time, so that the caller may stop early."""
        every, step = range(self.rdd.getNumPartitions()), _WAVE * self.slots
        for start in every[::step]:
            yield from self.collect(label, list(every[start : start + step]))

    def reduce(self, merge: Callable[[T, T], T], label: str) -> T:
        """Merge the pieces, of which there is at least one, in a tree."""

        def merged(pieces: Iterator[T]) -> Iterator[T]:
            for first in pieces:
                yield functools.reduce(merge, pieces, first)

        level = self.by_partition(merged)
        while (n := level.rdd.getNumPartitions()) > _FAN_IN:
            keyed = level.rdd.mapPartitionsWithIndex(
                lambda i, pieces: ((i // _FAN_IN, (i, piece)) for piece in pieces)
            )
            # Sums of floats must not depend on which task finished first.
            gathered = keyed.partitionBy(-(-n // _FAN_IN), int).mapPartitions(_in_order)
            level = Partitions[T](gathered).by_partition(merged)
        return functools.reduce(merge, level.collect(label))


@functools.cache
def _freeze_imports(stage: int) -> None:
    """Spare a worker's libraries the collection that PySpark runs after every task.

    Going through them takes longer than a small task does. This runs again only at a new `stage` of
    the imports, and then first collects whatever was frozen and has become garbage.
    """
    gc.unfreeze()
    gc.collect()
    gc.freeze()


def _in_order(pairs: Iterable[tuple[int, tuple[int, T]]]) -> list[T]:
    return [piece for _, (_, piece) in sorted(pairs, key=lambda pair: pair[1][0])]


def _unless_error(piece: T) -> T:
    if isinstance(piece, OffbeatError):
        raise piece
    return piece
