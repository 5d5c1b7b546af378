"""The seam between miners and engines."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints, Ragged
from offbeat.data.events import Alphabet
from offbeat.data.groupings import Grouping
from offbeat.data.hashing import Hashes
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
    def sequences(self) -> Ragged:
        """Each row's events in order, by their numbers in the alphabet."""

    def rows_of(self, query: Ints) -> Ints: ...

    def weights(self, column: str) -> Floats:
        """Give each row's value in a column, summed over its records."""

    def own_totals(self, queries: Ragged, column: str, run: Run) -> Floats: ...

    def other_lines(self, column: str) -> Floats:
        """In long data, count and total the returns in baskets, and the lines in no basket."""

    def counts_by(self, queries: Ragged, groupings: Sequence[Grouping], run: Run) -> Floats:
        """Count each query's rows in every group. The groupings' groups follow one another."""

    def units(self, columns: Sequence[str]) -> Ints:
        """Number the rows' units from 0. A row whose unit is unknown is a unit of its own."""

    def counts_by_unit(self, queries: Ragged, columns: Sequence[str], run: Run) -> Floats: ...


class Minable(ABC):
    """All that a miner may ask of data. An engine supplies `search` and `count`."""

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

    def origins_of(self, rows: pl.Series) -> pl.DataFrame | None:
        """Say where rows, counted from 0, start in the source, if that is known."""
        return None

    def with_origins(self) -> Self:
        """Add to the records where they stand in the source, unless their numbers say so."""
        return self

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

    @property
    @abstractmethod
    def fingerprints(self) -> Hashes:
        """Sum `fingerprint_sums` over all the rows, to find items that share their long rows."""

    @abstractmethod
    def search(self, search: Search, run: Run) -> Records:
        """Run a kernel on the rows projected on each prefix."""

    @abstractmethod
    def count(self, queries: Ragged, run: Run) -> Ints:
        """Count the rows that meet each query: they hold every item i and no item `~i` in it."""

    @abstractmethod
    def total(self, queries: Ragged, column: str | None, run: Run) -> Floats:
        """As `count`, with each row weighted by a column, or by its size where that is None."""

    def total_of_items(self, queries: Ragged, column: str, run: Run) -> Floats:
        """As `total` in long data, over just the lines of the items that each query holds."""
        return self.summed(lambda part, own: part.own_totals(queries, column, own), run)

    @abstractmethod
    def blanked(self, columns: Sequence[str]) -> Self:
        """Give the same table with every cell of these columns unknown, ready to `recode`."""

    @abstractmethod
    def recode(self, items: Sequence[Item]) -> Self:
        """Give the same rows over other items, whose ids are their places in `items`."""

    @abstractmethod
    def extended(self, items: Sequence[Item]) -> Self:
        """Give the same rows with these items too, numbered after its own."""

    @abstractmethod
    def merged(
        self,
        work: Callable[[Part, Run], T],
        merge: Callable[[T, T], T],
        run: Run,
        together: Sequence[str] = (),
    ) -> T:
        """Merge what `work` gives on each part. Rows that agree in `together` are in one."""

    def summed(
        self, work: Callable[[Part, Run], Floats], run: Run, together: Sequence[str] = ()
    ) -> Floats:
        return np.asarray(self.merged(work, operator.add, run, together))

    @abstractmethod
    def split(self, share: float, seed: int, unit: Sequence[str] = ()) -> tuple[Self, Self]:
        """Set a random share of the rows aside, or of the units. Gives the rest, then that."""

    @abstractmethod
    def sample(self, most: int) -> pl.DataFrame:
        """Give up to `most` cleaned records of a table, evenly spaced."""

    @abstractmethod
    def records(self, query: Ints, unless: Ints | None = None) -> Any:
        """Give the source records of the rows that meet `query` and don't meet `unless`."""

    @abstractmethod
    def records_of_rows(self, rows: Ints) -> Any:
        """Give the source records of some rows, counted from 0. In memory, they keep this order."""

    @abstractmethod
    def records_with(self, runs: Ragged) -> Any:
        """Give the source records of the sequences that have any of these runs, and `positions`."""

    @abstractmethod
    def by_part(self, work: Callable[[Any, Ints], pl.DataFrame]) -> Any:
        """Join the frames that `work` gives for each part and its rows' numbers, from 0."""

    @abstractmethod
    def overview(self) -> pl.DataFrame:
        """Give as many cleaned records of a table as one machine can hold: all, or a sample."""

    @abstractmethod
    def each_table(
        self, work: Callable[[pl.DataFrame, Ints], T], together: Sequence[str]
    ) -> list[T]:
        """Work on each part of a table's cleaned records, with their numbers from 0.

        Records that agree in the columns `together` are in the same part.
        """

    @abstractmethod
    def records_picked(self, pick: Callable[[pl.DataFrame], Ints], together: Sequence[str]) -> Any:
        """Give the source records at the places that `pick` gives for each such part."""
