"""Sizes past which a source is refused."""

import polars as pl

from offbeat.errors import LimitError

MAX_COLUMNS = 50_000
MAX_ITEMS = 10_000_000
MAX_CELL = 100_000  # characters
MAX_FILLED = 200_000_000  # cells of a sparse source that is to be read as a table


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
