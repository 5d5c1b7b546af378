"""The events of sequences, and runs of them. A run is some events that follow one another."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints, Ragged
from offbeat.data.items import Item, Items
from offbeat.data.letters import DNA, RNA

UNKNOWN = -1  # in place of an event. No run spans one
EVENT, END = "event", "end"  # as an item's `part`: it is a table's letter, or a sequence's end
END_NAME = "(end)"


@dataclass(frozen=True, eq=False)
class Alphabet:
    """The events by number. The next number stands for the end, and the one after for no event."""

    names: pl.Series
    column: str | None = None  # of strings of letters, where the events are those letters

    def __len__(self) -> int:
        return len(self.names)

    @property
    def end(self) -> int:
        return len(self.names)

    @cached_property
    def letters(self) -> str:
        """All the names in one string, if each is a single character."""
        return "".join(self.names) if (self.names.str.len_chars() == 1).all() else ""

    @property
    def complements(self) -> Ints | None:
        """Give each base's partner on the other strand, or None if these are no bases."""
        letters, bases = self.letters.upper(), RNA if "U" in self.letters.upper() else DNA
        if not letters or not set(letters) <= {*bases, "N"}:
            return None
        partners = dict(zip(bases, bases[::-1], strict=True))
        places = np.array([letters.find(partners.get(one, one)) for one in letters])
        return np.append(np.where(places < 0, self.end + 1, places), [self.end, self.end + 1])

    def events_of(self, items: Items) -> Ints:
        """Give the event that each item stands for."""
        places = items.names.cast(pl.Enum(self.names), strict=False).to_physical()
        events = places.cast(pl.Int32).fill_null(self.end + 1).to_numpy()
        return np.where(items.frame["part"].eq_missing(END).to_numpy(), self.end, events)

    def lacking_in(self, items: Items) -> list[Item]:
        """Make items for the events that have none, and for the end."""
        lacking = np.setdiff1d(np.arange(self.end + 1), self.events_of(items)).tolist()
        name = END_NAME
        while name in items.names:
            name += "'"
        return [
            Item(name, part=END) if event == self.end else Item(self.names[event], part=EVENT)
            for event in lacking
        ]


def starts_of_run(sequences: Ragged, run: Ints, end: int) -> tuple[Ints, Ints]:
    """Find every occurrence of a run. Give its sequence, and its place there from 0."""
    events, is_last = (run[:-1], True) if len(run) and run[-1] == end else (run, False)
    if not len(events):
        return np.arange(len(sequences)), sequences.lengths
    starts = np.flatnonzero(sequences.values == events[0])
    for step, event in enumerate(events[1:], 1):
        starts = starts[sequences.values.take(starts + step, mode="clip") == event]
    owners = sequences.offsets.searchsorted(starts, "right") - 1
    spare = sequences.offsets[owners + 1] - starts - len(events)
    fits = spare == 0 if is_last else spare >= 0
    return owners[fits], (starts - sequences.offsets[owners])[fits]
