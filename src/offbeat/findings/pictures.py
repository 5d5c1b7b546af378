"""What a finding's picture shows, as plain data. present/ draws it."""

from collections.abc import Sequence
from dataclasses import dataclass

from offbeat.text.numbers import percent


@dataclass(frozen=True)
class Picture:
    caption: str  # plain text; it also stands in for the picture in a screen reader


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
    """Bars on one scale."""

    bars: Sequence[Bar]
    shares: bool


@dataclass(frozen=True)
class Magnified(Picture):
    """The usual outcome, and below it the sliver of other rows, magnified."""

    usual: str
    odd: str
    n_usual: int
    n_other: int
    n_odd: int  # of the other rows


@dataclass(frozen=True)
class Histogram(Picture):
    """One value on the distribution of its peers."""

    edges: Sequence[float]
    counts: Sequence[float]
    value: float | None


@dataclass(frozen=True)
class Timeline(Picture):
    """One value among the others of its account. Times are in seconds since 1970."""

    times: Sequence[float]
    values: Sequence[float]
    at: float | None
    value: float | None
