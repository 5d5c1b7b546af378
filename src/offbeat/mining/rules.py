"""Association rules: "if X, then Y"."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, Unpack

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.engine.search import too_many
from offbeat.errors import LimitError, OptionError, suggest
from offbeat.findings import Findings
from offbeat.mining.itemsets import still_frequent, support_of
from offbeat.mining.listing import (
    SORTED_UP_TO,
    Listing,
    complete_list,
    conclude,
    ranked,
    short_list,
)
from offbeat.mining.narrowing import BUDGET, MAX_ANTECEDENT, affordable_length, default_min_count
from offbeat.mining.own_thresholds import Groups, OwnThresholds, PerItem
from offbeat.mining.pattern import Pattern, labelled, with_support
from offbeat.mining.productivity import log_p_productive
from offbeat.mining.rule_search import IDENTITY, RuleSearch, counted, kth_leverage
from offbeat.mining.scope import Options, Scope
from offbeat.mining.thresholds import (
    Share,
    least_count,
    of_rows,
    optional_count,
    reaches,
    settings,
    share,
)
from offbeat.stats.measures import MEASURES, with_measures
from offbeat.stats.significance import ALPHA, log_critical_values, log_itemsets, wilson

_POOL = 1000  # the first search raises its bound to keep this many, to filter and fold
_RERANKED = 20_000  # with no threshold, another measure ranks this many of the strongest
_LARGEST_POOL = 500_000
_TALLIED = 1_000_000  # hidden rules are counted up to here


def find_rules(
    source: Any,
    *,
    min_support: Share | None = None,
    min_count: int | None = None,
    min_confidence: Share | None = None,
    max_antecedent: int | None = None,
    max_consequent: int | None = None,
    negated: bool | None = None,
    min: Mapping[str, float] | Iterable[str] | None = None,
    item_count: PerItem = None,
    item_support: PerItem = None,
    groups: Groups = None,
    beta: Share | None = None,
    max_spread: Share | None = None,
    **options: Unpack[Options],
) -> Findings:
    """Find the strongest rules that beat every simpler rule or, with `all=True`, every rule.

    >>> baskets = [["bread", "butter"]] * 30 + [["bread"]] * 10 + [["tea"]] * 60
    >>> find_rules(baskets).sentences()
    ['If butter, then bread: 100% of the time (30 of 30), against 40% overall.']
    """
    confidence = Fraction(0)
    if min_confidence is not None:
        confidence = share("--min-confidence", min_confidence, zero=True)
    length = optional_count("--max-antecedent", max_antecedent)
    width = optional_count("--max-consequent", max_consequent, 1)
    floors = _floors(min)
    own = OwnThresholds.of(item_count, item_support, groups, beta, max_spread)
    if negated and (own or width > 1):
        raise OptionError("--negated takes one item in the consequent, and one threshold.")
    scope = Scope.of(find_rules, source, options, [*MEASURES, "count"]).without_equivalents()
    data, notes = scope.data, []

    least = least_count(data.n_rows, min_support, min_count)
    if least is None and (own or (scope.all and not (scope.top and _by_leverage(scope)))):
        least = default_min_count(scope)
        length = length or affordable_length(scope, least)
        notes.append(
            f"With no threshold given, rules need {of_rows(least, data.n_rows)} (--min-count) "
            f"and have up to {length} items in X (--max-antecedent)."
        )
    chosen = length is None and not (scope.all and least)
    length = MAX_ANTECEDENT if chosen else length
    search = RuleSearch(scope, least or 1, confidence, length, width, bool(negated), own)
    if scope.all:
        listing = _complete(search, floors)
        notes += listing.notes()
    else:
        search = replace(search, log_critical=_log_critical(search))
        listing, search, remarks = _significant(search, floors, least is not None, chosen)
        notes += remarks
    if listing.frame.is_empty() and not listing.n_known:
        notes.append(_why_none(search, bool(least or confidence or floors)))
    parameters = {
        **support_of(least, data),
        "min_confidence": float(confidence) or None,
        "max_antecedent": search.max_antecedent,
        "max_consequent": width,
        "negated": search.negated,
        "min": floors,
        **own.parameters,
    }
    # A complete list is counts: its measures, like its sentences, are made on the way out.
    frame = (
        with_support(listing.frame, data.n_rows) if scope.all else _measured(data, listing.frame)
    )
    return conclude(PATTERN, scope, frame, parameters, notes)


def _floors(given: Mapping[str, float] | Iterable[str] | None) -> dict[str, float]:
    floors = {}
    for name, text in settings("--min", given):
        name, text = name.lower().replace("-", "_"), str(text)
        if name not in (choices := [*MEASURES, "count"]):
            raise OptionError(f"--min: there is no measure {name!r}. {suggest(name, choices)}")
        try:
            floors[name] = float(Fraction(text.removesuffix("%")) / (100 if "%" in text else 1))
        except (ValueError, ZeroDivisionError):
            raise OptionError(f"--min {name} takes a number, not {text!r}.") from None
    return floors


def _by_leverage(scope: Scope) -> bool:
    return scope.rank_by in (None, "leverage")


def _measured(data: Minable, frame: pl.DataFrame, *more: str | None) -> pl.DataFrame:
    frame = with_support(frame, data.n_rows)
    names = dict.fromkeys(["confidence", "lift", *more])
    return with_measures(frame, (name for name in names if name in MEASURES))


def _passing(scope: Scope, frame: pl.DataFrame, floors: Mapping[str, float]) -> pl.DataFrame:
    """Apply --min, and add the measures that ranking needs."""
    frame = _measured(scope.data, frame, "leverage", scope.rank_by, *floors)
    return (
        frame.filter(pl.col(name) >= floor for name, floor in floors.items()) if floors else frame
    )


def _complete(search: RuleSearch, floors: Mapping[str, float]) -> Listing:
    scope = search.scope
    if not (scope.top and _by_leverage(scope)):
        frame = search.everything()
        if floors or scope.rank_by or scope.top or scope.known or frame.height <= SORTED_UP_TO:
            frame = _passing(scope, frame, floors)
        return complete_list(PATTERN, scope, frame, "leverage", "confidence")
    for frame, _ in search.strongest(scope.top):
        frame = _passing(scope, frame, floors)
        listing = complete_list(PATTERN, scope, frame, "leverage", "confidence")
        if listing.frame.height == scope.top:
            break
    return replace(listing, n_more=0)


def _log_critical(search: RuleSearch) -> Floats:
    scope = search.scope
    least = search.own.minimums(scope.data, search.min_count).min(initial=search.min_count)
    items = scope.frequent(int(least))
    variables = scope.data.items.variable[items]
    others = np.exp(log_itemsets(variables, search.max_consequent - 1).clip(max=600)).sum()
    outcomes = int(scope.targets[items].sum()) * int(others)
    longest = max(1, min(search.max_antecedent or 0, len(np.unique(variables)) - 1))
    critical = np.full(longest + 2, -np.inf)  # no rule is as long as the last
    if scope.held_out is not None:  # the correction is made on the held-out rows
        critical[:-1] = math.log(scope.alpha)
    elif len(items):
        critical[:-1] = log_critical_values(variables, longest, outcomes, scope.alpha)
    return critical


def _significant(
    search: RuleSearch, floors: Mapping[str, float], bounded: bool, may_narrow: bool
) -> tuple[Listing, RuleSearch, list[str]]:
    """Take ever more of the strongest rules, until enough of them pass the filter and folding."""
    scope, notes = search.scope, []
    assert search.log_critical is not None
    if scope.length > scope.run.max_results:
        raise too_many("rules", "Lower --top.", scope.run)
    critical = search.log_critical
    search = replace(search, max_antecedent=len(critical) - 2)
    pool = max(_POOL if _by_leverage(scope) else _RERANKED, 4 * scope.length)
    bound = 0.0
    if not bounded and search.max_consequent == 1:
        # Rules with one item in X are cheap, and give the longer ones a bound to start from.
        pairs, _ = next(replace(search, max_antecedent=1).strongest(pool))
        bound = kth_leverage(pairs, pool)
        if may_narrow and (length := _affordable(search, pairs)) < len(critical) - 2:
            search = replace(search, max_antecedent=length)
            notes.append(f"The data is wide, so X has at most {length} (--max-antecedent).")
    rounds: Iterator[tuple[pl.DataFrame, bool]] = search.strongest(pool, bound)
    if bounded and not _by_leverage(scope):
        rounds = iter([(search.everything(), True)])

    for found, complete in rounds:
        frame = _passing(scope, found, floors)
        log_p = log_p_productive(scope.data, frame, scope.run)
        passes = log_p <= critical[frame["antecedent"].list.len().to_numpy()]
        frame = labelled(frame, log_p, passes).filter(passes)
        frame = ranked(PATTERN, scope, frame, "leverage", "confidence")
        reach = partial(_as_strong, frame["leverage"].to_numpy()) if _by_leverage(scope) else None
        listing = short_list(PATTERN, scope, frame, reach)
        full = listing.frame.height == scope.length
        if full or complete or found.height > _LARGEST_POOL:
            break
    if not (complete or (full and _by_leverage(scope))):
        notes.append(
            f"Only the {found.height:,} rules with the most leverage were considered. "
            "Give --min-support to consider all that reach it."
        )
    notes += replace(listing, n_more=0).notes(_unproductive(search, floors, frame, listing))
    if full:
        notes.append(f"These are the best {scope.length:,}. --top K lists more.")
    return listing, search, notes


def _as_strong(leverages: Floats, last: int) -> int:
    """Only rules as strong as the last one listed are folded, so the search can stop there."""
    return int((leverages >= leverages[last]).sum())


def _affordable(search: RuleSearch, pairs: pl.DataFrame) -> int:
    """Judge the search by the bound that the pairs suggest. Dense data sets a high one."""
    scope = search.scope
    count = max(20, int(kth_leverage(pairs, _POOL) * scope.data.n_rows * 2))
    return affordable_length(scope, count, 8 * BUDGET)


def _unproductive(
    search: RuleSearch, floors: Mapping[str, float], productive: pl.DataFrame, listing: Listing
) -> dict[str, int]:
    """Count the rules that the filter hid and that would have ranked among those listed."""
    if listing.frame.is_empty():
        return {}
    scope, weakest = search.scope, listing.frame["leverage"].to_numpy().min()
    reason = "as strong, but not significantly better than a simpler rule"
    tally = replace(scope, run=replace(scope.run, max_results=_TALLIED))
    least = search.min_count
    if search.max_consequent > 1 and not search.own:
        least = max(least, int(weakest * listing.frame["known_count"].to_numpy().min()))
    n_productive = productive.filter(pl.col("leverage") >= weakest).height
    try:
        found = replace(search, scope=tally, min_count=least, log_critical=None).everything(weakest)
    except LimitError:
        return {} if floors else {f"or more {reason}": max(_TALLIED - n_productive, 0)}
    return {reason: _passing(scope, found, floors).height - n_productive}


def _why_none(search: RuleSearch, has_thresholds: bool) -> str:
    aimed = "target" in search.scope.parameters
    none = "No rule" + " with the --target as its outcome" * aimed
    if search.scope.all:
        return f"{none} meets the thresholds. Try a lower --min-support or --min-confidence."
    return (
        f"{none}{' that meets the thresholds' * has_thresholds} is significantly better than "
        f"chance in these {search.scope.data.n_rows:,} rows, given how many were tried. Try "
        f"{'lower thresholds, or ' * has_thresholds}{'--target, or ' * (not aimed)}"
        "--all for untested rules."
    )


def _recount(data: Minable, frame: pl.DataFrame, run: Run) -> pl.DataFrame:
    return _measured(data, counted(data, frame, run))


def _judge(parameters: Mapping[str, Any], saved: pl.DataFrame) -> tuple[pl.Expr, pl.Expr]:
    count, covered = pl.col("count"), pl.col("antecedent_count")
    confidence = share("min_confidence", parameters.get("min_confidence") or 0, zero=True)
    highest = wilson(count, covered)[1]
    holds, fails = reaches(count, covered, confidence) & (count > 0), highest < float(confidence)
    if "p_value" not in saved.columns:  # all that was claimed is that it met the thresholds
        frequent, rare = still_frequent(parameters, saved)
        return holds & frequent, fails | rare
    weaker = highest < pl.lit(saved["confidence"])
    return holds & (pl.col("p_value") <= ALPHA), fails | weaker


PATTERN = Pattern("rules", IDENTITY, "count", _recount, log_p_productive, _judge)
