"""A change of one measure in one segment, and how much it matters."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from offbeat.kinds.base.features import saturating
from offbeat.kinds.trends.measures import Measure
from offbeat.kinds.trends.series import Change, Series
from offbeat.kinds.trends.tallies import Segment

BLUR = 0.02  # of the whole time: the most that noise is taken to move the date of a step
_TELLING = 0.5  # a size that counts for a half
_PASSING, _ROUTINE = 0.7, 0.3  # of its score, that a change of one period keeps, or a routine one
_UNTESTED = 0.7  # and one that a random walk could have made
_FAMILIES = {"shift": "step", "onset": "step", "spike": "brief", "gap": "brief"}


@dataclass(eq=False)
class Event:
    measure: Measure
    segment: Segment
    series: Series
    change: Change
    log_tests: float
    is_significant: bool
    columns: Sequence[str] = ()  # of its segment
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
        # A stage of a long rise matters as all the rise does.
        is_stage = change.form == "trend" and len(change.origin) > 0
        whole = replace(change, start=change.origin[0], then=change.origin) if is_stage else change
        length = whole.stop - whole.start
        size = float(saturating(np.array(self.series.size(whole)), _TELLING))
        if change.is_brief:
            lasting = _PASSING * (1 if change.cycle else min(length, 7) ** 0.1)
        else:
            lasting = min(3 * length / len(self.series.n), 1) ** 0.3 * change.prominence**0.5
        # Nobody is surprised that fewer rows come at night or at weekends, or that stores drift.
        is_routine = self.series.statistic == "rows" and change.cycle in ("hour", "weekday")
        is_routine |= change.form == "trend" and bool(self.segment) and self.whole is None
        sure = 1 if self.is_significant else _UNTESTED
        reach = (1 if self.whole else self.reach) ** 0.25
        return round(size * self.measure.weight * reach * sure * lasting * _ROUTINE**is_routine, 9)

    @cached_property
    def blur(self) -> float:
        """The periods by which noise may have moved the date of a step."""
        n, totals = self.series.n, self.series.sums[2]
        if self.change.form == "onset":  # the wait for one row
            return float(min(np.count_nonzero(n) / np.count_nonzero(totals), BLUR * len(n)))
        noise = np.mean(np.diff(totals[n > 0] / n[n > 0]) ** 2) / 2
        return float(min(0.5 + 4 * noise / self.series.move(self.change) ** 2, 0.5 + BLUR * len(n)))

    @cached_property
    def strength(self) -> float:
        """Of a measure's segments, the one that really changed is farthest from the rest."""
        series, change = self.series, self.change
        n_then, n_now = (series.n[one].sum() for one in (change.then, change.now))
        level = series.figure(np.concatenate([change.then, change.now]))
        is_count = series.statistic == "rows"
        apart = series.move(change) - (self.rest.move(change) if self.rest and not is_count else 0)
        return float(apart**2 * n_then * n_now / (n_then + n_now) / (level if is_count else 1))


def coincide(a: Event, b: Event, slack: float = 0) -> bool:
    """`slack` is a share of the whole time, by which two dates of one step may differ further."""
    x, y = a.change, b.change
    if slack and {a.family, b.family} == {"step", "trend"}:  # a faint step looks like a slope
        step, trend = (x, y) if a.family == "step" else (y, x)
        return bool(trend.then[-1] < step.start <= trend.now[0])
    if a.family != b.family or x.cycle != y.cycle:
        return False
    if a.family == "season":
        return True
    shared = min(x.stop, y.stop) - max(x.start, y.start)
    if a.family == "step":
        return bool(abs(x.start - y.start) <= a.blur + b.blur + slack * len(a.series.n))
    longest = max(x.stop - x.start, y.stop - y.start)
    return bool(shared >= longest * (0.3 if a.family == "brief" else 0.6))
