"""Count rows, and total a score, by the groups of one column or of two. The sums add up exactly."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from offbeat.data.arrays import Floats, Ints
from offbeat.data.groupings import ByVariable
from offbeat.data.variables import as_floats
from offbeat.engine.minable import Part
from offbeat.engine.running import Run

MOST_GROUPS = 60_000  # of a column, since its codes have 16 bits
# A cell holds a count in its low 32 bits and a total above them, so one addition does both.
MOST_SCORE, _ROWS = 511, 1 << 22  # these keep the total within its bits
_WORK = 1 << 20  # additions that are worth a thread


class Crosstabs(NamedTuple):
    """Some tables, each by one or two of the groupings."""

    groupings: tuple[ByVariable, ...]
    columns: Sequence[tuple[int, ...]]  # each table's places among them

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        sizes = list(map(len, self.groupings))
        return [tuple(sizes[i] for i in own) for own in self.columns]

    def of(self, part: Part, rows: Ints, scores: Ints, run: Run) -> Ints:
        """Give a line of counts and one of totals. `scores` has one for each row of the part."""
        codes = codes_of(part, self.groupings, run)
        return sums_by(codes, self.columns, self.shapes, rows, scores, run)

    def split(self, sums: Ints) -> list[Ints]:
        return tables_in(sums, self.shapes)


def sums_by(
    codes: Ints,
    columns: Sequence[tuple[int, ...]],
    shapes: Sequence[tuple[int, ...]],
    rows: Ints,
    scores: Ints,
    run: Run,
) -> Ints:
    """Fill tables, one after another. Each is by one or two of the lines of `codes`."""
    from offbeat.engine.kernels.crosstabs import add_up  # Numba is slow to import

    starts = np.cumsum([0, *map(math.prod, shapes)])
    tables = [
        (own[0], own[-1], sum(shape[1:]), start)
        for own, shape, start in zip(columns, shapes, starts.tolist(), strict=False)
    ]
    layout = np.array(tables, np.int64).reshape(-1, 4)
    n_threads = min(run.threads, len(rows) * len(tables) // (_WORK + starts[-1]))
    slices = np.array_split(rows, max(n_threads, len(rows) // _ROWS + 1))

    def sums(task: int) -> Ints:
        out, own = np.zeros(starts[-1], np.int64), slices[task]
        add_up(codes, own, scores[own].astype(np.int64) << 32 | 1, layout, out)
        return np.array([out & (1 << 32) - 1, out >> 32])

    each = run.map(sums, len(slices), "Counting") if len(slices) > 1 else [sums(0)]
    return reduce(np.add, each)


def tables_in(sums: Ints, shapes: Sequence[tuple[int, ...]]) -> list[Ints]:
    """Give each table's counts and totals, with an axis for each of its groupings."""
    tables = np.split(sums, np.cumsum(list(map(math.prod, shapes))), axis=1)
    return [one.reshape(2, *shape) for one, shape in zip(tables, shapes, strict=False)]


def codes_of(part: Part, groupings: tuple[ByVariable, ...], run: Run) -> Ints:
    """Give each row's group, with a line for each grouping."""
    if (key := ("codes", groupings)) not in part.memo:
        codes = np.empty((len(groupings), part.table.height), np.uint16)

        def encode(place: int) -> None:
            one = groupings[place]
            if one.variable.bins is None:
                codes[place] = one.codes_in(part.table)
            else:
                numbers = as_floats(one.variable.cells(part.table))
                codes[place] = places_of(numbers, one.variable.bins.tops)
                codes[place, np.isnan(numbers)] = len(one) - 1

        run.map(encode, len(groupings), "Grouping")
        part.memo[key] = codes
    return np.asarray(part.memo[key])


def places_of(numbers: Floats, tops: Floats) -> Ints:
    """Count the rising `tops` that are below each number."""
    from offbeat.engine.kernels.crosstabs import place

    padded = np.full(1 << len(tops).bit_length(), np.inf)
    padded[: len(tops)] = tops
    out, fixed = np.empty(len(numbers), np.int16), np.ascontiguousarray(numbers).view()
    fixed.flags.writeable = False  # as Polars' arrays are, so that one compiled form serves all
    place(padded, fixed, out)
    return out
