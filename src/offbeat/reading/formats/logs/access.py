"""A web server's access log, in the common, the combined or the W3C's format."""

import polars as pl

from offbeat.reading.formats.logs.stamps import STAMPS, likeliest, read_stamps
from offbeat.reading.options import Settings
from offbeat.reading.text import in_parallel, per_distinct
from offbeat.text.messages import Text

# A virtual host may come first, and proxies after the client.
ACCESS = r'^(?:\S+ )?\S+(?:, \S+)* \S+ \S+ \[[^\]]*[0-9]:[^\]]*\] "(?:[^"\\]|\\.)*" [0-9]{3}\b'
W3C = r"(?m)^#Fields: .*\bcs-uri"  # as IIS and CloudFront write it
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


def split_w3c(lines: pl.Series, settings: Settings) -> tuple[pl.DataFrame, list[Text]]:
    """Each line has the fields that the last line of `#Fields` names."""
    words = lines.str.extract_all(r"[^ \t]+")
    names = pl.select(pl.when(lines.str.starts_with("#Fields:")).then(words)).to_series()
    names = names.forward_fill().list.slice(1)
    fits = names.list.len() == words.list.len()

    def field(*wanted: str) -> pl.Series:
        place = names.list.eval(pl.element().is_in(wanted).arg_true()).list.first()
        own = words.list.get(place.fill_null(0), null_on_oob=True)
        return own.set((place.is_null() | ~fits | (own == "-")).fill_null(True), None)

    status, path = field("sc-status").fill_null("000"), field("cs-uri-stem", "cs-uri")
    request = field("cs-method").fill_null("GET") + " " + path.str.replace(r"\?.*", "")
    times, notes = read_stamps(field("date") + " " + field("time"), STAMPS[0], settings.date_order)
    own = times.with_columns(
        address=field("c-ip"),
        user=field("cs-username"),
        status=field("sc-status"),
        bytes=field("sc-bytes").cast(pl.Int64, strict=False),
        message=REQUEST + status + " " + request,
    )
    return own, notes
