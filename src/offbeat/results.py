"""What the public functions give: data and findings, joined with the ways to show and save them."""

from __future__ import annotations

import io
from collections.abc import Iterator
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar, overload

import numpy as np
import polars as pl

from offbeat import saving
from offbeat.engine.local import LocalDataset
from offbeat.engine.minable import Minable
from offbeat.engine.running import refuse_fork
from offbeat.engines import dataset_for, read_sources
from offbeat.findings import disclosure, loading, pandas_frames, selecting, tables
from offbeat.findings.result import Result
from offbeat.kinds.registry import descriptions
from offbeat.options.command import refuse_unknown
from offbeat.options.shared import READING
from offbeat.options.values import FilePath, Names
from offbeat.reading.options import Settings
from offbeat.text.printable import printable

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure

T = TypeVar("T")

_SHOWN = 10  # sentences in a repr


class Dataset(LocalDataset):
    """Data that is encoded once, to be mined often. `offbeat.read` makes one."""

    def _repr_html_(self) -> str:
        from offbeat.present.notebook import dataset_html

        return dataset_html(self)

    def plot(self) -> Figure:
        """Draw the commonest items."""
        from offbeat.present.notebook import plot_dataset

        refuse_fork()
        return plot_dataset(self)


class Findings(Result):
    """What a command found: a sequence of dicts, best first within each kind."""

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for batch in self._batches():
            yield from batch.iter_rows(named=True)

    @overload
    def __getitem__(self, i: int) -> dict[str, Any]: ...
    @overload
    def __getitem__(self, i: slice) -> Self: ...
    def __getitem__(self, i: int | slice) -> dict[str, Any] | Self:
        """Give finding i as a dict of its own kind's fields, or a slice as `Findings`."""
        if isinstance(i, slice):
            return selecting.taken(self, np.arange(*i.indices(len(self))))
        section, place = self.locate(i)
        return tables.exported(self, section, place, 1).row(0, named=True)

    def __repr__(self) -> str:
        lines = [f"<Findings: {len(self):,} from {self.kind} on {self.data['name']!r}>"]
        lines += [f"{i}  {finding['text']}" for i, finding in enumerate(self[:_SHOWN])]
        if len(self) > _SHOWN:
            lines.append(f"... and {len(self) - _SHOWN:,} more")
        return "\n".join(printable(line) for line in [*lines, *self.notes])

    def _repr_html_(self) -> str:
        from offbeat.present.notebook import findings_html

        return findings_html(self)

    @property
    def passed(self) -> bool | None:
        """Whether the batch passed the `gate`. After any other function it is None."""
        return self.data.get("passed")

    def _batches(self) -> Iterator[pl.DataFrame]:
        return (batch for section in self.sections for batch in tables.batches(self, section))

    def head(self, n: int = 5) -> Self:
        """Give the first n findings."""
        return self[:n]

    def filter(self, condition: pl.Expr) -> Self:
        """Give those that meet a condition on the fields of `to_polars`: `pl.col("lift") > 2`."""
        return selecting.taken(self, selecting.meeting(self, condition))

    def sort(self, field: str, descending: bool = False) -> Self:
        """Give them in the order of a field. Ties keep their order, and nulls come last."""
        return selecting.taken(self, selecting.in_order_of(self, field, descending))

    def match(self, source: Any, **reading: Any) -> pl.DataFrame:
        """Give a line for each new `row`, from 1, and each `finding`, from 0, that applies to it.

        Args:
            source: A Dataset, or anything that `read` takes. It needs no column of outcomes.
            reading: Options of `read`, where those that the findings were made with don't suit.
        """
        from offbeat.pipeline import matching

        refuse_unknown("match", reading, [option.keyword for option in READING])
        each = matching.with_conditions(self)
        if not isinstance(source, Minable):
            reading = matching.reading_to_match(self, source, reading)
        data = read_sources(source, None, reading)[0]
        datasets = [dataset_for(one, self, data) for one in each]
        found: pl.DataFrame = matching.match(self, each, datasets)
        return found

    def sentences(self) -> list[str]:
        """Give each finding's sentence."""
        return [text for batch in self._batches() for text in batch["text"]]

    def without_rows(self) -> Self:
        """Give the same findings with no source rows, and aliases for people and accounts."""
        refuse_fork()
        return disclosure.anonymous(self)

    def to_polars(self) -> pl.DataFrame:
        """Give a row for each finding. Fields of another kind are null."""
        return pl.concat(tables.uniform_batches(self))

    def to_pandas(self) -> pd.DataFrame:
        """As `to_polars`, with Python lists of items."""
        return pandas_frames.to_pandas(self.to_polars())

    def to_mlxtend(self) -> pd.DataFrame:
        """Give itemsets or rules in the shape of mlxtend's frames."""
        return pandas_frames.to_mlxtend(self)

    def to_json(self) -> str:
        """Give the text that `save` writes to a .json file."""
        buffer = io.BytesIO()
        saving.write(self, ".json", buffer)
        return buffer.getvalue().decode()

    def save(self, path: FilePath, *, rows: bool = True, show: Names | None = None) -> None:
        """Write a .json, .csv, .parquet, .html or .xlsx file.

        Args:
            path: The file, whose name decides the format.
            rows: False leaves out source rows, and the values that name people or accounts.
            show: Columns to add to the mined ones in the rows of a report or a workbook.
        """
        found = self if show is None else self._showing(show)
        saving.save(found if rows else found.without_rows(), Path(path).expanduser())

    def _showing(self, show: Names) -> Self:
        names = self.dataset.source_columns if self.dataset is not None else self.allowed.rows
        wanted = Settings.of({"show": show}).for_columns(names).show
        return replace(self, allowed=self.allowed.showing(wanted))

    def plot(self, which: int | Literal["scatter", "graph"] | None = None) -> Figure:
        """Draw finding `which`, or all the rules as a "scatter" or a "graph" of items.

        The default is the scatter after `find_rules`, and otherwise the first finding.
        """
        from offbeat.present.notebook import plot_findings

        return plot_findings(self, which)


def load(path: FilePath) -> Findings:
    """Open findings that were saved as JSON.

    Args:
        path: The file, from this release or any earlier one.
    """
    return as_public(Findings, loading.load(path, descriptions()))


def as_public(public: type[T], plain: Any) -> T:
    """Give the same dataset or result as an instance of its public subclass."""
    return public(**{field.name: getattr(plain, field.name) for field in fields(plain)})
