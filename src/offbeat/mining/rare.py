"""Rare patterns: uncommon items that go together, and minimal rare itemsets."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints, Ragged, in_order
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.errors import OptionError, suggest
from offbeat.findings import Findings
from offbeat.mining import restating
from offbeat.mining.chance import Chance, Side
from offbeat.mining.itemsets import DEFAULT_SUPPORT, still_frequent, support_of
from offbeat.mining.kits import as_kits
from offbeat.mining.listing import Listing, complete_list, conclude, short_list, with_value
from offbeat.mining.own_thresholds import Groups, OwnThresholds, PerItem
from offbeat.mining.pattern import WEAK, Pattern, labelled, with_support
from offbeat.mining.rare_search import (
    BETA,
    FLOOR,
    MIN_LIFT,
    Associated,
    item_count_range,
    minimal_rare,
)
from offbeat.mining.scope import Options, Scope
from offbeat.mining.thresholds import Share, count_of, least_count, of_rows, optional_count
from offbeat.stats.significance import ALPHA, log_critical_values, wilson

KINDS = ("associated", "minimal")
MINIMAL_LENGTH = 3  # of a short list's minimal rare itemsets


def find_rare(
    source: Any,
    *,
    kind: str | None = None,
    max_length: int | None = None,
    min_support: Share | None = None,
    min_count: int | None = None,
    item_count: PerItem = None,
    item_support: PerItem = None,
    groups: Groups = None,
    beta: Share | None = None,
    max_spread: Share | None = None,
    **options: Unpack[Options],
) -> Findings:
    """Find uncommon items that go together far more than chance, or minimal rare itemsets.

    >>> baskets = [["bread", "milk"]] * 988 + [["strap", "watch"]] * 12
    >>> find_rare(baskets).sentences()
    ['strap and watch occur together in 12 rows, against 0.14 expected. Each occurs in 12.']
    """
    kind = kind or "associated"
    if kind not in KINDS:
        raise OptionError(f"--kind: there is no kind {kind!r}. {suggest(kind, KINDS)}")
    length = optional_count("--max-length", max_length)
    own = OwnThresholds.of(item_count, item_support, groups, beta, max_spread)
    if max_spread is not None and kind == "minimal":
        raise OptionError("--max-spread does not go with --kind minimal.")
    scope = Scope.of(
        find_rare, source, options, ["score", "count", "support"]
    ).without_equivalents()
    n_rows = scope.data.n_rows
    given, default = least_count(n_rows, min_support, min_count), count_of(DEFAULT_SUPPORT, n_rows)
    floor = given or (default if beta is None else FLOOR)
    parameters: dict[str, Any] = {"kind": kind, **own.parameters}
    if kind == "minimal":
        length = length or (None if scope.all else MINIMAL_LENGTH)
        listing, notes = _minimal(scope, own.minimums(scope.data, floor), length)
        if given is None:
            unless = ", or the lowest of its items' own minimums" * bool(own)
            notes.insert(0, f"Frequent means in {of_rows(floor, n_rows)} (--min-count){unless}.")
        if max_length is None and length:
            notes.insert(0, f"Searched itemsets of up to {length} items (--max-length).")
    else:
        # With --beta the user's threshold is the floor, so it cannot also say what is rare.
        thresholds = Associated.of(scope, floor if beta is None else default, floor, own)
        listing, notes = _associated(thresholds, length)
        parameters |= {"rare_below": thresholds.usual, "automatic": thresholds.automatic}
    parameters |= {"max_length": length, **support_of(floor, scope.data)}
    return conclude(PATTERN, scope, listing.frame, parameters, notes)


def _associated(thresholds: Associated, max_length: int | None) -> tuple[Listing, list[str]]:
    scope = thresholds.scope
    note = f"Rare means in fewer than {of_rows(thresholds.usual, scope.data.n_rows)}."
    if thresholds.automatic:
        note += (
            f" Itemsets need {FLOOR} rows, {BETA * 100}% of their rarest item's, "
            f"and {MIN_LIFT} times what chance gives."
        )
    hidden: dict[str, int] = {}
    if scope.all:
        frame = thresholds.search(max_length).with_columns(minimal=False)
        frame = _measured(Chance(scope.data, scope.run), frame)
        listing = complete_list(PATTERN, scope, frame, "score")
    else:
        listing, hidden = _best_associated(thresholds, max_length)
    notes = [note, *listing.notes(hidden)]
    if listing.frame.is_empty() and not listing.n_known:
        notes.append(_why_none(thresholds, max_length))
    return listing, notes


def _best_associated(
    thresholds: Associated, max_length: int | None
) -> tuple[Listing, dict[str, int]]:
    """Test and rank pairs, and grow the best. A kit of 30 items has a billion subsets."""
    scope = thresholds.scope
    chance = Chance(scope.data, scope.run)
    pairs = thresholds.search(min(max_length or 2, 2)).filter(pl.col("items").list.len() == 2)
    itemsets = Ragged.from_series(pairs["items"])
    together = thresholds.go_together(itemsets, pairs["count"].to_numpy())
    restated = restating.is_restated(scope, restating.restating_columns(scope), itemsets)
    pairs = _measured(chance, pairs.filter(together & ~restated).with_columns(minimal=False))
    critical = math.log(scope.alpha / thresholds.n_pairs())
    log_p = chance.log_p_together(*_extremes(chance, pairs), pairs["count"].to_numpy())
    pairs = _best_first(scope, labelled(pairs, log_p, log_p <= critical))
    listing, n_related = as_kits(PATTERN, thresholds, pairs, max_length)
    # A kit keeps the score and the evidence of the pair that it grew from.
    kits = _measured(chance, listing.frame).with_columns(listing.frame["score"])
    kits = kits.drop("value", strict=False)
    hidden = {
        "that do not go together far more than chance": int((~together).sum()),
        restating.REASON: int((together & restated).sum()),
        "that add to a group of items already listed": n_related,
    }
    return replace(listing, frame=_best_first(scope, kits)), hidden


def _why_none(thresholds: Associated, max_length: int | None) -> str:
    if max_length == 1:
        return "It takes two items to go together. Raise --max-length, or try --kind minimal."
    if not thresholds.rare.any():
        return "No item is that rare. Raise --min-support or --min-count, or try --kind minimal."
    return (
        "No rare item goes together with another that often. Set your own thresholds, such as "
        "--beta 5% or --item-count 'NAME=2', with --all, or try --kind minimal."
    )


def _minimal(scope: Scope, minimums: Ints, max_length: int | None) -> tuple[Listing, list[str]]:
    frame = minimal_rare(scope, minimums, max_length).with_columns(minimal=True)
    itemsets, hidden = Ragged.from_series(frame["items"]), {}
    frame = _measured(Chance(scope.data, scope.run), frame)
    frame = frame.with_columns(threshold=item_count_range(minimums, itemsets)[0])
    if scope.all:
        listing = complete_list(PATTERN, scope, frame, "score")
    else:
        restated = restating.is_restated(scope, restating.restating_columns(scope), itemsets)
        frame, hidden = frame.filter(~restated), {restating.REASON: int(restated.sum())}
        frequent = scope.allowed & (scope.data.item_counts >= minimums)
        variables = scope.data.items.variable[frequent]
        critical = log_critical_values(variables, max_length or 0, 1, scope.alpha, 2)
        # Only a single item can be longer than the longest itemset of frequent ones.
        critical = critical.take(frame["items"].list.len().to_numpy(), mode="clip")
        log_p = _test(scope.data, frame, scope.run)
        frame = _best_first(scope, labelled(frame, log_p, log_p <= critical))
        listing = short_list(PATTERN, scope, frame)
    notes = listing.notes(hidden)
    if listing.frame.is_empty() and not listing.n_known:
        notes.append(
            "Every itemset that was searched and occurs is frequent, or has a rare part. "
            "Raise --min-support, --min-count or --max-length."
        )
    return listing, notes


def _best_first(scope: Scope, frame: pl.DataFrame) -> pl.DataFrame:
    """Put the significant first. Single items have no score, and come last, the rarest first."""
    frame = with_value(PATTERN, scope, frame) if scope.rank_by == "value" else frame
    measures = [-pl.col(name) for name in dict.fromkeys([scope.rank_by or "score", "score"])]
    keys = [pl.col("evidence") == WEAK, *measures, pl.col("count"), in_order(pl.col("items"))]
    return frame.sort(keys, nulls_last=True)


def _extremes(chance: Chance, frame: pl.DataFrame) -> tuple[Side, Side]:
    """Give each itemset's rarest item, and its commonest."""
    order = np.argsort(chance.data.item_counts, kind="stable")
    ranks = item_count_range(np.argsort(order), Ragged.from_series(frame["items"]))
    rarest, commonest = (chance.side(Ragged.singles(order[one])) for one in ranks)
    return rarest, commonest


def _splits(chance: Chance, itemsets: Ragged) -> tuple[Side, Side]:
    """Give each item of each itemset, and the rest of that itemset."""
    return chance.side(Ragged.singles(itemsets.values)), chance.side(itemsets.less_one())


def _measured(chance: Chance, frame: pl.DataFrame) -> pl.DataFrame:
    """Add what follows from `items`, `minimal` and `count`."""
    n_rows, itemsets = max(chance.data.n_rows, 1), Ragged.from_series(frame["items"])
    rarest, commonest = _extremes(chance, frame)
    count, expected = pl.col("count"), pl.col("expected")
    frame = with_support(frame, n_rows).with_columns(
        min_item_count=rarest.counts, max_item_count=commonest.counts
    )
    if frame["minimal"].any():
        longer = np.flatnonzero(itemsets.lengths > 1)
        starts = itemsets.take(longer).offsets[:-1]
        item, rest = _splits(chance, itemsets.take(longer))
        none = pl.repeat(None, frame.height, dtype=pl.Int64, eager=True)
        least = np.minimum.reduceat(item.counts * rest.counts, starts)
        frame = frame.with_columns(
            expected=none.clone().scatter(longer, least) / n_rows,
            min_part_count=none.scatter(longer, np.minimum.reduceat(rest.counts, starts)),
        )
        # The shortfall in standard deviations of a Poisson count.
        return frame.with_columns(score=(2 * (expected.sqrt() - count.sqrt())))
    supports = chance.data.item_counts[itemsets.values] / n_rows
    # Sorted, so that the product is rounded alike in whatever order the search met the items.
    supports = supports[np.lexsort((supports, itemsets.owners))]
    by_chance = np.maximum(
        rarest.counts * commonest.counts / n_rows, chance.by_size(rarest, commonest)
    )
    surely = sum(wilson(count, pl.col(f"{end}_item_count"))[0] for end in ("min", "max")) / 2
    several = pl.col("items").list.len() > 1
    return frame.with_columns(
        expected=pl.when(several).then(
            np.multiply.reduceat(supports, itemsets.offsets[:-1]) * n_rows
        ),
        score=pl.when(several & (count > 0)).then(surely * (count / by_chance).log(2)),
    )


def _recount(data: Minable, frame: pl.DataFrame, run: Run) -> pl.DataFrame:
    counts = data.count(Ragged.from_series(frame["items"]), run)
    return _measured(Chance(data, run), frame.with_columns(count=counts))


def _test(data: Minable, frame: pl.DataFrame, run: Run) -> Floats:
    """Does every item go with the rest of its itemset or, in a minimal one, avoid the rest?"""
    chance, log_p = Chance(data, run), np.zeros(frame.height)
    longer = (frame["items"].list.len() > 1).to_numpy()
    itemsets = Ragged.from_series(frame["items"].filter(longer))
    test = chance.log_p_apart if frame["minimal"].any() else chance.log_p_together
    each = test(*_splits(chance, itemsets), frame["count"].to_numpy()[longer][itemsets.owners])
    log_p[longer] = np.maximum.reduceat(each, itemsets.offsets[:-1])
    return log_p


def _judge(parameters: Mapping[str, Any], saved: pl.DataFrame) -> tuple[pl.Expr, pl.Expr]:
    count, rows = pl.col("count"), pl.col("rows")
    if saved["minimal"].any():
        frequent = pl.lit(parameters["min_support"])
        if "threshold" in saved.columns:
            frequent = pl.lit(saved["threshold"] / (saved["count"] / saved["support"]).round())
        part = pl.col("min_part_count").fill_null(rows)
        holds = (count > 0) & (count / rows < frequent) & (part / rows >= frequent)
        return holds, (wilson(count, rows)[0] >= frequent) | (wilson(part, rows)[1] < frequent)
    if parameters["all"] and not parameters.get("automatic"):  # no more was claimed than a count
        return still_frequent(parameters, saved)
    least, most = pl.col("min_item_count"), pl.col("max_item_count")
    holds = (pl.col("p_value") <= ALPHA) & (count * rows // MIN_LIFT >= least * most)
    return holds, wilson(count, least)[1] < pl.lit(saved["count"] / saved["min_item_count"])


PATTERN = Pattern("rare", ("items", "minimal"), "count", _recount, _test, _judge)
