"""Carry out a command or a function: check its options, read, and find."""

from collections.abc import Callable, Sequence
from functools import reduce
from os import PathLike
from typing import Any, cast

from offbeat.data.schema import Schema
from offbeat.data.sorts import Layout
from offbeat.engine.cache import compile_ahead
from offbeat.engine.goals import Kernel
from offbeat.engine.local import LocalDataset
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.engines import dataset_for, is_local, read_sides, read_sources, views_to_scan
from offbeat.errors import OptionError
from offbeat.findings import views
from offbeat.findings.cleared import Cleared
from offbeat.findings.result import Result
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.registry import KINDS
from offbeat.options import shared
from offbeat.options.option import Options
from offbeat.pipeline import clearing, find
from offbeat.pipeline.commands import CHECK, GATE, SCAN
from offbeat.pipeline.known import saved_findings
from offbeat.reading.formats import fasta
from offbeat.reading.formats.files import suffix_of
from offbeat.reading.options import columns_named
from offbeat.reading.reader import refuse_no_items
from offbeat.results import Dataset, Findings, as_public
from offbeat.text.messages import Message, flag


def call(
    name: str, source: Any, *, on_read: Callable[[Minable], None] = lambda _: None, **given: Any
) -> Findings:
    """Run a kind, `scan`, `check` or `gate`. `on_read` gets the data before any search starts."""
    if name == GATE.name:
        return _gate(source, GATE.checked(given), on_read)
    prefers: Layout | None = None
    joins = False
    kernels: Sequence[Kernel] = ()
    claim = given.pop("claim", None) if name == CHECK.name else None
    options = {SCAN.name: SCAN, CHECK.name: CHECK, **KINDS}[name].checked(given)
    if (known := options.get("known")) is not None:  # once, since it may be a pipe
        options = {**options, "known": saved_findings(flag("known"), known)}
    if (cleared := options.get("cleared")) is not None:
        if not is_local(source):
            raise OptionError(Message("{--cleared} works on one machine, without Spark."))
        options = {**options, "cleared": (cleared := Cleared.of(cleared))}
    reading = shared.reading_of(options)
    if name == CHECK.name:
        from offbeat.pipeline import check, claims

        claim = check.what_to_check(claim, options)
        if isinstance(claim, Result) and not isinstance(source, Minable):
            reading = check.reading_for(claim, source, reading)
        prefers = "table" if isinstance(claim, str) and not claims.has_arrow(claim) else None
    elif name == SCAN.name:
        from offbeat.pipeline import scan

        scan.check_scan_options(options)
        kernels = scan.kernels_of_scan()
    else:
        kind = KINDS[name]
        miner = kind.miner()
        find.check_options(miner, options)
        prefers, joins = kind.prefers, kind.joins_baseline and options["baseline"] is not None
        kernels = miner.kernels
    if is_local(source) and not _holds_sequences(source, reading):
        compile_ahead(kernels, Run.of(options["threads"]).threads)
    if not isinstance(source, Minable):
        reading["prefers"] = prefers
        reading["as_table"] = "rich" if name == SCAN.name else None
    as_table = bool(options.get("by"))
    if joins:
        data, baseline = read_sides(source, options["baseline"], reading), None
    else:
        data, baseline = read_sources(source, options.get("baseline"), reading, as_table=as_table)
    data = data if data is source else _public(data)
    on_read(data)
    _refuse_lists(data, options)
    # A batch that is judged against a baseline may well be empty, and so may a list of everything.
    # Constraints and a user's own rule are about cells, so they need no items.
    is_of_cells = isinstance(claim, str) or name == "constraints"
    has_rule = is_of_cells and data.sort.has_cells and data.n_rows
    if options.get("baseline") is None and not (options.get("all") or has_rule):
        refuse_no_items(data)
    if name == SCAN.name:
        data, lines = views_to_scan(data, options)
        found = scan.scan(data, options, lines)
    elif isinstance(claim, Result):
        each = [(one, dataset_for(one, claim, data)) for one in views.apart(claim)]
        found = reduce(
            views.joined, (check.check(Scope.of(own, options), one) for one, own in each)
        )
    elif claim is not None:
        found = check.check(Scope.of(data, options), claim)
    else:
        found = find.find(kind, miner.scope_of(data, options, baseline))
    return as_public(Findings, clearing.finished(found, cleared) if cleared else found)


def _gate(source: Any, options: Options, on_read: Callable[[Minable], None]) -> Findings:
    from offbeat.pipeline.gate import gate

    if not (is_local(source) and is_local(options["history"])):
        raise OptionError("The gate runs on one machine. Give it files or frames, without Spark.")
    if (saved := options["findings"]) is not None:
        options = {**options, "findings": saved_findings(flag("findings"), saved)}
    return as_public(Findings, gate(source, options, on_read))


def read(source: Any, **reading: Any) -> Dataset:
    data = read_sources(source, None, reading)[0]
    _check_roles(data, reading)
    return cast(Dataset, _public(data))  # Spark's stands in


def schema_of(source: Any, on_read: Callable[[Minable], None], **reading: Any) -> Schema:
    """Give the schema that `read` would. Where that would ask for a layout, give the table's."""
    data = read_sources(source, None, {**reading, "as_table": "in doubt"})[0]
    on_read(data)
    _check_roles(data, reading)
    return data.schema


def _check_roles(data: Minable, reading: Options) -> None:
    """Refuse a role that no column can have, as a run would."""
    roles = {one.keyword: one.checked(reading.get(one.keyword)) for one in shared.ROLES}
    if any(roles.values()):
        Scope.of(data, roles)


def _holds_sequences(source: Any, reading: Options) -> bool:
    """Sequences have kernels of their own, so the others would be compiled for nothing."""
    if isinstance(source, Minable):
        return source.sort.is_ordered
    is_fasta = isinstance(source, str | PathLike) and suffix_of(str(source)) in fasta.SUFFIXES
    return is_fasta or reading.get("layout") == "sequences" or bool(reading.get("order"))


def _refuse_lists(data: Minable, options: Options) -> None:
    """An account or a unit is one value of a row, and a list is several."""
    lists = {column.name for column in data.columns if column.kind == "list"}
    for keyword in ("by", "also_by", "unit") if lists else ():
        for name in lists.intersection(
            columns_named(keyword, options.get(keyword), data.source_columns)
        ):
            template = (
                "{option}: {name!r} lists several values in a cell. Give {--categorical} for it."
            )
            raise OptionError(Message(template, option=flag(keyword), name=name))


def _public(data: Minable) -> Minable:
    return as_public(Dataset, data) if type(data) is LocalDataset else data
