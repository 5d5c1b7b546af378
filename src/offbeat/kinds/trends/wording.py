"""A trend's sentence."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from offbeat.data.notation import are_years, show_figure, show_number
from offbeat.data.periods import STEP
from offbeat.findings.description import Context
from offbeat.kinds.trends.calendar import MONTHLY, MOST_NAMED, YEARLY
from offbeat.reading.columns.months import ENGLISH
from offbeat.text.wording import counted, listed, percent

_WEEKEND = ["Saturday", "Sunday"]
_EVERY = {"hour": "day", "weekday": "week", "month": "year", MONTHLY: "month", YEARLY: "year"}


def unit_of(finding: Mapping[str, Any]) -> str:
    """Give `year` for a period of `5 years`."""
    return str(finding["period"]).rpartition(" ")[2].removesuffix("s")


class Words:
    def __init__(self, finding: Mapping[str, Any], context: Context) -> None:
        self.of, self.context, self.unit = finding, context, unit_of(finding)
        self.before, self.after = (self._figure(finding[name]) for name in ("before", "after"))
        self.where = f" {context.having(finding['items'])}" if finding["items"] else ""
        self.is_up, self.statistic = finding["after"] > finding["before"], finding["statistic"]
        period = finding["period"]
        self.each = f"every {period}" if " " in period else f"a{'n' * (period == 'hour')} {period}"

    def sentence(self) -> str:
        main = getattr(self, f"_{self.of['form']}")()
        return " ".join(
            filter(None, [main, self._origin(), self._whole(), self._mix(), self._also()])
        )

    def title(self) -> str:
        return f"Rows {self.each}{self.where}" if self.statistic == "rows" else self._subject()

    def _shift(self) -> str:
        start, end = self.of["start"], self.of["end"]
        if self.of["is_sharp"]:
            alike = ", comparing like periods" * self.of["is_matched"]
            return (
                f"{self._moved(' sharply')} to {self.after} {self._when(start, self.unit)}{alike}."
            )
        until = "" if self.of["is_lasting"] else f" to {self._date(end)}"
        before = self.before + " in like periods before" * self.of["is_matched"]
        way = "up" if self.is_up else "down"
        return f"From {self._date(start)}{until}, {self._state()}, {way} from {before}."

    def _trend(self) -> str:
        unit, spans = self.of["window"], self.of["spans"]
        first, last = (
            self._when(a, unit) if unit else f"({self._span(a, b)})"
            for a, b in (spans[:2], spans[2:])
        )
        return f"{self._moved()} {first} to {self.after} {last}."

    def _origin(self) -> str:
        if not (origin := self.of["origin"]):
            return ""
        figure = self._figure(self.of["origin_figure"])
        return f"It had been {figure} {self._when(origin, self.of['window'])}."

    def _moved(self, how: str = "") -> str:
        each = f" {self.each}" if self.statistic == "rows" else ""
        return f"{self._subject()} {'rose' if self.is_up else 'fell'}{how} from {self.before}{each}"

    def _spike(self) -> str:
        during, state = self._during(), self._state(past=True)
        return f"{during[0].upper()}{during[1:]}, {state}, against a usual {self.before}."

    def _gap(self) -> str:
        usual = f"{self.before} {self.each}"
        return f"There are no rows{self.where} {self._during()}, against a usual {usual}."

    def _onset(self) -> str:
        rows, among = f"Rows {self.context.having(self.of['outcome'])}", f"rows{self.where}"
        if self.is_up:
            when = self._when(self.of["start"], self.unit)
            return f"{rows} first appear {when}, and are {self.after} of {among} from then on."
        when = self._when(self.of["spans"][1], self.unit)
        return f"{rows} last appear {when}. Until then they are {self.before} of {among}."

    def _season(self) -> str:
        cycle, own, others = self.of["cycle"], self.of["after_at"], self.of["before_at"]
        lead = f"Every {_EVERY[cycle]}, {self._state()}"
        if others:
            text = f"{lead} {self._at(own)}, against {self.before} {self._at(others)}."
            share = self.of["count"] / max(self.context.n_rows, 1)
            is_peak = (
                self.statistic == "rows" and self.is_up and cycle == "month" and not self.where
            )
            return text + f" That is {percent(share)} of all rows." * is_peak
        text = f"{lead} on {own[0]}, against {self.before} on comparable days."
        way = "high" if self.is_up else "low"
        return text + (f" It is also {way} on {_some(own[1:], 'other day')}." if own[1:] else "")

    def _at(self, names: list[str]) -> str:
        cycle, is_rest = self.of["cycle"], len(names) > MOST_NAMED
        if cycle == "hour":
            return "at other hours" if is_rest else f"at {listed(names)}"
        if cycle == "month":
            lead = "the quarter from " * (self.unit == "quarter")
            return (
                "in other months"
                if is_rest
                else f"in {lead}{listed(names, 'or' if lead else 'and')}"
            )
        both = self.of["before_at"], self.of["after_at"]
        if names == _WEEKEND or (_WEEKEND in both and len(names) == 5):
            return "at weekends" if names == _WEEKEND else "on weekdays"
        return "on other days" if is_rest else f"on {listed([f'{one}s' for one in names])}"

    def _whole(self) -> str:
        if self.of["whole_before"] is None:
            return ""
        pair = self.of["whole_before"], self.of["whole_after"]
        before, after = (self._figure(one, pair) for one in pair)
        return f"That is most of the change in all rows, from {before} to {after}."

    def _mix(self) -> str:
        mix = self.of["mix"]
        return f"That comes of a new mix of {mix}: within each it changed little." if mix else ""

    def _also(self) -> str:
        shares = (f"the share {self.context.having(one)}" for one in self.of["also_items"])
        names = [*self.of["also"], *shares]
        return f"It shows in {_some(names, 'other')} too." if names else ""

    def _subject(self) -> str:
        if self.statistic == "rows":
            return f"The number of rows{self.where}"
        if self.statistic == "mean":
            name = self._name()
            average = f"Average {name.removeprefix('the ')}"
            return f"{name if self.of['is_single'] else average}{self.where}"
        among = f"Among rows{self.where}, the share" if self.where else "The share of rows"
        return f"{among} where {self._clause()}"

    def _state(self, *, past: bool = False) -> str:
        if self.statistic == "rows":
            is_one = self.of["form"] == "spike" and self.of["is_single"]
            rows = f"row{'s' * (self.after != '1')}{'' if is_one else ' ' + self.each}"
            verb = (("are", "is"), ("were", "was"))[past][self.after == "1"]
            return f"there {verb} {self.after} {rows}{self.where}"
        if self.statistic == "mean":
            verb = (("averages", "averaged"), ("is", "was"))[self.of["is_single"]][past]
            return f"{self._name()} {verb} {self.after}{self.where}"
        return f"{self._clause()} in {self.after} of rows{self.where}"

    def _name(self) -> str:
        return str(self.context.items.words["variable"][self.of["outcome"]])

    def _clause(self) -> str:
        own = self.of["outcome"]
        return f"{self.of['column']} is unknown" if own is None else self.context.named(own)

    def _figure(self, figure: float, pair: tuple[float, float] | None = None) -> str:
        if self.of["statistic"] in ("share", "blank"):
            return percent(figure)
        if not pair and self._is_exact(figure):
            return show_number(figure, is_year=are_years(self.of["before"], figure))
        pair = pair or (self.of["before"], self.of["after"])
        if self.of["statistic"] == "rows" and figure < 1 and abs(pair[0] - pair[1]) > figure:
            figure = float(f"{figure:.2g}")
        return show_figure(figure, pair, is_duration=self.of["is_duration"])

    def _is_exact(self, figure: float) -> bool:
        """Whether a figure is one period's only cell, or its count of rows."""
        of = self.of
        is_one = of["is_single"] and (of["form"] == "trend" or figure == of["after"])
        return bool(
            is_one and not of["is_duration"] and (of["statistic"] == "mean" or figure % 1 == 0)
        )

    def _during(self) -> str:
        first, last = self.of["start"], self.of["end"]
        if self._date(first) == self._date(last) or self.of["is_single"]:
            return self._when(first, self.unit)
        return f"from {self._span(first, last)}"

    def _span(self, first: str, last: str) -> str:
        """Write `2 to 19 February 2024`."""
        words, end = self._date(first).split(), self._date(last)
        if words == (others := end.split()):
            return end
        while self.unit != STEP and len(words) > 1 and words[-1] == others.pop():
            words.pop()
        return f"{' '.join(words)} to {end}"

    def _when(self, text: str, unit: str) -> str:
        leads = {"day": "on", "week": "in the week of", "quarter": "in the quarter from"}
        lead = leads.get(unit, "in" if unit in ("month", "year") else "at")
        return f"{lead} {self._date(text, unit)}"

    def _date(self, text: str, unit: str | None = None) -> str:
        if (unit := unit or self.unit) == STEP:
            return f"{self.of['time'][0]} {text}"
        moment = datetime.fromisoformat(text)
        words = [str(moment.day), ENGLISH[moment.month - 1], str(moment.year)]
        if unit in ("second", "minute", "hour"):
            return " ".join([f"{moment:%H:%M:%S}"[: 8 if unit == "second" else 5], "on", *words])
        return " ".join(words[{"year": 2, "quarter": 1, "month": 1}.get(unit, 0) :])


def _some(names: list[str], noun: str) -> str:
    return listed([*names[:2], counted(len(names) - 2, noun)] if names[2:] else names)
