"""A negative pattern: two frequent itemsets that are seldom together, and the method it passed."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any, ClassVar

import polars as pl

from offbeat.data.arrays import Floats, Ints
from offbeat.data.items import Items
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.findings.description import ITEMS, Context, Field
from offbeat.findings.pictures import Picture
from offbeat.kinds.base.changes import Change
from offbeat.kinds.base.figures import out_of, rounded, whole
from offbeat.kinds.base.links import Links
from offbeat.kinds.base.pattern import Frames
from offbeat.kinds.shared import phrases, unknowns
from offbeat.kinds.shared.chance import Chance, CountedItemsets
from offbeat.kinds.shared.explainable import Explainable
from offbeat.kinds.shared.phrases import (
    WHERE_THEY_APPLY,
    about,
    clause,
    explanation,
    fairer_expectation,
    listed,
)
from offbeat.kinds.shared.pictures import against_chance
from offbeat.stats.measures import with_measures


class NegativePair(Explainable):
    name, title, tells = "negative", "Negative patterns", "things that avoid each other"
    fields: ClassVar = {
        "left": ITEMS,
        "right": ITEMS,
        "method": Field("text"),
        "left_count": Field("integer", "{left}"),
        "right_count": Field("integer", "{right}"),
        "count": Field("integer", "with both"),
        "right_unknown_count": Field("integer", "with {left}, where {right} is unknown", "absent"),
        "expected": Field("number", may_be="null"),
        "lift": Field("number", may_be="null"),
    }
    identity = symmetric = reducible = conditions = ("left", "right")
    points_at_rows = True
    carried = ("method",)
    holdout_wording = "{count} together, of {left_count} and {right_count}"

    def sides(self, chance: Chance, frame: pl.DataFrame) -> tuple[CountedItemsets, CountedItemsets]:
        left, right = map(chance.side, self.parts(frame))
        return left, right

    def recount(self, data: Minable, frame: pl.DataFrame, run: Run) -> pl.DataFrame:
        chance, count = Chance(data, run), data.count(self.items_of(frame), run)
        return with_expected(chance, frame, *self.sides(chance, frame), count)

    def log_p(self, data: Minable, frame: pl.DataFrame, run: Run) -> Floats:
        chance = Chance(data, run)
        return chance.log_p_apart(*self.sides(chance, frame), frame["count"].to_numpy())

    def links(self, frame: pl.DataFrame, items: Items) -> list[Links]:
        left, right = self.parts(frame)
        return [Links.of(left, right, sign=-1)]

    def changes(self, frames: Frames, parameters: Mapping[str, Any]) -> list[Change]:
        count, sides = pl.col("count"), ("left_count", "right_count")
        rarer, commoner = pl.min_horizontal(sides), pl.max_horizontal(sides)
        # A pair that was listed for its Kulczynski measure may be no rarer than chance makes it.
        base = pl.max_horizontal(commoner / pl.col("rows"), (2 * count + 1) / rarer.clip(1)).clip(
            0, 1
        )
        return [
            Change.of_share(
                "the share of the rarer side's rows with both", frames, count, rarer, base
            )
        ]

    def claim(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        sides = (listed(pl.col(side), context.items, "with") for side in self.identity)
        return pl.format("{}, and {}: seldom together", *sides)

    def sentence(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        count, method = pl.col("count"), pl.col("method")
        # A pair that was saved is described by its new counts, which may not bear it out.
        avoids = (method == "avoidance") & (count < pl.col("expected"))
        items, rows = context.items, pl.lit(context.rows)
        left, right = (listed(pl.col(side), items, "with") for side in self.identity)
        counts = out_of(count, pl.col("left_count"))
        if context.sort.has_cells:
            is_short = count < pl.col("expected")
            unknown = pl.col("right_unknown_count") if "right_unknown_count" in frame else pl.lit(0)
            known = pl.col("left_count") - unknown.fill_null(0)
            seldom = (
                pl.when(count == 0)
                .then(pl.lit("never"))
                .when(is_short & (10 * count <= known))
                .then(pl.lit("seldom"))
                .when(is_short)
                .then(pl.lit("less often"))
                .otherwise(pl.lit("sometimes"))
            )
            sides = pl.col("right")
            claim = (
                pl.when(sides.list.len() == 1)
                .then(clause(sides.list.first(), items, seldom))
                .otherwise(pl.format("it is {} so that {}", seldom, listed(sides, items)))
            )
            text = pl.format("If {}, {}: {} {}", listed(pl.col("left"), items), claim, counts, rows)
            names = unknowns.incomplete("right", context).list.join(" or ")
            blanks = pl.format(", {} of them with no known {}", whole(unknown), names)
            text += pl.when(unknown > 0).then(blanks).fill_null("")
            fairer = about(fairer_expectation(frame, pl.col("expected")))
            fairer = pl.format(", or {} " + WHERE_THEY_APPLY, fairer)
        else:
            claim = pl.when(avoids).then(pl.format("{} and {} avoid each other: of", left, right))
            verb = pl.when(count == 1).then(pl.lit("has")).otherwise(pl.lit("have"))
            some = pl.when(count == 0).then(pl.lit("none")).otherwise(whole(count))
            with_left = phrases.rows(pl.col("left_count"), context)
            template = "{} the {} with {}, {} {} {}"
            text = pl.format(template, claim.fill_null("Of"), with_left, left, some, verb, right)
            fairer = pl.format(", or {} given basket sizes", about(pl.col("expected_given_sizes")))
        measure = pl.when(method == "lift").then(pl.format(" (lift {})", _small("lift")))
        expected = about(pl.col("expected")) + " expected" + fairer.fill_null("")
        text = pl.format("{}{}, against {}.", text, measure.fill_null(""), expected)
        untested = pl.format(
            "No {} can test whether {} and {} avoid each other.",
            pl.lit(context.sort.noun),
            left,
            right,
        )
        text = (
            pl.when(pl.col("left_count") * pl.col("right_count") > 0).then(text).otherwise(untested)
        )
        return text + explanation(frame, count, context)

    def picture(self, finding: Mapping[str, Any], context: Context) -> Picture:
        both = context.having([*finding["left"], *finding["right"]])
        return against_chance(finding, f"{context.rows.title()} {both}", context)


def _small(name: str) -> pl.Expr:
    measure = pl.col(name)
    tiny = (measure > 0) & (measure < 0.001)
    return pl.when(tiny).then(pl.lit("under 0.001")).otherwise(rounded(measure))


def is_low(measure: str | None, bound: Fraction, n_rows: pl.Expr) -> pl.Expr:
    """Say, with no rounding, whether a counted pair's measure is at most `bound`."""
    both, a, b = (pl.col(name).cast(pl.Int128) for name in ("count", "left_count", "right_count"))
    if measure is None:
        return both < 0
    above, below = (both * n_rows, a * b) if measure == "lift" else (both * (a + b), a * b * 2)
    return above * bound.denominator <= below * bound.numerator


def with_expected(
    chance: Chance, frame: pl.DataFrame, left: CountedItemsets, right: CountedItemsets, count: Ints
) -> pl.DataFrame:
    """Add the counts, and all that follows from them."""
    n_rows, names = chance.data.n_rows, ["kulczynski", "imbalance_ratio", "lift"]
    table = pl.DataFrame({"count": count}).with_columns(
        antecedent_count=left.counts, consequent_count=right.counts, known_count=n_rows
    )
    return frame.with_columns(
        left_count=left.counts,
        right_count=right.counts,
        count=count,
        right_unknown_count=unknowns.count_unknown(
            chance.data, left.itemsets, right.itemsets, chance.run
        ),
        expected=left.counts * right.counts / max(n_rows, 1),
        expected_given_sizes=pl.Series(chance.given_sizes(left, right), nan_to_null=True),
    ).hstack(with_measures(table, names).select(names))
