"""Measure exceptions, rare and negative: recovery of planted patterns, and false alarms.

python -m benchmarks.rare_patterns
"""

import numpy as np
import polars as pl

import offbeat
from benchmarks.trust import independent, significant

COMMANDS = ("exceptions", "rare", "negative")


def shopping(rng, n_baskets, n_items=500, mean_size=5, skew=0.8):
    """Baskets of varied sizes, filled at random from a catalogue with a long tail."""
    odds = np.arange(1, n_items + 1) ** -skew
    sizes = rng.geometric(1 / mean_size, n_baskets)
    names = np.array([f"item {i}" for i in range(n_items)], object)
    drawn = names[rng.choice(n_items, sizes.sum(), p=odds / odds.sum())]
    return [basket.tolist() for basket in np.split(drawn, np.cumsum(sizes)[:-1])]


def unrelated(seed):
    """Independent columns or items or, one time in three, items related by basket size alone."""
    if seed % 3:
        return independent(seed)
    rng = np.random.default_rng(seed)
    n_baskets, n_items = rng.choice([1000, 5000, 20000]), rng.choice([30, 200, 2000])
    return shopping(rng, n_baskets, n_items, rng.choice([1.5, 3, 10]), rng.uniform(0.3, 1.1))


def planted_exception(seed):
    """Two medicines are each in 5% of 20,000 rows. The 50 with both are ill, and 5% of the rest."""
    rng, n = np.random.default_rng(seed), 20000
    columns = {}
    for i in range(10):
        odds = rng.choice([1, 0.5, 0.2]) ** np.arange(rng.integers(2, 7))
        columns[f"c{i}"] = rng.choice(list("abcdef"[: len(odds)]), n, p=odds / odds.sum())
    place = rng.permutation(n)
    columns["first"] = np.where(place < 1000, "taken", "no")
    columns["second"] = np.where((place >= 950) & (place < 1950), "taken", "no")
    both = (place >= 950) & (place < 1000)
    columns["outcome"] = np.where(both | (rng.random(n) < 0.05), "ill", "well")
    return pl.DataFrame(columns), {"first=taken", "second=taken", "outcome=well"}


def planted_rare(seed):
    """A watch and its strap are together in 12 of 100,000 baskets, and each alone in up to 8."""
    rng = np.random.default_rng(seed)
    baskets = shopping(rng, 100_000, 5000)
    extras = (
        [["watch", "strap"]] * 12 + [["watch"]] * rng.integers(9) + [["strap"]] * rng.integers(9)
    )
    for basket, extra in zip(baskets, extras, strict=False):
        basket += extra
    return baskets, {"watch", "strap"}


def planted_negative(seed, varied=False):
    """Two colas are each in 5% of 20,000 baskets, and together a fifth as often as by chance.

    The other items are independent or, with `varied`, fill baskets whose sizes vary widely.
    """
    rng, n = np.random.default_rng(seed), 20000
    odds = 0.3 * np.arange(1, 301) ** -0.7
    baskets = (
        shopping(rng, n)
        if varied
        else [
            [f"item {i}" for i in np.flatnonzero(row)] for row in rng.random((n, len(odds))) < odds
        ]
    )
    colas = [["red cola", "blue cola"], ["red cola"], ["blue cola"], []]
    drawn = rng.choice(4, n, p=[0.0005, 0.0495, 0.0495, 0.9005])
    return [basket + colas[i] for basket, i in zip(baskets, drawn, strict=True)], set(colas[0])


PLANTED = {"exceptions": planted_exception, "rare": planted_rare, "negative": planted_negative}


def items_of(finding):
    lists = (finding.get(name, []) for name in ("antecedent", "unless", "items", "left", "right"))
    return set().union(*lists, [finding["usual"]] if "usual" in finding else [])


def recovered(command, runs, **design):
    """Count the runs with exactly the planted items in a significant finding of the top five."""
    miner = getattr(offbeat, f"find_{command}")
    cases = (PLANTED[command](seed, **design) for seed in range(runs))
    return sum(items in map(items_of, significant(miner(data)[:5])) for data, items in cases)


def false_alarms(command, runs):
    miner = getattr(offbeat, f"find_{command}")
    return sum(bool(significant(miner(unrelated(seed)))) for seed in range(runs))


def main():
    for command in COMMANDS:
        print(
            f"{command}: the planted pattern is found in {recovered(command, 50)} of 50 runs; "
            f"{false_alarms(command, 200)} of 200 unrelated data sets alarm"
        )
    print(f"negative, in baskets of varied sizes: {recovered('negative', 50, varied=True)} of 50")


if __name__ == "__main__":
    main()
