"""Foretell every figure of each batch from the batches before it, and measure the errors."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from offbeat.data.arrays import Floats, Ints
from offbeat.kinds.gate.checks import CHECKS
from offbeat.kinds.gate.history import History

_RECENT, _ALIKE, _SHIFTED = 7, 4, 3  # batches that give a level, a place in a cycle, a new level
_HANDICAP = 1.1  # a cycle must foretell so many times better than the level, or it is luck
_WINDOW = 120  # batches whose errors are measured
_OUTAGES = 0.1  # of those may have been faulty themselves


class Forecasts(NamedTuple):
    """Each has a line for each series. The batches are the last few, and NaN is unknown."""

    cycles: Ints  # the one that foretells it best, or 1 for the recent level
    values: Floats  # on a scale where their noise hardly depends on their size
    errors: Floats
    noises: Floats  # how much more than usual a batch of that size would err
    distances: Floats  # the errors, allowing for that and for a lasting shift
    spreads: Floats  # the standard deviation of those before the last
    n_errors: Ints


def forecasts_of(history: History) -> Forecasts:
    n, values = history.sums[:, 0], _stabilised(history)
    first, cycles = max(len(history) - 1 - _WINDOW, 0), np.array([1, *history.cycles])
    # A small batch's figures vary more, though seldom as much as if its rows were independent.
    noises = np.sqrt((median(np.where(n > 0, n, np.nan))[:, None] / n[:, first:] + 1) / 2)
    each = (earlier(history.ordinals, cycle)[first:] for cycle in cycles)
    errors = np.array([values[:, first:] - median(_at(values, one)) for one in each])
    # After a lasting shift, the last few batches all erred alike. The nearer level counts.
    shifted = errors - median(_at(errors, earlier(np.arange(errors.shape[2]), 1)[:, :_SHIFTED]))
    distances = np.where(np.abs(shifted) < np.abs(errors), shifted, errors) / noises
    spreads, n_errors = _spreads(distances[..., :-1])

    is_cycle = cycles[:, None] > 1
    costs = np.nansum(np.abs(distances[..., :-1]).clip(max=np.fmax.reduce(spreads)[:, None]), -1)
    costs *= np.where(is_cycle, _HANDICAP, 1) / n_errors.clip(1)
    is_ready = ~np.isnan(distances[..., -1]) & (n_errors >= _ALIKE * is_cycle)
    best = np.where(is_ready, costs, np.inf).argmin(0), np.arange(len(n))
    # A day that seldom has rows, such as Saturday, is too rare to make its cycle the best.
    n_like = np.array([np.count_nonzero(earlier(history.ordinals, n)[-1] >= 0) for n in cycles])
    is_rare = (n_like < _ALIKE) & (cycles > 1) & (len(history) > _ALIKE * cycles)
    for own in distances[is_rare, :, -1]:
        distances[0, :, -1] = np.where(
            abs(own) < abs(distances[0, :, -1]), own, distances[0, :, -1]
        )
    return Forecasts(
        cycles[best[0]], values[:, first:], errors[best], noises, distances[best],
        np.nan_to_num(spreads[best]), n_errors[best],
    )  # fmt: skip


def _stabilised(history: History) -> Floats:
    values = history.sums[:, 2] / history.sums[:, 0]
    statistics = np.array([CHECKS[key.check].statistic for key in history.keys])
    values[statistics == "share"] = np.arcsin(np.sqrt(values[statistics == "share"]))
    # Large counts vary by a share of themselves, and small ones by their square root.
    [rows] = values[statistics == "rows"]
    values[statistics == "rows"] = np.arcsinh(np.sqrt(rows / np.fmax(median(rows) / 20, 10)))
    return np.asarray(values)


def earlier(ordinals: Ints, cycle: int) -> Ints:
    """Give for each batch the last few before it at the same place in a cycle. -1 is none."""
    places = ordinals % cycle
    order = np.argsort(places, kind="stable")
    back = np.arange(len(order))[:, None] - np.arange(1, 1 + (_RECENT if cycle == 1 else _ALIKE))
    found = order[back.clip(0)]
    is_alike = (back >= 0) & (places[found] == places[order, None])
    return np.where(is_alike, found, -1)[np.argsort(order)]


def _at(values: Floats, batches: Ints) -> Floats:
    return np.where(batches >= 0, values[..., batches], np.nan)


def median(values: Floats) -> Floats:
    """Of the last axis, without NaNs. NumPy's own is slow, and warns where all are NaN."""
    n = np.count_nonzero(~np.isnan(values), -1, keepdims=True)
    middles = np.concatenate([(n - 1).clip(0) // 2, n // 2], -1).clip(max=values.shape[-1] - 1)
    return np.asarray(np.take_along_axis(np.sort(values), middles, -1).mean(-1))


def _spreads(distances: Floats) -> tuple[Floats, Ints]:
    """Estimate standard deviations, whatever the largest few are. Also count the known."""
    n = np.count_nonzero(~np.isnan(distances), -1)
    ranks = (n - np.round(_OUTAGES * n).astype(int)).clip(1)
    sizes = np.take_along_axis(np.sort(np.abs(distances)), ranks[..., None] - 1, -1)[..., 0]
    return sizes / NormalDist().inv_cdf(1 - _OUTAGES / 2), n
