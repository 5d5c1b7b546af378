"""Rows that pile up at a threshold, as claims do just under the limit for approval."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from offbeat.constraints.constraint import is_significant
from offbeat.constraints.profile import Profile
from offbeat.data.arrays import Bools, Floats
from offbeat.stats.basket_sizes import log_poisson_tail

_ROUND = np.array([1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 7.5, 8, 9])  # times a power of ten
_WIDTHS = np.array([0.002, 0.005, 0.01, 0.02, 0.05])  # of a heap, as shares of its threshold
_AROUND = 4  # stretches of that width on either side, which say what to expect
_ROUGHNESS = 2.5  # times the variance that chance gives
_SPREAD = 3  # from the 1st percentile to the 99th. Years and latitudes have no thresholds
_CONTROLS = 200  # numbers that are not round, at which there must be no heap
_FEWEST, _MOST = 0.005, 0.1  # of the rows, at a cap; the latter in a heap too
_FEWEST_ROWS, _FEWEST_BEYOND = 30, 8  # at a cap, and distinct values over it
_MANY_VALUES = 100  # in a column whose single values are no classes


class Demands(NamedTuple):
    """What a heap must show. People steer amounts to a threshold, and other numbers seldom."""

    times: float  # as many rows as expected
    n_values: int  # fewer are popular prices, such as 9.99, or a few numbered things
    n_columns: int  # that were searched
    lowest: float  # threshold: a score out of 10 has none

    @classmethod
    def of(cls, profile: Profile, name: str) -> "Demands":
        money = profile.data.schema["money"]
        return cls(1.75, 3, len(money), 0) if name in money else cls(3, 20, len(profile.names), 20)


def beside_thresholds(values: Floats, demands: Demands) -> Iterator[tuple[float, float]]:
    """Give the greatest heap among rising, positive values: its far edge, and its threshold."""
    low, high = np.quantile(values, [0.01, 0.99])
    if high < _SPREAD * low:
        return
    powers = np.arange(math.floor(math.log10(low)), min(math.floor(math.log10(high)) + 2, 300))
    rounds = np.array([float(f"{m}e{k}") for k in powers[-12:] for m in _ROUND])
    for edge, threshold in islice(_heaps(values, rounds[rounds >= demands.lowest], demands), 1):
        # A lumpy column has heaps anywhere, so some are bound to lie at a round number.
        others = np.geomspace(max(low, threshold / 100), min(high, 100 * threshold), _CONTROLS)
        others = others[np.abs(np.log(others / threshold)) > _AROUND * _WIDTHS[-1]]
        if not any(_heaps(values, others, demands)):
            yield edge, threshold


def _heaps(values: Floats, at: Floats, demands: Demands) -> Iterator[tuple[float, float]]:
    """Give those on either side of these thresholds, the surest first."""
    thresholds, steps = (one.ravel() for one in np.meshgrid(at, np.append(-_WIDTHS, _WIDTHS)))
    # The middle stretch is the heap, and those before it are on the threshold's other side.
    edges = thresholds[:, None] * (1 + steps[:, None] * np.arange(-_AROUND, _AROUND + 2))
    counts = np.abs(np.diff(values.searchsorted(edges), axis=1))
    # Round values are popular in themselves, so they count nowhere.
    on_edge = values.searchsorted(edges, "right") - values.searchsorted(edges)
    counts -= np.where(steps[:, None] < 0, on_edge[:, 1:], on_edge[:, :-1])
    heap, across, others = counts[:, _AROUND], counts[:, _AROUND - 1], np.delete(counts, _AROUND, 1)
    expected, is_under, n_below = (
        others.mean(axis=1) + 0.5,
        steps < 0,
        values.searchsorted(thresholds),
    )
    higher_side = np.maximum(others[:, :_AROUND].mean(axis=1), others[:, _AROUND:].mean(axis=1))
    n_past = np.where(is_under, len(values) - n_below - on_edge[:, _AROUND], n_below)
    signs = [
        heap >= demands.times * expected,
        heap >= 0.75 * demands.times * higher_side,  # or it is just a step
        # Far more limits are kept under than marks are reached, so a heap above must be plainer.
        heap >= np.where(is_under, 1.75 * (across + 1), 4 * (across + 3)),
        heap <= 2 * n_past,  # nobody steers to a bound that hardly any row passes, such as 100%
        heap <= _MOST * len(values),
        # Chance is no guide where neighbouring stretches differ by more than it gives.
        (np.diff(others, axis=1) ** 2).mean(axis=1) / 2 <= _ROUGHNESS * expected,
    ]
    places = np.flatnonzero(np.all(signs, axis=0))
    n_tests = np.count_nonzero(heap) / 2  # the stretches overlap
    log_p = log_poisson_tail(heap[places], expected[places], upper=True)
    for own, place in sorted(zip(log_p, places, strict=True)):
        if not is_significant(own, demands.n_columns * n_tests):
            return
        threshold, edge = thresholds[place], float(f"{edges[place, _AROUND + 1]:.6g}")
        _, each = np.unique(values[is_beside(values, edge, threshold)], return_counts=True)
        if len(each) >= demands.n_values and 2 * each.max() <= each.sum():
            yield edge, float(threshold)


def drifts(amounts: Floats, *, is_money: bool) -> bool:
    """Whether each row is close to the one before. A series that lingers anywhere makes a heap."""
    logs = np.log(amounts[amounts > 0])
    steps, leaps = np.diff(logs), logs - np.roll(logs, len(logs) // 2)
    is_sorted = is_money and ((steps >= 0).all() or (steps <= 0).all())  # as a ledger may be
    return not is_sorted and bool(3 * np.median(np.abs(steps)) < np.median(np.abs(leaps)))


def is_beside(values: Floats, edge: float, threshold: float) -> Bools:
    return (values > min(edge, threshold)) & (values < max(edge, threshold))


def leaky_cap(values: Floats, n_columns: int) -> Iterator[float]:
    """Give the value at which the column all but ends: it has twice the rows that exceed it."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < _MANY_VALUES:
        return
    beyond = len(values) - counts.cumsum()
    for place in np.flatnonzero((counts >= 2 * beyond) & (beyond > 0))[:1]:
        # Every round value may be a spike, so it is held against the greatest one near it.
        is_near = (distinct < distinct[place]) & (distinct > 0.8 * distinct[place])
        expected = np.array([counts[is_near].max(initial=1)], float)
        log_p = log_poisson_tail(counts[place : place + 1], expected, upper=True)[0]
        is_tail = max(_FEWEST_ROWS, _FEWEST * len(values)) <= counts[place] <= _MOST * len(values)
        is_tail &= len(distinct) - place > _FEWEST_BEYOND
        if is_tail and counts[place] >= 1.5 * expected[0] and is_significant(log_p, n_columns):
            yield float(distinct[place])
