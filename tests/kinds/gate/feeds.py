"""A synthetic shop's orders, a day at a time. Weekends have a third of the rows."""

from datetime import datetime, timedelta
from functools import cache

import numpy as np
import polars as pl

START = datetime(2025, 3, 3)  # a Monday
TOWNS = np.array(["Ely", "Rye", "Wells", "Hove"])
ROW = pl.int_range(pl.len())


@cache
def day(number, times=1):
    rng, opening = np.random.default_rng(number), START + timedelta(number, hours=8)
    n = round(times * rng.normal(200, 8) / (3 if opening.weekday() > 4 else 1))
    seconds, depot = np.sort(rng.integers(0, 12 * 3600, n)), rng.integers(0, 40, n)
    quantity, price = rng.integers(1, 6, n), rng.lognormal(3, 0.5, n).round(2)
    ordered = pl.Series([opening + timedelta(seconds=int(one)) for one in seconds])
    return pl.DataFrame(
        {
            "order_id": [f"A-{100_000 + 2_000 * number + row}" for row in range(n)],
            "ordered": ordered.dt.strftime("%F %T"),
            "shipped": (ordered.dt.date() + pl.Series(rng.integers(1, 5, n)) * timedelta(1)).cast(
                str
            ),
            "depot": [f"D{one:02}" for one in depot],
            "town": TOWNS[depot % 4],
            "status": rng.choice(["paid", "open", "void"], n, p=[0.7, 0.25, 0.05]),
            "quantity": quantity,
            "price": price,
            "total": (quantity * price).round(2),
        }
    )


def days(n):
    return [day(number) for number in range(n)]


def where(batch, column, condition, value):
    """Write something else in some of a column's cells."""
    own = pl.when(condition).then(pl.lit(value) if isinstance(value, str) else value)
    return batch.with_columns(own.otherwise(pl.col(column)).alias(column))
