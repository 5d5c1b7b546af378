"""Results too large for the driver, written as Parquet by the executors."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints, Ragged
from offbeat.data.schema import Deferred, Schema
from offbeat.engine.local import run_search
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.errors import LimitError, OptionError, suggest
from offbeat.findings import tables
from offbeat.findings.disclosure import disclosed
from offbeat.findings.result import Result
from offbeat.findings.section import Section
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.registry import KINDS
from offbeat.options.shared import reading_of
from offbeat.outliers.scoring import Request
from offbeat.outliers.verdicts import Verdicts
from offbeat.pipeline.find import check_options, find
from offbeat.reading.options import columns_named
from offbeat.reading.schema.recognising import overridden
from offbeat.spark.dataset import SparkDataset
from offbeat.spark.frames import to_spark
from offbeat.spark.outliers import highest_of, judge
from offbeat.spark.partitions import Partitions
from offbeat.spark.reader import read_sources
from offbeat.spark.session import supervised

if TYPE_CHECKING:
    from offbeat.engine.search import Records, Search

Path = str | os.PathLike[str]


def write_findings(source: Any, path: Path, what: str, **given: Any) -> int:
    """The public function, with its options, is in spark/functions.py."""
    from offbeat.spark.searching import divided, on_tasks
    from offbeat.spark.splitting import joined

    writable = [name for name, kind in KINDS.items() if kind.is_one_search]
    if what not in writable:
        raise OptionError(f"write_findings cannot write {what!r}. {suggest(str(what), writable)}")
    given = {name: value for name, value in given.items() if value is not None}
    if not given.keys() & {"min_count", "min_support"}:
        raise OptionError("write_findings needs min_support or min_count.")
    miner, options = KINDS[what].miner(), KINDS[what].checked(given | {"all": True, "threads": 1})
    check_options(miner, options)
    data, _ = read_sources(source, None, reading_of(options), as_table=False)
    if data.sort.is_ordered and miner.finding.for_sort(data.sort) is not miner.finding:
        raise OptionError(f"write_findings cannot write {what} of sequences. Use find_{what}.")
    _check_new(data, path)
    # The miner is asked once what it would search for, and is then shown each batch of records.
    outline = _Replay.of(data)

    def mined(answer: Callable[[Search], Records]) -> Result:
        return find(KINDS[what], Scope.of(replace(outline, answer=answer), options))

    searches: list[Search] = []
    nothing = mined(lambda search: searches.append(search) or joined(search, []))  # type: ignore[func-returns-value]
    blank = next(tables.uniform_batches(nothing))
    if len(searches) != 1 or options.get("max_consequent") not in (None, 1):
        _Replay.refuse()
    run = Run.of(1, None, options.get("max_results"))
    division = divided(data, searches[0], run)

    def described(records: Records) -> Iterator[pl.DataFrame]:
        return tables.uniform_batches(mined(lambda _: records))

    def work(tasks: Iterable[tuple[Any, Search, Ragged]]) -> Iterator[pl.DataFrame]:
        for _, search, rows in tasks:
            for records in _in_batches(search, rows, run):
                yield from described(records)

    context = data.chunks.context
    at_splits = Partitions[Any](context.parallelize([joined(searches[0], division.found)], 1))
    frames = at_splits.by_partition(lambda each: (f for one in each for f in described(one)))
    if division.tasks:
        frames = Partitions(on_tasks(data, division, work).rdd.union(frames.rdd))
    return _write(frames, blank, path)


def write_scores(source: Any, path: Path, **given: Any) -> int:
    """The public function, with its options, is in spark/functions.py."""
    kind = KINDS["outliers"]
    options = kind.checked(given)
    check_options(kind.miner(), options)
    method, by, time = (options[name] for name in ("method", "by", "time"))
    run, reading = Run.of(seed=options["seed"]), reading_of(options)
    data, learnt = read_sources(source, options["baseline"], reading, as_table=bool(by))
    _check_new(data, path)
    also_by = columns_named("also_by", options["also_by"], data.source_columns)
    schema = overridden((data if learnt is None else learnt).schema, options)
    views = [
        judge(data, learnt, Request(method, one, time, schema=schema), run)
        for one in (by, *also_by)
    ]
    outline = _Replay.of(data)
    accounts = {"by": views[0].model.by, "also_by": also_by, "time": views[0].model.time}

    def described(frame: pl.DataFrame) -> pl.DataFrame:
        found = Result.of(kind.name, outline, [Section(kind.description(), frame, accounts)])
        # An account's rows are all in one frame, so the numbers of its rows are free as aliases.
        batches = tables.uniform_batches(disclosed(found, iter(frame["row"])))
        return pl.concat(batches).drop("id")  # it takes a row's cells, and all its copies

    keys = pl.Series(dtype=pl.String) if data.keys or data.encode(data.blank).names else None
    blank = described(
        Verdicts(np.empty(0), 1.0, lambda *_: [], lambda _: pl.DataFrame(), keys).frame()
    )
    frames = [view.frames().map(described) for view in views]
    return _write(highest_of(frames, blank), blank, path)


def _in_batches(search: Search, rows: Ragged, run: Run) -> Iterator[Records]:
    """Halve the firsts until their records are few enough to hold."""
    try:
        yield run_search(search, rows, run)[0]
    except LimitError:
        if len(search.firsts) == 1:
            raise
        for firsts in np.array_split(search.firsts, 2):
            yield from _in_batches(replace(search, firsts=firsts), rows, run)


def _check_new(data: SparkDataset, path: Path) -> None:
    """Fail before the work, and not after it."""
    context: Any = data.chunks.context
    with supervised(context):
        place = context._jvm.org.apache.hadoop.fs.Path(os.fspath(path))
        if place.getFileSystem(context._jsc.hadoopConfiguration()).exists(place):
            raise OptionError(f"{os.fspath(path)} already exists. Name a new folder.")


def _write(frames: Partitions[pl.DataFrame], blank: pl.DataFrame, path: Path) -> int:
    # Nothing is written until every task has succeeded.
    frames = frames.kept()
    try:
        n = sum(frames.map(len).in_waves("Listing"))
        with supervised(frames.context):
            to_spark(frames, blank).write.parquet(os.fspath(path))
    finally:
        frames.rdd.unpersist()
    return n


@dataclass(frozen=True, eq=False)
class _Replay(Minable):
    """Data with no rows: it knows its items' counts, and gives a set answer to a search."""

    items: Any
    layout: Any
    columns: Any
    name: str
    options: Any
    sizes: tuple[int, Ints]
    mined: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()
    decided: Deferred = field(default_factory=Deferred)
    answer: Callable[[Search], Records] | None = None

    @classmethod
    def of(cls, data: Minable) -> _Replay:
        sizes = data.n_rows, data.item_counts
        return cls(
            data.items,
            data.layout,
            data.columns,
            data.name,
            data.options,
            sizes,
            data.mined,
            data.keys,
            Deferred(data.schema if data.columns else Schema()),
        )

    @property
    def n_rows(self) -> int:
        return self.sizes[0]

    @property
    def item_counts(self) -> Ints:
        return self.sizes[1]

    def search(self, search: Search, run: Run) -> Records:
        return self.answer(search) if self.answer else self.refuse()

    @staticmethod
    def refuse(*_: Any, **__: Any) -> NoReturn:
        raise OptionError(
            "write_findings cannot write rules with longer consequents or with items' own "
            "thresholds, which need further counts. Use find_rules, or write the itemsets."
        )

    count = merged = gathered = mapped = recode = split = overview = refuse
