"""Recipes: all that was decided about a source, in a form that encodes any part of it.

A recipe holds no records and can be pickled. One machine applies it to the whole source, and Spark
to each chunk.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import polars as pl

from offbeat.data.events import Alphabet
from offbeat.data.sorts import Layout
from offbeat.engine.local import LocalDataset
from offbeat.reading.columns.plan import TablePlan
from offbeat.reading.layouts.vocabulary import Vocabulary
from offbeat.text.messages import Text


@dataclass(frozen=True, eq=False)
class TableRecipe:
    """A table's plan already lists its items."""

    plan: TablePlan
    layout: Layout = "table"
    names: tuple[str, ...] = ()  # the column that names the records, as a FASTA header does

    @property
    def notes(self) -> tuple[Text, ...]:
        return self.plan.notes

    def encode(self, frame: pl.DataFrame) -> LocalDataset:
        plan = self.plan
        table = plan.clean(frame)
        strings = (one for one in plan.columns if one.chosen and one.letters)
        alphabets = (Alphabet(pl.Series(list(one.letters)), one.name) for one in strings)
        return LocalDataset(
            plan.items,
            plan.encode(table),
            self.layout,
            frame,
            table,
            plan.columns,
            reading_notes=plan.notes,
            mined=(*plan.mined, *self.names),
            recipe=self,
            alphabet=next(alphabets, None),
            names=self.names,
        )


@dataclass(frozen=True, eq=False)
class ItemRecipe(ABC):
    """A recipe for baskets, whose items are not known until every record has been seen.

    A whole source takes one call of `encode`. A source in parts takes two passes: tally the
    `mentions` of all parts and `learn` from them, then `encode` each part with what was learnt.
    """

    plan: TablePlan  # types columns for options such as --value, and has no items

    @abstractmethod
    def mentions(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Give a row for each mention of an item, with all that `learn` needs to know of it."""

    @abstractmethod
    def learn(self, tally: pl.DataFrame) -> Vocabulary:
        """Find the items, given the distinct mentions and the `count` of each."""

    @abstractmethod
    def encode(self, frame: pl.DataFrame, shared: Vocabulary | None = None) -> LocalDataset:
        """Encode a whole source, with notes, or a part of it over a `shared` vocabulary."""

    @abstractmethod
    def notes(self, vocabulary: Vocabulary, total_size: int) -> tuple[Text, ...]:
        """Say how the whole source was read. `total_size` is the sum of its baskets' sizes."""
