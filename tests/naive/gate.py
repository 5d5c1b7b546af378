"""The gate's figures for each batch, counted row by row. A batch is a list of dicts."""

import math
from collections import Counter


def known(batch, name):
    return [row[name] for row in batch if row[name] is not None]


def share(values, is_so):
    """Give how many there are, and how many are so."""
    return len(values), sum(map(is_so, values))


def earlier(batches, name):
    return {value for batch in batches[:-1] for value in known(batch, name)}


def typical_size(numbers):
    """The geometric mean of the middle half. Taking each four times makes quarters whole."""
    logs = sorted(math.log(abs(one)) for one in numbers * 4 if one)
    middle = logs[len(logs) // 4 : 3 * len(logs) // 4]
    return math.exp(sum(middle) / len(middle))


def figure(batches, check, columns, value, common=()):
    """Give the last batch's count and total, as the first two sums of a series have them."""
    batch, name = batches[-1], next(iter(columns), None)
    own = known(batch, name) if name else []
    counts = Counter(own)
    match check:
        case "rows":
            return 1, len(batch)
        case "blank":
            return share(batch, lambda row: row[name] is None)
        case "value":
            return share(own, lambda one: (one if isinstance(one, str) else f"{one:g}") == value)
        case "new":
            old = earlier(batches, name)
            return share(own, lambda one: one not in old) if old else (0, 0)
        case "seen key" | "seen label":
            old = earlier(batches, name)
            return share(own, lambda one: one in old) if old else (0, 0)
        case "key copies":
            return len(own), len(own) - len(counts)
        case "commonest":
            return len(own), max(counts.values(), default=0)
        case "heap":
            rare = [n for one, n in counts.items() if one not in map(float, common)]
            return len(own), max(rare, default=0)
        case "copies":
            return share(Counter(tuple(row.values()) for row in batch).values(), lambda n: n > 1)
        case "negative":
            return share(own, lambda one: one < 0)
        case "zero":
            return share(own, lambda one: one == 0)
        case "whole":
            return share(own, lambda one: one == int(one))
        case "level":
            return len(own), sum(own)
        case "highest" | "lowest":
            return len(own), len(own) * (max if check == "highest" else min)(own, default=0)
        case "size":
            n = sum(one != 0 for one in own)
            return n, n * typical_size(own) if n else 0
    return None


def unlike(batches, first, second):
    """Count the last batch's rows that have both, and those whose pair is neither old nor usual."""

    def pairs(batch):
        return [(row[first], row[second]) for row in batch if None not in (row[first], row[second])]

    old = {pair for batch in batches[:-1] for pair in pairs(batch)}
    own, n_odd = Counter(pairs(batches[-1])), 0
    for key in {key for key, _ in own}:
        new = [n for pair, n in own.items() if pair[0] == key and pair not in old]
        n_odd += sum(new) - (0 if any(pair[0] == key for pair in old) else max(new))
    return own.total(), n_odd
