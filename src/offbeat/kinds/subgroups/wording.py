"""A subgroup's sentence and picture."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from offbeat.data.notation import show_figure
from offbeat.findings.description import Context
from offbeat.findings.pictures import Bar, Bars
from offbeat.text.wording import counted, listed, percent


class Level(NamedTuple):
    """Some rows, and their figure."""

    count: int  # type: ignore[assignment]
    figure: float | None


def written(figure: float | None, finding: Mapping[str, Any]) -> str:
    """Give three digits, or as many as tell the group from the rest."""
    if figure is None or not math.isfinite(figure):
        return "–"
    if finding["statistic"] == "share":
        return percent(figure)
    if finding["column"] is None:  # a count of rows
        return f"{figure:,.0f}"
    own, rest = (np.nan_to_num(finding[name] or 0) for name in ("figure", "rest_figure"))
    pair = (figure, 0) if finding["statistic"] == "total" else (own, rest)
    return show_figure(figure, pair, is_duration=finding["is_duration"])


def _lacking(place: int, n_conditions: int) -> str:
    """Name the rows that meet all the conditions but this one."""
    if n_conditions == 2:
        return f"with only the {('second', 'first')[place]} condition"
    ordinal = ("first", "second", "third", f"{place + 1}th")[min(place, 3)]
    return f"with all but the {ordinal} condition"


class Words:
    """One finding, with its figures written alike."""

    def __init__(self, finding: Mapping[str, Any], context: Context) -> None:
        self.finding, self.context, self.items = finding, context, context.items
        self.own = Level(finding["count"], finding["figure"])
        self.rest = Level(finding["rest_count"], finding["rest_figure"])
        self.every = Level(self.own.count + self.rest.count, finding["overall_figure"])
        self.others = [Level(one["count"], one["figure"]) for one in finding["others"]]
        self.where, self.groups = context.named(finding["items"]), finding["groups"]
        self.is_share = finding["statistic"] == "share"
        self.is_trend = len(self.groups) == 3 and finding["items"][0] in self.groups
        self.subject = finding["column"]
        if (outcome := finding["outcome"]) is not None:
            self.subject = self.items.words["clause" if self.is_share else "variable"][outcome]
        elif self.is_share:
            self.subject += " is unknown"

    def write(self, figure: float | None) -> str:
        return written(figure, self.finding)

    @classmethod
    def comparison(cls, finding: Mapping[str, Any]) -> str | None:
        """Write `26 against 4, in 120 rows`, for a check."""
        if not (finding["count"] and finding["rest_count"]):
            return None
        if finding["statistic"] == "total":
            share = finding["figure"] / (finding["overall_figure"] or math.inf)
            return f"{percent(share)} of the total"
        own, rest = (written(finding[name], finding) for name in ("figure", "rest_figure"))
        return f"{own} against {rest} ({counted(finding['count'], 'row')})"

    def level(self, level: Level, where: str, *, is_first: bool = False) -> str:
        """Write `26 where depot is north (120 rows)`, or `9% where ... (45 of 500 rows)`."""
        rows = counted(level.count, "row") if is_first else f"{level.count:,}"
        if self.is_share:
            rows = f"{round(level.count * (level.figure or 0)):,} of {rows}"
        return " ".join(filter(None, [self.write(level.figure), where, f"({rows})"]))

    def sentence(self) -> str:
        if not (self.own.count and self.rest.count):
            return f"No rows can test whether {self.claim()}."
        if self.finding["form"] == "concentration":
            return self._of_concentration()
        text, *more = [self._of_trend()] if self.is_trend else self._of_group()
        if third := self.finding.get("explained_by"):
            more.append(f"But little of this is left when {third} is held fixed")
        text = ". ".join([text, *more]) + "."
        return text[0].upper() + text[1:] if text.startswith("the ") else text

    def claim(self) -> str:
        if self.finding["form"] == "concentration":
            return f"much of {self.subject or 'the table'} is where {self.where}"
        way = ("more often", "less often") if self.is_share else ("is higher", "is lower")
        shift = self.finding.get("saved_shift") or self.finding["shift"] or 0
        return f"{self.subject} {way[shift < 0]} where {self.where}"

    @property
    def _opening(self) -> str:
        forms = {"mean": "{} averages", "median": "the median of {} is", "share": "{} in"}
        return forms[self.finding["statistic"]].format(self.subject)

    def _of_group(self) -> list[str]:
        of_rows = "of the rows " if self.is_share else ""
        own = self.level(self.own, f"{of_rows}where {self.where}", is_first=not self.is_share)
        rest = self.level(self.rest, "elsewhere")
        if len(self.finding["items"]) > 1:
            parts = f"It is {listed([self.level(one, name) for name, one in self._parts])}"
            if len(self.others) == 2:
                either = listed([self.level(one, "") for _, one in self._parts], "or")
                parts = f"With just one of the two, it is {either}"
            return [f"{self._opening} {own}, against {rest}", parts]
        states = [self.items.words["state"][item] for item in self.groups]
        if len(states) == 1 and self.others[0].count == self.rest.count:
            other = self.level(self.others[0], f"where it is {states[0]}")
            return [f"{self._opening} {own}, against {other}"]
        text, names = f"{self._opening} {own}, against {rest}", [f"for {one}" for one in states]
        if not states or (len(states) == 1 and self._is_like_the_rest(self.others[0])):
            return [text]
        # A bare code or range would be taken for one more figure.
        if self.items[self.groups[0]].closed or not all(one[:1].isalpha() for one in states):
            names[0] = f"where {self.context.named(self.groups[0])}"
        more = [self.level(*one) for one in zip(self.others, names, strict=True)]
        return [text, f"It is {listed(more)}"]

    @property
    def _parts(self) -> list[tuple[str, Level]]:
        n = len(self.others)
        return [(_lacking(i, n), one) for i, one in enumerate(self.others)][:: -1 if n == 2 else 1]

    def _is_like_the_rest(self, other: Level) -> bool:
        own, rest, its = (one.figure or 0 for one in (self.own, self.rest, other))
        return 2 * other.count > self.rest.count and 10 * abs(its - rest) < abs(own - rest)

    def _of_trend(self) -> str:
        by, states = self.items.words["variable"][self.groups[0]], self.items.words["state"]
        first, middle, last = self.others
        a, b, c = (one.figure or 0 for one in self.others)
        it = {"mean": "it averages ", "median": "its median is "}.get(self.finding["statistic"], "")
        if self.groups[1] in self.finding["items"]:
            turn = (("is lowest", "is highest"), ("least often", "most often"))[self.is_share][
                b > a
            ]
            own = self.level(middle, f"where {self.where}", is_first=True)
            lower, higher = (
                self.level(first, f"where {by} is lower"),
                self.level(last, "where it is higher"),
            )
            return (
                f"{self.subject} {turn} in a middle range of {by}: "
                f"{it}{own}, against {lower} and {higher}"
            )
        way = (("falls", "climbs"), ("less often", "more often"))[self.is_share][c > a]
        levels = [
            self.level(first, f"where {by} is {states[self.groups[0]]}", is_first=True),
            self.level(middle, "in between"),
            self.level(last, f"where {by} is {states[self.groups[2]]}"),
        ]
        return f"{self.subject} {way} as {by} rises: {it}{listed(levels)}"

    @property
    def _measure(self) -> str:
        forms = {"mean": "the average of {}", "median": "the median of {}"}
        return forms.get(self.finding["statistic"], "the share of rows where {}").format(
            self.subject
        )

    def _of_concentration(self) -> str:
        finding, total = self.finding, self.every.figure or math.inf
        share, rows = (
            percent((self.own.figure or 0) / total),
            percent(self.own.count / self.every.count),
        )
        of_rows = f"{self.own.count:,} of {self.every.count:,} rows ({rows})"
        whole = f"all {self.subject} ({self.write(total)} in total)" if self.subject else "all rows"
        if finding["key_count"] is None:
            return (
                f"The largest {of_rows} hold {share} of {whole}. They are those where {self.where}."
            )
        n, words = finding["holder_count"], self.items.words[finding["items"][0]].row(0, named=True)
        by, key = words["variable"], words["state"]
        values, held = f"{finding['key_count']:,} values", percent(finding["holder_share"] or 0)
        if n == 1:
            its = f"holds {share} of {whole}, in" if self.subject else "has"
            return f"One of {values} of {by}, {key}, {its} {of_rows}."
        its = f"holds {share}, in" if self.subject else "has"
        key = key if key[:1].isalpha() else f"{by} {key}"  # a bare code would be taken for a count
        top = f"The top {n:,} of {values} of {by} hold {held} of {whole}"
        return f"{top}; {key} alone {its} {of_rows}."

    @property
    def title(self) -> str:
        return self._measure[0].upper() + self._measure[1:]

    def picture(self) -> Bars:
        if self.finding["form"] == "concentration":
            return self._shares_held()
        own, levels = f"where {self.where}", self._parts if len(self.finding["items"]) > 1 else []
        if not levels:
            names = [f"where {self.context.named(item)}" for item in self.groups]
            levels = list(zip(names, self.others, strict=True))
        if not self.is_trend:
            is_named = [one.count for _, one in levels] == [self.rest.count]
            levels = [(own, self.own), *([] if is_named else [("elsewhere", self.rest)]), *levels]
        bars = [
            Bar(
                f"{name} ({counted(one.count, 'row')})",
                self.write(one.figure),
                one.figure or 0,
                name == own,
            )
            for name, one in [*levels, ("overall", self.every)]
        ]
        return Bars(self.title, bars, shares=self.is_share)

    def _shares_held(self) -> Bars:
        """Set the share that is held beside what an even spread would give."""
        finding, n_keys, n_top = (
            self.finding,
            self.finding["key_count"],
            self.finding["holder_count"],
        )

        def bar(label: str, share: float, odd: bool = False) -> Bar:
            return Bar(label, percent(share), share, odd)

        share = (self.own.figure or 0) / (self.every.figure or math.inf)
        bars = [bar(f"where {self.where} ({counted(self.own.count, 'row')})", share, True)]
        if self.subject:
            bars.append(bar("if every row held as much", self.own.count / max(self.every.count, 1)))
        elif n_keys:
            bars.append(bar(f"if each of the {n_keys:,} values had as many", 1 / n_keys))
        if n_keys and n_top > 1:
            top = f"in the top {n_top:,} of {n_keys:,} values"
            bars.insert(0, bar(top, finding["holder_share"] or 0, True))
        are_shares = all(0 <= one.length <= 1 for one in bars)
        return Bars(f"Share of all {self.subject or 'rows'}", bars, shares=are_shares)
