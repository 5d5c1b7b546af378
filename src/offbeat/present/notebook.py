"""Datasets and findings in a notebook: tables to read, and pictures."""

from __future__ import annotations

from numbers import Integral
from typing import TYPE_CHECKING, Any

import polars as pl

from offbeat.engine.local import LocalDataset
from offbeat.errors import OptionError
from offbeat.findings import tables
from offbeat.findings.result import Result
from offbeat.present import charts, overviews, remarks
from offbeat.present.drawing import draw
from offbeat.present.report import fill
from offbeat.text.messages import Interface
from offbeat.text.wording import percent

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

# What fits a cell's output without scrolling far:
_FINDINGS = 20  # of a section
_COLUMNS = 40
_ITEMS = 5  # of a column; baskets show twice as many


def findings_html(found: Result) -> str:
    blocks, first = [], 0
    for section in found.sections:
        rows = []
        for i, one in enumerate(tables.described(found, section, 0, _FINDINGS).to_dicts(), first):
            said = [
                remarks.caution(one) or one.get("evidence"),
                *remarks.remarks(section.description, one),
            ]
            text = " ".join([one["text"], *remarks.further_reasons(one)])
            rows.append([str(i), text, "; ".join(filter(None, said))])
        size = section.frame.height
        notes = [f"... and {size - len(rows):,} more."] if size > len(rows) else []
        notes += section.worded_notes(Interface.PYTHON)
        tally = f"{size:,}" if size else section.when_empty.rstrip(".").lower()
        title = f"{section.description.title}: {tally}"
        blocks.append({"title": title, "header": ["", "finding", ""], "rows": rows, "notes": notes})
        first += size
    title = f"{found.kind} on {found.data['name']}, {found.data['rows']:,} {found.context.rows}"
    return fill("notebook.html", title=title, blocks=blocks)


def dataset_html(dataset: LocalDataset) -> str:
    items = dataset.items.frame.with_columns(count=dataset.item_counts, label=dataset.items.labels)
    items = items.filter(~pl.col("unknown")).sort("count", descending=True, maintain_order=True)
    notes = list(dataset.notes)
    if dataset.sort.has_cells:
        header = ["column", "read as", "items", "commonest"]
        rows = []
        for column in dataset.columns[:_COLUMNS]:
            own = items.filter(pl.col("column") == pl.lit(column.name))
            top = own.head(_ITEMS).select(pl.coalesce("value", "label"), "count").rows()
            commonest = ", ".join(f"{value} ({count:,})" for value, count in top)
            rows.append([column.name, column.kind, str(own.height or "not mined"), commonest])
        if len(dataset.columns) > _COLUMNS:
            notes.insert(0, f"... and {len(dataset.columns) - _COLUMNS:,} more columns.")
    else:
        header = ["commonest items", "baskets", "share"]
        rows = [
            [label, f"{count:,}", percent(count / max(len(dataset), 1))]
            for label, count in items.head(2 * _ITEMS).select("label", "count").rows()
        ]
    block = {"title": "", "header": header, "rows": rows, "notes": notes}
    return fill("notebook.html", title=dataset.name, blocks=[block])


def plot_dataset(dataset: LocalDataset) -> Figure:
    ids = overviews.commonest_items(dataset, dataset.mined)
    return _figure(draw(overviews.commonest(dataset, dataset.items, ids)))


def plot_findings(found: Result, which: Any) -> Figure:
    if which is None:
        lists = (one for one in found.sections if one.kind == found.kind and one.frame.height > 1)
        which = next((name for one in lists for name in one.description.overviews), 0)
    if isinstance(which, Integral):
        section, place = found.locate(int(which))
        finding = tables.described(found, section, place, 1).row(0, named=True)
        if (picture := section.description.shown(finding, found.context_of(section))) is None:
            raise OptionError(f"Finding {which} has no picture. {finding['text']}")
        return _figure(charts.stacked([draw(one) for one in (picture, *picture.more)]))
    if which not in list(overviews.OVERVIEWS):
        raise OptionError(f"plot takes a finding's index, 'scatter' or 'graph', not {which!r}.")
    for section in found.sections:
        if which in section.description.overviews and section.frame.height:
            first = tables.described(found, section, 0, overviews.POINTS).to_dicts()
            return _figure(overviews.OVERVIEWS[which](first, section.frame.height, found.items))
    raise OptionError(f"plot({which!r}) draws rules, and there are none here.")


def _figure(drawn: charts.Chart) -> Figure:
    """Give a picture its caption as a title, since there is no page to hold it."""
    from plotly.graph_objects import Figure

    lines = charts.wrapped(drawn.caption, charts.WIDE, 4)
    top = 24 + charts.LINE * len(lines)
    margin = {side: size + 10 for side, size in drawn.layout["margin"].items()}
    title = {"text": "<br>".join(lines), "font": {"size": 14}, "x": 0, "xref": "paper"}
    title |= {"y": 1, "yanchor": "top", "pad": {"t": 22 if len(lines) > 1 else 10}}
    own = {"title": title, "template": "none", "width": 680}
    own |= {
        "height": drawn.layout["height"] + top + 20,
        "margin": margin | {"t": margin["t"] + top},
    }
    return Figure(drawn.data, drawn.layout | own)
