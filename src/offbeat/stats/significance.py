"""Tests, intervals, and corrections that keep the chance of any false finding under α."""

import math

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints

ALPHA = 0.05  # the customary chance of any false finding
SLIGHT = math.log(1.5)  # an odds ratio below this is the usual mark of less than a small effect
Z = 1.959963984540054  # the normal quantile of a 95% interval


def log_p_values(both: Ints, left: Ints, right: Ints, rows: Ints) -> Floats:
    """Fisher's exact test, one-sided: do two sets of rows overlap more than by chance?"""
    from offbeat.engine.kernels import fisher

    cells = np.broadcast_arrays(both, left - both, right - both, rows - left - right + both)
    out = np.empty(len(both))
    fisher.log_p_values(np.column_stack(cells).astype(np.int64), out)
    return out


def log_p_both_ways(both: Ints, left: Ints, right: Ints, rows: Ints, is_high: Bools) -> Floats:
    """Fisher's exact test, two-sided: twice the tail that the overlap lies in."""
    both, right = np.where(is_high, [both, right], [left - both, rows - right])
    return np.asarray(log_p_values(both, left, right, rows) + np.log(2)).clip(max=0)


def log_p_beyond_main_effects(count: Ints, total: Ints, counts: Ints, totals: Ints) -> Floats:
    """Is a share higher than two conditions predict, if their log odds simply add up?

    `counts` of `totals` have three lines: the first condition alone, the second alone, and neither.
    The prediction is tested as a sample of the size that has its precision. Where it goes less
    than half the way from the higher of the two to the share, it accounts for nothing, and p is 0.
    """
    hits, misses = counts + 0.5, totals - counts + 0.5
    a, b, neither = np.log(hits / misses)
    # A share of nearly 0 with neither would predict certainty from the mildest of effects.
    neither = np.maximum(neither, np.minimum(a, b) - math.log(10))
    share = 1 / (1 + np.exp(neither - a - b))
    size = 1 / (share * (1 - share) * (1 / hits + 1 / misses).sum(axis=0)).clip(1e-9)
    size, expected = np.ceil(size).astype(np.int64), np.round(size * share).astype(np.int64)
    log_p = log_p_values(count, total, count + expected, total + size)
    alone = (hits / (hits + misses))[:2].max(axis=0)
    return np.where(2 * (share - alone) * total >= count - alone * total, log_p, -np.inf)


def log_normal_tail(z: Floats) -> Floats:
    from scipy import special

    return np.asarray(special.log_ndtr(-z))


def wilson(count: pl.Expr, total: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """Wilson's 95% interval for a share. With no rows it runs from 0 to 1."""
    centre = count + Z**2 / 2
    radius = Z * (count * (total - count) / total.clip(1) + Z**2 / 4).sqrt()
    low = pl.when(count > 0).then((centre - radius) / (total + Z**2)).otherwise(0.0)
    high = pl.when(count < total).then((centre + radius) / (total + Z**2)).otherwise(1.0)
    return low, high


def log_itemsets(variables: Ints, max_length: int) -> Floats:
    """Count, for each length from 0, the itemsets that take no two items from one variable.

    `variables` gives each item's variable. The counts end at the longest length there is.
    """
    sizes, n_variables = np.unique(np.unique(variables, return_counts=True)[1], return_counts=True)
    counts = np.full(min(max_length, n_variables.sum()) + 1, -np.inf)
    counts[0] = 0
    for size, n in zip(sizes.tolist(), n_variables.tolist(), strict=True):
        before, ways = counts.copy(), 0.0
        for taken in range(1, min(n, len(counts) - 1) + 1):
            ways += math.log(size * (n - taken + 1) / taken)
            counts[taken:] = np.logaddexp(counts[taken:], before[:-taken] + ways)
    return counts


def log_layered_tests(variables: Ints, max_length: int, outcomes: int, shortest: int = 1) -> Floats:
    """Count the tests that α is shared among, by the antecedent's length (Webb, 2008).

    Each length gets an equal part of α, shared among all the patterns of that length that could
    have been found: every antecedent, with each of `outcomes`.
    """
    antecedents = log_itemsets(variables, max_length)
    layers = max(len(antecedents) - shortest, 1)
    return math.log(layers * max(outcomes, 1)) + antecedents


def log_critical(log_tests: Floats, alpha: float) -> Floats:
    """Bonferroni's correction: give the highest log p that is significant."""
    return math.log(alpha) - log_tests


def holm(log_p: Floats, alpha: float) -> Bools:
    """Say which hypotheses Holm's step-down procedure accepts as findings."""
    order = np.argsort(log_p, kind="stable")
    passes = log_p[order] <= np.log(alpha / np.arange(len(log_p), 0, -1))
    accepted = np.empty(len(log_p), bool)
    accepted[order] = np.logical_and.accumulate(passes)
    return accepted
