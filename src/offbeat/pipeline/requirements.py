"""What a user adds to the gate's own checks: rules, and saved findings."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from offbeat.data.arrays import Ints
from offbeat.engine.local import LocalDataset
from offbeat.findings import disclosure, tables
from offbeat.findings.result import Result
from offbeat.kinds.base.conditions import UntestableError
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.gate.failures import Failure, names_of
from offbeat.kinds.gate.feed import Feed
from offbeat.kinds.gate.opening import read_batch
from offbeat.options.option import Options
from offbeat.pipeline.check import check
from offbeat.pipeline.claims import parse_constraint
from offbeat.pipeline.commands import CHECK
from offbeat.pipeline.verdicts import required
from offbeat.reading.records import Cells
from offbeat.text.wording import counted

_RECORD = "\x1frecord"  # reading takes that character out of every column's name


def unmet(data: LocalDataset, feed: Feed, options: Options) -> Iterator[Failure | str]:
    """Give the failures, and notes on what could not be tested."""
    scope = Scope.of(
        data, CHECK.checked({key: options[key] for key in ("unit", "threads", "seed")})
    )
    for number, rule in enumerate(options["require"] or (), 1):
        yield from _of_rule(scope, rule, number, feed)
    if options["findings"] is not None:
        if feed.columns.keys() <= {*data.table.columns}:
            yield from _of_findings(check(scope, options["findings"]))
        else:
            yield "Not checked: the saved findings, since the batch lacks a column."


def _of_rule(scope: Scope, rule: str, number: int, feed: Feed) -> Iterator[Failure | str]:
    try:
        found = required(scope, rule)
    except UntestableError as error:
        # Untested is not passed. But if the batch has what it needs, the fault is the rule's own.
        names = parse_constraint(rule, read_batch(Cells(pl.DataFrame()), "", feed)).columns
        table = scope.data.overview()
        if all(name in table and table[name].count() for name in names):
            raise
        said = f"A required rule on {names_of(names)} cannot be tested", str(error).rstrip(".")
        yield Failure("rule", "rule", names, said)
        return
    finding = found.sections[0].frame.row(0, named=True)
    columns, n_broken = tuple(finding["columns"]), finding["broken_count"]
    if not (n := n_broken + finding["count"]):
        yield f"No row meets the premise of required rule {number}, on {names_of(columns)}."
    elif n_broken:
        first = f"A required rule on {names_of(columns)} is broken in {n_broken:,} of {n:,} rows"
        said = first, f"The rule is “{rule}”"
        yield Failure("rule", "rule", columns, said, _rows(found, 0), None, n_broken / n, "share")


def _of_findings(found: Result) -> Iterator[Failure | str]:
    shown = disclosure.disclosed(found)
    batches = (one for section in shown.sections for one in tables.batches(shown, section))
    each = [finding for batch in batches for finding in batch.to_dicts()]
    for i, finding in enumerate(each):
        if finding["verdict"] == "fails":
            said = "A saved finding no longer holds", finding["text"].removesuffix(".")
            yield Failure(
                "finding", "rule", tuple(finding.get("columns", ())), said, _rows(found, i)
            )
    if n := sum(finding["verdict"] == "unclear" for finding in each):
        yield f"Not checked: {counted(n, 'saved finding')}, which this batch leaves unclear."


def _rows(found: Result, i: int) -> Ints:
    data = found.dataset
    assert isinstance(data, LocalDataset)
    source = data.source.with_columns(pl.int_range(pl.len()).alias(_RECORD))
    numbered = replace(found, dataset=replace(data, source=source, origins=None))
    rows: Ints = numbered.rows(i)[_RECORD].to_numpy()
    return rows
