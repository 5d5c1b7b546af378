"""Spelling: one value of a category written in several ways, or with a slip."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Self

import polars as pl

from offbeat.constraints.cells import TypedCells
from offbeat.constraints.cellwise.rule import TextRule, tally_as_written
from offbeat.constraints.cellwise.slips import may_have_slips, slips_among
from offbeat.constraints.cellwise.variants import may_have_variants, usual_spellings
from offbeat.constraints.constraint import EXAMPLES, Counts, Proposal
from offbeat.constraints.profile import Profile
from offbeat.engine.minable import Part
from offbeat.engine.running import Run
from offbeat.reading.columns.tally import Tally
from offbeat.reading.text import tidy_cells
from offbeat.text.wording import counted, listed

_WAYS = 3  # that an example quotes


class Spelling(TextRule):
    """It has `learnt` the right value for each other spelling, from the counts of every row."""

    form = "spelling"

    @classmethod
    def proposals(cls, profile: Profile) -> Iterator[Proposal]:
        names = [name for name in profile.names if profile.columns[name].kind == "category"]
        for tally in _tallies(profile, list(filter(profile.is_written, names))):
            if corrections := _corrections(tally, profile):
                yield from cls((tally.name,), tally.name, learnt=corrections).proposed(profile)

    def fitted(self, profile: Profile) -> Self:
        [tally] = _tallies(profile, [self.name])
        return replace(self, learnt=_corrections(tally, profile))

    def bad_texts(self, cells: TypedCells, raw: pl.Series) -> pl.Series:
        return pl.Series(list(self.learnt), dtype=pl.String)

    def likely(self, text: str) -> str:
        return str(self.learnt[text])

    def commonest(self, tally: Counts) -> list[str]:
        """The spellings of one value stay together, and the value with the most comes first."""
        return [text for texts in self._by_value(tally) for text in texts]

    def _by_value(self, tally: Counts) -> list[list[str]]:
        groups = defaultdict[str, list[str]](list)
        for text in super().commonest(tally):
            groups[self.likely(text)].append(text)
        return sorted(groups.values(), key=lambda own: -sum(tally.texts[one][0] for one in own))

    def examples(self, tally: Counts) -> list[str]:
        def way(text: str) -> str:
            n_rows, row = tally.texts[text]
            rows = f"row {row + 1}" if n_rows == 1 else f"{n_rows:,} rows, from row {row + 1}"
            return f"{self.quoted(text)} ({rows})"

        def example(texts: list[str]) -> str:
            ways = list(map(way, texts[:_WAYS]))
            if n_more := len(texts[_WAYS:]):
                ways.append(f"in {counted(n_more, 'more way')}")
            right = self.quoted(self.likely(texts[0]))
            return f"The {self.name} {right} is also written {listed(ways)}"

        if tally.examples:  # it could not be tested, and this says why
            return super().examples(tally)
        return list(map(example, self._by_value(tally)[:EXAMPLES]))

    def statement(self, counts: Mapping[str, Any]) -> str:
        return f"{self.name} is spelt inconsistently {self.in_rows(counts)}."


def _tallies(profile: Profile, names: list[str]) -> list[Tally]:
    """Whether a spelling is rare depends on its count, so no sample will do."""
    if not (names and profile.is_sample):
        return [tally_as_written(profile, name) for name in names]
    return profile.data.merged(partial(_of_part, names), Run(1), merge=_merged)


def _of_part(names: list[str], part: Part, _: Run) -> list[Tally]:
    cells = TypedCells(part.table, part.columns, source=part.source)
    return [tally_as_written(cells, name) for name in names]


def _merged(first: list[Tally], second: list[Tally]) -> list[Tally]:
    both = (
        Tally(a.name, pl.concat([a.values, b.values]), pl.concat([a.counts, b.counts]))
        for a, b in zip(first, second, strict=True)
    )
    return [one.known_as(one.values.clone()) for one in both]


def _corrections(tally: Tally, profile: Profile) -> dict[str, str]:
    if not (may_have_slips(tally.counts.to_numpy()) or may_have_variants(tally.values)):
        return {}
    spellings = usual_spellings(tally, keeps_case=bool(profile.data.options.get("keep_case")))
    spellings = spellings.with_columns(value=tidy_cells(spellings["usual"]))
    slips = slips_among(spellings.group_by("value").agg(pl.sum("count")))
    is_bad = (pl.col("text") != pl.col("usual")) | pl.col("value").is_in(list(slips))
    return {
        text: slips.get(one, one) for text, one in spellings.filter(is_bad)["text", "value"].rows()
    }
