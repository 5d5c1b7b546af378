"""Say which figures of the last batch are unusual: beyond its past errors, material, and no luck.

A past error was made without that batch, so a tolerance is one that held-out batches pass.
"""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints
from offbeat.kinds.gate.checks import CHECKS, Check, Key
from offbeat.kinds.gate.forecasts import Forecasts, earlier, forecasts_of, median
from offbeat.kinds.gate.history import History
from offbeat.kinds.trends.series import log_p_of_sampling

# The chance of any false alarm. The number of rows gets half, since it is one figure that shows
# many faults. The forms share the rest equally, and so do the series of each.
ALPHA = 0.03
FEWEST = 3  # batches that show how much a figure varies
# Errors that are too large whatever little the history shows: seven times the rows or a seventh,
# 70% of the rows where there were none, and ten times the size.
_GROSS = {"rows": 1, "share": 1, "mean": 2.3, "extreme": np.inf}
_GAP, _MARGIN = 2, 1.25  # an error so many times the tolerance was an outage. Others widen it
_HABIT = 3  # separate outages show that they are just how the feed is
_MOST_FREEDOM = 12  # degrees of it in Student's t, since real errors have heavy tails
_ODDS = 2.5  # times, by which a share must move
_RARE, _BURSTS = 0.05, 3  # a fault of rare rows that does happen must move so many times as far
_STEPS = 2  # by which a small count may pass its record, as 1 child does when 3 come
_ONCE = 2  # the log of the likelihood ratio for one faulty row, after seven batches with none


class Departure(NamedTuple):
    series: int
    check: str  # its key's, or a finer one
    usual: float  # the figure that was expected. For an extreme, the furthest of a usual batch
    present: float
    cycle: int  # the batches in the cycle that gave the usual figure, or 1
    excess: float  # times the tolerance


class Verdicts(NamedTuple):
    departures: list[Departure]
    is_checked: Bools  # by series
    is_wanted: Bools  # the last batch has a figure


@np.errstate(all="ignore")  # an unknown figure is NaN throughout
def judged(history: History) -> Verdicts:
    told, checks = forecasts_of(history), [CHECKS[key.check] for key in history.keys]
    gross = np.array([_GROSS[one.statistic] for one in checks])
    is_flat = np.array([one.statistic == "share" for one in checks])
    is_flat &= history.sums[:, 1, :-1].sum(1) == 0
    is_known = is_flat | (told.n_errors >= FEWEST - 1)
    # A value that one odd batch made common has not yet shown what its usual share is.
    is_young = np.array([key.check == "value" for key in history.keys]) & (len(history) > FEWEST)
    is_checked = ~np.isnan(told.distances[:, -1]) & (is_known | (np.isfinite(gross) & ~is_young))
    is_checked[history.keys.index(Key("rows"))] &= not unknown_cycle(history)
    n_varying = Counter(one.form for one, x in zip(checks, told.spreads, strict=True) if x > 0)
    floors, found = _floors(history, told, checks), []
    for i in np.flatnonzero(is_checked & (np.abs(told.distances[:, -1]) > 2 * told.spreads)):
        n_sharing = len(n_varying) * n_varying[checks[i].form] * (checks[i].statistic != "rows")
        alpha = ALPHA / 2 / max(n_sharing, 1)
        tolerance = told.spreads[i] * _student(alpha, told.n_errors[i]) if is_known[i] else np.inf
        tolerance = max(min(tolerance, max(gross[i], 3 * told.spreads[i])), floors[i])
        if one := _Series(history, told, int(i), alpha, tolerance).departure():
            found.append(one)
    return Verdicts(found, is_checked, history.sums[:, 0, -1] > 0)


def unknown_cycle(history: History) -> bool:
    """Whether the last batch is the first of its hour, or the first on a Saturday or a Sunday."""
    is_weekend = (history.ordinals[-1] - 2) % 7 < 2  # 3 January 1970 was a Saturday
    may_differ = history.period == "hour" or (history.period == "day" and is_weekend)
    return bool(may_differ and earlier(history.ordinals, history.cycles[0])[-1, 0] < 0)


def _student(alpha: float, n_errors: int) -> float:
    """Give Student's t for a two-sided chance, by Peizer and Pratt's approximation."""
    freedom = min(max(n_errors, 2), _MOST_FREEDOM)
    z = NormalDist().inv_cdf(1 - alpha / 2)
    return math.sqrt(freedom * math.expm1(z**2 * (freedom - 5 / 6) / (freedom - 2 / 3) ** 2))


def _widened(errors: Floats, tolerance: float, least: float = 0) -> float:
    """Let in the errors that trail off from the others. One that stands apart stays out."""
    for error in np.sort(errors[errors > 0]):
        if error <= _GAP * max(tolerance, least):
            tolerance = max(tolerance, _MARGIN * error)
    return tolerance


def _floors(history: History, told: Forecasts, checks: list[Check]) -> Floats:
    """Give the least tolerances, by how far any figure of a past batch went.

    Where rows come in lumps, as a coach party's bookings do, each lump moves another figure. No
    series has seen enough of them to know that, but all together have.
    """
    n, _, total, square = history.sums[..., :-1].sum(-1).T
    is_share = np.array([one.statistic == "share" for one in checks])
    of_rows = np.where(is_share, 0.5, np.sqrt((square / n - (total / n) ** 2).clip(0)))
    scales = np.fmax(told.spreads, of_rows / np.sqrt(n / (history.sums[:, 0, :-1] > 0).sum(1)))
    moves = (told.distances * told.noises)[:, :-1]
    of_shares = np.sin(told.values[:, :-1]) ** 2 - np.sin(told.values[:, :-1] - moves) ** 2
    moves = np.abs(np.where(is_share[:, None], of_shares, moves / of_rows[:, None]))
    is_soft = np.array([one.is_of_mix for one in checks]) & (scales > 0)
    matters = is_soft[:, None] & (moves >= np.array([[one.least] for one in checks]))
    worst = np.where(matters, np.abs(told.distances[:, :-1]) / scales[:, None], 0).max(0)
    usual = np.sort(worst)[: int((1 - ALPHA) * len(worst))]
    start = _student(ALPHA / max(is_soft.sum(), 1), _MOST_FREEDOM)
    bar = _widened(usual, start) / _MARGIN
    # No lump is a whole batch, and none brings a new value to a column that never has one.
    is_new = np.array([one.form == "new" for one in checks]) & (total == 0)
    is_all = is_share & (history.sums[:, 1, -1] == history.sums[:, 0, -1])
    return np.where(is_soft & (bar > start) & ~is_new & ~is_all, bar * scales, 0)


@dataclass(frozen=True, eq=False)
class _Series:
    history: History
    told: Forecasts
    row: int
    alpha: float
    least_tolerance: float

    def departure(self) -> Departure | None:
        is_beyond = abs(self.told.distances[self.row, -1]) > self.least_tolerance
        if not (is_beyond and self.sign in self.check.directions):
            return None
        if (distance := self.distances[-1]) <= self.tolerance:
            return None
        if not (self.sign * (self.present - self.usual) > 0 and self._is_large and self._is_sure):
            return None
        excess = distance / max(self.tolerance, self.by_chance, 1e-9)
        cycle = int(self.told.cycles[self.row])
        return Departure(self.row, self.name, self.usual, self.present, cycle, float(excess))

    @cached_property
    def sums(self) -> Floats:
        return np.asarray(self.history.sums[self.row])

    @cached_property
    def figures(self) -> Floats:
        return np.asarray(self.sums[1] / self.sums[0])

    @cached_property
    def present(self) -> float:
        return float(self.figures[-1])

    @cached_property
    def sign(self) -> int:
        return int(np.sign(self.told.distances[self.row, -1]))

    @cached_property
    def name(self) -> str:
        name = self.history.keys[self.row].check
        if name == "blank" and self.sign < 0:
            return "filled"
        return "vanished" if name == "value" and self.present == 0 else name

    @cached_property
    def check(self) -> Check:
        return CHECKS[self.name]

    @cached_property
    def like(self) -> Ints:
        """The batches that the last one is compared with."""
        batches = earlier(self.history.ordinals, self.told.cycles[self.row])[-1]
        return np.asarray(batches[batches >= 0])

    @cached_property
    def distances(self) -> Floats:
        """They are positive where they go the last one's way, and allow for special days."""
        errors, distances = (
            self.sign * x[self.row] for x in (self.told.errors, self.told.distances)
        )
        special = _on_special_days(self.history.special_days, errors)
        left = (errors - special) / self.told.noises[self.row]
        return np.asarray(np.where(special > 0, np.minimum(distances, left), distances))

    @cached_property
    def past(self) -> Floats:
        return np.asarray(self.distances[:-1])

    @cached_property
    def by_chance(self) -> float:
        """Three standard errors of a share, since one that is mostly 0 has no spread to go by."""
        n = self.sums[0, -1] * self.told.noises[self.row, -1] ** 2
        return 1.5 / math.sqrt(n) if self.check.statistic == "share" else 0

    @cached_property
    def tolerance(self) -> float:
        tolerance = _widened(self.past, self.least_tolerance, self.by_chance)
        is_out = self.past > max(tolerance, self.by_chance)
        if len(is_out) > 1 and is_out[-2:].all():  # it has lasted, so it is the new way
            return _widened(self.past, _MARGIN * self.past[-2:].min())
        outages = np.cumsum(np.diff(is_out, prepend=False) & is_out)[is_out]
        peaks = sorted(self.past[is_out][outages == one].max() for one in set(outages))
        return _widened(self.past, _MARGIN * peaks[-_HABIT]) if peaks[_HABIT - 1 :] else tolerance

    @cached_property
    def is_usual(self) -> Bools:
        """Mark the earlier batches that have the figure, and were no outage."""
        marks = self.sums[0, :-1] > 0
        marks[-len(self.past) :] &= ~(self.past > max(self.tolerance, self.by_chance))
        return np.asarray(marks)

    @cached_property
    def usual(self) -> float:
        if self.check.statistic == "extreme":
            return float(self.sign * np.max(self.sign * self.figures[:-1][self.is_usual]))
        return float(median(self.figures[self.like]))

    @property
    def _is_large(self) -> bool:
        check, usual, present = self.check, self.usual, self.present
        move, (low, high) = abs(present - usual), sorted([abs(usual), abs(present)])
        if check.statistic == "rows":
            return move >= check.least * high
        if check.statistic == "extreme":
            key = self.history.keys[self.row]._replace(check="level")
            n, _, scores, _ = self.history.sums[self.history.keys.index(key), :, :-1]
            ends = self.sums[2] / self.sums[0]  # of a skewed number, about their logarithms
            record = self.sign * np.max(self.sign * ends[:-1][self.is_usual])
            is_step = move <= _STEPS and present % 1 == usual % 1 == 0
            is_far = abs(ends[-1] - record) > check.least * abs(record - median(scores / n))
            return bool(is_far) and not is_step
        if check.statistic == "mean":
            (n, _, total, square), now = self.sums[:, self.like].sum(1), self.sums[:, -1]
            variances = square / n - (total / n) ** 2, now[3] / now[0] - (now[2] / now[0]) ** 2
            spread = math.sqrt(max(variances[0] or variances[1], 0))
            is_far = self.sign * (now[2] / now[0] - total / n) > check.least * spread
            return bool(is_far) and move > (check.times - 1) * low
        if self.name == "vanished" and (self.figures[self.like] == 0).any():
            return False
        if self.name == "whole" and high < 1:  # some prices are round, and on some days most are
            return False
        is_known = check.least < _RARE and self.sums[1, :-1][self.is_usual].any()
        is_bursty = is_known and self.name != "vanished"
        least = _BURSTS * max(check.least, 0.01) if is_bursty else check.least
        return move >= least and high * (1 - low) >= _ODDS * low * (1 - high)

    @property
    def _is_sure(self) -> bool:
        """Whether its rows are enough to show the move, were they independent."""
        statistic, then, now = (
            self.check.statistic,
            self.sums[:, self.like].sum(1),
            self.sums[:, -1],
        )
        if statistic == "extreme" or (statistic != "share" and not np.nan_to_num(self.past).any()):
            return True
        if statistic == "share":
            # A rare fault may be in none of a few batches, so all the usual ones have a say.
            n, count = self.sums[:2, :-1][:, self.is_usual].sum(1)
            is_between = (count / n - then[1] / then[0]) * (self.present - count / n) > 0
            share = count / n if is_between else then[1] / then[0]
            then = n * np.array([1, share, share, share])
        log_p = log_p_of_sampling(statistic, then, now)
        is_first = self.check.least == 0 and then[1] == 0
        is_too_few = statistic == "mean" and log_p == 0  # its errors alone must then decide
        return is_too_few or log_p <= (-_ONCE if is_first else math.log(self.alpha))


def _on_special_days(days: list[pl.Series], errors: Floats) -> Floats:
    """Give the error that each batch's like days had before, as every month's last one may."""
    most = np.zeros(len(errors))
    for names in days:
        frame = pl.DataFrame({"name": names[-len(errors) :], "error": np.nan_to_num(errors)})
        name, (last, before) = (
            pl.col("name"),
            (pl.col("error").shift(n).over("name") for n in (1, 2)),
        )
        # Once is enough for a month's ends. Any other day of it may have had one outage.
        is_known = name.is_not_null() & (before.is_not_null() | ~name.str.starts_with("day"))
        both = frame.select(pl.when(is_known).then(pl.min_horizontal(last, before))).to_series()
        most = np.fmax(most, both.to_numpy())
    return most
