"""Make findings of the changes, and say what was followed and what was set aside."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any, ClassVar

import numpy as np
import polars as pl

from offbeat.data.items import Item, Subject
from offbeat.engine.minable import Minable
from offbeat.kinds.base.features import Features, Footprint
from offbeat.kinds.base.listing import SIGNIFICANT, Candidates
from offbeat.kinds.base.miner import Miner
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.shared.outcomes import variable_for
from offbeat.kinds.trends import FORMS, PERIODS
from offbeat.kinds.trends.charts import points_of
from offbeat.kinds.trends.events import Event
from offbeat.kinds.trends.finding import Trend
from offbeat.kinds.trends.history import History, history_of
from offbeat.kinds.trends.search import Search
from offbeat.options.option import Options
from offbeat.options.values import one_of
from offbeat.text.messages import flag

_TYPES: dict[Any, Any] = {"text": pl.String, "number": pl.Float64, "integer": pl.Int64}
_TYPES |= {"boolean": pl.Boolean, "item": pl.Int32}
_SCHEMA = {
    name: pl.List(_TYPES[one.type[0]]) if isinstance(one.type, list) else _TYPES[one.type]
    for name, one in Trend.fields.items()
} | {"serial": pl.Int64, **dict.fromkeys(["log_p", "log_tests", "score"], pl.Float64)}
_UNTESTED, _LESSER = 0.7, 0.6  # in a scan: its part of the effect, and of being a summary
_MOST_CELLS = 1_000  # of a spike, that are told apart from outliers
# A part of a date is known by its number of values. Any other is about the year.
_CYCLES = {4: "month", 7: "weekday", 12: "month", 24: "hour", 365: "month", 366: "month"}
_AGAIN = 0.6  # of its score, that a finding keeps for each better one of its measure and form


class TrendMiner(Miner):
    finding: ClassVar[Trend] = Trend()
    rankings: ClassVar = {"score": True, "count": True, "start": False}

    @classmethod
    def check(cls, options: Options) -> None:
        for name, choices in (("form", FORMS), ("period", PERIODS)):
            if options.get(name) is not None:
                one_of(flag(name), options[name], name, choices)

    @classmethod
    def scope_of(cls, data: Minable, options: Options, baseline: Minable | None = None) -> Scope:
        return Scope.of_cells(data, options)

    def __init__(self, scope: Scope) -> None:
        self.history = history_of(scope)
        self.search = Search(scope, self.history) if isinstance(self.history, History) else None
        self.events = self.search.events if self.search else []
        each = ((*self._segment(e), *_outcomes([e, *e.also])) for e in self.events)
        items = list(dict.fromkeys(item for own in each for item in own))
        scope, ids = scope.extended(items, counted=False)
        self.ids = dict(zip(items, ids.tolist(), strict=True))
        super().__init__(scope)

    def _segment(self, event: Event) -> list[Item]:
        assert self.search
        return [self.search.attributes[a].item(group, group + 1) for a, group in event.segment]

    def candidates(self) -> Iterator[Candidates]:
        frame = pl.DataFrame([self._fields(*one) for one in enumerate(self.events)], _SCHEMA)
        place = (
            pl.col("score")
            .rank("ordinal", descending=True)
            .over("column", "cycle", pl.col("form").replace("shift", "trend"))
        )
        frame = frame.with_columns(score=(pl.col("score") * _AGAIN ** (place - 1)).round(9))
        if self.scope.all:
            evidence = pl.when(pl.col("log_p").is_not_nan()).then(pl.lit(SIGNIFICANT))
            frame = frame.with_columns(
                evidence=evidence, p_value=pl.col("log_p").exp().fill_nan(None)
            )
        if not isinstance(self.history, History):
            yield Candidates(frame, why_none=self.history)
            return
        yield Candidates(
            frame,
            parameters={"period": self.history.calendar.periods.name},
            notes=self.history.notes(),
            lists_weak=pl.col("evidence").is_null(),
            why_none="Nothing changed by more than the periods usually differ.",
        )

    def _fields(self, serial: int, event: Event) -> dict[str, Any]:
        assert isinstance(self.history, History)
        series, change, outcome = event.series, event.change, event.measure.outcome
        periods, whole, item = series.calendar.periods, event.whole, outcome.item
        times, figures = points_of(series, change)
        others = [one for one in event.also if one.measure != event.measure]
        shares = [
            one for one in others if one.measure.outcome.item and one.series.statistic == "share"
        ]
        spans = [
            (periods.first_of(one[0]), periods.last_of(one[-1]))
            for one in (change.then, change.now)
        ]
        has_origin = len(change.origin) > 0
        return {
            "form": change.form,
            "column": outcome.name,
            "outcome": item and self.ids[item],
            "items": sorted(self.ids[one] for one in self._segment(event)),
            "start": periods.first_of(change.start),
            "end": periods.last_of(change.stop - 1),
            "before": _tidy(series.figure(change.then)),
            "after": _tidy(series.figure(change.now)),
            "count": round(series.n_rows(change.now)),
            "statistic": "blank" if outcome.is_blank else series.statistic,
            "is_duration": bool(
                item and outcome.is_number and variable_for(self.data, item).scale == "duration"
            ),
            "is_single": bool(
                len(change.now) == 1
                and (series.statistic != "mean" or series.n_rows(change.now) == 1)
            ),
            "is_sharp": change.is_sharp,
            "is_lasting": bool(change.is_lasting),
            "time": list(self.history.timeline.columns),
            "period": periods.name,
            "spans": [*spans[0], *spans[1]],
            "window": change.window,
            "cycle": change.cycle,
            "before_at": change.names[0],
            "after_at": change.names[1],
            "mix": event.mix,
            "also": list(dict.fromkeys(_title(one) for one in others if one not in shares)),
            "also_items": list(dict.fromkeys(self.ids[one] for one in _outcomes(shares))),
            "whole_before": whole and _tidy(whole.figure(change.then)),
            "whole_after": whole and _tidy(whole.figure(change.now)),
            "origin": periods.first_of(change.origin[0]) if has_origin else None,
            "origin_figure": _tidy(series.figure(change.origin)) if has_origin else None,
            "times": times,
            "figures": figures,
            "serial": serial,
            # That a level has moved is a plain fact, which claims no more than its figures.
            "log_p": round(float(change.log_p), 6) if event.is_significant else np.nan,
            "log_tests": event.log_tests,
            "score": event.score,
        }

    def ranking(self) -> list[pl.Expr]:
        return [-pl.col("score"), pl.col("serial")]

    def features(self, frame: pl.DataFrame) -> Features:
        events = [self.events[serial] for serial in frame["serial"]]
        return Features(
            frame["score"].to_numpy() * np.where(frame["evidence"].is_null(), _UNTESTED, 1),
            summary=np.array([1 if one.measure.is_main else _LESSER for one in events]),
            conditions=frame["items"].list.len().to_numpy() + 1,
        )

    def footprints(self, frame: pl.DataFrame) -> list[Footprint]:
        each = zip(frame["serial"], frame.iter_rows(named=True), strict=True)
        return [self._footprint(self.events[serial], finding) for serial, finding in each]

    def _footprint(self, event: Event, finding: Mapping[str, Any]) -> Footprint:
        """A brief change covers the odd cells in it, and any other the plain links with the time."""
        schema, outcome = self.scope.schema, event.measure.outcome
        subjects = [one.measure.outcome.subject for one in (event, *event.also)]
        covers, rests_on = set[Hashable](), set[Hashable]()
        if event.change.form == "spike" and outcome.is_number and finding["count"] <= _MOST_CELLS:
            rows = self.finding.numbers(finding, self.data, self.scope.run)
            covers |= {
                (row, name) for row in rows for name in (*schema["time"], *(s[0] for s in subjects))
            }
        elif not (event.change.is_brief or event.segment):
            links = {
                frozenset([one, time]) for one in subjects for time in self._times(finding["cycle"])
            }
            covers |= {*links, *(("subgroup", one) for one in links)}
            rests_on |= {("blank", outcome.name)} if outcome.is_blank else set()
        own = {subjects[0], (schema["time"][0], finding["cycle"] or event.family)}
        own |= {(item.column, item.part) for item in self._segment(event)}
        return Footprint(
            frozenset(own), frozenset(covers | rests_on), frozenset(rests_on), event.family
        )

    def _times(self, cycle: str | None) -> set[Subject]:
        """Give the columns and parts that say what this cycle does, or else when it was."""
        schema, table = self.scope.schema, self.data.overview()
        found: set[Subject] = {(name, cycle) for name in schema["time"]}
        for name in (*schema["time"], *schema["date_part"]):
            if _CYCLES.get(table.get_column(name).n_unique()) == cycle:
                found.add((name, None))
        return found


def _outcomes(events: list[Event]) -> list[Item]:
    return [one.measure.outcome.item for one in events if one.measure.outcome.item]


def _title(event: Event) -> str:
    outcome = event.measure.outcome
    if outcome.name is None:
        return "the number of rows"
    return f"the blanks of {outcome.name}" if outcome.is_blank else outcome.name


def _tidy(figure: float) -> float:
    """Sums of floats differ in their last digits with the order of rows."""
    return float(f"{figure:.11g}")
