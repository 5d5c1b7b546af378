"""A range's whole column, by rank. It shows far better than the range how a link runs in time."""

from typing import NamedTuple, Self

import numpy as np

from offbeat.data.arrays import Floats
from offbeat.data.groupings import ByVariable
from offbeat.data.items import Item
from offbeat.engine.minable import Minable, Part
from offbeat.kinds.shared.strata import grouping_of

_RANKS = 100


class Ranks(NamedTuple):
    grouping: ByVariable

    @classmethod
    def of(cls, data: Minable, item: Item) -> Self | None:
        """Give those of a range's column. Another item has none."""
        subject = str(item.column), item.part
        if item.closed is None or item.negated or subject not in data.items.subjects.values():
            return None
        grouping = grouping_of(data, subject, _RANKS)
        return cls(grouping) if len(grouping.edges) else None

    def direction(self, item: Item) -> int:
        """Give 1 for a range that lies mostly above the median, and -1 for one below."""
        edges = self.grouping.edges
        ends = -np.inf if item.low is None else item.low, np.inf if item.high is None else item.high
        return int(np.sign(edges.searchsorted(ends).sum() - len(edges)))

    def values(self, part: Part) -> Floats:
        if (key := ("ranks", self.grouping)) not in part.memo:
            part.memo[key] = self.grouping.codes_in(part.table).astype(np.int16)
        return np.where(part.memo[key] == len(self.grouping) - 1, np.nan, part.memo[key])
