"""Say which figures of the last batch are unusual, by how well earlier ones could be foretold.

Each batch's figure is foretold from the batches before it alone. So a series' tolerance is one that
its own past passes when held out.
"""

import math
from collections import Counter
from collections.abc import Iterator
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from offbeat.data.arrays import Bools, Floats, Ints
from offbeat.data.periods import dates
from offbeat.kinds.gate.checks import CHECKS, Key
from offbeat.kinds.gate.history import History
from offbeat.kinds.trends.calendar import MONTHLY, YEARLY, names_in
from offbeat.kinds.trends.series import log_p_of_sampling

# The chance of any false alarm. The number of rows gets half, since it is one figure that shows
# many faults. The forms share the rest equally, and so do the series of each.
ALPHA = 0.03
FEWEST = 3  # batches that a series needs, unless it is a fault that they never had
_RECENT, _ALIKE, _SHIFTED = 7, 4, 3  # batches that give a level, a place in a cycle, a new level
_HANDICAP = 1.1  # a cycle must foretell so many times better than the level, or it is luck
_WINDOW = 120  # batches whose errors set the tolerance
_OUTAGES = 0.1  # of those may have been faulty themselves
_GAP, _MARGIN = 2, 1.25  # an error so many times the tolerance was an outage. Others widen it
_MOST_FREEDOM = 12  # degrees of it in Student's t, since real errors have heavy tails
_SLIGHT, _UNIT = 0.05, 1.5  # a level must move by this share of itself, and a size so many times
_BURSTS = 3  # a fault that does happen comes in bursts, so it must move so many times as far
_ODDS = 2.5  # times, by which a share must move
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
    n, figures = history.sums[:, 0], history.sums[:, 1] / history.sums[:, 0]
    values = _stabilised(history)
    first = max(len(history) - 1 - _WINDOW, 0)
    # A small batch's figures vary more, though seldom as much as if its rows were independent.
    noise = np.sqrt((_median(np.where(n > 0, n, np.nan))[:, None] / n + 1) / 2)[:, first:]
    cycles = (1, *history.cycles)
    earlier = [_earlier(history.ordinals, cycle)[first:] for cycle in cycles]
    errors = np.array([values[:, first:] - _median(_at(values, one)) for one in earlier])
    # After a lasting shift, the last few batches all erred alike. The nearer level counts.
    shifted = errors - _median(_at(errors, _earlier(np.arange(errors.shape[2]), 1)[:, :_SHIFTED]))
    distances = np.where(np.abs(shifted) < np.abs(errors), shifted, errors) / noise
    spreads, n_errors = _spreads(distances[..., :-1])
    is_ready = ~np.isnan(distances[..., -1]) & (n_errors >= [[0], *[[_ALIKE]] * len(cycles[1:])])
    costs = np.nansum(np.abs(distances[..., :-1]).clip(max=np.fmax.reduce(spreads)[:, None]), -1)
    costs *= np.where(np.array(cycles) > 1, _HANDICAP, 1)[:, None] / n_errors.clip(1)
    best = np.where(is_ready, costs, np.inf).argmin(0), np.arange(len(n))
    errors, distances, spreads, n_errors = (x[best] for x in (errors, distances, spreads, n_errors))

    is_share = np.array([CHECKS[key.check].statistic == "share" for key in history.keys])
    is_flat = is_share & (history.sums[:, 1, :-1].sum(1) == 0)
    is_checked = ~np.isnan(distances[:, -1]) & (is_flat | (n_errors >= FEWEST - 1))
    is_checked[history.keys.index(Key("rows"))] &= not unknown_cycle(history)
    forms = [CHECKS[key.check].form for key in history.keys]
    n_varying = Counter(form for form, spread in zip(forms, spreads, strict=True) if spread > 0)

    def departures() -> Iterator[Departure]:
        for i in np.flatnonzero(
            is_checked & (np.abs(distances[:, -1]) > 2 * np.nan_to_num(spreads))
        ):
            alpha = ALPHA / 2 / max(len(n_varying), 1) / max(n_varying[forms[i]], 1)
            alpha = ALPHA / 2 if history.keys[i].check == "rows" else alpha
            like = earlier[best[0][i]][-1]
            one = _Series(history, int(i), like[like >= 0], distances[i], figures[i])
            tolerance = np.nan_to_num(spreads[i]) * _student(alpha, n_errors[i])
            if found := one.departure(tolerance, alpha, errors[i], noise[i, -1]):
                yield found._replace(cycle=cycles[best[0][i]])

    return Verdicts(list(departures()), is_checked, n[:, -1] > 0)


def unknown_cycle(history: History) -> int:
    """Give the shortest cycle, if no earlier batch was at the last one's place in it. Or 0."""
    is_short = history.period in ("hour", "day")  # a year's cycle is too long to wait for
    cycle = history.cycles[0] if is_short else 1
    return 0 if cycle == 1 or _earlier(history.ordinals, cycle)[-1, 0] >= 0 else cycle


class _Series(NamedTuple):
    history: History
    row: int
    like: Ints  # the batches that the last one is compared with
    distances: Floats  # from what was foretold, in the last few batches
    figures: Floats

    def departure(
        self, tolerance: float, alpha: float, errors: Floats, noise: float
    ) -> Departure | None:
        name, present = self.history.keys[self.row].check, self.figures[-1]
        sign = int(np.sign(self.distances[-1]))
        if sign < 0 and (name == "blank" or (name == "value" and present == 0)):
            name = {"blank": "filled", "value": "vanished"}[name]
        check, sums = CHECKS[name], self.history.sums[self.row]
        if sign not in check.directions:
            return None
        past = sign * self.distances[:-1]
        by_chance = 1.5 / math.sqrt(sums[0, -1]) / noise if check.statistic == "share" else 0
        tolerance = _widened(past, tolerance, by_chance)
        if abs(self.distances[-1]) <= tolerance:
            return None
        is_usual = sums[0, :-1] > 0
        is_usual[-len(past) :] &= ~(past > max(tolerance, by_chance)) if len(past) else True
        usual = float(_median(self.figures[self.like]))
        if check.statistic == "extreme":
            usual = sign * np.max(sign * self.figures[:-1][is_usual])
        if not self._is_material(name, sign, usual, is_usual, alpha):
            return None
        special = _on_special_days(self.history, sign * errors)
        if (sign * errors[-1] - special) / noise <= tolerance:
            return None
        excess = abs(self.distances[-1]) / max(tolerance, by_chance, 1e-9)
        return Departure(self.row, name, float(usual), float(present), 1, float(excess))

    def _is_material(
        self, name: str, sign: int, usual: float, is_usual: Bools, alpha: float
    ) -> bool:
        """Whether the move is large enough to matter, and more than its rows allow by chance."""
        check, sums, present = CHECKS[name], self.history.sums[self.row], self.figures[-1]
        move, now, then = sign * (present - usual), sums[:, -1], sums[:, self.like].sum(1)
        if not move > 0:
            return False
        if check.statistic == "extreme":
            key = self.history.keys[self.row]._replace(check="level")
            level = self.history.sums[self.history.keys.index(key), :2, :-1]
            return bool(move > 2 * check.least * abs(usual - _median(level[1] / level[0])))
        if check.statistic == "rows":
            is_large = move >= check.least * max(usual, present)
        elif check.statistic == "mean":
            spread = math.sqrt(max(then[3] / then[0] - (then[2] / then[0]) ** 2, 0))
            is_large = sign * (now[2] / now[0] - then[2] / then[0]) > check.least * spread
            is_large &= move > _SLIGHT * abs(usual) or spread > 0
            is_large &= name != "size" or max(usual, present) > _UNIT * min(usual, present)
        else:
            low, high = sorted([usual * (1 - present), present * (1 - usual)])
            # A rare fault may be in none of a few batches, so all the usual ones have a say.
            every = sums[:, :-1][:, is_usual].sum(1)
            is_known = every[1] > 0 and check.least < 0.05 and name != "vanished"
            least = _BURSTS * max(check.least, 0.01) if is_known else check.least
            is_large = move >= least and high >= _ODDS * low
            is_large &= name != "vanished" or not (self.figures[self.like] == 0).any()
            is_large &= name != "whole" or max(usual, present) == 1
            share = sign * max(sign * then[1] / then[0], sign * every[1] / every[0])
            share = share if sign * (present - share) > 0 else then[1] / then[0]
            then = every[0] * np.array([1, share, share, share])
        is_first = check.is_strict and then[1] == 0
        log_p = log_p_of_sampling(check.statistic, then, now)
        is_steady = check.statistic != "share" and not np.nan_to_num(self.distances[:-1]).any()
        is_sure = log_p <= (-_ONCE if is_first else math.log(alpha)) or is_steady
        return bool(is_large and (is_sure or (check.statistic == "mean" and log_p == 0)))


def _stabilised(history: History) -> Floats:
    """Put each figure on a scale where its noise hardly depends on its size."""
    values = history.sums[:, 2] / history.sums[:, 0]
    statistics = np.array([CHECKS[key.check].statistic for key in history.keys])
    values[statistics == "share"] = np.arcsin(np.sqrt(values[statistics == "share"]))
    rows = values[statistics == "rows"]
    values[statistics == "rows"] = np.arcsinh(np.sqrt(rows / max(_median(rows[0]) / 20, 10)))
    return values


def _earlier(ordinals: Ints, cycle: int) -> Ints:
    """Give for each batch the last few before it at the same place in a cycle. -1 is none."""
    order = np.argsort(ordinals % cycle, kind="stable")
    back = np.arange(len(order))[:, None] - np.arange(1, 1 + (_RECENT if cycle == 1 else _ALIKE))
    found, places = order[back.clip(0)], ordinals % cycle
    is_alike = (back >= 0) & (places[found] == places[order, None])
    return np.where(is_alike, found, -1)[np.argsort(order)]


def _at(values: Floats, batches: Ints) -> Floats:
    return np.where(batches >= 0, values[..., batches], np.nan)


def _median(values: Floats) -> Floats:
    """Of the last axis, without NaNs. NumPy's own is slow, and warns where all are NaN."""
    n = np.count_nonzero(~np.isnan(values), -1, keepdims=True)
    middles = np.concatenate([(n - 1).clip(0) // 2, n // 2], -1).clip(max=values.shape[-1] - 1)
    return np.asarray(np.take_along_axis(np.sort(values), middles, -1).mean(-1))


def _spreads(distances: Floats) -> tuple[Floats, Ints]:
    """Estimate standard deviations, whatever the largest few are. Also count the known."""
    n = np.count_nonzero(~np.isnan(distances), -1)
    rank = (n - np.round(_OUTAGES * n).astype(int)).clip(1)
    padded = np.concatenate([np.abs(distances), np.full((*n.shape, 1), np.nan)], -1)
    sizes = np.take_along_axis(np.sort(padded), rank[..., None] - 1, -1)[..., 0]
    return sizes / NormalDist().inv_cdf(1 - _OUTAGES / 2), n


def _student(alpha: float, n_errors: int) -> float:
    """Give Student's t for a two-sided chance, by Peizer and Pratt's approximation."""
    freedom = min(max(n_errors, 2), _MOST_FREEDOM)
    z = NormalDist().inv_cdf(1 - alpha / 2)
    return math.sqrt(freedom * math.expm1(z**2 * (freedom - 5 / 6) / (freedom - 2 / 3) ** 2))


def _widened(past: Floats, tolerance: float, by_chance: float) -> float:
    """Let in the past errors that trail off from the others. One that stands apart stays out."""
    for error in np.sort(past[past > 0]):
        if error <= _GAP * max(tolerance, by_chance):
            tolerance = max(tolerance, _MARGIN * error)
    return tolerance


def _on_special_days(history: History, errors: Floats) -> float:
    """Give the error that such days as this had before, as every month's last one may."""
    if history.period != "day" or not np.isfinite(history.moments).all():
        return 0.0
    days, most = dates(history.moments[-len(errors) :]), 0.0
    for names in (*names_in(MONTHLY, days), *names_in(YEARLY, days)):
        same = errors[:-1][names.eq_missing(names[-1] or "").to_numpy()[:-1]][-2:]
        # Once is enough for a month's ends. Any other day of it may have had one outage.
        if len(same) > str(names[-1]).startswith("day"):
            most = max(most, float(np.nan_to_num(same).min()))
    return most
