"""Save a history as JSON, and open it again. Within a version, no key changes its meaning."""

import base64
import json
import os
import zlib
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from offbeat import files
from offbeat.constraints.constraint import Constraint
from offbeat.data.timeline import Timeline
from offbeat.errors import InputError, OptionError
from offbeat.kinds.constraints.finding import constraint_of
from offbeat.kinds.gate import MARK, is_saved
from offbeat.kinds.gate.checks import Key
from offbeat.kinds.gate.feed import Feed, Watched
from offbeat.kinds.gate.history import History, Memory
from offbeat.reading.columns.cleaning import ColumnType
from offbeat.reading.columns.numbers import DurationStyle, NumberStyle

VERSION = 1
# Listed one by one, so that a field that is added to a class does not enter the format unseen.
_TYPE = (
    *("kind", "missing", "order", "language", "counting", "precision", "offsets"),
    *("has_nanoseconds", "verbatim", "separator", "letters", "whole", "spellings"),
)
_WATCHED = (
    "role",
    "is_personal",
    "is_optional",
    "is_unique",
    "scale",
    "unit",
    "is_listed",
    "shapes",
    "values",
)
_CONSTRAINT = ("form", "columns", "column", "relation", "given", "dates")


def check_path(path: Path) -> None:
    """Refuse to write over anything but a history."""
    if path.suffix.lower() != ".json":
        raise OptionError(f"Cannot write {path}: the name of a history must end in .json.")
    files.check_output(path, ())
    if path.exists() and path.stat().st_size and not is_saved(path):
        raise OptionError(f"{path} is not a saved history, and would be lost. Choose another name.")


def check_feed(path: Path, feed: Feed) -> None:
    """Learning a feed again may replace its history, but not another feed's."""
    with suppress(InputError):
        theirs = load(path).feed.columns.keys() if is_saved(path) else feed.columns.keys()
        if 2 * len(theirs & feed.columns.keys()) < len(theirs):
            raise OptionError(f"{path} is another feed's history, and would be lost.")


def save(history: History, path: Path) -> None:
    feed, memory = history.feed, history.memory
    saved = {
        "period": history.period,
        "dated_by": history.dated_by,
        "options": history.options,
        "columns": {name: _of_column(one) for name, one in feed.columns.items()},
        "time": feed.timeline and asdict(feed.timeline),
        "constraints": list(map(_of_constraint, feed.constraints)),
        "private": feed.private,
        "ignored": feed.ignored,
        "is_closed": feed.is_closed,
        "series": history.keys,
        "sums": _packed(history.sums, "<f8"),
        "moments": _packed(np.append(history.moments, history.latest), "<f8"),
        "known": [[key, _packed(one, "<u8")] for key, one in memory.known.items()],
        "sketches": [
            [key, [_packed(one, "<u8") for one in each]] for key, each in memory.sketches.items()
        ],
    }
    text = json.dumps({MARK: VERSION, "checksum": _checksum(saved), **saved})
    files.write(path, lambda file: file.write(text.encode() + b"\n"))


def load(source: str | os.PathLike[str]) -> History:
    path = Path(source).expanduser()
    try:
        saved = json.loads(path.read_bytes())
        if (version := saved.pop(MARK)) != VERSION:
            raise InputError(
                f"{path} is a history of version {version}. Upgrade offbeat to open it."
            )
        if saved.pop("checksum") != _checksum(saved):
            raise ValueError
        return _history(saved, path)
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, zlib.error):
        raise InputError(
            f"{path} is damaged or was edited. Learn it again from the earlier batches."
        ) from None


def _checksum(saved: dict[str, Any]) -> int:
    """A history that is slightly wrong would pass bad batches, and nobody would see why."""
    return zlib.crc32(json.dumps(saved, sort_keys=True).encode())


def _history(saved: dict[str, Any], path: Path) -> History:
    keys = tuple(Key(*_tuples(one)) for one in saved["series"])
    moments = _unpacked(saved["moments"], "<f8")
    feed = Feed(
        {name: _column(one) for name, one in saved["columns"].items()},
        saved["time"] and Timeline(**_tuples(saved["time"])),
        tuple(map(constraint_of, saved["constraints"])),
        tuple(saved["private"]),
        tuple(saved["ignored"]),
        saved["is_closed"],
    )
    memory = Memory(
        {Key(*_tuples(key)): _unpacked(one, "<u8") for key, one in saved["known"]},
        {
            Key(*_tuples(key)): [_unpacked(one, "<u8") for one in each]
            for key, each in saved["sketches"]
        },
    )
    sums = _unpacked(saved["sums"], "<f8").reshape(len(keys), 4, len(moments) - 1)
    head = feed, saved["period"], saved["dated_by"], saved["options"]
    return History(*head, keys, sums, moments[:-1], moments[-1], memory, paths=(path.absolute(),))


def _of_column(one: Watched) -> dict[str, Any]:
    kind = {name: getattr(one.type, name) for name in _TYPE}
    style = {**asdict(one.type.style), "is_duration": one.type.is_duration}
    return {"type": kind, "style": style} | {name: getattr(one, name) for name in _WATCHED}


def _column(saved: dict[str, Any]) -> Watched:
    own = _tuples(saved)
    style = own.pop("style")
    style = (DurationStyle if style.pop("is_duration") else NumberStyle)(**style)
    return Watched(ColumnType(style=style, **own.pop("type")), **own)


def _of_constraint(one: Constraint) -> dict[str, Any]:
    """Give the fields that it has among saved findings."""
    return {name: getattr(one, name) for name in _CONSTRAINT} | {
        "skipped": [{"column": name, "value": value} for name, value in one.skipped],
        "formula": one.formula and asdict(one.formula),
    }


def _tuples(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _tuples(inner) for key, inner in value.items()}
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def _packed(numbers: Any, dtype: str) -> str:
    return base64.b64encode(zlib.compress(numbers.astype(dtype).tobytes(), 1)).decode()


def _unpacked(text: str, dtype: str) -> Any:
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), dtype)
