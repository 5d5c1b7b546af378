"""Try each outcome by every column, keep the groups that stand out, and tell each fact once."""

from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

import polars as pl

from offbeat.data.arrays import Bools
from offbeat.kinds.base.features import Features, Footprint, saturating
from offbeat.kinds.base.listing import SIGNIFICANT, WEAK, Candidates, Filter, Test
from offbeat.kinds.base.miner import Miner
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.subgroups import concentration
from offbeat.kinds.subgroups.finding import Subgroup
from offbeat.kinds.subgroups.shortlist import Shortlist
from offbeat.stats.significance import SLIGHT, log_critical
from offbeat.text.messages import Message, Text
from offbeat.text.wording import some

_SMALL = 0.2  # standard deviations: Cohen's mark of a small effect
_SYNERGY = 0.25  # of a group's difference must be more than its conditions' own add up to
_TELLING = 0.1  # a score


class SubgroupMiner(Miner):
    finding: ClassVar[Subgroup] = Subgroup()
    rankings: ClassVar = dict.fromkeys(["score", "count", "mean"], True)

    def __init__(self, scope: Scope) -> None:
        self.shortlist = Shortlist(scope)
        groups = self.shortlist.groups
        named = [item for one in groups for item in (*one.items, *one.others)]
        outcomes = [one.outcome.item for one in groups if one.outcome.item]
        scope, ids = scope.extended([*outcomes, *named], counted=False)
        self.ids = dict(zip([*outcomes, *named], ids.tolist(), strict=True))
        targets = scope.targets.copy()
        targets[ids[: len(outcomes)]] = True
        super().__init__(replace(scope, targets=targets))

    def candidates(self) -> Iterator[Candidates]:
        scope, found = self.scope, self.shortlist
        frame = self.finding.recount(self.data, self._uncounted(), scope.run)
        frame = frame.with_columns(
            log_p=self.finding.log_p(self.data, frame, scope.run), score=self._score(frame)
        )
        if scope.all:
            is_sure = pl.col("log_p") <= log_critical(frame["log_tests"].to_numpy(), scope.alpha)
            evidence = pl.when(is_sure).then(pl.lit(SIGNIFICANT)).otherwise(pl.lit(WEAK))
            is_tested = pl.col("log_p").is_not_nan()
            frame = frame.with_columns(evidence=pl.when(is_tested).then(evidence))
        is_explained = pl.col("explained_by").is_not_null()
        yield Candidates(
            frame if found.unit else frame.drop("unit_count"),
            found.n_unbuilt,
            notes=self._notes(),
            why_none=self._why_none(),
            lists_weak=pl.col("evidence").is_null()
            | (is_explained & (pl.col("log_p") <= pl.col("log_critical"))),
        )

    def _uncounted(self) -> pl.DataFrame:
        found, types, rows = self.shortlist, self.scope.schema.types, []
        for serial, one in enumerate(found.groups):
            outcome, thirds = one.outcome, found.held[one].explained_by
            form = "blank" if outcome.is_blank else "mean" if outcome.is_number else "share"
            rows.append(
                {
                    "form": form if outcome.is_blank else one.form or form,
                    "column": outcome.name,
                    "outcome": outcome.item and self.ids[outcome.item],
                    "items": [self.ids[item] for item in one.items],
                    "groups": [self.ids[item] for item in one.others],
                    "explained_by": thirds[0].name if thirds else None,
                    "is_duration": types.get(str(outcome.name), "duration") == "duration"
                    and outcome.is_number,
                    "unit": found.unit,
                    "serial": serial,
                    "log_tests": one.log_tests,
                    "effect": one.strength,
                }
            )
        ids, text = pl.List(pl.Int32), pl.String
        schema = {"form": text, "column": text, "outcome": pl.Int32, "items": ids, "groups": ids}
        schema |= {"explained_by": text, "statistic": text, "is_duration": pl.Boolean}
        schema |= {"unit": pl.List(text), "serial": pl.Int64}
        return pl.DataFrame(rows, schema | dict.fromkeys(["log_tests", "effect"], pl.Float64))

    def _score(self, frame: pl.DataFrame) -> pl.Expr:
        """The correlation, raised for a small group that is far out. The two agree for a half."""
        size = (pl.col("effect") ** 2 * pl.col("shift").abs().fill_null(0) / 2) ** (1 / 3)
        size = (
            pl.when(pl.col("form") == concentration.FORM).then(pl.col("effect") / 2).otherwise(size)
        )
        weights = [self.shortlist.weight(self.shortlist.groups[i]) for i in frame["serial"]]
        synergy = pl.col("synergy").fill_null(1).clip(0, 1)
        return (size.clip(0, 1) * synergy * pl.Series(weights, dtype=pl.Float64)).round(9)

    def test(self, frame: pl.DataFrame) -> Test:
        def is_its_own(passing: pl.DataFrame) -> Bools:
            return passing["explained_by"].is_null().to_numpy()

        return Test(frame["log_p"].to_numpy(), frame["log_tests"].to_numpy(), is_its_own)

    def filters(self) -> list[Filter]:
        def marking(marked: pl.Expr) -> object:
            return lambda frame: frame.select(marked.fill_null(False)).to_series().to_numpy()

        own, rest, shift = pl.col("figure"), pl.col("rest_figure"), pl.col("shift")
        odds = ((own / (1 - own)).log() - (rest / (1 - rest)).log()).abs()
        is_slight = pl.when(pl.col("statistic") == "share").then(odds < SLIGHT)
        is_slight = is_slight.when(pl.col("statistic") != "total").then(
            (shift.abs() < _SMALL) | ((own - rest) * shift <= 0)
        )
        is_idle = pl.col("serial").is_in(
            [
                i
                for i, g in enumerate(self.shortlist.groups)
                if set(g.attributes) & set(self.shortlist.held[g].explained_by)
            ]
        )
        is_exact = (pl.col("form") == "blank") & ((own - rest).abs() == 1)
        return [
            Filter("too slight to matter", marking(is_slight)),
            Filter(
                "that say no more than their parts",
                marking((pl.col("synergy") < _SYNERGY) | is_idle),
            ),
            Filter("that are exact, and so constraints", marking(is_exact)),
            Filter("that one listed accounts for", self._are_repeats, "ranked"),
        ]

    def _are_repeats(self, ranked: pl.DataFrame) -> Bools:
        return self.shortlist.repeats(ranked.select("serial", "shift", "synergy"))

    def ranking(self) -> list[pl.Expr]:
        return [-pl.col("score"), pl.col("serial")]

    def features(self, frame: pl.DataFrame) -> Features:
        outcome = frame["outcome"]
        return Features(
            saturating(frame["score"], _TELLING),
            summary=(frame["form"] != "blank").to_numpy(),
            conditions=frame["items"].list.len().to_numpy(),
        )

    def footprints(self, frame: pl.DataFrame) -> list[Footprint]:
        """It covers any plain link between the same two columns."""
        found = []
        for one in (self.shortlist.groups[i] for i in frame["serial"]):
            own = [(item.column, item.part) for item in one.items]
            item = one.outcome.item
            outcome = (item.column, item.part) if item else (one.outcome.name, None)
            covers = rests_on = frozenset()
            if one.outcome.is_blank:
                rests_on = frozenset([("blank", one.outcome.name)])
            elif one.form != concentration.FORM:
                covers = rests_on = frozenset([frozenset([outcome, *own])])
            found.append(Footprint(frozenset([outcome, *own]), covers, rests_on))
        return found

    def _notes(self) -> list[Text]:
        found, notes = self.shortlist, list[Text]()
        if found.outcomes and not self.scope.is_aimed:
            names = some(list(dict.fromkeys(str(one.name) for one in found.outcomes)))
            notes.append(Message("Taken as outcomes: {names} ({--target}).", names=names))
        notes += (
            f"Set aside, since they restate {outcome!r} or are a part of it: {some(names, 12)}."
            for outcome, names in found.restating.items()
        )
        return notes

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
