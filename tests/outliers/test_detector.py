import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import offbeat
from offbeat import OutlierDetector
from offbeat.outliers.tables import METHODS


@pytest.mark.parametrize("method", METHODS)
def test_a_row_scores_the_same_alone_as_in_a_batch(staff, method):
    detector = OutlierDetector(method=method).fit(staff.tail(-20))
    batch = pickle.loads(pickle.dumps(detector)).score_samples(staff.head(300))
    for row in range(7):
        assert detector.score_samples(staff[row])[0] == batch[row]


def test_signs_are_those_of_scikit_learn(staff, scored):
    old, new = staff.tail(-20).to_pandas(), staff.head(20).to_pandas()
    detector = OutlierDetector().fit(old)
    assert detector.predict(new).tolist() == [-1] * 4 + [1] * 16
    scores = detector.score_samples(new)
    np.testing.assert_array_equal(-scores, scored(new, baseline=old)["score"])
    np.testing.assert_array_equal(detector.decision_function(new), scores - detector.offset_)
    assert list(detector.feature_names_in_) == staff.columns


def test_fit_predict_judges_rows_against_each_other(staff):
    assert np.flatnonzero(OutlierDetector(by="role").fit_predict(staff) < 0)[:2].tolist() == [0, 1]


def test_it_works_in_a_pipeline():
    old = np.random.default_rng(0).normal(50, 5, (500, 3))
    pipeline = clone(make_pipeline(StandardScaler(), OutlierDetector(seed=3))).fit(old)
    assert pipeline.predict([[50, 50, 50], [50, 500, 50], [50, np.nan, 50]]).tolist() == [1, -1, 1]


def test_misuse_is_refused(staff):
    with pytest.raises(NotFittedError):
        OutlierDetector().predict([[1.0]])
    detector = OutlierDetector(method="statistical")
    with pytest.raises(ValueError, match="expecting 2 features"):
        detector.fit(np.random.default_rng(0).random((30, 2))).predict([[1.0, 2.0, 3.0]])
    with pytest.raises(offbeat.InputError, match="pay"):
        detector.fit(staff).predict(staff.drop("pay"))


def test_arrays_are_matched_to_a_frame_by_position(staff):
    frame = staff.to_pandas()
    named, bare = OutlierDetector().fit(frame), OutlierDetector().fit(frame.to_numpy())
    expected = named.score_samples(frame)
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        np.testing.assert_array_equal(named.score_samples(frame.to_numpy()), expected)
    with pytest.warns(UserWarning, match="was fitted without feature names"):
        np.testing.assert_array_equal(bare.score_samples(frame), expected)
    with (
        pytest.warns(UserWarning, match="feature names"),
        pytest.raises(ValueError, match="expecting"),
    ):
        named.predict(frame.to_numpy()[:, 1:])


# These demand that some rows of clean data are flagged, which takes a quota.
NEED_A_QUOTA = {"check_outliers_train", "check_outliers_fit_predict"}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_it_passes_the_checks_of_scikit_learn():
    results = check_estimator(OutlierDetector(), on_fail=None)
    failed = {one["check_name"]: one["exception"] for one in results if one["status"] == "failed"}
    assert failed.keys() == NEED_A_QUOTA, failed


def test_a_named_index_is_no_column_of_an_array(staff):
    frame = staff.to_pandas().rename_axis("index")
    detector = OutlierDetector().fit(frame)
    with pytest.warns(UserWarning, match="feature names"):
        np.testing.assert_array_equal(detector.predict(frame.to_numpy()), detector.predict(frame))
