"""An outlier among its peers: on their distribution, or on its account's timeline."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from offbeat.findings.remarks import number
from offbeat.report.charts import INK, ODD, USUAL, Bar, Json, Picture, axis, bars, layout

_HEIGHT = 230
_MARGIN = {"l": 8, "r": 12, "t": 30, "b": 8}


def outlier_picture(column: str | None, peers: Mapping[str, Any] | None) -> Picture | None:
    if not peers or not peers.get("y"):
        return None
    draw = {"histogram": _histogram, "categories": _categories, "timeline": _timeline}
    if column and peers["form"] != "timeline":
        peers = {**peers, "label": f"{column}, among {peers['label']}"}
    return draw[peers["form"]](peers) if peers["form"] in draw else None


def _categories(peers: Mapping[str, Any]) -> Picture:
    counts = dict(zip(peers["names"], peers["y"], strict=True))
    own = peers["name"]
    if own is not None:
        counts.setdefault(own, 0)
    rows = [
        Bar(f"{name}{'  ◀ this row' * (name == own)}", number(count), count, odd=name == own)
        for name, count in counts.items()
    ]
    return bars(peers["label"], rows, shares=False)


def _histogram(peers: Mapping[str, Any]) -> Picture:
    bins, value = list(pairwise(peers["x"])), peers["value"]
    columns = {
        "type": "bar",
        "x": [(low + high) / 2 for low, high in bins],
        "width": [high - low for low, high in bins],
        "y": peers["y"],
        "marker": {"color": USUAL, "line": {"color": USUAL, "width": 0.5}},
        "hoverinfo": "text",
        "hovertext": [
            f"{number(count)} from {number(low)} to {number(high)}"
            for count, (low, high) in zip(peers["y"], bins, strict=True)
        ],
    }
    frame = _frame(axis("", showgrid=False, ticks="outside"), axis("rows", rangemode="tozero"))
    if value is None:
        return Picture(peers["label"], [columns], frame)
    on_right = value > (peers["x"][0] + peers["x"][-1]) / 2
    frame["annotations"] = [_pointer(value, 0, value, on_right, rise=110)]
    return Picture(peers["label"], [columns, _mark(value, 0)], frame)


def _timeline(peers: Mapping[str, Any]) -> Picture:
    times = [seconds * 1000 for seconds in peers["x"]]
    others = {"type": "scatter", "mode": "markers", "x": times, "y": peers["y"]}
    others |= {"marker": {"color": USUAL, "size": 7}, "hoverinfo": "x+y"}
    frame = _frame(axis("", type="date", showgrid=False, ticks="outside"), axis(""))
    if peers["at"] is None or peers["value"] is None:
        return Picture(peers["label"], [others], frame)
    at, value = peers["at"] * 1000, peers["value"]
    frame["annotations"] = [_pointer(at, value, value, at > (min(times) + max(times)) / 2, rise=26)]
    return Picture(peers["label"], [others, _mark(at, value)], frame)


def _frame(x: Json, y: Json) -> Json:
    return layout(_HEIGHT, margin=_MARGIN, xaxis=x, yaxis=y)


def _mark(x: float, y: float) -> Json:
    marker = {"color": ODD, "size": 13, "symbol": "diamond", "line": {"color": INK, "width": 1}}
    trace = {"type": "scatter", "mode": "markers", "hoverinfo": "skip", "cliponaxis": False}
    return trace | {"x": [x], "y": [y], "marker": marker}


def _pointer(x: float, y: float, value: float, on_right: bool, *, rise: int) -> Json:
    return (
        {"text": f"<b>this row: {number(value)}</b>", "font": {"color": ODD}, "bgcolor": "white"}
        | {"x": x, "y": y, "ax": 0, "ay": -rise, "xanchor": "right" if on_right else "left"}
        | {"arrowcolor": ODD, "arrowwidth": 1.5, "arrowhead": 0, "standoff": 7}
    )
