"""What to check, and how saved findings are recounted on new data."""

import os
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from offbeat.data.sorts import TABLES
from offbeat.engine.minable import Minable
from offbeat.errors import OptionError
from offbeat.findings.description import WITHHELD
from offbeat.findings.disclosure import NO_ROWS
from offbeat.findings.identifying import basket_columns, identifying_in
from offbeat.findings.ids import with_ids
from offbeat.findings.result import Result
from offbeat.findings.section import Section
from offbeat.findings.views import renumbered
from offbeat.kinds.base.pattern import Pattern, Recountable
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.rules.finding import Rule
from offbeat.options.option import Options
from offbeat.pipeline.background import with_ties_round
from offbeat.pipeline.changed_columns import changed_columns, obstacles
from offbeat.pipeline.known import saved_findings
from offbeat.pipeline.ranking import with_value
from offbeat.pipeline.rechecking import rechecked
from offbeat.pipeline.verdicts import check_claim, judge_constraint, judge_rule, recoded, with_test
from offbeat.reading.formats.files import suffix_of
from offbeat.text.messages import Message, flag, per_interface
from offbeat.text.wording import counted

# Saved reading options that apply to any new data, to the same layout, and to the same file type.
_VALUES = ("missing", "keep_case", "schema")
_ROLES = ("layout", "basket", "item", "quantity", "label", "order", "session", "categorical")
_FORMAT = ("separator", "encoding", "sheet", "decimal", "date_order")


def what_to_check(claim: Any, options: Options) -> str | Result:
    """Give the user's own rule, or the saved findings."""
    if (claim is None) == (options["findings"] is None):
        template = 'Give one thing to check: a rule such as "a=1 -> b=2", or {--findings}.'
        raise OptionError(Message(template))
    if isinstance(claim, str) and not claim.lower().endswith(".json"):
        return claim
    if options["min_confidence"] is not None:
        raise OptionError(Message("Saved findings are checked with their own {--min-confidence}."))
    return saved_findings(flag("findings"), options["findings"] if claim is None else claim)


def check(scope: Scope, claim: str | Result) -> Result:
    return _check_saved(scope, claim) if isinstance(claim, Result) else check_claim(scope, claim)


def reading_for(saved: Result, source: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    """Complete the reading options for new data from those that the findings were made with."""
    given = {key: value for key, value in given.items() if value is not None and value is not False}
    layout, name = saved.data.get("layout"), saved.data.get("name", "")
    keys = list(_VALUES)
    alike = isinstance(source, str | os.PathLike) and suffix_of(str(source)) == suffix_of(name)
    if alike and not given.keys() & {"header", "no_header"}:
        keys += ["header", "no_header"]
    keys += _FORMAT * alike
    implied = "sequences" if "order" in given else "long" if "basket" in given else layout
    if given.get("layout", implied) == layout:
        keys += _ROLES + (("ignore", "columns") if layout not in TABLES else ())
        # A short file can look like another layout.
        if layout in ("table", "log", "sequences", "alignment") or (
            alike and layout in ("baskets", "onehot")
        ):
            given = {"layout": layout} | given
    if saved.parameters.get("checked", saved.kind) == "scan":  # which finds descriptions by itself
        keys = [key for key in keys if key != "label"]
    before = saved.data.get("options", {})
    if before.get("session") == WITHHELD and "session" not in given:
        raise OptionError(Message("The saved {--session} named someone, so give it again."))
    return {key: before[key] for key in keys if key in before} | given


def _check_saved(scope: Scope, saved: Result) -> Result:
    if (kinds := {one.kind for one in saved.sections}) in ({"trends"}, {"incidents"}):
        template = (
            "{title} belong to their own dates, so they cannot be recounted on other data. "
            "To see only new ones, find {name} with {--known}."
        )
        raise OptionError(Message(template, title=min(kinds).title(), name=min(kinds)))
    if saved.kind == "gate":
        raise OptionError(
            "A gate's failures are of one batch, so they cannot be counted on another."
        )
    if not any(isinstance(section.description, Recountable) for section in saved.sections):
        template = (
            "Outliers are rows, so they cannot be recounted on other data. "
            "To judge new rows by old ones, use `{baseline}`."
        )
        baseline = per_interface(
            command="outliers --baseline", python="find_outliers(baseline=...)"
        )
        raise OptionError(Message(template, baseline=baseline))
    if saved.kind == "compare":
        raise OptionError(
            "A difference has two sides, so it cannot be checked on one. Compare again."
        )
    saved, n_aliased = _without_aliases(saved)
    patterns = [
        (one.description, one)
        for one in saved.sections
        if isinstance(one.description, Recountable) and not one.was_stopped
    ]
    used = saved.used_items()
    unused = _unused_by(saved, scope.data)
    scope = _as_saved(scope, saved, unused)
    if any(_was_judged(section) for _, section in patterns):
        scope = with_ties_round(scope, (saved.items[i] for i in used))
    retyped, changed = changed_columns(saved, scope.data, scope.run)
    if retyped:
        is_retyped = scope.data.items.of_columns(retyped)
        scope = replace(
            scope.without(is_retyped), data=scope.data.mapped(lambda part: part.blanked(retyped))
        )
    data = recoded(scope, [saved.items[i] for i in used])
    new_id = np.full(len(saved.items), -1)
    new_id[used] = np.arange(len(used))

    sections = []
    for kind, section in patterns:
        carried = pl.selectors.by_name(kind.carried, require_all=False)  # older files have fewer
        identity = renumbered(kind, section.frame.select(*kind.identity, carried), new_id)
        if "claim" in section.parameters:
            judge = judge_rule if isinstance(kind, Rule) else judge_constraint
            return _as_careful(judge(scope, data, identity, section.parameters, unused), saved)
        frame = kind.recount(data, identity, scope.run)
        if (
            kind.was_tested(section.frame)
            and (log_p := kind.log_p(data, frame, scope.run)) is not None
        ):
            frame = frame.with_columns(p_value=np.exp(log_p))
            if isinstance(kind, Pattern) and _was_judged(section):
                frame = with_test(scope, data, kind, frame, log_p)
        then_rows = section.parameters.get("mined_rows") if saved.kind != "check" else None
        frame = frame.drop(kind.working)
        obstacle = obstacles(section, saved, changed)
        frame = rechecked(
            kind, section, then_rows or saved.data["rows"], frame, data.n_rows, obstacle
        )
        frame = frame.with_columns(with_ids(kind, section.frame, saved.items)["id"])
        frame = with_value(kind, replace(scope, whole=data, data=data), frame)
        tally = [int((frame["verdict"] == word).sum()) for word in ("holds", "fails", "unclear")]
        note = "Saved {}: {:,} hold, {:,} fail, {:,} unclear.".format(section.kind, *tally)
        parameters = dict(section.parameters)
        if data.sort.is_ordered != saved.context.sort.is_ordered:
            parameters.setdefault("layout", saved.data["layout"])
        sections.append(Section(kind, frame, parameters, (note,)))
    sections = [one for one in sections if one.frame.height] or sections
    notes = [f"In the new data, {reason}." for reason in changed.values()]
    dated = dict.fromkeys(["trend", "incident"], "belong to their own dates")
    for noun, why in {"outlier": "are rows", **dated}.items():
        if n := sum(one.frame.height for one in saved.sections if one.kind == f"{noun}s"):
            notes.append(f"Not checked: {counted(n, noun)}, since those {why}.")
    if n_aliased:
        notes.append(
            f"Not checked: {n_aliased:,} that were saved with an alias in place of a value."
        )
    if sections:
        sections[-1] = replace(sections[-1], notes=(*sections[-1].notes, *notes))
    found = Result.of("check", data, sections, {"checked": saved.kind, **saved.parameters}, unused)
    return _as_careful(found, saved)


def _was_judged(section: Section) -> bool:
    """Whether it is a short list of patterns or a user's rule, and not the bare definition."""
    is_short = "evidence" in section.frame or "explained_by" in section.frame
    return isinstance(section.description, Pattern) and (is_short or "claim" in section.parameters)


def _as_saved(scope: Scope, saved: Result, unused: Collection[str]) -> Scope:
    """Keep the saved run's unit, and let no column that it left out explain anything."""
    unit = tuple(saved.parameters.get("unit") or ())
    is_chosen = scope.options["unit"] is not None or scope.options["no_unit"]
    if unit and not is_chosen and set(unit) <= {column.name for column in scope.data.columns}:
        scope = replace(scope, unit=unit)
    columns = scope.data.items.frame["column"]
    return scope.without(columns.is_in(list(unused)).fill_null(False).to_numpy())


def _as_careful(found: Result, saved: Result) -> Result:
    """Keep what the saved run left out, and which columns name people: few rows may hide that."""
    left_out = sorted({*found.data["left_out"], *saved.data.get("left_out", ())})
    known: dict[str, Any] = {"left_out": left_out, "identifying": identifying_in(saved)}
    if (label := basket_columns(saved)[1]) in known["identifying"]:  # its items keep their labels
        known["label"] = label
    return replace(found, data={**found.data, **known})


def _without_aliases(saved: Result) -> tuple[Result, int]:
    """Drop the findings about an "[account 17]", which no data holds, and say how many they are."""
    is_alias = saved.items.names.is_in(saved.data.get("aliases", [])).to_numpy()
    if "aliases" not in saved.data:
        return saved, 0

    def recountable(section: Section) -> Section:
        keep = np.ones(section.frame.height, bool) & ~np.array(
            section.description.is_withheld(section.frame)
        )
        for lists in section.item_lists():
            keep &= lists.keep(is_alias[lists.values]).lengths == 0
        return replace(section, frame=section.frame.filter(keep))

    rest = replace(saved, sections=tuple(map(recountable, saved.sections)))
    if len(saved) and not len(rest):
        template = (
            "These findings were saved with {no_rows}, and each has an alias in place of a value. "
            "Save them without it to check them."
        )
        raise OptionError(Message(template, no_rows=NO_ROWS))
    return rest, len(saved) - len(rest)


def _unused_by(saved: Result, data: Minable) -> set[str]:
    """Name the new data's columns that the saved run did not mine. Its rows don't show those."""
    named = saved.items.frame[saved.used_items()].select(pl.coalesce("column", "name")).to_series()
    unused = set(data.mined if data.sort.mines_columns else saved.data.get("left_out", ()))
    used = {*saved.data.get("columns", ()), *named}
    return unused - used.difference(saved.data.get("left_out", ()))
