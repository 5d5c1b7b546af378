"""A change in time: its form, its dates, its size, and the segment that it is in."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import partial, reduce
from typing import Any, ClassVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints
from offbeat.data.groupings import moments_of
from offbeat.data.items import Item, Items
from offbeat.data.periods import LENGTHS, STEP, read_moment
from offbeat.data.recoding import marks_of
from offbeat.data.timeline import Timeline
from offbeat.engine.minable import Minable, Part
from offbeat.engine.running import Run
from offbeat.errors import InputError
from offbeat.findings.description import Context, Field
from offbeat.findings.pictures import Picture
from offbeat.kinds.base.pattern import Recognisable
from offbeat.kinds.shared.outcomes import Outcome
from offbeat.kinds.trends import FORMS, charts
from offbeat.kinds.trends.calendar import CYCLES, are_at
from offbeat.kinds.trends.wording import Words, unit_of
from offbeat.reading.schema.times import timeline_of

_TEXT, _TEXTS = Field("text", may_be="null"), Field(["text"], may_be="empty")
_ITEMS, _NUMBER = Field(["item"], may_be="empty"), Field("number", may_be="null")
_NEAR = 0.2  # of a saved finding's length
STATISTICS = ("rows", "mean", "share", "blank")


class Trend(Recognisable):
    name, title, tells = "trends", "Trends", "what changed, when, and in which rows"
    fields: ClassVar = {
        "form": Field("text"),
        "column": _TEXT,
        "outcome": Field("item", may_be="null"),
        "items": _ITEMS,
        **dict.fromkeys(["start", "end"], Field("text")),
        **dict.fromkeys(["before", "after"], Field("number")),
        "count": Field("integer", "are behind it"),
        "statistic": Field("text"),
        **dict.fromkeys(
            ["is_duration", "is_single", "is_matched", "is_sharp", "is_lasting"], Field("boolean")
        ),
        "time": Field(["text"]),
        "period": Field("text"),
        "spans": Field(["text"]),
        **dict.fromkeys(["window", "cycle", "mix", "origin"], _TEXT),
        **dict.fromkeys(["before_at", "after_at", "also"], _TEXTS),
        "also_items": Field(["item"], may_be="empty", is_run=True),
        **dict.fromkeys(["whole_before", "whole_after", "origin_figure"], _NUMBER),
        "times": Field(["text"]),
        "figures": Field(["number"]),
    }
    identity = ("form", "column", "outcome", "items", "cycle", "start", "end", "period")
    outcomes = ("outcome",)
    sketched = ("times", "figures", "period", "cycle", "after_at", "spans", "start", "end")

    def fact(self, frame: pl.DataFrame) -> pl.DataFrame:
        """A trend or a season has no date of its own. That of a shift may move by some days."""
        form, start = pl.col("form"), pl.col("start")
        is_loose = (form == "shift") & pl.col("period").is_in(["day", "week"])
        start = pl.when(is_loose).then(start.str.head(len("2025-01"))).otherwise(start)
        start = pl.when(~form.is_in(["trend", "season"])).then(start)
        is_up = (pl.col("after") > pl.col("before")) | (form == "season")
        return frame.select("form", "column", "outcome", "items", "cycle", start, is_up=is_up)

    def are_among(self, frame: pl.DataFrame, saved: list[pl.DataFrame], items: Items) -> Bools:
        """More data moves a date a little, so one is known if a like one starts about then."""

        def facts(frame: pl.DataFrame) -> Iterator[tuple[Hashable, float, float]]:
            for one in frame.iter_rows(named=True):
                start, end = (read_moment(one[name], unit_of(one)) for name in ("start", "end"))
                fact = one["form"], one["column"], one["outcome"], frozenset(one["items"])
                yield (
                    (*fact, one["cycle"]),
                    start,
                    np.inf if one["cycle"] else (end - start) * _NEAR,
                )

        known = [fact for one in saved for fact in facts(one)]
        each = (
            any(fact == other and abs(start - then) <= slack for other, then, slack in known)
            for fact, start, _ in facts(frame)
        )
        return np.fromiter(each, bool)

    def sentence(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        texts = (Words(one, context).sentence() for one in frame.iter_rows(named=True))
        return pl.lit(pl.Series(texts, dtype=pl.String))

    def picture(self, finding: Mapping[str, Any], context: Context) -> Picture:
        return charts.plot(finding, Words(finding, context))

    def sketch(self, finding: Mapping[str, Any]) -> tuple[list[float], list[bool]]:
        return charts.sketch(finding)

    def remarks(self, finding: Mapping[str, Any]) -> list[str]:
        is_untested = finding.get("evidence", "") is None
        return ["a random walk could move as far"] if is_untested else []

    def records(self, finding: pl.DataFrame, data: Minable, *, checked: bool) -> Any:
        rows_in = _finder(finding.row(0, named=True), data)
        return data.gathered(lambda part: part.source[rows_in(part)])

    def totals(self, frame: pl.DataFrame, data: Minable, column: str, run: Run) -> Floats:
        finders = [_finder(one, data) for one in frame.iter_rows(named=True)]

        def work(part: Part, _: Run) -> Floats:
            weights = part.weights(column)
            return np.array([weights[rows_in(part)].sum() for rows_in in finders], float)

        return data.merged(work, run)

    def numbers(self, finding: Mapping[str, Any], data: Minable, run: Run) -> list[int]:
        """Give its rows' numbers, from 0."""
        rows_in = _finder(finding, data)
        return data.merged(
            lambda part, _: list(part.numbers[rows_in(part)].tolist()), run, numbered=True
        )

    def damage(self, finding: Mapping[str, Any]) -> str | None:
        form, statistic, unit = finding["form"], finding["statistic"], unit_of(finding)
        moments = [
            finding["start"],
            finding["end"],
            *finding["spans"],
            *filter(None, [finding["origin"]]),
        ]
        moments += () if finding["cycle"] else finding["times"]
        is_whole = (
            form in FORMS
            and statistic in STATISTICS
            and {unit, finding["window"] or unit} <= {*LENGTHS, STEP}
            and (finding["column"] is None) == (statistic == "rows")
            and (finding["outcome"] is None) == (statistic in ("rows", "blank"))
            and finding["cycle"] in (CYCLES if form == "season" else (None,))
            and bool(finding["after_at"]) == (form == "season")
            and len(finding["spans"]) == 4
            and len(finding["times"]) == len(finding["figures"])
            and (finding["whole_before"] is None) == (finding["whole_after"] is None)
            and (finding["origin"] is None or finding["window"] is not None)
            and (finding["origin"] is None) == (finding["origin_figure"] is None)
            and np.isfinite([read_moment(one, unit) for one in moments]).all()
        )
        return None if is_whole else "a trend's fields do not agree"


def _finder(finding: Mapping[str, Any], data: Minable) -> Callable[[Part], Ints]:
    names = {column.name for column in data.columns}
    if missing := [name for name in finding["time"] if name not in names]:
        raise InputError(f"The data has no column {missing[0]!r}, which held the time.")
    own, items = finding["outcome"], [data.items[i] for i in finding["items"]]
    outcome = Outcome(finding["column"], None if own is None else data.items[own])
    return partial(_rows, finding, timeline_of(data, finding["time"]), outcome, items)


def _rows(
    finding: Mapping[str, Any],
    timeline: Timeline | None,
    outcome: Outcome,
    items: list[Item],
    part: Part,
) -> Ints:
    """Give the rows that its later figure is of. If that is of none, give those before it."""
    table, unit = part.table, unit_of(finding)
    moments = moments_of(part, timeline) if timeline else np.full(table.height, np.nan)
    first, last = finding["start"], finding["end"]
    if finding["form"] in ("gap", "onset") and not finding["after"]:
        first, last = finding["spans"][:2]
    marks = (moments >= read_moment(first, unit)) & (
        moments <= read_moment(last, unit, to_end=True)
    )
    marks = reduce(np.logical_and, (marks_of(table, one) for one in items), marks)
    values = outcome.values(table)
    marks &= ~np.isnan(values) if outcome.is_number else values == 1
    if finding["cycle"]:
        named = finding["after_at"] if finding["before_at"] else finding["after_at"][:1]
        marks[marks] = are_at(moments[marks], finding["cycle"], named)
    return np.flatnonzero(marks)
