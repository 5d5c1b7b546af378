"""Counts that keep in step: what is opened is closed (the invariants of Lou and others, 2010)."""

from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from offbeat.data.arrays import Bools, Ints

_MOST_BROKEN = 0.05  # of the sequences that have any of its events
_BEYOND = 5  # a balance must do so many times better than each event's commonest count
_FEWEST = 20  # sequences
_IN_SUMS = 24  # the commonest events. There are a cube's worth of sums


class Balance(NamedTuple):
    """One event occurs `factor` times as often as the others together. All are by rank."""

    event: int
    others: tuple[int, ...]
    factor: int = 1

    def applies(self, counts: Ints) -> Bools:
        return np.asarray(counts[:, [self.event, *self.others]].any(axis=1))

    def is_broken(self, counts: Ints) -> Bools:
        return np.asarray(counts[:, self.event] != self.factor * counts[:, self.others].sum(axis=1))


def balances_in(counts: Ints) -> list[Balance]:
    """Find those that nearly all sequences keep, but for any that follow from earlier ones."""
    rows, weights = np.unique(counts, axis=0, return_counts=True)
    rows, n = np.asfortranarray(rows), counts.shape[1]
    unusual = [len(counts) - np.bincount(column, weights).max() for column in rows.T]
    varying = [event for event in range(n) if unusual[event] >= _FEWEST]
    totals = weights @ rows
    tried = [
        Balance(a, (b,), factor)
        for a, b in permutations(varying, 2)
        if (factor := round(totals[a] / totals[b])) > 1 or (factor == 1 and a < b)
    ]
    tried += [
        Balance(a, pair)
        for a in varying[:_IN_SUMS]
        for pair in combinations(varying[:_IN_SUMS], 2)
        if a not in pair and abs(totals[list(pair)].sum() / totals[a] - 1) < 0.2
    ]
    found, span = list[Balance](), np.zeros((0, n))
    for one in tried:
        tested, broken = weights @ one.applies(rows), weights @ one.is_broken(rows)
        least = min(unusual[event] for event in (one.event, *one.others))
        if tested >= _FEWEST and broken <= min(_MOST_BROKEN * tested, least / _BEYOND):
            line = np.zeros(n)
            line[list(one.others)], line[one.event] = one.factor, -1
            if np.linalg.matrix_rank(wider := np.vstack([span, line])) > len(span):
                found, span = [*found, one], wider
    return found
