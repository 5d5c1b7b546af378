"""Propose the incidents of a log, and say how much each matters."""

from collections.abc import Iterator
from itertools import islice
from math import log

import numpy as np

from offbeat.data.arrays import Floats
from offbeat.data.logs import PEOPLE, PLACES
from offbeat.kinds.incidents.bursts import bursts_of, together
from offbeat.kinds.incidents.incident import RIVALS, TIMES, Incident, Subject
from offbeat.kinds.incidents.lines import Lines
from offbeat.kinds.incidents.windows import FEWEST, TICK

_MOST_VALUES = 50  # of a column other than the template, whose lines are followed in time
_STEADY = 20  # lines show a rhythm, whose end is a silence
_SHORTEST = 10  # seconds of a silence
_MANY_FAILURES, _MOST_FAILURES = 10, 0.25  # of one address or user: their number, and their share
_RARE = np.array([0.2, 0.5, 1])  # of a rare message's weight: if plain, a warning or a failure


def incidents_in(lines: Lines, alpha: float) -> list[Incident]:
    """Give them all. Some are one thing seen in several ways."""
    found = [*_failures(lines), *_rare(lines)]
    if not len(lines.times):
        return found
    subjects = [Subject()]
    for column in lines.ids:
        commonest = islice(lines.groups(column), None if column == "template" else _MOST_VALUES)
        subjects += [Subject(column, (item,)) for item, own in commonest if len(own) >= FEWEST]
    log_subjects = log(len(subjects) + 1)
    for subject in subjects:
        found += _silences(subject, lines, log_subjects)
    if rare := tuple(item for item, own in lines.groups("template") if len(own) < FEWEST):
        subjects.append(Subject("template", rare))
    bursts = [one for subject in subjects for one in bursts_of(subject, lines, log_subjects, alpha)]
    return [*found, *bursts, *together(bursts, lines)]


def _silences(subject: Subject, lines: Lines, log_subjects: float) -> Iterator[Incident]:
    own = lines.timed(lines.having(*subject))
    if len(own) < _STEADY or subject.column not in (None, "template", *PLACES):
        return
    times = lines.times[own]
    gaps = np.diff(times, append=lines.times[-1])
    longest = np.argsort(-gaps, kind="stable")[: RIVALS + 1]
    # The more gaps stand apart from the rest, the further they must, or they are a habit.
    sizes = gaps[longest].clip(TICK)
    apart = np.flatnonzero(sizes[:-1] >= TIMES * np.arange(1, len(sizes)) * sizes[1:])
    n_silences = apart.max(initial=-1) + 1
    for place in longest[:n_silences].tolist():
        gap, rest = gaps[place], lines.times[-1] - times[0] + TICK - gaps[place]
        if gap < _SHORTEST:
            break
        # What was heard for a moment has not fallen silent. Nor has a log with a wrong date.
        if not (2 * rest > gap if subject.column else _STEADY <= place + 1 <= len(own) - _STEADY):
            continue
        missed, usual = min(len(own) * gap / rest, len(own)), sizes[n_silences]
        weight = (
            log(max(missed / 2, 1)) * log(min(gap / usual, 1e3)) * (0.6 if subject.column else 0.9)
        )
        weight *= 1 - lines.gravity[own].mean() / 2  # nobody misses a failure
        ends = own[
            times.searchsorted(times[place]) : times.searchsorted(times[place] + gap, "right")
        ]
        log_p = (len(own) - 1) * log(rest / (rest + gap)) * _regularity(gaps[gaps <= usual])
        log_tests = log_subjects + log(len(own))
        is_lasting = place == len(own) - 1
        yield Incident(
            "silence", subject, ends, len(own), weight, usual, log_p, log_tests, is_lasting
        )


def _regularity(gaps: Floats) -> float:
    """Give the shape of a gamma distribution: 1 for chance times, and more for a timer's."""
    return float(np.clip(gaps.mean() ** 2 / (gaps.var() + TICK), 1, _STEADY))


def _failures(lines: Lines) -> Iterator[Incident]:
    """One address or user has many of the failures that name any, and few of the other lines."""
    fails = lines.gravity == 2
    for column in (name for name in PEOPLE if name in lines.ids):
        ids = lines.ids[column]
        counts, others = np.bincount(ids[fails & (ids >= 0)], minlength=2), ids[~fails & (ids >= 0)]
        item, total, (second, first) = int(counts.argmax()), int(counts.sum()), np.sort(counts)[-2:]
        share, usual = first / max(total, 1), float(np.mean(others == item)) if len(others) else 0.0
        is_many = first >= max(_MANY_FAILURES, 2 * second) and share >= max(
            _MOST_FAILURES, 2 * usual
        )
        if is_many and np.any((ids != item) & (ids >= 0)):
            own, weight = (
                np.flatnonzero(fails & (ids == item)),
                6 * log(first / 2) * (share - usual),
            )
            yield Incident("failures", Subject(column, (item,)), own, total, weight, usual)


def _rare(lines: Lines) -> Iterator[Incident]:
    """A rare message matters if it is grave, or if few others are rare."""
    rare = [(item, own) for item, own in lines.groups("template") if len(own) < FEWEST]
    gravity = np.array([lines.gravity[own].max() for _, own in rare], int)
    n_as_grave = np.bincount(gravity, minlength=len(_RARE))[::-1].cumsum()[::-1]
    for (item, own), grave in zip(rare, gravity.tolist(), strict=True):
        if lines.n >= _STEADY * len(own):
            weight = _RARE[grave] * log(lines.n / len(own)) / n_as_grave[grave] ** 0.7
            yield Incident("rare", Subject("template", (item,)), own, lines.n, weight)
