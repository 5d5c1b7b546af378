"""Save findings: whole or not at all, and never over the input."""

from __future__ import annotations

import os
import shutil
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING

import polars as pl

from offbeat.engine.running import log, refuse_fork
from offbeat.errors import OptionError
from offbeat.findings import disclosure, json_format, tables
from offbeat.text.wording import counted

if TYPE_CHECKING:
    from offbeat.findings.result import Findings

# What a spreadsheet would run. A leading apostrophe is marked too, so the mark can be undone.
_FORMULA = "^(\\s*[=+\\-@\uff1d\uff0b\uff0d\uff20]|['\t\r\n])"


def save(found: Findings, path: str | os.PathLike[str]) -> None:
    path = Path(path).expanduser()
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
            write(found, path.suffix.lower(), file)
    except OSError as error:
        raise OptionError(f"Cannot write {path}: {error.strerror or error}.") from None
    log.info("%s", receipt(found, path))


def write(found: Findings, suffix: str, file: IO[bytes]) -> None:
    """The way out for every format."""
    refuse_fork()
    _WRITERS[suffix](disclosure.disclosed(found), file)


def receipt(found: Findings, path: str | Path) -> str:
    """Say what was saved, and what of the source is in it."""
    holds = disclosure.summary(found, with_rows=Path(path).suffix.lower() == ".html")
    return f"Saved {counted(len(found), 'finding')} to {path}. {holds}"


def check_output(path: Path, inputs: Iterable[str | Path]) -> None:
    """Refuse a path that cannot be written, or that would destroy an input."""
    if path.suffix.lower() not in _WRITERS:
        raise OptionError(f"Cannot write {path}: its name must end in {', '.join(_WRITERS)}.")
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


def _write_csv(found: Findings, file: IO[bytes]) -> None:
    for i, batch in enumerate(tables.uniform_batches(found)):
        schema = batch.drop("peers", strict=False).schema
        cells = batch.select(_cell(name, dtype) for name, dtype in schema.items())
        cells.write_csv(file, include_header=i == 0)


def _cell(name: str, dtype: pl.DataType) -> pl.Expr:
    field = pl.col(name)
    if dtype.is_nested():
        wrapped = pl.struct(x=field).struct.json_encode()
        encoded = wrapped.str.strip_prefix('{"x":').str.strip_suffix("}")
        return pl.when(field.is_not_null()).then(encoded).alias(name)
    return field.str.replace(_FORMULA, "'$1") if dtype == pl.String else field


def _write_parquet(found: Findings, file: IO[bytes]) -> None:
    from pyarrow.parquet import ParquetWriter

    batches = tables.uniform_batches(found)
    with ParquetWriter(file, next(batches).to_arrow().schema, compression="zstd") as writer:
        for batch in batches:
            writer.write_table(batch.to_arrow())


def _write_html(found: Findings, file: IO[bytes]) -> None:
    from offbeat.report import render

    file.write(render(found).encode(errors="replace"))


_WRITERS = {
    ".csv": _write_csv,
    ".json": json_format.write,
    ".parquet": _write_parquet,
    ".html": _write_html,
}
