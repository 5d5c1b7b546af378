"""A basket in each record: a list in one column, or the cells of the whole line."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints
from offbeat.data.sorts import Layout
from offbeat.engine.local import LocalDataset
from offbeat.errors import InputError
from offbeat.reading.layouts.recipes import ItemRecipe
from offbeat.reading.layouts.vocabulary import Vocabulary, gather_rows
from offbeat.reading.options import Settings
from offbeat.reading.records import ITEMS, as_lists, column_of, flatten
from offbeat.reading.text import as_text
from offbeat.text.messages import Message, Text
from offbeat.text.wording import quoted


@dataclass(frozen=True, eq=False)
class BasketRecipe(ItemRecipe):
    settings: Settings
    column: str | None  # of lists; None where every cell of a record is an item
    layout: Layout = "baskets"  # a sparse matrix comes as lists too, but is called one-hot

    def mentions(self, frame: pl.DataFrame) -> pl.DataFrame:
        return flatten(self._lists(frame))[1].to_frame("cell")

    def learn(self, tally: pl.DataFrame) -> Vocabulary:
        return self._learn(tally["cell"], tally["count"].to_numpy())[0]

    def encode(self, frame: pl.DataFrame, shared: Vocabulary | None = None) -> LocalDataset:
        lists = self._lists(frame)
        lengths, cells = flatten(lists)
        vocabulary, ids = (shared, shared.ids(cells)) if shared else self._learn(cells)
        owners = np.repeat(np.arange(len(lists), dtype=np.int32), lengths)
        rows = gather_rows(owners, ids, len(lists))
        if self.column and self.plan.columns:
            source, mined = frame, self.column
        else:  # the lists are the records that the user is shown
            if lists.dtype != pl.List(pl.String):
                lists = as_lists(lengths, as_text(cells))
            if ids.min(initial=0) < 0:
                lists = lists.list.filter(pl.element().str.strip_chars() != "")
            source, mined = lists.to_frame(ITEMS), ITEMS
        return LocalDataset(
            vocabulary.items,
            rows,
            self.layout,
            source,
            self.plan.clean(frame),
            self.plan.columns,
            reading_notes=() if shared else self.notes(vocabulary, len(rows.values)),
            mined=(mined,),
        )

    def notes(self, vocabulary: Vocabulary, total_size: int) -> tuple[Text, ...]:
        notes = vocabulary.all_notes(total_size)
        if self.column and self.plan.columns:
            template = "The items are the lists in {column} ({--item}, {--layout=table})."
            return (Message(template, column=quoted(self.column)), *notes)
        return notes

    def _lists(self, frame: pl.DataFrame) -> pl.Series:
        if self.column is not None:
            return _split_items(column_of(frame, self.column))
        texts = pl.DataFrame([as_text(cells.alias(str(i))) for i, cells in enumerate(frame)])
        return texts.select(pl.concat_list(pl.all())).to_series()

    def _learn(self, cells: pl.Series, weights: Ints | None = None) -> tuple[Vocabulary, Ints]:
        vocabulary, ids = Vocabulary.learn(cells, self.settings, weights)
        names = vocabulary.items.names
        if len(names) and names.str.contains(r"^\{.*:.*\}$").all():
            template = (
                "The items are objects, such as {example}. Give lists of their names, "
                "or a record for each item with {--basket} and {--item}."
            )
            raise InputError(Message(template, example=quoted(names[0])))
        return vocabulary, ids


def _split_items(cells: pl.Series) -> pl.Series:
    """Take lists as they are, and split text such as `a, b` or `['a', 'b']`."""
    if cells.dtype == pl.List:
        return cells
    texts = as_text(cells).str.replace_all(r"""^\s*[\[{]['"]?|['"]?[\]}]\s*$""", "")
    return texts.str.replace_all(r"""['"]\s*,\s*['"]|[;|]""", ",").str.split(",")
