"""Columns that rise and fall with another, as a count of days does with a date."""

import numpy as np
import polars as pl

from offbeat.engine.minable import Minable

_SAMPLE = 2_000  # rows: plenty to tell a correlation this high
_FEWEST_VALUES = 10  # a column with fewer is more of a category
_CORRELATION = 0.99  # Spearman's; a little short of 1, for ties and rounding


def copied_columns(data: Minable) -> dict[str, str]:
    """Map each column that says what a date or an earlier number does to that column."""
    if not data.sort.has_cells:
        return {}
    mined = set(data.items.frame["column"])
    names = [one.name for kind in ("date", "number") for one in data.columns if one.kind == kind]
    sample = data.sample(_SAMPLE)
    ranks = {
        name: sample[name].rank().cast(pl.Float64).to_numpy()
        for name in names
        if name in mined and sample[name].n_unique() >= _FEWEST_VALUES
    }
    ranks = {name: one for name, one in ranks.items() if np.isnan(one).mean() <= 1 - _CORRELATION}
    if len(ranks) < 2:
        return {}
    names = list(ranks)
    filled = np.nan_to_num(list(ranks.values()), nan=sample.height / 2)
    alike = np.abs(np.corrcoef(filled)) >= _CORRELATION
    return {names[i]: names[first] for i, first in enumerate(alike.argmax(axis=1)) if first < i}
