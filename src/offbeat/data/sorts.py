"""The sorts of data. A layout is how a file is written; its sort is what its rows are."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, Literal, Protocol

import polars as pl

from offbeat.data.arrays import Ragged
from offbeat.data.items import Item, Items
from offbeat.data.recoding import recode_baskets, recode_table

Layout = Literal["table", "baskets", "long", "onehot", "sequences", "alignment", "log"]


class Encoded(Protocol):
    """Rows of items in memory, with the cells that they came from."""

    @property
    def items(self) -> Items: ...
    @property
    def rows(self) -> Ragged: ...
    @property
    def table(self) -> pl.DataFrame: ...
    @property
    def source_columns(self) -> list[str]: ...


class Sort(ABC):
    noun: ClassVar[str]  # what one row is called
    has_cells: ClassVar[bool]  # an item is a condition on a column's cell, which may be unknown
    sizes_vary: ClassVar[bool]  # some rows hold many items, and so hold more of everything
    mines_columns: ClassVar[bool]  # each item comes from a column of the source, by name
    is_ordered: ClassVar[bool] = False  # a row is its events, in order

    @abstractmethod
    def recode(self, data: Encoded, new: Sequence[Item]) -> tuple[Items, Ragged]:
        """Encode the rows over `new` items, from their typed cells or from their own items."""


class Table(Sort):
    """Rows that have a cell in each column."""

    noun, has_cells, sizes_vary, mines_columns = "row", True, False, True

    def recode(self, data: Encoded, new: Sequence[Item]) -> tuple[Items, Ragged]:
        return recode_table(data.table, new)


class Alignment(Table):
    """Related sequences of one length. They are a table, whose variables are the positions."""

    noun = "sequence"


class Baskets(Sort):
    """Sets of items, of any size."""

    noun, has_cells, sizes_vary, mines_columns = "basket", False, True, False

    def recode(self, data: Encoded, new: Sequence[Item]) -> tuple[Items, Ragged]:
        return recode_baskets(data.items, data.rows, new)


class OneHot(Baskets):
    """Baskets from a matrix that has a column for each item."""

    mines_columns = True

    def recode(self, data: Encoded, new: Sequence[Item]) -> tuple[Items, Ragged]:
        # A category among the marks keeps its column, yet is matched by name like any basket item.
        own = set(data.source_columns)
        plain = [replace(one, column=None) if one.column in own else one for one in new]
        return Items.of(new), recode_baskets(data.items, data.rows, plain)[1]


class Sequences(Baskets):
    """Events in order. To a kind that ignores order, a sequence is the basket of its events."""

    noun, is_ordered = "sequence", True


_SORTS = {
    "table": Table(),
    "log": Table(),
    "alignment": Alignment(),
    "onehot": OneHot(),
    "sequences": Sequences(),
}
TABLES = ("table", "log")  # the layouts whose rows have times, outcomes and accounts


def sort_of(layout: str) -> Sort:
    return _SORTS.get(layout, Baskets())
