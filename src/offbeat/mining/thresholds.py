"""Thresholds, turned once into whole numbers so that no comparison is rounded."""

import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any

import polars as pl

from offbeat.errors import OptionError
from offbeat.options.values import whole_number, whole_text

Share = float | str | Fraction
_MOST = 2**31 - 1  # no count is higher, and kernels hold no more


def share(option: str, value: Share, *, zero: bool = False) -> Fraction:
    """Read `0.05`, `5%` or `1/20` as the fraction that the user meant."""
    text = str(value).strip()
    try:
        exact = Fraction(text.removesuffix("%").strip()) / (100 if text.endswith("%") else 1)
    except (ValueError, ZeroDivisionError):
        raise OptionError(f"{option} takes a share such as 0.05 or 5%, not {value!r}.") from None
    if not 0 <= exact <= 1 or (exact == 0 and not zero):
        least = "from 0" if zero else "above 0 and"
        hint = f" Did you mean {text}%?" if 1 < exact <= 100 and "%" not in text else ""
        if hint and option == "--min-support" and exact.denominator == 1:
            hint = f" Did you mean {text}%, or --min-count {text}?"
        raise OptionError(f"{option} is a share, {least} up to 1, not {text}.{hint}")
    # The float 21/303 is a hair above that fraction; the simplest fraction that it stands for is
    # the one meant. The last limit keeps products with counts within 64 bits.
    for limit in (10**3, 10**6, 2**31):
        simple = exact.limit_denominator(limit)
        if float(simple) == float(exact):
            break
    return simple or Fraction(exact > 0, 2**31)  # any count above 0 is at least that share


def least_count(
    n_rows: int, min_support: Share | None, min_count: int | None, default: int | None = None
) -> int | None:
    """Give the minimum count that the user asked for either way, or else `default`."""
    if min_support is not None and min_count is not None:
        raise OptionError("Give --min-support or --min-count, not both.")
    if min_support is not None:
        return count_of(share("--min-support", min_support), n_rows)
    least: int | None = optional_count("--min-count", min_count, default)
    return least


def count_of(support: Fraction, n_rows: int) -> int:
    return max(1, math.ceil(support * n_rows))


def reaches(count: pl.Expr, total: pl.Expr, least: Fraction) -> pl.Expr:
    return count * least.denominator >= total * least.numerator


def optional_count(option: str, value: int | None, default: int | None = None) -> Any:
    return default if value is None else min(whole_number(option, value), _MOST)


def settings(option: str, value: Mapping[str, Any] | Iterable[str] | None) -> list[tuple[str, Any]]:
    """Read a mapping, or one or more texts of the form NAME=VALUE."""
    if isinstance(value, Mapping):
        return [(str(name), setting) for name, setting in value.items()]
    pairs = []
    for text in texts(value):
        name, equals, setting = text.rpartition("=")
        if not (name and equals):
            raise OptionError(f"{option} takes NAME=VALUE, not {text!r}.")
        pairs.append((name.strip(), setting.strip()))
    return pairs


def texts(value: Any) -> list[str]:
    """Take an option that may be given once or several times."""
    if value is None:
        return []
    several = isinstance(value, Iterable) and not isinstance(value, str)
    return [whole_text("An option", str(one)) for one in (value if several else [value])]


def of_rows(count: int, n_rows: int) -> str:
    """Write a minimum count for a message."""
    return f"{count:,} of the {n_rows:,} rows" if n_rows else f"{count:,} rows"
