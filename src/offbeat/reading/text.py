"""When two texts are the same value."""

import unicodedata

import polars as pl

_INVISIBLE = "[\u200b\u2060\ufeff\u00ad]"


def tidy(text: str) -> str:
    """As `tidy_cells`, for one text."""
    visible = text.translate(dict.fromkeys(map(ord, _INVISIBLE[1:-1])))
    return " ".join(unicodedata.normalize("NFC", visible).split())


def tidy_cells(cells: pl.Series) -> pl.Series:
    """Drop stray spaces and invisible marks, and give each letter one Unicode form."""
    if not cells.str.contains(r"[^ -~]|^ | $|  ").any():
        return cells
    visible = cells.str.replace_all(_INVISIBLE, "").str.normalize("NFC")
    return visible.str.replace_all(r"\s+", " ").str.strip_chars()
