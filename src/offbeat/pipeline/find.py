"""Run one kind: from its checked options and its data to its findings."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from offbeat.errors import OptionError
from offbeat.findings.ids import with_ids
from offbeat.findings.result import Result
from offbeat.findings.section import Section
from offbeat.kinds.base.declaration import Kind
from offbeat.kinds.base.listing import WORKING, Candidates, Listing
from offbeat.kinds.base.miner import Miner, moved
from offbeat.kinds.base.pattern import Pattern, Recognisable, Recountable
from offbeat.kinds.base.scope import Scope
from offbeat.options import shared
from offbeat.options.option import Options
from offbeat.options.values import one_of
from offbeat.pipeline.background import with_background
from offbeat.pipeline.clearing import marked, n_spare, without_cleared
from offbeat.pipeline.judging import judged_on_holdout
from offbeat.pipeline.known import Known, notes_on_known
from offbeat.pipeline.listing import complete_list, short_list, with_fitted_cuts
from offbeat.pipeline.ranking import with_value
from offbeat.text.messages import Message, Text, flag

# The data has the first, and the scope says which of the others are worth saving.
_SAVED_ELSEWHERE = shared.keywords(
    shared.READING, shared.ROLES, shared.TESTED_FOCUS, shared.RUNNING
)


def check_options(miner: type[Miner], options: Options) -> None:
    """Refuse options that are at odds with each other. It needs no data, so it comes first."""
    get = options.get
    if get("min_support") is not None and get("min_count") is not None:
        raise OptionError(Message("Give {--min-support} or {--min-count}, not both."))
    if get("rank_by") == "value" and get("value") is None:
        raise OptionError(Message("{--rank-by=value} needs a column in {--value}."))
    if get("rank_by") is not None:
        one_of(flag("rank_by"), get("rank_by"), "measure", [*miner.rankings, "value"])
    miner.check(options)


def find(kind: Kind, scope: Scope) -> Result:
    if _is_short(kind, scope) and isinstance(kind.description().for_sort(scope.data.sort), Pattern):
        scope = with_background(scope)
    miner, listing = mined(kind, scope)
    notes = [*miner.scope.notes, *notes_on_known(scope), *listing.found.notes]
    section = concluded(miner, miner.scope, listing, [*notes, *miner.notes(listing)])
    return Result.of(section.kind, miner.scope.whole, [section], excluded=scope.excluded)


def _is_short(kind: Kind, scope: Scope) -> bool:
    return not (scope.all or kind.lists_everything)


def mined(kind: Kind, scope: Scope) -> tuple[Miner, Listing]:
    """Take a miner's candidates, and more of them for as long as the list has room."""
    is_short, top = _is_short(kind, scope), scope.top
    length = scope.length if is_short else top
    if n := length and n_spare(kind.miner().finding, scope):
        scope = replace(scope, top=scope.length + n)
    miner = kind.miner().of(scope)
    known = Known.of(miner.scope)
    for candidates in miner.candidates():
        listing = (short_list if is_short else complete_list)(miner, candidates, known)
        if listing.is_final:
            break
    if is_short:
        miner, listing = with_fitted_cuts(miner, listing)
    if (cleared := scope.options.get("cleared")) is not None:
        frame = marked(miner.finding, listing.frame, miner.scope.whole, cleared)
        listing = replace(listing, frame=frame)
    if scope.in_scan:  # which chooses among them all, so their ids must not depend on its choice
        return miner, replace(
            listing, frame=with_ids(miner.finding, listing.frame, miner.data.items)
        )
    miner = moved(miner, replace(miner.scope, top=top)) if n else miner
    return miner, without_cleared(miner.finding, listing, length)


def concluded(miner: Miner, scope: Scope, listing: Listing, notes: Sequence[Text]) -> Section:
    """Add what `value` and `holdout` ask for, and wrap the list up."""
    kind = miner.finding
    frame = listing.frame.drop(*WORKING, *kind.working, strict=False)
    if isinstance(kind, Recognisable):
        frame = with_value(kind, scope, frame)
    if isinstance(kind, Recountable) and scope.held_out is not None:
        frame, note = judged_on_holdout(kind, scope, scope.held_out, frame)
        notes = [*notes, note]
    return Section(kind, miner.completed(frame), _parameters(scope, listing.found), tuple(notes))


def _parameters(scope: Scope, found: Candidates) -> dict[str, Any]:
    own = {name: value for name, value in scope.options.items() if name not in _SAVED_ELSEWHERE}
    own.pop("baseline", None)  # it may be the data itself
    used = own | dict(found.parameters) | scope.parameters
    return {name: float(v) if isinstance(v, Fraction) else v for name, v in used.items()}
