"""When each row happened, whichever columns say so."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats
from offbeat.data.durations import DAY, HOUR, MINUTE
from offbeat.data.variables import as_floats

# What a column gives. A clock is a time of day, and a number is a time with no calendar.
Gives = Literal["date", "clock", "year", "month", "day", "hour", "minute", "number"]
_SECONDS = {"hour": HOUR, "minute": MINUTE}
_SOME_YEAR = 2000  # for months that have none. It has a 29 February


@dataclass(frozen=True)
class Timeline:
    columns: tuple[str, ...]
    gives: tuple[Gives, ...]
    months: tuple[tuple[str, int], ...] = ()  # the number of each name, if months are in words

    @property
    def has_calendar(self) -> bool:
        return self.gives != ("number",)

    @property
    def is_cycle(self) -> bool:
        """Whether it comes round again, as bare months do. Then no row is known to be earlier."""
        return self.gives[0] not in ("date", "year", "number")

    def moments(self, table: pl.DataFrame) -> Floats:
        """Give each row's seconds since 1970, or else its number. NaN is unknown."""
        of = {
            gives: self._numbers(table.get_column(name).alias(""))
            for name, gives in zip(self.columns, self.gives, strict=True)
        }
        if "number" in of:
            return of["number"]
        within = sum(of[part] * size for part, size in _SECONDS.items() if part in of)
        if "clock" in of:
            within = within + of["clock"] % DAY
        if "date" in of:
            # A row with a date but no time of day is still on that day.
            return np.asarray(of["date"] + np.nan_to_num(within))
        return np.asarray(_days(of, table.height) + within)

    def _numbers(self, cells: pl.Series) -> Floats:
        if self.months and cells.dtype == pl.String:
            named = cells.replace_strict(dict(self.months), default=None, return_dtype=pl.Float64)
            cells = named.fill_null(cells.cast(pl.Float64, strict=False))
        return as_floats(
            cells if cells.dtype.is_temporal() else cells.cast(pl.Float64, strict=False)
        )


def _days(of: dict[Gives, Floats], n_rows: int) -> Floats:
    """Give the start of each row's day. A year's fraction counts twelfths as months."""
    ones = np.ones(n_rows)
    year, month, day = of.get("year", ones * _SOME_YEAR), of.get("month", ones), of.get("day", ones)
    year = np.where(year < 100, year + 1900, year)
    months = (year - 1970) * 12 + month - 1
    is_known = (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31) & (year < 10_000)
    months = np.where(is_known, months, 0)
    # Fractions are rounded when they are saved: 2000.08 is February.
    whole = np.floor(months + 0.1)
    starts = whole.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)
    rest = months - whole
    days = starts + day - 1 + np.where(rest > 0.1, np.floor(rest * 365.25 / 12), 0)
    return np.where(is_known, days * DAY, np.nan)
