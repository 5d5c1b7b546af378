"""Measures of a rule X → Y, each from its 2×2 table. docs/measures.md has the formulas."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from offbeat.engine.running import refuse_fork
from offbeat.errors import OptionError
from offbeat.options.values import whole_number
from offbeat.stats.significance import log_p_values, wilson

# Differences of products are taken in whole numbers, so a measure that is exactly at a
# user's threshold is not rounded past it.
_both, _x, _y, _n = (
    pl.col(name) for name in ("count", "antecedent_count", "consequent_count", "known_count")
)
_only_x, _only_y = _x - _both, _y - _both
_neither = _n - _x - _only_y
_excess = _both * _n - _x * _y
_margins = (_x * (_n - _x)).cast(pl.Float64) * (_y * (_n - _y))
_low, _high = wilson(_both, _x)


def _fisher_p(counts: pl.Series) -> pl.Series:
    return pl.Series(np.exp(log_p_values(*(c.to_numpy() for c in counts.struct.unnest()))))


MEASURES = {
    "support": _both / _n,
    "confidence": _both / _x,
    "lift": (_both * _n) / (_x * _y),
    "leverage": _excess / (_n * _n),
    "conviction": (_x * (_n - _y)) / (_n * _only_x),
    "certainty_factor": pl.when((_excess == 0) & (_x > 0))
    .then(0.0)
    .otherwise(_excess / (_x * pl.when(_excess > 0).then(_n - _y).otherwise(_y))),
    "odds_ratio": (_both * _neither) / (_only_x * _only_y),
    "phi": _excess / _margins.sqrt(),
    "chi_squared": _excess.cast(pl.Float64) ** 2 * _n / _margins,
    "fisher_p": pl.struct(_both, _x, _y, _n).map_batches(_fisher_p, pl.Float64),
    "jaccard": _both / (_x + _only_y),
    "cosine": _both / (_x * _y).sqrt(),
    "all_confidence": _both / pl.max_horizontal(_x, _y),
    "max_confidence": _both / pl.min_horizontal(_x, _y),
    "kulczynski": (_both * (_x + _y)) / (2 * _x * _y),
    "imbalance_ratio": (_x - _y).abs() / (_x + _only_y),
    "zhang": _excess / pl.max_horizontal(_both * (_n - _x), _x * _only_y),
    "confidence_low": _low,
    "confidence_high": _high,
}


def with_measures(frame: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
    """Add the named measures that a frame of rules lacks. One that is 0/0 is null."""
    if not (missing := {name: MEASURES[name] for name in names if name not in frame.columns}):
        return frame
    # In one step, `fill_nan` would work out each measure again for its test.
    return frame.with_columns(**missing).with_columns(pl.col(*missing).fill_nan(None))


def measures(both: int, only_a: int, only_b: int, neither: int) -> dict[str, Any]:
    """Give every measure of A → B from the four counts of rows. One that is 0/0 is None.

    Args:
        both: The rows with A and B.
        only_a: Those with A and not B.
        only_b: Those with B and not A.
        neither: The rest.

    >>> measures(both=30, only_a=10, only_b=20, neither=140)["lift"]
    3.0
    """
    refuse_fork()
    counts = {"both": both, "only_a": only_a, "only_b": only_b, "neither": neither}
    both, only_a, only_b, neither = (whole_number(*pair, least=0) for pair in counts.items())
    if (known := both + only_a + only_b + neither) >= 2**31:
        raise OptionError("The four counts must add up to less than 2,147,483,648.")
    table = pl.DataFrame(
        {
            "count": [both],
            "antecedent_count": [both + only_a],
            "consequent_count": [both + only_b],
            "known_count": [known],
        }
    )
    return with_measures(table, MEASURES).select(MEASURES.keys()).row(0, named=True)
