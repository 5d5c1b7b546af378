"""Find the columns that only say an outcome again, or are a part of it."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import polars as pl

from offbeat.constraints.formulas.discovery import columns_in_formulas
from offbeat.data.arrays import Floats, Ints
from offbeat.data.bins import FEW
from offbeat.data.variables import as_floats, numbers_of
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.shared.attributes import Attribute
from offbeat.kinds.shared.outcomes import Outcome

# A column restates a number, or a share, where it explains this much of its variance.
_OF_A_NUMBER, _OF_A_SHARE = 0.95, 0.8
_CLOSE = 0.03  # one that explains less is not looked at further
_NEIGHBOURS = 5  # rows on each side of a cut, at the least
_FORMULA_ROWS, _MOST_NUMBERS = 500, 20


def restating(
    scope: Scope, outcome: Outcome, explained: Mapping[Attribute, float]
) -> set[Attribute]:
    """`explained` is the share of the outcome's variance that each column explains."""
    if outcome.is_blank:
        return set()
    table = scope.data.overview()
    values, parts = outcome.values(table), _parts(scope, outcome, explained)

    def is_so(one: Attribute, share: float) -> bool:
        name = one.variable.column
        if any(scope.schema.share("restates", name, own) for own in outcome.columns):
            return True
        if scope.ties.are_tied(one.grouping.subject, outcome.subject):
            return True
        if one in parts or (not outcome.is_number and share >= _OF_A_SHARE):
            return True
        if outcome.is_number and one.size > FEW:
            return share >= _OF_A_NUMBER
        if share < _CLOSE or not (outcome.is_number or one.is_ordered):
            return False
        if outcome.is_number:
            codes = one.grouping.codes_in(table)
            return is_cut(values, np.where(codes < one.size, codes, np.nan))
        return is_cut(as_floats(one.variable.cells(table)), values)

    return {one for one, share in explained.items() if is_so(one, share)}


def are_kin(scope: Scope, outcome: Outcome, attribute: Attribute) -> bool:
    """Whether both are amounts of one sort, such as this year's pay and last year's.

    Those are bound to go together, and neither accounts for what moves the other.
    """
    name, own, schema = attribute.variable.column, str(outcome.name), scope.schema
    if not (attribute.is_measure and outcome.is_number):
        return False
    return schema.share("alike", name, own) or {name, own} <= set(schema["money"])


def is_cut(numbers: Floats, labels: Floats) -> bool:
    """Whether the labels only name ranges of the numbers, as "large" does of amounts over 100.

    Groups that lie well apart are a finding, and no cut.
    """
    is_known = ~np.isnan(numbers + labels)
    numbers, places = numbers[is_known], labels[is_known].astype(np.intp)
    lows, highs = np.full(FEW + 1, np.inf), np.full(FEW + 1, -np.inf)
    np.minimum.at(lows, places, numbers)
    np.maximum.at(highs, places, numbers)
    order: Ints = np.argsort(lows)[: np.isfinite(lows).sum()]
    gaps = lows[order[1:]] - highs[order[:-1]]
    if not len(gaps) or (gaps <= 0).any():
        return False
    numbers = np.sort(numbers)
    groups = np.split(numbers, numbers.searchsorted(lows[order[1:]]))
    step = np.diff(np.unique(numbers)).min()
    return all(_touch(below, above, step) for below, above in pairwise(groups))


def _touch(below: Floats, above: Floats, step: float) -> bool:
    """Whether rising numbers go on from one group to the next, with no valley between."""
    n = min(len(below), len(above))
    n = min(max(n // 10, _NEIGHBOURS), n)
    gap, near = above[0] - below[-1], above[n - 1] - below[-n]
    widths = [np.ptp(np.quantile(one, [0.1, 0.9])) for one in (below, above)]
    is_usual = gap <= near * max(1 / 4, 4 / n)  # it is one of the 2n − 1 gaps within `near`
    return bool(gap <= 1.001 * step or not min(widths) or (is_usual and near <= max(widths)))


def _parts(scope: Scope, outcome: Outcome, explained: Mapping[Attribute, float]) -> set[Attribute]:
    """Give the numbers that a formula joins to the outcome, or to what it is a range of."""
    item, table = outcome.item, scope.data.overview()
    if item is None or item.closed is None or (item.low == item.high and not outcome.is_number):
        return set()
    numbers = [one for one in explained if one.is_measure]
    numbers = sorted(numbers, key=lambda one: -explained[one])[:_MOST_NUMBERS]
    if not numbers or explained[numbers[0]] < _CLOSE:
        return set()
    rows = table.gather_every(1 + table.height // _FORMULA_ROWS)
    cells = pl.DataFrame({str(i): one.variable.cells(rows) for i, one in enumerate(numbers)})
    values = np.column_stack([numbers_of(item, rows), cells.to_numpy()])
    values = np.where(np.isfinite(values), values, np.nan)
    return {numbers[place - 1] for place in columns_in_formulas(values, 0) if place}
