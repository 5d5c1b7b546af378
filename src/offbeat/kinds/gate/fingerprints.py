"""Hashes that tell whether a value or a row was in an earlier batch, without keeping it."""

from collections.abc import Iterable, Sequence
from functools import reduce

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Ints
from offbeat.data.hashing import Hashes, hash_texts, scrambled
from offbeat.data.variables import as_floats

NONE = np.empty(0, np.uint64)
SKETCHED, RECALLED = 1_000, 31  # the lowest hashes of a batch are kept, for so many batches
MOST_KNOWN = 50_000  # values of one column


def hash_cells(cells: pl.Series) -> Hashes:
    if cells.dtype == pl.String:
        return hash_texts(cells)
    numbers = np.nan_to_num(as_floats(cells), nan=np.inf) + 0.0  # -0 is 0
    return scrambled(numbers.view(np.uint64))


def combined(each: Iterable[Hashes], start: Hashes) -> Hashes:
    return reduce(lambda hashes, more: scrambled(hashes) ^ more, each, start)


def new_and_old(hashes: Hashes, places: Ints, known: Hashes) -> tuple[Bools, Bools]:
    """Mark those that are in no earlier batch, and those that are. `places` gives their batches.

    Once the `known` are too many to keep, a hash above them all is neither.
    """
    distinct, codes = np.unique(hashes, return_inverse=True)
    firsts = np.where(_among(distinct, known), -1, np.iinfo(np.int64).max)
    np.minimum.at(firsts, codes, places)
    is_old = firsts[codes] < places
    return ~is_old & (hashes <= known[-1] if len(known) == MOST_KNOWN else True), is_old


def lowest(hashes: Hashes, most: int) -> Hashes:
    """The lowest hashes are a random sample, and any two batches sample the same rows."""
    return np.asarray(pl.Series(hashes).unique().bottom_k(most).sort().to_numpy())


def recalled(hashes: Hashes, sketches: Sequence[Hashes]) -> tuple[Bools, Bools]:
    """Mark the hashes that the sketches can speak for, and those of them that one has."""
    limits = [one[-1] for one in sketches if len(one) == SKETCHED]
    is_tested = hashes <= min(limits, default=np.iinfo(np.uint64).max)
    is_tested &= any(map(len, sketches))
    is_seen = is_tested.copy()
    is_seen[is_tested] = _among(hashes[is_tested], np.sort(np.concatenate([NONE, *sketches])))
    return is_tested, is_seen


def _among(hashes: Hashes, rising: Hashes) -> Bools:
    return np.asarray(rising.searchsorted(hashes, "right") > rising.searchsorted(hashes))
