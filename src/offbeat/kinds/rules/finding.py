"""A rule X → Y, with its 2×2 table."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints, Ragged
from offbeat.data.items import Items
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.findings.description import ITEMS, Context, Field
from offbeat.findings.pictures import Bar, Bars, Picture
from offbeat.kinds.base.changes import HALF, Change
from offbeat.kinds.base.figures import out_of, percent
from offbeat.kinds.base.links import Links
from offbeat.kinds.base.pattern import Frames
from offbeat.kinds.base.simpler import worst_against_simpler
from offbeat.kinds.shared import unknowns
from offbeat.kinds.shared.counting import columns, count_each, with_counts, with_support
from offbeat.kinds.shared.explainable import Explainable
from offbeat.kinds.shared.phrases import (
    WHERE_THEY_APPLY,
    denial,
    explanation,
    fairer_expectation,
    listed,
)
from offbeat.kinds.shared.pictures import fairer_count
from offbeat.stats.measures import MEASURES, with_measures
from offbeat.stats.significance import log_p_values
from offbeat.text import wording

COUNTS = ("count", "antecedent_count", "consequent_count", "known_count")


class Rule(Explainable):
    name, title, tells = "rules", "Rules", "what goes with what"
    fields: ClassVar = {
        "antecedent": Field(["item"], may_be="empty"),
        "consequent": ITEMS,
        "negated": Field("boolean"),
        "antecedent_count": Field("integer", "meet the condition"),
        "count": Field("integer", "of them have the outcome"),
        "consequent_count": Field("integer", "have the outcome overall"),
        "known_count": Field("integer", "have a known outcome"),
        **unknowns.FIELDS,
        "support": Field("number"),
        "confidence": Field("number", may_be="null"),
    }
    identity = ("antecedent", "consequent", "negated")
    reducible = conditions = ("antecedent",)
    holdout_wording = "{count} of {antecedent_count}"
    outcomes = ("consequent",)
    overviews = ("scatter", "graph")
    has_counterexamples = True

    def rows(self, frame: pl.DataFrame, items: Items) -> Ragged:
        return _covered(frame, items) & _outcomes(frame)

    def records(self, finding: pl.DataFrame, data: Minable, *, checked: bool) -> Any:
        if not checked:
            return super().records(finding, data, checked=checked)
        covered, outcomes = _covered(finding, data.items).values, _outcomes(finding).values
        return data.gathered(lambda part: part.records(covered, unless=outcomes))

    def n_to_review(self, frame: pl.DataFrame, *, checked: bool) -> pl.Expr:
        return pl.col("antecedent_count") - pl.col("count") if checked else pl.lit(0)

    def recount(self, data: Minable, frame: pl.DataFrame, run: Run) -> pl.DataFrame:
        frame = with_support(with_table(data, frame, run), data.n_rows)
        return with_measures(frame, ["confidence", "lift"])

    def log_p(self, data: Minable, frame: pl.DataFrame, run: Run) -> Floats:
        """Does each rule beat Y's base rate, and every rule with part of its X (productivity)?"""
        count, covered, total, known = columns(frame, *COUNTS)

        def against(places: Ints, simpler: pl.DataFrame) -> Floats:
            rows = _covered(simpler, data.items)
            counts = count_each(data, run, rows & _outcomes(simpler), rows)
            return log_p_values(count[places], covered[places], *counts)

        base = log_p_values(count, covered, total, known)
        return worst_against_simpler(self, frame, against, start=base)

    def links(self, frame: pl.DataFrame, items: Items) -> list[Links]:
        whole = Links.of(Ragged.from_series(frame["antecedent"]), _outcomes(frame))
        return [whole, whole.by_item(least=2)]

    def movable(self, frame: pl.DataFrame, items: Items) -> Mapping[str, Links]:
        x, y = self.parts(frame)
        sign = np.where(frame["negated"].to_numpy(), -1, 1)
        return {
            "antecedent": Links.of(x, _outcomes(frame)),
            "consequent": Links.of(y, x, sign=sign),
        }

    def was_tested(self, saved: pl.DataFrame) -> bool:
        return "p_value" in saved.columns

    def changes(self, frames: Frames, parameters: Mapping[str, Any]) -> list[Change]:
        count, covered, total, known = map(pl.col, COUNTS)
        base = pl.when(count * known > total * covered).then(total / known).otherwise(0.0)
        changes = [Change.of_share("the share that obeys it", frames, count, covered, base)]
        if self.was_tested(frames[0]):  # it claimed a link, and not only a confidence
            others, name = (total - count, known - covered), "the outcome's share of the other rows"
            changes.append(
                Change.of_share(name, frames, *others, count / covered, loss=HALF, is_main=False)
            )
        return changes

    def claim(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        items, outcome = context.items, pl.col("consequent")
        then = pl.when("negated").then(denial(outcome.list.first(), items))
        return pl.format(
            "If {}, then {}" + (" (before or after)" if context.sort.is_ordered else ""),
            listed(pl.col("antecedent"), items),
            then.otherwise(listed(outcome, items)),
        )

    def with_derived(self, frame: pl.DataFrame) -> pl.DataFrame:
        return with_measures(frame, MEASURES)

    def sentence(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        rule, covered = self.claim(frame, context), pl.col("antecedent_count")
        overall = pl.col("consequent_count") / pl.col("known_count")
        fairer = percent(fairer_expectation(frame, overall * covered) / covered)
        where = (
            f"in {context.rows} of the same sizes" if context.sort.sizes_vary else WHERE_THEY_APPLY
        )
        counted = pl.format(
            "{}: {} of the time ({} {}{}), against {} overall{}.",
            rule,
            percent(pl.col("confidence")),
            out_of(pl.col("count"), covered),
            unknowns.known_rows("consequent", context),
            unknowns.left_out(frame),
            percent(overall),
            pl.format(" and {} " + where, fairer).fill_null(""),
        )
        text = pl.coalesce(counted, rule + ": no row can test this.")
        return text + explanation(frame, pl.col("count"), context)

    def picture(self, finding: Mapping[str, Any], context: Context) -> Picture:
        count, covered, total, known = (finding[name] for name in COUNTS)
        low, high = finding.get("confidence_low"), finding.get("confidence_high")
        interval = None if low is None or high is None else (low, high)
        overall = Bar.share("overall", total, known)
        among = context.among(finding["antecedent"])
        given = Bar.share(among, count, covered, odd=True, interval=interval)
        which = context.having(finding["consequent"], lacking=finding["negated"])
        caption = f"Share of {context.rows} {which}"
        caption += ", with the margin of error" if given.interval else ""
        caption += context.which(finding["consequent"])
        bars = [overall, given]
        if covered and (fairer := fairer_count(finding, overall.length * covered, context)):
            label, expected = fairer[0], fairer[1] / covered
            bars.insert(1, Bar(label, wording.percent(expected), expected))
        return Bars(caption, bars, shares=True)


def with_table(data: Minable, rules: pl.DataFrame, run: Run) -> pl.DataFrame:
    """Add each rule's 2×2 table, over the rows where its consequent's columns are known."""
    x, y = Ragged.from_series(rules["antecedent"]), _outcomes(rules)
    known = data.items.known(y)
    queries = x & known & y, x & known, known & y, known
    rules = with_counts(rules, data, run, **dict(zip(COUNTS, queries, strict=True)))
    outcomes = Ragged.from_series(rules["consequent"])
    return rules.with_columns(unknowns.count_unknown(data, x, outcomes, run))


def _outcomes(frame: pl.DataFrame) -> Ragged:
    """Give each consequent's literals."""
    consequents = Ragged.from_series(frame["consequent"])
    return ~consequents if frame["negated"].any() else consequents


def _covered(frame: pl.DataFrame, items: Items) -> Ragged:
    return Ragged.from_series(frame["antecedent"]) & items.known(_outcomes(frame))
