"""Count groups in the data's own units, and test them. It serves new data as it does the old."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from offbeat.data.arrays import Floats, Ints
from offbeat.data.items import Item
from offbeat.engine.minable import Minable, Part, added
from offbeat.engine.running import Run
from offbeat.kinds.shared.outcomes import Outcome
from offbeat.kinds.subgroups.queries import Query, in_blocks
from offbeat.kinds.subgroups.statistics import Spread, deviates, intraclass_correlation, log_p_of

_TAIL = 0.01  # of the rows at each end, which count as the nearest other value in a capped mean
_STEADY = 3  # standard errors. A difference of means that is due to k giant rows has about √k


class Claim(NamedTuple):
    """A group, and the rows that its sentence and its test compare it with."""

    outcome: Outcome
    items: tuple[Item, ...]
    named: tuple[Item, ...]
    statistic: str | None = None  # None leaves it open

    @property
    def own(self) -> Query:
        return Query(self.outcome, self.items)

    @property
    def rest(self) -> Query:
        return Query(self.outcome, unless=self.items)

    @property
    def parents(self) -> list[Query]:
        """The rows with all the conditions but one, whose column is known."""
        return [
            Query(self.outcome, tuple(other for other in self.items if other != one), known=(one,))
            for one in self.items
        ]

    @property
    def others(self) -> list[Query]:
        """The other groups that are named or, for several conditions, the rows that lack one."""
        if len(self.items) == 1:
            return [Query(self.outcome, (one,)) for one in self.named]
        return [one._replace(unless=self.items) for one in self.parents]

    @property
    def told(self) -> list[Query]:
        return [self.own, self.rest, Query(self.outcome), *self.others]


class Sums(NamedTuple):
    """Over a query's rows."""

    n: float
    score: float
    score_squared: float
    value: float
    squared: float  # about the median of all the rows
    capped: float

    @property
    def mean(self) -> float:
        return self.value / self.n if self.n else math.nan

    def spread(self, every: Spread) -> Spread:
        mean = self.score / max(self.n, 1)
        variance = self.score_squared / max(self.n, 1) - mean**2
        return every._replace(count=self.n, mean=mean, variance=max(variance, 0))


def figures(data: Minable, claims: Sequence[Claim], unit: Sequence[str], run: Run) -> list[Any]:
    """Give each claim's fields."""
    if not claims:
        return []
    queries = list(dict.fromkeys(q for one in claims for q in (*one.told, *one.parents)))
    outcomes = list(dict.fromkeys(one.outcome for one in claims))
    tested = [(one.own, parent) for one in claims for parent in one.parents] if unit else []
    work = partial(_sums, queries, outcomes, tested, unit)
    lines, histograms, by_unit, of_units = data.merged(work, run, unit, merge=added)
    sums = {query: Sums(*line) for query, line in zip(queries, lines.tolist(), strict=True)}
    spreads = dict(zip(outcomes, map(Spread.of, histograms), strict=True))
    alike = {
        one: intraclass_correlation(spreads[one], *own)
        for one, own in zip(outcomes, of_units, strict=True)
    }
    squares = dict(zip(tested, by_unit, strict=True))
    found = []
    for claim in claims:
        own, every = sums[claim.own], spreads[claim.outcome]
        tests = []
        for query in claim.parents:
            among, crowding = sums[query].spread(every), squares.get((claim.own, query))
            effect = _design_effect(own.n, among.count, crowding, alike[claim.outcome])
            tests.append((float(deviates(own.n, own.score, among)) / math.sqrt(effect), effect))
        found.append(_fields(claim, sums, every, tests))
        found[-1]["unit_count"] = int(squares[claim.own, query][3]) if unit else None
    return _with_figures(data, claims, found, sums, run)


def _design_effect(n: float, n_all: float, squares: Floats | None, alike: float) -> float:
    """By how many times do the rows overstate the evidence, where each unit's are this `alike`?"""
    if squares is None or not 0 < n < n_all:
        return 1.0
    share = n / n_all
    crowding = squares[:3] @ [1, -2 * share, share**2] / (n * (1 - share))
    return float(1 + alike * max(float(crowding) - 1, 0))


def _fields(
    claim: Claim, sums: dict[Query, Sums], every: Spread, tests: list[tuple[float, float]]
) -> dict[str, Any]:
    own, rest = sums[claim.own], sums[claim.rest]
    shift = error = math.nan
    if own.n and rest.n:
        shift = (own.score / own.n - rest.score / rest.n) / math.sqrt(every.variance or 1)
        error = math.sqrt((1 / own.n + 1 / rest.n) * max(effect for _, effect in tests))
    z = max(0.0, min(one if shift > 0 else -one for one, _ in tests))
    statistic = "mean" if claim.outcome.is_number else "share"
    if statistic == "mean" and not (claim.statistic or _are_steady(claim, sums, every)):
        statistic = "median"
    return {
        "count": int(own.n),
        "mean": own.mean,
        "rest_count": int(rest.n),
        "rest_mean": rest.mean,
        "statistic": claim.statistic or statistic,
        "shift": shift,
        "shift_error": error,
        "log_p": log_p_of(z),
        "synergy": _synergy(claim, sums),
    }


def _are_steady(claim: Claim, sums: dict[Query, Sums], every: Spread) -> bool:
    """Whether the means tell what the ranks do, or have been thrown by a few giant rows."""
    own, rest, *others = (sums[one] for one in (claim.own, claim.rest, *claim.others))
    if not all(one.n for one in (own, rest, *others)):
        return True
    middle, z = _quantile(claim.outcome, 0.5), float(deviates(own.n, own.score, every))
    variances = (
        one.squared / one.n / one.n - (one.mean - middle) * (one.mean - middle) / one.n
        for one in (own, rest, *others)
    )
    difference = (own.mean - rest.mean) * math.copysign(1, z)
    is_clear = difference >= min(_STEADY, 0.75 * abs(z)) * math.sqrt(max(0, *variances))
    in_order = pairwise(others) if claim.items[0] in claim.named else ((own, o) for o in others)
    return is_clear and all(
        (a.mean - b.mean) * (a.score / a.n - b.score / b.n) >= 0 for a, b in in_order
    )


def _synergy(claim: Claim, sums: dict[Query, Sums]) -> float:
    """Give the share of a group's difference that is beyond its conditions' own, added up."""
    if len(claim.items) == 1:
        return 1.0
    own, rest, *others = (sums[one] for one in (claim.own, claim.rest, *claim.others))
    n_far = rest.n - sum(one.n for one in others)  # they lack two conditions or more
    if not (own.n and n_far and all(one.n for one in others)):
        return 0.0
    base = (rest.capped - sum(one.capped for one in others)) / n_far
    gains, gain = [one.capped / one.n - base for one in others], own.capped / own.n - base
    return 1 - max(sum(gains) / gain / (len(gains) - 1), 0) if gain else 0.0


def _with_figures(
    data: Minable, claims: Sequence[Claim], found: list[Any], sums: dict[Query, Sums], run: Run
) -> list[Any]:
    """Add the means or medians that the sentences give."""
    each = list(zip(claims, found, strict=True))
    wanted = [q for claim, one in each if one["statistic"] == "median" for q in claim.told]
    medians = _medians(data, list(dict.fromkeys(wanted)), run)
    for claim, fields in each:
        means = {query: sums[query].mean for query in claim.told}
        told = medians if fields["statistic"] == "median" else means
        names = ("figure", "rest_figure", "overall_figure")
        fields |= {name: told[query] for name, query in zip(names, claim.told, strict=False)}
        fields["others"] = [{"count": int(sums[q].n), "figure": told[q]} for q in claim.others]
    return found


def _quantile(outcome: Outcome, share: float) -> float:
    return outcome.quantiles[int(share * len(outcome.quantiles))] if outcome.quantiles else 0.0


def _sums(
    queries: Sequence[Query], outcomes: Sequence[Outcome], tested: Sequence[tuple[Query, Query]],
    unit: Sequence[str], part: Part, run: Run,
) -> list[Any]:  # fmt: skip
    lines, histograms = np.zeros((len(queries), len(Sums._fields))), []
    of_units, units = np.zeros((len(outcomes), 3)), part.units(unit) if unit else None
    for place, outcome in enumerate(outcomes):
        own = [i for i, query in enumerate(queries) if query.outcome == outcome]
        lines[own] = _of_queries([queries[i] for i in own], part)
        rows, scores = Query(outcome).rows(part), outcome.scores(part)
        histograms.append(np.bincount(scores[rows], minlength=outcome.top + 1))
        if units is not None:
            sizes, totals = (np.bincount(units[rows], one) for one in (None, scores[rows]))
            between = (totals**2 / sizes.clip(1)).sum()
            of_units[place] = np.count_nonzero(sizes), sizes @ sizes, between
    by_unit = np.zeros((len(tested), 4))
    if units is not None:
        n_units = units.max(initial=-1) + 1
        for place, pair in enumerate(tested):
            a, b = (np.bincount(units[one.rows(part)], minlength=n_units) for one in pair)
            by_unit[place] = a @ a, a @ b, b @ b, np.count_nonzero(a)
    return [lines, histograms, by_unit, of_units]


def _of_queries(queries: Sequence[Query], part: Part) -> Floats:
    outcome = queries[0].outcome
    values, scores = np.nan_to_num(outcome.values(part.table)), outcome.scores(part)
    middle, lines = _quantile(outcome, 0.5), np.zeros((len(queries), len(Sums._fields)))
    low, high = (_quantile(outcome, share) for share in (_TAIL, 1 - _TAIL))
    if low == high:  # a share, or a number that is nearly always the same
        low, high = -np.inf, np.inf
    for rows, marks in in_blocks(queries, part):
        own, ranks = values[rows], scores[rows].astype(float)
        # The square of a number such as 1e200 would overflow.
        squares = (own / 2 - middle / 2).clip(-1e140, 1e140) ** 2 * 4
        terms = np.array([np.ones(len(own)), ranks, ranks**2, own, squares, own.clip(low, high)])
        lines += marks.astype(float) @ terms.T
    return lines


def _medians(data: Minable, queries: Sequence[Query], run: Run) -> dict[Query, float]:
    """Find the scores that each query's middle rows have, and then fetch just those rows."""
    if not queries:
        return {}
    histograms = data.merged(partial(_histograms, queries), run, merge=added)
    middles = [np.array([(one.sum() - 1) // 2, one.sum() // 2]) for one in histograms]
    each = list(zip(histograms, middles, strict=True))
    scores = [one.cumsum().searchsorted(own, "right") for one, own in each]
    fetched = data.merged(partial(_values_with, queries, scores), run, merge=added)
    medians = dict.fromkeys(queries, math.nan)
    for query, (histogram, own), (low, _), tally in zip(
        queries, each, scores, fetched, strict=True
    ):
        if tally:
            values, counts = np.array(sorted(tally.items())).T
            places = counts.cumsum().searchsorted(own - histogram[:low].sum(), "right")
            medians[query] = float((values[places] / 2).sum())
    return medians


def _histograms(queries: Sequence[Query], part: Part, _: Run) -> list[Ints]:
    return [
        np.bincount(one.outcome.scores(part)[one.rows(part)], minlength=one.outcome.top + 1)
        for one in queries
    ]


def _values_with(
    queries: Sequence[Query], wanted: Sequence[Ints], part: Part, _: Run
) -> list[Counter[float]]:
    values = {one: one.values(part.table) for one in {query.outcome for query in queries}}
    found = []
    for query, (low, high) in zip(queries, wanted, strict=True):
        scores = query.outcome.scores(part)
        own = values[query.outcome][query.marks(part) & (scores >= low) & (scores <= high)]
        distinct, counts = np.unique(own, return_counts=True)
        found.append(Counter(dict(zip(distinct.tolist(), counts.tolist(), strict=True))))
    return found
