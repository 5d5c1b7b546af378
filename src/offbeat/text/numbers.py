"""Numbers as a reader wants them."""

import math

import numpy as np


def number(value: float) -> str:
    """Write a count whole, an amount to the cent, and a small number to three digits."""
    if math.isinf(value):
        return "infinite"
    if value % 1 == 0 and abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value:,.2f}" if 1 <= abs(value) < 1e15 else f"{value:.3g}"


def three_digits(value: float) -> str:
    """Write an estimate, with no zeros that would pass for further digits."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:g}" if abs(rounded) < 1000 else number(rounded)


def roughly(count: float) -> str:
    """Write a count that is only expected: whole, or to two digits."""
    return f"{count:,.0f}" if count >= 10 else f"{count:.2g}"


def percent(share: float) -> str:
    """Write a share, never rounded to 0% or 100%."""
    if 0.99 < share < 1:
        return f"{int(share * 1000) / 10:g}%"
    if share >= 0.1:
        return f"{share:.0%}"
    return np.format_float_positional(share * 100, 2, fractional=False, trim="-") + "%"
