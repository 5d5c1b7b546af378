"""Verdicts on a user's own rule, or on saved findings recounted on new data."""

import os
from collections.abc import Collection, Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any, Unpack

import numpy as np
import polars as pl

from offbeat.data.arrays import Ragged
from offbeat.data.items import Item
from offbeat.engine.minable import Minable
from offbeat.errors import OptionError
from offbeat.findings import Findings, Section
from offbeat.findings.section import ITEM_FIELDS
from offbeat.mining import rules
from offbeat.mining.claims import parse_claim
from offbeat.mining.known import renumbered, saved_findings
from offbeat.mining.listing import with_value
from offbeat.mining.pattern import Pattern
from offbeat.mining.scope import RunOptions, Scope, refuse_unknown
from offbeat.mining.thresholds import Share, share
from offbeat.reading import ReadOptions
from offbeat.reading.formats.files import suffix_of
from offbeat.sources import read
from offbeat.stats.significance import ALPHA, Z, log_p_values, wilson

# Saved reading options that apply to any new data, to the same layout, and to the same file type.
_VALUES = ("missing", "keep_case")
_ROLES = ("layout", "basket", "item", "quantity", "label", "categorical")
_FORMAT = ("separator", "encoding", "sheet", "decimal", "date_order")
_BY_SIZE = ("rare", "negative")  # their tests need the whole of each basket
_NEGLIGIBLE_ODDS = 1.25


def check(
    source: Any,
    claim: str | Findings | os.PathLike[str] | None = None,
    *,
    findings: Findings | str | os.PathLike[str] | None = None,
    min_confidence: Share | None = None,
    **options: Unpack[RunOptions],
) -> Findings:
    """Say whether a rule of your own, or each saved finding, holds, fails or is unclear.

    >>> baskets = [["bread", "butter"]] * 30 + [["bread"]] * 10 + [["tea"]] * 60
    >>> [check(baskets, rule)[0]["verdict"] for rule in ["bread -> not tea", "tea -> butter"]]
    ['holds', 'fails']
    """
    refuse_unknown(check, options)
    if (claim is None) == (findings is None):
        raise OptionError('Give one thing to check: a rule such as "a=1 -> b=2", or --findings.')
    if isinstance(claim, str) and not claim.lower().endswith(".json"):
        return _check_claim(Scope.of(check, source, options), claim, min_confidence)
    if min_confidence is not None:
        raise OptionError("Saved findings are checked with their own --min-confidence.")
    saved = saved_findings("--findings", findings if claim is None else claim)
    reading: Any = {key: options.get(key) for key in ReadOptions.__annotations__}
    if not isinstance(source, Minable):
        reading = _reading_for(saved, source, reading)
    running = {key: value for key, value in options.items() if key not in reading}
    return _check_saved(Scope.of(check, read(source, **reading), running), saved)


def _reading_for(saved: Findings, source: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    """Complete the reading options for new data from those that the findings were made with."""
    given = {key: value for key, value in given.items() if value is not None}
    layout, name = saved.data.get("layout"), saved.data.get("name", "")
    keys = list(_VALUES)
    alike = isinstance(source, str | os.PathLike) and suffix_of(str(source)) == suffix_of(name)
    if alike and not given.keys() & {"header", "no_header"}:
        keys += ["header", "no_header"]
    keys += _FORMAT * alike
    implied = "long" if "basket" in given else layout
    if given.get("layout", implied) == layout:
        keys += _ROLES + ("ignore", "columns") * (layout != "table")
        # A short file can look like another layout.
        if layout == "table" or (alike and layout in ("baskets", "onehot")):
            given = {"layout": layout} | given
    before = saved.data.get("options", {})
    return {key: before[key] for key in keys if key in before} | given


def _check_claim(scope: Scope, claim: str, min_confidence: Share | None) -> Findings:
    left, right = parse_claim(claim, scope.data)
    data = scope.data.recode([*left, *right])
    ids = np.arange(len(left) + len(right))
    rule = pl.DataFrame(
        {
            "antecedent": Ragged.from_lists([ids[: len(left)].tolist()]).to_series(),
            "consequent": Ragged.from_lists([ids[len(left) :].tolist()]).to_series(),
            "negated": [False],
        }
    )
    least = None if min_confidence is None else float(share("--min-confidence", min_confidence))
    return _claims(scope, data, rule, {"claim": claim, "min_confidence": least})


def _claims(
    scope: Scope,
    data: Minable,
    rule: pl.DataFrame,
    parameters: Mapping[str, Any],
    unused: Collection[str] = (),
) -> Findings:
    frame = rules.PATTERN.recount(data, rule, scope.run)
    counts = ("count", "antecedent_count", "consequent_count", "known_count")
    frame = frame.with_columns(p_value=np.exp(log_p_values(*(frame[n].to_numpy() for n in counts))))
    count, covered, total, known = (pl.col(name) for name in counts)
    low, high = wilson(count, covered)
    least = parameters["min_confidence"]
    if least is None:
        cells = [count, covered - count, total - count, known - covered - total + count]
        a, b, c, d = (cell + 0.5 for cell in cells)
        highest_odds = a * d / (b * c) * (Z * (1 / a + 1 / b + 1 / c + 1 / d).sqrt()).exp()
        holds = (pl.col("p_value") <= ALPHA) | ((count == covered) & (low >= 0.8))
        fails = (highest_odds < _NEGLIGIBLE_ODDS) | ((count == 0) & (high <= 0.2))
        asked = "whether X makes Y more likely. To ask how often Y follows, give --min-confidence"
    elif least == 1:
        holds, fails = (count == covered) & (count > 0), count < covered
        asked = "whether Y follows X in every row"
    else:
        holds, fails = low >= least, high < least
        asked = f"whether Y follows X at least {least * 100:g}% of the time"
    frame = _verdicts(scope, data, rules.PATTERN, frame, holds, fails)
    section = Section("rules", frame, parameters, (f"The verdict is on {asked}.",))
    return Findings.of("check", data, [section], excluded=unused)


def _check_saved(scope: Scope, saved: Findings) -> Findings:
    if all(section.kind == "outliers" for section in saved.sections):
        raise OptionError(
            "Outliers are rows, so they cannot be recounted on other data. "
            "To judge new rows by old ones, use `outliers --baseline`."
        )
    saved, n_aliased = _without_aliases(saved)
    patterns = [one for one in saved.sections if one.kind != "outliers" and not one.was_stopped]
    used = saved.used_items()
    items = [saved.items[i] for i in used]
    if scope.data.layout != "table" and any(one.kind in _BY_SIZE for one in patterns):
        others = ~scope.data.items.names.is_in([item.name for item in items])
        items += [Item(name) for name in scope.data.items.names.filter(others)]
    data = scope.data.recode(items)
    new_id = np.full(len(saved.items), -1)
    new_id[used] = np.arange(len(used))

    sections, unused = [], _unused_by(saved, scope.data)
    for section in patterns:
        pattern: Pattern = import_module(f"offbeat.mining.{section.kind}").PATTERN
        identity = renumbered(section.frame.select(pattern.identity), new_id)
        if "claim" in section.parameters:
            return _as_careful(_claims(scope, data, identity, section.parameters, unused), saved)
        frame = pattern.recount(data, identity, scope.run)
        if pattern.test and (section.kind != "rules" or "p_value" in section.frame.columns):
            frame = frame.with_columns(p_value=np.exp(pattern.test(data, frame, scope.run)))
        holds, fails = pattern.judge(section.parameters, section.frame)
        frame = _verdicts(scope, data, pattern, frame, holds, fails)
        tally = [int((frame["verdict"] == word).sum()) for word in ("holds", "fails", "unclear")]
        note = "Saved {}: {:,} hold, {:,} fail, {:,} unclear.".format(section.kind, *tally)
        sections.append(Section(section.kind, frame, section.parameters, (note,)))
    if n_aliased and sections:
        note = f"Not checked: {n_aliased:,} that were saved with an alias in place of a value."
        sections[-1] = replace(sections[-1], notes=(*sections[-1].notes, note))
    found = Findings.of(
        "check", data, sections, {"checked": saved.kind, **saved.parameters}, unused
    )
    return _as_careful(found, saved)


def _as_careful(found: Findings, saved: Findings) -> Findings:
    """Keep what the saved run left out, and which columns name people: few rows may hide that."""
    left_out = sorted({*found.data["left_out"], *saved.data.get("left_out", ())})
    known = {"left_out": left_out, "identifying": saved.data.get("identifying", {})}
    return replace(found, data={**found.data, **known})


def _without_aliases(saved: Findings) -> tuple[Findings, int]:
    """Drop the findings about an "account 17", which no data holds, and say how many they are."""
    is_alias = saved.items.names.is_in(saved.data.get("aliases", [])).to_numpy()
    if not is_alias.any():
        return saved, 0

    def recountable(section: Section) -> Section:
        keep = np.ones(section.frame.height, bool)
        for name in set(ITEM_FIELDS) & set(section.frame.columns):
            ids = section.frame[name]
            ids = ids if ids.dtype == pl.List else pl.select(pl.concat_list(ids)).to_series()
            lists = Ragged.from_series(ids.list.drop_nulls())
            keep &= lists.keep(is_alias[lists.values]).lengths == 0
        return replace(section, frame=section.frame.filter(keep))

    rest = replace(saved, sections=tuple(map(recountable, saved.sections)))
    if not len(rest):
        raise OptionError(
            "These findings were saved with --no-rows, and each has an alias in place of a value. "
            "Save them without it to check them."
        )
    return rest, len(saved) - len(rest)


def _unused_by(saved: Findings, data: Minable) -> set[str]:
    """Name the new data's columns that the saved run did not mine. Its rows don't show those."""
    named = saved.items.frame[saved.used_items()].select(pl.coalesce("column", "name")).to_series()
    unused = set(
        data.mined if data.layout in ("table", "onehot") else saved.data.get("left_out", ())
    )
    return unused.difference(saved.data.get("columns", ()), named)


def _verdicts(
    scope: Scope, data: Minable, pattern: Pattern, frame: pl.DataFrame, holds: pl.Expr,
    fails: pl.Expr,
) -> pl.DataFrame:  # fmt: skip
    verdict = pl.when(holds).then(pl.lit("holds")).when(fails).then(pl.lit("fails"))
    frame = frame.with_columns(rows=pl.lit(data.n_rows, pl.Int64))
    frame = frame.with_columns(verdict=verdict.otherwise(pl.lit("unclear"))).drop("rows")
    return with_value(pattern, replace(scope, whole=data, data=data), frame)
