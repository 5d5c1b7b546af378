"""Find a table's constraints, and count them on all its rows, wherever those are."""

from collections.abc import Sequence
from functools import cache, partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from offbeat.constraints.cells import TypedCells
from offbeat.constraints.constraint import Constraint, Counts, Proposal
from offbeat.constraints.forms import FORMS
from offbeat.constraints.forms.placeholder import Placeholder, codes_in
from offbeat.constraints.profile import Profile
from offbeat.engine.minable import Minable, Part
from offbeat.engine.running import Run


class Counted(NamedTuple):
    constraint: Constraint
    tally: Counts
    expected: float | None = None  # how many rows it would name by chance
    n_values: tuple[int, ...] = ()  # the distinct ones of each column


def constraints_of(data: Minable, names: Sequence[str], seed: int) -> list[Counted]:
    """Give the constraints among these columns. They are worked out once for a dataset."""
    key = "constraints", tuple(names), seed
    if key not in data.memo:
        data.memo[key] = _discovered(data, list(names), seed)
    return list(data.memo[key])


@np.errstate(all="ignore")  # cells may be huge or 0, and a result that is not finite is left out
def _discovered(data: Minable, names: list[str], seed: int) -> list[Counted]:
    profile = Profile(data, names, seed)
    proposals: list[Proposal] = []
    for form in FORMS.values() if names and profile.n_rows else ():
        proposals += form.proposals(profile)
        profile.found = [one.constraint for one in proposals]
        if form is Placeholder:
            profile.codes = codes_in(proposals)
    scale = data.n_rows / max(profile.n_rows, 1)
    if scale > 1:
        tallies = tallies_of([one.constraint for one in proposals], data)
    else:
        tallies = [one.constraint.tally(profile, one.seen) for one in proposals]
    found = []
    for (one, _, expected), tally in zip(proposals, tallies, strict=True):
        if one.stands_in_source(tally, data.n_rows):
            n_values = tuple(len(profile.coded(name).counts) for name in one.columns)
            found.append(Counted(one, tally, expected and expected * scale, n_values))
    return found


@np.errstate(all="ignore")
def fitted(constraints: Sequence[Constraint], data: Minable) -> list[Constraint]:
    """Ready saved constraints for these rows. Some take what is usual from them."""
    profile = cache(lambda: Profile(data, [], 0))
    return [one.fitted(profile()) if one.is_cellwise else one for one in constraints]


def tallies_of(constraints: Sequence[Constraint], data: Minable) -> list[Counts]:
    """Count each on every row. Those that need the same rows together share a pass."""
    tallies: dict[Constraint, Counts] = {}
    in_order = sorted(constraints, key=lambda one: one.together)
    for together, group in groupby(in_order, lambda one: one.together):
        some = list(group)
        each = data.merged(partial(_tallies, some), Run(1), together, numbered=True)
        parts = zip(*each, strict=True)
        tallies |= zip(some, map(Counts.total, parts), strict=True)
    return [tallies[one] for one in constraints]


def _tallies(constraints: list[Constraint], part: Part, _: Run) -> list[list[Counts]]:
    cells = TypedCells.of(part)
    with np.errstate(all="ignore"):
        return [[one.tally(cells, one.inspect(cells)) for one in constraints]]
