"""A sequence as traits, each a value in a context: after `confirm` (the context) comes `ship`.

One table then says how many sequences have each trait, and so how odd it is to have it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints, Ragged
from offbeat.outliers.sequences.balances import Balance, balances_in

KEY = ["sign", "context", "value"]
BOUND = 2**31 - 1  # in place of an event: the start or the end
COUNTED = 40  # the commonest events, whose counts are judged
ODD, UNCOMMON = 50, 10  # odds. A value between the two is a near miss
NOTABLE = 20  # odds, from which a trait adds to a score. Fewer sequences show nothing
_CHUNK = 1 << 19  # events at a time, which bounds memory


class Sign(IntEnum):
    EVENT = 0  # it has the event that is the context
    LACK = 1  # it lacks that common event
    STEP = 2  # the value follows that event
    LONG_STEP = 3  # the value follows those two events
    COUNT = 4  # that event occurs so many times
    BALANCE = 5  # that balance is broken (1) or kept (0)


@dataclass(frozen=True, eq=False)
class Tracer:
    """Gives the traits of sequences, whose events are numbered from the commonest."""

    n_counted: int
    common: Ints  # the events that nearly all sequences have
    settled: Ints  # the events whose counts take a few usual values, with no tail
    near_misses: float  # in the other events' counts, each weighed by the share that has its event
    balances: list[Balance]

    @classmethod
    def of(cls, sample: Ragged, n_events: int) -> Self:
        n = min(n_events, COUNTED)
        counts = count_matrix(sample, n)
        settled, near_misses = [], 0.0
        for event, own in enumerate(counts.T):
            shares = np.bincount(own[own > 0]) / max(int(np.count_nonzero(own)), 1)
            is_near = (shares * ODD > 1) & (shares * UNCOMMON < 1)
            settled += [event] * bool(shares[shares * ODD <= 1].sum() < 0.1 and not is_near.any())
            near_misses += is_near.sum() * np.count_nonzero(own) / max(len(own), 1)
        common = np.flatnonzero(UNCOMMON * (counts == 0).sum(axis=0) < len(counts))
        return cls(n, common, np.array(settled, int), near_misses, balances_in(counts))

    def traits(self, sequences: Ragged) -> pl.DataFrame:
        """Give each sequence's traits, with its place as their `owner`. They may repeat."""
        counts, owners = count_matrix(sequences, self.n_counted), sequences.owners
        bounds = Ragged.singles(np.full(len(sequences), BOUND))
        whole = bounds & sequences & bounds
        events, of = whole.values.astype(np.int64), whole.owners
        is_step = (of[1:] == of[:-1]) & (events[1:] >= 0) & (events[:-1] >= 0)
        step, long = np.flatnonzero(is_step), np.flatnonzero(is_step[1:] & is_step[:-1])
        known, (lacking, lacked) = sequences.values >= 0, np.nonzero(counts[:, self.common] == 0)
        having, had = np.nonzero(counts[:, self.settled])
        parts: list[tuple[Any, ...]] = [
            (Sign.EVENT, owners[known], sequences.values[known], 0),
            (Sign.LACK, lacking, self.common[lacked], 0),
            (Sign.STEP, of[step], events[step], events[step + 1]),
            (Sign.LONG_STEP, of[long], events[long] << 32 | events[long + 1], events[long + 2]),
            (Sign.COUNT, having, self.settled[had], counts[having, self.settled[had]]),
        ]
        for place, one in enumerate(self.balances):
            rows = np.flatnonzero(one.applies(counts))
            parts.append((Sign.BALANCE, rows, place, one.is_broken(counts[rows])))
        types = pl.Schema(
            {"sign": pl.Int8, "owner": pl.Int32, "context": pl.Int64, "value": pl.Int32}
        )
        found = pl.concat(
            pl.DataFrame(dict(zip(types, np.broadcast_arrays(*part), strict=True))).cast(types)
            for part in parts
        )
        # An unknown event may have been the one that is missing.
        is_unsure = pl.col("owner").is_in(np.unique(owners[~known]).tolist())
        return found.filter(
            ~(is_unsure & pl.col("sign").is_in([Sign.LACK, Sign.COUNT, Sign.BALANCE]))
        )


def count_matrix(sequences: Ragged, n: int) -> Ints:
    """Count each of the first n events in each sequence."""
    is_counted = (sequences.values >= 0) & (sequences.values < n)
    cells = (sequences.owners * n + sequences.values)[is_counted]
    return np.bincount(cells, minlength=len(sequences) * n).reshape(len(sequences), n)


def chunks_of(sequences: Ragged) -> Iterator[Ints]:
    """Give the sequences' places in batches of about equal work."""
    work = (sequences.offsets[:-1] + COUNTED // 4 * np.arange(len(sequences))) // _CHUNK
    return iter(np.split(np.arange(len(sequences)), np.flatnonzero(np.diff(work)) + 1))


@dataclass(frozen=True, eq=False)
class Frequencies:
    """How many of some sequences have each trait, and each context."""

    values: pl.DataFrame  # `count` have it, and `as_rare` have it or a value that is no commoner
    contexts: pl.DataFrame  # `total` have it, and `lone` of its values are in just one sequence
    n: int

    @classmethod
    def of(cls, parts: Iterable[pl.DataFrame], n: int) -> Self:
        count, sign, context, value = (pl.col(name) for name in ("count", *KEY))
        owners = pl.col("owner").n_unique().cast(pl.Int64)
        every = pl.concat(one.group_by(KEY).agg(count=owners) for one in parts)
        every = every.group_by(KEY).sum().sort("count")
        every = every.with_columns(as_rare=count.cum_sum().over(KEY[:2]))
        every = every.with_columns(pl.col("as_rare").max().over(*KEY[:2], "count"))
        contexts = every.group_by(KEY[:2]).agg(total=count.sum(), lone=(count == 1).sum())
        # A sequence may take several steps from one context, which is itself an event or a step.
        shorter = every.filter(sign.is_in([Sign.EVENT, Sign.STEP])).select(
            sign=pl.when(sign == Sign.EVENT)
            .then(Sign.STEP)
            .otherwise(Sign.LONG_STEP)
            .cast(pl.Int8),
            context=pl.when(sign == Sign.EVENT).then(context).otherwise(context * 2**32 + value),
            total=count,
        )
        return cls(every, contexts.update(shorter, KEY[:2]), n)

    @cached_property
    def _usual(self) -> pl.DataFrame:
        every = self.judged(self.values.select(KEY), own=True)
        return every.filter(pl.col("odds") <= NOTABLE, ~pl.col("is_new")).select(KEY)

    def notable(self, traits: pl.DataFrame, *, own: bool) -> pl.DataFrame:
        """Give the traits that are odd or new, judged, and each once."""
        found = self.judged(traits.join(self._usual, KEY, "anti").unique(), own=own)
        found = found.filter((pl.col("odds") > NOTABLE) | pl.col("is_new"))
        return found.sort("owner", *KEY)  # so that sums round alike

    def judged(self, traits: pl.DataFrame, *, own: bool) -> pl.DataFrame:
        """Add the `odds` against each trait or a rarer one, and whether no other sequence has it.

        A new value is as likely as those that were seen just once (the Good-Turing estimate).
        """
        found = traits.join(self.values, KEY, "left").join(self.contexts, KEY[:2], "left")
        is_about_all = pl.col("sign").is_in([Sign.EVENT, Sign.LACK])
        total = pl.when(is_about_all).then(self.n).otherwise("total")
        found = found.with_columns(pl.col("count").fill_null(0), total=total).drop_nulls("total")
        itself = int(not own)
        as_rare = pl.coalesce("as_rare", "lone", 0) + itself
        return found.with_columns(
            odds=(pl.col("total") + itself) / as_rare.clip(1), is_new=pl.col("count") <= int(own)
        )
