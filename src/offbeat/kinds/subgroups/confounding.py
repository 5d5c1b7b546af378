"""Hold each other column fixed, and see what is left of a group's difference."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from offbeat.data.arrays import Ints
from offbeat.kinds.shared.attributes import Attribute

LEFT = 1 / 3  # of the difference. A column that leaves less accounts for it
_DECIDED = 0.2  # of the variance in who is in the group. A column that leaves less restates it


class Held(NamedTuple):
    explained_by: tuple[Attribute, ...] = ()  # the best first
    decided_by: frozenset[Attribute] = frozenset()  # these tell who is in it, so cannot be held


def held_fixed(
    inside: Mapping[Attribute, Ints], every: Mapping[Attribute, Ints], variance: float
) -> Held:
    """Take the group's counts and totals by each column, and those of all the rows.

    The difference within a column's groups is pooled by least squares.
    """
    explaining, decided = [], set()
    for column, table in inside.items():
        (n, total), (n_all, total_all) = table.astype(float), every[column].astype(float)
        share, shares = n.sum() / n_all.sum(), n / n_all.clip(1)
        weight, weights = n.sum() * (1 - share), n @ (1 - shares)
        difference = (total.sum() - share * total_all.sum()) / weight
        if weights < _DECIDED * weight:
            decided.add(column)
        elif difference:
            part = (total.sum() - shares @ total_all) / weights / difference
            # It must also be sure enough that a good part of the difference has gone.
            if part < LEFT and part + np.sqrt(variance / weights) / abs(difference) < 1 - LEFT:
                explaining.append(column)
    # A number may as well be an effect, so a category is named before it.
    return Held(tuple(sorted(explaining, key=lambda one: one.is_measure)), frozenset(decided))
