"""The rows that a share leaves out because their outcome is unknown, and the words that say so."""

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Ints, Ragged, looked_up
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.findings.description import Context, Field
from offbeat.kinds.base.figures import whole
from offbeat.kinds.shared.counting import count_each, known_counts

UNKNOWN = "unknown_count"  # null where the outcome is known in every row of the data
FIELDS = {UNKNOWN: Field("integer", "more meet it, but have an unknown outcome", "absent")}


def unknown_counts(data: Minable, outcomes: Ragged, counts: Ints) -> pl.Series:
    """Give the field `UNKNOWN`, from counts that a search made."""
    field = pl.Series(UNKNOWN, counts, pl.Int64)
    return field.set(pl.Series(~_is_ever_unknown(data, outcomes)), None)


def count_unknown(data: Minable, rows: Ragged, outcomes: Ragged, run: Run) -> pl.Series:
    """Give the field `UNKNOWN`: how many of the `rows` have an unknown outcome."""
    counts, places = np.zeros(len(rows), np.int64), np.flatnonzero(_is_ever_unknown(data, outcomes))
    if len(places):
        some = rows.take(places)
        every, known = count_each(data, run, some, some & data.items.known(outcomes.take(places)))
        counts[places] = every - known
    return unknown_counts(data, outcomes, counts)


def _is_ever_unknown(data: Minable, outcomes: Ragged) -> Bools:
    has_gaps = (known_counts(data) < data.n_rows) & ~data.items.is_unknown
    if not has_gaps.any():
        return np.zeros(len(outcomes), bool)
    return outcomes.keep(has_gaps[outcomes.values]).lengths > 0


def known_rows(frame: pl.DataFrame, outcome: str, context: Context) -> pl.Expr:
    """Write `rows`, or `rows with a known rating` where only those are counted."""
    if UNKNOWN not in frame or frame[UNKNOWN].is_null().all():
        return pl.lit(context.rows)
    items = context.items
    nouns = items.words["variable"].str.strip_prefix("the ").fill_null(items.frame["column"])
    named = looked_up(pl.concat_list(outcome), nouns).list.unique(maintain_order=True)
    which = pl.when(pl.col(UNKNOWN).is_not_null()).then(" with a known " + named.list.join(" and "))
    return context.rows + which.fill_null("")


def left_out(frame: pl.DataFrame, field: str = UNKNOWN) -> pl.Expr:
    """Write `; 37 more have none`, or nothing."""
    if field not in frame or not frame[field].sum():
        return pl.lit("")
    count = pl.col(field)
    verb = pl.when(count == 1).then(pl.lit("has")).otherwise(pl.lit("have"))
    return pl.when(count > 0).then(pl.format("; {} more {} none", whole(count), verb)).fill_null("")
