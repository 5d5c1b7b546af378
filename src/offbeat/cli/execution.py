"""Carry out a command: read, make one library call, save, print."""

from __future__ import annotations

import glob
import os
import shlex
import sys
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, wait
from importlib import import_module
from itertools import islice
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Any

import offbeat
from offbeat.cli.commands import COMMANDS, Command
from offbeat.cli.listing import listing
from offbeat.cli.options import OUTPUT, READING, Option
from offbeat.cli.progress import showing_progress
from offbeat.cli.screen import Screen, is_closed_pipe
from offbeat.engine.running import log
from offbeat.errors import OptionError, suggest
from offbeat.findings.files import check_output, receipt, write
from offbeat.text.messages import Interface

if TYPE_CHECKING:
    from offbeat.findings import Findings

_INPUT_OPTIONS = ("baseline", "known", "groups", "findings")
# With these the library knows more about how to read the file than `read` alone would.
_GUIDE_READING = ("by", "baseline", "findings")
_ENGINES = ("local", "spark")
_SHOWN_WHEN_SAVED = 20


def execute(command: Command, files: list[str], given: Mapping[str, Any]) -> None:
    own = dict(given)
    reading, output = _take(own, READING), _take(own, OUTPUT)
    notices = None if own.pop("quiet", False) else Screen(sys.stderr)
    engine, master = own.pop("engine", "local"), own.pop("master", None)
    if engine not in _ENGINES:
        raise OptionError(f"--engine: no engine {engine!r}. {suggest(engine, _ENGINES)}")
    if master is not None and engine != "spark":
        raise OptionError("--master goes with --engine spark.")
    claim = _take_claim(files, own) if command.name == "check" else ()
    if engine == "local":
        files = [match for name in files for match in _expanded(name)]
    if "output" in output:
        inputs = ["/dev/stdin" if name == "-" else name for name in files]
        inputs += [own[name] for name in _INPUT_OPTIONS if name in own]
        check_output(Path(output["output"]).expanduser(), inputs)

    def find() -> Findings:
        function: Callable[..., Findings] = getattr(offbeat, command.function)
        source = files[0] if len(files) == 1 else [Path(name) for name in files]
        if engine == "spark":
            on_spark = import_module("offbeat.spark").Paths
            source = on_spark(files, master)
            if "baseline" in own:
                own["baseline"] = on_spark(own["baseline"], master)
        if not own.keys().isdisjoint(_GUIDE_READING):
            found = function(source, *claim, **own, **reading)
            assert found.dataset is not None
            _tell(found.dataset.notes_for(Interface.COMMAND))
        else:
            dataset = offbeat.read(source, **reading)
            _tell(dataset.notes_for(Interface.COMMAND))
            found = function(dataset, *claim, **own)
        return found.without_rows() if "no_rows" in output else found

    with showing_progress(notices):
        found = _interruptibly(find)
    if "output" in output:
        found.save(output["output"])
    more = {name: _more(COMMANDS[name], files, given) for name in COMMANDS}
    _print(found, output, more if command.name == "scan" else {})
    if "output" in output and notices:
        notices.tell(notices.paragraph(receipt(found, output["output"]), whole_words=True))


def _take(given: dict[str, Any], group: Iterable[Option]) -> dict[str, Any]:
    return {one.keyword: given.pop(one.keyword) for one in group if one.keyword in given}


def _expanded(name: str) -> list[str]:
    """Expand `*.csv`, which the shells of Windows leave to the program."""
    is_pattern = not os.path.lexists(name) and ("*" in name or "?" in name)
    pattern = os.path.expanduser(name).replace("[", "[[]")  # noqa: PTH111 (it never raises)
    return (sorted(glob.glob(pattern)) if is_pattern else []) or [name]  # noqa: PTH207


def _take_claim(files: list[str], own: dict[str, Any]) -> tuple[str | None]:
    """Take the rule off the end of the arguments."""
    has_arrow = "->" in files[-1] or "→" in files[-1]
    if "findings" in own:
        if has_arrow and not os.path.exists(files[-1]):  # noqa: PTH110 (it never raises)
            raise OptionError("Give a rule or --findings, not both.")
        return (None,)
    if len(files) < 2:
        raise OptionError(
            'check needs a file, then a rule in quotes such as "a=1, b=2 -> c=3", '
            "or --findings SAVED.json."
        )
    if files[-1].lower().endswith(".json") and not has_arrow:
        own["findings"] = files.pop()
        return (None,)
    return (files.pop(),)


def _tell(notes: Iterable[str]) -> None:
    for note in notes:
        log.info(note)


def _interruptibly(work: Callable[[], Findings]) -> Findings:
    """Work on another thread: Python sees Ctrl-C only on this one, and not during native code."""
    future: Future[Findings] = Future()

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
    words = ["offbeat", command.name, *map(shlex.quote, files)]
    for option in command.options:
        if option.keyword not in given or option in OUTPUT or option.keyword in ("top", "quiet"):
            continue
        value = given[option.keyword]
        for one in value if isinstance(value, list) else [value]:
            words.append(option.flag if one is True else f"{option.flag} {shlex.quote(str(one))}")
    return words


def _print(found: Findings, output: Mapping[str, Any], commands: Mapping[str, list[str]]) -> None:
    try:
        if "json" in output:
            write(found, ".json", sys.stdout.buffer)  # UTF-8, whatever the terminal's encoding
        else:
            most = _SHOWN_WHEN_SAVED if "output" in output else None
            pieces = listing(found, Screen(sys.stdout), most=most, commands=commands)
            while chunk := list(islice(pieces, 1000)):
                sys.stdout.write("".join(chunk))
        sys.stdout.flush()
    except OSError as error:
        # Python flushes once more as it exits, and would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not is_closed_pipe(error):
            raise OptionError(f"Cannot write to standard output: {error.strerror}.") from None
