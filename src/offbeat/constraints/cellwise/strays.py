"""Text among numbers or dates: how the rest of the column is written, and what was meant."""

import re
from typing import NamedTuple, Self

import polars as pl

from offbeat.constraints.constraint import MOST_BROKEN
from offbeat.data.bins import FEW
from offbeat.data.notation import write_date, write_number
from offbeat.data.schema import Column
from offbeat.data.variables import as_floats
from offbeat.reading.columns.dates import (
    Counting,
    find_counting,
    from_numbers,
    language_in,
    may_be_dates,
    parse_dates,
    parse_months,
)
from offbeat.reading.columns.numbers import (
    INFINITE,
    NOT_AVAILABLE,
    DurationStyle,
    NumberStyle,
    find_unit,
    without_marks,
)
from offbeat.reading.columns.tally import Tally
from offbeat.reading.options import DateOrder

# How programs write an empty cell. People write n/a or a dash, and sheets #DIV/0! for a fault.
_EMPTY = r"^(NA|NaN|nan|NaT|<NA>|NULL|null|None|\\N|\.)$"
_WORDS = r"\b\pL\p{Ll}{2,}\b|^\D*\pL{3}\D*$"  # and no code, such as X or PC 17599
_WITH_UNIT = r"^-?[\d.,]*\d( [\pL°][\pL/²³]{0,11}|[%°]|\p{Ll}{1,4}|\p{Lu}{2})$|^\p{Sc} ?[\d.,]*\d$"
_LOOKALIKES = str.maketrans("OoIl", "0011")
_SELDOM = 0.02  # of the rows, up to which words among just a few numbers are no category
_FEWEST_READ = 0.25  # of the rows, for a column of many dates or numbers to be one of those


class Numbers(NamedTuple):
    """How a column's numbers are written."""

    style: NumberStyle
    has_marks: bool = True  # of footnotes, as 12*, in too many cells for those to be strays
    blanks: tuple[str, ...] = ()  # its words for an empty cell

    @classmethod
    def of(cls, texts: Tally, column: Column) -> Self:
        if column.is_duration:
            return cls(DurationStyle(), blanks=_blanks(texts))
        unit = find_unit(texts.values, texts.counts, words=True)
        unit = _suffix(texts) or unit
        styles = (NumberStyle(mark, unit) for mark in ".,")
        style = max(styles, key=lambda one: texts.known_as(one.parse(texts.values)).total)
        marked = texts.where(without_marks(texts.values) != texts.values)
        return cls(style, marked.total > _SELDOM * texts.total, _blanks(texts))

    def read(self, texts: pl.Series) -> pl.Series:
        """Mark the numbers, in whichever unit. Infinity is one, and is out of range."""
        is_read = self.style.parse(texts).is_not_null() | texts.str.contains(INFINITE)
        is_read &= (without_marks(texts) == texts) | self.has_marks
        return is_read | texts.str.contains(_WITH_UNIT) if self.style.unit else is_read

    def likely(self, text: str) -> str | None:
        """Mend a doubled or foreign decimal mark, or one letter that looks like a digit."""
        text = without_marks(pl.Series([text]))[0]
        if len(re.findall("[^\\d.,-]", text)) > 1 or not re.search(r"\d", text):
            return None
        mended = re.sub(r"[.,]+(?=\d\d?$)|[.,]{2,}", ".", text.translate(_LOOKALIKES))
        return write_number(float(mended)) if re.fullmatch(r"-?\d*\.?\d+", mended) else None


class Dates(NamedTuple):
    """How a column's dates are written."""

    order: DateOrder
    language: str
    are_months: bool
    counting: Counting | None  # of dates that are written as numbers
    blanks: tuple[str, ...] = ()

    @classmethod
    def of(cls, texts: Tally, column: Column, stated: DateOrder | None) -> Self:
        some = texts.commonest()
        counting: Counting | None = None
        language = language_in(some.values.filter(some.values.str.contains(r"\pL{3}")))
        numbers = some.known_as(some.values.cast(pl.Float64, strict=False))
        if 2 * numbers.total > some.total:
            counting = "HHMM" if column.is_hhmm else find_counting(numbers.values, None)
        stated = column.date_order if column.kind == "date" else stated
        orders: list[DateOrder] = [stated] if stated else ["dmy", "mdy"]
        are_months, blanks = column.precision == "month", _blanks(texts)
        ways = (cls(order, language, are_months, counting, blanks) for order in orders)
        return max(ways, key=lambda one: some.where(one.read(some.values)).total)

    def parsed(self, texts: pl.Series) -> pl.Series:
        if self.are_months:
            return parse_months(texts, self.language)
        dates = parse_dates(texts, self.order, self.language)
        if self.counting:
            return dates.fill_null(from_numbers(NumberStyle().parse(texts), self.counting))
        return dates

    def read(self, texts: pl.Series) -> pl.Series:
        return self.parsed(texts).is_not_null()

    def likely(self, text: str) -> str | None:
        """Give the date that it is in any style, unless it could be two."""
        cell = pl.Series([text])
        ways = [parse_dates(cell, order, self.language) for order in ("dmy", "mdy")]
        number = cell.cast(pl.Float64, strict=False)
        ways += [from_numbers(number, counting) for counting in ("days", "YYYYMMDD")]
        dates = as_floats(pl.concat(ways).drop_nulls().unique())
        return write_date(dates[0]).replace("T", " ") if len(dates) == 1 else None


def _suffix(texts: Tally) -> str | None:
    """Give the letters that nearly every number ends in, as in 90min. 4th has no unit."""
    each = texts.known_as(texts.values.str.extract(r"^-?[\d.,]*\d(\p{Ll}{1,4}|\p{Lu}{2})$"))
    usual = each.where((10 * each.counts > 9 * texts.total) & (each.values != "th")).values
    return next(iter(usual), None)


def _blanks(texts: Tally) -> tuple[str, ...]:
    """A dash or "n/a" that many rows have is just how a column says "none"."""
    common = texts.where(100 * texts.counts > texts.total).values
    return tuple(common.filter(are_blanks(common)))


def strays_in(texts: pl.Series, way: Numbers | Dates) -> pl.Series:
    """Mark the tidy texts that cannot be read."""
    return ~(way.read(texts) | texts.str.contains(_EMPTY) | texts.is_in(way.blanks)).fill_null(True)


def are_blanks(texts: pl.Series) -> pl.Series:
    """Mark the ways to say "none", such as a dash."""
    is_said = texts.str.contains(NOT_AVAILABLE) & ~texts.str.contains(f"^#[^N]|^#N[^/]|{INFINITE}")
    return is_said | texts.str.contains(f"{_EMPTY}|(?i:^(empty|blank|none)$)")


def are_amounts(texts: Tally, way: Numbers) -> bool:
    """Whether a column that was read as text is one of numbers, and not of codes or bands."""
    numbers, strays = texts.where(way.read(texts.values)), texts.where(strays_in(texts.values, way))
    if numbers.values.str.contains(r"^0\d").any() or len(numbers.values) < 2:
        return False
    is_plain = strays.values.str.contains(_WORDS)
    is_seldom = 1 < strays.total <= _SELDOM * texts.total
    is_scattered = len(strays.values) > max(2, strays.total / 3)
    if is_scattered and strays.total <= MOST_BROKEN * texts.total:
        return True  # slips are seldom the same twice, as codes are
    if len(numbers.values) <= FEW:  # "other" or "5 or more" is a part of such a scale
        is_part = strays.values.str.contains(r"(?i)\d|\b(others?|more|less|all|total|never)\b")
        return is_seldom and (is_plain & ~is_part).any()
    if not _is_most(numbers, texts):
        return False
    is_plain |= strays.values.str.contains(r"^-?\d+(,\d\d?|\.\.\d+)$")  # a slip of the decimal mark
    return 2 * strays.where(is_plain).total >= strays.total


def may_be_amounts(texts: Tally) -> bool:
    """A quick test that every column of numbers passes."""
    return _is_most(texts.where(texts.values.str.contains(r"^\W{0,3}\d")), texts)


def are_dates(texts: Tally) -> bool:
    texts = texts.commonest()
    dates = texts.where(may_be_dates(texts.values))
    if len(dates.values) <= FEW or not _is_most(dates, texts):
        return False
    is_read = pl.any_horizontal(
        parse_dates(dates.values, order).is_not_null().alias(order) for order in ("dmy", "mdy")
    )
    return 10 * dates.where(pl.select(is_read).to_series()).total > 9 * dates.total


def _is_most(some: Tally, texts: Tally) -> bool:
    """One remark, such as "not recorded", may fill most rows of a column of numbers."""
    is_most_values = 2 * len(some.values) > len(texts.values)
    return some.total > (_FEWEST_READ if is_most_values else 0.5) * texts.total


def units_of(texts: pl.Series) -> pl.Series:
    """Give the unit or currency that stands beside each number, or ""."""
    return texts.str.extract(r"(\p{Sc}|[%°]|\b\p{Lu}{3}\b|\pL[\pL/²³]*$)").fill_null("")


def date_styles(texts: pl.Series) -> pl.Series:
    """Give each date's style, as `Y-9-9` or `9 a Y`. Whether it has a time makes no other."""
    days = texts.str.replace(r"(?:^|[ T,]+(?:\pL+ )?)\d\d?:\d\d.*", "")
    days = days.str.replace_all(r"\pL+\.?", "a").str.replace_all(r"\d{4}", "Y")
    return days.str.replace_all(r"\d+a?", "9")
