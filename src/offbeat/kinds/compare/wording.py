"""The sentence and the picture of a difference, whether it is about items or about a run."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from offbeat.data.arrays import Ragged
from offbeat.findings.description import ITEM, Context, Field
from offbeat.findings.pictures import Bar, Bars
from offbeat.kinds.base.figures import out_of, percent
from offbeat.kinds.compare.statistics import Shift
from offbeat.kinds.shared.phrases import clause, denial
from offbeat.text.numbers import number
from offbeat.text.numbers import percent as as_percent

SHIFT = ("count", "antecedent_count", "baseline_count", "baseline_antecedent_count")
FIELDS = {
    "side": ITEM,
    "baseline_side": Field("item", may_be="null"),
    "is_split": Field("boolean"),
    "count": Field("integer", "have it"),
    "antecedent_count": Field("integer", "could have"),
    "baseline_count": Field("integer", "have it in the baseline"),
    "baseline_antecedent_count": Field("integer", "could have there"),
    "support": Field("number"),
    "baseline_support": Field("number"),
}
SIDES = ("side", "baseline_side", "is_split")
HOLDOUT_WORDING = (
    "{count} of {antecedent_count}, against {baseline_count} of {baseline_antecedent_count}"
)
_count, _total, _old, _old_total = map(pl.col, SHIFT)


def shift_of(frame: pl.DataFrame) -> Shift:
    return Shift(*(frame[name].to_numpy() for name in SHIFT))


def with_shift(frame: pl.DataFrame, shift: Shift, sizes: tuple[int, int]) -> pl.DataFrame:
    """Add the counts, and all that follows from them. `sizes` are those of the two sides."""
    frame = frame.with_columns(
        **dict(zip(SHIFT, shift, strict=True)),
        support=shift.count / max(sizes[0], 1),
        baseline_support=shift.old_count / max(sizes[1], 1),
    )
    is_rule = pl.col("antecedent").list.len() > 0
    form = pl.when(is_rule).then(pl.lit("rule")).when(_old == 0).then(pl.lit("new"))
    return frame.with_columns(
        ratio=pl.col("support") / pl.col("baseline_support"),
        confidence=_count / _total,
        baseline_confidence=_old / _old_total,
        form=form.when(_count == 0).then(pl.lit("gone")).otherwise(pl.lit("share")),
    )


def conditions_in(frame: pl.DataFrame) -> Ragged:
    """A rule's conditions are its antecedent, and a single item is its own."""
    has_x = pl.col("antecedent").list.len() > 0
    return Ragged.from_series(
        frame.select(pl.when(has_x).then("antecedent").otherwise("items")).to_series()
    )


def moved(lead: pl.Expr, among: pl.Expr, context: Context) -> pl.Expr:
    """Write `melon is in` `2% of` `baskets` `(2 of 100), down from 40% (40 of 100).`"""
    now = pl.format(
        "{} {} of {} ({})", lead, percent(_count / _total), among, out_of(_count, _total)
    )
    then = pl.format("{} ({})", percent(_old / _old_total), out_of(_old, _old_total))
    rise = (_count * _old_total - _old * _total).sign()
    way = rise.replace_strict({1: "up from", -1: "down from"}, default="as before at")
    news = pl.col("form").replace_strict({"new": "New: ", "gone": "Gone: "}, default="")
    side, other = _sides(context)
    return (
        pl.when(_total * _old_total == 0)
        .then(pl.format("One side has none of {}, so whether {} more is not known.", among, lead))
        .when("is_split")
        .then(pl.format("Where {}, {}, against {} where {}.", side, now, then, other))
        .otherwise(pl.format("{}{}, {} {}.", news, now, way, then))
    )


def _sides(context: Context) -> tuple[pl.Expr, pl.Expr]:
    side, items = pl.col("side"), context.items
    return clause(side, items), clause(pl.col("baseline_side"), items).fill_null(
        denial(side, items)
    )


def then_and_now(finding: Mapping[str, Any], caption: str, context: Context) -> Bars:
    count, total, old, old_total = (finding[name] for name in SHIFT)
    now, then = "now", "in the baseline"
    if finding["is_split"]:
        ids = pl.DataFrame([finding], dict.fromkeys(["side", "baseline_side"], pl.Int32))
        now, then = (f"where {ids.select(one).item()}" for one in _sides(context))
    bars = [Bar.share(then, old, old_total), Bar.share(now, count, total, odd=True)]
    if (third := finding.get("explained_by")) and total:
        expected = finding["expected_within"] / total
        bars.insert(1, Bar(f"expected at equal {third}", as_percent(expected), expected))
    return Bars(caption, bars, shares=True)


def on_value(finding: Mapping[str, Any]) -> list[str]:
    if finding.get("value_change") is None:
        return []
    now, then = (number(round(finding[name], 2)) for name in ("value", "baseline_value"))
    said = f"value {now} against {then}"
    if (share := finding["share_of_change"]) is None:
        return [said]
    size = as_percent(abs(share)) if abs(share) < 1 else f"{abs(share):,.0%}"
    return [f"{said}: {'-' * (share < 0)}{size} of the difference between the totals"]


def with_changes(frame: pl.DataFrame, new: Any, old: Any, whole_change: float) -> pl.DataFrame:
    """Add a column's totals on each side, and their share in the change of its whole total."""
    change = pl.Series(new - old)
    share = change / whole_change if abs(whole_change) > 1e-9 else pl.lit(None, pl.Float64)
    return frame.with_columns(
        value=new, baseline_value=old, value_change=change, share_of_change=share
    )
