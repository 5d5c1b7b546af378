"""What is compared between groups: a number, the share of a value, or the share of blanks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints
from offbeat.data.bins import FEW, Range
from offbeat.data.items import Item, Subject
from offbeat.data.recoding import marks_of
from offbeat.data.variables import Scale, Variable, is_whole_column, numbers_of, whole_column
from offbeat.engine.crosstabs import MOST_SCORE, places_of
from offbeat.engine.minable import Minable, Part
from offbeat.errors import InputError, OptionError, suggest
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.base.selection import matching
from offbeat.reading.records import column_of
from offbeat.text.messages import Message

_QUANTILES = MOST_SCORE // 2
_AFFIRMATIVE = ("yes", "true", "y", "t", "1")
_MOST_BLANK = 20  # columns whose blanks are searched
_SAME_BLANKS = 0.9  # Jaccard's index


@dataclass(frozen=True)
class Outcome:
    """With no item, it is the blanks of a column. With no column either, it is the rows."""

    name: str | None
    item: Item | None = None
    quantiles: tuple[float, ...] = ()  # of a number, evenly spaced

    @classmethod
    def of(cls, data: Minable, name: str | None, item: Item | None = None) -> Self:
        names = [column.name for column in data.columns]
        if name is not None and item is None and name not in names:
            raise InputError(f"The data has no column {name!r}. {suggest(name, names)}")
        if item is None or not is_whole_column(item):
            return cls(name, item)
        if (key := ("outcome", item)) not in data.memo:
            numbers = np.sort(cls(name, item).values(data.overview()))
            known = numbers[: numbers.searchsorted(np.inf)]
            n = min(_QUANTILES, len(known))
            places = (2 * np.arange(n) + 1) * len(known) // max(2 * n, 1)
            data.memo[key] = cls(name, item, tuple(known[places].tolist()) or (0.0,))
        outcome: Self = data.memo[key]
        return outcome

    def __hash__(self) -> int:
        return hash((self.name, self.item))  # the quantiles are many, and follow from these

    @property
    def is_number(self) -> bool:
        return self.item is not None and is_whole_column(self.item)

    @property
    def is_blank(self) -> bool:
        return self.item is None and self.name is not None

    @property
    def title(self) -> str:
        """A share is named with its value, since one column can give several."""
        return str(self.name) if self.is_number or self.item is None else self.item.name

    @property
    def columns(self) -> set[str]:
        own = (self.item.column, self.item.since) if self.item else (self.name,)
        return {name for name in own if name is not None}

    @property
    def subject(self) -> Subject:
        return (str(self.item.column), self.item.part) if self.item else (self.name or "", None)

    @property
    def top(self) -> int:
        """The highest score."""
        return 2 * len(self.quantiles) or 1

    def values(self, table: pl.DataFrame) -> Floats:
        """Give the numbers, or 1 and 0 for a share. NaN is unknown."""
        if self.name is None:
            return np.ones(table.height)
        if self.item is None:
            return column_of(table, self.name).is_null().to_numpy().astype(float)
        if self.is_number:
            numbers = numbers_of(self.item, table)
            return np.where(np.isinf(numbers), np.nan, numbers)
        is_unknown = marks_of(table, replace(self.item, unknown=True, negated=False))
        return np.where(is_unknown, np.nan, marks_of(table, self.item))

    def scores(self, part: Part) -> Ints:
        """Give what is tested: 1 and 0, or a number's rank, which no giant row can stretch.

        A rank is the number of quantiles below the value, plus the number not above it. -1 is
        unknown.
        """
        if (key := ("scores", self)) not in part.memo:
            values, quantiles = self.values(part.table), np.array(self.quantiles)
            tops = np.sort([*quantiles, *np.nextafter(quantiles, -np.inf)])
            scores = places_of(values, tops) if self.is_number else values == 1
            part.memo[key] = np.where(np.isnan(values), np.int16(-1), scores)
        return np.asarray(part.memo[key])


def outcomes_of(scope: Scope, words: Sequence[str]) -> list[Outcome]:
    """Give those that these columns, gaps or targets stand for."""
    found: list[Outcome] = []
    for word in words:
        try:
            found += (Outcome.of(scope.data, _name(one), one) for one in _items_for(scope, word))
        except OptionError:
            if scope.is_aimed and not scope.in_scan:  # a scan has other kinds for such a target
                raise
    left_out = {*scope.excluded, *(one.name for one in scope.data.columns if not one.chosen)}
    if scope.is_aimed and not scope.in_scan and any(one.columns & left_out for one in found):
        raise OptionError(Message("{--target} names a column that is left out."))
    return [one for one in dict.fromkeys(found) if one.columns.isdisjoint(left_out)]


def blanks_of(scope: Scope, outcomes: Sequence[Outcome], least: int) -> list[Outcome]:
    """Give the columns that are often blank. The blankest stands for those in the same rows."""
    table, found = scope.data.overview(), dict[str, Ints]()
    aimed = {name for one in outcomes for name in one.columns}
    for column in sorted(scope.data.columns, key=lambda one: -table[one.name].null_count()):
        name, cells = column.name, column_of(table, column.name)
        is_wanted = column.chosen and name not in scope.excluded
        is_wanted &= name in aimed or not scope.is_aimed
        if is_wanted and min(cells.null_count(), cells.count()) >= least:
            own = np.packbits(cells.is_null().to_numpy())
            if len(found) < _MOST_BLANK and not any(_are_alike(own, o) for o in found.values()):
                found[name] = own
    return [Outcome(name) for name in found]


def _are_alike(a: Ints, b: Ints) -> bool:
    return bool(np.bitwise_count(a & b).sum() >= _SAME_BLANKS * np.bitwise_count(a | b).sum())


def _name(item: Item) -> str:
    return f"{item.column}-{item.since}" if item.since else str(item.column)


def _items_for(scope: Scope, word: str) -> Iterator[Item]:
    items, gaps = scope.data.items, scope.schema.gaps
    if word in gaps:
        earlier, later = gaps[word]
        yield _varying(scope, whole_column(Variable(later, "duration", "gap", since=earlier)))
    elif word in scope.schema.types:
        yield from _of_column(scope, word)
    else:
        # A comparison, such as `delay>60`, is an item under a name of its own.
        is_named = matching(word, items) | items.names.is_in(scope.named).to_numpy()
        yield from (
            _varying(scope, items[i]) for i in np.flatnonzero(is_named & scope.targets).tolist()
        )


def _of_column(scope: Scope, name: str) -> list[Item]:
    """A number is taken as it is, a flag by one value, and a few categories each by its share."""
    data, kind = scope.data, scope.schema.types[name]
    if kind in ("number", "duration"):
        variable = Variable(name, "number")
        whole = _varying(scope, whole_column(variable))
        is_flag = column_of(data.overview(), name).is_in([0.0, 1.0]).all()
        return [variable.item(Range(1.0, True, 1.0, True)) if is_flag else whole]
    if (n_values := column_of(data.overview(), name).drop_nulls().n_unique()) < 2:
        raise _no_variety(name)
    if kind == "date":
        template = (
            "{--target}: {name!r} holds dates, which have no average worth comparing. "
            "Name the time between two columns of dates, as LATER-EARLIER."
        )
        raise OptionError(Message(template, name=name))
    is_own = data.items.of_columns([name]) & ~data.items.is_unknown & (data.item_counts > 0)
    ids = np.flatnonzero(is_own)[np.argsort(data.item_counts[is_own], kind="stable")]
    if not 0 < len(ids) <= FEW:
        template = (
            "{--target}: {name!r} is text with {n:,} values, so it has no share to take. "
            "Name one of them, as {example!r}, or a column of numbers."
        )
        n = len(ids) or n_values
        raise OptionError(Message(template, name=name, n=n, example=f"{name}=VALUE"))
    if len(ids) == 2 and kind != "list":  # one share says both
        values = data.items.frame["value"].gather(ids).str.to_lowercase()
        ids = ids[[values.is_in(_AFFIRMATIVE).to_numpy().argmax()]]
    return [_varying(scope, data.items[i]) for i in ids.tolist() if scope.wanted[i]]


def _varying(scope: Scope, item: Item) -> Item:
    values = Outcome(_name(item), item).values(scope.whole.overview())
    if not np.fmax.reduce(values, initial=-np.inf) > np.fmin.reduce(values, initial=np.inf):
        raise _no_variety(item.name)
    return item


def _no_variety(name: str) -> OptionError:
    template = "{--target}: {name!r} has just one value, or none, so no group can differ in it."
    return OptionError(Message(template, name=name))


def variable_for(data: Minable, item: Item) -> Variable:
    """Give the numbers that an item is about."""
    is_duration = item.since or any(c.is_duration for c in data.columns if c.name == item.column)
    scale: Scale = "duration" if is_duration else "number"
    return Variable(str(item.column), scale, item.part, since=item.since)
