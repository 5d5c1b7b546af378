"""A pattern's simpler forms: the same with some items of its `reducible` fields left out."""

from collections.abc import Callable
from itertools import combinations, product

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints, Ragged
from offbeat.kinds.base.pattern import Pattern

_BATCH = 1 << 20  # forms at a time, which bounds memory


def is_minimal(kind: Pattern, frame: pl.DataFrame) -> Bools:
    """Mark the patterns that have no simpler form in the frame."""
    itemsets = _tagged([Ragged.from_series(frame[name]) for name in kind.reducible])
    core = [name for name in kind.identity if name not in kind.reducible]
    lengths, cores = itemsets.lengths, frame.select(core)
    minimal = np.zeros(frame.height, bool)
    smaller: dict[int, pl.DataFrame] = {}  # the minimal ones so far, by length
    for length in np.unique(lengths).tolist():
        places = np.flatnonzero(lengths == length)
        matrix = itemsets.take(places).to_matrix(length)
        names = [f"item {i}" for i in range(length)]
        left = cores[places].with_columns(place=places, **dict(zip(names, matrix.T, strict=True)))
        for size, found in smaller.items():
            for subset in combinations(names, size):
                if left.is_empty():
                    break
                on = [*core, *names[:size]]
                left = left.join(found, left_on=[*core, *subset], right_on=on, how="anti")
        if left.height:
            minimal[left["place"].to_numpy()] = True
            smaller[length] = left
    return minimal


def _tagged(fields: list[Ragged]) -> Ragged:
    """Join each pattern's fields into one itemset, in which an item still tells its field."""
    joined = fields[0].with_values(fields[0].values * len(fields))
    for place, field in enumerate(fields[1:], 1):
        joined &= field.with_values(field.values * len(fields) + place)
    return joined


def worst_against_simpler(
    kind: Pattern,
    frame: pl.DataFrame,
    log_p: Callable[[Ints, pl.DataFrame], Floats],
    *,
    start: Floats | None = None,
    only: str | None = None,
) -> Floats:
    """Give each pattern's highest log p against its simpler forms, as Webb (2007) tests rules.

    `log_p` takes the places of patterns in the frame, and the identity of a simpler form of each.
    No field is emptied: a base rate belongs in `start`. With `only`, a form lacks just one item, of
    that field.
    """
    worst = np.full(frame.height, -np.inf) if start is None else start.copy()
    fields = {
        name: Ragged.from_series(frame[name]) for name in ([only] if only else kind.reducible)
    }
    rest = frame.select(name for name in kind.identity if name not in fields)
    shapes = np.column_stack([field.lengths for field in fields.values()])
    for shape in np.unique(shapes, axis=0).tolist():
        alike = (shapes == shape).all(axis=1)
        ranges = (range(min(n, 1), n + 1) for n in shape)
        # The nearest forms come first, since a p-value of 1 there settles the matter.
        for sizes in sorted(product(*ranges), key=sum, reverse=True)[1:]:
            places = np.flatnonzero(alike & (worst < 0))
            if not len(places) or (only and sum(sizes) < sum(shape) - 1):
                break
            subsets = _subsets(shape, sizes)
            step = max(1, _BATCH // len(subsets[0]))
            for some in np.split(places, range(step, len(places), step)):
                owners = np.repeat(some, len(subsets[0]))
                parts = (
                    _parts(field.take(some).to_matrix(n), chosen).to_series(name)
                    for (name, field), n, chosen in zip(fields.items(), shape, subsets, strict=True)
                )
                forms = pl.DataFrame([*parts, *(column.gather(owners) for column in rest)])
                np.maximum.at(worst, owners, log_p(owners, forms))
    return worst


def _subsets(shape: list[int], sizes: tuple[int, ...]) -> list[Ints]:
    """Give every way to keep so many items of each field: for each field, a row of places a way."""
    ways = list(product(*map(combinations, map(range, shape), sizes)))
    return [np.array(field, np.intp) for field in zip(*ways, strict=True)]


def _parts(itemsets: Ints, subsets: Ints) -> Ragged:
    n, (ways, size) = len(itemsets), subsets.shape
    return Ragged.from_matrix(itemsets[:, subsets].reshape(n * ways, size))
