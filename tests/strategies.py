"""Small random data sets with enough structure to hold patterns."""

import random
from fractions import Fraction

from hypothesis import strategies as st

from tests.naive.data import Rows

# Around one and two words of a bitset, and past the size at which equal rows are merged.
SIZES = st.sampled_from([0, 1, 2, 7, 20, 63, 64, 65, 129, 300])
SEEDS = st.integers(0, 2**32)
# Small denominators, so that counts often hit them exactly.
CONFIDENCES = st.sampled_from([Fraction(n, d) for n, d in [(1, 2), (2, 3), (3, 4), (4, 5), (1, 1)]])


def random_baskets(seed, n_rows):
    rng = random.Random(seed)
    items = "abcdefgh"[: rng.randint(2, 8)]
    odds = [0.02, 0.1, 0.5, 0.9, 0.98, 1]
    habits = [{item: rng.choice(odds) for item in items} for _ in range(rng.randint(1, 4))]
    chosen = rng.choices(habits, [3**-i for i in range(len(habits))], k=n_rows)
    return Rows.baskets([i for i in items if rng.random() < habit[i]] for habit in chosen)


def random_table(seed, n_rows):
    rng = random.Random(seed)
    columns = "pqrst"[: rng.randint(2, 5)]
    values = ["uvwx"[: rng.randint(1, 4)] for _ in columns]
    unknown = [rng.choice([0, 0, 0.1, 0.4]) for _ in columns]
    types = [[rng.choice(choices) for choices in values] for _ in range(rng.randint(1, 5))]
    noise = rng.choice([0.02, 0.15, 0.6])
    records = [
        [
            None if rng.random() < gap else rng.choice(choices) if rng.random() < noise else value
            for value, choices, gap in zip(type_, values, unknown, strict=True)
        ]
        for type_ in rng.choices(types, [2**-i for i in range(len(types))], k=n_rows)
    ]
    return Rows.table(columns, records)


def baskets(sizes=SIZES):
    return st.builds(random_baskets, SEEDS, sizes)


def tables(sizes=SIZES):
    return st.builds(random_table, SEEDS, sizes)


def datasets(sizes=SIZES):
    return baskets(sizes) | tables(sizes)


def min_counts(rows):
    """Low thresholds, and ones that some itemset hits exactly."""
    return st.integers(1, 4) | st.sampled_from(sorted({1, *rows.itemsets(2).values()}))
