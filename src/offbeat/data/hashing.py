"""Hashes of rows by their contents. They are the same on every machine and in every run."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from offbeat.data.arrays import Bools, Floats, Ints, Ragged

Hashes = NDArray[np.uint64]

# Only a row with more items is in `fingerprint_sums`. A smaller set of items that are always
# together is short enough for one finding to name, so it need not be looked for.
LONG_ROW = 50
_BATCH = 10_000  # long rows at a time, which bounds the memory for their copies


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


def hash_lists(lists: Ragged) -> Hashes:
    """Hash each list of ids as a set."""
    sums = np.zeros(len(lists.values) + 1, np.uint64)
    np.cumsum(scrambled(lists.values), out=sums[1:])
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
