"""Recognise strings of DNA, clean them, and choose the positions that are worth mining."""

import re

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints
from offbeat.data.letters import DNA, PROTEIN, RNA, UNSURE, as_bytes, profile_of, usual_length

MOST_POSITIONS = 100  # of one column. Each is mined like a column, and wide tables are slow
_BASES = r"(?i)^\s*[ACGTUNXRYKMSWBDHV.-]+\s*$"  # with IUPAC's codes for doubt, masks and gaps
_SHORTEST = 10  # letters. Words can be spelled with those codes, but not such long ones
_SAMPLE = 1_000  # strings
# Two records of an alignment agree in this share of their positions, and unrelated DNA in a
# quarter. Gaps show that someone has aligned them, so then less will do.
_IDENTITY, _IDENTITY_WITH_GAPS = 0.7, 0.35


def looks_like_bases(text: str) -> bool:
    return len(text) >= _SHORTEST and re.fullmatch("(?i)[ACGTUNX-]+", text) is not None


def are_bases(texts: pl.Series) -> bool:
    """Whether texts are strings of DNA or RNA, but for a few."""
    if texts.dtype != pl.String:
        return False
    some = (texts.drop_nulls() if texts.has_nulls() else texts)[:_SAMPLE]
    # The first few are looked at without Polars, since nearly every column fails there.
    if not any(
        len(text) >= _SHORTEST and re.match(_BASES, text[:_SAMPLE]) for text in some[:30].to_list()
    ):
        return False
    if np.median(some.str.len_bytes()) < _SHORTEST:
        return False
    fits = some.filter(some.str.head(_SAMPLE).str.contains(_BASES))
    # X with only a few other letters is a secret that was blanked out, such as XXXX-XXXX-XXAB.
    is_blanked = (fits.str.count_matches("(?i)[A-WYZ]") < _SHORTEST).all()
    is_blanked &= fits.str.contains("[Xx]").any()
    return 10 * len(fits) >= 9 * len(some) and not is_blanked and letters_of(fits) != PROTEIN


def letters_of(strings: pl.Series) -> str:
    """Give the alphabet: that of proteins, unless nine in ten letters, but N and X, are bases."""
    content = as_bytes(strings.head(_SAMPLE))[1]
    counts = np.bincount(content[:: len(content) // 100_000 | 1], minlength=128)
    seen = {chr(code): int(counts[code] + counts[code + 32]) for code in range(65, 91)}
    if 10 * sum(seen[base] for base in "ACGTU") < 9 * (sum(seen.values()) - seen["N"] - seen["X"]):
        return PROTEIN
    return RNA if seen["U"] > seen["T"] else DNA


def clean_strings(texts: pl.Series, letters: str) -> pl.Series:
    """Drop spaces and line numbers, and mark what is not sure. Small letters only mark repeats."""
    texts = texts.str.to_uppercase()
    if not texts.str.contains(f"[^{letters}]").any():
        return texts
    if letters != PROTEIN:
        texts = texts.str.replace_all("[TU]", letters[-1])
    return texts.str.replace_all(r"[\s\d]+", "").str.replace_all(f"[^{letters}]", UNSURE)


def are_aligned(strings: pl.Series) -> bool:
    """Whether strings of one length mostly agree position by position."""
    some = strings.head(_SAMPLE)
    if len(some) < 3:
        return False
    letters = letters_of(some)
    counts = profile_of(clean_strings(some, letters), letters, len(some[0] or ""))
    known = counts.sum(axis=0)
    least = _IDENTITY_WITH_GAPS if some.str.contains("-", literal=True).any() else _IDENTITY
    return bool((counts * (counts - 1)).sum() > least * (known * (known - 1)).sum())


def varying_positions(strings: pl.Series, letters: str, weights: Ints) -> Ints:
    return varying_in(profile_of(strings, letters, usual_length(strings), weights))


def varying_in(counts: Ints) -> Ints:
    """Give the positions, from 1, where two rows or more are unlike the rest, most varied first."""
    others = counts.sum(axis=0) - counts.max(axis=0)
    return np.argsort(-others, kind="stable")[: np.count_nonzero(others > 1)] + 1
