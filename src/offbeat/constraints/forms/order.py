"""An order: one date or number is at most another, though their ranges overlap."""

import math
import operator
from collections.abc import Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any, Self

import numpy as np
import polars as pl

from offbeat.constraints.blame import likeliest_culprit
from offbeat.constraints.cells import TypedCells
from offbeat.constraints.constraint import (
    MOST_BROKEN,
    Comparison,
    Constraint,
    Inspection,
    Proposal,
    far_fewer,
    with_exceptions,
)
from offbeat.constraints.profile import Profile
from offbeat.data.arrays import Bools, Floats, Ints
from offbeat.data.durations import DAY
from offbeat.data.variables import is_time_of_day
from offbeat.reading.columns.numbers import EXACT_BELOW
from offbeat.stats.significance import Z
from offbeat.text.quoting import reworded

_SCREENED = 1_000  # rows, on which every pair of columns is tried
_HOLDS = {"<=": operator.le, "<": operator.lt, "=": operator.eq, "!=": operator.ne}
# Two numbers are taken to measure the same thing when chance would put them the wrong way round
# this often, or when one comes within so much of the other in so many of the rows.
_WIDE_OVERLAP, _CLOSE, _OFTEN = 0.2, 0.02, 0.01
_EDGE = 2  # times as dense; over such a narrow band, a normal tail gives about 1.4
# Arithmetic blurs a number's last places. Subtracting larger ones blurs more: a share of the number
# as in `math.isclose`, but never so much as to hide a cent.
_ULPS, _NOISE, _MOST_NOISE = 4, 1e-9, 1e-6


class Order(Constraint):
    """The first column has the `relation` to the second. Only a user's own is other than `<=`."""

    form, widths, relations = "order", (2, 2), tuple(_HOLDS)

    @classmethod
    def between(cls, cells: TypedCells, first: str, relation: str, second: str) -> Self:
        """A date with no time of day is compared with the other's whole day, and so is a month."""
        dates = None
        if cells.is_date(first):
            whole = (not (cells.distinct(name) % DAY).any() for name in (first, second))
            dates = "days" if any(whole) else "instants"
        return cls((first, second), second, relation, dates=dates)

    @classmethod
    def proposals(cls, profile: Profile) -> Iterator[Proposal]:
        by_scale: dict[tuple[bool, bool], list[str]] = {}
        for name in profile.measures:
            is_flag = len(profile.coded(name).counts) == 2
            if not (is_flag or _wraps_at_midnight(profile, name)):
                scale = profile.is_date(name), profile.columns[name].is_duration
                by_scale.setdefault(scale, []).append(name)
        for names in by_scale.values():
            for first, second in _screened(profile, names):
                one = cls.between(profile, first, "<=", second).skipping(profile)
                seen, (low, high) = one.inspect(profile), one._values(profile)
                low, high = (values[~np.isnan(low + high)] for values in (low, high))
                expected = float(np.sort(high).searchsorted(low).mean()) if len(low) else 0.0
                is_rare = far_fewer(seen.broken_count, expected, len(names) ** 2)
                if one.stands(seen) and is_rare and not _tails_off(high - low):
                    yield Proposal(one._blamed(profile, seen.rows), seen, expected)

    def _values(self, cells: TypedCells) -> list[Floats]:
        """Give the two columns as they are compared: the same where they count as equal."""
        low, high = self.known_values(cells)
        if not self.dates:
            is_single = any(cells.columns[name].is_float32 for name in self.columns)
            return [low, np.where(are_close(low, high, is_single=is_single), low, high)]
        values = np.array([low, high]) + cells.shifts(self.columns)
        if any(cells.columns[name].precision == "month" for name in self.columns):
            months = values.astype("datetime64[s]").astype("datetime64[M]")
            return list((months - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
        return list(values // DAY * DAY if self.dates == "days" else values)

    def _blamed(self, cells: TypedCells, rows: Ints) -> Self:
        (first, second), (low, high) = self.columns, self.known_values(cells)
        repairs = {second: low[rows], first: high[rows]}
        return replace(self, column=likeliest_culprit(cells, rows, repairs, second))

    def inspect(self, cells: TypedCells) -> Inspection:
        if all(map(cells.is_text, self.columns)) and self.relation in ("=", "!="):
            a, b = (cells[name] for name in self.columns)
            if any(cells.columns[name].ignores_case for name in self.columns):
                a, b = a.str.to_lowercase(), b.str.to_lowercase()
            known = (a == b).is_not_null().to_numpy()
            gap = signs = (a != b).fill_null(False).to_numpy().astype(float)
        else:
            low, high = self._values(cells)
            known, gap = ~np.isnan(low + high), np.abs(low - high)
            signs = self._signs(cells, low, high)
        rows = np.flatnonzero(known & ~_HOLDS[str(self.relation)](signs, 0))

        def example(i: int) -> str:
            return f"Row {cells.row(rows[i])} has {self._told(cells, rows[i], signs[rows[i]] != 0)}"

        return Inspection(int(known.sum()) - len(rows), len(rows), rows, gap[rows], example)

    def _signs(self, cells: TypedCells, low: Floats, high: Floats) -> Floats:
        """Give the sign of each difference. Numbers too long for a float were kept as text."""
        signs = np.sign(low - high)
        if texts := sum(map(cells.is_text, self.columns)):
            tied = np.flatnonzero((signs == 0) & ((texts == 2) | (np.abs(low) >= EXACT_BELOW)))
            a, b = (cells[name].gather(tied).cast(pl.String) for name in self.columns)
            unlike = (a != b).arg_true()
            pairs = zip(a.gather(unlike), b.gather(unlike), strict=True)
            signs[tied[unlike]] = [Decimal(x).compare(Decimal(y)) for x, y in pairs]
        return signs

    def _told(self, cells: TypedCells, row: int, differ: bool) -> str:
        """Write a row's two values so that they show what was compared."""
        names = self.columns[::-1]
        texts = [cells.quoted(name, row) for name in names]
        look_alike = reworded(texts[0]) == reworded(texts[1])
        if not differ and (look_alike or not self.dates):
            shorter = min(texts, key=lambda text: len(reworded(text)))
            return f"{shorter} in both {names[0]} and {names[1]}"
        has_zones = bool(cells.shifts(names)[:, row].any())
        if look_alike or has_zones:
            texts = [cells.in_full(name, row, with_offset=has_zones) for name in names]
        return f"{names[0]} {texts[0]} and {names[1]} {texts[1]}"

    def line(self, cells: TypedCells) -> Comparison | None:
        if any(map(cells.is_text, self.columns)):
            return None
        (first, second), (low, high) = self.columns, self._values(cells)
        return Comparison(second, first, (low, high), is_bound=True)

    def statement(self, counts: Mapping[str, Any]) -> str:
        below, above = ("before", "after") if self.dates else ("below", "above")
        verbs = {"<=": f"never {below}", "<": f"always {above}", "=": "always", "!=": "never"}
        first, second = self.columns
        equal = " equal to" if self.relation in ("=", "!=") else ""
        return with_exceptions(f"{second} is {verbs[str(self.relation)]}{equal} {first}", counts)


def are_close(a: Floats, b: Floats, *, is_single: bool) -> Bools:
    """Mark the numbers that differ only by the rounding of binary arithmetic, as 0.1 + 0.2 does."""
    error, size = np.abs(a - b), np.maximum(np.abs(a), np.abs(b))
    last_digits = _ULPS * np.finfo(np.float32 if is_single else np.float64).eps * size
    is_noise = (error <= last_digits) | (error <= _noise(size))
    # What is left of a sum that should be 0 is tiny, and has only a few binary digits.
    is_left = (error == size) & (error <= _NOISE) & (error == error.clip(0, 1).astype(np.float32))
    return np.asarray((is_noise & ((a % 1 != 0) | (b % 1 != 0))) | is_left)


def _noise(size: Floats) -> Floats:
    return np.minimum(_NOISE * size, _MOST_NOISE)


def _wraps_at_midnight(profile: Profile, name: str) -> bool:
    """Whether it holds times of day, perhaps as numbers such as 2359. Those have no true order."""
    if profile.is_date(name):
        return is_time_of_day(profile[name])
    values = profile.distinct(name)
    is_clock = (values % 1 == 0) & (values % 100 < 60) & (values >= 0) & (values <= 2400)
    return bool(is_clock.all()) and len(values) > 60  # more values than one hour has


def _screened(profile: Profile, names: list[str]) -> list[tuple[str, str]]:
    """Give the pairs that seem ordered and comparable, but for those with a column in between."""
    rows = profile.drawn(_SCREENED)
    values = profile.matrix(names, rows)
    if is_date := profile.is_date(names[0]):
        values += profile.shifts(names)[:, rows].T
        values //= 1 if all((profile.distinct(name) % DAY).any() for name in names) else DAY
    is_known, shuffled = ~np.isnan(values), np.roll(values, 1, axis=0)
    ordered = np.zeros((len(names), len(names)), bool)
    for place, low in enumerate(values.T[:, :, None]):
        tested = (is_known & ~np.isnan(low)).sum(axis=0).clip(1)
        least = low if is_date else low - _noise(np.abs(low))
        broken, by_chance = ((least > high).sum(axis=0) / tested for high in (values, shuffled))
        close = ((np.abs(values - low) <= _CLOSE * np.abs(values)) & (low != 0)).sum(
            axis=0
        ) / tested
        comparable = is_date | (by_chance >= _WIDE_OVERLAP) | (close >= _OFTEN)
        # A sample can show a little more than the share that all the rows have.
        ordered[place] = (broken <= 1.5 * MOST_BROKEN) & (3 * broken < by_chance) & comparable
    ordered &= ~ordered.T | is_date & ~np.eye(
        len(names), dtype=bool
    )  # numbers that are equal are a formula
    strict = ordered & ~ordered.T
    between = (strict & (is_known.mean(axis=0) >= 1 - MOST_BROKEN)).astype(np.float32) @ strict
    return [
        (names[a], names[b]) for a, b in zip(*np.nonzero(ordered & (between == 0)), strict=True)
    ]


def _tails_off(gaps: Floats) -> bool:
    """Whether the rows that break an order are only the smooth tail of the others.

    At a true limit the rows are much denser just inside it than just outside.
    """
    outside, inside = -gaps[gaps < 0], gaps[gaps >= 0]
    if not len(outside):
        return False
    width = np.quantile(outside, 0.25, method="lower")
    n_outside, n_inside = (outside <= width).sum(), (inside < inside.min() + width).sum()
    excess = (n_inside - n_outside) / math.sqrt(n_inside + n_outside)  # in standard deviations
    return bool(n_inside < _EDGE * n_outside or excess < Z)
