"""Cut a log into entries: a line each, with any stack trace below it."""

import re
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import polars as pl

from offbeat.data.origins import numbered
from offbeat.reading.formats.logs import fields
from offbeat.reading.formats.logs.access import ACCESS, W3C, split_access, split_w3c
from offbeat.reading.formats.logs.headers import Header
from offbeat.reading.options import Settings
from offbeat.reading.records import Cells, Log, Records
from offbeat.reading.text import are_most, as_text, in_parallel
from offbeat.text.messages import Text

Split = Callable[[pl.Series, Settings], tuple[pl.DataFrame, list[Text]]]

_SAMPLE, _START = 300, 400  # lines that a style is learnt from, and characters of each
_MOST_STYLES = 3  # in one file, to which several programs may write
_COLOURS = r"\x1b\[[0-9;]*[A-Za-z]"
_SPACES = "[\u00a0\u202f]"  # that do not break, as a copy from a web page has
_TRACE = (
    r"^(?:\s|Traceback |Caused by|During handling|The above exception|Stack trace:|goroutine [0-9]"
    r"|#[0-9]+ |at [\w.$<]+|\.\.\. [0-9]|[\]})]+[,;]?$"
    r"|[\w.$]*(?:Error|Exception|Throwable)\b[\w$]*(?::|$))"
)
_AFTER_TRACE = r"^[\w.$]+(?::|$)"  # Python ends with the exception, whatever its name


def read_log(text: str, settings: Settings) -> Log:
    lines = lines_of(text)
    if not re.search(W3C, text[:_START]):
        return _entries(lines, settings)
    own, notes = split_w3c(lines["text"], settings)
    own = lines.hstack(own).filter(~pl.col("text").str.starts_with("#"))
    return _numbered(
        own.with_columns(pl.coalesce("message", "text"), fits=own["message"].is_not_null()), notes
    )


def as_log(records: Records, settings: Settings) -> Log:
    """Take a table's rows as entries. If it has one column, that holds whole lines."""
    frame = records.frame
    if frame.width == 1:
        cells = frame.to_series()
        cells = cells.list.join(" ") if cells.dtype == pl.List(pl.String) else as_text(cells)
        return _entries(_filled(cells.str.strip_chars_end()), settings)
    assert isinstance(records, Cells)
    own, notes = fields.split_fields(frame, settings)
    own = own.with_columns(fits=True).rename({"body": "text"})
    return Log(own, (*records.notes, *notes), origins=records.origins)


def lines_of(text: str) -> pl.DataFrame:
    return _filled(pl.read_lines(text.encode() or b"\n").to_series())


def _filled(lines: pl.Series) -> pl.DataFrame:
    """Number the lines, and drop those that are blank."""
    frame = lines.to_frame("text").with_row_index("line", 1)
    is_untidy = pl.first().str.contains(rf"{fields.CONTROLS}|{_SPACES}|^\s*$").fill_null(True)
    if not in_parallel(lines, is_untidy).any():
        return frame
    plain = (
        pl.first()
        .str.replace_all(f"{_COLOURS}|{fields.CONTROLS}", "")
        .str.replace_all(_SPACES, " ")
    )
    text = in_parallel(lines, plain)
    return frame.with_columns(text=text).filter(pl.col("text").str.contains(r"\S"))


def sample_of(lines: pl.Series) -> pl.Series:
    """Give some lines from all over, that are no part of a stack trace."""
    spread = lines.gather_every(max(len(lines) // (4 * _SAMPLE), 1))
    own = spread.filter(~spread.str.contains(_TRACE))
    return own.gather_every(max(len(own) // _SAMPLE, 1))


def _entries(lines: pl.DataFrame, settings: Settings) -> Log:
    parts, notes, left = list[pl.DataFrame](), list[Text](), lines
    while len(parts) < _MOST_STYLES and (split := _style_of(sample_of(left["text"]), parts)):
        own, said = split(left["text"], settings)
        fits = own["message"].is_not_null()
        if "time" not in own:  # then only its look tells a stack trace from a message
            fits &= ~left["text"].str.contains(_TRACE)
        parts.append(left.hstack(own).filter(fits).with_columns(fits=True))
        left, notes = left.filter(~fits), notes + said
    others = left.with_columns(message="text", fits=False)
    frame = pl.concat([*parts, others], how="diagonal_relaxed")
    frame = _with_traces(frame.sort("line")) if others.height or len(parts) > 1 else frame
    return _numbered(frame, notes)


def _numbered(frame: pl.DataFrame, notes: Sequence[Text]) -> Log:
    return Log(frame.drop("line"), tuple(notes), origins=numbered("line", frame["line"].to_numpy()))


def _style_of(sample: pl.Series, earlier: Sequence[pl.DataFrame]) -> Split | None:
    if sample.is_empty():
        return None
    if are_most(sample.str.contains(ACCESS)):
        return split_access
    if are_most(fields.are_objects(sample)):
        return partial(_split_named, fields.are_objects, fields.json_fields)
    if are_most(sample.str.contains(fields.PAIRS)):
        return partial(_split_named, lambda own: own.str.contains(fields.PAIRS), fields.pair_fields)
    header = Header.of(sample.str.head(_START).to_list(), is_main=not earlier)
    return header.split if header else None


def _split_named(
    fitting: Callable[[pl.Series], pl.Series],
    fields_of: Callable[[pl.Series], pl.DataFrame],
    lines: pl.Series,
    settings: Settings,
) -> tuple[pl.DataFrame, list[Text]]:
    fits = fitting(lines)
    own, notes = fields.split_fields(fields_of(lines.filter(fits)), settings)
    places = pl.select(pl.when(fits).then(fits.cum_sum().cast(pl.Int64) - 1)).to_series()
    return own.select(pl.all().gather(places)), notes


def _with_traces(lines: pl.DataFrame) -> pl.DataFrame:
    """Join the lines that go on from an entry to its text."""
    text, fits = pl.col("text"), pl.col("fits")
    is_closing = text.str.contains(_AFTER_TRACE) & (~fits).shift()
    goes_on = ~fits & (text.str.contains(_TRACE) | is_closing) & (pl.int_range(pl.len()) > 0)
    is_first = ~lines.select(goes_on.fill_null(False)).to_series().to_numpy()
    owners = np.cumsum(is_first) - 1
    is_long = np.isin(owners, owners[~is_first])
    long = pl.DataFrame({"owner": owners[is_long], "text": lines["text"].filter(is_long)})
    long = long.group_by("owner", maintain_order=True).agg(text.str.join("\n"))
    entries = lines.filter(is_first)
    return entries.with_columns(entries["text"].scatter(long["owner"], long["text"]))
