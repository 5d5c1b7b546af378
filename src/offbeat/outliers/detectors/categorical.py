"""Rare categories, and categories that are rare beside each other."""

from dataclasses import dataclass

import numpy as np

from offbeat.data.arrays import Floats, Ints
from offbeat.outliers.detectors.checks import EncodedRows, Method, Training
from offbeat.outliers.detectors.contextual import odd_in_subgroups
from offbeat.outliers.detectors.coupling import Coupling
from offbeat.outliers.features import observed

# Rules of thumb, which keep the long tail of a column such as a city from being flagged.
_GAP = 50  # the next category up must be this many times as common as all the rare ones together
_RARE_ROWS = 0.001  # where more rows than this hold some rare category, holding one is ordinary


def fit(training: Training) -> Method:
    features = training.sample.features
    columns = [j for j in training.columns if not features[j].continuous] or training.columns
    checks = [*rare_values(training), *odd_in_subgroups(training, columns, pairs=False)]
    return Method(checks, Coupling.fit(training, columns))


@dataclass(frozen=True, eq=False)
class RareValue:
    column: int
    strengths: Floats  # by code; the last is for a category that was never seen
    context: tuple[int, ...] = ()

    def strength(self, batch: EncodedRows) -> Floats:
        codes = batch.values[:, self.column]
        return np.where(np.isnan(codes), 0, self.strengths[np.nan_to_num(codes).astype(np.intp)])

    def usual(self, batch: EncodedRows) -> Floats:
        return np.zeros(len(batch))  # the commonest category


def rare_values(training: Training) -> list[RareValue]:
    """Flag the categories below a wide gap in frequency. A long tail of rare ones has no gap."""
    columns = [j for j, feature in enumerate(training.features) if feature.is_category]
    counts = {j: np.bincount(observed(training.values[:, j]).astype(np.intp)) for j in columns}
    gaps = {j: _gaps(counted) for j, counted in counts.items() if len(counted)}
    rare = np.sort(np.concatenate([[0], *(counts[j][gaps[j][:-1] > _GAP] for j in gaps)]))
    holding = rare.cumsum()[rare.searchsorted(rare, "right") - 1]
    most = rare[holding <= max(_RARE_ROWS * len(training.values), 2)].max()
    checks = []
    for column, gap in gaps.items():
        strengths = np.log1p(gap) / np.log1p(_GAP)
        counted = np.append(counts[column], 0)
        rarity = 1 - np.log1p(counted) / np.log1p(counted[0] + 1)
        flagged = (gap > _GAP) & (counted <= most)
        checks.append(RareValue(column, np.where(flagged, strengths, rarity)))
    return checks


def _gaps(counts: Ints) -> Floats:
    """For falling counts and an unseen category, give the widest gap above each."""
    below = np.maximum(counts.sum() - counts.cumsum(), 1)
    return np.concatenate([[0], np.maximum.accumulate(counts / below)])
