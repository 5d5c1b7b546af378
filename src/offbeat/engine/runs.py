"""What can be asked of sequences: how often runs occur, and what follows them.

Both add up over parts, so they work on any engine.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from offbeat.data.arrays import Floats, Ints, Ragged
from offbeat.engine.minable import Minable, Part
from offbeat.engine.running import Run

_WINDOW = 24  # letters. Unrelated sequences all but never share so many in a row
_WINDOWS = 1 << 16  # about so many are compared, or up to twice that


class Cases(NamedTuple):
    """Which sequences are counted, and which of them count as one."""

    unit: Sequence[str] = ()
    query: Sequence[int] = ()  # of items


EACH = Cases()


class RunCounts(NamedTuple):
    """For each run. The empty run occurs once for each known event."""

    count: Ints  # type: ignore[assignment]
    cases: Ints  # the sequences that have it, or the units
    preceded: Ints  # its occurrences that have a known event before them
    followed: Ints  # and after them
    inside: Ints  # and on both sides


class Level(NamedTuple):
    """Runs of one length, in order. Each is a run of the level above, and one more event."""

    prefix: Ints
    last: Ints
    count: Ints  # type: ignore[assignment]
    cases: Ints


def count_runs(data: Minable, runs: Ragged, run: Run, cases: Cases = EACH) -> RunCounts:
    """Count runs of events. One may close with the alphabet's `end`."""
    assert data.alphabet is not None
    seeds, node_of = _trie_of(runs)
    counts = data.merged(partial(_counts, seeds, data.alphabet.end, cases), run, cases.unit)
    return RunCounts(*counts.astype(np.int64)[:, node_of])


def followers(data: Minable, stems: Ragged, depth: int, run: Run) -> list[Level]:
    """Give all that follows distinct runs of one length, up to `depth` events on."""
    assert data.alphabet is not None
    seeds, node_of = _trie_of(stems)
    seeds[node_of, 2] = depth
    return data.merged(partial(_grown, seeds, node_of, data.alphabet.end), run, merge=_joined)


def copies_of_a_stretch(data: Minable, run: Run) -> float:
    """Say how many sequences hold a typical stretch of letters: 1, unless they are related."""
    if "copies" not in data.memo:
        total = int(data.merged(lambda part, _: np.array(len(part.sequences.values), float), run))
        every = 1 << max((total // _WINDOWS).bit_length() - 1, 0)
        hashes = data.merged(partial(_windows, every), run, merge=lambda a, b: np.append(a, b))
        _, places, counts = np.unique(hashes, return_inverse=True, return_counts=True)
        # An adapter or a run of As may be in every sequence, and says little of the rest.
        copies = np.append(counts[places], 1)
        data.memo["copies"] = float(copies.clip(max=np.quantile(copies, 0.9)).mean())
    return float(data.memo["copies"])


def _trie_of(runs: Ragged) -> tuple[Ints, Ints]:
    """Give the nodes, each as its parent, its event and no room to grow, and each run's node."""
    node_of, lengths = np.zeros(len(runs), np.int64), runs.lengths
    edges, n = [np.zeros(1, np.int64)], 1
    for step in range(lengths.max(initial=0)):
        longer = np.flatnonzero(lengths > step)
        keys = node_of[longer] << 32 | runs.values[runs.offsets[longer] + step]
        distinct, places = np.unique(keys, return_inverse=True)
        node_of[longer], n = n + places, n + len(distinct)
        edges.append(distinct)
    keys = np.concatenate(edges)
    return np.column_stack([keys >> 32, keys & 0xFFFFFFFF, 0 * keys]).astype(np.int32), node_of


def _cases(part: Part, cases: Cases) -> Ints:
    """Number each sequence's case, or give -1 where it is not counted."""
    numbers = part.units(cases.unit) if cases.unit else np.arange(len(part.sequences))
    if not cases.query:
        return numbers
    chosen, rows = np.full(len(numbers), -1), part.rows_of(np.array(cases.query))
    chosen[rows] = numbers[rows]
    return chosen


def _counts(seeds: Ints, end: int, cases: Cases, part: Part, run: Run) -> Floats:
    from offbeat.engine.kernels.runs import CASES, COUNT, walk  # Numba is slow to import

    nodes, flanked = walk(part.sequences, _cases(part, cases), end, seeds, run, flanks=True)
    _, after, before, both = flanked.T
    counts = np.array([nodes[:, COUNT], nodes[:, CASES], before + both, after + both, both], float)
    counts[0, 0] = after[0] + both[0]
    return counts


def _grown(seeds: Ints, stems: Ints, end: int, part: Part, run: Run) -> list[Level]:
    from offbeat.engine.kernels.runs import CASES, COUNT, EVENT, PARENT, ROOM, walk

    nodes = walk(part.sequences, _cases(part, EACH), end, seeds, run, flanks=False)[0]
    place, levels = np.zeros(len(nodes), np.int32), []  # of each node, in its level
    place[stems] = np.arange(len(stems))
    for room in reversed(range(seeds[:, ROOM].max())):
        own = len(seeds) + np.flatnonzero(nodes[len(seeds) :, ROOM] == room)
        own = own[np.argsort(keys_of(place[nodes[own, PARENT]], nodes[own, EVENT]))]
        place[own] = np.arange(len(own))
        fields = (nodes[own, field] for field in (EVENT, COUNT, CASES))
        levels.append(Level(place[nodes[own, PARENT]], *fields))
    return levels


def keys_of(prefix: Ints, last: Ints) -> Ints:
    """Give numbers that sort as a level does."""
    keys: Ints = np.left_shift(prefix, 32, dtype=np.int64)
    keys |= last
    return keys


def _joined(a: list[Level], b: list[Level]) -> list[Level]:
    levels, places = list[Level](), list[Ints]()
    for pair in zip(a, b, strict=True):
        prefixes = [places[i][one.prefix] if places else one.prefix for i, one in enumerate(pair)]
        _, last, count, cases = map(np.concatenate, zip(*pair, strict=True))
        keys, place = np.unique(keys_of(np.concatenate(prefixes), last), return_inverse=True)
        sums = (np.bincount(place, one, len(keys)).astype(np.int64) for one in (count, cases))
        levels.append(Level(keys >> 32, keys & 0xFFFFFFFF, *sums))
        places = list(np.split(place, [len(pair[0].last)]))
    return levels


def _windows(every: int, part: Part, run: Run) -> Ints:
    """Give a sample of long runs as hashes, each once for every sequence that has it."""
    from offbeat.engine.kernels.runs import hash_windows

    sequences, found = part.sequences, np.empty((2, 4 * _WINDOWS), np.int64)
    n = hash_windows(sequences.offsets, sequences.values, _WINDOW, every, found[0], found[1])
    hashes, owners = found[:, np.argsort(found[0, :n], kind="stable")]
    is_first = np.ones(n, bool)
    is_first[1:] = (hashes[1:] != hashes[:-1]) | (owners[1:] != owners[:-1])
    return np.asarray(hashes[is_first])
