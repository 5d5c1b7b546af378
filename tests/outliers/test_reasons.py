from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import offbeat
from benchmarks.outliers import synthetic
from offbeat.outliers.features import Feature
from offbeat.text.quoting import reworded
from tests.naive.outliers import verify_all


def test_reasons_are_true(staff, flagged):
    data = offbeat.read(staff)
    verify_all(data, flagged(data))


def test_reasons_against_a_baseline_count_the_baseline(staff, flagged):
    new, old = staff.head(4), staff.tail(-4)
    found = flagged(new, baseline=old)
    assert found[3]["reasons"][0].endswith("and never moon")
    assert sorted(found) == [0, 1, 2, 3]
    verify_all(offbeat.read(new, layout="table"), found, offbeat.read(old))


def test_reasons_count_every_row_when_the_search_used_a_sample(flagged):
    rng = np.random.default_rng(0)
    level = rng.uniform(0, 100, 60_000).round(1)
    load = (level + rng.normal(0, 1, len(level))).round(2)
    level[0], load[0] = 5, 90
    data = offbeat.read(pl.DataFrame({"level": level, "load": load}))
    found = flagged(data)
    assert list(found) == [0]
    verify_all(data, found)


def test_hypothyroid(public, flagged):
    data = offbeat.read(public / "tables/hypothyroid.csv")
    found = flagged(data)
    assert found[622]["reasons"][0].startswith("age is 455, ")
    assert found[1137]["reasons"][0].startswith(
        "age is 75; among the 41 rows with pregnant 'True' "
    )
    assert found[2210]["reasons"][0].startswith(
        "age is 73; among the 41 rows with pregnant 'True' "
    )
    assert len(found) < 0.02 * len(data)
    verify_all(data, found)


def test_census(public, flagged):
    data = offbeat.read(public / "tables/census.csv")
    found = flagged(data)
    assert "sex is Female; among the 19,716 rows with relationship 'Husband'" in found[7109]["text"]
    verify_all(data, dict(list(found.items())[::4]))


@pytest.mark.parametrize("method", ["auto", "statistical", "distance", "density"])
def test_a_row_odd_as_a_whole_is_blamed_on_the_columns_that_clash(method, flagged):
    points = np.random.default_rng(0).normal(size=(2_000, 3))
    points[:, 1] = points[:, 0] + points[:, 1] / 20
    points[0] = [2.4, -2.4, 0]
    data = offbeat.read(synthetic.frame(points))
    found = flagged(data, method=method)
    (reason,) = found[0]["reasons"]
    assert "x0" in reason
    assert "x1" in reason
    verify_all(data, found)


def test_a_number_between_clusters_is_said_to_be_in_a_gap(flagged):
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 2 * np.pi, 1_500)
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) + rng.normal(0, 0.03, (1_500, 2))
    ring[0] = 0
    data = offbeat.read(synthetic.frame(ring))
    found = flagged(data)
    assert ", but over -0." in found[0]["reasons"][0]
    verify_all(data, found)


def test_a_subgroup_is_named_only_where_it_adds_something(flagged):
    rng = np.random.default_rng(0)
    role = rng.choice(["clerk", "guard"], 3_000)
    pay = np.where(role == "clerk", 100, 104) + rng.normal(0, 2, len(role)).round(1)
    # Most rows have no nights, yet a guard's are ordinary.
    nights = np.where((role == "guard") & (rng.random(len(role)) < 0.08), 5.0, 0.0)
    role[:2], pay[0], nights[:2] = "clerk", 400, [0, 5]
    found = flagged(pl.DataFrame({"role": role, "pay": pay, "nights": nights}))
    assert found[0]["reasons"][0].startswith("pay is 400, where it is usually")
    assert "; among the" in found[1]["reasons"][0]


def test_dates_are_judged_and_written_as_dates(flagged):
    days = [datetime(2024, 1, 1) + timedelta(7 * (i % 50) + i // 50 % 5) for i in range(600)]
    days[0], days[1] = datetime(1924, 3, 4), datetime(2024, 3, 3)
    found = flagged(pl.DataFrame({"posted": days, "kind": ["a", "b", "b"] * 200}))
    assert found[0]["reasons"][0].startswith("posted is 1924-03-04, where it is usually 2024-01")
    assert found[1]["reasons"][0].startswith("the weekday of posted is Sunday; ")
    assert [f["column"] for f in found.values()] == ["posted", "posted"]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.0, "0"),
        (100.0, "100"),
        (2024.0, "2024"),
        (1e50, "1e+50 or more"),
        (0.1 + 0.2, "0.3"),
        (-1234567.89, "-1,234,567.89"),
    ],
)
def test_numbers_are_written_as_people_write_them(value, text):
    assert reworded(Feature("x", "number").quote(value)) == text


def test_new_rows_may_be_later_than_their_baseline(flagged):
    def posted(days):
        return pl.DataFrame({"posted": days, "sum": np.linspace(10, 20, len(days))})

    old = posted([datetime(2024, 1, 1) + timedelta(i % 28) for i in range(280)])
    new = posted([datetime(2024, 9, 2), datetime(2099, 9, 2), datetime(2020, 9, 2)])
    assert sorted(flagged(new, baseline=old)) == [1, 2]
