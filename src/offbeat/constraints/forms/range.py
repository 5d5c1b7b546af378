"""Range: numbers and dates that are out of place among the rest of their column."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import compress
from typing import Any, Self

import numpy as np
import polars as pl

from offbeat.constraints.cells import TypedCells, parsed
from offbeat.constraints.cellwise import heaps
from offbeat.constraints.cellwise.extremes import MOST_APART, typical_by_group
from offbeat.constraints.cellwise.limits import (
    BOUNDS,
    CAP,
    FAR,
    HEAP,
    HUGE,
    INFINITE,
    SCALE,
    SIGN,
    limits_of,
)
from offbeat.constraints.cellwise.rule import CellRule
from offbeat.constraints.constraint import Counts, Inspection, Proposal
from offbeat.constraints.profile import Profile
from offbeat.data.arrays import Bools, Floats, Ints
from offbeat.data.notation import show_number, write_date, write_number
from offbeat.reading.columns.numbers import INFINITE as INFINITE_TEXT
from offbeat.text.quoting import quotation
from offbeat.text.wording import counted

_FACTORS = (100, 1000)


class Range(CellRule):
    """Its `limits` are the lowest and highest good value, or a heap's far edge and threshold.

    With a first column, they are multiples of the median among the rows that agree in it. It has
    `learnt` the lowest usual value, the median and the highest, on the same scale. Since time moves
    on, the limits of dates count from their median.
    """

    form, widths = "range", (1, 2)
    relations = (INFINITE, SIGN, BOUNDS, SCALE, FAR, HEAP, CAP)

    @classmethod
    def proposals(cls, profile: Profile) -> Iterator[Proposal]:
        for name in (n for n in profile.names if profile.columns[n].kind in ("number", "date")):
            codes = [parsed(one.given) for one in profile.found if _is_code_in(one, name)]
            values = np.where(np.isin(profile.floats(name), codes), np.nan, profile.floats(name))
            for relation, limits, peers in limits_of(profile, name, values):
                dates = "instants" if relation == FAR else None
                one = cls((*peers, name), name, relation, dates=dates, limits=limits)
                is_out = one._is_out(np.array(codes)) | (relation in (FAR, CAP) or bool(peers))
                one = replace(one, skipped=tuple((name, code) for code in compress(codes, is_out)))
                if relation == FAR or any(one.proposed(profile)):  # few others need fitting
                    yield from one.fitted(profile).proposed(profile)

    @classmethod
    def is_sound(cls, saved: Mapping[str, Any]) -> bool:
        return super().is_sound(saved) and len(saved["limits"]) == 2 and None not in saved["limits"]

    @property
    def together(self) -> tuple[str, ...]:
        return self.columns[:-1]

    def stands_in_source(self, tally: Counts, n_rows: int) -> bool:
        is_few = tally.broken_count <= max(MOST_APART * (tally.count + tally.broken_count), 2)
        return self.stands(tally) and (is_few or self.relation in (INFINITE, HEAP, CAP))

    def fitted(self, profile: Profile) -> Self:
        if self.relation not in (SIGN, SCALE, FAR):
            return self
        sizes = np.divide(*self._values(profile))
        if not len(sizes := sizes[np.isfinite(sizes)]):
            return replace(self, learnt=None)
        median = float(np.quantile(sizes, 0.5, method="lower"))
        good = sizes[~replace(self, learnt=(0, median, 0))._is_out(sizes)]
        low, high = np.quantile(np.append(good, median), [0.001, 0.999], method="nearest").tolist()
        return replace(self, learnt=(low, median, high))

    def _values(self, cells: TypedCells) -> tuple[Floats, Floats]:
        """Give the values that test it, and what each is measured in: 1, or its peers' median."""
        values = cells.floats(self.name)
        if self.relation == INFINITE:
            values = _with_infinities(
                values, cells.raw(self.name), cells.columns[self.name].missing
            )
        if self.skipped:
            values = np.where(np.isin(values, [code for _, code in self.skipped]), np.nan, values)
        if self.relation == SCALE:
            values = np.where(values > 0, values, np.nan)
        if self.together:
            return values, typical_by_group(values, cells.coded(self.columns[0]).codes)
        return values, np.broadcast_to(1.0, len(values))

    def _is_out(self, values: Floats) -> Bools:
        if self.relation == HEAP:
            return heaps.is_beside(values, *self.limits)
        return values == self.limits[1] if self.relation == CAP else self._excess(values) > 0

    def _excess(self, values: Floats) -> Floats:
        low, high = self.limits
        own = values - self.learnt[1] if self.relation == FAR and self.learnt else values
        return np.maximum(low - own, own - high)

    def inspect(self, cells: TypedCells) -> Inspection:
        values, unit = self._values(cells)
        own, (low, high) = values / unit, self.limits
        rows = np.flatnonzero(self._is_out(own))
        n_good = int(np.count_nonzero(~np.isnan(own))) - len(rows)
        if self.relation in (HEAP, CAP):
            far = 2 * high - low if self.relation == HEAP else math.inf
            even, n_beyond = np.zeros(len(rows)), int(heaps.is_beside(own, far, high).sum())
            return Inspection(n_good, len(rows), rows, even, lambda _: "", beyond_count=n_beyond)

        def example(i: int) -> str:
            row = rows[i]
            text = f"Row {cells.row(row)} has {self.name} {self._written(cells, values[row])}"
            if self.relation == SCALE and self.learnt:
                usual = unit[row] if self.together else self.learnt[1]
                peers = "".join(f" for {one} {cells.quoted(one, row)}" for one in self.together)
                text += f", where the median{peers} is {self._written(cells, usual)}"
            if self.relation == FAR and self.learnt:
                first, _, last = (self._written(cells, one) for one in self.learnt)
                text += f", where nearly all are from {first} to {last}"
            if (likely := self._likely(values[row], unit[row])) is not None:
                text += f"; it may stand for {self._written(cells, likely)}"
            return text

        return Inspection(n_good, len(rows), rows, self._excess(own[rows]), example)

    def _written(self, cells: TypedCells, value: float) -> str:
        if math.isinf(value):
            return "infinity" if value > 0 else "minus infinity"
        if cells.is_date(self.name) or cells.columns[self.name].is_duration:
            return cells.written(self.name, value)
        return quotation(show_number(value), self.name)

    def _likely(self, value: float, unit: float) -> float | None:
        """Give the one repair that makes a value usual, if there is just one."""
        if not self.learnt:
            return None
        repairs = [-value]
        if self.relation == SCALE:
            repairs = [float(f"{value / factor:.12g}") for factor in _FACTORS]
            # A point that is moved back gives no more decimals than the rest have.
            places = 2 + _decimals(unit) if self.together else max(map(_decimals, self.learnt))
            repairs = [one for one in repairs if _decimals(one) <= places]
        if self.relation == FAR:
            repairs = list(_in_other_centuries(value))
        low, _, high = self.learnt
        usual = [one for one in repairs if low <= one / unit <= high]
        return usual[0] if len(usual) == 1 else None

    def likely_values(self, cells: TypedCells, rows: Ints) -> pl.Series:
        values, unit = self._values(cells)
        write = write_date if self.relation == FAR else write_number
        likely = map(self._likely, values[rows].tolist(), unit[rows].tolist())
        return pl.Series([None if one is None else write(one) for one in likely], dtype=pl.String)

    def statement(self, counts: Mapping[str, Any]) -> str:
        rows, (low, high) = self.in_rows(counts), self.limits
        first, last = (self.given or show_number(one) for one in self.limits)  # if withheld
        if self.relation in (HEAP, CAP):
            n, beyond = counted(counts["broken_count"], "row"), counts.get("beyond_count", 0)
            if self.relation == CAP:
                higher = f"higher in just {beyond:,}"
                return f"{self.name} is exactly {last} in {n} and {higher}, so that may be a limit."
            side, other = ("under", "over") if low < high else ("over", "under")
            between = f"{first} and {last}" if low < high else f"{last} and {first}"
            return (
                f"{self.name} piles up just {side} {last}: {n} are between {between}, "
                f"against {beyond:,} as far {other} it."
            )
        peers = "".join(f" with the same {one}" for one in self.together)
        claims = {
            INFINITE: "is infinite",
            SIGN: "is positive" if low < 0 else "is negative",
            BOUNDS: "is negative" if high == HUGE else f"is outside {first} to {last}",
            SCALE: f"is far above the scale of other rows{peers}",
            FAR: "is far outside its other dates",
        }
        return f"{self.name} {claims[str(self.relation)]} {rows}."


def _decimals(number: float) -> int:
    return len(np.format_float_positional(number, trim="-").partition(".")[2])


def _is_code_in(found: Any, name: str) -> bool:
    return bool(found.form == "placeholder" and name in found.columns and found.relation == "code")


def _with_infinities(values: Floats, raw: pl.Series, missing: tuple[str, ...]) -> Floats:
    """Reading takes them for unknown."""
    if len(rows := np.flatnonzero(np.isnan(values))) == raw.null_count():
        return values
    texts = raw[rows].cast(pl.String, strict=False).str.strip_chars()
    is_so = (texts.str.contains(INFINITE_TEXT) & ~texts.is_in(missing)).fill_null(False)
    if is_so.any():
        values = values.copy()
        is_minus = texts.filter(is_so).str.starts_with("-").to_numpy()
        values[rows[is_so.to_numpy()]] = np.where(is_minus, -np.inf, np.inf)
    return values


def _in_other_centuries(seconds: float) -> Iterator[float]:
    """Give the same day under a year that was cut to two digits, or had two digits swapped."""
    date = pl.Series([round(seconds * 1000)]).cast(pl.Datetime("ms"))
    year = f"{date.dt.year()[0]:04}"
    years = {"19" + year[2:], "20" + year[2:]}
    years |= {year[:i] + year[i + 1] + year[i] + year[i + 2 :] for i in range(3)}
    for other in (one for one in years if one.isdigit() and len(one) == 4):
        yield date.dt.offset_by(f"{int(other) - int(year)}y").dt.epoch("s")[0]
