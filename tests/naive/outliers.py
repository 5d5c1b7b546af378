"""Outlier measures straight from their definitions, and a reader that recounts a reason."""

import math
import re
import statistics
from collections import Counter

import numpy as np


def standardised(points):
    spreads = points.std(axis=0)
    return (points - points.mean(axis=0)) / np.where(spreads > 0, spreads, 1)


def kth_distances(points, k):
    return [
        sorted(math.dist(p, q) for j, q in enumerate(points) if j != i)[k - 1]
        for i, p in enumerate(points)
    ]


def outlier_factors(points, k):
    """Give each row the local outlier factor of its point among the distinct points."""
    distinct = set(map(tuple, points))
    near = {p: sorted(distinct - {p}, key=lambda q, p=p: math.dist(p, q))[:k] for p in distinct}
    radius = {p: math.dist(p, near[p][-1]) for p in distinct}
    density = {p: k / sum(max(radius[q], math.dist(p, q)) for q in near[p]) for p in distinct}
    return [sum(density[q] for q in near[p]) / k / density[p] for p in map(tuple, points)]


def crowds(accounts, times, window):
    """Give each row the most rows of its account in any window that holds it."""
    sizes = []
    for account, time in zip(accounts, times, strict=True):
        own = [t for a, t in zip(accounts, times, strict=True) if a == account]
        starts = [start for start in own if start <= time <= start + window]
        sizes.append(max(sum(start <= t <= start + window for t in own) for start in starts))
    return sizes


def other_medians(accounts, values, near):
    """Give each row the median of its account's other values that is closest to `near`."""
    medians = []
    for row, account in enumerate(accounts):
        others = [v for j, v in enumerate(values) if j != row and accounts[j] == account]
        others = [v for v in others if not math.isnan(v)] or [near]
        low, high = statistics.median_low(others), statistics.median_high(others)
        medians.append(min(max(near, low), high))
    return medians


_REASON = re.compile(
    r"(?P<column>.+?) is (?P<value>.+?)"
    r"(?:, where|; among (?:all|the) (?P<size>[\d,]+) (?P<other>other )?"
    r"(?:baseline )?rows?(?: with (?P<conditions>.+?))?(?P<days> on other days)?) "
    r"it is (?P<how>usually|most often) (?P<usual>.+?)(?: \((?P<held>[\d,]+)\))?"
    r"(?:, and (?P<never>never .+?)|, and .+ only (?P<times>once|twice|[\d,]+ times))?"
    r"(?:, but (?:never )?over (?P<gap>\S+ and under \S+)(?: only (?P<inside>.+))?)?"
    r"(?: \(its account has little history\))?"
)
_RANGE = r"(\S+)(?: over (\S+))?(?:(?: and)? (at most|under) (\S+))?"


def _number(text):
    return float(text.replace(",", ""))


def _times(text):
    words = {None: "0", "once": "1", "twice": "2"}
    return _number(words.get(text) or text.removesuffix(" times"))


def _is(cell, text):
    if isinstance(cell, float):
        return math.isclose(cell, _number(text), rel_tol=1e-5)
    return cell == text


def _meets(record, condition):
    if condition.startswith("a known "):
        return record[condition.removeprefix("a known ")] is not None
    if ranged := re.fullmatch(_RANGE, condition):
        column, low, word, high = ranged.groups()
        if low or high:
            cell = record[column]
            if word == "under" and cell == _number(high):
                return False
            return cell is not None and _number(low or "-inf") < cell <= _number(high or "inf")
    column, value = condition.split(" ", 1)
    return _is(record[column], value.strip("'"))


def verify(reason, record, records, day=None):
    """Recount a reason about `record` in `records`, as an auditor would. Rows are dicts."""
    said = _REASON.fullmatch(reason)
    assert said, reason
    column = said["column"]
    assert _is(record[column], said["value"]), reason
    for condition in (
        re.split(r" and (?!at most |under )", said["conditions"]) if said["conditions"] else ()
    ):
        assert _meets(record, condition), reason
        records = [other for other in records if _meets(other, condition)]
    if said["other"]:
        records = [other for other in records if other is not record]
    if said["days"]:
        records = [other for other in records if day(other) != day(record)]
    cells = [other[column] for other in records]
    if said["size"]:
        assert len(cells) == _number(said["size"]), reason
    cells = [cell for cell in cells if said["size"] or cell is not None]
    if said["held"]:
        named, counts = re.split(r", | or ", said["usual"]), Counter(cells)
        assert sum(counts[name] for name in named) == _number(said["held"]), reason
        assert counts[named[0]] == max(counts.values()), reason
        assert said["how"] == "most often" or _number(said["held"]) >= len(cells) / 2, reason
    else:
        ends = [_number(end) for end in said["usual"].split(" to ")]
        low, high = ends[0] - 5e-3 * abs(ends[0]), ends[-1] + 5e-3 * abs(ends[-1])
        assert sum(low <= cell <= high for cell in cells) >= 0.6 * len(cells), reason
        rare = said["never"] or said["times"] or said["gap"]
        assert rare or not ends[0] <= record[column] <= ends[-1], reason
    if said["gap"]:
        low, high = said["gap"].split(" and under ")
        assert _number(low) < record[column] < _number(high), reason
        inside = [c for c in cells if _number(low) < c < _number(high)]
        assert len(inside) == _times(said["inside"])
    if said["never"] or said["times"]:
        assert cells.count(record[column]) == _times(said["times"]), reason


def verify_all(data, found, baseline=None):
    records = data.table.to_dicts()
    reference = records if baseline is None else baseline.table.to_dicts()
    reasons = [(r, row) for row, f in found.items() for r in f["reasons"]]
    assert reasons
    for reason, row in reasons:
        verify(reason, records[row], reference)
