"""Score every row of a dataset, on whichever engine holds it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import singledispatch
from typing import Protocol

import polars as pl

from offbeat.engine.local import LocalDataset
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.outliers.model import Model, Request
from offbeat.outliers.verdicts import Verdicts
from offbeat.text.messages import Text

__all__ = ["Request", "Scores", "score_rows"]


class Scores(Protocol):
    """Reasons cost more than scores, so they are made only for the rows that are asked for."""

    @property
    def model(self) -> Model: ...

    @property
    def notes(self) -> Sequence[Text]: ...

    def strangest(self, most: int | None, *, flagged_only: bool) -> tuple[pl.DataFrame, int]:
        """Give the strangest rows or, with no `most`, all in order, and how many are flagged."""


@singledispatch
def score_rows(data: Minable, baseline: Minable | None, request: Request, run: Run) -> Scores:
    """Judge the rows against a baseline, or each other. Another engine registers its own way."""
    learnt = data if baseline is None else baseline
    assert isinstance(data, LocalDataset)
    assert isinstance(learnt, LocalDataset)
    model = request.fit(learnt, run)
    return _InMemory(model, model.notes, model.score(data, run, own=baseline is None))


@dataclass(frozen=True, eq=False)
class _InMemory:
    model: Model
    notes: Sequence[Text]
    verdicts: Verdicts

    def strangest(self, most: int | None, *, flagged_only: bool) -> tuple[pl.DataFrame, int]:
        return self.verdicts.listed(most, flagged_only=flagged_only)
