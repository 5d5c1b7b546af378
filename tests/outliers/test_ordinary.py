"""What only looks odd: dates between busy days, values that somebody chose, and unknowns."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest


def ledger(seed, closings, hours=False):
    """A year's postings, most of them on its closing days."""
    rng = np.random.default_rng(seed)
    days = np.append(rng.integers(366, size=40), rng.choice(closings, 2_000)).astype(float)
    days += hours * rng.uniform(0.35, 0.7, len(days))
    return pl.DataFrame(
        {
            "date": [datetime(2024, 1, 1) + timedelta(day) for day in days],
            "half": np.where(days < 183, "first", "second"),
            "amount": rng.lognormal(4, 0.4, len(days)).round(2),
        }
    )


@pytest.mark.parametrize("hours", [False, True])
@pytest.mark.parametrize(
    "closings", [[90, 181, 273, 273], [90, 90, 181, 273], [150, 151, 152, 153]]
)
@pytest.mark.parametrize("seed", range(3))
def test_dates_that_run_on_are_not_odd(seed, closings, hours, flagged):
    found = flagged(ledger(seed, closings, hours)).values()
    assert not [one["text"] for one in found if one["reasons"][0].startswith("date is")]


@pytest.mark.parametrize(
    "years", [[2023], [2026], [2014], [1924, 1999, 2004, 2014, 2034, 2042, 2099]]
)
def test_wrong_years_are_odd_and_do_not_vouch_for_each_other(years, flagged):
    table = ledger(0, [90, 181, 273, 273]).drop("half")
    table = table.with_columns(
        date=table["date"].scatter(range(len(years)), [datetime(year, 5, 30) for year in years])
    )
    found = flagged(table)
    assert {row for row, one in found.items() if one["column"] == "date"} >= set(range(len(years)))


def trial(doses):
    dose = np.repeat(doses, 10)
    response = 50 - 8 * np.log1p(dose) + np.random.default_rng(0).normal(0, 6, len(dose))
    return pl.DataFrame({"dose": dose, "response": response.round()})


@pytest.mark.parametrize("top", [5, 500])
def test_no_value_is_odd_among_equally_common_ones(top, flagged):
    doses = [*np.linspace(0, 0.75, 14).round(3), top]
    assert not flagged(trial(doses).select("dose"))
    assert "dose" not in [one["column"] for one in flagged(trial(doses)).values()]
    slip = pl.DataFrame({"dose": [1e6]})
    assert list(flagged(pl.concat([slip, trial(doses).select("dose")]))) == [0]


@pytest.mark.parametrize("others", ["b", "bc"])
def test_a_row_is_not_odd_for_what_its_unknown_might_be(others, flagged):
    rng = np.random.default_rng(0)
    columns = {name: rng.normal(0, 1, 400).round(2) for name in others}
    a = rng.normal(0, 1, 400).round(2)
    a[:4], columns["b"][:4] = -40, [1.501, 1.502, 1.503, 1.504]
    a[4:8], columns["b"][4:8] = np.nan, columns["b"][:4]
    assert set(flagged(pl.DataFrame(columns | {"a": a}, nan_to_null=True))) == {0, 1, 2, 3}
