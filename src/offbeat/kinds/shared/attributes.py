"""The columns that groups are made of. A condition is a span of one's values or narrow ranges."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints
from offbeat.data.bins import FEW, Bins, Range, narrow_bins
from offbeat.data.groupings import ByVariable
from offbeat.data.items import Item
from offbeat.data.letters import position_in
from offbeat.data.variables import Variable, tallied
from offbeat.engine.crosstabs import MOST_GROUPS
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.shared.strata import subjects_of, variable_of

# A number is cut into up to so many ranges, each with about so many rows or more.
_MOST_RANGES, _FEWEST_RANGES, _ROWS = 64, 4, 10
_MOST_CODES = 30_000


@dataclass(frozen=True, eq=False)
class Attribute:
    grouping: ByVariable  # its last group is the unknown cells, which meet no condition
    values: Floats | None = None  # of numbers or dates: the distinct ones, rising
    is_ordered: bool = False  # so a condition may span several groups

    @classmethod
    def of_numbers(cls, variable: Variable, table: pl.DataFrame, *, are_codes: bool) -> Self:
        values, counts = tallied(variable.cells(table))
        if are_codes and variable.bins is None and len(values) <= _MOST_CODES:
            return cls(ByVariable(replace(variable, bins=Bins.at(values[:-1].tolist()))), values)
        if variable.bins is None and len(values):  # else the user gave cuts
            n = min(max(counts.sum() // _ROWS, _FEWEST_RANGES), _MOST_RANGES)
            bins = narrow_bins(values, counts, int(n), variable.unit(values, int(n)))
            variable = replace(variable, bins=bins)
        return cls(ByVariable(variable), values, is_ordered=True)

    @property
    def variable(self) -> Variable:
        return self.grouping.variable

    @property
    def is_measure(self) -> bool:
        return self.is_ordered and not self.variable.is_temporal

    @property
    def columns(self) -> set[str]:
        return {self.variable.column, self.variable.since or self.variable.column}

    @property
    def name(self) -> str:
        return self.variable.subject if self.variable.part else self.variable.column

    @cached_property
    def size(self) -> int:
        return len(self.grouping) - 1

    @cached_property
    def spans(self) -> Ints:
        """Give the first and past-the-last group of each condition that may join another.

        That is each value of a category or of a few numbers, and each side of each cut.
        """
        each = [(i, i + 1) for i in range(self.size)]
        if self.is_ordered and self.values is not None:
            sides = [span for i in range(1, self.size) for span in ((0, i), (i, self.size))]
            each = sides + (each[1:-1] if len(self.values) <= FEW else [])
        return np.array(each, np.int64).reshape(-1, 2)

    def item(self, start: int, stop: int) -> Item:
        variable = self.variable
        if self.values is None or variable.bins is None:
            value = self.grouping.values[start]
            return Item(f"{variable.stem}={value}", variable.column, variable.part, value)
        first, last = variable.bins.bounds(start), variable.bins.bounds(stop - 1)
        ends = self.values.searchsorted([-np.inf, *variable.bins.tops, np.inf], "right")
        if ends[stop] - ends[start] == 1:
            only = float(self.values[ends[start]])
            return variable.item(Range(only, True, only, True))
        return variable.item(Range(first.low, first.has_low, last.high, last.has_high))


def attributes_of(scope: Scope, among: Bools | bool = True) -> list[Attribute]:
    """Take every column that may be mined, the parts of its dates, and the gaps between them."""
    data, table = scope.data, scope.data.overview()
    # A scan has set aside more, such as single agents, which are groups like any other here.
    wanted = scope.wanted & (scope.allowed | (scope.screening == 1)) & among
    subjects = subjects_of(scope.over(wanted))
    variables = [variable_of(data, one) for one in subjects if not position_in(one[1])]
    mined = {name for name, _ in subjects}
    variables += [
        Variable(later, "duration", "gap", since=earlier)
        for earlier, later in scope.schema.gaps.values()
        if {earlier, later} <= mined and (later, "gap") not in subjects
    ]
    items = data.items.frame.with_columns(count=data.item_counts).filter(wanted)
    commonest = items.sort("count", descending=True, maintain_order=True)
    values = commonest.group_by("column", "part").agg(pl.col("value").head(MOST_GROUPS))
    values_of = {(column, part): tuple(own) for column, part, own in values.iter_rows()}

    # A range of account numbers says nothing.
    codes = {*scope.accounts, *scope.schema["code"], *scope.unit}

    def attribute(place: int) -> Attribute:
        one = variables[place]
        if one.is_category:
            return Attribute(ByVariable(one, values_of.get((one.column, one.part), ())))
        return Attribute.of_numbers(one, table, are_codes=one.column in codes)

    every = scope.run.map(attribute, len(variables), "Cutting into ranges")
    return [one for one in every if one.size > 1]
