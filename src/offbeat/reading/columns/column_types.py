"""Decide what a column holds, from its distinct values and their counts alone."""

from dataclasses import replace
from typing import TypeVar

import numpy as np
import polars as pl

from offbeat.data.bins import FEW
from offbeat.data.columns import ColumnKind
from offbeat.data.durations import OFF_THE_CLOCK, WITH_DAYS
from offbeat.reading.columns.cleaning import ColumnType, as_numbers, is_dated, known_texts
from offbeat.reading.columns.dates import (
    are_seasons,
    find_counting,
    language_in,
    may_be_dates,
    may_be_months,
    offsets_in,
    parse_dates,
)
from offbeat.reading.columns.identity import identifies, is_ordinary, is_personal, numbers_things
from offbeat.reading.columns.lists import lists_values, separator_of
from offbeat.reading.columns.names import (
    is_named,
    may_name_a_code,
    may_name_a_dotted_code,
    mentions_a_code,
    money_rank,
    names_a_code,
    names_a_date,
    names_a_dotted_code,
    names_a_measure,
    names_an_id,
)
from offbeat.reading.columns.numbers import (
    EXACT_BELOW,
    NOT_AVAILABLE,
    DurationStyle,
    NumberStyle,
    find_unit,
    without_marks,
)
from offbeat.reading.columns.strings import are_bases, letters_of
from offbeat.reading.columns.tally import Tally
from offbeat.reading.options import DateOrder, Settings
from offbeat.reading.records import Declared, flatten
from offbeat.reading.text import as_text, merge_case
from offbeat.text.messages import Message, Text
from offbeat.text.quoting import quotation
from offbeat.text.wording import counted, examples, quoted, some, with_options

K = TypeVar("K")

# These are judgements, and an option overrides what each decides.
_FEW_WORDS = 4  # distinct words among numbers that look like placeholders; a note can list them all
_STRAY_SHARE = 0.02  # of cells that may be text among numbers or dates; more would hide categories
_MANY = 20  # distinct values, below which a column is never taken for an identifier by its values
_PERSONAL_NUMBER = 10**6  # under a name such as `mobile` or `patient`, no count is always as large
_SERIAL_DIGITS = 9  # numbers that all have as many, or more, are a serial's
_FEW_ROWS = 5  # which can all differ in any column, whatever it is called
_EXAMINED = 1000  # distinct values that show whether a column names people; more only cost time
_TAG = 30  # letters: a barcode or a primer has no more
# As a program writes numbers, but for 1.234, whose point may group thousands.
_PLAIN = r"^-?((0|[1-9]\d{0,14})(\.(\d\d?|\d{4,}))?|0\.\d{3})$"
_DIGIT_CODE = r"^0\d+$|^-?\d{16,}(\.\d+)?$"  # a float would lose the zeros, or the last digits
_DOTTED_CODE = r"^(0\d|[A-Z]\d)\d*\.\d+$"  # 038.9 or V45.1: nobody writes an amount so
# The end of a shift or a slot, as in 09:00-17:00, would pass for an offset from UTC.
_TIME_SPAN = r"^\d\d?:\d\d ?-\d| \d\d?:\d\d ?-(1[2-9]|2\d):"
_NANOSECONDS = r"^(19|20)\d\d-.*\.\d{9}"  # in the years that 64 bits of them can reach


def decide_type(
    tally: Tally,
    settings: Settings,
    declared: Declared = Declared.NOTHING,
    *,
    categorical: bool = False,
    first: bool = False,
) -> ColumnType:
    """Type one column. `first` marks the leftmost of several, where row numbers usually stand."""
    cut = tally.name in settings.cuts
    declared = Declared.NOTHING if cut else declared
    if Declared.IDENTIFIER in declared and not categorical:
        return ColumnType("identifier", settings.missing)
    if Declared.CHOICES in declared and not categorical:
        return _list(tally, settings, declared)
    if tally.values.dtype == pl.List:
        if not categorical and _lists_labels(tally):
            return _list(tally, settings, declared)
        tally = replace(tally, values=as_text(tally.values))
    if Declared.LETTERS in declared or (not categorical and _holds_sequences(tally)):
        return ColumnType("sequence", settings.missing, letters=letters_of(tally.values))
    if categorical or Declared.CATEGORY in declared:
        return _category(tally, settings, declared, forced=categorical)
    if is_dated(tally.values):
        return _with_zone(ColumnType("date", settings.missing), tally)
    remarks: tuple[Text, ...] = ()
    found: ColumnType | None = ColumnType("number", settings.missing)
    if (floats := as_numbers(tally.values)) is None:
        texts = tally.known_as(known_texts(tally.values, settings.missing))
        if Declared.VERBATIM in declared:
            return _dates(texts, settings) or _category(tally, settings, declared)
        if not texts.values.str.contains(r"[\d|;,\[({]").any():  # most categories are just words
            return _category(tally, settings)
        found = _months(texts, settings) or _numbers(texts, settings, cut)
        found = found or _durations(texts, settings) or _dates(texts, settings)
        if not (found or cut) and lists_values(texts):
            return _list(tally, settings, declared)
        found = found or _despite_strays(texts, settings)
        remarks = () if found else _words_among_numbers(texts)
    elif not cut and _loses_digits(tally.values, floats):
        return _category(tally, settings, coded=True)
    elif tally.values.dtype == pl.Duration:
        return ColumnType("number", settings.missing, DurationStyle())
    if found is None:
        found = _category(tally, settings)
        return replace(found, notes=(*found.notes, *remarks))
    if found.kind == "date" or found.is_duration:
        return found
    numbers = tally.known_as(found.clean(tally.values))
    if not len(numbers.values):
        return found
    # Edges that are plain numbers say that the cells are too.
    is_open = not cut or names_a_date(tally.name)
    if is_open and (counting := find_counting(numbers.values, tally.name)):
        return replace(found, kind="date", counting=counting, proven=False, doubt=None)
    if cut:
        return found
    if (numbers.values.to_numpy() % 1).any():
        coded = _are_dotted_codes(tally)
        return _category(tally, settings, coded=True) if coded else found
    if _numbers_rows(numbers, first):
        return ColumnType("identifier", settings.missing, whole=_has_point_zero(tally.values))
    if _are_codes(numbers):
        return _category(tally, settings, coded=True)
    return found


def _are_codes(numbers: Tally) -> bool:
    """Whether whole numbers are labels. The surer the values are, the less the name need say."""
    name, values = numbers.name, numbers.values
    low, high = values.to_numpy().min(), values.to_numpy().max()
    if names_a_code(name) or (is_personal(name) and low >= _PERSONAL_NUMBER):
        return True
    if len(values) <= FEW or max(-low, high) < 100:
        return False
    digits = len(f"{high:.0f}")
    is_one_length = low > 0 and len(f"{low:.0f}") == digits
    if may_name_a_code(name) or (mentions_a_code(name) and low >= 100 and digits >= 4):
        return True
    if len(values) > 5 * _MANY and numbers_things(name) and (low > 0 or is_personal(name)):
        return True
    # Amounts that large are mostly rounded, or differ in length.
    is_rounded = 2 * (values % 10 == 0).sum() > len(values)
    is_measure = is_rounded or money_rank(name) or is_ordinary(name) or names_a_measure(name)
    are_serials = is_one_length and digits >= _SERIAL_DIGITS and len(values) == numbers.total
    return are_serials and len(values) >= _MANY and not is_measure


def _despite_strays(texts: Tally, settings: Settings) -> ColumnType | None:
    """Read a column that is mostly dates or amounts, where as text it would be no use."""
    found = _dates(texts, settings, lenient=True) if len(texts.values) > _MANY else None
    if found or not _too_varied(texts, False):
        return found
    found = _numbers(texts, settings, False, lenient=True)
    if found is None:
        return None
    numbers = found.clean(texts.values)
    # Whole numbers among many other texts are codes, as ticket numbers are.
    is_amount = found.style.unit or (numbers % 1 != 0).any() or numbers.null_count() <= _FEW_WORDS
    return found if is_amount else None


def _list(tally: Tally, settings: Settings, declared: Declared) -> ColumnType:
    verbatim = Declared.VERBATIM in declared
    found = ColumnType("list", settings.missing, verbatim=verbatim)
    if tally.values.dtype != pl.List:
        found = replace(found, separator=separator_of(as_text(tally.values), tally.counts))
    if verbatim or settings.keep_case:
        return found
    lengths, values = flatten(found.clean(tally.values))
    counts = tally.counts.gather(np.repeat(np.arange(len(lengths)), lengths))
    each = pl.DataFrame({"value": values, "count": counts}).group_by("value").sum()
    spellings, notes = merge_case(each["value"], each["count"], quoted(tally.name), shortest=2)
    return replace(found, spellings=spellings, notes=tuple(notes))


def _lists_labels(tally: Tally) -> bool:
    """Whether typed lists hold values that recur, and not measurements such as an embedding."""
    values = as_text(flatten(tally.values)[1])
    is_measured = values.str.contains(r"^-?\d*\.\d").any()
    return not is_measured and values.n_unique() <= max(_MANY, len(values) / 2, tally.total / 2)


def _holds_sequences(tally: Tally) -> bool:
    """Whether it has strings of DNA, and not just a few short ones that serve as labels."""
    if not are_bases(tally.values):
        return False
    return 4 * len(tally.values) > tally.total or bool((tally.values.str.len_bytes() > _TAG).any())


def _loses_digits(values: pl.Series, floats: pl.Series) -> bool:
    """Whether distinct exact numbers have more digits than a float can keep apart."""
    if values.dtype.is_float():
        return False
    huge = values.dtype != pl.Duration and (floats.abs() >= EXACT_BELOW).any()
    return huge or floats.n_unique() < len(values)


def _are_dotted_codes(tally: Tally) -> bool:
    """Whether fractions are codes, in which 250.1 and 250.10 differ."""
    if names_a_dotted_code(tally.name):
        return True
    if tally.values.dtype != pl.String:
        return False
    texts = known_texts(tally.values, ())
    if not (may_name_a_dotted_code(tally.name) or texts.str.contains(_DOTTED_CODE).any()):
        return False
    texts = texts.drop_nulls().unique()
    trimmed = texts.filter(texts.str.contains(r"^\d+\.\d+$")).str.strip_chars_end("0")
    return trimmed.is_duplicated().any()


def _numbers_rows(numbers: Tally, first: bool) -> bool:
    """Whether whole numbers just count the rows."""
    size, values = len(numbers.values), numbers.values.to_numpy()
    if size < 3 or numbers.total > size:
        return False
    if is_named(numbers.name, "counter"):
        return True
    if values.max() - values.min() != size - 1:
        return False
    # A run that starts elsewhere may be years or ages, unless it is very long.
    return first and size >= (_MANY if values.min() in (0, 1) else 10 * _MANY)


def _category(
    tally: Tally,
    settings: Settings,
    declared: Declared = Declared.NOTHING,
    *,
    forced: bool = False,
    coded: bool = False,
) -> ColumnType:
    texts, verbatim = known_texts(tally.values, settings.missing), Declared.VERBATIM in declared
    whole = not verbatim and _has_point_zero(texts) and not texts.str.contains(r"\.0*[1-9]").any()
    whole = whole and (coded or texts.str.contains(r"^-?\d+(\.0+)?$").all())
    found = ColumnType("category", settings.missing, verbatim=verbatim, whole=whole)
    known = tally.known_as(found.clean(texts) if whole else texts)
    if not forced and (kind := _too_varied(known, Declared.CATEGORY in declared)):
        return replace(found, kind=kind)
    if coded or verbatim or settings.keep_case:
        return replace(found, proven=coded)
    spellings, notes = merge_case(known.values, known.counts, quoted(tally.name))
    return replace(found, spellings=spellings, notes=tuple(notes))


def _too_varied(known: Tally, declared: bool) -> ColumnKind | None:
    """Tell identifiers and free text. A `declared` category is one, unless it names people."""
    size, total = len(known.values), known.total
    if size <= 2 or 4 * size <= total:  # a value is in four rows or more, on average
        return None
    personal = identifies(known.name, known.values.head(_EXAMINED))
    if declared and not personal:
        return None
    if size > _MANY and known.values.str.count_matches(" ", literal=True).sum() >= 3 * size:
        return "text"  # of four words or more, on average
    # A few rows of anything can all differ, so there the name or the values must say it.
    named = size == total and (names_an_id(known.name) or (personal and size > _FEW_ROWS))
    return "identifier" if named or (size > _MANY and 2 * size > total) else None


def _durations(texts: Tally, settings: Settings) -> ColumnType | None:
    values = texts.values
    if not values.str.contains(f"{WITH_DAYS}|{OFF_THE_CLOCK}").any():
        return None
    are_pairs = not values.str.contains(r":\d\d[:.]|day").any()
    if are_pairs and len(values) <= FEW:  # ratios, such as 60:40
        return None
    found = ColumnType("number", settings.missing, DurationStyle())
    if are_pairs:
        found = replace(found, notes=(f"{quoted(texts.name)}: read as hours and minutes.",))
    return _best_reading(texts, {"": found.style.parse(values)}, found, False)[1]


def _numbers(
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


def _months(texts: Tally, settings: Settings) -> ColumnType | None:
    values = texts.values
    # 10.2024 may be an amount, but not beside 03.2024.
    are_amounts = values.str.contains(r"^[1-9]\d*\.\d+$").all()
    if are_amounts or not _mostly(texts, may_be_months(values), False) or are_seasons(values):
        return None
    found = ColumnType("date", settings.missing, language=language_in(values), precision="month")
    return _best_reading(texts, {"": found.clean(values)}, found, False)[1]


def _dates(texts: Tally, settings: Settings, *, lenient: bool = False) -> ColumnType | None:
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
    return _with_zone(found, texts, readings[order])


def _with_zone(found: ColumnType, cells: Tally, dates: pl.Series | None = None) -> ColumnType:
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
        found = replace(found, notes=(*found.notes, note))
    if len(readings) == 1 or len(set(totals.values())) > 1:
        return best, replace(found, proven=len(readings) > 1)
    one, other = readings.values()
    differing = texts.values.filter(one.ne_missing(other))
    return best, replace(found, doubt=str(differing.min()) if len(differing) else None)


def _words_among_numbers(texts: Tally) -> tuple[Text, ...]:
    """Say so where a few words, such as `refused`, keep a column from being numbers."""
    numeric = texts.values.str.contains(r"^-?[\d.,]*\d$")
    words = texts.where(~numeric)
    if not 0 < len(words.values) <= _FEW_WORDS or numeric.sum() <= FEW:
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


def _has_point_zero(cells: pl.Series) -> bool:
    return cells.dtype == pl.String and cells.str.contains(r"^\s*-?\d+\.0+\s*$").any()
