import numpy as np
import pytest
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score, roc_auc_score

import offbeat
from benchmarks.outliers import synthetic
from offbeat.outliers.detectors.isolation import Isolation


@pytest.mark.parametrize(
    ("case", "least"),
    [
        (synthetic.clumps, 0.9),
        (synthetic.one_clump, 0.9),
        (synthetic.a_third_apart, 0.75),
        (synthetic.irrelevant_columns, 0.9),
        (synthetic.many_columns, 0.8),
        (synthetic.duplicates, 0.9),
        (synthetic.sparse_flags, 0.8),
    ],
)
def test_the_ranking_holds_up_on_hard_shapes(case, least, scored):
    points, planted = synthetic.labelled(case, seed=0)
    assert roc_auc_score(planted, scored(points)["score"]) >= least


def test_trees_are_walked_as_scikit_learn_walks_them():
    points = np.random.default_rng(0).normal(size=(400, 3))
    expected = -IsolationForest(random_state=7).fit(points).score_samples(points)
    np.testing.assert_allclose(Isolation.fit(points, 7)(points), expected)


def test_public_numeric_sets(public, scored):
    sets = [np.load(path) for path in (public / "outliers_numeric").glob("*.npz")]
    scores = [(one["y"], scored(one["X"])["score"]) for one in sets]
    assert len(scores) == 15
    assert np.mean([roc_auc_score(*one) for one in scores]) >= 0.86  # the 20th neighbour has 0.855
    assert np.mean([average_precision_score(*one) for one in scores]) >= 0.524


def test_public_categorical_sets(public, scored):
    aucs = []
    for path in (public / "outliers_categorical").glob("*.arff"):
        label = offbeat.read(path).table[:, -1]
        scores = scored(path, ignore=[label.name])["score"]
        aucs.append(roc_auc_score(label != label.mode()[0], scores))
    assert len(aucs) == 5
    assert np.mean(aucs) >= 0.79
