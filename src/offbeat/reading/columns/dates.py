"""Dates and times as people write them. A time of day alone falls on 1970-01-01."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from offbeat.data.durations import DAY, HOUR, MINUTE
from offbeat.errors import OptionError
from offbeat.reading.columns.months import ENGLISH, WEEKDAY, language_of, month_number
from offbeat.reading.options import DateOrder
from offbeat.reading.text import per_distinct, tidy_cells
from offbeat.reading.words import names_a_time

Counting = Literal["days", "YYYYMMDD", "seconds", "milliseconds", "HHMM"]
DATETIME = pl.Datetime("us")

_SPREADSHEET_EPOCH = 25_569  # the number of 1970-01-01


class _Span(NamedTuple):
    said: str
    plausible: tuple[float, float]  # under the name of a date. No two of these overlap
    recent: tuple[float, float]  # 1990 to 2050, for a name such as `time`


COUNTINGS: dict[Counting, _Span] = {
    "days": _Span("dates, as spreadsheet days", (10_000, 73_000), (32_874, 55_000)),
    "YYYYMMDD": _Span("dates, as YYYYMMDD", (1800_01_01, 2199_12_31), (1990_01_01, 2050_12_31)),
    "seconds": _Span("dates, as seconds since 1970", (3e8, 4.1e9), (6.3e8, 2.6e9)),
    "milliseconds": _Span("dates, as milliseconds since 1970", (3e11, 4.1e12), (6.3e11, 2.6e12)),
    "HHMM": _Span("times of day, as 2359 for 23:59", (0, 2400), (0, 2400)),
}
_FEWEST_TIMES = 15  # distinct numbers
_ISO = {10: "%Y-%m-%d", 19: "%Y-%m-%d %H:%M:%S"}  # by the length of the text
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
# A date is three fields, a, b and c, whose order `_day` works out. A time may follow it.
_WORD = "[a-zß-ӿ]+"  # in Latin, Greek or Cyrillic letters
_FIELD = rf"(?P<{{}}>[0-9]{{{{1,4}}}}|{_WORD})(?:st|nd|rd|th|er|º|°)?"
_BETWEEN = r"(?:\.?[-/ ]|\.|, | (?:of|del?) | d['\u2019])"
_YEAR_MARK = r"(?: ?[r\u0433\u0440])?\.?"  # Slavic languages end with a letter for "year"
_DATE = rf"(?:(?:{WEEKDAY})\.?,? )?" + _BETWEEN.join(map(_FIELD.format, "abc")) + _YEAR_MARK
# A year and a month, either way round. 2024.03 is a number, and Mar-24 may be a day.
_YEAR, _MONTH = "((?:1[89]|2[01])[0-9]{2})", f"([0-9]{{1,2}}|{_WORD})"
_YEAR_FIRST = rf"^{_YEAR}(?:[-/ ]|-?m|\. ?)([0-9]{{2}}|{_WORD})\.?$"
_YEAR_LAST = rf"^{_MONTH}{_BETWEEN}{_YEAR}{_YEAR_MARK}$"
# The hours from UTC of the names in RFC 5322, and of those of Europe and Asia with one meaning.
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "eet": 2}
_ZONES |= {"eest": 3, "msk": 3, "sgt": 8, "hkt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11}
_ZONES |= {"edt": -4, "est": -5, "cdt": -5, "cst": -6, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8}
_ZONE = (
    rf" ?(?P<zone>{'|'.join(_ZONES)}|[a-z]{{1,3}}[sd]t)?"
    r" ?(?:(?P<sign>[+-])(?P<hours>[0-9]{1,2}?):?(?P<minutes>[0-9]{2})?(?: [a-z]{3,4})?)?"
    r"(?: \([a-z ]+\)|\[[a-z_/]+\])?"  # the name again, as mail, Go and Java add it
)
_TIME = (
    r"(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})(?::(?P<second>[0-9]{2}(?:[.,][0-9]+)?))?"
    r" ?(?P<half>[ap]m)?" + re.sub(r"P<\w+>", ":", _ZONE)
)
_PATTERN = rf"^(?:{_DATE})?(?:(?:^|t|,? (?:at |à |um )?){_TIME})?$"
_EITHER = re.compile(_PATTERN)
_AFTER_TIME = r"^[^:]*:[0-9:.,]+"


def looks_like_date(text: str) -> bool:
    found = any(map(str.isdigit, text)) and _EITHER.match(text.lower())
    fields = filter(None, found.group(*"abc")) if found else ()
    return bool(found) and all(one.isdigit() or month_number(one) for one in fields)


def may_be_dates(texts: pl.Series) -> pl.Series:
    """A quick test that every date passes."""
    return texts.str.contains(r"\d:\d\d|\w[-/. ]+\S+[-/., ]+\d\d|^\d{4}[-/. ]+\w+[-/. ]+\d")


def may_be_months(texts: pl.Series) -> pl.Series:
    """Mark the texts that have the form of a year and a month. Seasons such as 2011-12 have too."""
    lower = texts.str.to_lowercase()
    is_number = texts.str.contains(r"^\d{4}\.\d+$")
    return lower.str.contains(f"{_YEAR_FIRST}|{_YEAR_LAST}") & ~is_number


def are_seasons(texts: pl.Series) -> bool:
    """Whether each is a year and the next, as in 2011-12."""
    first, last = (texts.str.extract(r"^(\d{4})[-/](\d\d)$", n).cast(pl.Int32) for n in (1, 2))
    return bool(first.count()) and ((first + 1) % 100 == last).all()


def language_in(texts: pl.Series) -> str:
    """Tell the language of some dates by their words."""
    words = texts.str.replace_all(r"[\d:]+", " ").unique().str.to_lowercase().str.extract_all(_WORD)
    return language_of(words.explode(empty_as_null=False).drop_nulls().unique().to_list())


def as_datetimes(cells: pl.Series) -> pl.Series:
    """Give a frame's dates and times as clock times, in microseconds unless they are finer."""
    if cells.dtype == pl.Time:
        return cells.to_physical().cast(pl.Datetime("ns"))
    if isinstance(cells.dtype, pl.Datetime):
        cells = cells.dt.replace_time_zone(None)
    return cells if cells.dtype == pl.Datetime("ns") else cells.cast(DATETIME)


def offsets_in(cells: pl.Series) -> pl.Series:
    """Give the seconds by which each typed or written time is ahead of UTC, or null."""
    if isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone:
        return (cells.dt.base_utc_offset() + cells.dt.dst_offset()).dt.total_seconds()
    if cells.dtype != pl.String or not cells.str.contains(r":[0-9]{2}[0-9.,]*[^0-9:.,]").any():
        return pl.repeat(None, len(cells), dtype=pl.Int64, eager=True)

    def read(endings: pl.Series) -> pl.Series:
        endings = tidy_cells(endings).str.to_lowercase()
        fields = endings.str.extract_groups(f"^(?:[ap]m)?{_ZONE}$").struct.unnest()
        hours, minutes = (pl.col(name).cast(pl.Int64) for name in ("hours", "minutes"))
        sign = pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
        named = pl.col("zone").replace_strict(_ZONES, default=None, return_dtype=pl.Int64)
        written = sign * (HOUR * hours + MINUTE * minutes.fill_null(0))
        return fields.select(pl.coalesce(written, HOUR * named)).to_series()

    return per_distinct(cells.str.replace(_AFTER_TIME, ""), read)


def to_clock(column: str, offsets: Sequence[int], text: str) -> int:
    """Give the seconds that put a user's time on the clock of a column that has these offsets."""
    own = offsets_in(pl.Series([text]))[0]
    if own is None or not offsets:
        return 0
    if len(offsets) > 1:
        raise OptionError(
            f"The times in {column!r} have several offsets from UTC, so {text!r} is no one time on "
            "their clocks. Leave its offset out, and each is compared as it is written."
        )
    return offsets[0] - int(own)


def parse_iso(texts: pl.Series) -> pl.Series | None:
    """The quick way, which works where every text is an ISO date of one form."""
    known = texts.drop_nulls()
    if len(known) and (form := _ISO.get(len(known[0]))) and known.str.contains(r"^\d{4}-").all():
        dates = texts.str.to_datetime(form, time_unit="us", strict=False, cache=False)
        if dates.null_count() == texts.null_count():
            return dates
    return None


def parse_dates(texts: pl.Series, order: DateOrder, language: str = "en") -> pl.Series:
    """Give each tidy text's clock time, or null. `order` settles only what the text does not."""
    if (dates := parse_iso(texts)) is not None:
        return dates
    fields = texts.str.to_lowercase().str.extract_groups(_PATTERN).struct.unnest()
    fields = fields.with_columns(
        _as_month(fields[one], language).alias(f"month_{one}") for one in "ab"
    )
    timed, dated = pl.col("hour").is_not_null(), pl.col("a").is_not_null()
    day = pl.when(dated).then(_day(order)).when(timed).then(0)
    time = pl.when(dated).then(_time()).otherwise(_time() % (DAY * 10**6))  # 24:00 is midnight
    instant = day + pl.when(timed).then(time).otherwise(0)
    return fields.select(instant.cast(DATETIME).alias(texts.name)).to_series()


def parse_months(texts: pl.Series, language: str = "en") -> pl.Series:
    """Give the start of the month in each tidy text, such as 2024-03 or March 2024, or null."""
    lower = texts.str.to_lowercase()
    year = lower.str.extract(_YEAR_FIRST, 1).fill_null(lower.str.extract(_YEAR_LAST, 2))
    month = lower.str.extract(_YEAR_FIRST, 2).fill_null(lower.str.extract(_YEAR_LAST, 1))
    firsts = year + "-" + _as_month(month, language) + "-1"
    return firsts.str.to_date("%Y-%m-%d", strict=False).cast(DATETIME)


def _as_month(fields: pl.Series, language: str) -> pl.Series:
    """Put its number in place of each name."""
    distinct = fields.drop_nulls().unique()
    words = distinct.filter(~distinct.str.contains("^[0-9]"))
    return fields.replace({word: str(month_number(word, language) or 0) for word in words})


def find_counting(numbers: pl.Series, name: str | None) -> Counting | None:
    """Tell whether distinct numbers are dates or times, and how they count.

    With no `name` to go by, a schema has said that they are.
    """
    is_sure, is_likely = (name is None or names_a_time(name, hint) for hint in ("date", "time"))
    if _are_clock_times(numbers, is_likely):
        return "HHMM"
    for counting, span in COUNTINGS.items() if is_sure or is_likely else ():
        fits = counting != "HHMM" and numbers.is_between(*span[1 if is_sure else 2]).all()
        # A few may be no date, as 20250230 is. Nearly no other number of that size is one.
        if fits and 10 * from_numbers(numbers, counting).null_count() <= len(numbers):
            return counting
    return None


def _are_clock_times(numbers: pl.Series, named: bool) -> bool:
    """Two in five of other numbers end in 60 to 99, so enough that don't are no chance."""
    if len(numbers) < _FEWEST_TIMES or not numbers.is_between(0, 2400).all():
        return False
    hours, minutes = np.divmod(numbers.to_numpy(), 100)
    if (minutes % 1).any() or minutes.max() >= 60 or minutes.max() < 30:
        return False
    n_hours, n_minutes = len(np.unique(hours)), len(np.unique(minutes))
    # Unnamed, they must cover the day and the hour, as the numbers of rooms don't.
    return (n_hours >= 6 and n_minutes >= 4) if named else (n_hours >= 18 and n_minutes >= 40)


def from_numbers(numbers: pl.Series, counting: Counting) -> pl.Series:
    is_plausible = numbers.is_between(*COUNTINGS[counting].plausible).fill_null(True)
    numbers = numbers.set(~is_plausible, None)
    if counting == "HHMM":  # 2400 is midnight
        numbers = numbers.set((numbers % 100 >= 60).fill_null(False), None)
        numbers = 3600 * (numbers // 100 % 24) + 60 * (numbers % 100)
    if counting == "YYYYMMDD":
        texts = numbers.cast(pl.Int64).cast(pl.String)
        return texts.str.to_date("%Y%m%d", strict=False).cast(DATETIME)
    if counting == "days":
        numbers = ((numbers - _SPREADSHEET_EPOCH) * 86_400).round()
    scale = 1e3 if counting == "milliseconds" else 1e6
    return (numbers * scale).round().cast(pl.Int64).cast(DATETIME)


def _day(order: DateOrder) -> pl.Expr:
    """Microseconds from 1970 to the start of the day."""
    a, b, c = (pl.col(name) for name in "abc")
    named_a, named_b = (field.str.contains("^[^0-9]") for field in (a, b))
    year_first = (~named_a & (a.str.len_bytes() == 4)) | (
        ~named_a & ~named_b & (c.str.len_bytes() < 4) & (order == "ymd")
    )
    month_first = ~year_first & (named_a | (~named_b & (order == "mdy")))
    year = pl.when(year_first).then(a).otherwise(c)
    month = pl.when(month_first).then("month_a").otherwise("month_b")
    day = pl.when(year_first).then(c).when(month_first).then(b).otherwise(a)
    # Years of two digits run from 1969 to 2068, as in POSIX.
    century = pl.when(year < "69").then(pl.lit("20")).otherwise(pl.lit("19"))
    digits = year.str.len_bytes()
    year = pl.when(digits == 2).then(century + year).when(digits == 4).then(year)
    date = pl.concat_str(year, month, day, separator="-").str.to_date("%Y-%m-%d", strict=False)
    return date.cast(DATETIME).to_physical()


def _time() -> pl.Expr:
    """Microseconds from midnight."""
    hour, minute = (pl.col(name).cast(pl.Int64) for name in ("hour", "minute"))
    second = pl.col("second").str.replace(",", ".").cast(pl.Float64).fill_null(0)
    valid = ((hour < 24) | ((hour == 24) & (minute + second == 0))) & (minute < 60) & (second < 61)
    half = pl.col("half")
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    minutes = 60 * hour + minute
    return pl.when(valid).then(minutes * 60_000_000 + (second * 1e6).round().cast(pl.Int64))


def calendar_place(text: str) -> int:
    """Sort months, weekdays and hours in their own order."""
    names = [*ENGLISH, *_WEEKDAYS]
    return names.index(text) if text in names else int(text)
