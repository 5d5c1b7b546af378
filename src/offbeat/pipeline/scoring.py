"""One score for findings of every kind: how much each is worth telling.

It is a judgement of what readers find obvious, and no statistic. 1 is striking, and 0.5 is a good
ordinary link. docs/scan.md explains the terms.
"""

from functools import cache
from itertools import combinations
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints, Ragged
from offbeat.data.items import Subject
from offbeat.kinds.base.features import Features, of_outcomes, saturating
from offbeat.kinds.base.scope import Scope

T = TypeVar("T")


class Terms(NamedTuple, Generic[T]):
    """The logarithm of the score is a weighted sum of these. Each "log" is of a share."""

    constant: T
    effect: T  # log
    evidence: T  # log
    unexplained: T  # log: what simpler facts leave of it
    apart: T  # log: how little its columns go together anyway
    fault: T
    deviation: T
    common: T  # rises with the share of the rows that are at fault or deviate
    alone: T  # log: its share among all the deviations of its column. Some tables have hundreds
    conditions: T  # beyond the first
    edges: T  # of its ranges. Numbers nearly always move together
    outcome: T  # it foretells one
    summary: T  # it gives one's own figure for a group
    backwards: T  # the outcome is a condition
    alike: T  # two of its columns are named alike
    second_hand: T  # it names a total, whose links are those of its parts, or a single unit
    baskets: T  # which have no structure that a reader knows beforehand
    process: T


# Set by hand, not fitted.
WEIGHTS = Terms(
    constant=-0.7,
    effect=1.0,
    evidence=1.0,
    unexplained=0.7,
    apart=1.0,
    fault=0.7,
    deviation=1.3,
    common=-1.0,
    alone=0.3,
    conditions=-0.3,
    edges=-0.5,
    outcome=0.4,
    summary=1.3,
    backwards=-0.7,
    alike=-0.9,
    second_hand=-0.5,
    baskets=0.3,
    process=-1.0,
)
_SURE = 10  # −log p, at which evidence counts for a half
_COMMON = 0.03  # of the rows
_LEAST = 1e-12  # of a share, so that its logarithm is finite


def scores(features: Features, frame: pl.DataFrame, scope: Scope) -> Floats:
    terms = zip(WEIGHTS, terms_of(features, frame, scope), strict=True)
    return np.exp(sum((weight * term for weight, term in terms), np.zeros(frame.height))).round(9)


def among_rivals(own: Floats, columns: Ints, is_counted: Bools) -> Floats:
    """Give the term `alone` from scores without it. The best stays as high as the best was."""
    totals = np.bincount(columns, own * is_counted)[columns]
    shares = (own / totals.clip(_LEAST)).clip(_LEAST, 1)
    return np.asarray(
        shares * (own.max() / (own * shares**WEIGHTS.alone).max()) ** (1 / WEIGHTS.alone)
    )


def terms_of(features: Features, frame: pl.DataFrame, scope: Scope) -> Terms[Any]:
    n, items = frame.height, scope.data.items
    named = features.items
    if named is None:
        named = Ragged.from_lengths(np.zeros(n, int), np.empty(0, np.int32))
    is_deviation = np.greater(features.deviation, 0)
    weights = of_outcomes(scope, most=3)
    outcome = np.zeros(n) if features.outcome is None else weights[features.outcome]
    is_named = np.bincount(named.owners, weights[named.values] == 1, n) > 0
    ends = items.frame.select(pl.sum_horizontal(pl.col("low", "high").is_not_null())).to_series()
    # A range of the outcome is how a link speaks of it. To stray from one is seldom news.
    edges = ends.to_numpy() * items.is_range * ((weights == 0) | is_deviation.any())
    n_edges = np.bincount(named.owners, edges[named.values], n)
    close, alike, second_hand = _of_columns(named, features.outcome, scope)
    left = frame["unexplained"].to_numpy() if "unexplained" in frame else np.ones(n)
    if "explained_by" in frame:
        left = left * frame["explained_by"].is_null().to_numpy()
    # A plain link to the outcome is worth telling just because readers would believe it.
    is_believed = ((outcome == 1) & (named.lengths == 2)) | np.greater(features.summary, 0)
    p_value = frame["p_value"].fill_null(0).to_numpy() if "p_value" in frame else np.zeros(n)
    log_p = np.log(p_value.clip(1e-300))
    if "log_p" in frame:
        log_p = np.where(is_believed & (left == 0), frame["log_p"].to_numpy(), log_p)
    return Terms(
        constant=1.0,
        effect=_log(features.effect),
        evidence=_log(saturating(-log_p, _SURE)),
        unexplained=_log(np.where(is_believed, left.clip(0.4), left)),
        # What breaks a close link loses nothing by the closeness, nor does a group's outcome.
        apart=_log(1 - close * ~(is_deviation | ((outcome == 1) & (n_edges == 0)))),
        fault=1.0 * features.is_fault,
        deviation=features.deviation,
        common=np.log1p(features.share / _COMMON),
        alone=_log(frame["alone"].to_numpy()) if "alone" in frame else 0.0,
        conditions=np.maximum(features.conditions - 1.0, 0),
        edges=n_edges,
        outcome=outcome,
        summary=features.summary,
        backwards=1.0 * (is_named & (outcome < 1) & (features.outcome is not None)),
        alike=alike,
        second_hand=second_hand,
        baskets=float(
            scope.data.sort.sizes_vary and not (features.is_process or np.any(features.is_fault))
        ),
        process=float(features.is_process),
    )


def _log(share: Floats | float) -> Floats:
    return np.asarray(np.log(np.nan_to_num(share).clip(_LEAST)))


def _of_columns(named: Ragged, outcome: Ints | None, scope: Scope) -> Floats:
    """Say how close each one's columns are, if any are named alike, and if one is second-hand."""
    items, ties = scope.data.items, scope.ties
    if not (scope.data.sort.has_cells and len(named.values)):
        return np.zeros((3, len(named)))
    numbers = set(items.frame["column"].filter(items.is_range))

    @cache
    def are_alike(a: str, b: str) -> bool:
        return scope.schema.share("alike", a, b)

    def closeness(a: Subject, b: Subject) -> float:
        """A category seldom defines a number, however close they are."""
        is_mixed = (a[0] in numbers) != (b[0] in numbers)
        return float(
            1 - (1 - ties.closeness.get(frozenset((a, b)), 0)) ** (0.25 if is_mixed else 1)
        )

    def of(variables: list[int], y: int) -> tuple[float, bool, bool]:
        subjects = [items.subjects[one] for one in dict.fromkeys(variables)]
        pairs = [two for two in combinations(subjects, 2) if y < 0 or items.subjects[y] in two]
        return (
            max((closeness(*two) for two in pairs), default=0),
            any(are_alike(a[0], b[0]) for a, b in pairs),
            any(name in ties.derived or name in scope.unit for name, _ in subjects),
        )

    keys = (
        named.with_values(items.variable[named.values]).sorted().to_series("variables").to_frame()
    )
    keys = keys.with_columns(y=-1 if outcome is None else items.variable[outcome])
    distinct = keys.unique()
    places = keys.join(distinct.with_row_index(), keys.columns, maintain_order="left")["index"]
    values = np.array([of(*row) for row in distinct.iter_rows()], float)
    return np.asarray(values[places.to_numpy()].T)
