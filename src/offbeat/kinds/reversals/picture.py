"""The pictures of a reversal: the link overall, and in each group."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from offbeat.data.arrays import Bools
from offbeat.data.durations import rough_duration
from offbeat.data.items import Item
from offbeat.data.notation import show_figure
from offbeat.data.variables import is_whole_column
from offbeat.findings.axes import Axis
from offbeat.findings.description import Context
from offbeat.findings.pictures import Bar, Bars, Picture, Plot, Point, Series
from offbeat.kinds.reversals.sides import Side, subject_of
from offbeat.kinds.shared.by_group import Groups, points, side_by_side, signed
from offbeat.kinds.shared.strata import variable_of
from offbeat.text.wording import counted, three_digits

_LINES, _POINTS = 4, 400  # that can be told apart in a small picture


def overall_and_within(finding: Mapping[str, Any], context: Context) -> Bars:
    """Draw the two figures that the sentence gives."""
    left, right = (context.items[finding[side]] for side in ("left", "right"))
    a, b = (subject_of(finding[side], context.items) for side in ("left", "right"))
    write: Callable[[float], str]
    if is_whole_column(left):
        caption, write = f"How {b} moves as {a} rises (correlation)", _correlation
    elif is_whole_column(right):
        caption, write = f"How much higher {b} is where {a}", _difference(right)
    else:
        caption, write = f"How much more often {b} where {a}", points

    def bar(label: str, size: float | None, odd: bool) -> Bar:
        return Bar(label, "–", 0) if size is None else Bar(label, signed(size, write), size, odd)

    measure = "correlation" if is_whole_column(left) else "slope"
    bars = [
        bar("overall", finding[measure], False),
        bar(f"at equal {finding['within']}", finding[f"{measure}_within"], True),
    ]
    return Bars(caption + context.which(), bars, shares=False)


def in_groups(finding: Mapping[str, Any], context: Context, groups: Groups) -> Picture | None:
    ids, data = (finding["left"], finding["right"]), groups.data
    left, right = (Side.of(data, data.items[one]) for one in ids)
    a, b = (subject_of(one, context.items) for one in ids)
    if is_whole_column(left.item):
        columns = {name for one in (left, right) for name in (one.item.column, one.item.since)}
        return _scatter(left, right, a, b, groups) if columns <= {*context.columns, None} else None
    x = left.values(data.table)
    y = np.where(np.isnan(x), np.nan, right.values(data.table) * right.scale + right.centre)
    labels = context.having(ids[0]), "the other rows"
    if not is_whole_column(right.item):
        drawn = side_by_side(groups, f"Share of rows where {b}", y, x == 1, labels)
    else:
        # The difference within groups is often the smaller, and sets how many digits are needed.
        level, apart = right.centre, min(abs(finding[n] or 0) for n in ("slope", "slope_within"))
        is_duration = _scale(right, groups) == "duration"

        def write(mean: float) -> str:
            return show_figure(mean, (level, level + apart), is_duration=is_duration)

        drawn = side_by_side(
            groups, f"The average of {b}", y, x == 1, labels, write, gap=_difference(right.item)
        )
    return drawn and replace(drawn, caption=drawn.caption + context.which(list(ids)))


def _correlation(size: float) -> str:
    return f"{size:.2f}"


def _difference(number: Item) -> Callable[[float], str]:
    return rough_duration if number.since else three_digits


def _scale(side: Side, groups: Groups) -> str:
    return variable_of(groups.data, (str(side.item.column), side.item.part)).scale


def _scatter(left: Side, right: Side, a: str, b: str, groups: Groups) -> Plot | None:
    """Lines are fitted to all their rows, though only some rows may be drawn."""
    x, y = (one.values(groups.data.table) for one in (left, right))
    is_known = ~np.isnan(x + y)
    n = groups.sums(is_known)
    xx, yy = (
        groups.sums(is_known, one * one) - groups.sums(is_known, one) ** 2 / n.clip(1)
        for one in (x, y)
    )
    # Rounding leaves a trace of a side that never varies.
    chosen, which = groups.chosen(np.where(np.minimum(xx, yy) > 1e-9 * n, xx, 0), _LINES)
    if not chosen:
        return None
    n_known, is_drawn = int(n.sum()), np.zeros(len(x), bool)
    # A stride could fall in step with the order of the rows.
    is_drawn[np.random.default_rng(0).permutation(np.flatnonzero(is_known))[:_POINTS]] = True

    def placed(u: Any, v: Any) -> list[Point]:
        both = np.c_[u * left.scale + left.centre, v * right.scale + right.centre]
        return [(float(f"{p:.12g}"), float(f"{q:.12g}")) for p, q in both]

    def series(name: str, rows: Bools) -> Series:
        u, v, ends = x[rows], y[rows], np.array([x[rows].min(), x[rows].max()])
        (uu, uv), (_, vv) = np.cov(u, v)
        start, end = placed(ends, v.mean() + (ends - u.mean()) * uv / uu)
        link = signed(float(uv / np.sqrt(uu * vv)), _correlation)
        label = f"{name}: {link} ({counted(len(u), 'row')})"
        return Series(label, (start, end), placed(x[rows & is_drawn], y[rows & is_drawn]))

    overall = series("overall", is_known)
    each = [series(groups.name(one), is_known & (groups.codes == one)) for one in chosen]
    rest = is_drawn & ~np.isin(groups.codes, chosen)
    xs, ys = zip(
        *overall.points, *(end for one in (overall, *each) for end in one.line), strict=True
    )
    caption = f"{b} against {a}, with the line and the correlation overall and {which}"
    caption += f". The dots are {_POINTS} of the {n_known:,} rows" * (n_known > _POINTS)
    return Plot(
        caption,
        Axis.of(xs, _scale(left, groups), a),
        Axis.of(ys, _scale(right, groups), b),
        "other groups",
        "",
        [],
        placed(x[rest], y[rest]),
        line=overall.line,
        line_label=overall.label,
        series=each,
    )
