"""Write a file: whole or not at all, and never over the input."""

import os
import shutil
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TypeVar

from offbeat.errors import OffbeatError, OptionError

T = TypeVar("T")


def write(path: Path, content: Callable[[IO[bytes]], T]) -> T:
    try:
        with _replacing(path) as file:
            return content(file)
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
