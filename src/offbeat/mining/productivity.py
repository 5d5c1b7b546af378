"""Test that a rule beats every simpler rule for the same consequent (Webb, 2007)."""

from itertools import combinations

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ragged
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.findings.kinds.rules import outcomes
from offbeat.mining.pattern import count_each
from offbeat.stats.significance import log_p_values

_BATCH = 1 << 20  # comparisons at a time


def log_p_productive(data: Minable, rules: pl.DataFrame, run: Run) -> Floats:
    """Give each rule's worst p-value against the rules with part of its antecedent, or none."""
    count, covered, total, known = (
        rules[name].to_numpy()
        for name in ("count", "antecedent_count", "consequent_count", "known_count")
    )
    worst = log_p_values(count, covered, total, known)
    antecedents, consequents = Ragged.from_series(rules["antecedent"]), outcomes(rules)
    lengths = antecedents.lengths
    for length in np.unique(lengths).tolist():
        # The nearest rules come first, since a p-value of 1 there settles the matter.
        for size in range(length - 1, 0, -1):
            open_ = np.flatnonzero((lengths == length) & (worst < 0))
            if not len(open_):
                break
            subsets = list(combinations(range(length), size))
            step = max(1, _BATCH // len(subsets))
            for start in range(0, len(open_), step):
                places = open_[start : start + step]
                parts = antecedents.take(places).to_matrix(length)[:, subsets].reshape(-1, size)
                owners = np.repeat(places, len(subsets))
                outcome = consequents.take(owners)
                simpler = Ragged.from_matrix(parts) & data.items.known(outcome)
                holding, covering = count_each(data, run, simpler & outcome, simpler)
                log_p = log_p_values(count[owners], covered[owners], holding, covering)
                np.maximum.at(worst, owners, log_p)
    return worst
