"""Carry out a command: read, make one library call, save, print."""

import glob
import os
import re
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from threading import Thread
from typing import Any, TypeVar

from offbeat import calls, saving
from offbeat.cli.commands import OUTPUT, PROCESS, commands, options_of
from offbeat.cli.progress import showing_progress
from offbeat.data.schema import check_suffix
from offbeat.engine.minable import Minable
from offbeat.engine.running import log
from offbeat.errors import OptionError
from offbeat.files import check_output
from offbeat.options.command import Command
from offbeat.pipeline.commands import SCHEMA
from offbeat.present.columns import schema_listing
from offbeat.present.opening import opening
from offbeat.present.screen import Screen, is_closed_pipe
from offbeat.present.terminal import listing
from offbeat.results import Findings
from offbeat.text.messages import Interface, essentials, worded
from offbeat.text.passwords import without_password
from offbeat.text.quoting import reworded

T = TypeVar("T")

_INPUT_OPTIONS = ("baseline", "known", "groups", "findings", "schema", "save_history")
_NOT_REPEATED = ("top", "quiet", "verbose")
_SHOWN_WHEN_SAVED = 20  # of each kind: the file has them all


def execute(command: Command, files: list[str], given: Mapping[str, Any]) -> int:
    """Give the exit status, which is 1 for a batch that fails the gate."""
    keywords = dict(given)
    own = {one.keyword: one.checked(keywords.pop(one.keyword, None)) for one in (*OUTPUT, *PROCESS)}
    notices, on_spark = None if own["quiet"] else Screen(sys.stderr), own["engine"] == "spark"
    if own["master"] is not None and not on_spark:
        raise OptionError("--master goes with --engine spark.")
    if own["quiet"] and own["verbose"]:
        raise OptionError("Give --quiet or --verbose, not both.")
    if command.name == "check":
        _take_claim(files, keywords)
    if not on_spark:
        files = [match for name in files for match in _expanded(name)]
    past = [match for name in keywords.get("history", ()) for match in _expanded(name)]
    if past:
        _refuse_bare_pattern(keywords["history"], files)
        keywords["history"] = _source(past)
    path = None if own["output"] is None else Path(own["output"]).expanduser()
    if path:
        (check_suffix if command is SCHEMA else saving.format_of)(path)
        if path.absolute() == Path(keywords.get("save_history", "")).expanduser().absolute():
            raise OptionError("Give --output and --save-history a file each.")
        inputs = ["/dev/stdin" if name == "-" else name for name in (*files, *past)]
        inputs += keywords.get("cleared", ())
        saving.refuse_marked(path)
        check_output(
            path, [*inputs, *(keywords[name] for name in _INPUT_OPTIONS if name in keywords)]
        )

    source = _source(files)
    if on_spark:
        from offbeat.spark import Paths

        source = Paths(files, own["master"])
        if "baseline" in keywords:
            keywords["baseline"] = Paths(keywords["baseline"], own["master"])
    if command is SCHEMA:
        with showing_progress(notices):
            schema = _interruptibly(lambda: calls.schema_of(source, _tell_notes, **keywords))
        if path:
            schema.save(path)
        with _guarded_output():
            sys.stdout.writelines(schema_listing(schema, Screen(sys.stdout)))
        if path and notices:
            advice = f"Saved the schema to {path}. Edit it, and give it to any command as --schema."
            notices.tell(notices.paragraph(advice, whole_words=True))
        return 0

    def tell_opening(data: Minable) -> None:
        if notices:
            for line in opening(data, command.opens_with, keywords):
                log.info(worded(line, Interface.COMMAND))
            _tell_notes(data, verbose=own["verbose"])

    def find() -> Findings:
        found = calls.call(command.name, source, on_read=tell_opening, **keywords)
        return found.without_rows() if own["no_rows"] else found

    with showing_progress(notices):
        found = _interruptibly(find)
    receipt = saving.save(found, path) if path else None
    more = {name: _more(one, files, given) for name, one in commands().items()}
    _print(found, own, more if command.name == "scan" else {})
    if receipt and notices:
        notices.tell(notices.paragraph(receipt.worded(Interface.COMMAND), whole_words=True))
    return int(found.passed is False)


def _expanded(name: str) -> list[str]:
    """Expand `*.csv`, which the shells of Windows leave to the program."""
    is_pattern = not os.path.lexists(name) and ("*" in name or "?" in name)
    pattern = os.path.expanduser(name).replace("[", "[[]")  # noqa: PTH111 (it never raises)
    return (sorted(glob.glob(pattern)) if is_pattern else []) or [name]  # noqa: PTH207


def _source(names: list[str]) -> Any:
    return names[0] if len(names) == 1 else [Path(name) for name in names]


def _refuse_bare_pattern(history: list[str], files: list[str]) -> None:
    """A shell gives a pattern's first match to the option, and the others would join the batch."""
    if files[1:] and len({re.sub(r"\d+", "", name) for name in (*history, files[-1])}) == 1:
        raise OptionError('Put a pattern of files in quotes, as in --history "past/*.csv".')


def _take_claim(files: list[str], keywords: dict[str, Any]) -> None:
    """Take the rule, or the saved findings, off the end of the arguments."""
    has_arrow = "->" in files[-1] or "→" in files[-1]
    if "findings" in keywords:
        if has_arrow and not os.path.exists(files[-1]):  # noqa: PTH110 (it never raises)
            raise OptionError("Give a rule or --findings, not both.")
        return
    if len(files) < 2:
        raise OptionError(
            'check needs a file, then a rule in quotes such as "a=1, b=2 -> c=3", '
            "or --findings SAVED.json."
        )
    is_saved = files[-1].lower().endswith(".json") and not has_arrow
    keywords["findings" if is_saved else "claim"] = files.pop()


def _tell_notes(data: Minable, *, verbose: bool = True) -> None:
    for note in data.reading_notes if verbose else essentials(data.reading_notes):
        log.info(reworded(worded(note, Interface.COMMAND)))


def _interruptibly(work: Callable[[], T]) -> T:
    """Work on another thread: Python sees Ctrl-C only on this one, and not during native code."""
    future: Future[T] = Future()

    def attempt() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=attempt, daemon=True).start()
    while wait([future], 0.1).not_done:
        pass
    return future.result()


def _more(command: Command, files: list[str], given: Mapping[str, Any]) -> list[str]:
    """Give the command that reads and aims as this scan did, and lists more of one kind."""
    words = ["offbeat", command.name, *(shlex.quote(without_password(one)) for one in files)]
    for option in options_of(command):
        if option.keyword not in given or option in OUTPUT or option.keyword in _NOT_REPEATED:
            continue
        value = given[option.keyword]
        for one in value if isinstance(value, list) else [value]:
            words.append(option.flag if one is True else f"{option.flag} {shlex.quote(str(one))}")
    return words


def _print(found: Findings, own: Mapping[str, Any], more: Mapping[str, list[str]]) -> None:
    with _guarded_output():
        if own["json"]:
            saving.write(
                found, ".json", sys.stdout.buffer
            )  # UTF-8, whatever the terminal's encoding
        else:
            most = _SHOWN_WHEN_SAVED if own["output"] else None
            screen = Screen(sys.stdout)
            pieces = listing(found, screen, most=most, commands=more, verbose=own["verbose"])
            while chunk := list(islice(pieces, 1000)):
                sys.stdout.write("".join(chunk))


@contextmanager
def _guarded_output() -> Iterator[None]:
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        # Python flushes once more as it exits, and would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not is_closed_pipe(error):
            raise OptionError(f"Cannot write to standard output: {error.strerror}.") from None
