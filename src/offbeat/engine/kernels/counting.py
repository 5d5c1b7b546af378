"""The batched count: how many rows hold some items and lack others."""

import numpy as np

from offbeat.data.arrays import Floats, Ints, Ragged
from offbeat.engine.kernels.compiling import Array, kernel
from offbeat.engine.kernels.intrinsics import atomic_load, lowest_bit, popcount
from offbeat.engine.kernels.table import transposed
from offbeat.engine.running import Run

# Rules of thumb, which affect only speed and memory.
_WORDS_PER_TASK = 1 << 22  # of bitsets: enough work to be worth handing to a thread
_QUERY_COST = 32  # what a query costs before it reads a bitset, in words
_MOST_TASKS = 256  # about; enough to keep threads even and to show progress
_WORDS_PER_TID = 4  # an item gets a bitset if that has at most so many words for each of its rows


class RowIndex:
    """The rows of each item: always as a tid-list, and as a bitset unless that is far larger."""

    def __init__(self, rows: Ragged, item_counts: Ints) -> None:
        self.n_rows = len(rows)
        self.tid_lists = transposed(rows, len(item_counts))
        words = (self.n_rows + 63) // 64
        dense = np.flatnonzero(item_counts * _WORDS_PER_TID >= words)
        self.bitset_of = np.full(len(item_counts), -1, np.int64)
        self.bitset_of[dense] = np.arange(len(dense))
        self.bitsets = np.zeros((len(dense), words), np.int64)
        _set_bits(self.tid_lists.offsets, self.tid_lists.values, self.bitset_of, self.bitsets)

    def count(self, queries: Ragged, run: Run) -> Ints:
        return self.total(queries, np.empty(0), run).astype(np.int64)

    def total(self, queries: Ragged, weights: Floats, run: Run) -> Floats:
        """Add up the weights of each query's rows, or count the rows if `weights` is empty."""
        return self.tabulate(queries, np.empty((0, 0), np.int32), 1, run, weights)[:, 0]

    def tabulate(
        self, queries: Ragged, groups: Ints, width: int, run: Run, weights: Floats | None = None
    ) -> Floats:
        """Count each query's rows in `width` groups. `groups` has a line of them for each row."""
        out, weights = np.zeros((len(queries), width)), np.empty(0) if weights is None else weights
        stop = np.zeros(1, np.int64)
        cost = self.bitsets.shape[1] + _QUERY_COST + groups.size // 8
        size = max(1, _WORDS_PER_TASK // cost, len(queries) // _MOST_TASKS)

        def work(task: int) -> None:
            start = task * size
            _count(
                self.tid_lists.offsets, self.tid_lists.values, self.bitset_of, self.bitsets,
                self.n_rows, weights, groups, queries.offsets[start : start + size + 1],
                queries.values, out[start : start + size], stop,
            )  # fmt: skip

        run.map(work, -(-len(queries) // size), "Counting", stop=lambda: stop.fill(1))
        return out

    def rows_of(self, query: Ints) -> Ints:
        meets = np.ones(self.n_rows, bool)
        for literal in query:
            holds = np.zeros(self.n_rows, bool)
            holds[self.tid_lists[literal if literal >= 0 else ~literal]] = True
            meets &= holds if literal >= 0 else ~holds
        return np.flatnonzero(meets)


@kernel
def _set_bits(offsets: Array, tids: Array, bitset_of: Array, bitsets: Array) -> None:
    for item in range(len(bitset_of)):
        if bitset_of[item] >= 0:
            for i in range(offsets[item], offsets[item + 1]):
                bitsets[bitset_of[item], tids[i] >> 6] |= 1 << (tids[i] & 63)


@kernel
def _count(
    offsets: Array, tids: Array, bitset_of: Array, bitsets: Array, n_rows: int, weights: Array,
    groups: Array, query_offsets: Array, literals: Array, out: Array, stop: Array,
) -> None:  # fmt: skip
    words = bitsets.shape[1]
    rows = np.empty(words, np.int64)
    for q in range(len(out)):
        if atomic_load(stop, 0):
            return
        start, end = query_offsets[q], query_offsets[q + 1]
        rarest, fewest = -1, words // 2  # with more rows than this, intersect bitsets
        for i in range(start, end):
            item = literals[i]
            if item >= 0 and offsets[item + 1] - offsets[item] <= fewest:
                rarest, fewest = item, offsets[item + 1] - offsets[item]
        if rarest >= 0:  # try each of its few rows
            for h in range(offsets[rarest], offsets[rarest + 1]):
                row, i = tids[h], start
                while i < end:
                    item = max(literals[i], ~literals[i])
                    if bitset_of[item] >= 0:
                        held = bitsets[bitset_of[item], row >> 6] >> (row & 63) & 1 == 1
                    else:
                        low, high = offsets[item], offsets[item + 1]
                        while item != rarest and low < high:
                            middle = (low + high) >> 1
                            if tids[middle] < row:
                                low = middle + 1
                            else:
                                high = middle
                        held = item == rarest or (low < offsets[item + 1] and tids[low] == row)
                    if held != (literals[i] >= 0):
                        break
                    i += 1
                if i == end:
                    if groups.shape[1] == 0:
                        out[q, 0] += weights[row] if len(weights) else 1.0
                    for g in range(groups.shape[1]):
                        out[q, groups[row, g]] += 1.0
            continue
        for word in range(words):
            rows[word] = -1
        if n_rows & 63:
            rows[words - 1] = (1 << (n_rows & 63)) - 1
        for i in range(start, end):
            item, flip = max(literals[i], ~literals[i]), -np.int64(literals[i] < 0)
            bitset = bitset_of[item]
            if bitset >= 0:
                for word in range(words):
                    rows[word] &= bitsets[bitset, word] ^ flip
            else:  # a sparse item to lack: one to hold would have been the rarest
                for h in range(offsets[item], offsets[item + 1]):
                    rows[tids[h] >> 6] &= ~(1 << (tids[h] & 63))
        if len(weights) == 0 and groups.shape[1] == 0:
            count = 0
            for word in range(words):
                count += popcount(rows[word])
            out[q, 0] = count
            continue
        for word in range(words):
            bits = rows[word]
            while bits:
                place = word * 64 + lowest_bit(bits)
                if groups.shape[1] == 0:
                    out[q, 0] += weights[place]
                for g in range(groups.shape[1]):
                    out[q, groups[place, g]] += 1.0
                bits &= bits - 1
