"""Values that a gap parts from the rest of their column, where a long tail would have none."""

from itertools import islice

import numpy as np
import polars as pl

from offbeat.constraints.profile import Profile
from offbeat.data.arrays import Floats, Ints

MOST_APART = 0.02  # of the rows: more are a second population
_TAIL = 20  # rows, at least, that show how the tail thins out
_SURPRISE = 8  # −log of the chance of such a gap in that tail
_FEWEST_PEERS = 5
_MOST_GROUPINGS, _EXAMINED = 30, 5_000  # columns that are tried for peers, and rows for each
_NARROWER = 0.25  # of a column's variance, that good peers leave


def upper_limit(values: Floats, least_gap: float, least: float = -np.inf) -> float:
    """Give the point above which some of these rising values stand apart, or else would.

    A tail is taken to thin out exponentially, at the rate that the rows below the gap show (Hill,
    1975). The gap below the k highest values, times k, is then exponential too (Rényi, 1953).
    Those above the limit are typically over `least`.
    """
    n_tail = min(max(_TAIL, int(MOST_APART * len(values))), len(values) // 2)
    top = values[::-1][: 2 * n_tail + 1]
    n_above = np.arange(max(int(MOST_APART * len(values)), 2) + 1)
    sums = np.append(0, top.cumsum())
    thinning = (sums[n_above + n_tail] - sums[n_above]) / n_tail - top[n_above + n_tail]
    gaps = np.append(0, -np.diff(top))[n_above]
    n_distinct = np.cumsum(gaps > 0).clip(1)
    needed = np.maximum(_SURPRISE * thinning / n_distinct, least_gap)
    is_apart = (gaps >= needed) & (top[(n_above - 1).clip(0) // 2] >= least)
    k = int(np.flatnonzero(is_apart).max(initial=0))
    return float(top[k] + needed[k] * 0.999 if k else max(top[0] + needed[0], least))


def peers_of(profile: Profile, logs: Floats) -> str | None:
    """Name the category within whose values these are far closer, as one product's prices are."""
    rows = np.flatnonzero(np.isfinite(logs))
    rows = rows[:: max(len(rows) // _EXAMINED, 1)]
    own, left = logs[rows].clip(*np.quantile(logs[rows], [0.01, 0.99])), {}
    for name in _groupings(profile):
        codes, counts, _ = profile.coded(name)
        if len(counts) > 1 and 2 * counts[counts >= _FEWEST_PEERS].sum() > profile.n_rows:
            groups = codes[rows] + 1
            sizes = np.bincount(groups)
            errors = own - (np.bincount(groups, own) / sizes.clip(1))[groups]
            left[name] = (errors**2).sum() / max(len(rows) - np.count_nonzero(sizes), 1)
    best = min(left, key=left.__getitem__, default=None)
    return best if best is not None and left[best] < _NARROWER * own.var() else None


def are_one_group(profile: Profile, rows: Ints) -> bool:
    """Whether several rows share a value of a category that few others have, such as a country."""
    for name in _groupings(profile) if len(rows) > 1 else ():
        codes, counts, _ = profile.coded(name)
        [group, *others] = np.unique(codes[rows])
        if not others and group >= 0 and counts[group] <= 2 * MOST_APART * profile.n_rows:
            return True
    return False


def _groupings(profile: Profile) -> list[str]:
    names = (name for name in profile.names if profile.columns[name].kind == "category")
    return list(islice(names, _MOST_GROUPINGS))


def typical_by_group(values: Floats, groups: Ints) -> Floats:
    """Give each row its group's median, or NaN where the group is unknown or too small."""
    value = pl.col("value")
    frame = pl.DataFrame({"value": pl.Series(values, nan_to_null=True), "group": groups})
    is_enough = (value.count() >= _FEWEST_PEERS).over("group") & (pl.col("group") >= 0)
    return (
        frame.select(pl.when(is_enough).then(value.median().over("group"))).to_series().to_numpy()
    )
