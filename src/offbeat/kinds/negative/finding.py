"""A negative pattern: two frequent itemsets that are seldom together, and the method it passed."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any, ClassVar

import polars as pl

from offbeat.data.arrays import Floats, Ints
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.findings.description import ITEMS, Context, Field
from offbeat.findings.pictures import Picture
from offbeat.kinds.base.pattern import Pattern, Verdict
from offbeat.kinds.shared import phrases
from offbeat.kinds.shared.chance import Chance, Side
from offbeat.kinds.shared.phrases import about, listed, rounded, whole
from offbeat.kinds.shared.pictures import against_chance
from offbeat.options.values import share
from offbeat.stats.measures import with_measures
from offbeat.stats.significance import ALPHA, wilson


class NegativePair(Pattern):
    name, title, tells = "negative", "Negative patterns", "things that avoid each other"
    fields: ClassVar = {
        "left": ITEMS,
        "right": ITEMS,
        "method": Field("text"),
        "left_count": Field("integer", "have the first"),
        "right_count": Field("integer", "have the second"),
        "count": Field("integer", "have both"),
        "expected": Field("number", may_be="null"),
        "lift": Field("number", may_be="null"),
    }
    identity = reducible = ("left", "right")
    carried = ("method",)
    needs_whole_baskets = True
    holdout_wording = "{count} together, of {left_count} and {right_count}"

    def sides(self, chance: Chance, frame: pl.DataFrame) -> tuple[Side, Side]:
        left, right = map(chance.side, self.parts(frame))
        return left, right

    def recount(self, data: Minable, frame: pl.DataFrame, run: Run) -> pl.DataFrame:
        chance, count = Chance(data, run), data.count(self.items_of(frame), run)
        return with_expected(chance, frame, *self.sides(chance, frame), count)

    def log_p(self, data: Minable, frame: pl.DataFrame, run: Run) -> Floats:
        chance = Chance(data, run)
        return chance.log_p_apart(*self.sides(chance, frame), frame["count"].to_numpy())

    def verdict(self, parameters: Mapping[str, Any], saved: pl.DataFrame) -> Verdict:
        """Judge each pair by the method that it passed."""
        measure = "kulczynski" if parameters.get("max_lift") is None else "lift"
        bound = share(
            "bound", parameters.get("max_lift") or parameters.get("epsilon") or 0, zero=True
        )
        rarer = pl.min_horizontal("left_count", "right_count")
        commoner = pl.max_horizontal("left_count", "right_count")
        surely = wilson(pl.col("count"), rarer)[0]  # of the rarer side's rows hold the other
        lift, kulczynski = surely * pl.col("rows") / commoner, surely * (1 + rarer / commoner) / 2
        avoids = pl.col("method") == "avoidance"
        low = is_low(measure, bound, pl.col("rows")) & (rarer > 0)
        too_high = (lift if measure == "lift" else kulczynski) > float(bound)
        holds = pl.when(avoids).then(pl.col("p_value") <= ALPHA).otherwise(low)
        fails = pl.when(avoids).then(lift > pl.lit(saved["lift"])).otherwise(too_high)
        return Verdict(holds, fails & (rarer > 0))

    def sentence(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        count, method = pl.col("count"), pl.col("method")
        # A pair that was saved is described by its new counts, which may not bear it out.
        avoids = (method == "avoidance") & (count < pl.col("expected"))
        never = pl.when(count == 0).then(pl.lit("never together"))
        sizes = pl.format(", or {} given basket sizes", about(pl.col("expected_given_sizes")))
        measure = pl.coalesce(
            pl.when(method == "kulczynski").then(
                pl.format(" (Kulczynski {})", _small("kulczynski"))
            ),
            pl.when(method == "lift").then(pl.format(" (lift {})", _small("lift"))),
            pl.lit(""),
        )
        return pl.format(
            "{} ({}) and {} ({}) {}{}{}, against {} expected{}.",
            listed(pl.col("left"), context.items, "with"),
            phrases.rows(pl.col("left_count")),
            listed(pl.col("right"), context.items, "with"),
            whole(pl.col("right_count")),
            pl.when(avoids).then(pl.lit("avoid each other: ")).otherwise(pl.lit("are ")),
            never.otherwise("together in " + whole(count)),
            measure,
            about(pl.col("expected")),
            sizes.fill_null(""),
        )

    def picture(self, finding: Mapping[str, Any], context: Context) -> Picture:
        left, right = (context.named(finding[side]) for side in self.identity)
        return against_chance(finding, f"{context.rows.title()} with {left} as well as {right}")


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
    chance: Chance, frame: pl.DataFrame, left: Side, right: Side, count: Ints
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
        expected=left.counts * right.counts / max(n_rows, 1),
        expected_given_sizes=pl.Series(chance.given_sizes(left, right), nan_to_null=True),
    ).hstack(with_measures(table, names).select(names))
