"""A formula: a column is a sum, difference, product or ratio of others, with round constants."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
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
from offbeat.constraints.formulas.discovery import LOOSEST, MOST_OPERANDS, digits_in, discover
from offbeat.constraints.formulas.expression import Formula
from offbeat.constraints.formulas.regression import TRUSTED, scatter_of, spread_of
from offbeat.constraints.profile import Profile
from offbeat.data.arrays import Floats, Ints
from offbeat.data.durations import DAY, HOUR, MINUTE
from offbeat.data.notation import print_alike, show_number, write_date, write_number

_SEARCHED = 600  # rows: an exact relation shows in few, and every column is tried on each
_SPREADS = 4  # in a tolerance. For normal errors that is 6.6 deviations, which chance never reaches
_MATTERS = 10  # where residuals are more than rounding, each operand's effect is this much larger
_WIDEST = 0.1  # of a typical result. With a larger tolerance it is a trend
_MOST_DECIMALS = 10  # a column with more is taken to be unrounded


class Equation(Constraint):
    """The first column is the `formula` of the others. Dates count in days."""

    form, widths = "formula", (2, MOST_OPERANDS + 1)
    formula: Formula

    @classmethod
    def is_sound(cls, saved: Mapping[str, Any]) -> bool:
        formula, n = saved["formula"], len(saved["columns"])
        if not super().is_sound(saved) or not formula or None in formula.values():
            return False
        lengths = [len(formula[name]) for name in ("powers", "weights", "steps")]
        return lengths == [n - 1, n - 1, n] and all(
            map(any, zip(formula["powers"], formula["weights"], strict=True))
        )

    @classmethod
    def proposals(cls, profile: Profile) -> Iterator[Proposal]:
        if len(names := profile.measures) < 2:
            return
        is_date = [_in_days(profile, name) for name in names]
        rows = profile.drawn(_SEARCHED)
        sample = _as_terms(profile, names, profile.matrix(names, rows).T, rows)
        steps = dict(zip(names, map(_step_of, sample.T), strict=True))
        n_tests = float(len(names)) ** (MOST_OPERANDS + 1)
        found = []
        for target, operands, formula in discover(sample, list(steps.values()), is_date):
            columns = tuple(names[j] for j in (target, *operands))
            dates = "days" if any(_in_days(profile, name) for name in columns) else None
            one = cls(columns, columns[0], dates=dates, formula=formula).skipping(profile)
            if (tolerant := one._with_tolerance(profile, steps)) is None:
                continue
            one, seen = tolerant._completed(profile, steps)
            if not one.stands(seen) or one._is_loose(profile):
                continue
            one, seen = one._with_zeros(profile, seen)
            if far_fewer(seen.broken_count, expected := one._broken_by_chance(profile), n_tests):
                found.append((one, seen, expected))
        for one, seen, expected in found:
            if len(seen.rows):
                others = [(other, theirs) for other, theirs, _ in found if other is not one]
                one = one._blamed(profile, seen.rows, _vouched_for(seen.rows, others))
                seen = one.inspect(profile)  # its examples name the column to blame
            yield Proposal(one, seen, expected)

    def _sides(self, cells: TypedCells) -> tuple[Floats, Floats]:
        """Give the result's column, and the operands'."""
        values = _as_terms(cells, self.columns, self.known_values(cells))
        return values[:, 0], values[:, 1:]

    def _errors(self, y: Floats, value: Floats) -> Floats:
        """A difference that a sentence cannot show is none. Dates are shown to the second."""
        errors = np.abs(y - value)
        return errors if self.dates else np.where(print_alike(y, value), 0, errors)

    def _with_tolerance(self, cells: TypedCells, steps: Mapping[str, float]) -> Self | None:
        """Allow what the residuals show to be normal, unless they are too large for a formula."""
        y, x = self._sides(cells)
        value = self.formula(x)
        y, x, value = (one[np.isfinite(y + value)] for one in (y, x, value))
        if not len(y):
            return None
        errors, own = self._errors(y, value), steps[self.columns[0]]
        # A whole number is a count, and was not rounded.
        of_operands = [steps[name] * (steps[name] < 1) for name in self.columns[1:]]
        tight = replace(self.formula, steps=(own, *[0.0] * len(of_operands)))
        loose = replace(self.formula, steps=(own, *of_operands))
        spread, scatter = spread_of(errors), scatter_of(y)
        is_rounding = np.mean(errors <= loose.rounding(x)) >= TRUSTED
        # Whole numbers that need a fraction added are cut from a trend, as a month is from a date.
        is_cut = own == 1 and self.formula.is_sum and self.formula.offset % 1 and spread > 1e-9
        if spread > LOOSEST * scatter or is_cut or not (is_rounding or self._is_plain(x, spread)):
            return None
        if self.formula.is_copy and np.mean(errors == 0) >= TRUSTED:  # so nothing was rounded
            return replace(self, formula=replace(tight, steps=(0.0, 0.0)))
        beyond = errors > tight.rounding(x)
        if beyond.mean() > 1 - TRUSTED:  # errors are the rule, and may grow with the value
            sizes = np.abs(value).clip(1e-300)
            relative = spread_of(errors / sizes)
            if 1.5 * relative * np.exp(np.log(sizes).mean()) < spread:
                return replace(self, formula=replace(loose, relative=_rough(_SPREADS * relative)))
            return replace(self, formula=replace(loose, tolerance=_rough(_SPREADS * spread)))
        rounding = loose.rounding(x)
        # Rounded terms would put a plain sum off in a quarter of the rows, and not just in a few.
        is_plain_sum = self.formula.is_sum and set(np.abs(self.formula.weights)) == {1}
        is_exact = is_plain_sum and beyond.mean() <= MOST_BROKEN
        if is_exact or 2 * (errors <= rounding)[beyond].sum() <= beyond.sum():
            return replace(self, formula=tight)
        # Numbers that were rounded twice leave a tail just past what one rounding can do.
        has_tail = 2 * (errors <= 2 * rounding)[errors > rounding].sum() > (errors > rounding).sum()
        return replace(
            self, formula=replace(loose, tolerance=_rough(np.median(rounding)) * has_tail)
        )

    def _is_loose(self, cells: TypedCells) -> bool:
        """Where results have a long tail, errors can be small beside it and large in most rows."""
        typical = np.nanmedian(np.abs(y[y != 0])) if (y := self._sides(cells)[0]).any() else 0
        return bool(self.formula.relative * typical + self.formula.tolerance > _WIDEST * typical)

    def _with_zeros(self, cells: TypedCells, seen: Inspection) -> tuple[Self, Inspection]:
        """Hold a 0 to the formula where it is a real value, as a balance that is paid off is."""
        one = self
        for zero in (pair for pair in self.skipped if not (pair[1] or cells.is_date(pair[0]))):
            other = replace(one, skipped=tuple(pair for pair in one.skipped if pair != zero))
            more = other.inspect(cells)
            if other.stands(more) and (self.formula.is_sum or more.count > seen.count):
                one, seen = other, more
        return one, seen

    def _is_plain(self, x: Floats, spread: float) -> bool:
        """Whether it is so simple that residuals beyond rounding can pass for noise.

        Otherwise any two columns that grow together, as a start and an end do, would be a formula.
        """
        formula, middle = self.formula, np.median(x, axis=0)
        if self.dates or len(middle) < 2:
            return False
        constants = (formula.factor, formula.offset, *formula.weights)
        fixed = (np.where(np.arange(len(middle)) == j, middle, x) for j in range(len(middle)))
        effects = (spread_of(formula(one) - formula(x)) for one in fixed)
        return max(map(digits_in, constants)) <= 1 and min(effects) >= _MATTERS * spread

    def _completed(self, profile: Profile, steps: Mapping[str, float]) -> tuple[Self, Inspection]:
        """Add an operand that is nearly always 0, such as a toll, if it mends most broken rows."""
        seen, formula = self.inspect(profile), self.formula
        if len(seen.rows) < 3 or not (formula.is_sum or formula.is_product):
            return self, seen
        y, x = (side[seen.rows] for side in self._sides(profile))
        missing = y - formula(x) if formula.is_sum else y / formula(x) - 1
        for name in (one for one in steps if one not in self.columns):
            values = profile.floats(name)
            is_used = np.isfinite(missing) & (np.nan_to_num(values[seen.rows]) != 0)
            if 2 * is_used.sum() > len(seen.rows) >= np.count_nonzero(np.nan_to_num(values)) / 4:
                weight = float(f"{np.median(missing[is_used] / values[seen.rows][is_used]):.2g}")
                longer = replace(
                    formula,
                    powers=(*formula.powers, 0),
                    weights=(*formula.weights, weight),
                    steps=(*formula.steps, 0.0),
                )
                other = replace(self, columns=(*self.columns, name), formula=longer)
                if 2 * other.inspect(profile).broken_count < seen.broken_count:
                    return other._completed(profile, steps)
        return self, seen

    def stands(self, seen: Any) -> bool:
        return super().stands(seen) and len(self.columns) <= MOST_OPERANDS + 1

    def _broken_by_chance(self, profile: Profile) -> float:
        """Count the rows that would break it if the result's column were shuffled."""
        y, x = self._sides(profile)
        is_known = ~np.isnan(y + x.sum(axis=1))
        y, x = np.random.default_rng(profile.seed).permutation(y[is_known]), x[is_known]
        return float(np.count_nonzero(~(np.abs(y - self.formula(x)) <= self.formula.allowance(x))))

    def _blamed(self, cells: TypedCells, rows: Ints, sound: set[str]) -> Self:
        repairs = self._repairs(cells, rows)
        suspects = {name: values for name, values in repairs.items() if name not in sound}
        culprit = likeliest_culprit(cells, rows, suspects or repairs, self.columns[0])
        return replace(self, column=culprit)

    def _repairs(self, cells: TypedCells, rows: Ints) -> dict[str, Floats]:
        """Give, for each column that it can be solved for, the values that would mend the rows."""
        y, x = (side[rows] for side in self._sides(cells))
        mended = [self.formula(x), *(self.formula.solved_for(j, x, y) for j in range(x.shape[1]))]
        each = zip(self.columns, mended, strict=True)
        return {name: _as_cells(cells, name, terms) for name, terms in each if terms is not None}

    def likely_values(self, cells: TypedCells, rows: Ints) -> pl.Series | None:
        name = str(self.column)
        if (values := self._repairs(cells, rows).get(name)) is None:
            return None
        if step := _as_cells(cells, name, self.formula.steps[self.columns.index(name)]):
            values = np.round(values / step) * step
        write = write_date if cells.is_date(name) else write_number
        each = (write(float(f"{one:.12g}")) if math.isfinite(one) else None for one in values)
        return pl.Series(each, dtype=pl.String)

    def inspect(self, cells: TypedCells) -> Inspection:
        y, x = self._sides(cells)
        value = self.formula(x)
        tested = np.isfinite(y + x.sum(axis=1)) & np.isfinite(value)  # nothing is divided by 0
        errors = self._errors(y, value)
        rows = np.flatnonzero(tested & (errors > self.formula.allowance(x)))

        def example(i: int) -> str:
            (name, other, *_), row, step = self.columns, rows[i], self.formula.steps[0]
            right = _as_cells(cells, name, round(value[row] / step) * step if step else value[row])
            where = f"that gives {cells.written(name, right)}"
            if self.formula.is_copy:
                where = f"{other} is {cells.quoted(other, row)}"
            elif self.column and self.column != name:
                where += (
                    f"; the likeliest mistake is {self.column} {cells.quoted(self.column, row)}"
                )
            return f"Row {cells.row(row)} has {name} {cells.quoted(name, row)}, where {where}"

        return Inspection(int(tested.sum()) - len(rows), len(rows), rows, errors[rows], example)

    def line(self, cells: TypedCells) -> Comparison:
        (target, *operands), (y, x) = self.columns, self._sides(cells)
        values = _as_cells(cells, target, self.formula(x)), _as_cells(cells, target, y)
        return Comparison(target, self.formula.text(operands), values)

    def statement(self, counts: Mapping[str, Any]) -> str:
        formula, (target, *operands) = self.formula, self.columns
        margin = (
            f"{100 * formula.relative:g}%" if formula.relative else show_number(formula.tolerance)
        )
        has_fraction = any(one % 1 for one in (formula.factor, formula.offset, *formula.weights))
        asides = []
        if formula.relative or formula.tolerance:
            asides.append(f"give or take {margin} and rounding")
        elif any(formula.steps[1:]) or (formula.steps[0] == 1 and has_fraction):
            asides.append("give or take rounding")
        if self.dates:
            asides.append("with dates counted in days")
        aside = f" ({'; '.join(asides)})" if asides else ""
        verb = "is"
        if formula.is_copy:
            verb, aside = ("is", aside or ", rounded") if any(formula.steps) else ("equals", aside)
        claim = f"{target} {verb} {formula.text(operands)}{aside}"
        return with_exceptions(claim, counts, "where it can be worked out")


def _in_days(cells: TypedCells, name: str) -> bool:
    return cells.is_date(name) and not cells.columns[name].is_hhmm


def _as_terms(
    cells: TypedCells,
    names: Sequence[str],
    columns: Iterable[Floats],
    rows: Ints | slice = slice(None),
) -> Floats:
    """Count dates in days. A time that was written 2359 was also computed so, and counts so."""
    terms, dates = [], [name for name in names if cells.columns[name].offsets]
    shifts = dict(zip(dates, cells.shifts(dates), strict=True))
    for name, own in zip(names, columns, strict=True):
        own = own + shifts[name][rows] if name in shifts else own
        if cells.columns[name].is_hhmm:
            own = 100 * (own // HOUR) + own % HOUR / MINUTE
        terms.append(own / DAY if _in_days(cells, name) else own)
    return np.column_stack(terms)


def _as_cells(cells: TypedCells, name: str, terms: Any) -> Any:
    """Undo `_as_terms`."""
    if cells.columns[name].is_hhmm:
        return HOUR * (terms // 100) + MINUTE * (terms % 100)
    return terms * DAY if cells.is_date(name) else terms


def _vouched_for(rows: Ints, others: Sequence[tuple[Equation, Inspection]]) -> set[str]:
    """Name the columns of the formulas that most of these rows do not break."""
    kept = (one for one, seen in others if np.isin(rows, seen.rows).mean() < 0.5)
    return {name for one in kept for name in one.columns}


def _step_of(values: Floats) -> float:
    """Give the power of ten that nearly all of a column is rounded to, or 0.

    Each value counts once, since a rate that is mostly 0 or 1 is not rounded to whole numbers.
    """
    values = np.unique(values[np.isfinite(values) & (values != 0)])
    for decimals in range(_MOST_DECIMALS + 1) if len(values) else ():
        if np.mean(values == values.round(decimals)) >= TRUSTED:
            return 10.0**-decimals
    return 0.0


def _rough(number: Any) -> float:
    """Keep one digit of a tolerance, which is all that is known of it."""
    return float(f"{number:.1g}")
