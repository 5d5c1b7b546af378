"""The two steps on a table: fit a frozen model, then score any rows against it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import polars as pl

from offbeat.arrays import Floats, Ints
from offbeat.outliers import auto, categorical, contextual, density, distance, statistical
from offbeat.outliers.checks import Batch, Method, Training
from offbeat.outliers.features import Feature, encode
from offbeat.outliers.peers import Reason
from offbeat.outliers.reasons import Explainer
from offbeat.outliers.subgroups import Bins
from offbeat.outliers.verdicts import Verdicts
from offbeat.running import Run

T = TypeVar("T")

METHODS: dict[str, Callable[[Training], Method]] = {
    "auto": auto.fit,
    "statistical": statistical.fit,
    "distance": distance.fit,
    "density": density.fit,
    "categorical": categorical.fit,
    "contextual": contextual.fit,
}


@dataclass(frozen=True, eq=False)
class TableModel:
    features: Sequence[Feature]
    bins: Sequence[Bins]
    method: Method
    reference: Floats  # the rows it was fitted on, which reasons are counted in
    chunk: int  # rows that are scored in a fraction of a second

    @property
    def columns(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def threshold(self) -> float:
        return self.method.threshold

    def score(self, table: pl.DataFrame, run: Run, *, own: bool = False) -> Verdicts:
        """Score rows. With `own`, they are the rows that the model was fitted on."""
        explainer = Explainer(self.features, self.batch(), "rows" if own else "baseline rows")
        return self.judge(table, run, explainer, self.reference if own else None)

    def batch(self) -> Batch:
        return Batch(self.reference, self.bins)

    def judge(
        self, table: pl.DataFrame, run: Run, explainer: Explainer, encoded: Floats | None
    ) -> Verdicts:
        values = encode(self.features, table) if encoded is None else encoded

        def score(rows: slice) -> Floats:
            return self.method.score(Batch(values[rows], self.bins))

        def explain(rows: Ints, pictures: bool) -> list[list[Reason]]:
            def some(part: slice) -> list[list[Reason]]:
                batch = Batch(values[rows[part]], self.bins)
                return explainer.explain(self.method.checks, batch, table[rows[part]], pictures)

            parts = _in_chunks(some, len(rows), 256, run, "Finding reasons")
            return [reasons for part in parts for reasons in part]

        scores = _in_chunks(score, len(values), self.chunk, run, "Scoring rows")
        return Verdicts(np.concatenate([np.empty(0), *scores]), self.threshold, explain)


def fit_table(table: pl.DataFrame, method: str, run: Run) -> TableModel:
    """Learn what is usual from every column of a typed table."""
    features = [Feature.of(column) for column in table.get_columns()]
    training = Training(features, encode(features, table), run)
    with _one_thread_a_task():
        fitted = METHODS[method](training)
    chunk = 128 if method in ("distance", "density") else max(160_000 // max(table.width, 10), 256)
    return TableModel(features, training.sample.bins, fitted, training.values, chunk)


def _in_chunks(work: Callable[[slice], T], rows: int, size: int, run: Run, label: str) -> list[T]:
    with _one_thread_a_task():
        return run.map(lambda i: work(slice(i * size, (i + 1) * size)), -(-rows // size), label)


@contextmanager
def _one_thread_a_task() -> Iterator[None]:
    """Keep BLAS from starting threads of its own beside those that --threads allows."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, "blas"):
        yield
