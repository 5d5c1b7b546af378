"""What the driver sees of a cell that may be a whole genome."""

import polars as pl

from offbeat.reading.records import as_lists, flatten, null_where

LONGEST = 2_000  # letters or events of a cell, which are plenty to tell what it holds
_PIECES = 20


def abridged(frame: pl.DataFrame) -> pl.DataFrame:
    """Keep evenly spaced pieces of each long text, since a genome may start with a long gap.

    Texts of one length keep the same positions, so an alignment is still one.
    """
    return pl.DataFrame([_abridged(cells.alias("")).alias(cells.name) for cells in frame])


def _abridged(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.List:
        lengths, values = flatten(cells.list.head(LONGEST))
        return null_where(cells.is_null(), as_lists(lengths, _abridged(values)))
    if cells.dtype != pl.String or not (cells.str.len_bytes() > LONGEST).any():
        return cells
    text, size = pl.first(), pl.first().str.len_chars()
    pieces = (text.str.slice(size // _PIECES * i, LONGEST // _PIECES) for i in range(_PIECES))
    short = pl.when(size > LONGEST).then(pl.concat_str(pieces)).otherwise(text)
    return cells.to_frame().select(short).to_series()
