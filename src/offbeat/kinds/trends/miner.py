"""Make findings of the changes, and say what was followed and what was set aside."""

from collections.abc import Hashable, Iterator, Mapping
from functools import cached_property
from itertools import product
from typing import Any, ClassVar

import polars as pl

from offbeat.data.items import Item, Subject
from offbeat.engine.minable import Minable
from offbeat.kinds.base.features import Features, Footprint, Topic, of_columns
from offbeat.kinds.base.listing import SIGNIFICANT, Candidates
from offbeat.kinds.base.miner import Miner
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.shared.outcomes import variable_for
from offbeat.kinds.trends.events import Event
from offbeat.kinds.trends.fields import fields_of, shares_with
from offbeat.kinds.trends.finding import Trend
from offbeat.kinds.trends.history import History, history_of
from offbeat.kinds.trends.measures import COUNT
from offbeat.kinds.trends.search import Search
from offbeat.options.option import Options
from offbeat.reading.records import column_of

_WORKING = {"serial": pl.Int64, **dict.fromkeys(["log_p", "log_tests", "score"], pl.Float64)}
_MOST_CELLS = 1_000  # of a spike, that are told apart from outliers
# A part of a date is known by its number of values. Any other is about the year.
_CYCLES = {4: "month", 7: "weekday", 12: "month", 24: "hour", 365: "month", 366: "month"}
# Of its score, that a finding keeps for each better one like it: in its segment, and in any.
_AGAIN, _ELSEWHERE = 0.65, 0.92


class TrendMiner(Miner):
    finding: ClassVar[Trend] = Trend()
    rankings: ClassVar = {"score": True, "count": True, "start": False}

    @classmethod
    def scope_of(cls, data: Minable, options: Options, baseline: Minable | None = None) -> Scope:
        return Scope.of_cells(data, options)

    def __init__(self, scope: Scope) -> None:
        self.history = history_of(scope)
        self.search = Search(scope, self.history) if isinstance(self.history, History) else None
        self.events = self.search.events if self.search else []
        each = ((e.measure.outcome.item, *self._segment(e), *shares_with(e)) for e in self.events)
        items = list(dict.fromkeys(item for own in each for item in own if item))
        scope, ids = scope.extended(items, counted=False)
        self.ids = dict(zip(items, ids.tolist(), strict=True))
        super().__init__(scope)

    def _segment(self, event: Event) -> list[Item]:
        assert self.search
        return [self.search.attributes[a].item(group, group + 1) for a, group in event.segment]

    def candidates(self) -> Iterator[Candidates]:
        frame = pl.DataFrame(
            [self._fields(*one) for one in enumerate(self.events)], self.finding.schema | _WORKING
        )
        alike = "column", "cycle", pl.col("form").replace("shift", "trend")
        n_better = pl.col("score").rank("ordinal", descending=True) - 1
        kept = _AGAIN ** n_better.over(*alike, "items") * _ELSEWHERE ** n_better.over(*alike)
        frame = frame.with_columns(score=(pl.col("score") * kept).round(9))
        if self.scope.all:
            evidence = pl.when(pl.col("log_p").is_not_nan()).then(pl.lit(SIGNIFICANT))
            frame = frame.with_columns(
                evidence=evidence, p_value=pl.col("log_p").exp().fill_nan(None)
            )
        if not isinstance(self.history, History):
            yield Candidates(frame, why_none=self.history)
            return
        form = self.options.get("form")
        yield Candidates(
            frame,
            parameters={"period": self.history.calendar.periods.name},
            notes=self.history.notes(),
            lists_weak=pl.col("evidence").is_null(),
            why_none=f"No {form or 'change'} was found beyond what the periods usually differ by.",
        )

    def _fields(self, serial: int, event: Event) -> dict[str, Any]:
        assert isinstance(self.history, History)
        item = event.measure.outcome.item
        is_duration = item and variable_for(self.data, item).scale == "duration"
        return fields_of(event) | {
            "outcome": item and self.ids[item],
            "items": sorted(self.ids[one] for one in self._segment(event)),
            "also_items": [self.ids[one] for one in shares_with(event)],
            "is_duration": bool(is_duration and event.measure.outcome.is_number),
            "time": list(self.history.timeline.columns),
            "serial": serial,
        }

    def ranking(self) -> list[pl.Expr]:
        return [-pl.col("score"), pl.col("serial")]

    def features(self, frame: pl.DataFrame) -> Features:
        return Features(
            Topic.CHANGE,
            frame["score"].to_numpy(),
            of_columns(self.scope, zip(frame["column"])),
            conditions=frame["items"].list.len().to_numpy() + 1,
        )

    def footprints(self, frame: pl.DataFrame) -> list[Footprint]:
        each = zip(frame["serial"], frame.iter_rows(named=True), strict=True)
        return [self._footprint(self.events[serial], finding) for serial, finding in each]

    def _footprint(self, event: Event, finding: Mapping[str, Any]) -> Footprint:
        """It covers the links between its columns and the time, and a spike its odd cells too."""
        change, outcome, time = event.change, event.measure.outcome, self.scope.schema["time"]
        subjects = [one.measure.outcome.subject for one in (event, *event.also)]
        within = {(item.column, item.part) for item in self._segment(event)}
        # An outage shows as a link with its month, and a short one with its weekdays.
        cycles = [change.cycle] if change.cycle else [None, "month", *["weekday"] * change.is_brief]
        times = [one for cycle in cycles for one in self._times(cycle)]
        links = {
            frozenset({one, at, *within} - {COUNT.outcome.subject})
            for one, at in product(subjects, times)
        }
        covers: set[Hashable] = {*links, *(("subgroup", one) for one in links)}
        if change.form == "spike" and outcome.is_number and finding["count"] <= _MOST_CELLS:
            rows = self.finding.numbers(finding, self.data, self.scope.run)
            covers = set(product(rows, [*time, *(name for name, _ in subjects)])) | covers
        is_shared = outcome.is_blank and not (change.is_brief or within)
        shared = frozenset[Hashable]([("blank", outcome.name)] * is_shared)
        if outcome.is_blank and not within:
            shared |= {("blank in time", outcome.name)}
        elif change.form == "trend":  # the stages of one long rise are one fact
            shared |= {("trend", subjects[0], finding["after"] > finding["before"], *within)}
        topic = "days" if change.is_brief and change.cycle else event.family
        own: set[Hashable] = {subjects[0], (time[0], change.cycle or topic)}
        return Footprint(frozenset(own | within), shared | covers, shared)

    def _times(self, cycle: str | None) -> set[Subject]:
        """Give the columns and parts that say what this cycle does, or else when it was."""
        parts = {(name, None) for name, own in self._cycles.items() if own == cycle}
        return {(name, cycle) for name in self.scope.schema["time"]} | parts

    @cached_property
    def _cycles(self) -> dict[str, str | None]:
        schema, table = self.scope.schema, self.data.overview()
        names = (
            name for name in (*schema["time"], *schema["date_part"]) if schema.types[name] != "date"
        )
        return {name: _CYCLES.get(column_of(table, name).n_unique()) for name in names}
