"""Which rows are behind a finding, and in what order they and their columns are shown."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from offbeat.engine.local import LocalDataset
from offbeat.findings.behind import Locator
from offbeat.findings.identifying import basket_columns
from offbeat.findings.result import Result
from offbeat.findings.section import Section
from offbeat.present.cells import REMARK, Source
from offbeat.present.subjects import Mention
from offbeat.reading.records import same_column


@dataclass(frozen=True, eq=False)
class Sample:
    """`rows` has each `row` from 0, the `record` to look up, and the `position` that matters.

    Some kinds add all the `positions`, or a `likely_value`.
    """

    source: Source
    total: int  # rows behind the finding
    rows: pl.DataFrame  # the first of them
    own: set[str]  # the columns and items that it is about
    is_to_review: bool  # its rows are for someone to look at, one by one
    miswritten: str | None  # the column whose fault is how its cells are written

    @property
    def columns(self) -> list[str]:
        """The finding's own come first."""
        return sorted(self.source.columns, key=lambda name: name not in self.own)


class Sampler:
    def __init__(self, found: Result, *, on_screen: bool = False) -> None:
        self._found = found
        datasets = {found.dataset_of(section) for section in found.sections}
        self._of_dataset = {
            data: (
                Source(found, data, on_screen=on_screen),
                Locator(data, checked=found.kind == "check"),
            )
            for data in datasets
            if isinstance(data, LocalDataset)
        }

    def sample(
        self, section: Section, place: int, size: int, subjects: Sequence[Mention]
    ) -> Sample | None:
        """Give None where there are no rows at hand: after `load`, or on a cluster."""
        found, finding = self._found, section.located_by(place)
        if not isinstance(dataset := found.dataset_of(section), LocalDataset):
            return None
        source, locator = self._of_dataset[dataset]
        rows = _one_for_each_row(locator.behind(section.description, finding), dataset)
        total, rows = rows.height, rows.head(size)
        if section.description.quotes_any_column:
            faults = section.description.faults(finding, rows["row"].to_numpy(), dataset)
            rows = rows.with_columns(faults.drop("columns"))
        if "likely_value" in rows:
            rows = _with_safe_likely_values(rows, finding["column"].item(), source)
        own = {one.label if one.item is None else found.items.names[one.item] for one in subjects}
        own |= {*(found.parameters.get("time") or ())}
        if not dataset.sort.has_cells:
            own.add(basket_columns(found)[0] or "")
        n_to_review = section.description.n_to_review(finding, checked=found.kind == "check")
        is_miswritten = section.description.is_about_writing(finding)
        return Sample(
            source,
            total,
            rows,
            own,
            is_to_review=bool(finding.select(n_to_review).item()),
            miswritten=same_column(finding["column"].item() or "", source.columns)
            if is_miswritten
            else None,
        )


def _one_for_each_row(records: pl.DataFrame, dataset: LocalDataset) -> pl.DataFrame:
    """A row of several records is found at the first that is at fault, or else at its first."""
    record, at_fault = pl.col("record"), pl.col("at_fault")
    position = pl.col("positions").list.first() if "positions" in records else pl.lit(0)
    rows = records
    if dataset.place_of_record is not None:
        rows = rows.with_columns(step=dataset.place_of_record[rows["record"].to_numpy()] + 1)
        step = pl.when(~at_fault.all()).then(pl.col("step").filter(at_fault).first())
        position = pl.coalesce(step.over("row"), position)
    if dataset.row_of_record is not None:
        record = pl.coalesce(record.filter(at_fault).first(), record.min()).over("row")
    rows = rows.with_columns(pl.col("row").cast(int), record.cast(int), position=position.cast(int))
    rows = rows.unique("row", keep="first", maintain_order=True)
    if not dataset.side:
        return rows
    # The two sources of a comparison take turns, the new first.
    sides = dataset.source.get_column(dataset.side)[rows["record"]].alias("side").to_frame()
    turns = sides.select(pl.int_range(pl.len()).over("side")).to_series().to_numpy()
    return rows[np.lexsort((-np.arange(rows.height), turns))]


def _with_safe_likely_values(rows: pl.DataFrame, column: str, source: Source) -> pl.DataFrame:
    """A likely value is a cell put right, so it is shown only where the cell is."""
    if (name := same_column(column, source.columns)) is not None:
        is_shown = source.texts(name, rows["record"].to_numpy()).ne_missing(REMARK)
        rows = rows.with_columns(pl.when(is_shown).then("likely_value"))
        if rows["likely_value"].is_not_null().any():
            return rows
    return rows.drop("likely_value")
