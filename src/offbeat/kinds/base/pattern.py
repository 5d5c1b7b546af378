"""The kinds of finding that can be counted again on any data."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import reduce
from operator import and_
from typing import Any, ClassVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ragged, in_order
from offbeat.data.items import Item, Items
from offbeat.engine.local import LocalDataset
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.findings.description import Description
from offbeat.kinds.base.changes import Change
from offbeat.kinds.base.links import Links
from offbeat.kinds.base.stretches import Stretches
from offbeat.stats.significance import SLIGHT

Frames = tuple[pl.DataFrame, pl.DataFrame]  # saved and recounted, each with its number of `rows`


class Recognisable(Description):
    """A finding that a later run can recognise, and whose rows have a total value."""

    @abstractmethod
    def totals(self, frame: pl.DataFrame, data: Minable, column: str, run: Run) -> Floats:
        """Total a column over the rows behind each finding."""

    def valued(self, frame: pl.DataFrame, data: Minable, column: str, run: Run) -> pl.DataFrame:
        """Add what `value` asks for."""
        totals = self.totals(frame, data, column, run)
        return frame.with_columns(value=pl.Series(totals, nan_to_null=True))

    def are_among(self, frame: pl.DataFrame, saved: list[pl.DataFrame], items: Items) -> Bools:
        """Mark the findings that were saved: by default, item for item."""
        keys = [
            in_order(pl.col(name)) if self.fields[name].is_set else pl.col(name)
            for name in self.identity
        ]
        found = frame.select(keys).with_row_index("place")
        marked = np.zeros(frame.height, bool)
        for one in saved:
            same = found.join(one.select(keys), on=self.identity, how="semi", nulls_equal=True)
            marked[same["place"].to_numpy()] = True
        return marked


class Recountable(Recognisable):
    """A finding that can be saved, and counted again on other data."""

    carried: ClassVar[tuple[str, ...]] = ()  # those that a recount needs besides
    conditions: ClassVar[tuple[str, ...]] = ()  # those whose items a new row must have, to match

    @abstractmethod
    def recount(self, data: Minable, frame: pl.DataFrame, run: Run) -> pl.DataFrame:
        """Add every field that is counted, or follows from the counts."""

    def log_p(self, data: Minable, frame: pl.DataFrame, run: Run) -> Floats | None:
        """Test each counted finding, with no correction. None is for a kind with no test."""
        return None

    def log_p_in_time(
        self, data: Minable, frame: pl.DataFrame, stretches: Stretches, run: Run
    ) -> Floats:
        """Test a claim that is no link between items, allowing for time. -inf is for no cost."""
        return np.full(frame.height, -np.inf)

    def was_tested(self, saved: pl.DataFrame) -> bool:
        """Whether a verdict on these saved findings takes a test."""
        return True

    def changes(self, frames: Frames, parameters: Mapping[str, Any]) -> list[Change]:
        """Say how each figure that it rests on has changed. With none, `check` passes it over."""
        return []

    def values_named(self, frame: pl.DataFrame) -> list[Item]:
        """Give the columns' values that it names in other fields than those of items."""
        return []

    def conditions_in(self, frame: pl.DataFrame) -> Ragged:
        return reduce(and_, (Ragged.from_series(frame[name]) for name in self.conditions))


class Pattern(Recountable):
    """A finding that is made of items."""

    reducible: ClassVar[tuple[str, ...]] = ()  # a simpler form has part of these fields' items
    lacked: ClassVar[str | None] = None  # the field of an outcome that its rows lack, if any
    slight: ClassVar[float] = SLIGHT  # the log odds ratio below which a link does not matter

    def rows(self, frame: pl.DataFrame, items: Items) -> Ragged:
        """Give the query for the rows behind each pattern."""
        return self.items_of(frame)

    def totals(self, frame: pl.DataFrame, data: Minable, column: str, run: Run) -> Floats:
        return data.total(self.rows(frame, data.items), column, run)

    def valued(self, frame: pl.DataFrame, data: Minable, column: str, run: Run) -> pl.DataFrame:
        """Where a basket has a line for each item, also total the lines of the finding's own."""
        frame = super().valued(frame, data, column, run)
        if not data.keys:
            return frame
        return frame.with_columns(
            item_value=data.total(self.rows(frame, data.items), column, run, of_items=True)
        )

    def records(self, finding: pl.DataFrame, data: Minable, *, checked: bool) -> Any:
        query = self.rows(finding, data.items).values
        return data.gathered(lambda part: part.records(query))

    def are_at_fault(
        self, finding: pl.DataFrame, behind: pl.DataFrame, data: LocalDataset
    ) -> Bools:
        if data.item_of_record is None:
            return super().are_at_fault(finding, behind, data)
        names, listed = data.item_of_record
        held = self.rows(finding, data.items).values
        is_own = names.is_in(data.items.names.gather(held[held >= 0]).implode()).to_numpy()
        lines = listed.take(behind["record"].to_numpy())
        return lines.keep(is_own[lines.values]).lengths > 0

    def blamed(self, finding: pl.DataFrame, items: Items) -> list[str]:
        columns = items.frame["column"].gather(self.foretold(finding).values)
        return columns.drop_nulls().unique(maintain_order=True).to_list()

    def links(self, frame: pl.DataFrame, items: Items) -> list[Links]:
        """Give what each pattern claims: first its main link, then those that it also needs."""
        return []

    def expectation(self, frame: pl.DataFrame, expected: Floats) -> Floats:
        """Turn the count that is expected of each main link into that of the pattern."""
        return expected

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

    def foretold(self, frame: pl.DataFrame) -> Ragged:
        """Give the items after "then". A pattern with no direction foretells all of its own."""
        own = [Ragged.from_series(frame[name]) for name in self.outcomes if name in self.identity]
        return reduce(and_, own or self.parts(frame))

    def variables_of(self, frame: pl.DataFrame, items: Items) -> pl.Series:
        """List each pattern's variables. In baskets an item is one."""
        own = self.items_of(frame)
        return own.with_values(items.variable[own.values]).sorted().to_series()
