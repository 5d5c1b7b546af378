"""Say which findings chance could have produced, given how many were tried."""

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats
from offbeat.engine.minable import Minable
from offbeat.kinds.base.miner import SIGNIFICANT, WEAK, Miner
from offbeat.kinds.base.pattern import Recountable
from offbeat.kinds.base.scope import Scope
from offbeat.stats.significance import holm, log_critical


def judged(miner: Miner, frame: pl.DataFrame) -> pl.DataFrame:
    """Add `evidence`, and `p_value` where there is a test."""
    test = miner.test(frame)
    if test is None:
        return frame.with_columns(evidence=pl.lit(SIGNIFICANT))
    passes = test.log_p <= log_critical(test.log_tests, miner.scope.alpha)
    passes[passes] = miner.confirms(frame.filter(passes))
    return _labelled(frame, test.log_p, passes)


def judged_on_holdout(
    kind: Recountable, scope: Scope, held_out: Minable, frame: pl.DataFrame
) -> tuple[pl.DataFrame, str]:
    """Replace the evidence by that of rows that the search never saw, and say so."""
    held = kind.recount(held_out, frame.select(*kind.identity, *kind.carried), scope.run)
    log_p = kind.log_p(held_out, held, scope.run)
    assert log_p is not None  # a kind with no test takes no holdout
    counts = held.select(pl.selectors.ends_with("count").name.prefix("holdout_"))
    note = (
        f"Mined on {scope.data.n_rows:,} rows. The evidence is from the other "
        f"{held_out.n_rows:,}, with Holm's correction."
    )
    return _labelled(frame, log_p, holm(log_p, scope.alpha)).with_columns(counts), note


def _labelled(frame: pl.DataFrame, log_p: Floats, significant: Bools) -> pl.DataFrame:
    evidence = pl.Series([WEAK, SIGNIFICANT]).gather(significant.astype(np.int8))
    return frame.with_columns(evidence=evidence, p_value=np.exp(log_p))
