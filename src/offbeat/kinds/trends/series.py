"""One figure for each period, from tallies that add up, and a change that is found in it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np

from offbeat.data.arrays import Bools, Floats, Ints
from offbeat.kinds.trends.calendar import MONTHLY, YEARLY, Calendar, Cycle
from offbeat.stats.significance import SLIGHT

Statistic = Literal["rows", "share", "mean"]
# The least that matters: a share of the level, and of a number's standard deviation too.
_ROWS, _LEVEL, _SPREAD, _POINTS = 0.1, 0.05, 0.1, 0.005
CLOSED = 0.02  # of the usual level. A place in a cycle with less has nothing to compare
_BRIEFLY = 2.5  # times as much, if it lasts for days
_GIANTS = 4  # an average that moves so many times more than the typical row is moved by a few
_FEWEST = 5  # rows on each side, where they come by chance
_PLAIN_SPREAD = 0.5  # so much matters even where the level is far from 0, as air pressure is


@dataclass(frozen=True, eq=False)
class Change:
    form: str
    start: int
    stop: int  # the period after its last
    log_p: float  # which allows for the choice of its periods
    then: Ints  # the periods that give `before`
    now: Ints  # and `after`
    cycle: str | None = None
    names: tuple[list[str], list[str]] = field(default=([], []))  # of `then` and `now`, in a cycle
    log_p_steady: float = 0  # of a level: the same, were a random walk not among the noises
    is_plain: bool = False  # a few pieces account for nearly all of its series
    is_matched: bool = False  # `then` is the same part of a cycle as `now`
    is_sharp: bool = False  # it is beside a slope, so its figures hold only near it
    prominence: float = 1  # the share of all that its series' level spans, which it covers
    is_lasting: bool = True  # no other level follows it
    # Where earlier trends went the same way, the periods that the first one started from.
    origin: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    window: str | None = None  # the unit that a trend's two figures are averages of

    @property
    def is_brief(self) -> bool:
        return self.form in ("spike", "gap") or self.cycle in (MONTHLY, YEARLY)


@dataclass(frozen=True, eq=False)
class Series:
    calendar: Calendar
    statistic: Statistic
    # A line each: the known values (or 1 for a count), their sum, and the sums of their scores and
    # of the squares of those. A score is the value rescaled, or about its logarithm.
    sums: Floats
    is_logged: bool = False

    @property
    def n(self) -> Floats:
        return np.asarray(self.sums[0])

    @property
    def totals(self) -> Floats:
        return np.asarray(self.sums[1])

    def __sub__(self, part: Self) -> Self:
        """Give the series of the other rows."""
        sums = self.sums - part.sums
        if self.statistic == "rows":
            sums[0] = self.n
        return replace(self, sums=sums)

    def figure(self, periods: Ints | slice, *, scored: bool = False) -> float:
        n = self.n[periods].sum()
        return float(self.sums[1 + scored, periods].sum() / n) if n > 0 else np.nan

    def n_rows(self, periods: Ints | slice = slice(None)) -> float:
        return float((self.totals if self.statistic == "rows" else self.n)[periods].sum())

    def move(self, change: Change, *, scored: bool = True) -> float:
        return self.figure(change.now, scored=scored) - self.figure(change.then, scored=scored)

    @cached_property
    def spread(self) -> float:
        """The standard deviation of the rows' scores."""
        n, _, total, square = self.sums.sum(1)
        return float(np.sqrt(max(square / n - (total / n) ** 2, 0))) if n else 0.0

    @cached_property
    def is_regular(self) -> bool:
        """Whether its rows come by timetable, such as a reading a day, and not by chance."""
        return is_steady(self.n if self.statistic == "mean" else self.totals)

    def size(self, change: Change) -> float:
        """Measure a change so that 0.2 is small and 0.8 large, as Cohen's are. 0 is immaterial."""
        a, b, move = self.figure(change.then), self.figure(change.now), self.move(change)
        if not np.sign(b - a) * move > 0:  # a few giant values went one way, and the rest another
            return 0.0
        relative = min(abs(b - a) / max(abs(a), abs(b)), 1)
        times = _BRIEFLY if change.is_brief else 1
        if self.statistic == "rows":
            return 2 * relative * (relative >= times * _ROWS)
        if self.statistic == "share":
            odds = sorted([a * (1 - b), b * (1 - a)])
            is_material = abs(b - a) >= times * _POINTS and odds[1] >= np.exp(SLIGHT) * odds[0]
            return float(2 * abs(np.arcsin(b**0.5) - np.arcsin(a**0.5)) * is_material)
        if self.is_logged and min(a, b) > 0 and abs(np.log(b / a)) > _GIANTS * abs(move):
            return 0.0
        d = abs(move) / max(self.spread, 1e-300)
        is_material = d >= times * _PLAIN_SPREAD or (d >= _SPREAD and relative >= times * _LEVEL)
        return float(np.sqrt(min(d, 2) * 2 * relative) * is_material)

    def log_p_of_sampling(self, then: Ints, now: Ints) -> float:
        """Give the likelihood ratio were rows independent, since a few of them prove nothing."""
        if self.is_regular and self.statistic != "share":
            return -np.inf
        return log_p_of_sampling(self.statistic, *(self.sums[:, one].sum(1) for one in (then, now)))


def sums_of(
    places: Ints, values: Floats | None, scores: Floats | None, n_periods: int,
    counts: Floats | None = None,
) -> Floats:  # fmt: skip
    """Give a series' four sums. Each value has a period's place, and `counts` rows or one."""
    places = places.astype(np.intp)

    def total(weights: Floats | None) -> Floats:
        if counts is not None:
            weights = counts if weights is None else weights * counts
        return np.bincount(places, weights, n_periods).astype(float)

    n = total(None)
    plain = n if values is None else total(values)
    if scores is None:
        return np.array([n, plain, plain, plain])
    return np.array([n, plain, total(scores), total(scores**2)])


def log_p_of_sampling(statistic: Statistic, then: Floats, now: Floats) -> float:
    """Give the log of the likelihood ratio for no change, from the four sums of each side."""
    n, _, totals, squares = np.array([then, now]).T
    if statistic == "mean":
        between = np.diff(totals / n)[0] ** 2 / (1 / n).sum()
        within = max((squares - totals**2 / n).sum(), 1e-9 * between, 1e-300)
        return float(-n.sum() / 2 * np.log1p(between / within)) if n.min() >= _FEWEST else 0
    seen = np.array([totals, n - totals] if statistic == "share" else [totals])
    expected = seen.sum(1, keepdims=True) * n / n.sum()
    return float(-(seen[seen > 0] * np.log(seen[seen > 0] / expected[seen > 0])).sum())


def is_steady(counts: Floats | Ints) -> bool:
    """Whether most periods, once rows have begun, have just as many as the one before."""
    filled = np.flatnonzero(counts)
    if len(filled) < 4 or 2 * len(filled) <= filled[-1] - filled[0]:
        return False
    return bool(4 * np.count_nonzero(np.diff(counts[filled])) < len(filled))


class Adjusted(NamedTuple):
    """A series' scores with some cycles taken out. A period of weight 0 is passed over."""

    values: Floats
    weights: Floats
    is_ratio: bool  # it is never below 0, so that cycles may multiply it
    cycles: tuple[Cycle, ...] = ()
    rest: Floats | None = None  # for a segment, the scores of the other rows, adjusted alike

    @classmethod
    def of(cls, series: Series) -> Self:
        n, periods = series.n, series.calendar.periods
        values = np.divide(series.sums[2], n, out=np.zeros(len(n)), where=n > 0)
        if series.statistic == "rows" and not (periods.are_points or series.is_regular):
            lengths = np.diff(periods.edges)  # February has fewer days
            values = values * lengths.mean() / lengths
        return cls(values, n, is_ratio=not series.is_logged and bool(values.min() >= 0))

    def beside(self, rest: Series) -> Self:
        """Keep the other rows' scores too. A period that has none gets their average."""
        own = Adjusted.of(rest)
        return self._replace(
            rest=np.where(own.weights > 0, own.values, rest.figure(slice(None), scored=True))
        )

    def without_effects(self, effects: Floats, *, is_ratio: bool) -> Self:
        is_open = effects > CLOSED if is_ratio else True

        def left(values: Floats) -> Floats:
            if not is_ratio:
                return values - effects
            return np.asarray(np.divide(values, effects, out=np.zeros(len(effects)), where=is_open))

        weights = self.weights * (effects if is_ratio else 1) * is_open
        rest = None if self.rest is None else left(self.rest)
        return self._replace(values=left(self.values), weights=weights, rest=rest)

    def without(self, periods: Ints | Bools | slice) -> Self:
        weights = self.weights.copy()
        weights[periods] = 0
        return self._replace(weights=weights)

    @property
    def known(self) -> Ints:
        return np.flatnonzero(self.weights)

    def dispersion(self, series: Series) -> float:
        """Say how many times more its periods vary than they would if rows were independent."""
        values, weights = self.values[self.known], self.weights[self.known]
        level = np.average(values, weights=weights)
        of_one = {"rows": level, "share": level * (1 - level)}.get(
            series.statistic, series.spread**2
        )
        squares = np.sort(np.diff(values) ** 2 / (1 / weights[1:] + 1 / weights[:-1]))
        usual = squares[: max(len(squares) * 49 // 50 - 1, 1)]  # but for the changes themselves
        return max(float(usual.mean() / of_one), 1) if of_one > 0 else 1

    def like(self, start: int, stop: int, n_each: int = 4) -> Ints:
        """Give the nearest periods on each side that are at the same places in the first cycle."""
        known = self.known
        if self.cycles:
            positions = self.cycles[0].positions
            known = known[np.isin(positions[known], positions[start:stop])]
        n = max(n_each, stop - start)
        return np.concatenate([known[known < start][-n:], known[known >= stop][:n]])
