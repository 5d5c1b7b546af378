"""Pictures that set a link overall beside the same link within each group of a third column."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from offbeat.data.arrays import Bools, Floats, Ints
from offbeat.data.groupings import ByItem, ByLength, BySize, ByVariable, Grouping
from offbeat.data.variables import as_floats
from offbeat.engine.local import LocalDataset
from offbeat.findings.description import Context, Description
from offbeat.findings.pictures import Bar, Pair, Pairs, Picture
from offbeat.kinds.shared.strata import third_named
from offbeat.text.wording import counted, percent

_PAIRS = 6  # groups that a small picture has room for


@dataclass(frozen=True, eq=False)
class Groups:
    """The rows, sorted by a third column."""

    data: LocalDataset
    grouping: Grouping

    @cached_property
    def codes(self) -> Ints:
        return self.grouping.codes(self.data)

    def sums(self, rows: Bools, values: Floats | None = None) -> Floats:
        own = None if values is None else values[rows]
        return np.bincount(self.codes[rows], own, len(self.grouping)).astype(float)

    def chosen(self, weights: Floats, most: int) -> tuple[list[int], str]:
        """Choose groups by their weight in the link, never by its direction, and say which.

        Ranges are taken from all along their column, since neighbours would hardly differ.
        """
        able, grouping = np.flatnonzero(weights > 0), self.grouping
        some = able.tolist()
        if isinstance(grouping, ByVariable) and grouping.variable.bins is None:
            some = sorted(sorted(some, key=lambda one: -weights[one])[:most], key=self.name)
        elif len(able) > most:
            middles = (np.arange(most) + 0.5) / most * weights[able].sum()
            some = np.unique(able[weights[able].cumsum().searchsorted(middles)]).tolist()
        which = f" ({len(some)} of the {len(able):,} groups that can be compared)"
        return some, f"by {grouping.name}" + which * (len(some) < len(able))

    def name(self, group: int) -> str:
        grouping, is_last = self.grouping, group == len(self.grouping) - 1
        if isinstance(grouping, ByItem):
            return "with it" if group else "without it"
        if is_last and not isinstance(grouping, BySize):
            return "any other, or unknown"
        if not isinstance(grouping, ByVariable):
            low, high = int(BySize.tops[group - 1]) + 1, int(BySize.tops[group])
            if not group:
                return f"at most {high}"
            return f"{high:,}" if low == high else f"{low:,} to {high:,}"
        variable = grouping.variable
        if variable.bins is None:
            return grouping.values[group]
        if grouping.in_ranges:
            span = variable.bins.bounds(group)
            return variable.phrase(span, lambda edge: variable.show(edge, exact=True))
        first = self.data.table.slice(int((self.codes == group).argmax()), 1)
        return variable.show(float(as_floats(variable.cells(first))[0]), exact=True)


class Grouped(Description):
    """A finding that may name a third column, whose groups are drawn where rows are at hand."""

    draws_from_rows = True

    def third(self, finding: Mapping[str, Any]) -> str | None:
        return finding.get("explained_by")

    @abstractmethod
    def by_group(
        self, finding: Mapping[str, Any], context: Context, groups: Groups
    ) -> Picture | None: ...

    def shown(self, finding: Mapping[str, Any], context: Context) -> Picture | None:
        own = super().shown(finding, context)
        if own is None or not (third := self.third(finding)):
            return own
        groups = _groups(third, context)
        drawn = groups and self.by_group(finding, context, groups)
        if finding.get("changes"):  # what its verdict rests on stays first
            return replace(own, more=[drawn] if drawn else [])
        if not drawn:
            return replace(own, caption=f"{own.caption}. Not drawn: each group of {third}")
        return replace(drawn, more=[replace(own, more=()), *own.more])


def _groups(third: str, context: Context) -> Groups | None:
    # A holdout's rows are in the data, and not in the finding's figures.
    if context.data is None or context.n_counted != context.n_rows:
        return None
    grouping, quoted = third_named(context.data, third), set[str]()
    if isinstance(grouping, ByVariable):
        quoted = {grouping.variable.column, grouping.variable.since or grouping.variable.column}
    elif isinstance(grouping, ByLength):
        quoted = {grouping.column}
    if grouping is None or not quoted <= set(context.columns):
        return None
    return Groups(context.data, grouping)


def side_by_side(
    groups: Groups, measure: str, values: Floats, inside: Bools, labels: tuple[str, str],
    write: Callable[[float], str] | None = None, *, gap: Callable[[float], str] | None = None,
    centre: Callable[[Floats], Any] = np.mean,
) -> Pairs | None:  # fmt: skip
    """Compare the rows that are `inside` with the others, leaving out those whose value is NaN.

    With no way to `write` a figure, the values are 1 and 0, and the figures are shares.
    `gap` writes the difference between two, where that is not written as they are.
    """
    is_known = ~np.isnan(values)
    sides = is_known & inside, is_known & ~inside
    n_inside, n_outside = map(groups.sums, sides)
    chosen, which = groups.chosen(n_inside * n_outside / (n_inside + n_outside).clip(1), _PAIRS)
    if not chosen:
        return None

    def bar(own: Floats, odd: bool) -> Bar:
        if write is None:
            count, share = int(own.sum()), float(own.mean())
            return Bar(f"({count:,} of {len(own):,})", percent(share), share, odd)
        figure = float(centre(own))
        return Bar(f"({counted(len(own), 'row')})", write(figure), figure, odd)

    def pair(name: str, rows: Bools | bool) -> Pair:
        first, second = bar(values[sides[0] & rows], True), bar(values[sides[1] & rows], False)
        difference = signed(first.length - second.length, gap or write or points)
        return Pair(name, difference, (first, second))

    pairs = [pair(groups.name(one), groups.codes == one) for one in chosen]
    caption = f"{measure}, overall and {which}"
    return Pairs(caption, *labels, [pair("overall", True), *pairs], shares=write is None)


def points(difference: float) -> str:
    """Write a difference between two shares."""
    return percent(difference).replace("%", " points")


def signed(size: float, write: Callable[[float], str]) -> str:
    return ("+−"[size < 0] if size else "") + write(abs(size))
