"""Items in words that can be read aloud, as expressions over their frame."""

import polars as pl

from offbeat.data.logs import SHOWN
from offbeat.data.notation import YEARS

_EDGES = ("low", "high")
_low, _high = pl.col("low_text"), pl.col("high_text")
_closed, _column, _label = pl.col("closed"), pl.col("column"), pl.coalesce("label", "name")
_part = pl.col("part")
_are_years = pl.all_horizontal(pl.col(_EDGES).is_between(*YEARS).all().over("column"))


def _with_commas(edge: pl.Expr) -> pl.Expr:
    whole = edge.str.extract(r"^(-?\d+)").str.reverse().str.replace_all(r"(\d{3})\B", "$1,")
    grouped = whole.str.reverse() + edge.str.replace(r"^-?\d+", "")
    return pl.coalesce(pl.when(~pl.col("are_years")).then(grouped), edge)


_above = (
    pl.when(_closed.is_in(["left", "both"])).then(pl.lit("at least ")).otherwise(pl.lit("over "))
)
_below = (
    pl.when(_closed.is_in(["left", "none"])).then(pl.lit("under ")).otherwise(pl.lit("at most "))
)
_span = pl.concat_str(
    _above + _with_commas(_low), _below + _with_commas(_high), separator=" and ", ignore_nulls=True
)
# A user's own condition on dates has its edges in seconds, so it stays as it was typed.
_is_as_named = pl.all_horizontal(
    pl.col("name").str.contains(edge, literal=True).fill_null(True) for edge in (_low, _high)
)
_range = pl.when(_closed.is_not_null() & _is_as_named).then(
    pl.when(_low == _high)
    .then(_low)
    .when(pl.col("span") != "")
    .then("span")
    .otherwise(pl.lit("known"))
)
# A log's template is a sentence of its own, which would run into ours.
_template = pl.when(pl.col("value").str.contains(SHOWN, literal=True)).then(
    '"' + pl.col("value") + '"'
)
_held = pl.coalesce(_template, "value", _range, pl.when("unknown").then(pl.lit("unknown")))
_subject = pl.coalesce(
    pl.format("the time from {} to {}", "since", _column),
    pl.when(_part.str.starts_with("position")).then(
        pl.when(_column == "sequence").then(_part).otherwise(_part + " of " + _column)
    ),
    pl.format("the {} of {}", _part, _column),
    _column,
)


def _said(is_denied: pl.Expr) -> pl.Expr:
    verb = (
        pl.when("multivalued")
        .then(pl.when(is_denied).then(pl.lit("lacks")).otherwise(pl.lit("includes")))
        .otherwise(pl.when(is_denied).then(pl.lit("is not")).otherwise(pl.lit("is")))
    )
    bare = pl.when(is_denied == pl.col("negated")).then(_label).otherwise("not " + _label)
    return pl.coalesce(pl.format("{} {} {}", "subject", verb, "held"), bare)


_WORDS = {
    "variable": pl.when(~pl.col("multivalued")).then("subject"),  # null in baskets too
    "state": pl.coalesce(
        pl.when("negated").then("not " + pl.col("held")).otherwise("held"), "name"
    ),
    "clause": _said(pl.col("negated")),
    "denial": _said(~pl.col("negated")),
}


def words_of(items: pl.DataFrame) -> pl.DataFrame:
    """Work in steps, since Polars would plan and compute a shared expression at each use."""
    edges = pl.col(_EDGES).cast(pl.String).str.strip_suffix(".0").name.suffix("_text")
    items = items.with_columns(edges, are_years=_are_years, subject=_subject)
    return items.with_columns(span=_span).with_columns(held=_held).select(**_WORDS)
