"""Numbers in words, as Polars expressions, so that a million are written at once."""

import polars as pl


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
    exact = ((share * 1000).floor() / 10).round(1).cast(pl.String).str.strip_suffix(".0")
    return pl.when(near).then(exact).otherwise(rounded(share * 100)) + "%"
