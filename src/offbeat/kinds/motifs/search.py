"""Count runs a length at a time, and join those of one length into the candidates of the next."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from offbeat.data.arrays import Bools, Ints, Ragged, places_in
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.engine.runs import Level, followers, keys_of
from offbeat.kinds.motifs.tables import Tables
from offbeat.kinds.shared.runs import alphabet_of

_AT_ONCE = 1 << 21  # runs. Where no more can occur, several lengths are counted in one pass


@dataclass(frozen=True, eq=False)
class Runs:
    """The runs of one length that occur often enough, in order."""

    events: Ints  # a line for each
    count: Ints
    prefix: Ints  # the place of all but its last event, among the runs that are one shorter
    suffix: Ints  # and of all but its first

    def longer(self, level: Level, places: Ints) -> Self:
        """Take those of the next level's runs that are at these places."""
        prefix, last = level.prefix[places], level.last[places]
        suffix = np.zeros(len(places), np.int64)
        if self.events.shape[1]:
            own = keys_of(self.prefix, self.events[:, -1])
            suffix = own.searchsorted(keys_of(self.suffix[prefix], last))
        events = np.column_stack([self.events[prefix], last.astype(np.int32)])
        return type(self)(events, level.count[places].astype(np.int64), prefix, suffix)


@dataclass(frozen=True, eq=False)
class Joins:
    """The runs of one length whose prefix and suffix both occur often enough."""

    parts: Runs
    middles: Ints  # the counts of the runs that are one shorter than those
    seen: Runs

    @property
    def length(self) -> int:
        return int(self.seen.events.shape[1])

    def __len__(self) -> int:
        ends = (self.parts.suffix, self.parts.prefix)
        before, after = (np.bincount(one, minlength=len(self.middles)) for one in ends)
        return int(before @ after)

    def pairs(self, least_expected: float) -> tuple[Ints, Ints]:
        """Give each prefix and suffix that join into a run which is expected so often or more."""
        parts = self.parts
        order = np.lexsort((-parts.count, parts.prefix))
        top = int(parts.count.max(initial=0)) + 1
        ranked = parts.prefix[order].astype(np.int64) * top + (top - 1 - parts.count[order])
        needed = np.ceil(least_expected * self.middles[parts.suffix] / parts.count).clip(1, top)
        first = ranked.searchsorted(parts.suffix * top)
        n = ranked.searchsorted(parts.suffix * top + top - needed.astype(np.int64)) - first
        places = np.arange(n.sum()) + (first - n.cumsum() + n).repeat(n)
        return np.arange(len(n)).repeat(n), order[places]

    def tables(self, prefix: Ints, suffix: Ints, count: Ints) -> Tables:
        parts = self.parts
        counts = count, parts.count[prefix], parts.count[suffix], self.middles[parts.suffix[prefix]]
        return Tables(*(one.astype(float) for one in counts))

    def events(self, prefix: Ints, suffix: Ints) -> Ints:
        return np.column_stack([self.parts.events[prefix], self.parts.events[suffix, -1]])


def joins_of(
    data: Minable, longest: int, least: int, is_allowed: Bools, run: Run
) -> Iterator[tuple[Joins, Level]]:
    """Go through the lengths from 2. Each comes with the counts of all its runs that occur."""
    size, nothing = len(alphabet_of(data)), np.zeros(1, np.int64)
    shorter = parts = Runs(np.zeros((1, 0), np.int32), nothing.copy(), nothing, nothing)
    levels: list[Level] = []
    branching: float = size  # how many runs each gives rise to. It falls as they get longer
    for length in range(1, longest + 1):
        if not len(parts.count):
            return
        if not levels:
            depth = int(np.log(_AT_ONCE / len(parts.count)) / np.log(max(branching, 2)))
            depth = min(max(depth, 1), longest - length + 1)
            levels = followers(data, Ragged.from_matrix(parts.events), depth, run)
            kept: Ints = np.arange(len(parts.count))  # each run's place among `parts`, or -1
        level = levels.pop(0)
        branching = len(level.last) / len(kept)
        level = level._replace(prefix=kept[level.prefix])
        if length == 1:
            parts.count[0] = level.count[level.last < size].sum(dtype=np.int64)
        is_real = (level.prefix >= 0) & (level.last < size)
        places = np.flatnonzero(is_real & (level.count >= least) & is_allowed[level.last])
        kept = places_in(places, len(level.last))
        seen = parts.longer(level, places)
        if length > 1:
            yield Joins(parts, shorter.count, seen), Level(*(one[is_real] for one in level))
        shorter, parts = parts, seen
