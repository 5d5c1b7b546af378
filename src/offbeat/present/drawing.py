"""Draw what a kind says that its picture shows, for notebooks. A report has page/pictures.js."""

from collections.abc import Sequence
from functools import singledispatch

from offbeat.findings.axes import Axis
from offbeat.findings.pictures import Bars, Magnified, Pairs, Picture, Plot, Point
from offbeat.present import charts
from offbeat.present.charts import BAR, FAINT, GROUPS, INK, ODD, USUAL, Chart, Json, Sheet, literal

# In pixels:
_HEIGHT, _TALLER = 280, 120
_MARGIN = {"l": 8, "r": 12, "t": 10, "b": 8}
_MAGNIFIER = 44  # between the whole bar and the magnified one
_FEW = 5  # marks on a line. More are drawn small
_TRACK, _MARK = 0.65, 0.015  # of the width: a pair's bars, and what marks an average there


@singledispatch
def draw(picture: Picture) -> Chart:
    raise TypeError(f"There is no way to draw a {type(picture).__name__}.")


@draw.register
def _bars(picture: Bars) -> Chart:
    (low, high), sheet = picture.span, _sheet(picture)
    for bar in picture.bars:
        sheet.y += 12 * bool(sheet.y)
        sheet.write(bar.figure, bar.label)
        if picture.shares and high == 1:
            sheet.bar(0, 1, FAINT)
        own: Json = {}
        if bar.interval:
            below, above = (abs(edge - bar.length) / (high - low) for edge in bar.interval)
            own["error_x"] = {"array": [above], "arrayminus": [below], "color": INK}
        start, end = ((place - low) / (high - low) for place in (0, bar.length))
        sheet.bar(start, end, ODD if bar.odd else USUAL, **own)
        sheet.y += BAR
    return sheet.chart(picture.caption)


@draw.register
def _pairs(picture: Pairs) -> Chart:
    (low, high), sheet = picture.span, Sheet()
    for label, colour in ((picture.odd_label, "orange"), (picture.usual_label, "blue")):
        sheet.write(f"{colour}:", label)
    for pair in picture.pairs:
        sheet.y += 8
        sheet.write(pair.gap, pair.name)
        for bar in pair.bars:
            end = _TRACK * (bar.length - low) / (high - low)
            start = 0 if picture.shares else end - _MARK
            sheet.bar(start, end, ODD if bar.odd else USUAL, width=BAR - 4)
            sheet.write(bar.figure, bar.label, x=_TRACK + _MARK)
    return sheet.chart(picture.caption)


@draw.register
def _magnified(picture: Magnified) -> Chart:
    usual, other, odd = picture.n_usual, picture.n_other, picture.n_odd
    edge = usual / max(usual + other, 1)
    sheet = _sheet(picture)
    sheet.write(f"{usual:,} of {usual + other:,}", picture.usual)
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
        sheet.write(f"{odd:,} of the other {other:,}", picture.odd)
    else:
        sheet.y += BAR
    return sheet.chart(picture.caption)


def _sheet(picture: Picture) -> Sheet:
    sheet = Sheet()
    if picture.steps:
        sheet.write("", " → ".join(f"[{name}]" if odd else name for name, odd in picture.steps))
    return sheet


@draw.register
def _plot(picture: Plot) -> Chart:
    usual: Json = {"type": "scatter", "mode": "markers", "marker": {"color": USUAL, "size": 7}}
    usual |= _places(picture.points)
    if picture.path:
        x, y = zip(*picture.path, strict=True)
        usual = {"type": "scatter", "mode": "lines", "line": {"color": USUAL}, "x": x, "y": y}
    if picture.columns:
        lows, highs, heights = zip(*picture.columns, strict=True)
        usual = {"type": "bar", "x": lows, "y": heights, "offset": 0, "marker": {"color": USUAL}}
        usual["width"] = [high - low for low, high in zip(lows, highs, strict=True)]
    marker = {"color": ODD, "size": 11, "symbol": "diamond", "line": {"color": INK, "width": 1}}
    if picture.path and len(picture.odd) > _FEW:
        marker = {"color": ODD, "size": 5}
    odd: Json = {"type": "scatter", "mode": "markers", "marker": marker, "cliponaxis": False}
    odd |= _places(picture.odd)
    traces = [(usual, picture.usual_label), (odd, picture.odd_label)]
    for one, colour in zip(picture.series, GROUPS, strict=False):
        dots: Json = {"type": "scatter", "mode": "markers", "showlegend": False, "opacity": 0.45}
        fit: Json = {"type": "scatter", "mode": "lines", "line": {"color": colour, "width": 3}}
        dots |= {"marker": {"color": colour, "size": 6}}
        traces += [(dots | _places(one.points), one.label), (fit | _places(one.line), one.label)]
    if picture.line:
        x, y = zip(*picture.line, strict=True)
        line = {
            "type": "scatter",
            "mode": "lines",
            "line": {"color": INK, "width": 1.5, "dash": "dash"},
        }
        traces.append((line | {"x": x, "y": y}, picture.line_label))
    frame = charts.layout(
        _HEIGHT + _TALLER * any(one.points for one in picture.series),
        margin=_MARGIN,
        xaxis=_axis(picture.x),
        yaxis=_axis(picture.y),
        showlegend=True,
        legend={"orientation": "h", "yref": "container", "y": 0},
    )
    data = [trace | {"name": literal(name), "hoverinfo": "skip"} for trace, name in traces]
    return Chart(picture.caption, data, frame)


def _places(points: Sequence[Point]) -> Json:
    return {"x": [x for x, _ in points], "y": [y for _, y in points]}


def _axis(axis: Axis) -> Json:
    places, texts = [place for place, _ in axis.ticks], [literal(text) for _, text in axis.ticks]
    return charts.axis(axis.title, range=[axis.low, axis.high], tickvals=places, ticktext=texts)
