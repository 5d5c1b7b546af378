"""The picture of a failure: this batch's figure, after those of the history."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from offbeat.data.notation import show_figure
from offbeat.findings.axes import Axis, written
from offbeat.findings.description import Context
from offbeat.findings.pictures import Bar, Bars, Picture, Plot
from offbeat.text.wording import number, percent

_COUNTED = {"volume": "rows", "columns": "columns", "freshness": "periods since the batch before"}


def picture_of(finding: Mapping[str, Any], context: Context) -> Picture | None:
    figures, usual, present, scale = (finding[n] for n in ("figures", "usual", "present", "scale"))
    if present is None:
        bar = Bar.share("at fault", finding["count"], context.n_rows, odd=True)
        return Bars("Share of the batch's rows", [bar], shares=True) if finding["count"] else None

    def write(figure: float) -> str:
        if scale not in ("number", "duration"):
            return percent(figure) if scale == "share" else written(figure, scale)
        return show_figure(figure, (present, usual or 0), is_duration=scale == "duration")

    caption = _measure(finding)
    if len(figures) < 2 or usual is None:
        bars = [] if usual is None else [Bar("usual", write(usual), usual)]
        bars.append(Bar("this batch", write(present), present, odd=True))
        if finding["form"] == "columns" and (n := len(finding["columns"])):
            bars.append(Bar("missing or new", number(n), n, odd=True))
        return Bars(caption, bars, shares=scale == "share")
    last = len(figures) - 1
    x = Axis("", -0.5, last + 0.5, [(0, finding["times"][0]), (last, finding["times"][-1])])
    y = Axis.of([*figures, usual, *([0] if scale in ("share", "count") else [])], scale)
    if scale == "share":
        y = replace(y, ticks=[(at, percent(at)) for at, _ in y.ticks])
    path = list(enumerate(figures))
    return Plot(
        f"{caption}, batch by batch", x, y, "each batch", f"this batch: {write(present)}",
        path[-1:], path=path, line=((0, usual), (last, usual)), line_label=f"usual: {write(usual)}",
    )  # fmt: skip


def _measure(finding: Mapping[str, Any]) -> str:
    if finding["scale"] == "share":
        return "The share of such rows"
    if finding["scale"] == "count" and finding["form"] in _COUNTED:
        return f"The number of {_COUNTED[finding['form']]}"
    return "The figure" + (f" for {finding['column']}" if finding["column"] else "")
