"""Values that are ordinary overall and odd in a subgroup, such as age 75 among the pregnant.

A subgroup is tested only where a G-test finds the column different in it, so unrelated columns
raise no alarms. A number is then set against the subgroup's fences, and a category against its
near-perfect rules.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from offbeat.data.arrays import Floats, Ints
from offbeat.outliers import fences
from offbeat.outliers.detectors.checks import Check, EncodedRows, Method, Training
from offbeat.outliers.features import SMALLEST_SUBGROUP
from offbeat.outliers.rules import breach, is_scarce

# The first four bound the time and the memory. A wide table searches only its most related columns.
_WORK = 60_000_000  # rows times contingency tables
_MOST_TABLES = 3_000
_MOST_RANGES = 5  # numeric columns whose ranges a number is judged in
_MOST_CELLS = 20_000  # of a table by two conditions, whose subgroups are numbered in 16 bits
_LEAST_DIVERGENCE = 0.05  # G for each row: in a large subgroup, even a trifle is significant
_SHIFT = 4  # a shifted edge lets in one in so many of the next range's rows
# A subgroup of so many rows shows its own tail. Where all but two of them end within so many times
# the distance of a decile, that tail is short, and a value twice as far out is odd.
_SHOWS_ITS_TAIL, _SHORT = 1_000, 4
_CLEAR = 1.5  # a fence is this many times as far out as the values of the neighbouring ranges
# Rules of thumb. An alarm under the first strength is narrow. Such alarms raise the limits when
# they are in more than so many rows, both as a share and as a count, and over so many columns.
_GROSS, _NARROW_SHARE, _FEW_NARROW, _FEW_COLUMNS = 2, 0.0005, 8, 3


def fit(training: Training) -> Method:
    return Method(odd_in_subgroups(training, training.columns))


@dataclass(frozen=True, eq=False)
class OddNumber:
    column: int
    context: tuple[int, ...]
    centres: Floats  # by subgroup
    lows: Floats
    highs: Floats
    skew: float
    clear: Floats  # by subgroup: how far down and up from the centre no tail is an excuse
    limits: tuple[float, float] = (1, 1)  # the strength that flags a low value, and a high one

    def strength(self, batch: EncodedRows) -> Floats:
        cells = batch.subgroups(self.context)
        values = batch.values[:, self.column]
        fence = self.centres[cells], self.lows[cells], self.highs[cells]
        strength = fences.strength(values, *fence, self.skew)
        at = np.flatnonzero(strength > fences.NEAR)
        centres, is_high = fence[0][at], values[at] > fence[0][at]
        isolation = (values[at] - centres) / self.clear[cells[at], 1 * is_high]
        strength[at] = np.where(
            np.minimum(isolation, strength[at]) > 1,
            np.maximum(isolation, strength[at]),
            np.maximum(strength[at] / np.array(self.limits)[1 * is_high], fences.NEAR),
        )
        return strength

    def usual(self, batch: EncodedRows) -> Floats:
        return self.centres[batch.subgroups(self.context)]


@dataclass(frozen=True, eq=False)
class OddCategory:
    column: int
    context: tuple[int, ...]
    strengths: Floats  # by subgroup and category, flattened
    modes: Floats  # by subgroup

    def strength(self, batch: EncodedRows) -> Floats:
        return self.strengths[batch.cells(self.context, self.column)]

    def usual(self, batch: EncodedRows) -> Floats:
        return self.modes[batch.subgroups(self.context)]


@dataclass(frozen=True, eq=False)
class _Contingency:
    """The counts of a column's bins in each subgroup, unknowns left out."""

    column: int
    context: tuple[int, ...]
    counts: Ints  # an axis for each column of the context, then one for the bins

    @property
    def flat(self) -> Ints:
        return self.counts.reshape(-1, self.counts.shape[-1])

    def expectations(self) -> list[Floats]:
        """Give the counts expected when each of the context's columns in turn is ignored."""
        sizes = self.counts.sum(axis=-1, keepdims=True)
        wider = [self.counts.sum(axis, keepdims=True) for axis in range(len(self.context))]
        shares = [w / np.maximum(w.sum(axis=-1, keepdims=True), 1) for w in wider]
        return [(sizes * share).reshape(self.flat.shape) for share in shares]

    def divergence(self) -> Floats:
        """Give each subgroup's G statistic against the wider subgroup that it is most like."""
        from scipy.special import rel_entr

        gains = [2 * rel_entr(self.flat, mean).sum(axis=1) for mean in self.expectations()]
        return np.asarray(np.min(gains, axis=0))

    def differing(self, tests: int) -> Ints:
        """List the subgroups in which the column differs, both surely and by a fair amount."""
        from scipy.special import chdtri

        sizes = self.flat.sum(axis=1)
        sure = chdtri(max(self.flat.shape[1] - 2, 1), fences.ALPHA / tests)
        different = self.divergence() > np.maximum(sure, _LEAST_DIVERGENCE * sizes)
        return np.flatnonzero(different & (sizes >= SMALLEST_SUBGROUP))


def odd_in_subgroups(
    training: Training, columns: Sequence[int], *, pairs: bool = True
) -> list[Check]:
    """Judge each of the columns within the subgroups that the others make."""
    sample, run = training.sample, training.run
    columns = [j for j in columns if max(sample.features[j].size, sample.groupings[j].size) > 1]
    if len(sample) < 2 * SMALLEST_SUBGROUP or len(columns) < 2:
        return []
    each = max(min(_WORK // len(sample), _MOST_TABLES) // len(columns), 3)
    related = _related(sample, columns, each)
    found = run.map(
        lambda task: _tables(sample, columns[task], related[task], each if pairs else 0),
        len(columns),
        "Finding subgroups",
    )
    tables = [table for some in found for table in some]
    subgroups = max(sum(int((t.flat.sum(axis=1) >= SMALLEST_SUBGROUP).sum()) for t in tables), 1)
    numeric = [t for t in tables if not training.features[t.column].is_category]
    differing = {table: table.differing(subgroups) for table in numeric}
    tested = max(sum(map(len, differing.values())), 1)
    orders = {j: _order(sample.values[:, j]) for j in {t.column for t in numeric}}
    skews = {j: fences.fit_fence(sample.values[o, j], 0.01).skew for j, o in orders.items()}
    level = fences.ALPHA / tested * len(sample) / len(training.values)

    def fit_one(task: int) -> list[OddNumber | OddCategory | None]:
        table = tables[task]
        j = table.column
        return [
            None if sample.features[j].continuous else _odd_category(sample, table, subgroups),
            _odd_number(sample, table, differing[table], orders[j], skews[j], level)
            if table in differing
            else None,
        ]

    fitted = run.map(fit_one, len(tables), "Fitting subgroups")
    checks = [check for some in fitted for check in some if check]
    return _past_the_tails(checks, sample, len(training.values) / len(sample))


def _past_the_tails(
    checks: Sequence[OddNumber | OddCategory], sample: EncodedRows, scale: float
) -> list[Check]:
    """Raise the limit on each side of a column, by how many rows come near its fences."""
    strongest: dict[tuple[int, bool], Floats] = defaultdict(lambda: np.zeros(len(sample)))
    by_column = np.zeros(sample.values.shape, order="F")
    for check in checks:
        if isinstance(check, OddNumber):
            strength = check.strength(sample)
            is_high = sample.values[:, check.column] > check.usual(sample)
            for side in (False, True):
                key = check.column, side
                strongest[key] = np.maximum(strongest[key], strength * (is_high == side))
        elif check.strengths.max() > 1:
            by_column[:, check.column] = by_column[:, check.column].clip(check.strength(sample))
    scale *= len(strongest)  # they share the false alarms
    limits = {key: fences.past_the_tail(own, scale) for key, own in strongest.items()}
    for key, own in strongest.items():
        by_column[:, key[0]] = by_column[:, key[0]].clip(own / limits[key])
    rise = _leniency(sample, by_column)
    return [
        replace(
            one,
            limits=(rise * limits[one.column, False], rise * limits[one.column, True]),
            clear=rise * one.clear,
        )
        if isinstance(one, OddNumber)
        else replace(one, strengths=one.strengths / rise)
        for one in checks
    ]


def _leniency(sample: EncodedRows, strengths: Floats) -> float:
    """Find what to raise every limit by, given the strength of each cell.

    A column that is mostly one value has a near-perfect rule in many a subgroup. Where many rows
    break those narrowly, and in many columns, the table has exceptions by nature. Gross errors are
    no sign of that, and nor is any number of errors in a few columns.
    """
    gravest = strengths.max(axis=1)
    columns = strengths[(gravest > 1) & (gravest <= _GROSS)].argmax(axis=1)
    allowed = max(_NARROW_SHARE * len(sample), _FEW_NARROW)
    crowding = sum(
        min(count / allowed, 1 / _FEW_COLUMNS)
        for j, count in Counter(columns.tolist()).items()
        if np.bincount(sample.binned[j]).max() > len(sample) / 2
    )
    return min(max(crowding, 1), _GROSS)


def _order(values: Floats) -> Ints:
    """List the rows whose value is known, from the least value up."""
    return np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]


def _related(sample: EncodedRows, columns: Sequence[int], most: int) -> list[list[int]]:
    """Choose each column's contexts: all the others, or in a wide table the most correlated."""
    if len(columns) <= most + 1:
        return [[j for j in columns if j != target] for target in columns]
    step = max(len(sample) // 5_000, 1)
    bins = np.array([sample.binned[j][::step] for j in columns], np.float64)
    bins -= bins.mean(axis=1, keepdims=True)
    bins /= np.maximum(np.linalg.norm(bins, axis=1, keepdims=True), 1e-9)
    orders = np.argsort(-np.abs(bins @ bins.T).round(9), kind="stable")
    return [
        [columns[i] for i in order[: most + 1] if columns[i] != target][:most]
        for target, order in zip(columns, orders, strict=True)
    ]


def _tables(sample: EncodedRows, column: int, contexts: list[int], most: int) -> list[_Contingency]:
    """Count `column` by each context, then by pairs of the most telling, up to `most` tables."""
    tables = [_table(sample, column, (j,)) for j in contexts]
    gains = [table.divergence().sum() - np.count_nonzero(table.counts) for table in tables]
    telling = [contexts[i] for i in np.argsort(np.negative(gains), kind="stable")]
    if sample.features[column].continuous:
        # Fences are slow to fit, and ranges of many related numbers all tell the same story.
        spare = [j for j in telling if sample.groupings[j].continuous][_MOST_RANGES:]
        tables = [table for table in tables if table.context[0] not in spare]
    paired = min(
        math.isqrt(2 * max(most - len(contexts), 0)), 4 if sample.features[column].continuous else 6
    )
    for pair in combinations(sorted(telling[:paired]), 2):
        if math.prod(_shape(sample, column, pair)) <= _MOST_CELLS:
            tables.append(_table(sample, column, pair))
    return tables


def _shape(sample: EncodedRows, column: int, context: tuple[int, ...]) -> list[int]:
    return [*(sample.groupings[j].size + 1 for j in context), sample.features[column].size + 1]


def _table(sample: EncodedRows, column: int, context: tuple[int, ...]) -> _Contingency:
    shape = _shape(sample, column, context)
    counts = np.bincount(sample.cells(context, column), minlength=math.prod(shape))
    counts = counts.reshape(shape)
    for axis in range(len(shape)):
        np.moveaxis(counts, axis, 0)[-1] = 0
    return _Contingency(column, context, counts)


def _odd_category(sample: EncodedRows, table: _Contingency, subgroups: int) -> OddCategory | None:
    """Weigh each category in each subgroup as the breach of a rule, if any is scarce there."""
    counts = table.flat
    expected = np.min(table.expectations(), axis=0)
    short = np.nonzero(is_scarce(counts, expected))
    if not len(short[0]):
        return None

    def breaches(counts: Ints) -> Floats:
        # Rows in categories this rare or barely commoner: where they are many, there is no rule.
        beside, own = counts[short[0]], counts[short]
        breaking = (beside * (beside <= 10 * np.maximum(own, 1)[:, None])).sum(axis=1)
        size, tests = beside.sum(axis=1), subgroups * counts.shape[1]
        grown = size / table.flat[short[0]].sum(axis=1)
        return breach(own, expected[short] * grown, breaking, size, tests)

    strengths = np.zeros(counts.shape)
    strengths[short] = breaches(counts)
    for axis, j in enumerate(table.context):
        for step in (-1, 1) if sample.groupings[j].continuous else ():
            # The edges of a range are arbitrary, so the rule must hold when one of them moves.
            wider = counts + np.roll(table.counts, step, axis).reshape(counts.shape) // _SHIFT
            strengths[short] = np.minimum(strengths[short], breaches(wider))
    # A clash can be blamed on either side. The one with a single usual value reads best.
    plain = counts.max(axis=1, keepdims=True) / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    strengths += (strengths > 1) * plain / 10
    values = np.full(counts.shape[1], np.nan)  # one from each bin
    values[sample.binned[table.column][::-1]] = sample.values[::-1, table.column]
    return OddCategory(
        table.column, table.context, strengths.ravel(), values[counts.argmax(axis=1)]
    )


def _odd_number(
    sample: EncodedRows,
    table: _Contingency,
    subgroups: Ints,
    order: Ints,
    skew: float,
    level: float,
) -> OddNumber | None:
    """Fence a number in each of the `subgroups`. `level` is the false alarms allowed in each."""
    if not len(subgroups):
        return None
    size = len(table.flat)
    cells = sample.subgroups(table.context)[order].astype(np.uint16)
    ordered = sample.values[:, table.column][order[np.argsort(cells, kind="stable")]]
    starts = np.concatenate([[0], np.bincount(cells, minlength=size).cumsum()])
    centres, lows, highs = np.zeros(size), np.full(size, -np.inf), np.full(size, np.inf)
    clear = np.column_stack([lows, highs])
    ranges = [axis for axis, j in enumerate(table.context) if sample.groupings[j].continuous]
    are_dates = sample.features[table.column].scale == "date"
    for cell in subgroups:
        values = ordered[starts[cell] : starts[cell + 1]]
        fence = fences.fit_fence_in_ratio(values, level / len(values), skew)
        fence = fences.round_the_ordinary(fence, values, are_dates=are_dates)
        if fence.low == fence.high:
            # Where the peers all agree, that is a rule only if many of them might have differed.
            others = np.count_nonzero(values != fence.centre)
            if not is_scarce(np.array(others), len(values) * np.mean(ordered != fence.centre)):
                continue
        # Many rows past a fence are a second kind of row, and break no rule.
        few = max(math.sqrt(len(values)) / (4 if ranges else 2), 2)
        centres[cell] = fence.centre
        if len(values) >= _SHOWS_ITS_TAIL:
            ends, deciles = values[[2, -3]], values[[len(values) // 10, -len(values) // 10]]
            end, decile = (ends - fence.centre) * [-1, 1], (deciles - fence.centre) * [-1, 1]
            is_short = (end > 0) & (end < _SHORT * decile)
            clear[cell] = np.where(is_short, 2 * (ends - fence.centre), clear[cell])
        if values.searchsorted(fence.low) <= few:
            lows[cell] = fence.low
        if len(values) - values.searchsorted(fence.high, "right") <= few:
            highs[cell] = fence.high
    if ranges:
        # The edges of a range are arbitrary: what the ranges beside it hold is not odd in it.
        counts = np.diff(starts)
        skipped, shape = np.minimum(counts // 100 + 2, counts), table.counts.shape[:-1]
        least = ordered[np.minimum(starts[:-1] + skipped, len(ordered) - 1)]
        most = ordered[np.maximum(starts[1:] - 1 - skipped, 0)]
        held = counts > 2 * skipped
        below = _greatest_nearby(np.where(held, -least, -np.inf).reshape(shape), ranges) + centres
        above = _greatest_nearby(np.where(held, most, -np.inf).reshape(shape), ranges) - centres
        lows = np.minimum(lows, centres - _CLEAR * below)
        highs = np.maximum(highs, centres + _CLEAR * above)
    return OddNumber(table.column, table.context, centres, lows, highs, skew, clear)


def _greatest_nearby(grid: Floats, axes: Sequence[int]) -> Floats:
    """Give the greatest value in or next to each cell along the axes. Last cells are unknowns."""
    from scipy.ndimage import maximum_filter1d

    for axis in axes:
        np.moveaxis(grid, axis, 0)[-1] = -np.inf
        grid = maximum_filter1d(grid, 3, axis, mode="nearest")
    return grid.ravel()
