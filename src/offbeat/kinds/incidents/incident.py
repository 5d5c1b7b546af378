"""An incident that is proposed, and what makes two of them one."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import nan
from typing import NamedTuple

import numpy as np

from offbeat.data.arrays import Bools, Floats, Ints
from offbeat.kinds.incidents.lines import Lines
from offbeat.kinds.incidents.windows import TICK

BY_GRAVITY = np.array([0.75, 0.9, 1.0])  # of a weight: for plain lines, warnings and failures
RIVALS = 3  # other stretches, gaps or people show what is usual
TIMES = 3  # as fast as the rest is a burst, and as long as other gaps a silence
_SAME = 0.6  # of their lines or their time, that two incidents share if they are one
_SMALL = 0.1  # of an incident's lines
_SLACK = 2, 30  # seconds, at least and at most, by which the times of one incident may differ


class Subject(NamedTuple):
    """The lines that have any of some items of a column. With no column, it is the whole log."""

    column: str | None = None
    items: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class Incident:
    form: str
    subject: Subject
    lines: Ints
    total: int  # the lines that it is picked from
    weight: float  # how much it matters, from 0 up
    usual: float | None = None  # what it is held against; docs/logs.md says what, for each form
    log_p: float = nan
    log_tests: float = 0
    is_lasting: bool = False  # it goes on until the log ends

    def hides(self, other: "Incident", lines: Lines) -> bool:
        """Whether the other would be lost in it, as a few errors or a brief flood are."""
        if len(other.lines) >= _SMALL * len(self.lines):
            return False
        own, others = (lines.gravity[one.lines].mean() for one in (self, other))
        is_faster = other.form == "burst" and other.rate(lines) >= 2 * self.rate(lines)
        return bool(others > own + 0.5 or is_faster)

    def rate(self, lines: Lines) -> float:
        start, end = self.span(lines)
        return len(self.lines) / (end - start + TICK)

    def span(self, lines: Lines) -> tuple[float, float]:
        """Give its first and its last time, or NaN."""
        if not len(own := lines.timed(self.lines)):
            return nan, nan
        last = -1 if self.form == "silence" and self.is_lasting else own[-1]
        return lines.times[own[0]], lines.times[last]


def coincide(spans: Floats, span: Sequence[float], lines: Lines) -> Bools:
    """Mark the spans that share most of their time with this one."""
    slack = np.clip(lines.clock[-1] / 500, *_SLACK)
    both = np.minimum(spans[:, 1], span[1]) - np.maximum(spans[:, 0], span[0])
    either = np.maximum(spans[:, 1], span[1]) - np.minimum(spans[:, 0], span[0])
    return np.asarray(both + slack >= _SAME * (either + slack))


def folded(found: Sequence[Incident], lines: Lines) -> list[Incident]:
    """Keep the weightiest of those that have mostly the same lines or, if silent, the same time."""
    kept, silent = list[Incident](), np.empty((0, 2))
    told_by = np.full(lines.n, -1, np.int32)
    # A burst says who it is from, so it comes before that one's share of the failures.
    for one in sorted(found, key=lambda one: (one.form == "failures", -one.weight)):
        if one.form == "silence":
            if coincide(silent, one.span(lines), lines).any():
                continue
            silent = np.vstack([silent, one.span(lines)])
        else:
            each = zip(*np.unique(told_by[one.lines], return_counts=True), strict=True)
            n_told = sum(n for by, n in each if by >= 0 and not kept[by].hides(one, lines))
            if n_told >= _SAME * len(one.lines):
                continue
            told_by[one.lines] = len(kept)
        kept.append(one)
    return kept
