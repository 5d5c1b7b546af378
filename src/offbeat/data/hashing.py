"""Hashes of rows by their contents. They are the same on every machine and in every run."""

from typing import Any
from zlib import crc32

import numpy as np
import polars as pl
from numpy.typing import NDArray

from offbeat.data.arrays import Bools, Floats, Ints, Ragged

Hashes = NDArray[np.uint64]

# Only a row with more items is in `fingerprint_sums`. A smaller set of items that are always
# together is short enough for one finding to name, so it need not be looked for.
LONG_ROW = 50
_BATCH = 10_000  # long rows at a time, which bounds the memory for their copies
_LONGEST = 128  # bytes. A longer text is hashed on its own, so that others need no padding


def scrambled(numbers: NDArray[Any], seed: int = 0) -> Hashes:
    """Hash whole numbers, with the steps and constants of the SplitMix64 generator."""
    x = numbers.astype(np.uint64) + np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(x ^ (x >> np.uint64(31)))


def drawn(numbers: Ints, share: float, seed: int = 0) -> Bools:
    """Mark about this share of the numbers, the same ones on any machine."""
    return np.asarray(scrambled(numbers, seed) / 2.0**64 < share)


def hash_rows(matrix: Floats | Ints) -> Hashes:
    hashes = np.zeros(len(matrix), np.uint64)
    for column in matrix.T:
        numbers = np.where(np.isnan(column), np.inf, column.astype(np.float64))  # NaNs can differ
        hashes = scrambled(hashes ^ numbers.view(np.uint64))
    return hashes


def hash_texts(cells: pl.Series) -> Hashes:
    """Polars' own hashes change with its version, so they cannot be saved."""
    lengths = cells.str.len_bytes().fill_null(0).to_numpy()
    n_words = max(-(-min(int(lengths.max(initial=0)), _LONGEST) // 8), 1)
    padded = (cells.fill_null("") + "\0" * 8 * n_words).cast(pl.Binary).bin.slice(0, 8 * n_words)
    words = padded.bin.reinterpret(dtype=pl.Array(pl.UInt64, n_words)).to_numpy()
    # Padding adds nothing, so a text has the same hash beside longer ones.
    each = (scrambled(word, place + 1) * (word > 0) for place, word in enumerate(words.T))
    sums = sum(each, lengths.astype(np.uint64))
    if len(long := np.flatnonzero(lengths > _LONGEST)):
        sums[long] += np.fromiter(map(crc32, cells[long].cast(pl.Binary)), np.uint64)
    return scrambled(sums)


def hash_lists(lists: Ragged) -> Hashes:
    """Hash each list of ids as a set."""
    return hash_lists_of(lists, scrambled(lists.values), ordered=False)


def hash_lists_of(lists: Ragged, hashes: Hashes, *, ordered: bool) -> Hashes:
    """Hash each list, given a hash for each of its values."""
    if ordered:
        hashes = scrambled(hashes ^ scrambled(np.arange(len(hashes)) - lists.offsets[lists.owners]))
    sums = np.zeros(len(hashes) + 1, np.uint64)
    np.cumsum(hashes, out=sums[1:])
    return scrambled(np.diff(sums[lists.offsets]))


def fingerprint_sums(rows: Ragged, n_items: int) -> Hashes:
    """Give for each item the number of long rows that hold it, and the sum of their hashes.

    Both add up over partitions. Two items with the same sum are in the same long rows.
    """
    sums = np.zeros((2, n_items), np.uint64)
    long = np.flatnonzero(rows.lengths > LONG_ROW)
    for start in range(0, len(long), _BATCH):
        some = rows.take(long[start : start + _BATCH])
        np.add.at(sums[0], some.values, np.uint64(1))
        np.add.at(sums[1], some.values, np.repeat(hash_lists(some), some.lengths))
    return sums
