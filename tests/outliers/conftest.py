import numpy as np
import polars as pl
import pytest

import offbeat


@pytest.fixture(scope="session")
def scored():
    """Give every row's score, as a frame."""
    return lambda source, **options: offbeat.find_outliers(source, all=True, **options).to_polars()


@pytest.fixture(scope="session")
def flagged():
    """Give every flagged row by its place, counted from 0, the strangest first."""

    def find(source, **options):
        found = offbeat.find_outliers(source, all=True, top=10**6, **options).to_polars()
        found = found.filter("flagged")
        return {finding["row"] - 1: finding for finding in found.iter_rows(named=True)}

    return find


@pytest.fixture(scope="session")
def staff():
    """A synthetic mixed table with unknowns. Rows 0 to 3 are odd, each in its own way."""
    rng = np.random.default_rng(0)
    size = 1_500
    role = rng.choice(["clerk", "driver", "intern"], size, p=[0.5, 0.4, 0.1]).astype("U10")
    role[:4] = ["clerk", "intern", "driver", "clerk"]
    age = np.where(role == "intern", rng.normal(21, 1.5, size), rng.normal(45, 9, size)).round()
    pay = rng.lognormal(10, 0.3, size).round(2)
    licence = np.where((role == "driver") | (rng.random(size) < 0.3), "yes", "no")
    site = rng.choice(["north", "south"], size).astype("U10")
    pay[0], age[1], licence[2], site[3] = 2_000_000.5, 58, "no", "moon"
    height = [None if i % 7 == 5 else h for i, h in enumerate(rng.normal(170, 8, size).round(1))]
    columns = {"role": role, "age": age, "pay": pay, "licence": licence, "site": site}
    return pl.DataFrame(columns | {"height": height})
