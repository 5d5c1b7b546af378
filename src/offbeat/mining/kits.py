"""Grow associated pairs into kits: all the items that come in nearly the same rows."""

from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Ragged
from offbeat.mining.listing import Listing, short_list
from offbeat.mining.pattern import SIGNIFICANT, WEAK, Pattern
from offbeat.mining.rare_search import Associated

MAX_KIT = 50  # items, unless --max-length says otherwise
_SPARE = 200  # kits to choose from, beyond the length of the list


def as_kits(
    pattern: Pattern, thresholds: Associated, pairs: pl.DataFrame, max_length: int | None
) -> tuple[Listing, int]:
    """Fold ranked pairs, and grow the best. Also say how many pairs only add to a listed kit."""
    scope = thresholds.scope
    known = [
        set(items)
        for saved in (scope.known.frames(pattern) if scope.known else [])
        for items in saved["items"].to_list()
    ]
    room = scope.length + _SPARE
    while True:
        listing = short_list(pattern, replace(scope, top=room), pairs, lambda last: last + 1)
        kits = _grown(thresholds, listing.frame, pairs, max_length)
        is_known = _overlaps(kits, known)
        news = kits.filter(~is_known)
        chosen = _varied(news, thresholds.rare, scope.length)
        if len(chosen) == scope.length or not listing.n_more:
            break
        room *= 4
    listed = news[chosen]
    related = _overlaps(news, [set(items) for items in listed["items"].to_list()])
    n_covered, n_near, n_known = (
        int(frame["stands_for"].sum())
        for frame in (listed, news.filter(related), kits.filter(is_known))
    )
    n_known += listing.n_known
    listing = Listing(listed, n_known, n_covered - listed.height, pairs.height - n_near - n_known)
    return listing, n_near - n_covered


def _overlaps(kits: pl.DataFrame, others: list[set[int]]) -> Bools:
    """Mark the kits that have two items in common with one of the others."""
    marks = [
        any(len(other.intersection(kit)) > 1 for other in others) for kit in kits["items"].to_list()
    ]
    return np.array(marks, bool)


def _varied(kits: pl.DataFrame, rare: Bools, length: int) -> list[int]:
    """Choose kits in rank order, no two with two items in common.

    So that one family of products cannot fill the list, a kit with a rare item that is already
    listed waits until the others with its evidence have had their turn.
    """
    chosen: set[int] = set()
    listed_in: dict[int, list[int]] = {}
    rows = list(kits.select("items", "evidence").iter_rows())
    for turn, repeats in product((SIGNIFICANT, WEAK), (False, True)):
        for place, (kit, evidence) in enumerate(rows):
            if evidence != turn or len(chosen) == length:
                continue
            earlier = [other for item in kit for other in listed_in.get(item, [])]
            waits = not repeats and any(rare[item] and item in listed_in for item in kit)
            if not waits and len(set(earlier)) == len(earlier):
                chosen.add(place)
                for item in kit:
                    listed_in.setdefault(item, []).append(place)
    return sorted(chosen)


def _grown(
    thresholds: Associated, best: pl.DataFrame, pairs: pl.DataFrame, max_length: int | None
) -> pl.DataFrame:
    """Add to each pair the partners of its rarer item, while four fifths of its rows are left."""
    data, run = thresholds.scope.data, thresholds.scope.run
    seeds, seed_counts = Ragged.from_series(best["items"]), best["count"].to_numpy()
    a, b = seeds.to_matrix(2).T
    a, b = np.where(data.item_counts[a] <= data.item_counts[b], [a, b], [b, a])
    ends = Ragged.from_series(pairs["items"]).to_matrix(2)
    partners = pl.DataFrame(np.concatenate([ends, ends[:, ::-1]]), ["a", "item"], orient="row")
    partners = partners.with_columns(count=np.tile(pairs["count"].to_numpy(), 2))
    stays = 5 * pl.col("count") >= 4 * pl.col("seed_count")
    extra = pl.DataFrame({"a": a, "b": b, "seed_count": seed_counts}).with_row_index("seed")
    extra = extra.join(partners, on="a").filter(stays, pl.col("item") != pl.col("b"))

    triples = seeds.take(extra["seed"].to_numpy()) & Ragged.from_series(extra["item"])
    rarity = data.item_counts[extra["item"].to_numpy()]
    extra = extra.with_columns(count=data.count(triples, run), rarity=rarity).filter(stays)
    extra = extra.sort("seed", -pl.col("count"), "rarity", "item")
    extra = extra.with_columns(n=pl.int_range(1, pl.len() + 1).over("seed"))
    extra = extra.filter(pl.col("n") <= min(max_length or MAX_KIT, len(data.items)) - 2)

    # Try each pair with its first extra item, its first two, and so on.
    n = extra["n"].to_numpy()
    within = np.arange(n.sum()) - np.repeat(np.cumsum(n) - n, n)
    sources = np.repeat(np.arange(len(n)) + 1 - n, n) + within
    kits = seeds.take(extra["seed"].to_numpy())
    kits &= Ragged.from_lengths(n, extra["item"].to_numpy()[sources])
    counts = data.count(kits, run)
    extra = extra.with_columns(items=kits.to_series(), count=counts)
    largest = extra.filter(stays, thresholds.go_together(kits, counts)).unique("seed", keep="last")
    grown = best.with_row_index("seed").update(largest.select("seed", "items", "count"), on="seed")
    return grown.sort("seed").drop("seed")
