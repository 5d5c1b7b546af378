"""The one result type."""

from __future__ import annotations

import io
import operator
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, overload

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints
from offbeat.data.items import Items
from offbeat.engine.local import LocalDataset
from offbeat.engine.minable import Minable
from offbeat.engine.running import refuse_fork
from offbeat.errors import OptionError
from offbeat.findings import disclosure, files, tables
from offbeat.findings.allowed import Allowed, left_out
from offbeat.findings.kinds import kind_named
from offbeat.findings.section import ITEM_FIELDS, Section
from offbeat.reading.options import Names, Settings
from offbeat.text.messages import Interface
from offbeat.text.printable import printable

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure

_SHOWN = 10  # sentences in a repr


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """What a command found. `scan` and `check` can have several sections; the others have one."""

    kind: str  # the command's name
    sections: tuple[Section, ...]
    items: Items
    data: Mapping[str, Any]  # what was mined: rows, layout, name, notes and reading options
    parameters: Mapping[str, Any]
    dataset: Minable | None = None  # None once saved and loaded
    described: bool = False  # the frames hold `text` and every derived field, as they were saved
    inputs: tuple[Path, ...] = ()  # which saving must not replace
    allowed: Allowed = field(default_factory=Allowed)

    @classmethod
    def of(
        cls,
        kind: str,
        dataset: Minable,
        sections: Sequence[Section],
        parameters: Mapping[str, Any] | None = None,
        excluded: Collection[str] = (),
    ) -> Self:
        """Wrap up a run. It made no use of the `excluded` columns, though they were read."""
        allowed = Allowed.of(dataset, (section.parameters for section in sections), excluded)
        data: dict[str, Any] = {
            "rows": dataset.n_rows,
            "layout": dataset.layout,
            "name": dataset.name,
            "notes": list(dataset.notes_for(Interface.COMMAND, quoting=False)),
            "options": dict(dataset.options),
            "left_out": left_out(dataset),
            "columns": [name for name in allowed.rows if name not in allowed.shown],
        }
        if dataset.layout in ("long", "baskets") and dataset.mined:
            data["item"] = dataset.mined[len(dataset.keys)]
        if parameters is None:
            parameters = sections[0].parameters if sections else {}
        found = cls(kind, tuple(sections), dataset.items, data, parameters, dataset)
        return replace(found, inputs=dataset.paths, allowed=allowed)

    def __len__(self) -> int:
        return sum(section.frame.height for section in self.sections)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for section in self.sections:
            for batch in tables.batches(self, section):
                yield from batch.iter_rows(named=True)

    @overload
    def __getitem__(self, i: int) -> dict[str, Any]: ...

    @overload
    def __getitem__(self, i: slice) -> list[dict[str, Any]]: ...

    def __getitem__(self, i: int | slice) -> dict[str, Any] | list[dict[str, Any]]:
        """Give finding i as a dict of its own kind's fields."""
        if isinstance(i, slice):
            return [self[place] for place in range(len(self))[i]]
        section, place = self.locate(i)
        return tables.exported(self, section, place, 1).row(0, named=True)

    def __repr__(self) -> str:
        lines = [f"<Findings: {len(self):,} from {self.kind} on {self.data['name']!r}>"]
        lines += [f"{i}  {finding['text']}" for i, finding in enumerate(self[:_SHOWN])]
        if len(self) > _SHOWN:
            lines.append(f"... and {len(self) - _SHOWN:,} more")
        return "\n".join(printable(line) for line in [*lines, *self.notes])

    def _repr_html_(self) -> str:
        from offbeat.report.notebook import findings_html

        return findings_html(self)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was left out and why, or why nothing was found."""
        return tuple(note for section in self.sections for note in section.notes)

    def sentences(self) -> list[str]:
        """Give each finding's sentence."""
        return [
            text
            for section in self.sections
            for batch in tables.batches(self, section)
            for text in batch["text"]
        ]

    def used_items(self) -> Ints:
        """Give the ids of the items that occur in any finding."""
        used = np.zeros(len(self.items), bool)
        for section in self.sections:
            for batch in section.frame.iter_slices(tables.BATCH):
                for ids in batch.select(set(ITEM_FIELDS) & set(batch.columns)):
                    flat = ids.explode(empty_as_null=False) if ids.dtype == pl.List else ids
                    used[flat.drop_nulls().cast(pl.Int32).to_numpy()] = True
        return np.flatnonzero(used)

    def locate(self, i: int) -> tuple[Section, int]:
        """Give the section that holds finding i, and its place there."""
        place = operator.index(i) + (len(self) if i < 0 else 0)
        for section in self.sections:
            if 0 <= place < section.frame.height:
                return section, place
            place -= section.frame.height
        raise NoSuchFindingError(f"No finding {i}: there are {len(self):,}, counted from 0.")

    def rows(self, i: int) -> Any:
        """Give the source records behind finding i; after `check`, those that break the rule.

        They come as a Polars frame, or as a Spark frame where the data is on Spark.
        """
        section, place = self.locate(i)
        refuse_fork()
        if self.dataset is None:
            raise OptionError(
                "Saved findings hold no rows. Recount them on the data with "
                "offbeat.check(data, findings), and ask its result for rows."
            )
        finding = section.frame.slice(place, 1)
        if section.kind == "outliers":
            return _outlier_records(self.dataset, finding["row"].item() - 1)
        if self.kind == "check" and section.kind == "rules":
            from offbeat.findings.kinds.rules import breaking

            return self.dataset.records(*breaking(finding, self.items))
        return self.dataset.records(kind_named(section.kind).rows(finding, self.items).values)

    def without_rows(self) -> Self:
        """Give the same findings with no source rows, and aliases for people and accounts."""
        refuse_fork()
        return disclosure.anonymous(self)

    def to_polars(self) -> pl.DataFrame:
        """Give a row for each finding. Fields of another kind are null."""
        return pl.concat(tables.uniform_batches(self))

    def to_pandas(self) -> pd.DataFrame:
        """As `to_polars`, with Python lists of items."""
        from offbeat.findings.pandas_frames import to_pandas

        return to_pandas(self.to_polars())

    def to_mlxtend(self) -> pd.DataFrame:
        """Give itemsets or rules in the shape of mlxtend's frames."""
        from offbeat.findings.pandas_frames import to_mlxtend

        return to_mlxtend(self)

    def to_json(self) -> str:
        """Give the text that `save` writes to a .json file."""
        buffer = io.BytesIO()
        files.write(self, ".json", buffer)
        return buffer.getvalue().decode()

    def save(
        self, path: str | os.PathLike[str], *, rows: bool = True, show: Names | None = None
    ) -> None:
        """Write a .json, .csv, .parquet or .html file.

        Args:
            path: The file, whose name decides the format.
            rows: False leaves out source rows, and the values that name people or accounts.
            show: Columns to add to a report's source rows, beside those that were mined.
        """
        found = self if show is None else self._showing(show)
        files.save(found if rows else found.without_rows(), path)

    def _showing(self, show: Names) -> Self:
        names = self.dataset.source_columns if self.dataset is not None else self.allowed.rows
        wanted = Settings.of({"show": show}).for_columns(names).show
        return replace(self, allowed=self.allowed.showing(wanted))

    def plot(self, which: int | Literal["scatter", "graph"] | None = None) -> Figure:
        """Draw finding `which`, or all the rules as a "scatter" or a "graph" of items.

        The default is the scatter after `find_rules`, and otherwise the first finding.
        """
        from offbeat.report.notebook import plot_findings

        return plot_findings(self, which)


class NoSuchFindingError(OptionError, IndexError):
    """An index is past the last finding."""


def _outlier_records(dataset: Any, row: int) -> Any:
    if not isinstance(dataset, LocalDataset):  # it is on Spark
        return dataset.records_of_row(row)
    if dataset.row_of_record is None:
        return dataset.source.slice(row, 1)
    return dataset.source.filter(dataset.row_of_record == row)
