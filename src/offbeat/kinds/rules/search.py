"""Search for rules: all that meet the thresholds, or the strongest by leverage."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints, Ragged
from offbeat.engine import goals
from offbeat.engine.goals import FREQUENT, NEVER
from offbeat.engine.search import Search, make_plan, too_many
from offbeat.kinds.base.frequent import frequent_itemsets
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.base.thresholds import RULE_ADVICE, reaches
from offbeat.kinds.rules.finding import COUNTS, Rule, with_table
from offbeat.kinds.shared.counting import known_counts
from offbeat.kinds.shared.own_thresholds import OwnThresholds
from offbeat.kinds.shared.unknowns import UNKNOWN
from offbeat.stats.measures import MEASURES

_LEVERAGE = MEASURES["leverage"]
_BATCH = 1 << 20  # rules recounted at a time, which bounds memory


@dataclass(frozen=True, eq=False)
class RuleSearch:
    scope: Scope
    min_count: int
    confidence: Fraction
    max_antecedent: int | None
    max_consequent: int
    negated: bool
    own: OwnThresholds
    # By the antecedent's length. With these, rules that cannot be significant may be left out.
    log_critical: Floats | None = None

    def everything(self, min_leverage: float = 0.0) -> pl.DataFrame:
        """Give the rules that meet the thresholds, and `min_leverage` if that is above 0."""
        if self.max_consequent == 1 and not self.own:
            frame = self._single(0, min_leverage)
        else:
            frame = self._with_larger_consequents()
        return frame.filter(_LEVERAGE.ge(min_leverage)) if min_leverage > 0 else frame

    def strongest(self, top: int, bound: float = 0.0) -> Iterator[tuple[pl.DataFrame, bool]]:
        """Give ever more of the rules with the most leverage, and whether they are all there is.

        `bound` is a leverage that at least `top` rules are known to reach.
        """
        search = replace(self, scope=self.scope.roomy())
        if self.max_consequent > 1 and not self.own:
            # Leverage is at most the count's share of the known rows, so a count bounds it.
            known = max(int(known_counts(self.scope.data)[self.scope.targets].min()), 1)
            count = known // 5
            while count > self.min_count:
                yield replace(search, min_count=count).everything(count / known), False
                count = count * 2 // 3
        elif not self.own:
            while True:
                frame = search._single(min(top, search.scope.run.max_results), bound)
                bound = kth_leverage(frame, top)
                if bound <= 0:
                    yield frame, True
                    return
                yield frame.filter(_LEVERAGE.ge(bound)), False
                top, bound = top * 8, 0.0
        yield search.everything(), True

    def _single(self, top: int, bound: float) -> pl.DataFrame:
        """Search for rules with one item in the consequent."""
        scope, data = self.scope, self.scope.data
        known = known_counts(data)
        totals = known - data.item_counts if self.negated else data.item_counts
        least = np.full(len(known), min(self.min_count, NEVER))
        if self.log_critical is not None:
            least = np.maximum(least, _least_significant(totals, known, self.log_critical[1:]))
        wanted = scope.targets & (data.item_counts >= self.min_count) & (totals >= least)
        wanted &= least <= data.item_counts[scope.allowed].max(initial=0)
        minimum = int(least[wanted].min(initial=NEVER))
        counted = scope.frequent(self.min_count if self.negated else minimum)
        order = np.concatenate([np.flatnonzero(data.items.is_unknown), counted])
        keep = np.where(wanted, 0 if self.negated else FREQUENT, NEVER)
        keep[data.items.is_unknown] = 0
        firsts = np.flatnonzero(scope.allowed[order] & (data.item_counts[order] >= minimum))
        goal = goals.RuleGoal(
            self.negated,
            *self.confidence.as_integer_ratio(),
            least=np.where(wanted, least, NEVER)[order],
            totals=totals[order],
            known=known[order],
            variable=data.items.variable[order],
            bound=np.array([bound]),
            top=top,
            rows_per_leverage=float(
                (known * (known / np.maximum(known - totals, 1)))[wanted].min(initial=NEVER)
            ),
            log_critical=np.empty(0) if self.log_critical is None else self.log_critical,
            log_rows=float(np.log(data.n_rows + 1)),
        )
        plan = make_plan(order, minimum, keep[order], data.items.unknown_item, self.max_antecedent)
        # The commonest items raise a bound soonest.
        firsts = firsts[::-1] if top else firsts
        search = Search(goals.RULES, plan, goal, firsts, "rules", RULE_ADVICE)
        records = data.search(search, scope.run)
        consequent = records.fields["consequent"]
        columns = (
            records.itemsets.to_series(),
            Ragged.singles(consequent).to_series(),
            np.full(len(consequent), self.negated),
            *(records.fields[name] for name in COUNTS[:2]),
            totals[consequent],
            known[consequent],
        )
        frame = pl.DataFrame(dict(zip(Rule.identity + COUNTS, columns, strict=True)))
        return frame.with_columns(pl.Series(UNKNOWN, records.fields[UNKNOWN]))

    def _with_larger_consequents(self) -> pl.DataFrame:
        """Move items one at a time from antecedent to consequent, which never raises confidence."""
        scope = self.scope
        longest = self.max_antecedent and self.max_antecedent + self.max_consequent - 1
        if self.own:
            minimums = self.own.minimums(scope.data, self.min_count)
            spread = self.own.spread(scope.data.n_rows)
            itemsets = frequent_itemsets(scope, minimums, "all", longest and longest + 1, spread)
            none = pl.lit([], pl.List(pl.Int32))
            level = self._moved(itemsets.select(antecedent="items", consequent=none), 0)
        else:
            level = replace(self, max_antecedent=longest, log_critical=None)._single(0, 0.0)
        levels = [level]
        while len(levels) < self.max_consequent and levels[-1].height:
            levels.append(self._moved(levels[-1], sum(level.height for level in levels)))
        frame = pl.concat(levels)
        if self.max_antecedent is None:
            return frame
        return frame.filter(pl.col("antecedent").list.len() <= self.max_antecedent)

    def _moved(self, rules: pl.DataFrame, n_found: int) -> pl.DataFrame:
        """Give the confident rules with one more item moved to the consequent, each once."""
        scope, parts = self.scope, []
        rules = rules.filter(pl.col("antecedent").list.len() > 1)
        step = max(1, _BATCH // int(rules["antecedent"].list.len().to_numpy().max(initial=1)))
        for start in range(0, max(rules.height, 1), step):
            x, y = (
                Ragged.from_series(rules[name].slice(start, step)) for name in Rule.identity[:2]
            )
            owners, items = x.owners, x.values
            # A consequent lists its lowest target first, and then its other items in order.
            movable = scope.targets[items]
            if len(y.values):
                first, last = y.values[y.offsets[owners]], y.values[y.offsets[owners + 1] - 1]
                movable = (~movable | (items > first)) & ((first == last) | (items > last))
            owners, items = owners[movable], items[movable]
            x = x.take(owners)
            moved = pl.DataFrame(
                {
                    "antecedent": x.keep(x.values != np.repeat(items, x.lengths)).to_series(),
                    "consequent": (y.take(owners) & Ragged.singles(items)).to_series(),
                    "negated": np.zeros(len(items), bool),
                }
            )
            confident = reaches(pl.col("count"), pl.col("antecedent_count"), self.confidence)
            parts.append(with_table(scope.data, moved, scope.run).filter(confident))
            n_found += parts[-1].height
            if n_found > scope.run.max_results:
                raise too_many("rules", RULE_ADVICE, scope.run)
        return pl.concat(parts)


def kth_leverage(rules: pl.DataFrame, k: int) -> float:
    """Give the leverage that k of the rules reach, or 0 if there are fewer."""
    if rules.height < k:
        return 0.0
    return max(float(rules.select(_LEVERAGE.top_k(k).min()).item()), 0.0)


def _least_significant(totals: Ints, known: Ints, log_critical: Floats) -> Ints:
    """Give a count below which not even a perfect rule beats the consequent's base rate."""
    critical = log_critical.max(initial=-np.inf) + 1e-6
    least, log_p = np.ones(len(totals), np.int64), np.zeros(len(totals))
    open_, count = np.flatnonzero(totals > 0), 0
    while len(open_):
        # Each further row multiplies p by less than the last, so a step's last bounds them all.
        step = max(1, count // 4)
        count += step
        chance = (totals[open_] - count + 1).clip(1) / (known[open_] - count + 1).clip(1)
        log_p[open_] += step * np.log(chance)
        open_ = open_[log_p[open_] > critical]
        least[open_] = count + 1
        open_ = open_[totals[open_] > count]
    return least
