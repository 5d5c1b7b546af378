"""Duplicates: repeated rows, or a repeated key in a column that is otherwise unique."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from offbeat.constraints.cells import TypedCells
from offbeat.constraints.constraint import (
    MOST_BROKEN,
    Constraint,
    Counts,
    Inspection,
    Proposal,
    far_fewer,
    far_more,
)
from offbeat.constraints.derivation import underived
from offbeat.constraints.profile import Profile
from offbeat.data.arrays import Ints
from offbeat.data.hashing import Hashes, scrambled
from offbeat.reading.columns.identity import CONTACT
from offbeat.text.wording import listed, percent

KEY, ROWS, ROWS_BUT_IDS = "key", "rows", "rows but for identifiers"
_EXAMINED = 5_000  # values that show what a column's codes look like; more only cost time
_FEWEST_ROWS = 20  # fewer can all differ in any column
_STATED = 0.1  # of its cells: a key with more repeats is not guessed, so the user has stated it
_SELDOM = 0.01  # a chance of any repeat that is low enough for one to be news


class Duplicate(Constraint):
    """Its rows are all those that agree with another in its columns."""

    form, is_rule, relations = "duplicate", False, (KEY, ROWS, ROWS_BUT_IDS)

    @classmethod
    def proposals(cls, profile: Profile) -> Iterator[Proposal]:
        if profile.n_rows < _FEWEST_ROWS or profile.is_weighted:
            return
        unique = []
        for name in profile.names:
            counts = profile.coded(name).counts
            n_repeats = int(counts.sum()) - len(counts)
            most = 0.5 if name in profile.keys else MOST_BROKEN
            if len(counts) < _FEWEST_ROWS or n_repeats > most * counts.sum():
                continue
            if (n_repeats or profile.is_sample) and _is_key(profile, name, n_repeats):
                one = cls((name,), name, KEY, learnt=most)
                yield Proposal(one, one.inspect(profile), None)
            if profile.columns[name].kind == "identifier" and not n_repeats:
                unique.append(name)
        if len(names := [name for name in profile.names if name not in unique]) > 1:
            one = cls(tuple(names), None, ROWS_BUT_IDS if unique else ROWS)
            n_copies = profile.n_rows - pl.Series(_hashes(profile, names)).n_unique()
            if n_copies or profile.is_sample:
                expected = _expected_copies(profile, underived(names, profile.found))
                if _is_beyond_chance(profile, n_copies, expected, n_tests=1):
                    yield Proposal(one, one.inspect(profile), None)

    @property
    def together(self) -> tuple[str, ...]:
        return self.columns

    def stands_in_source(self, tally: Counts, n_rows: int) -> bool:
        """A column may be unique only in the sample. A key has `learnt` how much may repeat."""
        return 0 < tally.copy_count <= (self.learnt or 1) * n_rows

    def inspect(self, cells: TypedCells) -> Inspection:
        keys = cells.table.select(
            *(cells.key(name).alias(str(i)) for i, name in enumerate(self.columns))
        )
        is_repeated = keys.is_duplicated().to_numpy()
        if self.relation == KEY:
            is_repeated = is_repeated & ~cells.is_unknown(self.columns[0])
        repeated = keys.with_row_index("place").filter(is_repeated)
        groups = repeated.group_by(keys.columns, maintain_order=True).agg("place")["place"]
        rows, sizes = (
            groups.explode(empty_as_null=False).to_numpy().astype(np.intp),
            groups.list.len().to_numpy(),
        )
        starts = set((sizes.cumsum() - sizes).tolist())
        severity = np.repeat(sizes, sizes).astype(float)

        def example(i: int) -> str:
            if i not in starts:
                return ""
            size = int(severity[i])
            which = [cells.row(row) for row in rows[i : i + min(size, 3)]]
            if size > 3:
                which.append(f"{size - 3:,} more")
            name = self.columns[0]
            alike = (
                f"have {name} {cells.quoted(name, rows[i])}"
                if self.relation == KEY
                else "are the same"
            )
            return f"Rows {listed(which)} {alike}"

        return Inspection(
            len(rows), len(rows), rows, severity, example, copy_count=len(rows) - len(sizes)
        )

    def statement(self, counts: Mapping[str, Any]) -> str:
        count, n_rows = counts["count"], counts["row_count"]
        if self.relation == KEY:
            but = f", except in {_of_all(count, n_rows)}" if count else ""
            return f"{self.column} is unique{but}."
        but = ", apart from identifiers" if self.relation == ROWS_BUT_IDS else ""
        if not count:
            return f"No row is the same as another row{but}."
        text = f"{_of_all(count, n_rows)} are the same as another row{but}"
        if not (n_copies := counts.get("copy_count")):  # older files do not have it
            return f"{text}."
        copies = "extra copy" if n_copies == 1 else "extra copies"
        return f"{text}, which makes {n_copies:,} {copies} ({percent(n_copies / n_rows)})."


def _of_all(count: int, n_rows: int) -> str:
    return f"{count:,} of {n_rows:,} rows ({percent(count / n_rows)})"


def _is_key(profile: Profile, name: str, n_repeats: int) -> bool:
    """Whether a column's repeats are far fewer than chance gives, or in an identifier far more."""
    if name in profile.amounts and profile.columns[name].kind == "number":
        return False  # a meter that only rises has no repeats either, and names nothing
    cells, n_tests = profile[name].drop_nulls(), len(profile.names)
    if name in profile.keys and n_repeats > _STATED * len(cells):
        return True
    numbers = _as_whole_numbers(profile, name)
    if numbers is not None:
        # Two rows share a value about half as often as they are the usual step apart.
        gaps = np.diff(np.unique(numbers))
        n_neighbours = int(np.unique(gaps, return_counts=True)[1].max())
        if far_fewer(n_repeats, n_neighbours / 2, n_tests):
            return True
        expected = int(np.count_nonzero(gaps == np.gcd.reduce(gaps))) / 2  # the least step
        expected = max(expected, len(cells) ** 2 / 2 / float(gaps.sum() + 1))
    elif profile.is_text(name):
        expected = (
            len(cells) ** 2 / 2 / _possible_codes(cells.head(_EXAMINED), name in profile.keys)
        )
    else:
        return False
    is_identifier = profile.columns[name].kind == "identifier"
    return is_identifier and _is_beyond_chance(profile, n_repeats, expected, n_tests)


def _as_whole_numbers(profile: Profile, name: str) -> Ints | None:
    """Give a column's whole numbers or dates, or the numbers in codes such as INV-0042."""
    if profile.is_text(name):
        cells = profile[name].drop_nulls()
        templates = cells.str.replace_all(r"\d+", "")
        is_usual = templates == templates.mode().min()
        if (~is_usual).sum() > MOST_BROKEN * len(cells):  # a few are just miswritten
            return None
        cells = cells.filter(is_usual)
        numbers = cells.str.replace_all(r"\D", "").cast(pl.Int64, strict=False)
        return None if numbers.null_count() or numbers.n_unique() < 2 else numbers.to_numpy()
    values = profile.distinct(name)
    return None if (values % 1).any() or np.abs(values).max() > 2**53 else values.astype(np.int64)


def _possible_codes(cells: pl.Series, is_key: bool) -> float:
    """Count the codes that could be written as these are. Names and words repeat by nature."""
    lengths = cells.str.len_chars()
    if lengths.n_unique() == 1:
        return float(
            math.prod(cells.str.slice(i, 1).n_unique() for i in range(min(lengths[0], 40)))
        )
    return math.inf if is_key or cells.str.contains(CONTACT).all() else 1.0


def _is_beyond_chance(profile: Profile, n_repeats: int, expected: float, n_tests: int) -> bool:
    in_source = expected * (profile.n_source_rows / profile.n_rows) ** 2  # pairs of rows
    return in_source * n_tests < _SELDOM or far_more(n_repeats, expected, n_tests)


def _hash(profile: Profile, name: str) -> Hashes:
    return scrambled(profile.coded(name).codes + 1, profile.names.index(name))


def _hashes(profile: Profile, names: Sequence[str]) -> Hashes:
    """Hash each row by a sum, so that a column's part can be taken out again."""
    return np.asarray(sum(_hash(profile, name) for name in names))


def _expected_copies(profile: Profile, names: Sequence[str]) -> float:
    """Estimate the pairs of equal rows that chance gives.

    Columns that go together make more than independent ones would. So it also counts the pairs that
    differ in just one column, and takes how often chance would have made that one equal too.
    """
    hashes = _hashes(profile, names)
    n, equal = profile.n_rows, _pairs_alike(hashes)
    chances = [_pairs_alike(profile.coded(name).codes) / math.comb(n, 2) for name in names]
    estimates = [math.comb(n, 2) * math.prod(chances)]
    for name, chance in zip(names, chances, strict=True):
        if chance < 1:
            near = _pairs_alike(hashes - _hash(profile, name)) - equal
            estimates.append(near * chance / (1 - chance))
    return max(estimates)


def _pairs_alike(values: Ints) -> int:
    counts = pl.Series(values).unique_counts().cast(pl.Int64)
    return int((counts * (counts - 1) // 2).sum())
