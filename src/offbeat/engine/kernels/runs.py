"""Count runs of events, by walking a trie from each place in each sequence.

A block of walks goes down one level at a time. Their steps don't wait for each other, so the
processor fetches many nodes at once, which is several times as fast as walk after walk.
"""

from threading import Event

import numpy as np

from offbeat.data.arrays import Bools, Ints, Ragged
from offbeat.engine.kernels.compiling import Array, hot_step, kernel, wide
from offbeat.engine.running import Run

# A node's fields. ROOM is how many levels may still grow below it. CASES counts the sequences, or
# the units, that reach it, and LAST is the latest of those.
PARENT, EVENT, ROOM, COUNT, CASES, LAST = range(6)
_BLOCK, _BLOCKS = 512, 1 << 12  # walks at a time; blocks in a call, after which Ctrl-C is seen
_PER_THREAD, _THREADS = 100_000, 8  # events for each; and the most, as each reads them all
_SPARE = 1 << 12  # nodes that a growing trie has room for at first
_DENSE = 1 << 22  # up to so many possible edges each have a slot. More share a hash table
_GOLDEN = -0x61C8864680B583EB  # 2⁶⁴ over the golden ratio, for Fibonacci hashing
_at: Array = np.uint64  # an index that cannot be negative, which spares a test at each use


def walk(
    sequences: Ragged, cases: Ints, end: int, seeds: Ints, run: Run, *, flanks: bool
) -> tuple[Ints, Ints]:
    """Give the nodes, of which the `seeds` come first. Those have a PARENT, an EVENT and ROOM.

    With `flanks`, count the seeds, and also their occurrences by whether a known event is before
    (2) and after (1). Without, count only the nodes that grow. A case of -1 is passed over.
    """
    # Threads share the walks out by their first event, so no two grow the same node.
    n, n_shares = len(seeds), min(run.threads, 1 + len(sequences.values) // _PER_THREAD, _THREADS)
    share_of, stop = np.arange(end + 2) % n_shares, Event()
    parts = run.map(
        lambda share: _share(sequences, cases, end, seeds, flanks, share_of == share, stop),
        n_shares,
        "Counting runs",
        stop=stop.set,
    )
    nodes, flanked = parts.pop(0)
    while parts:
        (more, more_flanked), start = parts.pop(0), len(nodes)
        nodes[:n, COUNT : CASES + 1] += more[:n, COUNT : CASES + 1]
        more[n:, PARENT] += (more[n:, PARENT] >= n) * np.int32(start - n)
        nodes.resize((start + len(more) - n, 6), refcheck=False)
        nodes[start:], flanked = more[n:], flanked + more_flanked
    return nodes, flanked


def _share(
    sequences: Ragged, cases: Ints, end: int, seeds: Ints, flanks: bool, is_mine: Bools, stop: Event
) -> tuple[Ints, Ints]:
    n, reserve = len(seeds), _BLOCK * int(seeds[:, ROOM].max())
    nodes = np.zeros((n + (_SPARE + reserve) * bool(reserve), 6), np.int32)
    nodes[:n, : ROOM + 1] = seeds
    flanked, walks = np.zeros((n * flanks, 4), np.int64), np.zeros((5, _BLOCK), np.int64)
    order, cases = np.argsort(cases, kind="stable")[(cases < 0).sum() :], cases.astype(np.int64)
    state = np.array([n, 0, 0])  # the nodes in use, and the sequence and the place to go on from
    slots, width = _slots_for(nodes, n, end + 2)
    while state[1] < len(order) and not stop.is_set():
        if state[0] + reserve > len(nodes):
            nodes.resize((2 * len(nodes), 6), refcheck=False)
            slots, width = _slots_for(nodes, int(state[0]), end + 2)
        _walk(
            sequences.offsets, sequences.values, order, cases, end, 1 if flanks else n, reserve,
            nodes, slots, width, flanked, is_mine, walks, state,
        )  # fmt: skip
    nodes.resize((state[0], 6), refcheck=False)
    return nodes, flanked


def _slots_for(nodes: Ints, n: int, width: int) -> tuple[Ints, int]:
    """Give the table of edges, and its width. That is 0 for a hash table."""
    width *= len(nodes) * width <= _DENSE
    slots = np.zeros(len(nodes) * width or 1 << (3 * len(nodes) // 2).bit_length(), np.int32)
    _fill(nodes, n, slots, width)
    return slots, width


@hot_step
def _slot_of(nodes: Array, slots: Array, width: int, parent: int, event: int) -> Array:
    """Find an edge's slot, or the empty one where it belongs. The root is nobody's child."""
    if width:
        return _at(parent * width + event)
    mask = len(slots) - 1
    slot = (((parent << 24) + event) * _GOLDEN >> 33) & mask
    child = _at(slots[_at(slot)])
    while child and (nodes[child, PARENT] != parent or nodes[child, EVENT] != event):
        slot = (slot + 1) & mask
        child = _at(slots[_at(slot)])
    return _at(slot)


@kernel
def _fill(nodes: Array, n: int, slots: Array, width: int) -> None:
    for node in range(1, n):
        parent, event = wide(nodes[node, PARENT]), wide(nodes[node, EVENT])
        slots[_slot_of(nodes, slots, width, parent, event)] = node


@kernel
def _walk(
    offsets: Array, events: Array, order: Array, cases: Array, end: int, first_counted: int,
    reserve: int, nodes: Array, slots: Array, width: int, flanked: Array, is_mine: Array,
    walks: Array, state: Array,
) -> None:  # fmt: skip
    n, turn, place = state[0], state[1], state[2]
    starts, stops, owners, before, at = walks[0], walks[1], walks[2], walks[3], walks[4]
    for _ in range(_BLOCKS):
        if turn == len(order) or n + reserve > len(nodes):
            break
        size = 0
        while size < _BLOCK and turn < len(order):
            sequence = order[turn]
            start, stop = offsets[sequence] + place, offsets[sequence + 1]
            starts[size], stops[size], owners[size], at[size] = start, stop, cases[sequence] + 1, 0
            before[size] = 2 * (place > 0 and events[start - 1] >= 0)
            turn, place = (turn + 1, 0) if start == stop else (turn, place + 1)
            size += is_mine[events[_at(start)] if start < stop else end]
        depth, going = 0, size
        while going:
            going = 0
            for w in range(size):
                node, i = at[w], starts[w] + depth
                if node < 0:
                    continue
                event, at[w] = wide(events[_at(i)]) if i < stops[w] else end, -1
                if len(flanked):
                    flanked[_at(node), _at(before[w] + (0 <= event < end))] += 1
                if event < 0:
                    continue
                slot = _slot_of(nodes, slots, width, node, event)
                if slots[slot] == 0:
                    if nodes[_at(node), ROOM] == 0:
                        continue
                    nodes[n, PARENT], nodes[n, EVENT] = node, event
                    nodes[n, ROOM], slots[slot] = nodes[node, ROOM] - 1, n
                    n += 1
                child = wide(slots[slot])
                if child >= first_counted:
                    nodes[_at(child), COUNT] += 1
                    nodes[_at(child), CASES] += nodes[_at(child), LAST] != owners[w]
                    nodes[_at(child), LAST] = owners[w]
                if event != end:
                    at[w] = child
                    going += 1
            depth += 1
    state[0], state[1], state[2] = n, turn, place


@kernel
def hash_windows(
    offsets: Array, events: Array, width: int, every: int, hashes: Array, owners: Array
) -> int:
    """Hash each run of this many known events, and keep about one in `every`, as many as fit.

    Whether a run is kept depends on the run alone, so all its copies are kept with it.
    """
    n, base, power = 0, 1_000_003, 1
    for _ in range(width):
        power *= base
    for sequence in range(len(offsets) - 1):
        rolling = known = 0
        for i in range(offsets[sequence], offsets[sequence + 1]):
            if events[i] < 0:
                rolling = known = 0
                continue
            rolling, known = rolling * base + events[i] + 1, known + 1
            if known > width:
                rolling -= power * (events[i - width] + 1)
            if known >= width and (rolling * _GOLDEN >> 33) & (every - 1) == 0 and n < len(hashes):
                hashes[n], owners[n] = rolling, sequence
                n += 1
    return n
