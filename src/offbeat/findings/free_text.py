"""Remarks that were typed among numbers, dates or short answers. They get an alias.

Such a column is a category if it has few values. Its texts are judged by their forms, in which 0
stands for any number.
"""

import re
from typing import NamedTuple

import polars as pl

from offbeat.engine.minable import Minable
from offbeat.reading.columns.numbers import NOT_AVAILABLE

_NUMBER, _WORD = r"-?\d[\d.,]*", r"\S+"
_MEASURE = r"^\P{L}*0\P{L}*\p{L}*\P{L}*$"  # as `0`, `0 mg` or `0 Feb 0`
_TELLING = r"[^\W\d]|0.*0"  # a letter, or several numbers
# A short number with a slip or a unit, a date, or a time. A longer number may be somebody's.
_FIELD, _DIGITS = r"(\d\d?|\d{4})", r"[\dlIOo]"
_SLIP = (
    rf"^\W{{0,2}}{_DIGITS}{{1,6}}([.,]{{1,2}}{_DIGITS}+){{0,2}}\W?"
    r"( ?[a-z]{1,4}(/[a-z]{1,2})?)?$"
    rf"|^({_FIELD}[-/.](\d\d?|[A-Z][a-z]{{2}})[-/.]{_FIELD})?[ T]?(\d\d?(:\d\d){{1,2}})?$"
)
_FEWEST, _USUAL = 5, 20  # rows that make a form usual. Between these, a tenth of the table does
_MEASURES = 0.2  # of the rows make a column of numbers, whose other cells may say "not given"
_NAME = 2  # words that a rare category may have among shorter ones, as New York does


class Usual(NamedTuple):
    """What a column's cells look like: these forms, or others of at most so many words."""

    forms: list[str]
    n_words: int

    def is_free_text(self, text: str) -> bool:
        form = re.sub(_NUMBER, "0", text.strip("'"))  # a sentence may have put it in quotes
        is_long = len(re.findall(_WORD, form)) > self.n_words
        return is_long and form not in self.forms and re.search(_TELLING, form) is not None


def is_remark(text: str, n_rows: int) -> bool:
    """Whether a stray among numbers or dates, which is in so many rows, could say anything."""
    is_harmless = any(re.search(one, text.strip()) for one in (NOT_AVAILABLE, _SLIP))
    return n_rows < _USUAL and not is_harmless


def usual_forms(data: Minable) -> dict[str, Usual]:
    """Give them for each column that has free text too."""
    if not data.sort.has_cells:
        return {}
    # A baseline's values are items too, and say what is usual even where no new row has them.
    values = data.items.frame.with_columns(rows=data.item_counts + 1).filter(
        pl.col("value").is_not_null(), pl.all_horizontal(pl.col("closed", "part").is_null())
    )
    form, rows, is_usual = pl.col("form"), pl.col("rows"), pl.col("is_usual")
    length = form.str.count_matches(_WORD)
    n_words = (
        pl.when(rows.filter(form.str.contains(_MEASURE)).sum() > _MEASURES * rows.sum())
        .then(0)
        .when(2 * rows.filter(is_usual).sum() > rows.sum())
        .then(length.filter(is_usual).max().clip(_NAME))
    )
    found = (
        values.group_by("column", form=pl.col("value").str.replace_all(_NUMBER, "0"))
        .agg(rows.sum())
        .with_columns(is_usual=rows >= (rows.sum().over("column") / 10).clip(_FEWEST, _USUAL))
        .group_by("column")
        .agg(
            form.filter(is_usual),
            n_words=n_words,
            longest=length.filter(~is_usual & form.str.contains(_TELLING)).max(),
        )
        .filter(pl.col("longest") > pl.col("n_words"))
    )
    each = (
        one for one in found.sort("column").rows() if not (data.is_log and one[0] == "template")
    )
    return {name: Usual(forms, most) for name, forms, most, _ in each}
