"""Run one kind: from its checked options and its data to its findings."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import polars as pl

from offbeat.errors import OptionError
from offbeat.findings.result import Result
from offbeat.findings.section import Section
from offbeat.kinds.base.miner import Listing, Miner
from offbeat.kinds.base.pattern import Pattern, Recountable
from offbeat.kinds.base.scope import Scope
from offbeat.options import shared
from offbeat.options.option import Options
from offbeat.options.values import one_of
from offbeat.pipeline.background import Background
from offbeat.pipeline.judging import judged_on_holdout
from offbeat.pipeline.listing import complete_list, short_list
from offbeat.pipeline.ranking import with_value
from offbeat.text.messages import Message, Text, flag

# The data has the first, and the scope says which of the others are worth saving.
_SAVED_ELSEWHERE = shared.keywords(shared.READING, shared.TESTED_FOCUS, shared.RUNNING)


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


def find(kind: type[Miner], scope: Scope) -> Result:
    miner, listing = mined(kind, scope, Background.of(scope))
    notes = [*miner.scope.notes, *miner.notes, *miner.closing_notes(listing)]
    section = concluded(miner, listing.frame, notes)
    return Result.of(section.kind, scope.whole, [section], excluded=scope.excluded)


def mined(kind: type[Miner], scope: Scope, background: Background) -> tuple[Miner, Listing]:
    """Take a miner's candidates, and more of them for as long as the list has room."""
    is_short = not (scope.all or kind.lists_everything)
    if is_short and isinstance(kind.finding, Pattern):
        scope = scope.without_equivalents()
    miner = kind.of(scope)
    for candidates in miner.candidates():
        listing = (short_list if is_short else complete_list)(miner, candidates, background)
        if listing.frame.height == miner.scope.length:
            break
    return miner, listing


def concluded(miner: Miner, frame: pl.DataFrame, notes: Sequence[Text]) -> Section:
    """Add what `value` and `holdout` ask for, and wrap the list up."""
    scope, kind = miner.scope, miner.finding
    frame = frame.drop(pl.selectors.starts_with("_"))
    if isinstance(kind, Recountable):
        frame = with_value(kind, scope, frame)
        if scope.held_out is not None:
            frame, note = judged_on_holdout(kind, scope, scope.held_out, frame)
            notes = [*notes, note]
    return Section(kind, frame, _parameters(miner), tuple(notes))


def _parameters(miner: Miner) -> dict[str, Any]:
    own = {name: value for name, value in miner.options.items() if name not in _SAVED_ELSEWHERE}
    used = own | miner.settled | miner.scope.parameters
    return {name: float(v) if isinstance(v, Fraction) else v for name, v in used.items()}
