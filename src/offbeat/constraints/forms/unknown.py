"""Unknowns with a pattern: columns that go missing together, or exactly where a condition holds."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from offbeat.constraints.cells import TypedCells, parsed, written
from offbeat.constraints.constraint import (
    MOST_BROKEN,
    Constraint,
    Inspection,
    Proposal,
    is_significant,
)
from offbeat.constraints.profile import Profile
from offbeat.data.arrays import Bools, Ints
from offbeat.stats.significance import log_p_values
from offbeat.text.wording import counted, listed

_SCREENED = 200  # rows of each side, on which every column is tried as the condition
_TOGETHER, _KNOWN = "together", "known"


class Unknown(Constraint):
    """With the relation "together", the other columns are unknown wherever the first is.

    With any other, they are unknown exactly where the last is "known", or has that relation to
    the `given` value.
    """

    form, is_rule = "unknown", False
    widths, relations = (2, math.inf), (_TOGETHER, _KNOWN, "=", "!=", "<=", ">=")

    @classmethod
    def proposals(cls, profile: Profile) -> Iterator[Proposal]:
        alike: dict[bytes, list[str]] = {}
        for name in profile.names:
            if 0 < profile[name].null_count() < profile.n_rows:
                alike.setdefault(np.packbits(profile.is_unknown(name)).tobytes(), []).append(name)
        bits = np.array([np.frombuffer(key, np.uint8) for key in alike])
        groups, conditions = list(alike.values()), _Conditions(profile)
        for place, names in enumerate(groups):
            others = [name for i in _unknown_too(profile, bits, place) for name in groups[i]]
            where = conditions.best(names)
            found = [cls((*names, where[0]), names[0], *where[1:])] if where else []
            if len(others) > (len(names) if where else 1):
                found.append(cls(tuple(dict.fromkeys([*names, *others])), names[0], _TOGETHER))
            for one in found:
                if one.stands(seen := one.inspect(profile)):
                    yield Proposal(one, seen, None)

    def marks(self, cells: TypedCells) -> tuple[Bools, Bools]:
        """Mark the rows that have all that it puts together, and those that should."""
        names = self.columns if self.relation == _TOGETHER else self.columns[:-1]
        unknown = np.array([cells.is_unknown(name) for name in names])
        if self.relation == _TOGETHER:
            return np.asarray(unknown.all(axis=0)), unknown[0]
        is_met = holds(cells, self.columns[-1], str(self.relation), str(self.given))
        return unknown.all(axis=0) & is_met, unknown.any(axis=0) | is_met

    def inspect(self, cells: TypedCells) -> Inspection:
        every, some = self.marks(cells)
        rows = np.flatnonzero(every)
        return Inspection(
            len(rows), int((some & ~every).sum()), rows, np.zeros(len(rows)), lambda _: ""
        )

    def statement(self, counts: Mapping[str, Any]) -> str:
        rows, broken = counted(counts["count"], "row"), counts["broken_count"]
        if self.relation == _TOGETHER:
            which = f"{counts['count']:,} of the" if broken else "all"
            lacking = counted(counts["count"] + broken, "row")
            subject, first = listed(self.columns), self.columns[0]
            return f"{subject} are unknown together, in {which} {lacking} with no {first}."
        *names, last = self.columns
        subject = f"{listed(names)} {'are' if names[1:] else 'is'} unknown"
        condition = f"a known {last}"
        if self.relation != _KNOWN:
            words = {"=": "", "!=": "other than ", "<=": "at most ", ">=": "at least "}
            given = repr(self.given) if math.isnan(parsed(str(self.given))) else self.given
            condition = f"{last} {words[str(self.relation)]}{given}"
        if broken:
            return (
                f"{subject} in {rows} with {condition}; {broken:,} more have only one of the two."
            )
        return f"{subject} in exactly the {rows} with {condition}."


def _unknown_too(profile: Profile, bits: Ints, place: int) -> list[int]:
    """Give the patterns of unknowns that cover this one, far beyond chance. It is among them."""
    totals, both = (
        np.bitwise_count(x).sum(axis=1, dtype=np.int64) for x in (bits, bits & bits[place])
    )
    own, n_tests = int(totals[place]), len(profile.names) ** 2
    covering = np.flatnonzero(own - both <= MOST_BROKEN * own)
    log_p = log_p_values(both[covering], np.array(own), totals[covering], np.array(profile.n_rows))
    expected_misses = own * (1 - totals[covering] / profile.n_rows)
    is_beyond = 5 * (own - both[covering]) <= expected_misses
    return [
        int(i)
        for i, p, ok in zip(covering, log_p, is_beyond, strict=True)
        if ok and is_significant(p, n_tests)
    ]


def holds(cells: TypedCells, name: str, relation: str, given: str) -> Bools:
    if relation == _KNOWN:
        return ~cells.is_unknown(name)
    if cells.is_text(name):
        same = cells[name] == given
        if cells.columns[name].ignores_case:  # another file may have settled on another case
            same = cells[name].str.to_lowercase() == given.lower()
        return (same if relation == "=" else ~same).fill_null(False).to_numpy()
    values, edge = cells.floats(name), parsed(given)
    holds = {"=": values == edge, "!=": values != edge, "<=": values <= edge, ">=": values >= edge}
    return np.asarray(holds[relation] & ~np.isnan(values))


class _Conditions:
    """Finds the condition on one column that best picks out some rows."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.names = [name for name in profile.names if name in profile.mined]

    def best(self, names: list[str]) -> tuple[str, str, str | None] | None:
        """Give a column, a relation and a value that hold just where these are unknown."""
        profile, unknown = self.profile, self.profile.is_unknown(names[0])
        rows, n_unknown = np.flatnonzero(unknown), int(unknown.sum())
        sides = [np.flatnonzero(side) for side in (unknown, ~unknown)]
        sides = [side[:: max(len(side) // _SCREENED, 1)] for side in sides]
        found = []
        for name in self.names:
            coded = profile.coded(name)
            if name not in names and len(coded.counts) > 1 and _may_separate(coded.codes, *sides):
                inside = np.bincount(coded.codes[rows] + 1, minlength=len(coded.counts) + 1)[1:]
                found += [
                    (*one, name) for one in _fits(inside, coded.counts, profile.is_text(name))
                ]
        if not found:
            return None
        gain, relation, value, both, total, name = max(found, key=lambda one: one[0])
        n_tests = len(profile.names) * sum(4 * len(profile.coded(one).counts) for one in self.names)
        log_p = log_p_values(
            np.array([both]), np.array(n_unknown), np.array(total), np.array(profile.n_rows)
        )
        # Where nearly all rows are unknown, the few others must be told apart too.
        is_sharp = n_unknown - gain <= MOST_BROKEN * min(n_unknown, profile.n_rows - n_unknown)
        if not (is_sharp and is_significant(log_p[0], n_tests)):
            return None
        given = written(profile, name, profile.coded(name).first_row[value])
        return name, relation, None if relation == _KNOWN else given


def _may_separate(codes: Ints, unknown: Ints, known: Ints) -> bool:
    """Whether the middle half of one side's values has few of the other side's among them."""
    for own, other in ((codes[unknown], codes[known]), (codes[known], codes[unknown])):
        own = np.sort(own)
        low, high = own[len(own) // 4], own[3 * len(own) // 4]
        if np.count_nonzero((other >= low) & (other <= high)) <= 2 * MOST_BROKEN * len(other):
            return True
    return False


def _fits(inside: Ints, totals: Ints, is_text: bool) -> Iterator[tuple[int, str, int, int, int]]:
    """Give each relation's best value: its gain, the relation, the value, its hits and its rows.

    `inside` and `totals` count each value's rows: those to pick out, and all.
    """
    picks = {
        _KNOWN: (inside.sum(keepdims=True), totals.sum(keepdims=True)),  # first, to win a tie
        "=": (inside, totals),
        "!=": (inside.sum() - inside, totals.sum() - totals),
    }
    if not is_text:
        picks["<="] = inside.cumsum(), totals.cumsum()
        picks[">="] = inside[::-1].cumsum()[::-1], totals[::-1].cumsum()[::-1]
    for relation, (hits, rows) in picks.items():
        value = int(np.argmax(2 * hits - rows))
        yield (
            int(2 * hits[value] - rows[value]),
            relation,
            value,
            int(hits[value]),
            int(rows[value]),
        )
