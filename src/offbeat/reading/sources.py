"""From whatever the user names to one set of records."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import chain, count, islice
from pathlib import Path, PurePath
from typing import Any, TypeVar
from urllib.parse import unquote

import polars as pl

from offbeat.data.origins import in_file
from offbeat.engine.running import log, refuse_fork
from offbeat.errors import EmptyError, InputError
from offbeat.reading.columns.strings import are_bases
from offbeat.reading.databases.driver import Driver
from offbeat.reading.databases.fetching import read_database
from offbeat.reading.databases.locating import Part, Selected, driver_of
from offbeat.reading.formats.body import read_framed
from offbeat.reading.formats.files import (
    SUFFIXES,
    data_files,
    read_content,
    suffix_of,
    without_empty_rows,
)
from offbeat.reading.formats.logs.entries import as_log, read_log
from offbeat.reading.formats.objects import read_object
from offbeat.reading.limits import check_memory
from offbeat.reading.logs.table import joined_logs, with_templates
from offbeat.reading.options import Settings
from offbeat.reading.records import Cells, ItemLists, Log, Records, column_of, has_header
from offbeat.reading.text import as_text
from offbeat.reading.weights import repeated, with_identifiers
from offbeat.text.messages import Detail, Text, joined
from offbeat.text.quoting import quotation
from offbeat.text.wording import counted, examples, quoted, some

R = TypeVar("R", bound=Records)

IN_MEMORY = "data"  # what a source with no name is called
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Intact:
    """Data in memory, in which every row is a record, even one that looks like a title."""

    source: Any


def open_source(source: Any, settings: Settings) -> tuple[Records, str]:
    """Give the records, and the name to call them by."""
    refuse_fork()
    try:
        records, name = _open(source, settings)
        if settings.is_log and not isinstance(records, Log):
            records = replace(as_log(records, settings), paths=records.paths)
        if isinstance(records, Log):
            records = with_templates(records, settings)
        return repeated(with_identifiers(records, settings), settings), name
    except UnicodeEncodeError as error:
        text = error.object[max(error.start - 20, 0) : error.end + 20]
        raise InputError(
            f"The text {quoted(text)} has half of a surrogate pair, which is no character. "
            "Decode the data with its own encoding."
        ) from None


def _open(source: Any, settings: Settings) -> tuple[Records, str]:
    if isinstance(source, Intact):
        return read_object(source.source, settings), IN_MEMORY
    source, wanted = (
        (source.source, source.part) if isinstance(source, Selected) else (source, Part())
    )
    if settings.is_log and _are_lines(source):
        return read_log("\n".join(line.rstrip("\r\n") for line in source), settings), IN_MEMORY
    if driver := driver_of(source):
        records, name = _read_database(driver, os.fspath(source), wanted, settings)
        return _in_file(records, name), name
    is_plain = isinstance(source, str) and source.isascii()  # a file's name need not be text
    if is_plain and are_bases(pl.Series([source])) and not _exists(source):
        source = [source]
    elif isinstance(source, str | os.PathLike):
        source = [Path(source)]
    elif hasattr(source, "read") and not hasattr(source, "columns"):
        name = _name(Path(str(getattr(source, "name", "data"))))
        return _in_file(read_content(source.read(), name, settings), name), name
    elif not hasattr(source, "__len__") and hasattr(source, "__next__"):
        source = _peek_for_paths(source)
    if not _names_files(source):
        return _read_object(source, settings), IN_MEMORY
    given = [Path(path) for path in source]
    paths, notes = _list_files(given)
    parts = [_read_path(paths[0], wanted, settings)]
    later = settled_by(parts[0], settings)
    parts += [_read_path(path, wanted, later) for path in paths[1:]]
    parts = [with_partition(a, _folders(b, given)) for a, b in zip(parts, paths, strict=True)]
    parts = list(map(_in_file, parts, _distinct_names(paths)))
    name = _name(given[0]) if len(given) == 1 else counted(len(paths), "file")
    if len(paths) > 1:
        files = counted(len(paths), "file") + examples([path.name for path in paths])
        notes.append(Detail(f"Joined {files}."))
    notes += dict.fromkeys(note for part in parts for note in part.notes)
    absolute = tuple(path.absolute() for path in paths)
    return replace(_join(parts, paths), notes=tuple(notes), paths=absolute), name


def _read_object(source: Any, settings: Settings) -> Records:
    if not settings.is_log:
        return read_framed(read_object(source, settings), settings)
    return read_object(source, replace(settings, layout="table"))


def files_of(source: Any) -> list[tuple[Path, Any, tuple[str, ...]]]:
    """Give each file that a source names: its path, it as a source, and its folders in the source.

    One database is not a file here, since it may hold any number of tables.
    """
    inner = source.source if isinstance(source, Selected) else source
    several = [inner] if isinstance(inner, str | os.PathLike) else inner
    if driver_of(inner) or not _names_files(several):
        return []
    given = list(map(Path, several))
    return [
        (path, path if inner is source else replace(source, source=path), _folders(path, given))
        for path in _list_files(given)[0]
    ]


def _folders(path: Path, given: Sequence[Path]) -> tuple[str, ...]:
    return next((path.relative_to(one) for one in given if one in path.parents), Path()).parts[:-1]


def _in_file(records: Records, name: str) -> Records:
    return replace(records, origins=in_file(records.origins, name, records.frame.height))


def _distinct_names(paths: Sequence[Path]) -> list[str]:
    """Name files with as few of their folders as tell them apart."""
    whole = [(*path.absolute().parts[:-1], _name(path)) for path in paths]
    depth = next(n for n in count(1) if len({one[-n:] for one in whole}) == len(set(whole)))
    return ["/".join(one[-depth:]).encode(errors="replace").decode() for one in whole]


def settled_by(first: Records, settings: Settings) -> Settings:
    """Let the first file settle what later, perhaps tiny, ones might leave in doubt."""
    if isinstance(first, Log):
        known = first.frame["template"].unique() if "template" in first.frame else ()
        return replace(settings, layout=settings.layout or "log", templates=tuple(known))
    if isinstance(first, Cells):
        return replace(settings, layout=settings.layout or "table", header=has_header(first.frame))
    return settings if first.onehot else replace(settings, layout=settings.layout or "baskets")


def with_partition(records: R, folders: Sequence[str]) -> R:
    """Add the columns that Hive keeps in the names of folders, such as `year=2024`."""
    if not isinstance(records, Cells) or not folders:
        return records
    pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder)
    values = {name: None if value == _NO_VALUE else value for name, value in pairs}
    added = (
        pl.repeat(value, records.frame.height, dtype=pl.String, eager=True).alias(name)
        for name, value in values.items()
        if name not in records.frame.columns
    )
    return replace(records, frame=records.frame.hstack(list(added)))


@contextmanager
def naming_file(name: str) -> Iterator[None]:
    """Put a file's name before any complaint about its content."""
    try:
        yield
    except InputError as error:
        named = joined([name, error.message], ": ")
        raise (
            EmptyError(named, name) if isinstance(error, EmptyError) else InputError(named)
        ) from None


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


def _are_lines(source: Any) -> bool:
    """Whether it is a list of a log's lines, and not of its files."""
    are_texts = isinstance(source, list | tuple) and all(isinstance(one, str) for one in source)
    return are_texts and any(" " in one for one in source) and not _exists(source[0])


def _exists(text: str) -> bool:
    return bool(text) and os.path.exists(text)  # noqa: PTH110 - Path.exists raises on long text


def _name(path: Path) -> str:
    name = "standard input" if str(path) == "-" else path.absolute().name
    return name.encode(errors="replace").decode()  # a file's name may be any bytes


def _list_files(given: Sequence[Path]) -> tuple[list[Path], list[Text]]:
    paths: list[Path] = []
    notes: list[Text] = []
    for path in given:
        if not (_exists(str(path)) and path.is_dir()):
            paths.append(path.expanduser())
            continue
        inside = list(_inside(path))
        data = list(map(Path, parts_of([str(p) for p in inside if _may_hold_data(p)])))
        if not data:
            raise InputError(f"The folder {path} has no data file ({', '.join(SUFFIXES)}).")
        if others := [p.name for p in sorted(set(inside) - set(data))]:
            notes.append(quotation(f"Passed over {some(others)} in the folder."))
        paths += data
    return paths, notes


def parts_of(files: Sequence[str]) -> list[str]:
    """Pick a folder's data. Hive and Hadoop give their parts no suffix, as in `000000_0`."""
    data = set(data_files(files))

    def is_part(path: PurePath) -> bool:
        is_bare = not suffix_of(path.name) and not path.name.isupper()  # as README is
        return is_bare and (not data or "=" in path.parent.name)

    return [file for file in files if file in data or is_part(PurePath(file))]


def _may_hold_data(path: Path) -> bool:
    """Hive leaves an empty file for a bucket with no rows."""
    return path.is_file() and bool(suffix_of(path.name) or path.stat().st_size)


def _inside(folder: Path) -> Iterator[Path]:
    """List a folder and its partitions, but no hidden file, Spark's marker or Excel's lock."""
    for path in sorted(folder.iterdir()):
        if "=" in path.name and path.is_dir() and not path.name.startswith("."):
            yield from _inside(path)
        elif not path.name.startswith((".", "_", "~$")):
            yield path


def _read_database(
    driver: type[Driver], place: str, part: Part, settings: Settings
) -> tuple[Records, str]:
    database = driver(place)
    log.info("Reading %s", database.name, extra={"done": 0, "total": None})
    with naming_file(database.name):
        cells, name = read_database(database, part)
        records = read_framed(without_empty_rows(cells), settings)
    return replace(records, paths=database.paths), name


def _read_path(path: Path, part: Part, settings: Settings) -> Records:
    if driver := driver_of(path):
        return _read_database(driver, str(path), part, settings)[0]
    log.info("Reading %s", _name(path), extra={"done": 0, "total": None})
    with naming_file(_name(path)):
        return read_content(_content(path), _name(path), settings)


def _content(path: Path) -> bytes | str:
    try:
        if str(path) == "-":
            if sys.stdin is None:
                raise OSError(0, "it is closed")
            content: bytes | str = getattr(sys.stdin, "buffer", sys.stdin).read()
            return content
        check_memory(path.stat().st_size)
        return path.read_bytes()
    except FileNotFoundError:
        near = get_close_matches(path.name, [other.name for other in path.parent.glob("*")], n=1)
        hint = f" Did you mean {near[0]!r}?" if near else ""
        raise InputError(f"There is no file at {path}.{hint}") from None
    except (OSError, ValueError) as error:
        raise InputError(f"It cannot be opened: {getattr(error, 'strerror', error)}.") from None


def _join(parts: Sequence[Records], paths: Sequence[Path]) -> Records:
    first = parts[0]
    if len(parts) == 1:
        return first
    for part, path in zip(parts, paths, strict=True):
        if type(part) is not type(first):
            what = "is a log" if Log in (type(part), type(first)) else "holds columns"
            raise InputError(f"Of {paths[0].name} and {path.name}, only one {what}.")
    if isinstance(first, Log):
        return joined_logs([part for part in parts if isinstance(part, Log)])
    for part, path in zip(parts, paths, strict=True):
        if odd := sorted(set(first.frame.columns).symmetric_difference(part.frame.columns)):
            raise InputError(
                f"{paths[0].name} and {path.name} have different columns: only one has {some(odd)}."
            )
    return join_records(parts)


def join_records(parts: Sequence[Records]) -> Records:
    """Join records that have the same columns. One whose type differs becomes text."""
    known = [part.origins for part in parts if part.origins is not None]
    origins = pl.concat(known, how="diagonal_relaxed") if len(known) == len(parts) else None
    first, frames = replace(parts[0], origins=origins), [part.frame for part in parts]
    if isinstance(first, ItemLists):
        return first.with_frame(pl.concat(frames, how="vertical_relaxed", rechunk=True))
    names = first.frame.columns
    columns = []
    for name in names:
        pieces = [column_of(frame, name) for frame in frames]
        if len({piece.dtype for piece in pieces}) > 1:
            pieces = [as_text(piece) for piece in pieces]
        columns.append(pl.concat(pieces).alias(name))
    return first.with_frame(pl.DataFrame(columns))
