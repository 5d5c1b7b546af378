"""From counted patterns to a list: rank, hide the known, fold, cut, and test on held-out rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from offbeat.data.arrays import Ragged
from offbeat.findings import Findings, Section
from offbeat.findings.section import ITEM_FIELDS
from offbeat.mining.folding import fold
from offbeat.mining.pattern import Pattern, by_name, labelled
from offbeat.mining.scope import Scope
from offbeat.stats.significance import holm

FOLDED_AMONG = 100_000  # once the list is full, only this many of the best are folded into it
SORTED_UP_TO = (
    20_000  # a longer complete list stays in the search's order, unless ranked on request
)
_LOWEST_FIRST = ("fisher_p", "p_value")


def ranked(pattern: Pattern, scope: Scope, frame: pl.DataFrame, *by: str) -> pl.DataFrame:
    """Sort by --rank-by, then `by`, best first. Ties go to the shorter pattern, then by name."""
    if scope.rank_by == "value":
        frame = with_value(pattern, scope, frame)
    first = [name for name in (scope.rank_by, *by) if name]
    fields = [name for name in pattern.identity if name in ITEM_FIELDS]
    keys = [pl.col(name) if name in _LOWEST_FIRST else -pl.col(name) for name in first]
    keys += [pl.col(name).list.len() for name in fields if frame.schema[name] == pl.List]
    keys += [by_name(name, frame, scope.data.items) for name in fields]
    return frame.sort(keys, nulls_last=True)


def with_value(pattern: Pattern, scope: Scope, frame: pl.DataFrame) -> pl.DataFrame:
    if scope.value is None or "value" in frame.columns:
        return frame
    rows = pattern.rows(frame, scope.data.items)
    return frame.with_columns(value=scope.whole.total(rows, scope.value, scope.run))


@dataclass(frozen=True, eq=False)
class Listing:
    frame: pl.DataFrame
    n_known: int = 0
    n_folded: int = 0
    n_more: int = 0  # with no place in the list

    def notes(self, hidden: Mapping[str, int] | None = None) -> list[str]:
        """Say what was left out. `hidden` gives a miner's own reasons, with their counts."""
        reasons = {
            **(hidden or {}),
            "about nearly the same rows as one listed": self.n_folded,
            "already known": self.n_known,
        }
        notes = []
        if counted := [f"{n:,} {reason}" for reason, n in reasons.items() if n]:
            notes.append(f"Hidden: {'; '.join(counted)}.")
        if self.n_more:
            notes.append(f"Not listed: {self.n_more:,} more that rank lower. Raise --top for them.")
        return notes


def complete_list(pattern: Pattern, scope: Scope, frame: pl.DataFrame, *by: str) -> Listing:
    """List everything but what the user's own --known and --top leave out."""
    n_found = frame.height
    if scope.known:
        frame = frame.filter(~scope.known.has(pattern, frame))
    if scope.top or scope.rank_by or frame.height <= SORTED_UP_TO:
        frame = ranked(pattern, scope, frame, *by)
    listed = frame.head(scope.top) if scope.top else frame
    return Listing(listed, n_known=n_found - frame.height, n_more=frame.height - listed.height)


def short_list(
    pattern: Pattern, scope: Scope, frame: pl.DataFrame, reach: Callable[[int], int] | None = None
) -> Listing:
    """Fold a ranked frame, and keep its best. Known findings lead, so their variants go too."""
    data, rows, sizes = scope.data, pattern.rows(frame, scope.data.items), frame[pattern.size]
    fixed = 0
    if scope.known:
        data = scope.known.data
        known = [pattern.rows(saved, data.items) for saved in scope.known.frames(pattern)]
        rows = Ragged.stack([*known, rows])
        fixed = len(rows) - frame.height
        sizes = pl.concat([pl.Series(data.count(rows.take(np.arange(fixed)), scope.run)), sizes])

    def end(last: int) -> int:
        return fixed + (reach(last - fixed) if reach else max(last + 1, FOLDED_AMONG))

    leader_of = fold(
        data, rows, sizes.to_numpy(), scope.run, fixed=fixed, room=scope.length, reach=end
    )[fixed:]
    leaders, stands_for = np.unique(leader_of[leader_of >= fixed] - fixed, return_counts=True)
    return Listing(
        frame[leaders].with_columns(stands_for=stands_for),
        n_known=int(((leader_of >= 0) & (leader_of < fixed)).sum()),
        n_folded=int(stands_for.sum()) - len(leaders),
        n_more=int((leader_of < 0).sum()),
    )


def conclude(
    pattern: Pattern,
    scope: Scope,
    frame: pl.DataFrame,
    parameters: Mapping[str, Any],
    notes: Sequence[str],
) -> Findings:
    """Add what --value and --holdout ask for, and wrap the list up."""
    frame = with_value(pattern, scope, frame)
    if scope.held_out is not None:
        assert pattern.test is not None
        held = pattern.recount(scope.held_out, frame.select(pattern.identity), scope.run)
        log_p = pattern.test(scope.held_out, held, scope.run)
        counts = [name for name in held.columns if name.endswith("count")]
        frame = labelled(frame, log_p, holm(log_p, scope.alpha))
        frame = frame.with_columns(held.select(pl.col(counts).name.prefix("holdout_")))
        notes = [
            *notes,
            f"Mined on {scope.data.n_rows:,} rows. The evidence is from the other "
            f"{scope.held_out.n_rows:,}, with Holm's correction.",
        ]
    section = Section(
        pattern.kind, frame, {**parameters, **scope.parameters}, (*scope.notes, *notes)
    )
    return Findings.of(pattern.kind, scope.whole, [section], excluded=scope.excluded)
