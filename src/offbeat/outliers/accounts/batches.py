"""The rows that are odd together, from the windows that flagged each of them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from offbeat.data.arrays import Floats, Ints


class Batch(NamedTuple):
    """One set of rows, which a reason counts and a finding lists. Its times may be unknown."""

    rows: Ints
    first: float
    last: float

    @property
    def size(self) -> int:
        return len(self.rows)


class Window(NamedTuple):
    group: int
    first: float
    last: float
    row: int  # that it flagged


def joined(
    windows: Iterable[Window], groups: Ints, times: Floats, slack: float
) -> Iterator[tuple[list[int], Batch]]:
    """Make a batch of a group's windows that are within `slack`, and give it with their rows.

    Windows with no times hold their whole group.
    """
    chains: list[tuple[Window, list[int]]] = []
    for one in sorted(windows):
        so_far = chains[-1][0] if chains else None
        if so_far is None or so_far.group != one.group or one.first > so_far.last + slack:
            chains.append((one, []))
        else:
            chains[-1] = so_far._replace(last=max(so_far.last, one.last)), chains[-1][1]
        chains[-1][1].append(one.row)
    order = np.flatnonzero(np.isin(groups, [one.group for one, _ in chains]))
    order = order[np.argsort(groups[order], kind="stable")]
    ordered = groups[order]
    for (group, first, last, _), flagged in chains:
        rows = order[ordered.searchsorted(group) : ordered.searchsorted(group, "right")]
        if not np.isnan(first):
            rows = rows[(times[rows] >= first) & (times[rows] <= last)]
        yield flagged, Batch(rows, first, last)
