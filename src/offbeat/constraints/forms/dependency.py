"""An approximate functional dependency: one column decides another, as a ZIP code does its city.

Rows with one value of the determinant are a group. Its usual value is what two thirds of it have.
Two against one settles little, so there all three rows are told, and none is blamed.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from offbeat.constraints.cells import Coded, TypedCells, written
from offbeat.constraints.constraint import (
    MOST_BROKEN,
    Constraint,
    Inspection,
    Proposal,
    is_significant,
    with_exceptions,
)
from offbeat.constraints.profile import Profile
from offbeat.data.arrays import Bools, Ints
from offbeat.data.items import Subject
from offbeat.stats.basket_sizes import log_poisson_tail
from offbeat.text.wording import listed

_FIRST_PAIRS, _PAIRS = 100, 2_000  # of rows from one group, on which every other column is screened
# A determinant's values must repeat, in at least so many rows and this share of them.
_FEWEST_REPEATS, _LEAST_REPEATED = 20, 0.2
_MOST_OPEN = 0.02  # of the rows, in groups with no usual value, as where two towns share a code
_DISPERSION = 4  # χ² for each large group, up to which mistakes are even; chance alone gives 1
_MOST_DETERMINANTS = 8  # of one column. More only add to the time, since they imply each other
_NEWS = 1e12  # added to the severity of what never happened before, so that it is told first
_OBEYS, _UNDECIDED, _BROKEN = 1, 2, 3
_NAMED = 5  # columns, where a sentence has no room for more


class _Groups(NamedTuple):
    """The distinct pairs of a determinant's value and a dependent's."""

    rows: Ints  # those in which both are known
    pair_of: Ints  # for each of those rows
    # By pair:
    value: Ints  # the dependent's
    count: Ints  # type: ignore[assignment]
    size: Ints  # of its group
    usual: Ints  # the commonest pair of its group

    @classmethod
    def of(cls, determinant: Ints, dependent: Coded) -> Self:
        rows, width = (
            np.flatnonzero((determinant >= 0) & (dependent.codes >= 0)),
            max(len(dependent.counts), 1),
        )
        keys = determinant[rows].astype(np.int64) * width + dependent.codes[rows]
        pairs, pair_of, count = np.unique(keys, return_inverse=True, return_counts=True)
        _, starts, group = np.unique(pairs // width, return_index=True, return_inverse=True)
        usual = np.lexsort((-count, group))[starts]
        size = np.bincount(group, count).astype(np.int64)
        return cls(rows, pair_of, pairs % width, count, size[group], usual[group])

    @property
    def is_decided(self) -> Bools:
        return np.asarray((self.size > 1) & (3 * self.count[self.usual] >= 2 * self.size))

    @property
    def is_disputed(self) -> Bools:
        return np.asarray((self.size == 3) & (self.count[self.usual] == 2))

    @property
    def is_usual(self) -> Bools:
        return np.asarray(self.is_decided & (self.usual == np.arange(len(self.usual))))


class Dependency(Constraint):
    """Its columns are the determinant and the dependent, or in older files a column of one value.

    The determinant `also` decided some further columns in every row. In new rows it may not.
    """

    form, widths = "dependency", (1, 2)

    @classmethod
    def proposals(cls, profile: Profile) -> Iterator[Proposal]:
        n_tests = len(profile.names) ** 2
        for dependent, determinants in _screened(profile).items():
            for determinant in determinants:
                one = cls((determinant, dependent), dependent)
                groups = one._groups(profile)
                seen = one._inspect(profile, groups)
                guessed = one.stands(seen) and _beyond_guessing(groups, n_tests)
                if guessed and _is_no_accident(profile, determinant, groups, seen):
                    yield Proposal(one, seen, guessed)

    @property
    def together(self) -> tuple[str, ...]:
        return self.columns[:-1]

    def stands(self, seen: Any) -> bool:
        tested = seen.count + seen.broken_count + seen.undecided_count
        return super().stands(seen) and seen.undecided_count <= max(
            _MOST_OPEN * tested, seen.broken_count - seen.disputed_count
        )

    def _groups(self, cells: TypedCells) -> _Groups:
        *determinant, dependent = map(cells.coded, self.columns)
        return _Groups.of(
            determinant[0].codes if determinant else np.zeros(cells.n_rows, int), dependent
        )

    def inspect(self, cells: TypedCells) -> Inspection:
        each = [self, *(Dependency((self.columns[0], name), name) for name in self.also)]
        groups = [one._groups(cells) for one in each]
        seen = [one._inspect(cells, own) for one, own in zip(each, groups, strict=True)]
        return _joined(seen, groups, cells.n_rows) if self.also else seen[0]

    def _inspect(self, cells: TypedCells, groups: _Groups) -> Inspection:
        is_decided, is_usual, dependent = groups.is_decided, groups.is_usual, self.columns[-1]
        is_disputed = groups.is_disputed
        is_broken = (is_disputed | (is_decided & ~is_usual))[groups.pair_of]
        rows, pairs = groups.rows[is_broken], groups.pair_of[is_broken]
        usual = groups.usual[pairs]

        def example(i: int) -> str:
            right = cells.quoted(
                dependent, cells.coded(dependent).first_row[groups.value[usual[i]]]
            )
            alike = "".join(f" with {name} {cells.quoted(name, rows[i])}" for name in self.together)
            if not is_disputed[pairs[i]]:
                # With no determinant the one group is all the rows, and these may be just a part.
                n_others = f"{groups.count[usual[i]]:,}" if self.together else "most"
                return (
                    f"Row {cells.row(rows[i])} has {dependent} {cells.quoted(dependent, rows[i])}, "
                    f"where {n_others} others{alike} have {right}"
                )
            three = np.flatnonzero(usual == usual[i])
            if i != three[0]:  # the first row's sentence tells all three
                return ""
            [odd] = rows[three[pairs[three] != usual[i]]]
            return (
                f"Rows {listed([cells.row(row) for row in rows[three]])}{alike} disagree: "
                f"two have {dependent} {right}, and one has {cells.quoted(dependent, odd)}"
            )

        # The rows of a dispute stay together, after those that a clear majority outvotes.
        odds = groups.count[usual] / groups.count[pairs]
        firsts = np.zeros(len(groups.usual))
        firsts[usual[::-1]] = cells.numbers[rows[::-1]]
        severity = np.where(is_disputed[pairs], -firsts[usual], odds)
        count, undecided, disputed = (
            int(groups.count[own].sum())
            for own in (is_usual, ~is_decided & (groups.size > 1), is_usual & is_disputed)
        )
        return Inspection(count - disputed, len(rows), rows, severity, example, undecided, disputed)

    def likely_values(self, cells: TypedCells, rows: Ints) -> pl.Series:
        """Give the usual value of each row's group. A row that has it already gets none."""
        groups, name = self._groups(cells), self.columns[-1]
        is_wrong = (groups.is_decided & ~groups.is_usual)[groups.pair_of]
        usual = groups.value[groups.usual[groups.pair_of[is_wrong]]]
        right = dict(zip(groups.rows[is_wrong], cells.coded(name).first_row[usual], strict=True))
        each = (written(cells, name, right[row]) if row in right else None for row in rows)
        return pl.Series(each, dtype=pl.String)

    def statement(self, counts: Mapping[str, Any]) -> str:
        if len(self.columns) == 1:
            return with_exceptions(f"{self.column} has one value", counts, "where it is known")
        determinant, dependent = self.columns
        is_whole = not (counts["broken_count"] or counts["undecided_count"])
        decided = _briefly([dependent, *self.also] if is_whole else [dependent])
        text = with_exceptions(f"{determinant} decides {decided}", counts, "that can be checked")
        if undecided := counts["undecided_count"]:
            rest = f"{undecided:,} more have no usual {dependent} for their {determinant}"
            text = f"{text[:-1]}; {rest}."
        return (
            text
            if is_whole or not self.also
            else f"{text} It always decides {_briefly(self.also)}."
        )

    def subjects(self) -> list[Subject]:
        return [(name, None) for name in (*self.columns, *self.also)]


def _briefly(names: Sequence[str]) -> str:
    rest = [f"{len(names) - _NAMED + 1} other columns"]
    return listed(names if len(names) <= _NAMED else [*names[: _NAMED - 1], *rest])


def _joined(each: Sequence[Inspection], groups: Sequence[_Groups], n_rows: int) -> Inspection:
    """A row is broken if it is in any of the columns, or else undecided if it is in any."""
    states = np.zeros((len(each), n_rows), np.int8)
    for state, seen, own in zip(states, each, groups, strict=True):
        state[own.rows] = np.select([own.is_decided, own.size > 1], [_OBEYS, _UNDECIDED])[
            own.pair_of
        ]
        state[seen.rows] = _BROKEN
    worst = states.max(axis=0)
    *_, undecided, broken = np.bincount(worst, minlength=_BROKEN + 1).tolist()
    count = int(np.count_nonzero((states[0] == _OBEYS) & (worst == _OBEYS)))
    rows = np.concatenate([seen.rows for seen in each])
    firsts = np.sort(np.unique(rows, return_index=True)[1])
    starts = np.cumsum([0, *(len(seen.rows) for seen in each)])
    severity = np.concatenate([seen.severity for seen in each])[firsts] + _NEWS * (
        firsts >= starts[1]
    )

    def example(i: int) -> str:
        which = int(starts.searchsorted(firsts[i], "right")) - 1
        return each[which].example(firsts[i] - starts[which])

    n_also = int(np.count_nonzero(worst > states[0].clip(_OBEYS)))
    counts = undecided, each[0].disputed_count
    return Inspection(count, broken, rows[firsts], severity, example, *counts, also_count=n_also)


def _screened(profile: Profile) -> dict[str, list[str]]:
    """Give each column its likeliest determinants, judged on pairs of rows from one group."""
    names = [name for name in profile.names if len(profile.coded(name).counts) > 1]
    coded, rng = [profile.coded(name) for name in names], np.random.default_rng(profile.seed)
    if not names:
        return {}
    codes = np.column_stack([one.codes for one in coded])
    commonest = np.array([one.counts.argmax() for one in coded])
    found: dict[str, list[tuple[float, int, str]]] = {}
    for place, (name, own) in enumerate(zip(names, coded, strict=True)):
        repeated = own.counts[own.counts > 1].sum()
        if repeated < max(_FEWEST_REPEATS, _LEAST_REPEATED * own.counts.sum()):
            continue
        a, b = _pairs(own, rng)
        is_same = codes[a[:_FIRST_PAIRS]] == codes[b[:_FIRST_PAIRS]]
        if np.mean(is_same.all(axis=1)) > 0.9 and len(names) > 2:
            continue  # its values repeat only because whole rows do
        # A few pairs rule out most columns of a wide table.
        is_same |= (codes[a[:_FIRST_PAIRS]] < 0) | (codes[b[:_FIRST_PAIRS]] < 0)
        others = np.flatnonzero(is_same.mean(axis=0) >= 1 - 8 * MOST_BROKEN)
        first, second = codes[np.ix_(a, others)], codes[np.ix_(b, others)]
        known, same = (first >= 0) & (second >= 0), first == second
        telling = known & (first != commonest[others])  # agreeing on the commonest proves little
        # Wrong cells spoil up to twice their share of pairs, and undecided groups some more.
        differing = (known & ~same).sum(axis=0) / known.sum(axis=0).clip(1)
        is_likely = (differing <= 4 * MOST_BROKEN) & (
            4 * (telling & same).sum(axis=0) > telling.sum(axis=0)
        )
        for other, share in zip(others[is_likely].tolist(), differing[is_likely], strict=True):
            if other != place:
                found.setdefault(names[other], []).append((share, len(own.counts), name))
    return {
        name: [one[2] for one in sorted(some)[:_MOST_DETERMINANTS]] for name, some in found.items()
    }


def _pairs(own: Coded, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Draw rows whose value repeats, and for each another row with that value."""
    order = np.argsort(own.codes, kind="stable")[-own.counts.sum() :]
    value = own.codes[order]
    places = np.flatnonzero(own.counts[value] > 1)
    places = rng.choice(places, min(_PAIRS, len(places)), replace=False)
    size, start = own.counts[value[places]], (own.counts.cumsum() - own.counts)[value[places]]
    others = start + (places - start + rng.integers(1, size)) % size
    return order[places], order[others]


def _is_no_accident(profile: Profile, determinant: str, groups: _Groups, seen: Inspection) -> bool:
    """Whether the groups are real, and the rows that differ look like mistakes.

    Mistakes are scattered over the groups. Failing that, nearly all groups must be whole. Rows can
    share an amount by coincidence, so a number must be a code, or decide by ranges as an age does.
    """
    commonest = np.flatnonzero((groups.usual == np.arange(len(groups.usual))) & (groups.size > 1))
    size, wrong = groups.size[commonest], (groups.size - groups.count)[commonest]
    is_scattered, are_whole = _are_scattered(wrong, size), 10 * np.count_nonzero(wrong) <= len(size)
    if profile.is_text(determinant):
        return bool(is_scattered or are_whole)
    if seen.undecided_count > seen.broken_count - seen.disputed_count:
        return False
    usual = groups.value[commonest]  # in the order of the determinant's values
    by_chance = 1 - ((np.bincount(usual) / len(usual)) ** 2).sum()
    if 3 * np.mean(usual[1:] != usual[:-1]) <= by_chance:
        return bool(is_scattered or are_whole)
    return is_scattered and not (profile.distinct(determinant) % 1).any()


def _are_scattered(wrong: Ints, size: Ints) -> bool:
    """Whether they reach about as many groups as chance would, and the large ones evenly."""
    rate = wrong.sum() / size.sum()
    is_large = rate * size >= 5  # the usual floor for χ²
    expected = rate * size[is_large]
    chi_squared = ((wrong[is_large] - expected) ** 2 / expected).sum()
    is_even = chi_squared <= _DISPERSION * (len(expected) + 1)
    return bool(is_even and 2 * np.count_nonzero(wrong) >= (1 - (1 - rate) ** size).sum())


def _beyond_guessing(groups: _Groups, n_tests: int) -> int:
    """Count the rows that a guess of the commonest value gets wrong, or 0 if this does no better.

    A value that is usual in no group is wrong either way, as a typo is, so it has no say.
    """
    tested = groups.size > 1
    value, count, size = groups.value[tested], groups.count[tested], groups.size[tested]
    totals = np.bincount(value, count)
    is_real = np.isin(value, groups.value[groups.is_usual])
    is_other = value != totals.argmax()
    wrong, guessed_wrong = (
        count[is_real & ~groups.is_usual[tested]].sum(),
        count[is_real & is_other].sum(),
    )
    # The test: how many rows agree with one picked from their group, where that one does not have
    # the commonest value? It is averaged over the picks, so the order of rows has no say.
    share = (totals[value] - 1) / max(totals.sum() - 1, 1)
    agreeing = (count * (count - 1) / size)[is_other].sum()
    expected = (count * share * (size - 1) / size)[is_other].sum()
    log_p = log_poisson_tail(np.array([int(agreeing)]), np.array([expected + 1e-12]), upper=True)[0]
    is_beyond = 3 * wrong < guessed_wrong and is_significant(log_p, n_tests)
    return int(count[is_other].sum()) if is_beyond else 0
