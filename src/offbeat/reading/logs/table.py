"""Join a log's files, and make the table of their entries."""

from collections.abc import Sequence
from datetime import datetime

import polars as pl

from offbeat.data.logs import LOG_COLUMNS
from offbeat.errors import InputError, OptionError
from offbeat.reading.logs import masking, people
from offbeat.reading.logs.templates import templates_of
from offbeat.reading.options import Settings
from offbeat.reading.records import Declared, Log
from offbeat.reading.text import as_text, in_parallel, per_distinct, places
from offbeat.text.messages import Detail, Message, Text
from offbeat.text.wording import counted, with_options

_BLANK = "(no message)"


def joined_logs(parts: Sequence[Log]) -> Log:
    """Put the oldest file first, since rotation gives that the highest number."""

    def began(part: Log) -> datetime:
        times = part.frame["time"].drop_nulls() if "time" in part.frame else pl.Series()
        return times[0] if len(times) else datetime.max

    parts = sorted(parts, key=began)
    frames = [part.frame for part in parts]
    names = dict.fromkeys(name for frame in frames for name in frame.columns)
    mixed = [n for n in names if len({one.schema[n] for one in frames if n in one}) > 1]
    frames = [
        one.with_columns(as_text(one.get_column(n)) for n in mixed if n in one) for one in frames
    ]
    origins = [part.origins for part in parts if part.origins is not None]
    return Log(
        pl.concat(frames, how="diagonal"), origins=pl.concat(origins, how="diagonal_relaxed")
    )


def with_templates(log: Log, settings: Settings) -> Log:
    """Finish a log: give it the columns that users see, and say what did not fit."""
    frame, notes = _on_one_clock(log.frame)
    notes += _unfit(log)
    messages = frame["message"]
    coarse = masking.without_codes(messages)
    distinct, counts = coarse.alias("").value_counts()
    owners = places(coarse, distinct)
    named = frame["user"].drop_nulls().unique() if "user" in frame else pl.Series(dtype=pl.String)
    shapes = people.without_users(masking.masked(distinct), named)
    templates = templates_of(shapes, counts, settings.templates).replace("", _BLANK)
    cued = pl.select(
        pl.when(people.may_name_users(distinct).gather(owners)).then(messages)
    ).to_series()
    found = {"address": people.addresses_in(messages), "user": people.users_in(cued)}
    frame = frame.with_columns(
        *(frame[n].fill_null(one) if n in frame else one.alias(n) for n, one in found.items()),
        template=templates.gather(owners),
    )
    if "header" in frame:
        header = frame.drop_in_place("header")
        frame = frame.with_columns(
            frame["address"].fill_null(per_distinct(header, people.addresses_in)),
            frame["user"].fill_null(per_distinct(header, people.users_in)),
        )
    if settings.session is not None:
        frame = frame.with_columns(session=_sessions(frame["text"], settings.session))
    if "body" in frame:  # its other fields are columns, which must not leave with its text
        below = pl.col("text").str.extract(r"(?s)\n.*", 0).fill_null("")
        frame = frame.with_columns(text=pl.coalesce(pl.col("body") + below, "text"))
    filled = {"template", "text", *(one.name for one in frame if one.count())}
    own = [name for name in LOG_COLUMNS if name in filled]
    others = [one for one in frame if one.name not in (*LOG_COLUMNS, "message", "body", "fits")]
    declared = {name: Declared.LABEL for name in own if name != "time"} | {"text": Declared.TEXT}
    declared["level"] = Declared.CATEGORY
    notes.append(Detail(f"Its messages have {counted(templates.n_unique(), 'template')}."))
    table = frame.select(own).hstack(others)
    return Log(table, (*log.notes, *notes), declared, paths=log.paths, origins=log.origins)


def _on_one_clock(frame: pl.DataFrame) -> tuple[pl.DataFrame, list[Text]]:
    """A change of the clocks would look like an hour's silence, or like a burst."""
    if "offset" not in frame:
        return frame, []
    offsets, frame = frame["offset"], frame.drop("offset")
    if offsets.drop_nulls().n_unique() < 2:
        return frame, []
    usual = offsets.drop_nulls().mode().sort()[0]
    frame = frame.with_columns(pl.col("time") + pl.duration(minutes=(usual - offsets).fill_null(0)))
    zone = f"{'-' if usual < 0 else '+'}{abs(usual) // 60:02}:{abs(usual) % 60:02}"
    return frame, [f"Its times have several offsets from UTC. All are given at {zone}."]


def _unfit(log: Log) -> list[Text]:
    is_timeless = log.frame["time"].is_null() if "time" in log.frame else False
    unfit = (~log.frame["fits"] | is_timeless).arg_true()
    if unfit.is_empty():
        return []
    at = {} if log.origins is None else log.origins.row(unfit[0], named=True)
    first = f", first on line {at['line']:,}" if at.get("line") else ""
    what = (
        f"Kept {counted(len(unfit), 'line')} that did not fit the log's form, with no time{first}"
    )
    return [with_options(what, "layout")]


def _sessions(texts: pl.Series, pattern: str) -> pl.Series:
    """Give the first of the pattern's groups that has matched, or else the whole match."""
    try:
        groups = pl.first().str.extract_groups(pattern).struct.unnest()
        n_groups = texts.head(0).to_frame().select(groups).width
        match = pl.coalesce(groups) if n_groups else pl.first().str.extract(pattern, 0)
        keys = in_parallel(texts, match).replace("", None)
    except pl.exceptions.ComputeError as error:
        template = "{--session} is not a regular expression that offbeat can use: {cause}."
        cause = str(error).split("error: ")[-1].splitlines()[0]
        raise OptionError(Message(template, cause=cause)) from None
    if len(keys) and not keys.count():
        raise InputError(Message("{--session} matches no line of the log."))
    return keys
