"""The subgroups of a table: rows that share a category or a range, in one column or two."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from offbeat.data.arrays import Floats, Ints
from offbeat.data.durations import unit_of
from offbeat.outliers.features import DAY, Feature, known

SMALLEST = 25  # rows in a subgroup
MOST_EXACT = 12  # distinct numbers that are taken one by one
_MOST_CATEGORIES = 250


@dataclass(frozen=True, eq=False)
class Bins:
    """A column cut into `size` parts. Part `size` takes unknowns and the rarest categories."""

    size: int
    edges: Floats | None = None  # upper and inclusive; None for categories
    exact: bool = True  # each part holds one value

    @classmethod
    def fit(cls, feature: Feature, values: Floats) -> Self:
        if feature.is_category:
            return cls(min(len(feature.categories), _MOST_CATEGORIES))
        ordered = np.sort(known(values))
        distinct = np.unique(ordered)
        parts = min(max(len(ordered) // 100, 2), 12)
        if len(distinct) <= MOST_EXACT:
            edges = distinct[:-1]
        else:
            edges = ordered[np.arange(1, parts) * len(ordered) // parts]
            edges = np.unique(_rounded(edges, feature))
            edges = edges[edges < distinct[-1]]
        return cls(len(edges) + 1, edges, len(distinct) <= MOST_EXACT)

    def of(self, values: Floats) -> Ints:
        parts = values if self.edges is None else self.edges.searchsorted(values)
        return np.where(np.isnan(values), self.size, np.minimum(parts, self.size)).astype(np.intp)


def _rounded(edges: Floats, feature: Feature) -> Floats:
    """Round edges to what a sentence shows, so that a reader's filter finds the same rows."""
    steps = np.diff(np.unique(edges))
    step = float(np.median(steps)) if len(steps) else abs(float(edges[0]))
    if feature.kind != "number":
        unit = DAY if step > 3 * DAY else 60
        return np.floor(edges / unit) * unit
    if feature.is_duration and (unit := unit_of(step)) > 1:
        return np.floor(edges / unit) * unit
    places = 1 - math.floor(math.log10(step)) if step else 0
    return np.array([float(f"{round(float(edge), places):.6g}") for edge in edges])
