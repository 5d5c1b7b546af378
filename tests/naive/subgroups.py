"""Subgroups by brute force: every condition is a set of row numbers, and each is tried."""

from itertools import combinations
from statistics import fmean


def ranks(values):
    """Count the values below each, and those not above it. Unknown ones get no rank."""
    known = [value for value in values if value is not None]
    rank = {v: sum(o < v for o in known) + sum(o <= v for o in known) for v in set(known)}
    return {row: rank[value] for row, value in enumerate(values) if value is not None}


def by_value(cells, scores):
    values = sorted({cells[row] for row in scores} - {None})
    return [{row for row in scores if cells[row] == value} for value in values]


def squares(groups, scores):
    """The sum of squares that these groups explain."""
    mean = fmean(scores[row] for group in groups for row in group)
    return sum(len(one) * (fmean(scores[row] for row in one) - mean) ** 2 for one in groups)


def best_pieces(cells, scores, n_pieces, least):
    """Give the most that any cutting of an ordered column into so many ranges explains."""
    each, best = by_value(cells, scores), 0
    for cuts in combinations(range(1, len(each)), n_pieces - 1):
        ends = zip((0, *cuts), (*cuts, len(each)), strict=True)
        pieces = [set().union(*each[start:stop]) for start, stop in ends]
        if min(map(len, pieces)) >= least:
            best = max(best, squares(pieces, scores))
    return best


def conditions(cells, scores, is_ordered):
    each = by_value(cells, scores)
    sides = [part for i in range(1, len(each)) for part in (each[:i], each[i:])]
    return each + [set().union(*part) for part in sides if is_ordered]


def difference(group, among, scores, top):
    """The signed square of the group's distance from the rows it is among, in standard errors."""
    own, every = (fmean(scores[row] for row in rows) / top for rows in (group, among))
    share = every + (own - every) / 3
    variance = max(share * (1 - share), 1e-12) * (1 / len(group) - 1 / len(among))
    return (own - every) * abs(own - every) / variance


def quality(group, parents, scores, top):
    first, second = (difference(group, among, scores, top) for among in parents)
    return min(abs(first), abs(second)) if first * second > 0 else 0


def pairs(first, second, scores, top, least):
    """Give the quality of every group that two columns' conditions make, by its rows."""
    known = [set().union(*one) for one in (first, second)]
    found = {}
    for a in first:
        for b in second:
            group, parents = frozenset(a & b), (a & known[1], b & known[0])
            smaller = min(map(len, parents))
            if least <= len(group) <= min(smaller - least, 0.85 * smaller, len(scores) // 3):
                own = quality(group, parents, scores, top)
                found[group] = max(own, found.get(group, 0))
    return found
