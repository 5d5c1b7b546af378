"""A subgroup: the rows that meet some conditions, and how an outcome differs in them."""

from collections.abc import Hashable, Iterator, Mapping
from functools import partial
from typing import Any, ClassVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats
from offbeat.data.items import Items
from offbeat.engine.minable import Minable, Part
from offbeat.engine.running import Run
from offbeat.findings.description import ITEMS, Context, Field
from offbeat.findings.pictures import Picture
from offbeat.kinds.base.changes import Change
from offbeat.kinds.base.pattern import Frames, Recountable
from offbeat.kinds.base.stretches import Stretches
from offbeat.kinds.shared.by_group import Grouped, Groups, side_by_side
from offbeat.kinds.shared.outcomes import Outcome
from offbeat.kinds.subgroups import concentration
from offbeat.kinds.subgroups.figures import Claim, figures
from offbeat.kinds.subgroups.queries import Query
from offbeat.kinds.subgroups.serial import log_p_in_time_of
from offbeat.kinds.subgroups.wording import Words

FORMS = ("mean", "share", "trend", "concentration", "blank")
_NUMBER = Field("number", may_be="null")
_FIGURES = ("mean", "rest_mean", "figure", "rest_figure", "overall_figure", "shift", "shift_error")
_COUNTED: dict[str, Any] = {
    **dict.fromkeys(["count", "rest_count", "unit_count", "key_count", "holder_count"], pl.Int64),
    **dict.fromkeys([*_FIGURES, "holder_share", "log_p", "synergy"], pl.Float64),
    "statistic": pl.String,
    "others": pl.List(pl.Struct({"count": pl.Int64, "figure": pl.Float64})),
}


class Subgroup(Grouped, Recountable):
    name, title, tells = "subgroups", "Subgroups", "where an outcome is high, low or concentrated"
    fields: ClassVar = {
        "form": Field("text"),
        "column": Field("text", may_be="null"),
        "outcome": Field("item", may_be="null"),
        "items": ITEMS,
        "groups": Field(["item"], may_be="empty", is_run=True),
        "count": Field("integer", "are in the group"),
        "rest_count": Field("integer", "are not"),
        "statistic": Field("text"),
        **dict.fromkeys([*_FIGURES, "holder_share"], _NUMBER),
        **dict.fromkeys(["key_count", "holder_count"], Field("integer", may_be="null")),
        "others": Field([{"count": "integer", "figure": "number"}], may_be="empty"),
        "is_duration": Field("boolean"),
        "unit": Field(["text"], may_be="empty"),
    }
    identity = ("form", "column", "outcome", "items", "groups")
    carried = ("statistic", "is_duration", "unit")
    conditions = ("items",)
    outcomes = ("outcome",)
    working = ("log_p", "log_p_timeless", "synergy")
    holdout_wording = "{count} rows, against {rest_count}"

    def recount(self, data: Minable, frame: pl.DataFrame, run: Run) -> pl.DataFrame:
        claims, rows = claims_of(data, frame), dict[int, Any]()
        names = {column.name for column in data.columns}
        unit = [name for own in frame["unit"].head(1) for name in own if name in names]
        is_held = (frame["form"] == concentration.FORM).to_numpy()
        for places, count in (
            (np.flatnonzero(is_held), partial(concentration.figures, run=run)),
            (np.flatnonzero(~is_held), partial(figures, unit=unit, run=run)),
        ):
            rows |= zip(places.tolist(), count(data, [claims[i] for i in places]), strict=True)
        counted = pl.DataFrame([{"others": []} | rows[i] for i in sorted(rows)], _COUNTED)

        def tidy(number: pl.Expr) -> pl.Expr:
            """Sums of floats differ in their last digits with the order of rows."""
            return number.fill_nan(None).round_sig_figs(12)

        others = pl.element().struct.with_fields(tidy(pl.field("figure")))
        counted = counted.with_columns(tidy(pl.col(pl.Float64)), pl.col("others").list.eval(others))
        return frame.drop("statistic").hstack(counted).with_columns(log_p_timeless="log_p")

    def log_p(self, data: Minable, frame: pl.DataFrame, run: Run) -> Floats:
        """NaN is for a concentration that is only counted, since any long tail gives one."""
        return frame["log_p"].to_numpy()

    def log_p_in_time(
        self, data: Minable, frame: pl.DataFrame, stretches: Stretches, run: Run
    ) -> Floats:
        found, tested = np.full(frame.height, -np.inf), frame["form"] != concentration.FORM
        claims = claims_of(data, frame.filter(tested))
        found[tested.to_numpy()] = log_p_in_time_of(data, claims, stretches, run)
        return found

    def totals(self, frame: pl.DataFrame, data: Minable, column: str, run: Run) -> Floats:
        return data.merged(
            partial(_totals, [one.own for one in claims_of(data, frame)], column), run
        )

    def records(self, finding: pl.DataFrame, data: Minable, *, checked: bool) -> Any:
        [claim] = claims_of(data, finding)
        return data.gathered(lambda part: part.source[claim.own.rows(part)])

    def changes(self, frames: Frames, parameters: Mapping[str, Any]) -> list[Change]:
        def with_words(frame: pl.DataFrame) -> pl.DataFrame:
            words = [Words.comparison(one) for one in frame.iter_rows(named=True)]
            return frame.with_columns(words=pl.Series(words, dtype=pl.String))

        then, now = map(with_words, frames)
        shift, error = pl.col("shift"), pl.col("shift_error")
        figure = pl.col("figure")
        return [
            Change.of_estimate("its figure", (then, now), shift, error, pl.col("words"), figure)
        ]

    def fact(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The further `groups` that it names come and go."""
        is_high = pl.when(pl.col("form") != concentration.FORM).then(pl.col("shift") > 0)
        return frame.select("form", "column", "outcome", "items", is_high=is_high)

    def are_among(self, frame: pl.DataFrame, saved: list[pl.DataFrame], items: Items) -> Bools:
        """One is known if all the groups that it names were named for its outcome.

        A range stands for its column, since its cuts move a little with every export.
        """
        is_ordered = items.frame["closed"].is_not_null().to_numpy()
        alike = np.where(is_ordered, items.variable, np.arange(len(items)))
        alike = np.append(alike, -1)  # for an item that the data cannot have

        def facts(frame: pl.DataFrame) -> Iterator[set[Hashable]]:
            for form, *outcome, own, groups in frame.select(self.identity).iter_rows():
                named = (frozenset(alike[one]) for one in (own, *([item] for item in groups)))
                yield {(form == concentration.FORM, *outcome, one) for one in named}

        known = {fact for one in saved for own in facts(one) for fact in own}
        return np.array([own <= known for own in facts(frame)], bool)

    def sentence(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        texts = (Words(one, context).sentence() for one in frame.iter_rows(named=True))
        return pl.lit(pl.Series(texts, dtype=pl.String))

    def claim(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        texts = (Words(one, context).claim() for one in frame.iter_rows(named=True))
        return pl.lit(pl.Series(texts, dtype=pl.String))

    def picture(self, finding: Mapping[str, Any], context: Context) -> Picture:
        return Words(finding, context).picture()

    def by_group(
        self, finding: Mapping[str, Any], context: Context, groups: Groups
    ) -> Picture | None:
        data, words, item = groups.data, Words(finding, context), finding["outcome"]
        outcome = Outcome.of(data, finding["column"], None if item is None else data.items[item])
        inside = Query(outcome, tuple(data.items[one] for one in finding["items"])).marks(data)
        return side_by_side(
            groups,
            words.title,
            outcome.values(data.table),
            inside,
            (f"where {words.where}", "elsewhere"),
            None if words.is_share else words.write,
            centre=np.median if finding["statistic"] == "median" else np.mean,
        )

    def damage(self, finding: Mapping[str, Any]) -> str | None:
        form, n_items, n_groups = finding["form"], len(finding["items"]), len(finding["groups"])
        statistics = ("total",) if form == concentration.FORM else ("mean", "median", "share")
        is_whole = (
            form in FORMS
            and finding["statistic"] in statistics
            and (finding["column"] is not None or form == concentration.FORM)
            and len(finding["others"]) == (n_groups if n_items == 1 else n_items)
            and all(one.get("count") is not None for one in finding["others"])
            and (form != "trend" or n_groups == 3)
            and len({finding[n] is None for n in ("key_count", "holder_count")}) == 1
        )
        return None if is_whole else "a subgroup's fields do not agree"


def claims_of(data: Minable, frame: pl.DataFrame) -> list[Claim]:
    items = data.items
    rows = frame.select("column", "outcome", "items", "groups", "statistic").iter_rows()
    return [
        Claim(
            Outcome.of(data, column, None if outcome is None else items[outcome]),
            tuple(items[i] for i in own),
            tuple(items[i] for i in groups),
            statistic,
        )
        for column, outcome, own, groups, statistic in rows
    ]


def _totals(queries: list[Query], column: str, part: Part, _: Run) -> Floats:
    weights = part.weights(column)
    return np.array([weights[one.marks(part)].sum() for one in queries], float)
