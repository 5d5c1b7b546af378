"""What each kernel is asked for, as plain data. They are named tuples because Numba takes those.

A search numbers its items by *rank*, their place in `Plan.order`, which is usually rarest first.
This file is hashed into the kernels' cache, so any edit here compiles them all again.
"""

from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np

from offbeat.engine import splits

# Arrays, with the type and the dimensions that a search is compiled for before its data is read.
Flags = Annotated[Any, np.bool_, 1]
Int32s = Annotated[Any, np.int32, 1]
Int64s = Annotated[Any, np.int64, 1]
Int64Matrix = Annotated[Any, np.int64, 2]
Reals = Annotated[Any, np.float64, 1]
RealMatrix = Annotated[Any, np.float64, 2]

ALL, CLOSED, MAXIMAL = range(3)  # values of `ItemsetGoal.kind`
NO_MEASURE, KULCZYNSKI, LIFT = range(3)  # values of `NegativeGoal.measure`
# Values of `Plan.keep`
NEVER = np.iinfo(np.int32).max  # no count is higher, since kernels count in 32 bits
FREQUENT = -1  # stands for the minimum count of the pattern with this item added
# Lowers a bound on leverage by far more than rounding can, so that rounding never costs a tie.
BOUND_SLACK = 1 - 1e-9


def example(kind: Any) -> Any:
    """Make a value of a field's type, or of a named tuple's."""
    if hasattr(kind, "_fields"):
        return kind(*map(example, kind.__annotations__.values()))
    if hasattr(kind, "__metadata__"):
        element, dimensions = kind.__metadata__
        return np.empty([0] * dimensions, element)
    return kind()


class Plan(NamedTuple):
    """What a search wants of each rank. A pattern grows only by ranks after its first.

    Each rank has its own `minimum`, which allows multiple minimum supports, as in MSApriori.
    """

    order: Int32s  # the item id
    minimum: Int32s  # the least count of a pattern that starts with it
    keep: Int32s  # the least count at which it is still counted where the pattern cannot take it
    marker: Int32s  # the rank that marks its column as unknown, or -1
    absent: Int32s  # ranks to count even where no row holds them
    base: Int32s  # ranks that every row holds, and that start every pattern
    keeps_earlier: bool  # False where every `keep` is NEVER
    lowest: int  # of all `minimum` and `keep`
    max_length: int


@dataclass(frozen=True)
class Kernel:
    """A compiled search, known by name so that asking for it imports no Numba."""

    entry: str  # `module:function`, under engine/kernels/
    fields: tuple[str, ...]  # of each record, beside its items
    split: splits.Split | None = None  # without one, it runs on one machine only
    size: int = 2  # about the seconds that it takes to compile, by which that work is shared out

    @property
    def name(self) -> str:
        return self.entry.replace(":", ".")


class ItemsetGoal(NamedTuple):
    kind: int
    targets: Flags  # by rank; an itemset needs one. Empty where any will do.
    counts: Int64s  # by rank
    max_spread: int  # between the counts of an itemset's items, or -1
    # If above 0, an itemset has several items, and is this many times as common as chance would
    # make its rarest and its commonest together. Needs a `max_spread`.
    min_lift: int
    n_rows: int


ITEMSETS = Kernel("itemsets:find_itemsets", ("count",), splits.ItemsetSplit(), size=3)


class RuleGoal(NamedTuple):
    negated: bool
    numerator: int  # of the least confidence
    denominator: int
    # By rank:
    least: Int64s  # the least count of a rule with this consequent, or NEVER
    totals: Int64s  # the rows in which it holds as a consequent
    known: Int64s  # the rows in which its column is known
    variable: Int32s  # see `Items.variable`
    # A rule needs `bound[0]` in leverage, if that is above 0. Threads raise it for each other
    # as they find `top` better rules.
    bound: Reals
    top: int
    rows_per_leverage: float  # no rule's count is below its leverage times this
    # By the antecedent's length. If not empty, rules that cannot be significant are left out.
    log_critical: Reals
    log_rows: float  # log(rows + 1), for `may_be_significant`


RULES = Kernel(
    "rules:find_rules",
    ("consequent", "count", "antecedent_count", "unknown_count"),
    splits.RuleSplit(BOUND_SLACK),
)


class AnomalyGoal(NamedTuple):
    """X usually comes with Y, and the rows of X that lack Y have the anomaly A."""

    numerator: int  # of the least confidence
    denominator: int
    min_anomaly_count: int
    can_be_usual: Flags  # by rank
    can_be_anomaly: Flags
    obvious: Int64s  # for each Y, the rank of an A that is not wanted with it, or -1


ANOMALIES = Kernel(
    "anomalies:find_anomalies",
    (
        *("usual", "anomaly", "usual_count", "other_count", "anomaly_count", "overlap_count"),
        "unknown_count",
    ),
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
    can_be_usual: Flags
    can_interact: Flags
    variable: Int32s  # see `Items.variable`
    checks_reference: bool
    reference_offsets: Int64s  # the catalogue of each Y followed by an I that is harmless alone
    references: Int32s


# A record's items are X and then I. `instead` is -1 where nothing in particular happens.
EXCEPTIONS = Kernel(
    "exceptions:find_exceptions",
    (
        *("usual", "instead", "n_unless", "usual_count", "antecedent_count", "unless_count"),
        *("exception_count", "instead_count", "unknown_count"),
    ),
    splits.ExceptionSplit(),
    size=4,
)


class NegativeGoal(NamedTuple):
    """Pairs of frequent itemsets, the *sides*, that seldom occur together."""

    n_rows: int
    offsets: Int64s  # the catalogue of sides
    ranks: Int32s
    longest: int  # the most items in a side
    # By side:
    ends: Int64s  # where the sides that it begins end
    counts: Int64s
    targeted: Flags
    propensities: Reals  # two sides are expected together at most their product's times; or empty
    turn: Int64s  # its place in `by_count`
    quota: Int64s  # how many of its pairs with a low measure to build, or -1 to skip it
    by_count: Int64s  # the sides, rarest first
    # By rank:
    single: Int64s  # the side that is this item alone
    variable: Int32s  # see `Items.variable`
    measure: int
    numerator: int  # of the highest measure that is low
    denominator: int
    summarises: bool  # whether to count each side's pairs with a low measure
    # By the sides' lengths. If not empty, every pair that may be significant is built.
    log_critical: RealMatrix


# The places of two sides, the rarer first. A summary has -1 on the right, and counts pairs.
NEGATIVE = Kernel(
    "negative:find_negative", ("left", "right", "count"), splits.NegativeSplit(), size=3
)


class MinimalRareGoal(NamedTuple):
    targets: Flags  # by rank; an itemset needs one
    frequent_offsets: Int64s  # the catalogue of frequent itemsets
    frequent: Int32s


MINIMAL_RARE = Kernel("rare:find_minimal", ("count",), splits.CountSplit())

SEARCHES = (ITEMSETS, RULES, ANOMALIES, EXCEPTIONS, NEGATIVE, MINIMAL_RARE)
