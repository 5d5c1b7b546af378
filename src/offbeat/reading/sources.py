"""From whatever the user names to one set of records."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import polars as pl

from offbeat.engine.running import log, refuse_fork
from offbeat.errors import InputError, suggest
from offbeat.reading.formats.files import SUFFIXES, read_content, suffix_of
from offbeat.reading.formats.objects import read_object
from offbeat.reading.limits import check_memory
from offbeat.reading.options import Settings
from offbeat.reading.records import Baskets, Cells, Records, column_of, has_header
from offbeat.reading.text import as_text
from offbeat.text.quoting import quotation
from offbeat.text.wording import counted, examples, quoted, some


def open_source(source: Any, settings: Settings) -> tuple[Records, str]:
    """Give the records, and the name to call them by."""
    refuse_fork()
    try:
        return _open(source, settings)
    except UnicodeEncodeError as error:
        text = error.object[max(error.start - 20, 0) : error.end + 20]
        raise InputError(
            f"The text {quoted(text)} has half of a surrogate pair, which is no character. "
            "Decode the data with its own encoding."
        ) from None


def _open(source: Any, settings: Settings) -> tuple[Records, str]:
    if isinstance(source, str | os.PathLike):
        source = [Path(source)]
    elif hasattr(source, "read") and not hasattr(source, "columns"):
        name = _name(Path(str(getattr(source, "name", "data"))))
        return read_content(source.read(), name, settings), name
    elif not hasattr(source, "__len__") and hasattr(source, "__next__"):
        source = _peek_for_paths(source)
    if not _names_files(source):
        return read_object(source, settings), "data"
    given = [Path(path) for path in source]
    paths, notes = _list_files(given)
    parts = [_read_path(paths[0], settings)]
    # The first file settles what later, perhaps tiny, ones might leave in doubt.
    if isinstance(parts[0], Cells):
        header = has_header(parts[0].frame)
        settings = replace(settings, layout=settings.layout or "table", header=header)
    elif not parts[0].onehot:
        settings = replace(settings, layout="baskets")
    parts += [_read_path(path, settings) for path in paths[1:]]
    name = _name(given[0]) if len(given) == 1 else counted(len(paths), "file")
    if len(paths) > 1:
        notes.append(f"Joined {counted(len(paths), 'file')}{examples([p.name for p in paths])}.")
    notes += dict.fromkeys(note for part in parts for note in part.notes)
    absolute = tuple(path.absolute() for path in paths)
    return replace(_join(parts, paths), notes=tuple(notes), paths=absolute), name


def _peek_for_paths(source: Any) -> Any:
    """Turn what `Path.glob` gives into a list, and leave any other generator unspent."""
    first = list(islice(source, 1))
    whole = chain(first, source)
    return sorted(whole) if first and isinstance(first[0], Path) else whole


def _names_files(source: Any) -> bool:
    if not isinstance(source, list | tuple) or not source:
        return False
    return all(
        isinstance(one, os.PathLike)
        or (isinstance(one, str) and (one == "-" or suffix_of(one) in SUFFIXES or _exists(one)))
        for one in source
    )


def _exists(text: str) -> bool:
    return bool(text) and os.path.exists(text)  # noqa: PTH110 - Path.exists raises on long text


def _name(path: Path) -> str:
    name = "standard input" if str(path) == "-" else path.absolute().name
    return name.encode(errors="replace").decode()  # a file's name may be any bytes


def _list_files(given: Sequence[Path]) -> tuple[list[Path], list[str]]:
    paths, notes = [], []
    for path in given:
        if not (_exists(str(path)) and path.is_dir()):
            paths.append(path.expanduser())
            continue
        # Hidden files, Spark's markers and Excel's locks are never data.
        inside = sorted(p for p in path.iterdir() if not p.name.startswith((".", "_", "~$")))
        data = [p for p in inside if p.is_file() and suffix_of(p.name) in SUFFIXES]
        data = [p for p in data if suffix_of(p.name) != ".txt"] or data
        if not data:
            raise InputError(f"The folder {path} has no data file ({', '.join(SUFFIXES)}).")
        if others := [p.name for p in inside if p not in data]:
            notes.append(quotation(f"Passed over {some(others)} in the folder."))
        paths += data
    return paths, notes


def _read_path(path: Path, settings: Settings) -> Records:
    log.info("Reading %s", _name(path))
    try:
        return read_content(_content(path), _name(path), settings)
    except InputError as error:
        raise InputError(f"{_name(path)}: {error}") from None


def _content(path: Path) -> bytes | str:
    try:
        if str(path) == "-":
            if sys.stdin is None:
                raise InputError("It is closed.")
            content: bytes | str = getattr(sys.stdin, "buffer", sys.stdin).read()
            return content
        check_memory(path.stat().st_size)
        return path.read_bytes()
    except FileNotFoundError:
        near = suggest(path.name, (other.name for other in path.parent.glob("*")))
        hint = f" {near}" if near.startswith("Did") else ""
        raise InputError(f"There is no file at {path}.{hint}") from None
    except (OSError, ValueError) as error:
        raise InputError(f"It cannot be opened: {getattr(error, 'strerror', error)}.") from None


def _join(parts: Sequence[Records], paths: Sequence[Path]) -> Records:
    first = parts[0]
    if len(parts) == 1:
        return first
    for part, path in zip(parts, paths, strict=True):
        if type(part) is not type(first):
            raise InputError(f"Of {paths[0].name} and {path.name}, only one holds columns.")
    if isinstance(first, Baskets):
        lists = [part.lists.alias("items") for part in parts if isinstance(part, Baskets)]
        return replace(first, lists=pl.concat(lists, rechunk=True))
    frames = [part.frame for part in parts if isinstance(part, Cells)]
    names = first.frame.columns
    for frame, path in zip(frames, paths, strict=True):
        if odd := sorted(set(names).symmetric_difference(frame.columns)):
            raise InputError(
                f"{paths[0].name} and {path.name} have different columns: only one has {some(odd)}."
            )
    columns = []
    for name in names:
        pieces = [column_of(frame, name) for frame in frames]
        if len({piece.dtype for piece in pieces}) > 1:
            pieces = [as_text(piece) for piece in pieces]
        columns.append(pl.concat(pieces).alias(name))
    return replace(first, frame=pl.DataFrame(columns))
