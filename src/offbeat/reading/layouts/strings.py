"""A string of letters in each record, as FASTA has: each is a sequence."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from offbeat.data.arrays import Ragged
from offbeat.data.events import Alphabet
from offbeat.data.items import Items
from offbeat.data.letters import PROTEIN, encode_letters
from offbeat.engine.local import LocalDataset
from offbeat.reading.columns.plan import TablePlan
from offbeat.reading.columns.strings import clean_strings
from offbeat.reading.records import column_of
from offbeat.text.messages import Detail, Text


@dataclass(frozen=True, eq=False)
class StringRecipe:
    plan: TablePlan  # types the other columns, for options such as --value
    column: str
    letters: str
    names: tuple[str, ...] = ()  # the column that names the records, if one does

    @property
    def notes(self) -> tuple[Text, ...]:
        doubt = "X" if self.letters == PROTEIN else "N, other codes for doubt,"
        return (Detail(f"Each letter is an event. {doubt} and gaps are unknown."),)

    def encode(self, frame: pl.DataFrame) -> LocalDataset:
        strings = column_of(frame, self.column)
        strings = strings.list.first() if strings.dtype == pl.List else strings
        strings = clean_strings(strings, self.letters)
        alphabet = Alphabet(pl.Series("name", list(self.letters)), self.column)
        held = np.column_stack(
            [strings.str.contains(one).fill_null(False).to_numpy() for one in self.letters]
        )
        return LocalDataset(
            Items.from_frame(alphabet.names.to_frame()),
            Ragged.from_lengths(held.sum(axis=1), held.nonzero()[1]),
            "sequences",
            frame,
            self.plan.clean(frame),
            self.plan.columns,
            reading_notes=self.notes,
            mined=(self.column, *self.names),
            alphabet=alphabet,
            events=encode_letters(strings, self.letters),
            names=self.names,
        )
