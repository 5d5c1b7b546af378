"""Stretches of time in which events are crowded or absent. All times are in rising order."""

import heapq
from collections.abc import Iterator
from math import inf, log
from typing import NamedTuple

import numpy as np

from offbeat.data.arrays import Floats

TICK = 1.0  # second. Events that share a time are taken to have lasted so long
FEWEST = 5  # events in a burst
_DEPTH = 3  # of the search for further bursts beside one, and inside it


class Window(NamedTuple):
    first: int
    stop: int  # the place after its last event
    log_ratio: float  # of the likelihoods with a rate of its own, and without


def log_ratio(n_inside: int, n: int, share: float) -> float:
    """Kulldorff's scan statistic (1997), for a window that has this share of the time."""
    if n_inside <= n * share:
        return 0.0
    rest = n - n_inside
    outside = rest * log(rest / (n * (1 - share))) if rest else 0.0
    return n_inside * log(n_inside / (n * share)) + outside


def densest(times: Floats, length: float, least: float) -> Window | None:
    """Find the window whose statistic is highest, if that passes `least`.

    More events never fit in less time, so a range of sizes can do no better than its largest size
    would in the time of its smallest. Few ranges survive that bound.
    """
    n, best = len(times), None
    shortest: dict[int, tuple[int, float]] = {}

    def bound(fewest: int, most: int) -> float:
        if fewest not in shortest:
            spans = times[fewest - 1 :] - times[: n - fewest + 1]
            shortest[fewest] = (first := int(spans.argmin())), (spans[first] + TICK) / length
        return log_ratio(most, n, shortest[fewest][1])

    waiting = [(-inf, FEWEST, n)] if n >= FEWEST else []
    while waiting and best is None:
        worst, low, high = heapq.heappop(waiting)
        if low == high and worst > -inf:
            best = Window(shortest[low][0], shortest[low][0] + low, -worst)
        middle = int((low * high) ** 0.5)
        for sizes in ((low, middle), (middle + 1, high)):
            if sizes[0] <= sizes[1] and (most := bound(*sizes)) > least:
                heapq.heappush(waiting, (-most, *sizes))
    return best


def crowded(
    times: Floats, start: float, end: float, least: float, depth: int = _DEPTH
) -> Iterator[Window]:
    """Give the densest window, and then those before it, after it and inside it."""
    if not depth or (best := densest(times, end - start + TICK, least)) is None:
        return
    yield best
    opens, closes = times[best.first], times[best.stop - 1]
    parts = (
        (0, best.first, start, opens),
        (*best[:2], opens, closes),
        (best.stop, len(times), closes, end),
    )
    for first, stop, low, high in parts:
        for one in crowded(times[first:stop], low, high, least, depth - 1):
            yield one._replace(first=first + one.first, stop=first + one.stop)


def busiest(times: Floats, length: float, n_windows: int) -> list[int]:
    """Count the events in the busiest window of this length, then in the next that is apart."""
    counts = times.searchsorted(times + length, "right") - np.arange(len(times))
    found = []
    for _ in range(n_windows):
        found.append(int(counts.max(initial=0)))
        if found[-1]:
            counts[np.abs(times - times[counts.argmax()]) <= length] = 0
    return found
