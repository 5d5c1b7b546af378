"""After the run X usually comes Y. When it does not, A comes."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints, Ragged
from offbeat.data.events import END
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.findings.description import ITEM, Context, Field, in_all_rows
from offbeat.findings.pictures import Magnified, Picture
from offbeat.kinds.anomalies import definition
from offbeat.kinds.anomalies.definition import COUNTS
from offbeat.kinds.base.changes import Change
from offbeat.kinds.base.figures import out_of
from offbeat.kinds.base.pattern import Frames
from offbeat.kinds.shared.counting import columns
from offbeat.kinds.shared.phrases import rows
from offbeat.kinds.shared.runs import (
    RunPattern,
    alphabet_of,
    count_each_run,
    events_in,
    spelled,
    spelling,
    steps_of,
    without_first,
)
from offbeat.stats.significance import log_p_values

_usual, _other, _anomaly, _ = map(pl.col, COUNTS)


class OrderedAnomaly(RunPattern):
    name, title, tells = "anomalies", "Anomalies", "what comes when the usual does not"
    fields: ClassVar = {
        "antecedent": Field(["item"], may_be="empty", is_run=True),
        "usual": ITEM,
        "anomaly": ITEM,
        "antecedent_count": Field("integer", "times the run occurs"),
        "usual_count": Field("integer", "of them are followed by the usual"),
        "other_count": Field("integer", "of them deviate"),
        "anomaly_count": Field("integer", "of those are followed by the anomaly"),
        "sequence_count": Field("integer", "sequences have that"),
    }
    identity = ("antecedent", "usual", "anomaly")
    conditions = ("antecedent",)
    outcomes = ("usual", "anomaly")
    size = "anomaly_count"
    thresholds = ("min_confidence", "min_anomaly_count")
    holdout_wording = definition.HOLDOUT_WORDING

    def n_to_review(self, frame: pl.DataFrame, *, checked: bool) -> pl.Expr:
        return in_all_rows("sequence_count", frame)

    def runs(self, frame: pl.DataFrame, data: Minable) -> list[Ragged]:
        return [events_in(data, frame["antecedent"]) & events_in(data, frame["anomaly"])]

    def recount(self, data: Minable, frame: pl.DataFrame, run: Run) -> pl.DataFrame:
        x, y, a = (events_in(data, frame[name]) for name in self.identity)
        usual, other, anomaly, sequences = _steps(data, x, y, a, run)
        return scored(
            frame.with_columns(
                usual_count=usual,
                other_count=other,
                anomaly_count=anomaly,
                overlap_count=0 * usual,
                sequence_count=sequences,
            )
        )

    def log_p(
        self, data: Minable, frame: pl.DataFrame, run: Run, unit: Sequence[str] = ()
    ) -> Floats:
        """Where Y does not come, is A likelier after X than after every shorter end of X?

        The counts are scaled so that each sequence with the anomaly, or each unit, counts once.
        """
        x, y, a = (events_in(data, frame[name]) for name in self.identity)
        other, anomaly, cases = columns(frame, *COUNTS[1:3], "sequence_count")
        cases = _steps(data, x, y, a, run, unit)[3] if unit else cases
        scale, worst = cases / anomaly.clip(1), np.where(x.lengths > 0, -np.inf, 0)
        while x.lengths.any():
            is_longer, x = x.lengths > 0, without_first(x)
            _, all_other, all_anomaly, _ = _steps(data, x, y, a, run)
            cells = (
                other - anomaly,
                all_anomaly - anomaly,
                all_other - other - all_anomaly + anomaly,
            )
            b, c, d = (np.round(cell * scale).astype(np.int64) for cell in cells)
            log_p = log_p_values(cases, cases + b, cases + c, cases + b + c + d)
            worst = np.where(is_longer, np.maximum(worst, log_p), worst)
        return worst

    def changes(self, frames: Frames, parameters: Mapping[str, Any]) -> list[Change]:
        return definition.changes(frames)

    def claim(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        y, a = (pl.lit(context.items.labels).gather(pl.col(name)) for name in self.identity[1:])
        x = spelled(pl.col("antecedent"), context.items).replace("", "any point")
        return pl.format("After {} usually comes {}; when not, {}", x, y, a)

    def sentence(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        items, x = context.items, pl.col("antecedent")
        y, a = (pl.lit(items.labels).gather(pl.col(name)) for name in self.identity[1:])
        is_end = pl.lit(items.frame["part"].eq_missing(END))
        usually_ends, then_ends = (is_end.gather(pl.col(name)) for name in self.identity[1:])
        then = pl.when(usually_ends).then(pl.lit("the sequence usually ends"))
        usual = pl.format("After {} {}", spelled(x, items), then.otherwise("usually comes " + y))
        event = pl.when(usually_ends).then(a + " comes").otherwise("it is " + a)
        instead = pl.when(then_ends).then(pl.lit("the sequence ends")).otherwise(event)
        sequences = pl.col("sequence_count")
        return pl.format(
            "{} ({}). When it does not, {} ({}{}).",
            pl.when(x.list.len() > 0).then(usual).otherwise("At any point, usually comes " + y),
            out_of(_usual, _usual + _other),
            instead,
            out_of(_anomaly, _other),
            pl.when(sequences < _anomaly)
            .then(", in " + rows(sequences, context))
            .otherwise(pl.lit("")),
        )

    def picture(self, finding: Mapping[str, Any], context: Context) -> Picture:
        x = spelling(finding["antecedent"], context) or "any point"
        return Magnified(
            f"What comes after {x}" + context.which(),
            f"with {context.named(finding['usual'])} next",
            f"with {context.named(finding['anomaly'])} next",
            *(finding[name] for name in COUNTS[:3]),
            steps=steps_of(finding["antecedent"], finding["anomaly"], context),
        )


def _steps(
    data: Minable, x: Ragged, y: Ragged, a: Ragged, run: Run, unit: Sequence[str] = ()
) -> tuple[Ints, Ints, Ints, Ints]:
    """Count X before Y, before any other known event or the end, and before A, and A's cases."""
    end = Ragged.singles(np.full(len(x), alphabet_of(data).end))
    alone, last, usual, odd = count_each_run(data, run, x, x & end, x & y, x & a, unit=unit)
    return usual.count, alone.followed + last.count - usual.count, odd.count, odd.cases


def scored(frame: pl.DataFrame) -> pl.DataFrame:
    """As in tables, but a sequence that repeats the anomaly makes it no surer."""
    return definition.scored(frame, pl.col("sequence_count") / _anomaly.clip(1))
