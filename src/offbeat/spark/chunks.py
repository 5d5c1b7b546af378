"""A source's records in chunks, each record with its number, and how chunks are regrouped."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Ints
from offbeat.data.hashing import scrambled
from offbeat.errors import InputError
from offbeat.reading.layouts.roles import SAMPLE_LINES
from offbeat.reading.records import ItemLists, Log, Records, as_lists, flatten, null_where
from offbeat.reading.text import as_text
from offbeat.spark.partitions import Partitions, task_size
from offbeat.text.wording import RecordNumber, some, substituted

LONGEST = 2_000  # letters or events of a cell, which are plenty to tell what it holds
_PIECES = 20


T = TypeVar("T")

Place = tuple[int, ...]  # orders the parts of a source
# The records that the driver sees, to tell the layout: as many as the local reader searches.
HEAD = SAMPLE_LINES
# A cell takes several times the memory of an item's id, so a chunk has this many times fewer.
_CELL_COST = 4
NO_LOGS = "A log is read without Spark, since its templates depend on all its lines."


@dataclass(frozen=True, eq=False)
class Chunk:
    frame: pl.DataFrame
    numbers: Ints  # each record's place in the source, from 0

    @classmethod
    def join(cls, chunks: Iterable[Self]) -> Self:
        """Put records together in the source's order."""
        chunks = list(chunks)
        numbers = np.concatenate([chunk.numbers for chunk in chunks])
        whole = cls(pl.concat([chunk.frame for chunk in chunks], rechunk=True), numbers)
        return whole.take(np.argsort(numbers, kind="stable"))

    def take(self, places: Ints) -> Self:
        return type(self)(self.frame[places], self.numbers[places])

    def where(self, mask: Bools) -> Self:
        return self.take(np.flatnonzero(mask))

    def head(self, n: int) -> Self:
        return self.take(np.arange(min(n, len(self.numbers))))

    def by_group(self, groups: Ints) -> Iterator[tuple[int, Self]]:
        """Give each group's records. A group of -1 is dropped."""
        order = np.argsort(groups, kind="stable")
        for places in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
            if len(places) and groups[places[0]] >= 0:
                yield int(groups[places[0]]), self.take(places)


@dataclass(frozen=True, eq=False)
class Source:
    """A source that has been read onto the executors, but not yet typed or encoded."""

    chunks: Partitions[Chunk]
    head: Records  # the first records, abridged, with the notes of all
    n_records: int
    n_cells: int

    @classmethod
    def of(cls, parts: Partitions[tuple[Place, Records]], blank: Records | None = None) -> Self:
        """Read the parts once, and keep them on the executors. `blank` stands in for none."""
        parts = parts.kept()
        outlines = sorted(parts.map(_outline).collect("Reading"), key=lambda one: one[0])
        if not outlines:
            if blank is None:
                raise InputError("There is no data in it.")
            return cls.of(Partitions(parts.context.parallelize([((0,), blank)], 1)))
        places, kinds, heights, cells = zip(*outlines, strict=True)
        if any(isinstance(kind, Log) for kind in kinds):
            raise InputError(NO_LOGS)
        ends = np.cumsum(heights).tolist()
        spans = {place: (e - n, e) for place, n, e in zip(places, heights, ends, strict=True)}
        schema = _shared_schema(kinds)

        def numbered(part: tuple[Place, Records]) -> Chunk:
            frame, numbers = part[1].frame, np.arange(*spans.get(part[0], (0, 0)))
            if frame.height != len(numbers):
                raise InputError("The data changed while it was read. Save a copy, and read that.")
            columns = [frame.get_column(name) for name in schema]
            alike = [c if c.dtype == schema[c.name] else as_text(c.alias("")) for c in columns]
            return Chunk(pl.DataFrame(dict(zip(schema, alike, strict=True))), numbers)

        chunks = parts.in_at_most(_CELL_COST * sum(cells) // task_size(parts.context)).map(numbered)
        first = glimpsed(chunks, lambda chunk: chunk.numbers < HEAD, HEAD)
        notes = tuple(dict.fromkeys(note for kind in kinds for note in kind.notes))
        return cls(chunks, replace(kinds[0].with_frame(first), notes=notes), ends[-1], sum(cells))

    @property
    def n_buckets(self) -> int:
        """How many chunks to regroup the records into."""
        needed = 1 + _CELL_COST * self.n_cells // task_size(self.chunks.context)
        return max(needed, min(self.chunks.slots, self.n_records // HEAD))


def _outline(part: tuple[Place, Records]) -> tuple[Place, Records, int, int]:
    """Describe a part to the driver: its columns, its notes, and how many records and cells."""
    place, records = part
    frame = records.frame
    listed = sum(int(cells.alias("").list.len().sum()) for cells in frame if cells.dtype == pl.List)
    empty = records.with_frame(frame.clear())
    return place, empty, frame.height, frame.height * frame.width + listed


def _shared_schema(kinds: Sequence[Records]) -> dict[str, pl.DataType]:
    """A column whose type differs between files is read as text."""
    schema = dict(kinds[0].frame.schema)
    for kind in kinds:
        if isinstance(kind, ItemLists) != isinstance(kinds[0], ItemLists):
            raise InputError("Some of the files hold columns, and others baskets.")
        own = kind.frame.schema
        if odd := sorted(schema.keys() ^ own.keys()):
            raise InputError(f"The files have different columns: only some have {some(odd)}.")
        schema |= {name: pl.String() for name in schema if own[name] != schema[name]}
    return schema


def gathered(
    chunks: Partitions[Chunk],
    wanted: Callable[[Chunk], Bools],
    most: int,
    view: Callable[[pl.DataFrame], pl.DataFrame] = lambda frame: frame,
) -> Chunk:
    """Bring a `view` of the first few of the wanted records to the driver."""

    def part(chunk: Chunk) -> Chunk:
        own = chunk.where(wanted(chunk)).head(most)
        return Chunk(view(own.frame), own.numbers)

    return chunks.map(part).reduce(lambda a, b: Chunk.join([a, b]).head(most), "Sampling")


def glimpsed(
    chunks: Partitions[Chunk], wanted: Callable[[Chunk], Bools], most: int
) -> pl.DataFrame:
    """As `gathered`, for records that only show what a source is like."""
    return gathered(chunks, wanted, most, abridged).frame


def with_true_numbers(work: Callable[[pl.DataFrame], T]) -> Callable[[Chunk], T]:
    """Work on a chunk. A `RecordNumber` in an error then counts from the source's start."""

    def on_chunk(chunk: Chunk) -> T:
        def in_source(record: RecordNumber) -> RecordNumber:
            return RecordNumber(chunk.numbers[record.values["number"] - 1] + 1)

        try:
            return work(chunk.frame)
        except InputError as error:
            raise InputError(substituted(error.message, RecordNumber, in_source)) from None

    return on_chunk


def regrouped(
    chunks: Partitions[Chunk], groups: Callable[[Chunk], Ints], n: int, *, blank: pl.DataFrame
) -> Partitions[Chunk]:
    """Make one chunk of each group from 0 to n - 1, even where it is empty."""
    empty = Chunk(blank.clear(), np.empty(0, np.int64))
    parts = chunks.shuffled(lambda chunk: chunk.by_group(groups(chunk)), n)
    return parts.by_partition(lambda some_parts: [Chunk.join([empty, *some_parts])])


def bucket_of(keys: Sequence[pl.Series], numbers: Ints, n: int, seed: int = 0) -> Ints:
    """Give equal keys one bucket out of n. Records with a blank key are spread out."""
    # Polars' own hash may differ between the machines of a cluster.
    from pandas.util import hash_array

    code, blank = np.zeros(len(numbers), np.uint64), np.zeros(len(numbers), bool)
    for cells in keys:
        if cells.dtype == pl.String:
            own = hash_array(cells.fill_null("").to_numpy())
        else:  # adding zero turns -0.0 into 0.0
            own = hash_array(cells.to_physical().cast(pl.Float64).fill_null(0).to_numpy() + 0.0)
        code = scrambled(code ^ own, seed)
        blank |= cells.is_null().to_numpy()
    return np.where(blank, numbers % n, (code % np.uint64(n)).astype(np.int64))


def abridged(frame: pl.DataFrame) -> pl.DataFrame:
    """Keep evenly spaced pieces of each long text, since a genome may start with a long gap.

    Texts of one length keep the same positions, so an alignment is still one.
    """
    return pl.DataFrame([_abridged(cells.alias("")).alias(cells.name) for cells in frame])


def _abridged(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.List:
        lengths, values = flatten(cells.list.head(LONGEST))
        return null_where(cells.is_null(), as_lists(lengths, _abridged(values)))
    if cells.dtype != pl.String or not (cells.str.len_bytes() > LONGEST).any():
        return cells
    text, size = pl.first(), pl.first().str.len_chars()
    pieces = (text.str.slice(size // _PIECES * i, LONGEST // _PIECES) for i in range(_PIECES))
    short = pl.when(size > LONGEST).then(pl.concat_str(pieces)).otherwise(text)
    return cells.to_frame().select(short).to_series()
