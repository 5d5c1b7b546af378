"""The picture of a constraint: the rows off its line or, without rows, its counts."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from offbeat.constraints.cells import TypedCells, parsed
from offbeat.constraints.cellwise.rule import TextRule
from offbeat.constraints.constraint import Comparison, Constraint
from offbeat.constraints.counting import fitted
from offbeat.constraints.forms import format as formats
from offbeat.data.variables import Variable
from offbeat.findings.axes import Axis
from offbeat.findings.description import Context
from offbeat.findings.pictures import Bar, Bars, Picture, Plot
from offbeat.reading.text import as_text
from offbeat.text.quoting import reworded
from offbeat.text.wording import counted, number

_OBEYING, _BREAKING = 200, 60  # points, which still leave room between them
_COLUMNS, _NEIGHBOURS = 60, 15  # of a histogram, and the values that a close-up of it has
_VISIBLE = 0.05  # of an axis
_TEXTS = 3  # bad cells that are quoted
_CELLS = {  # the good and the bad, by relation or form
    "spelling": ("are spelt as usual", "are spelt another way"),
    formats.NUMBER: ("are numbers", "are not numbers"),
    formats.UNIT: ("are like the rest", "differ in their unit"),
    formats.DATE: ("are dates or times", "cannot be read"),
    formats.DATE_STYLE: ("are in the usual style", "are in another style"),
    formats.SHAPE: ("have the usual form", "have another form"),
    formats.MADE_DATE: ("are codes", "are dates"),
    formats.ENCODING: ("are legible", "are garbled"),
}
_CONCERNED = {
    "unknown": "have this pattern of unknown cells",
    "placeholder": "have that value",
    "duplicate": "are repeats",
}


def picture_of(constraint: Constraint, finding: Mapping[str, Any], context: Context) -> Picture:
    count, broken, expected = finding["count"], finding["broken_count"], finding["expected"]
    if context.data and count + broken and set(constraint.columns) <= set(context.columns):
        cells = TypedCells.of(context.data)
        with np.errstate(all="ignore"):
            if isinstance(constraint, TextRule) and (
                texts := _bad_texts(fitted([constraint], context.data)[0], cells, finding)
            ):
                return texts
            if line := constraint.line(cells):
                return _off_the_line(constraint, line, cells)
            if constraint.form == "placeholder" and (heap := _heap(constraint, cells)):
                return heap
            is_range = constraint.form == "range" or (
                len(constraint.columns) == 1
                and any(one.item.closed for one in constraint.conditions)
                and not cells.is_text(constraint.columns[0])
            )
            if is_range and (plot := _out_of_range(fitted([constraint], context.data)[0], cells)):
                return plot
    if not constraint.is_rule:
        label = _CONCERNED[constraint.form]
        return Bars("Share of all rows", [Bar.share(label, count, context.n_rows, odd=True)], True)
    caption, good, bad = "The rows that can test it", "obey it", "break it"
    if constraint.is_cellwise:
        caption, (good, bad) = f"The cells of {constraint.column}", _good_and_bad(constraint)
    bars = [Bar(good, number(count), count), Bar(bad, number(broken), broken, odd=True)]
    if expected is not None:
        bars.append(Bar("would break it by chance", number(round(expected)), expected))
    return Bars(caption, bars, shares=False)


def _good_and_bad(constraint: Constraint) -> tuple[str, str]:
    return _CELLS.get(constraint.relation or constraint.form, ("are like the rest", "are not"))


def _bad_texts(rule: Constraint, cells: TypedCells, finding: Mapping[str, Any]) -> Bars | None:
    """Set the commonest bad cells beside the good ones, or beside the spelling that is meant."""
    assert isinstance(rule, TextRule)
    tally = rule.tally(cells, rule.inspect(cells))
    if not tally.texts or tally.broken_count != finding["broken_count"]:
        return None
    texts, (good, bad) = rule.commonest(tally), _good_and_bad(rule)

    def bar(label: str, count: int, odd: bool = True) -> Bar:
        return Bar(label, number(count), count, odd)

    def quoted(text: str, n_rows: int | None = None) -> str:
        """A remark is marked as another column's, and no file may hold it."""
        return str(reworded(rule.quoted(text, n_rows), lambda of, own: own * (of == rule.name)))

    first = bar(good, finding["count"], False)
    if rule.form == "spelling" and (right := rule.likely(texts[0])):
        texts = [one for one in texts if rule.likely(one) == right]
        bad = "misspelt cells, of any value"
        first = bar(quoted(right), int((as_text(cells.raw(rule.name)) == right).sum()), False)
    each = (bar(quoted(one, tally.texts[one][0]), tally.texts[one][0]) for one in texts[:_TEXTS])
    if not (bars := [one for one in each if one.label]):
        return None
    if n_more := tally.broken_count - sum(int(one.length) for one in bars):
        bars.append(bar(f"more {bad}", n_more))
    return Bars(f"How {rule.name} is written", [first, *bars], shares=False)


def _heap(constraint: Constraint, cells: TypedCells) -> Plot | None:
    """Set the rows with a placeholder beside a histogram of its column's other values."""
    name, heap = constraint.columns[0], parsed(str(constraint.given))
    values = cells.floats(name)
    others, n_heaped = values[np.isfinite(values) & (values != heap)], int((values == heap).sum())
    if not (n_heaped and len(others)):
        return None
    distinct, caption = np.unique(others), f"The values of {name}"
    near = distinct[np.argsort(np.abs(distinct - heap), kind="stable")[:_NEIGHBOURS]]
    if abs(near[0] - heap) < np.ptp(distinct) / _NEIGHBOURS:  # among all values, no gap would show
        others, caption = others[np.isin(others, near)], f"{caption} near {constraint.given}"
    edges = np.linspace(min(others.min(), heap), max(others.max(), heap), _COLUMNS + 1).tolist()
    counts = np.histogram(others, edges)[0].tolist()
    scale = Variable.of(cells.columns[name], cells[name]).scale
    return Plot.histogram(
        caption,
        edges,
        counts,
        scale,
        usual_label="the number of rows with other values",
        odd_label=f"{counted(n_heaped, 'row')} with {constraint.given}",
        odd=(heap, n_heaped),
    )


def _out_of_range(constraint: Constraint, cells: TypedCells) -> Plot | None:
    """Set the worst cell beside a histogram of the good ones, or show the values round a heap."""
    name, seen = constraint.columns[-1], constraint.inspect(cells)
    values = cells.floats(name)
    if not len(seen.rows) or constraint.relation == "infinite":
        return None
    odd, caption = values[seen.rows[seen.worst_first()[0]]], f"The values of {name}"
    others, label = np.delete(values, seen.rows), f"the worst of {counted(len(seen.rows), 'row')}"
    others, n_odd, n_columns = others[np.isfinite(others)], 1, _COLUMNS
    low, high = min(others.min(initial=odd), odd), max(others.max(initial=odd), odd)
    if constraint.relation in ("heap", "cap"):
        edge, threshold = constraint.limits
        width, n_odd = abs(threshold - edge) or threshold / 50, len(seen.rows)
        low, high, n_columns = threshold - 8 * width, threshold + 8 * width, 16
        odd, label = (edge + threshold) / 2, f"the heap of {counted(n_odd, 'row')}"
        caption += f" near {number(threshold)}"
    if not (len(others) and low < high):
        return None
    edges = np.linspace(low, high, n_columns + 1).tolist()
    return Plot.histogram(
        caption,
        edges,
        np.histogram(others, edges)[0].tolist(),
        Variable.of(cells.columns[name], cells[name]).scale,
        usual_label="the number of other rows",
        odd_label=label,
        odd=(float(odd), n_odd),
    )


def _off_the_line(constraint: Constraint, line: Comparison, cells: TypedCells) -> Plot:
    """The gap is drawn against a bound, and where it would be too small to see."""
    seen, (x, y), title = constraint.inspect(cells), line.values, line.column
    scale = y_scale = Variable.of(cells.columns[title], cells[title]).scale
    gaps, known = np.abs(y - x)[seen.rows], x[np.isfinite(x)]
    is_slight = len(gaps) > 0 and np.median(gaps) < _VISIBLE * np.ptp(known)
    if by_gap := line.is_bound or is_slight:
        y, title = (
            y - x,
            f"{title} − " + (line.x_title if line.is_bound else "what the formula gives"),
        )
        y_scale = "number" if scale == "number" else "duration"
    is_drawn = np.isfinite(x + y)
    worst = seen.rows[seen.worst_first()]
    worst = worst[is_drawn[worst]][:_BREAKING]
    obeying = np.setdiff1d(np.flatnonzero(is_drawn), seen.rows, assume_unique=True)
    some = obeying[:: max(-(-len(obeying) // _OBEYING), 1)]
    xs, ys = (one[np.append(worst, some)].tolist() for one in (x, y))
    points = list(zip(xs, ys, strict=True))
    across = Axis.of((xs if by_gap else xs + ys) or [0], scale, line.x_title)
    up = Axis.of([0, *ys], y_scale, title) if by_gap else replace(across, title=title)
    start, end = ((at, 0 if by_gap else at) for at in (across.low, across.high))
    usual, odd = counted(seen.count, "row"), counted(len(seen.rows), "row")
    return Plot(
        f"{line.column} against {line.x_title}",
        across,
        up,
        (f"{len(some):,} of the " if len(some) < len(obeying) else "") + f"{usual} obeying it",
        (f"the worst {len(worst)} of the " if len(worst) < len(seen.rows) else "")
        + f"{odd} breaking it",
        points[: len(worst)],
        points[len(worst) :],
        line=(start, end),
        line_label="the two are equal",
    )
