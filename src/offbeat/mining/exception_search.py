"""Search for every exception rule that meets the thresholds."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints, Ragged
from offbeat.engine import goals
from offbeat.engine.catalogue import as_ranks, dictionary_order
from offbeat.engine.search import Search, too_many
from offbeat.errors import LimitError
from offbeat.mining.dominant import Dominant
from offbeat.mining.own_thresholds import OwnThresholds
from offbeat.mining.rule_search import RuleSearch
from offbeat.mining.scope import Scope

_ADVICE = "Raise --min-support or --min-exception-count, or lower --max-antecedent or --max-unless."
COUNTS = (
    "usual_count",
    "antecedent_count",
    "unless_count",
    "exception_count",
    "reference_count",
    "reference_exception_count",
)


@dataclass(frozen=True)
class Unless:
    """The thresholds of X I → ¬Y, and of the reference rule I → ¬Y."""

    min_count: int
    confidence: Fraction
    max_reference: Fraction
    max_length: int


def search_exceptions(scope: Scope, dominant: Dominant, unless: Unless) -> pl.DataFrame:
    data, is_table = scope.data, scope.data.layout == "table"
    least = min(unless.min_count, data.n_rows + 1)
    # What happens instead may be rarer than the exceptions are.
    plan, firsts = dominant.plan(scope, 1 if is_table else least // 2 + 1)
    references = _references(scope, dominant, unless, plan.order)
    goal = goals.ExceptionGoal(
        *dominant.confidence.as_integer_ratio(),
        *unless.confidence.as_integer_ratio(),
        min_exception_count=least,
        max_unless=min(unless.max_length, max(len(plan.order), 1)),
        extends_exceptions=scope.all,
        is_table=is_table,
        can_be_usual=scope.targets[plan.order],
        can_interact=scope.allowed[plan.order],
        variable=data.items.variable[plan.order],
        checks_reference=unless.max_reference < 1,
        reference_offsets=references.offsets,
        references=references.values,
    )
    search = Search(goals.EXCEPTIONS, plan, goal, firsts, "exception rules", _ADVICE)
    itemsets, fields = data.search(search, scope.run)
    starts = itemsets.offsets[1:] - fields["n_unless"]
    in_unless = np.arange(len(itemsets.values)) >= np.repeat(starts, itemsets.lengths)
    named = pl.col("instead") >= 0
    return pl.DataFrame(fields).select(
        itemsets.keep(~in_unless).to_series("antecedent"),
        pl.col("usual").cast(pl.Int32),
        itemsets.keep(in_unless).to_series("unless"),
        pl.when(named).then(pl.col("instead").cast(pl.Int32)),
        *COUNTS[:4],
        pl.when(named).then("instead_count"),
    )


def _references(scope: Scope, dominant: Dominant, unless: Unless, order: Ints) -> Ragged:
    """Catalogue each Y with each I that is harmless alone, which is the rule I → Y."""
    if unless.max_reference == 1:
        return Ragged.from_lists([])
    confidence = 1 - unless.max_reference
    least = min(math.ceil(unless.min_count * confidence / unless.max_reference), 2**31 - 1)
    usual = scope.targets & (scope.data.item_counts >= dominant.min_count)
    wide = replace(scope.roomy(), targets=usual)
    search = RuleSearch(wide, least, confidence, unless.max_length, 1, False, OwnThresholds.of())
    try:
        rules = search.everything()
    except LimitError:
        advice = "Raise --min-exception-count, lower --max-unless, or give a --target."
        raise too_many("candidates for I", advice, wide.run) from None
    rules = rules.filter(pl.col("antecedent_count") - pl.col("count") >= unless.min_count)
    y, i = (as_ranks(Ragged.from_series(rules[n]), order) for n in ("consequent", "antecedent"))
    keys = y & i
    return keys.take(dictionary_order(keys))
