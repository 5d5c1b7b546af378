"""The terms in which every kind describes its findings, so that one scorer can rank them."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from enum import IntEnum, auto
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints, Ragged
from offbeat.data.items import Items, Subject
from offbeat.kinds.base.pattern import Pattern
from offbeat.kinds.base.scope import Scope
from offbeat.reading.schema.outcomes import MOST_OUTCOMES


class Topic(IntEnum):
    """The question that a finding answers. Several kinds may answer the same one."""

    DRIVER = auto()  # where an outcome is high or low
    CHANGE = auto()
    CONCENTRATION = auto()
    BLANK = auto()  # why cells are empty
    BAD_CELL = auto()  # what is wrong in one column
    BREACH = auto()  # which rows break a rule between columns
    OUTLIER = auto()
    DEVIATION = auto()  # where a link that readers trust fails
    REVERSAL = auto()  # of a link to the outcome
    LINK = auto()  # which cells of a table go together, or do not
    AFFINITY = auto()  # which items do. These have no structure that a reader knows beforehand
    STRUCTURE = auto()  # what always holds


class Features(NamedTuple):
    """Each is one value for all the candidates, or one for each."""

    topic: Ints | int
    effect: Floats | float = 0.5  # its size, from 0 to 1
    outcome: Floats | float = 0.0  # it is about one: 1 for the likeliest, 1/2 for the next, ...
    share: Floats | float = 1.0  # of the rows, that are in its group
    conditions: Ints | int = 1
    edges: Ints | int = 0  # of the ranges that it cuts numbers into
    closeness: Floats | float = 0.0  # how far its columns go together anyway, from 0 to 1
    tangle: Floats | float = 0.0  # of a deviation: its column's links to others, summed

    @classmethod
    def of(cls, kind: Pattern, frame: pl.DataFrame, scope: Scope) -> Self:
        """Give all but a pattern's effect."""
        items, named, foretold = scope.data.items, kind.items_of(frame), kind.foretold(frame)
        weights, y = of_outcomes(scope, MOST_OUTCOMES), foretold.values[foretold.offsets[:-1]]
        # A range of the outcome is how a link speaks of it. To stray from one is seldom news.
        edges = edges_of(items) * ((weights == 0) | bool(kind.lacked))
        own = cls(
            Topic.LINK if scope.data.sort.has_cells else Topic.AFFINITY,
            outcome=weights[y] if kind.outcomes else 0,
            conditions=kind.parts(frame)[0].lengths if kind.outcomes else 1,
            edges=np.bincount(named.owners, edges[named.values], len(named)).astype(int),
            closeness=_closeness(named, y if kind.outcomes else None, scope),
        )
        if not kind.lacked:
            return own
        # Links that are looser than its own may be mere echoes of that one.
        tangle = tangles_of(scope, frame[kind.lacked].to_numpy(), own.closeness)
        # No link fails where there is no condition, or where a third column accounts for the rows.
        is_link = np.equal(own.conditions, 0)
        if "explained_by" in frame:
            is_link = is_link | frame["explained_by"].is_not_null().to_numpy()
        topic = np.where(is_link, own.topic, Topic.DEVIATION)
        return own._replace(topic=topic, tangle=tangle * ~is_link)


def tangles_of(scope: Scope, ids: Ints, least: Floats | float = 0) -> Floats:
    """Total the closeness of each item's variable to the others, where it is `least` or more."""
    items, links = scope.data.items, defaultdict[Subject, list[float]](list)
    for pair, closeness in scope.ties.closeness.items():
        for one in pair:
            links[one].append(closeness)
    variables, tangles = items.variable[ids], np.zeros(len(ids))
    for variable in items.subjects.keys() & set(variables.tolist()):
        own, is_its = np.array(links[items.subjects[variable]]), variables == variable
        tangles[is_its] = (own >= np.broadcast_to(least, len(ids))[is_its, None] - 1e-9) @ own
    return tangles


def edges_of(items: Items) -> Ints:
    ends = items.frame.select(pl.sum_horizontal(pl.col("low", "high").is_not_null()))
    return np.asarray(ends.to_series().to_numpy() * items.is_range)


def _closeness(named: Ragged, foretold: Ints | None, scope: Scope) -> Floats | float:
    """Give that of each pattern's closest two columns, one of which it foretells."""
    items, ties = scope.data.items, scope.ties
    if not (scope.data.sort.has_cells and len(named.values)):
        return float(scope.data.sort.is_ordered)  # the events of a process all go together
    numbers = set(items.frame["column"].filter(items.is_range))

    def of_pair(a: Subject, b: Subject) -> float:
        """A category seldom defines a number, however close they are."""
        is_mixed = (a[0] in numbers) != (b[0] in numbers)
        return float(
            1 - (1 - ties.closeness.get(frozenset((a, b)), 0)) ** (0.25 if is_mixed else 1)
        )

    def of(variables: list[int], y: int) -> float:
        pairs = (two for two in combinations(set(variables), 2) if y < 0 or y in two)
        return max((of_pair(items.subjects[a], items.subjects[b]) for a, b in pairs), default=0)

    variables = named.with_values(items.variable[named.values]).sorted().to_series("variables")
    keys = variables.to_frame().with_columns(y=-1 if foretold is None else items.variable[foretold])
    distinct = keys.unique()
    places = keys.join(distinct.with_row_index(), keys.columns, maintain_order="left")["index"]
    return np.take([float(of(*row)) for row in distinct.iter_rows()], places.to_numpy())


class Footprint(NamedTuple):
    """What a finding is about, by which a scan tells each fact once."""

    subjects: frozenset[Hashable]  # the variables of a table, or the items of baskets
    # What it accounts for, in any terms that kinds share: another that `rests_on` one is a repeat.
    covers: frozenset[Hashable] = frozenset()
    rests_on: frozenset[Hashable] = frozenset()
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


def of_columns(scope: Scope, each: Iterable[Iterable[str | None]]) -> Floats:
    """Give each set of columns the weight of its likeliest outcome. They need have no items."""
    if scope.is_aimed:
        weights = dict.fromkeys(scope.data.items.frame["column"].filter(scope.targets), 1.0)
        weights |= dict.fromkeys(scope.options["target"], 1.0)
    else:
        weights = {name: 1 / place for place, name in enumerate(scope.schema["outcome"], 1)}
    return np.array([max((weights.get(name, 0) for name in own), default=0) for own in each], float)
