"""One finding for each cause: an odd value, an episode on an account, or a broken constraint."""

from collections.abc import Sequence

import polars as pl

from offbeat.constraints.counting import constraints_of
from offbeat.data.durations import DAY
from offbeat.data.notation import show_date
from offbeat.findings.faults import FAULTS
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.outliers.finding import SUMMARY
from offbeat.outliers.scoring import highest
from offbeat.text.wording import listed

SHARED = ("rows", FAULTS, *SUMMARY)  # the fields that are about all of a finding's rows
# So many odd values of one family are each worth a finding, and more are one tail.
_FEW_PLAIN, _FEW = 5, 2
_GRAVE = 2  # a score that no lesser finding may displace
_TIED = 1 - 1e-9  # of the highest score
_ROOMY = 10  # places, from which a list has room for the best finding of each sign


def combined(views: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Give each row to the strangest finding that it is part of, by any kind of account.

    One spree can show on a card and at a merchant. What is left of the lesser is an echo.
    """
    size, best = pl.len().over("cause", "key"), pl.col("score").max().over("cause", "key")
    marked = [
        one.with_columns(view=i, n_before=size, own="score", score=best)
        for i, one in enumerate(views)
    ]
    return highest(marked).with_columns(score="own", is_echo=2 * size < pl.col("n_before"))


def with_constraints(traces: pl.DataFrame, scope: Scope) -> pl.DataFrame:
    """Give each row that a constraint accounts for to it. A scan lists constraints themselves."""
    data = scope.data
    names = [one.name for one in data.columns if one.chosen and one.name not in scope.excluded]
    found = constraints_of(data, names, scope.run.seed)
    traces = traces.with_columns(is_taken=False)
    for place, (one, tally, *_) in enumerate(found):
        if one.is_cellwise or not (one.is_rule or one.form == "placeholder"):
            continue
        is_its = pl.col("row").is_in((tally.first_rows + 1).tolist()) & ~pl.col("is_taken")
        is_its &= pl.col("column").is_in(one.columns).fill_null(False)
        # A value that is wild in itself is news, whichever rule it breaks as well.
        is_its &= ~pl.col("is_plain") | (not one.is_rule)
        cause = f"{'breaking one rule about' if one.is_rule else 'a placeholder in'} "
        traces = traces.with_columns(
            key=pl.when(is_its).then(pl.lit(str(place))).otherwise("key"),
            cause=pl.when(is_its).then(pl.lit(cause + listed(one.columns))).otherwise("cause"),
            family=pl.when(~is_its).then("family"),
            is_taken=pl.col("is_taken") | is_its,
        )
    return traces.filter(~pl.col("is_taken")) if scope.in_scan else traces


def by_cause(traces: pl.DataFrame) -> pl.DataFrame:
    """Make a line for each finding, the strangest first, with the trace of its strangest row."""
    few = pl.when("is_plain").then(_FEW_PLAIN).otherwise(_FEW)
    is_tail = pl.col("family").is_not_null() & (pl.col("key").n_unique().over("family") > few)
    traces = traces.sort(-pl.col("score"), "row").with_columns(
        key=pl.when(~is_tail).then("key"), cause=pl.when(is_tail).then("family").otherwise("cause")
    )
    return traces.group_by("cause", "key", maintain_order=True).agg(
        pl.col(
            "row", "score", "view", "sign", "is_echo", "is_plain", "column", "amount_column"
        ).first(),
        **_totals(),
        **{FAULTS: pl.struct("position", "item")},
        leads=pl.col("row").filter(pl.col("score") >= pl.col("score").max() * _TIED),
    )


def _totals() -> dict[str, pl.Expr]:
    return {
        "rows": pl.col("row"),
        "stands_for": pl.len().cast(pl.Int64),
        "first_date": pl.col("time").min(),
        "last_date": pl.col("time").max(),
        "amount": pl.when(pl.col("amount").count() > 0).then(pl.col("amount").sum().round(6)),
    }


def summarised(found: pl.DataFrame, members: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Settle each finding's rows. Where its reason counts several, they are those and no others."""
    for some in members:
        batches = some.group_by("lead").agg(**_totals()).rename({"lead": "row"})
        batches = batches.with_columns(cause=pl.lit(None, pl.String))
        found = found.update(batches, on="row", include_nulls=True)
    return found.with_columns(
        *(
            pl.Series(
                name,
                [None if t is None else show_date(t // DAY * DAY) for t in found[name]],
                pl.String,
            )
            for name in ("first_date", "last_date")
        ),
        cause=pl.when(pl.col("stands_for") > 1).then("cause"),
    )


def varied(found: pl.DataFrame, length: int) -> pl.DataFrame:
    """Keep the first findings, but let none of the signs crowd the others out."""
    found = found.sort("is_echo", maintain_order=True)
    is_best = pl.col("sign").is_first_distinct() & (length >= _ROOMY)
    is_best |= (pl.col("score") > _GRAVE) & (pl.int_range(pl.len()) < length // 2)
    return found.sort(~is_best, maintain_order=True).head(length)
