"""Items that are on exactly the same rows, as those of one large order that is placed thrice.

Any two of them make a pair and a rule, so 4,500 make ten million, which all say one thing.
"""

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools
from offbeat.data.hashing import LONG_ROW, fingerprint_sums
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run

_KEPT = 2  # of each set, so that the set itself is still found, once
_FEWEST_ROWS = 2  # the items of a single basket make no pattern


def spare_items(data: Minable, allowed: Bools, targets: Bools) -> tuple[Bools, tuple[str, ...]]:
    """Mark the items that others stand for, and say so. A set that one finding can name stays."""
    counts, spare = data.item_counts, np.zeros(len(allowed), bool)
    ids = np.flatnonzero(allowed & (counts >= _FEWEST_ROWS))
    if np.unique(counts[ids], return_counts=True)[1].max(initial=0) <= LONG_ROW:
        return spare, ()
    n_items = len(allowed)
    in_long_rows, fingerprints = data.merged(
        lambda part, _: fingerprint_sums(part.rows, n_items), Run(1)
    )
    ids = ids[in_long_rows[ids] == counts[ids]]
    items = pl.DataFrame({"id": ids, "rows": fingerprints[ids], "target": targets[ids]})
    items = items.filter(pl.len().over("rows") > LONG_ROW)
    if items.is_empty():
        return spare, ()
    spare[items.filter(pl.int_range(pl.len()).over("rows", "target") >= _KEPT)["id"]] = True
    sets = items["rows"].n_unique()
    which = "are on exactly the same rows" + (f", in {sets:,} sets" if sets > 1 else "")
    each = "each set" if sets > 1 else "them all"
    return spare, (f"{items.height:,} items {which}, so two of them stand for {each}.",)
