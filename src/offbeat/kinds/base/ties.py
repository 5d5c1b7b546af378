"""What restates what in a table. A finding between such things says nothing new."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import reduce
from operator import and_

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Ints, Ragged
from offbeat.data.items import Item, Items, Subject
from offbeat.data.letters import position_in
from offbeat.kinds.base.pattern import Pattern

Pair = frozenset[Subject]


@dataclass(frozen=True, eq=False)
class Ties:
    pairs: Collection[Pair] = frozenset()  # one decides the other, or a formula joins them
    decided: Collection[tuple[Subject, Subject]] = frozenset()  # a category, by another
    # How much each of two variables tells of the other, from 0 to 1, where that is notable.
    closeness: Mapping[Pair, float] = field(default_factory=dict)
    # Items of several columns that are on the same rows, as "No internet service" is.
    same_rows: tuple[tuple[Item, ...], ...] = ()
    derived: Collection[str] = frozenset()  # totals, and the columns that formulas give
    calendar: Collection[str] = frozenset()  # the time, and the columns that are its parts

    def are_tied(self, a: Subject, b: Subject) -> bool:
        """The parts of a date are tied to each other, and the positions of a string are not."""
        is_alike = a == b if position_in(a[1]) else a[0] == b[0]
        is_alike |= a[0] in self.calendar and b[0] in self.calendar and "gap" not in (a[1], b[1])
        return is_alike or frozenset((a, b)) in self.pairs

    def mark(self, kind: Pattern, frame: pl.DataFrame, items: Items) -> Bools:
        """Mark the patterns that only say a tie."""
        every = kind.items_of(frame)
        is_tied = self._link_one_date(every, kind.foretold(frame), items)
        if kind.lacked is None:
            return is_tied | self.within(every, items)
        # Only the conditions, which come first, may decide the outcome that the rows lack.
        is_tied |= self.within(every, items, frame[kind.lacked].to_numpy())
        return is_tied | self.within(reduce(and_, kind.parts(frame)[1:]), items)

    def _link_one_date(self, itemsets: Ragged, outcomes: Ragged, items: Items) -> Bools:
        """Mark the itemsets in which a part of a date is foretold by another part of it.

        Two parts may still be conditions together, as in "on Sunday nights".
        """
        time = pl.when(pl.col("column").is_in(list(self.calendar))).then(pl.lit(""))
        dates = time.when(pl.col("part").is_in(["month", "weekday", "hour"])).then("column")
        numbers = pl.when(pl.col("part").ne_missing("gap")).then(dates).rank("dense").fill_null(0)
        date_of = items.frame.select(numbers).to_series().to_numpy()
        marked = np.zeros(len(itemsets), bool)
        for date in range(1, int(date_of.max(initial=0)) + 1):
            every, foretold = (
                one.keep(date_of[one.values] == date) for one in (itemsets, outcomes)
            )
            marked |= (every.lengths > 1) & (foretold.lengths > 0)
        return marked

    def share_an_item(self, a: Subject, b: Subject) -> bool:
        return any({a, b} <= {(item.column, item.part) for item in same} for same in self.same_rows)

    def within(self, itemsets: Ragged, items: Items, lacked: Ints | None = None) -> Bools:
        """Mark the itemsets that have items of two tied variables.

        Rows that lack the item which a category decides break the tie, and that is worth telling.
        """
        ids = {subject: variable for variable, subject in items.subjects.items()}
        tied = [
            (
                ids[a],
                ids[b],
                ids[b] if (a, b) in self.decided else -1,
                ids[a] if (b, a) in self.decided else -1,
            )
            for a, b in (pair for pair in self.pairs if len(pair) == 2 and pair <= ids.keys())
        ]
        marked = np.zeros(len(itemsets), bool)
        if tied:
            pairs = pl.DataFrame(np.array(tied, np.int32), ["a", "b", "x", "y"], orient="row")
            held = pl.DataFrame({"of": itemsets.owners, "a": items.variable[itemsets.values]})
            both = held.join(pairs, on="a").join(held.rename({"a": "b"}), on=["of", "b"])
            owners, decided = both["of"].to_numpy(), both.select("x", "y").to_numpy()
            if lacked is not None:
                owners = owners[(decided != items.variable[lacked[owners], None]).all(axis=1)]
            marked[owners] = True
        return marked

    def applying(self, itemsets: Ragged, items: Items) -> Ragged:
        """Give queries for the rows in which all the columns of each itemset apply.

        Those are known, and lack an item that only repeats another, as "No internet service" does.
        """
        queries = items.known(itemsets)
        for same in self.same_rows:
            ids = np.flatnonzero(items.names.is_in([item.name for item in same[1:]]))
            is_asked = np.isin(items.variable[itemsets.values], items.variable[ids])
            has_one = itemsets.keep(is_asked).lengths > 0
            has_one &= itemsets.keep(np.isin(itemsets.values, ids)).lengths == 0
            queries &= ~Ragged.from_lengths(has_one.astype(int), ids[:1].repeat(has_one.sum()))
        return queries
