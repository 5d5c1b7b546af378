"""An anomalous rule: its antecedent X, its usual outcome Y, and the anomaly A."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any, ClassVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ragged
from offbeat.data.items import Items
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.findings.description import ITEM, Context, Field
from offbeat.findings.pictures import Magnified, Picture
from offbeat.kinds.base.links import Links
from offbeat.kinds.base.pattern import Pattern, Verdict
from offbeat.kinds.base.thresholds import reaches
from offbeat.kinds.shared import dominant
from offbeat.kinds.shared.counting import columns, with_counts
from offbeat.kinds.shared.phrases import clause, dominant_rule, explanation, out_of, state, variable
from offbeat.options.values import share
from offbeat.stats.significance import log_p_values, wilson

COUNTS = ("usual_count", "other_count", "anomaly_count", "overlap_count")
_usual, _other, _anomaly, _overlap = map(pl.col, COUNTS)


class Anomaly(Pattern):
    name, title, tells = "anomalies", "Anomalies", "what happens when the usual does not"
    fields: ClassVar = {
        **dominant.FIELDS,
        "anomaly": ITEM,
        "other_count": Field("integer", "of them deviate"),
        "anomaly_count": Field("integer", "of those have the anomaly"),
        "overlap_count": Field("integer", "have the usual and the anomaly", "absent"),
    }
    identity = ("antecedent", "usual", "anomaly")
    reducible = ("antecedent",)
    lacked = "usual"
    size = "anomaly_count"
    thresholds = ("min_confidence", "min_anomaly_count")
    holdout_wording = "{usual_count} of {antecedent_count}, then {anomaly_count} of {other_count}"

    def rows(self, frame: pl.DataFrame, items: Items) -> Ragged:
        x, y, a = self.parts(frame)
        return x & a & items.lacking(y)

    def recount(self, data: Minable, frame: pl.DataFrame, run: Run) -> pl.DataFrame:
        x, y, a = self.parts(frame)
        usual, other = x & y, x & data.items.lacking(y)
        queries = dict(zip(COUNTS, (usual, other, other & a, usual & a), strict=True))
        return scored(with_counts(frame, data, run, **queries))

    def log_p(self, data: Minable, frame: pl.DataFrame, run: Run) -> Floats:
        """Does X make A more likely among the rows that lack Y? With no X: does lacking Y?"""
        cores = frame.select("usual", "anomaly").unique()  # many rules share these counts
        y, a = map(Ragged.from_series, cores)
        lacking = data.items.lacking(y)
        cores = with_counts(cores, data, run, rows=lacking, with_a=lacking & a)
        frame = frame.join(cores, on=["usual", "anomaly"], maintain_order="left")
        usual, other, anomaly, overlap, rows, with_a = columns(frame, *COUNTS, "rows", "with_a")
        x, y, a = self.parts(frame)
        # Within one column, lacking Y favours A by construction, and the first test gives p = 1.
        variable = data.items.variable
        is_plain = (x.lengths == 0) & (variable[y.values] != variable[a.values])
        return log_p_values(anomaly, other, with_a + is_plain * overlap, rows + is_plain * usual)

    def links(self, frame: pl.DataFrame, items: Items) -> list[Links]:
        """Each item of X makes A likelier where Y is lacking, and so does the lack of Y itself."""
        x, y, a = self.parts(frame)
        by_x = Links.of(x, a, among=~y)
        is_apart = items.variable[y.values] != items.variable[a.values]
        by_lack = Links.of(~y, a, among=x)
        is_plain = x.lengths == 0
        main = Links.stack([by_x, by_lack.take(np.flatnonzero(is_apart & is_plain))])
        return [main, by_x.by_item(least=2), by_lack.take(np.flatnonzero(is_apart & ~is_plain))]

    def movable(self, frame: pl.DataFrame, items: Items) -> Mapping[str, Links]:
        x, y, a = self.parts(frame)
        is_apart = items.variable[y.values] != items.variable[a.values]
        by_a = Links.of(a, ~y, among=x).take(np.flatnonzero(is_apart))
        return {"antecedent": Links.of(x, y), "anomaly": by_a}

    def verdict(self, parameters: Mapping[str, Any], saved: pl.DataFrame) -> Verdict:
        confidence = share("min_confidence", parameters["min_confidence"])
        holds = is_anomalous(confidence, parameters["min_anomaly_count"]) & (_usual > 0)
        fails = (wilson(*rule)[1] < float(confidence) for rule in _three_rules())
        return Verdict(holds, pl.any_horizontal(fails))

    def sentence(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        usual, anomaly, items = pl.col("usual"), pl.col("anomaly"), context.items
        deviation = pl.coalesce(
            pl.when(variable(anomaly, items) == variable(usual, items)).then(
                "When it is not, it is " + state(anomaly, items)
            ),
            pl.format("When it is not, {} is {}", variable(anomaly, items), state(anomaly, items)),
            "When not, " + clause(anomaly, items),
        )
        text = pl.format(
            "{}. {} ({}).", dominant_rule(context), deviation, out_of(_anomaly, _other)
        )
        return text + explanation(frame, _anomaly, context)

    def picture(self, finding: Mapping[str, Any], context: Context) -> Picture:
        x = finding["antecedent"]
        rows = f"The {context.rows} {context.having(x)}" if x else f"All {context.rows}"
        return Magnified(
            f"{rows}; below, those that deviate, magnified",
            context.named(finding["usual"]),
            context.named(finding["anomaly"]),
            *(finding[name] for name in COUNTS[:3]),
        )


def _three_rules() -> list[tuple[pl.Expr, pl.Expr]]:
    """Give the count and the total of the dominant rule, the anomaly and the reference rule."""
    return [(_usual, _usual + _other), (_anomaly, _other), (_usual - _overlap, _usual)]


def is_anomalous(confidence: Fraction, min_anomaly_count: int) -> pl.Expr:
    confident = (reaches(*rule, confidence) for rule in _three_rules())
    return pl.all_horizontal(*confident, _anomaly >= min_anomaly_count)


def scored(frame: pl.DataFrame) -> pl.DataFrame:
    """Score how uniform the deviation surely is, times how rare it is, in bits."""
    rarity = ((_usual + _other) / _other).log(2)
    score = pl.when(_other > 0).then(wilson(_anomaly, _other)[0] * rarity).otherwise(0.0)
    return frame.with_columns(antecedent_count=_usual + _other, score=score)
