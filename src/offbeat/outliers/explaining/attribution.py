"""For a row that is odd as a whole: the columns to name, and the subgroups that show it best."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from offbeat.data.arrays import Floats, Ints
from offbeat.data.hashing import hash_rows
from offbeat.outliers.chunks import sample_by_hash, sample_of
from offbeat.outliers.detectors.checks import EncodedRows
from offbeat.outliers.geometry.space import Space

# These only choose which true reason is given, never which rows are flagged. The first three bound
# the time for each flagged row, and the rest are rules of thumb.
_SEARCHED = 5_000  # rows
_MOST_PEERS = 400
_MOST_CONTEXTS = 10  # columns
_FEWEST_PEERS = 20  # so that the nearest twentieth of them is a whole row
_NEAR = 0.05  # a value is as odd as its distance from the nearest such share of its peers
_NARROWEST = 0.25  # in standard deviations: the width of peers that all agree
_PLAINER = 1.5  # how much more a subgroup must show for each condition that it adds


class Case(NamedTuple):
    """What a reason is about: a column, and the columns that define the row's peers."""

    column: int
    context: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Attribution:
    sample: EncodedRows
    space: Space  # the one in which the row was found odd
    categories: Sequence[int]
    points: Floats  # the sample's numbers in that space, unknowns kept
    _peers: dict[tuple[int, ...], tuple[Ints, Floats]] = field(default_factory=dict)

    @classmethod
    def fit(cls, space: Space, reference: EncodedRows) -> Self:
        values = reference.values[sample_by_hash(hash_rows(reference.values), _SEARCHED, 0)]
        categories = [column for column, _ in space.categories]
        return cls(EncodedRows(values, reference.features), space, categories, space.scaled(values))

    def cases(self, batch: EncodedRows, row: int, blamed: int) -> list[Case]:
        """Give the plainest case against a row, and another where it is nearly as plain."""
        values, parts = batch.values[row], [int(grouped[row]) for grouped in batch.grouped]
        point = self.space.scaled(values[None])[0]
        columns = [*self.space.numbers, *self.categories]

        def oddness(context: tuple[int, ...]) -> Floats:
            members, widths = self._subgroup(context, parts)
            if context and len(members) < _FEWEST_PEERS:
                return np.full(len(columns), -1.0)
            far = _quantile(np.abs(self.points[members] - point), _NEAR) / widths
            odd = np.append(far, [self._rarity(j, members, values[j]) for j in self.categories])
            odd[[columns.index(j) for j in context]] = np.nan
            return np.nan_to_num(odd / _PLAINER ** len(context), nan=-1)

        singles = [j for j in self._suspects(values) if parts[j] < self.sample.groupings[j].size]
        found = {context: oddness(context) for context in [(), *((j,) for j in singles)]}
        for best in sorted(singles, key=lambda j: -found[j,].max())[:2]:
            pairs = [(min(best, j), max(best, j)) for j in singles if j != best]
            found |= {pair: oddness(pair) for pair in pairs if pair not in found}
        contexts, table = list(found), np.array(list(found.values()))
        table[1:, table[0] > 1] = -1  # a value this far from all rows needs no subgroup
        odd, plainest = table.max(axis=0), table.argmax(axis=0)
        telling = np.flatnonzero(odd >= min(odd.max(), odd.max() / 2))
        order = sorted(telling, key=lambda at: (columns[at] != blamed, -odd[at]))
        first, *rest = (Case(columns[at], contexts[plainest[at]]) for at in order)
        # A clash between two columns is told once.
        rest = [c for c in rest if first.column not in c.context and c.column not in first.context]
        return [first, *rest[:1]]

    def _suspects(self, values: Floats) -> list[int]:
        """List the columns to make subgroups of. Both sides of a clash are badly predicted."""
        misses = self.space.misses(values[None])[0]
        order = np.argsort(-np.abs(misses), kind="stable")[:_MOST_CONTEXTS]
        return [*(self.space.numbers[at] for at in order), *self.categories[:_MOST_CONTEXTS]]

    def _subgroup(self, context: tuple[int, ...], parts: Sequence[int]) -> tuple[Ints, Floats]:
        """Give some of a subgroup's rows, and the width of each number's usual range in them."""
        key = (*context, *(parts[j] for j in context))
        if key not in self._peers:
            members = np.arange(len(self.sample))
            for j in context:
                members = members[self.sample.grouped[j][members] == parts[j]]
            members = members[sample_of(len(members), _MOST_PEERS, 0)]
            points = self.points[members if len(members) else [0]]
            widths = -_quantile(-points, _NEAR) - _quantile(points, _NEAR)
            # Peers whose value is unknown do not count towards the fewest.
            widths[(~np.isnan(points)).sum(axis=0) < _FEWEST_PEERS * bool(context)] = np.nan
            self._peers[key] = members, np.maximum(widths, _NARROWEST)
        return self._peers[key]

    def _rarity(self, column: int, members: Ints, value: float) -> float:
        """Weigh a category as a number is: about 1 where it is alone among peers that agree."""
        codes = self.sample.values[members, column]
        codes = codes[~np.isnan(codes)].astype(np.intp)
        if np.isnan(value) or not len(codes):
            return np.nan
        agreement = np.bincount(codes).max() / len(codes)
        return float(agreement / (1 + np.mean(codes == value) / _NEAR))


def _quantile(values: Floats, share: float) -> Floats:
    """Give each column's value that a share of its known ones are under, and one at least."""
    counts = (~np.isnan(values)).sum(axis=0)
    places = np.minimum(np.ceil(share * counts).astype(np.intp), np.maximum(counts - 1, 0))
    return np.asarray(np.sort(values, axis=0)[places, np.arange(values.shape[1])])
