"""What each kernel is asked for, as plain data. They are named tuples because Numba takes those.

A search numbers its items by *rank*, their place in `Plan.order`, which is usually rarest first.
This file is hashed into the kernels' cache, so any edit here compiles them all again.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from offbeat.engine import splits

Array = Any  # of machine numbers

ALL, CLOSED, MAXIMAL = range(3)  # values of `ItemsetGoal.kind`
NO_MEASURE, KULCZYNSKI, LIFT = range(3)  # values of `NegativeGoal.measure`
# Values of `Plan.keep`
NEVER = np.iinfo(np.int32).max  # no count is higher, since kernels count in 32 bits
FREQUENT = -1  # stands for the minimum count of the pattern with this item added
# Lowers a bound on leverage by far more than rounding can, so that rounding never costs a tie.
BOUND_SLACK = 1 - 1e-9


class Plan(NamedTuple):
    """What a search wants of each rank. A pattern grows only by ranks after its first.

    Each rank has its own `minimum`, which allows multiple minimum supports, as in MSApriori.
    """

    order: Array  # the item id
    minimum: Array  # the least count of a pattern that starts with it
    keep: Array  # the least count at which it is still counted where the pattern cannot take it
    marker: Array  # the rank that marks its column as unknown, or -1
    absent: Array  # ranks to count even where no row holds them
    base: Array  # ranks that every row holds, and that start every pattern
    keeps_earlier: bool  # False where every `keep` is NEVER
    lowest: int  # of all `minimum` and `keep`
    max_length: int


@dataclass(frozen=True)
class Kernel:
    """A compiled search, known by name so that asking for it imports no Numba."""

    entry: str  # `module:function`, under engine/kernels/
    fields: tuple[str, ...]  # of each record, beside its items
    split: splits.Split | None = None  # without one, it runs on one machine only


class ItemsetGoal(NamedTuple):
    kind: int
    targets: Array  # by rank; an itemset needs one. Empty where any will do.
    counts: Array  # by rank
    max_spread: int  # between the counts of an itemset's items, or -1
    # If above 0, an itemset has several items, and is this many times as common as chance would
    # make its rarest and its commonest together. Needs a `max_spread`.
    min_lift: int
    n_rows: int


ITEMSETS = Kernel("itemsets:find_itemsets", ("count",), splits.ItemsetSplit())


class RuleGoal(NamedTuple):
    negated: bool
    numerator: int  # of the least confidence
    denominator: int
    # By rank:
    least: Array  # the least count of a rule with this consequent, or NEVER
    totals: Array  # the rows in which it holds as a consequent
    known: Array  # the rows in which its column is known
    variable: Array  # see `Items.variable`
    # A rule needs `bound[0]` in leverage, if that is above 0. Threads raise it for each other
    # as they find `top` better rules.
    bound: Array
    top: int
    rows_per_leverage: float  # no rule's count is below its leverage times this
    # By the antecedent's length. If not empty, rules that cannot be significant are left out.
    log_critical: Array
    log_rows: float  # log(rows + 1), for `may_be_significant`


RULES = Kernel(
    "rules:find_rules", ("consequent", "count", "antecedent_count"), splits.RuleSplit(BOUND_SLACK)
)


class AnomalyGoal(NamedTuple):
    """X usually comes with Y, and the rows of X that lack Y have the anomaly A."""

    numerator: int  # of the least confidence
    denominator: int
    min_anomaly_count: int
    can_be_usual: Array  # by rank
    can_be_anomaly: Array
    obvious: Array  # for each Y, the rank of an A that is not wanted with it, or -1


ANOMALIES = Kernel(
    "anomalies:find_anomalies",
    ("usual", "anomaly", "usual_count", "other_count", "anomaly_count", "overlap_count"),
    splits.AnomalySplit(),
)


class ExceptionGoal(NamedTuple):
    """X usually comes with Y, unless the itemset I is there too."""

    numerator: int  # of the least confidence of X → Y
    denominator: int
    exception_numerator: int  # of X I → ¬Y
    exception_denominator: int
    min_exception_count: int
    max_unless: int
    extends_exceptions: bool  # whether an I that is an exception already may grow
    is_table: bool
    # By rank:
    can_be_usual: Array
    can_interact: Array
    variable: Array  # see `Items.variable`
    checks_reference: bool
    reference_offsets: Array  # the catalogue of each Y followed by an I that is harmless alone
    references: Array


# A record's items are X and then I. `instead` is -1 where nothing in particular happens.
EXCEPTIONS = Kernel(
    "exceptions:find_exceptions",
    (
        *("usual", "instead", "n_unless", "usual_count", "antecedent_count", "unless_count"),
        *("exception_count", "instead_count"),
    ),
    splits.ExceptionSplit(),
)


class NegativeGoal(NamedTuple):
    """Pairs of frequent itemsets, the *sides*, that seldom occur together."""

    n_rows: int
    offsets: Array  # the catalogue of sides
    ranks: Array
    longest: int  # the most items in a side
    # By side:
    ends: Array  # where the sides that it begins end
    counts: Array
    targeted: Array
    propensities: Array  # two sides are expected together at most their product's times; or empty
    turn: Array  # its place in `by_count`
    quota: Array  # how many of its pairs with a low measure to build, or -1 to skip it
    by_count: Array  # the sides, rarest first
    # By rank:
    single: Array  # the side that is this item alone
    variable: Array  # see `Items.variable`
    measure: int
    numerator: int  # of the highest measure that is low
    denominator: int
    summarises: bool  # whether to count each side's pairs with a low measure
    # By the sides' lengths. If not empty, every pair that may be significant is built.
    log_critical: Array


# The places of two sides, the rarer first. A summary has -1 on the right, and counts pairs.
NEGATIVE = Kernel("negative:find_negative", ("left", "right", "count"), splits.NegativeSplit())


class MinimalRareGoal(NamedTuple):
    targets: Array  # by rank; an itemset needs one
    frequent_offsets: Array  # the catalogue of frequent itemsets
    frequent: Array


MINIMAL_RARE = Kernel("rare:find_minimal", ("count",), splits.CountSplit())
