"""Find the best group of each column, and of each two columns, from tables of counts and totals."""

import math
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from offbeat.data.arrays import Floats, Ints
from offbeat.data.items import Item
from offbeat.engine.crosstabs import Crosstabs
from offbeat.engine.minable import Minable, Part, added
from offbeat.engine.running import Run
from offbeat.kinds.shared.attributes import Attribute
from offbeat.kinds.shared.outcomes import Outcome
from offbeat.kinds.subgroups.queries import Query
from offbeat.kinds.subgroups.statistics import Spread, deviates, log_p_of

# A third range must add this share to what two explain, and differ from its neighbour this clearly.
_GAIN, _CLEAR = 0.08, 3
_MOSTLY = 0.6  # of the rows. A share that is high in more is told where it is low
_NEARLY = 0.8  # of the highest z
_MOST_NAMED, _NAMED = 3, 0.01  # further values, and the chance that one is named by luck
_LARGEST = 1 / 3  # of the rows. In a larger group of several conditions, the news is the rest
_MOST_PAIRED = 40  # columns. The work grows with the square of their number
_FEW_CELLS = 5_000  # two columns' table may have so many, or as many as there are rows


class Group(NamedTuple):
    """A candidate, before it is counted in the data's own units."""

    outcome: Outcome
    attributes: tuple[Attribute, ...]
    items: tuple[Item, ...]
    z: float  # against the rest. For several conditions, the least that one of them adds
    strength: float  # the correlation of its scores with being in it
    log_tests: float  # how many groups of these columns were tried
    others: tuple[Item, ...] = ()  # further values to name, or the three ranges of a trend
    form: str = ""  # unless the outcome decides it

    @property
    def is_turn(self) -> bool:
        """Whether it is the middle one of three ranges, so that the outcome turns in it."""
        return self.form == "trend" and self.items[0] == self.others[1]

    @property
    def query(self) -> Query:
        return Query(self.outcome, self.items)

    @property
    def subjects(self) -> frozenset[Hashable]:
        return frozenset([self.outcome.subject, *(a.grouping.subject for a in self.attributes)])


class Search:
    """The tables of some outcomes by each column, and what can be found from there."""

    def __init__(
        self, data: Minable, outcomes: Sequence[Outcome], attributes: Sequence[Attribute],
        least: int, run: Run,
    ) -> None:  # fmt: skip
        self.data, self.attributes, self.least, self.run = data, list(attributes), least, run
        self.groupings = tuple(one.grouping for one in attributes)
        self.alone = Crosstabs(self.groupings, [(i,) for i in range(len(attributes))])
        found = self._sums([(Query(one), self.alone) for one in outcomes])
        self.tables = {
            one: dict(zip(attributes, tables, strict=True))
            for one, (tables, _) in zip(outcomes, found, strict=True)
        }
        self.spreads = {one: spread for one, (_, spread) in zip(outcomes, found, strict=True)}

    def within(self, groups: Sequence[Group]) -> list[dict[Attribute, Ints]]:
        """Give each group's own tables by each column."""
        found = self._sums([(one.query, self.alone) for one in groups])
        return [dict(zip(self.attributes, tables, strict=True)) for tables, _ in found]

    def _sums(self, asked: Sequence[tuple[Query, Crosstabs]]) -> list[tuple[list[Ints], Spread]]:
        if not asked:
            return []
        sums = self.data.merged(partial(_sums, asked), self.run, merge=added)
        each = zip(asked, sums[::2], sums[1::2], strict=True)
        return [(tabs.split(own), Spread.of(histogram)) for (_, tabs), own, histogram in each]

    def single(self, outcome: Outcome, attribute: Attribute) -> Group | None:
        """Give a column's best value, or the best of its ranges."""
        counts, totals = self.tables[outcome][attribute][:, :-1].astype(float)
        n = counts.sum()
        if n < 2 * self.least:
            return None
        among = self.spreads[outcome]._replace(count=n, mean=totals.sum() / n)
        # The group is the smaller side, but a share is told where it is high, unless that is most.
        most = n * (1 if outcome.is_blank else 1 / 2 if outcome.is_number else _MOSTLY)
        best = _best_range if attribute.is_ordered else _best_value
        if (found := best(counts, totals, among, self.least, most)) is None:
            return None
        (start, stop), others, n_tried = found
        spans = dict.fromkeys([(start, stop), *others])
        named = [(counts[a:b].sum(), totals[a:b].sum()) for a, b in spans]
        return Group(
            outcome,
            (attribute,),
            (attribute.item(start, stop),),
            float(deviates(*named[0], among)),
            _correlation(named, among) * math.sqrt(n / self.spreads[outcome].count),
            math.log(n_tried),
            tuple(attribute.item(*one) for one in others),
            "trend" if len(others) == 3 and attribute.is_ordered else "",
        )

    def pairs(self, columns: dict[Outcome, list[Attribute]]) -> list[list[Group]]:
        """Give each outcome's best group for every two of its columns, which come best first."""
        place = {one: i for i, one in enumerate(self.attributes)}
        most = max(_FEW_CELLS, self.data.n_rows)
        pairs = {
            outcome: [
                (a, b)
                for a, b in combinations(sorted(own[:_MOST_PAIRED], key=place.__getitem__), 2)
                if a.size * b.size <= most and a.grouping.subject != b.grouping.subject
            ]
            for outcome, own in columns.items()
        }
        asked = [
            (Query(outcome), Crosstabs(self.groupings, [(place[a], place[b]) for a, b in own]))
            for outcome, own in pairs.items()
        ]
        return [
            list(self._best_cells(outcome, own, tables))
            for (outcome, own), (tables, _) in zip(pairs.items(), self._sums(asked), strict=True)
        ]

    def _best_cells(
        self, outcome: Outcome, pairs: Sequence[tuple[Attribute, Attribute]], tables: list[Ints]
    ) -> Iterator[Group]:
        for (a, b), table in zip(pairs, tables, strict=True):
            if found := self._best_cell(outcome, table[:, :-1, :-1], a.spans, b.spans):
                first, second, z, strength = found
                items = a.item(*first), b.item(*second)
                log_tests = math.log(len(a.spans) * len(b.spans))
                yield Group(outcome, (a, b), items, z, strength, log_tests)

    def longer(
        self, groups: Sequence[Group], columns: dict[Outcome, list[Attribute]]
    ) -> list[Group]:
        """Give each group the best further condition on each column."""
        found, only = [], np.array([[0, 1]])
        for group, tables in zip(groups, self.within(groups), strict=True):
            for one in (one for one in columns[group.outcome] if one not in group.attributes):
                inside, every = tables[one][:, :-1], self.tables[group.outcome][one][:, :-1]
                table = np.stack([inside, every - inside], axis=1)
                if best := self._best_cell(group.outcome, table, only, one.spans):
                    _, span, z, strength = best
                    attributes, items = (*group.attributes, one), (*group.items, one.item(*span))
                    log_tests = group.log_tests + math.log(len(one.spans))
                    found.append(Group(group.outcome, attributes, items, z, strength, log_tests))
        return found

    def _best_cell(
        self, outcome: Outcome, table: Ints, firsts: Ints, seconds: Ints
    ) -> tuple[list[int], list[int], float, float] | None:
        from offbeat.engine.kernels.crosstabs import best_cell  # Numba is slow to import

        spread, sums = self.spreads[outcome], np.zeros((2, *np.add(table.shape[1:], 1)))
        sums[:, 1:, 1:] = table.cumsum(axis=1).cumsum(axis=2)
        squared, i, j = best_cell(
            sums[0],
            sums[1],
            firsts,
            seconds,
            self.least,
            int(_LARGEST * spread.count),
            float(outcome.top),
        )
        if i < 0:
            return None
        (above, below), (left, right) = firsts[i].tolist(), seconds[j].tolist()
        count, total = table[:, above:below, left:right].sum(axis=(1, 2)).tolist()
        # The kernel takes every score for a share, which varies more than a rank does.
        ratio = spread.mean * (outcome.top - spread.mean) / spread.variance
        z = math.copysign(math.sqrt(squared * ratio), total - count * spread.mean)
        return [above, below], [left, right], z, _correlation([(count, total)], spread)


def _sums(asked: Sequence[tuple[Query, Crosstabs]], part: Part, run: Run) -> list[Ints]:
    found = []
    for query, tabs in asked:
        rows, scores = query.rows(part), query.outcome.scores(part)
        histogram = np.bincount(scores[rows], minlength=query.outcome.top + 1)
        found += [tabs.of(part, rows, scores, run), histogram]
    return found


def _correlation(groups: list[tuple[float, float]], among: Spread) -> float:
    """Give the correlation ratio of the scores with these (count, total) and the rest."""
    excesses = [(n, total - n * among.mean) for n, total in groups]
    excesses.append((among.count - sum(n for n, _ in groups), sum(one for _, one in excesses)))
    explained = sum(one**2 / n for n, one in excesses if n)
    return math.sqrt(explained / (among.variance * among.count)) if among.variance else 0.0


Span = tuple[int, int]
Best = tuple[Span, list[Span], int] | None  # the group, others to name, and how many were tried


def _best_value(counts: Floats, totals: Floats, among: Spread, least: int, most: float) -> Best:
    """A high group may have `most` rows, and a low one what that leaves. Others are named too."""
    z, is_large = deviates(counts, totals, among), counts >= least
    is_open = is_large & (among.count - counts >= least)
    may_lead = is_open & np.where(z > 0, counts <= most, counts < among.count - most)
    if not (may_lead := may_lead if may_lead.any() else is_open).any():
        return None
    # Of those that are nearly the surest, take the one that explains most.
    may_lead &= abs(z) >= _NEARLY * abs(z[may_lead]).max()
    squares = (totals - counts * among.mean) ** 2 / (counts * (among.count - counts)).clip(1)
    best, n_tried = int(np.where(may_lead, squares, -1).argmax()), int(is_large.sum())
    sign, left, others = (-1 if z[best] < 0 else 1), counts > 0, list[int]()
    left[best] = False
    for way in (-sign, sign, sign, -sign):  # each is judged among the values that are not yet named
        if left.sum() > 1 and len(others) < _MOST_NAMED:
            n = counts[left].sum()
            rest = among._replace(count=n, mean=totals[left].sum() / n)
            own = np.where(left & is_large, way * deviates(counts, totals, rest), 0)
            if own.max() > 0 and log_p_of(own.max()) < math.log(_NAMED / n_tried):
                others.append(int(own.argmax()))
                left[others[-1]] = False
    if left.sum() == 1 and (is_large[left].all() or not others):
        others.append(int(left.argmax()))
    others.sort(key=lambda i: -sign * totals[i] / counts[i])
    return (best, best + 1), [(i, i + 1) for i in others], n_tried - (len(counts) == n_tried == 2)


@np.errstate(all="ignore")  # ranges with no rows are passed over
def _best_range(counts: Floats, totals: Floats, among: Spread, least: int, most: float) -> Best:
    """Fit a step to the scores by least squares, or two steps where those are clearly better."""
    last = len(counts)
    rows, excess = (np.append(0, one.cumsum()) for one in (counts, totals - counts * among.mean))
    # The sum of squares that the range between each two cuts explains.
    n, sums = rows - rows[:, None], excess - excess[:, None]
    squares = np.where(n >= least, sums**2 / n, -np.inf)
    one_step = squares[0] + squares[:, last]
    two_steps = squares[0, :, None] + squares + squares[:, last]
    cut, cuts = int(one_step.argmax()), divmod(int(two_steps.argmax()), last + 1)
    if one_step[cut] < 0:
        return None
    spans = [(0, cuts[0]), cuts, (cuts[1], last)]
    sizes, excesses = (np.array([matrix[span] for span in spans]) for matrix in (n, sums))
    steps = np.diff(excesses / sizes)
    errors = np.sqrt(among.variance * (1 / sizes[1:] + 1 / sizes[:-1]))
    n_tried = last * (last - 1) // 2
    if two_steps[cuts] > (1 + _GAIN) * one_step[cut] and (abs(steps) > _CLEAR * errors).all():
        ends = excesses if most == among.count else excesses**2 / sizes
        return spans[1 if steps.prod() < 0 else 2 * int(ends[2] > ends[0])], spans, n_tried
    is_first = rows[cut] <= most if excess[cut] > 0 else rows[cut] < among.count - most
    own, other = ((0, cut), (cut, last))[:: 1 if is_first else -1]
    return own, [other], max(n_tried // 4, last - 1)
