"""The order of the rows has no say in their scores or reasons."""

import numpy as np
import polars as pl
import pytest

import offbeat
from offbeat.outliers.tables import METHODS


def assert_same_when_shuffled(frame, **options):
    found = offbeat.find_outliers(frame, all=True, **options).to_polars()
    assert found["flagged"].any()
    for seed in range(2):
        order = np.random.default_rng(seed).permutation(len(frame))
        shuffled = offbeat.find_outliers(frame[order], all=True, **options).to_polars()
        fields = ["flagged", "column", "reasons"]
        assert shuffled.select(fields).equals(found.select(fields)[order])
        np.testing.assert_allclose(shuffled["score"], found["score"][order], rtol=1e-9)


@pytest.mark.parametrize("method", METHODS)
def test_tables(staff, method, monkeypatch):
    monkeypatch.setattr("offbeat.outliers.detectors.checks._MOST_ROWS", len(staff) // 2)
    assert_same_when_shuffled(staff, method=method)


def test_accounts(staff):
    assert_same_when_shuffled(staff, by="role")


def test_baskets():
    rng = np.random.default_rng(0)
    baskets = [rng.choice(40, rng.integers(1, 6)).tolist() for _ in range(5000)]
    assert_same_when_shuffled(pl.Series([*baskets, list(range(90))]))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("tables/hypothyroid.csv", {}),
        ("cards/one_user.csv", {"by": "User,Card", "time": "Year,Month,Day,Time"}),
    ],
)
def test_public_data(public, name, options):
    assert_same_when_shuffled(pl.read_csv(public / name, infer_schema=False), **options)
