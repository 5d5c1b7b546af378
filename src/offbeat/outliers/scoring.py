"""Score every row of a dataset, on whichever engine holds it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import singledispatch
from typing import Protocol

import polars as pl

from offbeat.data.arrays import Ints
from offbeat.engine.local import LocalDataset
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.outliers.model import Model, Request
from offbeat.outliers.verdicts import Verdicts
from offbeat.text.messages import Text

__all__ = ["Request", "Scores", "highest", "score_rows"]


class Scores(Protocol):
    """Reasons cost more than scores, so they are made only for the rows that are asked for."""

    @property
    def model(self) -> Model: ...

    @property
    def notes(self) -> Sequence[Text]: ...

    def strangest(self, most: int | None) -> tuple[pl.DataFrame, Ints]:
        """Give the strangest rows or, with no `most`, all in order, and which are flagged."""

    def traces(self) -> pl.DataFrame:
        """Say of each flagged row what it is flagged for."""

    def described(self, rows: Ints) -> pl.DataFrame:
        """Give some flagged rows, counted from 0, with their reasons and pictures."""

    def members(self, rows: Ints) -> pl.DataFrame:
        """Give a line for each `row` that the reasons of one of these, its `lead`, count."""


@singledispatch
def score_rows(data: Minable, baseline: Minable | None, request: Request, run: Run) -> Scores:
    """Judge the rows against a baseline, or each other. Another engine registers its own way."""
    learnt = data if baseline is None else baseline
    assert isinstance(data, LocalDataset)
    assert isinstance(learnt, LocalDataset)
    model = request.fit(learnt, run)
    return _InMemory(model, model.notes, model.score(data, run, own=baseline is None))


def highest(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Of the frames' lines for each row, keep the one with the highest score."""
    if len(frames) == 1:
        return frames[0]
    every = pl.concat(frames).sort("row", -pl.col("score"), maintain_order=True)
    return every.filter(pl.col("row").is_first_distinct())


@dataclass(frozen=True, eq=False)
class _InMemory:
    model: Model
    notes: Sequence[Text]
    verdicts: Verdicts

    def strangest(self, most: int | None) -> tuple[pl.DataFrame, Ints]:
        return self.verdicts.strangest(most)

    def traces(self) -> pl.DataFrame:
        return self.verdicts.traces()

    def described(self, rows: Ints) -> pl.DataFrame:
        return self.verdicts.frame(rows, pictures=True)

    def members(self, rows: Ints) -> pl.DataFrame:
        return self.verdicts.members(rows)
