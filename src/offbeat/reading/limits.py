"""Sizes past which a source is refused."""

import sys
from contextlib import suppress
from pathlib import Path

import polars as pl

from offbeat.errors import LimitError
from offbeat.text.messages import Message, Text, flag, per_interface

# These are judgements: far above ordinary data, so that what passes one is likely to be misread or
# in the wrong layout, and is better refused than left to exhaust the memory.
MAX_COLUMNS = 50_000  # each is typed on its own, so time grows with their number
MAX_ITEMS = 10_000_000  # every item's name is held in memory, on Spark's driver too
MAX_CELL = 100_000  # characters; under the csv module's limit, so that both parsers refuse alike
MAX_FILLED = 200_000_000  # cells of a sparse source read as a table: 1.6 GB of 64-bit numbers

PER_TYPED_CELL = 24  # bytes that reading takes at its peak, beside the cell's own
ALWAYS_FITS = 200_000_000  # bytes, which are not worth a look at the machine
# Where Linux gives a container's limit, in versions 2 and 1 of its control groups.
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise LimitError(
            f"The data has {count:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Give it as baskets, as long data or as a sparse matrix."
        )


def check_items(count: int) -> None:
    if count > MAX_ITEMS:
        raise LimitError(
            f"The data has {count:,} distinct items, and the limit is {MAX_ITEMS:,}. "
            "Leave out identifiers, or group the items."
        )


def check_cells(cells: pl.Series, where: str) -> None:
    if (
        cells.dtype == pl.String
        and cells.estimated_size() > MAX_CELL
        and (cells.str.len_chars() > MAX_CELL).any()
    ):
        raise cell_too_long(where)


def cell_too_long(where: Text) -> LimitError:
    template = (
        "{where} has a cell of over {most:,} characters, which is the limit. "
        "Is a quote left open, or is {--separator} needed?"
    )
    return LimitError(Message(template, where=where, most=MAX_CELL))


def check_filled(rows: int, columns: int) -> None:
    check_columns(columns)
    if rows * columns > MAX_FILLED:
        template = (
            "As a table this sparse data has {cells:,} cells, and the limit is {most:,}. "
            "Use {--layout=onehot}."
        )
        raise LimitError(Message(template, cells=rows * columns, most=MAX_FILLED))


def available_memory() -> int:
    """Give the bytes that this process can still take, in a container or under `ulimit` too."""
    import psutil

    used, room = psutil.Process().memory_info(), [psutil.virtual_memory().available]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            room.append(int(Path(path).read_text()) - used.rss)
    if sys.platform != "win32":
        import resource

        if (most := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
            room.append(most - used.vms)
    return max(int(min(room)), 0)


def check_memory(needed: float, what: str = "The file", cure: Text | None = None) -> None:
    if needed > ALWAYS_FITS and needed > (room := available_memory()):
        template = (
            "{what} needs more memory to read than the {room:.1f} GB that are available, "
            "which is the limit. {cure}"
        )
        how = per_interface(command=flag("engine", "spark"), python="`offbeat.spark.Paths`")
        cure = cure or Message("Give a part of it, or use Spark ({how}).", how=how)
        raise LimitError(Message(template, what=what, room=room / 1e9, cure=cure))
