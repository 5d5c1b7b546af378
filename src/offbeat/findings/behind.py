"""Which records of the source are behind a finding."""

from dataclasses import replace

import numpy as np
import polars as pl

from offbeat.engine.local import LocalDataset
from offbeat.findings.description import CLEARED_ROWS, Description
from offbeat.reading.records import same_column

_RECORD = "\x1frecord"  # reading takes that character out of every column's name


class Locator:
    """Finds records by number, so that whole records are never copied."""

    def __init__(self, dataset: LocalDataset, *, checked: bool = False) -> None:
        self.dataset, self._checked = dataset, checked
        numbers = pl.DataFrame({_RECORD: np.arange(dataset.source.height)})
        self._numbered = replace(dataset, source=numbers, origins=None)

    def behind(self, kind: Description, finding: pl.DataFrame) -> pl.DataFrame:
        """Give each `record` of one finding and its `row`, both from 0, in the order of `rows(i)`.

        Where a row has several records, `at_fault` marks those that the finding is about.
        Some kinds add `positions` in a sequence, or a `likely_value`.
        """
        found = self.with_cleared(kind, finding)
        marks = pl.Series(kind.are_at_fault(finding, found, self.dataset), dtype=pl.Boolean)
        return found.with_columns(at_fault=marks).filter(~pl.col("is_cleared")).drop("is_cleared")

    def with_cleared(self, kind: Description, finding: pl.DataFrame) -> pl.DataFrame:
        """Give also the records that a reviewer has marked, and say of each if it `is_cleared`."""
        data, source, written = self._numbered, self.dataset.source, list[str]()
        if kind.quotes_any_column and finding["column"].item():
            # A bad cell is known by how it was written.
            names = {same_column(name, source.columns) for name in finding["columns"].item()}
            written = [name for name in source.columns if name in names]
            data = replace(data, source=data.source.hstack(list(map(source.get_column, written))))
        found: pl.DataFrame = kind.records(finding, data, checked=self._checked)
        records, owners = found[_RECORD].to_numpy(), self.dataset.row_of_record
        added = (one.alias(one.name.rstrip("_")) for one in found[:, 1 + len(written) :])
        rows = records if owners is None else owners[records]
        cleared = finding[CLEARED_ROWS].item() if CLEARED_ROWS in finding else None
        is_cleared = np.isin(rows, [] if cleared is None else cleared.to_numpy())
        own = {"record": records, "row": rows, "is_cleared": is_cleared}
        return pl.DataFrame(own).with_columns(added)
