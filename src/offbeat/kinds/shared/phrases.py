"""Pieces of sentences, as Polars expressions, so that a million are made at once."""

import polars as pl

from offbeat.data.arrays import in_order, looked_up
from offbeat.data.items import Items
from offbeat.findings.description import Context
from offbeat.kinds.base.figures import out_of, rounded, whole
from offbeat.kinds.shared.unknowns import known_rows, left_out

WHERE_THEY_APPLY = "where these columns apply"
NOTABLE = 1.2  # a fairer expectation is told where it and the plain one differ by this factor


def clause(item: pl.Expr, items: Items, adverb: pl.Expr | None = None) -> pl.Expr:
    """Write `age is over 60`, or with an adverb `age is usually over 60`."""
    if adverb is None:
        return pl.lit(items.clauses).gather(item)
    plain = pl.format("{} {}", adverb, clause(item, items))
    return pl.coalesce(
        pl.format("{} is {} {}", variable(item, items), adverb, state(item, items)), plain
    )


def denial(item: pl.Expr, items: Items) -> pl.Expr:
    return pl.lit(items.words["denial"]).gather(item)


def listed(itemset: pl.Expr, items: Items, word: str = "and") -> pl.Expr:
    """Write `a`, `a and b` or `a, b and c`."""
    clauses = looked_up(in_order(itemset), items.clauses)
    size = itemset.list.len()
    most = clauses.list.head(size.clip(1) - 1).list.join(", ")
    last = clauses.list.last()
    return pl.when(size > 1).then(pl.concat_str(most, pl.lit(f" {word} "), last)).otherwise(last)


def variable(item: pl.Expr, items: Items) -> pl.Expr:
    """Name an item's column, or give null where the item is no column's one value."""
    return pl.lit(items.words["variable"]).gather(item)


def state(item: pl.Expr, items: Items) -> pl.Expr:
    return pl.lit(items.words["state"]).gather(item)


def occurring(itemset: pl.Expr, where: pl.Expr, context: Context) -> pl.Expr:
    """Write `a and b occur together in 12 baskets`, or `x is a and y is b in 12 rows`."""
    verb = (
        pl.when(itemset.list.len() > 1).then(pl.lit(" occur together")).otherwise(pl.lit(" occurs"))
    )
    verb = pl.lit("") if context.sort.has_cells else verb
    return pl.format("{}{} in {}", listed(itemset, context.items), verb, where)


def usually(context: Context) -> pl.Expr:
    """Write `If X, class is usually priority` from a frame's fields."""
    antecedent, usual, items = pl.col("antecedent"), pl.col("usual"), context.items
    conditional = pl.format(
        "If {}, {}", listed(antecedent, items), clause(usual, items, pl.lit("usually"))
    )
    plain = "Usually " + clause(usual, items)
    return pl.when(antecedent.list.len() > 0).then(conditional).otherwise(plain)


def dominant_rule(frame: pl.DataFrame, context: Context) -> pl.Expr:
    """As `usually`, and then `(855 of 864 rows)`."""
    counts = out_of(pl.col("usual_count"), pl.col("antecedent_count"))
    among = known_rows("usual", context)
    return pl.format("{} ({} {}{})", usually(context), counts, among, left_out(frame))


def explanation(frame: pl.DataFrame, count: pl.Expr, context: Context) -> pl.Expr:
    """Write the sentence that must follow a link which a third column accounts for, or ""."""
    if "explained_by" not in frame.columns:
        return pl.lit("")
    template = (
        " But {} largely accounts for this: {}, {} such {} are expected, against the {} found."
    )
    third, expected = pl.col("explained_by"), about(pl.col("expected_within"))
    return pl.format(
        template, third, at_equal(frame), expected, pl.lit(context.rows), whole(count)
    ).fill_null("")


def at_equal(frame: pl.DataFrame) -> pl.Expr:
    """Write `at equal ward`, or `at about equal age` where ranges of it were held fixed."""
    is_rough = pl.col("explained_edges").is_not_null() if "explained_edges" in frame else False
    words = pl.when(is_rough).then(pl.lit("at about equal ")).otherwise(pl.lit("at equal "))
    return words + pl.col("explained_by")


def fairer_expectation(frame: pl.DataFrame, plain: pl.Expr) -> pl.Expr:
    """Give the count that sizes or unknown cells lead one to expect, if it is not the plain one."""
    if "explained_by" not in frame.columns:
        return pl.lit(None, pl.Float64)
    expected = pl.col("expected_within")
    differs = (expected > NOTABLE * plain) | (plain > NOTABLE * expected)
    return pl.when(differs & pl.col("explained_by").is_null()).then(expected)


def rows(count: pl.Expr, context: Context) -> pl.Expr:
    """Write `1 row` or `1,200 baskets`."""
    noun = pl.when(count == 1).then(pl.lit(context.sort.noun)).otherwise(pl.lit(context.rows))
    return pl.format("{} {}", whole(count), noun)


def about(expected: pl.Expr) -> pl.Expr:
    return pl.when(expected < 0.01).then(pl.lit("under 0.01")).otherwise(rounded(expected))
