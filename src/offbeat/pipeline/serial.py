"""Test links again, where the rows that are close in time are alike in their columns."""

from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from offbeat.data.arrays import Bools, Floats, Ints, Ragged
from offbeat.data.groupings import ByStretch
from offbeat.engine.minable import Minable, Part
from offbeat.engine.running import Run
from offbeat.kinds.base.links import Links
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.base.stretches import Stretches
from offbeat.kinds.shared.ranks import Ranks
from offbeat.stats.autocorrelation import (
    correlations,
    effects_on_series,
    serial_effects,
    sums_by_stretch,
    with_squares,
)

_BATCH = 500  # links at a time, which bounds memory
_COSTLY = 1.5  # a design effect from which a link is worth a pass over its columns' ranks

Side = Ranks | tuple[int, ...]  # a whole column, or a query


def log_p_in_time(links: Links, log_p: Floats, data: Minable, scope: Scope) -> Floats:
    """Give what is left of each link's `log_p`, or -inf where none of its columns is alike."""
    found, of_series = np.full(len(log_p), -np.inf), bool(scope.sides)
    if scope.stretches is None:
        return found
    stretches, items, named = scope.stretches, data.items, links.among & links.given & links.outcome
    grouping, is_alike = stretches.grouping, stretches.alike(items)
    is_alike[np.isin(items.variable, items.variable[list(scope.sides)])] = False
    # A claim about one column in one store rests on that store's rows, as with a unit.
    is_member = items.of_columns(() if of_series else stretches.members)
    is_about_one = _only(links.given & links.outcome, is_member).lengths > 0
    is_about_one &= _only(named, ~is_member & ~items.is_unknown).lengths == 1
    tested = np.flatnonzero((_only(named, is_alike).lengths > 0) & ~is_about_one)
    links, log_p, effects = links.take(tested), log_p[tested], np.ones(len(tested))
    given, outcome = (_only(one, is_alike).lengths > 0 for one in (links.given, links.outcome))
    is_sure = given & (outcome | of_series)
    is_dated = items.of_columns(stretches.calendar)
    is_free = (_only(one, ~is_dated).lengths > 0 for one in (links.given, links.outcome))
    in_panel = np.logical_and(*is_free) & (stretches.is_panel or of_series)
    for start in range(0, len(tested), _BATCH):
        some = np.arange(start, min(start + _BATCH, len(tested)))
        counts = data.tally(links.take(some).margins(), [grouping], scope.run)[:, :-1]
        sums = with_squares(counts.reshape(4, len(some), -1).swapaxes(0, 1))
        effects[some] = serial_effects(
            sums, log_p[some], is_sure[some], in_panel[some], of_series=of_series
        )
    columns = _Columns(data, scope, stretches)
    if of_series:
        lasting = _only(links.among & links.given, is_alike & ~data.items.is_unknown)
        effects = np.maximum(effects, np.where(is_sure, columns.effects(links, lasting), 1))
    found[tested] = log_p / effects
    is_plain = _only(links.among, ~data.items.is_unknown).lengths == 0
    is_plain &= (links.given.lengths == 1) & (links.outcome.lengths == 1)
    costly = np.flatnonzero(is_plain & (effects > _COSTLY))
    found[tested[costly]] = np.minimum(found[tested[costly]], columns.log_p(links.take(costly)))
    return found


def _only(queries: Ragged, marked: Bools) -> Ragged:
    return queries.keep(marked[np.maximum(queries.values, ~queries.values)])


class _Columns(NamedTuple):
    """Links in all the rows, with each range replaced by its whole column."""

    data: Minable
    scope: Scope
    stretches: Stretches

    def log_p(self, links: Links) -> Floats:
        """Test the columns of plain links with a range. That counts if they go the link's way."""
        is_range, found = (
            self.data.items.frame["closed"].is_not_null().to_numpy(),
            np.zeros(len(links.owner)),
        )
        ranged = np.flatnonzero(_only(links.given & links.outcome, is_range).lengths)
        links = links.take(ranged)
        sums, places, signs = self._of(links.given.values, links.outcome.values)
        (r, log_p), of_series = correlations(sums), bool(self.scope.sides)
        log_p = log_p / serial_effects(
            sums, log_p, in_panel=self.stretches.is_panel or of_series, of_series=of_series
        )
        found[ranged] = (links.sign * signs * r[places] > 0) * log_p[places]
        return found

    def effects(self, links: Links, items: Ragged) -> Floats:
        """Give the largest design effect of each link's items, between a comparison's sides.

        A slow series can stay in one range for all of a side or a month, and show no drift there.
        """
        sums, places, _ = self._of(items.values, np.full(len(items.values), self.scope.sides[0]))
        effects = np.ones(len(links.owner))
        np.maximum.at(effects, items.owners, effects_on_series(sums)[places])
        return effects

    def _of(self, left: Ints, right: Ints) -> tuple[Floats, Ints, Ints]:
        """Give the distinct pairs' sums, each pair's place in them, and which way it points."""

        @cache
        def side_of(literal: int) -> tuple[Side, int]:
            item = self.data.items[max(literal, ~literal)]
            if ranks := Ranks.of(self.data, item):
                return ranks, ranks.direction(item) * (1 if literal >= 0 else -1)
            return (literal,), 1

        pairs, places, signs = dict[tuple[Side, Side], int](), [], []
        for a, b in zip(left.tolist(), right.tolist(), strict=True):
            (x, up), (y, also_up) = side_of(a), side_of(b)
            places.append(pairs.setdefault((x, y), len(pairs)))
            signs.append(up * also_up)
        sums = np.zeros((0, 6, 1))
        if pairs:
            sums = self.data.merged(
                partial(_sums, list(pairs), self.stretches.grouping), self.scope.run
            )
        return sums, np.array(places, int), np.array(signs, int)


def _sums(pairs: Sequence[tuple[Side, Side]], grouping: ByStretch, part: Part, _: Run) -> Floats:
    def values(side: Side) -> Floats:
        if isinstance(side, Ranks):
            return side.values(part)
        rows: Ints = part.rows_of(np.array(side, np.int32))
        return np.bincount(rows, minlength=len(stretches)).astype(float)

    stretches, width = grouping.codes(part), len(grouping) - 1
    return np.array([sums_by_stretch(stretches, width, *map(values, pair)) for pair in pairs])
