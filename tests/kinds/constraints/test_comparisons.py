"""What counts as equal when two columns are compared, and how a breach is written."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import offbeat


def checked(a, b, relation):
    return offbeat.check(pl.DataFrame({"a": a, "b": b}), f"a{relation}b")[0]


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (0.3, 0.1 + 0.2),
        (0.1, 1e6 + 0.1 - 1e6),
        (0.0, 0.1 + 0.2 - 0.3),
        (1e12 + 0.1, np.nextafter(1e12 + 0.1, 0)),
        (np.float32(13.19), np.nextafter(np.float32(13.19), np.float32(14))),
    ],
)
def test_the_rounding_of_arithmetic_is_no_difference(a, b):
    a, b = np.array([a, 2], type(a)), np.array([b, 2], type(b))
    for relation in ("=", "<=", ">="):
        assert checked(a, b, relation)["verdict"] == "holds"
    for relation in ("!=", "<", ">"):
        found = checked(a, b, relation)
        assert found["broken_count"] == 2
        assert " in both " in found["text"]


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (51.507351, 51.507352),
        (123456789012.01, 123456789012.02),
        (1e-12, 0.0),
        (999_999_999_999_998, 999_999_999_999_999),
        (2**60, 2**60 + 1),
        ("x" * 70 + "a", "x" * 70 + "b"),
    ],
)
def test_a_small_difference_is_a_breach_that_shows(a, b):
    text = checked([a], [b], "=")["text"].replace(",", "").replace("'", "")
    assert f"Row 1 has a {a} and b {b}".removesuffix(".0") in text


def test_a_fraction_of_a_second_shows():
    at = datetime(2024, 5, 1, 10, 0, 5)
    text = checked([at + timedelta(milliseconds=20)], [at], "<=")["text"]
    assert "b 2024-05-01 10:00:05 and a 2024-05-01 10:00:05.02" in text


def test_a_discovered_order_is_not_broken_by_rounding():
    rng = np.random.default_rng(0)
    due = rng.integers(100, 9000, 400) / 100
    paid = np.where(rng.random(400) < 0.5, due * 3 / 10 / 0.3, (due * rng.random(400)).round(2))
    assert (paid > due).any()
    texts = [one["text"] for one in offbeat.find_constraints({"due": due, "paid": paid})]
    assert "due is never below paid, with no exception in 400 rows." in texts


@pytest.mark.parametrize("kind", [int, str])
@pytest.mark.parametrize(("relation", "broken"), [("=", 2), ("<=", 1), (">=", 1), ("<", 49)])
def test_long_integers_are_compared_exactly_though_nothing_can_be_mined(kind, relation, broken):
    a = [9 * 10**17 + 7919 * n for n in range(50)]
    b = [a[0] + 1, a[1] - 1, *a[2:]]
    assert checked(list(map(kind, a)), list(map(kind, b)), relation)["broken_count"] == broken
