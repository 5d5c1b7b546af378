"""Verdicts, and how they are reached on a user's own rule or comparison."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from offbeat.constraints.constraint import Constraint
from offbeat.constraints.counting import tallies_of
from offbeat.constraints.forms.condition import Clause, Condition
from offbeat.data.arrays import Floats, Ragged
from offbeat.data.items import Item
from offbeat.engine.minable import Minable
from offbeat.findings.result import Result
from offbeat.findings.section import Section
from offbeat.kinds.base.conditions import Conditions, Demands, UntestableError
from offbeat.kinds.base.pattern import Pattern, Recountable
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.constraints.finding import ConstraintFinding, constraint_of, uncounted
from offbeat.kinds.rules.finding import COUNTS, Rule
from offbeat.kinds.shared.counting import columns
from offbeat.kinds.shared.strata import third_columns
from offbeat.pipeline.background import with_ties_round
from offbeat.pipeline.claims import has_arrow, parse_claim, parse_constraint
from offbeat.pipeline.confounding import judgement
from offbeat.pipeline.ranking import with_value
from offbeat.stats.significance import ALPHA, Z, log_p_values, wilson
from offbeat.text.messages import Message

_NEGLIGIBLE_ODDS = 1.25  # an odds ratio that is surely below this is no link to speak of
_NEARLY_ALWAYS = 0.8  # the default confidence of "usually"


class Verdict(NamedTuple):
    """When a user's own claim holds and when it fails. Otherwise it is unclear."""

    holds: pl.Expr
    fails: pl.Expr


def check_claim(scope: Scope, claim: str) -> Result:
    least = scope.options["min_confidence"] and float(scope.options["min_confidence"])
    parameters = {"claim": claim, "min_confidence": least}
    if not has_arrow(claim):
        frame = uncounted(parse_constraint(claim, scope.data))
        return judge_constraint(scope, scope.data, frame, parameters)
    return _judge_sides(scope, *parse_claim(claim, Conditions(scope.data)), parameters)


def required(scope: Scope, rule: str) -> Result:
    """Judge any rule as one that no row may break. Its one finding holds or fails.

    It may name values that no row has, and holds if no row meets its premises. One that the data
    cannot test raises `UntestableError`, and one that cannot be parsed a plain `OptionError`.
    """
    data, parameters = scope.data, {"claim": rule, "min_confidence": 1.0}
    if has_arrow(rule) and not data.sort.has_cells:
        found = _judge_sides(scope, *parse_claim(rule, Demands(data)), parameters)
    else:
        constraint = parse_constraint(rule, data)
        found = judge_constraint(scope, data, uncounted(constraint), parameters)
        counts = found.sections[0].frame.row(0, named=True)
        if not counts["broken_count"] and (doubt := _doubt(constraint, counts, data)):
            raise UntestableError(f"{rule!r} cannot be tested. {doubt}.")
    [section] = found.sections
    frame = section.frame.with_columns(pl.col("verdict").replace("unclear", "holds"))
    return replace(found, sections=(replace(section, frame=frame),))


def _doubt(constraint: Constraint, counts: Mapping[str, Any], data: Minable) -> str:
    """Say why a rule that no row breaks cannot be said to hold, or give ""."""
    if not counts["row_count"]:
        return str(next(iter(counts["reasons"]), "There are no rows"))
    premises = [one for one in constraint.conditions if one.is_premise]
    if not counts["count"] and (counts["undecided_count"] or not premises):
        claimed = dict.fromkeys(one.column for one in constraint.conditions if not one.is_premise)
        return f"{' or '.join(claimed or constraint.columns)} is unknown wherever it applies"
    # Premises that no row meets prove nothing if they are blank, and an order passes over strays.
    ranges = [] if constraint.conditions else constraint.columns
    kinds = {one.name: one.kind for one in data.columns if one.kind in ("number", "date")}
    probes = [Clause(Item("", n, closed="both"), kinds[n]) for n in ranges if n in kinds]
    probes += [one._replace(is_premise=False) for one in premises if not counts["count"]]
    for one, tally in zip(
        probes, tallies_of([Condition.of([p]) for p in probes], data), strict=True
    ):
        if ranges and tally.broken_count:
            return f"{one.column!r} has text that is not a {one.needs}"
        if not tally.count + tally.broken_count:
            return f"No row has a known {one.column}"
    return ""


def _judge_sides(
    scope: Scope, left: list[Item], right: list[Item], parameters: Mapping[str, Any]
) -> Result:
    ids = np.arange(len(left) + len(right))
    rule = pl.DataFrame(
        {
            "antecedent": Ragged.from_lists([ids[: len(left)].tolist()]).to_series(),
            "consequent": Ragged.from_lists([ids[len(left) :].tolist()]).to_series(),
            "negated": [False],
        }
    )
    scope = with_ties_round(scope, [*left, *right])
    return judge_rule(scope, recoded(scope, [*left, *right]), rule, parameters)


def recoded(scope: Scope, items: Sequence[Item]) -> Minable:
    """Encode the data over these items, and then over those that the simpler facts need."""
    data, names = scope.data, {item.name for item in items}
    others = [item for same in scope.ties.same_rows for item in same]
    if data.sort.sizes_vary:
        others = [Item(name) for name in data.items.names]
    return data.recode([*items, *(item for item in others if item.name not in names)])


def with_test(
    scope: Scope, data: Minable, kind: Pattern, frame: pl.DataFrame, log_p: Floats
) -> pl.DataFrame:
    """Add `p_value`, by units and where the columns apply, and name any column that explains it."""
    found = judgement(kind, frame, data, scope, third_columns(scope))
    p_value = np.exp(found.by_cases(np.maximum(log_p, found.log_p_overall)))
    return frame.with_columns(*found.fields(scope), p_value=p_value)


def judge_rule(
    scope: Scope,
    data: Minable,
    rule: pl.DataFrame,
    parameters: Mapping[str, Any],
    unused: Collection[str] = (),
) -> Result:
    kind = Rule()
    frame = kind.recount(data, rule, scope.run)
    frame = with_test(scope, data, kind, frame, log_p_values(*columns(frame, *COUNTS)))
    count, covered, total, known = map(pl.col, COUNTS)
    low, high = wilson(count, covered)
    least = parameters["min_confidence"]
    if least is None:
        cells = [count, covered - count, total - count, known - covered - total + count]
        a, b, c, d = (cell + 0.5 for cell in cells)  # Woolf's interval, with Haldane's correction
        highest_odds = a * d / (b * c) * (Z * (1 / a + 1 / b + 1 / c + 1 / d).sqrt()).exp()
        holds = (pl.col("p_value") <= ALPHA) | ((count == covered) & (low >= _NEARLY_ALWAYS))
        fails = (highest_odds < _NEGLIGIBLE_ODDS) | ((count == 0) & (high <= 1 - _NEARLY_ALWAYS))
        asked = "whether X makes Y more likely. To ask how often X has Y, give {--min-confidence}"
    else:
        (holds, fails), often = _as_often_as(count, covered, least)
        asked = f"whether X comes with Y {often}"
    frame = with_verdicts(scope, data, kind, frame, Verdict(holds, fails))
    if data.sort.is_ordered:
        asked += ". Events count wherever they are in a sequence, in any order"
    notes = (*scope.notes, Message("The verdict is on " + asked + "."))
    return Result.of("check", data, [Section(kind, frame, parameters, notes)], excluded=unused)


def judge_constraint(
    scope: Scope,
    data: Minable,
    frame: pl.DataFrame,
    parameters: Mapping[str, Any],
    unused: Collection[str] = (),
) -> Result:
    """Judge the user's own conditions or comparison. By default no row may break them."""
    # Saving looks among the data's items for the values that a file may not hold.
    named = {one.item.name: one.item for one in constraint_of(frame.row(0, named=True)).conditions}
    known = set(data.items.names)
    if new := [item for name, item in named.items() if not (name in known or item.unknown)]:
        data = data.extended(new, counted=False)
    kind, least = ConstraintFinding(), parameters["min_confidence"] or 1
    count, broken = pl.col("count"), pl.col("broken_count")
    when, often = _as_often_as(count, count + broken, least)
    frame = with_verdicts(scope, data, kind, kind.recount(data, frame, scope.run), when)
    note = f"The verdict is on whether it holds {often}."
    return Result.of("check", data, [Section(kind, frame, parameters, (note,))], excluded=unused)


def _as_often_as(count: pl.Expr, total: pl.Expr, least: float) -> tuple[Verdict, str]:
    if least == 1:
        return Verdict((count == total) & (count > 0), count < total), "in every row"
    low, high = wilson(count, total)
    return Verdict(low >= least, high < least), f"at least {least * 100:g}% of the time"


def with_verdicts(
    scope: Scope, data: Minable, kind: Recountable, frame: pl.DataFrame, when: Verdict
) -> pl.DataFrame:
    verdict = pl.when(when.holds).then(pl.lit("holds")).when(when.fails).then(pl.lit("fails"))
    frame = frame.with_columns(verdict=verdict.otherwise(pl.lit("unclear")))
    return with_value(kind, replace(scope, whole=data, data=data), frame)
