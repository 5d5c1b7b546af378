"""The discretiser: equal-frequency ranges with round edges, as a person would choose them.

It needs only a column's distinct numbers and their counts, so it serves every engine.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple, Self

import numpy as np

from offbeat.data.arrays import Floats, Ints

DEFAULT_BINS = 4  # quartiles: each range keeps rows enough to be in a frequent pattern
FEW = 12  # distinct numbers that are kept as they are, as months and ratings should be
# A spike, such as the zeros of a column of payments, gets a range to itself. It is a value that
# nearly fills a default range, and is this many times as common as a typical value.
_SPIKE_SHARE, _SPIKE_HEIGHT = 0.2, 3
_MOST_CUT_OFF = 3  # distinct values beyond a gap, such as 998 and 999; more are a real tail
_FEWEST_CUT_OFF = 3  # rows with each of them. A value in fewer is a typo, and makes no edge
_SLACK = 0.2  # how far an edge may move for a rounder number, as a share of a bin's rows

# Gives the unit in which an edge near a number should be round, as minutes are for 300 seconds.
Unit = Callable[[float], int] | None


class Range(NamedTuple):
    """The numbers between two edges. None is no edge."""

    low: float | None
    has_low: bool  # the edge itself is in the range
    high: float | None
    has_high: bool

    @property
    def closed(self) -> Literal["right", "left", "both", "none"]:
        if self.has_low:
            return "both" if self.has_high else "left"
        return "right" if self.has_high else "none"


@dataclass(frozen=True)
class Bins:
    """A partition of all numbers. An edge `(x, True)` puts x in the range below it."""

    edges: tuple[tuple[float, bool], ...]

    @classmethod
    def at(cls, cuts: Sequence[float], alone: Sequence[float] = ()) -> Self:
        edges = {(float(x), True) for x in (*cuts, *alone)} | {(float(x), False) for x in alone}
        return cls(tuple(sorted(edges)))

    @property
    def tops(self) -> Floats:
        """The highest number of each range but the last."""
        tops = [x if below else math.nextafter(x, -math.inf) for x, below in self.edges]
        return np.array(tops, np.float64)

    def place(self, numbers: Floats) -> Ints:
        return np.searchsorted(self.tops, numbers)

    def bounds(self, place: int) -> Range:
        low, below = self.edges[place - 1] if place else (None, True)
        high, included = self.edges[place] if place < len(self.edges) else (None, True)
        return Range(low, not below, high, included)

    def merged(self, values: Floats, counts: Ints, least: int) -> Self:
        """Join each range that holds under `least` rows to its neighbour."""
        sizes = np.bincount(self.place(values), counts, len(self.edges) + 1)
        edges, passed = [], 0
        for edge, below in zip(self.edges, sizes.cumsum(), strict=False):
            if min(below - passed, sizes.sum() - below) >= least:
                edges.append(edge)
                passed = below
        return type(self)(tuple(edges))


def choose_bins(values: Floats, counts: Ints, bins: int | None, unit: Unit = None) -> Bins | None:
    """Bin rising, distinct values. None means that they are few enough to stand as they are."""
    if len(values) <= (bins or FEW):
        return None
    share = counts / counts.sum()
    spike = (share >= _SPIKE_SHARE) & (counts >= _SPIKE_HEIGHT * np.median(counts))
    body = np.flatnonzero(~spike)
    # Halved, since the difference of two huge numbers can overflow.
    start, stop = _cut_off(-values[body][::-1] / 2), len(body) - _cut_off(values[body] / 2)
    alone, cuts = values[spike].tolist(), []
    for outside, inner in ((body[:start], start), (body[stop:], stop)):
        if counts[outside].max(initial=0) < _FEWEST_CUT_OFF:
            continue
        if len(outside) == 1:
            alone.append(values[outside[0]])
        else:
            below, above = values[body[inner - 1]], values[body[inner]]
            cuts.append(roundest(below, above, below / 2 + above / 2, unit))
    body = body[start:stop]
    wanted = max(2, (bins or DEFAULT_BINS) - int(spike.sum()))
    for stretch in np.split(body, np.flatnonzero(np.diff(body) > 1) + 1):
        parts = round(wanted * counts[stretch].sum() / counts[body].sum())
        cuts += _even_cuts(values[stretch], counts[stretch], parts, unit)
    return Bins.at(cuts, alone)


def narrow_bins(values: Floats, counts: Ints, parts: int, unit: Unit = None) -> Bins:
    """Cut rising, distinct values into about so many ranges. A common value gets its own."""
    is_common = (counts * parts >= counts.sum()) | (len(values) <= parts)
    gaps = np.flatnonzero(is_common[:-1] | is_common[1:])
    cuts = [roundest(values[i], values[i + 1], values[i], unit) for i in gaps]
    rest, below = values[~is_common], counts[~is_common].cumsum()
    if len(rest) > 1:
        # Each edge is the roundest number in its own stretch of the rows.
        shares = (np.arange(2 * parts - 1) + 1) / (2 * parts)
        marks = rest[below.searchsorted(shares * below[-1])]
        stretches = zip(marks[:-1:2], marks[2::2], marks[1::2], strict=True)
        cuts += [roundest(*one, unit) for one in stretches if one[0] < one[1]]
    # Of the edges between the same two values, the first stays.
    places = values.searchsorted(cuts, "right")
    return Bins.at([cuts[i] for i in np.unique(places, return_index=True)[1]])


def _cut_off(values: Floats) -> int:
    """Count the top values that lie beyond a gap wider than all the others span."""
    for beyond in range(min(_MOST_CUT_OFF, len(values) - FEW // 2), 0, -1):
        last = values[-beyond - 1]
        # A stray at the other end must not widen the span.
        first = values[min(_MOST_CUT_OFF, len(values) // (2 * FEW))]
        if values[-beyond] - last > last - first:
            return beyond
    return 0


def _even_cuts(values: Floats, counts: Ints, parts: int, unit: Unit) -> list[float]:
    """Round edges that share the rows about evenly, and leave no range empty."""
    if parts >= len(values):
        return [roundest(low, high, low, unit) for low, high in pairwise(values)]
    below = np.cumsum(counts)[:-1] / counts.sum()  # the share under each possible cut
    cuts: dict[int, float] = {}
    for part in range(1, parts):
        miss = np.abs(below - part / parts)
        near = np.flatnonzero(miss <= max(_SLACK / parts, miss.min()))
        cut = roundest(values[near[0]], values[near[-1] + 1], values[miss.argmin()], unit)
        cuts.setdefault(int(np.searchsorted(values, cut, "right")), cut)
    return list(cuts.values())


def roundest(low: float, high: float, ideal: float, unit: Unit = None) -> float:
    """The number with the fewest digits in [low, high), and of those the nearest to `ideal`."""
    if low <= 0 < high:
        return 0.0
    if unit and (size := unit(ideal)) > 1:
        edge = round(roundest(low / size, high / size, ideal / size) * size, 9)
        return edge if low <= edge < high else float(low)
    top = math.floor(math.log10(max(abs(low), abs(high))))
    for power in range(top, max(top - 17, -300), -1):
        for step in (10, 5):
            middle = round(float(ideal) / 10.0**power * (10 / step))
            near = (float(f"{(middle + i) * step}e{power - 1}") for i in (0, -1, 1))
            if inside := [x for x in near if low <= x < high]:
                return inside[0]
    return float(low)
