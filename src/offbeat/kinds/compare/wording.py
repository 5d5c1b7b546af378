"""The sentence and the picture of a difference, whether it is about items or about a run."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from offbeat.findings.description import Context
from offbeat.findings.pictures import Bar, Bars
from offbeat.kinds.base.figures import out_of, percent
from offbeat.kinds.compare.statistics import SHIFT
from offbeat.kinds.shared.phrases import clause, denial
from offbeat.kinds.shared.unknowns import left_out
from offbeat.text.wording import number
from offbeat.text.wording import percent as as_percent

_count, _total, _old, _old_total = map(pl.col, SHIFT)


def moved(frame: pl.DataFrame, lead: pl.Expr, among: pl.Expr, context: Context) -> pl.Expr:
    """Write `melon is in` `2% of` `baskets` `(2 of 100), down from 40% (40 of 100).`"""
    counts = out_of(_count, _total) + left_out(frame)
    old_counts = out_of(_old, _old_total) + left_out(frame, "baseline_unknown_count")
    now = pl.format("{} {} of {} ({})", lead, percent(_count / _total), among, counts)
    then = pl.format("{} ({})", percent(_old / _old_total), old_counts)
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


def side_names(finding: Mapping[str, Any], context: Context) -> tuple[str, str]:
    """Name the new side, and the one that it is compared with."""
    if not finding["is_split"]:
        return "now", "in the baseline"
    ids = pl.DataFrame([finding], dict.fromkeys(["side", "baseline_side"], pl.Int32))
    now, then = (f"where {ids.select(one).item()}" for one in _sides(context))
    return now, then


def then_and_now(finding: Mapping[str, Any], caption: str, context: Context) -> Bars:
    count, total, old, old_total = (finding[name] for name in SHIFT)
    now, then = side_names(finding, context)
    bars = [Bar.share(then, old, old_total), Bar.share(now, count, total, odd=True)]
    if (third := finding.get("explained_by")) and total:
        expected = finding["expected_within"] / total
        bars.insert(1, Bar(f"expected at equal {third}", as_percent(expected), expected))
    return Bars(caption, bars, shares=True)


def on_value(finding: Mapping[str, Any]) -> list[str]:
    if finding.get("value_change") is None or finding.get("form") == "total":
        return []
    now, then = (number(round(finding[name], 2)) for name in ("value", "baseline_value"))
    said = f"value {now} against {then}"
    if (share := finding["share_of_change"]) is None:
        return [said]
    size = as_percent(abs(share)) if abs(share) < 1 else f"{abs(share):,.0%}"
    return [f"{said}: {'-' if share < 0 else ''}{size} of the difference between the totals"]
