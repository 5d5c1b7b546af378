"""Anomalous rules (Berzal, Cubero, Marín and Gámez): "if X then usually Y; when not Y, then A"."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any, Unpack

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints, Ragged
from offbeat.engine import goals
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.engine.search import Search
from offbeat.errors import LimitError
from offbeat.findings import Findings
from offbeat.mining.dominant import ADVICE, Dominant, is_minimal
from offbeat.mining.listing import complete_list, conclude, ranked, short_list
from offbeat.mining.pattern import Pattern, count_each, labelled
from offbeat.mining.scope import Options, Scope
from offbeat.mining.thresholds import Share, optional_count, reaches, share
from offbeat.stats.significance import log_critical_values, log_p_values, wilson

_TALLIED = 1_000_000  # hidden rules are counted up to here
_usual, _other, _anomaly, _overlap = (pl.col(name) for name in goals.ANOMALIES.fields[2:])


def find_anomalies(
    source: Any,
    *,
    min_support: Share | None = None,
    min_count: int | None = None,
    min_confidence: Share | None = None,
    max_antecedent: int | None = None,
    min_anomaly_count: int | None = None,
    **options: Unpack[Options],
) -> Findings:
    """Find what takes the place of the usual outcome in the few rows that lack it.

    >>> baskets = [["bread", "butter"]] * 27 + [["bread", "jam"]] * 3 + [["tea"]] * 20
    >>> find_anomalies(baskets).sentences()
    ['If bread, usually butter (27 of 30). When not, jam (3 of 3).']
    """
    least = optional_count("--min-anomaly-count", min_anomaly_count, 3)
    scope = Scope.of(
        find_anomalies, source, options, ["score", *goals.ANOMALIES.fields[2:]]
    ).without_equivalents()
    dominant = Dominant.of(scope, min_support, min_count, min_confidence, max_antecedent)
    hidden: dict[str, int] = {}
    if scope.all:
        listing = complete_list(PATTERN, scope, _scored(_search(scope, dominant, least)), "score")
        listed = listing.frame
    else:
        minimal, hidden = _minimal(scope, dominant, least)
        listing = short_list(PATTERN, scope, ranked(PATTERN, scope, _scored(minimal), "score"))
        listed = _with_evidence(scope, dominant, least, listing.frame)
    notes = [*dominant.notes, *listing.notes(hidden)]
    if listed.is_empty() and not listing.n_known:
        notes.append(
            f"No rule that {dominant.describe(scope)} has {least:,} or more deviating rows with "
            "something of their own in common. Try a lower --min-support or --min-confidence."
        )
    parameters = dominant.parameters(scope) | {"min_anomaly_count": least}
    return conclude(PATTERN, scope, listed, parameters, notes)


def _minimal(scope: Scope, dominant: Dominant, least: int) -> tuple[pl.DataFrame, dict[str, int]]:
    """Give the rules that are no tautologies and have no shorter form, and what was hidden."""
    plain, other_value = _unconditional(scope, dominant, least), _other_values(scope)
    tally = replace(scope.run, max_results=min(scope.run.max_results, _TALLIED))
    try:
        found, is_flood = _search(replace(scope, run=tally), dominant, least), False
    except LimitError:
        # Lopsided columns repeat their own second value under every X. Stop counting those.
        variable, obvious = scope.data.items.variable, other_value.copy()
        y, a = plain["usual"].to_numpy(), plain["anomaly"].to_numpy()
        obvious[y[variable[y] == variable[a]]] = a[variable[y] == variable[a]]
        found, is_flood = _search(scope, dominant, least, obvious), True
    frame = pl.concat([plain, found])
    news = frame.filter(other_value[frame["usual"].to_numpy()] != frame["anomaly"].to_numpy())
    minimal = news.filter(is_minimal(news, "antecedent", ["usual", "anomaly"]))
    if is_flood:
        n_hidden = max(tally.max_results, frame.height) - minimal.height
        return minimal, {"or more that are tautologies, or that a shorter rule says": n_hidden}
    return minimal, {
        "that a shorter rule already says": news.height - minimal.height,
        "where A is just the column's other value": frame.height - news.height,
    }


def _search(
    scope: Scope, dominant: Dominant, least: int, obvious: Ints | None = None
) -> pl.DataFrame:
    plan, firsts = dominant.plan(scope, least)
    rank_of = np.full(len(scope.data.items) + 1, -1)
    rank_of[plan.order] = np.arange(len(plan.order))
    goal = goals.AnomalyGoal(
        *dominant.confidence.as_integer_ratio(),
        min(least, scope.data.n_rows + 1),
        scope.targets[plan.order],
        scope.allowed[plan.order],
        np.full(len(plan.order), -1) if obvious is None else rank_of[obvious[plan.order]],
    )
    search = Search(goals.ANOMALIES, plan, goal, firsts, "anomalous rules", ADVICE)
    frame = scope.data.search(search, scope.run).to_frame("antecedent")
    return frame.with_columns(pl.col("usual", "anomaly").cast(pl.Int32))


def _unconditional(scope: Scope, dominant: Dominant, least: int) -> pl.DataFrame:
    """Give the anomalous rules with an empty X, which no projection holds."""
    data, confidence = scope.data, dominant.confidence
    counts, markers = data.item_counts, data.items.unknown_item
    known = data.n_rows - np.where(markers >= 0, counts[markers], 0)
    usual = np.flatnonzero(
        scope.targets
        & (counts >= dominant.min_count)
        & (counts * confidence.denominator >= known * confidence.numerator)
        & (known - counts >= least)
    )
    candidates = scope.frequent(least)
    # A must be in most of the rows that lack Y.
    others = (known - counts)[usual, None]
    y, a = np.nonzero(counts[candidates] * confidence.denominator >= others * confidence.numerator)
    pairs = pl.DataFrame(
        {
            "antecedent": Ragged.from_lengths(np.zeros(len(y), int), y[:0]).to_series(),
            "usual": usual[y].astype(np.int32),
            "anomaly": candidates[a].astype(np.int32),
        }
    )
    frame = _recount(data, pairs, scope.run).filter(_is_anomalous(confidence, least))
    return frame.select("antecedent", *goals.ANOMALIES.fields)


def _is_anomalous(confidence: Fraction, least: int) -> pl.Expr:
    return (
        reaches(_usual, _usual + _other, confidence)
        & reaches(_anomaly, _other, confidence)
        & reaches(_usual - _overlap, _usual, confidence)
        & (_anomaly >= least)
    )


def _other_values(scope: Scope) -> Ints:
    """For each value of a column that has just two, give the other. For the rest give -1."""
    items = scope.data.items
    values = np.flatnonzero(~items.is_unknown & (scope.data.item_counts > 0))
    values = values[np.bincount(items.variable[values])[items.variable[values]] == 2]
    pairs = values[np.argsort(items.variable[values], kind="stable")].reshape(-1, 2)
    other = np.full(len(items), -1)
    other[pairs] = pairs[:, ::-1]
    return other


def _scored(frame: pl.DataFrame) -> pl.DataFrame:
    """Score how uniform the deviation surely is, times how rare it is, in bits."""
    rarity = ((_usual + _other) / _other).log(2)
    score = pl.when(_other > 0).then(wilson(_anomaly, _other)[0] * rarity).otherwise(0.0)
    return frame.with_columns(antecedent_count=_usual + _other, score=score)


def _with_evidence(
    scope: Scope, dominant: Dominant, least: int, frame: pl.DataFrame
) -> pl.DataFrame:
    frequent = scope.frequent(dominant.min_count)
    cores = int(scope.targets[frequent].sum()) * len(scope.frequent(least))
    variables = scope.data.items.variable[frequent]
    critical = log_critical_values(variables, dominant.max_antecedent or 0, cores, scope.alpha, 0)
    log_p = _test(scope.data, frame, scope.run)
    return labelled(frame, log_p, log_p <= critical[frame["antecedent"].list.len().to_numpy()])


def _recount(data: Minable, frame: pl.DataFrame, run: Run) -> pl.DataFrame:
    x, y, a = (Ragged.from_series(frame[name]) for name in PATTERN.identity)
    usual, other = x & y, x & data.items.lacking(y)
    counts = count_each(data, run, usual, other, other & a, usual & a)
    return _scored(frame.with_columns(**dict(zip(goals.ANOMALIES.fields[2:], counts, strict=True))))


def _test(data: Minable, frame: pl.DataFrame, run: Run) -> Floats:
    """Does X make A more likely among the rows that lack Y? With no X: does lacking Y?"""
    y, a = Ragged.from_series(frame["usual"]), Ragged.from_series(frame["anomaly"])
    lacking = data.items.lacking(y)
    rows, with_a = count_each(data, run, lacking, lacking & a)
    usual, other, anomaly, overlap = (frame[name].to_numpy() for name in goals.ANOMALIES.fields[2:])
    variable = data.items.variable
    # Within one column, lacking Y favours A by construction, and the first test gives p = 1.
    unconditional = (frame["antecedent"].list.len().to_numpy() == 0) & (
        variable[y.values] != variable[a.values]
    )
    return log_p_values(
        anomaly, other, with_a + unconditional * overlap, rows + unconditional * usual
    )


def _judge(parameters: Mapping[str, Any], saved: pl.DataFrame) -> tuple[pl.Expr, pl.Expr]:
    confidence = share("min_confidence", parameters["min_confidence"])
    shares = [(_usual, _usual + _other), (_anomaly, _other), (_usual - _overlap, _usual)]
    fails = pl.any_horizontal(wilson(*pair)[1] < float(confidence) for pair in shares)
    return _is_anomalous(confidence, parameters["min_anomaly_count"]) & (_usual > 0), fails


PATTERN = Pattern(
    "anomalies", ("antecedent", "usual", "anomaly"), "anomaly_count", _recount, _test, _judge
)
