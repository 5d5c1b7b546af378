"""A kind of finding that is a pattern of items, and so can be counted again on any data."""

from abc import abstractmethod
from collections.abc import Mapping
from functools import reduce
from operator import and_
from typing import Any, ClassVar, NamedTuple

import polars as pl

from offbeat.data.arrays import Floats, Ragged
from offbeat.data.items import Items
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.findings.description import Description


class Verdict(NamedTuple):
    """When a saved pattern holds and when it fails; otherwise it is unclear.

    The expressions see the recounted fields, `p_value`, and the number of `rows`.
    """

    holds: pl.Expr
    fails: pl.Expr


class Pattern(Description):
    identity: ClassVar[tuple[str, ...]]  # the fields that say which pattern it is
    carried: ClassVar[tuple[str, ...]] = ()  # those that a recount needs besides
    reducible: ClassVar[tuple[str, ...]] = ()  # a simpler form has only part of these fields' items
    needs_whole_baskets: ClassVar[bool] = False  # its test allows for their sizes

    def rows(self, frame: pl.DataFrame, items: Items) -> Ragged:
        """Give the query for the rows behind each pattern."""
        return self.items_of(frame)

    @abstractmethod
    def recount(self, data: Minable, frame: pl.DataFrame, run: Run) -> pl.DataFrame:
        """Add every field that is counted, or follows from the counts."""

    def log_p(self, data: Minable, frame: pl.DataFrame, run: Run) -> Floats | None:
        """Test each counted pattern, with no correction. None is for a kind with no test."""
        return None

    def was_tested(self, saved: pl.DataFrame) -> bool:
        """Whether a verdict on these saved patterns takes a test."""
        return True

    @abstractmethod
    def verdict(self, parameters: Mapping[str, Any], saved: pl.DataFrame) -> Verdict: ...

    def records(self, finding: pl.DataFrame, data: Minable, *, checked: bool) -> Any:
        return data.records(self.rows(finding, data.items).values)

    def parts(self, frame: pl.DataFrame) -> list[Ragged]:
        """Give the items in each field of the identity."""
        return [Ragged.from_series(frame[n]) for n in self.identity if n in self.item_fields]

    def items_of(self, frame: pl.DataFrame) -> Ragged:
        return reduce(and_, self.parts(frame))
