"""A rare itemset: uncommon items that go together or, if `minimal`, common ones that seldom do."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints, Ragged
from offbeat.data.items import Items
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.findings.description import Context, Field
from offbeat.findings.pictures import Picture
from offbeat.kinds.base.changes import Change
from offbeat.kinds.base.figures import whole
from offbeat.kinds.base.links import Links
from offbeat.kinds.base.pattern import Frames
from offbeat.kinds.itemsets.finding import Itemset
from offbeat.kinds.shared import phrases
from offbeat.kinds.shared.chance import Chance, CountedItemsets
from offbeat.kinds.shared.counting import with_support
from offbeat.kinds.shared.explainable import Explainable
from offbeat.kinds.shared.phrases import WHERE_THEY_APPLY, about, explanation, fairer_expectation
from offbeat.kinds.shared.pictures import against_chance
from offbeat.stats.significance import wilson

# An associated itemset is this many times as common as chance makes its rarest and its commonest
# item together. Less than that is routine among many pairs.
MIN_LIFT = 5


class RareItemset(Itemset, Explainable):
    name, title, tells = "rare", "Rare patterns", "uncommon things that come together"
    fields: ClassVar = {
        **Itemset.fields,
        "minimal": Field("boolean"),
        "rarest": Field("item", may_be="absent"),
        "commonest": Field("item", may_be="absent"),
        "min_item_count": Field("integer", "{rarest}"),
        "max_item_count": Field("integer", "{commonest}"),
        "expected": Field("number", may_be="null"),
    }
    identity = ("items", "minimal")
    thresholds = ("min_support", "all")
    points_at_rows = True

    def fact(self, frame: pl.DataFrame) -> pl.DataFrame:
        return frame.select("items")

    def recount(self, data: Minable, frame: pl.DataFrame, run: Run) -> pl.DataFrame:
        return with_expected(Chance(data, run), super().recount(data, frame, run))

    def log_p(self, data: Minable, frame: pl.DataFrame, run: Run) -> Floats:
        """Does every item go with the rest of its itemset or, in a minimal one, avoid the rest?"""
        chance, log_p = Chance(data, run), np.zeros(frame.height)
        longer = (frame["items"].list.len() > 1).to_numpy()
        itemsets = Ragged.from_series(frame["items"].filter(longer))
        test = chance.log_p_apart if frame["minimal"].any() else chance.log_p_together
        each = test(*_splits(chance, itemsets), frame["count"].to_numpy()[longer][itemsets.owners])
        log_p[longer] = np.maximum.reduceat(each, itemsets.offsets[:-1])
        return log_p

    def links(self, frame: pl.DataFrame, items: Items) -> list[Links]:
        """The first item goes with the rest or, in a minimal itemset, avoids them."""
        itemsets = self.items_of(frame).sorted()
        is_first = np.diff(itemsets.owners, prepend=-1) > 0
        sign = np.where(frame["minimal"].to_numpy(), -1, 1)
        return [Links.of(itemsets.keep(~is_first), itemsets.keep(is_first), sign=sign)]

    def changes(self, frames: Frames, parameters: Mapping[str, Any]) -> list[Change]:
        count, rows, saved = pl.col("count"), pl.col("rows"), frames[0]
        if saved["minimal"].any():
            common = pl.max_horizontal("expected", 4 * count) / rows
            return [
                Change.of_share("its share of all rows", frames, count, rows, common.clip(0, 1))
            ]
        # With `all` no more was claimed than a count, and nor is it of a single item.
        if (parameters["all"] and not parameters.get("automatic")) or saved["expected"].has_nulls():
            return super().changes(frames, parameters)
        rarest, base = pl.col("min_item_count"), pl.col("max_item_count") / rows
        return [
            Change.of_share(
                "the share of the rarest item's rows with all", frames, count, rarest, base
            )
        ]

    def claim(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        how = pl.when("minimal").then(pl.lit(": seldom together")).otherwise(pl.lit(": together"))
        return super().claim(frame, context) + pl.when(pl.col("items").list.len() > 1).then(
            how
        ).otherwise(pl.lit(""))

    def sentence(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        count, expected, length = pl.col("count"), pl.col("expected"), pl.col("items").list.len()
        only = (
            pl.when(pl.col("minimal") & (count < expected))
            .then(pl.lit("only "))
            .otherwise(pl.lit(""))
        )
        where = "given basket sizes" if context.sort.sizes_vary else WHERE_THEY_APPLY
        fairer = pl.when(length == 2).then(about(fairer_expectation(frame, expected)))
        share = pl.when(~pl.col("minimal")).then(_each_alone(frame, context))
        together = pl.format(
            "{}, against {} expected{}.{}",
            phrases.occurring(pl.col("items"), only + phrases.rows(count, context), context),
            about(expected),
            pl.format(", or {} " + where, fairer).fill_null(""),
            share.fill_null(""),
        )
        text = pl.when(length > 1).then(together).otherwise(super().sentence(frame, context))
        return text + explanation(frame, count, context)

    def picture(self, finding: Mapping[str, Any], context: Context) -> Picture:
        if finding["expected"] is None:
            return super().picture(finding, context)
        caption = f"{context.rows.title()} {context.having(finding['items'])}"
        return against_chance(finding, caption, context)


def _each_alone(frame: pl.DataFrame, context: Context) -> pl.Expr:
    """Give each count beside its item. Findings of release 0.1 do not say which item is which."""
    least, most = pl.col("min_item_count"), pl.col("max_item_count")
    alone, verb = phrases.rows(least, context), "in" if context.sort.has_cells else "is in"
    text = pl.format(" The rarest of them is in {}.", alone)
    if "rarest" in frame:
        first, last = (
            phrases.clause(pl.col(end), context.items) for end in ("rarest", "commonest")
        )
        both = pl.when(pl.col("items").list.len() == 2).then(
            pl.format(", and {} in {}", last, whole(most))
        )
        text = pl.format(" Overall, {} " + verb + " {}{}.", first, alone, both.fill_null(""))
    return pl.when(least == most).then(pl.format(" Each is in {}.", alone)).otherwise(text)


def item_count_range(counts: Ints, itemsets: Ragged) -> tuple[Ints, Ints]:
    """Give the least and the greatest of `counts` among each itemset's items."""
    values, starts = counts[itemsets.values], itemsets.offsets[:-1]
    return np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)


def extremes(chance: Chance, frame: pl.DataFrame) -> tuple[CountedItemsets, CountedItemsets]:
    """Give each itemset's rarest item, and its commonest."""
    order = np.argsort(chance.data.item_counts, kind="stable")
    ranks = item_count_range(np.argsort(order), Ragged.from_series(frame["items"]))
    rarest, commonest = (chance.side(Ragged.singles(order[one])) for one in ranks)
    return rarest, commonest


def _splits(chance: Chance, itemsets: Ragged) -> tuple[CountedItemsets, CountedItemsets]:
    """Give each item of each itemset, and the rest of that itemset."""
    return chance.side(Ragged.singles(itemsets.values)), chance.side(itemsets.less_one())


def with_expected(chance: Chance, frame: pl.DataFrame) -> pl.DataFrame:
    """Add what follows from `items`, `minimal` and `count`."""
    n_rows, itemsets = max(chance.data.n_rows, 1), Ragged.from_series(frame["items"])
    rarest, commonest = extremes(chance, frame)
    count, expected = pl.col("count"), pl.col("expected")
    frame = with_support(frame, n_rows).with_columns(
        rarest=rarest.itemsets.values,
        commonest=commonest.itemsets.values,
        min_item_count=rarest.counts,
        max_item_count=commonest.counts,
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
