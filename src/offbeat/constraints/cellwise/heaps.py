"""Rows that pile up at a threshold, as claims do just under the limit for approval."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from offbeat.constraints.constraint import is_significant
from offbeat.data.arrays import Bools, Floats
from offbeat.stats.basket_sizes import log_poisson_tail

_ROUND = np.array([1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 7.5, 8, 9])  # times a power of ten
_WIDTHS = np.array([0.002, 0.005, 0.01, 0.02, 0.05])  # of a heap, as shares of its threshold
_AROUND = 4  # stretches of that width on either side, which say what to expect
_LOWEST = 20  # threshold, unless it is money: a score out of 10 has none
_FEWEST_VALUES = 3  # in a heap: fewer are popular prices, such as 9.99
_PLAIN = 20  # distinct values
_MOST_LIMITS = 2  # with heaps under more, it is how prices are set: 1499, 1999, 2499
_ADJACENT = 0.5  # of a heap's rows, that may come right after another of them
_SPREAD = 2  # from the 1st percentile to the 99th. Years and latitudes have no thresholds
_CONTROLS = 200  # numbers that are not round, at which there must be no like heap
_FEWEST, _MOST = 0.005, 0.1  # of the rows, at a cap; the latter in a heap too
_FEWEST_ROWS, _FEWEST_BEYOND = 30, 8  # at a cap, and distinct values over it
_MANY_VALUES = 100  # in a column whose single values are no classes


class Heap(NamedTuple):
    log_p: float
    edge: float
    threshold: float


def beside_thresholds(
    amounts: Floats, rising: Floats, n_columns: int, *, is_money: bool
) -> Iterator[tuple[float, float]]:
    """Give a column's surest heap: its far edge, and its threshold. `rising` has those over 0.

    People steer money to a threshold, and other numbers seldom, so those must show more.
    """
    low, high = np.quantile(rising, [0.01, 0.99])
    if high < _SPREAD * low:
        return
    powers = np.arange(math.floor(math.log10(low)), min(math.floor(math.log10(high)) + 2, 300))
    rounds = np.array([float(f"{m}e{k}") for k in powers[-12:] for m in _ROUND])
    times, rounds = (1.75, rounds) if is_money else (3, rounds[rounds >= _LOWEST])
    found = [one for one in _heaps(rising, rounds, times, n_columns) if _is_spread(rising, one)]
    if len({one.threshold for one in found}) > _MOST_LIMITS:
        return
    for log_p, edge, threshold in found[:1]:
        is_in = is_beside(amounts, edge, threshold)
        # A series that lingers makes a heap, and so do the rows of one thing.
        is_run = np.count_nonzero(is_in[1:] & is_in[:-1]) > _ADJACENT * is_in.sum()
        if is_run and _drifts(amounts, is_money):
            return
        # A lumpy column has heaps anywhere, so some are bound to lie at a round number.
        others = np.geomspace(max(low, threshold / 100), min(high, 100 * threshold), _CONTROLS)
        others = others[np.abs(np.log(others / threshold)) > _AROUND * _WIDTHS[-1]]
        like = [one for one in _heaps(rising, others, times, 1) if 3 * one.log_p <= log_p]
        # A few popular values could add up to a small heap, but not to one of many values.
        is_plain = edge < threshold and len(np.unique(amounts[is_in])) >= _PLAIN
        if not any(not is_plain or _is_spread(rising, one) for one in like):
            yield edge, threshold


def _heaps(values: Floats, at: Floats, times: float, n_columns: int) -> list[Heap]:
    """Give those on either side of these thresholds with so many times the rows, surest first."""
    thresholds, steps = (one.ravel() for one in np.meshgrid(at, np.append(-_WIDTHS, _WIDTHS)))
    # The middle stretch is the heap, and those before it are on the threshold's other side.
    edges = thresholds[:, None] * (1 + steps[:, None] * np.arange(-_AROUND, _AROUND + 2))
    counts = np.abs(np.diff(values.searchsorted(edges), axis=1))
    # Round values are popular in themselves, so they count nowhere.
    on_edge = values.searchsorted(edges, "right") - values.searchsorted(edges)
    counts -= np.where(steps[:, None] < 0, on_edge[:, 1:], on_edge[:, :-1])
    heap, across, others = counts[:, _AROUND], counts[:, _AROUND - 1], np.delete(counts, _AROUND, 1)
    expected, is_under = others.mean(axis=1) + 0.5, steps < 0
    higher_side = np.maximum(others[:, :_AROUND].mean(axis=1), others[:, _AROUND:].mean(axis=1))
    n_below = values.searchsorted(thresholds)
    n_above = values.searchsorted(2 * thresholds) - n_below - on_edge[:, _AROUND]
    n_past = np.where(is_under, n_above, n_below)
    signs = [
        heap >= times * expected,
        heap >= 0.75 * times * higher_side,  # or it is just a step
        # Far more limits are kept under than marks are reached, so a heap above must be plainer.
        heap >= np.where(is_under, 1.75 * (across + 1), 4 * (across + 3)),
        n_past >= np.minimum(heap / 4, 10),  # nobody steers to a bound, such as 100%
        heap <= _MOST * len(values),
    ]
    own = np.flatnonzero(np.all(signs, axis=0))
    # Where neighbouring stretches differ by more than chance gives, rows count for less.
    dispersion = (np.diff(others[own], axis=1) ** 2).mean(axis=1) / 2 / expected[own]
    log_p = log_poisson_tail(heap[own], expected[own], upper=True) / dispersion.clip(1)
    n_tests = n_columns * np.count_nonzero(heap) / 2  # the stretches overlap
    found = (
        Heap(one, float(f"{edges[i, _AROUND + 1]:.6g}"), float(thresholds[i]))
        for one, i in zip(log_p, own, strict=True)
    )
    return sorted(one for one in found if is_significant(one.log_p, n_tests))


def _is_spread(rising: Floats, heap: Heap) -> bool:
    """Whether it has several values, and is not one popular value with its neighbours."""
    low, high = sorted(heap[1:])
    own = rising[rising.searchsorted(low, "right") : rising.searchsorted(high)]
    _, each = np.unique(own, return_counts=True)
    return len(each) >= _FEWEST_VALUES and bool(2 * each.max() <= each.sum())


def _drifts(amounts: Floats, is_money: bool) -> bool:
    """Whether rows are close to the one before, and not because a ledger is sorted by amount."""
    logs = np.log(amounts[amounts > 0])
    steps, leaps = np.diff(logs), logs - np.roll(logs, len(logs) // 2)
    if is_money and ((steps >= 0).all() or (steps <= 0).all()):
        return False
    # Copies of a row, as weights make, take no step.
    return bool(3 * np.median(np.abs(steps[steps != 0])) < np.median(np.abs(leaps)))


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
