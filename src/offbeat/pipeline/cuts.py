"""Move a finding's ranges from the reader's quartiles to the round edges where the data changes."""

import math
from typing import NamedTuple

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ragged
from offbeat.data.bins import Range
from offbeat.data.groupings import ByVariable
from offbeat.data.items import Item
from offbeat.kinds.base.listing import SIGNIFICANT
from offbeat.kinds.base.pattern import Pattern
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.shared.strata import grouping_of
from offbeat.pipeline.judging import against_simpler_facts

_EDGES = 100  # that are tried in a column
_ROUNDS = 2  # each moves one range of a finding, given the others
# An edge needs so many rows, and this share of them, on each side. So no typo is one.
_FEWEST, _LEAST_SHARE = 10, 0.002
# In log likelihood: a move must gain this much beyond the log of the number of ranges tried, and
# ranges within the second figure of the best are as good (a 95% interval), so the roundest wins.
_GAIN, _AS_GOOD = 3, 1.92


class _Move(NamedTuple):
    gain: float  # as a share of the new range's log likelihood
    field: str
    old: int
    new: Item
    n_tried: int


def fitted(
    kind: Pattern, frame: pl.DataFrame, before: Scope, qualifies: pl.Expr | bool
) -> tuple[pl.DataFrame, Scope]:
    """Give the findings, and the scope with their new items. A move must keep its significance."""
    scope = before
    for _ in range(_ROUNDS):
        if not (moves := _best_moves(kind, frame, scope)):
            break
        scope, ids = scope.extended([move.new for move in moves.values()])
        rows = frame[list(moves)].select(*kind.identity, *kind.carried).to_dicts()
        for row, move, new in zip(rows, moves.values(), ids.tolist(), strict=True):
            old = row[move.field]
            row[move.field] = new if old == move.old else [new if i == move.old else i for i in old]
        identities = pl.DataFrame(rows, frame.select(*kind.identity, *kind.carried).schema)
        counted = kind.with_derived(kind.recount(scope.data, identities, scope.run))
        tried = np.log([move.n_tried for move in moves.values()])
        moved = frame[list(moves)].with_columns(
            *(counted[name].cast(frame.schema[name]) for name in counted.columns if name in frame),
            log_p=kind.log_p(scope.data, counted, scope.run),
            log_critical=pl.col("log_critical") - pl.Series(tried),
        )
        moved, marks = against_simpler_facts(kind, scope, moved)
        is_sound = pl.Series(~np.any(list(marks.values()), axis=0))
        stands = moved.select((pl.col("evidence") == SIGNIFICANT) & qualifies & is_sound)
        places, taken = np.arange(frame.height), np.flatnonzero(stands.to_series())
        places[np.array(list(moves))[taken]] = frame.height + taken
        frame = pl.concat([frame, moved])[places]
    return frame.drop("value", strict=False) if scope is not before else frame, scope


def _best_moves(kind: Pattern, frame: pl.DataFrame, scope: Scope) -> dict[int, _Move]:
    """Give, by a finding's place, the move of one of its ranges that gains the most."""
    data, items = scope.data, scope.data.items
    fixed = [column.name for column in data.columns if column.cuts]
    is_free = ~items.of_columns(fixed)
    # A range that the user named as a target stays. A fitted one is not allowed, and stays too.
    may_move = items.is_range & is_free & scope.allowed & ~items.names.is_in(scope.named).to_numpy()
    is_significant = (frame["evidence"] == SIGNIFICANT).to_numpy()
    best: dict[int, _Move] = {}
    for field, links in kind.movable(frame, items).items():
        links = links.by_item()
        links = links.take(
            np.flatnonzero(may_move[links.given.values] & is_significant[links.owner])
        )
        variables = items.variable[links.given.values]
        for variable in np.unique(variables).tolist():
            some = links.take(np.flatnonzero(variables == variable))
            among = some.among & items.known(some.outcome)
            grouping = grouping_of(data, items.subjects[variable], _EDGES)
            tables = data.tally(Ragged.stack([among, among & some.outcome]), [grouping], scope.run)
            rows, hits = tables[:, :-1].reshape(2, len(some.owner), -1)  # without the unknown
            hits = np.where(some.sign[:, None] > 0, hits, rows - hits)
            for i, (owner, old) in enumerate(
                zip(some.owner.tolist(), some.given.values.tolist(), strict=True)
            ):
                found = _best_range(items[old], grouping, rows[i], hits[i])
                if found and (owner not in best or found[0] > best[owner].gain):
                    best[owner] = _Move(found[0], field, old, *found[1:])
    return dict(sorted(best.items()))


def _best_range(
    item: Item, grouping: ByVariable, rows: Floats, hits: Floats
) -> tuple[float, Item, int] | None:
    """Find the range that best parts the hits from the other rows, and overlaps the item's."""
    edges = np.array([-np.inf, *grouping.edges, np.inf])
    rows, hits = (np.append(0, counts.cumsum()) for counts in (rows, hits))
    ends = -np.inf if item.low is None else item.low, np.inf if item.high is None else item.high
    old = _nearest(edges, ends[0]), _nearest(edges, ends[1])
    least = max(_FEWEST, _LEAST_SHARE * rows[-1])
    is_edge = (rows >= least) & (rows[-1] - rows >= least)
    is_edge[[0, -1]] = True
    # An open end stays open, and a closed one may open.
    lows = np.flatnonzero(is_edge[: old[1]] & (item.low is not None or np.isinf(edges[: old[1]])))
    highs = np.flatnonzero(
        is_edge & (edges > edges[old[0]]) & (item.high is not None or np.isinf(edges))
    )
    low, high = (
        one.ravel() for one in np.meshgrid(np.append(old[0], lows), np.append(old[1], highs))
    )
    inside = rows[high] - rows[low]
    fits = _log_likelihood_ratio(hits[high] - hits[low], inside, hits[-1], rows[-1])
    before, fits = fits[0], np.where(inside >= least, fits, 0)
    n_tried = len(lows) * len(highs)
    if not n_tried or fits.max() - before < math.log(n_tried) + _GAIN:
        return None
    good = np.flatnonzero(fits >= fits.max() - _AS_GOOD)
    digits = np.array([_digits(edge) for edge in edges])
    pick = good[np.lexsort((-fits[good], digits[low[good]] + digits[high[good]]))[0]]
    a, b = (
        None if np.isinf(edge) else float(edge) for edge in (edges[low[pick]], edges[high[pick]])
    )
    new = grouping.variable.item(Range(a, False, b, True))
    return float(1 - before / fits.max()), new, n_tried


def _nearest(edges: Floats, edge: float) -> int:
    """Give the place of an edge that is tried, next to the item's own."""
    place = int(edges.searchsorted(edge))
    return place if edges[place] == edge or place == 1 else place - 1


def _digits(edge: float) -> float:
    """Count the digits that matter. A last 5 is rounder than other digits are."""
    text = (
        f"{abs(edge):.12e}".split("e")[0].replace(".", "").rstrip("0") if np.isfinite(edge) else ""
    )
    return len(text) - 0.5 * (len(text) > 1 and text.endswith("5"))


def _log_likelihood_ratio(hits: Floats, rows: Floats, all_hits: float, all_rows: float) -> Floats:
    """Half the G statistic of each 2×2 table, or 0 where the range has fewer hits than the rest."""

    def fit(count: Floats, total: Floats) -> Floats:
        parts = np.array([count, total - count]).clip(0)
        return np.asarray((parts * np.log(parts.clip(1e-300) / np.maximum(total, 1))).sum(axis=0))

    ratio = (
        fit(hits, rows)
        + fit(all_hits - hits, all_rows - rows)
        - fit(np.array(all_hits), np.array(all_rows))
    )
    return np.where(hits * all_rows > all_hits * rows, ratio, 0)
