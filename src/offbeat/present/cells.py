"""Rows of the source as text, a column at a time. A basket or a sequence is one row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints
from offbeat.engine.local import LocalDataset
from offbeat.findings.disclosure import safe_origins
from offbeat.findings.free_text import is_remark
from offbeat.findings.result import Result
from offbeat.reading.records import column_of, same_column
from offbeat.reading.text import as_text

# The most of one cell. A spreadsheet's cell holds 32,767 characters.
CHARACTERS, VALUES = 30_000, 500
REMARK = "[text]"  # in place of one that was typed among numbers or dates
_LEAD = 100  # events that are kept before the one that matters
_PLAIN = r"^-?\d+(\.\d+)?$"


@dataclass(frozen=True)
class Cells:
    """Some rows of one column."""

    name: str
    texts: pl.Series  # a text for each row, or a list of them
    skipped: pl.Series  # characters or values that a long cell lacks at its start
    lacking: pl.Series  # and at its end
    numbers: pl.Series  # what a cell was read as, where its text does not plainly say so


class Source:
    def __init__(self, found: Result, dataset: LocalDataset, *, on_screen: bool = False) -> None:
        """A file gets the allowed columns. The user's own screen also gets identifiers."""
        self._found, self.dataset, self._on_screen = found, dataset, on_screen
        names = dataset.source.columns
        others = set(names).difference(found.data["left_out"]) if on_screen else ()
        wanted = {same_column(name, names) for name in {*found.allowed.rows, *others}}
        self.columns = [name for name in names if name in wanted]
        # New rows may write a name in another letter case than their baseline.
        self._read_as = {same_column(one.name, names): one for one in dataset.columns}

    @cached_property
    def _guarded(self) -> set[str | None]:
        """The columns whose stray remarks may not be shown."""
        if self._on_screen:
            return set()
        measures = {one.name for one in self.dataset.columns if one.kind in ("number", "date")}
        for frame in (one.frame for one in self._found.sections if "relation" in one.frame):
            # A few remarks can make numbers a category.
            has_strays = pl.col("relation").is_in(["number", "unit", "date"])
            measures.update(frame.filter(has_strays, form="format")["column"])
        names = self.dataset.source.columns
        return {same_column(name, names) for name in measures.difference(self._found.allowed.shown)}

    @property
    def events(self) -> list[str]:
        """Name the columns whose values or letters are in an order that matters."""
        data = self.dataset
        if data.sort.is_ordered:
            return [name for name in self.columns if name not in data.keys]
        return [name for name in self.columns if data.alphabet and name == data.alphabet.column]

    def places(self, records: pl.Series) -> pl.DataFrame:
        """Say where records stand in the source, if that is known."""
        if self.dataset.origins is None:
            return pl.DataFrame()
        places = self.dataset.origins[records]
        return places if self._on_screen else safe_origins(places, self._found)

    def cells(self, rows: pl.DataFrame, columns: Sequence[str]) -> Iterator[Cells]:
        """Each `row` has its `position`: of a sequence that is too long, that part is kept."""
        records, owners = self._records_of(rows["row"].to_numpy())
        events = self.events
        for name in columns:
            texts, numbers = self.texts(name, records), self._numbers(name, records)
            if owners is not None:
                is_item = name in events and name in self.dataset.mined
                texts, numbers = _joined(texts, numbers, owners, keeps_repeats=is_item)
            positions = rows["position"] * (name in events)
            yield Cells(name, *_shortened(texts, positions), numbers)

    def texts(self, name: str, records: Ints) -> pl.Series:
        written = column_of(self.dataset.source, name)
        cells = written[records]
        if cells.dtype == pl.List:
            return _as_lists(cells)
        texts, read = as_text(cells), self._read(name, records)
        if name not in self._guarded or read is None or written.dtype != pl.String:
            return texts
        strays = texts.filter(read.is_null() | (read.dtype == pl.String)).drop_nulls().unique()
        if not (doubtful := [one for one in strays if is_remark(one, 1)]):
            return texts
        counts = written.filter(written.is_in(doubtful)).value_counts().rows()
        return texts.replace([text for text, n in counts if is_remark(text, n)], REMARK)

    def values(self, name: str, records: Ints) -> pl.Series | None:
        """Give the numbers or the dates that a column's cells were read as, if it has such."""
        column, read = self._read_as.get(name), self._read(name, records)
        if column is None or read is None or column.is_hhmm or column.is_duration:
            return None
        if read.dtype.is_numeric() or read.dtype.is_temporal():
            return read
        written = column_of(self.dataset.source, name)
        return written[records] if written.dtype.is_numeric() else None

    def _read(self, name: str, records: Ints) -> pl.Series | None:
        column, table = self._read_as.get(name), self.dataset.table
        if column is None or column.name not in table.columns:
            return None
        return column_of(table, column.name)[records]

    def _numbers(self, name: str, records: Ints) -> pl.Series:
        written, read = column_of(self.dataset.source, name)[records], self.values(name, records)
        if read is None or written.dtype != pl.String or not read.dtype.is_numeric():
            return pl.repeat(None, len(records), dtype=pl.Float64, eager=True)
        is_plain = written.str.contains(_PLAIN) & (written.cast(pl.Float64, strict=False) == read)
        return pl.select(pl.when(~is_plain).then(read)).to_series()

    def _records_of(self, rows: Ints) -> tuple[Ints, Ints | None]:
        """Give the rows' records in order and, for long data, which of the rows each is in."""
        owners, places = self.dataset.row_of_record, self.dataset.place_of_record
        if owners is None:
            return rows, None
        records = np.flatnonzero(np.isin(owners, rows))
        within = records if places is None else places[records]
        lines = pl.DataFrame({"row": owners[records], "record": records, "within": within})
        asked = pl.DataFrame({"row": rows.astype(owners.dtype)}).with_row_index()
        pairs = asked.join(lines, on="row").sort("index", "within")
        return pairs["record"].to_numpy(), pairs["index"].to_numpy()


def _as_lists(cells: pl.Series) -> pl.Series:
    values = cells.to_frame("value").with_row_index().explode("value", empty_as_null=True)
    values = values.with_columns(as_text(values["value"]))
    return values.group_by("index", maintain_order=True).agg(_TIDY)["value"]


_TIDY = pl.col("value").drop_nulls().str.strip_chars()


def _joined(
    texts: pl.Series, numbers: pl.Series, owners: Ints, *, keeps_repeats: bool
) -> tuple[pl.Series, pl.Series]:
    """Gather each row's records. What all of them have, such as the basket's date, is said once."""
    lines = pl.DataFrame({"owner": owners, "value": texts, "number": numbers})
    if texts.dtype == pl.List:
        lines = lines.explode("value", empty_as_null=True)
    rows = lines.group_by("owner", maintain_order=True).agg(
        _TIDY, pl.col("number").max(), is_one=(_TIDY.n_unique() == 1) & (not keeps_repeats)
    )
    values, is_one = pl.col("value"), pl.col("is_one")
    rows = rows.select(
        pl.when(is_one).then(values.list.head(1)).otherwise(values), pl.when(is_one).then("number")
    )
    return rows["value"], rows["number"]


def _shortened(texts: pl.Series, positions: pl.Series) -> tuple[pl.Series, pl.Series, pl.Series]:
    cell, position = pl.col("cell"), pl.col("position")
    is_list = texts.dtype == pl.List
    size, most = (cell.list.len(), VALUES) if is_list else (cell.str.len_chars(), CHARACTERS)
    size = size.cast(pl.Int64).fill_null(0)
    skipped = pl.min_horizontal(position - _LEAD, size - most).clip(0)
    kept = cell.list.slice(skipped, most) if is_list else cell.str.slice(skipped, most)
    parts = pl.DataFrame({"cell": texts, "position": positions}).select(
        kept, skipped=skipped, lacking=(size - skipped - most).clip(0)
    )
    return parts["cell"], parts["skipped"], parts["lacking"]
