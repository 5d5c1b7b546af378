"""Ask one series every question, in the order that keeps each from misleading the next."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from offbeat.kinds.trends.calendar import YEARLY
from offbeat.kinds.trends.gaps import gaps_in
from offbeat.kinds.trends.levels import levels_in
from offbeat.kinds.trends.seasons import without_cycle, without_special_days
from offbeat.kinds.trends.series import Adjusted, Change, Series
from offbeat.kinds.trends.spikes import spikes_in

_MOST_BRIEF = 4  # of a form, in one series. More would crowd out the other series
_FEWEST = 5  # periods
_LIKELY = np.log(0.001)


def changes_in(
    series: Series, rest: Series | None = None, *, can_be_absent: bool = False
) -> list[Change]:
    """Give the material changes. A count `can_be_absent`: to have none is then a gap."""
    calendar, left = series.calendar, Adjusted.of(series)
    if len(left.known) < _FEWEST or not np.ptp(left.values[left.known]):
        return []
    left = left.beside(rest) if rest and rest.n_rows() else left
    found: list[Change | None] = []
    # Within a month, its own effect is a part of the level that spikes are measured from.
    is_late = calendar.periods.unit not in ("month", "quarter")
    late = [one for one in calendar.cycles if one.name == "month" and is_late]
    for cycle in calendar.cycles[: len(calendar.cycles) - len(late)]:
        left, season = without_cycle(left, cycle)
        found.append(season)
    usual, (left, more) = left.weights > 0, without_special_days(left, calendar)
    found += more
    # A holiday moves to the next working day, or takes the days around it.
    is_near = np.convolve(usual & (left.weights == 0), np.ones(5), "same") > 0
    if can_be_absent:
        left, more = gaps_in(series, left)
        found += more
    left, more = spikes_in(series, left)
    has_holidays = any(one and one.cycle == YEARLY for one in found)
    found += (one for one in more if not (has_holidays and is_near[one.now].all()))
    for cycle in late:
        left, season = without_cycle(left, cycle)
        found.append(season)
    found += levels_in(series, left)
    return _material(series, left, found)


def seasons_in(series: Series, cycles: Collection[str]) -> list[Change]:
    left, found = Adjusted.of(series), []
    for cycle in series.calendar.cycles if len(left.known) >= _FEWEST else ():
        if cycle.name in cycles:
            left, season = without_cycle(left, cycle)
            found.append(season)
    return _material(series, left, found)


def _material(series: Series, left: Adjusted, found: list[Change | None]) -> list[Change]:
    every = (_unbroken(one) for one in found if one)
    changes = [one for one in every if series.size(one) > 0 and not _is_a_step(series, one)]
    dispersion = left.dispersion(series) if changes and len(left.known) > 1 else 1
    each = (_by_its_rows(series, one, dispersion) for one in changes)
    kept: list[Change] = []
    for one in sorted(each, key=lambda one: -round(series.size(one), 9) * (one.log_p < _LIKELY)):
        if not one.is_brief or sum(other.form == one.form for other in kept) < _MOST_BRIEF:
            kept.append(one)
    return kept


def _is_a_step(series: Series, change: Change) -> bool:
    """Whether a seeming spike is no higher, or no lower, than one of its sides."""
    if change.form != "spike":
        return False
    sides = np.split(change.then, [change.then.searchsorted(change.start)])
    moves = np.array([series.move(replace(change, then=one)) for one in sides if len(one)])
    return bool((moves / series.move(change) < 1 / 3).any())


def _unbroken(change: Change) -> Change:
    """Figures are of all the periods between two dates, even those that tests passed over."""
    if change.cycle:
        return change
    then, now, origin = (
        np.arange(one[0], one[-1] + 1) if len(one) else one
        for one in (change.then, change.now, change.origin)
    )
    return replace(change, then=change.then if change.is_brief else then, now=now, origin=origin)


def _by_its_rows(series: Series, change: Change, dispersion: float) -> Change:
    """A change must stand among the rows too, and not only among the periods."""
    if change.form in ("gap", "onset"):  # their own test is of the rows
        return change
    then, now = change.then, change.now
    if change.form == "trend":
        then, now = np.array_split(np.arange(change.start, change.stop), 2)
    n_dates = 1 if change.form == "season" else len(series.n)
    log_p = series.log_p_of_sampling(then, now) / dispersion + np.log(n_dates)
    return replace(
        change,
        log_p=max(change.log_p, log_p),
        log_p_steady=max(change.log_p_steady, log_p),
        is_plain=change.is_plain and log_p < _LIKELY,
    )
