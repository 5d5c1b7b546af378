"""Array types, and lists of item ids held in two flat arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]

_IDS = pl.List(pl.Int32)


@dataclass(frozen=True, eq=False)
class Ragged:
    """Lists in compressed sparse row (CSR) form: list i is `values[offsets[i]:offsets[i + 1]]`.

    Offsets are int64, values int32.
    """

    offsets: Ints
    values: Ints

    @classmethod
    def from_lengths(cls, lengths: Ints, values: Ints) -> Self:
        offsets = np.zeros(len(lengths) + 1, np.int64)
        np.cumsum(lengths, out=offsets[1:])
        return cls(offsets, np.require(values, np.int32, ["C", "W"]))

    @classmethod
    def from_lists(cls, lists: Iterable[Sequence[int]]) -> Self:
        lists = list(lists)
        lengths = np.array([len(one) for one in lists], np.int64)
        return cls.from_lengths(lengths, np.fromiter(chain.from_iterable(lists), np.int32))

    @classmethod
    def from_series(cls, series: pl.Series) -> Self:
        """Take a column of id lists, or of single ids."""
        if series.dtype != pl.List:
            return cls.singles(series.to_numpy())
        if series.dtype == _IDS and series.n_chunks() == 1 and len(series):
            # Arrow's buffers spare two queries, whose fixed cost is most of the work on few lists.
            lists = series.to_arrow()
            if len(ids := lists.values) and not (lists.null_count or ids.null_count):
                offsets = np.frombuffer(
                    lists.buffers()[1], np.int64, len(lists) + 1, 8 * lists.offset
                )
                flat = np.frombuffer(ids.buffers()[1], np.int32, len(ids), 4 * ids.offset)
                return cls(offsets - offsets[0], flat[offsets[0] : offsets[-1]].copy())
        # Inside `when`, some releases of Polars pass null for the rows of the other branch.
        values = series.explode(empty_as_null=False, keep_nulls=False).to_numpy()
        return cls.from_lengths(series.list.len().fill_null(0).to_numpy(), values)

    @classmethod
    def singles(cls, values: Ints) -> Self:
        return cls(np.arange(len(values) + 1), np.require(values, np.int32, ["C", "W"]))

    def to_series(self, name: str = "") -> pl.Series:
        """View the lists as a Polars column, without a copy."""
        import pyarrow as pa

        values = pa.Array.from_buffers(
            pa.int32(), len(self.values), [None, pa.py_buffer(self.values)]
        )
        lists = pa.Array.from_buffers(
            pa.large_list(pa.int32()), len(self), [None, pa.py_buffer(self.offsets)],
            children=[values],
        )  # fmt: skip
        return pl.Series(name, lists)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, i: int) -> Ints:
        return self.values[self.offsets[i] : self.offsets[i + 1]]

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def owners(self) -> Ints:
        """For each value, the index of its list."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def take(self, indices: Ints) -> Self:
        starts = self.offsets[indices]
        lengths = self.offsets[indices + 1] - starts
        shifts = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
        return self.from_lengths(lengths, self.values[shifts + np.arange(len(shifts))])

    def keep(self, mask: Bools) -> Self:
        """Keep the values marked in `mask`, each in its own list."""
        kept = np.concatenate([[0], np.cumsum(mask)])
        return type(self)(kept[self.offsets], self.values[mask])

    def less_one(self) -> Self:
        """Give, for each value, its list of distinct ids without it."""
        wholes = self.take(self.owners)
        return wholes.keep(wholes.values != np.repeat(self.values, wholes.lengths))

    def sorted(self) -> Self:
        """Sort each list of ids."""
        return self.with_values(np.sort(self.owners << 32 | self.values).astype(np.int32))

    def distinct(self) -> tuple[Self, Ints]:
        """Give each different list once, and for each list its place among those."""
        lists = self.to_series("list").to_frame().with_row_index()
        first = lists.select(pl.col("index").min().over("list")).to_series().to_numpy()
        firsts, places = np.unique(first.astype(np.intp), return_inverse=True)
        return self.take(firsts), places

    def to_matrix(self, length: int) -> Ints:
        """Give lists that all have this length as a matrix, each row sorted."""
        return np.sort(self.values.reshape(len(self), length), axis=1)

    @classmethod
    def from_matrix(cls, matrix: Ints) -> Self:
        return cls.from_lengths(np.full(len(matrix), matrix.shape[1]), matrix.ravel())

    def with_values(self, values: Ints) -> Self:
        return type(self)(self.offsets, np.require(values, np.int32, ["C", "W"]))

    def __invert__(self) -> Self:
        """Negate each literal: `~i` asks for rows that lack item i."""
        return self.with_values(~self.values)

    def __and__(self, other: Self) -> Self:
        """Join the lists pair by pair: as queries, both must hold."""
        values = np.insert(self.values, self.offsets[1:].repeat(other.lengths), other.values)
        return type(self)(self.offsets + other.offsets, values)

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        """Put the parts' lists one after another."""
        lengths = np.concatenate([part.lengths for part in parts])
        return cls.from_lengths(lengths, np.concatenate([part.values for part in parts]))


def places_in(order: Ints, size: int | None = None) -> Ints:
    """Invert an order: give each number below `size` its place in it, or -1 if it has none."""
    places = np.full(order.max(initial=0) + 1 if size is None else size, -1, np.int32)
    places[order] = np.arange(len(order))
    return places


def in_order(itemsets: pl.Expr) -> pl.Expr:
    """Sort each list of ids, a hundred times faster than `list.sort`."""
    return itemsets.map_batches(
        lambda lists: Ragged.from_series(lists).sorted().to_series(),
        pl.List(pl.Int32),
        is_elementwise=True,
    )


def looked_up(itemsets: pl.Expr, table: pl.Series) -> pl.Expr:
    """Replace each id in each list by its entry in `table`."""
    return itemsets.list.eval(
        pl.element().map_batches(table.gather, table.dtype, is_elementwise=True)
    )
