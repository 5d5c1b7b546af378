"""What a kind supplies. Only `candidates` must be given; the rest refines a short list."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from copy import copy
from typing import ClassVar

import polars as pl

from offbeat.engine.goals import Kernel
from offbeat.engine.minable import Minable
from offbeat.findings.description import Description
from offbeat.kinds.base.features import Features, Footprint
from offbeat.kinds.base.listing import TIED, Candidates, Filter, Folding, Listing, Test
from offbeat.kinds.base.narrowing import Affordable
from offbeat.kinds.base.pattern import Pattern
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.base.simpler import is_minimal
from offbeat.options.option import Options
from offbeat.text.messages import Text


class Miner(ABC):
    """One run's search. Nothing in it changes once it is made."""

    finding: ClassVar[Description]
    rankings: ClassVar[Mapping[str, bool]] = {}  # by `rank_by`: whether the highest comes first
    kernels: ClassVar[tuple[Kernel, ...]] = ()  # that it will ask for, and are compiled ahead

    def __init__(self, scope: Scope) -> None:
        self.scope, self.data, self.options = scope, scope.data, scope.options

    @classmethod  # noqa: B027
    def check(cls, options: Options) -> None:
        """Refuse options that are at odds with each other, before anything is read."""

    @classmethod
    def scope_of(cls, data: Minable, options: Options, baseline: Minable | None = None) -> Scope:
        return Scope.of(data, options, baseline)

    @classmethod
    def of(cls, scope: Scope) -> "Miner":
        """Give the miner that suits the data and the options."""
        return cls(scope)

    @classmethod
    def scan_attempts(cls, affordable: Affordable) -> Iterator[Options]:
        """Give the options for a scan, then narrower ones for when a search passes its limit."""
        yield {}

    @abstractmethod
    def candidates(self) -> Iterator[Candidates]:
        """Give the candidates at once, or ever more of the best, until the list is full."""

    def filters(self) -> list[Filter]:
        """By default, hide the patterns that the table's structure or a simpler form says."""
        kind, ties, items = self.finding, self.scope.ties, self.data.items
        if not isinstance(kind, Pattern):
            return []
        tied = Filter(TIED, lambda frame: ties.mark(kind, frame, items))
        shorter = Filter("that a shorter rule already says", lambda one: ~is_minimal(kind, one))
        return [tied, shorter] if kind.reducible else [tied]

    def test(self, frame: pl.DataFrame) -> Test | None:
        """None means that every candidate has passed a threshold that allows for chance."""
        if "log_tests" not in frame:
            return None
        return Test(frame["log_p"].to_numpy(), frame["log_tests"].to_numpy())

    def ranking(self) -> list[pl.Expr]:
        """Give the sort keys, rising. They come after evidence, and the user's `rank_by`."""
        return [-pl.col("score")]

    def folding(self) -> Folding:
        return Folding()

    def features(self, frame: pl.DataFrame) -> Features:
        """Describe each candidate to the scorer of a scan."""
        kind = self.finding
        assert isinstance(kind, Pattern)
        return Features.of(kind, frame, self.scope)

    def footprints(self, frame: pl.DataFrame) -> list[Footprint]:
        kind = self.finding
        assert isinstance(kind, Pattern)
        each = kind.items_of(frame).sorted().to_series().to_list()
        return [Footprint.of(kind, ids, self.data.items) for ids in each]

    def completed(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Add to the finished list what is worked out and not searched for."""
        return frame

    def notes(self, listing: Listing) -> list[Text]:
        """Say what became of the candidates."""
        return listing.notes()


def moved(miner: Miner, scope: Scope) -> Miner:
    """Give the same miner over a scope that has more items."""
    other = copy(miner)
    other.scope, other.data = scope, scope.data
    return other
