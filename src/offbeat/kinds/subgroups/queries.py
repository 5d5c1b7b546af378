"""The rows that a figure is about, found from their cells."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from offbeat.data.arrays import Bools, Ints
from offbeat.data.items import Item
from offbeat.data.recoding import marks_of
from offbeat.engine.minable import Part
from offbeat.kinds.subgroups.outcomes import Outcome


class Query(NamedTuple):
    """The rows with a known outcome that meet all of some conditions."""

    outcome: Outcome
    items: tuple[Item, ...] = ()
    unless: tuple[Item, ...] = ()  # but not all of these
    known: tuple[Item, ...] = ()  # and in which the columns of these are known

    def bits(self, part: Part) -> Ints:
        """Mark them, eight to a byte."""
        if (key := ("known bits", self.outcome)) not in part.memo:
            part.memo[key] = np.packbits(self.outcome.scores(part) >= 0)
        bits: Ints = _all_of(part, self.items) & part.memo[key]
        if self.unless:
            bits &= ~_all_of(part, self.unless)
        for item in self.known:
            bits &= ~_all_of(
                part, [Item("", item.column, item.part, unknown=True, since=item.since)]
            )
        return bits

    def marks(self, part: Part) -> Bools:
        return np.unpackbits(self.bits(part), count=part.table.height).view(bool)

    def rows(self, part: Part) -> Ints:
        return np.flatnonzero(self.marks(part))


def _all_of(part: Part, items: Sequence[Item]) -> Ints:
    for item in items:
        if ("bits", item) not in part.memo:
            part.memo["bits", item] = np.packbits(marks_of(part.table, item))
    each = (part.memo["bits", item] for item in items)
    return np.asarray(reduce(np.bitwise_and, each, np.uint8(255)))
