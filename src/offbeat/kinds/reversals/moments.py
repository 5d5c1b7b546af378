"""Sums of products of two sides, within groups. They add up over partitions."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import pairwise, product
from math import comb
from typing import NamedTuple

import numpy as np

from offbeat.data.arrays import Floats, Ints
from offbeat.data.groupings import ByStretch, ByVariable
from offbeat.engine.minable import Minable, Part
from offbeat.engine.running import Run
from offbeat.kinds.reversals.sides import Side
from offbeat.stats.autocorrelation import sums_by_stretch
from offbeat.stats.clustering import design_effects, gram

_ROWS = 1 << 16  # at a time, which bounds the memory for every side's values


class Triple(NamedTuple):
    left: Side
    right: Side
    within: ByVariable


def scatter_matrices(
    data: Minable, sides: Sequence[Side], groupings: Sequence[ByVariable], run: Run
) -> tuple[Floats, Floats, Floats]:
    """For every two sides, over the rows where both are known, overall and within each grouping.

    Gives the sums of products about the means, the first side's sums of squares, and the degrees
    of freedom. Each is (1 + groupings) × sides × sides.
    """
    table = data.overview() if data.n_rows <= len(data.overview()) else None
    # Sides that are unknown in the same rows share their counts. A sample cannot tell which are.
    keys = [
        np.packbits(np.isnan(side.values(table))).tobytes()
        if table is not None
        else (side.item.column, side.item.part)
        for side in sides
    ]
    pattern_of = np.array([list(dict.fromkeys(keys)).index(key) for key in keys])
    n, n_patterns = len(sides), int(pattern_of.max()) + 1
    sums = data.merged(partial(_sums, tuple(sides), pattern_of, tuple(groupings)), run)
    products, squares = sums[: 2 * n * n].reshape(2, n, n)
    by_group = sums[2 * n * n :].reshape(-1, n_patterns, n + n_patterns)
    starts = np.cumsum([0, 1, *map(len, groupings)])
    members = [np.flatnonzero(pattern_of == pattern) for pattern in range(n_patterns)]
    products, squares = (np.tile(one, (len(starts) - 1, 1, 1)) for one in (products, squares))
    freedom = np.zeros_like(products)
    for (p, i), (q, j) in product(enumerate(members), repeat=2):
        # Each side's totals by group, in the rows where the other is known.
        rows, x, y = by_group[:, p, n + q], by_group[:, q, i], by_group[:, p, j]
        means, block = x / rows.clip(1)[:, None], np.ix_(np.arange(len(starts) - 1), i, j)
        products[block] -= [means[a:b].T @ y[a:b] for a, b in pairwise(starts)]
        squares[block] -= np.add.reduceat(means * x, starts[:-1])[:, :, None]
        freedom[block] = np.add.reduceat((rows - 1).clip(0), starts[:-1])[:, None, None]
    return products, squares, freedom


def _sums(
    sides: Sequence[Side], pattern_of: Ints, groupings: Sequence[ByVariable], part: Part, run: Run
) -> Floats:
    from scipy.sparse import csc_array

    n, firsts = len(sides), np.unique(pattern_of, return_index=True)[1]
    starts = np.cumsum([0, 1, *map(len, groupings)])
    totals, by_group = np.zeros((2, n, n)), np.zeros((starts[-1], len(firsts), n + len(firsts)))
    for table in part.table.iter_slices(_ROWS):
        values = np.column_stack([side.values(table) for side in sides])
        known, x = ~np.isnan(values[:, firsts]), np.nan_to_num(values)
        totals += x.T @ x, ((x * x).T @ known)[:, pattern_of]
        codes = np.column_stack(
            [np.zeros(len(x), int), *(one.codes_in(table) for one in groupings)]
        )
        ends = np.arange(len(x) + 1) * codes.shape[1]
        members = csc_array(
            (np.ones(codes.size), (codes + starts[:-1]).ravel(), ends), (starts[-1], len(x))
        )
        terms = np.hstack([x, known])
        by_group += (members @ terms)[:, None]
        for pattern, is_known in enumerate(known.T):
            by_group[:, pattern] -= members[:, ~is_known] @ terms[~is_known]
    return np.concatenate([totals.ravel(), by_group.ravel()])


def power_sums(data: Minable, triples: Sequence[Triple], run: Run) -> Floats:
    """Give the sums of xᵃyᵇ for a and b up to 2, as triples × groups × 3 × 3."""
    return data.merged(partial(_power_sums, tuple(triples)), run)


def _power_sums(triples: Sequence[Triple], part: Part, run: Run) -> Floats:
    sums = np.zeros((len(triples), max((len(one.within) for one in triples), default=1), 3, 3))
    for i, (_, x, y, groups) in enumerate(_known_rows(triples, part)):
        for a, x_power in enumerate((np.ones(len(x)), x, x * x)):
            for b, y_power in enumerate((np.ones(len(y)), y, y * y)):
                sums[i, :, a, b] = np.bincount(groups, x_power * y_power, sums.shape[1])
    return sums


def far_counts(data: Minable, triples: Sequence[Triple], run: Run) -> Floats:
    """Count the rows with both sides known that a far-out number leaves out.

    Each triple has their number, and then how many lie beyond each of its sides' four limits.
    """
    return data.merged(partial(_far_counts, tuple(triples)), run)


def _far_counts(triples: Sequence[Triple], part: Part, run: Run) -> Floats:
    counts = np.zeros((len(triples), 5))
    places = cache(lambda side: side.places(part.table))
    for i, (left, right, _) in enumerate(triples):
        x, y = places(left), places(right)
        rows = np.flatnonzero(np.abs(x) + np.abs(y) > 0)
        counts[i] = len(rows), *(np.sum(one[rows] == end) for one in (x, y) for end in (-1, 1))
    return counts


def _known_rows(
    triples: Sequence[Triple], part: Part
) -> Iterator[tuple[Ints, Floats, Floats, Ints]]:
    values = cache(lambda side: side.values(part.table))
    codes = cache(lambda grouping: grouping.codes_in(part.table).astype(np.intp))
    for left, right, within in triples:
        x, y = values(left), values(right)
        rows = np.flatnonzero(~np.isnan(x + y))
        yield rows, x[rows], y[rows], codes(within)[rows]


def centred(sums: Floats) -> Floats:
    """Turn power sums into sums about each group's own means."""
    n = sums[..., 0, 0].clip(1)
    shifts = []
    for mean in (sums[..., 1, 0] / n, sums[..., 0, 1] / n):
        lines = [[comb(a, i) * (-mean) ** max(a - i, 0) for i in range(3)] for a in range(3)]
        shifts.append(np.moveaxis(np.array(lines), (0, 1), (-2, -1)))
    return np.asarray(shifts[0] @ sums @ shifts[1].swapaxes(-1, -2))


def design_effects_of(
    data: Minable, triples: Sequence[Triple], unit: Sequence[str], run: Run
) -> Floats:
    means = _means(data, triples, run)
    grams = data.merged(partial(_grams, tuple(triples), means, unit), run, unit)
    # The link must hold overall and within, so the larger of the two effects counts.
    return np.asarray(design_effects(*grams.reshape(2, -1, 4, 4)).reshape(-1, 2).max(axis=1))


def sums_in_time(data: Minable, triples: Sequence[Triple], grouping: ByStretch, run: Run) -> Floats:
    """Give the sums by stretch of each triple's link overall, and then of that within groups."""
    work = partial(_by_stretch, tuple(triples), _means(data, triples, run), grouping)
    return data.merged(work, run)


def _means(data: Minable, triples: Sequence[Triple], run: Run) -> Floats:
    """Give both sides' means in every group."""
    sums = power_sums(data, triples, run)
    totals = np.stack([sums[..., 1, 0], sums[..., 0, 1]], axis=1)
    return np.asarray(totals / sums[:, None, :, 0, 0].clip(1))


def _by_stretch(
    triples: Sequence[Triple], means: Floats, grouping: ByStretch, part: Part, run: Run
) -> Floats:
    stretches, width = grouping.codes(part), len(grouping) - 1
    return np.array(
        [
            sums_by_stretch(stretches[rows], width, a, b)
            for own, (rows, x, y, groups) in zip(means, _known_rows(triples, part), strict=True)
            for a, b in [(x, y), (x - own[0, groups], y - own[1, groups])]
        ]
    )


def _grams(
    triples: Sequence[Triple], means: Floats, unit: Sequence[str], part: Part, run: Run
) -> Floats:
    grams, units = np.zeros((2, len(triples), 2, 4, 4)), part.units(unit)
    for i, (rows, x, y, groups) in enumerate(_known_rows(triples, part)):
        for j, (a, b) in enumerate([(x, y), (x - means[i, 0, groups], y - means[i, 1, groups])]):
            terms = np.array([np.ones(len(a)), a, b, a * b])
            by_unit = np.array([np.bincount(units[rows], term) for term in terms], float)
            grams[:, i, j] = gram(terms), gram(by_unit)
    return grams
