"""Sequences that are written as strings of letters: DNA, RNA and proteins.

A clean string is in capitals, with `?` for every gap and every letter that is not known for sure.
"""

import re
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from offbeat.data.arrays import Ints, Ragged

DNA, RNA, PROTEIN = "ACGT", "ACGU", "ACDEFGHIKLMNPQRSTVWY"
UNSURE = "?"
_POSITION = re.compile(r"position ([1-9]\d{0,9})")
_CELLS = 1 << 22  # letters at a time, which bounds memory


def position_part(position: int) -> str:
    """Name a position, counted from 1, as the `part` of an item."""
    return f"position {position}"


def position_in(part: str | None) -> int | None:
    found = _POSITION.fullmatch(part or "")
    return int(found[1]) if found else None


def letters_at(strings: pl.Expr, position: int, length: int = 1) -> pl.Expr:
    """Give what clean strings have from a position on, or null unless all of it is known."""
    found = strings.str.slice(position - 1, length)
    is_known = (found.str.len_bytes() == length) & ~found.str.contains(UNSURE, literal=True)
    return pl.when(is_known).then(found)


def as_bytes(strings: pl.Series) -> tuple[Ints, NDArray[np.uint8]]:
    """Give the strings' lengths, and their bytes end to end. Null is empty."""
    lengths = strings.str.len_bytes().fill_null(0).to_numpy().astype(np.int64)
    return lengths, np.frombuffer(strings.str.join().cast(pl.Binary).item(), np.uint8)


def encode_letters(strings: pl.Series, letters: str) -> Ragged:
    """Give each letter's place in the alphabet, or -1."""
    places = np.full(256, -1, np.int32)
    places[list(letters.encode())] = np.arange(len(letters))
    lengths, content = as_bytes(strings)
    return Ragged.from_lengths(lengths, places[content])


def as_matrix(strings: pl.Series, letters: str, width: int) -> Ints:
    """As `encode_letters`, with a line for each string, cut or padded to one width."""
    even = strings.fill_null("").str.slice(0, width).str.pad_end(width, UNSURE)
    return encode_letters(even, letters).values.reshape(len(strings), width)


def profile_of(
    strings: pl.Series, letters: str, width: int, weights: NDArray[Any] | None = None
) -> Ints:
    """Count each letter at each position: a position frequency matrix, with a line a letter."""
    weights = np.ones(len(strings)) if weights is None else weights.astype(float)
    counts, step = np.zeros((len(letters), width)), max(_CELLS // max(width, 1), 1)
    for start in range(0, len(strings), step):
        matrix = as_matrix(strings[start : start + step], letters, width)
        counts += [weights[start : start + step] @ (matrix == i) for i in range(len(letters))]
    return counts.astype(np.int64)


def usual_length(strings: pl.Series) -> int:
    return usual_of(strings.str.len_bytes())


def usual_of(all_lengths: pl.Series) -> int:
    """Give the length that nine in ten of some strings have, or 0 if they differ more."""
    lengths, counts = np.unique(all_lengths.drop_nulls(), return_counts=True)
    is_even = len(counts) and 10 * counts.max() >= 9 * counts.sum()
    return int(lengths[counts.argmax()]) if is_even else 0
