"""The right side of a formula, and how far from it a value may be."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from offbeat.data.arrays import Floats
from offbeat.data.notation import write_number

_FLOAT_ERROR = 1e-12  # of the terms' size: what arithmetic and 15-digit text can lose


@dataclass(frozen=True)
class Formula:
    """factor × ∏ xᵢ^powerᵢ × (offset + Σ weightᵢ × xᵢ)^sum_power, over the columns of a matrix."""

    factor: float
    powers: tuple[int, ...]
    offset: float
    weights: tuple[float, ...]
    sum_power: int = 1
    # A row may be off by `tolerance`, by `relative` of the value, and by what rounding can do.
    tolerance: float = 0.0
    relative: float = 0.0
    steps: tuple[float, ...] = ()  # that the result is rounded to, and then each operand; or 0

    @property
    def is_sum(self) -> bool:
        return not any(self.powers) and self.sum_power == 1

    @property
    def is_product(self) -> bool:
        return not any(self.weights)

    @property
    def is_copy(self) -> bool:
        return self.is_sum and (self.factor, self.offset, self.weights) == (1, 0, (1,))

    def without_brackets(self) -> Self:
        """Where a product holds a sum of one term, make that term a factor like the others.

        >>> Formula(4, (1, 0), 0, (0, 2), -1).without_brackets().text(["a", "b"])
        '2 × a / b'
        """
        terms = [one for one in (self.offset, *self.weights) if one]
        if self.is_sum or len(terms) != 1:
            return self
        pairs = zip(self.powers, self.weights, strict=True)
        powers = tuple(power + self.sum_power * bool(weight) for power, weight in pairs)
        factor, weights = self.factor * terms[0] ** self.sum_power, (0.0,) * len(powers)
        return replace(self, factor=factor, powers=powers, offset=1.0, weights=weights, sum_power=1)

    def sums(self, x: Floats) -> Floats:
        return np.asarray(self.offset + x @ np.array(self.weights))

    def __call__(self, x: Floats) -> Floats:
        product = np.prod(x ** np.array(self.powers, float), axis=1)
        return np.asarray(self.factor * product * self.sums(x) ** float(self.sum_power))

    def rounding(self, x: Floats) -> Floats:
        """Give the most that rounding the result and the operands can part the two sides."""
        value, (own, *steps) = self(x), self.steps
        size = np.abs(value) + self.is_sum * (np.abs(x) @ np.abs(self.weights))
        most = own / 2 + _FLOAT_ERROR * size
        for place in np.flatnonzero(steps):
            nudge = np.eye(len(steps))[place] * steps[place] / 2
            most += np.abs(self(x + nudge) - value)
        return np.asarray(most)

    def allowance(self, x: Floats) -> Floats:
        return self.tolerance + self.relative * np.abs(self(x)) + self.rounding(x)

    def solved_for(self, place: int, x: Floats, result: Floats) -> Floats | None:
        """Give the values of one operand that would make the result right."""
        power, weight = self.powers[place], self.weights[place]
        if weight and not power:
            wanted = (result / self(x) * self.sums(x) ** self.sum_power) ** self.sum_power
            wanted = result / self.factor if self.is_sum else wanted
            return np.asarray(x[:, place] + (wanted - self.sums(x)) / weight)
        return None if weight else np.asarray(x[:, place] * (result / self(x)) ** (1 / power))

    def text(self, names: Sequence[str]) -> str:
        """Write it as a person would.

        >>> Formula(200, (1, 0, 0), 0, (0, 1, 1), -1).text(["z", "x", "y"])
        '200 × z / (x + y)'
        >>> Formula(1, (0, 0), -32, (0.01, -1)).text(["a", "b"])
        'a / 100 − b − 32'
        """
        if self.is_sum and self.factor == 1:
            return self._sum(names)
        above, below = (
            [
                name + ("²" if abs(p) == 2 else "")
                for name, p in zip(names, self.powers, strict=True)
                if p * sign > 0
            ]
            for sign in (1, -1)
        )
        if not self.is_product:
            (above if self.sum_power > 0 else below).append(f"({self._sum(names)})")
        divisor = f"({' × '.join(below)})" if below[1:] else "".join(below)
        text = _scaled(abs(self.factor), " × ".join(above)) + (f" / {divisor}" if below else "")
        return ("−" if self.factor < 0 else "") + text

    def _sum(self, names: Sequence[str]) -> str:
        terms = [
            (w, _scaled(abs(w), name)) for name, w in zip(names, self.weights, strict=True) if w
        ]
        if self.offset:
            terms.append((self.offset, _constant(abs(self.offset))))
        if terms[0][0] < 0:  # start with something that is added
            terms.sort(key=lambda term: term[0] < 0)
        text = " ".join(f"{'+' if sign > 0 else '−'} {term}" for sign, term in terms)
        return text[2:] if terms[0][0] > 0 else "−" + text[2:]


def _constant(number: float) -> str:
    return write_number(float(f"{number:.12g}"))


def _scaled(factor: float, text: str) -> str:
    if not text or factor == 1:
        return text or _constant(factor)
    times, over = _constant(factor), _constant(1 / factor)
    return f"{text} / {over}" if len(over) < len(times) else f"{times} × {text}"
