"""The verdict on a saved finding: is it still what it was?"""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats
from offbeat.findings.section import Section
from offbeat.kinds.base.changes import UNTESTED, Change
from offbeat.kinds.base.pattern import Recountable
from offbeat.kinds.shared.unknowns import UNKNOWN, left_out

# A finding was saved for being the best of many, so it is expected to be somewhat weaker. That is
# why the level is far below the usual 5%.
_LOG_ALPHA = math.log(0.001)
_SAVED = pl.selectors.matches(r"^(\w*count|confidence|support|expected|correlation\w*|shift)$")


def rechecked(
    kind: Recountable, section: Section, then_rows: int, now: pl.DataFrame, now_rows: int,
    obstacle: pl.Series,
) -> pl.DataFrame:  # fmt: skip
    """Add the saved counts, the `verdict`, its `reason`, and the `changes` that it rests on."""
    then = section.frame
    frames = (
        then.with_columns(rows=pl.lit(then_rows, pl.Int64)),
        now.with_columns(rows=pl.lit(now_rows, pl.Int64)),
    )
    changes, clustering = kind.changes(frames, section.parameters), _rows_per_unit(kind, frames)
    main = [one for one in changes if one.is_main]
    fails = [pl.Series(one.is_weaker & (one.log_p / clustering <= _LOG_ALPHA)) for one in changes]
    failure = pl.coalesce(
        pl.when(own).then(_then_and_now(one) + f", {one.failure}")
        for one, own in zip(changes, fails, strict=True)
    )
    drawn = (
        pl.when(own | one.is_main).then(_figures(one))
        for one, own in zip(changes, fails, strict=True)
    )
    is_sound = pl.Series(np.all([one.is_enough & ~one.is_weaker for one in main], axis=0))
    told = _joined(list(map(_then_and_now, main)))
    before = _joined([one.name + " was " + pl.lit(one.then) for one in main])
    is_untested = pl.Series(np.all([one.now == UNTESTED for one in main], axis=0))
    cases = (
        (obstacle.is_not_null(), "unclear", pl.lit(obstacle) + "; " + before),
        (failure.is_not_null(), "fails", failure),
        (is_sound, "holds", told),
        (
            pl.lit(True),
            "unclear",
            told
            + pl.when(is_untested)
            .then(pl.lit(""))
            .otherwise(pl.lit("; the rows are too few to tell")),
        ),
    )
    kept = then.select(_SAVED - pl.selectors.starts_with("holdout_", "saved_", "unit_"))
    return now.with_columns(
        kept.select(pl.all().name.prefix("saved_")),
        verdict=pl.coalesce(pl.when(is_so).then(pl.lit(word)) for is_so, word, _ in cases),
        reason=pl.coalesce(pl.when(is_so).then(why) for is_so, _, why in cases) + _basis(then, now),
        changes=pl.concat_list(drawn).list.drop_nulls(),
    )


def _basis(then: pl.DataFrame, now: pl.DataFrame) -> pl.Expr:
    """End a reason with the rows that its shares leave out, if any are."""
    counts = [pl.lit(frame[UNKNOWN]) for frame in (then, now) if UNKNOWN in frame]
    has_unknown = pl.any_horizontal(False, *(count > 0 for count in counts))
    basis = " (of the rows with a known outcome" + left_out(now) + ")"
    return pl.when(has_unknown).then(basis).otherwise(pl.lit(""))


def _then_and_now(change: Change) -> pl.Expr:
    return change.name + " was " + pl.lit(change.then) + " and is now " + pl.lit(change.now)


def _figures(change: Change) -> pl.Expr:
    return pl.struct(
        name=pl.lit(change.name),
        then=pl.lit(change.then),
        now=pl.lit(change.now),
        then_value=pl.lit(pl.Series(change.values[0])),
        now_value=pl.lit(pl.Series(change.values[1])),
        is_share=pl.lit(change.is_share),
    )


def _joined(clauses: Sequence[pl.Expr]) -> pl.Expr:
    return pl.concat_str(clauses, separator="; ")


def _rows_per_unit(kind: Recountable, frames: Sequence[pl.DataFrame]) -> Floats:
    """A customer's rows come and go together, so the evidence is divided by their number."""
    ratios = [np.ones(frames[0].height)]
    for frame in frames:
        for cases in {"unit_count", "sequence_count"} & set(frame.columns):
            ratios.append((frame[kind.size] / frame[cases].clip(1)).fill_null(1).to_numpy())
    return np.asarray(np.max(ratios, axis=0))
