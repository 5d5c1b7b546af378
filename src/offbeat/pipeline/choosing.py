"""Make one list of every kind's best findings: by score, with each fact told once.

This is maximal marginal relevance (Carbonell and Goldstein, 1998): each finding that is listed
lowers the worth of those that are like it.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints, Ragged
from offbeat.findings.description import Description
from offbeat.kinds.base.features import Features, Footprint, Topic
from offbeat.kinds.base.listing import WEAK
from offbeat.kinds.base.pattern import Pattern
from offbeat.kinds.base.scope import Scope
from offbeat.pipeline.scoring import scores

_LENGTH, _MOST_PLAIN = 10, 2
_FILLER = 0.2  # of a score. Nothing below this is listed
# The share of its score that a finding keeps:
_SAME_TOPIC = 0.95  # for each listed one on its topic. That moves it down, but makes it no filler
_SAME_COLUMNS = 0.5  # beside one on its topic about the same columns; more as they differ
_PROXY = 0.5  # the closeness at which two columns stand for each other
_SAME_ROWS = 0.6  # Jaccard's index


class Offer(NamedTuple):
    kind: Description
    frame: pl.DataFrame
    scope: Scope  # which all the offers about one view of the data share
    features: Features
    footprints: list[Footprint]


def chosen(offers: Sequence[Offer], top: int | None) -> list[pl.DataFrame]:
    """Give each kind's findings that are listed, with their `rank`, and which are `plain`."""
    pool = _Pool(offers, top)
    order = sorted(pool.best(), key=lambda one: pool.is_plain[one])
    ranks = np.zeros(len(pool.scores), np.int64)
    ranks[order] = np.cumsum(~pool.is_cleared[order])
    is_chosen = np.isin(np.arange(len(ranks)), order)
    frames = []
    for place, offer in enumerate(offers):
        is_own = pool.kind_of == place
        frame = offer.frame.with_columns(rank=ranks[is_own], plain=pool.is_plain[is_own])
        frames.append(frame.filter(is_chosen[is_own]).sort("rank"))
    return frames


class _Pool:
    """Every kind's findings, one after another."""

    def __init__(self, offers: Sequence[Offer], top: int | None) -> None:
        heights = [offer.frame.height for offer in offers]
        self.offers, self.top = offers, top
        self.kind_of = np.repeat(np.arange(len(offers)), heights)
        self.scores = np.concatenate([scores(one.features, one.frame) for one in offers])
        self.topics = np.concatenate(
            [np.broadcast_to(one.features.topic, one.frame.height) for one in offers]
        )
        self.is_plain = self.topics == Topic.STRUCTURE
        self.is_pattern = np.repeat([isinstance(one.kind, Pattern) for one in offers], heights)
        # Any table has weak patterns by luck, however striking they look.
        is_weak = pl.col("evidence").eq_missing(WEAK) & pl.col("explained_by").is_null()
        both = pl.DataFrame(schema={"evidence": pl.String, "explained_by": pl.String})
        fields = pl.selectors.by_name(both.columns, require_all=False)
        every = pl.concat([both, *(offer.frame.select(fields) for offer in offers)], how="diagonal")
        self.is_luck = every.select(is_weak).to_series().to_numpy() & self.is_pattern
        # One that a reviewer has cleared is chosen as ever, but takes no room.
        marks = (
            one.frame.get_column(
                "is_cleared", default=pl.zeros(one.frame.height, pl.Boolean, eager=True)
            )
            for one in offers
        )
        self.is_cleared = pl.concat(marks).to_numpy()
        deviations = [isinstance(one.kind, Pattern) and bool(one.kind.lacked) for one in offers]
        self.is_deviation = np.repeat(deviations, heights)
        self.footprints = [one for offer in offers for one in offer.footprints]
        queries = [
            kind.rows(frame, scope.data.items)
            if isinstance(kind, Pattern)
            else Ragged.from_lists([[]] * frame.height)
            for kind, frame, scope, *_ in offers
        ]
        self.rows, self.sizes = Ragged.stack(queries), np.zeros(len(self.scores), np.int64)
        for scope in dict.fromkeys(offer.scope for offer in offers):
            own = self._of_view(scope)
            self.sizes[own] = scope.data.count(self.rows.take(own), scope.run)
        self.accounts_for = self._deviations_behind()

    def _of_view(self, scope: Scope) -> Ints:
        return np.flatnonzero(np.array([one.scope is scope for one in self.offers])[self.kind_of])

    def best(self) -> list[int]:
        """Choose one list or, with the user's `top`, so many of each kind."""
        left, order = self._is_best_of_its_fact().astype(float), list[int]()
        while (worth := self.scores * left * self._has_room(order, left)).any():
            n_told = (self.topics[:, None] == self.topics[order]).sum(axis=1)
            order.append(self._in_full(int((worth * _SAME_TOPIC**n_told).argmax()), worth))
            left = np.minimum(left, self._left_by(order[-1]))
        return order

    def _has_room(self, order: list[int], left: Floats) -> Bools:
        order = [one for one in order if not self.is_cleared[one]]
        if self.top:
            return np.asarray((self.kind_of[:, None] == self.kind_of[order]).sum(axis=1) < self.top)
        n_plain = self.is_plain[order].sum()
        is_open = np.where(self.is_plain, n_plain < _MOST_PLAIN, len(order) - n_plain < _LENGTH)
        return np.asarray(is_open & ~self.is_luck & (self.scores * left >= _FILLER))

    def _in_full(self, best: int, worth: Floats) -> int:
        """Give the finding that says all of the best one and more, or else the best.

        That is the anomaly or exception that a plain link is a part of, the subgroup that gives
        its figures, or the constraint that an odd cell breaks. Only one of the two can be listed.
        """
        part = self.footprints[best]
        has_it = np.array([one.tells(part) for one in self.footprints])
        if self.is_pattern[best]:
            has_it &= self.is_deviation | ~self.is_pattern
            has_it &= [one.subjects == part.subjects for one in self.footprints]
        else:
            has_it &= [not part.tells(one) for one in self.footprints]
        wholes = worth * (has_it | self.accounts_for[:, best])
        return int(wholes.argmax()) if wholes.max() >= _FILLER else best

    def _deviations_behind(self) -> Bools:
        """Mark each deviation, and the subgroups whose high share is just that deviation's rows."""
        marks, lacked = np.zeros((len(self.scores),) * 2, bool), list[Hashable]()
        for kind, frame, scope, *_ in self.offers:
            own: list[Hashable] = [None] * frame.height
            if isinstance(kind, Pattern) and kind.lacked:
                items, has_conditions = scope.data.items, kind.parts(frame)[0].lengths > 0
                variables = items.variable[frame[kind.lacked].to_numpy()]
                own = [items.subjects.get(one) for one in np.where(has_conditions, variables, -1)]
            lacked += own
        for j, group in enumerate(self.footprints):
            outcome, n_hits = group.hits
            fewer, more = np.minimum(self.sizes, n_hits), np.maximum(self.sizes, n_hits)
            for i in np.flatnonzero(fewer > _SAME_ROWS * more).tolist():
                marks[i, j] = lacked[i] == outcome and group.subjects <= self.footprints[i].subjects
        return marks

    def _is_best_of_its_fact(self) -> Bools:
        """Mark those that repeat no better one of their kind, so no variant takes its place."""
        marked, covered = np.zeros(len(self.scores), bool), defaultdict[int, set[Hashable]](set)
        for i in np.lexsort((-self.scores, self.is_luck)).tolist():
            if covered[self.kind_of[i]].isdisjoint(self.footprints[i].rests_on):
                marked[i] = True
                covered[self.kind_of[i]] |= self.footprints[i].covers
        return marked

    def _left_by(self, listed: int) -> Floats:
        """Give the share of its score that each finding keeps, once this one is listed."""
        told, scope = self.footprints[listed], self.offers[self.kind_of[listed]].scope
        close = (pair for pair, one in scope.ties.closeness.items() if one >= _PROXY)
        wider = told.subjects.union(*(pair for pair in close if pair & told.subjects))
        columns = {one for f in self.footprints for one in f.subjects if isinstance(one, tuple)}
        alike = product(columns, columns & told.subjects)
        wider |= {a for a, b in alike if scope.schema.share("alike", a[0], b[0])}
        shared, near, sizes = np.array(
            [
                (len(one.subjects & told.subjects), len(one.subjects & wider), len(one.subjects))
                for one in self.footprints
            ]
        ).T
        sizes = np.maximum(sizes, len(told.subjects))
        # A bad cell in one column says nothing about the cells of its proxy.
        overlap = np.where(self.topics == Topic.BAD_CELL, shared, near) / sizes
        is_repeat = np.array([told.tells(one) for one in self.footprints])
        is_repeat |= self.accounts_for[listed]
        is_repeat[listed] = True
        if self.is_pattern[listed]:
            own, both = self._of_view(scope), np.zeros(len(sizes))
            same = self.rows.take(own) & self.rows.take(np.full(len(own), listed))
            both[own] = scope.data.count(same, scope.run)
            jaccard = both / (self.sizes + self.sizes[listed] - both).clip(1)
            is_about_it = (shared == sizes) | ((jaccard >= _SAME_ROWS) & (near > 1))
            is_repeat |= self.is_pattern & is_about_it
        overlap = overlap**3 / np.where(self.topics == self.topics[listed], 1, 2)
        return np.where(is_repeat, 0, _SAME_COLUMNS**overlap)
