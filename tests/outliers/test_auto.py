import numpy as np
import polars as pl
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

import offbeat
from benchmarks.outliers import synthetic


@pytest.mark.parametrize(
    ("case", "least"),
    [
        (synthetic.clumps, 0.9),
        (synthetic.one_clump, 0.9),
        (synthetic.a_third_apart, 0.75),
        (synthetic.irrelevant_columns, 0.85),
        (synthetic.many_columns, 0.8),
        (synthetic.duplicates, 0.9),
        (synthetic.sparse_flags, 0.8),
    ],
)
def test_the_ranking_holds_up_on_hard_shapes(case, least, scored):
    points, planted = synthetic.labelled(case, seed=0)
    assert roc_auc_score(planted, scored(points)["score"]) >= least


def test_many_unusual_values_outrank_one_rare_value_of_a_sparse_column(scored):
    rng = np.random.default_rng(0)
    rates, sparse = rng.beta(1, 4, (1_000, 12)), np.eye(80)[np.arange(1_000) % 80, :6]
    rates[:20] = rng.uniform(0.5, 0.8, (20, 12))
    found = scored(np.hstack([rates, sparse]))
    assert average_precision_score(np.arange(1_000) < 20, found["score"]) > 0.9


def test_a_category_counts_in_the_distance_between_rows(scored):
    rng = np.random.default_rng(0)
    is_big = np.arange(40) % 2 == 1
    size = np.where(is_big, 10, 0) + rng.normal(size=40)
    is_big[0] = True  # neither value is rare, and the table is too small for subgroups
    table = pl.DataFrame({"size": size, "kind": np.where(is_big, "big", "small")})
    assert scored(table.with_columns(weight=size + rng.normal(size=40)))["score"].arg_max() == 0


def with_exceptions(columns, each, *, sparse):
    """Each column is low in one group, but for some first rows. With `sparse`, most cells are 0."""
    rng = np.random.default_rng(0)
    group = np.arange(8_000) % 8
    points = rng.normal(size=(8_000, 8)) + np.where(group[:, None] == np.arange(8), 0, 40)
    if sparse:
        points = 1.0 * (rng.random((8_000, 8)) < 0.2) * (group[:, None] != np.arange(8))
    rows = np.flatnonzero(group < columns)[: columns * each]
    points[rows, group[rows]] = 1 if sparse else 8
    return synthetic.frame(points).with_columns(group=np.array(list("abcdefgh"))[group]), rows


@pytest.mark.parametrize(
    ("columns", "each", "sparse", "share"),
    [(8, 1, True, 1), (3, 4, True, 1), (8, 4, False, 1), (8, 4, True, 0)],
    ids=["few", "in a few columns", "in varied columns", "by nature"],
)
def test_narrow_misses_are_flagged_unless_many_sparse_columns_have_them(
    columns, each, sparse, share, scored
):
    table, rows = with_exceptions(columns, each, sparse=sparse)
    flagged = scored(table, method="contextual")["flagged"]
    assert flagged[rows].mean() == pytest.approx(share, abs=0.2)
    assert flagged.sum() == flagged[rows].sum()


@pytest.mark.parametrize(("n_odd", "n_flagged"), [(3, 3), (15, 0)])
def test_many_rows_past_a_subgroups_fence_are_a_kind_of_row(n_odd, n_flagged, scored):
    is_first = np.arange(800) < 400
    size = np.random.default_rng(0).normal(size=800) + 30 * is_first
    size[:n_odd] -= 30
    table = pl.DataFrame({"size": size, "kind": np.where(is_first, "big", "small")})
    assert scored(table, method="contextual")["flagged"].sum() == n_flagged


def test_public_numeric_sets(public, scored):
    sets = [np.load(path) for path in (public / "outliers_numeric").glob("*.npz")]
    scores = [(one["y"], scored(one["X"])["score"]) for one in sets]
    assert len(scores) == 15
    assert np.mean([roc_auc_score(*one) for one in scores]) >= 0.86  # the 20th neighbour has 0.855
    assert np.mean([average_precision_score(*one) for one in scores]) >= 0.55


def test_public_categorical_sets(public, scored):
    aucs = []
    for path in (public / "outliers_categorical").glob("*.arff"):
        label = offbeat.read(path).table[:, -1]
        scores = scored(path, ignore=[label.name])["score"]
        aucs.append(roc_auc_score(label != label.mode()[0], scores))
    assert len(aucs) == 5
    assert np.mean(aucs) >= 0.79
