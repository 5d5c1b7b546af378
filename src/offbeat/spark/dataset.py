"""Rows of items on a cluster."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints, Ragged
from offbeat.data.groupings import ByStretch
from offbeat.data.hashing import drawn
from offbeat.data.items import Item
from offbeat.data.recoding import holds_text
from offbeat.data.schema import Deferred
from offbeat.engine.local import LocalDataset
from offbeat.engine.minable import Part, T
from offbeat.engine.running import Run
from offbeat.engine.search import Records, Search
from offbeat.errors import LimitError
from offbeat.reading.records import column_of, padded_frame
from offbeat.spark.chunks import (
    LONGEST,
    Chunk,
    Source,
    abridged,
    bucket_of,
    gathered,
    regrouped,
    with_true_numbers,
)
from offbeat.spark.frames import to_spark
from offbeat.spark.layouts import Encoder
from offbeat.spark.partitions import Partitions, task_size
from offbeat.spark.searching import Partitioned, collected
from offbeat.spark.session import setting
from offbeat.text.messages import Text

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

MAX_ROWS = 2**31 - 1  # kernels count in 32 bits
# Up to so many rows, the driver shuffles their numbers (160 MB), to hold out those a laptop would.
SHUFFLED_UP_TO = 20_000_000
_QUERIES = 1 << 21  # counted in one job, which keeps each task's sums to 16 MiB
_SAMPLE_ROWS = 200_000  # fit on the driver with ease, and are several times what a search samples
ONE_THREAD = Run(threads=1)  # Spark runs a task on each core


@dataclass(eq=False, repr=False)
class SparkDataset(Partitioned):
    """Data that is encoded once and kept on the executors. `offbeat.read` makes one."""

    chunks: Partitions[Chunk]  # no row is split between two
    encode: Encoder  # gives a chunk's rows over the shared items
    blank: pl.DataFrame  # the source's columns
    n_records: int  # or more, since a part keeps the figure of the whole
    name: str = "data"
    reading_notes: tuple[Text, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    source: Source | None = None  # from which it can be read again beside other data
    decided: Deferred = field(default_factory=Deferred)

    def __post_init__(self) -> None:
        empty = self.encode(self.blank)
        self.items, self.layout, self.columns = empty.items, empty.layout, empty.columns
        self.mined, self.keys, self.alphabet = empty.mined, empty.keys, empty.alphabet
        self.side = empty.side

    def __len__(self) -> int:
        return self.n_rows

    def __repr__(self) -> str:
        return "\n".join([f"<Dataset {self.name!r} on Spark>", *self.notes])

    def each(self, work: Callable[[LocalDataset, Chunk], Any]) -> Partitions[Any]:
        """Work on each chunk as on data in memory."""
        encode = with_true_numbers(self.encode)
        return self.chunks.map(lambda chunk: work(encode(chunk), chunk))

    @cached_property
    def blocks(self) -> Partitions[Ragged]:
        """The rows alone, which are all that most jobs read."""
        size = task_size(self.chunks.context) // 4  # routing holds a few copies of a block

        def joined(parts: Iterator[Ragged]) -> Iterator[Ragged]:
            held: list[Ragged] = []
            filled = 0
            for part in parts:
                if held and filled + len(part.values) > size:
                    yield Ragged.stack(held)
                    held, filled = [], 0
                held.append(part)
                filled += len(part.values)
            if held:
                yield Ragged.stack(held)

        return self.each(lambda data, _: data.rows).by_partition(joined).kept(in_memory=True)

    @cached_property
    def _counts(self) -> Ints:
        """Each item's count, and then the number of rows."""
        n = len(self.items)
        each = self.blocks.map(lambda b: np.append(np.bincount(b.values, minlength=n), len(b)))
        counts = each.reduce(np.add, "Encoding")
        if counts[-1] > MAX_ROWS:
            raise LimitError(f"The data has {counts[-1]:,} rows, and the limit is {MAX_ROWS:,}.")
        return counts

    @property
    def n_rows(self) -> int:
        return int(self._counts[-1])

    @property
    def item_counts(self) -> Ints:
        return self._counts[:-1]

    @property
    def source_columns(self) -> list[str]:
        return self.blank.columns

    def search(self, search: Search, run: Run) -> Records:
        return collected(self, search, run)

    def count(self, queries: Ragged, run: Run, *, by_size: bool = False) -> Ints:
        n_items = len(self.items)

        def job(some: Ragged) -> Floats:
            sums = self.blocks.map(lambda rows: _sums_in(rows, n_items, some, by_size))
            return sums.reduce(np.add, "Counting")

        every = np.arange(len(queries))
        batches = (queries.take(every[i : i + _QUERIES]) for i in every[::_QUERIES])
        return np.concatenate([np.empty(0), *map(job, batches)]).astype(np.int64)

    def recode(self, items: Sequence[Item]) -> Self:
        encode, items = self.encode, list(items)
        encode(self.blank).recode(items)  # a wrong column fails before any job
        if not self.sort.has_cells:
            return replace(self, encode=lambda frame: encode(frame).recode(items))
        # A value is matched in any letter case only where no row at all has it as it is written.
        exact = self._as_written(items)

        def recoded(frame: pl.DataFrame) -> LocalDataset:
            data = encode(frame)
            padded = replace(data, table=pl.concat([data.table, exact])).recode(items)
            return replace(data, items=padded.items, rows=padded.rows.take(np.arange(len(data))))

        return replace(self, encode=recoded)

    def mapped(self, change: Callable[[LocalDataset], LocalDataset]) -> Self:
        encode = self.encode
        return replace(self, encode=lambda frame: change(encode(frame)))

    def _as_written(self, items: Sequence[Item]) -> pl.DataFrame:
        """Make typed rows that hold those of the items' texts that are in the data."""
        table = self.encode(self.blank).table
        texts = {name for name, kind in table.schema.items() if kind in (pl.String, pl.List)}
        wanted = {(i.column, i.value) for i in items if i.column in texts and i.value is not None}
        mined = set(self.items.frame.select("column", "value").iter_rows())
        found = wanted & mined
        mined_columns = {column for column, _ in mined}
        if others := [(str(c), value) for c, value in wanted if c not in mined_columns]:
            found |= self.each(
                lambda data, _: {(c, v) for c, v in others if holds_text(data.table[c], v)}
            ).reduce(set.union, "Counting")
        values = {
            name: [[v] if kind == pl.List else v for column, v in found if column == name]
            for name, kind in table.schema.items()
        }
        return padded_frame(values, table.schema)

    def merged(
        self,
        work: Callable[[Part, Run], T],
        run: Run,
        together: Sequence[str] = (),
        *,
        merge: Callable[[T, T], T] = operator.add,
        numbered: bool = False,
    ) -> T:
        parts = self
        if numbered:
            parts = replace(self, chunks=self._together(together))
        elif together:  # tests ask again and again, by the same unit
            if (key := ("together", *together)) not in self.memo:
                self.memo[key] = self._together(together).kept()
            parts = replace(self, chunks=self.memo[key])
        each = parts.each(lambda data, chunk: work(_numbered(data, chunk), ONE_THREAD))
        found: T = each.reduce(merge, "Counting")
        return found

    def gathered(
        self, work: Callable[[Any], pl.DataFrame], together: Sequence[str] = ()
    ) -> DataFrame:
        parts = replace(self, chunks=self._together(together))
        found = parts.each(lambda data, chunk: work(_numbered(data, chunk)))
        blank = Chunk(self.blank, np.empty(0, np.int64))
        return to_spark(found, work(_numbered(self.encode(self.blank), blank)))

    def split(
        self, share: float, seed: int, unit: Sequence[str] | ByStretch = ()
    ) -> tuple[Self, Self]:
        n, marks, encode = self.n_rows, None, self.encode
        if n <= SHUFFLED_UP_TO and not unit:
            aside = np.zeros(n, bool)
            aside[np.random.default_rng(seed).permutation(n)[: round(share * n)]] = True
            marks = np.packbits(aside)

        def is_aside(chunk: Chunk) -> Bools:
            rows = chunk.numbers
            if unit:
                numbers, places = np.unique(rows, return_inverse=True)
                return encode(chunk.frame).drawn_by_unit(share, seed, unit, numbers)[places]
            if marks is None:
                return drawn(rows, share, seed)
            return np.asarray(marks[rows >> 3] >> (7 - rows % 8) & 1 == 1)

        def part(wanted: bool) -> Any:
            chunks = self.by_row.chunks.map(lambda c: c.where(is_aside(c) == wanted))
            return replace(self, chunks=chunks, source=None)

        return part(False), part(True)

    @cached_property
    def by_row(self) -> SparkDataset:
        """The same data, with each record numbered by its row, as a laptop would number it."""
        chunks = self.chunks
        if self.keys:  # a row is made of several records
            n = chunks.rdd.getNumPartitions()
            span = self.n_records // n + 1
            opened = self.each(_by_first_line)
            chunks = regrouped(opened, lambda c: c.numbers // span, n, blank=self.blank).kept()
        sizes = sorted(chunks.map(_extent).collect("Numbering rows"))
        starts = accumulate((size for _, size in sizes), initial=0)
        start_of = dict(zip((first for first, _ in sizes), starts, strict=False))

        def numbered(chunk: Chunk) -> Chunk:
            places = np.unique(chunk.numbers, return_inverse=True)[1]
            return Chunk(chunk.frame, start_of[_extent(chunk)[0]] + places)

        return replace(self, chunks=chunks.map(numbered))

    def _sample(self, most: int, *, raw: bool = False) -> pl.DataFrame:
        """Where its sequences would make a sample large, it has only the start of each."""
        step, encode = max(-(-self.n_rows // most), 1), self.encode
        if not (blank := encode(self.blank).table).width:
            return blank
        length = max(LONGEST, task_size(self.chunks.context) // 4 * step // max(self.n_rows, 1))
        strings = [column.name for column in self.columns if column.letters]

        def typed(frame: pl.DataFrame) -> pl.DataFrame:
            table = encode(frame).table
            return table.with_columns(
                column_of(table, n).str.head(length).alias(n) for n in strings
            )

        view = abridged if raw else typed
        return gathered(self.by_row.chunks, lambda c: c.numbers % step == 0, most, view).frame

    @property
    def sample_rows(self) -> int:
        return setting(self.chunks.context, "spark.offbeat.sampleRows", _SAMPLE_ROWS)

    def overview(self, *, raw: bool = False) -> pl.DataFrame:
        if ("overview", raw) not in self.memo:
            self.memo["overview", raw] = self._sample(self.sample_rows, raw=raw)
        table: pl.DataFrame = self.memo["overview", raw]
        return table

    def _together(self, names: Sequence[str]) -> Partitions[Chunk]:
        """Bring the records that agree in these columns into one chunk."""
        chunks, encode = self.by_row.chunks, self.encode
        if not names:
            return chunks
        n = 1 + 4 * self.n_rows * self.blank.width // task_size(chunks.context)

        def bucket(chunk: Chunk) -> Ints:
            table = encode(chunk.frame).table
            keys = [
                column_of(table, name).to_physical().fill_null(strategy="zero") for name in names
            ]
            return bucket_of(keys, chunk.numbers, n)

        return regrouped(chunks, bucket, n, blank=self.blank)


def _numbered(data: LocalDataset, chunk: Chunk) -> LocalDataset:
    """The lines of a basket share its number."""
    return replace(data, places=np.unique(chunk.numbers) if data.keys else chunk.numbers)


def _sums_in(rows: Ragged, n_items: int, queries: Ragged, by_size: bool) -> Floats:
    from offbeat.engine.kernels.counting import RowIndex

    weights = rows.lengths.astype(np.float64) if by_size else np.empty(0)
    index = RowIndex(rows, np.bincount(rows.values, minlength=n_items))
    return index.total(queries, weights, ONE_THREAD)


def _by_first_line(data: LocalDataset, chunk: Chunk) -> Chunk:
    """Give each line the number of its basket's first line, and drop those in no basket."""
    assert data.row_of_record is not None
    used = data.row_of_record >= 0
    lines, rows = chunk.where(used), data.row_of_record[used]
    return Chunk(lines.frame, lines.numbers[np.unique(rows, return_index=True)[1]][rows])


def _extent(chunk: Chunk) -> tuple[int, int]:
    """Give a chunk's first number, and how many rows it has. Its numbers never fall."""
    if not len(chunk.numbers):
        return -1, 0
    return int(chunk.numbers[0]), 1 + int(np.count_nonzero(np.diff(chunk.numbers)))
