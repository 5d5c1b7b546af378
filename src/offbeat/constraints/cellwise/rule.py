"""What the forms that find bad cells within one column have in common."""

import unicodedata
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from offbeat.constraints.cells import TypedCells
from offbeat.constraints.constraint import (
    COMPARED,
    EXAMPLES,
    Constraint,
    Counts,
    Inspection,
    Proposal,
)
from offbeat.constraints.profile import Profile
from offbeat.data.arrays import Ints
from offbeat.findings.free_text import is_remark
from offbeat.reading.columns.cleaning import known_texts
from offbeat.reading.columns.tally import Tally
from offbeat.reading.text import as_text, per_distinct
from offbeat.text.quoting import REMARK, quotation
from offbeat.text.wording import counted, quoted

_LONGEST = 60  # characters of a quoted cell


class CellRule(Constraint):
    """Its rows have a bad cell in its `column`. One with no such row is not told."""

    is_cellwise, widths = True, (1, 1)

    @classmethod
    def is_sound(cls, saved: Mapping[str, Any]) -> bool:
        is_whole = all(saved.get(name) is not None for name in ("usual", "limits"))
        return is_whole and super().is_sound(saved) and saved["column"] == saved["columns"][-1]

    @property
    def name(self) -> str:
        return self.columns[-1]

    def stands(self, seen: Inspection | Counts) -> bool:
        return seen.broken_count > 0

    def proposed(self, profile: Profile) -> Iterator[Proposal]:
        seen = self.inspect(profile)
        if profile.is_sample or self.stands(seen):
            yield Proposal(self, seen, None)

    def in_rows(self, counts: Mapping[str, Any]) -> str:
        broken = counts["broken_count"]
        return f"in {broken:,} of {counted(broken + counts['count'], 'row')}"


class TextRule(CellRule):
    """It judges cells as they were written, so each distinct text once."""

    @abstractmethod
    def bad_texts(self, cells: TypedCells, raw: pl.Series) -> pl.Series:
        """Give those of the column's distinct, `raw` texts that break it."""

    @abstractmethod
    def likely(self, text: str) -> str | None:
        """Give what a bad cell was meant to be, where that is plain."""

    def inspect(self, cells: TypedCells) -> Inspection:
        raw = as_text(cells.raw(self.name))
        bad = self.bad_texts(cells, raw.drop_nulls().unique())
        is_bad = raw.is_in(bad.implode()).fill_null(False).to_numpy()
        rows, n_good = np.flatnonzero(is_bad), int((~is_bad & ~cells.is_unknown(self.name)).sum())
        return Inspection(n_good, len(rows), rows, np.zeros(len(rows)), lambda _: "")

    def tally(self, cells: TypedCells, seen: Inspection) -> Counts:
        text = as_text(cells.raw(self.name)[seen.rows])
        each = (
            pl.DataFrame({"text": text, "row": cells.numbers[seen.rows]})
            .group_by("text")
            .agg(pl.len(), pl.min("row"))
            .sort("len", "row", descending=[True, False])
        )
        texts = {text: (n_rows, row) for text, n_rows, row in each.head(COMPARED).rows()}
        return super().tally(cells, seen)._replace(texts=texts)

    def likely_values(self, cells: TypedCells, rows: Ints) -> pl.Series:
        texts = as_text(cells.raw(self.name)[rows])
        return per_distinct(texts, lambda each: pl.Series(map(self.likely, each), dtype=pl.String))

    def commonest(self, tally: Counts) -> list[str]:
        return sorted(tally.texts, key=lambda text: (-tally.texts[text][0], tally.texts[text][1]))

    def examples(self, tally: Counts) -> list[str]:
        def example(text: str) -> str:
            (n_rows, row), likely = tally.texts[text], self.likely(text)
            who = f"Row {row + 1} " + ("has" if n_rows == 1 else f"and {n_rows - 1:,} more have")
            meant = f", probably for {self.quoted(likely)}" if likely else self.contrast()
            return f"{who} {self.name} {self.quoted(text, n_rows)}{meant}"

        return super().examples(tally) or list(map(example, self.commonest(tally)[:EXAMPLES]))

    def contrast(self) -> str:
        """End an example that has no likely value."""
        return ""

    def first_row(self, tally: Counts) -> int:
        return tally.texts[self.commonest(tally)[0]][1] + 1

    def quoted(self, text: str, n_rows: int | None = None) -> str:
        """Quote a good value, or a bad cell that is in so many rows."""
        is_typed = n_rows and self.has_strays and is_remark(text, n_rows)
        shown = quoted(text, _LONGEST)
        if not unicodedata.is_normalized("NFC", text):  # or it would look just like the right one
            shown = shown.encode("ascii", "backslashreplace").decode()
        return quotation(shown, REMARK + self.name if is_typed else self.name)

    @property
    def has_strays(self) -> bool:
        """Whether its bad cells are text among numbers or dates."""
        return False


def tally_as_written(cells: TypedCells, name: str) -> Tally:
    """Count a column's texts as they came, without the unknown ones."""
    values, counts = as_text(cells.raw(name)).value_counts()
    tally = Tally(name, values, counts.cast(pl.Int64))
    return tally.where(known_texts(values, cells.columns[name].missing).is_not_null())
