"""How a kernel takes tasks, writes records, and learns that it should stop.

A record is `n_items, n_optional, fields..., items..., optional...`. It stands for one result for
each subset of its optional items (perfect extensions), so that 2^40 itemsets are counted, and
refused, at once.
"""

from typing import NamedTuple

import numpy as np

from offbeat.engine.goals import Int32s, Int64Matrix, Int64s
from offbeat.engine.kernels.compiling import Array, hot_step, kernel, step
from offbeat.engine.kernels.intrinsics import atomic_add, atomic_load

# Places in `Job.shared`. The stop flag is read at every node, so it has a cache line to itself.
STOP, NEXT, ALL_FOUND, ALL_VALUES, TOO_MANY = 0, 16, 17, 18, 19
# Places in `Job.own`, and the columns of `Job.spans`
START, END, FOUND, VALUES, BUFFER, TASK, FULL = range(7)

# Allowed on average, so that a limit on results also limits memory: 2 GB at the default limit.
ITEMS_PER_RESULT = 50
_LEAST_LIMIT = 1e7  # the default; a lower limit on results leaves the limit on items as it is


class Job(NamedTuple):
    """One thread's share of a search."""

    firsts: Int64s  # a task for each
    limit: int
    shared: Int64s
    spans: Int64Matrix  # for each finished task, where its records are
    own: Int64s
    out: Int32s


@step
def next_first(job: Job) -> int:
    """Finish the current task, and give the first rank of the next, or -1.

    A task that fills the buffer is done again, from its start, with a new one.
    """
    own = job.own
    if halted(job):
        return -1
    if own[TASK] >= 0 and own[START] < 0:
        own[START] = 0
    else:
        if own[TASK] >= 0:
            for column in range(BUFFER + 1):
                job.spans[own[TASK], column] = own[column]
            atomic_add(job.shared, ALL_FOUND, own[FOUND])
            atomic_add(job.shared, ALL_VALUES, own[VALUES])
        own[TASK] = atomic_add(job.shared, NEXT, 1)
        own[START], own[FOUND], own[VALUES] = own[END], 0, 0
    first: int = job.firsts[own[TASK]] if own[TASK] < len(job.firsts) else -1
    return first


@hot_step
def halted(job: Job) -> bool:
    return atomic_load(job.shared, STOP) != 0 or job.own[FULL] != 0


@hot_step
def reserve(job: Job, n_fields: int, n_items: int, n_optional: int, max_length: int) -> int:
    """Start a record, and say where its fields go, or give -1 if the job must halt."""
    found, values, ways = 1.0, float(n_items), 1.0
    for taken in range(1, min(n_optional, max_length - n_items) + 1):
        ways = ways * (n_optional - taken + 1) / taken
        found += ways
        values += ways * (n_items + taken)
    own, shared = job.own, job.shared
    most_values = max(job.limit, _LEAST_LIMIT) * ITEMS_PER_RESULT
    if (
        found + own[FOUND] + shared[ALL_FOUND] > job.limit
        or values + own[VALUES] + shared[ALL_VALUES] > most_values
    ):
        shared[TOO_MANY] = shared[STOP] = 1
        return -1
    at: int = own[END]
    end = at + 2 + n_fields + n_items + n_optional
    if end > len(job.out):
        own[FULL] = 1
        return -1
    own[END] = end
    own[FOUND] += int(found)
    own[VALUES] += int(values)
    job.out[at], job.out[at + 1] = n_items, n_optional
    return at + 2


@kernel
def unpack(
    records: Array, spans: Array, max_length: int, offsets: Array, items: Array, fields: Array
) -> None:
    """Expand records into columns. Here a span's FOUND and VALUES say where its results go."""
    n_fields = len(fields)
    for span in range(len(spans)):
        at, result, end = spans[span, START], spans[span, FOUND], spans[span, VALUES]
        while at < spans[span, END]:
            n_items, n_optional = records[at], records[at + 1]
            source, first_result, start = at + 2 + n_fields, result, end
            for i in range(n_items):
                items[np.uint64(end + i)] = records[np.uint64(source + i)]
            end += n_items
            result += 1
            offsets[result] = end
            for optional in range(source + n_items, source + n_items + n_optional):
                copied = start
                for earlier in range(first_result, result):  # each so far, with this item too
                    size = offsets[np.uint64(earlier + 1)] - copied
                    if size < max_length:
                        for i in range(size):
                            items[np.uint64(end + i)] = items[np.uint64(copied + i)]
                        items[np.uint64(end + size)] = records[optional]
                        end += size + 1
                        result += 1
                        offsets[np.uint64(result)] = end
                    copied += size
            for field in range(n_fields):
                for i in range(first_result, result):
                    fields[field, np.uint64(i)] = records[at + 2 + field]
            at = source + n_items + n_optional
