"""A failure of the gate as a finding: its fields, its rows and its picture."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import polars as pl

from offbeat.engine.minable import Minable
from offbeat.findings.description import WITHHELD, Context, Description, Field
from offbeat.findings.pictures import Picture
from offbeat.kinds.gate.checks import FORMS
from offbeat.kinds.gate.failures import Failure
from offbeat.kinds.gate.picture import picture_of
from offbeat.reading.columns.identity import CONTACT
from offbeat.text.quoting import MARKED, reworded

_ROWS = MARKED + "rows"  # as the marked sentences are, these are kept out of every export
_SKETCHED = 40  # batches in the terminal
_NUMBER, _TEXTS = Field("number", may_be="null"), Field(["text"], may_be="empty")
_SCHEMA = pl.Schema(
    {
        "form": pl.String(),
        "column": pl.String(),
        "columns": pl.List(pl.String),
        "also": pl.List(pl.String),
        "count": pl.Int64(),
        "usual": pl.Float64(),
        "present": pl.Float64(),
        "scale": pl.String(),
        "times": pl.List(pl.String),
        "figures": pl.List(pl.Float64),
        "reasons": pl.List(pl.String),
        MARKED + "reasons": pl.List(pl.String),
        _ROWS: pl.List(pl.Int64),
    }
)


def frame_of(failures: Sequence[Failure], labels: Sequence[str]) -> pl.DataFrame:
    """`labels` name the batches, and end with the one that was judged."""

    def row(one: Failure) -> list[Any]:
        known = np.flatnonzero(np.isfinite(one.figures))
        times = [labels[place - len(one.figures)] for place in known.tolist()]
        figures = [float(f"{figure:.6g}") for figure in one.figures[known]]
        names = [next(iter(one.columns), None), list(one.columns), list(one.also)]
        numbers = [len(one.rows), one.usual, one.present, one.scale, times, figures]
        said = list(one.sentences)
        return [one.form, *names, *numbers, reworded(said), said, one.rows.tolist()]

    return pl.DataFrame(list(map(row, failures)), _SCHEMA, orient="row")


class GateFinding(Description):
    name, title, tells = "gate", "Failures", "how the batch departs from its history"
    fields: ClassVar = {
        "form": Field("text"),
        "column": Field("text", may_be="null"),
        **dict.fromkeys(["columns", "also", "times"], _TEXTS),
        "count": Field("integer", "show it"),
        **dict.fromkeys(["usual", "present"], _NUMBER),
        "scale": Field("text"),
        "figures": Field(["number"], may_be="empty"),
        "reasons": Field(["text"]),
    }
    identity = ("form", "column")
    sketched = ("figures",)
    quotes_any_column = has_counterexamples = points_at_rows = True

    def sentence(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        return pl.col("reasons").list.join(". ") + "."

    def picture(self, finding: Mapping[str, Any], context: Context) -> Picture | None:
        return picture_of(finding, context)

    def sketch(self, finding: Mapping[str, Any]) -> tuple[list[float], list[bool]]:
        figures = finding["figures"][-_SKETCHED:] if finding["figures"][1:] else []
        return figures, [place == len(figures) - 1 for place in range(len(figures))]

    def records(self, finding: pl.DataFrame, data: Minable, *, checked: bool) -> Any:
        return data.gathered(lambda part: part.source[finding[_ROWS].item()])

    def records_title(self, context: Context, *, checked: bool) -> str:
        return "Rows that show it"

    def withholding(self, frame: pl.DataFrame, columns: Collection[str]) -> pl.DataFrame:
        """A column's average or extreme lies near its values."""
        is_told = pl.col("scale").is_in(["share", "count"]) | ~pl.col("column").is_in(list(columns))
        return frame.with_columns(
            *(pl.when(is_told).then(name) for name in ("usual", "present")),
            *(pl.when(is_told).then(name).otherwise([]) for name in ("times", "figures")),
        )

    def without_remarks(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The user's own rule, which follows the first sentence, may name someone.

        So may a contact in any column, which loaded findings have no other way to find.
        """

        def safe(said: str) -> str:
            return re.sub(
                "'([^']*)'", lambda it: WITHHELD if re.search(CONTACT, it[1]) else it[0], said
            )

        each = (
            said[: 1 if form == "rule" else None] for form, said in frame["form", "reasons"].rows()
        )
        reasons = pl.Series([list(map(safe, said)) for said in each], dtype=pl.List(pl.String))
        return frame.with_columns(reasons=reasons)

    def damage(self, finding: Mapping[str, Any]) -> str | None:
        is_whole = finding["form"] in FORMS and len(finding["times"]) == len(finding["figures"])
        return None if is_whole else "a failure's fields do not agree"
