"""A basket or a sequence in each record: a list in one column, or the cells of the whole line."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints, Ragged
from offbeat.data.events import Alphabet
from offbeat.data.sorts import Layout
from offbeat.engine.local import LocalDataset
from offbeat.errors import InputError
from offbeat.reading.columns.lists import split_cells
from offbeat.reading.layouts.recipes import ItemRecipe
from offbeat.reading.layouts.vocabulary import Vocabulary, tidy_rows
from offbeat.reading.options import Settings
from offbeat.reading.records import ITEMS, NAME, as_lists, column_of, flatten
from offbeat.reading.rows import padding_of
from offbeat.reading.text import as_text
from offbeat.text.messages import Message, Text, joined
from offbeat.text.wording import quoted

_FEWEST_NAMED, _NAMED = 20, 2_000  # lines: enough to show names, and the most that are looked at
_PADDED = 200  # lines that show their padding
_OFTEN = 0.05  # of the cells repeat an item of their line. Shoppers' slips and doubles are fewer


@dataclass(frozen=True, eq=False)
class BasketRecipe(ItemRecipe):
    settings: Settings
    column: str | None  # of lists; None where every cell of a record is an item
    layout: Layout = "baskets"  # a sparse matrix comes as lists too, but is called one-hot
    is_named: bool = False  # each line starts with its sequence's name
    separator: str = ","  # between the items of a cell of text
    padding: str | None = None  # a text that stands for no item

    def mentions(self, frame: pl.DataFrame) -> pl.DataFrame:
        return flatten(self._without_names(self._cells(frame)))[1].to_frame("cell")

    def learn(self, tally: pl.DataFrame) -> Vocabulary:
        return self._learn(tally["cell"], tally["count"].to_numpy())[0]

    def encode(self, frame: pl.DataFrame, shared: Vocabulary | None = None) -> LocalDataset:
        lines = self._cells(frame)
        lists = self._without_names(lines)
        lengths, cells = flatten(lists)
        vocabulary, ids = (shared, shared.ids(cells)) if shared else self._learn(cells)
        as_written = Ragged.from_lengths(lengths, ids)
        rows = tidy_rows(as_written)
        is_ordered = self.layout == "sequences"
        events = _without_padding(as_written, cells) if is_ordered else None
        if self.column and self.plan.columns:
            source, mined = frame, self.column
        else:  # the lists are the records that the user is shown
            if lists.dtype != pl.List(pl.String):
                lists = as_lists(lengths, as_text(cells))
            if ids.min(initial=0) < 0 and events is not None:
                lists = lists.list.head(pl.lit(pl.Series(events.lengths)))
            elif ids.min(initial=0) < 0:
                lists = lists.list.filter(pl.element().str.strip_chars() != "")
            source, mined = lists.to_frame(ITEMS), ITEMS
        names = (NAME,) if self.is_named else ()
        if self.is_named:
            source = source.insert_column(0, lines.list.first().alias(NAME))
        return LocalDataset(
            vocabulary.items,
            rows,
            self.layout,
            source,
            self.plan.clean(frame),
            self.plan.columns,
            reading_notes=() if shared else self.notes(vocabulary, len(rows.values)),
            mined=(mined, *names),
            names=names,
            alphabet=Alphabet(vocabulary.items.names) if is_ordered else None,
            events=events,
        )

    def notes(self, vocabulary: Vocabulary, total_size: int) -> tuple[Text, ...]:
        notes = vocabulary.notes if self.layout == "sequences" else vocabulary.all_notes(total_size)
        if self.layout == "baskets" and total_size < (1 - _OFTEN) * vocabulary.n_mentions:
            offer = Message("If they are events in order, give {--layout=sequences}.")
            notes = (*notes[:-1], joined([notes[-1], offer]))
        if self.is_named:
            notes = ("The first cell of each line is the sequence's name.", *notes)
        if self.padding:
            notes = (f"Took {quoted(self.padding)} at the ends of the lines for padding.", *notes)
        if self.column and self.plan.columns:
            template = "The items are the lists in {column} ({--item}, {--layout=table})."
            return (Message(template, column=quoted(self.column)), *notes)
        return notes

    def _without_names(self, lists: pl.Series) -> pl.Series:
        if not self.is_named:
            return lists
        events = lists.list.slice(1)
        is_one_cell = bool((events.list.len() <= 1).all())  # as in `blk_7,open read close`
        return events.list.join("").str.extract_all(r"\S+") if is_one_cell else events

    def _cells(self, frame: pl.DataFrame) -> pl.Series:
        if self.column is not None:
            lists = split_cells(column_of(frame, self.column), self.separator)
            return lists.list.filter(pl.element() != self.padding) if self.padding else lists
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
        return vocabulary.as_events() if self.layout == "sequences" else vocabulary, ids


def starts_with_names(lists: pl.Series) -> bool:
    """Whether nearly every line starts with a cell that occurs nowhere else."""
    some = lists.head(_NAMED).filter(lists.head(_NAMED).list.len() > 0)
    firsts = some.list.first()
    is_lone = firsts.is_unique() & ~firsts.is_in(flatten(some.list.slice(1))[1].implode())
    return len(some) >= _FEWEST_NAMED and 20 * is_lone.sum() >= 19 * len(some)


def _without_padding(events: Ragged, cells: pl.Series) -> Ragged:
    """Drop the blank cells that close a line. Any other cell with no item is an unknown event."""
    unknown = np.flatnonzero(events.values < 0)
    if not len(unknown):
        return events
    is_filled = np.ones(len(cells), bool)
    is_filled[unknown] = (as_text(cells[unknown]).str.strip_chars().fill_null("") != "").to_numpy()
    before = np.append(0, is_filled.cumsum())
    return events.keep(before[:-1] < before[events.offsets[1:]].repeat(events.lengths))


def padding_in(lists: pl.Series) -> str | None:
    """Give the text, such as `nan`, with which a frame's rows were filled up."""
    return padding_of([[cell or "" for cell in row or ()] for row in lists.head(_PADDED).to_list()])
