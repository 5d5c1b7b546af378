"""Pictures of many things at once: a list of rules in a notebook, and the commonest items."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from offbeat.data.items import Items
from offbeat.engine.minable import Minable
from offbeat.findings.pictures import Bar, Bars
from offbeat.present import charts
from offbeat.present.charts import INK, ODD, Chart, Json
from offbeat.text.wording import percent

# The most that can still be read in one picture:
POINTS = 1000
_NODES = 12
_ARCS = 40
_COMMONEST = 8
_EVEN = 1.2  # times the rows of an average value, up to which a value does not stand out
_USUAL = 0.02  # of the rows, at least, have a value that is drawn

Rules = Sequence[Mapping[str, Any]]


def _scatter(rules: Rules, total: int, _: Items) -> Chart:
    """Draw support against confidence."""
    rules = rules[:POINTS]
    supports = [rule["support"] for rule in rules]
    weak = [rule.get("evidence") == "weak" for rule in rules]
    points = {
        "type": "scatter",
        "mode": "markers",
        "cliponaxis": False,
        "x": supports,
        "y": [rule["confidence"] for rule in rules],
        "hoverinfo": "text",
        "hovertext": ["<br>".join(charts.wrapped(rule["text"], 36, 6)) for rule in rules],
        "marker": {
            "color": ODD,
            "size": 10 if len(rules) < 100 else 6,
            "opacity": 0.75,
            "symbol": ["circle-open" if one else "circle" for one in weak],
        },
    }
    frame = charts.layout(
        300,
        margin={"l": 8, "r": 12, "t": 10, "b": 8},
        hoverlabel={"bgcolor": "white", "align": "left"},
        xaxis=charts.axis("support: share of all rows", tickformat=".3~%", rangemode="tozero"),
        yaxis=charts.axis("confidence: how often it holds", tickformat=".0%", range=[0, 1.04]),
    )
    which = "each rule is" if len(rules) == total else f"the first {len(rules):,} rules are"
    caption = f"How common and how reliable {which}"
    caption += "; hollow is weak evidence" if any(weak) else ""
    return Chart(caption, [points], frame)


def _graph(rules: Rules, _: int, items: Items) -> Chart:
    """List the items and join them by arcs, so that no label can hide another."""
    links = _links(rules)
    order = _ordered(links)
    place = {item: i for i, item in enumerate(order)}
    span = max((abs(place[a] - place[b]) for a, b in links), default=1)
    angles = np.linspace(0, math.pi, 25)
    data: list[Json] = []
    for (start, end), rule in links.items():
        low, high = place[start], place[end]
        dash = "solid" if len(rule["antecedent"]) == 1 else "dot"
        width = 1 + 2 * (rule["confidence"] or 0)
        bulge = 0.15 + 0.8 * abs(high - low) / span
        data.append(
            {"type": "scatter", "mode": "lines", "hoverinfo": "skip", "opacity": 0.7}
            | {"x": (0.07 + bulge * np.sin(angles)).round(3).tolist()}
            | {"y": (low + (high - low) * (1 - np.cos(angles)) / 2).round(3).tolist()}
            | {"line": {"color": INK if rule.get("negated") else ODD, "width": width, "dash": dash}}
        )
    ends = {end for _, end in links}
    symbols = ["triangle-left" if item in ends else "circle" for item in order]
    data.append(
        {"type": "scatter", "mode": "markers", "x": [0.05] * len(order), "y": list(place.values())}
        | {
            "marker": {
                "color": INK,
                "symbol": symbols,
                "size": [13 if item in ends else 8 for item in order],
            }
        }
        | {
            "hoverinfo": "text",
            "hovertext": ["<br>".join(charts.wrapped(items.labels[i])) for i in order],
        }
    )
    labels = ["<br>".join(charts.wrapped(items.labels[item], 30, 2)) for item in order]
    step = 32 if any("<br>" in label for label in labels) else 24
    frame = charts.layout(
        step * len(order) + 12,
        xaxis={"range": [0, 1.05], "visible": False, "fixedrange": True},
        yaxis=charts.axis("", range=[len(order) - 0.4, -0.6], showgrid=False)
        | {"tickvals": list(place.values()), "ticktext": labels},
    )
    caption = "Items of the first rules (● if, ◀ then). A thicker arc holds more often"
    if any(len(rule["antecedent"]) > 1 for rule in links.values()):
        caption += "; a dotted one needs further items"
    if any(rule.get("negated") for rule in links.values()):
        caption += "; a dark one means “then not”"
    return Chart(caption, data, frame)


def _links(rules: Rules) -> dict[tuple[int, int], Mapping[str, Any]]:
    """Take rules in order for as long as their items and arcs stay few enough to read."""
    links: dict[tuple[int, int], Mapping[str, Any]] = {}
    for rule in rules:
        grown = links | {
            (start, end): links.get((start, end), rule)
            for start in rule["antecedent"]
            for end in rule["consequent"]
        }
        if links and (len(grown) > _ARCS or len({item for ab in grown for item in ab}) > _NODES):
            break
        links = grown
    return links


def _ordered(links: Mapping[tuple[int, int], object]) -> list[int]:
    """Put linked items next to each other, depth first."""
    order: list[int] = []
    waiting = [start for start, _ in reversed(list(links))]
    while waiting:
        if (item := waiting.pop()) not in order:
            order.append(item)
            waiting += [a if b == item else b for a, b in reversed(list(links)) if item in (a, b)]
    return order


# Each takes the first findings of a list, the length of the whole list, and the items.
OVERVIEWS = {"scatter": _scatter, "graph": _graph}


def commonest_items(dataset: Minable, columns: Collection[str]) -> list[int]:
    """Give the items that most rows have. Each of `columns` gives one, its usual value or range."""
    items = dataset.items
    sources = items.frame["column"]
    if dataset.sort.mines_columns:
        sources = sources.fill_null(items.names)  # a one-hot item is its column
    count, is_range = pl.col("count"), pl.col("is_range")
    low, high = pl.col("low").fill_null(-np.inf), pl.col("high").fill_null(np.inf)
    values = items.frame.with_row_index().with_columns(
        count=dataset.item_counts, variable=items.variable, is_range=items.is_range
    )
    values = values.filter(
        sources.is_in(list(columns)).fill_null(True),
        pl.col("column").ne_missing(dataset.side or ""),
        ~pl.col("unknown") & ~pl.col("negated") & (count > 0),
        pl.col("closed").is_null() | low.is_finite() | high.is_finite(),  # not a whole column
    )
    # Searches add ranges that overlap those that the column was cut into, which come first.
    is_own = low >= high.cum_max().shift(fill_value=-np.inf).over("variable")
    values = values.filter(~is_range | is_own)
    # Ranges are cut to hold about as many rows each, so the usual one is the densest. Its share
    # then says little, and it comes after the single values.
    density = pl.when(is_range).then(count / (high - low)).otherwise(np.inf)
    values = values.sort(
        2 * count > dataset.n_rows, density, count, descending=True, maintain_order=True
    )
    is_even = ~is_range & (pl.len() > 2) & (count < _EVEN * count.mean())
    usual = values.with_columns(is_even=is_even.over("variable"))
    usual = usual.filter(pl.col("variable").is_first_distinct())
    if dataset.sort.has_cells:  # neither a constant nor a value that few rows have is a usual one
        usual = usual.filter(count < dataset.n_rows, count >= _USUAL * dataset.n_rows)
    # Where values are spread evenly, as weekdays often are, the commonest is so by chance.
    usual = usual.filter(~pl.col("is_even") | pl.col("is_even").all())
    usual = usual.sort(is_range, -count, "index").head(_COMMONEST)
    return usual.sort(-count, "index")["index"].to_list()


def commonest(dataset: Minable, items: Items, ids: Sequence[int]) -> Bars:
    """`items` are the dataset's, with the labels that may be shown."""
    shares = [float(dataset.item_counts[item] / dataset.n_rows) for item in ids]
    labels = (items.clauses[item] for item in ids)
    bars = [Bar(label, percent(share), share) for label, share in zip(labels, shares, strict=True)]
    what = "values" if dataset.sort.has_cells else "items"
    what += " and ranges" * bool(items.is_range[list(ids)].any())
    return Bars(f"The commonest {what}, as a share of all {dataset.sort.noun}s", bars, shares=True)
