"""Cells that each list several values, as `tea;jam` and `['tea', 'jam']` do."""

import numpy as np
import polars as pl

from offbeat.reading.columns.tally import Tally
from offbeat.reading.rows import shares_of_places
from offbeat.reading.text import as_text

_SEPARATORS = "|;,"  # where several occur, the later is likelier to be part of the values
_BRACKETED = r"^\s*(?:\[(.*)\]|\{([^:]*)\}|\((\s*['\x22].*?),?\s*\)|frozenset\(\{(.*)\}\))\s*$"
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_LEAST_SHARE = 0.1  # of the cells must list several. With fewer, a combination is a category
_SAMPLE = 2_000  # distinct cells that show how their parts behave


def separator_of(texts: pl.Series, counts: pl.Series | None = None) -> str:
    """Give the strongest separator that is not a rarity beside the others."""
    weights = pl.ones(len(texts), eager=True) if counts is None else counts
    seen = {one: weights.filter(texts.str.contains(one, literal=True)).sum() for one in _SEPARATORS}
    most = float(max(seen.values()))
    return next(one for one, n in seen.items() if n >= _LEAST_SHARE * most and (n or one == ","))


def split_cells(cells: pl.Series, separator: str) -> pl.Series:
    """Take lists as they are, and split text. The parts are not yet tidied."""
    if cells.dtype == pl.List:
        return cells
    text = pl.first()
    inner = text.str.replace(_BRACKETED, "${1}${2}${3}${4}")
    quoted = inner.str.extract_all(_QUOTED).list.eval(
        pl.element().str.slice(1).str.head(-1).str.replace_all(r"""\\(['"\\])""", "${1}")
    )
    parts = (
        pl.when(~text.str.contains(_BRACKETED))
        .then(text.str.extract_all(rf"(?:\([^()]*\)|[^{separator}])+"))  # none inside brackets
        .when(inner.str.contains(r"""^\s*['"]"""))
        .then(quoted)
        .otherwise(inner.str.split(","))
    )
    return as_text(cells).to_frame().select(parts.alias(cells.name)).to_series()


def lists_values(texts: Tally, *, named: bool = False) -> bool:
    """Whether cells are lists: their parts recur and change places, as those of titles don't.

    Under a name that says they are lists, it is enough that nothing shows otherwise.
    """
    if not texts.values.str.contains(r"[|;,\[]").any():
        return False
    if (
        texts.values.filter(texts.values.str.contains("[|;,]")).str.contains(r"^-?\d+,\d+$").all()
        and not texts.values.str.contains(r"\[").any()
    ):
        return False  # decimal commas
    frame = pl.DataFrame({"text": texts.values, "n": texts.counts})
    sample = frame.top_k(_SAMPLE, by=["n", "text"])
    lists = split_cells(sample["text"], separator_of(texts.values, texts.counts)).to_list()
    rows = [list(filter(None, map(str.strip, parts))) for parts in lists]
    parts = [part for row in rows for part in row]
    several = np.average([len(row) > 1 for row in rows], weights=sample["n"])
    moving, staying = shares_of_places(rows)
    if sample["text"].str.contains(r"""^\s*(frozenset\()?[\[({]\s*(['"][^:]*$|[\])}]$)""").all():
        return named or not len(set(parts)) == len(parts) > _SAMPLE / 100
    if named:
        return bool(several) and (moving > 0 or staying * len(parts) < _SAMPLE / 100)
    is_uneven = len(set(map(len, rows))) > 1
    recur = 2 * len(set(parts)) <= len(parts)
    return bool(several >= _LEAST_SHARE) and moving >= 0.5 and recur and is_uneven
