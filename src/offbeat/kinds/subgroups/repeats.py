"""Tell which groups only say again what a better one has said."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from offbeat.data.arrays import Bools, Floats
from offbeat.engine.minable import Part
from offbeat.engine.running import Run
from offbeat.kinds.subgroups.concentration import FORM as CONCENTRATION
from offbeat.kinds.subgroups.confounding import LEFT
from offbeat.kinds.subgroups.queries import Query, in_blocks
from offbeat.kinds.subgroups.search import Group
from offbeat.kinds.subgroups.shortlist import Shortlist


def repeats(found: Shortlist, ranked: Sequence[Group]) -> Bools:
    marks, scope = np.zeros(len(ranked), bool), found.scope
    if len(ranked) > 1:
        sums = scope.data.merged(partial(_shared, [one.query for one in ranked]), scope.run)
        for i, group in enumerate(ranked):
            marks[i] = any(
                _says(found, ranked[j], group, sums[:, j, j], sums[:, i, j], sums[:, i, i])
                for j in np.flatnonzero(~marks[:i]).tolist()
            )
    return marks


def _says(
    found: Shortlist, better: Group, group: Group, its: Floats, both: Floats, own: Floats
) -> bool:
    """The last three are (rows, total of scores): of the better, of both, and of the group."""
    outcome = group.outcome
    if CONCENTRATION in (group.form, better.form):
        is_alike = better.attributes == group.attributes or 2 * both[0] >= max(its[0], own[0])
        return bool(group.form == better.form and is_alike)
    if outcome.is_blank or better.outcome.is_blank:
        return outcome == better.outcome
    if better.subjects == group.subjects:  # one link, of another value or the other way round
        return True
    if outcome != better.outcome:
        return False
    if len(better.items) == 1:
        return len(group.items) == 1 and better.attributes[0] in found.held[group].decided_by
    # What is left of its difference without the better group's rows?
    spread, left = found.search.spreads[outcome], own - both
    every = np.array([spread.count, spread.count * spread.mean])
    if left[0] < LEFT * own[0] and len(group.items) > 1:
        return True
    if not (left[0] and (rest := every - its - left)[0]):
        return False
    after = left[1] / left[0] - rest[1] / rest[0]
    before = own[1] / own[0] - (every - own)[1] / (every - own)[0]
    return bool(after * before < LEFT * before**2)


def _shared(queries: Sequence[Query], part: Part, _: Run) -> Floats:
    """Count the rows that each two queries share, and total the first one's scores in them."""
    sums = np.zeros((2, len(queries), len(queries)))
    each = [one.outcome.scores(part) for one in queries]
    for rows, marks in in_blocks(queries, part):
        # A block's sums are small enough to be exact in 32 bits.
        ones, scores = marks.astype(np.float32), np.array([one[rows] for one in each], np.float32)
        sums += ones @ ones.T, (ones * scores) @ ones.T
    return sums
