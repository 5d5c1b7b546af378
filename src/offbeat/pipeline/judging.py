"""Say which findings chance or a simpler fact could have produced, given how many were tried."""

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats
from offbeat.engine.minable import Minable
from offbeat.kinds.base.listing import SIGNIFICANT, WEAK
from offbeat.kinds.base.miner import Miner
from offbeat.kinds.base.pattern import Pattern, Recountable
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.shared.strata import third_columns
from offbeat.pipeline.confounding import Judgement, judgement
from offbeat.stats.significance import holm, log_critical


def judged(miner: Miner, frame: pl.DataFrame) -> pl.DataFrame:
    """Add `evidence` by the kind's own test, and `p_value` where there is one."""
    test = miner.test(frame)
    if test is None:
        return frame.with_columns(evidence=pl.lit(SIGNIFICANT))
    log_tests, kind = test.log_tests, miner.finding
    if miner.scope.screening > 1 and isinstance(kind, Pattern):
        # Screening looked at every column, so each item was chosen from that many more.
        log_tests = log_tests + kind.items_of(frame).lengths * np.log(miner.scope.screening)
    critical = log_critical(log_tests, miner.scope.alpha)
    passes = test.log_p <= critical
    if test.confirms:
        passes[passes] = test.confirms(frame.filter(passes))
    frame = frame.with_columns(log_p=test.log_p, log_critical=critical)
    return _labelled(frame, test.log_p, passes)


def against_simpler_facts(
    kind: Pattern, scope: Scope, frame: pl.DataFrame, lists_weak: pl.Expr | bool = True
) -> tuple[pl.DataFrame, dict[str, Bools]]:
    """Judge again, by units, time and third columns. Also mark what is left with nothing to say.

    This only ever takes significance away, so the correction for the search still holds.
    """
    found = judgement(kind, frame, scope.data, scope, third_columns(scope))
    was_significant = (frame["evidence"] == SIGNIFICANT).to_numpy()
    is_explained = found.explained_by.is_not_null().to_numpy()
    frame = frame.with_columns(*found.fields(scope), unexplained=found.unexplained)
    if "log_critical" in frame:
        log_p = _overall(found, frame["log_p"].to_numpy())
        passes = was_significant & ~is_explained & (log_p <= frame["log_critical"].to_numpy())
        frame = _labelled(frame, log_p, passes)
    # What a third column explains is told as such, if its other links stand.
    is_told = is_explained & (found.log_p_further < 0)
    is_kept = frame.select((pl.col("evidence") == SIGNIFICANT) | lists_weak).to_series().to_numpy()
    return frame, {
        "too slight to matter": was_significant & found.is_slight,
        "that rest on a single case": found.n_units == 1,
        "that are not significant beside simpler facts": ~(is_kept | is_told),
    }


def judged_on_holdout(
    kind: Recountable, scope: Scope, held_out: Minable, frame: pl.DataFrame
) -> tuple[pl.DataFrame, str]:
    """Replace the evidence by that of rows that the search never saw, and say so."""
    held = kind.recount(held_out, frame.select(*kind.identity, *kind.carried), scope.run)
    log_p = kind.log_p(held_out, held, scope.run)
    assert log_p is not None  # a kind with no test takes no holdout
    explained_by = pl.repeat(None, frame.height, dtype=pl.String, eager=True)
    if isinstance(kind, Pattern) and (scope.unit or scope.stretches or not scope.all):
        found = judgement(kind, held, held_out, scope, [] if scope.all else third_columns(scope))
        log_p = found.by_cases(log_p) if scope.all else _overall(found, log_p)
        explained_by = found.explained_by
    elif scope.stretches:
        log_p = np.maximum(log_p, kind.log_p_in_time(held_out, held, scope.stretches, scope.run))
    is_explained = np.zeros(frame.height, bool)
    if "explained_by" in frame:
        is_explained = frame["explained_by"].fill_null(explained_by).is_not_null().to_numpy()
    counts = held.select(pl.selectors.ends_with("count").name.prefix("holdout_"))
    note = (
        f"Mined on {scope.data.n_rows:,} rows. The evidence is from the other "
        f"{held_out.n_rows:,}, with Holm's correction."
    )
    passes = holm(log_p, scope.alpha) & ~is_explained
    return _labelled(frame, log_p, passes).with_columns(counts), note


def _overall(found: Judgement, own_log_p: Floats) -> Floats:
    return found.by_cases(np.max([own_log_p, found.log_p, found.log_p_further], 0))


def _labelled(frame: pl.DataFrame, log_p: Floats, significant: Bools) -> pl.DataFrame:
    """A `log_p` of NaN is for a plain count, which has no test and so no evidence."""
    evidence = pl.Series([WEAK, SIGNIFICANT, None]).gather(
        np.where(np.isnan(log_p), 2, significant)
    )
    return frame.with_columns(evidence=evidence, p_value=pl.Series(np.exp(log_p), nan_to_null=True))
