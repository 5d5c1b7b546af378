"""The seam between miners and engines."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar

import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints, Ragged
from offbeat.data.events import Alphabet
from offbeat.data.groupings import ByStretch, Grouping
from offbeat.data.items import Item, Items
from offbeat.data.schema import Column, Deferred, Schema
from offbeat.data.sorts import Layout, Sort, sort_of
from offbeat.engine.running import Run
from offbeat.engine.search import Records, Search
from offbeat.text.messages import Interface, Text, worded
from offbeat.text.quoting import reworded

T = TypeVar("T")


class Part(Protocol):
    """Some or all of the rows, in this process's memory."""

    @property
    def rows(self) -> Ragged: ...

    @property
    def table(self) -> pl.DataFrame: ...

    @property
    def source(self) -> pl.DataFrame:
        """The records as they came, where `table` has them cleaned."""

    @property
    def sequences(self) -> Ragged:
        """Each row's events in order, by their numbers in the alphabet."""

    @property
    def columns(self) -> tuple[Column, ...]: ...

    @property
    def memo(self) -> dict[Hashable, Any]: ...

    @property
    def numbers(self) -> Ints:
        """Each row's number in the whole, from 0, where the work asked for that."""

    def rows_of(self, query: Ints) -> Ints: ...

    def weights(self, column: str) -> Floats:
        """Give each row's value in a column, summed over its records."""

    def row_totals(self, queries: Ragged, column: str, run: Run) -> Floats: ...

    def own_totals(self, queries: Ragged, column: str, run: Run) -> Floats: ...

    def other_lines(self, column: str) -> Floats:
        """In long data, count and total the returns in baskets, and the lines in no basket."""

    def counts_by(self, queries: Ragged, groupings: Sequence[Grouping], run: Run) -> Floats:
        """Count each query's rows in every group. The groupings' groups follow one another."""

    def units(self, columns: Sequence[str]) -> Ints:
        """Number the rows' units from 0. A row whose unit is unknown is a unit of its own."""

    def counts_by_unit(self, queries: Ragged, columns: Sequence[str], run: Run) -> Floats:
        """Count each query's rows in all the units of one row together, then in each other unit."""


class Minable(ABC):
    """All that a miner may ask of data. An engine supplies what is abstract here."""

    items: Items
    layout: Layout
    columns: tuple[Column, ...]
    name: str  # the file's name without its folder, or a word for data from memory
    reading_notes: tuple[Text, ...] = ()  # how it was read, with quotations of cells marked
    mined: tuple[str, ...] = ()  # the source's columns that rows and items are made of
    keys: tuple[str, ...] = ()  # of those, the ones that say which lines make a basket
    options: Mapping[str, Any]  # the reading options given, as JSON values
    paths: tuple[Path, ...] = ()  # the local files that it came from
    alphabet: Alphabet | None = None  # where the rows are sequences, or have a column of them
    side: str | None = None  # where two sources were read as one, the column that tells which
    decided: Deferred  # parts of the data, and other encodings of it, keep the schema of the whole

    @property
    def schema(self) -> Schema:
        """Each column's type and roles, and why."""
        return self.decided.get()

    @property
    def sort(self) -> Sort:
        return sort_of(self.layout)

    @property
    def is_log(self) -> bool:
        """Whether its records are a log's lines, taken one by one or as sessions."""
        return self.layout == "log" or "session" in self.options

    @cached_property
    def memo(self) -> dict[Hashable, Any]:
        """What has been worked out from the cells, for whoever asks again."""
        return {}

    @property
    def notes(self) -> tuple[str, ...]:
        """How the data was read, a sentence each."""
        return self.notes_for(Interface.PYTHON)

    def notes_for(self, interface: Interface, *, quoting: bool = True) -> tuple[str, ...]:
        """Word the notes on reading. Unless `quoting`, they have none of the source's cells."""
        marked = (worded(note, interface) for note in self.reading_notes)
        said = (reworded(note, lambda _, text: text * quoting) for note in marked)
        return tuple(filter(None, said))

    @property
    @abstractmethod
    def n_rows(self) -> int: ...

    @property
    @abstractmethod
    def item_counts(self) -> Ints: ...

    @property
    def adds_to_size(self) -> Bools:
        """Mark the items that make a basket larger: not "not milk", nor a column's beside it."""
        is_own = pl.col("column").is_in(self.mined * self.sort.mines_columns).fill_null(True)
        return self.items.frame.select(is_own & ~pl.col("negated")).to_series().to_numpy()

    @property
    def source_columns(self) -> list[str]:
        return [column.name for column in self.columns] or list(self.mined)

    @abstractmethod
    def search(self, search: Search, run: Run) -> Records:
        """Run a kernel on the rows projected on each prefix."""

    @abstractmethod
    def count(self, queries: Ragged, run: Run, *, by_size: bool = False) -> Ints:
        """Count the rows that meet each query: they hold every item i and no item `~i` in it.

        With `by_size`, count those rows' items.
        """

    @abstractmethod
    def merged(
        self,
        work: Callable[[Part, Run], T],
        run: Run,
        together: Sequence[str] = (),
        *,
        merge: Callable[[T, T], T] = operator.add,
        numbered: bool = False,
    ) -> T:
        """Merge what `work` gives on each part. Rows that agree in `together` are in one."""

    @abstractmethod
    def gathered(self, work: Callable[[Any], pl.DataFrame], together: Sequence[str] = ()) -> Any:
        """Join the frames that `work` gives for numbered parts. They stay where the data is."""

    @abstractmethod
    def mapped(self, change: Callable[[Any], Any]) -> Self:
        """Give the same rows with other cells or items, by changing each part."""

    @abstractmethod
    def recode(self, items: Sequence[Item]) -> Self:
        """Give the same rows over other items, whose ids are their places in `items`."""

    @abstractmethod
    def split(
        self, share: float, seed: int, unit: Sequence[str] | ByStretch = ()
    ) -> tuple[Self, Self]:
        """Set a random share of the rows, units or stretches aside. Gives the rest, then that."""

    @abstractmethod
    def overview(self, *, raw: bool = False) -> pl.DataFrame:
        """Give as many records as one machine can hold: all, or a sample. Cleaned, unless `raw`."""

    def tally(self, queries: Ragged, groupings: Sequence[Grouping], run: Run) -> Floats:
        """Count each query's rows in every group. The groupings' groups follow one another."""
        distinct, places = queries.distinct()  # many are the same
        return self.merged(lambda part, own: part.counts_by(distinct, groupings, own), run)[places]

    def total(self, queries: Ragged, column: str, run: Run, *, of_items: bool = False) -> Floats:
        """Total a column over each query's rows or, in long data, just its own items' lines."""
        if of_items:
            return self.merged(lambda part, own: part.own_totals(queries, column, own), run)
        return self.merged(lambda part, own: part.row_totals(queries, column, own), run)

    def extended(self, items: Sequence[Item], *, counted: bool = True) -> Self:
        """Give the same rows with these items too, numbered after its own.

        Unless `counted`, they only get ids, and no row lists them: they are found from the cells.
        """
        items = list(items)
        data = self.mapped(lambda part: part.with_items(items, counted=counted))
        vars(data)["memo"] = self.memo  # the cells are the same
        return data


def added(a: Any, b: Any) -> Any:
    """Merge two parts' sums, where those are lists that `+` would only join."""
    return [added(x, y) for x, y in zip(a, b, strict=True)] if isinstance(a, list) else a + b
