"""The limits that a column of numbers or dates keeps, but for a few cells."""

import math
import sys
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from offbeat.constraints.cellwise import heaps
from offbeat.constraints.cellwise.extremes import (
    MOST_APART,
    are_one_group,
    peers_of,
    typical_by_group,
    upper_limit,
)
from offbeat.constraints.profile import Profile
from offbeat.data.arrays import Bools, Floats
from offbeat.data.durations import DAY

INFINITE, SIGN, BOUNDS, SCALE, FAR = "infinite", "sign", "bounds", "scale", "far"
HEAP, CAP = "heap", "cap"
HUGE = sys.float_info.max  # in place of no limit, since JSON has no infinity
_FEWEST_ROWS = 30
_TYPICAL_FACTOR = 50  # times the median, that the values which are out of scale typically exceed
# Times the highest of the rest: where the digits show a shifted point, and where they show none.
_GAP, _WIDE_GAP = 2, 10
_WIDE = 10  # from a column's 1st percentile to its 99th, from which a slip can hide in it
_MOST_FLIPPED = 0.01  # of the rows; more are losses or refunds
_MIRRORED = 0.15  # the rank among the rest, that flipped values typically exceed without their sign
_SEVERAL, _MANY = 3, 5  # flipped values, where a few could well be true
_AGE = 20 * 365 * DAY  # by which a date is far out in a span of up to three times as long


class Limits(NamedTuple):
    relation: str
    limits: tuple[float, float]
    peers: tuple[str, ...] = ()  # the column within whose values they hold


def limits_of(profile: Profile, name: str, values: Floats) -> Iterator[Limits]:
    """Give those worth holding a column to. Its `values` are NaN where unknown or a placeholder."""
    known, column = np.sort(values[~np.isnan(values)]), profile.columns[name]
    if column.kind == "number":
        yield Limits(INFINITE, (-HUGE, HUGE))
    if len(known) < _FEWEST_ROWS:
        return
    if column.kind == "date":
        span = float(np.ptp(np.quantile(known, [MOST_APART, 1 - MOST_APART])))
        gap = max(min(span, _AGE), span / 3, _AGE / 4)
        known -= np.quantile(known, 0.5, method="lower")
        yield Limits(FAR, (-upper_limit(-known[::-1], gap), upper_limit(known, gap)))
        return
    low, high = column.bounds or (-math.inf, math.inf)
    if high < math.inf and (low < 0 or high in known):  # a count of months need not reach 12
        yield Limits(BOUNDS, (low, high))
    is_signed = column.bounds == (-math.inf, math.inf)
    if not is_signed and _are_flipped(known, 1):
        yield Limits(SIGN, (0, HUGE))
    elif low == 0:
        yield Limits(BOUNDS, (0, HUGE))
    elif not is_signed and _are_flipped(
        -known[::-1], _MANY, near_zero=False
    ):  # longitudes wrap round at their end
        yield Limits(SIGN, (-HUGE, 0))
    positive = known[known > 0]
    if len(positive) < _FEWEST_ROWS or known.searchsorted(0) > MOST_APART * len(known):
        return
    yield from _of_scale(profile, np.where(values > 0, values, np.nan), positive)
    money = profile.data.schema["money"]
    n_columns = len(money if name in money else profile.names)
    found = heaps.beside_thresholds(values, positive, n_columns, is_money=name in money)
    yield from (Limits(HEAP, one) for one in found)
    caps = heaps.leaky_cap(positive, n_columns) if name in money else ()  # a size may be standard
    yield from (Limits(CAP, (one, one)) for one in caps)


def _are_flipped(values: Floats, fewest: int, *, near_zero: bool = True) -> bool:
    """Whether the few negative ones mirror the rest. A tail that crosses 0 stays close to it."""
    negative, positive = values[values < 0], values[values > 0]
    if len(positive) < _FEWEST_ROWS or len(negative) > max(_MOST_FLIPPED * len(positive), 1):
        return False
    # What comes close to 0, or is often 0, may well be below it.
    is_near = 4 * positive[len(positive) // 100] < np.median(positive)
    if is_near and not near_zero:
        return False
    fewest = max(fewest, _MANY if 0 in values else _SEVERAL if is_near else 1)
    n_distinct = len(np.unique(negative))  # one value in many rows is one thing's, or a code
    if len(negative) < fewest or n_distinct < min(len(negative) / 2, _SEVERAL + 1):
        return False
    return bool(np.median(positive.searchsorted(-negative)) >= _MIRRORED * len(positive))


def _of_scale(profile: Profile, amounts: Floats, rising: Floats) -> Iterator[Limits]:
    is_wide = np.divide(*np.quantile(rising, [0.99, 0.01])) > _WIDE
    if is_wide and (peers := peers_of(profile, np.log(amounts))):
        ratios = amounts / typical_by_group(amounts, profile.coded(peers).codes)
        if len(own := np.sort(ratios[np.isfinite(ratios)])) >= _FEWEST_ROWS:
            yield Limits(SCALE, (0, _scale_limit(amounts, ratios, own)), (peers,))
    limit = _scale_limit(amounts, amounts, rising)
    # Among sizes of every order, one giant is no slip, in however many rows it stands.
    if not (is_wide and are_one_group(profile, np.flatnonzero(amounts > limit))):
        yield Limits(SCALE, (0, limit))


def _scale_limit(amounts: Floats, sizes: Floats, rising: Floats) -> float:
    """Give the highest size in scale. Each row has an amount, and a size to be judged by."""
    logs = np.log(rising)
    least = float(np.median(logs)) + math.log(_TYPICAL_FACTOR)
    near, far = (np.exp(upper_limit(logs, math.log(gap), least)) for gap in (_GAP, _WIDE_GAP))
    return min(float(near if _are_shifted(amounts, sizes > near) else far), HUGE)


def _are_shifted(amounts: Floats, is_large: Bools) -> bool:
    """Whether the large ones could be others with the point moved, as 1299 could be 12.99."""

    def share_whole(some: Floats) -> float:
        return float(np.isclose(some, some.round(), rtol=1e-9).mean())

    if not is_large.any():
        return True
    rest = amounts[~is_large & np.isfinite(amounts)]
    places = next((n for n in range(5) if share_whole(rest * 10**n) > 0.95), None)
    return places is None or share_whole(amounts[is_large] * 10**places / 100) >= 0.5
