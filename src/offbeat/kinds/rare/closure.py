"""Grow each associated pair to its approximate closure: the items in nearly all of its rows."""

from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Ragged
from offbeat.kinds.base.listing import SAME_ROWS, SIGNIFICANT, WEAK, Listing
from offbeat.kinds.rare.search import Associated

_LONGEST = 50  # items, unless the user sets a limit: a sentence with more cannot be read


def grown_and_varied(
    thresholds: Associated, pairs: Listing, known: list[pl.DataFrame], max_length: int | None
) -> Listing:
    """Grow the folded pairs, and choose those that are about different items."""
    grown = _grown(thresholds, pairs.frame, pairs.among, max_length)
    is_known = _overlaps(grown, known)
    news = grown.filter(~is_known)
    listed = news[_varied(news, thresholds.rare, thresholds.scope.length)]
    n_listed, n_near, n_new, n_known = (
        int(frame["stands_for"].sum())
        for frame in (listed, news.filter(_overlaps(news, [listed])), news, grown.filter(is_known))
    )
    return replace(
        pairs,
        frame=listed,
        hidden={**pairs.hidden, "that add to a group of items already listed": n_near - n_listed},
        folded={**pairs.folded, SAME_ROWS: n_listed - listed.height},
        n_known=pairs.n_known + n_known,
        n_more=pairs.n_more + n_new - n_near,
    )


def _overlaps(frame: pl.DataFrame, others: list[pl.DataFrame]) -> Bools:
    """Mark the itemsets that have two items in common with one of the others."""
    sets = [set(items) for other in others for items in other["items"].to_list()]
    lists = frame["items"].to_list()
    return np.array(
        [any(len(one.intersection(items)) > 1 for one in sets) for items in lists], bool
    )


def _varied(itemsets: pl.DataFrame, rare: Bools, length: int) -> list[int]:
    """Choose itemsets in rank order, no two with two items in common.

    So that one family of products cannot fill the list, one with a rare item that is already
    listed waits until the others with its evidence have had their turn.
    """
    chosen: set[int] = set()
    listed_in: dict[int, list[int]] = {}
    rows = list(itemsets.select("items", "evidence").iter_rows())
    for turn, repeats in product((SIGNIFICANT, WEAK), (False, True)):
        for place, (itemset, evidence) in enumerate(rows):
            if evidence != turn or len(chosen) == length:
                continue
            earlier = [other for item in itemset for other in listed_in.get(item, [])]
            waits = not repeats and any(rare[item] and item in listed_in for item in itemset)
            if not waits and len(set(earlier)) == len(earlier):
                chosen.add(place)
                for item in itemset:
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
    extra = extra.filter(best["explained_by"].is_null())  # its explanation is of the pair
    extra = extra.join(partners, on="a").filter(stays, pl.col("item") != pl.col("b"))

    triples = seeds.take(extra["seed"].to_numpy()) & Ragged.from_series(extra["item"])
    rarity = data.item_counts[extra["item"].to_numpy()]
    extra = extra.with_columns(count=data.count(triples, run), rarity=rarity).filter(stays)
    extra = extra.sort("seed", -pl.col("count"), "rarity", "item")
    extra = extra.with_columns(n=pl.int_range(1, pl.len() + 1).over("seed"))
    extra = extra.filter(pl.col("n") <= min(max_length or _LONGEST, len(data.items)) - 2)

    # Try each pair with its first extra item, its first two, and so on.
    n = extra["n"].to_numpy()
    within = np.arange(n.sum()) - np.repeat(np.cumsum(n) - n, n)
    sources = np.repeat(np.arange(len(n)) + 1 - n, n) + within
    itemsets = seeds.take(extra["seed"].to_numpy())
    itemsets &= Ragged.from_lengths(n, extra["item"].to_numpy()[sources])
    counts = data.count(itemsets, run)
    extra = extra.with_columns(items=itemsets.to_series(), count=counts)
    largest = extra.filter(stays, thresholds.go_together(itemsets, counts)).unique(
        "seed", keep="last"
    )
    grown = best.with_row_index("seed").update(largest.select("seed", "items", "count"), on="seed")
    return grown.sort("seed").drop("seed")
