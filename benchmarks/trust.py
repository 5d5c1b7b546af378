"""Measure false alarms, recovery of planted patterns, and how well rules hold on new data.

python -m benchmarks.trust [DATA_FOLDER]
"""

import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl

import offbeat


def independent(seed):
    """A table or baskets of independent columns or items, from even to very skewed."""
    rng = np.random.default_rng(seed)
    n = int(rng.choice([200, 1000, 5000, 20000]))
    if seed % 2:
        odds = rng.choice([0.3, 0.95]) / np.arange(1, rng.integers(10, 60)) ** rng.uniform(0, 1)
        return [[f"i{i}" for i in np.flatnonzero(row)] for row in rng.random((n, len(odds))) < odds]
    columns = {}
    for column in range(rng.integers(4, 13)):
        odds = rng.choice([1, 0.5, 0.15]) ** np.arange(rng.integers(2, 7))
        columns[f"c{column}"] = rng.choice(list("abcdef"[: len(odds)]), n, p=odds / odds.sum())
    return pl.DataFrame(columns)


def planted(seed):
    """20,000 rows of a dozen independent columns, but for one rule and one anomaly."""
    rng, n = np.random.default_rng(seed), 20000
    columns = {f"c{i}": rng.choice(list("abcdef"), n) for i in range(12)}
    # c0=x is in 1,000 rows, where c1=a is twice as common as overall.
    rows = rng.choice(n, 1000, replace=False)
    columns["c0"][rows] = "x"
    columns["c1"][rows] = rng.choice(list("abcdef"), 1000, p=[0.352, *[0.648 / 5] * 5])
    # c2=x is in 2,500 rows, all with c3=a but for 25 with c3=b.
    rows = rng.choice(n, 2500, replace=False)
    columns["c2"][rows], columns["c3"][rows], columns["c3"][rows[:25]] = "x", "a", "b"
    return pl.DataFrame(columns)


def significant(found):
    return [finding for finding in found if finding.get("evidence") == "significant"]


def false_alarms(miner, runs):
    return sum(bool(significant(miner(independent(seed)))) for seed in range(runs))


def recovered(runs):
    """Count the runs with the planted rule, and the planted anomaly, significant in the top ten."""
    rules = anomalies = 0
    for seed in range(runs):
        data = offbeat.read(planted(seed))
        found = significant(offbeat.find_rules(data)[:10])
        rules += any({*f["antecedent"], *f["consequent"]} == {"c0=x", "c1=a"} for f in found)
        found = significant(offbeat.find_anomalies(data)[:10])
        anomalies += any(
            (f["antecedent"], f["usual"], f["anomaly"]) == (["c2=x"], "c3=a", "c3=b") for f in found
        )
    return rules, anomalies


def still_better(baskets, found):
    """Give the share of rules whose confidence in `baskets` beats that of every simpler rule."""
    holders = {}
    for number, basket in enumerate(baskets):
        for item in basket:
            holders.setdefault(item, set()).add(number)

    def confidence(antecedent, consequent):
        rows = set(range(len(baskets))).intersection(*(holders.get(i, ()) for i in antecedent))
        return len(rows & holders.get(consequent, set())) / len(rows) if rows else 0

    def is_better(antecedent, consequent):
        simpler = (s for size in range(len(antecedent)) for s in combinations(antecedent, size))
        return confidence(antecedent, consequent) > max(confidence(s, consequent) for s in simpler)

    return np.mean([is_better(rule["antecedent"], rule["consequent"][0]) for rule in found])


def halves(path, seed):
    baskets = [{item.strip() for item in line.split(",")} for line in path.read_text().splitlines()]
    np.random.default_rng(seed).shuffle(baskets)
    return baskets[::2], baskets[1::2]


_OF_VALUES = ("outliers", "constraints")  # a wild value or a placeholder survives a shuffle


def shuffled_scans(path, runs):
    """Count the scans that call a pattern significant once each column is shuffled on its own."""
    table = pl.read_csv(path, infer_schema=False)
    alarms = 0
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        shuffled = pl.DataFrame([column[rng.permutation(len(column))] for column in table])
        alarms += any(f["kind"] not in _OF_VALUES for f in significant(offbeat.scan(shuffled)))
    return alarms


def main(folder=None):
    for miner in (offbeat.find_rules, offbeat.find_anomalies):
        print(f"{miner.__name__}: {false_alarms(miner, 200)} of 200 independent data sets alarm")
    print(
        "Of 50 runs, the planted rule is found in {} and the anomaly in {}".format(*recovered(50))
    )
    if folder is None:
        return
    first, second = halves(Path(folder, "baskets/groceries.csv"), 0)
    for name, options in {
        "default": {},
        "every significant rule": {"top": 10000},
        "support 0.1%, confidence 50%": {"all": True, "min_support": 0.001, "min_confidence": 0.5},
    }.items():
        found = offbeat.find_rules(first, **options)
        print(
            f"Groceries, {name}: {still_better(second, found):.1%} of {len(found):,} still better"
        )
    alarms = shuffled_scans(Path(folder, "tables/census.csv"), 40)
    print(f"scan: {alarms} of 40 shuffles of Census alarm")


if __name__ == "__main__":
    main(*sys.argv[1:])
