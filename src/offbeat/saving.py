"""Save findings in the format that a file's name asks for."""

from pathlib import Path
from typing import IO

from offbeat.engine.running import log, refuse_fork
from offbeat.errors import OptionError
from offbeat.findings import disclosure, files, json_format, table_formats
from offbeat.findings.result import Result
from offbeat.text.messages import Interface, Message, joined
from offbeat.text.wording import counted


def save(found: Result, path: Path) -> Message:
    """Write a file. Say what was saved, and what of the source is in it."""
    suffix = format_of(path)
    files.save(found, path, lambda file: write(found, suffix, file))
    holds = disclosure.summary(found, with_rows=suffix == ".html")
    receipt = joined([f"Saved {counted(len(found), 'finding')} to {path}.", holds])
    log.info("%s", receipt.worded(Interface.PYTHON))
    return receipt


def write(found: Result, suffix: str, file: IO[bytes]) -> None:
    """The way out for every format."""
    refuse_fork()
    _WRITERS[suffix](disclosure.disclosed(found), file)


def format_of(path: Path) -> str:
    if path.suffix.lower() not in _WRITERS:
        raise OptionError(f"Cannot write {path}: its name must end in {', '.join(_WRITERS)}.")
    return path.suffix.lower()


def _write_html(found: Result, file: IO[bytes]) -> None:
    from offbeat.present.report import render  # Jinja is slow to import

    file.write(render(found).encode(errors="replace"))


_WRITERS = {
    ".csv": table_formats.write_csv,
    ".json": json_format.write,
    ".parquet": table_formats.write_parquet,
    ".html": _write_html,
}
