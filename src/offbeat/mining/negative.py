"""Negative patterns (Han, Kamber and Pei): frequent itemsets that are seldom together."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any, Unpack

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ragged
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.errors import LimitError, OptionError, suggest
from offbeat.findings import Findings
from offbeat.mining import restating
from offbeat.mining.chance import Chance, Side
from offbeat.mining.itemsets import frequent_itemsets, support_of
from offbeat.mining.listing import Listing, conclude, with_value
from offbeat.mining.negative_search import EVERY, NegativeSearch, is_low
from offbeat.mining.pattern import Pattern, labelled
from offbeat.mining.scope import Options, Scope
from offbeat.mining.thresholds import Share, least_count, of_rows, optional_count, share
from offbeat.stats.measures import with_measures
from offbeat.stats.significance import ALPHA, wilson

METHODS = ("avoidance", "kulczynski", "lift")
MIN_COUNT = 20  # a count, so that unrelated rows cannot make a finding vanish
MAX_SIDES = 100_000  # of two or more items: every side is tried against every other
_AFFORDABLE_SIDES = 3_000
_MOST_BUILT = 100_000  # in search of weak pairs to fill a short list
# By --rank-by: whether the highest comes first.
_RANKINGS = {"p_value": False, "kulczynski": False, "lift": False, "count": False, "expected": True}


def find_negative(
    source: Any,
    *,
    method: str | None = None,
    epsilon: Share | None = None,
    max_lift: Share | None = None,
    max_length: int | None = None,
    min_support: Share | None = None,
    min_count: int | None = None,
    **options: Unpack[Options],
) -> Findings:
    """Find items, or itemsets, that are each common but seldom or never together.

    >>> rows = [{"drink": "tea", "cup": "small"}] * 40 + [{"drink": "cola", "cup": "large"}] * 60
    >>> import polars
    >>> print(find_negative(polars.DataFrame(rows)).sentences()[0])  # doctest: +ELLIPSIS
    drink=... rows) and cup=... avoid each other: never together, against 24 expected.
    """
    method, measure, bound = _method(method, epsilon, max_lift)
    length = optional_count("--max-length", max_length, 1)
    scope = Scope.of(find_negative, source, options, _RANKINGS).without_equivalents()
    data, notes = scope.data, []
    least = least_count(data.n_rows, min_support, min_count)
    if least is None:
        least = MIN_COUNT
        while length > 1 and _frequent(scope, least, length, _AFFORDABLE_SIDES) is None:
            least += least // 2
        sides = "items" if length == 1 else "itemsets"
        notes.append(f"Searched {sides} that occur in {of_rows(least, data.n_rows)} (--min-count).")
    frequent = _frequent(scope, least, length, MAX_SIDES * (length > 1) + len(data.items))
    if frequent is None:
        raise LimitError(
            f"Over {MAX_SIDES:,} itemsets are frequent, which is too many to try in pairs. "
            "Raise --min-support or --min-count, or lower --max-length."
        )
    search = NegativeSearch.of(scope, frequent, measure, bound, method in (None, "avoidance"))
    listing, left_out = _complete(search) if scope.all else _short(search)
    notes += left_out
    if listing.frame.is_empty() and not listing.n_known:
        notes.append(_why_none(search, least))
    parameters = {
        "method": method,
        "epsilon": float(bound) if measure == "kulczynski" else None,
        "max_lift": float(bound) if measure == "lift" else None,
        "max_length": length,
        **support_of(least, data),
    }
    return conclude(PATTERN, scope, listing.frame, parameters, notes)


def _method(
    method: str | None, epsilon: Share | None, max_lift: Share | None
) -> tuple[str | None, str | None, Fraction]:
    """Give the method (None is avoidance, then Kulczynski), its measure, and that one's bound."""
    if method is None and max_lift is not None:
        method = "lift"
    if method is not None and method not in METHODS:
        raise OptionError(f"--method: there is no method {method!r}. {suggest(method, METHODS)}")
    if epsilon is not None and method in ("avoidance", "lift"):
        raise OptionError(f"--epsilon belongs to --method kulczynski, not to {method}.")
    if max_lift is not None and method != "lift":
        raise OptionError(f"--max-lift belongs to --method lift, not to {method}.")
    if method == "lift":
        return method, method, share("--max-lift", 0.5 if max_lift is None else max_lift, zero=True)
    bound = share("--epsilon", 0.01 if epsilon is None else epsilon, zero=True)
    return method, None if method == "avoidance" else "kulczynski", bound


def _frequent(scope: Scope, min_count: int, length: int, most: int) -> pl.DataFrame | None:
    """Give the possible sides, unless there are more than `most`."""
    every = replace(scope, targets=scope.allowed, run=replace(scope.run, max_results=most))
    try:
        return frequent_itemsets(every, min_count, max_length=length)
    except LimitError:
        return None


def _complete(search: NegativeSearch) -> tuple[Listing, list[str]]:
    scope = search.scope
    pairs = search.tested(search.pairs(EVERY, suspects=search.avoidance, summarises=False))
    pairs = pairs.filter(pl.col("low") | (pl.col("significant") & search.avoidance))
    frame = _ranked(search, pairs).drop("evidence")
    n_found = frame.height
    if scope.known:
        frame = frame.filter(~scope.known.has(_PAIR, frame))
    listed = frame.head(scope.top) if scope.top else frame
    listing = Listing(listed, n_known=n_found - frame.height, n_more=frame.height - listed.height)
    return listing, listing.notes()


def _short(search: NegativeSearch) -> tuple[Listing, list[str]]:
    """List significant avoidance, and build only as many weak pairs as it takes to fill up."""
    scope = search.scope
    found = search.pairs(0, suspects=search.avoidance, summarises=True)
    summary = found.filter(pl.col("right") < 0)
    pairs = avoiding = search.tested(found.filter(pl.col("right") >= 0)).filter("significant")
    n_low, n_both = int(summary["count"].sum()), int(avoiding["low"].sum())
    columns, wanted = restating.restating_columns(scope), 0
    while True:
        listing, hidden = _shortened(search, pairs, columns)
        if listing.frame.height == scope.length or wanted >= min(n_low, _MOST_BUILT):
            break
        wanted = n_low if scope.rank_by else max(8 * wanted, scope.length + n_both)
        weak = search.tested(search.commonest(summary, wanted))
        weak = weak.join(avoiding, on=["left", "right"], how="anti")
        pairs = pl.concat([avoiding, weak])
    unbuilt = n_low - int(pairs["low"].sum())
    listing = replace(listing, n_more=listing.n_more + unbuilt)
    notes = listing.notes(hidden)
    if search.avoidance and (listing.frame["method"] == "kulczynski").any():
        notes.append(
            "No avoidance is significant. " * avoiding.is_empty()
            + "The weak pairs pass only the Kulczynski measure, as uncommon items do by chance."
        )
    return listing, notes


def _shortened(
    search: NegativeSearch, pairs: pl.DataFrame, columns: pl.DataFrame
) -> tuple[Listing, dict[str, int]]:
    """Keep the best minimal pair for each set of columns. In baskets an item is its own column."""
    scope, minimal = search.scope, search.minimal(pairs)
    frame = _ranked(search, minimal)
    items = PATTERN.rows(frame, scope.data.items)
    restated = restating.is_restated(scope, columns, items)
    variables = items.with_values(scope.data.items.variable[items.values]).sorted()
    known = scope.known.has(_PAIR, frame) if scope.known else np.zeros(frame.height, bool)
    frame = frame.with_columns(columns=variables.to_series(), known=known).filter(~restated)
    news = frame.filter(~pl.col("known").any().over("columns"))
    leaders = news.with_columns(stands_for=pl.len().over("columns").cast(pl.Int64))
    leaders = leaders.unique("columns", keep="first", maintain_order=True)
    listed = leaders.head(scope.length).drop("columns", "known")
    n_covered = int(listed["stands_for"].sum())
    alike = "items" if search.chance.has_sizes else "columns"
    hidden = {
        "that a shorter pair already says": pairs.height - minimal.height,
        restating.REASON: int(restated.sum()),
        f"about the same {alike} as one listed": n_covered - listed.height,
    }
    listing = Listing(listed, n_known=frame.height - news.height, n_more=news.height - n_covered)
    return listing, hidden


def _ranked(search: NegativeSearch, pairs: pl.DataFrame) -> pl.DataFrame:
    """Turn `tested` pairs into findings, best first. The item that is listed first goes left."""
    scope, itemsets = search.scope, search.sides.itemsets
    avoids = pl.col("significant") & search.avoidance
    pairs = search.commonest_first(pairs).with_columns(avoids=avoids)
    pairs = pairs.sort(pl.when("avoids").then("log_p"), nulls_last=True, maintain_order=True)
    lowest = itemsets.to_series().list.min().to_numpy()
    a, b = pairs["left"].to_numpy(), pairs["right"].to_numpy()
    a, b = np.where(lowest[a] < lowest[b], [a, b], [b, a])
    left, right = search.sides.take(a), search.sides.take(b)
    method = (
        pl.when("avoids").then(pl.lit("avoidance")).otherwise(pl.lit(search.measure, pl.String))
    )
    frame = pairs.select(
        left=left.itemsets.to_series(), right=right.itemsets.to_series(), method=method
    )
    frame = _measured(search.chance, frame, left, right, pairs["count"])
    frame = labelled(frame, pairs["log_p"].to_numpy(), pairs["significant"].to_numpy())
    if scope.rank_by is None:
        return frame
    frame = with_value(PATTERN, scope, frame) if scope.rank_by == "value" else frame
    keys = [(pl.col("method") == "avoidance") & (not scope.all), pl.col(scope.rank_by)]
    highest_first = [True, _RANKINGS.get(scope.rank_by, True)]
    return frame.sort(keys, descending=highest_first, maintain_order=True)


def _measured(
    chance: Chance, frame: pl.DataFrame, left: Side, right: Side, count: pl.Series
) -> pl.DataFrame:
    n_rows, names = chance.data.n_rows, ["kulczynski", "imbalance_ratio", "lift"]
    table = count.to_frame("count").with_columns(
        antecedent_count=left.counts, consequent_count=right.counts, known_count=n_rows
    )
    return frame.with_columns(
        left_count=left.counts,
        right_count=right.counts,
        count=count,
        expected=left.counts * right.counts / max(n_rows, 1),
        expected_given_sizes=pl.Series(chance.given_sizes(left, right), nan_to_null=True),
    ).hstack(with_measures(table, names).select(names))


def _why_none(search: NegativeSearch, min_count: int) -> str:
    rows = of_rows(min_count, search.scope.data.n_rows)
    if len(search.order) < 2 or not search.scope.targets[search.order].any():
        which = "No target is" if len(search.order) > 1 else "Fewer than two items are"
        return f"{which} in {rows}. Lower --min-support or --min-count."
    tests = ["avoid each other significantly"] * search.avoidance
    advice = "--method kulczynski or lift"
    if search.measure is not None:
        name = "lift" if search.measure == "lift" else "Kulczynski measure"
        tests.append(f"have a {name} of at most {float(search.bound):g}")
        advice = f"a higher {'--max-lift' if search.measure == 'lift' else '--epsilon'}"
    return (
        f"No two items or itemsets that each occur in {rows} {' or '.join(tests)}. "
        f"Try {advice}, or a higher --max-length."
    )


def _sides(chance: Chance, frame: pl.DataFrame) -> tuple[Side, Side]:
    left, right = (chance.side(Ragged.from_series(frame[name])) for name in _PAIR.identity)
    return left, right


def _recount(data: Minable, frame: pl.DataFrame, run: Run) -> pl.DataFrame:
    chance, count = Chance(data, run), data.count(PATTERN.rows(frame, data.items), run)
    return _measured(chance, frame, *_sides(chance, frame), pl.Series(count))


def _test(data: Minable, frame: pl.DataFrame, run: Run) -> Floats:
    chance = Chance(data, run)
    return chance.log_p_apart(*_sides(chance, frame), frame["count"].to_numpy())


def _judge(parameters: Mapping[str, Any], saved: pl.DataFrame) -> tuple[pl.Expr, pl.Expr]:
    """Judge each pair by the method that it passed."""
    measure = "kulczynski" if parameters.get("max_lift") is None else "lift"
    bound = share("bound", parameters.get("max_lift") or parameters.get("epsilon") or 0, zero=True)
    rarer = pl.min_horizontal("left_count", "right_count")
    commoner = pl.max_horizontal("left_count", "right_count")
    surely = wilson(pl.col("count"), rarer)[0]  # of the rarer side's rows hold the other
    lift, kulczynski = surely * pl.col("rows") / commoner, surely * (1 + rarer / commoner) / 2
    avoids = pl.col("method") == "avoidance"
    low = is_low(measure, bound, pl.col("rows")) & (rarer > 0)
    too_high = (lift if measure == "lift" else kulczynski) > float(bound)
    holds = pl.when(avoids).then(pl.col("p_value") <= ALPHA).otherwise(low)
    fails = pl.when(avoids).then(lift > pl.lit(saved["lift"])).otherwise(too_high)
    return holds, fails & (rarer > 0)


# A pair is rechecked by its method, but another method does not make it another pair.
_PAIR = Pattern("negative", ("left", "right"), "count", _recount, _test, _judge)
PATTERN = replace(_PAIR, identity=(*_PAIR.identity, "method"))
