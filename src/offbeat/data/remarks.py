"""Text that was typed into a column of numbers or dates. It may say anything, so it is not quoted.

Texts are judged by their forms, in which 0 stands for any number.
"""

import polars as pl

FREE_TEXT = "free text"  # what stands for any such text
_NUMBER = r"-?\d[\d.,]*"
_MEASURE = r"^\P{L}*0\P{L}*\p{L}*\P{L}*$"  # as `0`, `0 mg` or `0 Feb 0`
_REMARK = r"\p{L}|0.*0"  # a letter, or several numbers
_USUAL = 20  # rows, or a tenth of a small table: so many that they can be a row's peers


def usual_forms(texts: pl.Series, counts: pl.Series) -> tuple[str, ...] | None:
    """Give the usual forms of a column's distinct texts, if most of its cells are measures."""
    tally = pl.DataFrame({"form": texts.str.replace_all(_NUMBER, "0"), "rows": counts})
    total = counts.sum()
    if 2 * counts.filter(tally["form"].str.contains(_MEASURE)).sum() <= total:
        return None
    forms, rows = tally.group_by("form").sum()
    return tuple(forms.filter(rows >= min(_USUAL, float(total) / 10)).sort())


def remarks_among(texts: pl.Series, usual: tuple[str, ...] | None) -> dict[str, str]:
    """Map to FREE_TEXT those of some distinct texts that are in no usual form."""
    if usual is None:
        return {}
    forms = texts.str.replace_all(_NUMBER, "0")
    return dict.fromkeys(texts.filter(forms.str.contains(_REMARK) & ~forms.is_in(usual)), FREE_TEXT)
