"""Propose the incidents of a log, and say how much each matters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from math import inf, log, nan

import numpy as np

from offbeat.data.arrays import Floats, Ints
from offbeat.data.logs import PEOPLE, PLACES
from offbeat.kinds.incidents.lines import Lines
from offbeat.kinds.incidents.windows import FEWEST, TICK, bursts, busiest

_MOST_VALUES = 50  # of a column other than the template, whose lines are followed in time
_STEADY = 20  # lines show a rhythm, whose end is a silence
_OPENING = 0.02  # of the lines or the time. Every message is new at the start of a log
_TIMES = 3  # as fast as the rest is a burst, and as long as other gaps a silence
_RIVALS = 3  # other stretches, or other people, show what is usual
_LONG = 0.1  # of the time. What goes on so long from the start is no burst
_BRIEF = 60  # seconds
_HABIT = 0.4  # of a burst's lines. If other stretches have more, it is a habit
_SLACK = 2, 30  # seconds, at least and at most, by which the times of one incident may differ
_SAME = 0.6  # of their lines or their time, that two incidents share if they are one
_MANY_FAILURES, _MOST_FAILURES = 10, 0.25  # of one address or user: their number, and their share
# What an incident's weight is multiplied by:
_BY_GRAVITY = np.array([0.75, 0.9, 1.0])
_AT_OPENING, _NOT_NEW, _UNNAMED, _PICKED = 0.4, 0.85, 0.9, 0.7


@dataclass(frozen=True, eq=False)
class Incident:
    form: str
    column: str | None  # None is for the whole log
    items: tuple[int, ...]  # its lines have any of these
    lines: Ints
    total: int  # the lines that it is picked from
    weight: float  # from 0 up
    usual: float | None = None  # what it is held against; see docs/logs.md
    log_p: float = nan
    log_tests: float = 0
    is_lasting: bool = False  # it goes on until the log ends


class Search:
    def __init__(self, lines: Lines, alpha: float) -> None:
        self.lines, self.alpha = lines, alpha
        templates = list(lines.groups("template"))
        self.rare = [(item, own) for item, own in templates if len(own) < FEWEST]
        self.subjects: list[tuple[str | None, tuple[int, ...]]] = [(None, ())]
        self.subjects += [("template", (item,)) for item, own in templates if len(own) >= FEWEST]
        for column in (*PLACES, *PEOPLE, "level"):
            commonest = islice(lines.groups(column), _MOST_VALUES)
            self.subjects += [(column, (item,)) for item, own in commonest if len(own) >= FEWEST]

    def incidents(self) -> list[Incident]:
        """Give them all, the weightiest first. Some are one thing seen in several ways."""
        found = [*self._failures(), *self._rare()]
        if len(self.lines.times):
            crowded = [one for subject in self.subjects for one in self._bursts(*subject)]
            rare = tuple(item for item, _ in self.rare)
            # Rare messages are picked for being in the burst, which flatters it.
            each = self._bursts("template", rare) if rare else ()
            crowded += (replace(one, weight=one.weight * _PICKED) for one in each)
            found += [*crowded, *self._together(crowded)]
            found += (one for subject in self.subjects for one in self._silences(*subject))
        return sorted(found, key=lambda one: -one.weight)

    def _log_tests(self, n_lines: int) -> float:
        """A window may start and end at any two lines of any subject."""
        return log(len(self.subjects) + 1) + 2 * log(n_lines + 1)

    def _bursts(self, column: str | None, items: Sequence[int]) -> Iterator[Incident]:
        lines, clock = self.lines, self.lines.clock
        own = lines.timed(lines.having(column, items))
        log_tests = self._log_tests(len(own))
        for window in bursts(clock[own], 0, clock[-1], log_tests - log(self.alpha)):
            inside = own[window.first : window.stop]
            present = np.unique(lines.ids[column][inside]).tolist() if column else []
            span = lines.times[inside[[0, -1]]]
            if one := self._burst(column, present, *span, -window.log_ratio, log_tests):
                yield one

    def _burst(
        self, column: str | None, items: Sequence[int], start: float, end: float,
        log_p: float, log_tests: float,
    ) -> Incident | None:  # fmt: skip
        """Hold a stretch against the subject's other stretches, and a person against others."""
        lines, clock = self.lines, self.lines.clock
        own = lines.timed(lines.having(column, items))
        times = lines.times[own]
        first, stop = times.searchsorted(start), times.searchsorted(end, "right")
        inside, others = own[first:stop], np.concatenate([times[:first], times[stop:]])
        share = (clock[inside[-1]] - clock[inside[0]] + TICK) / (clock[-1] + TICK)
        place = lines.times.searchsorted(start)
        before = clock[place] / (clock[-1] + TICK)
        is_opening = min(place / len(clock), before) < _OPENING
        faster = len(inside) * (1 - share) / ((len(others) + 1) * share)
        if faster < _TIMES or share > _TIMES * before + _LONG:
            return None
        rivals = busiest(others, end - start, _RIVALS)
        habit = float(np.mean(rivals[: max(int(1 / share) - 1, 1)]))
        if column in PEOPLE:  # everyone comes in a burst
            peers = [len(some) for _, some in islice(lines.groups(column), _RIVALS + 1)]
            habit = max(habit, peers[-1] if len(peers) > _RIVALS else 0)
        if habit > _HABIT * len(inside):
            return None
        is_new = not (first or is_opening)
        # Whether a burst took a second or a minute hardly matters to a reader.
        briefest = min(_BRIEF / (clock[-1] + TICK), _LONG / 4)
        weight = log(len(inside) / 2) * log(faster * min(share / briefest, 1) + 1)
        weight *= (1 - habit / len(inside)) ** 2
        weight *= _BY_GRAVITY[lines.gravity[inside]].mean() * _UNNAMED ** (column != "template")
        weight *= _AT_OPENING**is_opening * _NOT_NEW ** (not is_new)
        gap = (end - start) / (len(inside) - 1)
        is_lasting = stop == len(own) and lines.times[-1] - end <= _TIMES * gap
        return Incident(
            "new" if is_new else "burst", column, tuple(items), inside, len(own), weight,
            rivals[0], log_p, log_tests, bool(is_lasting),
        )  # fmt: skip

    def _together(self, found: Sequence[Incident]) -> Iterator[Incident]:
        """Messages that come and go at the same time are one incident."""
        left = sorted((one for one in found if one.column == "template"), key=lambda a: -a.weight)
        spans = np.array([self.span(one) for one in left]).reshape(-1, 2)
        is_free, is_new = np.ones(len(left), bool), np.array([one.form == "new" for one in left])
        for place, leader in enumerate(left):
            if not is_free[place]:
                continue
            joins = (
                is_free & (is_new == is_new[place]) & (self._overlap(spans, spans[place]) >= _SAME)
            )
            is_free &= ~joins
            items = sorted({item for other in np.flatnonzero(joins) for item in left[other].items})
            if len(items) > len(leader.items):
                span = spans[joins, 0].min(), spans[joins, 1].max()
                if one := self._burst("template", items, *span, leader.log_p, leader.log_tests):
                    weight = one.weight * (_PICKED if len(leader.items) > 1 else 1)
                    yield replace(one, weight=max(weight, np.nextafter(leader.weight, inf)))

    def _silences(self, column: str | None, items: Sequence[int]) -> Iterator[Incident]:
        lines = self.lines
        own = lines.timed(lines.having(column, items))
        if len(own) < _STEADY or column in (*PEOPLE, "level"):
            return
        times = lines.times[own]
        gaps = np.diff(times, append=lines.times[-1])
        longest = np.argsort(-gaps, kind="stable")[: _RIVALS + 1]
        # The more gaps stand apart from the rest, the further they must, or they are a habit.
        sizes = gaps[longest].clip(TICK)
        apart = np.flatnonzero(sizes[:-1] >= _TIMES * np.arange(1, len(sizes)) * sizes[1:])
        n_silences = apart.max(initial=-1) + 1
        for place in longest[:n_silences].tolist():
            gap, rest = gaps[place], lines.times[-1] - times[0] + TICK - gaps[place]
            # What was heard for a moment has not fallen silent. Nor has a log with a wrong date.
            if not (2 * rest > gap if column else _STEADY <= place + 1 <= len(own) - _STEADY):
                continue
            missed, usual = min(len(own) * gap / rest, len(own)), sizes[n_silences]
            weight = log(max(missed / 2, 1)) * log(min(gap / usual, 1e3))
            # Nobody misses a failure.
            weight *= _BY_GRAVITY[1] * (1 - lines.gravity[own].mean() / 2) * _PICKED ** bool(column)
            first, stop = (
                times.searchsorted(times[place]),
                times.searchsorted(times[place] + gap, "right"),
            )
            yield Incident(
                "silence", column, tuple(items), own[first:stop], len(own), weight,
                usual, (len(own) - 1) * log(rest / (rest + gap)),
                self._log_tests(len(own)), place == len(own) - 1,
            )  # fmt: skip

    def _failures(self) -> Iterator[Incident]:
        """One address or user has many of the failures that name any, and few other lines."""
        lines, fails = self.lines, self.lines.gravity == 2
        for column in (name for name in PEOPLE if name in lines.ids):
            ids = lines.ids[column]
            counts = np.bincount(ids[fails & (ids >= 0)], minlength=1)
            item, total = int(counts.argmax()), int(counts.sum())
            others = ids[~fails & (ids >= 0)]
            share, usual = (
                counts[item] / max(total, 1),
                np.mean(others == item) if len(others) else 0,
            )
            is_ahead = counts[item] >= 2 * np.sort(counts)[:-1].max(initial=0) and share > 2 * usual
            is_alone = not np.any((ids != item) & (ids >= 0))
            if (
                counts[item] >= _MANY_FAILURES
                and share >= _MOST_FAILURES
                and is_ahead
                and not is_alone
            ):
                weight = log(counts[item] / 2) * 6 * (share - usual)
                own = np.flatnonzero(fails & (ids == item))
                yield Incident("failures", column, (item,), own, total, weight, float(usual))

    def _rare(self) -> Iterator[Incident]:
        """A rare message matters if it is grave, or if few others are rare."""
        gravity = np.array([self.lines.gravity[own].max() for _, own in self.rare], int)
        as_grave = np.bincount(gravity, minlength=3)[::-1].cumsum()[::-1]
        for (item, own), grave in zip(self.rare, gravity.tolist(), strict=True):
            if self.lines.n >= _STEADY * len(own):
                weight = (
                    (0.2, 0.5, 1)[grave] * log(self.lines.n / len(own)) / as_grave[grave] ** 0.7
                )
                yield Incident("rare", "template", (item,), own, self.lines.n, weight)

    def span(self, one: Incident) -> tuple[float, float]:
        """Give its first and its last time, or NaN."""
        times, own = self.lines.times, self.lines.timed(one.lines)
        if not len(own):
            return nan, nan
        return times[own[0]], times[-1 if one.form == "silence" and one.is_lasting else own[-1]]

    def folded(self, found: Sequence[Incident], most: int) -> list[Incident]:
        """Keep the first of those that have mostly the same lines or, if silent, the same time."""
        kept, silent = list[Incident](), list[tuple[float, float]]()
        is_told = np.zeros(self.lines.n, bool)
        for one in found:
            if one.form == "silence":
                span = self.span(one)
                if (self._overlap(np.array(silent).reshape(-1, 2), np.array(span)) >= _SAME).any():
                    continue
                silent.append(span)
            elif is_told[one.lines].mean() >= _SAME:
                continue
            elif one.form != "failures":  # whose lines may have a burst among them
                is_told[one.lines] = True
            kept.append(one)
            if len(kept) == most:
                break
        return kept

    def _overlap(self, spans: Floats, span: Floats) -> Floats:
        """Give the share of their time that each span has in common with one."""
        slack = np.clip(self.lines.clock[-1] / 500, *_SLACK)
        both = np.minimum(spans[:, 1], span[1]) - np.maximum(spans[:, 0], span[0])
        either = np.maximum(spans[:, 1], span[1]) - np.minimum(spans[:, 0], span[0])
        return np.asarray((both + slack) / (either + slack))
