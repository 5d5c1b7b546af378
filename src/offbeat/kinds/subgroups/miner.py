"""Count the shortlisted groups in full, and say which of them are worth listing."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any, ClassVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Ragged
from offbeat.engine.minable import Minable
from offbeat.kinds.base.features import Features, Footprint, Topic, edges_of, of_columns
from offbeat.kinds.base.listing import SIGNIFICANT, WEAK, Candidates, Filter, Test
from offbeat.kinds.base.miner import Miner
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.shared.outcomes import variable_for
from offbeat.kinds.subgroups.concentration import FORM as CONCENTRATION
from offbeat.kinds.subgroups.finding import Subgroup
from offbeat.kinds.subgroups.repeats import repeats
from offbeat.kinds.subgroups.search import Group
from offbeat.kinds.subgroups.shortlist import Shortlist
from offbeat.options.option import Options
from offbeat.stats.significance import SLIGHT, log_critical
from offbeat.text.messages import Detail, Message, Text
from offbeat.text.wording import some

_SMALL = 0.2  # standard deviations: Cohen's mark of a small effect
_SYNERGY = 0.25  # of a group's difference must be more than its conditions' own add up to
_UNCOUNTED: dict[str, Any] = {
    **dict.fromkeys(["form", "column"], pl.String),
    "outcome": pl.Int32,
    **dict.fromkeys(["items", "groups"], pl.List(pl.Int32)),
    **dict.fromkeys(["explained_by", "statistic"], pl.String),
    "is_duration": pl.Boolean,
    "unit": pl.List(pl.String),
    "serial": pl.Int64,
    **dict.fromkeys(["log_tests", "effect", "score"], pl.Float64),
}


class SubgroupMiner(Miner):
    finding: ClassVar[Subgroup] = Subgroup()
    rankings: ClassVar = dict.fromkeys(["score", "count", "mean"], True)

    @classmethod
    def scope_of(cls, data: Minable, options: Options, baseline: Minable | None = None) -> Scope:
        return Scope.of_cells(data, options)

    def __init__(self, scope: Scope) -> None:
        self.shortlist = Shortlist(scope)
        each = ((one.outcome.item, *one.items, *one.others) for one in self.shortlist.groups)
        items = list(dict.fromkeys(item for own in each for item in own if item))
        scope, ids = scope.extended(items, counted=False)
        self.ids = dict(zip(items, ids.tolist(), strict=True))
        super().__init__(scope)

    def candidates(self) -> Iterator[Candidates]:
        scope, found = self.scope, self.shortlist
        frame = pl.DataFrame([self._uncounted(*one) for one in enumerate(found.groups)], _UNCOUNTED)
        frame = self.finding.recount(self.data, frame, scope.run)
        if scope.stretches:
            in_time = self.finding.log_p_in_time(self.data, frame, scope.stretches, scope.run)
            log_p = np.maximum(frame["log_p"].to_numpy(), in_time)
            frame = frame.with_columns(log_p=pl.Series(log_p, nan_to_null=True))
        # A small group that is far out has a low correlation, so its distance counts too.
        raised = (pl.col("effect") ** 2 * pl.col("shift").abs().fill_null(0) / 2) ** (1 / 3)
        effect = pl.when(pl.col("form") == CONCENTRATION).then("effect").otherwise(raised)
        effect = effect.clip(0, 1).round(9)
        score = effect * pl.col("score") * pl.col("synergy").fill_null(1).clip(0, 1)
        frame = frame.with_columns(effect=effect, score=score.round(9))
        passes = pl.col("log_p") <= log_critical(frame["log_tests"].to_numpy(), scope.alpha)
        if scope.all:
            evidence = pl.when(passes).then(pl.lit(SIGNIFICANT)).when(~passes).then(pl.lit(WEAK))
            frame = frame.with_columns(evidence=evidence, p_value=pl.col("log_p").exp())
        yield Candidates(
            frame if found.unit else frame.drop("unit_count"),
            found.n_unbuilt,
            notes=self._notes(),
            why_none=self._why_none(),
            # A plain count has no test, and what a third column explains has passed its own.
            # What only time weakens is still true of these rows, as a warm July is.
            lists_weak=pl.col("evidence").is_null()
            | (pl.col("log_p_timeless") <= pl.col("log_critical")),
        )

    def _uncounted(self, serial: int, group: Group) -> dict[str, Any]:
        outcome, thirds = group.outcome, self.shortlist.held[group].explained_by
        form = group.form or ("mean" if outcome.is_number else "share")
        variable = outcome.item and variable_for(self.data, outcome.item)
        return {
            "form": "blank" if outcome.is_blank else form,
            "column": outcome.name,
            "outcome": outcome.item and self.ids[outcome.item],
            "items": [self.ids[item] for item in group.items],
            "groups": [self.ids[item] for item in group.others],
            "explained_by": thirds[0].name if thirds else None,
            "is_duration": bool(variable and variable.scale == "duration" and outcome.is_number),
            "unit": self.shortlist.unit,
            "serial": serial,
            "log_tests": group.log_tests,
            "effect": group.strength,
            "score": self.shortlist.weight(group),
        }

    def test(self, frame: pl.DataFrame) -> Test:
        is_its_own = _marking(pl.col("explained_by").is_null())
        return Test(frame["log_p"].to_numpy(), frame["log_tests"].to_numpy(), is_its_own)

    def filters(self) -> list[Filter]:
        own, rest, shift = pl.col("figure"), pl.col("rest_figure"), pl.col("shift")
        odds = ((own / (1 - own)).log() - (rest / (1 - rest)).log()).abs()
        # Amounts vary so widely that a quarter more is a small shift of their ranks.
        least = pl.when((own - rest).abs() >= rest.abs() / 4).then(_SMALL / 2).otherwise(_SMALL)
        is_slight = (
            pl.when(pl.col("statistic") == "share")
            .then(odds < SLIGHT)
            .when(pl.col("statistic") != "total")
            .then((shift.abs() < least) | ((own - rest) * shift <= 0))
        )
        found = self.shortlist
        idle = [
            serial
            for serial, one in enumerate(found.groups)
            if set(one.attributes) & set(found.held[one].explained_by)
        ]
        is_idle = (pl.col("synergy") < _SYNERGY) | pl.col("serial").is_in(idle)
        is_exact = (pl.col("form") == "blank") & ((own - rest).abs() == 1).any().over(
            "form", "column"
        )
        return [
            Filter("too slight to matter", _marking(is_slight)),
            Filter("no stronger than the conditions alone", _marking(is_idle)),
            Filter("that `constraints` tells exactly", _marking(is_exact)),
            Filter("that one listed accounts for", self._are_repeats, "ranked"),
        ]

    def _are_repeats(self, ranked: pl.DataFrame) -> Bools:
        return repeats(self.shortlist, self._groups(ranked))

    def _groups(self, frame: pl.DataFrame) -> list[Group]:
        return [self.shortlist.groups[serial] for serial in frame["serial"]]

    def ranking(self) -> list[pl.Expr]:
        return [-pl.col("score"), pl.col("serial")]

    def features(self, frame: pl.DataFrame) -> Features:
        groups, form = self._groups(frame), frame["form"].to_numpy()
        is_blank, is_held = form == "blank", form == CONCENTRATION
        named, is_turn = Ragged.from_series(frame["items"]), [one.is_turn for one in groups]
        n_edges = np.bincount(named.owners, edges_of(self.data.items)[named.values], len(named))
        # A steady rise or fall is about all the rows, and any cut would show it.
        is_whole = is_held | ((form == "trend") & ~np.array(is_turn, bool))
        closeness = list(map(self._closeness, groups, frame["figure"], frame["explained_by"]))
        share = frame.select(pl.col("count") / (pl.col("count") + pl.col("rest_count")))
        return Features(
            np.select([is_blank, is_held], [Topic.BLANK, Topic.CONCENTRATION], Topic.DRIVER),
            frame["effect"].to_numpy(),
            of_columns(self.scope, zip(frame["column"])),
            share=np.where(is_whole, 1, share.to_series().to_numpy()),
            conditions=named.lengths,
            edges=np.where(is_turn, 3, n_edges * ~is_whole).astype(int),
            closeness=np.array(closeness, float) * ~(is_blank | is_held),
        )

    def _closeness(self, group: Group, figure: float | None, third: str | None) -> float:
        """That a category goes with the outcome is the finding. Two measures may be one thing.

        So may two that a third column moves together, and two flags that never meet, as when each
        marks one value of a category.
        """
        if third and group.outcome.is_number and group.attributes[0].is_measure:
            return 1.0
        if figure == 0 and not group.outcome.is_number and group.attributes[0].size == 2:
            return 1.0
        measures = (one.grouping.subject for one in group.attributes if one.is_measure)
        pairs = (frozenset([group.outcome.subject, one]) for one in measures)
        return max((self.scope.ties.closeness.get(one, 0) for one in pairs), default=0.0)

    def footprints(self, frame: pl.DataFrame) -> list[Footprint]:
        each = zip(self._groups(frame), frame.iter_rows(named=True), strict=True)
        return [self._footprint(*one) for one in each]

    def _footprint(self, group: Group, finding: Mapping[str, Any]) -> Footprint:
        """It covers any plain link between the same columns, or their other names."""
        outcome, subjects = group.outcome, group.subjects
        if outcome.is_blank:
            dated = (a.variable.column in self.scope.ties.calendar for a in group.attributes)
            facts = [("blank", outcome.name), *[("blank in time", outcome.name)] * any(dated)]
            return Footprint(subjects, frozenset(facts[1:]), frozenset(facts))
        if group.form == CONCENTRATION:
            return Footprint(subjects)
        twins = self.shortlist.held[group].decided_by if len(group.items) == 1 else ()
        links = {subjects, *(frozenset([outcome.subject, a.grouping.subject]) for a in twins)}
        rests_on: set[Hashable] = {("subgroup", subjects)}
        covers = frozenset(links | rests_on)
        if finding["explained_by"]:
            rests_on.add(("reversed", subjects))
        side = "" if finding["shift"] > 0 else "rest_"
        n_hits = 0 if outcome.is_number else finding[f"{side}count"] * finding[f"{side}mean"]
        return Footprint(subjects, covers, frozenset(rests_on), hits=(outcome.subject, n_hits))

    def _notes(self) -> list[Text]:
        found, notes = self.shortlist, list[Text]()
        if found.outcomes and not self.scope.is_aimed:
            names = some(list(dict.fromkeys(str(one.name) for one in found.outcomes)))
            notes.append(Detail(Message("Taken as outcomes: {names} ({--target}).", names=names)))
        return notes + [
            f"Set aside, since they restate {outcome.title!r} or are a part of it: "
            f"{some(columns, 12)}."
            for outcome, columns in found.restating.items()
        ]

    def _why_none(self) -> Text:
        if not self.data.sort.has_cells:
            return Message(
                "Subgroups are about columns, and the data was read as {rows}s. "
                "If it has columns, give {--layout=table}.",
                rows=self.data.sort.noun,
            )
        if not self.shortlist.outcomes:
            return Message("No column looks like an outcome. Name one with {--target}.")
        return "No group differs from the rest by more than chance explains."


def _marking(marked: pl.Expr) -> Callable[[pl.DataFrame], Bools]:
    return lambda frame: frame.select(marked.fill_null(False)).to_series().to_numpy()
