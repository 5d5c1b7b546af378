"""An incident in a log: its form, its time, and the lines that it is about."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints
from offbeat.data.items import Items
from offbeat.data.periods import read_moment
from offbeat.engine.local import LocalDataset
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.findings.axes import Axis
from offbeat.findings.description import Context, Field
from offbeat.findings.pictures import Bar, Bars, Picture, Plot
from offbeat.kinds.base.pattern import Recognisable
from offbeat.kinds.incidents import FORMS, wording
from offbeat.kinds.incidents.lines import gravity_of, seconds_of

_TEXT, _ITEMS = Field("text", may_be="null"), Field(["item"], may_be="empty")
_MOST_REVIEWED = 1_000  # lines. Nobody goes through a larger flood one by one
_TIMED = ("new", "burst", "silence")


class IncidentFinding(Recognisable):
    name, title, tells = "incidents", "Incidents", "what happened in the log, and when"
    fields: ClassVar = {
        "form": Field("text"),
        "column": _TEXT,
        "items": _ITEMS,
        **dict.fromkeys(["start", "end"], _TEXT),
        "count": Field("integer", "are behind it"),
        "total": Field("integer"),
        "usual_figure": Field("number", may_be="null"),
        "is_lasting": Field("boolean"),
        "message": Field("item", may_be="null"),
        **dict.fromkeys(["message_count", "messages"], Field("integer")),
        "shared": _ITEMS,
        "log_span": Field(["text"], may_be="empty"),
        "figures": Field(["integer"], may_be="empty"),
    }
    identity = ("form", "column", "items", "start")
    sketched = ("form", "figures", "log_span", "start", "end")

    def fact(self, frame: pl.DataFrame) -> pl.DataFrame:
        """A year that the log does not write is a guess, so it is left out."""
        start = pl.when(pl.col("form").is_in(_TIMED)).then(pl.col("start").str.slice(len("2025-")))
        return frame.select(pl.col("form").replace("new", "burst"), "column", "items", start)

    def sentence(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        texts = (wording.sentence(one, context.items) for one in frame.iter_rows(named=True))
        return pl.lit(pl.Series(texts, dtype=pl.String))

    def picture(self, finding: Mapping[str, Any], context: Context) -> Picture | None:
        if finding["form"] == "failures":
            own = Bar.share("of the failures", finding["count"], finding["total"], odd=True)
            return Bars(f"Lines {context.having(finding['items'])}", [own], shares=True)
        if not finding["figures"]:
            return None
        places, marks = _points(finding)
        path = list(zip(places, map(float, finding["figures"]), strict=True))
        odd = [point for point, is_marked in zip(path, marks, strict=True) if is_marked]
        x, y = Axis.of(places, "date", "time"), Axis.of([0, *finding["figures"]], "count")
        caption = f"Such lines in each of {len(path)} equal parts of the log's time"
        return Plot(caption, x, y, "over time", "the incident", odd, path=path)

    def sketch(self, finding: Mapping[str, Any]) -> tuple[list[float], list[bool]]:
        return (finding["figures"], _points(finding)[1]) if finding["form"] in _TIMED else ([], [])

    def records(self, finding: pl.DataFrame, data: Minable, *, checked: bool) -> Any:
        own = finding.row(0, named=True)
        return data.gathered(lambda part: part.source[_rows_of(own, part.table, data.items)])

    def totals(self, frame: pl.DataFrame, data: Minable, column: str, run: Run) -> Floats:
        each = [_rows_of(one, data.overview(), data.items) for one in frame.iter_rows(named=True)]
        weights = data.merged(lambda part, _: part.weights(column), run)
        return np.array([weights[rows].sum() for rows in each], float)

    def n_to_review(self, frame: pl.DataFrame, *, checked: bool) -> pl.Expr:
        return pl.col("count") * (pl.col("count") <= _MOST_REVIEWED)

    def are_at_fault(
        self, finding: pl.DataFrame, behind: pl.DataFrame, data: LocalDataset
    ) -> Bools:
        """Mark the lines with its commonest message, so that one of those is shown."""
        if (message := finding["message"].item()) is None:
            return super().are_at_fault(finding, behind, data)
        templates = data.table["template"].gather(behind["row"])
        return np.asarray(templates.eq_missing(data.items[message].value).to_numpy())

    def blamed(self, finding: pl.DataFrame, items: Items) -> list[str]:
        return []

    def damage(self, finding: Mapping[str, Any]) -> str | None:
        if finding["form"] not in FORMS:
            return f"{finding['form']!r} is not a form of incident"
        is_timed = finding["form"] in _TIMED or finding["figures"]
        times = [finding["start"], finding["end"], *finding["log_span"]]
        if is_timed and (len(times) != 4 or any(np.isnan(_moment(one)) for one in times)):
            return "an incident lacks its times"
        lacks_items = bool(finding["column"]) != bool(finding["items"])
        if lacks_items or (finding["form"] not in _TIMED and not finding["items"]):
            return "an incident lacks its items"
        if finding["usual_figure"] is None and finding["form"] != "rare":
            return "an incident lacks what is usual"
        return None if min(finding["total"], finding["count"]) > 0 else "an incident has no lines"


def _moment(text: str) -> float:
    return read_moment(text, "second")


def _points(finding: Mapping[str, Any]) -> tuple[list[float], list[bool]]:
    """Give the start of each part of the chart, and whether the incident reaches into it."""
    first, last = map(_moment, finding["log_span"])
    edges = np.linspace(first, last, len(finding["figures"]) + 1)
    marks = (edges[1:] > _moment(finding["start"])) & (edges[:-1] <= _moment(finding["end"]))
    return edges[:-1].tolist(), marks.tolist()


def _rows_of(finding: Mapping[str, Any], table: pl.DataFrame, items: Items) -> Ints:
    marks = np.ones(table.height, bool)
    if finding["column"]:
        values = items.frame["value"].gather(finding["items"]).implode()
        marks &= table[finding["column"]].is_in(values).fill_null(False).to_numpy()
    if finding["form"] in _TIMED:
        seconds = seconds_of(table)
        marks &= (seconds >= _moment(finding["start"])) & (seconds <= _moment(finding["end"]))
    rows = np.flatnonzero(marks)
    if finding["form"] == "failures":
        return np.compress(gravity_of(table[rows]) == 2, rows)
    return rows
