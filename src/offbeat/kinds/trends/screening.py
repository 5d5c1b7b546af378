"""Pick the few segments, of thousands, that go their own way. Only those are fitted in full."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from offbeat.data.arrays import Floats, Ints
from offbeat.kinds.trends.measures import Measure
from offbeat.kinds.trends.tallies import Segment, Value

_BLOCKS = 48  # of periods, in which all segments are tallied
LEAST_Z = 4
_FEWEST_ROWS = 8
_PAIRED, _PAIR_CELLS = (
    8,
    1_000,
)  # attributes that are taken two at a time, and their pairs of values
# So many single values and pairs are kept for a measure, and so many values of one attribute.
_OF_MAIN, _OF_OTHERS, _OF_ONE = (10, 2), (5, 1), 5


def block_starts(n_periods: int) -> Ints:
    """Give the first period of each block."""
    return np.unique(np.linspace(0, n_periods, _BLOCKS, endpoint=False).astype(int))


def even_blocks(n_periods: int) -> Ints:
    """Give each period's block."""
    return np.arange(n_periods) * min(n_periods, _BLOCKS) // n_periods


def tables_for(sizes: Sequence[int], most_pairs: int) -> list[tuple[int, ...]]:
    """Give each attribute, and pairs of those with the fewest values."""
    fewest = sorted(np.argsort(sizes, kind="stable")[:_PAIRED].tolist())
    pairs = [(a, b) for a, b in combinations(fewest, 2) if sizes[a] * sizes[b] <= _PAIR_CELLS]
    pairs.sort(key=lambda pair: sizes[pair[0]] * sizes[pair[1]])
    return [*((i,) for i in range(len(sizes))), *pairs[:most_pairs]]


def departures(counts: Ints, totals: Ints | None, whole: Ints) -> Floats:
    """Say how far each group strays from the whole, over any stretch, in standard errors.

    There is a line for each block and a column for each group. With no totals, it is about rows.
    """
    if totals is None:
        weights = whole[0][:, None] * (counts.sum(0) / max(whole[0].sum(), 1))
        excess = counts - weights
    else:
        weights, excess = (
            counts.astype(float),
            totals - counts * (whole[1] / whole[0].clip(1))[:, None],
        )
        excess -= weights * excess.sum(0) / weights.sum(0).clip(1)
    # Noise is measured from block to block, where a lasting change hardly shows.
    steps = np.diff(excess / np.sqrt(weights.clip(1e-9)), axis=0) ** 2 / 2
    n_steps = np.count_nonzero(steps, axis=0)
    own = np.sort(steps, 0)[:-2].sum(0) / (n_steps - 2).clip(1)
    noise = (own * n_steps + 4 * np.median(own)) / (n_steps + 4) + 1e-9
    sums = np.zeros((2, len(counts) + 1, counts.shape[1]))
    np.cumsum([excess, weights], 1, out=sums[:, 1:])
    best, lengths = np.zeros(counts.shape[1]), [n for n in (1, 2, 4, 8, 16) if n < len(counts)]
    for moved, n in (sums, *(sums[:, length:] - sums[:, :-length] for length in lengths)):
        variances = (n * (1 - n / sums[1, -1].clip(1e-9))).clip(0.5)
        best = np.maximum(best, (moved**2 / variances).max(0))
    return np.asarray(np.sqrt(best / noise))


def shortlist(
    tables: Sequence[tuple[int, ...]], sums: Sequence[Ints], sizes: Sequence[int], measure: Measure
) -> list[Segment]:
    """A pair is kept only if it strays more than each of its values does. They come with it."""
    scores, whole = dict[Segment, float](), sums[0].sum(2)
    for own, (counts, totals) in zip(tables, sums, strict=True):
        groups = np.indices([sizes[i] for i in own]).reshape(len(own), -1).T
        is_named = (groups < [sizes[i] - 1 for i in own]).all(1)
        kept = np.flatnonzero(is_named & (counts.sum(0) >= _FEWEST_ROWS))
        if len(kept):
            z = departures(
                counts[:, kept], None if measure.statistic == "rows" else totals[:, kept], whole
            )
            for cell, score in zip(groups[kept[z > LEAST_Z]].tolist(), z[z > LEAST_Z], strict=True):
                scores[tuple(map(Value, own, cell))] = score
    singles, pairs = list[Segment](), list[Segment]()
    for one in sorted(scores, key=lambda one: -round(scores[one], 6)):
        if len(one) == 2 and all(scores[one] > scores.get((value,), 0) for value in one):
            pairs.append(one)
        elif len(one) == 1 and sum(one[0].attribute == o[0].attribute for o in singles) < _OF_ONE:
            singles.append(one)
    n_singles, n_pairs = _OF_MAIN if measure.is_main else _OF_OTHERS
    parents = [(value,) for one in pairs[:n_pairs] for value in one]
    return list(dict.fromkeys([*singles[:n_singles], *parents, *pairs[:n_pairs]]))
