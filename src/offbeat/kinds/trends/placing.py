"""Tell a change in the segment that accounts for it, and in no other."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from offbeat.kinds.trends.events import Event, coincide
from offbeat.kinds.trends.series import Change, Series
from offbeat.kinds.trends.tallies import Segment

_MOST = 0.6  # of a change, that a segment must account for
_SMALL = 0.01  # of the rows
_NARROWER = 0.9  # of its parent's rows, at most, are in a segment


def placed(events: Sequence[Event], series: Mapping[Segment, Series]) -> list[Event]:
    """Of one measure's events, keep those that their own segment is the place of."""
    kept = [
        one
        for one in events
        if all(_is_apart(one.segment, up, series, one.change) for up in _parents(one.segment))
    ]
    for length in (0, 1):
        for one in [e for e in kept if len(e.segment) == length]:
            if one.change.form != "onset" and (child := _accounting(one, series)):
                own = (e for e in kept if e.segment == child and _is_behind(e, one))
                heir = min(own, key=lambda e: abs(e.change.start - one.change.start), default=None)
                heir = heir or replace(one, segment=child, series=series[child])
                kept = [*(e for e in kept if e not in (one, heir)), _inheriting(heir, one)]
    for one in kept:
        one.reach = one.series.n_rows() / series[()].n_rows()
        one.rest = series[()] - one.series if one.segment else None
    return [one for one in kept if not one.segment or one.whole or _is_worth_finding(one)]


def _is_behind(own: Event, parent: Event) -> bool:
    """Among all the rows a segment's step is faint, so it may be misdated or seem a slope."""
    if own.family != "step" or parent.family not in ("step", "trend"):
        return coincide(own, parent)
    is_same_way = own.series.move(own.change) * parent.series.move(parent.change) > 0
    return is_same_way and parent.change.then[0] < own.change.start <= parent.change.now[-1]


def _inheriting(heir: Event, parent: Event) -> Event:
    """A segment's change is as sure as the wider one that it accounts for."""
    log_p = min(heir.change.log_p, parent.change.log_p + parent.log_tests - heir.log_tests)
    whole = parent.whole if parent.segment else parent.series
    # The segment may date it otherwise, and then there must still be a change to account for.
    whole = (
        whole
        if whole and _part(heir.series, whole, heir.change) >= 0.5 and whole.size(heir.change)
        else None
    )
    is_significant = heir.is_significant or parent.is_significant
    change = replace(heir.change, log_p=log_p)
    return replace(heir, change=change, whole=whole, is_significant=is_significant)


def _is_worth_finding(event: Event) -> bool:
    """Whether to tell what shows only in a segment. In a small one, much comes and goes."""
    measure, form = event.measure, event.change.form
    if event.reach < _SMALL and not event.series.is_regular:
        return False
    if measure.outcome.is_blank:
        return form == "shift"
    return measure.is_main or (measure.outcome.is_number and form in ("shift", "trend"))


def _parents(segment: Segment) -> list[Segment]:
    return [segment[:i] + segment[i + 1 :] for i in range(len(segment))]


def _is_apart(
    child: Segment, parent: Segment, series: Mapping[Segment, Series], change: Change
) -> bool:
    """Whether a segment moved at least twice as far as the rest of its parent did."""
    own, rest = series[child], series[parent] - series[child]
    if (
        not own.size(change)
        or np.isnan(rest.move(change))
        or own.n_rows() > _NARROWER * series[parent].n_rows()
    ):
        return False
    moved, of_rest = own.move(change), rest.move(change)
    pace, rest_pace = (one.move(change, scored=False) / _level(one, change) for one in (own, rest))
    if own.statistic == "rows":  # if the others make up for it, rows only changed their label
        is_apart = rest_pace / pace < 0.5 and of_rest / moved > -0.5
    else:
        is_apart = of_rest / moved < 0.5 and (
            rest_pace / pace < 0.5 or (own.is_logged and not change.is_brief)
        )
    if not (is_apart and (parent or own.n_rows() > rest.n_rows())):
        return is_apart
    # A second condition is one of very many, and a small rest is unsteady. So rule out chance.
    if own.statistic == "rows":
        moved, of_rest = pace, rest_pace
    return bool(abs(moved - of_rest) > 3 * np.hypot(_error(own, change), _error(rest, change)))


def _level(series: Series, change: Change) -> float:
    return max(abs(series.figure(change.then)), abs(series.figure(change.now)), 1e-300)


def _error(series: Series, change: Change) -> float:
    """Give the standard error of a move, as if rows were independent. For rows it is relative."""
    n = np.array([series.n[one].sum() for one in (change.then, change.now)])
    spread = _level(series, change) ** -0.5 if series.statistic == "rows" else series.spread
    return float(spread * np.sqrt((1 / n).sum()))


def _accounting(event: Event, series: Mapping[Segment, Series]) -> Segment | None:
    """Find the segment, with one more condition, that has most of a change in few of its rows."""
    change, parent, found = event.change, event.series, dict[Segment, float]()
    for child, own in series.items():
        if event.segment in _parents(child) and all(
            _is_apart(child, up, series, change) for up in _parents(child)
        ):
            periods = np.concatenate([change.then, change.now])
            share = own.n_rows(periods) / parent.n_rows(periods)
            part = _part(own, parent, change)
            if part >= _MOST and not (change.is_brief and _is_erratic(own, parent, change)):
                found[child] = min(part, 1) ** 2 / share
    return max(found, key=lambda one: round(found[one], 9), default=None)


def _part(own: Series, parent: Series, change: Change) -> float:
    """Give the share of the parent's change that a segment's own move makes."""
    weight = 1 if own.statistic == "rows" else own.n_rows(change.now) / parent.n_rows(change.now)
    return weight * own.move(change) / (parent.move(change) or np.inf)


def _is_erratic(series: Series, parent: Series, change: Change) -> bool:
    """Whether a segment often moves nearly as far, as the rows of one sort of weather do."""
    if series.statistic == "rows" and parent.is_regular and not series.is_regular:
        return True
    usual = change.then[series.n[change.then] > 0]
    return bool(abs(series.move(change)) < 3 * np.std(series.sums[2, usual] / series.n[usual]))
