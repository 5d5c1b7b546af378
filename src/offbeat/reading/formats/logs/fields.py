"""A log whose fields have names: JSON lines, `key=value` lines, or a frame."""

import re
from collections.abc import Mapping, Sequence

import polars as pl

from offbeat.reading.columns.cleaning import known_texts
from offbeat.reading.columns.dates import as_datetimes
from offbeat.reading.formats.json_lines import read_json
from offbeat.reading.formats.logs.levels import level_of
from offbeat.reading.formats.logs.stamps import likeliest, read_stamps
from offbeat.reading.options import Settings
from offbeat.reading.records import column_of
from offbeat.reading.text import as_text, in_parallel, per_distinct
from offbeat.reading.words import LOG_FIELDS
from offbeat.text.messages import Text

CONTROLS = r"[\x00-\x08\x0b-\x1f\ufeff]"  # which no message keeps
_VALUE = r'(?:"(?:[^"\\]|\\.)*"|[^ "]*)'
PAIRS = rf"^(?:[\w.@-]+={_VALUE} +){{2,}}[\w.@-]+={_VALUE} *$"
_SAMPLE = 1_000


def named_fields(names: Sequence[str]) -> dict[str, str]:
    """Say which field holds the time, the level, the message and so on."""
    bare = {re.sub("[^a-z]", "", name.lower()): name for name in reversed(names)}
    each = {
        own: next((bare[word] for word in words.split() if word in bare), None)
        for own, words in LOG_FIELDS.items()
    }
    return {own: name for own, name in each.items() if name is not None}


def are_objects(lines: pl.Series) -> pl.Series:
    is_json = pl.first().str.json_path_match("$").is_not_null()
    return in_parallel(lines, pl.first().str.contains(r'^\s*\{\s*"') & is_json)


def json_fields(lines: pl.Series) -> pl.DataFrame:
    """Every line must be an object."""
    return read_json("\n".join(lines), Settings(layout="table"), one_a_line=True).frame


def pair_fields(lines: pl.Series) -> pl.DataFrame:
    pairs = lines.str.extract_all(rf"[\w.@-]+={_VALUE}").to_frame("pair").with_row_index()
    pairs = pairs.explode("pair", empty_as_null=False)
    key, value = (pl.col("pair").str.splitn("=", 2).struct[place] for place in (0, 1))
    value = value.str.strip_prefix('"').str.strip_suffix('"').str.replace_all(r"\\(.)", "$1")
    each = pairs.select("index", key=key, value=value).partition_by("key", as_dict=True)
    blank = pl.repeat(None, len(lines), dtype=pl.String, eager=True)
    return pl.DataFrame(
        {
            str(key): blank.clone().scatter(own["index"], own["value"])
            for (key,), own in each.items()
        }
    )


def split_fields(frame: pl.DataFrame, settings: Settings) -> tuple[pl.DataFrame, list[Text]]:
    """Give the fields a log's own names. Any others stay, as further columns."""
    named = named_fields(frame.columns)
    own = {key: as_text(column_of(frame, name)) for key, name in named.items() if key != "time"}
    own["message"] = own["message"].fill_null("") if "message" in own else _described(frame, named)
    labels = own.keys() - {"message"}
    own |= {key: per_distinct(own[key], lambda some: known_texts(some, ())) for key in labels}
    own["body"] = own["message"] = in_parallel(
        own["message"], pl.first().str.replace_all(CONTROLS, "")
    )
    if "level" in own:
        own["level"] = level_of(own["level"])
    times, notes = (
        _times(column_of(frame, named["time"]), settings) if "time" in named else ({}, [])
    )
    others = (one for one in frame if one.name not in named.values())
    taken = {*LOG_FIELDS, "offset", "template", "text", "line", "session", "body", "header", "fits"}
    kept = {one.name + "_" * (one.name in taken): one for one in others}
    return pl.DataFrame({**own, **times, **kept}), notes


def _described(frame: pl.DataFrame, named: Mapping[str, str]) -> pl.Series:
    """Where no field is a message, what the others say stands for one."""
    others = [one for one in frame if one.name not in named.values()] or frame.get_columns()
    pairs = (f"{one.name}=" + pl.lit(as_text(one.alias(""))) for one in others)
    return pl.select(pl.concat_str(pairs, separator=" ", ignore_nulls=True)).to_series()


def _times(cells: pl.Series, settings: Settings) -> tuple[dict[str, pl.Series], list[Text]]:
    if cells.dtype in (pl.Datetime, pl.Date):
        return {"time": as_datetimes(cells).cast(pl.Datetime("us"))}, []
    texts = as_text(cells)
    if not (stamp := likeliest(texts.drop_nulls().head(_SAMPLE).to_list(), "")):
        return {}, []
    times, notes = read_stamps(texts, f"^{stamp}", settings.date_order)
    return times.to_dict(), notes
