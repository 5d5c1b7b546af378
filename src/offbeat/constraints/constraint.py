"""What the forms of constraints have in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import polars as pl

from offbeat.constraints.cells import TypedCells
from offbeat.constraints.profile import Profile
from offbeat.data.arrays import Bools, Floats, Ints
from offbeat.data.items import Subject
from offbeat.stats.basket_sizes import log_poisson_tail
from offbeat.text.quoting import reworded
from offbeat.text.wording import counted

# "Nearly all rows" leaves at most this share. Beyond it they are a group, and no longer mistakes.
MOST_BROKEN = 0.05
# A constraint is far beyond chance when chance would break it this many times as often, and when
# that is significant at this level, after a correction for the number that were tried.
_TIMES_CHANCE, _ALPHA = 5, 0.001
EXAMPLES = 3
COMPARED = 10_000  # of a constraint's rows, which are plenty to tell if another has the same


class Inspection(NamedTuple):
    """What some rows say of a constraint."""

    count: int  # type: ignore[assignment]
    broken_count: int
    rows: Ints  # the places of those that break it, or that it is about
    severity: Floats  # of each of those; the worst is shown first
    example: Callable[[int], str]  # a sentence about the one at this index of `rows`, or ""
    undecided_count: int = 0
    disputed_count: int = 0  # of the broken rows, those that may well be right
    copy_count: int = 0  # of repeated rows, those that are not the first of their set
    beyond_count: int = 0  # the rows on the other side of a heap's threshold
    also_count: int = 0  # the rows that are broken or undecided only in a column of `also`

    def worst_first(self) -> Ints:
        """Give indices of `rows`."""
        return np.argsort(-self.severity, kind="stable")

    def among(self, is_kept: Bools) -> Self:
        """Give it with only some of its `rows`, and the same counts."""
        kept = np.flatnonzero(is_kept)
        return self._replace(
            rows=self.rows[kept],
            severity=self.severity[kept],
            example=lambda i: self.example(int(kept[i])),
        )


class Counts(NamedTuple):
    """An inspection in brief, so that those of many partitions can be sent and added up."""

    count: int  # type: ignore[assignment]
    broken_count: int
    undecided_count: int
    disputed_count: int
    copy_count: int
    beyond_count: int
    also_count: int
    skipped_count: int  # the rows that could test it, but for a placeholder
    skipped_broken_count: int
    first_rows: Ints  # numbers in the source, rising
    examples: list[tuple[float, int, str]]  # minus the severity, the row, and the sentence
    skipped_where: str | None = None  # the placeholders, in words
    texts: Mapping[str, tuple[int, int]] = {}  # of bad cells: how many rows have it, and the first

    @classmethod
    def total(cls, parts: Sequence["Counts"]) -> Self:
        names = [name for name in cls._fields if name.endswith("count")]
        first_rows = np.concatenate([np.empty(0, int), *(part.first_rows for part in parts)])
        texts: dict[str, tuple[int, int]] = {}
        for text, (n_rows, row) in (one for part in parts for one in part.texts.items()):
            n_before, first = texts.get(text, (0, row))
            texts[text] = n_before + n_rows, min(first, row)
        return cls(
            texts=texts,
            **{name: sum(getattr(part, name) for part in parts) for name in names},
            first_rows=np.sort(first_rows)[:COMPARED],
            examples=sorted(one for part in parts for one in part.examples if one[2])[:EXAMPLES],
            skipped_where=next((p.skipped_where for p in parts if p.skipped_count), None),
        )


class Comparison(NamedTuple):
    """Each row's value of a column, beside what it is held against."""

    column: str
    x_title: str
    values: tuple[Floats, Floats]  # x, and the column
    is_bound: bool = False  # rows may be on one side of the line, and need not be on it


@dataclass(frozen=True)
class Constraint(ABC):
    """Its fields are saved, and are all that it takes to apply it to other rows."""

    form: ClassVar[str]
    widths: ClassVar[tuple[float, float]] = (1, math.inf)  # the fewest columns, and the most
    relations: ClassVar[tuple[str | None, ...]] = (None,)
    is_rule: ClassVar[bool] = True  # its rows are those that break it, and not those it is about
    is_cellwise: ClassVar[bool] = False  # it tells of cells that are wrong within their column

    columns: tuple[str, ...]
    column: str | None  # the one to blame
    relation: str | None = None  # which variant of the form it is
    given: str | None = None  # a value that it names, of the last of its columns
    dates: str | None = None  # "days" or "instants", where it compares dates
    skipped: tuple[tuple[str, float], ...] = ()  # placeholders, by column: they count as unknown
    formula: Any = None
    usual: tuple[str, ...] = ()  # how its column is written: a unit, or regular expressions
    limits: tuple[float, ...] = ()  # of a range
    also: tuple[str, ...] = ()  # further columns that a dependency's first decides
    conditions: tuple[Any, ...] = ()  # a user's own, as `Clause`s
    # What it takes from the rows at hand, such as their usual spellings. This alone is not saved.
    learnt: Any = field(default=None, compare=False)

    @classmethod
    @abstractmethod
    def proposals(cls, profile: Profile) -> Iterator["Proposal"]:
        """Find the constraints of this form that the rows at hand bear out."""

    @classmethod
    def is_sound(cls, saved: Mapping[str, Any]) -> bool:
        """Whether the fields of a saved one, which have the right types, make sense together."""
        fewest, most = cls.widths
        columns, relation = saved["columns"], saved["relation"]
        is_skipped_known = all(
            one["column"] in columns and one["value"] is not None for one in saved["skipped"]
        )
        is_distinct = len(set(columns)) == len(columns)
        return (
            fewest <= len(columns) <= most
            and relation in cls.relations
            and is_skipped_known
            and is_distinct
            and saved["column"] in (None, *columns)
        )

    @property
    def together(self) -> tuple[str, ...]:
        """Rows that agree in these columns must be inspected together."""
        return ()

    def fitted(self, profile: Profile) -> Self:
        """Give it with what it has `learnt` from these rows."""
        return self

    @abstractmethod
    def inspect(self, cells: TypedCells) -> Inspection: ...

    def faults(self, cells: TypedCells, rows: Ints) -> dict[str, Bools]:
        """Mark, by column, the cells of these rows that are to blame."""
        return {self.column: np.ones(len(rows), bool)} if self.column else {}

    def likely_values(self, cells: TypedCells, rows: Ints) -> pl.Series | None:
        """Give, as text, what the cells to blame were probably meant to be."""
        return None

    def tally(self, cells: TypedCells, seen: Inspection) -> Counts:
        """Sum up what `inspect` saw, and count the rows that it passed over for a placeholder."""
        numbers = cells.numbers[seen.rows]
        worst = (int(i) for i in seen.worst_first()[: 3 * EXAMPLES])  # some have no sentence
        examples = [(-float(seen.severity[i]), int(numbers[i]), seen.example(i)) for i in worst]
        every = replace(self, skipped=()).inspect(cells) if self.skipped else seen
        n_breaking = every.broken_count - seen.broken_count
        codes = (f"{name} is {reworded(cells.written(name, code))}" for name, code in self.skipped)
        tally = Counts(
            seen.count,
            seen.broken_count,
            seen.undecided_count,
            seen.disputed_count,
            seen.copy_count,
            seen.beyond_count,
            seen.also_count,
            every.count - seen.count + n_breaking,
            n_breaking,
            numbers,
            examples,
            " or ".join(codes),
        )
        return Counts.total([tally])

    @abstractmethod
    def statement(self, counts: Mapping[str, Any]) -> str: ...

    def line(self, cells: TypedCells) -> Comparison | None:
        """Give what to plot, if it compares numbers or dates."""
        return None

    def examples(self, tally: Counts) -> list[str]:
        return [text for *_, text in tally.examples]

    def first_row(self, tally: Counts) -> int:
        """Give the number of the first row that its `examples` name."""
        return tally.examples[0][1] + 1

    def subjects(self) -> list[Subject]:
        return [(name, None) for name in self.columns]

    def items_said(self) -> list[str]:
        """Name the items that it says go together, if it is about some."""
        return []

    def stands(self, seen: Inspection | Counts) -> bool:
        """Whether nearly all rows obey it."""
        wrong = seen.broken_count - seen.disputed_count
        return seen.count > 0 and wrong <= MOST_BROKEN * (seen.count + seen.broken_count)

    def stands_in_source(self, tally: Counts, n_rows: int) -> bool:
        """Whether a proposal is borne out, now that it is counted on every row."""
        return self.stands(tally)

    def known_values(self, cells: TypedCells) -> list[Floats]:
        """Give each column's numbers, with NaN for unknowns and for the placeholders skipped."""
        values = {name: cells.floats(name) for name in self.columns}
        for name, placeholder in self.skipped:
            values[name] = np.where(values[name] == placeholder, np.nan, values[name])
        return list(values.values())

    def skipping(self, profile: Profile) -> Self:
        own = ((name, code) for name in self.columns for code in profile.codes.get(name, ()))
        return replace(self, skipped=tuple(own))


class Proposal(NamedTuple):
    constraint: Constraint
    seen: Inspection
    expected: float | None  # how many rows `seen.rows` would hold by chance


def is_significant(log_p: float, n_tests: float) -> bool:
    return log_p <= math.log(_ALPHA / max(n_tests, 1))


def far_fewer(count: int, expected: float, n_tests: float) -> bool:
    log_p = log_poisson_tail(np.array([count]), np.array([expected]), upper=False)[0]
    return _TIMES_CHANCE * count <= expected and is_significant(log_p, n_tests)


def far_more(count: float, expected: float, n_tests: float) -> bool:
    log_p = log_poisson_tail(np.array([int(count)]), np.array([expected + 1e-12]), upper=True)[0]
    return count >= _TIMES_CHANCE * expected and is_significant(log_p, n_tests)


def with_exceptions(claim: str, counts: Mapping[str, Any], which: str = "that have both") -> str:
    """End a claim with how many rows break it. If not all rows test it, say `which` do."""
    broken, tested = counts["broken_count"], counts["count"] + counts["broken_count"]
    if not tested:
        return f"{claim}: no row can test this."
    rows = counted(tested, "row")
    told = tested + counts["undecided_count"] + (counts.get("skipped_count") or 0)
    if which and told < counts["row_count"]:
        rows += f" {which}"
    if not broken:
        return f"{claim}, with no exception in {rows}."
    return f"{claim}, except in {broken:,} of {rows}."
