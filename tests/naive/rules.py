from fractions import Fraction

from tests.naive.data import fisher, fold, subsets
from tests.naive.itemsets import itemsets


def table(rows, x, y, negated=False):
    """Give n(XY), n(X), n(Y) and N, over the rows where Y's columns are known."""
    if negated:
        return rows.count(x, y), rows.count(x, known=y), rows.count((), y), rows.count(known=y)
    return rows.count(x | y), rows.count(x, known=y), rows.count(y), rows.count(known=y)


def rules(rows, minimum, confidence=0, max_antecedent=None, max_consequent=1):
    found = {}
    for itemset in itemsets(rows, minimum):
        for y in subsets(itemset, 1, min(max_consequent, len(itemset) - 1)):
            x = itemset - y
            if len(x) <= (max_antecedent or len(x)):
                found[x, y] = table(rows, x, y)
    return {rule: n for rule, n in found.items() if n[0] >= confidence * n[1]}


def negated_rules(rows, minimum, confidence=0, max_antecedent=None):
    found = {
        (x, frozenset([y])): table(rows, x, {y}, negated=True)
        for x in rows.itemsets(max_antecedent)
        for y in rows.items
        if rows.count([y]) >= minimum and rows.column(y) not in map(rows.column, x)
    }
    return {rule: n for rule, n in found.items() if n[0] >= max(minimum, confidence * n[1])}


def leverage(counts):
    both, x, y, n = counts
    return Fraction(both, n) - Fraction(x, n) * Fraction(y, n)


def by_leverage(found):
    def key(rule):
        (x, y), counts = rule, found[rule]
        return -leverage(counts), -Fraction(*counts[:2]), len(x), len(y), sorted(x), sorted(y)

    return sorted(found, key=key)


def short_list(rows, top, max_antecedent=3, negated=False):
    """Give the default list: each rule with how many it stands for."""
    columns = {rows.column(item) for item in rows.items}
    layers = max(1, min(max_antecedent, len(columns) - 1))
    antecedents = [
        sum(len({*map(rows.column, x)}) == size for x in subsets(rows.items, size, size))
        for size in range(layers + 1)
    ]

    def is_significant(x, y, counts):
        critical = Fraction(1, 20) / layers / len(rows.items) / antecedents[len(x)]
        simpler = (table(rows, z, y, negated) for z in subsets(x, 0, len(x) - 1))
        return all(fisher(*counts[:2], *other[:2]) <= critical for other in simpler)

    found = (negated_rules if negated else rules)(rows, 1, 0, max_antecedent)
    ranked = [rule for rule in by_leverage(found) if is_significant(*rule, found[rule])]
    leader_of = fold([rows.where(x, y) if negated else rows.where(x | y) for x, y in ranked])
    leaders = sorted(set(leader_of))[:top]
    if len(leaders) == top:
        weakest = leverage(found[ranked[leaders[-1]]])
        leader_of = leader_of[: sum(leverage(found[rule]) >= weakest for rule in ranked)]
    return [(ranked[i], leader_of.count(i)) for i in leaders]
