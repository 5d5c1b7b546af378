"""An anomalous rule: its antecedent X, its usual outcome Y, and the anomaly A."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ragged
from offbeat.data.items import Items
from offbeat.data.sorts import Sort
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.findings.description import ITEM, Context, Description, Field
from offbeat.findings.pictures import Magnified, Picture
from offbeat.kinds.anomalies import definition
from offbeat.kinds.anomalies.definition import COUNTS, scored
from offbeat.kinds.anomalies.ordered.finding import OrderedAnomaly
from offbeat.kinds.base.changes import Change
from offbeat.kinds.base.figures import out_of
from offbeat.kinds.base.links import Links
from offbeat.kinds.base.pattern import Frames
from offbeat.kinds.shared import dominant
from offbeat.kinds.shared.counting import columns, with_counts
from offbeat.kinds.shared.explainable import Explainable
from offbeat.kinds.shared.phrases import (
    clause,
    dominant_rule,
    explanation,
    state,
    usually,
    variable,
)
from offbeat.kinds.shared.pictures import against_explanation
from offbeat.kinds.shared.unknowns import count_unknown
from offbeat.stats.significance import log_p_values

_usual, _other, _anomaly, _overlap = map(pl.col, COUNTS)


class Anomaly(Explainable):
    name, title, tells = "anomalies", "Anomalies", "what happens when the usual does not"
    fields: ClassVar = {
        **dominant.FIELDS,
        "anomaly": ITEM,
        "other_count": Field("integer", "of them deviate"),
        "anomaly_count": Field("integer", "of those have the anomaly"),
        "overlap_count": Field("integer", "have the usual and the anomaly", "absent"),
    }
    identity = ("antecedent", "usual", "anomaly")
    reducible = conditions = ("antecedent",)
    lacked = "usual"
    points_at_rows = True
    outcomes = ("usual", "anomaly")
    size = "anomaly_count"
    thresholds = ("min_confidence", "min_anomaly_count")
    holdout_wording = definition.HOLDOUT_WORDING

    def for_sort(self, sort: Sort) -> Description:
        return OrderedAnomaly() if sort.is_ordered else self

    def rows(self, frame: pl.DataFrame, items: Items) -> Ragged:
        x, y, a = self.parts(frame)
        return x & a & items.lacking(y)

    def recount(self, data: Minable, frame: pl.DataFrame, run: Run) -> pl.DataFrame:
        x, y, a = self.parts(frame)
        usual, other = x & y, x & data.items.lacking(y)
        queries = dict(zip(COUNTS, (usual, other, other & a, usual & a), strict=True))
        frame = with_counts(frame, data, run, **queries)
        return scored(frame.with_columns(count_unknown(data, x, y, run)))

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

    def changes(self, frames: Frames, parameters: Mapping[str, Any]) -> list[Change]:
        return definition.changes(frames)

    def claim(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        return pl.format(
            "{}; when not, {}", usually(context), clause(pl.col("anomaly"), context.items)
        )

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
            "{}. {} ({}).", dominant_rule(frame, context), deviation, out_of(_anomaly, _other)
        )
        return text + explanation(frame, _anomaly, context)

    def picture(self, finding: Mapping[str, Any], context: Context) -> Picture:
        x = finding["antecedent"]
        rows = f"The {context.rows} {context.having(x)}" if x else f"All {context.rows}"
        return Magnified(
            rows + context.which(finding["usual"]),
            context.having(finding["usual"]),
            context.having(finding["anomaly"]),
            *(finding[name] for name in COUNTS[:3]),
            more=against_explanation(finding, finding["anomaly_count"], context),
        )
