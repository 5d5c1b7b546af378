"""An account's timeline, with what a reason is about on its other axis."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from offbeat.data.arrays import Floats
from offbeat.outliers.explaining.peers import MOST_POINTS

Json = dict[str, Any]


@dataclass(frozen=True)
class Points:
    times: Floats
    values: Floats

    def known(self) -> "Points":
        is_known = ~np.isnan(self.times + self.values)
        return Points(self.times[is_known], self.values[is_known])

    def summed(self, start: float, length: float) -> "Points":
        """Add the values up in stretches of time that have this length, one of them at `start`."""
        known = self.known()
        stretches, places = np.unique((known.times - start) // length, return_inverse=True)
        return Points(start + stretches * length, np.bincount(places, known.values).astype(float))


def timeline(
    label: str, usual: Points, odd: Points, /, *, calendar: bool, **more: Any
) -> Json | None:
    """Give the odd points, and the usual ones that are nearest to the first of them in time."""
    usual, odd = usual.known(), odd.known()
    if not len(odd.times):
        return None
    at, n_odd = float(odd.times[0]), min(len(odd.times), MOST_POINTS // 2)
    near = np.argsort(np.abs(usual.times - at), kind="stable")[: MOST_POINTS - n_odd]
    times = np.append(odd.times[:n_odd], usual.times[near])
    values = np.append(odd.values[:n_odd], usual.values[near])
    order = np.lexsort((values, times))
    if len(near) < len(usual.times):
        more["usual"] += f" (the {len(near)} nearest in time)"
    return {
        "label": label,
        "form": "timeline",
        "x": times[order].tolist(),
        "y": values[order].tolist(),
        "at": at,
        "value": float(odd.values[0]),
        "marks": np.flatnonzero(order < n_odd).tolist(),
        "time_scale": "date" if calendar else "number",
        **more,
    }
