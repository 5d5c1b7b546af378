import math

from tests.naive.data import fisher, fold, subsets, wilson_low


def anomalies(rows, min_count, confidence, max_antecedent=None, least=3, empty=False):
    """Give n(XY), n(X ¬Y), n(X ¬Y A) and n(XYA) for each (X, Y, A)."""
    found = {}
    for x in [*[frozenset()] * empty, *rows.itemsets(max_antecedent)]:
        for y in set(rows.items) - x:
            usual, other = rows.where(x | {y}), rows.where(x, [y])
            if len(usual) < max(min_count, confidence * len(usual | other)):
                continue
            for a in set(rows.items) - x - {y}:
                having = rows.where([a])
                if len(other & having) >= max(least, confidence * len(other)) and len(
                    usual - having
                ) >= confidence * len(usual):
                    found[x, y, a] = (
                        len(usual),
                        len(other),
                        len(other & having),
                        len(usual & having),
                    )
    return found


def short_list(rows, min_count, confidence, least, top):
    """Give the default list: each rule with its score and how many it stands for."""
    found = anomalies(rows, min_count, confidence, 3, least, empty=True)

    def is_tautology(y, a):
        return {item for item in rows.items if rows.column(item) == rows.column(y)} == {y, a}

    scores = {
        (x, y, a): wilson_low(n_anomaly, n_other) * math.log2((n_usual + n_other) / n_other)
        for (x, y, a), (n_usual, n_other, n_anomaly, _) in found.items()
        if not is_tautology(y, a)
        and not any((smaller, y, a) in found for smaller in subsets(x, 0, len(x) - 1))
    }
    frequent = [item for item in rows.items if rows.count([item]) >= min_count]
    n_odd = sum(rows.count([item]) >= least for item in rows.items)
    layers = min(3, len({*map(rows.column, frequent)})) + 1

    def is_weak(x, y, a):
        _, n_other, n_anomaly, _ = found[x, y, a]
        if x:
            p = fisher(n_anomaly, n_other, rows.count([a], [y]), rows.count((), [y]))
        elif rows.column(y) != rows.column(a):
            p = fisher(n_anomaly, n_other, rows.count([a], known=[y]), rows.count(known=[y]))
        else:
            return True
        alike = subsets(frequent, len(x), len(x))
        n_alike = sum(len({*map(rows.column, other)}) == len(x) for other in alike)
        return p * 20 * layers * n_alike * len(frequent) * n_odd > 1

    ranked = sorted(
        scores, key=lambda r: (is_weak(*r), -round(scores[r], 12), len(r[0]), sorted(r[0]), r[1:])
    )
    leader_of = fold([rows.where(x | {a}, [y]) for x, y, a in ranked])
    leaders = sorted(set(leader_of))[:top]
    return [(ranked[i], scores[ranked[i]], leader_of.count(i)) for i in leaders]
