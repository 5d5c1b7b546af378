"""From a sample of rows to the formulas that may hold among its columns.

Every formula sets a product of powers equal to a sum: total = net + tax, total / (quantity ×
price) = 1, or z / depth = (x + y) / 200. So for each column it picks a few related ones, tries the
likely products of those, and regresses each on the rest.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from offbeat.constraints.constraint import MOST_BROKEN
from offbeat.constraints.formulas.expression import Formula
from offbeat.constraints.formulas.regression import (
    FEWEST_ROWS,
    Fit,
    Stepwise,
    robust_fit,
    scatter_of,
    spread_of,
)
from offbeat.data.arrays import Floats

MOST_OPERANDS = 4
LOOSEST = 0.05  # of the result's own scatter: with larger residuals it is a trend, and no formula
_RELATED = 0.5  # the same, for the first rough fit, which may have the wrong shape
_OFTEN = 0.25  # of the rows: with more zeros, too few rows have all their logarithms
_MOST_DIGITS = 6  # in a constant, which is enough for a factor such as 1.60934

Powers = dict[int, int]  # by column


class Candidate(NamedTuple):
    target: int
    operands: list[int]
    formula: Formula


def discover(
    values: Floats, steps: Sequence[float], is_date: Sequence[bool]
) -> Iterator[Candidate]:
    """Give formulas with round constants: for each set of columns, the simplest."""
    search, seen = _Search(values, steps, is_date), set[frozenset[int]]()
    found = [one for target in range(values.shape[1]) for one in search.around(target)]
    # A product that is often 0, as a tax is where some goods bear none, shows in its other rows.
    for target in _often_zero_products(values):
        found += _Search(values[values[:, target] != 0], steps, is_date).around(target)
    for one in sorted(found, key=_complexity):
        if (columns := frozenset([one.target, *one.operands])) not in seen:
            seen.add(columns)
            yield one


@np.errstate(all="ignore")  # cells may be huge or 0, and a result that is not finite is left out
def columns_in_formulas(values: Floats, target: int) -> set[int]:
    """Give the columns of any formula that may hold round one column of numbers."""
    n = values.shape[1]
    found = _Search(values, [0.0] * n, [False] * n).around(target)
    return {column for one in found for column in (one.target, *one.operands)}


def _often_zero_products(values: Floats) -> list[int]:
    """Give the columns that are often 0, and mostly where another is, which may be a factor."""
    zeros = (values == 0).astype(np.float32)
    n_zeros, both = zeros.sum(axis=0), zeros.T @ zeros
    n_others = len(values) - n_zeros
    # A factor's zeros are a third of the column's or more, and hardly any of its other rows.
    is_factor = (3 * both >= n_zeros[:, None]) & (n_zeros - both <= MOST_BROKEN * n_others[:, None])
    np.fill_diagonal(is_factor, False)
    is_often = (n_zeros >= _OFTEN * len(values)) & (n_others >= FEWEST_ROWS)
    return np.flatnonzero(is_often & is_factor.any(axis=1)).tolist()


def _is_power(exponent: float) -> bool:
    """Whether a fitted exponent is about ±1 or ±2."""
    return 0 < abs(round(exponent)) <= 2 and abs(exponent - round(exponent)) < 0.2


def _complexity(found: Candidate) -> int:
    """Count the times that it names a column, and the digits of its constants."""
    formula = found.formula
    constants = (formula.factor, formula.offset, *formula.weights)
    return sum(map(abs, formula.powers)) + sum(map(digits_in, constants)) - formula.is_product


class _Search:
    def __init__(self, values: Floats, steps: Sequence[float], is_date: Sequence[bool]) -> None:
        self.values, self.steps, self.is_date = values, steps, is_date
        self.scatter = [scatter_of(column) for column in values.T]
        # Logarithms turn products into sums. A column that is often 0, as a discount is, has none.
        self.has_log = ((values == 0).mean(axis=0) < _OFTEN) & ~np.array(is_date)
        logs = np.where(self.has_log, np.log(np.abs(np.where(values == 0, np.nan, values))), values)
        self.linear, self.logarithmic = Stepwise(values), Stepwise(logs)

    def around(self, target: int) -> Iterator[Candidate]:
        if not self.scatter[target]:
            return
        for powers, terms in self._shapes(target):
            if found := self._fitted(target, powers, terms):
                yield found
                if (
                    self._residual_spread(found)
                    <= self.steps[found.target] / 2 + 1e-9 * self.scatter[found.target]
                ):
                    return  # no other shape can do better

    def _shapes(self, target: int) -> Iterator[tuple[Powers, list[int]]]:
        """Give products to try, each with the columns that its sum may have."""
        related, fit = self.linear.chosen_for(target)
        if fit and fit.spread <= _RELATED * self.scatter[target]:
            yield {target: 1}, related
        if not self.has_log[target]:
            return
        terms, fit = self.logarithmic.chosen_for(target)
        if fit and fit.spread <= _RELATED * scatter_of(self.logarithmic.values[:, target]):
            exponents = zip(terms, fit.weights.tolist(), strict=True)
            powers = {j: -round(w) for j, w in exponents if self.has_log[j] and _is_power(w)}
            if powers:
                yield {target: 1, **powers}, [j for j in terms if j not in powers]
            related = terms
        related = related[:MOST_OPERANDS]
        for other in (j for j in related if self.has_log[j] and len(related) > 1):
            for own, power in ((1, 1), (1, -1), (-1, 1)):
                yield {target: own, other: power}, [*related, target]

    def _product(self, powers: Powers) -> Floats:
        return np.asarray(
            np.prod(self.values[:, list(powers)] ** list(map(float, powers.values())), axis=1)
        )

    def _fitted(self, target: int, powers: Powers, terms: list[int]) -> Candidate | None:
        y = self._product(powers)
        if (fit := robust_fit(y, self.values[:, terms])) is None:
            return None
        in_target = (
            fit.residuals if len(powers) == 1 else fit.residuals / y * self.values[:, target]
        )
        if spread_of(in_target) > LOOSEST * self.scatter[target]:
            return None
        terms, fit = self._without_idle(y, terms, fit)
        columns = list(dict.fromkeys([*powers, *terms]))
        if not 2 <= len(columns) <= MOST_OPERANDS + 1:
            return None
        if len(powers) == 1:
            found = self._as_sum(columns, fit)
        else:
            found = self._as_product(powers, terms, fit)
        return found and self._rounded(found)

    def _without_idle(self, y: Floats, terms: list[int], fit: Fit) -> tuple[list[int], Fit]:
        """Backward elimination: drop each term that the fit can do without, the least first."""
        enough = 1.3 * fit.spread + 1e-10 * spread_of(y)
        effects = {
            j: abs(w) * np.nanstd(self.values[:, j])
            for j, w in zip(terms, fit.weights, strict=True)
        }
        for term in sorted(terms, key=effects.__getitem__):
            others = [j for j in terms if j != term]
            if (smaller := robust_fit(y, self.values[:, others])) and smaller.spread <= enough:
                terms, fit = others, smaller
        return terms, fit

    def _as_sum(self, columns: list[int], first: Fit) -> Candidate | None:
        """The result is the column that varies most, as a total does. A date is an operand."""
        trusted = self.values[:, columns][np.abs(first.residuals) <= first.spread]
        sizes = np.abs([1, *first.weights]) * trusted.std(axis=0)
        if len(columns) == 2:  # both vary alike, and a derived column usually comes later
            sizes[:] = 0
        # A total and its main part vary about alike. The total is alone on its side of the sum.
        signs = np.sign([-1, *first.weights])
        is_total = (np.abs(signs.sum() - 2 * signs) == len(columns)) & (2 * sizes >= sizes.max())
        is_number = [not self.is_date[j] for j in columns]
        target = max(zip(is_number, is_total, sizes, columns, strict=True))[-1]
        operands = sorted(j for j in columns if j != target)
        if (fit := robust_fit(self.values[:, target], self.values[:, operands])) is None:
            return None
        return Candidate(
            target, operands, Formula(1.0, (0,) * len(operands), fit.offset, tuple(fit.weights))
        )

    def _as_product(self, powers: Powers, terms: list[int], fit: Fit) -> Candidate | None:
        """The result is the column that looks rounded from the others, or has the most values."""
        weights, options = dict(zip(terms, fit.weights.tolist(), strict=True)), []
        # Write (1 − discount), but (x + y).
        lead = fit.offset if len(terms) < 2 else max(weights.values(), key=abs)
        for target, own in powers.items():
            if abs(own) == 1 and target not in terms and lead:
                operands = sorted({*powers, *terms} - {target})
                formula = Formula(
                    lead**own,
                    tuple(-own * powers.get(j, 0) for j in operands),
                    fit.offset / lead,
                    tuple(weights.get(j, 0.0) / lead for j in operands),
                    own if terms else 1,
                )
                found, step = Candidate(target, operands, formula), self.steps[target]
                is_rounded = 0.35 * step < self._residual_spread(found) <= 0.6 * step
                options.append((is_rounded, len(np.unique(self.values[:, target])), target, found))
        return max(options)[-1] if options else None

    def _residuals(self, found: Candidate) -> Floats:
        return self.values[:, found.target] - found.formula(self.values[:, found.operands])

    def _residual_spread(self, found: Candidate) -> float:
        return spread_of(self._residuals(found))

    def _rounded(self, found: Candidate) -> Candidate | None:
        """Replace each constant by the roundest number that fits about as well."""
        y, x, formula = self.values[:, found.target], self.values[:, found.operands], found.formula
        residuals, tiny = self._residuals(found), 1e-11 * spread_of(y)
        inside = np.abs(residuals) <= 4 * spread_of(residuals) + tiny
        if not inside.any():
            return None
        y, x = y[inside], x[inside]

        def error(one: Formula) -> float:
            return float(np.sqrt(np.mean((y - one(x)) ** 2)))

        def centred(one: Formula) -> Formula:
            if one.is_sum:
                return replace(one, offset=one.offset + float(np.mean(y - one(x))))
            return replace(one, factor=one.factor * float(y @ one(x) / (one(x) @ one(x))))

        enough = 1.2 * error(centred(formula)) + tiny
        places: list[int | str] = [i for i, weight in enumerate(formula.weights) if weight]
        places += ["offset"] if formula.is_sum else ["offset", "factor"]
        for place in places:  # the last one makes up for the rounding of the others
            trials: Iterator[Formula] = (
                _with_constant(formula, place, c)
                for c in _rounder(_constant(formula, place), place)
            )
            trials = trials if place == places[-1] else map(centred, trials)
            if (rounded := next((one for one in trials if error(one) <= enough), None)) is None:
                return None
            formula = rounded
        if (plain := formula.without_brackets()) != formula:
            is_writable = max(map(abs, plain.powers)) <= 2
            return self._rounded(found._replace(formula=plain)) if is_writable else None
        # An operand whose weight came to 0 has no part in it.
        kept = np.flatnonzero(np.logical_or(formula.powers, formula.weights)).tolist()
        formula = replace(
            formula,
            powers=tuple(formula.powers[j] for j in kept),
            weights=tuple(formula.weights[j] for j in kept),
        )
        return Candidate(found.target, [found.operands[j] for j in kept], formula) if kept else None


def _constant(formula: Formula, place: int | str) -> float:
    return formula.weights[place] if isinstance(place, int) else float(getattr(formula, place))


def _with_constant(formula: Formula, place: int | str, value: float) -> Formula:
    if isinstance(place, int):
        return replace(
            formula, weights=(*formula.weights[:place], value, *formula.weights[place + 1 :])
        )
    return replace(formula, offset=value) if place == "offset" else replace(formula, factor=value)


def _rounder(number: float, place: int | str) -> Iterator[float]:
    """Give numbers near this one, the roundest first. 1/60 is as round as 60."""
    if place != "factor":
        yield 0.0
    for digits in range(1, _MOST_DIGITS + 1) if number and np.isfinite(number) else ():
        yield float(f"{number:.{digits}g}")
        if abs(number) < 1 and place != "offset":
            yield 1 / float(f"{1 / number:.{digits}g}")


def digits_in(number: float) -> int:
    """Count the significant digits of a constant or of its inverse, whichever has fewer."""
    texts = (
        f"{abs(one):.11e}".partition("e")[0].replace(".", "").rstrip("0")
        for one in (number, 1 / (number or 1))
    )
    return min(map(len, texts))
