import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.neighbors import LocalOutlierFactor, NearestNeighbors

import offbeat
from benchmarks.outliers import synthetic
from offbeat.data.schema import Column, Schema
from offbeat.engine.running import Run
from offbeat.outliers.tables import METHODS, fit_table
from tests.naive import outliers as naive


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", ["normal", "log-normal", "categorical"])
def test_clean_data_has_next_to_no_outliers(kind, method, flagged):
    assert len(flagged(synthetic.clean(kind, 3_000, 4, seed=1), method=method)) <= 3


@pytest.mark.parametrize("columns", [4, 15])
def test_distance_and_density_agree_with_scikit_learn(rng, columns, scored):
    old, new = rng.lognormal(size=(400, columns)), rng.lognormal(size=(30, columns))
    points, fresh = ((rows - old.mean(axis=0)) / old.std(axis=0) for rows in (old, new))
    neighbours = NearestNeighbors(n_neighbors=20).fit(points)
    factors = LocalOutlierFactor(20, novelty=True).fit(points)
    expected = {
        "distance": (neighbours.kneighbors()[0][:, -1], neighbours.kneighbors(fresh)[0][:, -1]),
        "density": (-factors.negative_outlier_factor_, -factors.score_samples(fresh)),
    }
    for method, (own, frozen) in expected.items():
        np.testing.assert_allclose(scored(old, method=method)["score"], own)
        np.testing.assert_allclose(scored(new, method=method, baseline=old)["score"], frozen)


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.integers(6, 70), st.integers(0, 30))
def test_distance_and_density_agree_with_their_definitions_on_duplicates(seed, size, copies):
    rng = np.random.default_rng(seed)
    points = rng.uniform(size=(size, 2))
    points = np.vstack([points, points[rng.integers(3, size=copies)]])
    table, standard = synthetic.frame(points), naive.standardised(points)
    columns = [Column(name, "number") for name in table.columns]
    for method, expected in [
        ("distance", naive.kth_distances(standard, min(20, len(points) // 3))),
        ("density", naive.outlier_factors(standard, min(20, size // 3))),
    ]:
        scores = (
            fit_table(table, columns, Schema(), method, Run(1))
            .score_table(table, Run(1), own=True)
            .scores
        )
        np.testing.assert_allclose(scores, expected)


@pytest.mark.parametrize("method", ["auto", "statistical", "distance", "density"])
def test_equal_rows_do_not_make_their_neighbour_an_outlier(method, flagged):
    table = pl.DataFrame({"x": [0.0] * 6 + [0.01, *range(10, 20), 100]})
    assert list(flagged(table, method=method, layout="table")) == [17]


@pytest.mark.parametrize("method", ["auto", "statistical", "distance"])
def test_a_remote_clump_does_not_hide_itself(rng, method, flagged):
    points = np.vstack([rng.normal(9, 0.1, (40, 3)), rng.normal(size=(1_500, 3))])
    assert sorted(flagged(points, method=method)) == list(range(40))


@pytest.mark.parametrize("method", ["auto", "statistical"])
def test_a_broken_correlation_is_flagged_and_an_unknown_is_not(rng, method, flagged):
    points = rng.normal(size=(1_000, 1)) + rng.normal(0, 0.1, (1_000, 3))
    points[0] = [1.5, -1.5, 1.5]
    points[1:][points[1:, 0] > 2, 1] = np.nan
    assert list(flagged(points, method=method)) == [0]


@pytest.mark.parametrize("method", ["auto", "distance", "density"])
def test_an_unknown_does_not_put_a_row_between_clusters(rng, method, flagged):
    points = rng.normal(size=(1_000, 2))
    points[::2, 1] += 60
    points[:20, 1] = np.nan
    points[20] = [0, 30]
    assert set(flagged(points, method=method)) <= {20}


def test_density_finds_a_row_that_is_odd_only_locally(rng, flagged):
    points = np.vstack([[[1.5, 1.5]], rng.normal(0, 0.1, (500, 2)), rng.normal(12, 2, (500, 2))])
    assert list(flagged(points, method="density")) == [0]
    assert not flagged(points, method="distance")


def test_auto_finds_a_row_in_the_hole_of_a_ring(rng, flagged):
    angles = rng.uniform(0, 2 * np.pi, 1_500)
    points = np.column_stack([np.cos(angles), np.sin(angles)]) + rng.normal(0, 0.03, (1_500, 2))
    points[0] = 0
    assert list(flagged(points)) == [0]


def test_a_value_in_the_wrong_unit_is_odd_in_ratio(rng, flagged):
    pay = rng.lognormal(11, 0.5, 1_000)
    pay[0] /= 1_000
    assert list(flagged(pl.DataFrame({"pay": pay}), layout="table")) == [0]


def test_a_mostly_zero_column_is_judged_on_the_rest(rng, flagged):
    gain = rng.lognormal(7, 0.5, 2_000) * (rng.random(2_000) < 0.08)
    gain[0] = 1e7
    assert list(flagged(pl.DataFrame({"gain": gain}), layout="table")) == [0]


def test_each_method_finds_its_own_kind(staff, flagged):
    assert sorted(flagged(staff, method="statistical")) == [0, 3]
    assert sorted(flagged(staff, method="categorical")) == [2, 3]
    assert sorted(flagged(staff, method="contextual")) == [1, 2]


def test_a_rule_of_two_conditions_is_found(rng, flagged):
    a, b = rng.random((2, 2_000)) < 0.5
    same = a == b
    same[0] = ~same[0]
    found = flagged(pl.DataFrame({"a": a, "b": b, "same": same}), layout="table")
    assert list(found) == [0]
    assert len(found[0]["reasons"]) == 1


def test_a_long_tail_of_rare_categories_is_ordinary(rng, flagged):
    table = pl.DataFrame({"shop": [f"s{n}" for n in rng.zipf(1.8, 5_000)]})
    assert not flagged(table, layout="table")


def test_a_table_with_nothing_to_judge_says_so():
    found = offbeat.find_outliers(
        pl.DataFrame({"id": [f"r{i}" for i in range(50)]}), layout="table", all=True
    )
    assert len(found) == 50
    assert "No column" in found.notes[0]
