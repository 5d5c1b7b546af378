"""An exception rule: its antecedent X, its usual outcome Y, and the I that overturns it."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ragged
from offbeat.data.items import Items
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.findings.description import ITEMS, Context, Field
from offbeat.findings.pictures import Bar, Bars, Picture
from offbeat.kinds.base.changes import Change
from offbeat.kinds.base.figures import out_of, percent, whole
from offbeat.kinds.base.links import Links
from offbeat.kinds.base.pattern import Frames
from offbeat.kinds.base.thresholds import reaches
from offbeat.kinds.shared import dominant
from offbeat.kinds.shared.counting import columns, known_counts, with_counts
from offbeat.kinds.shared.explainable import Explainable
from offbeat.kinds.shared.phrases import (
    clause,
    dominant_rule,
    explanation,
    listed,
    state,
    usually,
    variable,
)
from offbeat.kinds.shared.pictures import against_explanation
from offbeat.kinds.shared.unknowns import count_unknown, known_rows
from offbeat.options.values import share
from offbeat.stats.significance import log_p_beyond_main_effects, log_p_values

COUNTS = (
    *("usual_count", "antecedent_count", "unless_count", "exception_count"),
    *("reference_count", "reference_exception_count"),
)
_usual, _antecedent, _unless, _exception, _reference, _reference_exception = map(pl.col, COUNTS)


class Thresholds(NamedTuple):
    """Of X → Y, of X I → ¬Y, and of the reference rule I → ¬Y."""

    min_confidence: Fraction
    min_exception_confidence: Fraction
    max_reference_confidence: Fraction
    min_exception_count: int

    @classmethod
    def of(cls, parameters: Mapping[str, Any]) -> Self:
        dominant, exception, reference = (share(name, parameters[name]) for name in cls._fields[:3])
        return cls(dominant, exception, reference, parameters["min_exception_count"])

    def are_met(self) -> pl.Expr:
        harmless = _reference - _reference_exception
        return (
            reaches(_usual, _antecedent, self.min_confidence)
            & (_exception >= self.min_exception_count)
            & reaches(_exception, _unless, self.min_exception_confidence)
            & reaches(harmless, _reference, 1 - self.max_reference_confidence)
        )


class ExceptionRule(Explainable):
    name, title, tells = "exceptions", "Exceptions", "what overturns a rule"
    fields: ClassVar = {
        **dominant.FIELDS,
        "unless": ITEMS,
        "instead": Field("item", may_be="null"),
        "unless_count": Field("integer", "meet the condition and the “unless”"),
        "exception_count": Field("integer", "of those lack the usual"),
        "instead_count": Field("integer", "have what happens instead", "null"),
        "reference_count": Field("integer", "meet the “unless” overall"),
        "reference_exception_count": Field("integer", "of those lack the usual"),
    }
    identity = ("antecedent", "usual", "unless")
    carried = ("instead",)
    reducible = conditions = ("antecedent", "unless")
    lacked = "usual"
    points_at_rows = True
    outcomes = ("usual", "instead")
    size = "exception_count"
    thresholds = Thresholds._fields
    holdout_wording = "{usual_count} of {antecedent_count}, but {exception_count} of {unless_count}"

    def rows(self, frame: pl.DataFrame, items: Items) -> Ragged:
        x, y, i = self.parts(frame)
        return x & i & items.lacking(y)

    def queries(self, frame: pl.DataFrame, items: Items) -> dict[str, Ragged]:
        x, y, i = self.parts(frame)
        known, lacking = items.known(y), items.lacking(y)
        queries = x & y, x & known, x & i & known, x & i & lacking, i & known, i & lacking
        return dict(zip(COUNTS, queries, strict=True))

    def instead(self, frame: pl.DataFrame) -> Ragged:
        """Give what happens instead of Y. Y itself stands in where nothing in particular does."""
        return Ragged.from_series(frame["instead"].fill_null(frame["usual"]))

    def recount(self, data: Minable, frame: pl.DataFrame, run: Run) -> pl.DataFrame:
        queries = self.queries(frame, data.items)
        queries["instead_count"] = queries["exception_count"] & self.instead(frame)
        x, y, _ = self.parts(frame)
        frame = with_counts(frame, data, run, **queries).with_columns(
            count_unknown(data, x, y, run)
        )
        return scored(frame.with_columns(pl.when(pl.col("instead") >= 0).then("instead_count")))

    def log_p(self, data: Minable, frame: pl.DataFrame, run: Run) -> Floats:
        """Do X and I together lack Y more often than either alone, and than their sum predicts?"""
        usual, x, both, exceptions, i, i_lacking = columns(frame, *COUNTS)
        beats_x = log_p_values(exceptions, both, x - usual, x)
        beats_i = log_p_values(exceptions, both, i_lacking, i)
        has_x = frame["antecedent"].list.len().to_numpy() > 0
        y = frame["usual"].to_numpy()
        known = known_counts(data)[y]
        rows = np.array([x - both, i - both, known - x - i + both])
        lacking = np.array([x - usual, i_lacking, known - data.item_counts[y]]) - exceptions
        lacking[2] -= lacking[0] + lacking[1]
        beats_sum = log_p_beyond_main_effects(exceptions, both, lacking, rows)
        return np.where(has_x, np.max([beats_x, beats_i, beats_sum], axis=0), beats_x)

    def links(self, frame: pl.DataFrame, items: Items) -> list[Links]:
        x, y, i = self.parts(frame)
        return [Links.of(i, ~y, among=x), Links.of(x, ~y, among=i)]

    def movable(self, frame: pl.DataFrame, items: Items) -> Mapping[str, Links]:
        return dict(zip(("unless", "antecedent"), self.links(frame, items), strict=True))

    def changes(self, frames: Frames, parameters: Mapping[str, Any]) -> list[Change]:
        lacking = 1 - _usual / _antecedent
        return [
            Change.of_share("the usual outcome's share", frames, _usual, _antecedent),
            Change.of_share(
                "the share that lacks it in the exception", frames, _exception, _unless, lacking
            ),
        ]

    def claim(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        return pl.format("{}, unless {}", usually(context), listed(pl.col("unless"), context.items))

    def sentence(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        usual, instead, items = pl.col("usual"), pl.col("instead"), context.items
        unless, n_instead = listed(pl.col("unless"), items), pl.col("instead_count")
        exceptions, column = out_of(_exception, _unless), variable(usual, items)
        is_other_value = variable(instead, items) == column
        most = pl.when(2 * n_instead > _exception).then(pl.lit("mostly")).otherwise(pl.lit("often"))
        in_place = pl.format(
            ", and {} of those have {} instead", whole(n_instead), clause(instead, items)
        )
        outcome = (
            pl.when(column.is_null())
            .then(exceptions + " lack it" + in_place.fill_null(""))
            .when(is_other_value & (n_instead == _exception))
            .then(pl.format("it is {} ({})", state(instead, items), exceptions))
            .when(is_other_value)
            .then(
                pl.format(
                    "it is something else ({}), {} {}", exceptions, most, state(instead, items)
                )
            )
            .otherwise(pl.format("it is something else ({})", exceptions))
        )
        harmless = percent((_reference - _reference_exception) / _reference)
        reference = pl.when(column.is_null()).then(
            pl.format(
                f"Of all {context.rows} with {{}}, {{}} have {{}}.",
                unless,
                harmless,
                clause(usual, items),
            )
        )
        among = known_rows("usual", context)
        in_table = pl.format(
            "Of all {} where {}, {} have the usual {}.", among, unless, harmless, column
        )
        tested = _unless > 0
        text = pl.concat_str(
            pl.format(
                "{}, unless {}: {}.",
                dominant_rule(frame, context),
                unless,
                pl.when(tested).then("then " + outcome).otherwise(pl.lit("no row can test this")),
            ),
            pl.when(tested & (pl.col("antecedent").list.len() > 0)).then(
                reference.otherwise(in_table)
            ),
            separator=" ",
            ignore_nulls=True,
        )
        return text + explanation(frame, _exception, context)

    def picture(self, finding: Mapping[str, Any], context: Context) -> Picture:
        usual, x, both, exceptions, i, i_lacking = (finding[name] for name in COUNTS)
        bars = [
            Bar.share(context.among(finding["antecedent"]), x - usual, x),
            Bar.share(context.among(finding["unless"]), i_lacking, i),
            Bar.share("with both", exceptions, both, odd=True),
        ]
        caption = f"Share of {context.rows} {context.having(finding['usual'], lacking=True)}"
        more = against_explanation(finding, exceptions, context)
        return Bars(caption + context.which(finding["usual"]), bars, shares=True, more=more)


def scored(frame: pl.DataFrame) -> pl.DataFrame:
    """Score the surprise, in bits, of the rows with X and I, to someone who knows each alone.

    That is their relative entropy from whichever of X and I lacks Y more often.
    """
    reference = pl.when(pl.col("antecedent").list.len() > 0).then(_reference_exception / _reference)
    alone = pl.max_horizontal((_antecedent - _usual) / _antecedent, reference)
    bits = (
        pl.when(count > 0).then(count * (count / (_unless * chance)).log(2)).otherwise(0.0)
        for count, chance in ((_exception, alone), (_unless - _exception, 1 - alone))
    )
    beyond = (_exception > 0) & (_exception / _unless > alone)
    return frame.with_columns(score=pl.when(beyond).then(pl.sum_horizontal(bits)).otherwise(0.0))
