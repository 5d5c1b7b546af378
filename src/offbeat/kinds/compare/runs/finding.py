"""A difference in a run: where its first events occur, the share that goes on to its last moved."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ragged
from offbeat.data.events import END
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.engine.runs import Cases, count_runs
from offbeat.findings.description import ITEM, Context, Field
from offbeat.findings.pictures import Picture
from offbeat.kinds.compare import wording
from offbeat.kinds.compare.base import FIELDS, BaseDifference, with_changes, with_shift
from offbeat.kinds.compare.sides import queries_of
from offbeat.kinds.compare.statistics import Shift
from offbeat.kinds.shared.runs import (
    RUN,
    RunPattern,
    alphabet_of,
    copies_in,
    events_in,
    spelled,
    spelling,
    steps_of,
    totals_of_runs,
    without_first,
    without_last,
)


class RunDifference(BaseDifference, RunPattern):
    """In a log it counts sequences. In strings of letters, of which there may be one, places."""

    fields: ClassVar = {
        "items": RUN,
        "antecedent": Field(["item"], may_be="empty", is_run=True),
        "consequent": ITEM,
        "by_place": Field("boolean"),
        **FIELDS,
    }
    identity = ("items",)

    def runs(self, frame: pl.DataFrame, data: Minable) -> list[Ragged]:
        return [events_in(data, frame["items"])]

    def recount(self, data: Minable, frame: pl.DataFrame, run: Run) -> pl.DataFrame:
        [runs], items = self.runs(frame, data), pl.col("items")
        shift, sizes = _shifts(data, frame["side"], runs, run)
        frame = frame.with_columns(
            antecedent=items.list.head(items.list.len() - 1),
            consequent=items.list.last(),
            by_place=alphabet_of(data).column is not None,
        )
        return with_shift(frame, shift, sizes)

    def beyond_parts(
        self, data: Minable, frame: pl.DataFrame, run: Run, unit: Sequence[str] = ()
    ) -> tuple[Floats, Floats]:
        """The run less its first event predicts it."""
        [runs] = self.runs(frame, data)
        own, shorter = (
            _shifts(data, frame["side"], one, run, unit)[0] for one in (runs, without_first(runs))
        )
        left = own.beyond(Shift(*(one * (runs.lengths > 1) for one in shorter)))
        copies = copies_in(data, run)
        return np.maximum(own.log_p(), left.log_p()) / copies, np.minimum(own.bits, left.bits)

    def valued(self, frame: pl.DataFrame, data: Minable, column: str, run: Run) -> pl.DataFrame:
        sides = queries_of(data, frame["side"])
        now, then = (
            totals_of_runs(data, self.runs(frame, data), column, run, side) for side in sides
        )
        after, before = data.total(Ragged.from_lists(sides), column, run)
        return with_changes(frame, now, then, after - before)

    def sentence(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        items, by_place = context.items, pl.col("by_place")
        x, y = spelled(pl.col("antecedent"), items), pl.lit(items.labels).gather("consequent")
        is_rule, ends = x != "", pl.lit(items.frame["part"].eq_missing(END)).gather("consequent")
        run = pl.when(pl.col("antecedent").list.len() > 1).then("“" + x + "”").otherwise(x)
        step = (
            pl.when(ends)
            .then(run + " comes last in")
            .otherwise(run + " is followed by " + y + " in")
        )
        lead = pl.when(by_place).then(y + " is").when(is_rule).then(step).otherwise(y + " is in")
        letters = pl.when(is_rule).then("the letters after " + x).otherwise(pl.lit("letters"))
        logs = (
            pl.when(is_rule)
            .then(pl.lit("the sequences that have it"))
            .otherwise(pl.lit("sequences"))
        )
        return wording.moved(frame, lead, pl.when(by_place).then(letters).otherwise(logs), context)

    def picture(self, finding: Mapping[str, Any], context: Context) -> Picture:
        x, y = spelling(finding["antecedent"], context), context.named(finding["consequent"])
        caption = f"Share with {y}" + (f" after {x}" if x else "") + context.which()
        steps = steps_of(finding["antecedent"], finding["consequent"], context) if x else ()
        return replace(wording.then_and_now(finding, caption, context), steps=steps)


def _shifts(
    data: Minable, side: pl.Series, runs: Ragged, run: Run, unit: Sequence[str] = ()
) -> tuple[Shift, tuple[int, int]]:
    """Count each run, and all but its last event, on each side. Also give the sides' sizes."""
    queries = Ragged.stack(
        [runs, without_last(runs), Ragged.from_lists([[], [alphabet_of(data).end]])]
    )
    counts, sizes, by_place = [], [], alphabet_of(data).column is not None
    for rows in queries_of(data, side):
        found = count_runs(data, queries, run, Cases(() if by_place else unit, rows))
        own, covered = np.split((found.count if by_place else found.cases)[:-2], 2)
        sizes.append(int(found.count[-2] if by_place else found.cases[-1]))
        covered = np.split(found.followed[:-2], 2)[1] if by_place else covered
        counts += [own, np.where(runs.lengths > 1, covered, sizes[-1])]
    return Shift(*counts), (sizes[0], sizes[1])
