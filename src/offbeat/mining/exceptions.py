"""Exception rules (Suzuki): "if X then usually Y, unless I"."""

import math
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any, Unpack

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ragged
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.findings import Findings
from offbeat.mining.dominant import Dominant, is_minimal
from offbeat.mining.exception_search import COUNTS, Unless, search_exceptions
from offbeat.mining.listing import complete_list, conclude, ranked, short_list
from offbeat.mining.narrowing import BUDGET, MAX_ANTECEDENT, default_min_count
from offbeat.mining.pattern import Pattern, count_each, labelled
from offbeat.mining.scope import Options, Scope
from offbeat.mining.thresholds import Share, count_of, of_rows, optional_count, reaches, share
from offbeat.stats.significance import (
    ALPHA,
    log_critical_values,
    log_itemsets,
    log_p_values,
    wilson,
)

# Lower than for anomalies: X and I can each be uncommon, as two medicines are.
TABLE_SUPPORT = Fraction(1, 100)
CONFIDENCE = "65%"
_usual, _antecedent, _unless, _exception, _reference, _reference_exception = map(pl.col, COUNTS)


def find_exceptions(
    source: Any,
    *,
    min_support: Share | None = None,
    min_count: int | None = None,
    min_confidence: Share | None = None,
    max_antecedent: int | None = None,
    min_exception_count: int | None = None,
    min_exception_confidence: Share | None = None,
    max_reference_confidence: Share | None = None,
    max_unless: int | None = None,
    **options: Unpack[Options],
) -> Findings:
    """Find what overturns a rule, though it is harmless alone.

    >>> baskets = [["a", "well"]] * 90 + [["b", "well"]] * 60 + [["a", "b", "ill"]] * 10
    >>> print(find_exceptions(baskets).sentences()[0])  # doctest: +NORMALIZE_WHITESPACE
    If a, usually well (90 of 100), unless b: then 10 of 10 lack it, and 10 have ill instead.
    Of all rows with b, 86% have well.
    """
    confidence = _share("--min-confidence", min_confidence, CONFIDENCE)
    unless = Unless(
        optional_count("--min-exception-count", min_exception_count, 10),
        _share("--min-exception-confidence", min_exception_confidence, confidence),
        _share("--max-reference-confidence", max_reference_confidence, "50%"),
        optional_count("--max-unless", max_unless, 1),
    )
    length = optional_count("--max-antecedent", max_antecedent)
    scope = Scope.of(find_exceptions, source, options, ["score", *COUNTS]).without_equivalents()
    notes = []
    if min_support is None and min_count is None and scope.data.layout == "table":
        lowest = count_of(TABLE_SUPPORT, scope.data.n_rows)
        min_count = default_min_count(scope, length or MAX_ANTECEDENT, lowest=lowest)
        rows = of_rows(min_count, scope.data.n_rows)
        notes.append(f"Searched rules X → Y that hold in {rows} (--min-count).")
    # Each dominant rule has a search of its own, so fewer of them are affordable.
    dominant = Dominant.of(scope, min_support, min_count, confidence, length, BUDGET / 3)

    frame = search_exceptions(scope, dominant, unless)
    hidden = {}
    if scope.all:
        listing = complete_list(_RULE, scope, _with_references(scope, frame), "score")
        listed = listing.frame
    else:
        frame = pl.concat([_unconditional(scope, dominant, unless, frame), frame])
        minimal = _with_references(scope, _minimal(scope, frame))
        distinct = _without_variants(ranked(_RULE, scope, minimal, "score"))
        hidden = {
            "that a shorter rule already says": frame.height - minimal.height,
            "that differ from a better one only in part of X": minimal.height - distinct.height,
        }
        listing = short_list(_RULE, scope, distinct)
        listed = _with_evidence(scope, dominant, unless, listing.frame)
    notes += [*dominant.notes, *listing.notes(hidden)]
    if listed.is_empty() and not listing.n_known:
        notes.append(
            f"No rule that {dominant.describe(scope)} is overturned in {unless.min_count:,} or "
            "more rows by something that is harmless alone. Try a lower --min-confidence or "
            f"--min-exception-count, or --max-unless {unless.max_length + 1}."
        )
    parameters = dominant.parameters(scope) | {
        "min_exception_count": unless.min_count,
        "min_exception_confidence": float(unless.confidence),
        "max_reference_confidence": float(unless.max_reference),
        "max_unless": unless.max_length,
    }
    return conclude(PATTERN, scope, listed, parameters, notes)


def _share(option: str, value: Share | None, default: Share) -> Fraction:
    return share(option, default if value is None else value)


def _with_references(scope: Scope, frame: pl.DataFrame) -> pl.DataFrame:
    cores = frame.select("usual", "unless").unique()
    y, i = (Ragged.from_series(column) for column in cores)
    items = scope.data.items
    counts = count_each(scope.data, scope.run, i & items.known(y), i & items.lacking(y))
    cores = cores.with_columns(**dict(zip(COUNTS[4:], counts, strict=True)))
    return _scored(frame.join(cores, on=["usual", "unless"], maintain_order="left"))


def _unconditional(
    scope: Scope, dominant: Dominant, unless: Unless, frame: pl.DataFrame
) -> pl.DataFrame:
    """Give the exceptions that need no X. Only a lax reference rule lets there be any."""
    if unless.max_reference < unless.confidence:
        return frame.clear()
    cores = frame.sort("instead_count", descending=True, nulls_last=True, maintain_order=True)
    cores = cores.unique(["usual", "unless"], keep="first", maintain_order=True)
    cores = cores.with_columns(antecedent=pl.lit([], pl.List(pl.Int32)))
    counted = _recount(scope.data, cores, scope.run)
    return counted.filter(_is_exception(dominant.confidence, unless)).select(frame.columns)


def _minimal(scope: Scope, frame: pl.DataFrame) -> pl.DataFrame:
    """Drop a rule when another with the same Y has only part of its X and its I."""
    x, i = (Ragged.from_series(frame[name]) for name in ("antecedent", "unless"))
    both = x & i.with_values(i.values + len(scope.data.items))
    return frame.filter(is_minimal(frame.select("usual", both=both.to_series()), "both", ["usual"]))


def _without_variants(frame: pl.DataFrame) -> pl.DataFrame:
    """Drop a ranked rule when a better one has the same Y and I, and some of its X."""
    x = Ragged.from_series(frame["antecedent"])
    uses = frame.select("usual", "unless")[x.owners].with_columns(item=x.values)
    repeated = ~uses.select(pl.struct(pl.all()).is_first_distinct()).to_series().to_numpy()
    return frame.filter(x.keep(repeated).lengths == 0)


def _is_exception(confidence: Fraction, unless: Unless) -> pl.Expr:
    return (
        reaches(_usual, _antecedent, confidence)
        & (_exception >= unless.min_count)
        & reaches(_exception, _unless, unless.confidence)
        & reaches(_reference - _reference_exception, _reference, 1 - unless.max_reference)
    )


def _scored(frame: pl.DataFrame) -> pl.DataFrame:
    """Score the surprise, in bits, of the rows with X and I, to someone who knows each alone.

    That is their relative entropy from whichever of X and I lacks Y more often.
    """
    reference = pl.when(pl.col("antecedent").list.len() > 0).then(_reference_exception / _reference)
    alone = pl.max_horizontal((_antecedent - _usual) / _antecedent, reference)
    bits = (
        pl.when(count > 0).then(count * (count / (_unless * chance)).log(2)).otherwise(0.0)
        for count, chance in ((_exception, alone), (_unless - _exception, 1 - alone))
    )
    beyond = (_exception > 0) & (_exception / _unless > alone)
    return frame.with_columns(score=pl.when(beyond).then(pl.sum_horizontal(bits)).otherwise(0.0))


def _with_evidence(
    scope: Scope, dominant: Dominant, unless: Unless, frame: pl.DataFrame
) -> pl.DataFrame:
    variable, frequent = scope.data.items.variable, scope.frequent(dominant.min_count)
    outcomes, shortest = scope.targets[frequent].sum(), unless.max_reference < unless.confidence
    critical = log_critical_values(
        variable[frequent], dominant.max_antecedent or 0, int(outcomes), scope.alpha, int(shortest)
    )
    interacting = log_itemsets(variable[scope.frequent(unless.min_count)], unless.max_length)
    x, i = (frame[name].list.len().to_numpy() for name in ("antecedent", "unless"))
    log_p = _test(scope.data, frame, scope.run)
    layers = max(len(interacting) - 1, 1)
    significant = log_p <= critical[x] - interacting[i] - math.log(layers)
    return labelled(frame, log_p, significant & _needs_all_of_x(scope, frame, len(frequent)))


def _needs_all_of_x(scope: Scope, frame: pl.DataFrame, n_items: int) -> Bools:
    """Among many items, some will nudge a near miss over a threshold by luck."""
    x = Ragged.from_series(frame["antecedent"])
    rules = frame[x.owners]
    shorter = _recount(
        scope.data, rules.with_columns(x.less_one().to_series("antecedent")), scope.run
    )
    usual, exception = (
        log_p_values(*(one[name].to_numpy() for one in (rules, shorter) for name in names))
        for names in (("usual_count", "antecedent_count"), ("exception_count", "unless_count"))
    )
    idle = np.minimum(usual, exception) > math.log(ALPHA / max(n_items, 1))
    return np.asarray((x.lengths < 2) | (x.keep(idle).lengths == 0))


def _recount(data: Minable, frame: pl.DataFrame, run: Run) -> pl.DataFrame:
    x, y, i = (Ragged.from_series(frame[name]) for name in _RULE.identity)
    instead = Ragged.from_series(frame["instead"].fill_null(frame["usual"]))
    known, lacking = data.items.known(y), data.items.lacking(y)
    exceptions = x & i & lacking
    *counts, n_instead = count_each(
        data, run, x & y, x & known, x & i & known, exceptions, i & known, i & lacking,
        exceptions & instead,
    )  # fmt: skip
    frame = frame.with_columns(**dict(zip(COUNTS, counts, strict=True)), instead_count=n_instead)
    return _scored(frame.with_columns(pl.when(pl.col("instead") >= 0).then("instead_count")))


def _test(data: Minable, frame: pl.DataFrame, run: Run) -> Floats:
    """Do X and I together lack Y more often than X does without I, and than I does without X?"""
    usual, x, both, exceptions, i, i_lacking = (frame[name].to_numpy() for name in COUNTS)
    beats_x = log_p_values(exceptions, both, x - usual, x)
    beats_i = log_p_values(exceptions, both, i_lacking, i)
    has_x = frame["antecedent"].list.len().to_numpy() > 0
    return np.where(has_x, np.maximum(beats_x, beats_i), beats_x)


def _judge(parameters: Mapping[str, Any], saved: pl.DataFrame) -> tuple[pl.Expr, pl.Expr]:
    confidence, exception, reference = (
        share(name, parameters[name])
        for name in ("min_confidence", "min_exception_confidence", "max_reference_confidence")
    )
    unless = Unless(parameters["min_exception_count"], exception, reference, 0)
    fails = (
        (wilson(_usual, _antecedent)[1] < float(confidence))
        | (wilson(_exception, _unless)[1] < float(exception))
        | (wilson(_reference_exception, _reference)[0] > float(reference))
    )
    return _is_exception(confidence, unless), fails


# What happens instead is recounted with a rule, but does not make it another rule.
_RULE = Pattern(
    "exceptions", ("antecedent", "usual", "unless"), "exception_count", _recount, _test, _judge
)
PATTERN = replace(_RULE, identity=(*_RULE.identity, "instead"))
