"""A difference: among the rows with an `antecedent`, the share that has the last item moved."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints, Ragged
from offbeat.data.items import Items
from offbeat.data.sorts import Sort
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.findings.description import ITEM, ITEMS, Context, Description, Field
from offbeat.findings.pictures import Picture
from offbeat.kinds.base.figures import whole
from offbeat.kinds.base.links import Links
from offbeat.kinds.compare import breakdown, wording
from offbeat.kinds.compare.base import FIELDS, BaseDifference, with_changes, with_shift
from offbeat.kinds.compare.breakdown import Breakdown
from offbeat.kinds.compare.runs.finding import RunDifference
from offbeat.kinds.compare.sides import sizes_of
from offbeat.kinds.compare.statistics import SLIGHT, Shift, shift_of
from offbeat.kinds.shared.counting import count_each
from offbeat.kinds.shared.explainable import Explainable
from offbeat.kinds.shared.phrases import about, at_equal, clause, listed
from offbeat.kinds.shared.unknowns import count_unknown, known_rows


class Difference(BaseDifference, Explainable):
    fields: ClassVar = {
        "items": ITEMS,
        "antecedent": Field(["item"], may_be="empty"),
        "consequent": ITEM,
        **FIELDS,
        **breakdown.FIELDS,
    }
    identity = ("antecedent", "consequent")
    slight = SLIGHT

    def for_sort(self, sort: Sort) -> Description:
        return RunDifference() if sort.is_ordered else self

    def recount(self, data: Minable, frame: pl.DataFrame, run: Run) -> pl.DataFrame:
        x, y = self.parts(frame)
        shift = shifts(data, frame["side"], x, y, run)
        frame = frame.with_columns((x & y).sorted().to_series("items"))
        frame = with_shift(frame, shift, sizes_of(data, frame["side"], run))
        new = Ragged.from_series(frame["side"])
        unknown, in_baseline = (
            count_unknown(data, x & side, y, run) for side in (new, data.items.lacking(new))
        )
        return frame.with_columns(unknown, baseline_unknown_count=in_baseline)

    def beyond_parts(
        self, data: Minable, frame: pl.DataFrame, run: Run, unit: Sequence[str] = ()
    ) -> tuple[Floats, Floats]:
        """For each item of X, the rows that have the rest of X and lack that item predict it.

        Units are allowed for later, with the simpler facts, as they are for every pattern.
        """
        (x, y), own = self.parts(frame), shift_of(frame)
        log_p, bits, each = own.log_p(), own.bits, x.owners
        wider = shifts(data, frame["side"].gather(each), x.less_one(), y.take(each), run)
        left = own.take(each).beyond(wider.without(own.take(each)))
        np.maximum.at(log_p, each, left.log_p())
        np.minimum.at(bits, each, left.bits)
        return log_p, bits

    def links(self, frame: pl.DataFrame, items: Items) -> list[Links]:
        """The last item goes with the side on which it is commoner."""
        (x, y), side = self.parts(frame), frame["side"].to_numpy()
        new, old = shift_of(frame).shares
        among = x & items.known(Ragged.singles(side))
        return [Links.of(y, Ragged.singles(np.where(new >= old, side, ~side)), among)]

    def expectation(self, frame: pl.DataFrame, expected: Floats) -> Floats:
        """Always give the count on the new side, though the link may be with the other."""
        shift = shift_of(frame)
        return np.where(
            np.greater_equal(*shift.shares), expected, shift.count + shift.old_count - expected
        )

    def valued(self, frame: pl.DataFrame, data: Minable, column: str, run: Run) -> pl.DataFrame:
        """In long data an item accounts for its own lines, and not for the rest of its baskets."""
        new, rows = Ragged.from_series(frame["side"]), self.items_of(frame)
        sides = new, data.items.lacking(new)
        now, then = (data.total(rows & one, column, run, of_items=bool(data.keys)) for one in sides)
        first = np.arange(min(frame.height, 1))
        after, before = (data.total(side.take(first), column, run).sum() for side in sides)
        return with_changes(frame, now, then, after - before)

    def sentence(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        x, y = pl.col("antecedent"), clause(pl.col("consequent"), context.items)
        lead, having = (y + " in", "where") if context.sort.has_cells else (y + " is in", "with")
        rows = known_rows("consequent", context)
        some = pl.format(f"the {{}} {having} {{}}", rows, listed(x, context.items))
        among = pl.when(x.list.len() > 0).then(some).otherwise(rows)
        text = wording.moved(frame, lead, among, context)
        if "explained_by" not in frame:
            return text
        template = " The mix of {} largely accounts for this: {}, {} of {} are expected."
        third, total = pl.col("explained_by"), whole(pl.col("antecedent_count"))
        return text + pl.format(
            template, third, at_equal(frame), about(pl.col("expected_within")), total
        ).fill_null("")

    def text(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        text = super().text(frame, context)
        if "parts" not in frame:
            return text
        each = [breakdown.sentence(one, context) for one in frame.iter_rows(named=True)]
        return pl.coalesce(pl.Series(each, dtype=pl.String), text)

    def damage(self, finding: Mapping[str, Any]) -> str | None:
        parts, figures = finding.get("parts") or [], Breakdown._fields[2:]
        is_whole = len(parts) == len(finding.get("part_changes") or [])
        is_whole &= all(isinstance(finding.get(name), int | float) for name in figures if parts)
        return None if is_whole else "a breakdown is incomplete"

    def compared(self, frame: pl.DataFrame, context: Context) -> tuple[Links, tuple[str, str]]:
        """The sides are what a reader compares, so the link is turned round."""
        (x, y), side = self.parts(frame), Ragged.from_series(frame["side"])
        link = Links.of(side, y, x & context.items.known(side))
        return link, wording.side_names(frame.row(0, named=True), context)

    def picture(self, finding: Mapping[str, Any], context: Context) -> Picture:
        if finding.get("parts"):
            return breakdown.picture(finding, context)
        x, which = finding["antecedent"], context.having(finding["consequent"])
        caption = f"Share of {context.rows} {which}" + (
            f", among those {context.having(x)}" if x else ""
        )
        return wording.then_and_now(
            finding, caption + context.which(finding["consequent"]), context
        )


def shifts(data: Minable, side: pl.Series | Ints, x: Ragged, y: Ragged, run: Run) -> Shift:
    """Count X with Y, and X with a known Y, on each side."""
    new, covered = Ragged.singles(np.asarray(side)), x & data.items.known(y)
    sides = new, data.items.lacking(new)
    return Shift(
        *count_each(data, run, *(rows & one for one in sides for rows in (covered & y, covered)))
    )
