"""Bursts and the figures of incidents, by trying every window and reading every line."""

from datetime import datetime
from itertools import combinations
from math import log


def log_ratio(n_inside, n, share):
    """Compare two rates, inside a window and outside it, with one rate for both."""
    if n_inside <= n * share:
        return 0
    parts = [(n_inside, share), (n - n_inside, 1 - share)]
    return sum(count * log(count / (n * part)) for count, part in parts if count)


def highest_ratio(times, length, fewest):
    windows = combinations(range(len(times) + 1), 2)
    each = (
        log_ratio(stop - first, len(times), (times[stop - 1] - times[first] + 1) / length)
        for first, stop in windows
        if stop - first >= fewest
    )
    return max(each, default=0)


def figures(finding, rows, fails):
    """Recount a finding. `rows` are the log's lines as dicts, and `fails` judges one."""
    column, form = finding["column"], finding["form"]
    values = {item.partition("=")[2] for item in finding["items"]}
    own = [row for row in rows if column is None or row[column] in values]
    start, end = (datetime.fromisoformat(finding[name]) for name in ("start", "end"))
    inside = [row for row in own if start <= row["time"] <= end]
    if form == "rare":
        return own, len(rows), None
    if form == "failures":
        named = [row for row in rows if row[column] is not None]
        others = [row for row in named if not fails(row)]
        usual = sum(row in own for row in others) / len(others) if others else 0
        return list(filter(fails, own)), len(named) - len(others), usual
    if form == "silence":
        assert not [row for row in inside if start < row["time"] < end]
        times = [*sorted(row["time"] for row in own), max(row["time"] for row in rows)]
        gaps = [(b - a).total_seconds() for a, b in zip(times, times[1:], strict=False)]  # noqa: RUF007
        usual = max(gap for gap in gaps if 3 * gap <= (end - start).total_seconds())
        return inside, len(own), usual
    others = [row["time"] for row in own if not start <= row["time"] <= end]
    assert form == "burst" or all(time > end for time in others)
    usual = max((sum(a <= b <= a + (end - start) for b in others) for a in others), default=0)
    return inside, len(own), usual
