"""Numbered stand-ins, such as "[account 17]", for the values that a file may not hold."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Ints
from offbeat.data.items import Item, Items
from offbeat.findings.free_text import Usual
from offbeat.findings.identifying import PERHAPS, SURELY
from offbeat.reading.columns.identity import CONTACT
from offbeat.text.quoting import ACCOUNT


@dataclass(frozen=True, eq=False)
class Aliases:
    """A value gets its number when it is first met, and keeps it."""

    kept: Collection[str]  # the columns whose values stay; ACCOUNT stands for those of --by
    nouns: Mapping[str, str]  # what the values of identifying columns are called
    numbers: Iterator[int]
    hides_contacts: bool  # e-mail addresses and telephone numbers, in whichever column
    hides_basket_items: bool
    forms: Mapping[str, Usual]  # of the columns where other text is hidden
    taken: Collection[str]  # real values that look like aliases, as those of a saved table do
    names: Collection[str] = ()  # of people, which are hidden in whichever column
    _given: dict[tuple[str, str], str] = field(default_factory=dict)

    def keeps(self, column: str, text: str) -> bool:
        is_contact = self.hides_contacts and re.search(CONTACT, text)
        is_typed = column in self.forms and self.forms[column].is_free_text(text)
        return column in self.kept and not (is_contact or is_typed or text.strip("'") in self.names)

    def word(self, column: str, text: str) -> str:
        """Give a quoted value, or its alias."""
        return text if self.keeps(column, text) else self._alias(column, text)

    def hides(self, items: Items) -> Bools:
        """Mark the items that need an alias."""
        is_hidden = ~pl.col("column").is_in(list(self.kept))
        is_named = pl.coalesce("value", "name").str.contains(CONTACT) & self.hides_contacts
        is_named |= pl.coalesce("value", "name").is_in(list(self.names))
        hidden = (is_hidden.fill_null(self.hides_basket_items) | is_named) & ~pl.col("unknown")
        marks = items.frame.select(hidden).to_series().to_numpy(writable=True)
        own = items.frame.with_row_index().filter(items.of_columns(self.forms))
        for place, column, text in (
            own.drop_nulls("value").select("index", "column", "value").rows()
        ):
            marks[place] |= not self.keeps(column, text)
        return marks

    def replaced(self, items: Items, ids: Ints) -> Items:
        """Give the items with aliases in place of these. Sentences are made from items."""
        if not len(ids):
            return items
        places = np.arange(len(items))
        places[ids] = len(items) + np.arange(len(ids))
        new = Items.of(self._item(items[i]) for i in ids)
        return Items(pl.concat([items.frame, new.frame])[places])

    def _item(self, item: Item) -> Item:
        if item.closed is not None and item.low != item.high:
            alias = self._alias(str(item.column), item.name, "range")
        else:
            alias = self._alias(item.column or ACCOUNT, item.value or item.name)
        name = f"{item.column}={alias}" if item.column else alias
        name = f"not {name}" if item.negated else name
        return Item(
            name, item.column, value=alias, negated=item.negated, multivalued=item.multivalued
        )

    def _alias(self, column: str, text: str, noun: str | None = None) -> str:
        if (column, text) not in self._given:
            noun = noun or (SURELY if column == ACCOUNT else self.nouns.get(column, PERHAPS))
            # The brackets tell it from a real value: a bare "account 17" may be somebody's.
            aliases = (f"[{noun} {number}]" for number in self.numbers)
            self._given[column, text] = next(one for one in aliases if one not in self.taken)
        return self._given[column, text]
