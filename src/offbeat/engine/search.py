"""A search of projected rows, as plain data, and the records that it gives."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints, Ragged, places_in
from offbeat.engine.goals import FREQUENT, NEVER, Kernel, Plan
from offbeat.engine.running import Run
from offbeat.errors import LimitError
from offbeat.text.messages import Message, Text


class Records(NamedTuple):
    """A search's results, in an order that depends on neither threads nor the order of rows."""

    itemsets: Ragged
    fields: dict[str, Ints]

    def to_frame(self, name: str) -> pl.DataFrame:
        """Give the fields, after the itemsets under `name`."""
        return pl.DataFrame({name: self.itemsets.to_series(), **self.fields})


def make_plan(
    order: Ints, minimum: Ints | int, keep: Ints | int, unknown_item: Ints, max_length: int | None
) -> Plan:
    """`minimum` and `keep` go by rank. A `keep` of 0 counts an item even where it is absent."""
    n = len(order)
    rank_of = places_in(order, len(unknown_item) + 1)  # so that -1 reads the spare -1 at the end
    minimum, keep = (np.full(n, np.minimum(x, NEVER), np.int32) for x in (minimum, keep))
    return Plan(
        order=order.astype(np.int32),
        minimum=minimum,
        keep=keep,
        marker=rank_of[unknown_item[order]],
        absent=np.flatnonzero(keep == 0).astype(np.int32),
        base=np.empty(0, np.int32),
        keeps_earlier=bool((keep != NEVER).any()),
        lowest=int(
            np.where(keep == FREQUENT, minimum, np.minimum(keep, minimum)).min(initial=NEVER)
        ),
        max_length=min(n, max_length or n),
    )


@dataclass(frozen=True, eq=False)
class Search:
    """A kernel, and what it is asked for. It can be pickled.

    The results for one of `firsts` depend only on the rows that hold it, so an engine may run
    any part of `firsts` on just those rows, and join the records.
    """

    kernel: Kernel
    plan: Plan
    goal: Any  # the kernel's own settings, from goals.py
    firsts: Ints  # the ranks that a pattern may start with
    what: str  # the results' name, for messages
    advice: Text  # how to get fewer

    def too_many(self, run: Run) -> LimitError:
        return too_many(self.what, self.advice, run)


def too_many(what: str, advice: Text, run: Run) -> LimitError:
    template = (
        "Stopped: the {what} would pass the limit of {limit:,} results. {advice} "
        "If memory allows, {--max-results} raises the limit."
    )
    return LimitError(Message(template, what=what, limit=run.max_results, advice=advice))


def as_ranks(itemsets: Ragged, order: Ints) -> Ragged:
    """Number the items, which must all be in `order`, by their places in it."""
    return itemsets.with_values(places_in(order)[itemsets.values]).sorted()


def dictionary_order(lists: Ragged) -> Ints:
    """Give the indices that sort the lists. A list comes just before those that it begins."""
    lengths, starts = lists.lengths, lists.offsets[:-1]
    keys = [
        np.where(place < lengths, lists.values.take(starts + place, mode="clip"), -1)
        for place in range(lengths.max(initial=0))
    ]
    return np.lexsort(keys[::-1]) if keys else np.arange(len(lists))
