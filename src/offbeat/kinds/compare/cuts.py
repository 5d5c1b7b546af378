"""Cut each column of numbers where the two sides differ most. A change can hide inside a bin."""

from dataclasses import replace

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints, Ragged
from offbeat.data.bins import Range
from offbeat.data.groupings import starts_of
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.compare.sides import queries_of
from offbeat.kinds.compare.statistics import Shift
from offbeat.kinds.shared.strata import strata_of


def with_best_cuts(scope: Scope) -> tuple[Scope, Ints, int]:
    """Add an item for the smaller side of each best cut. Give the new ones, and the cuts tried."""
    data, items, n = scope.data, scope.data.items, len(scope.data.items)
    binned = set(items.frame["column"].filter(items.is_range & scope.targets))
    names = [c.name for c in data.columns if c.name in binned and c.kind == "number" and not c.cuts]
    groupings = [strata_of(data, (name, None)) for name in names]
    if not groupings:
        return scope, np.empty(0, int), 0
    sides = Ragged.from_lists(queries_of(data, pl.Series(scope.sides)))
    counts = data.tally(sides, groupings, scope.run).astype(np.int64)
    found, n_tried = [], 0
    for grouping, own in zip(
        groupings, np.split(counts, starts_of(groupings)[1:-1], axis=1), strict=True
    ):
        new, old = own[:, :-1].cumsum(axis=1)  # the last group has the unknowns
        if len(new) < 2:
            continue
        best = int(
            Shift(new[:-1], 0 * new[1:] + new[-1], old[:-1], 0 * old[1:] + old[-1]).bits.argmax()
        )
        assert grouping.variable.bins is not None
        edge, is_in_lower = grouping.variable.bins.edges[best]
        is_lower = 2 * (new[best] + old[best]) < new[-1] + old[-1]
        span = (
            Range(None, False, edge, is_in_lower)
            if is_lower
            else Range(edge, not is_in_lower, None, False)
        )
        found.append(grouping.variable.item(span))
        n_tried += len(new) - 1
    scope, ids = scope.extended(found, mined=True)
    is_cut = np.isin(np.arange(len(scope.targets)), ids)
    return replace(scope, targets=scope.targets | is_cut), ids[ids >= n], n_tried
