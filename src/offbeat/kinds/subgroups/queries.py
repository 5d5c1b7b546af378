"""The rows that a figure is about, found from their cells."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from offbeat.data.arrays import Bools, Ints
from offbeat.data.items import Item
from offbeat.data.recoding import marks_of
from offbeat.engine.minable import Part
from offbeat.kinds.shared.outcomes import Outcome

Bits = NDArray[np.uint8]

_BLOCK = 1 << 12  # rows


class Query(NamedTuple):
    """The rows with a known outcome that meet all of some conditions."""

    outcome: Outcome
    items: tuple[Item, ...] = ()
    unless: tuple[Item, ...] = ()  # but not all of these
    known: tuple[Item, ...] = ()  # and in which the columns of these are known

    def bits(self, part: Part) -> Bits:
        """Mark them, eight to a byte."""
        if (key := ("known bits", self.outcome)) not in part.memo:
            part.memo[key] = np.packbits(self.outcome.scores(part) >= 0)
        bits: Bits = reduce(np.bitwise_and, map(partial(_bits, part), self.items), part.memo[key])
        if self.unless:
            bits = bits & ~Query(self.outcome, self.unless).bits(part)
        for one in self.known:
            bits = bits & ~_bits(
                part, Item("", one.column, one.part, unknown=True, since=one.since)
            )
        return bits

    def marks(self, part: Part) -> Bools:
        return np.unpackbits(self.bits(part), count=part.table.height).view(bool)

    def rows(self, part: Part) -> Ints:
        return np.flatnonzero(self.marks(part))


def in_blocks(queries: Sequence[Query], part: Part) -> Iterator[tuple[slice, Bits]]:
    """Give some rows at a time, and a line of 1 and 0 over them for each query."""
    bits = np.array([one.bits(part) for one in queries])
    for start in range(0, part.table.height, _BLOCK):
        n = min(_BLOCK, part.table.height - start)
        yield slice(start, start + n), np.unpackbits(bits[:, start // 8 :], 1, n)


def _bits(part: Part, item: Item) -> Bits:
    if (key := ("bits", item)) not in part.memo:
        part.memo[key] = np.packbits(marks_of(part.table, item))
    return np.asarray(part.memo[key])
