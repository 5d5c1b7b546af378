"""Which of a constraint's columns is wrong in the rows that break it."""

from collections.abc import Mapping

import numpy as np

from offbeat.constraints.cells import TypedCells
from offbeat.data.arrays import Floats, Ints

_CLEAR = 1.0  # nats a row: the winner's repair must be e times as plausible as any other


def likeliest_culprit(
    cells: TypedCells, rows: Ints, repairs: Mapping[str, Floats], usual: str
) -> str:
    """Name the column whose repair makes the rows most ordinary or, if none is clear, `usual`.

    `repairs` gives, for each column, the values that would mend the rows if it alone were wrong.
    """
    if not len(rows) or len(repairs) < 2:
        return next(iter(repairs))
    gains = {
        name: float(
            np.mean(
                _surprise(cells, name, cells.floats(name)[rows]) - _surprise(cells, name, mended)
            )
        )
        for name, mended in repairs.items()
    }
    best, second = sorted(gains, key=gains.__getitem__, reverse=True)[:2]
    is_clear = gains[best] >= max(gains[second], 0) + _CLEAR
    return best if is_clear or usual not in repairs else usual


def _surprise(cells: TypedCells, name: str, values: Floats) -> Floats:
    """Give minus the log of the share of the column that is at least as extreme."""
    distinct, counts = cells.distinct(name), cells.coded(name).counts
    up_to = np.concatenate([[0], counts.cumsum()])
    below, above = (up_to[distinct.searchsorted(values, side)] for side in ("right", "left"))
    as_extreme = np.minimum(below, up_to[-1] - above)
    return np.asarray(-np.log((np.where(np.isfinite(values), as_extreme, 0) + 1) / up_to[-1]))
