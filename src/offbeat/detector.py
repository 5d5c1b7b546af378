"""The frozen model as a scikit-learn estimator."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from offbeat.data.arrays import Floats, Ints
from offbeat.engine.local import LocalDataset
from offbeat.engine.running import Run
from offbeat.engines import read_sources
from offbeat.errors import OptionError
from offbeat.options.values import Names
from offbeat.outliers.model import Model, Request, checked_method
from offbeat.outliers.tables import TableModel
from offbeat.reading.alike import as_template
from offbeat.reading.baseline import read_new
from offbeat.reading.formats.objects import read_object
from offbeat.reading.options import Settings
from offbeat.reading.records import Cells, has_header
from offbeat.reading.sources import Intact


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
        self._keep(*self._learn(X))
        return self

    def score_samples(self, X: Any) -> Floats:  # noqa: N803
        """Give minus each row's `score`."""
        check_is_fitted(self)
        run = self._run()
        return -self.model_.score(
            read_new(_intact(self._checked(X, reset=False)), self.template_), run
        ).scores

    def decision_function(self, X: Any) -> Floats:  # noqa: N803
        """Give scores that are negative for outliers alone."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> Ints:  # noqa: N803
        return np.where(self.decision_function(X) < 0, -1, 1)

    def fit_predict(self, X: Any, y: Any = None) -> Ints:  # noqa: N803
        """Judge the rows against each other, as `find_outliers` does without a baseline."""
        data, model = self._learn(X)
        self._keep(data, model)
        return np.where(model.score(data, self._run(), own=True).flagged, -1, 1)

    def _learn(self, source: Any) -> tuple[LocalDataset, Model]:
        checked_method(self.method, self.by)
        run, source = self._run(), self._checked(source, reset=True)
        reading = {"layout": self.layout, "ignore": self.ignore, "categorical": self.categorical}
        as_table = bool(self.by) or hasattr(source, "shape")
        data, _ = read_sources(_intact(source), None, reading, as_table=as_table)
        if not isinstance(data, LocalDataset):
            raise OptionError("Finding outliers this way needs the data in memory.")
        return data, Request(self.method, self.by, self.time).fit(data, run)

    def _keep(self, data: LocalDataset, model: Model) -> None:
        """Keep what scoring needs, and no record: an estimator is made to be pickled and sent."""
        judged = [*data.mined, *model.by, *model.time]
        self.template_ = as_template(data, set(judged).difference(data.keys))
        if isinstance(model, TableModel):  # only reasons are counted in these rows
            model = replace(model, reference=np.empty((0, len(model.features))))
        self.model_, self.offset_ = model, -model.threshold

    def _run(self) -> Run:
        return Run.of(self.threads, self.seed)

    def _checked(self, source: Any, *, reset: bool) -> Any:
        """Hold arrays to scikit-learn's rules. Frames keep their types.

        Columns are matched by name where both sides have names, and otherwise by position.
        """
        listed = isinstance(source, list | tuple) and self.layout in (None, "table")
        if listed and all(np.asarray(row).dtype.kind in "biuf" for row in source):
            source = np.asarray(source)
        if hasattr(source, "columns") and hasattr(source, "shape"):
            named = all(isinstance(name, str) for name in source.columns)
            if not reset and named and has_header(self.template_.source):
                return source
            source = validate_data(self, source, reset=reset, skip_check_array=True)
        elif hasattr(source, "__array__") or hasattr(source, "toarray"):
            source = validate_data(self, source, reset=reset, dtype=None, ensure_all_finite=False)
        else:
            return source
        return source if reset else self._named_by_position(source)

    def _named_by_position(self, source: Any) -> Any:
        cells, names = read_object(source, Settings()), self.template_.source.columns
        if not isinstance(cells, Cells) or cells.frame.width > len(names):
            return source
        names = names[-cells.frame.width :]  # a named index was read as the first columns
        return pl.DataFrame([one.alias(name) for one, name in zip(cells.frame, names, strict=True)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags


def _intact(source: Any) -> Any:
    """An estimator owes a score to each row, so none is skipped as a title or a total."""
    return Intact(source) if hasattr(source, "shape") or isinstance(source, Mapping) else source
