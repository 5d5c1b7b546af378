"""A placeholder: a spike that stands apart from its column, as -999, a length of 0 or a cap do."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from offbeat.constraints.cells import TypedCells, parsed, written
from offbeat.constraints.constraint import (
    MOST_BROKEN,
    Constraint,
    Inspection,
    Proposal,
    far_more,
    is_significant,
)
from offbeat.constraints.profile import Profile
from offbeat.data.arrays import Bools, Floats, Ints
from offbeat.data.bins import FEW
from offbeat.data.durations import DAY
from offbeat.stats.basket_sizes import log_poisson_tail
from offbeat.text.wording import counted, listed

# What people and programs write for "unknown". Such a value needs no spike, only to stand apart.
_CUSTOMARY = (
    r"-?9+([6-9]|\.9+)|-[19]|-?(7{2,}|8{2,})|0|(0001|1753|1800|1899|1900|1970|2099|2999|9999)-.*"
)
_ENDS = 3  # values at each end of a column that are tried, since there may be 98 as well as 99
_NEIGHBOURS = 3  # values that say what count to expect at the end of a column
_FEWEST = 3  # rows: a value in one or two is an outlier
_ROUGHNESS = 5  # a cap stands out by this many times as much as the column's values usually do
_CLEAR = 1 / 6  # of the median: a column that comes closer to 0 may well reach it
CODE, CAP = "code", "cap"


class Placeholder(Constraint):
    """The `given` value in any of its columns: a code for unknown, or a cap on higher values."""

    form, is_rule, relations = "placeholder", False, (CODE, CAP)

    @classmethod
    def proposals(cls, profile: Profile) -> Iterator[Proposal]:
        found: list[Proposal] = []
        for name in profile.measures:
            for place, relation, usual in _spikes(profile, name):
                one = cls(
                    (name,),
                    name,
                    relation,
                    written(profile, name, profile.coded(name).first_row[place]),
                )
                found.append(Proposal(one, one.inspect(profile), usual))
        # One cause can put the same code in several columns of a row.
        found = [proposal for proposal in found if proposal.constraint.stands(proposal.seen)]
        found.sort(key=lambda proposal: -proposal.seen.count)
        while found:
            first, seen, expected = found.pop(0)
            same = [
                other
                for other in found
                if (other.constraint.given, other.constraint.relation)
                == (first.given, first.relation)
                and 2 * np.isin(other.seen.rows, seen.rows).sum() > len(other.seen.rows)
                and 2 * seen.count < profile.n_rows
            ]
            found = [other for other in found if not any(other is one for one in same)]
            merged = replace(
                first, columns=(*first.columns, *(one.constraint.columns[0] for one in same))
            )
            yield Proposal(merged, merged.inspect(profile), None if same else expected)

    def stands(self, seen: Any) -> bool:
        return bool(seen.count >= _FEWEST)

    def inspect(self, cells: TypedCells) -> Inspection:
        held = sum(cells.floats(name) == parsed(str(self.given)) for name in self.columns)
        rows = np.flatnonzero(held)
        return Inspection(len(rows), len(rows), rows, np.asarray(held, float)[rows], lambda _: "")

    def faults(self, cells: TypedCells, rows: Ints) -> dict[str, Bools]:
        return {name: cells.floats(name)[rows] == parsed(str(self.given)) for name in self.columns}

    def statement(self, counts: Mapping[str, Any]) -> str:
        text = f"{listed(self.columns, 'or')} is {self.given} in {counted(counts['count'], 'row')}"
        if "verdict" in counts:  # nothing more is known of new rows
            return f"{text}."
        if self.relation == CODE:
            their = "their" if self.columns[1:] else "its"
            guess = " That may be a code for unknown." if self.given != "0" else ""
            return f"{text}, which stands apart from {their} other values.{guess}"
        beside = (
            counts["expected"]
            and f", against about {max(round(counts['expected']), 1):,} for each value just below"
        )
        return f"{text}{beside or ''}. It is never higher, so that may be a cap."


def codes_in(found: Sequence[Proposal]) -> dict[str, list[float]]:
    """Give, by column, the customary codes for unknown. Formulas and orders pass over them."""
    codes: dict[str, list[float]] = {}
    for one, _, _ in found:
        if one.relation == CODE and re.fullmatch(_CUSTOMARY, str(one.given)):
            for name in one.columns:
                codes.setdefault(name, []).append(parsed(str(one.given)))
    return codes


def _spikes(profile: Profile, name: str) -> Iterator[tuple[int, str, float]]:
    """Give the place of each placeholder among the column's values, its sort, and a usual count."""
    values, (_, counts, first_row) = profile.distinct(name), profile.coded(name)
    n_tests, rest = 2 * _ENDS * len(profile.names), np.arange(len(values))

    def is_customary(place: int) -> bool:
        return bool(re.fullmatch(_CUSTOMARY, written(profile, name, first_row[place])))

    # 0 is often a true amount. The date that counts as 0, 1970-01-01, is not.
    is_day = profile.is_date(name) and values[-1] > DAY
    zero = None if is_day else next(iter(np.flatnonzero(values == 0)), None)
    is_share = values[0] >= 0 and values[-1] == 1  # which can be no higher, so 1 is no cap
    for is_top in (False, True):  # `rest` starts from the end in question
        for n in range(min(_ENDS, len(rest) - 2), 0, -1):
            ends, others = rest[:n].tolist(), rest[n:]
            are_codes = n == 1 or all(is_customary(place) and place != zero for place in ends)
            sort = is_customary(ends[-1]), ends[-1] == zero
            if are_codes and _stands_apart(values, counts, ends[-1], others, *sort):
                usual, rest = float(counts[others[:_NEIGHBOURS]].mean()), others
                for place in ends:
                    is_spike = far_more(counts[place], usual, n_tests) and not is_share
                    if is_customary(place) or is_spike:
                        yield place, CAP if is_top and not is_customary(place) else CODE, usual
                break
        rest = rest[::-1]
    if len(rest) > FEW and not profile.is_date(name):
        least, usual = rest[0], float(counts[rest[1 : 1 + _NEIGHBOURS]].mean())
        is_seldom = counts[least] <= MOST_BROKEN * counts.sum()
        is_clear = values[rest[1]] >= 1.5 * _CLEAR * values[rest[len(rest) // 2]]
        is_apart = values[least] == 0 and (is_clear or far_more(counts[least], usual, n_tests))
        if is_apart and is_seldom and _ends_short_of_zero(values[rest[1:]], counts[rest[1:]]):
            yield least, CODE, usual
        is_highest = rest[-1] == len(values) - 1 or is_customary(len(values) - 1)
        if is_highest and not is_share and (expected := _cap_expectation(counts[rest], n_tests)):
            yield rest[-1], CAP, expected


def _ends_short_of_zero(values: Floats, counts: Ints) -> bool:
    """Whether nearly all these rising values keep well clear of 0, unlike rainfall or a count."""
    shares = counts.cumsum() / counts.sum()
    percentiles = values[shares.searchsorted(np.array([1, *range(5, 51, 5)]) / 100)]
    lowest, median = percentiles[[0, -1]]
    # Hours of 6, 12 and 18 keep clear of 0 only by their usual step.
    is_step = 10 * counts.max() > counts.sum() and lowest <= 1.5 * np.diff(percentiles).max()
    return bool(lowest >= _CLEAR * median and not is_step)


def _stands_apart(
    values: Floats, counts: Ints, place: int, rest: Ints, is_customary: bool, is_zero: bool
) -> bool:
    """Whether a gap parts a value from the `rest` of the column, which is given nearest first."""
    value, up_to = values[place], counts[rest].cumsum()
    if is_customary and value < 0 <= values[rest[0]] <= values[rest[-1]]:  # no other is negative
        is_scale = len(rest) <= FEW and values[rest[0]] - value <= np.diff(values[rest]).max()
        return not is_scale and (value < -1 or values[rest[-1]] > FEW)
    is_often = counts[place] > up_to[-1]
    if (is_zero or not is_customary) and (len(rest) <= FEW or is_often):
        return False  # one of a few prices, say, or an amount that most rows lack
    if is_zero and values[rest[0]] > 0 and not _ends_short_of_zero(values[rest], counts[rest]):
        return False
    # A few rows in the gap, such as typos, do not close it.
    hundredth = up_to[-1] // 100
    near, start, end = values[
        rest[
            up_to.searchsorted(
                [min(counts[place], hundredth), hundredth, up_to[-1] - hundredth - 1], "right"
            )
        ]
    ]
    width = abs(end - start) or abs(values[rest[-1]] - values[rest[0]])
    return bool(2 * abs(near - value) >= width * (1 if len(rest) > FEW else 4))


def _cap_expectation(counts: Ints, n_tests: int) -> float | None:
    """If the highest value piles up, give the count that the values below it lead one to expect."""
    below = counts[-1 - _NEIGHBOURS : -1].astype(float)
    expected = max(below.mean(), below[-1] * min(below[-1] / below[0], 3) ** 0.5)  # follow a rise
    logs = np.log(counts[:-1])
    roughness = float(np.quantile(np.abs(logs[1:-1] - (logs[:-2] + logs[2:]) / 2), 0.68))
    # The neighbours' mean is itself uncertain, so the test takes a high value for it.
    high = np.array([expected + 2 * math.sqrt(expected / _NEIGHBOURS)])
    log_p = log_poisson_tail(counts[-1:], high, upper=True)[0]
    is_spike = math.log(counts[-1] / expected) >= max(math.log(2), _ROUGHNESS * roughness)
    return float(below.mean()) if is_spike and is_significant(log_p, n_tests) else None
