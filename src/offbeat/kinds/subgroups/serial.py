"""Test each of a group's conditions again, where close rows are alike in it or in the outcome."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from offbeat.data.arrays import Floats
from offbeat.data.groupings import ByStretch
from offbeat.engine.minable import Minable, Part
from offbeat.engine.running import Run
from offbeat.kinds.base.stretches import Stretches
from offbeat.kinds.shared.ranks import Ranks
from offbeat.kinds.subgroups.figures import Claim
from offbeat.kinds.subgroups.queries import Query
from offbeat.stats.autocorrelation import correlations, serial_effects, sums_by_stretch

Test = tuple[Query, Query | Ranks]  # some rows, and what the outcome goes with among them


def log_p_in_time_of(
    data: Minable, claims: Sequence[Claim], stretches: Stretches, run: Run
) -> Floats:
    """Give that of each claim's weakest condition. A range may stand on its whole column."""
    found, tests, each = np.full(len(claims), -np.inf), dict[Test, int](), []
    facts = dict[int, tuple[bool, bool]]()  # of each test: both are alike, and they form a panel
    for i, claim in enumerate(claims):
        # A claim about one store rests on that store's rows, as with a unit.
        if all(item.column in stretches.members for item in claim.items):
            continue
        for item, parent in zip(claim.items, claim.parents, strict=True):
            subjects = {claim.outcome.subject, (item.column, item.part)}
            if not subjects <= stretches.unlike:
                ranks = Ranks.of(data, item)
                own = tests.setdefault((parent, claim.own), len(tests))
                whole = tests.setdefault((parent, ranks), len(tests)) if ranks else own
                each.append((i, own, whole, ranks.direction(item) if ranks else 1))
                in_panel = stretches.is_panel and item.column not in stretches.calendar
                fact = subjects.isdisjoint(stretches.unlike), in_panel
                facts |= {own: fact, whole: fact}
    if each:
        sums = data.merged(partial(_sums, list(tests), stretches.grouping), run)
        r, log_p = correlations(sums)
        log_p = log_p / serial_effects(sums, log_p, *np.array([facts[i] for i in sorted(facts)]).T)
        owners, groups, columns, directions = np.array(each).T
        agrees = r[groups] * r[columns] * directions > 0
        np.maximum.at(found, owners, np.minimum(log_p[groups], agrees * log_p[columns]))
    return found


def _sums(tests: Sequence[Test], grouping: ByStretch, part: Part, _: Run) -> Floats:
    stretches, width, sums = grouping.codes(part), len(grouping) - 1, []
    for parent, side in tests:
        x = side.values(part) if isinstance(side, Ranks) else side.marks(part)
        rows, y = parent.rows(part), parent.outcome.scores(part)
        sums.append(
            sums_by_stretch(stretches[rows], width, *(v[rows].astype(float) for v in (x, y)))
        )
    return np.array(sums)
