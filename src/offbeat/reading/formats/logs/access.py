"""A web server's access log, in the common or the combined format."""

import polars as pl

from offbeat.reading.formats.logs.stamps import STAMPS, likeliest, read_stamps
from offbeat.reading.options import Settings
from offbeat.reading.text import in_parallel, per_distinct
from offbeat.text.messages import Text

# A virtual host may come first, and proxies after the client.
ACCESS = r'^(?:\S+ )?\S+(?:, \S+)* \S+ \S+ \[[^\]]*[0-9]:[^\]]*\] "(?:[^"\\]|\\.)*" [0-9]{3}\b'
REQUEST = "\x02"  # starts the message of a request, whose path is part of its template


def split_access(lines: pl.Series, settings: Settings) -> tuple[pl.DataFrame, list[Text]]:
    """Give each line's fields. The `message` is null where a line does not fit."""
    head = pl.first().str.extract(ACCESS + "(?: [0-9]+)?", 0)
    opening, closing = head.str.splitn(" [", 2).struct[0], head.str.splitn('] "', 2).struct
    result = head.str.extract('" [0-9]{3}(?: [0-9]+)?$', 0)
    request = closing[1].str.strip_suffix(result).str.replace(r"\?.*| HTTP/[0-9.]+$", "")
    status = result.str.slice(2, 3)
    parts = pl.struct(
        opening=opening,
        stamp=closing[0].str.splitn(" [", 2).struct[1],
        status=status,
        bytes=result.str.slice(6).cast(pl.Int64, strict=False),
        message=pl.format(REQUEST + "{} {}", status, request),
    )
    frame = in_parallel(lines, parts).struct.unnest()
    opening_of, stamps = frame.drop_in_place("opening"), frame.drop_in_place("stamp")
    stamp = likeliest(stamps.drop_nulls().head(100).to_list(), "") or STAMPS[0]
    times, notes = read_stamps(stamps, stamp, settings.date_order)
    patterns = {"address": r"([^ ,]+)(?:, \S+)* \S+ \S+$", "user": r" ([^ \"-]\S*)$"}
    who = (
        per_distinct(opening_of, lambda own, one=one: own.str.extract(one)).alias(name)  # type: ignore[misc]
        for name, one in patterns.items()
    )
    return frame.hstack(times).with_columns(who), notes
