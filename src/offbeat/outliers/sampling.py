"""Seeded samples of rows, which bound the cost of fitting."""

import numpy as np

from offbeat.data.arrays import Ints
from offbeat.data.hashing import Hashes


def sample_of(rows: int, most: int, seed: int) -> Ints:
    """Choose at most `most` of the rows at random, in their own order."""
    if rows <= most:
        return np.arange(rows)
    return np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))


def sample_by_hash(hashes: Hashes, most: int, seed: int) -> Ints:
    """Choose rows by a hash of their contents, so that their order in the source has no say."""
    return np.argsort(hashes)[sample_of(len(hashes), most, seed)]
