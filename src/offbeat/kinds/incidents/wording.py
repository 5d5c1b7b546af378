"""An incident's sentence."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from offbeat.data.durations import rough_duration
from offbeat.data.items import Items
from offbeat.text.wording import counted, listed, percent

_LONGEST = 100  # characters of a template
Finding = Mapping[str, Any]


def sentence(finding: Finding, items: Items) -> str:
    say = {"silence": _silence, "failures": _failures, "rare": _rare}.get(finding["form"], _burst)
    text = say(finding, items)
    if shared := [_named(item, items) for item in sorted(finding["shared"])]:
        is_one = finding["form"] != "silence" and finding["count"] == 1
        text += f" {'It has' if is_one else 'All have'} {listed(shared)}."
    return text


def _burst(finding: Finding, items: Items) -> str:
    count, others = finding["count"], finding["total"] - finding["count"]
    if finding["column"] != "template":
        what = f"{count:,} lines{_with(finding, items)}"
    elif finding["messages"] == 1:
        what = f"{count:,} lines of {_message(finding, items)}"
    else:
        what = f"{count:,} lines of {finding['messages']:,} messages"
    when = _span(finding) + (", when the log ends" if finding["is_lasting"] else "")
    if not others:
        usual = "There are none at any other time."
    else:
        usual = f"No other stretch as long has more than {finding['usual_figure']:,.0f}."
    lead = "New" if finding["form"] == "new" else "A burst"
    return f"{lead}: {what}, {when}. {usual}{_mostly(finding, items)}"


def _silence(finding: Finding, items: Items) -> str:
    start, end = _times(finding)
    what = (
        f" of {_message(finding, items)}"
        if finding["column"] == "template"
        else _with(finding, items)
    )
    when = _span(finding) + (", when the log ends" if finding["is_lasting"] else "")
    return (
        f"A silence: no line{what} for {rough_duration((end - start).total_seconds())}, {when}. "
        f"Silences aside, its {finding['total']:,} lines are at most "
        f"{rough_duration(max(finding['usual_figure'], 1), up=True)} apart."
    )


def _failures(finding: Finding, items: Items) -> str:
    count, total, column = finding["count"], finding["total"], finding["column"]
    who, one = _named(finding["items"][0], items), "an address" if column == "address" else "a user"
    rest = (
        f"{percent(finding['usual_figure'])} of the other lines that do"
        if finding["usual_figure"]
        else "is on no other line"
    )
    when = f" They came {_span(finding)}." if finding["start"] else ""
    return (
        f"{who[0].upper()}{who[1:]} has {count:,} of the {total:,} failures that name {one} "
        f"({percent(count / total)}), and {rest}.{when}{_mostly(finding, items)}"
    )


def _rare(finding: Finding, items: Items) -> str:
    times = {1: "once", 2: "twice"}.get(finding["count"], f"{finding['count']} times")
    when = f", {_span(finding)}" if finding["start"] else ""
    lines = counted(finding["total"], "line")
    return f"Rare: {_message(finding, items)} comes {times} in {lines}{when}."


def _mostly(finding: Finding, items: Items) -> str:
    if finding["message"] is None or (finding["column"], finding["messages"]) == ("template", 1):
        return ""
    if finding["messages"] == 1:
        return f" They say {_message(finding, items)}."
    if finding["message_count"] == 1:
        return ""
    return f" The commonest is {_message(finding, items)} ({finding['message_count']:,})."


def _with(finding: Finding, items: Items) -> str:
    return f" with {_named(finding['items'][0], items)}" if finding["items"] else ""


def _named(item: int, items: Items) -> str:
    return f"{items[item].column} {items[item].value}"


def _message(finding: Finding, items: Items) -> str:
    text = str(items[finding["message"]].value)
    if re.fullmatch(r"\[\w+ \d+\]", text):  # an alias
        return text
    return (
        f'"{text}"'
        if len(text) <= _LONGEST
        else f'"{text[:_LONGEST].rpartition(" ")[0] or text[:_LONGEST]} ..."'
    )


def _times(finding: Finding) -> tuple[datetime, datetime]:
    return datetime.fromisoformat(finding["start"]), datetime.fromisoformat(finding["end"])


def _span(finding: Finding) -> str:
    start, end = _times(finding)
    first, last = (f"{one:%H:%M:%S} on {one.day} {one:%B} {one.year}" for one in (start, end))
    if start == end:
        return f"at {last}"
    return f"from {f'{start:%H:%M:%S}' if start.date() == end.date() else first} to {last}"
