"""Sizes past which a source is refused."""

import sys
from contextlib import suppress
from pathlib import Path

import polars as pl

from offbeat.errors import LimitError

MAX_COLUMNS = 50_000
MAX_ITEMS = 10_000_000
MAX_CELL = 100_000  # characters
MAX_FILLED = 200_000_000  # cells of a sparse source that is to be read as a table

ALWAYS_FITS = 200_000_000  # bytes, which are not worth a look at the machine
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
    if cells.dtype == pl.String and (cells.str.len_chars() > MAX_CELL).any():
        raise cell_too_long(where)


def cell_too_long(where: str) -> LimitError:
    return LimitError(
        f"{where} has a cell of over {MAX_CELL:,} characters, which is the limit. "
        "Is a quote left open, or is --separator needed?"
    )


def check_filled(rows: int, columns: int) -> None:
    check_columns(columns)
    if rows * columns > MAX_FILLED:
        raise LimitError(
            f"As a table this sparse data has {rows * columns:,} cells, and the limit is "
            f"{MAX_FILLED:,}. Use --layout onehot."
        )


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


def check_memory(needed: float, what: str = "The file") -> None:
    if needed > ALWAYS_FITS and needed > (room := available_memory()):
        raise LimitError(
            f"{what} needs more memory to read than the {room / 1e9:.1f} GB that are available, "
            "which is the limit. Give a part of it, or use Spark (--engine spark)."
        )
