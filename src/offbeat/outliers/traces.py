"""What a row is flagged for, in a form that lets rows with one cause become one finding."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats


class Trace(NamedTuple):
    """The phrases follow "Another 62 rows stand out for", and quote no cell."""

    key: str  # rows that agree in this and in `cause` are one finding
    cause: str  # "that value of educ"
    family: str | None = (
        None  # "high values of delay". Many causes of one family are one finding too
    )
    column: str | None = None  # the one to blame
    is_plain: bool = False  # the value is odd among all rows
    sign: str | None = None  # what raised the alarm, where a short list should show each sort
    # What is at fault, as in `Reason`:
    position: int | None = None
    item: str | None = None


_TYPES = (pl.String, pl.String, pl.String, pl.String, pl.Boolean, pl.String, pl.Int64, pl.String)


def frame_of(
    traces: Sequence[Trace], times: Floats | None = None, money: tuple[str, Floats] | None = None
) -> pl.DataFrame:
    """`times` are seconds since 1970, and `money` is a column's name and its values."""
    unknown = np.full(len(traces), np.nan)
    name, amounts = money or (None, unknown)
    return pl.DataFrame(traces, dict(zip(Trace._fields, _TYPES, strict=True)), orient="row").hstack(
        [
            pl.Series("time", unknown if times is None else times, nan_to_null=True),
            pl.Series("amount", amounts, nan_to_null=True),
            pl.Series("amount_column", [name] * len(traces), pl.String),
        ]
    )
