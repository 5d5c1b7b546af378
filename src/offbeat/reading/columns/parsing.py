"""Try a column's texts as numbers, durations, months or dates, and say how they are written."""

from dataclasses import replace
from typing import TypeVar

import polars as pl

from offbeat.data.bins import FEW
from offbeat.data.durations import OFF_THE_CLOCK, WITH_DAYS
from offbeat.reading.columns.cleaning import ColumnType
from offbeat.reading.columns.dates import (
    are_seasons,
    find_counting,
    language_in,
    may_be_dates,
    may_be_months,
    offsets_in,
    parse_dates,
)
from offbeat.reading.columns.numbers import (
    NOT_AVAILABLE,
    DurationStyle,
    NumberStyle,
    find_unit,
    without_marks,
)
from offbeat.reading.columns.tally import Tally
from offbeat.reading.options import DateOrder, Settings
from offbeat.text.messages import Message, Tallied, Text
from offbeat.text.quoting import quotation
from offbeat.text.wording import counted, examples, quoted, some, with_options

K = TypeVar("K")

FEW_WORDS = 4  # distinct words among numbers that look like placeholders; a note can list them all
_STRAY_SHARE = 0.02  # of cells that may be text among numbers or dates; more would hide categories
# As a program writes numbers, but for 1.234, whose point may group thousands.
_PLAIN = r"^-?((0|[1-9]\d{0,14})(\.(\d\d?|\d{4,}))?|0\.\d{3})$"
_DIGIT_CODE = r"^0\d+$|^-?\d{16,}(\.\d+)?$"  # a float would lose the zeros, or the last digits
# The end of a shift or a slot, as in 09:00-17:00, would pass for an offset from UTC.
_TIME_SPAN = r"^\d\d?:\d\d ?-\d| \d\d?:\d\d ?-(1[2-9]|2\d):"
_NANOSECONDS = r"^(19|20)\d\d-.*\.\d{9}"  # in the years that 64 bits of them can reach


def try_durations(texts: Tally, settings: Settings) -> ColumnType | None:
    values = texts.values
    long = texts.where(values.str.contains(f"{WITH_DAYS}|{OFF_THE_CLOCK}")).total
    if not long:
        return None
    are_pairs = not values.str.contains(r":\d\d[:.]|day").any()
    # A few such pairs are slips among clock times. Many are minutes and seconds, scores or ratios.
    if are_pairs and (len(values) <= FEW or not _STRAY_SHARE < long / texts.total <= 1 / 2):
        return None
    found = ColumnType("number", settings.missing, DurationStyle())
    if are_pairs:
        found = replace(found, notes=(f"{quoted(texts.name)}: read as hours and minutes.",))
    return _best_reading(texts, {"": found.style.parse(values)}, found, False)[1]


def try_numbers(
    texts: Tally, settings: Settings, cut: bool, *, lenient: bool = False
) -> ColumnType | None:
    values, lenient = texts.values, lenient or cut
    if len(values) and settings.decimal != "," and values.str.contains(_PLAIN).all():
        has_point = settings.decimal is None and values.str.contains(".", literal=True).any()
        return ColumnType("number", settings.missing, proven=has_point)
    if not _mostly(texts, values.str.contains(r"^.{0,6}\d[^:]*$"), lenient):
        return None
    if not cut and values.str.contains(_DIGIT_CODE).any():
        numbers = values.cast(pl.Float64, strict=False).drop_nulls()
        if find_counting(numbers, texts.name) != "HHMM":  # as 0815 is
            return None
    # 12E3 among plain digits is a part number. Programs write 1.2e4 or 1e+04.
    if not cut and values.str.contains(r"^\d+E\d+$").any() and values.str.contains(r"^\w+$").all():
        return None
    found, unit = ColumnType("number", settings.missing), None
    if values.str.contains(r"[^\d.,eE+-]").any():
        bare = without_marks(values)
        if (marked := texts.where(bare != values)).total:
            # Among a few values, or on every one, a mark is part of the value: 4* or 902**.
            if not cut and (bare.n_unique() <= FEW or marked.total == texts.total):
                return None
            found = replace(found, notes=(_marks_note(marked),))
        unit = find_unit(bare, texts.counts, words=cut or len(values) > FEW)
    marks = settings.decimal or (".," if values.str.contains("[.,]").any() else ".")
    readings = {mark: NumberStyle(mark, unit).parse(values) for mark in marks}
    mark, best = _best_reading(texts, readings, found, lenient)
    return best and replace(best, style=NumberStyle(mark, unit))


def _marks_note(marked: Tally) -> Text:
    cells = counted(marked.total, "cell") + examples(marked.values.sort().to_list())
    return with_options(
        f"{quoted(marked.name)}: dropped a footnote's mark from {cells}", "categorical"
    )


def try_months(texts: Tally, settings: Settings) -> ColumnType | None:
    values = texts.values
    # 10.2024 may be an amount, but not beside 03.2024.
    are_amounts = values.str.contains(r"^[1-9]\d*\.\d+$").all()
    if are_amounts or not _mostly(texts, may_be_months(values), False) or are_seasons(values):
        return None
    found = ColumnType("date", settings.missing, language=language_in(values), precision="month")
    return _best_reading(texts, {"": found.clean(values)}, found, False)[1]


def try_dates(texts: Tally, settings: Settings, *, lenient: bool = False) -> ColumnType | None:
    values = texts.values
    if not _mostly(texts, may_be_dates(values) & ~values.str.contains(_TIME_SPAN), lenient):
        return None
    orders: list[DateOrder] = [settings.date_order or "dmy"]
    # Nobody writes the month first with points.
    if not settings.date_order and values.str.contains(r"^\d\d?[-/ ]\d\d?[-/ ]\d").any():
        orders.append("mdy")
    elif values.str.contains(r"^\d\.\d\d?\.\d\d\.?$").any() and not settings.date_order:
        return None  # version numbers
    language = language_in(values.filter(values.str.contains(r"\pL{3}")))
    readings = {order: parse_dates(values, order, language) for order in orders}
    order, found = _best_reading(texts, readings, ColumnType("date", settings.missing), lenient)
    if found is None:
        return None
    has_nanoseconds = values.str.contains(_NANOSECONDS).all()
    found = replace(found, order=order, language=language, has_nanoseconds=has_nanoseconds)
    return with_zone(found, texts, readings[order])


def with_zone(found: ColumnType, cells: Tally, dates: pl.Series | None = None) -> ColumnType:
    """Record a column's offsets from UTC, and whether its `dates` have a time of day."""
    dates = (found.clean(cells.values) if dates is None else dates).drop_nulls()
    each = cells.known_as(offsets_in(cells.values))
    offsets = [one for _, one in sorted(zip(-each.counts, each.values, strict=True))]
    is_whole = (dates == dates.dt.truncate("1d")).all()
    return replace(found, offsets=tuple(offsets), precision="day" if is_whole else "time")


def _best_reading(
    texts: Tally, readings: dict[K, pl.Series], found: ColumnType, lenient: bool
) -> tuple[K, ColumnType | None]:
    """Of one or two ways to read a column, take the one that reads more cells, if it will do."""
    totals = {way: texts.where(parsed.is_not_null()).total for way, parsed in readings.items()}
    best = max(readings, key=totals.__getitem__)
    if not _mostly(texts, readings[best].is_not_null(), lenient):
        return best, None
    if (lost := texts.where(readings[best].is_null())).total:
        strays = strays_note(lost, f"a {found.kind}")
        note = Message("{strays} ({--categorical} keeps text).", strays=strays)
        entry = f"{counted(lost.total, 'cell')} in {quoted(lost.name)}"
        tallied = Tallied(note, f"Not a {found.kind}, so taken as unknown", entry)
        found = replace(found, notes=(*found.notes, tallied))
    if len(readings) == 1 or len(set(totals.values())) > 1:
        return best, replace(found, proven=len(readings) > 1)
    one, other = readings.values()
    differing = texts.where(one.ne_missing(other))
    doubtful = differing.values.sort().to_list()
    are_few = differing.total <= _STRAY_SHARE * texts.total
    return best, replace(
        found, doubt=min(doubtful, default=None), doubtful=tuple(doubtful if are_few else ())
    )


def words_among_numbers(texts: Tally) -> tuple[Text, ...]:
    """Say so where a few words, such as `refused`, keep a column from being numbers."""
    numeric = texts.values.str.contains(r"^-?[\d.,]*\d$")
    words = texts.where(~numeric)
    if not 0 < len(words.values) <= FEW_WORDS or numeric.sum() <= FEW:
        return ()
    cause = quotation(f", since it also has {some(words.values.sort().to_list())}")
    return (with_options(f"{quoted(texts.name)}: not read as numbers{cause}", "missing"),)


def _mostly(texts: Tally, fits: pl.Series, lenient: bool) -> bool:
    """Whether the texts that don't fit are placeholders, or few enough to be slips."""
    good = texts.where(fits)
    rest = texts.where(~fits)
    strays = rest.where(~rest.values.str.contains(NOT_AVAILABLE))
    if not good.total or not strays.total:
        return good.total > 0
    if lenient:
        return good.total > strays.total
    # Beside a few numbers, a word such as "more" is one more category.
    if len(good.values) <= FEW:
        return False
    slips = strays.where(strays.values.str.to_lowercase() != "none").total
    return slips <= max(1, _STRAY_SHARE * good.total)


def strays_note(lost: Tally, noun: str) -> str:
    return (
        f"{quoted(lost.name)}: took {counted(lost.total, 'cell')} without {noun} as unknown"
        + examples(lost.values.sort().to_list())
    )
