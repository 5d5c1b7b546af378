"""Data in this machine's memory, encoded once to be mined often."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from zlib import crc32

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints, Ragged
from offbeat.data.events import Alphabet, starts_of_run
from offbeat.data.groupings import ByStretch, Grouping, starts_of
from offbeat.data.hashing import drawn
from offbeat.data.items import Item, Items
from offbeat.data.letters import encode_letters
from offbeat.data.origins import are_plain
from offbeat.data.recoding import extend_table, holds_numbers
from offbeat.data.schema import Column, Deferred
from offbeat.data.sorts import Layout
from offbeat.engine.minable import Minable, Part, T
from offbeat.engine.running import Run
from offbeat.engine.search import Records, Search
from offbeat.errors import OptionError, suggest
from offbeat.text.messages import Message, Text

if TYPE_CHECKING:
    from offbeat.engine.kernels.counting import RowIndex


@dataclass(frozen=True, eq=False, repr=False)
class LocalDataset(Minable):
    """Rows of items, in memory. `offbeat.read` makes one."""

    items: Items
    rows: Ragged  # each row's item ids, rising; an unknown cell holds its column's marker
    layout: Layout
    source: pl.DataFrame  # the records as they came, to show to the user
    # The same records, cleaned and typed: String, Float64, Datetime, or List(String) for several
    # values; null where unknown. It has every column, mined or not. Plain baskets have none.
    table: pl.DataFrame = field(default_factory=pl.DataFrame)
    columns: tuple[Column, ...] = ()
    row_of_record: Ints | None = None  # for long data; -1 where a record is in no row
    name: str = "data"
    reading_notes: tuple[Text, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    paths: tuple[Path, ...] = ()
    mined: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()
    quantity: str | None = None  # for long data: where this column is 0 or less, a line is a return
    recipe: Any = None  # the reader's record of its decisions, by which it reads more rows alike
    alphabet: Alphabet | None = None
    events: Ragged | None = None  # of sequences. A table's are made from its column when needed
    place_of_record: Ints | None = None  # for long data in order: where it is in its sequence
    item_of_record: tuple[pl.Series, Ragged] | None = None  # for long data: names, and places there
    side: str | None = None
    records_read: Any = None  # the reader's, from which it can be read again beside other data
    names: tuple[str, ...] = ()  # the column that names the records, as a FASTA header does
    origins: pl.DataFrame | None = None  # of each record; see data/origins.py
    places: Ints | None = None  # of a part's rows in the whole
    decided: Deferred = field(default_factory=Deferred)

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return "\n".join([f"<Dataset {self.name!r}>", *self.notes])

    @property
    def n_rows(self) -> int:
        return len(self.rows)

    @cached_property
    def item_counts(self) -> Ints:
        counts = np.zeros(len(self.items), np.int64)
        np.add.at(counts, self.rows.values, 1)  # bincount would copy the ids to 64 bits
        return counts

    @property
    def source_columns(self) -> list[str]:
        return self.source.columns

    @property
    def numbers(self) -> Ints:
        return np.arange(self.n_rows) if self.places is None else self.places

    @cached_property
    def sequences(self) -> Ragged:
        if self.events is not None:
            return self.events
        assert self.alphabet is not None
        strings = self.table.get_column(str(self.alphabet.column)).alias("")
        return encode_letters(strings, self.alphabet.letters)

    @cached_property
    def _index(self) -> RowIndex:
        from offbeat.engine.kernels.counting import RowIndex

        return RowIndex(self.rows, self.item_counts)

    def search(self, search: Search, run: Run) -> Records:
        return run_search(search, self.rows, run)[0]

    def count(self, queries: Ragged, run: Run, *, by_size: bool = False) -> Ints:
        if by_size:
            return self._index.total(queries, self.rows.lengths.astype(float), run).astype(np.int64)
        return self._index.count(queries, run)

    def row_totals(self, queries: Ragged, column: str, run: Run) -> Floats:
        return self._index.total(queries, np.array(self.weights(column), np.float64), run)

    def own_totals(self, queries: Ragged, column: str, run: Run) -> Floats:
        assert self.item_of_record is not None
        assert self.row_of_record is not None
        names, listed = self.item_of_record
        items, records, totals = listed.values, listed.owners, np.zeros(len(queries))
        values = self._values(column) / listed.lengths.clip(1)  # a line's items share its value
        if not self.n_rows:
            return totals
        held = queries.keep(queries.values >= 0)
        wanted = np.unique(held.values)
        places = self.items.names.gather(wanted).replace_strict(
            names, range(len(names)), default=-2
        )
        order = np.argsort(items, kind="stable")
        bounds = items[order].searchsorted([places.to_numpy(), places.to_numpy() + 1])
        for item, start, stop in zip(wanted, *bounds, strict=True):
            lines, owners = records[order[start:stop]], held.owners[held.values == item]
            weights = np.bincount(self.row_of_record[lines], values[lines], self.n_rows)
            totals[owners] += self._index.total(queries.take(owners), weights.astype(float), run)
        return totals

    def blanked(self, columns: Sequence[str]) -> Self:
        """Make every cell of these columns unknown, ready to `recode`."""
        return replace(
            self, table=self.table.with_columns(pl.lit(None, pl.Float64).alias(n) for n in columns)
        )

    def recode(self, items: Sequence[Item]) -> Self:
        new_items, rows = self.sort.recode(self, items)
        return replace(self, items=new_items, rows=rows)

    def with_items(self, items: Sequence[Item], *, counted: bool = True) -> Self:
        if not counted:
            return replace(self, items=Items(pl.concat([self.items.frame, Items.of(items).frame])))
        new_items, rows = extend_table(self.items, self.rows, self.cells, items)
        return replace(self, items=new_items, rows=rows)

    def merged(
        self,
        work: Callable[[Part, Run], T],
        run: Run,
        together: Sequence[str] = (),
        *,
        merge: Callable[[T, T], T] = operator.add,
        numbered: bool = False,
    ) -> T:
        return work(self, run)

    def gathered(self, work: Callable[[Any], pl.DataFrame], together: Sequence[str] = ()) -> Any:
        return work(self)

    def mapped(self, change: Callable[[Self], Self]) -> Self:
        return change(self)

    @property
    def sizes(self) -> Ints:
        """The number of items in each basket."""
        adds = self.adds_to_size
        return (self.rows if adds.all() else self.rows.keep(adds[self.rows.values])).lengths

    def rows_of(self, query: Ints) -> Ints:
        return self._index.rows_of(query) if len(query) else np.arange(self.n_rows)

    def holding(self, name: str) -> Ints:
        """Give the rows that hold the item of this name."""
        return self._index.rows_of(np.flatnonzero(self.items.names == name))

    def counts_by(self, queries: Ragged, groupings: Sequence[Grouping], run: Run) -> Floats:
        starts, key = starts_of(groupings), ("groups", *groupings)
        if key not in self.memo:
            groups = np.empty((self.n_rows, len(groupings)), np.int32)
            for place, grouping in enumerate(groupings):
                groups[:, place] = grouping.codes(self) + starts[place]
            self.memo[key] = groups
        return self._index.tabulate(queries, self.memo[key], int(starts[-1]), run)

    def units(self, columns: Sequence[str]) -> Ints:
        if (key := ("units", *columns)) not in self.memo:
            numbers = self._unit_names(columns).rank("dense").cast(pl.Int32)
            units, unknown = numbers.fill_null(0).to_numpy() - 1, numbers.is_null().to_numpy()
            units[unknown] = units.max(initial=-1) + 1 + np.arange(unknown.sum())
            self.memo[key] = units
        return np.asarray(self.memo[key])

    def counts_by_unit(self, queries: Ragged, columns: Sequence[str], run: Run) -> Floats:
        if (key := ("shared units", *columns)) not in self.memo:
            units = self.units(columns)
            is_shared = np.bincount(units) > 1
            places = (np.cumsum(is_shared) * is_shared).astype(np.int32)
            self.memo[key] = places[units].reshape(-1, 1), int(is_shared.sum()) + 1
        places, width = self.memo[key]
        return self._index.tabulate(queries, places, width, run)

    def drawn_by_unit(
        self, share: float, seed: int, unit: Sequence[str] | ByStretch, numbers: Ints
    ) -> Bools:
        """Mark the rows of about this share of the units. `numbers` are the rows' in the source."""
        if isinstance(unit, ByStretch):
            return unit.drawn(self, share, seed)
        names = self._unit_names(unit)
        distinct = names.drop_nulls().unique()
        checksums = pl.Series([crc32(name.encode()) for name in distinct], dtype=pl.Int64)
        keys = names.replace_strict(distinct, checksums, default=-1, return_dtype=pl.Int64)
        return drawn(np.where(keys.to_numpy() < 0, numbers, keys.to_numpy()), share, seed)

    @property
    def cells(self) -> pl.DataFrame:
        """A typed record for each row. That of a basket is its first line."""
        return self.table if self.row_of_record is None else self.table[self.first_lines]

    @property
    def first_lines(self) -> Ints:
        """For long data, each basket's first record."""
        rows, firsts = np.unique(np.asarray(self.row_of_record), return_index=True)
        return firsts[rows >= 0]

    def _unit_names(self, columns: Sequence[str]) -> pl.Series:
        """Give each row's unit as text. That of a basket is on its first line."""
        cells = [self.table.get_column(name).alias("").cast(pl.String) for name in columns]
        names = pl.select(pl.concat_str(map(pl.lit, cells), separator="\x1f")).to_series()
        return names if self.row_of_record is None else names.gather(self.first_lines)

    def split(
        self, share: float, seed: int, unit: Sequence[str] | ByStretch = ()
    ) -> tuple[Self, Self]:
        if unit:
            is_aside = self.drawn_by_unit(share, seed, unit, np.arange(self.n_rows))
            return self._take(np.flatnonzero(~is_aside)), self._take(np.flatnonzero(is_aside))
        order = np.random.default_rng(seed).permutation(self.n_rows)
        aside = round(share * self.n_rows)
        return self._take(np.sort(order[aside:])), self._take(np.sort(order[:aside]))

    def records(self, query: Ints, unless: Ints | None = None) -> pl.DataFrame:
        """Give the source records of the rows that meet `query` and don't meet `unless`."""
        rows = self._index.rows_of(query)
        if unless is not None:
            rows = np.setdiff1d(rows, self._index.rows_of(unless), assume_unique=True)
        if self.row_of_record is None:
            return self.source[rows]
        return self.source.filter(np.isin(self.row_of_record, rows))

    def records_of_rows(self, rows: Ints) -> pl.DataFrame:
        """Give the source records of those that it has of these rows of the whole, in order."""
        if self.places is not None:
            rows = np.flatnonzero(np.isin(self.places, rows))
        return self.source[self.records_of(rows)[0]]

    def records_at(self, rows: pl.Series, places: pl.Series) -> pl.Series:
        """For long data in order, give the record with the event at each place, from 0."""
        if self.place_of_record is None or not places.count():
            return pl.repeat(None, len(rows), dtype=pl.Int64, eager=True)
        records = np.flatnonzero(np.isin(np.asarray(self.row_of_record), rows.to_numpy()))
        lines = self._lines(records).with_columns(place=self.place_of_record[records].astype(int))
        wanted = pl.DataFrame({"row": rows, "place": places}).with_row_index()
        # A line may list several events, and has the place of the first.
        found = wanted.sort("place").join_asof(
            lines.sort("place"), on="place", by="row", check_sortedness=False
        )
        return found.sort("index")["record"]

    def records_holding(self, rows: pl.Series, items: pl.Series) -> pl.Series:
        """For long data, give each row's first record with the item of this name, or null."""
        if self.item_of_record is None or not items.count():
            return pl.repeat(None, len(rows), dtype=pl.Int64, eager=True)
        names, listed = self.item_of_record
        is_wanted = np.isin(np.asarray(self.row_of_record), rows.to_numpy())
        own = listed.keep(is_wanted[listed.owners] & (listed.values >= 0))
        lines = self._lines(own.owners).with_columns(item=names.gather(own.values))
        lines = lines.filter(~(self._quantities[own.owners] <= 0))  # a return gives no item
        firsts = lines.group_by("row", "item").min()
        wanted = pl.DataFrame({"row": rows, "item": items})
        return wanted.join(firsts, ["row", "item"], "left", maintain_order="left")["record"]

    def _lines(self, records: Ints) -> pl.DataFrame:
        lines = {"record": records, "row": np.asarray(self.row_of_record)[records]}
        return pl.DataFrame(lines).cast(pl.Int64)

    def origins_of(self, rows: pl.Series, records: pl.Series) -> pl.DataFrame | None:
        """Say where records are in the source, if that is known. A null is its row's first."""
        if self.origins is None:
            return None
        if self.row_of_record is not None:
            records = records.fill_null(pl.Series(self.first_lines).gather(rows))
        return self.origins.select(pl.all().gather(records)).cast({pl.Categorical: pl.String})

    def with_origins(self) -> Self:
        """Add to the records where they stand in the source, unless their numbers say so."""
        if self.origins is None or (are_plain(self.origins) and not self.is_log):
            return self
        source = self.source.clone()
        for column in self.origins.cast({pl.Categorical: pl.String}):
            source.hstack([column.alias(self._free(column.name))], in_place=True)
        return replace(self, source=source)

    def _free(self, name: str) -> str:
        """Give a name that no column of the source has."""
        while name in self.source.columns:
            name += "_"
        return name

    def records_of(self, rows: Ints) -> tuple[Ints, Ints]:
        """Give the records of these rows, in order, and for each its row's place among them."""
        if self.row_of_record is None:
            return rows, np.arange(len(rows))
        records = np.flatnonzero(np.isin(self.row_of_record, rows))
        order = np.argsort(rows)
        places = order[rows.searchsorted(self.row_of_record[records], sorter=order)]
        within = records if self.place_of_record is None else self.place_of_record[records]
        in_order = np.lexsort((within, places))
        return records[in_order], places[in_order]

    def records_with(self, runs: Ragged) -> pl.DataFrame:
        """Give the source records of the sequences that have any of these runs, and `positions`."""
        assert self.alphabet is not None
        found = (
            starts_of_run(self.sequences, runs[i], self.alphabet.end) for i in range(len(runs))
        )
        owners, starts = map(np.concatenate, zip(*found, strict=True))
        rows, counts = np.unique(owners, return_counts=True)
        positions = Ragged.from_lengths(counts, starts[np.lexsort((starts, owners))] + 1)
        records, places = self.records_of(rows)
        name = self._free("positions")
        return self.source[records].with_columns(positions.take(places).to_series(name))

    def overview(self, *, raw: bool = False) -> pl.DataFrame:
        return self.source if raw else self.table

    def _take(self, rows: Ints) -> Self:
        records, row_of_record = rows, None
        if self.row_of_record is not None:
            records = np.flatnonzero(np.isin(self.row_of_record, rows))
            row_of_record = np.searchsorted(rows, self.row_of_record[records])
        return replace(
            self,
            rows=self.rows.take(rows),
            source=self.source[records],
            table=self.table[records] if self.table.width else self.table,
            row_of_record=row_of_record,
            item_of_record=self.item_of_record
            and (self.item_of_record[0], self.item_of_record[1].take(records)),
            records_read=None,
            origins=None if self.origins is None else self.origins[records],
            events=None if self.events is None else self.events.take(rows),
            place_of_record=None if self.place_of_record is None else self.place_of_record[records],
        )

    def weights(self, column: str) -> Floats:
        values = self._values(column)
        if self.row_of_record is None:
            return values
        used = self.row_of_record >= 0
        return np.bincount(self.row_of_record[used], values[used], self.n_rows).astype(float)

    def _values(self, column: str) -> Floats:
        def refused(template: str, **values: str) -> OptionError:
            return OptionError(Message(template, column=column, **values))

        if column in self.mined and self.sort.mines_columns and not self.sort.has_cells:
            raise refused("{--value}: {column!r} was read as an item. Give {--ignore} for it too.")
        if not self.table.width:
            raise refused("{--value} needs a column of numbers, and plain baskets have none.")
        if column not in self.table.columns:
            hint = suggest(column, self.source_columns)
            raise refused("{--value}: no column {column!r}. {hint}", hint=hint)
        if not holds_numbers(cells := self.table.get_column(column).alias("")):
            raise refused("{--value} needs a column of numbers, and {column!r} is not one.")
        values = cells.cast(pl.Float64).fill_null(0).to_numpy()
        # Some tills write a refund with a minus, and some without.
        return np.where(self._quantities < 0, -np.abs(values), values) if self.quantity else values

    @property
    def _quantities(self) -> Floats:
        if not self.quantity:
            return np.ones(self.table.height)
        return self.table[self.quantity].cast(pl.Float64, strict=False).to_numpy()

    def other_lines(self, column: str) -> Floats:
        values, is_in_basket = self._values(column), np.asarray(self.row_of_record) >= 0
        marks = is_in_basket & (self._quantities <= 0), ~is_in_basket
        return np.array([(np.count_nonzero(one), values[one].sum()) for one in marks])


def tid_lists(rows: Ragged, n_items: int) -> Ragged:
    """Give, for each item, the numbers of the rows that hold it."""
    from offbeat.engine.kernels.table import transposed  # Numba is slow to import

    return transposed(rows, n_items)


def run_search(
    search: Search, rows: Ragged, run: Run, weights: Ints | None = None
) -> tuple[Records, Ints]:
    """Give a search's records, and how many each first has. A row may stand for several."""
    from offbeat.engine.kernels.threads import run_on_threads  # Numba is slow to import

    return run_on_threads(search, rows, run, weights)
