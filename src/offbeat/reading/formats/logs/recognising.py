"""Tell a log from a table that has times in it. In doubt, a file is no log."""

import re
from dataclasses import replace

import polars as pl

from offbeat.reading.formats.logs import fields
from offbeat.reading.formats.logs.access import ACCESS, W3C
from offbeat.reading.formats.logs.entries import lines_of, sample_of
from offbeat.reading.formats.logs.headers import Header
from offbeat.reading.formats.logs.levels import are_levels
from offbeat.reading.options import Settings
from offbeat.reading.text import are_most

_LINES = 300  # that are looked at
_TOP = 5  # lines, among which a table has its header
_CLOCK = r"[0-9][:.][0-9]{1,2}[:. ]|[0-9]{6}[-T_ ][0-9]{6}"
_NEARLY_ALL = 0.9


def is_log(start: str, suffix: str, settings: Settings) -> bool:
    """Go by the start of a text. Under any name but a log's, the signs must be plain."""
    if settings.is_log:
        return True
    if settings.separator or not (
        settings.layout in (None, "sequences") or settings.prefers == "log"
    ):
        return False
    lines, is_named = sample_of(lines_of(start)["text"].head(_LINES)), suffix == ".log"
    if lines.is_empty():
        return is_named
    settings = replace(settings, date_order="ymd")  # a doubt about dates is raised later
    if are_most(lines.str.starts_with("{")):
        objects = lines.filter(fields.are_objects(lines))
        is_open = len(objects) > 0 and not (settings.layout or settings.names_columns)
        return is_open and _are_fields_of_a_log(fields.json_fields(objects), is_named, settings)
    if are_most(is_pairs := lines.str.contains(fields.PAIRS)):
        return _are_fields_of_a_log(fields.pair_fields(lines.filter(is_pairs)), True, settings)
    if re.search(W3C, start[:400]) or are_most(lines.str.contains(ACCESS)):
        return True
    # Most files are plainly something else, and need not wait for a header to be learnt.
    if not is_named and (
        not are_most(lines.str.contains(_CLOCK)) or _is_delimited(lines, suffix, has_names=False)
    ):
        return False
    header = Header.of(lines.str.head(400).to_list(), is_main=True)
    if header is None or not (header.is_plain or is_named):
        return False
    own = header.split(lines, settings)[0]
    if not (is_named or are_most(own["message"].is_not_null())):
        return False
    if not ((header.level and "source" in own) or _are_prose(own["message"].drop_nulls())):
        return False
    if not header.stamp:
        return are_most(own["level"].str.contains("^[A-Z]+$").fill_null(False))
    has_names = own["message"].head(_TOP).has_nulls()
    return not _is_delimited(lines, suffix, has_names=has_names)


def _are_fields_of_a_log(frame: pl.DataFrame, is_named: bool, settings: Settings) -> bool:
    """A game has a level too, and a ticket a severity, so the values must be a log's."""
    named = fields.named_fields(frame.columns)
    if "message" not in named or "time" not in (own := fields.split_fields(frame, settings)[0]):
        return False
    if is_named or named.get("level") == "PRIORITY":  # as systemd's journal has it
        return True
    if "level" not in named or are_most(frame[named["level"]].cast(pl.String).str.len_bytes() == 1):
        return False
    return bool(are_levels(own["level"]).sum() > _NEARLY_ALL * own["level"].count())


def _are_prose(messages: pl.Series) -> bool:
    """Readings are as many in each line, and have one word among them at most."""
    n_words = messages.str.count_matches(r"\p{L}{2,}")
    is_even = messages.str.count_matches(r"\S+").n_unique() == 1
    return are_most(n_words > is_even)


def _is_delimited(lines: pl.Series, suffix: str, *, has_names: bool) -> bool:
    """Whether the lines have as many cells each. In a log, a comma only starts the milliseconds."""
    bare = lines.str.replace_all(r'"[^"]*"|:\d\d,\d{3}\b', "").str.replace_all(" +", " ")
    for separator in ",;\t| " if has_names or suffix != ".log" else "":
        counts = bare.str.count_matches(separator, literal=True)
        usual = counts.mode().max()
        if usual and (counts == usual).sum() > _NEARLY_ALL * len(counts):
            # A comma in the one message that every line has makes no table.
            is_early = are_most(bare.str.contains(rf"^[^ ]*(?: [^ ]*)?[{separator}]"))
            if has_names or (is_early and separator != " "):
                return True
    return has_names and suffix in (".csv", ".tsv")
