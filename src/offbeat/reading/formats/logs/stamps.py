"""The ways in which logs write a time."""

import re
from calendar import isleap
from collections.abc import Sequence
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from offbeat.errors import InputError
from offbeat.reading.options import DateOrder
from offbeat.text.messages import Message, Text
from offbeat.text.wording import quoted, with_options

_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_PARTS = {
    "year": "(?P<y>(?:19|20)[0-9]{2})",
    "month": "(?P<m>[0-9]{1,2})",
    "name": f"(?P<m>(?i:{_MONTHS}))[a-z]{{0,6}}",
    "day": "(?P<d>[0-9]{1,2})",
    "weekday": "(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?",
    "clock": "(?P<H>[0-9]{1,2})[:.](?P<M>[0-9]{1,2})[:.](?P<S>[0-9]{1,2})"
    "(?:[.,:](?P<f>[0-9]{1,9}))?(?: ?(?P<p>[AP]M))?",
    "zone": "(?: ?(?P<z>Z|[-+][01][0-9]:?[0-9]{2}|[-+][01][0-9]|UTC|GMT|[A-Z]{1,2}[ESD]T)\\b)?",
    "two": "[0-9]{2}",
}
EPOCH = r"(?P<epoch>1[0-9]{9})\.?(?P<f>[0-9]{0,9})\b"
# Where several fit as many lines, the first is taken. `a`, `b` and `c` come in an open order.
STAMPS = (
    *(
        pattern.format(**_PARTS)
        for pattern in (
            "{year}[-/.]{month}[-/.]{day}(?:[-T_:]|,? +){clock}{zone}",
            "{weekday}{day}[-/ ]{name}[-/ ]{year}[: ]{clock}{zone}",
            "{weekday}{name} +{day},? {year},? {clock}{zone}",
            "{weekday}{name} +{day} {clock}{zone} {year}",
            "{year} {name} +{day} {clock}",
            "(?P<a>[0-9]{{1,2}})[-/.](?P<b>[0-9]{{1,2}})[-/.](?P<c>{two}|{two}{two})"
            ",? +{clock}{zone}",
            "{year}(?P<m>{two})(?P<d>{two})[-T_ ]{clock}{zone}",
            "(?P<y>{two}|{two}{two})(?P<m>[01][0-9])(?P<d>{two})[-T_ ]"
            "(?P<H>{two})(?P<M>{two})(?P<S>{two})\\b",
            "{weekday}{name} +{day} {clock}",
            "(?P<m>[01][0-9])[-/.]?(?P<d>[0-3][0-9]) {clock}",
            "{year}[-/]{month}[-/]{day}[T ](?P<H>{two}):(?P<M>{two}){zone}",
        )
    ),
    EPOCH,
    "(?P<H>{two}):(?P<M>{two}):(?P<S>{two})(?:[.,](?P<f>[0-9]{{1,9}}))?".format(**_PARTS),
)
N_DATED = STAMPS.index(EPOCH)  # those after them are in many lines by chance
_MICROS = 1_000_000
_PIVOT = 70  # a year of two digits below this is in the 2000s


def without_groups(pattern: str) -> str:
    """A pattern that captures nothing is matched many times as fast."""
    return re.sub(r"\(\?P<\w+>", "(?:", pattern)


def likeliest(texts: Sequence[str], before: str, stamps: Sequence[str] = STAMPS) -> str | None:
    """Give the stamp that most of the texts have, after what the pattern `before` matches."""
    cells = pl.Series(texts, dtype=pl.String)
    counts = [int(cells.str.contains(f"^{before}{without_groups(one)}").sum()) for one in stamps]
    if 5 * max(counts[:N_DATED]) >= len(texts):
        stamps, counts = stamps[:N_DATED], counts[:N_DATED]
    # A stamp that says less, such as one with no seconds, also fits a few lines that are cut.
    fitting = (one for one, n in zip(stamps, counts, strict=True) if n and n >= 0.8 * max(counts))
    return next(fitting, None)


def read_stamps(
    texts: pl.Series, stamp: str, order: DateOrder | None
) -> tuple[pl.DataFrame, list[Text]]:
    """Give the `time` on the clock that each text shows, and its `offset` from UTC in minutes."""
    # Groups are slow to capture, and the lines of a busy log share their times.
    is_first = texts.ne_missing(texts.shift()).scatter([0] if len(texts) else [], True)
    groups = texts.filter(is_first).to_frame().lazy().select(pl.first().str.extract_groups(stamp))
    groups = groups.unnest(texts.name)
    numbers = (_numbers(name).alias(name) for name in groups.collect_schema())
    parts = groups.select(numbers).collect(engine="streaming")
    notes: list[Text] = []
    if "epoch" in parts:
        time = (parts["epoch"] * _MICROS + parts["f"]).cast(pl.Datetime("us"))
    elif "a" in parts:
        time, notes = _in_likeliest_order(parts, texts, order)
    elif "y" in parts:
        time = _times(parts)
    else:
        time, notes = _up_to_now(parts)
    offset = parts["z"] if "z" in parts else pl.repeat(None, len(time), dtype=pl.Int64, eager=True)
    return pl.DataFrame({"time": time, "offset": offset})[is_first.cum_sum() - 1], notes


def _numbers(name: str) -> pl.Expr:
    text = pl.col(name)
    if name == "f":
        return (
            text.cast(pl.Int64, strict=False)
            * 10 ** (9 - text.str.len_bytes().cast(pl.Int64))
            // 1000
        ).fill_null(0)
    if name == "z":
        hours, minutes = (
            text.str.slice(1, 2),
            pl.when(text.str.len_bytes() > 3).then(text.str.tail(2)),
        )
        size = 60 * hours.cast(pl.Int64, strict=False) + minutes.cast(
            pl.Int64, strict=False
        ).fill_null(0)
        return (
            pl.when(text == "Z").then(0).when(text.str.starts_with("-")).then(-size).otherwise(size)
        )
    if name == "p":
        return (text == "PM").cast(pl.Int64)
    number = text.cast(pl.Int64, strict=False)
    if name == "m":
        months = {
            case(month): place
            for place, month in enumerate(_MONTHS.split("|"), 1)
            for case in (str.lower, str.title, str.upper)
        }
        return number.fill_null(text.replace_strict(months, default=None))
    return number


def _times(parts: pl.DataFrame) -> pl.Series:
    """A date or a clock that does not exist gives null."""
    zero, half = pl.lit(0), pl.col("p") if "p" in parts else pl.lit(None)
    second, fraction = (pl.col(name) if name in parts else zero for name in "Sf")
    year, hour, minute = pl.col("y"), pl.coalesce(pl.col("H") % 12 + 12 * half, "H"), pl.col("M")
    year = year + pl.when(year < _PIVOT).then(2000).when(year < 100).then(1900).otherwise(0)
    days = parts.select((year * 100 + pl.col("m")) * 100 + pl.col("d")).to_series()
    distinct = days.drop_nulls().unique()
    dates = distinct.cast(pl.String).str.to_date("%Y%m%d", strict=False).dt.epoch("s")
    seconds = days.replace_strict(distinct, dates, default=None, return_dtype=pl.Int64)
    micros = (seconds + hour * 3600 + minute * 60 + second) * _MICROS + fraction
    is_real = (hour < 24) & (minute < 60) & (second <= 60)
    return parts.select(pl.when(is_real).then(micros).cast(pl.Datetime("us"))).to_series()


def _in_likeliest_order(
    parts: pl.DataFrame, texts: pl.Series, given: DateOrder | None
) -> tuple[pl.Series, list[Text]]:
    """Of the orders in which most dates exist, take the one that makes the log shortest."""
    is_short = not (parts["c"] > 99).any()
    orders = [given] if given else ["ymd", "dmy", "mdy"][not is_short :]
    readings = {
        order: _times(parts.rename(dict(zip("abc", order, strict=True)))) for order in orders
    }
    costs = {
        order: (one.null_count(), np.ptp(one.drop_nulls().to_numpy()) if one.count() else 0)
        for order, one in readings.items()
    }
    best, *rivals = (order for order in orders if costs[order] == min(costs.values()))
    if all(readings[order].equals(readings[best]) for order in rivals):
        return readings[best], []
    if best == "ymd":  # as Spark and other Java programs write it
        return readings[best], [with_options("Read its dates with the year first", "date_order")]
    template = (
        "{date} may have the day or the month first, and no other date settles it. "
        "Give {--date-order=dmy} or {--date-order=mdy}."
    )
    raise InputError(Message(template, date=quoted(texts.drop_nulls()[0])))


def _up_to_now(parts: pl.DataFrame) -> tuple[pl.Series, list[Text]]:
    """Syslog writes no year, and some programs no date. Such a log is taken to be recent."""
    now = datetime.now() + timedelta(days=1)  # its clock may be ahead of ours
    if "m" not in parts:
        days = pl.duration(days=pl.lit(_turns(parts["H"], 24)) - 1)
        times = _times(parts.with_columns(y=now.year, m=now.month, d=now.day))
        return pl.select(times + days).to_series(), ["Its times have no date, so took it as today."]
    parts = parts.with_columns(y=_turns(parts["m"], 12))
    is_late = (parts.drop_nulls("m").select("m", "d").tail(1).rows() or [()])[0] > (
        now.month,
        now.day,
    )
    year = now.year - is_late
    for back in parts.filter(m=2, d=29)["y"].head(1):
        year = next(one for one in range(year, 0, -1) if isleap(one + back))
    times = _times(parts.with_columns(pl.col("y") + year))
    return times, [f"Its times have no year, so took the latest that is past: {year}."]


def _turns(values: pl.Series, size: int) -> pl.Series:
    """Count the cycles, such as years, from the last value back. A stray value starts none."""
    known = values.forward_fill().backward_fill().fill_null(0)
    is_stray = (known != known.shift()) & (known.shift() == known.shift(-1))
    steady = known.set(is_stray.fill_null(False), None).forward_fill()
    steps = steady.diff().fill_null(0)
    turns = ((steps < -size / 6).cast(pl.Int64) - (steps >= size * 5 / 6).cast(pl.Int64)).cum_sum()
    nearest = ((steady - known) / size).round().cast(pl.Int64)
    return turns + nearest - (turns[-1] if len(turns) else 0)
