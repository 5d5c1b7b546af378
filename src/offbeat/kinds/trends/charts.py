"""The points that a trend keeps of its series, and the line charts that are made of them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from offbeat.data.periods import STEP, read_moment
from offbeat.findings import pictures
from offbeat.findings.axes import Axis
from offbeat.findings.pictures import Plot
from offbeat.kinds.trends.calendar import TURNS
from offbeat.kinds.trends.series import Change, Series
from offbeat.kinds.trends.wording import Words, unit_of
from offbeat.text.wording import percent

_POINTS, _AROUND = 100, 21  # at most, and on each side of a brief change
_WRITTEN = {"year": len("2024"), "quarter": len("2024-01"), "month": len("2024-01")}
_SHORTEST = 0.06  # of the axis, so that the level of a single period still shows as a line
_SKETCHED = 40  # points in the terminal


def points_of(series: Series, change: Change) -> tuple[list[str], list[float]]:
    """Give the times, or the places in a cycle, and the figure at each."""
    periods, n = series.calendar.periods, len(series.n)
    if change.cycle in TURNS:
        [cycle] = (one for one in series.calendar.cycles if one.name == change.cycle)
        own = slice(change.start, change.stop)
        groups, names = np.full(n, len(cycle.names)), cycle.names
        groups[own] = cycle.positions[own]
    else:
        low, high = 0, n
        start, stop = (
            (change.now[-1], change.now[-1] + 1) if change.cycle else (change.start, change.stop)
        )
        if change.form in ("spike", "gap", "season"):
            reach = max(_AROUND, 2 * (stop - start))
            low, high = max(start - reach, 0), min(stop + reach, n)
        width = -((low - high) // _POINTS)
        width = -(-width // 7) * 7 if periods.name == "day" and width > 1 else width  # whole weeks
        firsts = np.unique(
            [low, *range(start + (low - start) // width * width + width, high, width)]
        )
        groups = firsts.searchsorted(np.arange(n), "right") - 1
        groups[(groups < 0) | (np.arange(n) >= high)] = len(firsts)
        names = [periods.first_of(one) for one in firsts]
    counts, totals = (np.bincount(groups, one, len(names) + 1)[:-1] for one in series.sums[:2])
    known = np.flatnonzero((counts > 0) & np.isfinite(totals))
    return [names[i] for i in known], [float(f"{x:.6g}") for x in totals[known] / counts[known]]


def _marked(finding: Mapping[str, Any]) -> tuple[list[float], list[bool]]:
    """Give each point's place along the axis, and whether the finding is about it."""
    times, unit = finding["times"], unit_of(finding)
    if finding["cycle"] in TURNS:
        return list(range(len(times))), [one in finding["after_at"] for one in times]
    places = [read_moment(one, unit) for one in times]
    first, last = (
        (finding["spans"][3],) * 2 if finding["cycle"] else (finding["start"], finding["end"])
    )
    low, high = read_moment(first, unit), read_moment(last, unit)
    return places, [low <= one <= high for one in places]


def plot(finding: Mapping[str, Any], words: Words) -> Plot:
    (places, marks), figures = _marked(finding), finding["figures"]
    if finding["cycle"] in TURNS:
        every = max(len(places) // 4, 1) + (len(places) == 7)
        ticks = [
            (x, name[:3] if name.isalpha() else name) for x, name in enumerate(finding["times"])
        ]
        x = Axis("", -0.5, len(places) - 0.5, ticks[::every])
    else:
        x = Axis.of(
            places, None if unit_of(finding) == STEP else "date", ", ".join(finding["time"])
        )
        if size := _WRITTEN.get(unit_of(finding)):
            x = replace(x, ticks=[(at, text[:size]) for at, text in x.ticks])
    before, after, statistic = finding["before"], finding["after"], finding["statistic"]
    heights = [*figures, before, after, *([] if statistic == "mean" else [0])]
    y = Axis.of(heights, "duration" if finding["is_duration"] else None)
    if statistic in ("share", "blank"):
        y = Axis(y.title, y.low, y.high, [(at, percent(at)) for at, _ in y.ticks])
    path = list(zip(places, figures, strict=True))
    odd = [point for point, is_marked in zip(path, marks, strict=True) if is_marked]
    level = (places[0], before), (places[-1], before)
    form, levels = finding["form"], []
    odd_label, line_label = f"the {form}: {words.after}", f"compared with {words.before}"
    if form not in ("spike", "gap", "season"):  # the new level is drawn where it was measured
        moments = (read_moment(one, unit_of(finding)) for one in finding["spans"][2:])
        start, end = (min(max(one, places[0]), places[-1]) for one in moments)
        start = min(start, end - _SHORTEST * (end - places[0]))
        levels = [pictures.Series(f"after: {words.after}", ((start, after), (end, after)))]
        odd_label, line_label = f"the {form}", f"before: {words.before}"
    return Plot(
        words.title(), x, y, "over time", odd_label, odd, path=path, line=level,
        line_label=line_label, series=levels,
    )  # fmt: skip


def sketch(finding: Mapping[str, Any]) -> tuple[list[float], list[bool]]:
    """Give fewer points. None averages what is marked with what is not."""
    marks, figures = np.array(_marked(finding)[1]), np.array(finding["figures"])
    width = -(-len(marks) // _SKETCHED)
    cuts = np.flatnonzero(np.diff(marks)) + 1
    runs = zip(np.split(figures, cuts), marks[[0, *cuts]], strict=True)
    each = [
        (run[i : i + width].mean(), mark) for run, mark in runs for i in range(0, len(run), width)
    ]
    return [float(figure) for figure, _ in each], [bool(mark) for _, mark in each]
