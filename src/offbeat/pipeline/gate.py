"""`gate`: judge a new batch by its history, by the user's rules, and by saved findings."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from offbeat.engine.minable import Minable
from offbeat.errors import OptionError
from offbeat.files import check_output
from offbeat.findings.result import Result
from offbeat.findings.section import Section
from offbeat.kinds.gate import history_format, is_saved
from offbeat.kinds.gate.causes import causes
from offbeat.kinds.gate.failures import Failure
from offbeat.kinds.gate.finding import GateFinding, frame_of
from offbeat.kinds.gate.history import History
from offbeat.kinds.gate.judging import Judgement
from offbeat.kinds.gate.learning import learnt
from offbeat.kinds.gate.opening import open_cells, read_batch, settings_for
from offbeat.options.option import Options
from offbeat.options.shared import reading_of
from offbeat.reading.databases.locating import selected
from offbeat.reading.options import given_options
from offbeat.text.messages import Message, Text, flag
from offbeat.text.wording import counted, some


def gate(source: Any, options: Options, on_read: Callable[[Minable], None]) -> Result:
    if (past := options["history"]) is None:
        raise OptionError(Message("Give the earlier batches, or a saved history, as {--history}."))
    if options["accept"] and not options["save_history"]:
        raise OptionError(Message("{--accept} goes with {--save-history}."))
    if not isinstance(wanted := options["save_history"], str | PathLike | None):
        raise OptionError(Message("{--save-history} takes the path of a file."))
    if path := None if wanted is None else Path(wanted).expanduser():
        history_format.check_path(path)
    source, past, reading = _with_tables(source, past, options)
    saved = history_format.load(past) if is_saved(past) else None
    settings = settings_for(saved.reading_for(source, given_options(reading)) if saved else reading)
    cells, name = open_cells(source, settings)
    if saved:
        history = saved.under(options, settings, cells.frame.columns)
    else:
        history = learnt(past, cells, settings, options)
    if path and not (saved and saved.paths == (path.absolute(),)):
        history_format.check_feed(path, history.feed)
        check_output(path, [*cells.paths, *(() if saved else history.paths)])
    data = read_batch(cells, name, history.feed, settings)
    on_read(data)

    judgement = Judgement(data, history)
    failures, notes = judgement.failures(), [*history.notes, *judgement.notes()]
    if data.n_rows and (options["require"] or options["findings"] is not None):
        from offbeat.pipeline.requirements import unmet

        own = list(unmet(data, history.feed, options))
        failures += (one for one in own if isinstance(one, Failure))
        notes += (one for one in own if isinstance(one, str))
    told = causes(failures, data.n_rows, history.feed)
    if history.is_period_guessed and any(one.check == "rows" for one in failures if one.present):
        notes.append(Message("If a batch is not one {unit}, give {--period}.", unit=history.period))
    if path:
        is_added = data.n_rows > 0 and (options["accept"] or not told)
        kept = judgement.accepted(failures, settings) if is_added else history
        history_format.save(kept, path)
        notes.append(_receipt(kept, path, is_added=is_added))

    n_checks = judgement.n_checks + len(options["require"] or ())
    verdict = f"Failed, with {counted(len(told), 'finding')}" if told else "Passed"
    batches = f"{len(history):,} earlier batch{'es' if len(history) > 1 else ''}"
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


def _receipt(history: History, path: Path, *, is_added: bool) -> Text:
    named = [name for name, one in history.feed.columns.items() if one.values]
    holds = f", and the common values of {some(named, 12)}" if named else ""
    template = (
        "Saved the history to {path}, {how} this batch. It holds no rows, only tallies{holds}."
    )
    return Message(template, path=path, how="with" if is_added else "without", holds=holds)
