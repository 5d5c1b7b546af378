"""Links within groups, worked out one group at a time from lists of dicts."""

import math
from collections import defaultdict
from itertools import combinations


def grouped(records, key):
    groups = defaultdict(list)
    for record in records:
        groups[key(record)].append(record)
    return list(groups.values())


def expected_within(records, has_x, has_y, key):
    """The rows with both that chance gives, if X and Y are unrelated in each group."""
    return sum(
        sum(map(has_x, group)) * sum(map(has_y, group)) / len(group)
        for group in grouped(records, key)
    )


def link(records, x, y, key):
    """Give the pooled correlation within groups, the slope, and the degrees of freedom."""
    known = [record for record in records if None not in (x(record), y(record))]
    xx = yy = xy = freedom = 0
    for group in grouped(known, key):
        a, b = (sum(map(side, group)) / len(group) for side in (x, y))
        xx += sum((x(record) - a) ** 2 for record in group)
        yy += sum((y(record) - b) ** 2 for record in group)
        xy += sum((x(record) - a) * (y(record) - b) for record in group)
        freedom += len(group) - 1
    return (xy / math.sqrt(xx * yy), xy / xx, freedom) if min(xx, yy) > 1e-9 else (0, 0, 0)


def reversals(records, sides, thirds):
    """`sides` maps a name to its column and a function. Give both correlations of each reversal."""
    found = {}
    for (a, (column_a, x)), (b, (column_b, y)) in combinations(sides.items(), 2):
        for third in set(thirds) - {column_a, column_b} if column_a != column_b else ():
            links = [link(records, x, y, key) for key in (lambda _: 0, lambda r, t=third: r[t])]
            are_clear = all(abs(r) * math.sqrt(freedom) >= 1.959964 for r, _, freedom in links)
            if are_clear and links[0][0] * links[1][0] < 0:
                found[frozenset((a, b)), third] = links[0][0], links[1][0]
    return found
