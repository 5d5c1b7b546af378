"""Figures, pieces and likelihoods agree with references that share no code with them."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings

from benchmarks.trends import binary_segmentation, change_points
from offbeat import find_trends
from offbeat.kinds.trends import pieces
from tests.kinds.trends.worlds import eventful, noise
from tests.naive import trends as naive
from tests.strategies import SEEDS


@settings(max_examples=6, deadline=None)
@given(SEEDS)
def test_figures_and_rows_match_brute_force(seed):
    table = eventful(seed)
    rows, found = table.to_dicts(), find_trends(table, all=True)
    assert len(found) >= 5
    every = naive.days(str(table["date"].min()), str(table["date"].max()))
    # The first and the last day may be set aside.
    for place, one in enumerate(found):
        if one["form"] in ("spike", "gap"):  # what is usual comes from some days on both sides
            sides = [(naive.days(one["start"], one["end"]), "after")]
        else:
            sides = [
                (
                    [
                        d
                        for d in naive.days(*span)
                        if naive.is_at(d, one["cycle"], one[f"{side}_at"])
                    ],
                    side,
                )
                for span, side in ((one["spans"][:2], "before"), (one["spans"][2:], "after"))
            ]
        for days, side in sides:
            figure, count = naive.figure(rows, one, days)
            assert set(days) <= set(every)
            assert one[side] == pytest.approx(figure, rel=1e-9), one["text"]
        assert one["count"] == count
        if one["statistic"] in ("rows", "mean") and one["form"] in ("shift", "spike"):
            assert (
                len(found.rows(place))
                == naive.figure(rows, one, naive.days(one["start"], one["end"]))[1]
            )


@settings(max_examples=25, deadline=None)
@given(SEEDS)
def test_partitions_match_brute_force(seed):
    from offbeat.engine.kernels.series import partition

    rng = np.random.default_rng(seed)
    n, degree = int(rng.integers(6, 15)), int(rng.integers(2))
    y, w, t = rng.normal(size=n).cumsum(), rng.uniform(0.5, 2, n), np.arange(n)
    sums = np.pad(
        np.cumsum([w, w * t, w * t * t, w * y, w * t * y, w * y * y], 1), ((0, 0), (1, 0))
    )
    out = np.zeros((4, 5), np.int64)
    partition(np.ascontiguousarray(sums), np.arange(n + 1), 2 + degree, bool(degree), out)
    for k, cuts in enumerate(out.tolist(), 1):
        assert (cuts[: k + 1] if cuts[k] else None) == naive.best_cuts(y, w, k, degree, 2 + degree)


def test_the_likelihood_is_that_of_arma_noise_as_statsmodels_has_it():
    from statsmodels.tsa.arima_process import arma_acovf

    from offbeat.engine.kernels.series import weigh

    rng, n = np.random.default_rng(0), 30
    line = pieces._Line(np.linspace(-1, 1, n), rng.normal(size=n), rng.uniform(0.5, 2, n), 0)
    lower, pivots, log_sizes = line._factors
    columns, ridges = rng.normal(size=(n, 4)), rng.uniform(0.1, 1, (len(lower), 3))
    out, lags = np.empty((2, len(lower))), np.abs(np.subtract.outer(range(n), range(n)))
    weigh(columns, line.phis, lower, pivots, ridges, out)
    for i, (phi, share) in enumerate(pieces._NOISES.T):
        theta = pieces._AVERAGING * phi * (share == 0) / 2
        moving = arma_acovf([1, -phi], [1, theta], n, (1 - share) * (1 + phi) / 2)[lags]
        covariance = moving + np.diag(share / 2 * np.median(line.sizes) / line.sizes)
        assert log_sizes[i] == pytest.approx(np.linalg.slogdet(covariance)[1], abs=1e-6)
        assert out[:, i] == pytest.approx(
            naive.ridge_regression(columns, covariance, ridges[i]), 1e-6
        )


@pytest.mark.parametrize("seed", range(3))
def test_plain_steps_are_where_ruptures_puts_them(seed):
    values = 20 + np.repeat([0, 6, 2, 9], [70, 90, 60, 80]) + noise(seed, 300, 0.7)
    assert change_points(values) == [70, 160, 220]
    assert change_points(values) == pytest.approx(binary_segmentation(values, 1), abs=1)


def test_the_order_of_rows_and_the_threads_change_nothing():
    table = eventful(1)
    shuffled = table.sample(fraction=1, shuffle=True, seed=1)
    assert find_trends(shuffled, threads=1).sentences() == find_trends(table).sentences()


@settings(max_examples=60, deadline=None)
@given(SEEDS)
def test_odd_tables_give_findings_that_hold_or_none(seed):
    rng = np.random.default_rng(seed)
    n, step = (
        int(rng.choice([2, 7, 12, 40, 300, 2000])),
        int(rng.choice([1, 60, 3600, 86400, 3 * 10**6])),
    )
    times = np.sort(rng.integers(0, rng.choice([3, 9, 50, 900]), n)) if seed % 2 else np.arange(n)
    shape = rng.choice([np.sign, np.exp, np.floor, np.zeros_like, np.negative, np.square])
    values = shape(rng.normal(size=n) + 5 * (np.arange(n) > n * rng.random()))
    table = pl.DataFrame(
        {
            "at": pl.Series((times * step + rng.integers(-(10**9), 10**9)) * 1000).cast(
                pl.Datetime("ms")
            ),
            "amount": np.where(rng.random(n) < rng.choice([0, 0.5]), np.nan, values)
            * 10.0 ** rng.choice([-200, 0, 0, 200]),
            "kind": np.where(rng.random(n) < np.linspace(*rng.choice([0, 0.5, 1], 2), n), "a", "b"),
        },
        nan_to_null=True,
    )
    found = find_trends(table, time="at")
    for place, one in enumerate(found):
        assert one["start"] <= one["end"]
        assert one["before"] != one["after"]
        assert "nan" not in one["text"]
        assert len(found.rows(place)) <= n


def test_the_nile_falls_in_1899():
    from statsmodels.datasets import nile

    [one] = find_trends(nile.load_pandas().data)
    assert (one["form"], one["start"], one["evidence"]) == ("shift", "1899-01-01", "significant")
