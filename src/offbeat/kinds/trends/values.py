"""Pick the values of a column whose shares are worth following."""

from itertools import repeat

import numpy as np

from offbeat.data.arrays import Floats, Ints
from offbeat.kinds.trends.calendar import Calendar
from offbeat.kinds.trends.changes import changes_in
from offbeat.kinds.trends.gaps import runs_of
from offbeat.kinds.trends.screening import LEAST_Z, block_starts, departures
from offbeat.kinds.trends.series import Change, Series

_MOST, _MOST_ABSENT = 2, 5  # of a column, for each reason
_FEWEST_ROWS, _MISSING = 4, 2.5  # that a value has, and that a run without it must lack
_MANY, _RARE = 30, 0.02  # values in a column, and the share of one of them
_PRESENT = 0.4  # of the blocks in which a value would be, if it came at any time
_MIXED = 0.25  # of the rows outside the commonest value, that differ from their period's own


def notable_values(counts: Ints, n: Ints, calendar: Calendar) -> list[int]:
    """Give those that stray, that have a cycle, or that are long absent.

    `counts` has a line for each period and a column for each value, and `n` has all the rows.
    """
    totals = counts.sum(0)
    blocks, of_blocks = _in_blocks(counts), _in_blocks(n)
    shares = totals / max(n.sum(), 1)
    reasons = [departures(blocks, None, of_blocks[None]) / LEAST_Z]
    for cycle in calendar.cycles:
        seen = np.array([counts[cycle.positions == at].sum(0) for at in range(len(cycle.names))])
        expected = np.bincount(cycle.positions, n)[:, None] * shares
        z = np.abs(seen - expected) / np.sqrt(expected + 1)
        reasons.append(z.max(0) / LEAST_Z / 2)
    found: list[int] = []
    absent = _most_missing(counts, n) / _MISSING
    for why, most in (*zip(reasons, repeat(_MOST)), (absent, _MOST_ABSENT)):
        why = (why * (totals >= _FEWEST_ROWS)).round(6)
        found += (i for i in np.argsort(-why, kind="stable")[:most].tolist() if why[i] > 1)
    return list(dict.fromkeys(found))


def changes_of_value(series: Series, n_values: int, *, is_followed: bool) -> list[Change]:
    """Of a column that `is_followed` as a whole, only the values' absences are still to be told."""
    changes = changes_in(series, can_be_absent=True)
    absences = [one for one in changes if one.form in ("gap", "onset")]
    if n_values > _MANY and series.figure(slice(None)) < _RARE and not series.is_regular:
        # Among many values, some rare ones always come, go and cluster.
        return [one for one in absences if one.form == "gap" or series.figure(one.now) > _RARE]
    is_mirror = n_values == 2 and series.figure(slice(None)) > 0.5  # the other value says it
    return absences if is_followed or is_mirror else changes


def _in_blocks(counts: Ints) -> Ints:
    return np.add.reduceat(counts, block_starts(len(counts)))


def moves_on(counts: Ints) -> bool:
    """Whether values come and go by their nature, as ids and labels of the day or the load do."""
    totals, filled, blocks = counts.sum(0), counts[counts.any(1)], _in_blocks(counts)
    if not totals.any():
        return True
    expected = np.outer(blocks.sum(1), totals / totals.sum())
    presence = np.count_nonzero(blocks, axis=0) / (1 - np.exp(-expected)).sum(0).clip(1e-9)
    # A label of the day leaves next to no rows outside their period's commonest value.
    is_pure = totals.sum() - filled.max(1).sum() < _MIXED * (totals.sum() - totals.max())
    n_turns = np.count_nonzero(np.diff(filled.argmax(1)))
    return bool(presence @ totals < _PRESENT * totals.sum() or (is_pure and n_turns > 2))


def _most_missing(counts: Ints, n: Ints) -> Floats:
    """Give how many more rows each value lacks in its longest absence than in its third."""
    rising, out = np.concatenate([[0], n.cumsum()]), np.zeros(counts.shape[1])
    for i in np.flatnonzero(counts.sum(0) >= _FEWEST_ROWS):
        starts, stops = runs_of(counts[:, i] == 0)
        sizes = np.sort(np.concatenate([[0, 0, 0], rising[stops] - rising[starts]]))
        out[i] = (sizes[-1] - sizes[-3]) * counts[:, i].sum() / max(rising[-1] - sizes[-1], 1)
    return out
