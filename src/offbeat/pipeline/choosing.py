"""Make one list of every kind's best findings: by interest, with each fact told once.

This is maximal marginal relevance (Carbonell and Goldstein, 1998): each finding that is listed
lowers the worth of those that are like it.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ragged
from offbeat.findings.description import Description
from offbeat.kinds.base.miner import WEAK, Footprint
from offbeat.kinds.base.pattern import Pattern
from offbeat.kinds.base.scope import Scope

_LENGTH, _MOST_PLAIN = 10, 2
_FILLER = 0.2  # of interest. Nothing below this is listed, unless little else is:
_LITTLE, _LEAST = 3, 0.02  # so many findings, of at least this interest
_SHORT = 6  # findings
# The share of its interest that a finding keeps:
_WEAK = 0.1  # on weak evidence
_SAME_KIND = 0.72  # for each listed one of its kind. That moves it down, but makes it no filler
_SAME_COLUMNS = 0.4  # beside one of its kind about the same columns; more as they differ
_PROXY = 0.5  # the closeness at which two columns stand for each other
_SAME_ROWS = 0.6  # Jaccard's index


class Offer(NamedTuple):
    kind: Description
    frame: pl.DataFrame  # with `_interest`
    footprints: list[Footprint]


def chosen(offers: Sequence[Offer], scope: Scope) -> list[pl.DataFrame]:
    """Give each kind's findings that are listed, with their `rank`, and which are `plain`."""
    pool = _Pool(offers, scope)
    order = pool.best()
    plain = np.flatnonzero(pool.interest < 0)
    n_of_that_kind = np.isin(pool.kind_of[order], pool.kind_of[plain]).sum()
    order += plain[: scope.top - n_of_that_kind if scope.top else _MOST_PLAIN].tolist()
    ranks = np.zeros(len(pool.interest), np.int64)
    ranks[order] = np.arange(1, len(order) + 1)
    frames = (
        offer.frame.with_columns(rank=ranks[pool.kind_of == place], plain=pl.col("_interest") < 0)
        for place, offer in enumerate(offers)
    )
    return [frame.filter(pl.col("rank") > 0).sort("rank") for frame in frames]


class _Pool:
    """Every kind's findings, one after another."""

    def __init__(self, offers: Sequence[Offer], scope: Scope) -> None:
        fields = pl.selectors.by_name("_interest", "evidence", "explained_by", require_all=False)
        every = pl.concat([offer.frame.select(fields) for offer in offers], how="diagonal")
        heights = [offer.frame.height for offer in offers]
        self.scope, self.kind_of = scope, np.repeat(np.arange(len(offers)), heights)
        self.interest = every["_interest"].fill_nan(0).fill_null(0).to_numpy()
        self.is_explained = every["explained_by"].is_not_null().to_numpy()
        self.is_weak = (every["evidence"] == WEAK).to_numpy() & ~self.is_explained
        self.is_pattern = np.repeat([isinstance(one.kind, Pattern) for one in offers], heights)
        deviations = [isinstance(one.kind, Pattern) and bool(one.kind.lacked) for one in offers]
        self.is_deviation = np.repeat(deviations, heights)
        self.footprints = [one for offer in offers for one in offer.footprints]
        queries = [
            kind.rows(frame, scope.data.items)
            if isinstance(kind, Pattern)
            else Ragged.from_lists([[]] * frame.height)
            for kind, frame, _ in offers
        ]
        self.rows = Ragged.stack(queries)
        self.sizes = scope.data.count(self.rows, scope.run)

    def best(self) -> list[int]:
        """Choose one list or, with the user's `top`, so many of each kind."""
        own = np.where(self.interest < 0, 0, self.interest.clip(1e-9))
        own, top = own * np.where(self.is_weak, _WEAK, 1), self.scope.top
        left, order = self._is_best_of_its_fact(own).astype(float), list[int]()
        while top or len(order) < _LENGTH:
            n_alike = (self.kind_of[:, None] == self.kind_of[order]).sum(axis=1)
            least = _LEAST if len(order) < _LITTLE else _FILLER
            is_open = (own * left > 0) & (n_alike < top if top else own * left >= least)
            # What is explained waits for the rest, and then only a short list has room for one.
            is_late = self.is_explained | self.is_weak
            if (is_open & ~is_late).any():
                is_open &= ~is_late
            elif not top and (len(order) >= _SHORT or self.is_explained[order].any()):
                break
            if not is_open.any():
                break
            worth = own * left * is_open
            order.append(self._in_full(int((worth * _SAME_KIND**n_alike).argmax()), worth))
            left = np.minimum(left, self._left_by(order[-1]))
            left[self.is_weak & self.is_weak[order[-1]] & (not top)] = 0  # one is enough
        return order

    def _in_full(self, best: int, worth: Floats) -> int:
        """Give the anomaly or exception that a plain link is a part of, or else the link.

        Only one of the two can be listed, and the link would leave the deviation untold.
        """
        if not self.is_pattern[best] or self.is_deviation[best]:
            return best
        link = self.footprints[best]
        has_it = [one.subjects == link.subjects and one.tells(link) for one in self.footprints]
        wholes = worth * self.is_deviation * has_it
        return int(wholes.argmax()) if wholes.max() >= _FILLER else best

    def _is_best_of_its_fact(self, worth: Floats) -> Bools:
        """Mark those that repeat no better one of their kind, so no variant takes its place."""
        marked, covered = np.zeros(len(worth), bool), defaultdict[int, set[Hashable]](set)
        for i in np.lexsort((-worth, self.is_explained)).tolist():
            if covered[self.kind_of[i]].isdisjoint(self.footprints[i].rests_on):
                marked[i] = True
                covered[self.kind_of[i]] |= self.footprints[i].covers
        return marked

    def _left_by(self, listed: int) -> Floats:
        """Give the share of its interest that each finding keeps, once this one is listed."""
        told, data = self.footprints[listed], self.scope.data
        close = (pair for pair, one in self.scope.ties.closeness.items() if one >= _PROXY)
        wider = told.subjects.union(*(pair for pair in close if pair & told.subjects))
        columns = {one for f in self.footprints for one in f.subjects if isinstance(one, tuple)}
        alike = product(columns, columns & told.subjects)
        wider |= {a for a, b in alike if self.scope.schema.share("alike", a[0], b[0])}
        shared, near, sizes = np.array(
            [
                (len(one.subjects & told.subjects), len(one.subjects & wider), len(one.subjects))
                for one in self.footprints
            ]
        ).T
        sizes = np.maximum(sizes, len(told.subjects))
        overlap = near / sizes
        is_repeat = np.array([told.tells(one) for one in self.footprints])
        is_repeat[listed] = True
        if self.is_pattern[listed]:
            same = self.rows & self.rows.take(np.full(len(sizes), listed))
            both = data.count(same, self.scope.run)
            jaccard = both / (self.sizes + self.sizes[listed] - both).clip(1)
            is_about_it = (shared == sizes) | ((jaccard >= _SAME_ROWS) & (near > 1))
            is_repeat |= self.is_pattern & is_about_it
        overlap = overlap**2 / np.where(self.kind_of == self.kind_of[listed], 1, 2)
        return np.where(is_repeat, 0, _SAME_COLUMNS**overlap)
