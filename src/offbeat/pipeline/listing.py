"""From candidates to a list. The cut to its length comes last."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools
from offbeat.kinds.base.listing import SIGNIFICANT, Candidates, Listing
from offbeat.kinds.base.miner import Miner, moved
from offbeat.kinds.base.pattern import Pattern, Recognisable
from offbeat.pipeline.cuts import fitted
from offbeat.pipeline.folding import folded
from offbeat.pipeline.judging import against_simpler_facts, judged
from offbeat.pipeline.known import Known
from offbeat.pipeline.ranking import ranked, varied

# A longer complete list is for a program, so it stays in the search's order unless asked.
SORTED_UP_TO = 20_000
# To judge a candidate against the simpler facts takes a pass over its rows, in every column. So
# the best are judged first: as many as these numbers of cells allow, at first and at most.
_FIRST_CELLS, _MOST_CELLS = 1e8, 2e9
_MOST_JUDGED = 4_000


def complete_list(miner: Miner, candidates: Candidates, known: Known | None) -> Listing:
    """List everything but what the user's own `known` and `top` leave out."""
    scope, found = miner.scope, _without_overlaps(miner, candidates.frame)
    frame = _news(miner, found, known)
    if scope.top or scope.rank_by or frame.height <= SORTED_UP_TO:
        frame = ranked(miner, frame)
    listed = frame.head(scope.top) if scope.top else frame
    n_known, n_more = found.height - frame.height, frame.height - listed.height
    is_final = listed.height == scope.length
    return Listing(listed, found, candidates, n_known=n_known, n_more=n_more, is_final=is_final)


def short_list(miner: Miner, candidates: Candidates, known: Known | None) -> Listing:
    """Hide what says nothing new, then judge, rank and fold the rest, and keep the best."""
    kind, hidden = miner.finding, dict[str, int]()
    frame = _filtered(miner, "found", _without_overlaps(miner, candidates.frame), hidden)
    among = judged(miner, frame)
    frame = among.filter((pl.col("evidence") == SIGNIFICANT) | candidates.lists_weak)
    frame = _filtered(miner, "ranked", ranked(miner, frame), hidden)
    every = Listing(frame, among, candidates, hidden)
    if isinstance(kind, Pattern):
        return _best_patterns(miner, kind, every, known)
    every = miner.folding().refined(every, [])
    news, length = _news(miner, every.frame, known), miner.scope.length
    n_known, n_more = every.frame.height - news.height, news[length:].height
    listing = replace(every, frame=news.head(length), n_known=n_known, n_more=n_more)
    return replace(listing, is_final=news.height >= length)


def with_fitted_cuts(miner: Miner, listing: Listing) -> tuple[Miner, Listing]:
    """Move the listed ranges to where the data changes. Some findings then turn out to be one."""
    kind = miner.finding
    if isinstance(kind, Pattern):
        frame, scope = fitted(kind, listing.frame, miner.scope, listing.found.qualifies)
        if scope is not miner.scope:
            miner = moved(miner, scope)
            listing = replace(listing, frame=ranked(miner, frame))
            listing = folded(miner, kind, listing, Known.of(scope), frame.height)
    rest = listing.frame[miner.scope.length :]
    n_rest = int(rest["stands_for"].sum()) if rest.height else 0
    hidden = {reason: n - (n_rest - rest.height) for reason, n in listing.folded.items()}
    frame = listing.frame.head(miner.scope.length)
    return miner, replace(listing, frame=frame, folded=hidden, n_more=listing.n_more + n_rest)


def _best_patterns(miner: Miner, kind: Pattern, every: Listing, known: Known | None) -> Listing:
    """Judge ever more of the best against the simpler facts, until the list is full."""
    scope, data, hidden = miner.scope, miner.data, dict(every.hidden)
    waiting = varied(miner, kind, every.frame) if scope.in_scan else every.frame
    cells = max(data.n_rows, 1) * max(len(data.items.subjects), 1)
    size, most = (
        max(int(min(allowed / cells, _MOST_JUDGED)), times * scope.length)
        for allowed, times in ((_FIRST_CELLS, 3), (_MOST_CELLS, 6))
    )
    passed, n_judged = [], 0
    while True:
        batch, waiting = waiting[:size], waiting[size:]
        n_judged += batch.height
        batch = _filtered(miner, "best", batch, hidden)
        batch, marks = against_simpler_facts(kind, scope, batch, every.found.lists_weak)
        passed.append(_hide(batch, marks, hidden))
        listing = replace(every, frame=ranked(miner, pl.concat(passed)), hidden=hidden)
        listing = _leaders(miner, kind, listing, known)
        is_full = _is_full(listing.frame, scope.length, waiting)
        if is_full or waiting.is_empty() or n_judged >= most:
            n_more, is_final = listing.n_more + waiting.height, is_full or n_judged >= most
            return replace(listing, n_more=n_more, is_final=is_final)
        size = min(3 * n_judged, most - n_judged)


def _is_full(listed: pl.DataFrame, length: int, waiting: pl.DataFrame) -> bool:
    """Whether no candidate that still waits could take a place by being direct or sure."""
    if listed.height < length or listed["explained_by"][length - 1] is not None:
        return False
    return listed["evidence"][length - 1] == SIGNIFICANT or SIGNIFICANT not in waiting["evidence"]


def _leaders(miner: Miner, kind: Pattern, every: Listing, known: Known | None) -> Listing:
    """Fold ever more of the ranked candidates, until the miner has its pick of them."""
    length, saved = miner.scope.length, known.frames(kind) if known else []
    may_move = (
        kind.movable(every.frame.clear(), miner.data.items) and miner.data.items.is_range.any()
    )
    folding = miner.folding()
    room = length + folding.spare + (length // 2 if may_move else 0)
    while True:
        leaders = folded(miner, kind, every, known, room)
        listing = folding.refined(leaders, saved)
        if listing.frame.height >= length or not leaders.n_more:
            return replace(listing, frame=ranked(miner, listing.frame))
        room *= 4


def _news(miner: Miner, frame: pl.DataFrame, known: Known | None) -> pl.DataFrame:
    if known and isinstance(miner.finding, Recognisable):
        return frame.filter(~known.has(miner.finding, frame))
    return frame


def _without_overlaps(miner: Miner, frame: pl.DataFrame) -> pl.DataFrame:
    """Overlapping ranges of a column go together by construction, which is never a finding."""
    kind, items = miner.finding, miner.data.items
    if isinstance(kind, Pattern) and items.has_overlaps:
        return frame.filter(~items.overlapping(kind.items_of(frame)))
    return frame


def _hide(frame: pl.DataFrame, marks: Mapping[str, Bools], tally: dict[str, int]) -> pl.DataFrame:
    """Drop the marked candidates, and count each under the first reason that marks it."""
    kept = np.ones(frame.height, bool)
    for reason, marked in marks.items():
        tally[reason] = tally.get(reason, 0) + int((marked & kept).sum())
        kept &= ~marked
    return frame.filter(kept)


def _filtered(miner: Miner, step: str, frame: pl.DataFrame, tally: dict[str, int]) -> pl.DataFrame:
    for one in miner.filters():
        if one.of == step:
            frame = _hide(frame, {one.reason: one.marks(frame)}, tally)
    return frame
