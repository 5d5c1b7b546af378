"""A reason: its sentence, and the picture of the peers that the row stands out from."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints
from offbeat.data.bins import FEW, Range
from offbeat.data.notation import are_years, show_figure, show_number
from offbeat.outliers.features import Feature, observed
from offbeat.text.quoting import quotation
from offbeat.text.wording import counted

MOST_REASONS = 3  # for a row, so that it reads in a few lines
# What a small picture has room for: the points of a timeline, bars of numbers, and categories.
MOST_POINTS, _BARS, _NAMED = 60, 30, 8
_SCARCE = 4  # a count is worth a remark if an even spread would give so many times more
PEERS = pl.Struct(
    {
        "label": pl.String,
        "form": pl.String,
        "x": pl.List(pl.Float64),
        "y": pl.List(pl.Float64),
        "names": pl.List(pl.String),
        "value": pl.Float64,
        "at": pl.Float64,
        "name": pl.String,  # of the row's own value or bar
        "scale": pl.String,  # of the values: "number", "date", "time", "duration" or "count"
        # Of a timeline:
        "time_scale": pl.String,
        "marks": pl.List(pl.Int64),  # the places of the points that the reason is about
        "usual": pl.String,  # what the other points are
        "limit": pl.Float64,
    }
)
# The pictures of the reasons after the first, each with the column that it is about.
MORE_PEERS = pl.List(pl.Struct({"column": pl.String, **PEERS.to_schema()}))


def only(count: int) -> str:
    return {1: "only once", 2: "only twice"}.get(count, f"only {count:,} times")


def bars(label: str, counts: Mapping[str, float], own: str) -> dict[str, Any]:
    """Make the picture of some categories' counts."""
    y = [float(count) for count in counts.values()]
    return {"label": label, "form": "categories", "names": list(counts), "y": y, "name": own}


def peer_noun(noun: str, own: bool, sampled: bool = False) -> str:
    """Name one of the rows that a model was fitted on, which are the judged ones if `own`."""
    return ("sampled " if sampled else "") + (noun if own else f"baseline {noun}")


@dataclass(frozen=True)
class Reason:
    column: str
    text: str
    picture: dict[str, Any] | None = None  # with fields of PEERS
    odds: float | None = None  # of an odd category: its peers, for each that lacks the commonest
    # What is at fault, if one part of the row is: an event's position, from 1, or an item's name.
    position: int | None = None
    item: str | None = None


@dataclass(frozen=True, eq=False)
class Peers:
    """The known values of one column in some rows."""

    feature: Feature
    values: Floats
    label: str  # "the 41 rows with ward 'general'"
    go_unsaid: bool = False  # they are all the rows, which a reader takes for granted

    @classmethod
    def among(
        cls, feature: Feature, values: Floats, noun: str, conditions: Sequence[str] = ()
    ) -> Self:
        """Take the values of the rows that meet the conditions, unknowns and all."""
        present = observed(values)
        if len(present) < len(values):
            conditions = [*conditions, f"a known {feature.column}"]
        rows = counted(len(present), noun)
        label = f"the {rows} with {' and '.join(conditions)}" if conditions else f"all {rows}"
        return cls(feature, present, label)

    @cached_property
    def ends(self) -> tuple[float, float]:
        """Give values that hold the middle 90% or so between them, and never the most extreme."""
        return self._inside(5)

    @cached_property
    def _narrow_ends(self) -> tuple[float, float]:
        return self._inside(15)

    @cached_property
    def _ordered(self) -> Floats:
        return np.sort(self.values)

    def _inside(self, percent: int) -> tuple[float, float]:
        """Leave out so many per cent at each end, rounded up, but never over a fifth."""
        ordered = self._ordered
        skipped = min(-(-percent * len(ordered) // 100), len(ordered) // 5)
        return float(ordered[skipped]), float(ordered[-1 - skipped])

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.values.astype(np.intp), minlength=len(self.feature.categories) + 1)

    @cached_property
    def _usual_categories(self) -> str:
        """Write `usually Male (9)`."""
        order = np.argsort(-self.counts, kind="stable")[:3]
        held = self.counts[order].cumsum()
        named = min(int(held.searchsorted(0.8 * len(self.values))) + 1, len(order))
        if held[named - 1] < len(self.values) / 2:
            return f"most often {self.feature.quote(order[0])} ({held[0]:,})"
        names = [self.feature.quote(code) for code in order[:named]]
        listed = " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
        return f"usually {listed} ({held[named - 1]:,})"

    def is_usual(self, value: float) -> bool:
        if self.feature.is_category:
            return bool(self.counts[int(value)] > len(self.values) / 10)
        return self.ends[0] <= value <= self.ends[1]

    def side(self, value: float) -> int:
        """Give 1 for a number above the range that its reason gives, and -1 for one below."""
        if self.feature.is_category:
            return 0
        low, high = self._narrow_ends  # the wider range holds this one
        return int(value > high) - int(value < low)

    def sets_apart(self, value: float) -> bool:
        """Whether the reason for a value shows anything odd in it."""
        return bool(self.side(value) or self._remark(value, ""))

    def excess(self, value: float) -> float:
        """Give how far a number is outside the usual range, in widths of that range."""
        low, high = self.ends
        outside = max(low - value, value - high, 0)
        return outside / (high - low) if high > low else math.inf if outside else 0.0

    def reason(
        self, value: float, picture: bool, column: str | None = None, shown: str | None = None
    ) -> Reason:
        """Set a value against these peers. A category is `shown` as it is, since it may be new."""
        shown = self._quote(value, value) if shown is None else self.feature.quote(shown)
        drawn = self._picture(float(value), shown) if picture else None
        odds = None
        if self.feature.is_category:
            odds = self.counts.sum() / max(self.counts.sum() - self.counts.max(), 1)
        return Reason(column or self.feature.column, self._sentence(value, shown), drawn, odds)

    def _quote(self, number: float, odd: float) -> str:
        """Give every digit where the odd value would otherwise read as a usual one."""
        if not self._is_plain(number):
            return self.feature.quote(number, exact=self._is_close(odd))
        text = show_number(number, exact=self._is_close(odd), is_year=are_years(*self.ends))
        return quotation(text, self.feature.column)

    def _is_plain(self, number: float) -> bool:
        return self.feature.scale == "number" and abs(number) < 1e15

    def _is_close(self, odd: float) -> bool:
        quote = self.feature.quote
        ends = () if self.feature.is_category else self.ends
        return any(end != odd and quote(end) == quote(odd) for end in ends)

    def _range(self, low: float, high: float, odd: float) -> str:
        """Round each end, but keep it apart from the other and from the odd value."""

        def write(end: float, other: float) -> str:
            nearest = min(other, odd, key=lambda one: abs(one - end))
            if (
                nearest == end
                or not self._is_plain(end)
                or self._is_close(odd)
                or are_years(low, high)
            ):
                return self._quote(end, odd)
            return quotation(show_figure(end, (0, end - nearest)), self.feature.column)

        return " to ".join(dict.fromkeys([write(low, high), write(high, low)]))

    def _sentence(self, value: float, shown: str) -> str:
        lead, among = f"{self.feature.subject} is {shown}", f"; among {self.label} it is"
        if self.feature.is_category:
            return f"{lead}{among} {self._usual_categories}{self._remark(value, shown)}"
        # Outliers that are over a twentieth of the rows reach into the wider range.
        ends = self._narrow_ends if self.is_usual(value) and self.side(value) else self.ends
        usual = f"usually {self._range(*ends, value)}"
        if self.side(value):
            return f"{lead}{', where it is' if self.go_unsaid else among} {usual}"
        return f"{lead}{among} {usual}{self._remark(value, shown)}"

    def _remark(self, value: float, shown: str) -> str:
        """Say how rare a value is, if it is rarer than others."""
        if self.feature.is_category:
            count = int(self.counts[int(value)])
            is_rare = 2 * count <= self.counts.max()
        elif gap := self._gap(value):
            return f", but {gap}"
        else:
            count = int(np.count_nonzero(self.values == value))
            is_rare = _SCARCE * max(count, 1) <= len(self.values) / self._n_distinct
        if not is_rare or count > len(self.values) / 10:
            return ""
        return f", and {shown} {only(count)}" if count else f", and never {shown}"

    @cached_property
    def _n_distinct(self) -> int:
        return 1 + int(np.count_nonzero(np.diff(self._ordered)))

    def _gap(self, value: float) -> str | None:
        """Describe the all but empty stretch that a number is in, as one between clusters is."""
        ordered, at = self._ordered, min(len(self.values) // 50 + 1, len(self.values) - 1)
        reach = np.partition(np.abs(ordered - value), at)[at]
        first = int(ordered.searchsorted(value - 0.999 * reach))
        last = int(ordered.searchsorted(value + 0.999 * reach, "right"))
        if not reach or first == 0 or last == len(ordered) or self._n_distinct <= FEW:
            return None
        low, high = float(ordered[first - 1]), float(ordered[last])
        if self.feature.scale == "number":  # the count is for the range as it is written
            low, high = (float(show_number(end).replace(",", "")) for end in (low, high))
        count = int(ordered.searchsorted(high) - ordered.searchsorted(low, "right"))
        if not low < value < high:
            return None
        if len(ordered) * (high - low) < _SCARCE * (count + 1) * (self.ends[1] - self.ends[0]):
            return None
        within = self.feature.within(Range(low, False, high, False), ordered)
        return f"{within} {only(count)}" if count else f"never {within}"

    def _picture(self, value: float, shown: str) -> dict[str, Any]:
        if self.feature.is_category:
            common = np.argsort(-self.counts, kind="stable")[:_NAMED]
            codes = [int(code) for code in common if self.counts[code] and code != value]
            names = [*map(self.feature.quote, codes), shown]
            counts = self.counts[[*codes, int(value)]].astype(float).tolist()
            return {
                "label": self.label,
                "form": "categories",
                "names": names,
                "y": counts,
                "name": shown,
            }
        low, high = min(self.values.min(), value), max(self.values.max(), value)
        edges = np.linspace(low, high, _BARS + 1)
        counts = np.histogram(self.values, edges)[0].astype(float).tolist()
        return {
            "label": self.label,
            "form": "histogram",
            "x": edges.tolist(),
            "y": counts,
            "value": value,
            "name": shown,
            "scale": self.feature.scale,
        }
