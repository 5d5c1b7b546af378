"""One event that moves five series is one finding."""

from collections.abc import Sequence

import numpy as np

from offbeat.data.arrays import Floats
from offbeat.data.periods import LENGTHS, ordinals
from offbeat.data.schema import Schema
from offbeat.kinds.trends.calendar import MOST_NAMED
from offbeat.kinds.trends.events import BLUR, Event, coincide
from offbeat.kinds.trends.screening import even_blocks
from offbeat.kinds.trends.series import Series

_TOGETHER = 0.8  # the correlation of two series whose trends or seasons are one
_YEARS = 8  # are enough to compare two trends year by year
_SLACK = 0.1  # of the whole time. A change is dated that much worse in a segment that overlaps
_SMALL = 0.2  # a size


def folded(events: Sequence[Event], schema: Schema) -> list[Event]:
    """Give those that are told. Each has in `also` the others that happen with it."""
    of_measures: list[Event] = []
    for one in sorted(events, key=lambda e: -float(f"{e.strength:.6g}")):
        if not any(_is_stand_in(one, other) for other in of_measures):
            of_measures.append(one)
    told: list[Event] = []
    for one in sorted(of_measures, key=_precedence):
        leader = next((other for other in told if _is_one(other, one, schema)), None)
        (leader.also if leader else told).append(one)
    return told


def _precedence(event: Event) -> tuple[bool, bool, float]:
    """A gap or an onset is the cause of whatever moves with it. Next comes what names a place."""
    is_cause = event.change.form in ("gap", "onset") and event.series.size(event.change) >= _SMALL
    return not is_cause, event.whole is None, -event.score


def _is_stand_in(one: Event, better: Event) -> bool:
    """One segment's change shows faintly where others overlap it, and sets the rest apart."""
    columns = [{value.attribute for value in e.segment} for e in (one, better)]
    if one.measure != better.measure or not all(columns) or one.segment == better.segment:
        return False
    moved = one.series.move(one.change)
    if columns[0] != columns[1]:
        return moved * better.series.move(better.change) > 0 and coincide(one, better, _SLACK)
    # Apart from the one that changed, do the other rows go with this one?
    if one.rest is None or not coincide(one, better):
        return False
    return (one.rest - better.series).move(one.change) / moved > 0.5


def _is_one(leader: Event, one: Event, schema: Schema) -> bool:
    if leader.series is one.series or not _share_a_place(leader, one):
        return False
    is_akin = _are_akin(leader, one, schema)
    if leader.family != one.family or not coincide(leader, one, BLUR * is_akin):
        return False
    if one.family in ("step", "brief"):
        return True
    if one.change.cycle and not one.change.names[0]:  # special days
        return bool(
            set(one.change.names[1][:MOST_NAMED]) & set(leader.change.names[1][:MOST_NAMED])
        )
    return is_akin or abs(_correlation(leader, one)) >= _TOGETHER


def _share_a_place(a: Event, b: Event) -> bool:
    """A change of all the rows goes with a segment's only if that segment is felt in them."""
    if bool(a.segment) == bool(b.segment):
        return not a.segment or not {*a.segment}.isdisjoint(b.segment)
    whole, part = (b, a) if a.segment else (a, b)
    is_felt = part.whole is not None or part.change.form == "gap"
    return is_felt or whole.change.form == "onset" or whole.measure.outcome.name in part.columns


def _correlation(a: Event, b: Event) -> float:
    """Of two seasons' shapes, or of two trends' changes from one stretch to the next."""
    if a.series.calendar is not b.series.calendar:
        return 0
    n = len(a.series.n)
    cycles = (one.positions for one in a.series.calendar.cycles if one.name == a.change.cycle)
    # Whole years, where there are enough, leave out the seasons that two series share.
    periods = a.series.calendar.periods
    is_long = n * periods.length > _YEARS * LENGTHS["year"]
    years = ordinals(periods.edges[:-1], "year") if is_long else even_blocks(n)
    groups = next(cycles, years - years[0])

    def profile(series: Series) -> Floats:
        counts, totals = (np.bincount(groups, series.sums[i]) for i in (0, 2))
        means = np.divide(totals, counts, out=np.full(len(counts), np.nan), where=counts > 0)
        return np.asarray(means if a.change.cycle else np.diff(means))

    both = np.array([profile(a.series), profile(b.series)])
    both = both[:, np.isfinite(both).all(0)]
    if both.shape[1] < 3 or not np.ptp(both, axis=1).all():
        return 0
    return float(np.corrcoef(both)[0, 1])


def _are_akin(a: Event, b: Event, schema: Schema) -> bool:
    """Whether two are about one column, or about columns that say the same."""
    x, y = a.measure.outcome, b.measure.outcome
    if a.segment != b.segment or x.name is None or y.name is None or x.is_blank != y.is_blank:
        return False
    return x.name == y.name or schema.share("restates", x.name, y.name)
