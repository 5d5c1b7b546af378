"""Save findings in the format that a file's name asks for."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO

import polars as pl

from offbeat import files
from offbeat.engine.running import log, refuse_fork
from offbeat.errors import OptionError
from offbeat.findings import disclosure, json_format, table_formats
from offbeat.findings.cleared import has_marks
from offbeat.findings.result import Result
from offbeat.kinds.gate import is_saved
from offbeat.present.shortlist import n_listed
from offbeat.text.messages import Interface, Message, joined
from offbeat.text.wording import counted

_STARTS = (b"kind,text,", b"kind,checked,", b'{"format": ', b"<!doctype html>")  # of our own files


def save(found: Result, path: Path) -> Message:
    """Write a file. Say what was saved, and what of the source is in it."""
    suffix = format_of(path)
    _refuse_inputs(found, path)
    refuse_marked(path)
    n_rows = files.write(path, lambda file: write(found, suffix, file))
    which = "those rows" if n_rows else "sample rows"
    holds = disclosure.summary(found, with_rows=suffix == ".html" or bool(n_rows), rows=which)
    rows = "" if n_rows is None else f" and {counted(n_rows, 'row')} to review"
    saved = counted(len(found), "finding")
    if suffix == ".html" and (n_held := n_listed(found)) < len(found):
        saved = f"{n_held:,} of the {saved}"
    receipt = joined([f"Saved {saved}{rows} to {path}.", holds])
    log.info("%s", receipt.worded(Interface.PYTHON))
    return receipt


def write(found: Result, suffix: str, file: IO[bytes]) -> int | None:
    """The way out for every format. A workbook gives its number of rows."""
    refuse_fork()
    return _WRITERS[suffix](disclosure.disclosed(found), file)


def format_of(path: Path) -> str:
    if path.suffix.lower() not in _WRITERS:
        raise OptionError(f"Cannot write {path}: its name must end in {', '.join(_WRITERS)}.")
    return path.suffix.lower()


def refuse_marked(path: Path) -> None:
    if path.suffix.lower() == ".xlsx" and has_marks(path):
        raise OptionError(
            f"{path} has a reviewer's marks, which would be lost. Choose another name."
        )


def _refuse_inputs(found: Result, path: Path) -> None:
    named = (found.parameters.get(option) for option in ("baseline", "known", "groups"))
    inputs = [name for name in named if isinstance(name, str)]
    files.check_output(path, [*found.inputs, *inputs])
    if is_saved(path):
        raise OptionError(f"{path} is a gate's history, and would be lost. Choose another name.")
    # Of other inputs, and once loaded, findings know only the names.
    names = {found.data["name"], *inputs} & {path.name, path.absolute().parent.name}
    if names and path.is_file() and not _is_export(path):
        raise OptionError(
            f"{path} looks like the input {min(names)}, and would be lost. Choose another name."
        )


def _is_export(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        if (start := file.read(16)).startswith(b"PAR1"):
            return list(pl.read_parquet_schema(path))[:2] in (["kind", "text"], ["kind", "checked"])
        return start.startswith(_STARTS)
    return False


def _write_html(found: Result, file: IO[bytes]) -> None:
    from offbeat.present.report import render  # Jinja is slow to import

    file.write(render(found).encode(errors="replace"))


def _write_workbook(found: Result, file: IO[bytes]) -> int:
    from offbeat.present.workbook import write

    return write(found, file)


_WRITERS: dict[str, Callable[[Result, IO[bytes]], int | None]] = {
    ".csv": table_formats.write_csv,
    ".json": json_format.write,
    ".parquet": table_formats.write_parquet,
    ".html": _write_html,
    ".xlsx": _write_workbook,
}
