"""Draw what a kind says that its picture shows."""

from functools import singledispatch
from itertools import pairwise

from offbeat.findings.pictures import Bars, Histogram, Magnified, Picture, Timeline
from offbeat.present.charts import BAR, FAINT, INK, ODD, USUAL, Chart, Json, Sheet, axis, layout
from offbeat.text.numbers import number

# In pixels:
_HEIGHT = 230
_MARGIN = {"l": 8, "r": 12, "t": 30, "b": 8}
_MAGNIFIER = 44  # between the whole bar and the magnified one

_ON_TRACK = 0.2  # smaller shares would be slivers on a track of 100%


@singledispatch
def draw(picture: Picture) -> Chart:
    raise TypeError(f"There is no way to draw a {type(picture).__name__}.")


@draw.register
def _bars(picture: Bars) -> Chart:
    """Shares lie on a track of 100%, unless all of them are small."""
    ends = (bar.interval[1] if bar.interval else bar.length for bar in picture.bars)
    longest = max(ends, default=0)
    on_track = picture.shares and longest >= _ON_TRACK
    scale = 1 if on_track else longest or 1
    sheet = Sheet()
    for bar in picture.bars:
        sheet.y += 12 * bool(sheet.y)
        sheet.write(bar.figure, bar.label)
        if on_track:
            sheet.bar(0, 1, FAINT)
        own: Json = {}
        if bar.interval:
            low, high = (abs(edge - bar.length) / scale for edge in bar.interval)
            own["error_x"] = {"array": [high], "arrayminus": [low], "color": INK, "thickness": 1.5}
        sheet.bar(0, bar.length / scale, ODD if bar.odd else USUAL, **own)
        sheet.y += BAR
    return sheet.chart(picture.caption)


@draw.register
def _magnified(picture: Magnified) -> Chart:
    usual, other, odd = picture.n_usual, picture.n_other, picture.n_odd
    edge = usual / max(usual + other, 1)
    sheet = Sheet()
    sheet.write(f"{usual:,} of {usual + other:,}", f"have {picture.usual}")
    sheet.bar(0, edge, USUAL)
    if other:
        sheet.bar(edge, 1, ODD)
        top, bottom = sheet.y + BAR + 1, sheet.y + BAR + _MAGNIFIER - 1
        sheet.data.append(
            {"type": "scatter", "mode": "lines", "hoverinfo": "skip", "fill": "toself"}
            | {"x": [edge, 0, 1, 1], "y": [top, bottom, bottom, top], "fillcolor": "#fbe9df"}
            | {"line": {"color": ODD, "width": 1, "dash": "dot"}}
        )
        sheet.y = bottom + 1
        sheet.bar(0, 1, FAINT)
        sheet.bar(0, odd / other, ODD)
        sheet.y += BAR + 5
        sheet.write(f"{odd:,} of the other {other:,}", f"have {picture.odd}")
    else:
        sheet.y += BAR
    return sheet.chart(picture.caption)


@draw.register
def _histogram(picture: Histogram) -> Chart:
    bins, value = list(pairwise(picture.edges)), picture.value
    columns = {
        "type": "bar",
        "x": [(low + high) / 2 for low, high in bins],
        "width": [high - low for low, high in bins],
        "y": picture.counts,
        "marker": {"color": USUAL, "line": {"color": USUAL, "width": 0.5}},
        "hoverinfo": "text",
        "hovertext": [
            f"{number(count)} from {number(low)} to {number(high)}"
            for count, (low, high) in zip(picture.counts, bins, strict=True)
        ],
    }
    frame = _frame(axis("", showgrid=False, ticks="outside"), axis("rows", rangemode="tozero"))
    if value is None:
        return Chart(picture.caption, [columns], frame)
    on_right = value > (picture.edges[0] + picture.edges[-1]) / 2
    frame["annotations"] = [_pointer(value, 0, value, on_right, rise=110)]
    return Chart(picture.caption, [columns, _mark(value, 0)], frame)


@draw.register
def _timeline(picture: Timeline) -> Chart:
    times = [seconds * 1000 for seconds in picture.times]
    others: Json = {"type": "scatter", "mode": "markers", "x": times, "y": picture.values}
    others |= {"marker": {"color": USUAL, "size": 7}, "hoverinfo": "x+y"}
    frame = _frame(axis("", type="date", showgrid=False, ticks="outside"), axis(""))
    if picture.at is None or picture.value is None:
        return Chart(picture.caption, [others], frame)
    at, value = picture.at * 1000, picture.value
    frame["annotations"] = [_pointer(at, value, value, at > (min(times) + max(times)) / 2, rise=26)]
    return Chart(picture.caption, [others, _mark(at, value)], frame)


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
