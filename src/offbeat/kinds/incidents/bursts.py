"""Stretches in which a subject's lines are crowded. One with no such line before it is new."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from math import inf, log

import numpy as np

from offbeat.data.logs import PEOPLE
from offbeat.kinds.incidents.incident import BY_GRAVITY, RIVALS, TIMES, Incident, Subject, coincide
from offbeat.kinds.incidents.lines import Lines
from offbeat.kinds.incidents.windows import FEWEST, TICK, busiest, crowded

_OPENING = 0.02  # of the lines or the time. Every message is new at the start of a log
_LONG = 0.1  # of the time. A longer burst needs a quiet time before it, to be held against
_BASELINE = 500  # lines outside a burst show what is usual, however large it is
_BRIEF = 60  # seconds. Whether a burst took one or all of them hardly matters to a reader
_HABIT = 0.4  # of a burst's lines. If other stretches have more, it is a habit
# What a weight is multiplied by. Rare messages are picked for being in a burst, which flatters it.
_AT_OPENING, _NOT_NEW, _NO_MESSAGE, _PICKED, _ROUTINE = 0.4, 0.85, 0.9, 0.7, 0.6


def bursts_of(
    subject: Subject, lines: Lines, log_subjects: float, alpha: float
) -> Iterator[Incident]:
    own = lines.timed(lines.having(*subject))
    log_tests = log_subjects + 2 * log(len(own) + 1)  # a window may start and end at any line
    for window in crowded(lines.clock[own], 0, lines.clock[-1], log_tests - log(alpha)):
        inside = own[window.first : window.stop]
        present = np.unique(lines.ids[subject.column][inside]).tolist() if subject.column else []
        start, end = lines.times[inside[[0, -1]]]
        if one := _judged(subject._replace(items=tuple(present)), lines, start, end):
            yield replace(one, log_p=-window.log_ratio, log_tests=log_tests)


def together(found: Sequence[Incident], lines: Lines) -> Iterator[Incident]:
    """Messages that come and go at the same time are one incident."""
    left = [one for one in found if one.subject.column == "template"]
    left.sort(key=lambda one: -one.weight)
    spans = np.array([one.span(lines) for one in left])
    is_free, is_new = np.ones(len(left), bool), np.array([one.form == "new" for one in left])
    for place, leader in enumerate(left):
        if not is_free[place]:
            continue
        joins = is_free & (is_new == is_new[place]) & coincide(spans, spans[place], lines)
        for other in np.flatnonzero(joins):
            joins[other] = not (
                leader.hides(left[other], lines) or left[other].hides(leader, lines)
            )
        is_free &= ~joins
        items = sorted(
            {item for other in np.flatnonzero(joins) for item in left[other].subject.items}
        )
        subject, start, end = (
            Subject("template", tuple(items)),
            spans[joins].min(),
            spans[joins].max(),
        )
        if subject != leader.subject and (one := _judged(subject, lines, start, end)):
            weight = max(one.weight, np.nextafter(leader.weight, inf))
            yield replace(one, weight=weight, log_p=leader.log_p, log_tests=leader.log_tests)


def _judged(subject: Subject, lines: Lines, start: float, end: float) -> Incident | None:
    """Hold a stretch against the subject's other stretches, and a person against other people."""
    clock, own = lines.clock, lines.timed(lines.having(*subject))
    times, length = lines.times[own], clock[-1] + TICK
    first, stop = times.searchsorted(start), times.searchsorted(end, "right")
    inside, others = own[first:stop], np.concatenate([times[:first], times[stop:]])
    before, share = (
        clock[inside[0]] / length,
        (clock[inside[-1]] - clock[inside[0]] + TICK) / length,
    )
    faster = len(inside) * (1 - share) / ((len(others) + 1) * share)
    if faster < TIMES or share > TIMES * before + _LONG:
        return None
    # Plain lines that fill the log, or a working day of it, are its traffic.
    n_outside = len(clock) - np.ptp(lines.times.searchsorted([start, end + TICK]))
    is_plain = lines.gravity[inside].mean() < 0.5
    if is_plain and (n_outside < min(len(clock) / 4, _BASELINE) or (share > _LONG and first)):
        return None
    rivals = busiest(others, end - start, RIVALS)
    habit = float(np.mean(rivals[: max(int(1 / share) - 1, 1)]))  # of as many as there is room for
    if subject.column in PEOPLE:  # everyone comes in a burst
        peers = [len(some) for _, some in islice(lines.groups(subject.column), RIVALS, RIVALS + 1)]
        habit = max([habit, *peers])
    if max(habit, rivals[0] * is_plain) > _HABIT * len(inside):
        return None

    is_opening = min(lines.times.searchsorted(start) / len(clock), before) < _OPENING
    is_new, is_picked = not (first or is_opening), len(own) < FEWEST * len(subject.items)
    faster *= min(share / min(_BRIEF / length, _LONG / 4), 1)
    weight = log(len(inside) / 2) * log(faster + 1) * (1 - habit / len(inside)) ** 2
    weight *= BY_GRAVITY[lines.gravity[inside]].mean() * _PICKED**is_picked
    weight *= _AT_OPENING**is_opening * _NOT_NEW ** (not is_new)
    weight *= _ROUTINE ** (is_plain and share > _LONG) * _NO_MESSAGE ** (
        subject.column != "template"
    )
    is_lasting = stop == len(own) and lines.times[-1] - end <= TIMES * (end - start) / len(inside)
    form = "new" if is_new else "burst"
    return Incident(form, subject, inside, len(own), weight, rivals[0], is_lasting=bool(is_lasting))
