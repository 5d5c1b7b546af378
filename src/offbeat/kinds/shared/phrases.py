"""Pieces of sentences, as Polars expressions, so that a million are made at once."""

import polars as pl

from offbeat.data.arrays import in_order, looked_up
from offbeat.data.items import Items


def label(item: pl.Expr, items: Items) -> pl.Expr:
    return pl.lit(items.labels).gather(item)


def listed(itemset: pl.Expr, items: Items, word: str = "and") -> pl.Expr:
    """Write `a`, `a and b` or `a, b and c`."""
    labels = looked_up(in_order(itemset), items.labels)
    size = itemset.list.len()
    most = labels.list.head(size.clip(1) - 1).list.join(", ")
    last = labels.list.last()
    return pl.when(size > 1).then(pl.concat_str(most, pl.lit(f" {word} "), last)).otherwise(last)


def variable(item: pl.Expr, items: Items) -> pl.Expr:
    """Name an item's column, or give null where the item is no column's one value."""
    part = pl.concat_str("column", pl.lit(" "), "part")
    name = pl.when(~pl.col("multivalued")).then(pl.coalesce(part, "column"))
    return pl.lit(items.frame.select(name).to_series()).gather(item)


def state(item: pl.Expr, items: Items) -> pl.Expr:
    """Say what an item holds of its column: `priority`, `at most 40`, `over 3 and up to 5`."""
    low, high = _edge("low"), _edge("high")
    closed = pl.col("closed")
    above = pl.when(closed.is_in(["left", "both"])).then("at least " + low).otherwise("over " + low)
    below = (
        pl.when(closed.is_in(["left", "none"])).then("under " + high).otherwise("at most " + high)
    )
    span = pl.concat_str(above, below, separator=" and ", ignore_nulls=True)
    states = pl.coalesce(
        "value", pl.when(low == high).then(low), pl.when(closed.is_not_null()).then(span), "name"
    )
    return pl.lit(items.frame.select(states).to_series()).gather(item)


def _edge(name: str) -> pl.Expr:
    return pl.col(name).cast(pl.String).str.strip_suffix(".0")


def dominant_rule(items: Items) -> pl.Expr:
    """Write `If X, class is usually priority (855 of 864)` from a frame's fields."""
    antecedent, usual = pl.col("antecedent"), pl.col("usual")
    column, value = variable(usual, items), state(usual, items)
    conditional = pl.format(
        "If {}, {}",
        listed(antecedent, items),
        pl.coalesce(pl.format("{} is usually {}", column, value), "usually " + label(usual, items)),
    )
    plain = "Usually " + pl.coalesce(pl.format("{} is {}", column, value), label(usual, items))
    return pl.format(
        "{} ({})",
        pl.when(antecedent.list.len() > 0).then(conditional).otherwise(plain),
        out_of(pl.col("usual_count"), pl.col("antecedent_count")),
    )


def whole(count: pl.Expr) -> pl.Expr:
    """Write a whole number with commas between thousands."""
    backwards = count.cast(pl.Int64).cast(pl.String).str.reverse()
    return backwards.str.replace_all(r"(\d{3})\B", "$1,").str.reverse()


def out_of(count: pl.Expr, total: pl.Expr) -> pl.Expr:
    return pl.format("{} of {}", whole(count), whole(total))


def rounded(number: pl.Expr) -> pl.Expr:
    """Write a ratio or an expected count with the digits that matter: 0.42, 3.1, 1,250."""
    short = number.round_sig_figs(2).cast(pl.String).str.strip_suffix(".0")
    large = number.is_finite() & (number >= 10)
    return pl.when(large).then(whole(pl.when(large).then(number.round()))).otherwise(short)


def percent(share: pl.Expr) -> pl.Expr:
    """Write a share, never rounded up to 100%."""
    near = (share > 0.99) & (share < 1)
    exact = ((share * 1000).floor() / 10).cast(pl.String).str.strip_suffix(".0")
    return pl.when(near).then(exact).otherwise(rounded(share * 100)) + "%"


def rows(count: pl.Expr) -> pl.Expr:
    """Write `1 row` or `1,200 rows`."""
    return whole(count) + pl.when(count == 1).then(pl.lit(" row")).otherwise(pl.lit(" rows"))


def about(expected: pl.Expr) -> pl.Expr:
    return pl.when(expected < 0.01).then(pl.lit("under 0.01")).otherwise(rounded(expected))
