"""How much a rule is worth telling, beside findings of other kinds."""

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints, Ragged
from offbeat.kinds.base.links import Links
from offbeat.kinds.base.miner import ORDINARY
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.rules.finding import COUNTS
from offbeat.kinds.shared.counting import columns
from offbeat.kinds.shared.interest import is_outcome, novelty, saturating, unexplained

# The share of entropy at which a rule is half as telling as can be. Baskets are sparse.
_TELLING_IN_TABLES, _TELLING_IN_BASKETS = 0.05, 0.02
# Factors for a rule that:
_FURTHER_CONDITION = 0.95  # has a further condition; mild, since a subgroup takes several
_TO_OUTCOME, _FROM_OUTCOME, _TO_RANGE = 1.8, 0.5, 0.7
_AGAINST_TREND = 2  # has a condition that points the other way by itself
_MOST = 0.6  # however strong, a link comes after a clear reversal or exception
_EXPLAINED = 0.4  # the interest of an explained link to the outcome, which readers would believe


def rule_interest(frame: pl.DataFrame, scope: Scope) -> pl.Expr:
    """By the share of Y's entropy that X removes in its rows: Smyth and Goodman's J-measure."""
    count, covered, total, known = columns(frame, *COUNTS)
    j_measure = covered / known * _cross_entropy(count, covered, total / known)
    j_measure -= covered / known * _cross_entropy(count, covered, count / covered)
    entropy, half = _cross_entropy(total, known, total / known), _TELLING_IN_TABLES
    x, y = (Ragged.from_series(frame[name]) for name in ("antecedent", "consequent"))
    outcome, first = is_outcome(scope), y.values[y.offsets[:-1]]
    factors = _FURTHER_CONDITION ** (x.lengths - 1)
    if scope.data.sort.sizes_vary:  # either item may be the rare one, and the surer way round wins
        entropy = np.minimum(entropy, _cross_entropy(covered, known, covered / known))
        factors, half = factors**4 * (count / covered) ** 0.1 * 1.5, _TELLING_IN_BASKETS
    else:
        is_from, is_to = x.keep(outcome[x.values]).lengths > 0, outcome[first]
        cases = [is_to, is_from, scope.data.items.is_range[first]]
        factors *= np.select(cases, [_TO_OUTCOME, _FROM_OUTCOME, _TO_RANGE], 1)
        # What drives the outcome is wanted even where it is close to it.
        factors *= np.where(
            is_to, *(novelty(x & y, scope, outcome=first, tight=t) for t in (True, False))
        )
        factors[is_to] *= np.where(_is_against_trend(frame.filter(is_to), scope), _AGAINST_TREND, 1)
    strength = saturating(pl.lit(pl.Series(j_measure / entropy.clip(1e-12))), half)
    direct = (
        ORDINARY
        * strength
        * pl.Series(factors)
        * unexplained() ** pl.Series(np.where(outcome[first], 0.1, 0.5))
    )
    direct = _MOST * (direct / _MOST).tanh()
    if "explained_by" not in frame:
        return direct
    is_told = pl.Series(outcome[first] & (x.lengths == 1))
    return pl.when(pl.col("explained_by").is_null()).then(direct).otherwise(_EXPLAINED * is_told)


def _cross_entropy(count: Ints, total: Ints, share: Floats) -> Floats:
    logs = np.log(np.array([share, 1 - share]).clip(1e-300))
    return np.asarray(-(count * logs[0] + (total - count) * logs[1]) / total)


def _is_against_trend(frame: pl.DataFrame, scope: Scope) -> Bools:
    """Mark the rules with a condition under which Y is, overall, clearly rarer than elsewhere."""
    x, y = (Ragged.from_series(frame[name]) for name in ("antecedent", "consequent"))
    y = y.take(x.owners)
    links = Links.of(Ragged.singles(x.values), y, among=scope.data.items.known(y))
    queries, places = links.margins().distinct()
    rows, given, outcome, both = scope.data.count(queries, scope.run)[places].reshape(4, -1)
    is_against = 1.5 * both * (rows - given - outcome + both) < (given - both) * (outcome - both)
    return x.keep(is_against).lengths > 0
