"""An odd row, with its reasons and the peers that it stands out from."""

from collections.abc import Mapping
from typing import Any, ClassVar

import polars as pl

from offbeat.data.arrays import Bools
from offbeat.data.notation import show_figure
from offbeat.engine.local import LocalDataset
from offbeat.engine.minable import Minable
from offbeat.findings.description import Context, Description, Field
from offbeat.findings.faults import FAULT, FAULTS, records_at_fault
from offbeat.findings.pictures import Picture
from offbeat.kinds.outliers.picture import damage_in, picture_of
from offbeat.text.wording import number

SUMMARY = ("stands_for", "cause", "first_date", "last_date", "amount", "amount_column")


class Outlier(Description):
    name, title, tells = "outliers", "Outliers", "rows unlike their peers"
    outcomes = ("column",)
    identity = ("row", "column")  # where the row's cells are not at hand to make an id from
    is_row = True
    working = ("odds",)
    fields: ClassVar = {
        "row": Field("integer"),
        "flagged": Field("boolean"),
        "reasons": Field(["text"], may_be="empty"),
        "column": Field("text", may_be="null"),
        "rows": Field(["integer"], may_be="absent"),
    }

    def sentence(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        why = pl.when("flagged").then(pl.col("reasons").list.head(2).list.join(". Also, "))
        name = pl.format("{} ({})", "row", "basket") if "basket" in frame.columns else pl.col("row")
        template = context.sort.noun.title() + " {}: {}."
        text = pl.format(template, name, why.otherwise(pl.lit("not flagged")))
        if not set(SUMMARY) <= set(frame.columns):
            return text
        others = (_others(row, context) for row in frame.select(SUMMARY).iter_rows(named=True))
        return text + pl.lit(pl.Series(others, dtype=pl.String))

    def remarks(self, finding: Mapping[str, Any]) -> list[str]:
        # A complete list has no evidence, and is asked for because of its scores.
        is_told = "score" in finding and not finding.get("evidence")
        return [f"score {number(finding['score'])}"] if is_told else []

    def picture(self, finding: Mapping[str, Any], context: Context) -> Picture:
        return picture_of(finding, context)

    def records(self, finding: pl.DataFrame, data: Minable, *, checked: bool) -> Any:
        rows = finding["rows"].item() if "rows" in finding.columns else finding["row"]
        return data.gathered(lambda part: part.records_of_rows(rows.to_numpy() - 1))

    def are_at_fault(
        self, finding: pl.DataFrame, behind: pl.DataFrame, data: LocalDataset
    ) -> Bools:
        if data.row_of_record is None:
            return super().are_at_fault(finding, behind, data)
        blamed = records_at_fault(finding, data)
        if FAULTS in finding:
            each = finding.select(pl.col(FAULTS).alias(FAULT), row="rows")
            blamed.append(records_at_fault(each.explode(each.columns, empty_as_null=False), data))
        return behind["record"].is_in(blamed.implode()).to_numpy()

    def n_to_review(self, frame: pl.DataFrame, *, checked: bool) -> pl.Expr:
        return pl.col("rows").list.len() if "rows" in frame else pl.col("flagged").cast(pl.Int64)

    def records_title(self, context: Context, *, checked: bool) -> str:
        return "As it is in the source"

    def damage(self, finding: Mapping[str, Any]) -> str | None:
        return damage_in(finding)


def _others(finding: Mapping[str, Any], context: Context) -> str:
    """Say how many rows share a finding's cause, unless its reason has."""
    if not finding["cause"]:
        return ""
    first, last, n = finding["first_date"], finding["last_date"], finding["stands_for"] - 1
    noun = context.sort.noun
    more = f"{noun} stands" if n == 1 else f"{n:,} {noun}s stand"
    text, parts = f" Another {more} out for {finding['cause']}.", []
    if first:
        parts.append(
            f"they fall on {first}" if first == last else f"they run from {first} to {last}"
        )
    if finding["amount"]:
        parts.append(f"their {finding['amount_column']} comes to {show_figure(finding['amount'])}")
    return text + (f" Counting this one, {' and '.join(parts)}." if parts else "")
