"""Tell each change once: in the segment that accounts for it, and with all else that it moved."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from offbeat.data.arrays import Floats
from offbeat.data.periods import LENGTHS, ordinals
from offbeat.kinds.base.features import saturating
from offbeat.kinds.trends.measures import Measure
from offbeat.kinds.trends.series import Change, Series
from offbeat.kinds.trends.tallies import Segment

_MOST = 0.6  # of a change, that a segment must account for
_TELLING = 0.5  # a size that counts for a half
_PASSING = 0.7  # of its score, that a change of one period keeps
_SMALL = 0.01  # of the rows
_BLUR = 0.02  # of the whole time, at most
_YEARS = 8
_NARROWER = 0.9  # of its parent's rows, at most, are in a segment
_TOGETHER = 0.8  # the correlation of two series whose trends or seasons are one
_FAMILIES = {"shift": "step", "onset": "step", "spike": "brief", "gap": "brief"}


@dataclass(eq=False)
class Event:
    measure: Measure
    segment: Segment
    series: Series
    change: Change
    log_tests: float
    is_significant: bool
    whole: Series | None = None  # if its segment accounts for a change of all the rows
    rest: Series | None = None  # the rows outside its segment
    reach: float = 1  # its segment's share of the rows
    mix: str | None = None  # the column whose mix alone accounts for it
    also: list["Event"] = field(default_factory=list)

    @property
    def family(self) -> str:
        return _FAMILIES.get(self.change.form, self.change.form)

    @cached_property
    def score(self) -> float:
        """What is large, lasting and in many rows matters most."""
        change = self.change
        length = change.stop - min([change.start, *change.origin[:1]])
        whole = replace(change, then=change.origin) if len(change.origin) else change
        size = float(saturating(np.array(self.series.size(whole)), _TELLING))
        if change.is_brief:
            lasting = _PASSING * (1 if change.cycle else min(length, 7) ** 0.1)
        else:
            lasting = min(3 * length / len(self.series.n), 1) ** 0.3 * change.prominence**0.5
        # Nobody is surprised that fewer rows come at night or at weekends.
        is_routine = self.series.statistic == "rows" and change.cycle in ("hour", "weekday")
        reach = (1 if self.whole else self.reach) ** 0.25
        return round(size * self.measure.weight * reach * lasting / (1 + 2 * is_routine), 9)

    @cached_property
    def blur(self) -> float:
        """The periods by which noise may have moved the date of a step."""
        n, totals = self.series.n, self.series.sums[2]
        if self.change.form == "onset":  # the wait for one row
            return float(min(np.count_nonzero(n) / np.count_nonzero(totals), _BLUR * len(n)))
        noise = np.mean(np.diff(totals[n > 0] / n[n > 0]) ** 2) / 2
        return float(
            min(0.5 + 4 * noise / self.series.move(self.change) ** 2, 0.5 + _BLUR * len(n))
        )

    @cached_property
    def strength(self) -> float:
        """Of one measure's segments, the one that really changed is farthest from the other rows."""
        series, change = self.series, self.change
        n_then, n_now = (series.n[one].sum() for one in (change.then, change.now))
        level = series.figure(np.concatenate([change.then, change.now]))
        is_count = series.statistic == "rows"
        apart = series.move(change) - (self.rest.move(change) if self.rest and not is_count else 0)
        return float(apart**2 * n_then * n_now / (n_then + n_now) / (level if is_count else 1))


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
                own = (e for e in kept if e.segment == child and _coincide(e, one, 0.1))
                heir = next(own, None) or replace(one, segment=child, series=series[child])
                log_p = min(heir.change.log_p + heir.log_tests, one.change.log_p + one.log_tests)
                kept = [e for e in kept if e not in (one, heir)]
                change = replace(heir.change, log_p=log_p - heir.log_tests)
                whole = one.whole if length else one.series
                kept.append(
                    replace(
                        heir,
                        change=change,
                        whole=whole,
                        is_significant=heir.is_significant or one.is_significant,
                    )
                )
    for one in kept:
        one.reach = one.series.n_rows() / series[()].n_rows()
        one.rest = series[()] - one.series if one.segment else None
    return [one for one in kept if not one.segment or one.whole or _is_worth_finding(one)]


def _is_worth_finding(event: Event) -> bool:
    """Whether to tell a change that shows only in a segment. In a small one, much comes and goes."""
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
    return abs(moved - of_rest) > 3 * np.hypot(_error(own, change), _error(rest, change))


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
            part = own.move(change) / parent.move(change)
            part *= (
                1 if own.statistic == "rows" else own.n_rows(change.now) / parent.n_rows(change.now)
            )
            if part >= _MOST and not (change.is_brief and _is_erratic(own, change)):
                found[child] = min(part, 1) ** 2 / share
    return max(found, key=lambda one: round(found[one], 9), default=None)


def _is_erratic(series: Series, change: Change) -> bool:
    """Whether a segment often moves nearly as far, as the rows of one sort of weather do."""
    usual = change.then[series.n[change.then] > 0]
    return bool(abs(series.move(change)) < 3 * np.std(series.sums[2, usual] / series.n[usual]))


def _coincide(a: Event, b: Event, slack: float = 0) -> bool:
    """`slack` is a share of the whole time, by which two dates of one step may differ further."""
    x, y = a.change, b.change
    if a.family != b.family or x.cycle != y.cycle:
        return False
    if a.family == "season":
        return True
    shared = min(x.stop, y.stop) - max(x.start, y.start)
    if a.family == "step":
        return bool(abs(x.start - y.start) <= a.blur + b.blur + slack * len(a.series.n))
    longest = max(x.stop - x.start, y.stop - y.start)
    return bool(shared >= longest * (0.3 if a.family == "brief" else 0.6))


def folded(events: Sequence[Event], are_akin: Callable[[Event, Event], bool]) -> list[Event]:
    """Make one of those that happen together, or that `are_akin` and go the same way."""
    of_measures: list[Event] = []
    for one in sorted(events, key=lambda e: -float(f"{e.strength:.6g}")):
        if not any(_is_stand_in(one, other) for other in of_measures):
            of_measures.append(one)
    told: list[Event] = []
    for one in sorted(of_measures, key=_precedence):
        leader = next((other for other in told if _is_one(other, one, are_akin)), None)
        (leader.also if leader else told).append(one)
    return told


def _precedence(event: Event) -> tuple[bool, float]:
    """A gap or an onset is the cause of whatever moves with it."""
    is_cause = event.change.form in ("gap", "onset") and event.series.size(event.change) >= 0.2
    return not is_cause, -event.score


def _is_stand_in(one: Event, better: Event) -> bool:
    """One segment's change shows faintly in those that overlap it, and reversed in the others."""
    columns = [{value.attribute for value in e.segment} for e in (one, better)]
    if one.measure != better.measure or not all(columns) or one.segment == better.segment:
        return False
    is_same_way = one.series.move(one.change) * better.series.move(better.change) > 0
    return is_same_way == (columns[0] != columns[1]) and _coincide(one, better, 0.1 * is_same_way)


def _is_one(leader: Event, one: Event, are_akin: Callable[[Event, Event], bool]) -> bool:
    is_elsewhere = leader.segment and one.segment and not {*leader.segment} & {*one.segment}
    if leader.series is one.series or is_elsewhere:
        return False
    is_akin = are_akin(leader, one)
    if not _coincide(leader, one, _BLUR * is_akin):
        return False
    if one.family in ("step", "brief"):
        return True
    if one.change.cycle and not one.change.names[0]:  # special days
        return bool(set(one.change.names[1][:3]) & set(leader.change.names[1][:3]))
    return is_akin or abs(_correlation(leader, one)) >= _TOGETHER


def _correlation(a: Event, b: Event) -> float:
    """Of two seasons' shapes, or of two trends' changes from one stretch to the next."""
    if a.series.calendar is not b.series.calendar:
        return 0
    n = len(a.series.n)
    cycles = (one.positions for one in a.series.calendar.cycles if one.name == a.change.cycle)
    # Whole years, where there are enough, leave out the seasons that two series share.
    periods = a.series.calendar.periods
    is_long = n * periods.length > _YEARS * LENGTHS["year"]
    years = ordinals(periods.edges[:-1], "year") if is_long else np.arange(n) * min(n, 48) // n
    groups = next(cycles, years - years[0])

    def profile(series: Series) -> Floats:
        counts, totals = (np.bincount(groups, series.sums[i]) for i in (0, 2))
        means = np.divide(totals, counts, out=np.full(len(counts), np.nan), where=counts > 0)
        return means if a.change.cycle else np.diff(means)

    both = np.array([profile(a.series), profile(b.series)])
    both = both[:, np.isfinite(both).all(0)]
    if both.shape[1] < 3 or not np.ptp(both, axis=1).all():
        return 0
    return float(np.corrcoef(both)[0, 1])
