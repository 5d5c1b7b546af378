"""A few of the rows behind a finding, as text, for the terminal and the report."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from offbeat.data import origins
from offbeat.data.arrays import Ints
from offbeat.engine.local import LocalDataset
from offbeat.findings.behind import Locator
from offbeat.findings.disclosure import safe_origins
from offbeat.findings.free_text import is_remark
from offbeat.findings.identifying import basket_columns
from offbeat.findings.result import Result
from offbeat.findings.section import Section
from offbeat.present.subjects import Mention, flat
from offbeat.reading.records import column_of, same_column

# The most that a reader can take in:
_COLUMNS = 40
_VALUES = 12  # of one basket
_EVENTS, _LETTERS = 30, 60  # of one sequence
_CHARACTERS = 300  # of one cell
_REMARK = "[text]"  # in place of one that was typed among numbers or dates


@dataclass(frozen=True)
class Sample:
    total: int  # rows behind the finding
    header: list[str]  # the row's number, the finding's own columns, the rest, and its origin
    rows: list[list[str]]
    more_columns: int
    n_own: int  # columns after the number


class Sampler:
    def __init__(
        self,
        found: Result,
        dataset: LocalDataset,
        columns: Iterable[str],
        places: pl.DataFrame | None,
        guarded: Iterable[str] = (),  # the columns whose stray remarks may not be shown
    ) -> None:
        self._found, self._dataset, self._places = found, dataset, places
        names = dataset.source.columns
        wanted = {same_column(name, names) for name in columns}
        self._columns = [name for name in names if name in wanted]
        self._guarded = {same_column(name, names): name for name in guarded}
        self._locator = Locator(dataset, checked=found.kind == "check")

    @classmethod
    def of(cls, found: Result, section: Section, *, on_screen: bool = False) -> "Sampler | None":
        """Give None where there are no rows at hand: after `load`, or on a cluster.

        A file gets the allowed columns. The user's own screen also gets identifiers.
        """
        if not isinstance(dataset := found.dataset_of(section), LocalDataset):
            return None
        others = set(dataset.source_columns).difference(found.data["left_out"]) if on_screen else ()
        places = dataset.origins
        if places is not None and not on_screen:
            places = safe_origins(places, found)
        measures = {one.name for one in dataset.columns if one.kind in ("number", "date")}
        if "relation" in section.frame:  # a few remarks can make numbers a category
            has_strays = pl.col("relation").is_in(["number", "unit", "date"])
            measures.update(section.frame.filter(has_strays, form="format")["column"])
        guarded = () if on_screen else measures.difference(found.allowed.shown)
        return cls(found, dataset, {*found.allowed.rows, *others}, places, guarded)

    def sample(self, i: int, size: int, subjects: Sequence[Mention]) -> Sample:
        section, place = self._found.locate(i)
        numbered = self._locator.behind(section.description, section.frame.slice(place, 1))
        records, rows = numbered["record"].to_numpy(), numbered["row"].to_numpy()
        owners = self._dataset.row_of_record
        firsts = np.sort(np.unique(rows, return_index=True)[1])
        if side := self._dataset.side:  # the two sources of a comparison take turns, the new first
            sides = self._dataset.source.get_column(side)[records[firsts]].alias("side").to_frame()
            turns = sides.select(pl.int_range(pl.len()).over("side")).to_series().to_numpy()
            firsts = firsts[np.lexsort((-firsts, turns))]
        own = {
            one.label if one.item is None else self._found.items.names[one.item] for one in subjects
        }
        own |= {basket_columns(self._found)[0] or "", *(self._found.parameters.get("time") or ())}
        columns = sorted(self._columns, key=lambda name: name not in own)
        shown, lines = columns[:_COLUMNS], []
        for first in firsts[:size].tolist():
            positions = numbered["positions"][first] if "positions" in numbered else pl.Series()
            some = positions.head(_VALUES).to_list()  # they rise, and a genome has thousands
            its = records[first : first + 1] if owners is None else records[rows == rows[first]]
            line = [str(rows[first] + 1), *self._line(its, shown, own, min(some, default=1))]
            if some:
                line.append(_listed(list(map(str, some)), len(positions)))
            if self._places is not None and self._places.width:
                line.append(origins.said(self._places.row(int(its.min()), named=True)) or "")
            lines.append(line)
        header = [self._dataset.sort.noun, *shown]
        if "positions" in numbered:
            header.append("positions")
        if self._places is not None and self._places.width > 0:
            header.append("found at")
        n_own = len(own.intersection(shown))
        return Sample(len(firsts), header, lines, len(columns) - len(shown), n_own)

    def _line(self, records: Ints, columns: list[str], own: set[str], at: int) -> list[str]:
        """Make one line of a row. The records of a basket are joined, the finding's own first.

        A sequence keeps its order, and is shown from a little before the position `at`.
        """
        source, alphabet = self._dataset.source[records], self._dataset.alphabet
        lines = list(zip(*(source.get_column(name).to_list() for name in columns), strict=True))
        is_ordered = self._dataset.sort.is_ordered
        if not is_ordered:
            lines.sort(key=lambda line: own.isdisjoint(str(cell).strip() for cell in line))
        cells = []
        for name, column in zip(columns, zip(*lines, strict=True), strict=False):
            values = flat(column)
            if self._has_remark(name, records):
                cells.append(_REMARK)
            elif alphabet and name == alphabet.column and values:
                cells.append(_stretch(str(values[0]).strip(), at, _LETTERS, ""))
            elif is_ordered and name not in self._dataset.keys:
                cells.append(_stretch([str(one).strip() for one in values], at, _EVENTS, ", "))
            else:
                cells.append(_cell(column, own))
        return cells

    def _has_remark(self, name: str, records: Ints) -> bool:
        written, table = column_of(self._dataset.source, name), self._dataset.table
        if self._guarded.get(name) not in table.columns or written.dtype != pl.String:
            return False
        read = column_of(table, self._guarded[name])[records]
        texts = written[records].filter(read.is_null() | (read.dtype == pl.String)).drop_nulls()
        return any(
            is_remark(one, 1) and is_remark(one, int((written == one).sum())) for one in texts
        )


def _stretch(events: Sequence[str], at: int, most: int, separator: str) -> str:
    start = max(min(at - most // 3, len(events) - most), 0)
    text = separator.join(events[start : start + most])
    is_cut = start + most < len(events) or len(text) > _CHARACTERS
    return ("..." if start else "") + text[:_CHARACTERS] + ("..." if is_cut else "")


def _cell(cells: Iterable[Any], own: set[str]) -> str:
    values = [str(value).strip() for value in flat(cells)]
    if len(set(values)) == 1:
        values = values[:1]
    values.sort(key=lambda value: value not in own)
    return _listed(values, len(values))


def _listed(values: list[str], total: int) -> str:
    text = ", ".join(values[:_VALUES])
    text = text if len(text) <= _CHARACTERS else text[:_CHARACTERS] + "..."
    return text + (f" and {total - _VALUES:,} more" if total > _VALUES else "")
