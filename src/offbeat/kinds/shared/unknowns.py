"""The rows that a share leaves out because their outcome is unknown, and the words that say so."""

import numpy as np
import polars as pl

from offbeat.data.arrays import Ragged, in_order, looked_up
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.findings.description import Context, Field
from offbeat.kinds.base.figures import whole
from offbeat.kinds.shared.counting import count_each

UNKNOWN = "unknown_count"
FIELDS = {UNKNOWN: Field("integer", "more meet it, but have an unknown outcome", "absent")}


def count_unknown(data: Minable, rows: Ragged, outcomes: Ragged, run: Run) -> pl.Series:
    """Give the field `UNKNOWN`: how many of the `rows` have an unknown outcome."""
    known = data.items.known(outcomes)
    counts, places = np.zeros(len(rows), np.int64), np.flatnonzero(known.lengths)
    if len(places):
        every, counted = count_each(data, run, rows.take(places), (rows & known).take(places))
        counts[places] = every - counted
    return pl.Series(UNKNOWN, counts)


def incomplete(outcome: str, context: Context) -> pl.Expr:
    """List the outcome's columns that have unknown cells."""
    items = context.items
    nouns = items.words["variable"].str.strip_prefix("the ").fill_null(items.frame["column"])
    nouns = nouns.set(pl.Series(~items.of_columns(context.incomplete) | items.is_unknown), None)
    return looked_up(in_order(pl.concat_list(outcome)), nouns).list.unique(maintain_order=True)


def known_rows(outcome: str, context: Context) -> pl.Expr:
    """Write `rows`, or `rows with a known rating` where only those are counted."""
    if not context.incomplete:
        return pl.lit(context.rows)
    which = incomplete(outcome, context).list.join(" and ").replace("", None)
    return context.rows + (" with a known " + which).fill_null("")


def left_out(frame: pl.DataFrame, field: str = UNKNOWN) -> pl.Expr:
    """Write `; 37 more have none`, or nothing."""
    if field not in frame or not frame[field].sum():
        return pl.lit("")
    count = pl.col(field)
    verb = pl.when(count == 1).then(pl.lit("has")).otherwise(pl.lit("have"))
    return pl.when(count > 0).then(pl.format("; {} more {} none", whole(count), verb)).fill_null("")
