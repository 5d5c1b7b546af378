"""What a method is made of: checks that can flag a row, and a ranking of the rest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, runtime_checkable

import numpy as np

from offbeat.data.arrays import Floats, Ints
from offbeat.data.hashing import hash_rows
from offbeat.engine.running import Run
from offbeat.outliers.chunks import sample_by_hash
from offbeat.outliers.features import Feature
from offbeat.outliers.geometry.space import Space

# Searches run on a sample, so that their time does not grow with the data. A wide table gets fewer
# rows, yet enough for a subgroup of about 1% of them to be tested.
_MOST_CELLS = 1_000_000
_MOST_ROWS = 50_000
_FEWEST_ROWS = 2_000
_MOST_POINTS = 20_000  # that neighbours are sought among, which can take quadratic time


@dataclass(frozen=True, eq=False)
class EncodedRows:
    """Its features have their bins."""

    values: Floats
    features: Sequence[Feature]

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Ints) -> "EncodedRows":
        return EncodedRows(self.values[rows], self.features)

    @cached_property
    def binned(self) -> list[Ints]:
        """By column, each row's bin."""
        return [feature.places(self.values[:, j]) for j, feature in enumerate(self.features)]

    @cached_property
    def groupings(self) -> list[Feature]:
        return [feature.grouping for feature in self.features]

    @cached_property
    def grouped(self) -> list[Ints]:
        """As `binned`, where the column is a subgroup's condition."""
        return [
            self.binned[j] if grouping.cuts is None else grouping.places(self.values[:, j])
            for j, grouping in enumerate(self.groupings)
        ]

    def subgroups(self, context: tuple[int, ...]) -> Ints:
        """Give each row's subgroup, of those that the columns of `context` make."""
        subgroups = self.grouped[context[0]]
        for j in context[1:]:
            subgroups = subgroups * (self.groupings[j].size + 1) + self.grouped[j]
        return subgroups

    def cells(self, context: tuple[int, ...], column: int) -> Ints:
        """Give each row's cell in the flattened table of subgroups by the bins of `column`."""
        return self.subgroups(context) * (self.features[column].size + 1) + self.binned[column]


@dataclass(frozen=True, eq=False)
class Training:
    """The rows that a method learns from."""

    features: Sequence[Feature]
    values: Floats
    run: Run
    ranked: bool = True  # whether the rows that are not flagged need ordering too

    @cached_property
    def sample(self) -> EncodedRows:
        most = min(max(_MOST_CELLS // len(self.features), _FEWEST_ROWS), _MOST_ROWS)
        values = np.asfortranarray(
            self.values[sample_by_hash(hash_rows(self.values), most, self.run.seed)]
        )
        return EncodedRows(values, [f.with_bins(values[:, j]) for j, f in enumerate(self.features)])

    def points(self) -> tuple[Space, Floats]:
        """Standardise every column, and give the points that neighbours are sought among."""
        values = self.values[sample_by_hash(hash_rows(self.values), _MOST_POINTS, self.run.seed)]
        space = Space.fit(self.features, values, self.columns)
        return space, space.points(values)

    @property
    def columns(self) -> list[int]:
        """List the table's own columns, without the parts of dates."""
        return [j for j, feature in enumerate(self.features) if feature.part is None]

    @property
    def numbers(self) -> list[int]:
        return [j for j in self.columns if not self.features[j].is_category]

    @property
    def categories(self) -> list[int]:
        return [j for j in self.columns if self.features[j].is_category]


class Check(Protocol):
    @property
    def column(self) -> int | None:
        """The column that it judges, or None where it judges whole rows."""

    @property
    def context(self) -> tuple[int, ...]:
        """The columns that define a row's peers."""

    def strength(self, batch: EncodedRows) -> Floats:
        """Give each row's oddness, on a scale where more than 1 flags it."""


@runtime_checkable
class CellCheck(Check, Protocol):
    @property
    def column(self) -> int: ...

    def usual(self, batch: EncodedRows) -> Floats:
        """Give the value that would be the most ordinary in each row."""


@dataclass(frozen=True, eq=False)
class WholeRowCheck:
    """The base of the checks that judge a row as a point, and so blame no one column."""

    space: Space  # the columns that it measures rows in
    column = None
    context = ()


@dataclass(frozen=True, eq=False)
class Method:
    """A fitted method. A row is flagged when its score is over `threshold`."""

    checks: Sequence[Check]
    # Orders the rows that no check flags, from 0 to 1. Without it the checks order them too.
    rank: Callable[[EncodedRows], Floats] | None = None
    # A method with one check may report that check's own measure, and so its own threshold.
    threshold: float = 1.0

    def screen(self, batch: EncodedRows) -> Floats:
        """Give each row's strongest alarm, and beside it the row's score if it is not flagged."""
        strength = np.zeros(len(batch))
        for check in self.checks:
            np.maximum(strength, check.strength(batch), out=strength)
        strength[np.isnan(batch.values).all(axis=1)] = 0
        rest = strength.clip(max=1) if self.rank is None else self.rank(batch)
        return np.column_stack([strength, rest])


def squashed(vote: Floats) -> Floats:
    """Bring standardised scores between 0 and 1, in the same order."""
    return 0.5 + np.arctan(vote / 2) / np.pi
