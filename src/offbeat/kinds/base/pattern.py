"""The kinds of finding that can be counted again on any data."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import reduce
from operator import and_
from typing import Any, ClassVar, NamedTuple

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ragged
from offbeat.data.items import Items
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.findings.description import Description
from offbeat.kinds.base.links import Links


class Verdict(NamedTuple):
    """When a saved pattern holds and when it fails; otherwise it is unclear.

    The expressions see the recounted fields, `p_value`, and the number of `rows`.
    """

    holds: pl.Expr
    fails: pl.Expr


class Recountable(Description):
    """A finding that can be saved, and counted again on other data."""

    identity: ClassVar[tuple[str, ...]]  # the fields that say which one it is
    carried: ClassVar[tuple[str, ...]] = ()  # those that a recount needs besides

    @abstractmethod
    def recount(self, data: Minable, frame: pl.DataFrame, run: Run) -> pl.DataFrame:
        """Add every field that is counted, or follows from the counts."""

    @abstractmethod
    def totals(self, frame: pl.DataFrame, data: Minable, column: str, run: Run) -> Floats:
        """Total a column over the rows behind each finding."""

    def log_p(self, data: Minable, frame: pl.DataFrame, run: Run) -> Floats | None:
        """Test each counted finding, with no correction. None is for a kind with no test."""
        return None

    def was_tested(self, saved: pl.DataFrame) -> bool:
        """Whether a verdict on these saved findings takes a test."""
        return True

    @abstractmethod
    def verdict(self, parameters: Mapping[str, Any], saved: pl.DataFrame) -> Verdict: ...


class Pattern(Recountable):
    """A finding that is made of items."""

    reducible: ClassVar[tuple[str, ...]] = ()  # a simpler form has part of these fields' items
    lacked: ClassVar[str | None] = None  # the field of an outcome that its rows lack, if any

    def rows(self, frame: pl.DataFrame, items: Items) -> Ragged:
        """Give the query for the rows behind each pattern."""
        return self.items_of(frame)

    def totals(self, frame: pl.DataFrame, data: Minable, column: str, run: Run) -> Floats:
        return data.total(self.rows(frame, data.items), column, run)

    def records(self, finding: pl.DataFrame, data: Minable, *, checked: bool) -> Any:
        return data.records(self.rows(finding, data.items).values)

    def links(self, frame: pl.DataFrame, items: Items) -> list[Links]:
        """Give what each pattern claims: first its main link, then those that it also needs."""
        return []

    def movable(self, frame: pl.DataFrame, items: Items) -> Mapping[str, Links]:
        """By field whose ranges may be fitted, give the link in which its items are `given`."""
        return {}

    def design_effects(
        self, data: Minable, frame: pl.DataFrame, unit: Sequence[str], run: Run
    ) -> Floats:
        """Allow for units in a claim that is no link between items."""
        return np.ones(frame.height)

    def parts(self, frame: pl.DataFrame) -> list[Ragged]:
        """Give the items in each field of the identity."""
        return [Ragged.from_series(frame[n]) for n in self.identity if n in self.item_fields]

    def items_of(self, frame: pl.DataFrame) -> Ragged:
        return reduce(and_, self.parts(frame))
