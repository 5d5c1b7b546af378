"""Learn where a log's messages begin, and take the level and the source out of what is before.

A header is the time, the fields up to the level, and then any that have the same form in most
lines. No format is named: syslog's `host program[7]:` is a word and then a tag.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import polars as pl

from offbeat.reading.formats.logs.levels import LETTER, LEVEL, level_of
from offbeat.reading.formats.logs.stamps import (
    EPOCH,
    N_DATED,
    STAMPS,
    likeliest,
    read_stamps,
    without_groups,
)
from offbeat.reading.options import Settings
from offbeat.reading.text import in_parallel
from offbeat.text.messages import Text

_GAP, _END = r"[ \t|,]*", r"(?:[ \t|]|$)"
_BRACKETS = r"\[(?:[^\[\]]|\[[^\[\]]*\])*\]"
# The forms of a field. The first that fits names it.
_FORMS = {
    "brackets": rf"(?:{_BRACKETS}|\([^()]*\)|<[^<>]*>):?",
    "dash": rf"[-:=>]+{_END}",
    "tag": rf"[^ \t|]*[A-Za-z][^ \t|]*(?: ?\([ 0-9]+\))?:{_END}",
    "dotted": r"[A-Za-z_$]+[.:][A-Za-z_$][^ \t|]*",
    "code": r"[^ \t|]*[0-9][^ \t|]*",
    "word": r"[^ \t|]+",
}
_FIELD = re.compile(
    rf"{_GAP}(?:(?P<level>{LEVEL})|" + "|".join(f"(?P<{k}>{v})" for k, v in _FORMS.items()) + ")"
)
_ANY = rf"(?:{_BRACKETS}|{_FORMS['word']})"
# After a host, a program's name may have a space, and more may follow its number.
_PROGRAM = rf"{_FORMS['tag']}|[^ :]+(?: [^ :]+)?\[[0-9]+\][^:]{{0,12}}:{_END}|[^ :]+ [0-9.]+:{_END}"
_PADDING = re.compile(r" ?[|\t]|  ")  # after a field of a log that is set in columns
_MOST = 0.75  # of the lines
_BEFORE, _FIELDS = 5, 12  # the most fields before the time, and in all
_NAME = r"[A-Za-z_][\w.:$/-]*"
_OPENING = r"(?:[\[(<\"]|<[0-9]{1,3}>(?:1 )?|[IWEF])?"  # `<34>` is syslog's, and a letter glog's
_CLOSING = r"[\])>\":]*"


@dataclass(frozen=True)
class Header:
    """Patterns for the start of a line."""

    before: str  # what precedes the time
    stamp: str | None
    fields: str  # those after the time, with groups for the `host` and the `source`
    level: str | None  # the pattern of its levels

    @classmethod
    def of(cls, lines: Sequence[str], *, is_main: bool) -> Self | None:
        """Any but the main style of a log has a date near the start of its lines."""
        n_before, stamps = (_BEFORE, STAMPS) if is_main else (3, STAMPS[:N_DATED])
        if stamp := likeliest(lines, _before(n_before), stamps):
            start = re.compile(f"({_before(n_before)}){without_groups(stamp)}{_CLOSING}")
            found = list(filter(None, map(start.match, lines)))
            widths = sorted(len(re.findall(r"[ \t|]+", one[1])) for one in found)
            before = _before(widths[int(0.95 * len(widths))])
            if not is_main or 5 * len(found) >= len(lines):
                is_early = _are_usual([re.search(LEVEL, one[1]) is not None for one in found])
                rests = [one.string[one.end() :] for one in found]
                fields, level = _fields(rests, has_level=is_early)
                return cls(before, stamp, fields, level)
        return cls("", None, *_fields(lines, has_level=False)) if is_main else None

    @property
    def is_plain(self) -> bool:
        """Whether no table would start its lines so."""
        return self.stamp not in (None, EPOCH) and bool(self.level or "<source>" in self.fields)

    def split(self, lines: pl.Series, settings: Settings) -> tuple[pl.DataFrame, list[Text]]:
        """Give each line's fields. The `message` is null where a line does not fit."""
        stamp = without_groups(self.stamp or "")
        opening = f"^{self.before}{stamp}{_CLOSING}" if stamp else "^"
        rest = pl.col("rest")
        frame = (
            lines.to_frame("rest")
            .lazy()
            .with_columns(start=rest.str.extract(opening, 0))
            .with_columns(rest.str.strip_prefix(pl.col("start")))
            .with_columns(fields=rest.str.extract(f"^{without_groups(self.fields)}", 0))
            .select("start", "fields", message=rest.str.strip_prefix(pl.col("fields")))
            .collect(engine="streaming")
        )
        own = self._named(frame["start"], frame["fields"]).with_columns(frame["message"])
        if not self.stamp:
            return own, []
        stamps = in_parallel(frame["start"], pl.first().str.extract(f"{stamp}{_CLOSING}$", 0))
        times, notes = read_stamps(stamps, f"^{self.stamp}", settings.date_order)
        return own.hstack(times), notes

    def _named(self, starts: pl.Series, fields: pl.Series) -> pl.DataFrame:
        groups = fields.to_frame("fields").unique()
        named = pl.col("fields").str.extract_groups(f"^(?P<whole>){self.fields}")
        groups = groups.with_columns(named=named).unnest("named").drop("whole")
        if "source" in groups:  # its name, without a process's number or a line of code
            source = pl.col("source").str.replace(r"[\[(][0-9 ]+[\])].*|[:@][0-9]+\W*$", "")
            last = source.str.extract(rf"({_NAME}(?:\(\w+\))?)\W*$")
            is_name = ~last.str.contains("0x[0-9a-f]|[0-9]{5}")
            groups = groups.with_columns(
                source=pl.when(is_name).then(last.str.strip_chars_end(".:-"))
            )
        # It may name a client or a user, but the host is neither.
        host = pl.col("host").fill_null("") if "host" in groups else ""
        groups = groups.with_columns(
            header=pl.col("fields").str.strip_chars().str.strip_prefix(host)
        )
        own = fields.to_frame("fields").join(groups, "fields", "left", maintain_order="left")
        level = level_of(own.get_column("level", default=starts), is_start="level" not in own)
        return own.drop("fields").with_columns(level=level)


def _before(n_fields: int) -> str:
    return rf"(?:[^ \t|]+[ \t|]+){{0,{n_fields}}}?{_OPENING}"


def _are_usual(marks: Sequence[bool]) -> bool:
    return sum(marks) >= max(_MOST * len(marks), 1)


def _fields(rests: Sequence[str], *, has_level: bool) -> tuple[str, str | None]:
    """Give a pattern for the fields that these texts start with, and that of their level."""
    rows = [_fields_of(rest) for rest in rests]
    place, level = (-1, LEVEL) if has_level else _level_in(rows)
    forms = _forms(rows, place)
    named = {place: "level"} if place >= 0 else {}
    patterns = [_ANY] * max(place, 0) + [level] * (place >= 0)
    patterns += [_FORMS[form] for form in forms[place + 1 :]]
    is_second = forms[1:2] == ["tag"] or (has_level and forms[1:2] in (["word"], ["dotted"]))
    if is_second and forms[0] in ("word", "code", "dotted") and place:
        named[0], patterns[:2] = "host", (_ANY, _PROGRAM if forms[1] == "tag" else _ANY)
    named[_source_among(forms, named)] = "source"
    parts = []
    for at, own in enumerate(patterns):
        parts.append(_GAP + (f"(?P<{named[at]}>{own})" if at in named else f"(?:{own})"))
    # A line may lack any field. If it lacks the level, it lacks those that lead up to that too.
    if place >= 0:
        first = 2 * (named.get(0) == "host" and place > 1)
        # A thread's name may have spaces, so a few more words may come before the level.
        loose = f"(?:{_GAP}{_ANY}[ \\t|]){{0,3}}?" if level == LEVEL and place else ""
        leading = "".join(f"{one}[ \\t|]?" for one in parts[first:place])
        parts[first : place + 1] = [leading + loose + parts[place]]
    return "".join(f"(?:{one})?" for one in parts) + _GAP, level


def _fields_of(rest: str) -> list[re.Match[str]]:
    fields, at = list[re.Match[str]](), 0
    while len(fields) < _FIELDS and (one := _FIELD.match(rest, at)):
        fields.append(one)
        at = one.end()
    return fields


def _level_in(rows: Sequence[Sequence[re.Match[str]]]) -> tuple[int, str | None]:
    """Give the level's place among the fields, or -1, and its pattern."""
    for pattern in (LEVEL, LETTER):
        is_level = re.compile(pattern).match
        each = (
            next(
                (
                    at
                    for at, one in enumerate(row)
                    if is_level(one.string, one.start(one.lastindex or 0))
                ),
                -1,
            )
            for row in rows
        )
        counts = Counter(each)
        counts.pop(-1, None)
        for place, _ in counts.most_common(1):
            if sum(counts[place + more] for more in range(4)) >= _MOST * len(rows):
                return place, pattern
    return -1, None


def _forms(rows: Sequence[Sequence[re.Match[str]]], level: int) -> list[str]:
    """Name the form of each field of the header."""

    def usual(place: int) -> str:
        own = Counter(row[place].lastgroup for row in rows if len(row) > place)
        return next((form for form, n in own.items() if form and n >= _MOST * len(rows)), "word")

    def is_padded(place: int) -> bool:
        fields = (row[place] if len(row) > place else None for row in rows)
        return _are_usual([bool(one and _PADDING.match(one.string, one.end())) for one in fields])

    forms = [usual(place) for place in range(level + 1)]
    if level >= 0 and _are_usual(
        [len(row) > level and row[level][0].endswith(":") for row in rows]
    ):
        return forms
    is_rfc = level < 0 and usual(4) in ("dash", "brackets") and "tag" not in map(usual, range(4))
    while len(forms) < _FIELDS and (len(forms) == level + 1 or forms[-1] != "tag"):
        place = len(forms)
        form = usual(place).replace("level", "word")
        is_host = level < 0 and not place and usual(1) == "tag"
        # RFC 5424 has four fields, with a dash for each that is empty, and then data in brackets.
        is_closed = usual(place + 1) == "dash" or (is_rfc and place < 4)
        if form == "word" and not (is_host or is_closed or is_padded(place)):
            break
        forms.append(form)
        if form == "dash" and not is_rfc and {*forms[level + 1 : -1]} - {"dash", "code"}:
            break
    return forms


def _source_among(forms: Sequence[str], taken: Collection[int]) -> int:
    """A logger or a program is the likeliest, and what is in brackets may be a mere thread."""
    for wanted in (("tag", "dotted"), ("word",), ("brackets",)):
        if places := [at for at, form in enumerate(forms) if form in wanted and at not in taken]:
            return places[-1]
    return -1
