"""Carry out a command or a function: check its options, choose the engine, read, and find."""

import sys
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, cast

from offbeat.data.sorts import Layout
from offbeat.engine.minable import Minable
from offbeat.findings.result import Result
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.registry import KINDS
from offbeat.options import shared
from offbeat.pipeline import check, find, scan
from offbeat.pipeline.claims import has_arrow
from offbeat.pipeline.commands import CHECK, SCAN
from offbeat.reading import baseline as local
from offbeat.results import Dataset, Findings, as_public


def call(
    name: str, source: Any, *, on_read: Callable[[Minable], None] = lambda _: None, **given: Any
) -> Findings:
    """Run a kind, `scan` or `check`. `on_read` gets the data before any search starts."""
    finder: Callable[[Scope], Result]
    scope_of: Callable[..., Scope] = Scope.of
    prefers: Layout | None = None
    claim = given.pop("claim", None) if name == CHECK.name else None
    options = {SCAN.name: SCAN, CHECK.name: CHECK, **KINDS}[name].checked(given)
    reading = shared.reading_of(options)
    if name == CHECK.name:
        claim = check.what_to_check(claim, options)
        if isinstance(claim, Result) and not isinstance(source, Minable):
            reading = check.reading_for(claim, source, reading)
        finder = partial(check.check, claim=claim)
        prefers = "table" if isinstance(claim, str) and not has_arrow(claim) else None
    elif name == SCAN.name:
        scan.check_scan_options(options)
        finder = scan.scan
    else:
        miner = KINDS[name].miner()
        find.check_options(miner, options)
        finder, scope_of = partial(find.find, miner), miner.scope_of
        prefers = miner.prefers
    if not isinstance(source, Minable):
        reading["prefers"] = prefers
    as_table = bool(options.get("by"))
    data, baseline = read_sources(source, options.get("baseline"), reading, as_table=as_table)
    on_read(data)
    return as_public(Findings, finder(scope_of(data, options, baseline)))


def read_sources(
    source: Any, baseline: Any, reading: Mapping[str, Any], *, as_table: bool = False
) -> tuple[Minable, Minable | None]:
    """Read a source, and its baseline if it has one, with the engine that they belong to."""
    # Nothing can be on Spark until one of these has been imported.
    if sys.modules.keys() & {"pyspark.sql", "offbeat.spark"}:
        from offbeat.spark import reader as spark

        if spark.is_on_spark(source) or spark.is_on_spark(baseline):
            return spark.read_sources(source, baseline, reading, as_table=as_table)
    data, learnt = local.read_sources(source, baseline, reading, as_table=as_table)
    is_public = data is source or isinstance(data, Dataset)
    return data if is_public else as_public(Dataset, data), learnt


def read(source: Any, **reading: Any) -> Dataset:
    return cast(Dataset, read_sources(source, None, reading)[0])  # on Spark, it stands in for one
