"""The rows that constraints are proposed from."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from offbeat.constraints.cells import TypedCells
from offbeat.data.arrays import Floats, Ints
from offbeat.engine.minable import Minable


class Profile(TypedCells):
    """All of a table's rows or a sample of them, and what is known of them so far."""

    def __init__(self, data: Minable, names: list[str], seed: int) -> None:
        super().__init__(data.overview(), data.columns, source=data.overview(raw=True))
        self.data = data
        self.names = names  # the columns that take part
        self.mined = set(data.mined)  # those whose values a finding may name
        self.keys = data.schema["key"]
        self.amounts = {*data.schema["outcome"], *data.schema["money"], *data.schema["total"]}
        self.n_source_rows = data.n_rows  # more than `n_rows`, if these are a sample
        self.is_weighted = bool(data.options.get("weight"))  # so reading has repeated its rows
        self.seed = seed
        self.codes: Mapping[str, Sequence[float]] = {}  # each column's placeholders, such as -999
        self.found: list[Any] = []  # the constraints of the forms before this one

    @property
    def is_sample(self) -> bool:
        """If so a rare fault is easily missed, and what could be one is counted on every row."""
        return self.n_rows < self.n_source_rows

    @property
    def measures(self) -> list[str]:
        """The columns of numbers and dates that vary."""
        names = (name for name in self.names if not self.is_text(name))
        return [name for name in names if len(self.coded(name).counts) > 1]

    def drawn(self, most: int) -> Ints:
        """Choose rows at random, in random order."""
        return np.random.default_rng(self.seed).choice(self.n_rows, min(most, self.n_rows), False)

    def matrix(self, names: Sequence[str], rows: Ints) -> Floats:
        """Give some rows of numbers, with NaN for unknowns and placeholders."""
        matrix = np.empty((len(rows), len(names)))
        for place, name in enumerate(names):
            values = self.floats(name)[rows]
            matrix[:, place] = np.where(np.isin(values, self.codes.get(name, ())), np.nan, values)
        return matrix
