"""Outliers on Spark: a model is fitted on a sample, and the executors score every row."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import Any

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Ints
from offbeat.data.sorts import Table
from offbeat.engine.local import LocalDataset
from offbeat.engine.running import Run
from offbeat.options.values import Names
from offbeat.outliers.accounts.model import AccountModel
from offbeat.outliers.baskets.model import BasketPoints
from offbeat.outliers.chunks import sample_of
from offbeat.outliers.model import Model
from offbeat.outliers.scoring import Request, highest, score_rows
from offbeat.outliers.tables import TableModel
from offbeat.outliers.verdicts import Verdicts
from offbeat.reading.alike import as_template
from offbeat.reading.baseline import read_new
from offbeat.reading.options import columns_named
from offbeat.reading.records import column_of
from offbeat.spark.chunks import Chunk, bucket_of, gathered, regrouped, with_true_numbers
from offbeat.spark.dataset import ONE_THREAD, SparkDataset
from offbeat.spark.partitions import Partitions, task_size
from offbeat.text.messages import Message, Text

_FEWEST_GENOMES = 50  # in a sample, however long they are: fewer would show nothing to be rare


@dataclass(frozen=True, eq=False)
class SparkScores:
    """A fitted model, and what it says of each chunk."""

    model: Model
    notes: Sequence[Text]
    verdicts: Partitions[tuple[Verdicts, Ints]]  # with the numbers of the rows, from 0

    def frames(self) -> Partitions[pl.DataFrame]:
        return self.verdicts.map(lambda chunk: _renumbered(chunk[0].frame(), chunk[1]))

    def strangest(self, most: int | None) -> tuple[pl.DataFrame, Ints]:
        if most is None:
            frame = pl.concat(self.frames().in_waves("Scoring rows")).sort("row")
            return frame, frame["flagged"].arg_true().to_numpy()

        def best(chunk: tuple[Verdicts, Ints]) -> tuple[pl.DataFrame, Ints]:
            frame, flagged = chunk[0].strangest(most)
            return _renumbered(frame, chunk[1]), chunk[1][flagged]

        def merge(a: tuple[pl.DataFrame, Ints], b: tuple[pl.DataFrame, Ints]) -> Any:
            both = pl.concat([a[0], b[0]]).sort("score", "row", descending=[True, False])
            return both.head(most), np.concatenate([a[1], b[1]])

        return self.verdicts.map(best).reduce(merge, "Scoring rows")

    def traces(self) -> pl.DataFrame:
        traces = self.verdicts.map(lambda chunk: _renumbered(chunk[0].traces(), chunk[1]))
        return pl.concat(traces.in_waves("Scoring rows")).sort("row")

    def described(self, rows: Ints) -> pl.DataFrame:
        def own(chunk: tuple[Verdicts, Ints]) -> pl.DataFrame:
            places = np.flatnonzero(np.isin(chunk[1], rows))
            return _renumbered(chunk[0].frame(places, pictures=True), chunk[1])

        return pl.concat(self.verdicts.map(own).collect("Finding reasons"))

    def members(self, rows: Ints) -> pl.DataFrame:
        def own(chunk: tuple[Verdicts, Ints]) -> pl.DataFrame:
            frame = chunk[0].members(np.flatnonzero(np.isin(chunk[1], rows)))
            return _renumbered(_renumbered(frame, chunk[1]), chunk[1], "lead")

        return pl.concat(self.verdicts.map(own).collect("Finding reasons"))


def highest_of(
    views: Sequence[Partitions[pl.DataFrame]], blank: pl.DataFrame
) -> Partitions[pl.DataFrame]:
    """As `highest`, for frames that stay on the cluster."""
    if len(views) == 1:
        return views[0]
    n = views[0].rdd.getNumPartitions()

    def by_row(frames: Partitions[pl.DataFrame]) -> Partitions[pl.DataFrame]:
        chunks = frames.map(lambda frame: Chunk(frame, frame["row"].to_numpy()))
        return regrouped(chunks, lambda one: one.numbers % n, n, blank=blank).map(
            lambda one: one.frame
        )

    return reduce(lambda a, b: a.beside(b).map(highest), map(by_row, views))


def _renumbered(frame: pl.DataFrame, numbers: Ints, name: str = "row") -> pl.DataFrame:
    return frame.with_columns(**{name: numbers[frame[name].to_numpy() - 1].astype(np.int64) + 1})


@score_rows.register(SparkDataset)
def judge(data: SparkDataset, baseline: Any, request: Request, run: Run) -> SparkScores:
    learnt: LocalDataset | SparkDataset = data if baseline is None else baseline
    if isinstance(learnt, LocalDataset):
        model, sample, n_fitted = request.fit(learnt, run), learnt, learnt.n_rows
    else:
        model, sample, n_fitted = _fitted(learnt, request, data.sample_rows, run)
    notes = model.notes
    if n_fitted < learnt.n_rows:
        model = _with(model, sampled=True)
        notes = (*model.notes, _sample_note(model, n_fitted))
    encode, own = data.encode, baseline is None

    def rows_of(frame: pl.DataFrame) -> LocalDataset:
        return encode(frame) if own else read_new(encode(frame), sample)

    rows_of(data.blank)  # a baseline with other columns fails before any job
    if isinstance(model, AccountModel):
        verdicts = _by_account(data, learnt, model, rows_of)
    else:
        # It must score any part of the data that it was fitted on.
        is_table = isinstance(model, TableModel | BasketPoints)
        scorer = _with(model, in_parts=True) if is_table else model
        score = with_true_numbers(lambda frame: scorer.score(rows_of(frame), ONE_THREAD, own=own))
        verdicts = data.by_row.chunks.map(lambda chunk: (score(chunk), np.unique(chunk.numbers)))
    return SparkScores(model, notes, verdicts)


def _sample_note(model: Model, rows: int) -> Text:
    what = "What is usual, and each count in a reason,"
    if isinstance(model, AccountModel):
        what = "What accounts have in common"
    return Message("{what} is from a sample of {rows:,} rows ({--seed}).", what=what, rows=rows)


def _fitted(
    data: SparkDataset, request: Request, most: int, run: Run
) -> tuple[Model, LocalDataset, int]:
    """Fit on a sample. Also give a dataset that was read as it was, and the sample's size."""
    chunks, encode, name, options = data.by_row.chunks, data.encode, data.name, data.options
    has_letters = (data.alphabet and data.alphabet.column) or any(c.letters for c in data.columns)

    def fit(found: Chunk, run: Run) -> tuple[Model, LocalDataset, int]:
        sample = replace(encode(found.frame), name=name, options=options)
        like = as_template(sample, sample.table.columns) if has_letters else sample
        return request.fit(sample, run), like, sample.n_rows

    if not has_letters:
        return fit(gathered(chunks, *_sample(data, request.by, most, run.seed)), run)
    # Strings of letters may be genomes, so a task takes as many as it can hold, and fits them.
    size = chunks.map(lambda chunk: int(chunk.frame.estimated_size())).reduce(add, "Sampling")
    held = task_size(chunks.context) * (16 if data.layout == "alignment" else 4)  # cheaper to fit
    room = held * data.n_rows // max(size, 1)
    wanted, limit = _sample(data, request.by, min(most, max(room, _FEWEST_GENOMES)), run.seed)
    together = regrouped(chunks, lambda chunk: wanted(chunk) - 1, 1, blank=data.blank)
    own = replace(ONE_THREAD, seed=run.seed)
    return together.map(lambda chunk: fit(chunk.head(limit), own)).collect("Fitting")[0]


def _sample(
    data: SparkDataset, by: Names | None, most: int, seed: int
) -> tuple[Callable[[Chunk], Bools], int]:
    """Say which records to take, and how many at most. With `by`, they are whole accounts."""
    chunks, chosen = data.by_row.chunks, sample_of(data.n_rows, most, seed)
    if by and isinstance(data.sort, Table) and data.n_rows > most:
        names = columns_named("by", by, data.blank.columns)
        # Accounts are taken in the order of their buckets, until they have rows enough.
        n = 4 * data.n_rows // most + 64
        bucket = _bucketer(data.encode, names, n, seed)
        sizes = chunks.map(lambda chunk: np.bincount(bucket(chunk), minlength=n))
        last = np.searchsorted(sizes.reduce(np.add, "Sampling").cumsum(), most)
        return lambda chunk: bucket(chunk) <= last, 2 * most
    return lambda chunk: _among(chunk.numbers, chosen), data.n_records


def _among(numbers: Ints, chosen: Ints) -> Bools:
    return np.asarray(np.append(chosen, -1)[np.searchsorted(chosen, numbers)] == numbers)


def _bucketer(
    rows_of: Callable[[pl.DataFrame], LocalDataset], names: Any, n: int, seed: int = 0
) -> Callable[[Chunk], Ints]:
    def bucket(chunk: Chunk) -> Ints:
        table = rows_of(chunk.frame).table
        return bucket_of([column_of(table, name) for name in names], chunk.numbers, n, seed)

    return bucket


def _by_account(
    data: SparkDataset,
    learnt: LocalDataset | SparkDataset,
    model: AccountModel,
    rows_of: Callable[[pl.DataFrame], LocalDataset],
) -> Partitions[tuple[Verdicts, Ints]]:
    """Bring each account's rows together, and its rows in a baseline that is on Spark."""
    own, on_spark = learnt is data, isinstance(learnt, SparkDataset)
    cells = max(data.n_rows, learnt.n_rows) * data.blank.width
    n = 1 + 4 * cells // task_size(data.chunks.context)

    def buckets(
        of: SparkDataset, encode: Callable[[pl.DataFrame], LocalDataset]
    ) -> Partitions[Chunk]:
        return regrouped(of.by_row.chunks, _bucketer(encode, model.by, n), n, blank=of.blank)

    chunks = buckets(data, rows_of)
    if isinstance(learnt, SparkDataset) and not own:
        past = learnt.encode
        pairs = chunks.beside(buckets(learnt, past).map(lambda chunk: past(chunk.frame).table))
    else:
        pairs = chunks.map(lambda chunk: (chunk, pl.DataFrame()))
    if on_spark:  # each task learns its own accounts, so the sample's need not travel
        model = model.with_history(learnt.encode(learnt.blank).table)  # type: ignore[union-attr]
        model = replace(model, in_parts=n > 1)

    def score(pair: tuple[Chunk, pl.DataFrame]) -> tuple[Verdicts, Ints]:
        chunk, history = pair

        def judged(frame: pl.DataFrame) -> Verdicts:
            table = rows_of(frame).table
            informed = model.with_history(table if own else history) if on_spark else model
            return informed.score_table(table, ONE_THREAD, own=own)

        return with_true_numbers(judged)(chunk), chunk.numbers

    return pairs.map(score)


def _with(model: Any, **fields: Any) -> Any:
    """Set fields of a model, or of the model of a table that it wraps."""
    if isinstance(model, BasketPoints):
        return replace(model, model=replace(model.model, **fields))
    return replace(model, **fields)
