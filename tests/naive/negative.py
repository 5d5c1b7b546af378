"""Negative patterns, straight from their definitions."""

import math
from fractions import Fraction
from itertools import combinations, product

from tests.naive.data import fisher, subsets


def pairs(rows, min_count, max_length):
    """Map each unordered pair of frequent sides from different columns to its count."""
    sides = {s: rows.where(s) for s, n in rows.itemsets(max_length).items() if n >= min_count}
    return {
        frozenset([a, b]): len(sides[a] & sides[b])
        for a, b in combinations(sides, 2)
        if set(map(rows.column, a)).isdisjoint(map(rows.column, b))
    }


def by_measure(rows, method, bound, min_count, max_length):
    counts = rows.itemsets(max_length)

    def measure(pair, both):
        a, b = map(counts.get, pair)
        if method == "lift":
            return Fraction(both * len(rows), a * b)
        return (Fraction(both, a) + Fraction(both, b)) / 2

    every = pairs(rows, min_count, max_length)
    return {pair: both for pair, both in every.items() if measure(pair, both) <= bound}


def minimal(found):
    def smaller(pair):
        return set(map(frozenset, product(*(subsets(side, 1) for side in pair)))) - {pair}

    return {pair for pair in found if smaller(pair).isdisjoint(found)}


def propensities(rows):
    """Fit u(a)·u(b) to the counts of all pairs, one item at a time until nothing moves."""
    companions = {a: sum(len(row) - 1 for row in rows.rows if a in row) for a in rows.items}
    u = dict.fromkeys(rows.items, 1.0)
    for _ in range(3000):
        for a in u:
            u[a] = companions[a] and companions[a] / sum(u[b] for b in u if b != a)
    return u


def p_avoidance(rows, a, b, u=None):
    """For baskets, the sides are single items and `u` is from `propensities`."""

    def fewer(known):
        n, n_a, n_b, both = (rows.count(s, known=known) for s in ((), a, b, a | b))
        return fisher(n_a - both, n_a, n - n_b, n)

    if rows.columns:
        return float(max(fewer(()), fewer(a | b)))
    mean = math.prod(u[item] for item in a | b)
    term = total = math.exp(-mean)
    for k in range(1, rows.count(a | b) + 1):
        term *= mean / k
        total += term
    return max(float(fewer(())), total)
