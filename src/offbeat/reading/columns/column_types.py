"""Decide what a column holds, from its distinct values and their counts alone."""

from dataclasses import replace
from typing import cast

import numpy as np
import polars as pl

from offbeat.data.bins import FEW
from offbeat.data.recoding import holds_numbers
from offbeat.data.schema import ColumnKind
from offbeat.reading import words
from offbeat.reading.columns.cleaning import ColumnType, as_numbers, is_dated, known_texts
from offbeat.reading.columns.dates import find_counting
from offbeat.reading.columns.identity import identifies
from offbeat.reading.columns.lists import lists_values, separator_of
from offbeat.reading.columns.numbers import EXACT_BELOW, DurationStyle
from offbeat.reading.columns.parsing import (
    FEW_WORDS,
    try_dates,
    try_durations,
    try_months,
    try_numbers,
    with_zone,
    words_among_numbers,
)
from offbeat.reading.columns.strings import are_bases, letters_of
from offbeat.reading.columns.tally import Tally
from offbeat.reading.options import Settings
from offbeat.reading.records import Declared, flatten
from offbeat.reading.text import as_text, merge_case
from offbeat.text.messages import Text
from offbeat.text.wording import quoted

# These are judgements, and an option overrides what each decides.
_MANY = 20  # distinct values, below which a column is never taken for an identifier by its values
_PERSONAL_NUMBER = 10**6  # under a name such as `mobile` or `patient`, no count is always as large
_SERIAL_DIGITS = 9  # numbers that all have as many, or more, are a serial's
_FEW_ROWS = 5  # which can all differ in any column, whatever it is called
_FEWEST_RAGGED, _ROWS_EACH = 20, 15  # values, and rows of each, that can show codes by their counts
_TAG = 30  # letters: a barcode or a primer has no more
_DOTTED_CODE = r"^(0\d|[A-Z]\d)\d*\.\d+$"  # 038.9 or V45.1: nobody writes an amount so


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
    if declared & (Declared.TEXT | Declared.LABEL):
        kind: ColumnKind = "text" if Declared.TEXT in declared and not categorical else "category"
        return ColumnType(kind, settings.missing, verbatim=True, is_tidy=True)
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
        return with_zone(ColumnType("date", settings.missing), tally)
    remarks: tuple[Text, ...] = ()
    found: ColumnType | None = ColumnType("number", settings.missing)
    if (floats := as_numbers(tally.values)) is None:
        texts = tally.known_as(known_texts(tally.values, settings.missing))
        if Declared.VERBATIM in declared:
            return try_dates(texts, settings) or _category(tally, settings, declared)
        if not texts.values.str.contains(r"[\d|;,\[({]").any():  # most categories are just words
            return _category(tally, settings)
        is_code = words.names_a_code(tally.name) or words.may_name_a_code(tally.name)
        found = None if is_code else try_months(texts, settings)  # account 2010-03
        found = found or try_numbers(texts, settings, cut)
        found = found or try_durations(texts, settings) or try_dates(texts, settings)
        if not (found or cut) and lists_values(texts):
            return _list(tally, settings, declared)
        found = found or _despite_strays(texts, settings)
        remarks = () if found else words_among_numbers(texts)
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
    is_open = not cut or words.names_a_time(tally.name, "date")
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
    is_personal, is_ordinary = words.is_personal(name), words.is_ordinary(name)
    if words.names_a_code(name) or (is_personal and low >= _PERSONAL_NUMBER):
        return True
    if len(values) <= FEW:
        return False  # each is a value of its own anyway
    is_run = low >= 0 and high - low < 1.25 * len(values)
    repeats = low >= 0 and 2 * len(values) < numbers.total
    if (words.names_a_label(name) and (is_run or repeats)) or (is_personal and is_run and repeats):
        return True
    is_measure = words.money_rank(name) or words.mentions(name, "large", "measure")
    if is_run and not (is_measure or is_ordinary) and _are_ragged(numbers):
        return True
    if max(-low, high) < 100:
        return is_run and low == 1 and words.ends_with(name, "number") and not _thin_out(numbers)
    digits = len(f"{high:.0f}")
    is_long_code = words.mentions(name, "postcode", "run-in id") and low >= 100 and digits >= 4
    if words.may_name_a_code(name) or is_long_code:
        return True
    is_numbered = is_personal or words.ends_with(name, "numbered", "serial")
    if len(values) > 5 * _MANY and is_numbered and not is_ordinary and (low > 0 or is_personal):
        return True
    # Amounts that large are mostly rounded, or differ in length.
    is_rounded = 2 * (values % 10 == 0).sum() > len(values)
    is_one_length = low > 0 and len(f"{low:.0f}") == digits
    are_serials = is_one_length and digits >= _SERIAL_DIGITS and len(values) == numbers.total
    return are_serials and len(values) >= _MANY and not (is_rounded or is_measure or is_ordinary)


def _are_ragged(numbers: Tally) -> bool:
    """Whether neighbours are no nearer in their counts than any two are. Those of amounts are."""
    order = numbers.values.arg_sort()
    counts, values = (one.gather(order).to_numpy() for one in (numbers.counts, numbers.values))
    if len(counts) < _FEWEST_RAGGED or counts.mean() < _ROWS_EACH:
        return False
    is_heaped = counts[values % 5 == 0].sum() > 0.4 * counts.sum()  # as estimates are
    logs = np.log(counts)
    is_uneven = logs.var() > max(0.5, 3 * np.mean(1 / counts))  # far more than by chance
    return bool(is_uneven and not is_heaped and np.mean(np.diff(logs) ** 2) > 1.5 * logs.var())


def _thin_out(numbers: Tally) -> bool:
    """Whether high values are rare, as those of a count are."""
    is_high = numbers.values > numbers.values.median()
    return 3 * numbers.where(is_high).total < numbers.total


def stated_type(
    tally: Tally, kind: str, settings: Settings, declared: Declared
) -> ColumnType | None:
    """Read a column as a schema says, whatever its heading. None if its cells are no such thing."""
    if kind == "list":
        return _list(tally, settings, declared)
    if tally.values.dtype == pl.List:
        tally = replace(tally, values=as_text(tally.values))
    texts = tally.known_as(known_texts(tally.values, settings.missing))
    if kind in ("category", "identifier", "text"):
        coded = len(texts.values) > 0 and holds_numbers(texts.values)
        found = _category(tally, settings, declared, forced=True, coded=coded)
        bare = ColumnType(cast(ColumnKind, kind), settings.missing, whole=found.whole)
        return found if kind == "category" else replace(bare, verbatim=found.verbatim)
    if kind == "sequence":
        if not texts.values.str.contains(r"^[A-Za-z*.?-]+$").all():
            return None
        return ColumnType("sequence", settings.missing, letters=letters_of(tally.values))
    plain = ColumnType("number", settings.missing)
    if is_dated(tally.values):
        return with_zone(ColumnType("date", settings.missing), tally) if kind == "date" else None
    if kind == "duration":
        found = replace(plain, style=DurationStyle())
        fits = 2 * tally.known_as(found.clean(tally.values)).total >= texts.total
        return try_durations(texts, settings) or (found if fits else None)
    is_plain = as_numbers(tally.values) is not None or not texts.total
    numbers = plain if is_plain else try_numbers(texts, settings, False)
    numbers = numbers or try_numbers(texts, settings, True)
    if kind == "number":
        return numbers
    if not texts.total:
        return ColumnType("date", settings.missing)
    if numbers and (counting := find_counting(numbers.clean(tally.values).drop_nulls(), None)):
        return replace(numbers, kind="date", counting=counting, proven=False, doubt=None)
    return try_months(texts, settings) or try_dates(texts, settings, lenient=True)


def _despite_strays(texts: Tally, settings: Settings) -> ColumnType | None:
    """Read a column that is mostly dates or amounts, where as text it would be no use."""
    found = try_dates(texts, settings, lenient=True) if len(texts.values) > _MANY else None
    if found or not _too_varied(texts, False):
        return found
    found = try_numbers(texts, settings, False, lenient=True)
    if found is None:
        return None
    numbers = found.clean(texts.values)
    # Whole numbers among many other texts are codes, as ticket numbers are.
    is_amount = found.style.unit or (numbers % 1 != 0).any() or numbers.null_count() <= FEW_WORDS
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
    if words.names_a_dotted_code(tally.name):
        return True
    if tally.values.dtype != pl.String:
        return False
    texts = known_texts(tally.values, ())
    is_named = words.is_about(tally.name, "dotted") or words.names_a_code(tally.name)
    if not (is_named or texts.str.contains(_DOTTED_CODE).any()):
        return False
    texts = texts.drop_nulls().unique()
    trimmed = texts.filter(texts.str.contains(r"^\d+\.\d+$")).str.strip_chars_end("0")
    return trimmed.is_duplicated().any()


def _numbers_rows(numbers: Tally, first: bool) -> bool:
    """Whether whole numbers just count the rows."""
    size, values = len(numbers.values), numbers.values.to_numpy()
    if size < 3 or numbers.total > size:
        return False
    if words.is_named(numbers.name, "counter"):
        return True
    if values.max() - values.min() != size - 1 or words.mentions(numbers.name, "year"):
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
    personal = identifies(known.name, known.values)
    if declared and not personal:
        return None
    if size > _MANY and known.values.str.count_matches(" ", literal=True).sum() >= 3 * size:
        return "text"  # of four words or more, on average
    # A few rows of anything can all differ, so there the name or the values must say it.
    named = size == total and (words.ends_with(known.name, "id") or (personal and size > _FEW_ROWS))
    return "identifier" if named or (size > _MANY and 2 * size > total) else None


def _has_point_zero(cells: pl.Series) -> bool:
    return cells.dtype == pl.String and cells.str.contains(r"^\s*-?\d+\.0+\s*$").any()
