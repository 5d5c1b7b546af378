"""The two sides of a reversal as numbers: a column's own, or 1 and 0 for an item."""

import math
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats
from offbeat.data.items import Item, Items
from offbeat.data.recoding import marks_of
from offbeat.data.variables import is_whole_column, numbers_of
from offbeat.engine.minable import Minable
from offbeat.reading.records import column_of

_TAIL = 0.005  # of the rows, at each end. The others show what is far out


def subject_of(item: int, items: Items) -> str:
    return str(items.words["variable" if is_whole_column(items[item]) else "clause"][item])


class Side(NamedTuple):
    """Its values are centred and scaled, so that sums of their powers keep their precision."""

    item: Item
    centre: float = 0.0
    scale: float = 1.0
    limits: tuple[float, float] = (-math.inf, math.inf)  # a number beyond these is far out

    @classmethod
    def of(cls, data: Minable, item: Item) -> Self:
        if not is_whole_column(item):
            return cls(item)
        if (key := ("side", item)) not in data.memo:
            numbers = numbers_of(item, data.overview())
            known = numbers[np.isfinite(numbers)] / 2  # halved, since a span can overflow
            low, high = np.quantile(known, [_TAIL, 1 - _TAIL]) if len(known) else (0, 0)
            span = 2 * (high - low) or 2 * np.ptp(known if len(known) else [0]) or 1
            centre, span = float(low + high), float(span)
            data.memo[key] = cls(item, centre, span, _limits(centre, span))
        side: Self = data.memo[key]
        return side

    def values(self, table: pl.DataFrame) -> Floats:
        """NaN is unknown or far out, so that a typo cannot make a link."""
        if is_whole_column(self.item):
            numbers, (low, high) = numbers_of(self.item, table), self.limits
            numbers = np.where((numbers >= low) & (numbers <= high), numbers, np.nan)
            return (numbers - self.centre) / self.scale
        values = np.where(column_of(table, str(self.item.column)).is_null().to_numpy(), np.nan, 0)
        values[marks_of(table, self.item)] = 1
        return values

    def places(self, table: pl.DataFrame) -> Floats:
        """Give -1 for a number that is far below the others, 1 far above, and NaN for unknown."""
        numbers = numbers_of(self.item, table) if is_whole_column(self.item) else self.values(table)
        return np.asarray(np.sign(numbers - numbers.clip(*self.limits)))


def _limits(centre: float, span: float) -> tuple[float, float]:
    """Go one span beyond either end of it, and on to a number that a sentence can give."""
    if not math.isfinite(abs(centre) + 2 * span):
        return -math.inf, math.inf
    digits = 1 - math.floor(math.log10(span))
    reach = 1.5 * span + 10.0**-digits / 2
    return round(centre - reach, digits), round(centre + reach, digits)
