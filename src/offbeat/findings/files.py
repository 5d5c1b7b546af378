"""Save findings: whole or not at all, and never over the input."""

import os
import shutil
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import polars as pl

from offbeat.errors import OffbeatError, OptionError
from offbeat.findings.result import Result


def save(found: Result, path: Path, write: Callable[[IO[bytes]], None]) -> None:
    named = (found.parameters.get(option) for option in ("baseline", "known", "groups"))
    inputs = [name for name in named if isinstance(name, str)]
    check_output(path, [*found.inputs, *inputs])
    try:
        # Of other inputs, and once loaded, findings know only the names.
        names = {found.data["name"], *inputs} & {path.name, path.absolute().parent.name}
        if names and path.is_file() and not _is_export(path):
            raise OptionError(
                f"{path} looks like the input {min(names)}, and would be lost. Choose another name."
            )
        with _replacing(path) as file:
            write(file)
    except OSError as error:
        raise OptionError(f"Cannot write {path}: {error.strerror or error}.") from None


def check_output(path: Path, inputs: Iterable[str | Path]) -> None:
    """Refuse a path that cannot be written, or that would destroy an input."""
    try:
        with suppress(FileNotFoundError):
            path.stat()  # `exists` would hide a loop of links
        folder = Path(os.path.realpath(path)).parent
        if not folder.is_dir():
            raise OptionError(f"Cannot write {path}: there is no folder {folder}.")
        if path.exists() and not path.is_file():
            raise OptionError(f"Cannot write {path}: it is not a plain file.")
        if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
            raise OptionError(f"Cannot write {path}: permission denied.")
        for source in (Path(name).expanduser() for name in inputs):
            if path.exists() and source.exists() and _holds(source, path):
                raise OptionError(f"{path} is an input, and would be lost. Choose another name.")
    except OffbeatError:  # which may be a ValueError too
        raise
    except (OSError, ValueError) as error:
        raise OptionError(f"Cannot write {path}: {getattr(error, 'strerror', error)}.") from None


def _holds(source: Path, path: Path) -> bool:
    if source.is_dir():
        return path.suffix.lower() != ".html" and source.resolve() in path.resolve().parents
    return source.samefile(path)


def _is_export(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(16)
    if start.startswith(b"PAR1"):
        return list(pl.read_parquet_schema(path))[:2] in (["kind", "text"], ["kind", "checked"])
    return start.startswith((b"kind,text,", b"kind,checked,", b'{"format": ', b"<!doctype html>"))


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write beside the file, and take its place once everything is on disk."""
    path = path.resolve()
    partial = path.with_name(f".offbeat-{os.urandom(6).hex()}.partial")
    try:
        with _removed_if_terminated(partial), partial.open("xb") as file:
            if path.exists():
                shutil.copymode(path, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
            file.close()
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def _removed_if_terminated(path: Path) -> Iterator[None]:
    """A signal that ends the process runs no `finally`, so remove the file and then obey it."""

    def end(number: int, _: object) -> None:
        with suppress(OSError):
            path.unlink()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    endings = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    may_handle = threading.current_thread() is threading.main_thread()
    caught = [one for one in endings if may_handle and signal.getsignal(one) == signal.SIG_DFL]
    for number in caught:
        signal.signal(number, end)
    try:
        yield
    finally:
        for number in caught:
            signal.signal(number, signal.SIG_DFL)
