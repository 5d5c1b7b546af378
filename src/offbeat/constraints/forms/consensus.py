"""A consensus: nearly all strings of DNA, or all of one class, have the same letters somewhere."""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl

from offbeat.constraints.cells import TypedCells, written
from offbeat.constraints.constraint import (
    MOST_BROKEN,
    Constraint,
    Counts,
    Inspection,
    Proposal,
    far_fewer,
    with_exceptions,
)
from offbeat.constraints.forms.unknown import holds
from offbeat.constraints.profile import Profile
from offbeat.data.arrays import Ints
from offbeat.data.items import Subject
from offbeat.data.letters import letters_at, position_part, profile_of, usual_length
from offbeat.text.quoting import quotation
from offbeat.text.wording import listed

_RELATION = re.compile(r"([1-9]\d{0,9}):([A-Z]+)")
_MOST_CLASSES, _NAMED = 20, 10  # values of a column; rows in a sentence


class Consensus(Constraint):
    """Its `relation`, such as `31:GT`, is a position and the letters that start there.

    With a second column, it is about the rows where that has the `given` value.
    """

    form, widths = "consensus", (1, 2)

    @classmethod
    def is_sound(cls, saved: Mapping[str, Any]) -> bool:
        is_whole = _RELATION.fullmatch(saved["relation"] or "") is not None
        is_whole &= (saved["given"] is None) == (len(saved["columns"]) == 1)
        return is_whole and super().is_sound({**saved, "relation": None})

    @classmethod
    def proposals(cls, profile: Profile) -> Iterator[Proposal]:
        for name in profile.names:
            letters = profile.columns[name].letters
            if letters and (width := usual_length(profile[name])):
                everyone = profile_of(profile[name], letters, width)
                classes = list(_classes(profile))
                n_tests = everyone.size * (len(classes) + 1)
                # In an alignment it is news where the strings differ, and not where they agree.
                if np.mean(everyone.max(axis=0) >= (1 - MOST_BROKEN) * everyone.sum(axis=0)) < 0.5:
                    anywhere = everyone.sum(axis=1, keepdims=True) + 0 * everyone
                    yield from cls._conserved(profile, (name,), None, everyone, anywhere, n_tests)
                for other, given, rows in classes:
                    own = profile_of(profile[name].gather(rows), letters, width)
                    yield from cls._conserved(
                        profile, (name, other), given, own, everyone - own, n_tests
                    )

    @classmethod
    def _conserved(
        cls, profile: Profile, columns: tuple[str, ...], given: str | None, own: Ints, others: Ints,
        n_tests: int,
    ) -> Iterator[Proposal]:  # fmt: skip
        """Find where these rows agree far more than the `others` have the same letter."""
        letters, known = profile.columns[columns[0]].letters, own.sum(axis=0)
        at = own.argmax(axis=0), np.arange(own.shape[1])
        broken, chance = known - own[at], (others[at] + 1) / (others.sum(axis=0) + 1)
        expected = known * (1 - chance)
        likely = np.flatnonzero((broken <= MOST_BROKEN * known) & (expected > broken))
        places = [p for p in likely.tolist() if far_fewer(broken[p], expected[p], n_tests)]
        for _, group in groupby(enumerate(places), lambda pair: pair[1] - pair[0]):
            whole = [place for _, place in group]
            # Neighbours are said together, unless too many rows break one or another of them.
            for stretches in ([whole], [[place] for place in whole]):
                found = []
                for some in stretches:
                    word = "".join(letters[i] for i in at[0][some])
                    one = cls(columns, columns[0], f"{some[0] + 1}:{word}", given)
                    by_chance = float(known[some].min() * (1 - chance[some].prod()))
                    if one.stands(seen := one.inspect(profile)):
                        found.append(Proposal(one, seen, by_chance))
                if found:
                    yield from found
                    break

    @property
    def stretch(self) -> tuple[int, str]:
        position, word = str(self.relation).split(":")
        return int(position), word

    def inspect(self, cells: TypedCells) -> Inspection:
        (position, word), name = self.stretch, self.columns[0]
        strings = pl.lit(cells[name].cast(pl.String))
        found = pl.select(letters_at(strings, position, len(word))).to_series()
        is_tested = found.is_not_null().to_numpy()
        if self.given is not None:
            is_tested = is_tested & holds(cells, self.columns[1], "=", self.given)
        rows = np.flatnonzero(is_tested & (found != word).fill_null(False).to_numpy())

        def example(i: int) -> str:
            return f"Row {cells.row(rows[i])} has {quotation(found[int(rows[i])], name)} there"

        return Inspection(
            int(is_tested.sum()) - len(rows), len(rows), rows, np.zeros(len(rows)), example
        )

    def examples(self, tally: Counts) -> list[str]:
        """Name the rows first, since what they have instead is only a letter or two."""
        if tally.broken_count < 2:
            return super().examples(tally)
        rows = [f"{row + 1}" for row in tally.first_rows[:_NAMED].tolist()]
        more = [f"{tally.broken_count - _NAMED:,} more"] if tally.broken_count > _NAMED else []
        return [f"Rows {listed([*rows, *more])} lack it", *super().examples(tally)]

    def first_row(self, tally: Counts) -> int:
        return int(tally.first_rows[0]) + 1

    def subjects(self) -> list[Subject]:
        position, word = self.stretch
        places = ((self.columns[0], position_part(position + i)) for i in range(len(word)))
        return [*places, *super().subjects()[1:]]

    def items_said(self) -> list[str]:
        position, word = self.stretch
        letters = [f"{self.columns[0]}[{position + i}]={one}" for i, one in enumerate(word)]
        return [*letters, *(f"{name}={self.given}" for name in self.columns[1:])]

    def statement(self, counts: Mapping[str, Any]) -> str:
        (position, word), where = self.stretch, ""
        if self.given is not None:
            where = f"Where {self.columns[1]} is {self.given}, "
        ends = f" {'and' if len(word) == 2 else 'to'} {position + len(word) - 1}"
        place = f"position {position}" if len(word) == 1 else f"positions {position}{ends}"
        which = "with known letters there"
        return with_exceptions(f"{where}{self.columns[0]} has {word} at {place}", counts, which)


def _classes(profile: Profile) -> Iterator[tuple[str, str, Ints]]:
    """Give each value of the columns that have few, with its column and its rows."""
    for name in profile.names:
        if name in profile.mined and not profile.columns[name].letters:
            codes, counts, first_row = profile.coded(name)
            for code in range(len(counts)) if 1 < len(counts) <= _MOST_CLASSES else ():
                yield name, written(profile, name, first_row[code]), np.flatnonzero(codes == code)
