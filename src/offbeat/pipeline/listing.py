"""From candidates to a list. The cut to its length comes last."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools
from offbeat.kinds.base.miner import SIGNIFICANT, Candidates, Listing, Miner
from offbeat.kinds.base.pattern import Pattern, Recountable
from offbeat.pipeline.background import Background
from offbeat.pipeline.folding import folded
from offbeat.pipeline.judging import judged
from offbeat.pipeline.ranking import ranked

DEPENDENT = "between columns of which one restates the other"
# A longer complete list is for a program, so it stays in the search's order unless asked.
SORTED_UP_TO = 20_000


def complete_list(miner: Miner, candidates: Candidates, background: Background) -> Listing:
    """List everything but what the user's own `known` and `top` leave out."""
    scope, found = miner.scope, miner.measured(_without_overlaps(miner, candidates.frame))
    frame = _news(miner, found, background)
    if scope.top or scope.rank_by or frame.height <= SORTED_UP_TO:
        frame = ranked(miner, frame)
    listed = frame.head(scope.top) if scope.top else frame
    n_known, n_more = found.height - frame.height, frame.height - listed.height
    return _with_unbuilt(Listing(listed, found, n_known=n_known, n_more=n_more), candidates)


def short_list(miner: Miner, candidates: Candidates, background: Background) -> Listing:
    """Hide what says nothing new, then judge, rank and fold the rest, and keep the best."""
    scope, kind, hidden = miner.scope, miner.finding, dict[str, int]()
    frame = _without_overlaps(miner, candidates.frame)
    frame = _hide(frame, miner.trivial(frame), hidden)
    if isinstance(kind, Pattern) and (miner.hides_dependent_columns or scope.in_scan):
        frame = _hide(
            frame, {DEPENDENT: background.dependencies.join(kind.items_of(frame))}, hidden
        )
    frame = _hide(frame, miner.redundant(frame), hidden)
    among = judged(miner, miner.measured(frame))
    frame = ranked(miner, among if miner.lists_weak else among.filter(evidence=SIGNIFICANT))
    frame = _hide(frame, miner.outranked(frame), hidden)
    listing = _best(miner, Listing(frame, among, hidden), background)
    return _with_unbuilt(listing, candidates)


def _best(miner: Miner, every: Listing, background: Background) -> Listing:
    """Fold ever more of the ranked candidates, until the miner has its pick of them."""
    kind, length = miner.finding, miner.scope.length
    if not isinstance(kind, Pattern):
        news = _news(miner, every.frame, background)
        n_known, n_more = every.frame.height - news.height, news[length:].height
        return replace(every, frame=news.head(length), n_known=n_known, n_more=n_more)
    known = background.known.frames(kind) if background.known else []
    room = length + miner.spare_room
    while True:
        leaders = folded(miner, kind, every, background, room)
        listing = miner.refined(leaders, known)
        if listing.frame.height == length or not leaders.n_more:
            return replace(listing, frame=ranked(miner, listing.frame))
        room *= 4


def _news(miner: Miner, frame: pl.DataFrame, background: Background) -> pl.DataFrame:
    kind, known = miner.finding, background.known
    return (
        frame.filter(~known.has(kind, frame)) if known and isinstance(kind, Recountable) else frame
    )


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
        tally[reason] = int((marked & kept).sum())
        kept &= ~marked
    return frame.filter(kept)


def _with_unbuilt(listing: Listing, candidates: Candidates) -> Listing:
    n_unbuilt = candidates.n_unbuilt
    return replace(listing, n_more=0 if n_unbuilt is None else listing.n_more + n_unbuilt)
