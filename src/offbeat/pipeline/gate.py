"""`gate`: judge a new batch by its history, by the user's rules, and by saved findings."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from offbeat.engine.local import LocalDataset
from offbeat.engine.minable import Minable
from offbeat.errors import OptionError
from offbeat.files import check_output
from offbeat.findings import disclosure, tables
from offbeat.findings.result import Result
from offbeat.findings.section import Section
from offbeat.kinds.base.conditions import UntestableError
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.gate import history_format
from offbeat.kinds.gate.causes import causes
from offbeat.kinds.gate.failures import Failure, names_of
from offbeat.kinds.gate.finding import GateFinding, frame_of
from offbeat.kinds.gate.history import History
from offbeat.kinds.gate.judging import Judgement
from offbeat.kinds.gate.learning import adopting, learnt
from offbeat.kinds.gate.opening import open_cells, read_batch, settings_for
from offbeat.options.option import Options
from offbeat.options.shared import reading_of
from offbeat.reading.databases.locating import selected
from offbeat.reading.options import given_options
from offbeat.reading.records import Cells
from offbeat.text.messages import Message, Text, flag
from offbeat.text.wording import counted, some

_RECORD = "\x1frecord"  # reading takes that character out of every column's name


def gate(source: Any, options: Options, on_read: Callable[[Minable], None]) -> Result:
    if (past := options["history"]) is None:
        raise OptionError(Message("Give the earlier batches, or a saved history, as {--history}."))
    if options["accept"] and not options["save_history"]:
        raise OptionError(Message("{--accept} goes with {--save-history}."))
    if path := options["save_history"] and Path(options["save_history"]).expanduser():
        history_format.check_path(path)
    source, past, reading = _with_tables(source, past, options)
    saved = history_format.load(past) if history_format.is_saved(past) else None
    settings = settings_for(saved.reading_for(source, given_options(reading)) if saved else reading)
    cells, name = open_cells(source, settings)
    history = saved.under(options, settings) if saved else learnt(past, cells, settings, options)
    if path:
        check_output(path, [*cells.paths, *(() if saved else history.paths)])
    data = read_batch(cells, name, history.feed, settings)
    on_read(data)

    judgement = Judgement(data, history)
    failures, notes = judgement.failures(), [*history.notes, *judgement.notes()]
    if data.n_rows and (options["require"] or options["findings"] is not None):
        scope = Scope.of(data, {**options, "time": None, "target": None, "value": None})
        failures += (
            one for rule in options["require"] or () for one in _broken(scope, rule, history)
        )
        failures += _failed_findings(scope, options["findings"], notes)
    told = causes(failures, data.n_rows, history.feed)
    if path:
        is_added = data.n_rows > 0 and (options["accept"] or not told)
        kept = _accepted(judgement, failures) if is_added else history
        history_format.save(kept, path)
        notes.append(_receipt(kept, path, is_added=is_added))

    n_checks = judgement.n_checks + len(options["require"] or ())
    verdict = f"Failed, with {counted(len(told), 'finding')}" if told else "Passed"
    batches = counted(len(history), "earlier batch").replace("batchs", "batches")
    each = f", one for each {history.period}" if history.period and len(history) > 1 else ""
    notes.insert(0, f"{verdict}: {counted(n_checks, 'check')} against {batches}{each}.")
    labels = judgement.after.labels if data.n_rows else [*history.labels, "this batch"]
    parameters = {"batches": len(history), "period": history.period, "checks": n_checks}
    section = Section(GateFinding(), frame_of(told, labels), parameters, tuple(notes))
    found = Result.of("gate", data, [section])
    inputs = (*found.inputs, *history.paths, *filter(None, [path]))
    return replace(found, data={**found.data, "passed": not told}, inputs=inputs)


def _with_tables(source: Any, past: Any, options: Options) -> tuple[Any, Any, Mapping[str, Any]]:
    """Give each database its table or query, and the other options of reading."""
    own = given_options({key: options[f"history_{key}"] for key in ("table", "query")})
    if not own:
        (source, past), reading = selected([source, past], reading_of(options))
        return source, past, reading
    if len(own) > 1:
        raise OptionError(Message("Give {--history-table} or {--history-query}, not both."))
    [past], unused = selected([past], own)
    for key in unused:
        template = "{option} is for a history that is a database."
        raise OptionError(Message(template, option=flag(f"history_{key}")))
    [source], reading = selected([source], reading_of(options))
    return source, past, reading


def _numbered(found: Result) -> Result:
    """Make `rows` give the numbers of the rows."""
    data = found.dataset
    assert isinstance(data, LocalDataset)
    source = data.source.with_columns(pl.int_range(pl.len()).alias(_RECORD))
    return replace(found, dataset=replace(data, source=source, origins=None))


def _broken(scope: Scope, rule: str, history: History) -> Iterator[Failure]:
    from offbeat.pipeline.claims import parse_constraint
    from offbeat.pipeline.verdicts import required

    try:
        found = required(scope, rule)
    except UntestableError as error:  # untested is not passed
        # If it does not suit the history's columns either, the fault is the rule's own.
        usual = parse_constraint(rule, read_batch(Cells(pl.DataFrame()), "", history.feed))
        said = f"A required rule on {names_of(usual.columns)} cannot be tested"
        yield Failure("rule", "rule", usual.columns, (said, str(error).rstrip(".")))
        return
    finding = found.sections[0].frame.row(0, named=True)
    if n_broken := finding["broken_count"]:
        columns, n = tuple(finding["columns"]), n_broken + finding["count"]
        said = f"A required rule on {names_of(columns)} is broken in {n_broken:,} of {n:,} rows"
        rows = _numbered(found).rows(0)[_RECORD].to_numpy()
        sentences = said, f"The rule is “{rule}”"
        yield Failure("rule", "rule", columns, sentences, rows, 0, n_broken / n, "share")


def _failed_findings(scope: Scope, saved: Any, notes: list[Text]) -> Iterator[Failure]:
    if saved is None:
        return
    from offbeat.pipeline.check import check

    found = check(scope, saved)
    shown, numbered, n_unclear = disclosure.disclosed(found), _numbered(found), 0
    each = (one for s in shown.sections for b in tables.batches(shown, s) for one in b.to_dicts())
    for i, finding in enumerate(each):
        n_unclear += finding["verdict"] == "unclear"
        if finding["verdict"] == "fails":
            rows = numbered.rows(i)[_RECORD].to_numpy()
            sentences = "A saved finding no longer holds", finding["text"].removesuffix(".")
            yield Failure("finding", "rule", tuple(finding.get("columns", ())), sentences, rows)
    if n_unclear:
        notes.append(
            f"Not checked: {counted(n_unclear, 'saved finding')} that this batch leaves unclear."
        )


def _accepted(judgement: Judgement, failures: list[Failure]) -> History:
    """Give the history with the batch in it. Columns that it adds or retypes are learnt afresh."""
    data, history = judgement.data, judgement.before
    mistyped = (one for one in failures if one.check == "stray" and (one.present or 0) > 0.5)
    afresh = {one.columns[0] for one in mistyped}
    afresh |= {one.name for one in data.columns if one.chosen} - history.feed.columns.keys()
    history = adopting(history, data, afresh)
    if history.feed != judgement.before.feed:
        assert data.records_read is not None
        data = read_batch(data.records_read, data.name, history.feed) if afresh else data
        judgement = Judgement(data, history)
    return replace(judgement.after, memory=judgement.batch.remembered())


def _receipt(history: History, path: Path, *, is_added: bool) -> Text:
    named = [name for name, one in history.feed.columns.items() if one.values]
    holds = f", and the common values of {some(named, 12)}" if named else ""
    template = (
        "Saved the history to {path}, {how} this batch. It holds no rows, only tallies{holds}."
    )
    return Message(template, path=path, how="with" if is_added else "without", holds=holds)
