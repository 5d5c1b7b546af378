from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import offbeat
from benchmarks.outliers.synthetic import premiums
from offbeat.data.bins import Bins
from offbeat.outliers.features import SMALLEST_SUBGROUP, Feature
from tests.naive.outliers import verify_all


@pytest.mark.parametrize("edge", [40, 40.1234567])
def test_subgroups_are_the_users_ranges(edge, flagged):
    table = premiums()
    data = offbeat.read(table, cuts={"age": [edge]})
    found = flagged(data)
    older = (table["age"] > edge).sum()
    assert list(found) == [0]
    assert f"among the {older:,} rows with age over {edge} it is" in found[0]["reasons"][0]
    verify_all(data, found)


def test_a_baseline_is_cut_at_the_users_edges(flagged):
    new, old = premiums().head(5), premiums().tail(-5)
    found = flagged(new, baseline=old, cuts="age=40")
    assert list(found) == [0]
    assert "baseline rows with age over 40 it is" in found[0]["reasons"][0]
    verify_all(offbeat.read(new, layout="table"), found, offbeat.read(old))


def test_a_range_is_named_even_where_it_holds_one_value(flagged):
    table = premiums().with_columns(age=pl.when(pl.col("age") > 40).then(50).otherwise(30))
    # A second column that goes with the age shows which of the two cells is wrong.
    table = table.with_columns(band=pl.when(age=50).then(pl.lit("B")).otherwise(pl.lit("A")))
    assert "with age over 40 it is" in flagged(table, cuts="age=40")[0]["reasons"][0]
    assert "with age 50 it is" in flagged(table)[0]["reasons"][0]


def test_cuts_do_not_change_how_a_columns_own_values_are_judged(staff, flagged):
    assert flagged(staff, cuts="age=90")[1]["reasons"] == flagged(staff)[1]["reasons"]


def test_dates_are_cut_at_the_users_edges(flagged):
    days = [datetime(2024, 3, 1) + timedelta(age - 40) for age in premiums()["age"]]
    found = flagged(premiums().select("premium", joined=pl.Series(days)), cuts="joined=2024-03-01")
    assert "rows with joined after 2024-03-01 it is" in found[0]["reasons"][0]


@pytest.mark.parametrize(("width", "unit"), [(400 * 86_400, 86_400), (5 * 86_400, 3_600)])
def test_ranges_of_dates_have_round_edges(width, unit):
    seconds = 1_700_000_123 + np.random.default_rng(0).uniform(0, width, 5_000).round()
    edges = [edge for edge, _ in Feature("at", "date").with_bins(seconds).bins.edges]
    assert len(edges) == 11
    assert all(edge % unit == 0 for edge in edges)


def test_a_stray_value_or_a_spike_leaves_no_sliver_of_a_range():
    values = np.concatenate([np.zeros(2_000), np.arange(1.0, 200), [1e6]])
    feature = Feature("paid", "number").with_bins(values)
    sizes = np.bincount(feature.places(values), minlength=feature.size)
    assert sizes[0] == 2_000
    assert sizes.min() >= SMALLEST_SUBGROUP


def test_small_ranges_are_joined_to_their_neighbours():
    values, counts = np.arange(1.0, 6), np.array([1, 9, 10, 10, 1])
    assert Bins.at([1, 2, 3, 4]).merged(values, counts, 10) == Bins.at([2, 3])
