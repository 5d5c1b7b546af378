"""Frequent itemsets: all, closed or maximal."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints, Ragged
from offbeat.engine import goals
from offbeat.engine.goals import FREQUENT, NEVER
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.engine.search import Search, make_plan, too_many
from offbeat.errors import OptionError, suggest
from offbeat.findings import Findings
from offbeat.mining.listing import complete_list, conclude
from offbeat.mining.own_thresholds import Groups, OwnThresholds, PerItem
from offbeat.mining.pattern import Pattern, with_support
from offbeat.mining.scope import ListOptions, Scope
from offbeat.mining.thresholds import Share, count_of, least_count, of_rows, optional_count, share
from offbeat.stats.significance import wilson

KINDS = {"all": goals.ALL, "closed": goals.CLOSED, "maximal": goals.MAXIMAL}
DEFAULT_SUPPORT = share("", "5%")


def find_itemsets(
    source: Any,
    *,
    min_support: Share | None = None,
    min_count: int | None = None,
    kind: str | None = None,
    max_length: int | None = None,
    item_count: PerItem = None,
    item_support: PerItem = None,
    groups: Groups = None,
    beta: Share | None = None,
    max_spread: Share | None = None,
    **options: Unpack[ListOptions],
) -> Findings:
    """Find every itemset that reaches a threshold or, with none, the most frequent.

    >>> find_itemsets([["a", "b"], ["a", "c"], ["c"]], min_count=2).sentences()
    ['a occurs in 2 rows (67%).', 'c occurs in 2 rows (67%).']
    """
    kind = kind or "all"
    if kind not in KINDS:
        raise OptionError(f"--kind: there is no kind {kind!r}. {suggest(kind, KINDS)}")
    max_length = optional_count("--max-length", max_length)
    own = OwnThresholds.of(item_count, item_support, groups, beta, max_spread)
    if max_spread is not None and kind != "all":
        raise OptionError(f"--max-spread does not go with --kind {kind}.")
    scope = Scope.of(find_itemsets, source, options, ["count", "support"])
    data, notes = scope.data, []

    least = least_count(data.n_rows, min_support, min_count)
    # These have no best K without a threshold: what qualifies depends on it.
    needs_one = own or kind == "maximal" or scope.rank_by == "value"
    if least is None and (needs_one or (scope.all and not scope.top)):
        least = count_of(DEFAULT_SUPPORT, data.n_rows)
        notes.append(f"With no threshold given, itemsets need {of_rows(least, data.n_rows)}.")
    if least is None or (scope.top and not needs_one):
        scope = replace(scope, top=scope.length)
        frame = _most_frequent(scope.roomy(), least or 1, kind, max_length)
        if min(scope.length, frame.height) > scope.run.max_results:
            raise too_many("itemsets", "Lower --top.", scope.run)
        listing = replace(complete_list(PATTERN, scope, frame, "count"), n_more=0)
        if listing.frame.height == scope.top:
            notes.append(f"These are the {scope.top:,} most frequent. --top K lists more.")
    else:
        minimums = own.minimums(data, least)
        frame = frequent_itemsets(scope, minimums, kind, max_length, own.spread(data.n_rows))
        listing = complete_list(PATTERN, scope, frame, "count")
    if frame.is_empty():
        notes.append(why_none(scope, least or 1))
    frame = with_support(listing.frame, data.n_rows)
    parameters = {"kind": kind, "max_length": max_length, **support_of(least, data)}
    return conclude(PATTERN, scope, frame, parameters | own.parameters, notes + listing.notes())


def frequent_itemsets(
    scope: Scope,
    minimums: Ints | int,
    kind: str = "all",
    max_length: int | None = None,
    max_spread: int = -1,
) -> pl.DataFrame:
    """Give `items` and `count` for the itemsets that hold a target. `minimums` go by item."""
    data = scope.data
    minimums = np.full(len(data.items), np.minimum(minimums, NEVER, dtype=object), np.int64)
    order = scope.frequent(minimums[scope.allowed].min(initial=NEVER))
    order = order[np.argsort(minimums[order], kind="stable")]
    counts, minimums = data.item_counts[order], minimums[order]
    keep = NEVER if kind == "all" else FREQUENT
    targets = scope.targets[order]
    wanted = targets[: 0 if targets.all() else None]
    search = Search(
        goals.ITEMSETS,
        make_plan(order, minimums, keep, data.items.unknown_item, max_length),
        goals.ItemsetGoal(KINDS[kind], wanted, counts, max_spread, 0, data.n_rows),
        np.flatnonzero((counts >= minimums) & (np.cumsum(targets[::-1])[::-1] > 0)),
        "itemsets",
        "Raise --min-support or --min-count, or set --max-length."
        + (" --kind closed is often far shorter." if kind == "all" else ""),
    )
    return data.search(search, scope.run).to_frame("items")


def _most_frequent(scope: Scope, floor: int, kind: str, max_length: int | None) -> pl.DataFrame:
    """Give itemsets among which are the top K."""

    def bound(frame: pl.DataFrame) -> int | None:
        counts = frame["count"]
        if scope.known:
            counts = counts.filter(~scope.known.has(PATTERN, frame))
        return int(counts.top_k(scope.length).sort()[0]) if len(counts) >= scope.length else None

    if kind == "closed":  # a closed itemset need not have a closed subset to set a bound
        least = int(scope.data.item_counts[scope.targets].max(initial=floor))
        gap = 1
        while True:
            frame = frequent_itemsets(scope, max(least, floor), kind, max_length)
            if least <= floor or bound(frame):
                return frame
            least, gap = least - min(gap, max(least // 4, 1)), gap * 4

    # Each length raises the bound for the next. Ties go to the shorter, so a longer itemset must
    # beat the bound, which keeps 2^40 equal ones out.
    frame = frequent_itemsets(scope, floor, kind, 1)
    for length in range(2, (max_length or len(scope.data.items)) + 1):
        least = max(floor, (bound(frame) or 0) + 1)
        longer = frequent_itemsets(scope, least, kind, length)
        longer = longer.filter(pl.col("items").list.len() == length)
        if longer.is_empty():
            break
        frame = pl.concat([frame, longer])
    return frame


def support_of(min_count: int | None, data: Minable) -> dict[str, Any]:
    """Give a threshold both ways, for the parameters."""
    return {"min_count": min_count, "min_support": min_count and min_count / max(data.n_rows, 1)}


def why_none(scope: Scope, min_count: int) -> str:
    data = scope.data
    most = int(data.item_counts[scope.targets].max(initial=0))
    if most < min_count:
        return (
            f"No item reaches {of_rows(min_count, data.n_rows)}; the most frequent has {most:,}. "
            "Lower --min-support or --min-count."
        )
    return "Every itemset of this kind is longer than --max-length allows. Raise it."


def _recount(data: Minable, frame: pl.DataFrame, run: Run) -> pl.DataFrame:
    counts = data.count(Ragged.from_series(frame["items"]), run)
    return with_support(frame.with_columns(count=counts), data.n_rows)


def still_frequent(parameters: Mapping[str, Any], saved: pl.DataFrame) -> tuple[pl.Expr, pl.Expr]:
    """Judge by the saved threshold, or by the pattern's saved support if that was lower.

    A list of the top K had no threshold but the support of its last.
    """
    supports = saved["support"].to_numpy()
    least = np.minimum(parameters.get("min_support") or supports.min(initial=1), supports)
    count, rows, floor = pl.col("count"), pl.col("rows"), pl.lit(pl.Series(least))
    return (pl.col("support") >= floor) & (count > 0), wilson(count, rows)[1] < floor


PATTERN = Pattern("itemsets", ("items",), "count", _recount, None, still_frequent)
