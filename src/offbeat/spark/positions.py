"""Plan a column of long sequences, which the driver could not hold, from counts of its letters."""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints
from offbeat.data.letters import position_in, position_part, profile_of, usual_of
from offbeat.reading.columns.cleaning import ColumnType
from offbeat.reading.columns.coding import Coding
from offbeat.reading.columns.strings import MOST_POSITIONS, are_bases, varying_in
from offbeat.reading.columns.tally import Tally
from offbeat.reading.options import Settings, find_columns
from offbeat.reading.records import Cells, Declared, column_of
from offbeat.spark.chunks import HEAD, Source, gathered
from offbeat.text.messages import flag


def long_sequences(source: Source, settings: Settings) -> dict[str, Tally]:
    """Tally the first records of each such column, which is enough to type it."""
    head, found = source.head, {}
    declared = head.declared if isinstance(head, Cells) else {}
    kept = [
        name
        for option in ("categorical", "multi")
        for name in find_columns(flag(option), getattr(settings, option), head.frame.columns)
    ]
    for name, dtype in head.frame.schema.items():
        if dtype != pl.String or name in kept:
            continue
        if (column_of(head.frame, name).str.len_bytes() > MOST_POSITIONS).any():
            tally = Tally.of(head.frame, name)
            if Declared.LETTERS in declared.get(name, Declared.NOTHING) or are_bases(tally.values):
                found[name] = tally
    return found


def first_lengths(source: Source, strings: Callable[[pl.DataFrame], pl.Series]) -> pl.Series:
    """Measure the first records' strings before they are abridged."""

    def measured(frame: pl.DataFrame) -> pl.DataFrame:
        return strings(frame).str.len_bytes().to_frame("length")

    return gathered(source.chunks, lambda one: one.numbers < HEAD, HEAD, measured).frame["length"]


def narrowed(source: Source, name: str, kind: ColumnType) -> tuple[Tally, list[int]]:
    """Give a few short strings that have all that the column has at its most varied positions.

    A plan that is made from them needs to be `renumbered` by those positions, which come too.
    """

    def clean(frame: pl.DataFrame) -> pl.Series:
        return kind.clean(column_of(frame, name))

    def most_varied(profiles: Iterator[Ints]) -> list[tuple[Ints, Ints]]:
        profile = reduce(operator.add, profiles)
        positions = np.sort(varying_in(profile)[:MOST_POSITIONS])
        return [(positions, profile[:, positions - 1])]

    width, letters = usual_of(first_lengths(source, clean)), np.array([*kind.letters, "-"])
    profiles = source.chunks.map(lambda chunk: profile_of(clean(chunk.frame), kind.letters, width))
    summed = profiles.shuffled(lambda profile: [(0, profile)], 1).by_partition(most_varied)
    [(positions, counts)] = summed.collect("Counting letters")
    is_seen = np.vstack([counts, source.n_records - counts.sum(axis=0)]) > 0
    rows = np.where(is_seen, letters[:, None], letters[counts.argmax(axis=0)])
    padding = kind.letters[-1] * MOST_POSITIONS  # which tells the alphabet
    strings = pl.Series(["".join(row) + padding for row in rows]).unique()
    return Tally(name, strings, pl.Series([2] * len(strings))), positions.tolist()


def renumbered(coding: Coding, positions: Mapping[str, Sequence[int]]) -> Coding:
    variable = coding.variable
    if variable.column not in positions or not (place := position_in(variable.part)):
        return coding
    part = position_part(positions[variable.column][place - 1])
    return replace(coding, variable=replace(variable, part=part))
