"""The model of a table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints
from offbeat.data.durations import DAY
from offbeat.data.schema import Column, Schema
from offbeat.engine.local import LocalDataset
from offbeat.engine.running import Run
from offbeat.outliers.chunks import in_chunks, one_thread_a_task
from offbeat.outliers.detectors import auto, categorical, contextual, density, distance, statistical
from offbeat.outliers.detectors.blame import NO_BLAME, Blame, weighed
from offbeat.outliers.detectors.checks import EncodedRows, Method, Training
from offbeat.outliers.explaining.peers import Reason, peer_noun
from offbeat.outliers.explaining.reasons import TableExplainer
from offbeat.outliers.explaining.tracing import traces_of
from offbeat.outliers.features import Feature, date_parts, encode, features_of, observed
from offbeat.outliers.fences import upper_quantile
from offbeat.outliers.verdicts import Verdicts
from offbeat.text.messages import Message, Text

METHODS: dict[str, Callable[[Training], Method]] = {
    "auto": auto.fit,
    "statistical": statistical.fit,
    "distance": distance.fit,
    "density": density.fit,
    "categorical": categorical.fit,
    "contextual": contextual.fit,
}
BY_NEIGHBOURS = ("distance", "density")  # the methods that need rows as points
_LATER = 5 * 365 * DAY  # a baseline may be in use for years; past that, a date is likelier a typo
_WEIGHED = 2_048  # rows, whose strengths under every check are held at once
_EXPLAINED = 256  # rows whose reasons are found in a fraction of a second


@dataclass(frozen=True, eq=False)
class TableModel:
    features: Sequence[Feature]
    method: Method
    reference: Floats  # the rows it was fitted on, which reasons are counted in
    chunk: int  # rows that are scored in a fraction of a second
    notes: tuple[Text, ...] = ()
    ends: Mapping[int, float] = field(default_factory=dict)  # about where each date column ends
    in_parts: bool = False  # its own rows come a partition at a time, so they are not `reference`
    sampled: bool = False  # `reference` is only some of the rows
    by: tuple[str, ...] = ()
    time: tuple[str, ...] = ()

    @property
    def threshold(self) -> float:
        return self.method.threshold

    def score(self, data: LocalDataset, run: Run, *, own: bool = False) -> Verdicts:
        return self.score_table(data.table, run, own=own)

    def score_table(
        self, table: pl.DataFrame, run: Run, *, own: bool = False, noun: str = "row"
    ) -> Verdicts:
        """Score a typed frame. `noun` is what reasons call one of its rows."""
        noun = peer_noun(noun, own, self.sampled)
        explainer = TableExplainer(EncodedRows(self.reference, self.features), noun)
        encoded = own and self.features and not self.in_parts
        values = self.reference if encoded else encode(self.features, table)
        for column, end in () if own else self.ends.items():
            # That new rows come after the baseline is no news. Their weekday and hour still count.
            dates = values[:, column]
            dates[(dates > end) & (dates <= end + _LATER)] = np.nan

        def screen(rows: slice) -> Floats:
            return self.method.screen(EncodedRows(values[rows], self.features))

        def weigh(rows: slice) -> Blame:
            return weighed(self.method.checks, EncodedRows(values[alarmed[rows]], self.features))[0]

        def explain(rows: Ints, pictures: bool) -> list[list[Reason]]:
            def some(part: slice) -> list[list[Reason]]:
                batch = EncodedRows(values[rows[part]], self.features)
                return explainer.explain(self.method.checks, batch, table[rows[part]], pictures)

            parts = in_chunks(some, len(rows), _EXPLAINED, run, "Finding reasons")
            return [reasons for part in parts for reasons in part]

        def trace(rows: Ints) -> pl.DataFrame:
            own = blame.take(alarmed.searchsorted(rows))
            whole = np.flatnonzero(own.is_whole)

            def as_told(part: slice) -> None:
                batch = EncodedRows(values[rows[whole[part]]], self.features)
                columns, sides = zip(*explainer.blamed(self.method.checks, batch), strict=True)
                own.columns[whole[part]], own.sides[whole[part]] = columns, sides

            in_chunks(as_told, len(whole), _EXPLAINED, run, "Finding reasons")
            return traces_of(self.features, table[rows], values[rows], own)

        screened = in_chunks(screen, len(values), self.chunk, run, "Scoring rows")
        strengths, scores = np.vstack([np.empty((0, 2)), *screened]).T
        alarmed = np.flatnonzero(strengths > 1)
        parts = in_chunks(weigh, len(alarmed), _WEIGHED, run, "Weighing alarms")
        blame = Blame(*map(np.concatenate, zip(*parts, strict=True))) if parts else NO_BLAME
        graver = np.where(np.isinf(blame.scores), strengths[alarmed], blame.scores)
        scores[alarmed] = np.where(graver > 1, graver, scores[alarmed])
        return Verdicts(scores * self.threshold, self.threshold, explain, trace)


def fit_table(
    table: pl.DataFrame,
    columns: Sequence[Column],
    schema: Schema,
    method: str,
    run: Run,
    *,
    ranked: bool = True,
) -> TableModel:
    """Learn what is usual in some columns of a typed frame."""
    if not columns or not table.height:
        note = "No column holds numbers, dates or categories. {--categorical} makes one a category."
        return TableModel([], Method([]), np.empty((0, 0)), 1_000_000, (Message(note),))
    features = features_of(table, columns, schema)
    features += date_parts(table, features)
    training = Training(features, encode(features, table), run, ranked)
    with one_thread_a_task():
        fitted = METHODS[method](training)
    # Neighbours cost much for each row. The other methods cost about the same for each cell.
    chunk = 128 if method in BY_NEIGHBOURS else max(160_000 // max(len(columns), 10), 256)
    dates = {
        j: observed(training.values[:, j]) for j, f in enumerate(features) if f.scale == "date"
    }
    ends = {j: upper_quantile(np.sort(some), 0.01) for j, some in dates.items() if len(some)}
    return TableModel(training.sample.features, fitted, training.values, chunk, ends=ends)
