"""The terms in which every kind describes its findings, so that one scorer can rank them."""

from collections.abc import Hashable
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints, Ragged
from offbeat.data.items import Items
from offbeat.kinds.base.pattern import Pattern
from offbeat.kinds.base.scope import Scope


class Features(NamedTuple):
    """Each is one value for all the candidates, or one for each."""

    effect: Floats | float = 1.0  # its size, from 0 to 1
    is_fault: Bools | bool = False  # it tells of cells or rows that look wrong
    deviation: Floats | float = 0.0  # up to 1: it tells where a link that readers trust fails
    summary: Floats | float = 0.0  # up to 1: it gives an outcome's own figure for a group
    is_process: bool = False  # it mostly describes how a log's events always go
    is_plain: Bools | bool = False  # it is the table's structure, which is told last
    share: Floats | float = 0.0  # of the rows, that a fault or a deviation is in
    conditions: Ints | int = 1
    items: Ragged | None = None  # all that it names
    outcome: Ints | None = None  # the one of those that it foretells

    @classmethod
    def of(cls, kind: Pattern, frame: pl.DataFrame, scope: Scope) -> Self:
        """Give all but a pattern's effect."""
        items, foretold = kind.items_of(frame), kind.foretold(frame)
        is_directed = bool(kind.outcomes)
        return cls(
            deviation=float(bool(kind.lacked)),
            is_process=scope.data.sort.is_ordered,
            share=frame[kind.size].to_numpy() / max(scope.data.n_rows, 1) if kind.lacked else 0,
            conditions=kind.parts(frame)[0].lengths if is_directed else 1,
            items=items,
            outcome=foretold.values[foretold.offsets[:-1]] if is_directed else None,
        )


class Footprint(NamedTuple):
    """What a finding is about, by which a scan tells each fact once."""

    subjects: frozenset[Hashable]  # the variables of a table, or the items of baskets
    # What it accounts for, in any terms that kinds share: another that `rests_on` one is a repeat.
    covers: frozenset[Hashable] = frozenset()
    rests_on: frozenset[Hashable] = frozenset()
    topic: str = ""  # where a kind answers several questions, which. A list is varied among them
    # An outcome's variable, and the number of rows that it finds to have an odd value there.
    hits: tuple[Hashable, float] = (None, 0)

    @classmethod
    def of(cls, kind: Pattern, ids: list[int], items: Items) -> Self:
        """A pattern covers each two of its items, and a plain link rests on such a pair.

        A plain link and a subgroup of the same columns each tell the other.
        """
        subjects = frozenset(items.subjects.get(v, v) for v in items.variable[ids].tolist())
        # Two ranges of one column are near enough the same thing here.
        names = [
            items.subjects[items.variable[i]] if items.is_range[i] else items.names[i] for i in ids
        ]
        pairs = frozenset(map(frozenset, combinations(names, 2)))
        if kind.lacked:
            return cls(subjects, pairs)
        return cls(subjects, pairs | {("subgroup", subjects)}, pairs | {subjects})

    def tells(self, other: "Footprint") -> bool:
        return not self.covers.isdisjoint(other.rests_on)


def saturating(amount: Floats | pl.Series, half: float) -> Floats:
    """Rise from 0 towards 1, and reach a half at this amount."""
    amounts = np.nan_to_num(np.asarray(amount, float), posinf=1e300).clip(0)
    return np.asarray(amounts / (amounts + half))


def of_outcomes(scope: Scope, most: int = 1) -> Floats:
    """Give the items of the user's target 1, or else those of the nth likeliest outcome 1/n."""
    items = scope.data.items
    if scope.is_aimed or not scope.data.sort.has_cells:
        return (scope.targets & scope.is_aimed).astype(float)
    weights = {name: 1 / place for place, name in enumerate(scope.schema["outcome"][:most], 1)}
    names = pl.concat_str("column", pl.lit("-") + pl.col("since"), ignore_nulls=True)
    own = names.replace_strict(weights, default=0.0, return_dtype=pl.Float64)
    return np.asarray(items.frame.select(own.fill_null(0)).to_series().to_numpy())


def is_outcome(scope: Scope) -> Bools:
    return of_outcomes(scope) > 0
