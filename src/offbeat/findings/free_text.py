"""Text that was typed into a column of numbers or dates. It may say anything, so it gets an alias.

Such a column is a category if it has few values. Its texts are judged by their forms, in which 0
stands for any number.
"""

import re
from collections.abc import Collection

import polars as pl

from offbeat.engine.minable import Minable

_NUMBER = r"-?\d[\d.,]*"
_MEASURE = r"^\P{L}*0\P{L}*\p{L}*\P{L}*$"  # as `0`, `0 mg` or `0 Feb 0`
_TELLING = r"[^\W\d]|0.*0"  # a letter, or several numbers
_FEWEST, _USUAL = 3, 20  # rows that make a form usual. Between these, a tenth of the table does


def usual_forms(data: Minable) -> dict[str, list[str]]:
    """Give them for each column that is mostly numbers or dates, and has free text too."""
    if not data.sort.has_cells:
        return {}
    # A baseline's values are items too, and say what is usual even where no new row has them.
    values = data.items.frame.with_columns(rows=data.item_counts + 1).filter(
        pl.col("value").is_not_null(), pl.all_horizontal(pl.col("closed", "part").is_null())
    )
    form, rows = pl.col("form"), pl.col("rows")
    forms = (
        values.group_by("column", form=pl.col("value").str.replace_all(_NUMBER, "0"))
        .agg(rows.sum())
        .with_columns(is_usual=rows >= (rows.sum().over("column") / 10).clip(_FEWEST, _USUAL))
        .group_by("column")
        .agg(
            form.filter("is_usual"),
            are_measures=2 * rows.filter(form.str.contains(_MEASURE)).sum() > rows.sum(),
            has_text=(~pl.col("is_usual") & form.str.contains(_TELLING)).any(),
        )
    )
    return dict(forms.filter("are_measures", "has_text").sort("column")["column", "form"].rows())


def is_free_text(text: str, usual: Collection[str]) -> bool:
    form = re.sub(_NUMBER, "0", text.strip("'"))  # a sentence may have put it in quotes
    return form not in usual and re.search(_TELLING, form) is not None
