"""Run a search's kernel on this machine's threads, and gather its records."""

from functools import partial
from itertools import count
from pkgutil import resolve_name

import numpy as np

from offbeat.data.arrays import Ints, Ragged
from offbeat.engine.kernels import jobs
from offbeat.engine.kernels.jobs import BUFFER, END, FOUND, FULL, START, TASK, VALUES, Job
from offbeat.engine.kernels.table import make_table
from offbeat.engine.running import Run
from offbeat.engine.search import Records, Search

_BUFFER_SIZE = 1 << 23  # values, or 32 MiB; generous, as pages that are never written cost nothing
_BRIEF = 1 << 19  # a pass over fewer values is not worth a thread; a rule of thumb
_NO_LIMIT = 1 << 50  # on results: past any memory, yet exact as a float


def run_on_threads(
    search: Search, rows: Ragged, run: Run, weights: Ints | None
) -> tuple[Records, Ints]:
    kernel = resolve_name(f"{__package__}.{search.kernel.entry}")
    firsts = search.firsts.astype(np.int64)
    shared = np.zeros(32, np.int64)
    spans = np.zeros((len(firsts), BUFFER + 1), np.int64)
    buffers: dict[int, Ints] = {}
    numbers = count()
    label = f"Searching for {search.what}"

    def work(_: int) -> None:
        own = np.zeros(16, np.int64)
        own[TASK], size = -1, _BUFFER_SIZE
        while True:
            own[BUFFER] = number = next(numbers)
            buffers[number] = out = np.empty(size, np.int32)
            job = Job(firsts, min(run.max_results, _NO_LIMIT), shared, spans, own, out)
            kernel(table, search.plan, search.goal, job)
            if not own[FULL] or shared[jobs.STOP]:
                return
            if own[START] == 0:
                del buffers[number]
            size *= 4
            own[[START, END, FOUND, VALUES, FULL]] = -1, 0, 0, 0, 0

    def progress() -> tuple[int, int]:
        return max(0, min(int(shared[jobs.NEXT]) - run.threads, len(firsts))), len(firsts)

    if len(firsts):
        prepare = partial(make_table, rows, search.plan.order, weights)
        brief = len(rows.values) < _BRIEF
        table = prepare() if brief else run.map(lambda _: prepare(), 1, label)[0]
        threads = min(run.threads, len(firsts))
        run.map(work, threads, label, progress=progress, stop=lambda: shared.put(jobs.STOP, 1))
    if shared[jobs.TOO_MANY] or shared[jobs.ALL_FOUND] > run.max_results:
        raise search.too_many(run)
    lengths = spans[:, FOUND].copy()
    return _unpack(search, spans, buffers, run), lengths


def _unpack(search: Search, spans: Ints, buffers: dict[int, Ints], run: Run) -> Records:
    sizes = spans[:, [FOUND, VALUES]]
    n_results, n_values = sizes.sum(axis=0)
    spans[:, [FOUND, VALUES]] = np.cumsum(sizes, axis=0) - sizes
    offsets = np.empty(n_results + 1, np.int64)
    offsets[0] = 0
    items = np.empty(n_values, np.int32)
    fields = np.empty((len(search.kernel.fields), n_results), np.int64)
    # Even shares of the output, whichever thread found it. A buffer goes with its last part.
    shares = 4 * run.threads
    part_of = spans[:, BUFFER] * shares + spans[:, VALUES] * shares // max(n_values + 1, 8 * _BRIEF)
    parts = {
        i: (buffers[part // shares], spans[(part_of == part) & (sizes[:, 0] > 0)])
        for i, part in enumerate(sorted(set(part_of[sizes[:, 0] > 0].tolist())))
    }
    buffers.clear()

    def work(i: int) -> None:
        jobs.unpack(*parts.pop(i), search.plan.max_length, offsets, items, fields)

    if n_values + n_results < _BRIEF:
        for i in range(len(parts)):
            work(i)
    else:
        run.map(work, len(parts), f"Listing {search.what}")
    return Records(Ragged(offsets, items), dict(zip(search.kernel.fields, fields, strict=True)))
