"""Rows that are cut into batches, and the ways to count something in each of them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints
from offbeat.data.hashing import Hashes
from offbeat.data.timeline import Timeline
from offbeat.engine.local import LocalDataset
from offbeat.kinds.gate.checks import Key
from offbeat.kinds.gate.feed import cells_of
from offbeat.kinds.gate.fingerprints import (
    MOST_KNOWN,
    NONE,
    RECALLED,
    SKETCHED,
    hash_cells,
    lowest,
    new_and_old,
    recalled,
)
from offbeat.kinds.gate.history import Memory
from offbeat.kinds.trends.series import sums_of
from offbeat.reading.text import per_distinct


class Tally(NamedTuple):
    key: Key
    sums: Floats  # as a trend's series has them, by batch
    # For each row: whether it is counted in a share, or else its number. Only a failure needs it.
    of_rows: Callable[[], Bools | Floats]


class Distinct(NamedTuple):
    """The different values of each batch. Most checks need look at each only once."""

    cells: pl.Series
    values: pl.Series
    places: Ints
    counts: Floats
    n_batches: int

    def sums(self, values: Bools | Floats, scores: Floats | None = None) -> Floats:
        return sums_of(self.places, values.astype(float), scores, self.n_batches, self.counts)

    def share(self, key: Key, marks: Bools | pl.Series) -> Tally:
        own = np.asarray(marks)

        def of_rows() -> Bools:
            return self.cells.is_in(self.values.filter(own).implode()).fill_null(False).to_numpy()

        return Tally(key, self.sums(own), of_rows)


@dataclass(frozen=True, eq=False)
class Batches:
    data: LocalDataset
    places: Ints  # each row's batch, from 0
    n: int
    timeline: Timeline | None = None
    memory: Memory = field(default_factory=Memory)  # of the batches before these
    # What these add to that:
    hashes: dict[Key, Hashes] = field(default_factory=dict)
    sketches: dict[Key, list[Hashes]] = field(default_factory=dict)
    _cells: dict[str, pl.Series] = field(default_factory=dict)
    _row_hashes: dict[str, Hashes] = field(default_factory=dict)

    @cached_property
    def sizes(self) -> Floats:
        return np.bincount(self.places, minlength=self.n).astype(float)

    @cached_property
    def times(self) -> Floats:
        """Give each row's moment, or NaN."""
        if self.timeline and set(self.timeline.columns) <= set(self.data.table.columns):
            return self.timeline.moments(self.data.table)
        return np.full(len(self.places), np.nan)

    def each(self, values: Floats, figure: pl.Expr) -> Floats:
        """Give a figure of `pl.first()` for each batch, from the values that are not NaN."""
        frame = pl.DataFrame({"value": values, "batch": self.places}, nan_to_null=True)
        batches, figures = frame.group_by("batch").agg(figure)
        found = np.full(self.n, np.nan)
        found[batches.to_numpy()] = figures.to_numpy()
        return found

    def distinct(self, cells: pl.Series) -> Distinct:
        if self.n == 1:
            values, counts = cells.drop_nulls().alias("").value_counts()
            places = np.zeros(len(values), np.intp)
        else:
            frame = pl.DataFrame({"value": cells, "batch": self.places}).drop_nulls()
            values, batches, counts = frame.group_by("value", "batch").len()
            places = batches.to_numpy()
        return Distinct(cells, values, places, counts.to_numpy().astype(float), self.n)

    def share(self, key: Key, marks: Bools, among: Bools | None = None) -> Tally:
        """Count the marked rows, out of all or of those `among` which it is tested."""
        n = self.sizes if among is None else np.bincount(self.places[among], minlength=self.n)
        count = np.bincount(self.places[marks], minlength=self.n)
        return Tally(key, np.array([n, count, count, count], float), lambda: marks)

    def cells(self, name: str) -> pl.Series:
        if name not in self._cells:
            self._cells[name] = cells_of(self.data, name)
        return self._cells[name]

    def hashed(self, name: str) -> Hashes:
        if name not in self._row_hashes:
            if (cells := self.cells(name)).dtype == pl.String:
                each = per_distinct(cells, lambda some: pl.Series(hash_cells(some)))
                self._row_hashes[name] = each.fill_null(0).to_numpy()
            else:
                self._row_hashes[name] = hash_cells(cells)
        return self._row_hashes[name]

    def new_and_old(self, key: Key, hashes: Hashes, places: Ints) -> tuple[Bools, Bools]:
        """Mark the hashes that no earlier batch had and those that one had, and remember them."""
        self.hashes[key] = hashes
        return new_and_old(hashes, places, self.memory.known.get(key, NONE))

    def seen(self, key: Key, hashes: Hashes, among: Bools) -> Tally:
        """Count the rows that a recent batch had too. In large batches, those of a sample."""
        sketches = list(self.memory.sketches.get(key, ()))
        is_tested, is_seen = np.zeros((2, len(hashes)), bool)
        for rows in self._rows:
            own = rows[among[rows]]
            is_tested[own], is_seen[own] = recalled(hashes[own], sketches)
            sketches = [*sketches, lowest(hashes[own], SKETCHED)][-RECALLED:]
        self.sketches[key] = sketches
        return self.share(key, is_seen, is_tested)

    @cached_property
    def _rows(self) -> list[Ints]:
        order = np.argsort(self.places, kind="stable") if self.n > 1 else np.arange(self.sizes[0])
        return np.split(order.astype(np.intp), self.sizes.cumsum()[:-1].astype(int))

    def remembered(self) -> Memory:
        """Give the memory with these batches in it, once they are tallied."""
        old = self.memory.known
        known = {
            key: lowest(np.append(old.get(key, NONE), hashes), MOST_KNOWN)
            for key, hashes in self.hashes.items()
        }
        return Memory(old | known, self.memory.sketches | self.sketches)
