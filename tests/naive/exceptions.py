"""Exception rules, straight from their definition."""

from collections import Counter
from fractions import Fraction

from tests.naive.data import subsets


def exceptions(
    rows, *, min_count, confidence, max_antecedent, min_exception_count, exception_confidence,
    max_reference, max_unless, shortest=1,
):  # fmt: skip
    """Map each (X, Y, I) to n(XY), n(X), n(XI), n(XI¬Y), n(I) and n(I¬Y)."""
    found = {}
    for y in rows.items:
        others = [item for item in rows.items if rows.column(item) != rows.column(y)]
        having, lacking = rows.where([y]), rows.where(lacking=[y])
        holders = {item: rows.where([item], known=[y]) for item in others}
        for x in subsets(others, shortest, max_antecedent):
            with_x = (having | lacking).intersection(*(holders[item] for item in x))
            usual = len(with_x & having)
            if usual < min_count or Fraction(usual, len(with_x)) < confidence:
                continue
            free = [item for item in others if rows.column(item) not in map(rows.column, x)]
            for i in subsets(free, 1, max_unless):
                with_i = set.intersection(*(holders[item] for item in i))
                both, broken = len(with_x & with_i), len(with_x & with_i & lacking)
                alone = len(with_i & lacking)
                if (
                    broken >= min_exception_count
                    and Fraction(broken, both) >= exception_confidence
                    and Fraction(alone, len(with_i)) <= max_reference
                ):
                    found[x, y, i] = usual, len(with_x), both, broken, len(with_i), alone
    return found


def stand_ins(rows, x, y, i):
    """Give the items that could be named in place of Y, with their counts among the exceptions."""
    broken = rows.where(x | i, [y])
    counts = Counter(item for number in broken for item in rows.rows[number] - x - i)
    if rows.columns:
        return {item: n for item, n in counts.items() if rows.column(item) == rows.column(y)}
    return {
        item: n
        for item, n in counts.items()
        if 2 * n > len(broken) and 10 * rows.count(x | {y, item}) <= rows.count(x | {y})
    }


def minimal(rules):
    return {
        (x, y, i)
        for x, y, i in rules
        if not any(y == y2 and x2 <= x and i2 <= i and (x2, i2) != (x, i) for x2, y2, i2 in rules)
    }
