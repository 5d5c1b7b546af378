"""A search of projected rows: what to look for, and how it runs on this machine's threads."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from offbeat.arrays import Ints, Ragged
from offbeat.errors import LimitError
from offbeat.kernels import jobs
from offbeat.kernels.jobs import BUFFER, END, FOUND, FULL, START, TASK, VALUES, Job
from offbeat.kernels.projection import FREQUENT, NEVER, Plan
from offbeat.kernels.table import Table, make_table
from offbeat.running import Run

_BUFFER_SIZE = 1 << 23  # pages that are never written cost nothing
_BRIEF = 1 << 19  # a pass over fewer values is not worth a thread


class Records(NamedTuple):
    """A search's results, in an order that depends on neither threads nor the order of rows."""

    itemsets: Ragged
    fields: dict[str, Ints]

    def to_frame(self, name: str) -> pl.DataFrame:
        """Give the fields, after the itemsets under `name`."""
        return pl.DataFrame({name: self.itemsets.to_series(), **self.fields})


def make_plan(
    order: Ints, minimum: Ints | int, keep: Ints | int, unknown_item: Ints, max_length: int | None
) -> Plan:
    """`minimum` and `keep` go by rank. A `keep` of 0 counts an item even where it is absent."""
    n = len(order)
    rank_of = np.full(len(unknown_item) + 1, -1, np.int32)
    rank_of[order] = np.arange(n)
    minimum, keep = (np.full(n, np.minimum(x, NEVER), np.int32) for x in (minimum, keep))
    return Plan(
        order=order.astype(np.int32),
        minimum=minimum,
        keep=keep,
        marker=rank_of[unknown_item[order]],
        absent=np.flatnonzero(keep == 0).astype(np.int32),
        base=np.empty(0, np.int32),
        keeps_earlier=bool((keep != NEVER).any()),
        lowest=int(
            np.where(keep == FREQUENT, minimum, np.minimum(keep, minimum)).min(initial=NEVER)
        ),
        max_length=min(n, max_length or n),
    )


@dataclass(frozen=True, eq=False)
class Search:
    """The results for one of `firsts` depend only on the rows that hold it, so an engine may run
    `over` on any part of `firsts` with just those rows, and join the records.
    """

    kernel: Callable[[Table, Plan, Any, Job], None]
    plan: Plan
    goal: Any  # the kernel's own settings
    firsts: Ints  # ranks
    fields: tuple[str, ...]
    what: str  # the results' name, for messages
    advice: str  # how to get fewer

    def over(self, rows: Ragged, run: Run) -> Records:
        return self.by_first(rows, run)[0]

    def by_first(self, rows: Ragged, run: Run, weights: Ints | None = None) -> tuple[Records, Ints]:
        """Give the records, and how many each first has. A row may stand for several."""
        firsts = self.firsts.astype(np.int64)
        shared = np.zeros(32, np.int64)
        spans = np.zeros((len(firsts), BUFFER + 1), np.int64)
        buffers: dict[int, Ints] = {}
        numbers = count()
        label = f"Searching for {self.what}"

        def work(_: int) -> None:
            own = np.zeros(16, np.int64)
            own[TASK], size = -1, _BUFFER_SIZE
            while True:
                own[BUFFER] = number = next(numbers)
                buffers[number] = out = np.empty(size, np.int32)
                job = Job(firsts, min(run.max_results, 1 << 50), shared, spans, own, out)
                self.kernel(table, self.plan, self.goal, job)
                if not own[FULL] or shared[jobs.STOP]:
                    return
                if own[START] == 0:
                    del buffers[number]
                size *= 4
                own[[START, END, FOUND, VALUES, FULL]] = -1, 0, 0, 0, 0

        def progress() -> tuple[int, int]:
            return max(0, min(int(shared[jobs.NEXT]) - run.threads, len(firsts))), len(firsts)

        if len(firsts):
            prepare = partial(make_table, rows, self.plan.order, weights)
            brief = len(rows.values) < _BRIEF
            table = prepare() if brief else run.map(lambda _: prepare(), 1, label)[0]
            threads = min(run.threads, len(firsts))
            run.map(work, threads, label, progress=progress, stop=lambda: shared.put(jobs.STOP, 1))
        if shared[jobs.TOO_MANY] or shared[jobs.ALL_FOUND] > run.max_results:
            raise self.too_many(run)
        lengths = spans[:, FOUND].copy()
        return self._unpack(spans, buffers, run), lengths

    def too_many(self, run: Run) -> LimitError:
        return too_many(self.what, self.advice, run)

    def _unpack(self, spans: Ints, buffers: dict[int, Ints], run: Run) -> Records:
        sizes = spans[:, [FOUND, VALUES]]
        n_results, n_values = sizes.sum(axis=0)
        spans[:, [FOUND, VALUES]] = np.cumsum(sizes, axis=0) - sizes
        offsets = np.empty(n_results + 1, np.int64)
        offsets[0] = 0
        items = np.empty(n_values, np.int32)
        fields = np.empty((len(self.fields), n_results), np.int64)
        # Even shares of the output, whichever thread found it. A buffer goes with its last part.
        shares = 4 * run.threads
        part_of = spans[:, BUFFER] * shares + spans[:, VALUES] * shares // max(
            n_values + 1, 8 * _BRIEF
        )
        parts = {
            i: (buffers[part // shares], spans[(part_of == part) & (sizes[:, 0] > 0)])
            for i, part in enumerate(sorted(set(part_of[sizes[:, 0] > 0].tolist())))
        }
        buffers.clear()

        def work(i: int) -> None:
            jobs.unpack(*parts.pop(i), self.plan.max_length, offsets, items, fields)

        if n_values + n_results < _BRIEF:
            for i in range(len(parts)):
                work(i)
        else:
            run.map(work, len(parts), f"Listing {self.what}")
        return Records(Ragged(offsets, items), dict(zip(self.fields, fields, strict=True)))


def too_many(what: str, advice: str, run: Run) -> LimitError:
    return LimitError(
        f"Stopped: the {what} would pass the limit of {run.max_results:,} results. {advice} "
        "If memory allows, --max-results raises the limit."
    )
