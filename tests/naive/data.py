"""Rows as Python sets, counted one at a time. Nothing here is shared with the package."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import combinations

import polars as pl

import offbeat


@dataclass(frozen=True)
class Rows:
    """Baskets, or a table whose items are `column=value`."""

    rows: tuple[frozenset[str], ...]
    columns: tuple[str, ...] = ()

    @classmethod
    def baskets(cls, baskets):
        return cls(tuple(frozenset(basket) for basket in baskets))

    @classmethod
    def table(cls, columns, records):
        """None is an unknown cell."""
        rows = (
            frozenset(f"{c}={v}" for c, v in zip(columns, record, strict=True) if v is not None)
            for record in records
        )
        return cls(tuple(rows), tuple(columns))

    def read(self):
        """Give the same data as the package's Dataset."""
        if not self.columns:
            return offbeat.read([sorted(row) for row in self.rows], layout="baskets")
        records = [dict(item.split("=") for item in row) for row in self.rows]
        cells = {c: [record.get(c) for record in records] for c in self.columns}
        frame = pl.DataFrame(cells, schema=dict.fromkeys(self.columns, pl.String))
        return offbeat.read(frame, layout="table", categorical=list(self.columns))

    def __len__(self):
        return len(self.rows)

    @property
    def items(self):
        return sorted(set().union(*self.rows))

    def column(self, item):
        """In baskets, each item is its own column."""
        return item.split("=")[0] if self.columns else item

    def where(self, holding=(), lacking=(), known=()):
        """Give the rows' numbers. To lack an item, its column must be known."""
        needed = {self.column(item) for item in [*lacking, *known]} if self.columns else set()
        return {
            number
            for number, row in enumerate(self.rows)
            if row.issuperset(holding) and row.isdisjoint(lacking) and needed <= self._known[number]
        }

    @cached_property
    def _known(self):
        """Each row's known columns."""
        return [set(map(self.column, row)) for row in self.rows]

    def count(self, holding=(), lacking=(), known=()):
        return len(self.where(holding, lacking, known))

    def itemsets(self, max_length=None):
        """Give every itemset that occurs, with its count."""
        counts = {}
        for row in self.rows:
            for itemset in subsets(row, 1, max_length):
                counts[itemset] = counts.get(itemset, 0) + 1
        return counts


def subsets(items, shortest=0, longest=None):
    longest = len(items) if longest is None else longest
    for size in range(shortest, longest + 1):
        yield from map(frozenset, combinations(sorted(items), size))


def fisher(both, left, right, rows):
    """The exact chance that two random sets of these sizes share at least `both` rows."""
    ways = sum(
        math.comb(left, k) * math.comb(rows - left, right - k)
        for k in range(both, min(left, right) + 1)
    )
    return Fraction(ways, math.comb(rows, right))


def wilson_low(count, total):
    """Solve |p - share| = z * sqrt(p (1 - p) / total) for the lower root, by bisection."""
    low, high = 0.0, count / total
    for _ in range(60):
        p = (low + high) / 2
        outside = count / total - p > 1.959963984540054 * math.sqrt(p * (1 - p) / total)
        low, high = (p, high) if outside else (low, p)
    return low


def fold(row_sets):
    """Give each set's leader: the first earlier leader with a Jaccard of 0.8, or itself."""
    leaders, leader_of = [], []
    for i, rows in enumerate(row_sets):
        alike = (
            j
            for j in leaders
            if Fraction(len(rows & row_sets[j]), len(rows | row_sets[j])) * 5 >= 4
        )
        leader_of.append(next(alike, i))
        if leader_of[i] == i:
            leaders.append(i)
    return leader_of
