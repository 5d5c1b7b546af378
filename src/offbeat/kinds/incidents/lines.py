"""A log's lines as arrays, in the order of time."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints
from offbeat.data.items import Items
from offbeat.data.logs import PEOPLE, PLACES
from offbeat.kinds.incidents.windows import TICK
from offbeat.reading.formats.logs.levels import gravity
from offbeat.reading.text import per_distinct, places
from offbeat.reading.words import FAILURE

LABELS = ("template", *PLACES, *PEOPLE, "level")
_IDLE = 20  # times the gap that one in a hundred passes. A longer one counts as this long


def ids_in(table: pl.DataFrame, items: Items, column: str) -> Ints:
    """Give each row's item in a column, or -1."""
    own = items.frame.with_row_index("id").filter(~pl.col("negated"), column=column)
    own = own.drop_nulls("value").unique("value", keep="first", maintain_order=True)
    ids = own["id"].cast(pl.Int32).gather(places(table[column], own["value"]))
    return np.asarray(ids.fill_null(-1).to_numpy())


def gravity_of(table: pl.DataFrame) -> Ints:
    """Give 2 for a failure, by its level or its words, 1 for a mere warning, and else 0."""
    says_so = per_distinct(table["template"], lambda own: own.str.contains(FAILURE))
    grave = 2 * says_so.cast(pl.Int8).fill_null(0).to_numpy()
    if "level" not in table:
        return np.asarray(grave)
    levels = per_distinct(
        table["level"], lambda own: own.to_frame().select(gravity(pl.first()))[:, 0]
    )
    return np.asarray(np.maximum(grave, levels.fill_null(0).to_numpy()))


def seconds_of(table: pl.DataFrame) -> Floats:
    """Give each row's time in whole seconds, or NaN."""
    if table.schema.get("time") != pl.Datetime:
        return np.full(table.height, np.nan)
    return np.asarray(table["time"].dt.epoch("s").cast(pl.Float64).to_numpy())


class Lines:
    """The lines that have a time come first. A line is known by its place in this order."""

    def __init__(self, table: pl.DataFrame, items: Items, columns: Sequence[str]) -> None:
        seconds = seconds_of(table)
        order = np.argsort(seconds, kind="stable")
        self.n, self.times = table.height, seconds[order][: np.isfinite(seconds).sum()]
        self.gravity = gravity_of(table)[order]
        self.ids = {name: ids_in(table, items, name)[order] for name in columns}

    @cached_property
    def clock(self) -> Floats:
        """The times, but for long idle spells. One wrong date would make all the rest a burst."""
        gaps = np.diff(self.times, prepend=self.times[:1])
        longest = _IDLE * np.quantile(gaps[gaps > 0], 0.99, method="lower") if gaps.any() else TICK
        return np.cumsum(gaps.clip(max=longest))

    def groups(self, column: str) -> Iterator[tuple[int, Ints]]:
        """Give each of a column's items, the commonest first, and its lines."""
        if column in self.ids:
            order, starts = self._sorted[column]
            sizes = np.diff(starts)
            for item in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)].tolist():
                yield item, order[starts[item] : starts[item + 1]]

    def having(self, column: str | None, items: Sequence[int]) -> Ints:
        """Give the lines that have any of a column's items, or all the lines."""
        if column is None:
            return np.arange(self.n)
        order, starts = self._sorted[column]
        each = [order[starts[item] : starts[item + 1]] for item in items]
        return each[0] if len(each) == 1 else np.sort(np.concatenate(each))

    def timed(self, lines: Ints) -> Ints:
        return lines[: lines.searchsorted(len(self.times))]

    def marked(self, items: Bools) -> Bools:
        """Mark the lines that have any of these items."""
        each = (np.append(items, False)[ids] for ids in self.ids.values())
        return np.asarray(np.logical_or.reduce([np.zeros(self.n, bool), *each]))

    @cached_property
    def _sorted(self) -> dict[str, tuple[Ints, Ints]]:
        each = ((name, ids, pl.Series(ids).arg_sort().to_numpy()) for name, ids in self.ids.items())
        return {
            name: (order, ids[order].searchsorted(np.arange(ids.max(initial=0) + 2)))
            for name, ids, order in each
        }
