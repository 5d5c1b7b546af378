"""The parts of the pictures in notebooks, as plain Plotly figures.

Labels stand above their bars, and every bar states its number, so that a picture can be read on a
phone, in grey, and without a pointer.
"""

import html
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from offbeat.text.printable import printable

Json = dict[str, Any]

INK = "#1d2733"
USUAL = "#8fa9c4"
ODD = "#c8490f"
FAINT = "#e9edf2"
GROUPS = (ODD, "#1f5a96", "#1b9e77", "#b558b0")
FONT = "system-ui, -apple-system, 'Segoe UI', Roboto, Helvetica, Arial, sans-serif"

BAR = 20  # pixels, as are all heights here
LINE = 17  # of text in the 13-pixel font
_CHARACTERS = 42  # what fits across a phone
WIDE = 80  # and across a notebook's picture
_UNDER = 110  # a plot, for its ticks, its title and its key
_HIDDEN = {"visible": False, "fixedrange": True}


@dataclass(frozen=True)
class Chart:
    """A picture, drawn."""

    caption: str
    data: list[Json]
    layout: Json


def literal(text: str) -> str:
    """Keep Plotly from reading users' text as tags, links, templates or mathematics."""
    escaped = html.escape(printable(text), quote=False)
    return escaped.replace("$", "&#36;").replace("%{", "%&#123;")


def shortened(text: str, size: int) -> str:
    return text if len(text) <= size else text[: size - 1] + "…"


def wrapped(text: str, width: int = _CHARACTERS, most: int = 3) -> list[str]:
    text = shortened(printable(text), width * most * 2)
    lines = textwrap.wrap(text, width, break_on_hyphens=False) or [""]
    if len(lines) > most:
        lines[most - 1 :] = [shortened(" ".join(lines[most - 1 :]), width)]
    return [literal(line) for line in lines]


def layout(height: float, **own: Any) -> Json:
    return {
        "height": round(height),
        "margin": {"l": 2, "r": 2, "t": 0, "b": 0},
        "font": {"family": FONT, "size": 13, "color": INK},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "showlegend": False,
        "dragmode": False,
        **own,
    }


def axis(title: str, **own: Any) -> Json:
    return {
        "title": {"text": "<br>".join(wrapped(title, most=2)), "standoff": 8, "font": {"size": 12}},
        "tickfont": {"size": 12},
        "ticklabelstandoff": 4,
        "automargin": True,
        "fixedrange": True,
        "gridcolor": FAINT,
        "zeroline": False,
        **own,
    }


def stacked(every: Sequence[Chart]) -> Chart:
    """Put charts one below another. Each but the first has its caption above it."""
    if len(every) == 1:
        return every[0]
    captions = [wrapped(one.caption, WIDE, 4) if i else [] for i, one in enumerate(every)]
    aboves = [LINE * (len(lines) + 2) * bool(lines) for lines in captions]
    height = sum(aboves) + sum(one.layout["height"] for one in every)
    frame, data, y = layout(height, barmode="overlay", annotations=[], showlegend=True), [], 0.0
    for i, (chart, lines, above) in enumerate(zip(every, captions, aboves, strict=True)):
        own, n, y = chart.layout, str(i + 1) if i else "", y + above
        top, bottom = 1 - y / height, max(1 - (y + own["height"]) / height, 0)
        has_key, y = own["showlegend"], y + own["height"]
        foot = bottom + has_key * _UNDER / height
        frame[f"xaxis{n}"] = own["xaxis"] | {"anchor": f"y{n}"}
        frame[f"yaxis{n}"] = own["yaxis"] | {"anchor": f"x{n}", "domain": [foot, top]}
        frame[f"legend{n}"] = {"orientation": "h", "y": bottom, "yanchor": "bottom"}
        axes = {"xaxis": f"x{n}", "yaxis": f"y{n}", "legend": f"legend{n}"}
        data += [{"showlegend": has_key} | trace | axes for trace in chart.data]
        notes = [one | {"xref": f"x{n}", "yref": f"y{n}"} for one in own.get("annotations", ())]
        caption = {"text": "<br>".join(lines), "x": 0, "y": top, "xref": "paper", "yref": "paper"}
        caption |= {"xanchor": "left", "yanchor": "bottom", "align": "left", "showarrow": False}
        frame["annotations"] += [*notes, *[caption | {"font": {"size": 14}}] * bool(lines)]
    return Chart(every[0].caption, data, frame)


class Sheet:
    """Labels and bars, laid one below another. x runs from 0 to 1, and y down in pixels."""

    def __init__(self) -> None:
        self.y = 0.0
        self.data: list[Json] = []
        self._labels: list[Json] = []

    def write(self, figure: str, text: str, x: float = 0) -> None:
        """Write a number in bold, and the text after it."""
        lines = wrapped(f"{figure.replace(' ', chr(0xA0))} {text}")
        lines[0] = f"<b>{lines[0][: len(figure)]}</b>{lines[0][len(figure) :]}"
        self._labels.append(
            {"text": "<br>".join(lines), "x": x, "y": self.y, "showarrow": False}
            | {"xanchor": "left", "yanchor": "top", "align": "left", "borderpad": 0}
        )
        self.y += LINE * len(lines) + 4

    def bar(self, start: float, end: float, colour: str, **own: Any) -> None:
        """Draw a bar at the present height. The outline keeps a sliver visible."""
        marker: Json = {"color": colour, "line": {"color": colour, "width": 1.5}}
        self.data.append(
            {"type": "bar", "orientation": "h", "hoverinfo": "skip", "marker": marker}
            | {"base": start, "x": [end - start], "y": [self.y + BAR / 2], "width": BAR, **own}
        )

    def chart(self, caption: str) -> Chart:
        frame = layout(
            self.y + 2,
            barmode="overlay",
            annotations=self._labels,
            xaxis={"range": [-0.003, 1.003], **_HIDDEN},
            yaxis={"range": [self.y + 2, 0], **_HIDDEN},
        )
        return Chart(caption, self.data, frame)
