"""What a source gives before anything is typed or encoded: named columns, or lists of items."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Flag, auto
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints
from offbeat.reading.limits import check_columns
from offbeat.reading.text import tidy
from offbeat.text.messages import Text
from offbeat.text.wording import some

ITEMS = "items"  # the one column of plain baskets, as users see their records
NAME, SEQUENCE = "name", "sequence"  # the columns of FASTA
BATCH = 50_000  # rows held as Python objects at a time, which take far more memory than columns


class Declared(Flag):
    """What a source itself says of a column."""

    NOTHING = 0
    CATEGORY = auto()  # its values are labels, even those that look like numbers or dates
    VERBATIM = auto()  # each spelling is a value of its own: 250.1 and 250.10, AA and Aa
    CHOICES = auto()  # each cell lists the answers to one question, and is no basket
    FIELD = auto()  # each cell lists one field of a record's objects, and is no basket either
    IDENTIFIER = auto()  # its values hardly repeated, before --weight repeated the rows
    LETTERS = auto()  # each cell is a sequence, with a letter for each event
    LABEL = auto()  # its values are tidy, and mined however seldom they repeat
    TEXT = auto()  # it is free text, however often that repeats


@dataclass(frozen=True)
class Cells:
    """A table, long data or a one-hot matrix."""

    frame: pl.DataFrame
    notes: tuple[Text, ...] = ()
    declared: Mapping[str, Declared] = field(default_factory=dict)
    decimal: str | None = None  # the decimal mark that the file's separator suggests
    paths: tuple[Path, ...] = ()
    origins: pl.DataFrame | None = None  # see data/origins.py

    @classmethod
    def named(
        cls, names: Sequence[str], columns: Iterable[pl.Series], declared: Iterable[Declared] = ()
    ) -> "Cells":
        """Give every column a tidy name of its own."""
        check_columns(len(names))
        tidied = [tidy(name) or default_name(i) for i, name in enumerate(names)]
        taken, final, renamed = set(tidied), {}, []
        for name in tidied:
            fresh, copy = name, 1
            while fresh in final or (copy > 1 and fresh in taken):
                copy += 1
                fresh = f"{name}_{copy}"
            final[fresh] = name
            if copy > 1:
                renamed.append(fresh)
        frame = pl.DataFrame([c.alias(name) for c, name in zip(columns, final, strict=True)])
        notes = (f"Renamed repeated column names to {some(renamed)}.",) if renamed else ()
        return cls(frame, notes, dict(zip(final, declared, strict=False)))

    def with_frame(self, frame: pl.DataFrame) -> "Cells":
        return replace(self, frame=frame, origins=_if_as_long(self.origins, frame))


@dataclass(frozen=True)
class Log(Cells):
    """A log's entries. Until its files are joined, it has each `message` and no template."""


@dataclass(frozen=True)
class ItemLists:
    """A list of items for each record."""

    lists: pl.Series  # of List(String)
    notes: tuple[Text, ...] = ()
    onehot: bool = False  # the items are the columns of a sparse matrix
    paths: tuple[Path, ...] = ()
    origins: pl.DataFrame | None = None

    @property
    def frame(self) -> pl.DataFrame:
        return self.lists.to_frame(ITEMS)

    def with_frame(self, frame: pl.DataFrame) -> "ItemLists":
        return replace(self, lists=frame.to_series(), origins=_if_as_long(self.origins, frame))


Records = Cells | ItemLists


def _if_as_long(origins: pl.DataFrame | None, frame: pl.DataFrame) -> pl.DataFrame | None:
    return origins if origins is not None and origins.height == frame.height else None


def taken(records: Records, rows: Ints) -> Records:
    origins = None if records.origins is None else records.origins[rows]
    return replace(records.with_frame(records.frame[rows]), origins=origins)


def default_name(place: int) -> str:
    return f"column_{place + 1}"


def column_of(frame: pl.DataFrame, name: str) -> pl.Series:
    """Take a column without its name, since Series methods read `^a$` as a pattern."""
    return frame.get_column(name).alias("")


def same_column(name: str, names: Sequence[str]) -> str | None:
    """Find a baseline's column among those of new rows, whose header may differ in letter case."""
    if name in names:
        return name
    return next((other for other in reversed(names) if other.casefold() == name.casefold()), None)


def padded_frame(values: Mapping[str, list[Any]], schema: pl.Schema) -> pl.DataFrame:
    """Make a frame of columns of unequal length, with nulls where `values` runs out."""
    height = max(map(len, values.values()), default=0)
    columns = {name: values.get(name, []) for name in schema}
    return pl.DataFrame(
        {name: some + [None] * (height - len(some)) for name, some in columns.items()}, schema
    )


def has_header(frame: pl.DataFrame) -> bool:
    """Whether any column has a name of the user's."""
    return not all(re.fullmatch(r"column_\d+", name) for name in frame.columns)


def as_lists(lengths: Ints, texts: pl.Series) -> pl.Series:
    """Cut a run of cells into lists of the given lengths, without copying them."""
    import pyarrow as pa

    offsets = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
    values = texts.rechunk().to_arrow(compat_level=pl.CompatLevel.newest())
    buffers = [None, pa.py_buffer(offsets)]
    lists = pa.Array.from_buffers(
        pa.large_list(values.type), len(lengths), buffers, children=[values]
    )
    return pl.Series(ITEMS, lists)


def null_where(absent: pl.Series, lists: pl.Series) -> pl.Series:
    return pl.select(pl.when(~absent).then(lists)).to_series()


def from_rows(rows: Sequence[Sequence[str | None]]) -> pl.Series:
    texts = pl.Series([cell for row in rows for cell in row], dtype=pl.String)
    return as_lists(np.fromiter(map(len, rows), np.int64, len(rows)), texts)


def flatten(lists: pl.Series) -> tuple[Ints, pl.Series]:
    """Give the lists' lengths, and their cells end to end."""
    lengths = lists.list.len().fill_null(0).to_numpy().astype(np.int64)
    # Piece by piece, or Polars would first copy every cell.
    pieces = (one.explode(empty_as_null=False, keep_nulls=False) for one in lists.get_chunks())
    return lengths, pl.concat(pieces, rechunk=False)
