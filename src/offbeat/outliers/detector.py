"""The frozen model as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from offbeat.arrays import Floats, Ints
from offbeat.outliers.model import Names, checked_method, fit
from offbeat.outliers.sources import read_new, read_rows
from offbeat.running import Run


class OutlierDetector(OutlierMixin, BaseEstimator):  # type: ignore[misc]
    """Learn what is usual from a baseline, then score new rows against it.

    It takes arrays and data frames, categories, dates and unknowns included, and whatever else
    `offbeat.read` takes. The parameters are those of `find_outliers`. Signs are scikit-learn's: a
    lower score is stranger, and `predict` gives -1 for an outlier and 1 for any other row.
    """

    def __init__(
        self,
        *,
        method: str = "auto",
        by: Names | None = None,
        time: Names | None = None,
        layout: str | None = None,
        ignore: Names | None = None,
        categorical: Names | None = None,
        threads: int | None = None,
        seed: int | None = None,
    ) -> None:
        self.method = method
        self.by = by
        self.time = time
        self.layout = layout
        self.ignore = ignore
        self.categorical = categorical
        self.threads = threads
        self.seed = seed

    def fit(self, X: Any, y: Any = None) -> Self:  # noqa: N803
        checked_method(self.method, self.by, self.time)
        source = self._checked(X, reset=True)
        reading = {"layout": self.layout, "ignore": self.ignore, "categorical": self.categorical}
        self.baseline_ = read_rows(
            source, reading, as_table=bool(self.by) or hasattr(source, "shape")
        )
        self.model_ = fit(
            self.baseline_, self._run(), method=self.method, by=self.by, time=self.time
        )
        self.offset_ = -self.model_.threshold
        return self

    def score_samples(self, X: Any) -> Floats:  # noqa: N803
        """Give minus each row's `score`."""
        check_is_fitted(self)
        data = read_new(self._checked(X, reset=False), self.baseline_)
        return -self.model_.score(data, self._run()).scores

    def decision_function(self, X: Any) -> Floats:  # noqa: N803
        """Give scores that are negative for outliers alone."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> Ints:  # noqa: N803
        return np.where(self.decision_function(X) < 0, -1, 1)

    def fit_predict(self, X: Any, y: Any = None) -> Ints:  # noqa: N803
        """Judge the rows against each other, as `find_outliers` does without a baseline."""
        self.fit(X)
        return np.where(self.model_.score(self.baseline_, self._run(), own=True).flagged, -1, 1)

    def _run(self) -> Run:
        return Run.of(self.threads, self.seed)

    def _checked(self, source: Any, *, reset: bool) -> Any:
        """Hold arrays to scikit-learn's rules. Frames keep their types, and are matched by name."""
        if hasattr(source, "columns") and hasattr(source, "shape"):
            return (
                validate_data(self, source, reset=True, skip_check_array=True) if reset else source
            )
        listed = isinstance(source, list | tuple) and self.layout in (None, "table")
        if listed and all(np.asarray(row).dtype.kind in "biuf" for row in source):
            source = np.asarray(source)
        if hasattr(source, "__array__") or hasattr(source, "toarray"):
            return validate_data(self, source, reset=reset, dtype=None, ensure_all_finite=False)
        return source

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags
