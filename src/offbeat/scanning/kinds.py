"""Run each kind of search at a size that the data can afford."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Unpack

from offbeat.engine.minable import Minable
from offbeat.errors import LimitError, OptionError
from offbeat.findings import Findings, Section
from offbeat.findings.kinds import KINDS
from offbeat.mining import anomalies, exceptions, negative, rare, rules
from offbeat.mining.narrowing import (
    BUDGET,
    MAX_ANTECEDENT,
    affordable_length,
    default_min_count,
    lowest_min_count,
)
from offbeat.mining.outliers import odd_rows
from offbeat.mining.pattern import Pattern
from offbeat.mining.scope import FocusOptions, Scope, refuse_unknown
from offbeat.mining.thresholds import texts
from offbeat.outliers.model import Names
from offbeat.scanning.copies import copied_columns
from offbeat.scanning.stories import Stories
from offbeat.stats.significance import ALPHA

_SPARE = 37  # findings of a kind to choose from, beyond those that are listed
_FLOOD = 1_000_000  # past this many bare findings, a shorter search says more
_BUDGET = BUDGET / 4  # there are six kinds to wait for


def scan(
    source: Any, *, by: Names | None = None, time: Names | None = None,
    **options: Unpack[FocusOptions],
) -> Findings:  # fmt: skip
    """Say what is usual in the data and what is not. `top` is the most of each kind.

    >>> baskets = [["bread", "butter"]] * 27 + [["bread", "jam"]] * 3 + [["tea"]] * 20
    >>> scan(baskets)[1]["text"]
    'If bread, usually butter (27 of 30). When not, jam (3 of 3).'
    """
    refuse_unknown(scan, options)
    if time and not by:
        raise OptionError("--time orders each account's rows, so it needs --by.")
    if by and not (options.get("layout") or isinstance(source, Minable)):
        options["layout"] = "table"
    scope = Scope.of(scan, source, options).without_equivalents()
    data, stories = scope.data, Stories(scope)
    shared: dict[str, Any] = {key: options.get(key) for key in ("threads", "seed", "max_results")}
    shared["top"] = min(stories.top + _SPARE, scope.run.max_results)
    [odd] = odd_rows(
        data, scope.run, by=by, time=time, top=shared["top"], skip=scope.excluded
    ).sections

    shared |= {
        "target": options.get("target"),
        "value": scope.value,
        "known": scope.known and scope.known.saved,
        "alpha": ALPHA / 5,  # the five kinds that are tested share it
    }
    # A range of account numbers means nothing, and a copy of a column nothing new.
    columns, copies = data.items.frame["column"], copied_columns(data)
    idle = {*copies, *(odd.parameters["by"] or ())} & set(columns)
    idle -= set(columns.filter(scope.targets)) if shared["target"] else set()
    shared["exclude"] = [*texts(options.get("exclude")), *sorted(idle)]
    sections = _patterns(scope, stories, shared)
    notes = (*sections[0].notes, *scope.notes)
    if named := "; ".join(f"{a}, which follows {b}" for a, b in copies.items() if a in idle):
        notes += (f"Left out of all patterns: {named}.",)
    sections[0] = replace(sections[0], notes=notes)

    flagged = odd.parameters["flagged"]
    notes = (f"Flagged {flagged:,} of {data.n_rows:,}.",) if flagged else ()
    sections.append(replace(odd, frame=stories.outliers(odd.frame), notes=notes))
    parameters = {**scope.parameters, "top": stories.top, "by": by, "time": time}
    del parameters["all"]
    return Findings.of("scan", data, sections, parameters, scope.excluded)


def _patterns(scope: Scope, stories: Stories, shared: dict[str, Any]) -> list[Section]:
    least = default_min_count(scope, budget=_BUDGET)
    length = affordable_length(scope, least, _BUDGET)
    # On a table, exceptions have a lower threshold of their own.
    unless_least = None if scope.data.layout == "table" and length == MAX_ANTECEDENT else least
    # Where two kinds are about the same rows, the one that says more of them has first choice.
    miners: dict[Pattern, Callable[..., Findings]] = {
        exceptions.PATTERN: exceptions.find_exceptions,
        anomalies.PATTERN: anomalies.find_anomalies,
        rules.PATTERN: rules.find_rules,
        rare.PATTERN: rare.find_rare,
        negative.PATTERN: negative.find_negative,
    }
    min_counts = {"exceptions": unless_least, "anomalies": least}
    sections = []
    for pattern, miner in miners.items():
        try:
            if pattern.kind in min_counts:
                section = _narrowed(miner, scope, min_counts[pattern.kind], length, shared)
            else:
                section = _bare(miner(scope.data, **shared))
        except (LimitError, MemoryError):
            section = _stopped(miner, scope)
        sections.append(stories.patterns(pattern, section))
    return sorted(sections, key=lambda section: KINDS.index(section.kind))


def _stopped(miner: Callable[..., Findings], scope: Scope) -> Section:
    """Stand in for a kind that passed a limit, so that the other kinds are still told."""
    no_rows = scope.data.split(0, 0)[1]  # on which a miner gives just its fields
    [section] = miner(no_rows).sections
    note = (
        "This search would pass the limit on results or on memory. "
        f"`offbeat {section.kind}` has options that narrow it."
    )
    return replace(section, parameters={"stopped": True}, notes=(note,))


def _bare(found: Findings) -> Section:
    """Keep only a note of narrowing. The rest are about a longer list."""
    notes = tuple(note for note in found.notes if note.startswith("The data is wide"))
    return replace(found.sections[0], notes=notes)


def _narrowed(
    miner: Callable[..., Findings], scope: Scope, least: int | None, length: int,
    shared: dict[str, Any],
) -> Section:  # fmt: skip
    """Shorten X until the findings are no flood."""
    limit = min(scope.run.max_results, _FLOOD) if length > 1 else scope.run.max_results
    options = shared | {"min_count": least, "max_antecedent": length, "max_results": limit}
    try:
        section = _bare(miner(scope.data, **options))
    except LimitError:
        if length == 1:
            raise
        return _narrowed(miner, scope, least, length - 1, shared)
    if length == MAX_ANTECEDENT and least in (None, lowest_min_count(scope)):
        return section
    note = (
        f"The data is wide or dense, so only rules in {section.parameters['min_count']:,} or more "
        f"rows with at most {length} condition{'s' * (length > 1)} were tried."
    )
    return replace(section, notes=(note,))
