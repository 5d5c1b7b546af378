"""Count runs of events, by walking a trie from each place in each sequence.

The trie's edges are in a hash table, so its size follows the runs that occur and not the alphabet.
"""

import numpy as np

from offbeat.data.arrays import Ints, Ragged
from offbeat.engine.kernels.compiling import Array, hot_step, kernel

# A node's fields. ROOM is how many levels may still grow below it. CASES counts the sequences, or
# the units, that reach it, and LAST is the latest of those.
PARENT, EVENT, ROOM, COUNT, CASES, LAST = range(6)
_STARTS = 1 << 21  # walks in one call, between which Python can see Ctrl-C
_SPARE = 1 << 12  # nodes that a growing trie has room for at first
_GOLDEN = -0x61C8864680B583EB  # 2⁶⁴ over the golden ratio, for Fibonacci hashing


def walk(
    sequences: Ragged, cases: Ints, end: int, seeds: Ints, *, flanks: bool
) -> tuple[Ints, Ints]:
    """Give the nodes, of which the `seeds` come first. Those have a PARENT, an EVENT and ROOM.

    With `flanks`, also count each seed's occurrences by whether a known event is before it (2)
    and after it (1).
    """
    depth, n = int(seeds[:, ROOM].max()), len(seeds)
    nodes = np.zeros((n + (_SPARE + depth) * bool(depth), 6), np.int32)
    nodes[:n, : ROOM + 1] = seeds
    flanked = np.zeros((n * flanks, 4), np.int64)
    order, cases = np.argsort(cases, kind="stable"), cases.astype(np.int64)
    state = np.array([n, 0, 0])  # the nodes in use, and the sequence and the place to go on from
    slots = _slots_for(nodes, n)
    while state[1] < len(order):
        if state[0] + depth > len(nodes):
            nodes.resize((2 * len(nodes), 6), refcheck=False)
            slots = _slots_for(nodes, int(state[0]))
        _walk(
            sequences.offsets, sequences.values, order, cases, end, depth, nodes, slots, flanked,
            state,
        )  # fmt: skip
    return nodes[: state[0]], flanked


def _slots_for(nodes: Ints, n: int) -> Ints:
    slots = np.zeros(1 << (2 * len(nodes)).bit_length(), np.int32)
    _fill(nodes, n, slots)
    return slots


@hot_step
def _slot_of(nodes: Array, slots: Array, parent: int, event: int) -> int:
    """Find an edge's slot, or the empty one where it belongs. The root is nobody's child."""
    mask = len(slots) - 1
    slot = (((parent << 24) + event) * _GOLDEN >> 33) & mask
    while slots[slot] and (
        nodes[slots[slot], PARENT] != parent or nodes[slots[slot], EVENT] != event
    ):
        slot = (slot + 1) & mask
    return slot


@kernel
def _fill(nodes: Array, n: int, slots: Array) -> None:
    for node in range(1, n):
        parent, event = np.int64(nodes[node, PARENT]), np.int64(nodes[node, EVENT])
        slots[_slot_of(nodes, slots, parent, event)] = node  # type: ignore[arg-type]


@kernel
def _walk(
    offsets: Array, events: Array, order: Array, cases: Array, end: int, depth: int, nodes: Array,
    slots: Array, flanked: Array, state: Array,
) -> None:  # fmt: skip
    n, turn, place = state[0], state[1], state[2]
    for _ in range(_STARTS):
        if turn == len(order) or n + depth > len(nodes):
            break
        sequence = order[turn]
        first, stop, case = offsets[sequence], offsets[sequence + 1], cases[sequence] + 1
        start, node = first + place, 0
        before = 2 * (place > 0 and events[start - 1] >= 0)
        for i in range(start, stop + 1):
            event = events[i] + 0 if i < stop else end
            if len(flanked):
                flanked[node, before + (0 <= event < end)] += 1
            if event < 0:
                break
            slot = _slot_of(nodes, slots, node, event)
            if slots[slot] == 0:
                if nodes[node, ROOM] == 0:
                    break
                nodes[n, PARENT], nodes[n, EVENT] = node, event
                nodes[n, ROOM] = nodes[node, ROOM] - 1
                slots[slot] = n
                n += 1
            node = slots[slot]
            nodes[node, COUNT] += 1
            nodes[node, CASES] += nodes[node, LAST] != case
            nodes[node, LAST] = case
        turn, place = (turn + 1, 0) if start == stop else (turn, place + 1)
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
