"""A typed table, as the judges of roles look at it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints
from offbeat.data.schema import Column
from offbeat.data.variables import as_floats
from offbeat.reading.records import column_of, flatten
from offbeat.reading.text import each_column

Reasons = dict[str, str]  # the columns that have a role, in order, and why

_SAMPLE_ROWS = 20_000  # enough to compare columns by


class Evidence:
    def __init__(self, table: pl.DataFrame, columns: Sequence[Column]) -> None:
        self.table, self.columns = table, {one.name: one for one in columns}
        self.cells = {name: column_of(table, name) for name in self.columns}
        self.values = dict(
            zip(self.cells, each_column(_distinct, self.cells.values(), table.height), strict=True)
        )

    def named(self, *kinds: str) -> list[str]:
        """Name the columns of these kinds that are mined, and vary."""
        own = (one.name for one in self.columns.values() if one.chosen and one.kind in kinds)
        return [name for name in own if len(self.values[name]) > 1]

    @cached_property
    def sample(self) -> pl.DataFrame:
        """Rows that are drawn by their contents, so that their order does not matter."""
        if self.table.height <= _SAMPLE_ROWS:
            return self.table
        return self.table[self._by_contents[:_SAMPLE_ROWS]]

    def drawn(self, n_rows: int) -> pl.DataFrame:
        """Draw rows one by one, where `sample` takes all of a row's copies or none."""
        places = np.random.default_rng(0).choice(self.table.height, n_rows, replace=False)
        return self.table[self._by_contents[places]]

    @cached_property
    def _by_contents(self) -> Ints:
        """The rows' places, in an order that does not depend on the source's."""
        flat = [cells for cells in self.cells.values() if not cells.dtype.is_nested()]
        named = pl.DataFrame({str(place): cells for place, cells in enumerate(flat)})
        return np.argsort(named.hash_rows().to_numpy()) if flat else np.arange(self.table.height)

    def numbers(self, name: str) -> Floats:
        """Give the sample's known numbers or dates."""
        return as_floats(column_of(self.sample, name).drop_nulls())

    def is_whole(self, name: str) -> bool:
        values = self.values[name]
        return values.dtype == pl.Float64 and not (values.to_numpy() % 1).any()

    def known_share(self, name: str) -> float:
        return 1 - self.cells[name].null_count() / max(self.table.height, 1)


def _distinct(cells: pl.Series) -> pl.Series:
    """Numbers and dates rise. Texts are in the order of their hashes, so the first are a sample."""
    values = (flatten(cells)[1] if cells.dtype == pl.List else cells).drop_nulls().unique()
    return values.gather(values.hash().arg_sort()) if values.dtype == pl.String else values.sort()


def grouping_of(cells: pl.Series) -> bytes:
    """Give what is the same for two columns just when they group the rows alike."""
    _, firsts, places = np.unique(cells.hash().to_numpy(), return_index=True, return_inverse=True)
    return firsts[places].astype(np.int32).tobytes()
