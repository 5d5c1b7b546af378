"""Tables in which known things happen."""

from datetime import date, timedelta

import numpy as np
import polars as pl

from benchmarks.trends import orders

FIRST = date(2021, 1, 4)  # a Monday
DATE, SHOP, CHANNEL = map(pl.col, ("date", "shop", "channel"))


def day(n):
    return FIRST + timedelta(int(n))


def quiet(seed=0, n_days=300, rate=40, **noise):
    return orders(seed, n_days=n_days, rate=rate, **noise)


def raised(table, where, times=1.5):
    return table.with_columns(pl.when(where).then(pl.col("amount") * times).otherwise("amount"))


def daily(values, **more):
    return pl.DataFrame({"date": [day(i) for i in range(len(values))], "value": values, **more})


def noise(seed, n, scale=1.0):
    return np.random.default_rng(seed).normal(0, scale, n)


def eventful(seed):
    """Quiet weekends, and one event each of five other sorts, on days that differ with the seed."""
    a, b, c, d, e = np.random.default_rng(seed).permutation([60, 100, 140, 180, 220]) // 7 * 7
    table = quiet(seed, weekend=0.4, rate=60).with_columns(draw=pl.int_range(pl.len()) % 10)
    table = raised(table, (SHOP == "York") & (day(a) <= DATE), 2)
    table = table.filter(~((SHOP == "Leeds") & DATE.is_between(day(b), day(b + 17))))
    table = table.with_columns(
        status=pl.when((day(c) <= DATE) & (pl.col("draw") == 0))
        .then(pl.lit("lost"))
        .otherwise("status"),
        courier=pl.when((day(d) > DATE) | (pl.col("draw") < 4)).then("courier"),
    )
    extra = (
        table.filter(SHOP == "Hull").sample(150, seed=seed).with_columns(date=pl.lit(day(e + 1)))
    )
    extra = extra.with_columns(
        status=pl.when(pl.col("status") == "lost").then(pl.lit("paid")).otherwise("status")
    )
    return pl.concat([table, extra]).drop("draw").sort("date", maintain_order=True)
