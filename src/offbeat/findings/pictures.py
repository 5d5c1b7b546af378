"""What a finding's picture shows, as plain data. present/ draws it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from offbeat.findings.axes import Axis
from offbeat.text.wording import percent

Point = tuple[float, float]
_ON_TRACK = 0.2  # smaller shares would be slivers on a track of 100%


@dataclass(frozen=True)
class Picture:
    caption: str  # plain text; it also stands in for the picture in a screen reader
    # Events in order, above the rest, each with whether it is one that the finding is about.
    steps: Sequence[tuple[str, bool]] = field(default=(), kw_only=True)
    more: Sequence["Picture"] = field(default=(), kw_only=True)  # to draw below it


@dataclass(frozen=True)
class Bar:
    label: str
    figure: str  # the number, in words
    length: float
    odd: bool = False  # the bar that the finding is about
    interval: tuple[float, float] | None = None

    @classmethod
    def share(
        cls, label: str, count: int, total: int, *, odd: bool = False,
        interval: tuple[float, float] | None = None,
    ) -> "Bar":  # fmt: skip
        if not total:
            return cls("no rows " + label, "–", 0)
        label = f"{label} ({count:,} of {total:,})"
        return cls(label, percent(count / total), count / total, odd, interval)


@dataclass(frozen=True)
class Bars(Picture):
    """Bars on one scale. Those of negative length run to the left."""

    bars: Sequence[Bar]
    shares: bool

    @property
    def span(self) -> Point:
        """Shares lie on a track of 100%, unless they are several, and all small."""
        ends = [0, *(end for bar in self.bars for end in (bar.length, *(bar.interval or ())))]
        if self.shares and (max(ends) >= _ON_TRACK or len(self.bars) == 1):
            return 0, 1
        return (min(ends), max(ends)) if any(ends) else (0, 1)


@dataclass(frozen=True)
class Pair:
    name: str
    gap: str  # the first figure less the second, in words
    bars: tuple[Bar, Bar]


@dataclass(frozen=True)
class Pairs(Picture):
    """Two sorts of row side by side: first overall, and then in each of some groups."""

    odd_label: str
    usual_label: str
    pairs: Sequence[Pair]
    shares: bool  # other figures are dots, since bars from zero would hide how averages differ

    @property
    def span(self) -> Point:
        bars = [bar for pair in self.pairs for bar in pair.bars]
        if self.shares:
            return Bars("", bars, shares=True).span
        axis = Axis.of([bar.length for bar in bars])
        return axis.low, axis.high


@dataclass(frozen=True)
class Magnified(Picture):
    """The usual outcome, and below it the sliver of other rows, magnified."""

    usual: str
    odd: str
    n_usual: int
    n_other: int
    n_odd: int  # of the other rows


@dataclass(frozen=True)
class Series:
    """A line in a colour of its own, with the points that it is fitted to."""

    label: str
    line: tuple[Point, Point]
    points: Sequence[Point] = ()


@dataclass(frozen=True)
class Plot(Picture):
    """What is usual, as points or as the columns of a histogram, and the odd points among it."""

    x: Axis
    y: Axis
    usual_label: str
    odd_label: str
    odd: Sequence[Point]
    points: Sequence[Point] = ()
    columns: Sequence[tuple[float, float, float]] = ()  # from, to and height
    line: tuple[Point, Point] | None = None
    line_label: str = ""
    path: Sequence[Point] = ()  # points that are joined, in the order of time
    series: Sequence[Series] = ()  # up to four

    @classmethod
    def histogram(
        cls, caption: str, edges: Sequence[float], counts: Sequence[float], scale: str | None,
        *, usual_label: str, odd_label: str, odd: Point,
    ) -> "Plot":  # fmt: skip
        x, y = Axis.of(edges, scale), Axis.of([0, odd[1], *counts], "count")
        columns = [(*ends, n) for ends, n in zip(pairwise(edges), counts, strict=True) if n]
        return cls(caption, x, y, usual_label, odd_label, [odd], columns=columns)
