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

from offbeat.data.arrays import Bools, Floats, Ints, Ragged
from offbeat.outliers.sequences.balances import Balance, balances_in

KEY = ["sign", "context", "value"]
BOUND = 2**31 - 1  # in place of an event: the start or the end
COUNTED = 40  # the commonest events, whose counts are judged
ODD, UNCOMMON = 50, 10  # odds. A value between the two is a near miss
NOTABLE = 20  # odds, from which a trait adds to a score. Fewer sequences flag none
_CHUNK = 1 << 19  # events at a time, which bounds memory


class Sign(IntEnum):
    EVENT = 0  # it has the event that is the context
    LACK = 1  # it lacks that common event
    STEP = 2  # the value follows that event
    LONG_STEP = 3  # the value follows those two events
    COUNT = 4  # that event occurs so many times
    BALANCE = 5  # that balance is broken (1) or kept (0)
    ORDER = 6  # that event first comes without the value before it, or with all it needs (-1)


FAMILY = np.array([0, 0, 1, 1, 2, 2, 1])  # by sign: events, steps or counts


@dataclass(frozen=True, eq=False)
class Tracer:
    """Gives the traits of sequences, whose events are numbered from the commonest."""

    n_counted: int
    common: Ints  # the events that nearly all sequences have
    settled: Ints  # the events whose counts take a few usual values, with no tail
    needs: Bools  # whether nearly all sequences with the first event have the second before it
    # By sign: those that were left out as unsettled, each weighed by the share with its event.
    near_misses: Floats
    balances: list[Balance]

    @classmethod
    def of(cls, sample: Ragged, n_events: int) -> Self:
        n = min(n_events, COUNTED)
        counts = count_matrix(sample, n)
        settled, near_misses = [], np.zeros(len(Sign))
        for event, own in enumerate(counts.T):
            shares = np.bincount(own[own > 0]) / max(int(np.count_nonzero(own)), 1)
            is_near = (shares * ODD > 1) & (shares * UNCOMMON < 1)
            if shares[shares * ODD <= 1].sum() < 0.1 and not is_near.any():
                settled.append(event)
            near_misses[Sign.COUNT] += is_near.sum() * np.count_nonzero(own) / max(len(own), 1)
        common = np.flatnonzero(UNCOMMON * (counts == 0).sum(axis=0) < len(counts))
        having = np.count_nonzero(counts, axis=0)
        shares = unpreceded(sample, n) / having.clip(1)[:, None]
        is_near = (shares * ODD > 1) & (shares * UNCOMMON < 1)
        near_misses[Sign.ORDER] = having @ is_near.sum(axis=1) / max(len(counts), 1)
        needs = (shares * ODD <= 1) & (having >= ODD)[:, None]
        return cls(n, common, np.array(settled, int), needs, near_misses, balances_in(counts))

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
        first = first_places(sequences, self.n_counted)
        for event in np.flatnonzero(self.needs.any(axis=1)).tolist():
            rows, needed = np.flatnonzero(counts[:, event]), np.flatnonzero(self.needs[event])
            is_late = first[np.ix_(rows, needed)] > first[rows, event, None]
            parts.append(
                (
                    Sign.ORDER,
                    rows,
                    event,
                    np.where(is_late.any(axis=1), needed[is_late.argmax(axis=1)], -1),
                )
            )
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
            ~(is_unsure & pl.col("sign").is_in([Sign.LACK, Sign.COUNT, Sign.BALANCE, Sign.ORDER]))
        )


def count_matrix(sequences: Ragged, n: int) -> Ints:
    """Count each of the first n events in each sequence."""
    is_counted = (sequences.values >= 0) & (sequences.values < n)
    cells = (sequences.owners * n + sequences.values)[is_counted]
    return np.bincount(cells, minlength=len(sequences) * n).reshape(len(sequences), n)


def first_places(sequences: Ragged, n: int) -> Ints:
    """Give where each of the first n events first comes in each sequence, or BOUND."""
    places = np.flatnonzero((sequences.values >= 0) & (sequences.values < n))
    first = np.full((len(sequences), n), BOUND)
    np.minimum.at(
        first.reshape(-1), sequences.owners[places] * n + sequences.values[places], places
    )
    return first


def unpreceded(sequences: Ragged, n: int) -> Ints:
    """Count, for each two of the first n events, where the first comes with no second before it."""
    first = first_places(sequences, n)
    having = (first[own < BOUND] for own in first.T)
    counts = [(some >= some[:, a, None]).sum(axis=0) for a, some in enumerate(having)]
    return np.array(counts, np.int64).reshape(n, n)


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
            odds=pl.col("total") / as_rare.clip(1), is_new=pl.col("count") <= int(own)
        )
