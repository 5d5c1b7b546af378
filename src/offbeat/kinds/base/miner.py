"""How a kind yields candidates, and what the pipeline may ask about them."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, ClassVar, NamedTuple

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats
from offbeat.data.sorts import Layout
from offbeat.engine.goals import Kernel
from offbeat.engine.minable import Minable
from offbeat.findings.description import Description
from offbeat.kinds.base.narrowing import Affordable
from offbeat.kinds.base.pattern import Pattern
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.base.simpler import is_minimal
from offbeat.options.option import Options
from offbeat.text.messages import Message, Text, per_interface

SIGNIFICANT, WEAK = "significant", "weak"  # the values of `evidence`
# Marks on the scale of `interest`. What is PLAIN is the table's structure, and is told last.
STRIKING, ORDINARY, PLAIN = 1.0, 0.5, -1.0
TIED = "between columns of which one restates the other"
SAME_ROWS = "about nearly the same rows as one listed"
MORE = per_interface(command="--top K lists more.", python="A higher `top` lists more.")
# Once a list is full, only this many of the best are folded into it. It bounds the time that
# goes into `stands_for`.
_FOLDED_AMONG = 100_000


class Candidates(NamedTuple):
    """Findings with their counts. A column whose name starts with `_` is the miner's own."""

    frame: pl.DataFrame
    n_unbuilt: int | None = 0  # further ones that were only counted; None if they were not even


class Test(NamedTuple):
    """For each candidate, in logarithms."""

    log_p: Floats
    log_tests: Floats  # the number of hypotheses that α is shared among


class Footprint(NamedTuple):
    """What a finding is about, by which a scan tells each fact once."""

    subjects: frozenset[Hashable]  # the variables of a table, or the items of baskets
    # What it accounts for, in any terms that kinds share: another that `rests_on` one is a repeat.
    covers: frozenset[Hashable] = frozenset()
    rests_on: frozenset[Hashable] = frozenset()

    def tells(self, other: "Footprint") -> bool:
        return not self.covers.isdisjoint(other.rests_on)


@dataclass(frozen=True, eq=False)
class Listing:
    """The findings to list, and what became of the other candidates."""

    frame: pl.DataFrame
    among: pl.DataFrame  # all the candidates that were judged
    hidden: Mapping[str, int] = field(default_factory=dict)  # before folding, by reason
    folded: Mapping[str, int] = field(default_factory=dict)  # into another finding, by reason
    n_known: int = 0
    n_more: int = 0  # with no place in the list
    counts_all: bool = True  # False where the search stopped without counting the rest
    is_final: bool = False  # further candidates would not be looked at

    @property
    def found_none(self) -> bool:
        return self.frame.is_empty() and not self.n_known

    def notes(self) -> list[Text]:
        reasons = {**self.hidden, **self.folded, "already known": self.n_known}
        notes: list[Text] = []
        if counted := [f"{n:,} {reason}" for reason, n in reasons.items() if n]:
            notes.append(f"Hidden: {'; '.join(counted)}.")
        if self.n_more and self.counts_all:
            template = "Not listed: {n:,} more that rank lower. Raise {--top} for them."
            notes.append(Message(template, n=self.n_more))
        return notes


class Miner(ABC):
    """One run's search. Only `candidates` must be given; the rest refines a short list.

    Masks come by reason. A reason follows a count: "12 where A is just the column's other value".
    """

    finding: ClassVar[Description]
    rankings: ClassVar[Mapping[str, bool]] = {}  # by `rank_by`: whether the highest comes first
    lists_everything: ClassVar[bool] = False  # it has no short list, only a complete one
    hides_ties: ClassVar[bool] = True  # False where each finding is rows that break one
    spare_room: ClassVar[int] = 0  # how many more than the list's length `refined` chooses among
    prefers: ClassVar[Layout | None] = None  # how a source is read, where that is left open
    joins_baseline: ClassVar[bool] = False  # it needs its baseline in the same dataset
    is_one_search: ClassVar[bool] = False  # its complete list can be written as it is found
    is_in_scan: ClassVar[bool] = False
    kernels: ClassVar[tuple[Kernel, ...]] = ()  # that it will ask for, and are compiled ahead

    def __init__(self, scope: Scope) -> None:
        self.scope, self.data, self.options = scope, scope.data, scope.options
        self.settled: dict[str, Any] = {}  # parameters as used, where they differ from the options
        self.notes: list[Text] = []  # on what was searched
        self.scan_notes: list[Text] = []  # the few that a scan keeps

    @classmethod
    def scope_of(cls, data: Minable, options: Options, baseline: Minable | None = None) -> Scope:
        return Scope.of(data, options, baseline)

    @classmethod
    def of(cls, scope: Scope) -> "Miner":
        return cls(scope)

    @classmethod
    def suits(cls, data: Minable) -> bool:
        """Whether such data can have this kind of finding at all."""
        return cls.prefers != "table" or data.sort.has_cells

    @classmethod  # noqa: B027
    def check(cls, options: Options) -> None:
        """Refuse options that are at odds with each other, before anything is read."""

    @classmethod
    def scan_attempts(cls, affordable: Affordable) -> Iterator[Options]:
        """Give the options for a scan, then narrower ones for when a search passes its limit."""
        yield {}

    @abstractmethod
    def candidates(self) -> Iterator[Candidates]:
        """Give the candidates at once, or ever more of the best, until the list is full."""

    def trivial(self, frame: pl.DataFrame) -> Mapping[str, Bools]:
        """Mark the candidates that say nothing."""
        return {}

    def dubious(self, frame: pl.DataFrame) -> Mapping[str, Bools]:
        """As `trivial`, by a test that costs too much for any but the best candidates."""
        return {}

    def redundant(self, frame: pl.DataFrame) -> Mapping[str, Bools]:
        """Mark those that have a simpler form among the candidates."""
        kind = self.finding
        if not (isinstance(kind, Pattern) and kind.reducible):
            return {}
        return {"that a shorter rule already says": ~is_minimal(kind, frame)}

    def measured(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Add the fields that cost too much to give to candidates that are then hidden."""
        return frame

    def test(self, frame: pl.DataFrame) -> Test | None:
        """None means that every candidate has passed a threshold that allows for chance."""
        return None

    def confirms(self, significant: pl.DataFrame) -> Bools:
        """Mark those that also pass any further demand."""
        return np.ones(significant.height, bool)

    def still_qualifies(self) -> pl.Expr:
        """Say whether a pattern, recounted after its ranges have moved, meets the thresholds."""
        return pl.lit(True)

    def interest(self, frame: pl.DataFrame) -> pl.Expr:
        """Say how much each is worth telling, for a scan's one list. docs/scan.md has the scale."""
        return pl.repeat(ORDINARY, pl.len())

    def footprints(self, frame: pl.DataFrame) -> list[Footprint]:
        """A pattern covers each two of its items, and a plain link rests on such a pair."""
        kind, items = self.finding, self.data.items
        assert isinstance(kind, Pattern)
        found = []
        for ids in kind.items_of(frame).sorted().to_series().to_list():
            subjects = frozenset(items.subjects.get(v, v) for v in items.variable[ids].tolist())
            # Two ranges of one column are near enough the same thing here.
            names = [
                items.subjects[items.variable[i]] if items.is_range[i] else items.names[i]
                for i in ids
            ]
            pairs = frozenset(map(frozenset, combinations(names, 2)))
            found.append(Footprint(subjects, pairs, frozenset() if kind.lacked else pairs))
        return found

    @property
    def lists_weak(self) -> bool | pl.Expr:
        """Whether findings that are not significant are listed, or which are."""
        return True

    def tiers(self) -> list[pl.Expr]:
        """Give the sort keys, rising, that come before the user's `rank_by`."""
        return []

    def ranking(self) -> list[pl.Expr]:
        """Give those that come after it."""
        return [-pl.col("score")]

    def outranked(self, ranked: pl.DataFrame) -> Mapping[str, Bools]:
        """Mark those that add nothing to a better candidate."""
        return {}

    def fold_key(self, ranked: pl.DataFrame) -> tuple[str, pl.Series] | None:
        """Give a reason, and what candidates are folded by, if it is not their rows."""
        return None

    def fold_reach(self, ranked: pl.DataFrame, last: int) -> int:
        """Say how many candidates to fold into a full list, whose last is at this place."""
        return max(last + 1, _FOLDED_AMONG)

    def refined(self, listing: Listing, known: list[pl.DataFrame]) -> Listing:
        """Improve the folded findings, and choose among them."""
        return listing

    def closing_notes(self, listing: Listing) -> list[Text]:
        if listing.found_none and listing.hidden.get(TIED):
            own = per_interface(command="offbeat constraints", python="find_constraints")
            template = "Nothing else was found. `{own}` says what restates what."
            return [*listing.notes(), Message(template, own=own)]
        return [*listing.notes(), *([self.why_none()] if listing.found_none else [])]

    def why_none(self) -> Text:
        return "Nothing meets the thresholds."
